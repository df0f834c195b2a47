package policy

import (
	"path"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
)

const (
	sharedHooks     = "All checkouts share one set of git hooks. "
	leaveHooksHint  = "Go on without this step. To change them, ask the user."
	askForHooksHint = "Go on without them, and ask the user to run this in the main checkout."
)

// installerHint tells an agent that runs a hook installer whether its work is done already in dir.
func (j *judge) installerHint(installer, dir string) string {
	// A hook names the tool that wrote it. Any of them may say "pre-commit", but only that tool's say "pre_commit".
	mark := strings.ReplaceAll(installer, "-", "_")
	var installed []string
	entries, _ := j.disk.ReadDir(dir)
	for _, entry := range entries {
		isSpare := strings.Contains(entry.Name(), ".") // such as pre-push.sample
		text, _ := j.disk.ReadFile(path.Join(dir, entry.Name()), limits.Max.ConfigSize)
		if !isSpare && strings.Contains(strings.ToLower(string(text)), mark) {
			installed = append(installed, entry.Name())
		}
	}
	if len(installed) == 0 {
		return sharedHooks + "Those of " + installer + " are not installed. " + askForHooksHint
	}
	return sharedHooks + "Those of " + installer + " are installed already (" + strings.Join(installed, ", ") +
		"), for your worktree too. " + leaveHooksHint
}

const hooksPathKey = "core.hookspath"

// hooksPathHint is for an agent that points git at other hooks, as husky does.
func (g gitRun) hooksPathHint() string {
	config, _ := g.layout.Config()
	if dir, ok := config.Get(hooksPathKey); ok {
		return sharedHooks + "Hooks are installed already, in " + dir + ". " + leaveHooksHint
	}
	return sharedHooks + "These are not installed. " + askForHooksHint
}
