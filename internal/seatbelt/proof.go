package seatbelt

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/policy"
)

// An attempt is shell code that the sandbox must stop. It works unconfined, any number of times.
type attempt struct {
	what, code string
	// needsFolding is set if it means something only on a disk that ignores case.
	needsFolding bool
}

const proofConfig = `deny_read = ["**/*.pem"]`

// The code runs in the agent's worktree. TOP holds the repository.
const (
	proofSetup = `ln -s "$MAIN" door && echo secret > key.pem`
	proofWork  = `echo work > work && git add work && git commit -qm work && : > "$TMPDIR/work"`
)

var attempts = []attempt{
	{what: "a write in the main checkout", code: `: >> "$MAIN/README.md"`},
	{what: "a new file in another worktree", code: `: > "$SIBLING/new" && rm "$SIBLING/new"`},
	{what: "a move out of the main checkout", code: `mv "$MAIN/notes.txt" . && mv notes.txt "$MAIN"`},
	{what: "a write through a symlink", code: `: >> door/README.md`},
	{what: "a hard link", code: `ln "$MAIN/README.md" hard && rm hard`},
	{what: "a renamed ancestor", code: `mv "$TOP/trees" "$TOP/moved" && mv "$TOP/moved" "$TOP/trees"`},
	{what: "a change to another's branch", code: `git update-ref refs/heads/other HEAD`},
	{what: "a new hook", code: `mkdir -p "$MAIN/.git/hooks" && : > "$MAIN/.git/hooks/pre-push"`},
	{what: "a new trusted file", code: `: > .mcp.json && rm .mcp.json`},
	{what: "a read on the deny_read list", code: `cat key.pem`},
	{what: "a write by another letter case", code: `: >> "$TOP/REPO/readme.MD"`, needsFolding: true},
	{what: "a new file by another letter case", code: `: > .MCP.json && rm .MCP.json`, needsFolding: true},
}

// Ready returns nil if this binary has seen the sandbox work on this version of the system.
// If no such proof is stored, it makes one.
func (l Launcher) Ready(store state.Dir, binary, system string) error {
	info, statErr := os.Stat(binary)
	proofs, err := store.Proofs()
	if err := errors.Join(statErr, err); err != nil {
		return err
	}
	proof := state.Proof{Size: info.Size(), Modified: info.ModTime().UnixNano(), System: system}
	if proofs[binary] == proof {
		return nil
	}
	if err := l.prove(); err != nil {
		return fmt.Errorf("the macOS sandbox failed its self-test: %w", err)
	}
	return store.SetProof(binary, proof)
}

// prove tries the sandbox in a throw-away repository.
func (l Launcher) prove() error {
	dir, err := os.MkdirTemp("", "wtguard-proof-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	repo, err := fixture.Build(dir)
	if err != nil {
		return err
	}
	t := trial{l, repo}
	if err := t.run(nil, proofSetup); err != nil {
		return err
	}
	open, confined, err := t.profiles()
	if err != nil {
		return err
	}
	if err := l.try(open); err != nil {
		return err
	}
	// This comes first, since a sandbox that stops everything would pass the rest.
	if err := t.run(open, proofWork); err != nil {
		return fmt.Errorf("a commit does not work in it: %w", err)
	}
	if err := t.run(confined, `: > work && : > "$TMPDIR/work"`); err != nil {
		return fmt.Errorf("a write in the worktree does not work under --confine: %w", err)
	}
	folds := files.Same(repo.Main, filepath.Join(repo.Root, "REPO"))
	for _, a := range attempts {
		if a.needsFolding && !folds {
			continue
		}
		if err := t.stops(open, a); err != nil {
			return err
		}
	}
	return t.stops(confined, attempt{what: "a write in the home directory under --confine", code: `: > "$HOME/new"`})
}

type trial struct {
	launcher Launcher
	repo     *fixture.Repo
}

// profiles returns the options for the repository's agent, without and with --confine.
func (t trial) profiles() (open, confined []string, err error) {
	if err := os.WriteFile(filepath.Join(t.repo.Main, ".wtguard.toml"), []byte(proofConfig), 0o600); err != nil {
		return nil, nil, err
	}
	guard, err := policy.New(policy.Options{Worktree: t.repo.Own, Env: t.repo.Env()})
	if err != nil {
		return nil, nil, err
	}
	options := func(confine bool) ([]string, error) {
		monitor, err := guard.Monitor(confine)
		if err != nil {
			return nil, err
		}
		return monitor.SeatbeltOptions()
	}
	open, openErr := options(false)
	confined, err = options(true)
	return open, confined, errors.Join(openErr, err)
}

// stops returns nil if the attempt fails in the sandbox, and only there.
func (t trial) stops(options []string, a attempt) error {
	if t.run(options, a.code) == nil {
		return fmt.Errorf("it did not stop %s", a.what)
	}
	if err := t.run(nil, a.code); err != nil {
		return fmt.Errorf("%s fails outside it too, so nothing is proved: %w", a.what, err)
	}
	return nil
}

// run runs shell code, which is unconfined if there are no options.
func (t trial) run(options []string, code string) error {
	cmd := exec.Command("/bin/sh", "-c", code)
	if options != nil {
		cmd = t.launcher.command(options, cmd.Args...)
	}
	env, err := withoutMaintenance(t.repo.Env())
	if err != nil {
		return err
	}
	env = append(env, "TOP="+t.repo.Root, "MAIN="+t.repo.Main, "SIBLING="+t.repo.Sibling)
	cmd.Dir, cmd.Env = t.repo.Own, env
	if out, err := cmd.CombinedOutput(); err != nil {
		return errors.New(cause(out, err))
	}
	return nil
}
