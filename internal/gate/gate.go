// Package gate is the pre-commit check: the audit that a commit has to pass, and
// the acknowledgements by which a person lets it go ahead.
package gate

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/audit"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/state"
)

// flushDelay outlasts the tenth of a second for which a client may hold records back.
const flushDelay = 150 * time.Millisecond

// Options say how to audit.
type Options struct {
	Audit audit.Options
	// Run is [audit.Run], or a function that shows progress around it.
	Run func([]audit.Source, audit.Options) audit.Report
	// Unstaged includes the transcripts that "git commit --all" would stage.
	Unstaged bool
}

// A Gate is the audit that one commit has to pass.
type Gate struct {
	// Root is the top of the checkout.
	Root string
	// Report holds only what stops the commit.
	Report audit.Report

	store  state.Dir
	window *window // nil in a main checkout whose agent is free
}

// Open audits the calls and transcripts that a commit in the current directory answers for.
func Open(o Options) (*Gate, error) {
	layout, err := guarded.CurrentLayout()
	if err != nil {
		return nil, fmt.Errorf("find the checkout to commit in: %w", err)
	}
	g := &Gate{Root: layout.Own().Root}
	if g.store, err = state.Locate(os.Getenv); err != nil {
		return nil, err
	}
	committed, err := stagedTranscripts()
	if err != nil {
		return nil, err
	}
	if o.Unstaged {
		unstaged, err := unstagedTranscripts(g.Root)
		if err != nil {
			return nil, err
		}
		committed = append(committed, unstaged...)
	}
	if layout.Isolated() || o.guardsMain(g.Root) {
		w, err := openWindow(g.store, layout.Own().GitDir, layout.CommonDir(), time.Now())
		if err != nil {
			return nil, err
		}
		g.window = &w
		if g.Report, err = o.auditSettled(g.Root, w); err != nil {
			return nil, err
		}
	}
	g.Report.Merge(o.Run(committed, o.Audit))
	return g, g.dropSettled()
}

// guardsMain reports whether main_agent guards an agent in the main checkout at root.
func (o Options) guardsMain(root string) bool {
	a, err := guarded.Loader{Env: o.Audit.Env}.ForCommand(root, root)
	return err == nil && a.Role().GuardedInMain()
}

// Stops reports whether the commit must not go ahead.
func (g *Gate) Stops() bool { return g.Report.Failed() || g.Report.Incomplete() }

// Checkpoint records the result, so that the next check knows where to start.
func (g *Gate) Checkpoint() {
	if g.window != nil {
		// A sandboxed agent cannot write the state. An older checkpoint only widens the window.
		_ = g.window.close(!g.Stops())
	}
}

// auditSettled is like auditRecent, but gives a running client time to write.
func (o Options) auditSettled(root string, w window) (audit.Report, error) {
	if clients.Transcripts().Lagging(os.Environ()) { // The agent itself is committing.
		time.Sleep(flushDelay)
	}
	report, err := o.auditRecent(root, w)
	if err != nil || report.Failed() || !report.Incomplete() {
		return report, err
	}
	// The last record may have been half written, or its file just moved.
	time.Sleep(flushDelay)
	return o.auditRecent(root, w)
}

// auditRecent audits the calls that the agents of one worktree have made in a window.
func (o Options) auditRecent(root string, w window) (audit.Report, error) {
	sources, err := audit.Discover(root, o.Audit.Env, w.written)
	if err != nil {
		return audit.Report{}, err
	}
	o.Audit.Only, o.Audit.Since = root, w.since
	return o.Run(sources, o.Audit), nil
}

// dropSettled leaves in the report only what stops the commit.
func (g *Gate) dropSettled() error {
	r := &g.Report
	r.Notes = nil
	if !g.Stops() {
		r.Findings, r.Damage = nil, nil
		return nil
	}
	acknowledged, err := g.store.Acknowledged()
	known := func(key string) bool { _, ok := acknowledged[key]; return ok }
	r.Findings = slices.DeleteFunc(r.Findings, func(f audit.Finding) bool { return !f.Fails() || known(f.Key) })
	r.Damage = slices.DeleteFunc(r.Damage, func(d audit.Damage) bool { return !d.LosesCalls || known(damageKey(d)) })
	if err == nil {
		r.Findings, err = dropPermitted(g.store, r.Findings)
	}
	return err
}
