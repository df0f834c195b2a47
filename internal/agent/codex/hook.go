// Package codex holds all that is particular to Codex.
package codex

import (
	"cmp"
	"fmt"
	"os"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/policy"
)

// Client is Codex's PreToolUse hook. Its cwd is the call's directory, which the
// model chooses, so only the hook's own directory says where the agent belongs.
type Client struct{}

const name = "codex"

var shellChoice = agent.Row(name).Shell

func (Client) Name() string { return name }

func (Client) Sent(payload agent.Object) bool {
	return payload.Has("turn_id") && !payload.Has("prompt_id")
}

func (Client) HidesStderr() bool { return false }

func (Client) Deny(reason string) []byte { return agent.DenyPreToolUse(reason) }

// locate returns a request that says only where its agent belongs.
func locate(_ agent.Object, env environ.List) (agent.Request, error) {
	session, err := os.Getwd()
	if err != nil {
		err = fmt.Errorf("find the session's directory: %w", err)
	}
	return agent.Request{Worktree: session, Evidence: "the hook's directory", Env: env}, err
}

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	toolName, err := payload.ToolName(agent.PreToolUse, "tool_name")
	if err != nil {
		return agent.Request{}, err
	}
	request, sessionErr := locate(payload, env)
	if toolName != "Bash" && toolName != "apply_patch" {
		if request.Calls, err = tools.Live(toolName, payload, "tool_input", env); len(request.Calls) == 0 {
			return agent.Request{}, err
		}
		return request, cmp.Or(err, sessionErr)
	}
	input, inputErr := payload.Object("tool_input")
	text, textErr := input.String("command")
	cwd, cwdErr := payload.Directory("cwd")
	if err := cmp.Or(inputErr, textErr, cwdErr, sessionErr); err != nil {
		return agent.Request{}, err
	}
	if toolName == "apply_patch" {
		request.Calls, err = agent.PatchCalls(text, cwd)
		return request, err
	}
	transcript, transcriptErr := payload.OptionalString("transcript_path")
	id, idErr := payload.OptionalString("tool_use_id")
	if err := cmp.Or(transcriptErr, idErr); err != nil {
		return agent.Request{}, err
	}
	dirs, err := workdirs(transcript, id, text, cwd)
	if err != nil {
		dirs = []string{cwd}
		request.Findings = []policy.Finding{{
			Rule:    policy.Untraceable,
			Message: "this version of Codex does not pass on a command's directory, and " + err.Error(),
			Hint: "Make the call again with cmd and workdir written out, " +
				"or ask the user to update Codex to 0.166 or later.",
		}}
	}
	for _, dialect := range dialects(transcript, id, text, env) {
		for _, dir := range dirs {
			// No hook is called for what the agent later types into the running command.
			call := policy.Call{Kind: policy.Shell, Dir: dir, Command: text, Dialect: dialect, Interactive: true}
			request.Calls = append(request.Calls, call)
		}
	}
	return request, nil
}
