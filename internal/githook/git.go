// Package githook is git's side of the pre-commit check: it puts the check into
// the repository's hook, and finds out what a commit holds.
//
// Unlike the guard, it runs git. Git inherits the process's directory and
// environment, which is how a hook learns the index of the commit being made.
package githook

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// git returns what git prints, without the last newline.
func git(args ...string) (string, error) {
	out, err := exec.Command("git", args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimPrefix(strings.TrimSpace(string(exit.Stderr)), "fatal: "))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// LastCommit returns when "git commit" last made a commit in this checkout, or
// the zero time if its reflog knows of none.
//
// HEAD's own date would not do: a checkout, pull or rebase brings in commits
// that were made elsewhere, and runs no pre-commit hook.
func LastCommit(now time.Time) (time.Time, error) {
	log, err := git("log", "--walk-reflogs", "--ignore-missing", "--no-show-signature", "--date=unix", "--format=%gd %gs",
		"--basic-regexp", "--grep-reflog=^commit[: ]", "--max-count=20", "HEAD", "--")
	for line := range strings.Lines(log) {
		stamp, _, _ := strings.Cut(strings.TrimPrefix(line, "HEAD@{"), "}")
		// A date in the future is forged, and would hide every call.
		if seconds, err := strconv.ParseInt(stamp, 10, 64); err == nil && seconds <= now.Unix() {
			return time.Unix(seconds, 0), nil
		}
	}
	return time.Time{}, err
}
