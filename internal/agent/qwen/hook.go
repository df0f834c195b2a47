// Package qwen holds all that is particular to Qwen Code.
package qwen

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

// Client is Qwen Code's PreToolUse hook. Its cwd stays the session's directory.
type Client struct{}

const name = "qwen"

// tools holds the tools of Qwen Code.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "run_shell_command", Kind: policy.Shell, Key: "command", Dir: "directory"},
		{Name: "monitor", Kind: policy.Shell, Key: "command", Dir: "directory"},
		{Name: "write_file", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "edit", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "notebook_edit", Kind: policy.WriteFiles, Key: "notebook_path"},
		{Name: "read_file", Kind: policy.ReadFiles, Key: "file_path"},
		{Name: "list_directory", Kind: policy.ReadFiles, Key: "path"},
		{Name: "grep_search", Kind: policy.SearchFiles, Key: "path"},
		{Name: "glob", Kind: policy.SearchFiles, Key: "path", Glob: "pattern"},
	},
	// The agent tool is not here, because its working_dir may be another's worktree.
	Harmless: "todo_write save_memory skill enter_plan_mode exit_plan_mode web_fetch web_search ask_user_question " +
		"cron_create cron_list cron_delete loop_wakeup list_agents task_stop task_create task_update task_list " +
		"send_message structured_output tool_search enter_worktree report_findings get_goal update_goal propose_goal",
}

func (Client) Name() string { return name }

func (Client) Sent(payload agent.Object) bool {
	hasOwnMembers := payload.Has("timestamp") && payload.Has("permission_mode") && payload.Has("transcript_path")
	return hasOwnMembers || payload.Has("tool_call_id")
}

func (Client) HidesStderr() bool { return false }

func (Client) Deny(reason string) []byte { return agent.DenyPreToolUse(reason) }

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	// The hook has these variables, but the agent's shell does not.
	env = env.Without("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "QWEN_PROJECT_DIR")
	return tools.Request(agent.PreToolUse, payload, env)
}
