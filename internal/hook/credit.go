package hook

import (
	"os"
	"slices"
	"time"

	"github.com/wtguard/wtguard/internal/confine"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/policy"
)

// weigh enters a call's verdict in the ruling, less what need not be traced
// because the call will be confined. It returns the verdict that counts.
func (r *ruling) weigh(a *guarded.Agent, call policy.Call, verdict policy.Verdict) policy.Verdict {
	if !slices.ContainsFunc(verdict.Findings, isUntraceable) || !willBeSupervised(a.Worktree(), call) {
		r.refuse(call, verdict.Findings)
		return verdict
	}
	call.Supervised = true
	confined := a.Judge(&call, false)
	r.refuse(call, confined.Findings)
	r.forgiven = append(r.forgiven, slices.DeleteFunc(verdict.Findings, func(f policy.Finding) bool {
		return slices.ContainsFunc(confined.Findings, func(kept policy.Finding) bool {
			return kept.Rule == f.Rule && kept.Message == f.Message
		})
	})...)
	r.supervised = append(r.supervised, call.Command)
	return confined
}

func isUntraceable(f policy.Finding) bool { return f.Rule == policy.Untraceable }

// willBeSupervised reports whether a call will run under the supervisor of the worktree.
// A shell prefix lets out a command that a used permit has left a pass for.
func willBeSupervised(worktree string, call policy.Call) bool {
	if call.Kind != policy.Shell || !confine.CoversShellCalls(worktree) {
		return false
	}
	store, err := state.Locate(os.Getenv)
	if err != nil {
		return false
	}
	hasPass, err := store.HasPass(worktree, call.Command, time.Now())
	return err == nil && !hasPass
}

// noteSupervised keeps the audit from finding fault with the untraceable calls that are let through.
func (rec recorder) noteSupervised(r ruling) {
	for _, command := range r.supervised {
		rec.try("note for the audit that this call is confined", func() (bool, error) {
			return true, rec.store.NoteSupervised(r.worktree, command, time.Now())
		})
	}
}
