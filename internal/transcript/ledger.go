package transcript

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/tape"
)

// MaxWaiting bounds the calls that wait for a result or for their directory.
const MaxWaiting = 4096

// A ledger pairs calls with their results, and drops repeats.
type ledger struct {
	// Waiting holds the calls that have no result yet, by id.
	Waiting map[string]*Pending
	opened  int
	seed    maphash.Seed
	done    map[uint64]Outcome // by fingerprint, so that 100,000 calls take little room
}

// A Pending call has no result yet. Tools that touch nothing are pending too,
// with no Calls, so that a result without a call stands out.
type Pending struct {
	Call
	// Problem says why the call cannot be read.
	Problem error
	// Place, if set, is what each Dir is relative to.
	Place *Place
	// OnResult is for a decoder that must remember more about the call until its result comes.
	OnResult func(result, record tape.Value)
	// OnSettle, if set, takes the outcome in place of the ledger. It settles the calls that this one stands for.
	OnSettle func(Outcome)

	order int
}

// A Place is a directory that the transcript may only reveal after its calls.
type Place struct {
	Dir   string // a guess, or "", until Known
	Known bool
	held  []Call
}

// Begin records a call that waits for its result.
func (r *Reader) Begin(p *Pending) {
	if old := r.Waiting[p.ID]; old != nil {
		if p.ID != "" && r.fingerprint(old.Call) == r.fingerprint(p.Call) {
			return
		}
		r.Settle(old, Unknown)
	}
	if len(r.Waiting) >= MaxWaiting {
		r.abandon(MaxWaiting / 2)
	}
	r.opened++
	p.order = r.opened
	r.Waiting[p.ID] = p
}

// Answered returns the call that a result on the current line belongs to, or nil.
func (r *Reader) Answered(id string) *Pending {
	p := r.Waiting[id]
	if p == nil && r.gap {
		r.gap = false
		r.Damage(r.line, fmt.Sprintf("the result of call %q is here, but the call is lost", id), true)
	}
	return p
}

// abandon settles the oldest calls as unknown, until only keep are left.
func (r *Reader) abandon(keep int) {
	all := slices.SortedFunc(maps.Values(r.Waiting), func(a, b *Pending) int { return cmp.Compare(a.order, b.order) })
	for _, p := range all[:len(all)-keep] {
		r.Settle(p, Unknown)
	}
}

// Settle gives a call its outcome and passes it on, unless it is a repeat.
func (r *Reader) Settle(p *Pending, outcome Outcome) {
	if r.Waiting[p.ID] == p {
		delete(r.Waiting, p.ID)
	}
	if p.OnSettle != nil {
		p.OnSettle(outcome)
		return
	}
	if p.Problem != nil && outcome != Blocked {
		r.unreadable(p)
	}
	if len(p.Calls) == 0 {
		return
	}
	if p.ID != "" {
		// Some providers reuse ids, so a repeat that ran is news if the first did not.
		key := r.fingerprint(p.Call)
		if before, ok := r.done[key]; ok && (before != Blocked || outcome != Ran) {
			return
		}
		r.done[key] = outcome
	}
	p.Outcome = outcome
	if p.Place == nil {
		r.emit(p.Call)
		return
	}
	if p.Place.held = append(p.Place.held, p.Call); p.Place.Known || len(p.Place.held) >= MaxWaiting {
		r.Release(p.Place)
	}
}

// unreadable reports a call that has a problem as damage.
func (r *Reader) unreadable(p *Pending) {
	if r.handler.Damage == nil {
		return
	}
	reason := fmt.Sprintf("cannot read the %s call: %v", cmp.Or(p.Tool, "tool"), p.Problem)
	d := Damage{Record: p.Record, Reason: reason, LosesCalls: true}
	if p.Place == nil { // Otherwise its directory may not be known yet.
		d.Call = &Call{Time: p.Time, Worktree: p.Worktree, Main: cmp.Or(known.MainOf(p.Worktree), p.Main)}
	}
	r.handler.Damage(d)
}

// Release emits the calls that were held for a place.
func (r *Reader) Release(p *Place) {
	for _, call := range p.held {
		call.Worktree = p.Dir
		for i := range call.Calls {
			call.Calls[i].Dir = files.From(p.Dir, call.Calls[i].Dir)
		}
		r.emit(call)
	}
	p.held = nil
}

// Leave passes on a call that took the agent out of its worktree.
func (r *Reader) Leave(call Call) {
	if r.handler.Leave != nil {
		call.Main, call.Outcome = cmp.Or(known.MainOf(call.Worktree), call.Main), Ran
		r.handler.Leave(call)
	}
}

func (r *Reader) emit(call Call) {
	if r.handler.Call == nil {
		return
	}
	call.Main = cmp.Or(known.MainOf(call.Worktree), call.Main)
	call.Home = r.formats.homeOf(call.Worktree, r.Path)
	for _, c := range call.Calls {
		for i, path := range c.Paths {
			c.Paths[i] = files.ExpandTilde(path, call.Home)
		}
	}
	r.handler.Call(call)
}

func (l *ledger) fingerprint(call Call) uint64 {
	sum := maphash.String(l.seed, call.ID)
	add := func(s string) { sum = sum*31 + maphash.String(l.seed, s) }
	for _, c := range call.Calls {
		add(c.Dir)
		add(c.Command)
		for _, path := range c.Paths {
			add(path)
		}
	}
	return sum
}
