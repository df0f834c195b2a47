package copilot

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client: agent.Row(name),
		Stores: []string{"session-state"},
		Search: func(f *transcript.Finder, store string) {
			for _, session := range f.Folders(store) {
				f.ByHeader(filepath.Join(store, session, "events.jsonl"))
			}
		},
		Matches: isRecord, NewDecoder: newDecoder, CallMarks: []string{`"tool.execution_start"`},
	}
}

// A decoder reads Copilot CLI's events.
type decoder struct {
	*transcript.Reader
	root      string
	terminals transcript.Terminals
}

func isRecord(v tape.Value) bool {
	kind := v.Get("type").Head()
	return transcript.HasAnyPrefix(kind, "session.start", "session.resume", "tool.execution_", "assistant.turn_") &&
		v.Get("data").IsObject()
}

func newDecoder(r *transcript.Reader) transcript.Decoder {
	return &decoder{Reader: r}
}

func (c *decoder) Directory() string { return c.root }
func (c *decoder) Finish()           {}

func (c *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type")
	return kind.IsString() && !kind.Is("tool.execution_start")
}

func (c *decoder) Record(v tape.Value) {
	data := v.Get("data")
	switch kind := v.Get("type"); {
	case kind.Is("session.start"), kind.Is("session.resume"), kind.Is("session.context_changed"):
		// Only a person changes the directory: the agent's cd does not last.
		c.root = cmp.Or(data.Get("context").Or(data).Get("cwd").Text(), c.root)
	case kind.Is("tool.execution_start"): // also for calls that are then denied
		p := &transcript.Pending{Call: transcript.Call{
			ID: data.Get("toolCallId").Text(), Tool: data.Get("toolName").Text(),
			Record: c.LineOf(v), Time: v.Get("timestamp").Time(), Worktree: c.root,
		}}
		p.Calls, p.Problem = c.calls(p.Tool, data)
		c.Begin(p)
	case kind.Is("tool.execution_complete"):
		if p := c.Answered(data.Get("toolCallId").Text()); p != nil {
			c.Settle(p, outcomeOf(data))
		}
	}
}

func (c *decoder) calls(toolName string, data tape.Value) ([]policy.Call, error) {
	tool := tools.Find(strings.ToLower(toolName))
	switch {
	case toolName == "":
		return nil, errors.New("it has no name")
	case tool == nil:
		return tools.Guess(toolName, data.Get("arguments"), c.root), nil
	}
	calls, err := toolCalls(tool, agent.ObjectOf(data), "arguments", agent.Recorded(c.root))
	args := data.Get("arguments").Embedded()
	switch shell := args.Get("shellId").Or(args.Get("sessionId")).Text(); {
	case err != nil:
	case tool.Name == "write_bash": // in older versions
		calls = transcript.Typed(c.terminals.Get(shell, c.root), strings.ReplaceAll(calls[0].Command, "{enter}", "\n"))
	case tool.Name == "bash" && shell != "":
		c.terminals.Start(shell, calls[0])
	}
	return calls, err
}

func outcomeOf(data tape.Value) transcript.Outcome {
	switch code := data.Get("error").Get("code"); {
	case data.Get("success").IsTrue(), data.Get("shellExecution").Get("exitCode").Exists():
		return transcript.Ran
	case code.Is("denied"), code.Is("rejected"):
		return transcript.Blocked
	}
	return transcript.Unknown
}
