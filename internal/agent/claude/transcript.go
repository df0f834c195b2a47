package claude

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

func (Client) Transcripts() transcript.Format {
	return transcript.Format{
		Client: agent.Row(name),
		Stores: []string{"projects"}, Search: search, Kin: kin, LagVariable: "CLAUDECODE",
		Matches: isRecord, NewDecoder: newDecoder, CallMarks: []string{`"tool_use"`},
	}
}

// A decoder reads Claude Code's session and subagent files, and its stream-json.
type decoder struct {
	*transcript.Reader
	shell string // "" until a record names it
	root  string // the session's own directory
	cwd   string // where the next command starts
	main  string

	entered   string // the worktree of the last worktree-state record
	origin    string // where leaving it leads
	relocated string
	subagent  bool // the file is a subagent's

	// A fork writes its own directory, stamp, into the history that it copies.
	stamp   string
	oldCopy bool // the copy is older than the file's start, which shows where it ends

	message  string // the id of the last assistant message
	results  int
	sawCall  bool
	agents   map[string]*inlineAgent // by the id of the call that started them
	agentIDs []string                // in order
}

func isRecord(v tape.Value) bool {
	kind := v.Get("type")
	switch {
	case v.Get("parentUuid").Exists(): // Qwen Code's records have it too, but another content.
		return !v.Get("message").Get("parts").Exists() && !v.Get("systemPayload").Exists()
	case !kind.IsString():
		return false
	case v.Get("sessionId").IsString(), v.Get("session_id").IsString():
		return true
	case kind.Is("user"), kind.Is("assistant"):
		return v.Get("message").Get("content").Exists()
	case kind.Is("progress"):
		return v.Get("data").Get("message").IsObject()
	}
	return kind.Is("summary") && v.Get("leafUuid").Exists() || kind.Is("file-history-snapshot")
}

func newDecoder(r *transcript.Reader) transcript.Decoder {
	return &decoder{Reader: r, agents: map[string]*inlineAgent{}}
}

func (c *decoder) Directory() string { return c.root }

func (c *decoder) Harmless(v tape.Value) bool {
	kind := v.Get("type")
	otherKind := kind.IsString() && !kind.Is("assistant") && !kind.Is("progress")
	return otherKind || v.Get("message").Get("role").Is("user") || v.Get("attachment").Exists()
}

func (c *decoder) Record(v tape.Value) {
	switch kind := v.Get("type"); {
	case kind.Is("assistant"), kind.Is("user"):
		c.turn(v, v, v.Get("parent_tool_use_id").Text(), v.Get("agent_id").Text())
	case kind.Is("progress"):
		data := v.Get("data")
		if inner := data.Get("message"); inner.IsObject() {
			c.locate(v, false)
			c.turn(inner, v, cmp.Or(v.Get("parentToolUseID").Text(), "unknown"), data.Get("agentId").Text())
		}
	case kind.Is("attachment"):
		c.attachment(v)
	case kind.Is("worktree-state"):
		c.worktreeState(v.Get("worktreeSession"))
	case kind.Is("relocated"):
		if dir := v.Get("relocatedCwd").Text(); dir != c.relocated {
			c.relocated = dir
			c.move(dir)
		}
	case kind.Is("system") && v.Get("subtype").Is("init"):
		// A stream repeats it for each prompt, with the shell's directory.
		if dir := v.Get("cwd").Text(); c.root == "" || dir != c.cwd {
			c.move(dir)
		}
	}
}

// turn reads a message. Outer is its record, and parent the call that started
// its agent, if that is a subagent logged inline.
func (c *decoder) turn(v, outer tape.Value, parent, agentID string) {
	message := v.Get("message")
	content := message.Get("content")
	assistant := v.Get("type").Is("assistant")
	if parent == "" && c.root == "" {
		c.locate(v, true)
	}
	aside := parent != "" || !c.subagent && v.Get("isSidechain").IsTrue()
	if assistant && !aside {
		// Later calls of a message carry the directory from before the first one ran.
		id := message.Get("id").Text()
		c.locate(v, id == "" || id != c.message)
		c.message = id
	}
	if assistant && !content.IsArray() && !content.IsString() {
		c.Damage(c.LineOf(v), "the assistant's message has no content", true)
	}
	prompt := !assistant && !aside
	for block := range content.Items() {
		switch kind := block.Get("type"); {
		case kind.Is("tool_use"):
			c.use(block, v, outer, aside, c.agent(parent, agentID, outer))
		case kind.Is("tool_result"):
			prompt = false
			c.result(block, v, aside)
		}
	}
	if prompt {
		c.prompt(v, transcript.ResultText(content))
	}
}

func (c *decoder) use(block, v, outer tape.Value, aside bool, sub *inlineAgent) {
	p := &transcript.Pending{Call: transcript.Call{
		ID: block.Get("id").Text(), Tool: block.Get("name").Text(), Record: c.LineOf(block),
		Time: v.Get("timestamp").Or(outer.Get("timestamp")).Time(), Worktree: c.root, Main: c.main,
		Shell: c.shell, ShellChoice: shellChoice,
	}}
	dir := c.cwd
	switch {
	case sub != nil && sub.place != nil:
		dir, p.Place = "", sub.place
	case sub != nil:
		dir, p.Worktree = sub.cwd, sub.root
	case aside:
		dir = cmp.Or(v.Get("cwd").Text(), dir)
	}
	input := block.Get("input")
	p.Calls, p.Problem = tools.Recorded(p.Tool, input, dir)
	if startsAgent(p.Tool) {
		c.spawn(p.ID, input, sub)
	}
	if !c.sawCall {
		c.sawCall = true
		predatesFile := !aside && !p.Time.IsZero() && p.Time.Before(c.Info.Start)
		c.Info.Fork = c.Info.Fork || outer.Get("forkedFrom").IsObject() || predatesFile
	}
	u := toolUse{p, dir, c.results, aside, input.Get("run_in_background").IsTrue()}
	p.OnResult = func(block, v tape.Value) { c.finishUse(u, block, v) }
	c.Begin(p)
}

func startsAgent(tool string) bool { return tool == "Agent" || tool == "Task" }

// A toolUse is a call that waits for its result.
type toolUse struct {
	*transcript.Pending
	dir        string // where the shell was
	results    int    // how many results preceded it
	aside      bool   // it is not made by the file's own agent
	background bool   // its cd does not last
}

func (c *decoder) result(block, v tape.Value, aside bool) {
	if p := c.Answered(block.Get("tool_use_id").Text()); p != nil && p.OnResult != nil {
		p.OnResult(block, v)
	}
	if !aside {
		c.results++
		c.locate(v, true)
	}
}

func (c *decoder) finishUse(u toolUse, block, v tape.Value) {
	if !u.aside && u.results != c.results {
		// An earlier call of the same turn may have moved the shell.
		u.Worktree = c.root
		for i := range u.Calls {
			if u.Calls[i].Dir == u.dir { // Otherwise the call names its own.
				u.Calls[i].Dir = c.cwd
			}
		}
	}
	outcome := outcomeOf(u.Pending, block, v)
	if outcome == transcript.Ran {
		c.effects(u, block, v)
	}
	c.Settle(u.Pending, outcome)
}

// effects follows what a call that ran did to the session's directories.
func (c *decoder) effects(u toolUse, block, v tape.Value) {
	details := v.Get("toolUseResult").Or(v.Get("tool_use_result"))
	keepsCd := u.Tool == "Bash" && len(u.Calls) > 0 && !u.background && !block.Get("is_error").IsTrue()
	switch {
	case startsAgent(u.Tool):
		c.agentDone(u.ID, details.Get("worktreePath").Text())
	case u.aside:
	case u.Tool == "EnterWorktree":
		c.move(details.Get("worktreePath").Text())
	case u.Tool == exitTool:
		// The records of the move may precede the call's own.
		u.Worktree = cmp.Or(details.Get("worktreePath").Text(), u.Worktree)
		c.Leave(u.Call)
		c.move(details.Get("restoredCwd").Or(details.Get("originalCwd")).Text())
	case keepsCd && !v.Get("cwd").Exists(): // A stream records no directory.
		if dir := transcript.AfterCd(c.cwd, u.Calls[0].Command); dir != c.cwd {
			output := transcript.ResultText(block.Get("content")).Escaped()
			if c.cwd = dir; bytes.Contains(output, []byte("Shell cwd was reset to ")) {
				c.cwd = c.root
			}
		}
	}
}

func outcomeOf(p *transcript.Pending, block, v tape.Value) transcript.Outcome {
	output := transcript.ResultText(block.Get("content"))
	if !block.Get("is_error").IsTrue() {
		if p.Tool == "PowerShell" && output.Is("PowerShell is not available on this system.") {
			return transcript.Blocked
		}
		return transcript.Ran
	}
	// A command's own output comes after this, so it cannot pass for a refusal.
	text, invalid := strings.CutPrefix(output.Head(), "<tool_use_error>")
	if strings.HasPrefix(text, "Exit code ") {
		return transcript.Ran
	}
	denial := v.Get("toolDenialKind")
	for meta := range v.Get("tool_result_meta").Items() {
		if meta.Get("id").Is(p.ID) {
			denial = meta.Get("non_execution_kind")
		}
	}
	shell := p.Tool == "Bash" || p.Tool == "Monitor" || p.Tool == "PowerShell"
	switch {
	case denial.Is("user-rejected"), denial.Is("permission-rule"),
		v.Get("permissionDecision").Get("decision").Is("reject"),
		invalid && !shell, transcript.HasAnyPrefix(text, refusals...),
		strings.HasPrefix(text, `Working directory "`) && strings.Contains(text, "no longer exists"):
		return transcript.Blocked
	}
	return transcript.Unknown
}

// refusals start the errors of calls that never ran. The built-in guard
// logs its refusals as accepted, and older versions mark none at all.
var refusals = []string{
	"This session is isolated in the worktree", "This agent is isolated in the worktree",
	"PreToolUse:", "Hook PreToolUse:", "InputValidationError", "Blocked: ",
	"The user doesn't want to proceed with this tool use", "The user doesn't want to take this action",
	"Permission to use ", "Permission for this ", "Claude requested permissions to ",
	"This command requires approval", "This Bash command contains multiple operations",
}

func (c *decoder) attachment(v tape.Value) {
	attachment := v.Get("attachment")
	switch kind := attachment.Get("type"); {
	case kind.Is("environment"):
		// This is the user's shell, which the client uses only if it is one of these.
		if shell := attachment.Get("snapshot").Get("shell"); shell.Is("bash") || shell.Is("zsh") {
			c.shell = shell.Text()
		}
		c.environment(v, attachment.Get("snapshot").Get("workingDirectory").Text())
	case kind.Is("hook_success") && attachment.Get("hookEvent").Is("PreToolUse"):
		// The call keeps the model's input, but the hook's is what ran.
		input := attachment.Get("stdout").Embedded().Get("hookSpecificOutput").Get("updatedInput")
		if p := c.Waiting[attachment.Get("toolUseID").Text()]; p != nil && len(p.Calls) > 0 && input.IsObject() {
			if calls, err := tools.Recorded(p.Tool, input, p.Calls[0].Dir); err == nil {
				p.Calls = calls
			}
		}
	}
}
