// Package copilot holds all that is particular to Copilot CLI.
package copilot

import (
	"cmp"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

// Client is Copilot CLI's hook. Its cwd stays the session's directory.
//
// The payload has two forms. An entry under preToolUse gets the client's own
// names. One under PreToolUse, which may be Claude Code's, gets Claude's names
// for members and tools, but still Copilot's arguments.
type Client struct{}

const name = "copilot"

// tools holds the tools of Copilot CLI.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "bash", Kind: policy.Shell, Key: "command"},
		{Name: "write_bash", Kind: policy.Shell, Key: "input"},
		{Name: "powershell", Kind: policy.PowerShell, Key: "command"},
		{Name: "write_powershell", Kind: policy.PowerShell, Key: "input"},
		{Name: "create", Kind: policy.WriteFiles, Key: "path"},
		{Name: "write", Kind: policy.WriteFiles, Key: "path"},
		{Name: "edit", Kind: policy.WriteFiles, Key: "path"},
		{Name: "apply_patch", Kind: policy.WriteFiles, Key: "input"},
		{Name: "str_replace", Kind: policy.WriteFiles, Key: "path"},
		{Name: "str_replace_editor", Kind: policy.WriteFiles, Key: "path"},
		{Name: "view", Kind: policy.ReadFiles, Key: "path"},
		{Name: "read", Kind: policy.ReadFiles, Key: "path"},
		{Name: "grep", Kind: policy.SearchFiles, Key: "path", Alias: "paths"},
		{Name: "rg", Kind: policy.SearchFiles, Key: "path", Alias: "paths"},
		{Name: "glob", Kind: policy.SearchFiles, Key: "path", Alias: "paths", Glob: "pattern"},
	},
	Harmless: "report_intent update_todo TodoWrite task Agent skill ask_user AskUserQuestion web_fetch WebFetch " +
		"web_search WebSearch store_memory task_complete exit_plan_mode read_agent write_agent",
}

func (Client) Name() string { return name }

func (Client) Sent(payload agent.Object) bool {
	claudeForm := payload.Is("hook_event_name", agent.PreToolUse) &&
		payload.Has("timestamp") && !payload.Has("transcript_path") && !payload.Has("tool_use_id")
	return claudeForm || payload.Has("toolName")
}

func (Client) HidesStderr() bool { return true }

func (Client) Deny(reason string) []byte {
	return []byte(`{"permissionDecision":"deny","permissionDecisionReason":` + agent.Quote(reason) + "}\n")
}

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	nameKey, argsKey := "toolName", "toolArgs"
	if payload.Has("tool_name") && !payload.Has(nameKey) {
		nameKey, argsKey = "tool_name", "tool_input"
	}
	toolName, err := payload.ToolName(agent.PreToolUse, nameKey)
	if err != nil {
		return agent.Request{}, err
	}
	var calls []policy.Call
	cwd, err := payload.Directory("cwd")
	if tool := tools.Find(strings.ToLower(toolName)); tool == nil {
		calls, err = tools.Live(toolName, payload, argsKey, env)
	} else if err == nil {
		calls, err = toolCalls(tool, payload, argsKey, agent.Live(cwd, env))
	}
	if err != nil || len(calls) == 0 {
		return agent.Request{}, err
	}
	// The hook has these variables, but the agent's shell does not.
	env = env.Without("CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "COPILOT_HOOK_DIR")
	return agent.Request{Calls: calls, Worktree: cwd, Env: env}, nil
}

// toolCalls reads a tool's arguments, which are the member key of parent: an
// object, the same as JSON text in older versions, or a bare patch.
func toolCalls(t *agent.Tool, parent agent.Object, key string, s agent.Session) ([]policy.Call, error) {
	mayPatch := t.Name == "apply_patch" || t.Name == "edit" // Claude's name for both
	if text, err := parent.String(key); mayPatch && err == nil && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return agent.PatchCalls(text, s.Dir)
	}
	args, err := parent.Embedded(key)
	hasPatch := args.Has("input") || args.Has("patch")
	switch {
	case err != nil:
		return nil, err
	case t.Name == "apply_patch", mayPatch && hasPatch && !args.Has("path"):
		input, inputErr := args.OptionalString("input")
		patch, patchErr := args.OptionalString("patch")
		if err := cmp.Or(inputErr, patchErr); err != nil {
			return nil, err
		}
		return agent.PatchCalls(input+"\n"+patch, s.Dir)
	case t.Name == "str_replace_editor" && args.Is("command", "view"):
		t = tools.Find("view")
	}
	return t.Calls(args, s)
}
