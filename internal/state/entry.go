package state

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wtguard/wtguard/policy"
)

// IDLength is how many digits of an entry's hash make its id.
const IDLength = 8

// What an entry keeps for display. Its hash covers everything.
const (
	maxCallText = 8 << 10 // of all commands and paths together
	maxCalls    = 32
	maxFindings = 20
	maxField    = 512
)

// An Event is what wtguard did with a tool call.
type Event string

// The events that are logged.
const (
	Refused   Event = "refused"
	Warned    Event = "warned"
	Permitted Event = "permitted"
	// Left is a guarded agent's use of the client's tool for leaving a worktree.
	Left Event = "left"
	// Stopped is a system call that the kernel layer refused. No permit applies to it.
	Stopped Event = "stopped"
)

// An Entry is one line of the log. Fields may be added, never removed.
type Entry struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Event   Event     `json:"event"`
	ID      string    `json:"id"`
	// Hash identifies the worktree, the whole of each call, and what it reaches.
	Hash     string `json:"hash"`
	Client   string `json:"client"`
	Worktree string `json:"worktree"`
	// Calls are the parts of the tool call. Most have one.
	Calls []Call `json:"calls"`
	// Cut counts the bytes of commands and paths that Calls leaves out.
	Cut      int       `json:"cut,omitempty"`
	Findings []Finding `json:"findings"`
}

// A Call is a [policy.Call] as the log shows it.
type Call struct {
	// Kind is shell, powershell, write, read or search; for an unknown tool also
	// maybe-shell or maybe-write; leave for the event [Left]; and exec for [Stopped].
	Kind    string   `json:"kind"`
	Dir     string   `json:"dir"`
	Command string   `json:"command,omitempty"`
	Paths   []string `json:"paths,omitempty"`
}

// A Finding is a [policy.Finding] as the log shows it.
type Finding struct {
	Rule    policy.Rule `json:"rule"`
	Message string      `json:"message"`
	Target  string      `json:"target,omitempty"`
}

// NewEntry describes a tool call. The caller sets Time, Event and Client.
func NewEntry(worktree string, calls []policy.Call, findings []policy.Finding) Entry {
	hash := identify(worktree, calls, findings)
	e := Entry{Version: logVersion, ID: hash[:IDLength], Hash: hash, Worktree: worktree}
	room := maxCallText
	keep := func(text string) string {
		kept := head(text, room)
		room, e.Cut = room-len(kept), e.Cut+len(text)-len(kept)
		if kept != text {
			room = 0 // So that all that is missing lies at the end.
		}
		return kept
	}
	for i, call := range calls {
		if i == maxCalls {
			room = 0
		}
		shown := Call{Kind: kindName(call.Kind), Dir: brief(call.Dir), Command: keep(call.Command)}
		for _, path := range call.Paths {
			if path = keep(path); path != "" {
				shown.Paths = append(shown.Paths, path)
			}
		}
		if i < maxCalls {
			e.Calls = append(e.Calls, shown)
		}
	}
	for _, f := range findings[:min(len(findings), maxFindings)] {
		e.Findings = append(e.Findings, Finding{f.Rule, brief(f.Message), brief(f.Target)})
	}
	return e
}

// NewExit describes the call of a tool that leaves a worktree. The caller sets Time, Event and Client.
func NewExit(worktree, tool string) Entry {
	hash := digest(worktree, tool)
	return Entry{
		Version: logVersion, ID: hash[:IDLength], Hash: hash, Worktree: worktree,
		Calls: []Call{{Kind: "leave", Dir: brief(worktree), Command: tool}}, Findings: []Finding{},
	}
}

// NewStop describes a system call that the kernel layer refused while it ran command, which started in dir.
func NewStop(worktree, dir, command string, f policy.Finding, now time.Time) Entry {
	hash := digest(string(Stopped), worktree, dir, command, string(f.Rule), f.Target)
	kept := head(command, maxField)
	return Entry{
		Version: logVersion, Time: now.UTC(), Event: Stopped, ID: hash[:IDLength], Hash: hash,
		Client: "exec", Worktree: worktree,
		Calls: []Call{{Kind: "exec", Dir: brief(dir), Command: kept}}, Cut: len(command) - len(kept),
		Findings: []Finding{{f.Rule, brief(strings.TrimSuffix(f.Message+". "+f.Hint, ". ")), brief(f.Target)}},
	}
}

// identify hashes the findings too, so that a permit lapses if a script or a
// symlink is changed to make the same words reach something else.
func identify(worktree string, calls []policy.Call, findings []policy.Finding) string {
	parts := []string{worktree, strconv.Itoa(len(calls))}
	for _, call := range calls {
		parts = append(parts, kindName(call.Kind), call.Dir, call.Command, strconv.Itoa(len(call.Paths)))
		parts = append(parts, call.Paths...)
	}
	var reaches []string
	for _, f := range findings {
		reaches = append(reaches, digest(string(f.Rule), f.Target, strconv.FormatBool(f.Writes)))
	}
	slices.Sort(reaches)
	return digest(append(parts, reaches...)...)
}

// digest hashes strings so that no two lists run together into the same one.
func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.AppendUvarint(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil))
}

var kindNames = [...]string{
	policy.Shell: "shell", policy.PowerShell: "powershell", policy.WriteFiles: "write", policy.ReadFiles: "read",
	policy.SearchFiles: "search", policy.MaybeShell: "maybe-shell", policy.MaybeWriteFiles: "maybe-write",
}

func kindName(kind policy.CallKind) string {
	if int(kind) < len(kindNames) {
		return kindNames[kind]
	}
	return "kind " + strconv.Itoa(int(kind))
}

// head returns at most limit bytes of text, without splitting a character.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for least := max(limit-utf8.UTFMax, 0); limit > least && !utf8.RuneStart(text[limit]); {
		limit--
	}
	return text[:limit]
}

func brief(text string) string {
	if len(text) > maxField {
		return head(text, maxField) + "…"
	}
	return text
}

// subject returns a call's command, or else its paths: what a transcript records of it.
func subject(call policy.Call) string { return call.Command + strings.Join(call.Paths, " ") }
