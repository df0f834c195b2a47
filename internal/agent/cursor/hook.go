// Package cursor holds all that is particular to Cursor.
package cursor

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

// Client is Cursor's preToolUse hook. Its cwd is the call's directory or empty,
// so only the workspace says where the agent belongs.
type Client struct{}

const name = "cursor"

const event, projectVariable = "preToolUse", "CURSOR_PROJECT_DIR"

// tools holds the tools of Cursor.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "Shell", Kind: policy.Shell, Key: "command"},
		{Name: "Write", Kind: policy.WriteFiles, Key: "file_path", Alias: "path"},
		{Name: "Delete", Kind: policy.WriteFiles, Key: "file_path", Alias: "path"},
		{Name: "Read", Kind: policy.ReadFiles, Key: "file_path", Alias: "path"},
		{Name: "List", Kind: policy.ReadFiles, Key: "file_path", Alias: "path", Optional: true},
		{Name: "Grep", Kind: policy.SearchFiles, Key: "file_path", Alias: "path"},
	},
	Harmless: "Task Fetch WebFetch WebSearch ListMcpResources",
}

func (Client) Name() string { return name }

func (Client) Sent(payload agent.Object) bool { return payload.Has("cursor_version") }

func (Client) HidesStderr() bool { return false }

// Deny gives the reason twice, because some versions show the model only the user's message.
func (Client) Deny(reason string) []byte {
	quoted := agent.Quote(reason)
	return []byte(`{"permission":"deny","user_message":` + quoted + `,"agent_message":` + quoted + "}\n")
}

func (Client) Abstain() []byte { return []byte("{}\n") }

// Transcripts has no reader: Cursor records no results, so nothing shows whether a call ran.
func (Client) Transcripts() transcript.Format {
	return transcript.Format{Client: agent.Row(name)}
}

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	toolName, err := payload.ToolName(event, "tool_name")
	if err != nil {
		return agent.Request{}, err
	}
	root, err := workspace(payload, env)
	if err != nil || root == "" { // An agent in a window without a folder has no worktree to be kept in.
		return agent.Request{}, err
	}
	calls, err := tools.LiveIn(root, toolName, payload, "tool_input", env)
	if err != nil || len(calls) == 0 {
		return agent.Request{}, err
	}
	if shell := &calls[0]; shell.Kind == policy.Shell {
		dir, err := shellDirectory(payload)
		if err != nil {
			return agent.Request{}, err
		}
		shell.Dir = filepath.Clean(files.From(root, files.ExpandTilde(dir, env.Get("HOME"))))
		shell.Dialect = agent.Row(name).Shell.Dialect(env)
		shell.Interactive = true // The hook is not shown what the agent later types into the running command.
	}
	// The hook has these variables, but the agent's shell does not.
	env = env.Without(projectVariable, "CLAUDE_PROJECT_DIR")
	return agent.Request{Calls: calls, Worktree: root, Evidence: "the workspace", Env: env}, nil
}

// workspace returns the first folder of the agent's window, or "" if it has none.
func workspace(payload agent.Object, env environ.List) (string, error) {
	roots, err := payload.Strings("workspace_roots")
	if err != nil {
		return "", err
	}
	root := cmp.Or(append(roots, env.Get(projectVariable))...)
	if root == "" {
		return "", nil
	}
	if !filepath.IsAbs(root) {
		return "", fmt.Errorf("the workspace is %q, want an absolute path", root)
	}
	return filepath.Clean(root), nil
}

// shellDirectory returns where a shell call starts, or "". The client and its documentation differ on the member.
func shellDirectory(payload agent.Object) (string, error) {
	input, inputErr := payload.Object("tool_input")
	sent, sentErr := input.OptionalString("cwd")
	documented, documentedErr := input.OptionalString("working_directory")
	outer, outerErr := payload.OptionalString("cwd")
	return cmp.Or(sent, documented, outer), cmp.Or(inputErr, sentErr, documentedErr, outerErr)
}
