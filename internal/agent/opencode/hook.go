// Package opencode holds all that is particular to OpenCode, versions 1 and 2.
package opencode

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

const name = "opencode"

// moveTool gives a session another directory. It is how version 2 enters and leaves worktrees.
const moveTool = "opencode_session_move"

type client struct{ agent.PluginHook }

// Client answers OpenCode's plugin. Its cwd is the session's directory, which cd does not change.
var Client agent.Client = client{name}

// tools holds the tools of both versions. Version 1 says bash and filePath, and version 2 shell and path.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "shell", Kind: policy.Shell, Key: "command", Dir: "workdir"},
		{Name: "bash", Kind: policy.Shell, Key: "command", Dir: "workdir"},
		{Name: "write", Kind: policy.WriteFiles, Key: "path", Alias: "filePath"},
		{Name: "edit", Kind: policy.WriteFiles, Key: "path", Alias: "filePath"},
		{Name: "multiedit", Kind: policy.WriteFiles, Key: "filePath"},
		{Name: "patch", Kind: policy.WriteFiles, Key: "patchText", Patch: true},
		{Name: "apply_patch", Kind: policy.WriteFiles, Key: "patchText", Patch: true},
		{Name: "read", Kind: policy.ReadFiles, Key: "path", Alias: "filePath"},
		{Name: "lsp", Kind: policy.ReadFiles, Key: "path", Alias: "filePath"},
		{Name: "list", Kind: policy.SearchFiles, Key: "path"},
		{Name: "grep", Kind: policy.SearchFiles, Key: "path"},
		{Name: "glob", Kind: policy.SearchFiles, Key: "path", Glob: "pattern"},
	},
	// The calls that execute makes reach the plugin one by one.
	Harmless: "execute task subagent skill question todowrite todoread webfetch websearch codesearch " +
		"plan_enter plan_exit invalid opencode_session_rename",
}

func (client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	if payload.Is("tool_name", moveTool) {
		cwd, err := payload.Directory("cwd")
		return agent.Request{Leaves: moveTool, Worktree: cwd, Env: env}, err
	}
	request, err := tools.Request(agent.PreToolUse, payload, env)
	agent.SetDialect(request.Calls, agent.Row(name).Shell.Dialect(env))
	return request, err
}

// Transcripts has no reader, because OpenCode keeps its sessions in a database.
func (client) Transcripts() transcript.Format {
	return transcript.Format{Client: agent.Row(name)}
}
