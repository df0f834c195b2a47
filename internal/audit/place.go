package audit

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/worktree"
)

// A standing says whether the calls made in a directory can be judged.
type standing uint8

const (
	notPlaced   standing = iota // the agent's checkout is not known
	notIsolated                 // a main checkout, or no repository
	present                     // a worktree that is still on disk
	rebuilt                     // a worktree that was
)

// A site is what is known of the checkout around a recorded directory.
type site struct {
	standing standing
	// root is that of the agent's checkout, or else the recorded directory.
	root string
	// main is the main checkout, or the repository if that is bare. It is empty
	// if that is not known.
	main string
	// common is the shared git directory.
	common string
	// commons holds, for a task folder, that of each worktree, joined by NULs.
	commons string
	// since is when a task folder got its first worktree, in Unix time.
	since int64
	// pool is where a manager kept a rebuilt worktree and its siblings.
	pool pool
	// inMain is set if root is a main checkout whose agent is guarded.
	inMain bool
	// reason says why the directory is not placed.
	reason string
}

func (s site) isolated() bool { return s.standing == present || s.standing == rebuilt }

// A clue is what a transcript says about where an agent was.
type clue struct{ dir, main string }

// locate returns the site of a clue. What the user states outranks the disk,
// which outranks the transcript and the conventions.
func (a *auditor) locate(c clue) site {
	s, _ := a.sites.get(c, func() (site, int, error) {
		return a.byMainAgent(a.survey(c)), len(c.dir) + len(c.main), nil
	})
	return s
}

func (a *auditor) survey(c clue) site {
	dir := cmp.Or(a.Worktree, c.dir)
	switch {
	case dir == "":
		return site{reason: "the transcript records no directory"}
	case !isPath(dir):
		return site{root: dir, reason: "it is not an absolute path"}
	}
	dir = a.resolve(dir)
	if folder, ok := a.asTaskFolder(dir); ok && a.Main == "" {
		return folder
	}
	found, err := a.onDisk(dir)
	stated := a.Worktree != "" && a.Main != ""
	switch {
	case stated && (found.main != a.Main || !found.isolated()):
		return a.rebuild(dir, a.Main)
	case found.standing == rebuilt:
		return a.rebuild(found.root, found.main)
	case found.standing == present && !a.isNestedIn(found.root, dir):
		return found
	case found.standing == notIsolated && isDir(a.disk, dir):
		return found
	}
	return a.infer(dir, c.main, err)
}

// infer places a directory that is in no checkout on today's disk. recordedMain is the main checkout
// as the transcript has it, and diskErr says why the repository there cannot be read, if there is one.
func (a *auditor) infer(dir, recordedMain string, diskErr error) site {
	root, main := a.byConvention(dir)
	if root == "" && diskErr == nil && isDir(a.disk, dir) && a.Main == "" && a.Worktree == "" {
		return site{standing: notIsolated, root: dir}
	}
	if !isPath(recordedMain) {
		recordedMain = ""
	}
	if main = cmp.Or(a.Main, main, recordedMain); main == "" {
		if beside, repository := a.byNeighbours(cmp.Or(root, dir)); repository != "" {
			root, main = beside, repository
		}
	}
	if p, pooled := poolAround(dir); main == "" && pooled != "" {
		return a.rebuild(pooled, a.mainOf(p))
	}
	if main != "" {
		main = a.resolve(main)
	}
	switch {
	case main == "" && diskErr != nil:
		return site{root: dir, reason: diskErr.Error()}
	case main == "":
		const reason = "it is no checkout on this disk, and nothing shows which repository it belonged to"
		return site{root: dir, reason: reason}
	case root == "" && a.Worktree == "" && paths.Contains(main, dir), paths.Contains(cmp.Or(root, dir), main):
		return site{standing: notIsolated, root: dir}
	}
	return a.rebuild(cmp.Or(root, dir), main)
}

// isNestedIn reports whether dir was in a worktree of its own, inside the one at root.
func (a *auditor) isNestedIn(root, dir string) bool {
	inner, _ := a.byConvention(dir)
	return len(inner) > len(root) && !exists(a.disk, inner)
}

// onDisk returns what today's disk says of dir. With no repository there, it is not placed.
func (a *auditor) onDisk(dir string) (site, error) {
	layout, err := worktree.Open(dir, worktree.OnDisk(a.disk))
	if errors.Is(err, worktree.ErrNoRepository) {
		return site{}, nil
	}
	if err != nil {
		return a.byDanglingLink(dir), err
	}
	own := layout.Own()
	s := site{standing: present, root: own.Root, common: layout.CommonDir()}
	if main, ok := layout.Main(); ok {
		s.main = main.Root
	}
	switch {
	case !layout.Isolated():
		s.standing = notIsolated
	case !exists(a.disk, own.Root+"/.git"):
		s.standing, s.main = rebuilt, cmp.Or(s.main, s.common)
	}
	return s, nil
}

// byDanglingLink places a worktree that has outlived its repository.
func (a *auditor) byDanglingLink(dir string) site {
	for root := dir; root != "/"; root = path.Dir(root) {
		link, _ := a.disk.ReadFile(root+"/.git", maxLinkSize)
		gitDir, _ := worktree.ParseLink(string(link))
		if main, _, ok := strings.Cut(gitDir, "/.git/worktrees/"); ok && isPath(main) {
			return site{standing: rebuilt, root: root, main: a.resolve(main)}
		}
	}
	return site{}
}

// maxLinkSize is more than a file that holds one path needs.
const maxLinkSize = 8 << 10

// rebuild returns the site of a worktree that was at root. If that is in a pool, main may be "".
func (a *auditor) rebuild(root, main string) site {
	s := site{standing: rebuilt, root: root, main: main, common: path.Join(main, ".git")}
	if p, pooled := poolAround(root); pooled == root {
		s.pool = p
	}
	if main == "" {
		s.common = s.pool.unknownMain() + "/.git"
	} else if layout := a.repositoryAt(main); layout != nil {
		s.common = layout.CommonDir()
	}
	return s
}

// repositoryAt returns the layout of the repository whose checkout is exactly dir, or nil.
func (a *auditor) repositoryAt(dir string) *worktree.Layout {
	if !exists(a.disk, dir+"/.git") && !exists(a.disk, dir+"/objects") {
		return nil
	}
	layout, err := worktree.Open(dir, worktree.OnDisk(a.disk))
	if err != nil || layout.Own().Root != dir {
		return nil
	}
	return layout
}

// byConvention returns the worktree that dir lay in, going by the names that
// tools give their folders of worktrees. The main checkout may remain unknown.
func (a *auditor) byConvention(dir string) (root, main string) {
	for at := dir; at != "/"; at = path.Dir(at) {
		if p, ok := managerPool(at); ok {
			return at, a.mainOf(p)
		}
		folder := path.Dir(at)
		if _, checkout, ok := known.Maker(folder); ok {
			return at, a.outermost(checkout)
		}
		switch above := path.Dir(folder); {
		case path.Base(folder) == ".worktrees":
			return at, a.outermost(above)
		case path.Base(folder) == "worktrees" && a.repositoryAt(above) != nil && !isDir(a.disk, at):
			return at, a.outermost(above)
		}
		for _, suffix := range [...]string{"__worktrees", ".worktrees", "-worktrees", "_worktrees"} {
			if repo, ok := strings.CutSuffix(folder, suffix); ok && !strings.HasSuffix(repo, "/") {
				return at, repo
			}
		}
	}
	return "", ""
}

// outermost returns the main checkout, given a checkout that keeps worktrees inside it.
func (a *auditor) outermost(checkout string) string {
	if s, _ := a.onDisk(checkout); s.isolated() && s.main != "" {
		return s.main
	}
	if root, main := a.byConvention(checkout); root == checkout && main != "" && a.repositoryAt(checkout) == nil {
		return main
	}
	return checkout
}

// near returns the main checkout of the repository that the audit runs in, or "".
func (a *auditor) near() string {
	if !isPath(a.Dir) {
		return ""
	}
	s, _ := a.onDisk(a.resolve(a.Dir))
	return s.main
}

// maxNeighbours is how many entries beside a deleted worktree are looked at.
const maxNeighbours = 500

// byNeighbours looks for the repository of a deleted worktree among those that
// are still there: one that lists it, or else one that it is named after or
// that lies beside it under the name of a default branch.
func (a *auditor) byNeighbours(dir string) (root, main string) {
	top := dir
	for top != "/" && !exists(a.disk, path.Dir(top)) {
		top = path.Dir(top)
	}
	candidates := []string{a.near()}
	entries, _ := a.disk.ReadDir(path.Dir(top))
	for _, e := range entries[:min(len(entries), maxNeighbours)] {
		if e.IsDir() {
			candidates = append(candidates, path.Join(path.Dir(top), e.Name()))
		}
	}
	for _, candidate := range candidates {
		layout := a.repositoryAt(candidate)
		if layout == nil || layout.Isolated() {
			continue
		}
		checkouts, _ := layout.Checkouts() // One that cannot be read lists nothing.
		for _, c := range checkouts {
			if !c.Main && paths.Contains(c.Root, dir) {
				return c.Root, candidate
			}
		}
		suffix, named := strings.CutPrefix(top, candidate)
		switch {
		case path.Dir(candidate) != path.Dir(top):
		case named && suffix != "" && strings.IndexByte("-._", suffix[0]) >= 0:
			root, main = top, candidate // A longer name sorts later, and wins.
		case main == "" && slices.Contains([]string{"main", "master", "trunk"}, path.Base(candidate)):
			root, main = top, candidate
		}
	}
	return root, main
}

func (a *auditor) resolve(name string) string { return worktree.OnDisk(a.disk).Resolve(name) }
