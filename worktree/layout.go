// Package worktree reads the layout of a git repository: its checkouts, and
// which of them owns a path, a branch or a stash entry.
//
// Start with [Open]. A [Layout] reads only what it is asked about, and never
// starts a process. It remembers what it has read, so open a new one to see
// later changes. All paths are absolute and free of symlinks.
//
// Refs, the index and objects are read by go-git, through the [FS] given to Open.
// Refs kept in the reftable format are not read: see [ErrRefsUnknown].
//
// Most programs need only [Layout.Owner], [Layout.Checkouts], [Layout.Holders] and
// [Layout.Stash]. [Opener], [Layout.Disowned], [Layout.DependsOnLink], [Layout.Reopen],
// [Layout.StandInNames] and [Layout.NextStashMakers] are low-level, and serve package policy.
package worktree

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/storage/filesystem"
)

// A Checkout is a working tree of the repository.
type Checkout struct {
	// Root is the top directory. It need not exist.
	Root string
	// GitDir holds the checkout's HEAD and index. It is empty for a worktree
	// that the repository has no record of, such as a copy of another.
	GitDir string
	// Main marks the main checkout. In a bare repository that is the worktree
	// that was made for the default branch: see [Layout.StandInNames].
	Main bool
}

// A Layout is a repository as seen from one checkout, called its own. It is
// safe for concurrent use.
type Layout struct {
	*disk
	own    Checkout
	common string
	// siblings are the repository's worktrees in a task folder, which all count as the own one does.
	siblings []Checkout
	// disowned is set if the own checkout counts as someone else's.
	disowned bool

	owners    memo[ownership]
	heads     memo[head]
	histories memo[history]
	indexes   memo[listing]
	tips      memo[tree] // by branch

	objectsMu sync.Mutex
	objects   *filesystem.Storage // kept, because it loads the index of every pack

	config  func() (Config, error)
	primary func() (primary, error)
	admins  func() ([]fs.FileInfo, error)
	linked  func() ([]Checkout, error)
	holds   func() ([]Hold, error)
	stash   func() ([]StashEntry, error)
}

// primary describes the checkout whose git directory is the shared one.
type primary struct {
	bare bool   // there is none
	root string // empty if git has not recorded it
}

func newLayout(d *disk, common string) *Layout {
	l := &Layout{disk: d, common: common}
	l.config = sync.OnceValues(l.readConfig)
	l.primary = sync.OnceValues(l.readPrimary)
	l.admins = sync.OnceValues(l.readAdmins)
	l.linked = sync.OnceValues(l.readLinked)
	l.holds = sync.OnceValues(l.readHolds)
	l.stash = sync.OnceValues(l.readStash)
	return l
}

// Own returns the checkout that the layout was opened in.
func (l *Layout) Own() Checkout { return l.own }

// CommonDir returns the git directory that all checkouts share.
func (l *Layout) CommonDir() string { return l.common }

// Isolated reports whether the own checkout is a worktree other than the main one.
func (l *Layout) Isolated() bool { return !l.own.Main }

// Main returns the main checkout, if there is one and its place is known. Git
// does not record the place of one made with --separate-git-dir; [Layout.Owner]
// recognises it all the same, and [Layout.Beneath] searches for it.
func (l *Layout) Main() (Checkout, bool) {
	if l.own.Main {
		return l.own, true
	}
	p, _ := l.primary()
	if p.bare {
		all, _ := l.Checkouts()
		if i := slices.IndexFunc(all, func(c Checkout) bool { return c.Main }); i >= 0 {
			return all[i], true
		}
	}
	if p.root == "" {
		return Checkout{}, false
	}
	return Checkout{Root: p.root, GitDir: l.common, Main: true}, true
}

// Checkouts returns every checkout whose place is known, the own, missing and
// locked ones included. Unless the repository is bare, the main one comes first.
// If only some worktrees' records cannot be read, it returns the rest with the error.
func (l *Layout) Checkouts() ([]Checkout, error) {
	p, err := l.primary()
	if err != nil {
		return nil, err
	}
	linked, err := l.linked()
	if linked == nil && err != nil {
		return nil, err
	}
	all := make([]Checkout, 0, len(linked)+2)
	if p.root != "" {
		all = append(all, Checkout{Root: p.root, GitDir: l.common, Main: true})
	}
	for _, c := range linked {
		all = append(all, l.markMain(c))
	}
	if !l.own.Main && !slices.ContainsFunc(all, func(c Checkout) bool { return l.same(c.Root, l.own.Root) }) {
		all = append(all, l.own)
	}
	return all, err
}

func (l *Layout) readPrimary() (primary, error) {
	switch {
	case l.Bare():
		return primary{bare: true}, nil
	case filepath.Base(l.common) == ".git":
		return primary{root: parent(l.common)}, nil
	}
	config, err := l.config()
	if tree, ok := config.Get("core.worktree"); ok {
		return primary{root: l.resolve(l.common, tree)}, nil
	}
	return primary{root: l.enclosingMain()}, err
}

// enclosingMain looks for a main checkout with a separate git directory in the
// only places that give a clue: around the own checkout and around that directory.
func (l *Layout) enclosingMain() string {
	if l.own.Main && l.own.GitDir == l.common && l.own.Root != l.common {
		return l.own.Root
	}
	for _, dir := range []string{l.own.Root, l.common} {
		for len(dir) > 1 {
			dir = parent(dir)
			if gitDir, _ := l.dotGit(dir); l.same(gitDir, l.common) {
				return dir
			}
		}
	}
	return ""
}

func (l *Layout) readAdmins() ([]fs.FileInfo, error) {
	entries, err := gitFS{l.disk, l.common}.ReadDir("worktrees")
	if err != nil && !absent(err) {
		return nil, fmt.Errorf("list worktrees: %w", err)
	}
	return entries, nil
}

func (l *Layout) readLinked() ([]Checkout, error) {
	entries, err := l.admins()
	if err != nil {
		return nil, err
	}
	admins := l.resolve(l.common, "worktrees")
	linked := make([]Checkout, 0, len(entries))
	for _, entry := range entries {
		gitDir := join(admins, entry.Name())
		root, unread := l.recordedRoot(gitDir)
		if unread != nil {
			err = fmt.Errorf("list worktrees: %w", unread)
		}
		if root != "" {
			linked = append(linked, Checkout{Root: root, GitDir: gitDir})
		}
	}
	return linked, err
}

// recordedRoot returns where the admin directory gitDir says its worktree is, or "".
func (d *disk) recordedRoot(gitDir string) (string, error) {
	line, err := d.readLine(gitDir, "gitdir")
	if line == "" {
		return "", err
	}
	return d.resolve(gitDir, strings.TrimSuffix(line, "/.git")), nil
}

// isCopy reports whether a directory that is not at the root recorded in its
// admin directory was copied from there rather than moved.
func (l *Layout) isCopy(recorded string) bool {
	return recorded != "" && l.exists(join(recorded, ".git"))
}
