package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/transcript"
)

// A key identifies a call across the transcripts that repeat it.
type key [12]byte

func (k key) String() string { return hex.EncodeToString(k[:]) }

// keyOf leaves out the directory where it can, because a fork overwrites that.
// Acknowledgements are stored by key, so what goes into one must not change.
func keyOf(c transcript.Call) key {
	text := make([]byte, 0, 4<<10) // Most calls fit, and then it stays on the stack.
	add := func(s string) { text = append(binary.AppendUvarint(text, uint64(len(s))), s...) }
	add(c.ID)
	// Some providers count the calls of each session from "call_0".
	const randomIDSize = 20
	if len(c.ID) < randomIDSize && !strings.HasPrefix(c.ID, "toolu_") {
		add(c.Worktree)
		text = binary.AppendVarint(text, c.Time.UnixMilli())
		if c.ID == "" || c.Time.IsZero() {
			text = binary.AppendVarint(text, int64(c.Record))
		}
	}
	for _, call := range c.Calls {
		add(call.Command)
		for _, name := range call.Paths {
			add(name)
		}
	}
	sum := sha256.Sum256(text)
	return key(sum[:])
}

// byOrigin sorts sources so that of two which hold the same call, the more reliable
// comes first: the original before its fork, the whole before a cut copy.
func byOrigin(sources []Source) []Source {
	infos := map[string]transcript.Info{}
	for _, s := range sources {
		if s.Path != "" && len(sources) > 1 {
			infos[s.Path], _ = clients.Transcripts().Peek(s.Path) // Reading it reports the error.
		}
	}
	doubt := func(r transcript.Info) int {
		switch {
		case r.Fork:
			return 2
		case r.Start.IsZero():
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(sources), func(a, b Source) int {
		x, y := infos[a.Path], infos[b.Path]
		return cmp.Or(doubt(x)-doubt(y), x.Start.Compare(y.Start), cmp.Compare(b.Size, a.Size))
	})
}

// A ledger counts each call once, as its most reliable source has it, in whatever
// order the sources are read. It is safe for concurrent use.
type ledger struct {
	mu      sync.Mutex
	entries map[key]entry
	sites   map[site]int32 // numbered from 1
	refused []refusedCall
	damage  []Damage
	notes   map[int][]Note // by source
}

// An entry is kept for every call, so it is small.
type entry struct {
	source int32
	site   int32 // 0 for a call that is not selected
}

// A refusedCall is the findings of a call, as one source has it.
type refusedCall struct {
	key            key
	outcome        transcript.Outcome
	source, record int
	tool, worktree string
	time           time.Time
	refusals       []refusal
}

func (c refusedCall) isSlight() bool {
	fails := func(r refusal) bool { return !r.slight }
	return c.outcome != transcript.Blocked && !slices.ContainsFunc(c.refusals, fails)
}

// note sums the call up by its first finding.
func (c refusedCall) note(file string) Note {
	r := c.refusals[0]
	return Note{
		File: file, Record: c.record, Tool: c.tool, Time: c.time, Worktree: c.worktree, Key: c.key.String(),
		Message: r.findings[0].Message, Rule: r.findings[0].Rule, Target: r.findings[0].Target,
		Command: r.command.Value(),
	}
}

// claim records a call, and reports whether no better source has yet.
func (l *ledger) claim(t *task, selected bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := entry{source: int32(t.source)}
	if old, ok := l.entries[t.key]; ok && old.source <= e.source {
		return false
	}
	if selected {
		if e.site = l.sites[t.scene.site]; e.site == 0 {
			e.site = int32(len(l.sites) + 1)
			l.sites[t.scene.site] = e.site
		}
	}
	l.entries[t.key] = e
	return true
}

func (l *ledger) addRefusals(t *task, refusals []refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	call := refusedCall{t.key, t.Outcome, t.source, t.Record, t.Tool, t.scene.root, t.Time, refusals}
	l.refused = append(l.refused, call)
}

func (l *ledger) addNote(source int, n Note) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.notes[source] = append(l.notes[source], n)
}

func (l *ledger) addDamage(d Damage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.damage = append(l.damage, d)
}

// listFindings returns the findings of each call, from its most reliable source.
// Those of a call that is too slight to fail become a note.
func (l *ledger) listFindings(sources []Source) []Finding {
	list := []Finding{}
	for _, c := range l.refused {
		if int(l.entries[c.key].source) != c.source {
			continue
		}
		if c.isSlight() {
			l.notes[c.source] = append(l.notes[c.source], c.note(sources[c.source].Name))
			continue
		}
		for _, r := range c.refusals {
			for _, f := range r.findings {
				list = append(list, Finding{
					Finding: f, File: sources[c.source].Name, Record: c.record, Key: c.key.String(),
					Tool: c.tool, Command: r.command.Value(), Outcome: c.outcome, Time: c.time, Worktree: c.worktree,
					changes: r.changes,
				})
			}
		}
	}
	return list
}

// report sums up, once all sources are read.
func (l *ledger) report(sources []Source) Report {
	r := Report{Transcripts: len(sources), Findings: l.listFindings(sources), Damage: l.damage}
	var notes []Note
	for source := range sources {
		slices.SortFunc(l.notes[source], func(a, b Note) int {
			return cmp.Or(a.Record-b.Record, cmp.Compare(a.Key, b.Key))
		})
		notes = append(notes, l.notes[source]...)
	}
	r.addNotes(notes)
	calls := make([]int, len(l.sites)+1)
	for _, e := range l.entries {
		calls[e.site]++
	}
	mains := map[string]bool{}
	for s := range l.sites {
		mains[s.main] = s.main != ""
	}
	for s, number := range l.sites {
		n := calls[number]
		r.Calls += n
		switch {
		case n == 0:
		case s.standing == notIsolated, s.standing == notPlaced && mains[s.root]:
			r.NotIsolated += n
		case s.standing == notPlaced:
			r.NotPlaced += n
			r.Unplaced = append(r.Unplaced, Place{Dir: s.root, Reason: s.reason, Calls: n})
		case s.standing == rebuilt:
			r.Rebuilt = append(r.Rebuilt, Place{Dir: s.root, Main: s.main, Calls: n})
		}
	}
	r.sort()
	return r
}
