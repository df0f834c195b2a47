package transcript

import (
	"cmp"
	"errors"
	"strings"

	"github.com/wtguard/wtguard/internal/tools"
	"github.com/wtguard/wtguard/policy"
)

// copilot reads Copilot CLI's events.
type copilot struct {
	*reader
	root      string
	terminals terminals
}

func isCopilot(v value) bool {
	kind := v.get("type").head()
	return hasAnyPrefix(kind, "session.start", "session.resume", "tool.execution_", "assistant.turn_") && v.get("data").isObject()
}

func newCopilot(r *reader) decoder { return &copilot{reader: r, terminals: terminals{}} }

func (c *copilot) directory() string { return c.root }
func (c *copilot) finish()           {}

func (c *copilot) harmless(v value) bool {
	kind := v.get("type")
	return kind.isString() && !kind.is("tool.execution_start")
}

func (c *copilot) record(v value) {
	data := v.get("data")
	switch kind := v.get("type"); {
	case kind.is("session.start"), kind.is("session.resume"), kind.is("session.context_changed"):
		// Only a person changes the directory: the agent's cd does not last.
		c.root = cmp.Or(data.get("context").or(data).get("cwd").text(), c.root)
	case kind.is("tool.execution_start"): // also for calls that are then denied
		p := &pending{Call: Call{
			ID: data.get("toolCallId").text(), Tool: data.get("toolName").text(),
			Record: c.lineOf(v), Time: v.get("timestamp").time(), Worktree: c.root,
		}}
		p.Calls, p.problem = c.calls(p.Tool, data.get("arguments").embedded())
		c.begin(p)
	case kind.is("tool.execution_complete"):
		if p := c.answered(data.get("toolCallId").text()); p != nil {
			c.settle(p, copilotOutcome(data))
		}
	}
}

func (c *copilot) calls(name string, args value) ([]policy.Call, error) {
	shell := args.get("shellId").or(args.get("sessionId")).text()
	switch {
	case name == "":
		return nil, errors.New("it has no name")
	case name == "apply_patch":
		return patchCalls(patchText(args), c.root)
	case name == "write_bash": // in older versions
		if !args.get("input").isString() {
			return nil, errors.New("input is missing or not a string")
		}
		return c.terminals.get(shell, c.root).typed(strings.ReplaceAll(args.get("input").text(), "{enter}", "\n")), nil
	case name == "str_replace_editor" && args.get("command").is("view"):
		name = "view"
	}
	calls, err := toolCalls(tools.Copilot, name, args, c.root)
	if name == "bash" && shell != "" && err == nil {
		c.terminals.start(shell, calls[0])
	}
	return calls, err
}

func copilotOutcome(data value) Outcome {
	switch code := data.get("error").get("code"); {
	case data.get("success").isTrue(), data.get("shellExecution").get("exitCode").exists():
		return Ran
	case code.is("denied"), code.is("rejected"):
		return Blocked
	}
	return Unknown
}
