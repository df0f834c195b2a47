// Package gemini holds all that is particular to Gemini CLI.
package gemini

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

// Client is Gemini CLI's BeforeTool hook. Its cwd stays the session's directory.
type Client struct{}

const name = "gemini"

const event = "BeforeTool"

// tools holds the tools of Gemini CLI.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "run_shell_command", Kind: policy.Shell, Key: "command", Dir: "dir_path"},
		{Name: "write_file", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "replace", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "read_file", Kind: policy.ReadFiles, Key: "file_path", Alias: "absolute_path"},
		{Name: "list_directory", Kind: policy.ReadFiles, Key: "dir_path", Alias: "path"},
		{Name: "read_many_files", Kind: policy.SearchFiles, Key: "include", Alias: "paths"},
		{Name: "grep_search", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path"},
		{Name: "search_file_content", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path"},
		{Name: "glob", Kind: policy.SearchFiles, Key: "dir_path", Alias: "path", Glob: "pattern"},
	},
	Harmless: "write_todos save_memory web_fetch google_web_search ask_user activate_skill get_internal_docs " +
		"enter_plan_mode exit_plan_mode invoke_agent delegate_to_agent codebase_investigator complete_task",
}

func (Client) Name() string { return name }

func (Client) Sent(payload agent.Object) bool { return payload.Is("hook_event_name", event) }

func (Client) HidesStderr() bool { return false }

func (Client) Deny(reason string) []byte {
	return []byte(`{"decision":"deny","reason":` + agent.Quote(reason) + "}\n")
}

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	// The hook has these variables, but the agent's shell does not.
	env = env.Without("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "GEMINI_CWD", "GEMINI_PLANS_DIR")
	return tools.Request(event, payload, env)
}
