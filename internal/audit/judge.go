package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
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

// adopt makes worktrees part of the scene, and the agent's own.
func (t *task) adopt(roots []string) {
	if len(roots) > 0 {
		t.scratch, t.scene.worktrees = roots, slices.Concat(t.scene.worktrees, roots)
	}
}

// judge returns the findings of a task.
func (a *auditor) judge(t *task) []Finding {
	var findings []Finding
	for _, call := range t.Calls {
		call.Scratch = t.scratch
		for _, f := range failClosed(func() ([]policy.Finding, error) { return a.check(t, call) }) {
			f.Suggestion = "" // It is too late for one, and it repeats the command.
			findings = append(findings, Finding{
				Finding: f, File: a.sources[t.source].Name, Record: t.Record, Tool: t.Tool, Command: describe(t.Tool, call),
				Outcome: t.Outcome, Time: t.Time, Worktree: t.scene.root, Key: t.key.String(),
			})
		}
	}
	return findings
}

// failClosed turns a failure to judge a call into a finding, as the hook turns it into a refusal.
func failClosed(check func() ([]policy.Finding, error)) (findings []policy.Finding) {
	untraceable := func(reason, hint string) []policy.Finding {
		return []policy.Finding{{Rule: policy.Untraceable, Message: "cannot trace this: " + reason, Hint: hint}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			findings = untraceable(fmt.Sprint("a bug in wtguard: ", cause), "Review the call yourself, and report the bug.")
		}
	}()
	findings, err := check()
	if err != nil {
		return untraceable(err.Error(), "Repair the repository, and audit again.")
	}
	return findings
}

func (a *auditor) check(t *task, call policy.Call) ([]policy.Finding, error) {
	guard, err := a.sharedGuard(t.scene)
	if err != nil {
		return nil, err
	}
	if !guard.Isolated() {
		return nil, fmt.Errorf("%s cannot be rebuilt as a worktree of %s", t.scene.root, t.scene.main)
	}
	findings := guard.Check(call).Findings
	if !slices.ContainsFunc(findings, func(f policy.Finding) bool { return f.Target != "" }) {
		return findings, nil
	}
	// A cd into a directory that has been deleted since seems able to fail, which
	// would leave the rest of the command somewhere else.
	then := t.scene
	if then.dirs = a.lostDirs(t, guard.Explain(call).Steps); then.dirs == nil {
		return findings, nil
	}
	if guard, err = a.newGuard(then); err != nil {
		return nil, err
	}
	return guard.Check(call).Findings, nil
}

// lostDirs returns the directories of a trace that are missing today, but are
// taken to have existed: those that the transcript shows, and any in a worktree
// of the agent's that is gone as a whole.
func (a *auditor) lostDirs(t *task, steps []policy.Step) (dirs []string) {
	for _, step := range steps {
		dir := step.Dir
		if !isPath(dir) || exists(a.disk, dir) || slices.Contains(dirs, dir) {
			continue
		}
		isGoneWith := func(root string) bool { return contains(root, dir) && !exists(a.disk, root+"/.git") }
		if t.dirs.had(dir, t.number) || isGoneWith(t.scene.root) || slices.ContainsFunc(t.scratch, isGoneWith) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// describe returns what the report shows as a call's command.
func describe(tool string, call policy.Call) string {
	if call.Kind == policy.Shell || call.Kind == policy.PowerShell {
		return call.Command
	}
	return tool + " " + strings.Join(call.Paths, " ")
}
