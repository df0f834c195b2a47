package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// Effect implements [shellparse.Handler].
func (j *judge) Effect(e shellparse.Effect) {
	if e.Op == shellparse.Work && j.running != nil {
		j.running.works = true
	}
	j.checkDeniedRead(e)
	checksRead := e.Op == shellparse.Look && j.guard.Profile() == Strict || e.Op == shellparse.Read && j.guard.level(OutsideRead) != levelOff
	if !e.Op.Changes() && !checksRead && !j.explains {
		return
	}
	// A relative word is taken for a path only if its directory exists.
	if e.Op == shellparse.Mention && !e.Path.Word.IsAbs() && e.Target.Missing > 1 {
		return
	}
	owner := j.owner(e.Target.Path)
	if j.explains && (e.Op != shellparse.Mention || e.Target.Missing == 0 || owner.Protected()) {
		j.noteEffect(e, owner)
	}
	switch {
	case e.Op.Changes():
		j.checkChange(e, owner)
	case checksRead:
		j.checkRead(e, owner)
	}
}

func action(op shellparse.Op) string {
	return [...]string{
		shellparse.Read: "read", shellparse.Write: "write", shellparse.Alter: "create or change",
		shellparse.Replace: "remove or replace", shellparse.Mention: "may write",
		shellparse.Look: "run in", shellparse.Work: "may write in",
	}[op]
}

// display returns the target as messages show it.
func display(t shellparse.Target) string {
	if t.Below == "" || t.Below == shellparse.Below {
		return t.Path
	}
	return path.Join(t.Path, t.Below.String())
}

// subject returns who has the effect, for the start of a message.
func (j *judge) subject(e shellparse.Effect) string {
	switch {
	case e.Program != "":
		return e.Program
	case j.call.Kind == Shell:
		return "the shell"
	}
	return "this call"
}

// reached returns a protected owner that lies within a recursive target.
func (j *judge) reached(t shellparse.Target, counts func(worktree.Owner) bool) (worktree.Owner, bool) {
	if t.Below != "" {
		for _, owner := range j.beneath(t.Path) {
			// On a disk that ignores case, the root may be spelled in another way.
			if counts(owner) && (t.Reaches(owner.Root) || !contains(t.Path, owner.Root)) {
				return owner, true
			}
		}
	}
	return worktree.Owner{}, false
}

func (j *judge) checkChange(e shellparse.Effect, owner worktree.Owner) {
	g := j.guard
	if rule, ok := j.checkOwner(e, owner); ok && g.level(rule) == levelDeny {
		return
	}
	if e.Op != shellparse.Work {
		j.checkTrusted(e, owner)
		j.noteAnchors(e)
	}
	if e.Op != shellparse.Mention && e.Target.Missing > 0 && owner.Kind != worktree.Self {
		j.checkCoordinator(e.Path.Span, e.Origin, e.Target.Path)
	}
	if e.Op == shellparse.Write && e.Target.Missing == 0 && e.Target.Below == "" && !g.allowsWrite(e.Target.Path) {
		j.checkHardLink(e)
	}
}

// checkOwner reports a change to what is not the agent's, and returns the rule that it breaks.
func (j *judge) checkOwner(e shellparse.Effect, owner worktree.Owner) (Rule, bool) {
	g := j.guard
	if j.checkProtected(e) && g.level(OutsideWrite) == levelDeny {
		return OutsideWrite, true
	}
	if owner.Protected() && !g.allowsWrite(e.Target.Path) {
		return j.refuseChange(e, owner), true
	}
	inside, ok := j.reached(e.Target, func(o worktree.Owner) bool { return o.Protected() && !g.allowsWrite(o.Root) })
	if ok {
		j.refuse(e.Path.Span, e.Origin, Finding{
			Rule:    OutsideWrite,
			Message: fmt.Sprintf("%s would change everything in %s, which contains %s", j.subject(e), display(e.Target), inside),
			Hint:    "Name only directories that hold no other checkout.",
			Target:  e.Target.Path, Owner: inside.String(), Writes: true,
		})
	}
	return OutsideWrite, ok
}

func (j *judge) refuseChange(e shellparse.Effect, owner worktree.Owner) Rule {
	if e.Op == shellparse.Work {
		j.refuseDirectory(e, owner)
		return WorkingDirectory
	}
	target := display(e.Target)
	f := Finding{Rule: OutsideWrite, Target: target, Owner: owner.String(), Writes: true}
	verb := [...]string{
		shellparse.Write: "would write to", shellparse.Alter: "would create or change",
		shellparse.Replace: "would remove or replace", shellparse.Mention: "may write to",
	}[e.Op]
	f.Message = fmt.Sprintf("%s %s %s", j.subject(e), verb, located(target, owner))
	twin := j.ownTwin(e.Target.Path, owner)
	link, linked := j.ownLink(e.Target)
	switch rel, _ := within(owner.Root, e.Target.Path); {
	case owner.Kind == worktree.SharedGitDir && (rel == "config" || contains("hooks", rel)):
		f.Rule, f.Hint = SharedState, "Every checkout uses the same config and hooks. Ask the user to make this change."
	case owner.Kind == worktree.SharedGitDir:
		f.Hint = "Change the repository with git commands only, or ask the user."
	case linked:
		f.Message += ", through the symlink " + link
		f.Hint = "Remove the link (rm " + quote(link) + ") and make a file or directory of your own there."
	case twin == j.guard.Worktree() || strings.HasPrefix(rel, ".claude/worktrees") || strings.HasPrefix(rel, ".worktrees"):
		f.Hint = "Stay in your own worktree, " + j.guard.Worktree() + "."
	default:
		f.Hint = "Use the same path in your own worktree: " + twin
		if j.refuse(e.Path.Span, e.Origin, f) && e.Op != shellparse.Replace {
			j.proposePath(e, twin)
		}
		return f.Rule
	}
	j.refuse(e.Path.Span, e.Origin, f)
	return f.Rule
}

// located returns a phrase that says where a target is.
func located(target string, owner worktree.Owner) string {
	if target == owner.Root {
		return owner.String()
	}
	return target + ", in " + strings.TrimSuffix(owner.String(), " "+owner.Root)
}

func (j *judge) refuseDirectory(e shellparse.Effect, owner worktree.Owner) {
	own := j.guard.Worktree()
	f := Finding{
		Rule:    WorkingDirectory,
		Message: fmt.Sprintf("%s would run in %s", j.subject(e), located(display(e.Target), owner)),
		Hint:    "Run it in your own worktree, " + own + ".",
		Target:  display(e.Target), Owner: owner.String(), Writes: e.Op.Changes(),
	}
	if j.owner(j.guard.resolve(j.call.Dir)).Protected() {
		f.Hint = "The shell has left your worktree. Change back to it first."
		f.Suggestion = "cd " + quote(own) + " && " + j.call.Command
	} else if !strings.Contains(j.call.Command, owner.Root) && strings.Contains(j.call.Command, "cd ") {
		f.Hint += " If a cd before it can fail, join the two with &&."
	}
	j.refuse(e.Path.Span, e.Origin, f)
}

// ownLink returns a symlink of the agent's that the path passes.
func (j *judge) ownLink(t shellparse.Target) (string, bool) {
	i := slices.IndexFunc(t.Via, func(link string) bool { return j.owner(path.Dir(link)).Kind == worktree.Self })
	if i < 0 {
		return "", false
	}
	return t.Via[i], true
}

func (j *judge) checkRead(e shellparse.Effect, owner worktree.Owner) {
	if owner.Kind == worktree.Self {
		return
	}
	if _, ok := j.ownLink(e.Target); ok {
		return
	}
	g := j.guard
	f := Finding{Rule: OutsideRead, Target: display(e.Target)}
	rel, _ := within(owner.Root, e.Target.Path)
	// Clients load skills and commands from the main checkout's .claude.
	if owner.Kind == worktree.Nobody || owner.Kind == worktree.SharedGitDir || owner.Kind == worktree.MainCheckout && contains(".claude", rel) ||
		g.allowsRead(e.Target.Path) {
		if inside, ok := j.reached(e.Target, func(o worktree.Owner) bool { return o.Kind != worktree.SharedGitDir && !g.allowsRead(o.Root) }); ok {
			f.Message = fmt.Sprintf("%s would read everything in %s, which contains %s", j.subject(e), f.Target, inside)
			f.Hint, f.Owner = "Name only directories that hold no other checkout.", inside.String()
			j.refuse(e.Path.Span, e.Origin, f)
		}
		return
	}
	if e.Op == shellparse.Look {
		j.refuseDirectory(e, owner)
		return
	}
	f.Message, f.Owner = fmt.Sprintf("%s would read %s", j.subject(e), located(f.Target, owner)), owner.String()
	twin := j.ownTwin(e.Target.Path, owner)
	hasTwin := g.exists(twin)
	if f.Hint = "Your worktree has no such file. If it is ignored or not committed, ask the user to copy it."; hasTwin {
		f.Hint = "Use the same path in your own worktree: " + twin
	}
	if branch := g.layout.Branch(j.checkout(owner)); branch != "" && rel != "." {
		f.Hint += " (what is committed there: git show " + quote(branch+":"+rel) + ")"
	}
	if j.refuse(e.Path.Span, e.Origin, f) && hasTwin {
		j.proposePath(e, twin)
	}
}

func (j *judge) checkout(owner worktree.Owner) worktree.Checkout {
	checkouts, _ := j.guard.layout.Checkouts()
	if i := slices.IndexFunc(checkouts, func(c worktree.Checkout) bool { return c.Root == owner.Root }); i >= 0 {
		return checkouts[i]
	}
	return worktree.Checkout{}
}

// ownTwin returns the path in the agent's worktree that corresponds to one of owner's.
func (j *judge) ownTwin(name string, owner worktree.Owner) string {
	rel, _ := within(owner.Root, name)
	return path.Join(j.guard.Worktree(), rel)
}
