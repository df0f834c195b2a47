package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/wtguard/wtguard/internal/tools"
)

// claude reads Claude Code's session and subagent files, and its stream-json.
type claude struct {
	*reader
	root string // the session's own directory
	cwd  string // where the next command starts
	main string

	entered   string // the worktree of the last worktree-state record
	origin    string // where leaving it leads
	relocated string
	subagent  bool // the file is a subagent's

	// A fork stamps its own directory on the history that it copies.
	stamp   string
	oldCopy bool // the copy is older than the file's start, which shows where it ends

	message  string // the id of the last assistant message
	results  int
	sawCall  bool
	agents   map[string]*inlineAgent // by the id of the call that started them
	agentIDs []string                // in order
}

func isClaude(v value) bool {
	kind := v.get("type")
	switch {
	case v.get("parentUuid").exists():
		return true
	case !kind.isString():
		return false
	case v.get("sessionId").isString(), v.get("session_id").isString():
		return true
	case kind.is("user"), kind.is("assistant"):
		return v.get("message").get("content").exists()
	case kind.is("progress"):
		return v.get("data").get("message").isObject()
	}
	return kind.is("summary") && v.get("leafUuid").exists() || kind.is("file-history-snapshot")
}

func newClaude(r *reader) decoder { return &claude{reader: r, agents: map[string]*inlineAgent{}} }

func (c *claude) directory() string { return c.root }

func (c *claude) harmless(v value) bool {
	kind := v.get("type")
	return v.get("message").get("role").is("user") || v.get("attachment").exists() ||
		kind.isString() && !kind.is("assistant") && !kind.is("progress")
}

func (c *claude) record(v value) {
	switch kind := v.get("type"); {
	case kind.is("assistant"), kind.is("user"):
		c.turn(v, v, v.get("parent_tool_use_id").text(), v.get("agent_id").text())
	case kind.is("progress"):
		data := v.get("data")
		if inner := data.get("message"); inner.isObject() {
			c.locate(v, false)
			c.turn(inner, v, cmp.Or(v.get("parentToolUseID").text(), "unknown"), data.get("agentId").text())
		}
	case kind.is("attachment"):
		c.attachment(v)
	case kind.is("worktree-state"):
		c.worktreeState(v.get("worktreeSession"))
	case kind.is("relocated"):
		if dir := v.get("relocatedCwd").text(); dir != c.relocated {
			c.relocated = dir
			c.move(dir)
		}
	case kind.is("system") && v.get("subtype").is("init"):
		// A stream repeats it for each prompt, with the shell's directory.
		if dir := v.get("cwd").text(); c.root == "" || dir != c.cwd {
			c.move(dir)
		}
	}
}

// turn reads a message. Outer is its record, and parent the call that started
// its agent, if that is a subagent logged inline.
func (c *claude) turn(v, outer value, parent, agentID string) {
	message := v.get("message")
	content := message.get("content")
	assistant := v.get("type").is("assistant")
	if parent == "" && c.root == "" {
		c.locate(v, true)
	}
	aside := parent != "" || !c.subagent && v.get("isSidechain").isTrue()
	if assistant && !aside {
		// Later calls of a message carry the directory from before the first one ran.
		id := message.get("id").reuse(c.message)
		c.locate(v, id == "" || id != c.message)
		c.message = id
	}
	if assistant && !content.isArray() && !content.isString() {
		c.damage(c.lineOf(v), "the assistant's message has no content", true)
	}
	prompt := !assistant && !aside
	for block := range content.items() {
		switch kind := block.get("type"); {
		case kind.is("tool_use"):
			c.use(block, v, outer, aside, c.agent(parent, agentID, outer))
		case kind.is("tool_result"):
			prompt = false
			c.result(block, v, aside)
		}
	}
	if prompt {
		c.prompt(v, resultText(content))
	}
}

func (c *claude) use(block, v, outer value, aside bool, agent *inlineAgent) {
	p := &pending{results: c.results, aside: aside, Call: Call{
		ID: block.get("id").text(), Tool: block.get("name").text(), Record: c.lineOf(block),
		Time: v.get("timestamp").or(outer.get("timestamp")).time(), Worktree: c.root, Main: c.main,
	}}
	dir := c.cwd
	switch {
	case agent != nil && agent.place != nil:
		dir, p.place = "", agent.place
	case agent != nil:
		dir, p.Worktree = agent.cwd, agent.root
	case aside:
		dir = cmp.Or(v.get("cwd").text(), dir)
	}
	input := block.get("input")
	p.Calls, p.problem = toolCalls(tools.Claude, p.Tool, input, dir)
	p.background = input.get("run_in_background").isTrue()
	switch p.Tool {
	case "":
		p.problem = errors.New("it has no name")
	case "Agent", "Task":
		c.spawn(p.ID, input, agent)
	}
	if !c.sawCall {
		c.sawCall = true
		c.info.Fork = c.info.Fork || outer.get("forkedFrom").isObject() || !aside && !p.Time.IsZero() && p.Time.Before(c.info.Start)
	}
	c.begin(p)
}

func (c *claude) result(block, v value, aside bool) {
	p := c.answered(block.get("tool_use_id").text())
	if p != nil {
		if !p.aside && p.results != c.results {
			// An earlier call of the same turn may have moved the shell.
			p.Worktree = c.root
			for i := range p.Calls {
				p.Calls[i].Dir = c.cwd
			}
		}
		outcome := claudeOutcome(p, block, v)
		if outcome == Ran {
			c.effects(p, block, v)
		}
		c.settle(p, outcome)
	}
	if !aside {
		c.results++
		c.locate(v, true)
	}
}

// effects follows what a call that ran did to the session's directories.
func (c *claude) effects(p *pending, block, v value) {
	details := v.get("toolUseResult").or(v.get("tool_use_result"))
	switch {
	case p.Tool == "Agent" || p.Tool == "Task":
		c.agentDone(p.ID, details.get("worktreePath").text())
	case p.aside:
	case p.Tool == "EnterWorktree":
		c.move(details.get("worktreePath").text())
	case p.Tool == "ExitWorktree":
		c.move(details.get("restoredCwd").or(details.get("originalCwd")).text())
	case p.Tool == "Bash" && !v.get("cwd").exists() && len(p.Calls) > 0 && !p.background && !block.get("is_error").isTrue():
		// A stream records no directory.
		if dir := afterCd(c.cwd, p.Calls[0].Command); dir != c.cwd {
			if c.cwd = dir; bytes.Contains(resultText(block.get("content")).escaped(), []byte("Shell cwd was reset to ")) {
				c.cwd = c.root
			}
		}
	}
}

func claudeOutcome(p *pending, block, v value) Outcome {
	if !block.get("is_error").isTrue() {
		if p.Tool == "PowerShell" && resultText(block.get("content")).is("PowerShell is not available on this system.") {
			return Blocked
		}
		return Ran
	}
	// A command's own output comes after this, so it cannot pass for a refusal.
	text, invalid := strings.CutPrefix(resultText(block.get("content")).head(), "<tool_use_error>")
	if strings.HasPrefix(text, "Exit code ") {
		return Ran
	}
	denial := v.get("toolDenialKind")
	for meta := range v.get("tool_result_meta").items() {
		if meta.get("id").is(p.ID) {
			denial = meta.get("non_execution_kind")
		}
	}
	shell := p.Tool == "Bash" || p.Tool == "Monitor" || p.Tool == "PowerShell"
	switch {
	case denial.is("user-rejected"), denial.is("permission-rule"), v.get("permissionDecision").get("decision").is("reject"),
		invalid && !shell, hasAnyPrefix(text, claudeRefusals...),
		strings.HasPrefix(text, `Working directory "`) && strings.Contains(text, "no longer exists"):
		return Blocked
	}
	return Unknown
}

// claudeRefusals start the errors of calls that never ran. The built-in guard
// logs its refusals as accepted, and older versions mark none at all.
var claudeRefusals = []string{
	"This session is isolated in the worktree", "This agent is isolated in the worktree",
	"PreToolUse:", "Hook PreToolUse:", "InputValidationError", "Blocked: ",
	"The user doesn't want to proceed with this tool use", "The user doesn't want to take this action",
	"Permission to use ", "Permission for this ", "Claude requested permissions to ",
	"This command requires approval", "This Bash command contains multiple operations",
}

func (c *claude) attachment(v value) {
	attachment := v.get("attachment")
	switch kind := attachment.get("type"); {
	case kind.is("environment"):
		c.environment(v, attachment.get("snapshot").get("workingDirectory").text())
	case kind.is("hook_success") && attachment.get("hookEvent").is("PreToolUse"):
		// The call keeps the model's input, but the hook's is what ran.
		input := attachment.get("stdout").embedded().get("hookSpecificOutput").get("updatedInput")
		if p := c.open[attachment.get("toolUseID").text()]; p != nil && len(p.Calls) > 0 && input.isObject() {
			if calls, err := toolCalls(tools.Claude, p.Tool, input, p.Calls[0].Dir); err == nil {
				p.Calls = calls
			}
		}
	}
}
