package policy

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wtguard/wtguard/internal/getopt"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/shellparse"
)

// The rules here keep the agent's worktrees where the next call will look for them.

const pinnedHint = "Change only what is inside it, and leave its .git file. If it has to go, ask the user."

// checkPinned refuses an effect that takes the guard's worktree from where a
// later call looks for it, or hides it. It reports whether it did.
func (j *judge) checkPinned(e shellparse.Effect) bool {
	root, t := j.guard.Worktree(), e.Target
	rel, holds := paths.Rel(t.Path, root)
	if !holds {
		return false
	}
	// A list of a lone worktree's files, such as git prints, is not taken to include its link.
	mayIncludeLink := !isUnknown(e.Path.Word) || j.prunesLink(e)
	if staysPut := j.guard.isPinned() || mayIncludeLink && j.guard.layout.DependsOnLink(); !staysPut {
		return false
	}
	if !mayIncludeLink && t.Below != "" && e.Program != "chmod" {
		return j.checkListed(e)
	}
	verb, hint := "remove or move", pinnedHint
	reachesLink := t.Below == "" || t.Below == shellparse.Below || t.Below.MayBe(path.Join(rel, ".git"))
	reachesRoot := rel == "." || t.Below.MayBe(rel)
	switch {
	case e.Op == shellparse.Replace && reachesLink:
		if e.Program == "rsync" && rel == "." && isUnknown(e.Path.Word) {
			hint = "Spare its .git file: give --exclude=/.git, with no slash at the end, before any other filter."
		}
	case e.Program == "chmod" && reachesRoot && mayLockOut(j.arguments(e)):
		verb = "close"
	default:
		return false
	}
	j.refusePinned(e.Path.Span, e.Origin, j.subject(e)+" would "+verb, hint)
	return true
}

// prunesLink reports whether the effect is that of an rsync which deletes what its source lacks, .git included.
func (j *judge) prunesLink(e shellparse.Effect) bool {
	if e.Program != "rsync" {
		return false
	}
	args := j.arguments(e)
	if args == nil || j.runs(e, "rsync", "--delete-excluded") {
		return true
	}
	const filters = "exact --exclude= --include= --include-from= -F -f,--filter= -e,--rsh="
	for _, o := range getopt.Parse(filters, args[1:]).Options {
		kind, pattern := o.Name, string(o.Value.Word)
		if kind == "-f" {
			kind, pattern, _ = strings.Cut(pattern, " ")
		}
		// The first rule that matches decides. One with a slash after the name matches only a directory.
		name := strings.TrimPrefix(strings.TrimPrefix(pattern, "/"), "**/")
		matches, _ := path.Match(name, ".git")
		switch kind {
		case "--exclude", "exclude", "-", "protect", "P":
			if matches {
				return false
			}
		case "--include", "include", "+", "risk", "R":
			if matches || isUnknown(o.Value.Word) {
				return true
			}
		case "--include-from", "-F", "merge", ".", "dir-merge", ":": // A file may hold any rule.
			return true
		}
	}
	return true
}

// noteListing remembers that a list of files in this call may include a worktree's
// .git file. Those of git, rg and fd do not.
func (j *judge) noteListing(e shellparse.Effect) {
	listsTree := e.Target.Below != "" && slices.Contains([]string{"find", "grep", "egrep", "fgrep"}, e.Program)
	if !listsTree || !j.guard.isPinned() || !paths.Contains(e.Target.Path, j.guard.Worktree()) {
		return
	}
	if skips := j.filter(e); skips == nil || !skips(".git", false) {
		j.listsLink = true
	}
}

// checkListed refuses a change to each file of a list that may include the guard's .git file, and reports that.
func (j *judge) checkListed(e shellparse.Effect) bool {
	link := path.Join(j.guard.Worktree(), ".git")
	rel, holds := paths.Rel(e.Target.Path, link)
	rewrites := e.Op == shellparse.Write || e.Op == shellparse.Replace
	// Any list of what is around the worktree may name it as a whole.
	takesWhole := e.Op == shellparse.Replace && rel != ".git" && !slices.Contains(editors[:], e.Program)
	mayList := j.listsLink || takesWhole
	if !mayList || !rewrites || !holds || !e.Target.Below.MayBe(rel) {
		return false
	}
	j.refuseAlways(e.Path.Span, e.Origin, Finding{
		Rule:    TrustedFile,
		Message: fmt.Sprintf("%s may change %s, which %s", j.subject(e), link, linkRole),
		Hint:    "List the files in a way that leaves it out: with git ls-files or git grep -l, or by their suffix.",
		Target:  link, Writes: true,
	})
	return true
}

// mayLockOut reports whether a chmod may keep the owner from entering a directory. No arguments mean unknown ones.
func mayLockOut(args []shellparse.Arg) bool {
	return args == nil || slices.ContainsFunc(args[1:], func(a shellparse.Arg) bool {
		if mode, err := strconv.ParseUint(string(a.Word), 8, 32); err == nil {
			return mode&0o100 == 0
		}
		copiesMode := strings.HasPrefix(string(a.Word), "--ref")
		return copiesMode || dropsSearch(string(a.Word))
	})
}

// dropsSearch reports whether a word is a symbolic mode that may leave a directory without its owner's x bit.
func dropsSearch(mode string) (drops bool) {
	if strings.Trim(mode, "ugoa+-=rwxXst,") != "" {
		return false
	}
	for clause := range strings.SplitSeq(mode, ",") {
		actions := strings.TrimLeft(clause, "ugoa")
		if who := strings.TrimSuffix(clause, actions); who != "" && !strings.ContainsAny(who, "ua") {
			continue
		}
		removes := false
		for _, c := range actions {
			switch c {
			case '+', '-', '=':
				removes, drops = c == '-', drops || c == '='
			case 'x', 'X':
				drops = removes
			case 'u', 'g', 'o': // These stand for the bits that the owner, the group or others have.
				drops = drops || removes
			}
		}
	}
	return drops
}

// refusePinned reports that someone would do something to the guard's worktree.
func (j *judge) refusePinned(at shellparse.Span, origin shellparse.Origin, would, hint string) {
	root, what := j.guard.Worktree(), "the worktree that you work in"
	if j.guard.isPinned() {
		what = "a worktree of your task folder"
	}
	j.refuseAlways(at, origin, Finding{
		Rule:    TrustedFile,
		Message: fmt.Sprintf("%s %s, %s", would, root, what),
		Hint:    hint, Target: root, Writes: true,
	})
}

// checkPinnedByGit refuses a git run that removes or moves the guard's worktree, itself or with a tree around it.
func (g gitRun) checkPinnedByGit(tree shellparse.Word, at shellparse.Span) {
	if !tree.IsAbs() || !paths.Contains(tree.String(), g.guard.Worktree()) {
		return
	}
	if g.guard.isPinned() || g.guard.layout.DependsOnLink() {
		g.refusePinned(at, g.cmd.Origin(), g.name+" would remove or move", pinnedHint)
	}
}
