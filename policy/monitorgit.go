package policy

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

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
	case strings.HasPrefix(rel, "refs/"), strings.HasPrefix(rel, "logs/refs"):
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
	if !path.IsAbs(dotGit) && dotGit != "" {
		dotGit = path.Join(admin, dotGit)
	}
	return !g.exists(admin+"/locked") && (dotGit == "" || !g.exists(dotGit))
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
	hold, err := m.holder(strings.TrimSuffix(ref, ".lock"))
	switch {
	case err != nil:
		return unreadableLayout(a.Path, err)
	case hold == nil:
		return nil
	case isLog && a.Op == OpReplace:
		return m.judgeExpiry(a, shared)
	case !isLog && ref == hold.Ref && m.keepsValue(a, ref):
		return nil
	}
	return sharedState(a.Path, hold.Owner, "is for the branch of %s", hold.Owner)
}

// keepsValue reports whether the ref would point where it does now.
func (m *Monitor) keepsValue(a Access, ref string) bool {
	loose := strings.TrimSpace(m.read(a.Path))
	packed := packedRefs(m.read(m.layout.CommonDir() + "/packed-refs"))[ref]
	if a.Op == OpRemove {
		return loose == packed
	}
	next := strings.TrimSpace(string(a.Content))
	return a.Op == OpReplace && next != "" && (next == loose || loose == "" && next == packed)
}

func packedRefs(text string) map[string]string {
	refs := map[string]string{}
	for line := range strings.Lines(text) {
		if hash, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ok && hash != "#" {
			refs[name] = hash
		}
	}
	return refs
}

// logged returns the commits that a reflog records, oldest first.
func logged(log string) (hashes []string) {
	for line := range strings.Lines(log) {
		if fields := strings.SplitN(line, " ", 3); len(fields) == 3 {
			hashes = append(hashes, fields[1])
		}
	}
	return hashes
}

// judgeExpiry allows another's reflog to lose entries, as in maintenance, but not to gain any.
func (m *Monitor) judgeExpiry(a Access, shared worktree.Owner) *Finding {
	old := map[string]bool{}
	for _, hash := range logged(m.read(a.Path)) {
		old[hash] = true
	}
	if slices.ContainsFunc(logged(string(a.Content)), func(hash string) bool { return !old[hash] }) {
		return sharedState(a.Path, shared, "is the reflog of another checkout")
	}
	return nil
}

// othersStash returns the stash entries that are not provably the agent's.
func (m *Monitor) othersStash() ([]worktree.StashEntry, error) {
	if err := m.refresh(); err != nil {
		return nil, err
	}
	entries, err := m.layout.Stash()
	return slices.DeleteFunc(entries, func(e worktree.StashEntry) bool { return e.Own }), err
}

func (m *Monitor) judgeStash(a Access, rel string, shared worktree.Owner) *Finding {
	others, err := m.othersStash()
	if err != nil {
		return unreadableLayout(a.Path, err)
	}
	var ok bool
	switch {
	case rel == stashLog && a.Op == OpAppend:
		ok = true
	case rel == stashLog && a.Op == OpReplace:
		kept := logged(string(a.Content))
		ok = !slices.ContainsFunc(others, func(e worktree.StashEntry) bool { return !slices.Contains(kept, e.Hash) })
	case rel == stashRef && a.Op == OpReplace:
		ok = len(others) == 0 || slices.Contains(logged(m.read(path.Join(shared.Root, stashLog))), strings.TrimSpace(string(a.Content)))
	case (rel == stashRef || rel == stashLog) && a.Op == OpRemove:
		ok = len(others) == 0 || rel == stashRef && m.keepsValue(a, stashRef)
	}
	if ok {
		return nil
	}
	return sharedState(a.Path, shared, "holds stash entries of other checkouts")
}

func (m *Monitor) judgePackedRefs(a Access, shared worktree.Owner) *Finding {
	holds, err := m.holds()
	if err != nil {
		return unreadableLayout(a.Path, err)
	}
	if others, _ := m.othersStash(); len(others) > 0 {
		holds = append(holds, worktree.Hold{Ref: stashRef, Owner: shared})
	}
	before, after := packedRefs(m.read(a.Path)), packedRefs(string(a.Content))
	for _, hold := range holds {
		if value := after[hold.Ref]; value != before[hold.Ref] && (value == "" || value != strings.TrimSpace(m.read(path.Join(shared.Root, hold.Ref)))) {
			return sharedState(a.Path, hold.Owner, "would change %s, which %s uses", hold.Ref, hold.Owner)
		}
	}
	if !isWellPacked(string(a.Content)) {
		return sharedState(a.Path, shared, "would no longer be a list of refs")
	}
	return nil
}

// isWellPacked reports whether git would read text as packedRefs does: it looks
// refs up by bisection, and gives up on the whole file at a bad line.
func isWellPacked(text string) bool {
	isHash := func(s string) bool {
		return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
	}
	last, first := "", true
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		hash, name, _ := strings.Cut(line, " ")
		switch {
		case !ended:
			return false
		case first && strings.HasPrefix(line, "# pack-refs with:"), last != "" && strings.HasPrefix(line, "^") && isHash(line[1:]):
		case isHash(hash) && name > last:
			last = name
		default:
			return false
		}
		first = false
	}
	return true
}

func (m *Monitor) judgeConfig(a Access, shared worktree.Owner) *Finding {
	before, _ := worktree.ParseConfig(m.read(a.Path))
	after, err := worktree.ParseConfig(string(a.Content))
	if err != nil {
		return sharedState(a.Path, shared, "would no longer be valid: %v", err)
	}
	values := map[string]*[2][]string{}
	for i, config := range []worktree.Config{before, after} {
		for _, s := range config {
			if values[s.Key] == nil {
				values[s.Key] = new([2][]string)
			}
			values[s.Key][i] = append(values[s.Key][i], s.Value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if v := values[key]; !slices.Equal(v[0], v[1]) && !m.isEverydaySetting(key, after) {
			return sharedState(a.Path, shared, "is used by every checkout, and %s would change", key)
		}
	}
	return nil
}

func (m *Monitor) isEverydaySetting(key string, config worktree.Config) bool {
	switch kind, name := classifySetting(key); kind {
	case worktreeConfigSetting:
		return config.Bool(key)
	case submoduleSetting:
		return true
	case branchSetting:
		hold, err := m.holder("refs/heads/" + name)
		return hold == nil && (err == nil || m.layout.Branch(m.layout.Own()) == "")
	case remoteSetting:
		return !slices.ContainsFunc(m.config, func(s worktree.Setting) bool {
			kind, existing := classifySetting(s.Key)
			return kind == remoteSetting && existing == name
		})
	}
	// Git raises the format when it turns on an extension.
	version, _ := config.Get(key)
	return key == "core.repositoryformatversion" && version == "1"
}

// judgeOwnHead keeps the agent off the branches that others are on.
func (m *Monitor) judgeOwnHead(a Access) *Finding {
	ref, symbolic := strings.CutPrefix(strings.TrimSpace(string(a.Content)), "ref: ")
	if !symbolic || strings.TrimSpace(m.read(a.Path)) == "ref: "+ref {
		return nil
	}
	hold, err := m.holder(ref)
	if err != nil {
		return unreadableLayout(a.Path, err)
	}
	if hold != nil {
		return sharedState(a.Path, hold.Owner, "would point to the branch of %s", hold.Owner)
	}
	return nil
}
