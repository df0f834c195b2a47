package policy

import (
	"path"
	"slices"

	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/worktree"
)

// A judgedDir is the directory of the latest change. Archives and builds make thousands in each.
type judgedDir struct {
	path  string // with a final slash
	plain bool
}

// isPlain reports whether an access changes one entry of a directory where no rule tells entries apart.
func (m *Monitor) isPlain(a Access) bool {
	dir, base := path.Split(a.Path)
	if a.Op == OpRead || a.Op == OpRenameTree || a.From != "" || base == ".git" {
		return false
	}
	if dir != m.latest.path {
		m.latest = judgedDir{dir, m.isPlainDir(path.Clean(dir))}
	}
	return m.latest.plain
}

// isPlainDir reports whether dir is in the agent's worktree, away from all that is protected there.
func (m *Monitor) isPlainDir(dir string) bool {
	g := m.guard
	if g.has(protect) || !paths.Contains(m.layout.Own().Root, dir) {
		return false
	}
	if owner, err := m.layout.Owner(dir); err != nil || owner.Kind != worktree.Self {
		return false
	}
	for root := range m.roots {
		if paths.Contains(dir, root) {
			return false
		}
	}
	return !slices.ContainsFunc(g.trusted(), func(file trustedFile) bool {
		return paths.ContainsFold(file.path, dir) || paths.ContainsFold(dir, file.path)
	})
}
