package audit

import (
	"os"
	"slices"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
)

// byMainAgent returns the site of an agent in a main checkout if main_agent guards it, and otherwise s.
func (a *auditor) byMainAgent(s site) site {
	if s.standing != notIsolated {
		return s
	}
	guard, err := policy.New(policy.Options{Worktree: s.root, Env: agentEnv(a.Env, scene{}), Disk: a.disk})
	if err != nil || !guard.Role().GuardedInMain() {
		return s
	}
	s, _ = a.onDisk(guard.Worktree()) // The guard has just read this layout.
	s.standing, s.inMain = present, true
	return s
}

// added holds the roots of the worktrees that an agent added, by shared git directory.
type added map[string][]string

// joinSession makes the history know every worktree that its session added. An
// agent in the main checkout shares those with its subagents, whose transcripts are apart.
func (h *history) joinSession() {
	files := clients.Transcripts().Session(h.path)
	h.path = ""
	all, _ := h.sessions.get(files[0], func() (added, int, error) {
		all := added{}
		for _, file := range files {
			all.merge(h.addedIn(file))
		}
		return all, len(files[0]), nil
	})
	h.scratch.merge(all)
}

func (a added) merge(more added) {
	for common, roots := range more {
		a[common] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a[common], roots))))
	}
}

// addedIn returns what the calls of one transcript added. One that cannot be read makes nothing the agent's.
func (a *auditor) addedIn(path string) added {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	h := a.newHistory("")
	_, _ = clients.Transcripts().Read(file, path, transcript.Handler{Call: func(c transcript.Call) { h.next(c) }})
	return h.scratch
}
