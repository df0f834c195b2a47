// Package guarded decides who is guarded: it chooses the agent's worktree, and
// loads its configuration and guard. Every command gets its guard from here.
package guarded

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/diag"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// A Loader holds what a guard is made from, apart from the worktree.
type Loader struct {
	// Profile holds unless a file names another. ForceProfile puts it above the user's files.
	Profile      policy.Profile
	ForceProfile bool
	// Env is the environment that the agent's shell starts with.
	Env []string
	// Disk is the file system. Nil means this machine's.
	Disk shellparse.Disk
	// Log is told how the worktree was chosen, and which files were read. It may be nil.
	Log *diag.Logger

	session string // the client's id of the session, from a payload
}

// ForRequest returns the agent that made a tool call.
func (l Loader) ForRequest(request agent.Request) (*Agent, error) {
	l.Env, l.session = request.Env, request.Session
	a, err := l.load(request.Worktree, cmp.Or(request.Evidence, "the payload's cwd"))
	if err != nil {
		return nil, err
	}
	// Once git has pruned its record, nothing in the repository shows that it was a worktree.
	wasEntered := request.Entered && a.Role() != policy.InWorktree
	wasRemoved := !a.Isolated() && a.memory.wasRemoved(request.Worktree)
	if wasEntered || wasRemoved {
		err = checkPresent(request.Worktree)
	}
	return a, err
}

// checkPresent fails if the agent's worktree has been removed.
func checkPresent(root string) error {
	if _, err := RealDir(root); err != nil {
		return fmt.Errorf("this agent's worktree is gone (%w): stop, and tell the user", err)
	}
	return nil
}

// ForCommand returns the agent of a command that starts in dir. worktree is the value of --worktree, or "".
func (l Loader) ForCommand(worktree, dir string) (*Agent, error) {
	source := "--worktree"
	if worktree == "" {
		worktree, source = dir, "the starting directory"
	}
	worktree, err := RealDir(worktree)
	if err != nil {
		return nil, err
	}
	return l.load(worktree, source)
}

// ForSupervisor returns the agent whose worktree has this root, with all its scratch worktrees.
func (l Loader) ForSupervisor(root string) (*Agent, error) {
	const source = "the process that started the sandbox"
	a, err := l.load(root, source)
	if err != nil {
		return nil, err
	}
	if scratch := a.rememberedScratch(); len(scratch) > 0 {
		return l.load(root, source, scratch...)
	}
	return a, nil
}

// load returns the agent whose checkout contains dir. source says who or what named dir.
func (l Loader) load(dir, source string, scratch ...string) (*Agent, error) {
	l.Log.Debug("looking for the agent's worktree", "at", dir, "from", source)
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find wtguard's own binary: %w", err)
	}
	memory := newMemory()
	guard, err := policy.New(policy.Options{
		Worktree: dir, Profile: l.Profile, ForceProfile: l.ForceProfile, Scratch: scratch, Env: l.Env, Executable: self,
		Recall: memory.recall, Disk: l.Disk,
	})
	if err != nil {
		return nil, err
	}
	a := &Agent{Guard: guard, dir: dir, memory: memory, log: l.Log, session: cmp.Or(l.session, known.Session(l.Env))}
	if l.Log.Enabled() {
		a.logSetup()
	}
	return a, nil
}

// An Agent is the guard of one agent, and what is remembered of its earlier calls.
type Agent struct {
	*policy.Guard
	dir     string // where its worktree was looked for
	memory  *memory
	log     *diag.Logger
	session string
}

// Standing says why the agent is guarded, or why not.
func (a *Agent) Standing() string {
	switch a.Role() {
	case policy.InWorktree:
		return a.Worktree() + " is a linked worktree"
	case policy.InTaskFolder:
		return a.Worktree() + " is a task folder, which holds linked worktrees"
	case policy.Coordinator:
		return a.Worktree() + " is on the coordinators list"
	case policy.Contained:
		return a.Worktree() + ` is the main checkout, and main_agent is "contained"`
	case policy.WorktreeFirst:
		return a.Worktree() + ` is the main checkout, and main_agent is "worktree-first"`
	case policy.Free:
		if layout := a.Layout(); layout.Bare() {
			return bareStanding(layout)
		}
		return a.Worktree() + " is the main checkout, not a linked worktree"
	}
	return a.dir + " is in no git repository"
}

// bareStanding says why an agent that is in no isolated worktree of a bare repository is free.
func bareStanding(layout *worktree.Layout) string {
	own := layout.Own()
	if own.GitDir == layout.CommonDir() {
		return own.Root + " is in no worktree of its bare repository"
	}
	return own.Root + " stands in for the main checkout of a bare repository, because it was added as " +
		filepath.Base(own.GitDir)
}

func (a *Agent) logSetup() {
	a.log.Debug("chose the agent's worktree", "guarded", a.Isolated(), "because", a.Standing())
	for file, found := range a.ConfigFiles() {
		if found {
			a.log.Debug("read configuration", "file", file)
		} else {
			a.log.Debug("found no configuration", "file", file)
		}
	}
	a.log.Debug("chose the profile", "profile", a.Profile())
}

// Judge returns the verdict on a call, with its steps if explain is set. The
// worktrees that the agent has added count as its own. They are read only if
// they could change the verdict, and are then put in call.Scratch.
func (a *Agent) Judge(call *policy.Call, explain bool) policy.Verdict {
	judge := a.Check
	if explain {
		judge = a.Explain
	}
	verdict := judge(*call)
	if len(verdict.Findings)+len(verdict.Warnings) > 0 {
		if call.Scratch = a.rememberedScratch(); len(call.Scratch) > 0 {
			a.log.Debug("counting scratch worktrees as the agent's", "roots", call.Scratch)
			verdict = judge(*call)
		}
	}
	a.log.Debug("judged a call", "in", call.Dir, "findings", len(verdict.Findings), "warnings", len(verdict.Warnings))
	return verdict
}

// Claimant returns the name under which the worktrees that the agent adds are remembered.
func (a *Agent) Claimant() state.Claimant {
	if a.Role().GuardedInMain() {
		return state.Claimant{Root: a.Worktree(), InMain: true, Session: a.session}
	}
	return state.Claimant{Root: a.Worktree(), Holds: a.Held()}
}

// Held returns the roots of the worktrees in the agent's task folder, if it has one.
func (a *Agent) Held() (roots []string) {
	for _, member := range a.Members() {
		if root := member.Worktree(); a.Role() == policy.InTaskFolder && filepath.Dir(root) == a.Worktree() {
			roots = append(roots, root)
		}
	}
	return roots
}

// WarnOfGaps says what may go unguarded because a file cannot be used.
func (a *Agent) WarnOfGaps() {
	for _, link := range a.BrokenLinks() {
		a.log.Warn(fmt.Sprintf("the repository of %s is not guarded: %v", link.Root, link))
	}
	if err := a.memory.fault(); err != nil {
		a.log.Warn("a worktree that has lost its .git file is not guarded until this is mended: " + err.Error())
	}
	if err := a.ConfigError(); err != nil && a.Role() == policy.Free {
		a.log.Warn("an agent in the main checkout is not guarded until this is mended: " + err.Error())
	}
}

// rememberedScratch returns the worktrees that the agent added in earlier calls.
// State that cannot be read makes nothing its own.
func (a *Agent) rememberedScratch() []string {
	store, err := state.Locate(os.Getenv)
	if err != nil {
		return nil
	}
	roots, _ := store.Scratch(a.Claimant())
	return roots
}

// CurrentLayout returns the repository as seen from the current directory.
func CurrentLayout() (*worktree.Layout, error) {
	dir, err := RealDir(".")
	if err != nil {
		return nil, err
	}
	return worktree.Open(dir, nil)
}

// RealDir returns the real path of a directory, as a client would report it.
func RealDir(dir string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return "", fmt.Errorf("directory %s: %w", dir, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", dir)
	}
	if !filepath.IsAbs(dir) {
		cwd, err := os.Getwd()
		if err != nil {
			return "", fmt.Errorf("find the current directory: %w", err)
		}
		dir = cwd + "/" + dir // Join would resolve ".." before the symlinks in cwd.
	}
	return filepath.EvalSymlinks(dir)
}

// PastDir is like [RealDir], for a directory that may be gone.
func PastDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("the directory's name is empty")
	}
	if _, err := os.Stat(dir); err == nil {
		return RealDir(dir)
	}
	if !filepath.IsAbs(dir) {
		cwd, err := RealDir(".")
		if err != nil {
			return "", err
		}
		dir = filepath.Join(cwd, dir)
	}
	return worktree.OnDisk(shellparse.HostDisk{}).Resolve(filepath.Clean(dir)), nil
}
