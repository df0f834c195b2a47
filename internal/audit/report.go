package audit

import (
	"cmp"
	"slices"
	"time"

	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

// A Finding is one reason why the hook would have refused a recorded call. A
// call may have several, which share File, Record and Key.
type Finding struct {
	policy.Finding
	// File is the name of the [Source], and Record the call's line in it.
	File   string `json:"file"`
	Record int    `json:"record"`
	// Tool is the client's name of the tool.
	Tool string `json:"tool"`
	// Command is the code of a shell call, or else the tool and its paths.
	Command string             `json:"command"`
	Outcome transcript.Outcome `json:"outcome"`
	// Time is zero if the transcript does not say.
	Time time.Time `json:"time,omitzero"`
	// Worktree is the root of the checkout that the agent should have stayed in.
	Worktree string `json:"worktree"`
	// Key identifies the call, wherever its transcript is moved or copied.
	Key string `json:"key"`
	// Acknowledged is for the caller to set, once a person has reviewed the call.
	Acknowledged bool `json:"acknowledged,omitempty"`

	changes []change // of the whole call
}

// Fails reports whether the call ran, or may have, and is not acknowledged.
func (f Finding) Fails() bool { return f.Outcome != transcript.Blocked && !f.Acknowledged }

// A Note is a call that changed who is guarded, or one that is below the audit's
// [Threshold]. It fails nothing. Its fields are those of a [Finding].
type Note struct {
	File     string    `json:"file"`
	Record   int       `json:"record"`
	Tool     string    `json:"tool"`
	Message  string    `json:"message"`
	Time     time.Time `json:"time,omitzero"`
	Worktree string    `json:"worktree"`
	Key      string    `json:"key"`
	// Only a call that the hook would refuse has these.
	Rule    policy.Rule `json:"rule,omitempty"`
	Command string      `json:"command,omitempty"`
	Target  string      `json:"target,omitempty"`
}

// Damage is a transcript, or a part of one, that could not be read.
type Damage struct {
	File string `json:"file"`
	// Record is the line, or 0 for the file as a whole.
	Record int    `json:"record"`
	Reason string `json:"reason"`
	// LosesCalls is set if the part may hold a call.
	LosesCalls bool `json:"loses_calls"`
}

// A Place is a directory that transcripts record an agent in.
type Place struct {
	// Dir is empty for calls whose transcript records none.
	Dir string `json:"dir"`
	// Main is the main checkout that a rebuilt worktree was taken to belong to, if one is known.
	Main string `json:"main,omitempty"`
	// Reason says why the calls made there could not be judged.
	Reason string `json:"reason,omitempty"`
	Calls  int    `json:"calls"`
}

// A Report is the result of an audit. Fields may be added, never removed.
type Report struct {
	Transcripts int `json:"transcripts"`
	// Since is that of the [Options].
	Since time.Time `json:"-"`
	// Calls counts the calls that [Options] selects, each once.
	Calls int `json:"calls"`
	// NotIsolated of them were made in a main checkout or outside any
	// repository, where nothing is refused.
	NotIsolated int `json:"not_isolated"`
	// NotPlaced of them were not judged, because the agent's checkout is not
	// known. Unplaced says where they were made.
	NotPlaced int     `json:"not_placed"`
	Unplaced  []Place `json:"unplaced"`
	// Rebuilt lists the worktrees that are no longer on disk.
	Rebuilt []Place `json:"rebuilt"`
	// Findings come by transcript, then by call; at both levels, writes that ran come first.
	Findings []Finding `json:"findings"`
	Damage   []Damage  `json:"damage"`
	Notes    []Note    `json:"notes"`
}

// Failed reports whether an unacknowledged finding ran, or may have.
func (r Report) Failed() bool { return slices.ContainsFunc(r.Findings, Finding.Fails) }

// Incomplete reports whether calls could not be read.
func (r Report) Incomplete() bool {
	return slices.ContainsFunc(r.Damage, func(d Damage) bool { return d.LosesCalls })
}

// Merge adds other to r. It leaves out the findings of a call that r has
// already, but cannot tell whether both reports count the same clean call.
func (r *Report) Merge(other Report) {
	known := map[string]bool{}
	for _, f := range r.Findings {
		known[f.Key] = true
	}
	r.Transcripts += other.Transcripts
	r.Calls += other.Calls
	r.NotIsolated += other.NotIsolated
	r.NotPlaced += other.NotPlaced
	for _, call := range ByCall(other.Findings) {
		if known[call[0].Key] {
			r.Calls--
		} else {
			r.Findings = append(r.Findings, call...)
		}
	}
	r.Damage = append(r.Damage, other.Damage...)
	r.Unplaced = append(r.Unplaced, other.Unplaced...)
	r.Rebuilt = append(r.Rebuilt, other.Rebuilt...)
	r.addNotes(other.Notes)
	r.sort()
}

// addNotes adds the notes on calls that r has none on yet.
func (r *Report) addNotes(notes []Note) {
	seen := map[string]bool{}
	r.Notes = slices.DeleteFunc(append(r.Notes, notes...), func(n Note) bool {
		again := seen[n.Key]
		seen[n.Key] = true
		return again
	})
}

// ByCall splits the findings of a report into those of each call.
func ByCall(findings []Finding) [][]Finding {
	var calls [][]Finding
	start := 0
	for i, f := range findings {
		if next := i + 1; next == len(findings) || findings[next].Key != f.Key || findings[next].File != f.File {
			calls, start = append(calls, findings[start:next:next]), next
		}
	}
	return calls
}

// urgency ranks a finding. The lowest is the first that a person should read.
func (f Finding) urgency() (rank int) {
	if !f.Fails() {
		rank += 4
	}
	if !f.Writes {
		rank += 2
	}
	if f.Target == "" { // Nothing is proven to be touched.
		rank++
	}
	return rank
}

// sort gives the report an order that does not depend on which core was faster.
func (r *Report) sort() {
	r.sortFindings()
	slices.SortFunc(r.Damage, func(a, b Damage) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Record-b.Record, cmp.Compare(a.Reason, b.Reason))
	})
	r.Damage = slices.Compact(r.Damage)
	r.Unplaced, r.Rebuilt = sumPlaces(r.Unplaced), sumPlaces(r.Rebuilt)
}

// sortFindings puts the most urgent first: among the files, a file's calls, and a call's findings.
func (r *Report) sortFindings() {
	calls, files := ByCall(r.Findings), map[string]int{}
	for _, call := range calls {
		slices.SortStableFunc(call, func(a, b Finding) int { return a.urgency() - b.urgency() })
		if least, ok := files[call[0].File]; !ok || call[0].urgency() < least {
			files[call[0].File] = call[0].urgency()
		}
	}
	slices.SortFunc(calls, func(x, y []Finding) int {
		a, b := &x[0], &y[0]
		if a.File != b.File {
			return cmp.Or(files[a.File]-files[b.File], cmp.Compare(a.File, b.File))
		}
		return cmp.Or(a.urgency()-b.urgency(), a.Record-b.Record, cmp.Compare(a.Key, b.Key))
	})
	copy(r.Findings, slices.Concat(calls...))
}

// sumPlaces sorts places, and joins the entries for the same one.
func sumPlaces(places []Place) []Place {
	compare := func(a, b Place) int {
		return cmp.Or(cmp.Compare(a.Dir, b.Dir), cmp.Compare(a.Main, b.Main), cmp.Compare(a.Reason, b.Reason))
	}
	slices.SortFunc(places, compare)
	var sums []Place
	for _, p := range places {
		if last := len(sums) - 1; last >= 0 && compare(sums[last], p) == 0 {
			sums[last].Calls += p.Calls
		} else {
			sums = append(sums, p)
		}
	}
	return sums
}
