// Package droid holds all that is particular to Factory's Droid.
package droid

import (
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

// Client is Droid's PreToolUse hook. Its cwd stays the session's directory.
type Client struct{}

const name = "droid"

// tools holds the tools of Droid.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "Execute", Kind: policy.Shell, Key: "command"},
		{Name: "Create", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "Edit", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "MultiEdit", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "ApplyPatch", Kind: policy.WriteFiles, Key: "input", Patch: true},
		{Name: "Read", Kind: policy.ReadFiles, Key: "file_path"},
		{Name: "LS", Kind: policy.ReadFiles, Key: "directory_path", Optional: true},
		{Name: "Grep", Kind: policy.SearchFiles, Key: "path"},
		{Name: "Glob", Kind: policy.SearchFiles, Key: "folder", Glob: "patterns"},
	},
	Harmless: "TodoWrite AskUser WebSearch FetchUrl Skill Task TaskOutput TaskStop ToolSearch ExitSpecMode Loop",
}

func (Client) Name() string { return name }

// Sent goes by the transcript's place, because the payload has no member that Claude Code's lacks.
func (Client) Sent(payload agent.Object) bool {
	transcript, _ := payload.OptionalString("transcript_path") // One that is no string is no mark.
	return strings.Contains(transcript, "/.factory/sessions/")
}

func (Client) HidesStderr() bool { return false }

func (Client) Deny(reason string) []byte { return agent.DenyPreToolUse(reason) }

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	// The hook has these variables, but the agent's shell does not.
	env = env.Without("FACTORY_PROJECT_DIR", "DROID_PROJECT_DIR", "CLAUDE_PROJECT_DIR",
		"DROID_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT")
	return tools.Request(agent.PreToolUse, payload, env)
}
