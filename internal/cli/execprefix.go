package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/client"
	"github.com/wtguard/wtguard/internal/state"
)

// runShellPrefix runs one line of shell code for Claude Code, confined.
func runShellPrefix(code string, stderr io.Writer) int {
	shell := os.Getenv("SHELL")
	if name := filepath.Base(shell); name != "bash" && name != "zsh" {
		shell = "bash"
	}
	o := execOptions{worktree: prefixWorktree(), permitted: func(worktree string) bool {
		command, ok := client.PrefixedCommand(code)
		store, err := state.Locate(os.Getenv)
		if ok = ok && err == nil; ok {
			ok, _ = store.Redeem(worktree, command) // A pass that cannot be read is none.
		}
		return ok
	}}
	return o.run([]string{shell, "-c", code}, stderr)
}

// prefixWorktree returns a directory in the agent's checkout. The shell's own
// may have drifted into another, while the client's stays where the session is.
// Only an isolated subagent is elsewhere, and its shell never drifts.
func prefixWorktree() string {
	cwd, _ := os.Getwd()
	session, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", os.Getppid()))
	if err != nil || session == cwd || strings.Contains(cwd, "/.claude/worktrees/agent-") {
		return ""
	}
	if guard, err := newGuard(session, optionalProfile{}, os.Environ()); err == nil && !guard.Isolated() {
		return ""
	}
	return session
}
