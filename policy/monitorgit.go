package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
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

// judgedFiles are the files at the top of the shared git directory that may be replaced, given the right content.
var judgedFiles = []string{"config", "config.worktree", "packed-refs"}

func (m *Monitor) judgesContent(name string) bool {
	if name == m.layout.Own().GitDir+"/HEAD" {
		return true
	}
	rel, ok := paths.Rel(m.layout.CommonDir(), name)
	inOwnAdmin := m.layout.Own().GitDir != m.layout.CommonDir() && paths.Contains(m.layout.Own().GitDir, name)
	if !ok || paths.Contains("objects", rel) || inOwnAdmin || m.guard.ownsGitFile(name) {
		return false
	}
	if ref, isRef := strings.CutPrefix(rel, "logs/"); isRef || strings.HasPrefix(rel, "refs/") {
		hold, err := m.holder(ref)
		return err != nil || hold != nil || ref == "HEAD" || ref == stashRef
	}
	return slices.Contains(judgedFiles, rel) || strings.HasSuffix(rel, "/logs/HEAD")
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
	if ref == stashRef || !strings.HasPrefix(ref, "refs/heads/") && m.holdsOnlyBranches() {
		return nil, nil
	}
	holds, err := m.holds()
	if err != nil && m.isOwnBranch(ref) {
		return nil, nil
	}
	contains := paths.Contains
	if m.guard.mayIgnoreRefCase() {
		contains = paths.ContainsFold
	}
	if i := slices.IndexFunc(holds, func(h worktree.Hold) bool { return contains(h.Ref, ref) }); i >= 0 {
		return &holds[i], nil
	}
	return nil, err
}

// holderBelow returns a hold on a ref that needs dir to be a directory. It
// follows a call of holder, which has looked afresh.
func (m *Monitor) holderBelow(dir string) (*worktree.Hold, error) {
	holds, err := m.layout.Holds()
	needsDir := func(h worktree.Hold) bool { return paths.Contains(dir, h.Ref) && !m.isScratch(h.Owner) }
	if i := slices.IndexFunc(holds, needsDir); i >= 0 {
		return &holds[i], nil
	}
	if m.isOwnBranch(dir) {
		return nil, nil
	}
	return nil, err
}

// isOwnBranch reports whether the agent is on ref. That settles it where others' branches cannot be read.
func (m *Monitor) isOwnBranch(ref string) bool {
	own := m.layout.Own()
	return !own.Main && strings.TrimSpace(m.read(own.GitDir+"/HEAD")) == "ref: "+ref
}

// holdsOnlyBranches reports whether every HEAD is known to point into refs/heads.
// That is usual, and then a fetch of many tags needs no fresh look for each.
func (m *Monitor) holdsOnlyBranches() bool {
	holds, err := m.layout.Holds()
	isOther := func(h worktree.Hold) bool { return !strings.HasPrefix(h.Ref, "refs/heads/") }
	return err == nil && m.layout.Branch(m.layout.Own()) != "" && !slices.ContainsFunc(holds, isOther)
}

func sharedState(name string, owner worktree.Owner, format string, args ...any) *Finding {
	return writeFinding(SharedState, name, owner, fmt.Sprintf(format, args...))
}

// judgeShared judges an access in the shared git directory.
func (m *Monitor) judgeShared(a Access, shared worktree.Owner) *Finding {
	rel, _ := paths.Rel(m.layout.CommonDir(), a.Path)
	top, rest, _ := strings.Cut(rel, "/")
	var admin, inAdmin string // a worktree's admin directory, and the path below it
	if name, below, _ := strings.Cut(rest, "/"); top == "worktrees" && name != "" {
		admin, inAdmin = path.Join(shared.Root, top, name), below
	}
	// Through a link or a moved directory, a free name could reach a file that is not.
	aliases := a.Op == OpMakeLink || a.Op == OpRenameTree
	removes := a.Op == OpRemove || a.Op == OpRemoveDir
	ownLock := isLock(rel) && (a.Op == OpCreate || m.made[a.Path])
	isAdmin := admin != "" && inAdmin == ""
	isRefFolder := strings.HasPrefix(rel, "refs/") || strings.HasPrefix(rel, "logs/")
	switch {
	case top == "objects" && rest != "", admin != "" && m.made[admin]:
		return nil
	case aliases, a.Op == OpHardLink && top != "lfs":
		return outsideWrite(a.Path, shared)
	case strings.TrimSuffix(rel, ".lock") == "shallow" && !removes && !m.guard.exists(shared.Root+"/shallow"):
		// The lock is refused too, since git would go on without the file, and leave commits without parents.
		return sharedState(a.Path, shared, "would cut off the history of every checkout")
	case slices.Contains([]string{"lfs", "rr-cache", "reftable"}, top), isHousekeeping(rel):
		return nil
	case strings.HasPrefix(inAdmin, "reftable/") && a.isFromGit("reflog", "expire"):
		return nil // Maintenance rewrites the tables of every worktree.
	case rel == "FETCH_HEAD" && m.guard.role == WorktreeFirst:
		return nil
	case ownLock && !m.isBelowHold(rel):
		return nil
	case a.Op == OpRemoveDir && (isRefFolder || rel == "worktrees"):
		return nil // The kernel removes only an empty directory.
	case a.Op == OpMakeDir && (isAdmin || slices.Contains([]string{"logs", "info", "worktrees"}, rel)):
		return nil
	case a.Op == OpReplace && (rel == "logs/HEAD" || inAdmin == "logs/HEAD"):
		return m.judgeExpiry(a, shared)
	case removes && admin != "" && m.isPrunable(admin):
		return nil
	case strings.HasPrefix(rel, "refs/"), paths.Contains("logs/refs", rel):
		return m.judgeRef(a, rel, shared)
	case rel == "packed-refs" && a.Op == OpReplace:
		return m.judgePackedRefs(a, shared)
	case rel == "config" && a.Op == OpReplace:
		return m.judgeConfig(a, shared)
	case rel == "config.worktree" && a.Op == OpReplace && m.takesBareFlag(a):
		return nil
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
	if !ok {
		return rel == "packed-refs.new"
	}
	return slices.Contains(judgedFiles, name) || path.Base(name) == "HEAD" ||
		strings.HasPrefix(name, "refs/") || strings.HasPrefix(name, "logs/")
}

func (m *Monitor) isBelowHold(rel string) bool {
	hold, _ := m.layout.Holders(path.Dir(rel))
	return strings.HasPrefix(rel, "refs/heads/") && len(hold) > 0
}

// isPrunable reports whether git worktree prune would remove the admin directory, and may.
func (m *Monitor) isPrunable(admin string) bool {
	g := m.guard
	record, err := g.disk.ReadFile(admin+"/gitdir", maxGitFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return false
	}
	dotGit := strings.TrimSpace(string(record))
	// A worktree behind a directory that was made unsearchable is not gone.
	_, err = g.disk.Lstat(files.From(admin, dotGit))
	isGone := dotGit == "" || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if dotGit != "" && g.seemsUnmounted(path.Dir(files.From(admin, dotGit))) {
		return false
	}
	return isGone && !g.exists(admin+"/locked")
}

func (m *Monitor) read(name string) string {
	data, _ := m.guard.disk.ReadFile(name, maxGitFile)
	return string(data)
}

// judgeRef judges a loose ref or its log.
func (m *Monitor) judgeRef(a Access, rel string, shared worktree.Owner) *Finding {
	ref, isLog := strings.CutPrefix(rel, "logs/")
	if paths.Contains(stashRef, ref) || ref == stashRef+".lock" {
		return m.judgeStash(a, rel, shared)
	}
	if slices.ContainsFunc(perWorktreeRefs, func(dir string) bool { return paths.Contains(dir, ref) }) {
		return sharedState(a.Path, shared, "is a ref of the main checkout alone")
	}
	hold, err := m.holder(strings.TrimSuffix(ref, ".lock"))
	// Git makes the directories on the way to a ref, and in a shared repository sets their mode.
	makesWay := a.Op == OpMakeDir || a.Op == OpMetadata && m.made[a.Path]
	if hold == nil && err == nil && !makesWay {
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
