package policy

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/ignore"
	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// isReadable reports whether the outside-read rule lets the agent read a resolved
// path. That says nothing of the checkouts below it.
func (j *judge) isReadable(name string, owner worktree.Owner) bool {
	if !owner.Protected() || owner.Kind == worktree.SharedGitDir || j.guard.allowsRead(name) {
		return true
	}
	if owner.Kind != worktree.MainCheckout {
		return false
	}
	// Clients load skills and commands from the main checkout.
	rel, _ := paths.Rel(owner.Root, name)
	return known.InMainFolder(rel) || j.isIncluded(j.checkout(owner), rel)
}

// isIncluded reports whether a client would copy rel from the main checkout into a
// new worktree. A directory counts if all that it holds does.
func (j *judge) isIncluded(main worktree.Checkout, rel string) bool {
	// A name that is made up at run time may be that of a tracked file.
	if main.Root == "" || rel == "." || strings.Contains(rel, shellparse.Name.String()) {
		return false
	}
	if j.ignores.Includes(main.Root, rel) && j.isIgnored(main, rel) {
		return len(j.beneath(path.Join(main.Root, rel))) == 0
	}
	if !j.guard.exists(path.Join(main.Root, ignore.IncludeFile)) {
		return false
	}
	entries, _ := j.disk.ReadDir(path.Join(main.Root, rel))
	j.walker.Entries += len(entries)
	isLeftOut := func(e fs.DirEntry) bool {
		return e.Type() == fs.ModeSymlink || !j.isIncluded(main, path.Join(rel, e.Name()))
	}
	return len(entries) > 0 && j.walker.Entries <= limits.Max.ListSearch && !slices.ContainsFunc(entries, isLeftOut)
}

// isIgnored reports whether git is known to ignore rel in a checkout, and to track nothing there.
func (j *judge) isIgnored(c worktree.Checkout, rel string) bool {
	g := j.guard
	if !j.ignores.Ignores(c.Root, rel, g.excludesFile(), g.layout.CommonDir()+"/info/exclude") {
		return false
	}
	tracked, err := g.layout.Tracks(c, rel)
	return err == nil && !tracked
}

// findExcludesFile returns the user's own file of ignore rules, or "". It follows no include in git's config.
func (g *Guard) findExcludesFile() string {
	home := g.env.Get("HOME")
	folder := path.Join(cmp.Or(g.env.Get("XDG_CONFIG_HOME"), home+"/.config"), "git")
	configs := []string{folder + "/config", home + "/.gitconfig"}
	if file := g.env.Get("GIT_CONFIG_GLOBAL"); file != "" {
		configs = []string{file}
	}
	name := folder + "/ignore"
	for _, file := range append(configs, g.layout.CommonDir()+"/config") {
		text, _ := g.disk.ReadFile(file, limits.Max.GitFileSize)
		config, _ := worktree.ParseConfig(string(text))
		if value, ok := config.Get("core.excludesfile"); ok {
			name = value
		}
	}
	if name == "" || name == os.DevNull {
		return ""
	}
	return files.From(g.mainRoot(), files.ExpandTilde(name, home))
}

// includeFiles returns the files with which the agent could open more of the main checkout to itself.
func (g *Guard) includeFiles() []string {
	if g.role.GuardedInMain() || g.mainRoot() == "" {
		return nil
	}
	list := path.Join(g.mainRoot(), ignore.IncludeFile)
	if !g.exists(list) {
		return []string{list}
	}
	return []string{list, g.excludesFile()}
}

// climbsOut reports whether the effect's path, which passes link, goes up out of what a symlink leads to.
func climbsOut(e shellparse.Effect, link string) bool {
	names := strings.Split(string(e.Path.Word), "/")
	if !slices.Contains(names, path.Base(link)) { // It is reached under another name, so any ".." may follow it.
		return slices.Contains(names, "..")
	}
	for i, name := range names {
		isNamed := func(via string) bool { return strings.EqualFold(path.Base(via), name) }
		if slices.ContainsFunc(e.Target.Via, isNamed) && paths.Contains("..", path.Join(names[i+1:]...)) {
			return true
		}
	}
	return false
}

// matches returns the resolved paths that a glob found by listing the effect's target.
func matches(e shellparse.Effect) []string {
	names := make([]string, len(e.Matches))
	for i, match := range e.Matches {
		rest := match[len(e.Path.Word)-len("."):]
		names[i] = e.Target.Path // Such a match gives away more of the directory than one name.
		if text, ok := rest.Known(); ok && !slices.Contains(strings.Split(text, "/"), "..") {
			names[i] = path.Join(e.Target.Path, text)
		}
	}
	return names
}
