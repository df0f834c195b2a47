package known

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/paths"
)

// A Pool is a folder in which a tool keeps the worktrees of all repositories. The zero value is none.
type Pool struct {
	// Folder is the end of its path.
	Folder string
	// RepositoryLast is set if a worktree in it is at NAME/REPO, rather than at REPO/NAME.
	RepositoryLast bool
}

// Maker returns the client whose WorktreeFolder is the absolute path folder, and the checkout that holds it.
func Maker(folder string) (maker Client, checkout string, ok bool) {
	for _, c := range Clients {
		if checkout, ok := strings.CutSuffix(folder, "/"+c.WorktreeFolder); ok && c.WorktreeFolder != "" {
			return c, cmp.Or(checkout, "/"), true
		}
	}
	return Client{}, "", false
}

// MainOf returns the main checkout if dir is in the WorktreeFolder of any client, or "".
func MainOf(dir string) string {
	for _, c := range Clients {
		if c.WorktreeFolder == "" {
			continue
		}
		if main, _, ok := strings.Cut(dir, "/"+c.WorktreeFolder+"/"); ok {
			return main
		}
	}
	return ""
}

// InWorktreeFolder reports whether a path, relative to the main checkout, is in the WorktreeFolder of any client.
func InWorktreeFolder(rel string) bool {
	return slices.ContainsFunc(Clients, func(c Client) bool { return paths.Contains(c.WorktreeFolder, rel) })
}
