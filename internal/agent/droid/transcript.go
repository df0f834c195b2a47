package droid

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client:  agent.Row(name),
		Stores:  []string{"sessions"},
		Search:  (*transcript.Finder).AllByHeader,
		Matches: isRecord, NewDecoder: newDecoder, CallMarks: []string{`"tool_use"`},
	}
}

// A decoder reads Droid's sessions.
type decoder struct {
	*transcript.Reader
	root string
}

// isRecord knows a message only by what it says of a call, because pi's messages have the same envelope.
func isRecord(v tape.Value) bool {
	if kind := v.Get("type"); !kind.Is("message") {
		return kind.Is("session_start") && v.Get("id").IsString()
	}
	message := v.Get("message")
	for block := range message.Get("content").Items() {
		if kind := block.Get("type"); kind.Is("tool_use") || kind.Is("tool_result") {
			return true
		}
	}
	return message.Get("hookEventName").Exists()
}

func newDecoder(r *transcript.Reader) transcript.Decoder { return &decoder{Reader: r} }

func (d *decoder) Directory() string { return d.root }
func (d *decoder) Finish()           {}

func (d *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type")
	return kind.IsString() && !kind.Is("message") || v.Get("message").Get("role").Is("user")
}

func (d *decoder) Record(v tape.Value) {
	if v.Get("type").Is("session_start") {
		d.root = v.Get("cwd").Text()
	}
	message := v.Get("message")
	if message.Get("hookEventName").Is(agent.PreToolUse) && refuses(message.Get("hookResults")) {
		// The result holds only the hook's reason, which may be any text.
		if p := d.Waiting[message.Get("hookToolCallId").Text()]; p != nil {
			p.Outcome = transcript.Blocked
		}
	}
	for block := range message.Get("content").Items() {
		switch kind := block.Get("type"); {
		case kind.Is("tool_use"):
			p := &transcript.Pending{Call: transcript.Call{
				ID: block.Get("id").Text(), Tool: block.Get("name").Text(), Record: d.LineOf(block),
				Time: v.Get("timestamp").Time(), Worktree: d.root,
			}}
			p.Calls, p.Problem = tools.Recorded(p.Tool, block.Get("input"), d.root)
			d.Begin(p)
		case kind.Is("tool_result"):
			if p := d.Answered(block.Get("tool_use_id").Text()); p != nil {
				d.Settle(p, outcomeOf(p, block))
			}
		}
	}
}

// refuses reports whether one of the hooks' results stops the call.
func refuses(results tape.Value) bool {
	for result := range results.Items() {
		decision := result.Get("stdout").Embedded().Get("hookSpecificOutput").Get("permissionDecision")
		if decision.Is("deny") || string(result.Get("exitCode").Raw()) == "2" {
			return true
		}
	}
	return false
}

func outcomeOf(p *transcript.Pending, result tape.Value) transcript.Outcome {
	text := transcript.ResultText(result.Get("content")).Head()
	failed := transcript.HasAnyPrefix(text, "Error: Command failed (exit code", "Command failed (exit code")
	if !result.Get("is_error").IsTrue() || failed && p.Outcome != transcript.Blocked {
		return transcript.Ran
	}
	return p.Outcome
}
