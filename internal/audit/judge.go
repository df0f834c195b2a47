package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/shellparse"
)

// A task is one recorded call, with all that it takes to judge it on any core.
type task struct {
	transcript.Call
	scene scene
	// scratch holds the roots of the worktrees that the agent added.
	scratch []string
	// number is the call's place in dirs.
	number int
	dirs   *dirLog

	key    key
	source int
}

// judge enters in the ledger what a task's calls would be refused for.
func (a *auditor) judge(t *task) {
	var refusals []refusal
	for _, call := range t.Calls {
		call.Scratch = t.scratch
		if t.scene.pool != (pool{}) {
			a.addSiblings(&t.scene, call)
		}
		findings := a.findings(t, call)
		if len(findings) > 0 && a.wasSupervised(t, call) {
			call.Supervised = true
			findings = a.findings(t, call)
		}
		if len(findings) > 0 {
			refusals = append(refusals, a.weigh(*t, call, findings))
		}
	}
	if refusals != nil {
		a.ledger.addRefusals(t, refusals)
	}
}

// wasSupervised reports whether the hook recorded that a call was to run under the
// supervisor. No transcript shows that, and a record that cannot be read excuses nothing.
func (a *auditor) wasSupervised(t *task, call policy.Call) bool {
	calls, _ := a.supervised.get(t.scene.root, func() (state.Supervised, int, error) {
		store, err := state.Locate(environ.List(a.Env).Get)
		if err != nil {
			return nil, 0, err
		}
		calls, err := store.Supervised(t.scene.root)
		return calls, len(calls) * entrySize, err
	})
	return len(calls) > 0 && calls.Has(call.Command, t.Time)
}

// findings returns what one of a task's calls would be refused for.
func (a *auditor) findings(t *task, call policy.Call) []policy.Finding {
	return failClosed(func() ([]policy.Finding, error) { return a.check(t, call) })
}

// A refusal shares its text with those of the same command, as a long audit keeps many.
type refusal struct {
	command  unique.Handle[string]
	findings []policy.Finding
	changes  []change
	// slight is set if they do not reach the audit's threshold.
	slight bool
}

// failClosed turns a failure to judge a call into a finding, as the hook turns it into a refusal.
func failClosed(check func() ([]policy.Finding, error)) (findings []policy.Finding) {
	untraceable := func(reason, hint string) []policy.Finding {
		return []policy.Finding{{Rule: policy.Untraceable, Message: "cannot trace this: " + reason, Hint: hint}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			const hint = "Review the call yourself, and report the bug."
			findings = untraceable(fmt.Sprint("a bug in wtguard: ", cause), hint)
		}
	}()
	findings, err := check()
	if err != nil {
		return untraceable(err.Error(), "Repair the repository, and audit again.")
	}
	return findings
}

// A verdict is the judgement of a call by the disk alone.
type verdict struct {
	findings []policy.Finding
	// missing holds the directories that a call with findings enters, and today's disk lacks.
	missing []string
}

type verdictKey struct {
	scene                        sceneKey
	kind                         policy.CallKind
	dialect                      shellparse.Dialect
	supervised                   bool
	dir, command, paths, scratch string
}

func (a *auditor) check(t *task, call policy.Call) ([]policy.Finding, error) {
	files, scratch := strings.Join(call.Paths, "\x00\x00"), strings.Join(call.Scratch, "\x00")
	key := verdictKey{t.scene.key(), call.Kind, call.Dialect, call.Supervised, call.Dir, call.Command, files, scratch}
	v, err := a.verdicts.get(key, func() (verdict, int, error) {
		v, err := a.trace(t.scene, call)
		return v, len(key.command) + len(key.paths) + len(v.findings)*entrySize, err
	})
	// A cd into a directory that has been deleted since seems able to fail, which
	// would leave the rest of the command somewhere else.
	then := t.scene
	for _, dir := range v.missing {
		if a.existed(t, dir) {
			then.dirs = append(slices.Clip(then.dirs), dir)
		}
	}
	if len(then.dirs) == len(t.scene.dirs) {
		return v.findings, err
	}
	guard, err := a.sharedGuard(then)
	if err != nil {
		return nil, err
	}
	return guard.Check(call).Findings, nil
}

func (a *auditor) trace(s scene, call policy.Call) (verdict, error) {
	guard, err := a.sharedGuard(s)
	if err != nil {
		return verdict{}, err
	}
	if !guard.Isolated() && !guard.Coordinates() && !s.inMain {
		return verdict{}, fmt.Errorf("%s cannot be rebuilt as a worktree of %s", s.root, s.main)
	}
	// The steps show the directories that a call enters. Most calls stay where they start.
	judge := guard.Check
	if mentions(call, "cd", "pushd") || !exists(a.disk, cmp.Or(call.Dir, s.root)) {
		judge = guard.Explain
	}
	result := judge(call)
	v := verdict{findings: result.Findings}
	if !slices.ContainsFunc(v.findings, func(f policy.Finding) bool { return f.Target != "" }) {
		return v, nil
	}
	for _, step := range result.Steps {
		if isPath(step.Dir) && !exists(a.disk, step.Dir) && !slices.Contains(v.missing, step.Dir) {
			v.missing = append(v.missing, step.Dir)
		}
	}
	return v, nil
}

// mentions reports whether a command holds any of the texts. It only picks the commands that are worth a trace.
func mentions(call policy.Call, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(call.Command, text) })
}

// existed reports whether a directory that is missing today is taken to have been
// there for a call: the transcript shows it, or it lies in a worktree of the
// agent's that is gone as a whole.
func (a *auditor) existed(t *task, dir string) bool {
	isGoneWith := func(root string) bool { return paths.Contains(root, dir) && !exists(a.disk, root+"/.git") }
	return t.dirs.had(dir, t.number) || isGoneWith(t.scene.root) || slices.ContainsFunc(t.scratch, isGoneWith)
}

// describe returns what the report shows as a call's command.
func describe(tool string, call policy.Call) string {
	if len(call.Paths) == 0 {
		return call.Command
	}
	return tool + " " + strings.Join(call.Paths, " ")
}
