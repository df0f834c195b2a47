package audit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/policy"
)

// A pool is where a manager keeps one repository's worktrees, away from its
// main checkout. Each is at dir/NAME/tail. The zero value is no pool.
type pool struct{ dir, tail string }

// managerPool returns the pool that Conductor or a client would keep a worktree at root in.
func managerPool(root string) (pool, bool) {
	managers := []known.Pool{{Folder: "conductor/workspaces"}}
	for _, c := range known.Clients {
		managers = append(managers, c.Pool)
	}
	folder := path.Dir(root)
	above := path.Dir(folder)
	for _, m := range managers {
		switch {
		case m.Folder == "" || !strings.HasSuffix(above, "/"+m.Folder):
		case m.RepositoryLast:
			return pool{above, path.Base(root)}, true
		default:
			return pool{dir: folder}, true
		}
	}
	return pool{}, false
}

// poolAround returns the pool that dir lay in, and the root of its worktree or "".
// Besides the known managers' it takes any worktrees/REPO/NAME, which many others use.
func poolAround(dir string) (p pool, root string) {
	for at := dir; at != "/"; at = path.Dir(at) {
		if managed, ok := managerPool(at); ok {
			return managed, at
		}
		if folder := path.Dir(at); root == "" && path.Base(path.Dir(folder)) == "worktrees" {
			p, root = pool{dir: folder}, at
		}
	}
	return p, root
}

func (p pool) repository() string { return cmp.Or(p.tail, path.Base(p.dir)) }

// unknownMain stands in for a main checkout that nothing shows. Findings may name it.
func (p pool) unknownMain() string { return "/(unknown)/" + p.repository() }

// mainOf returns a pool's main checkout, or "". A worktree that is left in the pool
// shows it. Failing that, it is the repository that the audit runs in, if the name fits.
func (a *auditor) mainOf(p pool) string {
	entries, _ := a.disk.ReadDir(p.dir)
	for _, e := range entries[:min(len(entries), maxNeighbours)] {
		root := path.Join(p.dir, e.Name(), p.tail)
		if s, _ := a.onDisk(root); s.standing == present && s.root == root {
			return cmp.Or(s.main, s.common)
		}
	}
	if main := a.near(); path.Base(main) == p.repository() {
		return main
	}
	return ""
}

// worktreeOf returns the root of the worktree that a path lies in by its looks, or "".
func (p pool) worktreeOf(name string) string {
	rel, ok := paths.Rel(p.dir, name)
	if !ok || rel == "." {
		return ""
	}
	entry, _, below := strings.Cut(rel, "/")
	root := path.Join(p.dir, entry, p.tail)
	isFile := !below && path.Ext(entry) != ""
	leavesRoot := below && !paths.Contains(root, name)
	if isFile || entry[0] == '.' || leavesRoot {
		return ""
	}
	return root
}

// addSiblings adds to a scene the worktrees in its pool that a call names and today's
// disk lacks, with the directories in them that it names.
func (a *auditor) addSiblings(s *scene, call policy.Call) {
	defer func() { _ = recover() }() // The judge meets the same panic, and reports it.
	guard, err := a.sharedGuard(*s)
	if err != nil {
		return // The judge meets the same error, and reports it.
	}
	verdict := guard.Explain(call)
	own := slices.Concat(call.Scratch, verdict.Scratch, []string{s.root})
	for _, step := range verdict.Steps {
		names := append([]string{"."}, step.Args...)
		for _, e := range step.Effects {
			names = append(names, e.Target)
		}
		for _, name := range names {
			if option, value, ok := strings.Cut(name, "="); ok && !strings.Contains(option, "/") {
				name = value
			}
			name = path.Clean(files.From(step.Dir, name))
			root := s.pool.worktreeOf(name)
			if isPath(root) && isPath(name) && !slices.Contains(own, root) && !exists(a.disk, root) {
				s.worktrees, s.dirs = including(s.worktrees, root), including(s.dirs, path.Dir(name))
			}
		}
	}
}

// including returns a list that also holds name, unless it is full. It leaves list as it is.
func including(list []string, name string) []string {
	if slices.Contains(list, name) || len(list) >= maxWorktrees {
		return list
	}
	return append(slices.Clip(list), name)
}
