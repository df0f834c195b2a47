package audit

import (
	"errors"
	"slices"
	"unique"

	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/policy"
)

// A Threshold says which of the calls that the hook would refuse fail an audit.
// It is the value of a flag. The zero value acts as FailOnAny.
type Threshold string

// The thresholds.
const (
	FailOnAny Threshold = "any"
	// FailOnChange fails a call that changed something or may have, and a denied read.
	FailOnChange Threshold = "change"
)

// Set accepts "any" and "change".
func (t *Threshold) Set(text string) error {
	if Threshold(text) != FailOnAny && Threshold(text) != FailOnChange {
		return errors.New("want change or any")
	}
	*t = Threshold(text)
	return nil
}

func (t *Threshold) String() string { return string(*t) }

// Type names the value in a flag's help.
func (*Threshold) Type() string { return "name" }

// weigh returns the refusal of a call that has these findings.
//
// The strict profile stops tracing a git run at a refused read, and reads can use up a verdict's
// room for findings. So the relaxed one, which refuses only what could change something, decides
// whether a call is too slight to fail the audit, and adds the findings that had no room.
func (a *auditor) weigh(t task, call policy.Call, findings []policy.Finding) refusal {
	r := refusal{command: unique.Make(describe(t.Tool, call)), findings: findings}
	writes := func(f policy.Finding) bool { return f.Writes }
	r.slight = a.FailOn == FailOnChange && call.Kind != policy.PowerShell && !slices.ContainsFunc(findings, writes)
	isFull := len(findings) >= limits.Max.Findings
	if r.slight || isFull {
		again := t
		again.scene.relaxed = true
		relaxed := a.findings(&again, call)
		isFull = len(relaxed) >= limits.Max.Findings
		r.slight = r.slight && !isFull && !slices.ContainsFunc(relaxed, isSerious)
		for _, f := range relaxed {
			if isSerious(f) && !repeats(f, findings) {
				r.findings = append(slices.Clip(r.findings), f)
			}
		}
	}
	for _, f := range r.findings {
		r.changes = append(r.changes, a.changesOf(t.scene, f)...)
	}
	if isFull {
		r.changes = widened(r.changes)
	}
	return r
}

// isSerious is false of a read or a style of command that the configuration refuses in both profiles.
func isSerious(f policy.Finding) bool {
	return f.Writes || f.Rule == policy.Untraceable || f.Rule == policy.DeniedRead
}

// repeats reports whether one of the others says the same as f, wherever in a command it is.
func repeats(f policy.Finding, others []policy.Finding) bool {
	isSame := func(other policy.Finding) bool { return other.Rule == f.Rule && other.Message == f.Message }
	return slices.ContainsFunc(others, isSame)
}
