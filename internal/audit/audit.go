// Package audit replays the calls in agent transcripts through the policy, to
// tell afterwards whether an agent left its worktree. It runs none of them.
package audit

import (
	"time"

	"github.com/wtguard/wtguard/policy"
)

// Options selects the calls to judge, and says how. The zero value judges them
// all under the strict profile.
type Options struct {
	Profile policy.Profile
	// Worktree and Main are the absolute roots of the agent's checkout and of
	// the main one, as the transcripts spell them. They need not exist. If
	// empty, they are worked out.
	Worktree, Main string
	// Only, if set, selects the calls of the agent whose worktree has this root.
	Only string
	// Since, if set, leaves out earlier calls. One without a time is kept.
	Since time.Time
	// Env is the auditor's environment, as "NAME=value". Only what describes the
	// machine, such as HOME and PATH, is taken to have been the agent's too.
	Env []string
	// Progress, if set, is told how many bytes have been read in all. It is not
	// called concurrently.
	Progress func(bytes int64)
}

// Run audits the sources. What cannot be read is in the report's Damage.
func Run(sources []Source, opts Options) Report {
	var r Report
	for _, s := range sources {
		r.Damage = append(r.Damage, Damage{File: s.Name, Reason: "not read", LosesCalls: true})
	}
	return r
}
