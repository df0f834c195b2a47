package confine

import (
	"os"

	"github.com/wtguard/wtguard/internal/sandbox"
)

// disownedVariable only makes the hook refuse more, so it does no harm that anyone can set it.
const disownedVariable = "WTGUARD_HOOK_APART"

// Disown tells a hook that this process starts that the client's shell calls will not share its sandbox.
func Disown() error { return os.Setenv(disownedVariable, "1") }

// CoversShellCalls reports to a hook whether its client's shell calls run under the supervisor of the worktree.
//
// The proof is that the hook itself does. Then either the whole client is inside,
// or it has a shell prefix, which wraps its shell calls just as it wrapped the hook.
func CoversShellCalls(worktree string) bool {
	return os.Getenv(disownedVariable) == "" && sandbox.Supervised(worktree)
}
