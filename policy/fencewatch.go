package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/worktree"
)

// Watch notes the shared state that [Monitor.SeatbeltOptions] leaves open. Each call of changes returns
// what has since happened to it that the rules forbid. Who did that is not known.
func (m *Monitor) Watch() (changes func() []Finding) {
	var watches []*watch
	for _, member := range m.team {
		if member.guard.level(SharedState) != levelOff {
			watches = append(watches, member.newWatch())
		}
	}
	return func() (all []Finding) {
		for _, w := range watches {
			for _, f := range w.changes() {
				isSame := func(other Finding) bool { return other.Message == f.Message }
				if !w.guard.allowsWrite(f.Target) && !slices.ContainsFunc(all, isSame) {
					all = append(all, *f)
				}
			}
		}
		return all
	}
}

type watch struct {
	*Monitor
	stash  []worktree.StashEntry // those of others
	held   []worktree.Hold
	packed map[string]string
	loose  map[string]string
}

func (m *Monitor) newWatch() *watch {
	w := &watch{Monitor: m, loose: map[string]string{}}
	// What cannot be read now, as with reftable, cannot be compared later.
	w.stash, _ = m.othersStash()
	w.held, _ = m.holds()
	w.packed = packedRefs(w.gitFile("packed-refs"))
	for _, hold := range w.held {
		w.loose[hold.Ref] = w.gitFile(hold.Ref)
	}
	return w
}

func (w *watch) gitFile(rel string) string {
	return strings.TrimSpace(w.read(w.layout.CommonDir() + "/" + rel))
}

func (w *watch) finding(rel, format string, args ...any) *Finding {
	shared := worktree.Owner{Kind: worktree.SharedGitDir, Root: w.layout.CommonDir()}
	return sharedState(shared.Root+"/"+rel, shared, "changed while the program ran: %s", fmt.Sprintf(format, args...))
}

func (w *watch) changes() []*Finding {
	if err := w.refresh(); err != nil {
		return []*Finding{unreadableLayout(w.layout.CommonDir(), err)}
	}
	return slices.Concat(w.configChanges(), w.stashChanges(), w.packedChanges())
}

func (w *watch) configChanges() (found []*Finding) {
	if w.guard.ownsGitFile(w.layout.CommonDir() + "/config") {
		return nil
	}
	after, err := worktree.ParseConfig(w.read(w.layout.CommonDir() + "/config"))
	if err != nil {
		return []*Finding{w.finding("config", "it is no longer valid: %v", err)}
	}
	// The values are left out of a finding, since they may be secrets.
	only := func(c worktree.Config, key string) worktree.Config {
		return slices.DeleteFunc(slices.Clone(c), func(s worktree.Setting) bool { return s.Key != key })
	}
	for _, s := range slices.Concat(w.config, after) {
		if !slices.Equal(only(w.config, s.Key), only(after, s.Key)) && !w.isEverydaySetting(s.Key, after) {
			found = append(found, w.finding("config", "%s is different, for every checkout", s.Key))
		}
	}
	return found
}

func (w *watch) stashChanges() (found []*Finding) {
	left := logged(w.gitFile(stashLog))
	for _, entry := range w.stash {
		if !slices.Contains(left, entry.Hash) {
			found = append(found, w.finding(stashRef,
				"another checkout's entry is gone. Unless its owner took it, run: git stash store %s", entry.Hash))
		}
	}
	return found
}

// packedChanges finds the branches that have moved though they have no file. A commit would have made one.
func (w *watch) packedChanges() (found []*Finding) {
	after := packedRefs(w.gitFile("packed-refs"))
	for _, hold := range w.held {
		was := w.packed[hold.Ref]
		if w.loose[hold.Ref] == "" && w.gitFile(hold.Ref) == "" && after[hold.Ref] != was {
			found = append(found, w.finding("packed-refs", "%s, which %s uses, was at %q", hold.Ref, hold.Owner, was))
		}
	}
	return found
}
