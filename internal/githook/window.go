package githook

import (
	"time"

	"github.com/wtguard/wtguard/internal/state"
)

// WriteDelay is how long after its timestamp a call may reach its transcript.
// The call that is running "git commit" need not be there yet.
const WriteDelay = time.Minute

// A Window is the time whose calls a commit answers for.
//
// It starts at the checkout's last commit, or earlier if that commit may have
// skipped the check: at the checkout's checkpoint or, until it has one, at the
// time from which the repository has been checked.
type Window struct {
	// Since is zero if all calls count.
	Since time.Time

	store             state.Dir
	gitDir, commonDir string
	opened            time.Time
}

// OpenWindow returns the window of the linked worktree in the current
// directory, given its git directory and the shared one.
func OpenWindow(store state.Dir, gitDir, commonDir string, now time.Time) (Window, error) {
	w := Window{store: store, gitDir: gitDir, commonDir: commonDir, opened: now}
	checkpoints, err := store.Checkpoints()
	if err != nil {
		return w, err
	}
	if w.Since, err = LastCommit(now); err != nil {
		return w, err
	}
	checkpoint, ok := checkpoints[gitDir]
	if !ok {
		checkpoint, ok = checkpoints[commonDir]
	}
	if ok && checkpoint.Before(w.Since) {
		w.Since = checkpoint
	}
	return w, nil
}

// Close records the check's result. After a failure the window stays open,
// whatever is committed next.
func (w Window) Close(passed bool) error {
	checkpoint := w.Since
	if settled := w.opened.Add(-WriteDelay); passed && settled.After(checkpoint) {
		checkpoint = settled
	}
	return w.store.UpdateCheckpoints(func(all map[string]time.Time) {
		all[w.gitDir] = checkpoint.UTC()
		keepFirst(all, w.commonDir, w.opened)
	})
}

// Start records that the repository's commits are checked from now on, unless they already were.
func Start(store state.Dir, commonDir string, now time.Time) error {
	return store.UpdateCheckpoints(func(all map[string]time.Time) { keepFirst(all, commonDir, now) })
}

func keepFirst(all map[string]time.Time, key string, t time.Time) {
	if _, ok := all[key]; !ok {
		all[key] = t.UTC().Truncate(time.Second) // Some transcripts have no finer times.
	}
}
