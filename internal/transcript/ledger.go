package transcript

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
)

// maxWaiting bounds the calls that wait for a result or for their directory.
const maxWaiting = 4096

// A ledger pairs calls with their results, and drops repeats.
type ledger struct {
	open   map[string]*pending
	opened int
	seed   maphash.Seed
	done   map[uint64]Outcome // by fingerprint, so that 100,000 calls take little room
}

// A pending call has no result yet. Tools that touch nothing are pending too,
// with no Calls, so that a result without a call stands out.
type pending struct {
	Call
	order   int
	problem error  // why the call cannot be read
	place   *place // if set, Dir is relative to it

	results    int  // Claude Code: how many results preceded the call
	aside      bool // Claude Code: it is not made by the file's own agent
	background bool // Claude Code: its cd does not last
	script     *script
}

// A place is a directory that the transcript may only reveal after its calls.
type place struct {
	dir   string // a guess, or "", until known
	known bool
	held  []Call
}

// begin records a call that waits for its result.
func (r *reader) begin(p *pending) {
	if old := r.open[p.ID]; old != nil {
		if p.ID != "" && r.fingerprint(old.Call) == r.fingerprint(p.Call) {
			return
		}
		r.settle(old, Unknown)
	}
	if len(r.open) >= maxWaiting {
		r.abandon(maxWaiting / 2)
	}
	r.opened++
	p.order = r.opened
	r.open[p.ID] = p
}

// answered returns the call that a result on the current line belongs to, or nil.
func (r *reader) answered(id string) *pending {
	p := r.open[id]
	if p == nil && r.gap {
		r.gap = false
		r.damage(r.line, fmt.Sprintf("the result of call %q is here, but the call is lost", id), true)
	}
	return p
}

// abandon settles the oldest calls as unknown, until only keep are left.
func (r *reader) abandon(keep int) {
	all := slices.SortedFunc(maps.Values(r.open), func(a, b *pending) int { return cmp.Compare(a.order, b.order) })
	for _, p := range all[:len(all)-keep] {
		r.settle(p, Unknown)
	}
}

func (r *reader) settle(p *pending, outcome Outcome) {
	if r.open[p.ID] == p {
		delete(r.open, p.ID)
	}
	if p.script != nil {
		p.script.settle(r, p, outcome)
		return
	}
	if p.problem != nil && outcome != Blocked {
		r.damage(p.Record, fmt.Sprintf("cannot read the %s call: %v", cmp.Or(p.Tool, "tool"), p.problem), true)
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
	if p.place == nil {
		r.emit(p.Call)
		return
	}
	if p.place.held = append(p.place.held, p.Call); p.place.known || len(p.place.held) >= maxWaiting {
		r.release(p.place)
	}
}

// release emits the calls that were held for a place.
func (r *reader) release(p *place) {
	for _, call := range p.held {
		call.Worktree = p.dir
		for i := range call.Calls {
			call.Calls[i].Dir = resolve(p.dir, call.Calls[i].Dir)
		}
		r.emit(call)
	}
	p.held = nil
}

func (r *reader) emit(call Call) {
	if r.handler.Call == nil {
		return
	}
	call.Main = cmp.Or(mainOf(call.Worktree), call.Main)
	call.Home = homeOf(call.Worktree, r.path)
	for _, c := range call.Calls {
		for i, path := range c.Paths {
			c.Paths[i] = expandTilde(path, call.Home)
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
