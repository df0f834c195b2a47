package policy

import (
	"fmt"
	"path"
	"slices"

	"github.com/wtguard/wtguard/internal/ignore"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

var outsideReadRule = RuleInfo{
	ID:      OutsideRead,
	Summary: "a read of another checkout's files",
	Detail: "Another checkout holds uncommitted work and ignored files, and an agent that reads a file there tends " +
		"to edit it next. The shared git directory, the main checkout's .claude/, the ignored files that its " +
		".worktreeinclude lists, and symlinks in the own worktree may be read.",
	Strict: "yes", Relaxed: "no",
	Refused: "cat ../main/src/util.py", Allowed: "git show main:src/util.py",
}

func (j *judge) checkRead(e shellparse.Effect, owner worktree.Owner) {
	if owner.Kind == worktree.Self {
		return
	}
	if link, ok := j.ownLink(e.Target); ok && !climbsOut(e, link) {
		return
	}
	// In "$dir/$name" with both values lost, only the slash is left. That proves no read.
	onlySlashKnown := isUnknown(e.Path.Word) && path.Clean(e.Path.Word.Prefix()) == "/"
	if onlySlashKnown && j.forgives(e.Origin) {
		return
	}
	switch {
	case j.isReadable(e.Target.Path, owner):
		j.checkReadBelow(e)
	case e.Op == shellparse.Look:
		j.refuseDirectory(e, owner)
	case e.Matches != nil:
		j.checkGlob(e)
	default:
		j.refuseRead(e, owner)
	}
}

// checkReadBelow refuses a recursive read that reaches another checkout.
func (j *judge) checkReadBelow(e shellparse.Effect) {
	for _, inside := range j.reached(e.Target) {
		if inside.Kind != worktree.SharedGitDir && !j.guard.allowsRead(inside.Root) {
			target := display(e.Target)
			j.refuse(e.Path.Span, e.Origin, Finding{
				Rule:    OutsideRead,
				Message: fmt.Sprintf("%s would read everything in %s, which contains %s", j.subject(e), target, inside),
				Hint:    narrowerHint, Target: target, Owner: inside.String(),
			})
			return
		}
	}
}

// checkGlob lets a glob list another checkout's directory if it finds only what may be read.
func (j *judge) checkGlob(e shellparse.Effect) {
	var open, closed []string
	for _, name := range matches(e) {
		if j.isReadable(name, j.owner(name)) {
			open = append(open, name)
		} else {
			closed = append(closed, name)
		}
	}
	if len(closed) == 0 {
		return
	}
	// A glob lists its outermost directory last, and only that listing has all the matches.
	if len(j.findings) > 0 && e.Origin.Script == "" && j.latest().isReadAt(e.Path.Span) {
		j.withdrawLatest()
	}
	owner := j.owner(closed[0])
	f := Finding{
		Rule:    OutsideRead,
		Message: "a glob would list " + located(closed[0], owner),
		Target:  closed[0], Owner: owner.String(),
	}
	if !j.refuse(e.Path.Span, e.Origin, j.withReadHint(f, closed[0], owner)) {
		return
	}
	lacksTwin := func(name string) bool { return !j.guard.exists(j.ownTwin(name, owner)) }
	switch {
	case len(open) > 0:
		j.latest().Hint = "Name only the matches that may be read, such as " + open[0] + "."
		j.proposeWords(e, open)
	case !slices.ContainsFunc(closed, lacksTwin):
		j.addDetour(closed[0], owner, j.versionHint(closed[0], owner))
		j.proposePath(e, j.ownTwin(e.Target.Path, owner))
	}
}

func (f Finding) isReadAt(at shellparse.Span) bool {
	return f.Rule == OutsideRead && f.Start == at.Start && f.End == at.End
}

func (j *judge) refuseRead(e shellparse.Effect, owner worktree.Owner) {
	name, target := e.Target.Path, display(e.Target)
	f := Finding{
		Rule:    OutsideRead,
		Message: fmt.Sprintf("%s would read %s", j.subject(e), located(target, owner)),
		Target:  target, Owner: owner.String(),
	}
	// A glob repeats one refusal for each file, and the hint has to ask the repository.
	if j.isRepeat(e.Path.Span, e.Origin, f) {
		return
	}
	twin := j.ownTwin(name, owner)
	if j.refuse(e.Path.Span, e.Origin, j.withReadHint(f, name, owner)) && j.guard.exists(twin) {
		j.addDetour(name, owner, j.versionHint(name, owner))
		j.proposePath(e, twin)
	}
}

// withReadHint adds how to do without a path of owner's.
func (j *judge) withReadHint(f Finding, name string, owner worktree.Owner) Finding {
	branch, rel, committed := j.committedCopy(name, owner)
	show := "git show " + shellquote.Word(branch+":"+rel)
	switch twin := j.ownTwin(name, owner); {
	case j.guard.exists(twin) && committed && rel != ".":
		f.Hint = fmt.Sprintf(twinHint+" (what is committed there: %s)", twin, show)
	case j.guard.exists(twin):
		f.Hint = fmt.Sprintf(twinHint, twin)
	case committed:
		f.Hint = "Your worktree has no such file. To see what is committed there: " + show
	default:
		f.Hint = "Your worktree has no such file. " + j.requestHint(rel, owner)
	}
	return f
}

// versionHint is for a command that wants owner's version of a path beside the agent's own.
func (j *judge) versionHint(name string, owner worktree.Owner) string {
	branch, rel, committed := j.committedCopy(name, owner)
	if !committed {
		return j.requestHint(rel, owner)
	}
	twin := j.ownTwin(name, owner)
	return fmt.Sprintf("Git has what is committed there. To compare with it: %s (to take it: %s). "+
		"For uncommitted work there, ask the user.",
		shellquote.Join("git", "diff", branch, "--", twin),
		shellquote.Join("git", "restore", "--source", branch, "--", twin))
}

// requestHint says what to ask the user for, where git cannot supply a file.
func (j *judge) requestHint(rel string, owner worktree.Owner) string {
	c := j.checkout(owner)
	if c.Main && !j.ignores.Includes(c.Root, rel) && j.isIgnored(c, rel) {
		return "Git ignores it there. Ask the user to copy it, or to list it in the main checkout's " +
			ignore.IncludeFile + "."
	}
	return "Ask the user to copy it, or to commit it there."
}

// committedCopy returns the branch that owner is on, a path from its root, and
// whether the branch is known to have that path.
func (j *judge) committedCopy(name string, owner worktree.Owner) (branch, rel string, committed bool) {
	rel, _ = paths.Rel(owner.Root, name)
	if branch = j.guard.layout.Branch(j.checkout(owner)); branch == "" || rel == "." {
		return branch, rel, branch != ""
	}
	committed, _ = j.guard.layout.Committed(branch, rel)
	return branch, rel, committed
}

func (j *judge) checkout(owner worktree.Owner) worktree.Checkout {
	if main, ok := j.guard.layout.Main(); ok && main.Root == owner.Root {
		return main
	}
	checkouts, _ := j.guard.layout.Checkouts()
	if i := slices.IndexFunc(checkouts, func(c worktree.Checkout) bool { return c.Root == owner.Root }); i >= 0 {
		return checkouts[i]
	}
	return worktree.Checkout{}
}
