package policy

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/programs"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

var outsideWriteRule = RuleInfo{
	ID:      OutsideWrite,
	Summary: "a write to a protected path",
	Detail: "This covers redirections, known writers and the agent's file tools. A program that is not known may " +
		"write to any path it is given. Symlinks are followed, and a recursive write reaches every checkout below " +
		"it.",
	Strict: "yes", Relaxed: "yes",
	Refused: "echo done >> ../main/README.md", Allowed: `echo "do not touch ../main" >> README.md`,
}

// refuseWrite reports a change to what is not the agent's, and returns the rule that it breaks.
func (j *judge) refuseWrite(e shellparse.Effect, o objection) Rule {
	f := Finding{Rule: OutsideWrite, Writes: true}
	switch o.cause {
	case onProtectList:
		verb := "would change"
		if e.Op == shellparse.Mention || e.Op == shellparse.Work {
			verb = "may change"
		}
		f.Message = fmt.Sprintf("%s %s %s, %s", j.subject(e), verb, o.hit.path, o.hit.reason(protect))
		f.Hint, f.Target = "Leave it as it is, or ask the user.", o.hit.path
	case holdsCheckout:
		f.Message = fmt.Sprintf("%s would change everything in %s, which contains %s",
			j.subject(e), display(e.Target), o.owner)
		f.Hint, f.Target, f.Owner = narrowerHint, e.Target.Path, o.owner.String()
	default:
		return j.refuseOthersPath(e, o.owner)
	}
	j.refuse(e.Path.Span, e.Origin, f)
	return f.Rule
}

const narrowerHint = "Name only directories that hold no other checkout."

func (j *judge) refuseOthersPath(e shellparse.Effect, owner worktree.Owner) Rule {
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
	switch rel, _ := paths.Rel(owner.Root, e.Target.Path); {
	case programs.InstallsHooks(e.Program) && e.Op == shellparse.Write:
		if f.Hint = j.installerHint(e.Program, path.Dir(e.Target.Path)); owner.Kind == worktree.SharedGitDir {
			f.Rule = SharedState
		}
	case owner.Kind == worktree.SharedGitDir && (rel == "config" || paths.Contains("hooks", rel)):
		f.Rule, f.Hint = SharedState, "Every checkout uses the same config and hooks. Ask the user to make this change."
	case owner.Kind == worktree.SharedGitDir:
		f.Hint = "Change the repository with git commands only, or ask the user."
	case linked:
		f.Message += ", through the symlink " + link
		f.Hint = j.linkHint(link)
	case twin == j.home() || isAmongWorktrees(owner.Root, e.Target.Path):
		f.Hint = "Stay in your own worktree, " + j.home() + "."
	default:
		j.refuseWithTwin(e, owner, f)
		return f.Rule
	}
	j.refuse(e.Path.Span, e.Origin, f)
	return f.Rule
}

// refuseWithTwin sends a write to the same path in the agent's worktree, if it can succeed there.
func (j *judge) refuseWithTwin(e shellparse.Effect, owner worktree.Owner, f Finding) {
	twin := j.ownTwin(e.Target.Path, owner)
	var there shellparse.Target
	targets, _ := shellparse.Resolve(&j.disk, "/", e.Op, shellparse.Single, shellparse.Word(twin))
	if len(targets) > 0 {
		there = targets[0]
	}
	isUsable := false
	switch link, linked := j.ownLink(there); {
	case linked && j.owner(there.Path).Protected():
		f.Hint = "The same path in your own worktree leads there too. " + j.linkHint(link)
	case j.guard.isReserved(twin):
		f.Hint = "In your own worktree too, only a person may change that file. Tell the user what you need."
	case there.Missing > e.Target.Missing && e.Op == shellparse.Replace:
		f.Hint = "Your worktree has no such file. Leave that one alone, or ask the user."
	case there.Missing > e.Target.Missing:
		f.Hint = "Your worktree has no " + twin + " yet. Make one of your own there, or ask the user."
	default:
		f.Hint, isUsable = fmt.Sprintf(twinHint, twin), true
	}
	if !j.refuse(e.Path.Span, e.Origin, f) || !isUsable {
		return
	}
	j.addDetour(e.Target.Path, owner, handOverHint)
	if e.Op != shellparse.Replace {
		j.proposePath(e, twin)
	}
}

// isReserved reports whether a path in the agent's own worktree is trusted or on the protect list.
func (g *Guard) isReserved(name string) bool {
	holds := func(file trustedFile) bool { return paths.ContainsFold(file.path, name) }
	isTrusted := g.level(TrustedFile) == levelDeny && slices.ContainsFunc(g.trusted(), holds)
	return g.protects(name) || isTrusted && !g.allowsWrite(name)
}

const handOverHint = "Commit on your own branch and push it, or ask the user to bring it into that checkout."

// linkHint says how to write where a symlink of the agent's leads into another checkout.
func (j *judge) linkHint(link string) string {
	hint := "Remove the link (rm " + shellquote.Word(link) + ") and make a file or directory of your own there."
	if info, err := j.disk.Lstat(j.guard.resolve(link)); err == nil && info.Mode().IsRegular() {
		hint = "Put a copy in place of the link first (" + ownCopyCommand(link) + ")."
	}
	return hint + " If it is shared on purpose, as a cache may be, ask the user to permit writes to it."
}

// ownCopyCommand returns a command that replaces a link to a file with a copy of that file.
func ownCopyCommand(link string) string {
	return shellquote.Join("cp", "-p", link, link+".own") + " && " + shellquote.Join("mv", link+".own", link)
}

// isAmongWorktrees reports whether name is, or lies in, a folder where tools keep the worktrees of root.
func isAmongWorktrees(root, name string) bool {
	for name += "/x"; len(name) > max(len(root), 1); name = path.Dir(name) {
		if worktree.InWorktreeFolder(root, name) {
			return true
		}
	}
	return false
}

// checkHardLink refuses a write to a file that has another name in a protected checkout.
func (j *judge) checkHardLink(e shellparse.Effect) {
	file, err := j.guard.disk.Lstat(e.Target.Path)
	if err != nil || !file.Mode().IsRegular() {
		return
	}
	if stat, ok := file.Sys().(*syscall.Stat_t); !ok || stat.Nlink < 2 {
		return
	}
	hint := "Make the file your own first (" + ownCopyCommand(e.Target.Path) + ")."
	other, complete := j.findHardLink(file)
	if other != "" {
		owner := j.owner(other)
		j.refuse(e.Path.Span, e.Origin, Finding{
			Rule: OutsideWrite,
			Message: fmt.Sprintf("%s would write to %s, through the hard link %s",
				j.subject(e), located(other, owner), e.Target.Path),
			Hint: hint, Target: other, Owner: owner.String(), Writes: true,
		})
	} else if !complete { // The kernel layer does not see hard links.
		j.refuseAnywhere(e.Path.Span, e.Origin, Finding{
			Rule: Untraceable,
			Message: fmt.Sprintf("cannot trace this: %s has other names, and finding them passes the limit of %d files",
				e.Target.Path, limits.Max.HardLinks),
			Hint: hint, Target: e.Target.Path,
		})
	}
}

// findHardLink returns a protected name of file, if it has one.
func (j *judge) findHardLink(file fs.FileInfo) (name string, complete bool) {
	disk := &j.disk
	checkouts, err := j.guard.layout.Checkouts()
	var queue []string
	for _, c := range checkouts {
		if j.owner(c.Root).Protected() {
			queue = append(queue, c.Root)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		entries, _ := disk.ReadDir(queue[0])
		if j.compared += len(entries); j.compared > limits.Max.HardLinks {
			return "", false
		}
		for _, entry := range entries {
			name := path.Join(queue[0], entry.Name())
			if entry.IsDir() && name != j.home() && name != j.guard.layout.CommonDir()+"/objects" {
				queue = append(queue, name)
				continue
			}
			if info, err := disk.Lstat(name); err == nil && os.SameFile(info, file) && j.owner(name).Protected() {
				return name, true
			}
		}
	}
	return "", err == nil
}
