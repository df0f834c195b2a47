// Package transcript reads the tool calls out of the session logs of agent
// clients. Each client supplies a [Format], which is recognised by content.
//
// Input is streamed, and only the few members that matter are decoded. What may
// hold a call and cannot be read is reported as [Damage], never dropped.
package transcript

import (
	"errors"
	"time"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/policy"
)

// An Outcome says what became of a call.
type Outcome uint8

// The outcomes.
const (
	// Unknown means that the transcript has no result that decides.
	Unknown Outcome = iota
	// Ran means that the call was carried out, whatever its exit status.
	Ran
	// Blocked means that a hook, a person or the client refused the call.
	Blocked
)

// String returns "unknown", "ran" or "blocked".
func (o Outcome) String() string {
	switch o {
	case Ran:
		return "ran"
	case Blocked:
		return "blocked"
	default:
		return "unknown"
	}
}

// MarshalText returns the text of [Outcome.String].
func (o Outcome) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// A Call is one use of a tool that runs a command or touches files.
type Call struct {
	// ID is the client's id of the call. A forked session repeats it.
	ID string
	// Time is zero if the transcript does not say.
	Time time.Time
	// Record is the line that holds the call, counted from 1.
	Record int
	// Tool is the client's name of the tool.
	Tool string
	// Calls is what it does. Dir is the call's real starting directory, or ""
	// if the transcript does not say.
	Calls []policy.Call
	// Shell is the program that ran the commands among Calls, or "" if the transcript does not say.
	Shell string
	// ShellChoice says how the client then chose it.
	ShellChoice known.ShellChoice
	// Worktree is a directory in the agent's own checkout at that moment. It
	// follows worktree switches and subagent isolation, and ignores cd. It is ""
	// if the transcript does not say.
	Worktree string
	// Main is the main checkout, where the transcript reveals it.
	Main string
	// Home is the recorded user's home, where the transcript reveals it.
	Home    string
	Outcome Outcome
}

// Damage is a part of a transcript that could not be read.
type Damage struct {
	// Record is the line, counted from 1.
	Record int
	Reason string
	// LosesCalls is set if the part may hold a call.
	LosesCalls bool
	// Call is set if the part is one call whose input cannot be read. It says when and where that was made.
	Call *Call
}

// A Handler receives what [Formats.Read] finds, on Read's goroutine. A nil field
// discards. The values are the handler's to keep.
type Handler struct {
	// Call gets each call once, when its outcome is settled, so not always in
	// the order of the file.
	Call   func(Call)
	Damage func(Damage)
	// Leave gets each call, with no Calls, that took the agent out of its Worktree.
	Leave func(Call)
}

// Info describes a transcript as a whole.
type Info struct {
	// Client is the name of the client that wrote it.
	Client string
	// Start is the first timestamp in the file. Of two files that hold the same
	// call, the one that starts earlier is the original.
	Start time.Time
	// Fork is set if the file is known to begin with a copy of another's history.
	Fork bool
}

// ErrNotTranscript means that the input is in none of the known formats.
var ErrNotTranscript = errors.New("not a transcript")
