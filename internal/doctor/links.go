package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

const (
	// maxSearched is how many directory entries the search for links looks at, in all.
	maxSearched = 100_000
	// maxLinks is how many links of one worktree are named.
	maxLinks = 5
)

// examineWorktreeFolders looks for a symlink on the way to where tools put worktrees.
func (e *exam) examineWorktreeFolders() {
	main, _ := e.roots()
	if main == "" {
		return
	}
	var names []string
	for _, client := range known.Clients {
		if client.WorktreeFolder != "" {
			names = append(names, client.WorktreeFolder)
		}
	}
	for _, name := range append(names, ".worktrees") {
		folder := filepath.Join(main, name)
		link := firstSymlink(main, folder)
		if link == "" || link != folder && !exists(folder) {
			continue
		}
		message := folder + " crosses the symlink " + describeLink(link)
		if link == folder {
			message = describeLink(link) + " is a symlink"
		}
		e.add(Finding{
			ID: "symlinked-worktrees", Severity: Problem, Path: link,
			Message: message + ", so worktrees are not where their paths say, " +
				"and a client's own checks and sandbox may mistake them",
			Fix: "Put a real directory in its place. " +
				"To keep worktrees elsewhere, give 'git worktree add' that path.",
		})
	}
}

// examineLinks looks for symlinks that lead from a worktree into another
// checkout: in the own worktree, or from the main checkout in all of them.
func (e *exam) examineLinks(inWorktree bool) {
	budget := maxSearched
	for _, c := range e.Layout.Checkouts {
		if foreign := inWorktree && !c.Own; foreign || c.Main || c.Missing {
			continue
		}
		layout, err := worktree.Open(c.Root, nil)
		if err != nil {
			continue // examineGitFile has reported it.
		}
		found := linksOut(layout, &budget)
		if len(found) > maxLinks {
			found = append(found[:maxLinks], Finding{
				ID: "link", Severity: Note, Path: c.Root,
				Message: fmt.Sprintf("%s has %d more links into other checkouts", c.Root, len(found)-maxLinks),
			})
		}
		e.Findings = append(e.Findings, found...)
		if budget < 0 {
			e.add(Finding{
				ID: "link", Severity: Note, Path: c.Root,
				Message: fmt.Sprintf("the search for links into other checkouts stopped in %s, after %d files",
					c.Root, maxSearched),
			})
			return
		}
	}
}

// linksOut searches the own checkout breadth first, since links that matter lie near the top.
func linksOut(layout *worktree.Layout, budget *int) (found []Finding) {
	for queue := []string{layout.Own().Root}; len(queue) > 0 && *budget >= 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // What cannot be read cannot be followed.
		*budget -= len(entries)
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			if entry.Name() == ".git" || !entry.IsDir() && entry.Type() != fs.ModeSymlink {
				continue
			}
			if entry.IsDir() {
				if owner, _ := layout.Owner(path); !owner.Protected() {
					queue = append(queue, path)
				}
			} else if owner, _ := layout.Owner(resolve(path)); owner.Protected() {
				found = append(found, Finding{
					ID: "link", Severity: Problem, Path: path,
					Message: "the symlink " + describeLink(path) + " leads into " + owner.String() +
						": the hook refuses the writes through it that it can see, " +
						"but a build or a test can still change that checkout",
					Fix:     "Remove the link, and give the worktree its own copy.",
					Command: shellquote.Join("rm", path),
				})
			}
		}
	}
	return found
}

// resolve returns where a write to path would land, even through a dangling link.
func resolve(path string) string { return worktree.OnDisk(shellparse.HostDisk{}).Resolve(path) }

// firstSymlink returns the first component of path below top that is a symlink, or "".
func firstSymlink(top, path string) string {
	for name := range strings.SplitSeq(strings.TrimPrefix(path, top), "/") {
		if name == "" {
			continue
		}
		top = filepath.Join(top, name)
		if _, err := os.Readlink(top); err == nil {
			return top
		}
	}
	return ""
}

func describeLink(link string) string {
	to, _ := os.Readlink(link)
	return link + " (to " + to + ")"
}
