package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/worktree"
)

// A Layout is the repository around the current directory.
type Layout struct {
	// GitDir is the shared git directory.
	GitDir string `json:"git_dir"`
	Bare   bool   `json:"bare"`
	// Isolated is set if an agent in the current directory is guarded.
	Isolated  bool       `json:"isolated"`
	Checkouts []Checkout `json:"checkouts"`
}

// A Checkout is the main checkout or a linked worktree.
type Checkout struct {
	Root string `json:"root"`
	// Branch is empty if HEAD is detached or cannot be read.
	Branch  string `json:"branch"`
	Main    bool   `json:"main"`
	Own     bool   `json:"own"`
	Locked  bool   `json:"locked"`
	Missing bool   `json:"missing"`
	Broken  bool   `json:"broken"`
}

func (e *exam) examineLayout(dir string) {
	layout, err := guarded.Open(dir)
	if errors.Is(err, worktree.ErrNoRepository) {
		return
	}
	var checkouts []worktree.Checkout
	if e.badLayout = err != nil; !e.badLayout {
		checkouts, err = layout.Checkouts()
	}
	if link, ok := errors.AsType[*worktree.LinkError](err); ok {
		e.add(linkFinding(link))
		return
	}
	if err != nil {
		e.add(Finding{
			ID: "git-file", Severity: Problem, Message: err.Error(),
			Fix: "If this is a worktree whose .git file is broken or whose repository has moved, " +
				"run this in the main checkout.",
			Command: "git worktree repair",
		})
		return
	}
	e.Layout = &Layout{
		GitDir: layout.CommonDir(), Bare: layout.Bare(), Isolated: e.Agent.Guarded, Checkouts: []Checkout{},
	}
	for _, c := range checkouts {
		shown := Checkout{
			Root: c.Root, Branch: layout.Branch(c), Main: c.Main, Own: c.Root == layout.Own().Root,
			Missing: !exists(c.Root), Locked: c.GitDir != "" && exists(filepath.Join(c.GitDir, "locked")),
		}
		switch {
		case shown.Missing && !shown.Locked:
			e.add(Finding{
				ID: "missing-worktree", Severity: Warning, Path: c.Root,
				Message: "the worktree " + c.Root + " is gone, but git still keeps its branch for it",
				Fix:     "If it has moved, run 'git worktree repair' in its new place. Otherwise forget it.",
				Command: e.git("worktree", "prune"),
			})
		case !shown.Missing && c.GitDir != layout.CommonDir():
			shown.Broken = e.examineGitFile(c)
		}
		e.Layout.Checkouts = append(e.Layout.Checkouts, shown)
	}
	e.examineStandIn(layout)
	e.examineGitConfig(layout, checkouts)
	e.examineWorktreeFolders()
	e.examineLinks(layout.Isolated())
}

func linkFinding(link *worktree.LinkError) Finding {
	f := Finding{ID: "git-file", Severity: Problem, Path: filepath.Join(link.Root, ".git"), Message: link.Cause()}
	f.Fix, f.Command = link.Repair()
	return f
}

// examineStandIn looks for a worktree that a user may take for the main checkout of a bare repository, but is not.
func (e *exam) examineStandIn(layout *worktree.Layout) {
	names := layout.StandInNames()
	if main, _ := e.roots(); main != "" || len(names) == 0 {
		return
	}
	for _, c := range e.Layout.Checkouts {
		if c.Branch != names[0] || c.Missing {
			continue
		}
		if agent, err := e.Loader.ForCommand("", c.Root); err == nil && !agent.Coordinates() {
			e.add(Finding{
				ID: "no-stand-in", Severity: Note, Path: c.Root,
				Message: c.Root + " is on the default branch, but an agent there is guarded: only a worktree " +
					"that was added as one of " + strings.Join(names, ", ") +
					" stands in for a bare repository's main checkout",
				Fix: "To leave its agent free, add its path to coordinators in your own configuration file.",
			})
		}
	}
}

// git returns a git command that works however broken the checkouts are.
func (e *exam) git(args ...string) string {
	return shellquote.Join(append([]string{"git", "-C", e.Layout.GitDir}, args...)...)
}

// roots returns the main checkout and the own one. Either may be "".
func (e *exam) roots() (main, own string) {
	if e.Layout == nil && e.TaskFolder != nil {
		return e.Dir, e.Dir // A client loads the folder's settings, and not those of its repositories.
	}
	if e.Layout == nil {
		return "", ""
	}
	for _, c := range e.Layout.Checkouts {
		if c.Main {
			main = c.Root
		}
		if c.Own {
			own = c.Root
		}
	}
	return main, own
}

// hasRecord reports whether the repository has an admin directory of that name.
func (e *exam) hasRecord(name string) bool {
	return exists(filepath.Join(e.Layout.GitDir, "worktrees", name))
}

// examineGitFile reports whether a linked worktree and its admin directory fail to point at each other.
func (e *exam) examineGitFile(c worktree.Checkout) (broken bool) {
	path := filepath.Join(c.Root, ".git")
	f := Finding{
		ID: "git-file", Severity: Problem, Path: path,
		Fix: "Let git write it again.", Command: e.git("worktree", "repair"),
	}
	const astray = ", so git there fails or acts on another checkout"
	link, isLink := worktree.ParseLink(files.Text(path))
	target := files.From(c.Root, link)
	recorded := files.From(c.GitDir, strings.TrimRight(files.Text(filepath.Join(c.GitDir, "gitdir")), "\r\n"))
	switch {
	case c.GitDir == "" && isLink && !exists(target) && e.hasRecord(filepath.Base(link)):
		f.Message = (&worktree.LinkError{Root: c.Root, Target: link}).Cause()
		f.Fix, f.Command = "Let git write the paths of this system.", e.git("worktree", "repair", c.Root)
	case c.GitDir == "" || !exists(c.GitDir):
		f.Message = "the repository has no record of " + c.Root + ": it is a copy of a worktree, or was pruned" + astray
		f.Fix, f.Command = "Make a new worktree with 'git worktree add', and move your changes into it.", ""
	case !exists(path):
		f.Message = path + " is missing" + astray
	case isDir(path):
		f.Message = path + " is a directory, so git there acts on another repository"
		f.Fix = "Move that directory away, then let git write the file again. " +
			"If this is no longer meant to be a worktree, remove its record instead: " + c.GitDir
	case !isLink:
		f.Message = path + ` has no "gitdir:" line` + astray
	case !files.Same(target, c.GitDir):
		f.Message = path + " points to " + target + " instead of " + c.GitDir + astray
	case !files.Same(recorded, path):
		f.Message = "the worktree " + c.Root + " has moved: git looks for it at " + filepath.Dir(recorded)
		f.Fix, f.Command = "Tell git its new place.", e.git("worktree", "repair", c.Root)
	default:
		return false
	}
	e.add(f)
	return true
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool { return exists(path + "/.") }
