package pi

import (
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

func (client) Transcripts() transcript.Format {
	return transcript.Format{
		Client:  agent.Row(name),
		Stores:  []string{"sessions"},
		Search:  (*transcript.Finder).AllByHeader,
		Matches: isRecord, CallMarks: []string{`"type":"toolCall"`, `"nestedCalls"`},
		NewDecoder: func(r *transcript.Reader) transcript.Decoder { return &decoder{Reader: r} },
	}
}

func isHeader(v tape.Value) bool {
	return v.Get("type").Is("session") && v.Get("id").IsString() && v.Get("cwd").IsString()
}

func isRecord(v tape.Value) bool {
	if !v.Get("type").Is("message") {
		return isHeader(v)
	}
	message := v.Get("message")
	return message.Get("role").Is("toolResult") || message.Get("stopReason").Is("toolUse")
}

// A decoder reads one of pi's sessions. Its records form a tree, and the calls of every branch were made.
type decoder struct {
	*transcript.Reader
	root string
}

func (d *decoder) Directory() string { return d.root }
func (d *decoder) Finish()           {}

func (d *decoder) Harmless(v tape.Value) bool {
	kind, role := v.Get("type"), v.Get("message").Get("role")
	if !kind.Is("message") {
		return kind.IsString()
	}
	if role.Is("toolResult") { // That of any other tool may list the calls that it made.
		return tools.Find(v.Get("message").Get("toolName").Text()) != nil
	}
	return role.IsString() && !role.Is("assistant")
}

func (d *decoder) Record(v tape.Value) {
	switch message := v.Get("message"); {
	case isHeader(v):
		d.root = v.Get("cwd").Text()
	case message.Get("role").Is("assistant"):
		for block := range message.Get("content").Items() {
			if block.Get("type").Is("toolCall") {
				d.Begin(d.pending(block, v))
			}
		}
	case message.Get("role").Is("toolResult"):
		if p := d.Answered(message.Get("toolCallId").Text()); p != nil {
			text := transcript.ResultText(message.Get("content"))
			d.Settle(p, outcomeOf(message.Get("isError").IsTrue(), text))
		}
		d.nested(message.Get("nestedCalls"), v)
	}
}

// nested reads the calls that a tool made itself, which its result lists.
func (d *decoder) nested(list, record tape.Value) {
	for call := range list.Get("calls").Items() {
		if call.Get("arguments").Exists() {
			d.Settle(d.pending(call, record), outcomeOf(!call.Get("status").Is("ok"), call.Get("error")))
		}
	}
	if list.IsObject() && !list.Get("complete").IsTrue() {
		d.Damage(d.LineOf(record), "pi left out some of the calls that a tool made", true)
	}
}

func (d *decoder) pending(call, record tape.Value) *transcript.Pending {
	p := &transcript.Pending{Call: transcript.Call{
		ID: call.Get("id").Text(), Tool: call.Get("name").Text(),
		Record: d.LineOf(record), Time: record.Get("timestamp").Time(), Worktree: d.root,
	}}
	if p.Calls, p.Problem = tools.Recorded(p.Tool, call.Get("arguments"), d.root); p.Problem == nil {
		p.Problem = addSpellings(p.Calls, "")
	}
	return p
}

// outcomeOf goes by a failed call's text, since pi marks a refusal like any other failure.
func outcomeOf(failed bool, result tape.Value) transcript.Outcome {
	if !failed {
		return transcript.Ran
	}
	text := result.Text()
	switch last := text[strings.LastIndexByte(text, '\n')+1:]; {
	case strings.HasPrefix(last, "Command "): // It exited, timed out or was stopped, whatever it printed first.
		return transcript.Ran
	case transcript.HasAnyPrefix(text, "wtguard", agent.GuardFailed, "Validation failed for tool"):
		return transcript.Blocked
	}
	return transcript.Unknown
}
