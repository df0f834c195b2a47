package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/fence"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/worktree"
)

// SeatbeltOptions returns the options of macOS's sandbox-exec that enforce the rules as they stand now.
// Seatbelt cannot ask about each system call, so files that are judged by their content stay open:
// see [Monitor.Watch]. It is low-level.
func (m *Monitor) SeatbeltOptions() ([]string, error) {
	var rules []fence.Rule
	var pinned, awaited []string
	for _, member := range m.team {
		f := fencer{Monitor: member}
		if err := f.build(); err != nil {
			return nil, fmt.Errorf("make the Seatbelt profile: %w", err)
		}
		rules = append(rules, f.rules...)
		pinned, awaited = append(pinned, f.pinned...), append(awaited, f.awaited...)
	}
	rules = append(rules,
		fence.Rule{Why: "directories that hold something protected", Op: fence.Move, Paths: ancestors(pinned)},
		fence.Rule{Why: "the way to a protected name", Op: fence.Symlink, Paths: ancestors(awaited)})
	return fence.SeatbeltOptions(slices.DeleteFunc(rules, func(r fence.Rule) bool { return r.Paths.IsEmpty() }))
}

func ancestors(names []string) fence.Set {
	var dirs []string
	for _, name := range names {
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return fence.Entries(dirs...)
}

// A fencer makes the rules of one monitor.
type fencer struct {
	*Monitor
	own, others []string // the agent's checkouts and admin directories, and others' checkouts
	records     []string // others' admin directories

	rules   []fence.Rule
	pinned  []string // protected paths that must not move with a directory above them
	awaited []string // protected paths that may be missing, and must not be reached through a new symlink
	err     error
}

func (f *fencer) build() error {
	if err := f.survey(); err != nil {
		return err
	}
	open := f.listSet(f.guard.config.lists[allowWrite])
	if f.denies(OutsideWrite) {
		f.fenceCheckouts(open)
		f.fenceGitDir(open)
		f.fenceList("the protect list", fence.Change, protect)
		if f.confine {
			f.fenceOutside(open)
		}
	}
	if f.denies(SharedState) {
		f.fenceSharedState(open)
	}
	if f.denies(DeniedRead) {
		f.fenceList("the deny_read list", fence.Read, denyRead)
	}
	f.fenceTrusted()
	f.forbid("the coordinators list", fence.Create,
		f.listSet(f.guard.config.lists[coordinators]).Without(fence.Trees(f.own...)))
	f.forbid("records that would stand in for the main checkout", fence.Create,
		fence.Entries(f.inGitDir("worktrees", f.layout.StandInNames()...)...))
	return f.err
}

func (f *fencer) denies(rule Rule) bool { return f.guard.level(rule) == levelDeny }

func (f *fencer) forbid(why string, op fence.Op, set fence.Set) {
	f.rules = append(f.rules, fence.Rule{Why: why, Op: op, Paths: set})
}

// survey sorts the checkouts into the agent's and others'.
func (f *fencer) survey() error {
	_, roots, groundErr := f.ground()
	checkouts, err := f.layout.Checkouts()
	if err := errors.Join(groundErr, err); err != nil {
		return err
	}
	common := f.layout.CommonDir()
	for _, c := range append(checkouts, f.layout.Own()) {
		owner, err := f.layout.Owner(c.Root)
		if err != nil {
			return err
		}
		isOwn := owner.Kind == worktree.Self && owner.Root == c.Root || slices.Contains(f.scratch, c.Root)
		if isOwn {
			f.own = append(f.own, c.Root)
		}
		switch {
		case c.GitDir == "" || c.GitDir == common:
		case isOwn:
			f.own = append(f.own, c.GitDir)
		default:
			f.records = append(f.records, c.GitDir)
		}
	}
	judgedApart := slices.Concat(f.own, f.ownDirs(), []string{common})
	f.others = slices.DeleteFunc(roots, func(root string) bool { return slices.Contains(judgedApart, root) })
	slices.Sort(f.others)
	f.others = slices.Compact(f.others)
	return nil
}

// below returns the trees of those names that lie strictly below dir.
func below(dir string, names ...string) fence.Set {
	isElsewhere := func(name string) bool { return name == dir || !paths.Contains(dir, name) }
	return fence.Trees(slices.DeleteFunc(slices.Clone(names), isElsewhere)...)
}

func (f *fencer) fenceCheckouts(open fence.Set) {
	holes := append(slices.Clone(f.own), f.layout.CommonDir())
	var sets []fence.Set
	for _, root := range f.others {
		set := fence.Trees(root).Without(below(root, holes...))
		if f.guard.role == WorktreeFirst && root == f.guard.mainRoot() {
			set = set.Without(worktreePlaces(root))
		}
		sets = append(sets, set)
	}
	f.forbid("other checkouts", fence.Change, fence.Union(sets...).Without(open))
	f.pinned = append(f.pinned, f.others...)
}

// worktreePlaces returns where an agent that has to work in a worktree may add one in the main checkout.
func worktreePlaces(main string) fence.Set {
	return fence.Union(fence.Trees(main+"/.worktrees", main+"/.claude/worktrees"), fence.Entries(main+"/.claude"))
}

func (f *fencer) inGitDir(dir string, names ...string) (joined []string) {
	for _, name := range names {
		joined = append(joined, path.Join(f.layout.CommonDir(), dir, name))
	}
	return joined
}

// shared returns the paths of those entries of the shared git directory that are not the agent's own.
func (f *fencer) shared(names ...string) []string {
	return slices.DeleteFunc(f.inGitDir("", names...), f.guard.ownsGitFile)
}

func (f *fencer) fenceGitDir(open fence.Set) {
	g, common := f.guard, f.layout.CommonDir()
	closed := fence.Trees(common)
	if g.role == Contained {
		others := f.shared(slices.Concat(othersGitFiles, standInFiles)...)
		closed = fence.Union(fence.Entries(common), fence.Trees(others...))
	}
	// The hooks are left to the shared-state rule.
	trees := []string{"objects", "refs", "logs/refs", "rr-cache", "lfs", "reftable", "worktrees", "hooks"}
	files := []string{"logs", "config", "config.lock", "packed-refs", "packed-refs.lock", "packed-refs.new"}
	if g.role == WorktreeFirst {
		files = append(files, "FETCH_HEAD")
	}
	if g.ownsGitFile(common + "/logs/HEAD") {
		files = append(files, "logs/HEAD", "logs/HEAD.lock")
	}
	var shallow fence.Set
	if g.exists(common + "/shallow") { // A complete repository must not be made shallow.
		shallow = f.glob(common, "shallow*", false)
	}
	needed := fence.Union(fence.Trees(f.inGitDir("", trees...)...), fence.Entries(f.inGitDir("", files...)...), shallow)
	closed = closed.Without(needed, below(common, f.own...))
	f.forbid("the shared git directory", fence.Change, fence.Union(closed, fence.Trees(f.records...)).Without(open))
	f.pinned = slices.Concat(f.pinned, f.records, f.inGitDir("", "objects/pack", "refs/heads"))
}

func (f *fencer) fenceSharedState(open fence.Set) {
	holds, err := f.layout.Holds()
	// With reftable no branch has a file of its own.
	if storage, _ := f.config.Get("extensions.refstorage"); storage != "reftable" {
		f.err = errors.Join(f.err, err)
	}
	var refs []string
	for _, hold := range holds {
		if !slices.Contains(f.scratch, hold.Owner.Root) {
			// Git locks a ref before it moves or deletes it, so this covers a packed one too.
			refs = append(refs, f.inGitDir("", hold.Ref, hold.Ref+".lock", "logs/"+hold.Ref)...)
		}
	}
	f.forbid("other checkouts' branches", fence.Change, fence.Trees(refs...).Without(open))
	f.forbid("the hooks, and the main checkout's own refs", fence.Change,
		fence.Trees(f.shared(append([]string{"hooks"}, perWorktreeRefs...)...)...).Without(open))
	f.pinned, f.awaited = append(f.pinned, refs...), append(f.awaited, refs...)
}

// fenceOutside closes what no monitor of the team has a rule for.
func (f *fencer) fenceOutside(open fence.Set) {
	places := slices.Clone(f.temporary)
	if folder := f.guard.folder; folder != nil {
		places = append(places, folder.root)
	}
	opened := []fence.Set{open}
	for _, member := range f.team {
		other := fencer{Monitor: member}
		err := other.survey()
		places = slices.Concat(places, other.own, other.others, []string{member.layout.CommonDir()})
		if member != f.Monitor {
			opened = append(opened, other.listSet(member.guard.config.lists[allowWrite]))
		}
		f.err = errors.Join(f.err, err, other.err)
	}
	f.forbid("all outside the repository and the temporary directory", fence.Change,
		fence.Trees("/").Without(fence.Trees(places...), fence.Union(opened...)))
}

func (f *fencer) fenceTrusted() {
	g := f.guard
	var closed []string
	var opened []fence.Set
	for _, file := range g.trusted() {
		exists := g.exists(file.path)
		isLostLink := !exists && file.path == f.layout.Own().Root+"/.git" && !g.role.GuardedInMain()
		isWaived := !file.isEssential() && (!f.denies(TrustedFile) || known.IsSessionFile(file.path))
		// Git has to replace these in everyday work.
		isGits := file.path == f.layout.Own().GitDir+"/HEAD" || file.path == f.layout.CommonDir()+"/config"
		if isLostLink || isWaived || isGits {
			continue
		}
		if naming := f.patternsThatOpen(file); len(naming) > 0 {
			opened = append(opened, fence.Trees(file.path).Without(f.listSet(naming)))
		} else {
			closed = append(closed, file.path)
		}
		if f.awaited = append(f.awaited, file.path); exists {
			f.pinned = append(f.pinned, file.path)
		}
	}
	f.forbid("trusted files", fence.Change, fence.Union(append(opened, fence.Trees(closed...))...))
}

// patternsThatOpen returns those of allow_write that name a trusted file or something in it.
func (f *fencer) patternsThatOpen(file trustedFile) []pattern {
	if file.isEssential() || !f.guard.has(allowWrite) {
		return nil
	}
	root := f.guard.checkoutRoot(file.path)
	return slices.DeleteFunc(slices.Clone(f.guard.config.lists[allowWrite]), func(p pattern) bool {
		reaches := p.covers(root, file.path) || p.mayCoverBelow(root, file.path)
		return !reaches || p.covers(root, path.Dir(file.path))
	})
}

// fenceList forbids an operation on what a list covers, and keeps the fixed part of each pattern in place.
func (f *fencer) fenceList(why string, op fence.Op, l list) {
	patterns := f.guard.config.lists[l]
	var links []string
	for _, p := range patterns {
		for _, a := range p.anchors {
			f.pin(a.resolved, a.glob)
			links = append(links, a.via...)
		}
		if literal, glob := splitGlob(p.relative); literal != "" {
			for _, root := range f.checkoutRoots() {
				f.pin(path.Join(root, literal), glob)
			}
		}
	}
	f.forbid(why, op, f.listSet(patterns))
	f.forbid("symlinks on "+why, fence.Move, fence.Entries(links...))
}

// pin keeps a place from being moved with a directory, and also by itself if a glob starts there.
func (f *fencer) pin(place, glob string) {
	if f.guard.exists(place) {
		first, _, _ := strings.Cut(glob, "/")
		f.pinned = append(f.pinned, path.Join(place, first))
	}
}

func (f *fencer) checkoutRoots() []string {
	isAdmin := func(dir string) bool { return path.Dir(dir) == f.layout.CommonDir()+"/worktrees" }
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(slices.Concat(f.own, f.others)))), isAdmin)
}

// listSet returns what the patterns cover. A relative one starts afresh in each checkout.
func (f *fencer) listSet(patterns []pattern) fence.Set {
	var sets []fence.Set
	for _, p := range patterns {
		for _, a := range p.anchors {
			sets = append(sets, f.glob(a.resolved, a.glob, p.folds))
		}
	}
	roots := f.checkoutRoots()
	for _, root := range roots {
		var relative []fence.Set
		for _, p := range patterns {
			if p.relative != "" {
				relative = append(relative, f.glob(root, p.relative, p.folds))
			}
		}
		sets = append(sets, fence.Union(relative...).Without(below(root, roots...), below(root, f.layout.CommonDir())))
	}
	return fence.Union(sets...)
}

func (f *fencer) glob(dir, glob string, fold bool) fence.Set {
	set, err := fence.Glob(dir, glob, fold)
	if f.err == nil {
		f.err = err
	}
	return set
}
