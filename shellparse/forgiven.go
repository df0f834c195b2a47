package shellparse

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/limits"
)

// Forgiven code is what [Config.Forgiven] vouches for. It is traced in pieces,
// each on an allowance of its own, and a piece that passes a limit is summed up.
const (
	maxForgivenSteps  = 200_000 // all pieces together; from then on calls are summed up untraced
	maxCommittedSteps = 24_000  // one function or statement of a project's script
	maxToolSteps      = 20_000  // one installed script
	maxInstalledSteps = 3_000   // one function of an installed script
	minForgivenSteps  = 300     // the least that a piece is started with
)

// A passage is a piece of forgiven code: a run of statements at the top of a
// script, one of those or of the statements among the user's own, or the body of a function.
type passage struct {
	kind  passageKind
	stmts []*syntax.Stmt
}

type passageKind uint8

const (
	oneStatement passageKind = iota
	functionBody
	topOfScript
)

// forgiving reports whether the code being traced is forgiven.
func (t *tracer) forgiving() bool { return t.allowance != nil }

// isForgiven reports whether stmts, which follow each other in the current source, are forgiven.
func (t *tracer) isForgiven(stmts ...*syntax.Stmt) bool {
	switch origin := t.src.origin; {
	case t.Forgiven == nil || origin.Script == "" || len(stmts) == 0:
		return false
	case t.src.installed:
		return true
	case !t.src.isScript:
		return memo(t.authors, authorKey{origin: origin}, func() bool { return t.Forgiven(origin) })
	}
	first, last := stmts[0], stmts[len(stmts)-1]
	origin := Origin{Script: t.src.origin.Script, Line: int(first.Pos().Line()), Fresh: t.src.origin.Fresh}
	return memo(t.authors, authorKey{origin, first, last}, func() bool {
		start, _ := t.src.extent(first)
		_, end := t.src.extent(last)
		for node := range syntax.Preorder(last) { // A heredoc's text may come after the end.
			if redirect, ok := node.(*syntax.Redirect); ok {
				_, after := t.src.extent(redirect)
				end = max(end, after)
			}
		}
		origin.Statement, origin.Rest = t.src.lines(start, end)
		return t.Forgiven(origin)
	})
}

type authorKey struct {
	origin      Origin
	first, last *syntax.Stmt
}

// statement traces stmt, and charges the work to whoever wrote it.
func (t *tracer) statement(stmt *syntax.Stmt, s *state) flow {
	run := func(s *state) flow { return t.execute(stmt, s) }
	switch {
	case t.forgiving() && t.stmt != nil: // It is part of the passage in progress.
		return t.execute(stmt, s)
	case t.isForgiven(stmt):
		p := passage{oneStatement, []*syntax.Stmt{stmt}}
		if t.call != nil && t.call.function.body[0] == stmt {
			p.kind = functionBody
		}
		return t.forgive(p, s, run)
	case t.forgiving():
		return t.unforgiven(stmt, s, run)
	}
	return t.execute(stmt, s)
}

// unforgiven traces the user's own statement in the midst of forgiven code. A
// limit that it passes is reported here, so that no passage takes it for its own.
func (t *tracer) unforgiven(stmt *syntax.Stmt, s *state, run func(*state) flow) (out flow) {
	failed := t.limited(maxScriptSteps, func() {
		t.allowance = nil
		out = run(s.clone())
	})
	if failed == nil {
		return out
	}
	t.refuse(t.span(stmt), failed)
	return s.finish(MayFail)
}

// refuse reports a failure as one of the command itself, which nothing forgives.
func (t *tracer) refuse(at Span, f *failure) {
	t.problems++
	t.Handler.Problem(Problem{Cause: f.cause, Span: at, Reason: f.reason})
}

// forgive traces a function's body or a statement with run or, past its allowance, sums it up.
func (t *tracer) forgive(p passage, s *state, run func(*state) flow) (out flow) {
	share := t.share(p.kind)
	// A statement is still tried when calls are not: most are short, and may move or assign.
	if share >= minForgivenSteps || p.kind == oneStatement && !t.isSpent() {
		own := min(max(share, minForgivenSteps), maxCommittedSteps)
		if t.try(own, t.forgivenSteps+share, flow{s}, func(in flow) { out = run(in[0]) }) {
			return out
		}
	}
	return t.sumUp(p, s)
}

// countForgiven returns how many statements at the start of stmts are forgiven lines of a script.
func (t *tracer) countForgiven(stmts []*syntax.Stmt) (n int) {
	for t.src.isScript && n < len(stmts) && t.isForgiven(stmts[n]) {
		n++
	}
	return n
}

// forgiveTop traces the first n of stmts, which stand at the top of a script. When
// their share is used up, it sums up the rest of them.
func (t *tracer) forgiveTop(stmts []*syntax.Stmt, n int, in flow) flow {
	share := t.share(topOfScript)
	reserve := t.forgivenSteps + share
	end := reserve + share/4 // Short statements may go on after calls have stopped.
	for ; n > 0; stmts, n = stmts[1:], n-1 {
		var out flow
		run := func(in flow) { out = t.first(stmts, in) }
		if t.forgivenSteps >= end || !t.try(maxCommittedSteps, reserve, in, run) {
			return t.each(in, func(s *state) flow { return t.sumUp(passage{topOfScript, stmts[:n]}, s) })
		}
		in = out
	}
	return in
}

// share returns the work that a passage may do together with those that it starts.
// It is at most half of what its caller has in reserve, so that some is left for the next.
func (t *tracer) share(kind passageKind) int {
	share := (t.reserve - t.forgivenSteps) / 2
	switch {
	case kind == functionBody && t.src.installed:
		return min(share, maxInstalledSteps)
	case kind == functionBody:
		return min(share, maxCommittedSteps)
	case t.src.installed:
		return min(share, maxToolSteps)
	}
	return share
}

// isSpent reports whether forgiven code has gone so far past its reserve that
// none is started any more, and the user pays for summing it up.
func (t *tracer) isSpent() bool { return t.forgivenSteps >= 2*maxForgivenSteps }

// try calls run on a copy of in, and reports whether it stayed within all limits.
// If not, the states of in may have the symlinks that it made.
func (t *tracer) try(steps, reserve int, in flow, run func(flow)) bool {
	jobs, links := len(t.jobs), len(t.links)
	copies := make(flow, len(in))
	for i, s := range in {
		copies[i] = s.clone()
	}
	if t.allowing(steps, reserve, func() { run(copies) }) == nil {
		return true
	}
	t.jobs = t.jobs[:jobs]
	for _, link := range t.links[links:] {
		for _, s := range in {
			s.files = s.files.join(t, s.files.put(link.path, leaf(form{kind: linkForm, text: link.text})))
		}
	}
	return false
}

// allowing calls run on an allowance of steps, and returns a failure if that passed a limit.
func (t *tracer) allowing(steps, reserve int, run func()) *failure {
	return t.limited(t.budget, func() {
		t.allowance, t.reserve = &steps, reserve
		run()
	})
}

// script traces src, the content of a file, and returns a failure if the user's code in it passed a limit.
func (t *tracer) script(src *source, s *state) (out flow, failed *failure) {
	if t.Forgiven != nil && !src.origin.Fresh {
		// A file is parsed only once, so that is charged to nobody.
		src.dialect = s.dialect()
		before := t.forgivenSteps
		failed = t.allowing(2*maxForgivenSteps, t.reserve, func() { src.code = t.parseText(src) })
		if t.forgivenSteps = before; failed != nil {
			return nil, failed
		}
	}
	failed = t.limited(maxScriptSteps, func() {
		t.src, t.stmt, t.allowance = src, nil, nil
		isWhole := src.code != nil && src.code.err == nil
		if t.scripts > limits.Max.ScriptDepth && isWhole && t.isForgiven(src.code.stmts...) {
			out = t.sumUp(passage{topOfScript, src.code.stmts}, s)
		} else {
			out = t.run(src, s)
		}
	})
	return out, failed
}

// tooDeep reports calls or scripts that are nested past a limit. In forgiven code,
// where a report would count for nothing, it has the passage summed up.
func (t *tracer) tooDeep(at Span, limit int, what string) {
	if t.forgiving() {
		exceed(limit, what)
	}
	t.fail(at, overLimit(limit, what))
}

// isRunning reports whether a call of f is in progress.
func (t *tracer) isRunning(f *function) bool {
	for call := t.call; call != nil; call = call.caller {
		if call.function == f {
			return true
		}
	}
	return false
}

// isForgivenFunction reports whether all of f is forgiven.
func (t *tracer) isForgivenFunction(f *function) bool {
	defer func(was *source) { t.src = was }(t.src)
	t.src = f.src
	return t.isForgiven(f.body...)
}
