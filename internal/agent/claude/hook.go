// Package claude holds all that is particular to Claude Code.
package claude

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/policy"
)

// Client is Claude Code's PreToolUse hook.
type Client struct{}

const name = "claude"

var shellChoice = agent.Row(name).Shell

const projectVariable, processVariable = "CLAUDE_PROJECT_DIR", "CLAUDE_PID"

// exitTool takes a session out of the worktree that the client put it in.
const exitTool = "ExitWorktree"

// tools holds the tools of Claude Code.
var tools = agent.Tools{
	Judged: []agent.Tool{
		{Name: "Bash", Kind: policy.Shell, Key: "command"},
		{Name: "Monitor", Kind: policy.Shell, Key: "command", Unless: "ws"},
		{Name: "PowerShell", Kind: policy.PowerShell, Key: "command"},
		{Name: "Write", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "Edit", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "MultiEdit", Kind: policy.WriteFiles, Key: "file_path"},
		{Name: "NotebookEdit", Kind: policy.WriteFiles, Key: "notebook_path"},
		{Name: "Read", Kind: policy.ReadFiles, Key: "file_path"},
		{Name: "Grep", Kind: policy.SearchFiles, Key: "path"},
		{Name: "Glob", Kind: policy.SearchFiles, Key: "path", Glob: "pattern"},
	},
	Harmless: "Agent Task Workflow SendMessage ListAgents TaskCreate TaskUpdate TaskGet TaskList TaskOutput " +
		"TaskStop TodoWrite EnterWorktree ExitWorktree EnterPlanMode ExitPlanMode AskUserQuestion Skill " +
		"SlashCommand ToolSearch WebFetch WebSearch CronCreate CronDelete CronList ScheduleWakeup " +
		"ReportFindings StructuredOutput BashOutput KillShell",
}

func (Client) Name() string { return name }

// Sent leaves out Qwen Code's payloads, which have a prompt_id too.
func (Client) Sent(payload agent.Object) bool {
	return payload.Has("prompt_id") && !payload.Has("tool_call_id")
}

func (Client) HidesStderr() bool { return false }

func (Client) Deny(reason string) []byte { return agent.DenyPreToolUse(reason) }

func (Client) Decode(payload agent.Object, env environ.List) (agent.Request, error) {
	if payload.Is("tool_name", "run_in_terminal") { // That editor can load Claude Code's settings.
		return agent.Request{}, unsupportedError("VS Code")
	}
	toolName, err := payload.ToolName(agent.PreToolUse, "tool_name")
	if err != nil {
		return agent.Request{}, err
	}
	if toolName == exitTool {
		// It is the way out for a session that cannot be placed, so nothing may stop it.
		request, _ := locate(payload, env)
		request.Leaves = toolName
		return request, nil
	}
	calls, err := tools.Live(toolName, payload, "tool_input", env)
	if err != nil || len(calls) == 0 {
		return agent.Request{}, err
	}
	agent.SetDialect(calls, shellChoice.Dialect(env))
	request, err := locate(payload, env)
	request.Calls = calls
	return request, err
}

// locate returns a request that says only where its agent belongs.
func locate(payload agent.Object, env environ.List) (agent.Request, error) {
	session, err := newSession(payload, env)
	if err != nil {
		return agent.Request{}, err
	}
	own, err := session.worktree()
	env = env.Without(projectVariable) // The hook has it, but the agent's shell does not.
	return agent.Request{Worktree: own.dir, Entered: own.entered, Evidence: own.evidence, Env: env}, err
}

// locateStart is like locate, for an agent that starts. A subagent has no record yet, so one that
// starts outside its session's directory may have a worktree of its own there, or only an inherited cwd.
func locateStart(payload agent.Object, env environ.List) (agent.Request, error) {
	request, err := locate(payload, env)
	cwd, _ := payload.Directory("cwd") // locate has checked it.
	if payload.Has("agent_id") && !paths.Contains(request.Worktree, cwd) {
		return agent.Request{}, err
	}
	return request, err
}

// An unsupportedError warns without blocking, which would make the editor
// useless everywhere to someone who only guards Claude Code.
type unsupportedError string

func (e unsupportedError) Error() string {
	return string(e) + " is not supported, so its calls are not judged"
}

func (unsupportedError) Is(target error) bool { return target == agent.ErrOtherEvent }

// A session is what a payload reveals of where its agent belongs. No
// field says so: cwd follows the agent's cd, and the project directory stays
// behind when the agent enters a worktree.
type session struct {
	cwd        string
	projectDir string
	transcript string // the main thread's, also for a subagent
	agentID    string // empty for the main thread
	pid        string // the client's
}

func newSession(payload agent.Object, env environ.List) (session, error) {
	cwd, cwdErr := payload.Directory("cwd")
	transcript, transcriptErr := payload.OptionalString("transcript_path")
	agentID, agentErr := payload.OptionalString("agent_id")
	if err := cmp.Or(cwdErr, transcriptErr, agentErr); err != nil {
		return session{}, err
	}
	if strings.Contains(agentID, "/") {
		return session{}, fmt.Errorf("agent_id is %q, want a name without a slash", agentID)
	}
	return session{cwd, env.Get(projectVariable), transcript, agentID, env.Get(processVariable)}, nil
}

// worktree returns a directory in the agent's own checkout.
func (s session) worktree() (place, error) {
	dir, err := s.subagentWorktree()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// The record's place is undocumented, and may move. A subagent's cd does
		// not last, so an isolated one still starts in the worktree made for it.
		if strings.Contains(s.cwd, subagentMark) {
			return place{s.cwd, "the subagent's cwd", true}, nil
		}
	case err != nil:
		return place{}, fmt.Errorf("find the worktree of subagent %s: %w", s.agentID, err)
	case dir != "":
		return place{dir, "the subagent's record", true}, nil
	}
	return s.directory()
}

// subagentWorktree returns the worktree that the client recorded for the
// subagent, or "" if it shares the session's.
func (s session) subagentWorktree() (string, error) {
	if s.agentID == "" {
		return "", nil
	}
	if !filepath.IsAbs(s.transcript) {
		return "", fs.ErrNotExist
	}
	path := metaPath(s.transcript, s.agentID)
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	record, err := agent.ReadObject(file, 1<<20)
	own, ownErr := record.OptionalString("worktreePath")
	inherited, inheritedErr := record.OptionalString("inheritedWorktreePath")
	if err := cmp.Or(err, ownErr, inheritedErr); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return cmp.Or(own, inherited), nil
}
