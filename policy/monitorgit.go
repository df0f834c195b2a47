package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/wtguard/wtguard/worktree"
)

// Git changes a shared file by making NAME.lock and renaming that over it. So a
// program may lock anything, and the rules apply when the new content lands.

const (
	stashRef = "refs/stash"
	stashLog = "logs/" + stashRef
	// maxGitFile is well above the packed refs of the largest repositories.
	maxGitFile = 1 << 30
)

// perWorktreeRefs are those that a linked worktree keeps in its admin directory.
var perWorktreeRefs = []string{"refs/bisect", "refs/worktree", "refs/rewritten"}

// JudgesContent reports whether a rename onto the path must come as [OpReplace].
// Such a file is never opened for a program but to append to it.
func (m *Monitor) JudgesContent(name string) bool {
	if name == m.layout.Own().GitDir+"/HEAD" {
		return true
	}
	rel, ok := within(m.layout.CommonDir(), name)
	if !ok || contains("objects", rel) || contains(m.layout.Own().GitDir, name) {
		return false
	}
	if ref, isRef := strings.CutPrefix(rel, "logs/"); isRef || strings.HasPrefix(rel, "refs/") {
		hold, err := m.holder(ref)
		return err != nil || hold != nil || ref == "HEAD" || ref == stashRef
	}
	return rel == "config" || rel == "packed-refs" || strings.HasSuffix(rel, "/logs/HEAD")
}

// holds returns the refs that others are on now.
func (m *Monitor) holds() ([]worktree.Hold, error) {
	if err := m.refresh(); err != nil {
		return nil, err
	}
	holds, err := m.layout.Holds()
	return slices.DeleteFunc(holds, func(h worktree.Hold) bool { return m.isScratch(h.Owner) }), err
}

// holder returns the hold on a ref, or on one that the ref would get in the way of.
func (m *Monitor) holder(ref string) (*worktree.Hold, error) {
	if ref == stashRef || !strings.HasPrefix(ref, "refs/heads/") && m.layout.Branch(m.layout.Own()) != "" && !m.holdsBeyondBranches() {
		return nil, nil
	}
	holds, err := m.holds()
	if i := slices.IndexFunc(holds, func(h worktree.Hold) bool { return contains(h.Ref, ref) }); i >= 0 {
		return &holds[i], nil
	}
	return nil, err
}

// holderBelow returns a hold on a ref that needs dir to be a directory. It
// follows a call of holder, which has looked afresh.
func (m *Monitor) holderBelow(dir string) (*worktree.Hold, error) {
	holds, err := m.layout.Holds()
	if i := slices.IndexFunc(holds, func(h worktree.Hold) bool { return contains(dir, h.Ref) && !m.isScratch(h.Owner) }); i >= 0 {
		return &holds[i], nil
	}
	return nil, err
}

// holdsBeyondBranches reports whether some HEAD points outside refs/heads.
// Usually none does, and then a fetch of many tags needs no fresh look for each.
func (m *Monitor) holdsBeyondBranches() bool {
	holds, err := m.layout.Holds()
	return err != nil || slices.ContainsFunc(holds, func(h worktree.Hold) bool { return !strings.HasPrefix(h.Ref, "refs/heads/") })
}

func sharedState(name string, owner worktree.Owner, format string, args ...any) *Finding {
	return writeFinding(SharedState, name, owner, fmt.Sprintf(format, args...))
}

func (m *Monitor) judgeShared(a Access, shared worktree.Owner) *Finding {
	rel, _ := within(m.layout.CommonDir(), a.Path)
	top, rest, _ := strings.Cut(rel, "/")
	admin, inAdmin, _ := strings.Cut(rest, "/")
	isLog := rel == "logs/HEAD" || top == "worktrees" && inAdmin == "logs/HEAD"
	switch {
	case rest != "" && (top == "objects" || top == "worktrees" && m.made[path.Join(shared.Root, top, admin)]):
		return nil
	case a.Op == OpMakeLink || a.Op == OpHardLink && top != "lfs" || a.Op == OpRenameTree:
		// Through a link or a moved directory, a free name could reach a file that is not.
		return outsideWrite(a.Path, shared)
	case slices.Contains([]string{"lfs", "rr-cache", "reftable"}, top), isHousekeeping(rel):
		return nil
	case top == "worktrees" && strings.HasPrefix(inAdmin, "reftable/") && a.isFrom("git", "reflog", "expire"):
		return nil // Maintenance rewrites the tables of every worktree.
	case isLock(rel) && (a.Op == OpCreate || m.made[a.Path]) && !m.isBelowHold(rel):
		return nil
	case a.Op == OpRemoveDir && (top == "refs" || top == "logs") && rest != "", rel == "worktrees" && a.Op == OpRemoveDir:
		return nil // Only an empty one goes.
	case a.Op == OpMakeDir && (rest == "" && slices.Contains([]string{"logs", "info", "worktrees"}, top) || top == "worktrees" && inAdmin == ""):
		return nil
	case isLog && a.Op == OpReplace:
		return m.judgeExpiry(a, shared)
	case top == "worktrees" && (a.Op == OpRemove || a.Op == OpRemoveDir) && m.isPrunable(path.Join(shared.Root, top, admin)):
		return nil
	case strings.HasPrefix(rel, "refs/"), contains("logs/refs", rel):
		return m.judgeRef(a, rel, shared)
	case rel == "packed-refs" && a.Op == OpReplace:
		return m.judgePackedRefs(a, shared)
	case rel == "config" && a.Op == OpReplace:
		return m.judgeConfig(a, shared)
	case rel == "config" || top == "hooks":
		return sharedState(a.Path, shared, "is used by every checkout")
	}
	return outsideWrite(a.Path, shared)
}

// isHousekeeping reports whether git makes the file in maintenance or a shallow fetch.
func isHousekeeping(rel string) bool {
	name := strings.TrimSuffix(rel, ".lock")
	return slices.Contains([]string{"gc.pid", "gc.log", "shallow", "info/refs"}, name) ||
		strings.HasPrefix(name, "shallow_") || strings.HasPrefix(name, "info/refs_")
}

// isLock reports whether the file is one that git makes to change a ref, a log or the config.
func isLock(rel string) bool {
	name, ok := strings.CutSuffix(rel, ".lock")
	return rel == "packed-refs.new" || ok && (name == "config" || name == "packed-refs" || path.Base(name) == "HEAD" ||
		strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "logs/"))
}

func (m *Monitor) isBelowHold(rel string) bool {
	hold, _ := m.layout.Holders(path.Dir(rel))
	return strings.HasPrefix(rel, "refs/heads/") && len(hold) > 0
}

// isPrunable reports whether git worktree prune would remove the admin directory.
func (m *Monitor) isPrunable(admin string) bool {
	g := m.guard
	dotGit := strings.TrimSpace(m.read(admin + "/gitdir"))
	// A worktree behind a directory that was made unsearchable is not gone.
	_, err := g.disk.Lstat(absolute(admin, dotGit))
	return !g.exists(admin+"/locked") && (dotGit == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
}

func (m *Monitor) read(name string) string {
	data, _ := m.guard.disk.ReadFile(name, maxGitFile)
	return string(data)
}

// judgeRef judges a loose ref or its log.
func (m *Monitor) judgeRef(a Access, rel string, shared worktree.Owner) *Finding {
	ref, isLog := strings.CutPrefix(rel, "logs/")
	if contains(stashRef, ref) || ref == stashRef+".lock" {
		return m.judgeStash(a, rel, shared)
	}
	if slices.ContainsFunc(perWorktreeRefs, func(dir string) bool { return contains(dir, ref) }) {
		return sharedState(a.Path, shared, "is a ref of the main checkout alone")
	}
	hold, err := m.holder(strings.TrimSuffix(ref, ".lock"))
	// Git makes the directories on the way to a ref, and in a shared repository sets their mode.
	if hold == nil && err == nil && a.Op != OpMakeDir && (a.Op != OpMetadata || !m.made[a.Path]) {
		if ref == "refs" || ref == "refs/heads" {
			return sharedState(a.Path, shared, "is used by every checkout")
		}
		hold, err = m.holderBelow(ref)
	}
	switch {
	case err != nil:
		return unreadableLayout(a.Path, err)
	case hold == nil:
		return nil
	case isLog && ref == hold.Ref && a.Op == OpReplace:
		return m.judgeExpiry(a, shared)
	case !isLog && ref == hold.Ref && m.keepsValue(a, ref):
		return nil
	}
	return sharedState(a.Path, hold.Owner, "is for the branch of %s", hold.Owner)
}
