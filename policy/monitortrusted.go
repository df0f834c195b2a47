package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// touchedTrusted returns a trusted file that the access would change. One that
// the guard relies on comes first, since no setting opens it.
func (m *Monitor) touchedTrusted(a Access) (touched trustedFile, ok bool) {
	// A replacement has been judged by its content.
	if a.Op == OpRead || a.Op == OpReplace {
		return touched, false
	}
	for _, file := range m.guard.resolvedTrusted() {
		if (!ok || file.isFirm()) && m.touches(a, file) && !m.excuses(a, file) {
			touched, ok = file, true
		}
	}
	return touched, ok
}

func (m *Monitor) touches(a Access, file trustedFile) bool {
	if contains(file.path, a.Path) {
		return a.Op != OpMakeDir || file.role == guardRole
	}
	// Moving or linking a directory above a file can take it away, or plant it.
	rel, above := within(a.Path, file.path)
	if !above {
		return false
	}
	switch a.Op {
	case OpMakeLink, OpHardLink: // A hard link to a symlink is a symlink.
		return true
	case OpRemove:
		return m.guard.exists(file.path)
	case OpRenameTree:
		// A directory keeps its grant when it moves, and would open the floor above the guard's files.
		return m.guard.exists(file.path) || a.From != "" && (file.role == guardRole || m.leadsTo(a.From, rel))
	}
	return false
}

// leadsTo reports whether dir holds rel, or a symlink on the way there, whose
// target could be filled later.
func (m *Monitor) leadsTo(dir, rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if _, err := m.guard.disk.Readlink(dir); err == nil {
			return true
		}
		dir = path.Join(dir, name)
	}
	return m.guard.exists(dir)
}

// ownDirs returns the directories of the guard's configuration and state.
func (m *Monitor) ownDirs() (dirs []string) {
	g := m.guard
	for _, file := range g.resolvedTrusted() {
		if file.role == guardRole && path.Base(file.path) == "wtguard" && file.path != g.executable && file.path != g.resolve(g.executable) {
			dirs = append(dirs, file.path)
		}
	}
	return dirs
}

// isOwnRecord reports whether the access is the hook, running inside, keeping its state.
func (m *Monitor) isOwnRecord(a Access) bool {
	g := m.guard
	state := g.resolve(path.Join(cmp.Or(g.getenv("XDG_STATE_HOME"), g.getenv("HOME")+"/.local/state"), "wtguard"))
	if a.Caller == nil || !contains(state, a.Path) {
		return false
	}
	program, args := a.Caller.Program()
	return program == g.resolve(g.executable) && len(args) > 1 &&
		(args[1] == "hook" || len(args) > 2 && args[1] == "audit" && args[2] == "--pre-commit")
}

// excuses reports whether this change to a trusted file is part of ordinary work.
func (m *Monitor) excuses(a Access, file trustedFile) bool {
	g, own := m.guard, m.layout.Own()
	// A client that runs inside writes these itself, all the time.
	if slices.Contains([]string{".claude.json", "shell-snapshots", "session-env"}, path.Base(file.path)) || g.allowsWrite(a.Path) {
		return true
	}
	if file.path == own.Root+"/.git" {
		return a.Op == OpWrite && a.Path == file.path && !g.exists(file.path) // The repair.
	}
	if file.role == guardRole {
		return m.isOwnRecord(a)
	}
	// Settings that are committed come and go with the branch, and git keeps its own per-worktree config.
	if path.Base(file.path) == "gitdir" {
		return a.Op == OpWrite && a.isFrom("git", "worktree") // The repair.
	}
	return (contains(own.Root, file.path) || path.Base(file.path) == "config.worktree") && a.isFrom("git")
}
