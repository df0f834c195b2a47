package gitredirect

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
)

// vagueWorktreeFact holds the git directory from which a worktree was added at
// a path with unknown parts. Any such path may then lead into that repository.
const vagueWorktreeFact = "git.vague-worktree"

// A registration is an entry in a repository's list of linked worktrees.
type registration struct{ root, gitDir string }

func (g *Invocation) adminNames() []string {
	if g.Repository.CommonDir.Path == "" {
		return nil
	}
	return g.cmd.ReadDir(g.Repository.CommonDir.word() + "/worktrees")
}

func (g *Invocation) registrations() []registration {
	var all []registration
	for _, name := range g.adminNames() {
		gitDir := g.Repository.CommonDir.Path + "/worktrees/" + name
		if root := g.recordedRoot(gitDir); root != "" {
			all = append(all, registration{root, gitDir})
		}
	}
	return all
}

// maxListed is how many worktrees are worth reading for a list that, as a rule,
// is only shown.
const maxListed = 16

func (g *Invocation) printWorktrees() {
	common := g.Repository.CommonDir.Path
	if common == "" {
		return
	}
	roots := []shellparse.Word{shellparse.Word(strings.TrimSuffix(common, "/.git"))}
	if len(g.adminNames()) > maxListed {
		roots = append(roots, shellparse.Anything)
	} else {
		for _, r := range g.registrations() {
			roots = append(roots, shellparse.Word(r.root))
		}
	}
	g.result.Output = shellparse.Lines(roots...).Sticky()
}

func (g *Invocation) inspectWorktreeAdd() {
	a := &g.args
	dir, ok := a.operand(0)
	if !ok {
		return
	}
	if branch, ok := a.value("B"); ok {
		g.changeBranch(MoveRef, branch, Checked)
	}
	if branch, ok := a.value("b", "B"); ok && a.has("force") {
		g.changeBranch(AttachRef, branch, Checked)
	} else if !a.has("b", "B", "detach", "orphan") {
		branch, named := a.operand(1)
		if !named {
			branch = dir.With(dir.Word.Base())
		}
		g.changeBranch(AttachRef, branch, checkedUnless(a.has("force")))
	}

	root := g.resolve("", dir.Word)
	vacant := g.claim(root, dir)
	g.report(shellparse.Alter, dir)
	if !vacant || g.Repository.CommonDir.Path == "" {
		return
	}
	if !isKnown(root) {
		g.then(func() { g.cmd.Remember(vagueWorktreeFact, g.Repository.GitDir.word()) })
	}
	g.attempt(func() {
		gitDir := g.freeAdminDir(root.Base().Fill("x"))
		g.cmd.PutDir(root)
		g.cmd.Disturb(root, shellparse.MayAdd)
		if isKnown(root) {
			g.cmd.PutDir(gitDir)
			g.cmd.PutFile(gitDir+"/commondir", shellparse.Text("../..\n"))
			g.putHead(gitDir)
			g.link(root, gitDir)
		}
	})
}

// claim records that a worktree comes to be at root, if git would put one there.
func (g *Invocation) claim(root shellparse.Word, at shellparse.Arg) bool {
	if kind := g.cmd.Stat(root).Kind; kind == shellparse.File || kind == shellparse.Directory && len(g.cmd.ReadDir(root)) > 0 {
		return false
	}
	g.change(Change{Kind: AddWorktree, Target: root, Span: at.Span})
	return true
}

func (g *Invocation) freeAdminDir(base string) shellparse.Word {
	taken, name := g.adminNames(), base
	for n := 1; slices.Contains(taken, name); n++ {
		name = base + strconv.Itoa(n)
	}
	return g.Repository.CommonDir.word() + "/worktrees/" + shellparse.Word(name)
}

// link records that a worktree and its admin directory point at each other.
func (g *Invocation) link(root, gitDir shellparse.Word) {
	g.cmd.PutFile(root+"/.git", shellparse.Text("gitdir: "+gitDir+"\n"))
	g.cmd.PutFile(gitDir+"/gitdir", shellparse.Text(root+"/.git\n"))
}

// changeWorktree records a change to the worktree that the first operand names:
// by the end of its path if that is unique, and otherwise by a path to it.
func (g *Invocation) changeWorktree(kind ChangeKind) (registration, bool) {
	name, ok := g.args.operand(0)
	if !ok {
		return registration{}, false
	}
	resolved := g.resolve("", name.Word)
	if !resolved.Bounded() {
		g.change(Change{Kind: kind, Target: shellparse.Anything, Span: name.Span})
		return registration{}, false
	}
	var bySuffix, byPath []registration
	for _, r := range g.registrations() {
		if (shellparse.Anything + "/" + name.Word).MayBe(r.root) {
			bySuffix = append(bySuffix, r)
		}
		// Git ignores case where the disk does.
		if resolved.MayBe(r.root) || strings.EqualFold(string(resolved), r.root) ||
			strings.HasSuffix(strings.ToLower(r.root), "/"+strings.ToLower(string(name.Word))) && g.config().mayBeTrue("core.ignorecase") {
			byPath = append(byPath, r)
		}
	}
	matches := byPath
	if !isKnown(name.Word) {
		matches = append(matches, bySuffix...)
	} else if len(bySuffix) == 1 {
		matches = bySuffix
	}
	for _, r := range matches {
		g.change(Change{Kind: kind, Target: shellparse.Word(r.root), Span: name.Span})
	}
	if len(matches) != 1 {
		return registration{}, false
	}
	return matches[0], true
}

func (g *Invocation) inspectWorktreeLock() { g.changeWorktree(LockWorktree) }

func (g *Invocation) inspectWorktreeRemove() {
	if r, ok := g.changeWorktree(RemoveWorktree); ok {
		g.attempt(func() {
			g.cmd.Delete(shellparse.Word(r.root))
			g.cmd.Delete(shellparse.Word(r.gitDir))
		})
	}
}

func (g *Invocation) inspectWorktreeMove() {
	r, found := g.changeWorktree(MoveWorktree)
	to, ok := g.args.operand(1)
	if !ok {
		return
	}
	if found && g.isDir(to.Word) {
		to.Word = to.Word.Join(shellparse.Word(path.Base(r.root)))
	}
	root := g.resolve("", to.Word)
	vacant := g.claim(root, to)
	g.report(shellparse.Alter, to)
	if found && vacant {
		g.attempt(func() {
			g.cmd.PutCopy(root, shellparse.Word(r.root))
			g.cmd.Delete(shellparse.Word(r.root))
			g.link(root, shellparse.Word(r.gitDir))
		})
	}
}

// inspectWorktreeRepair covers both halves of a repair. Git points an admin
// directory at each given path, which can take it from its worktree. It also
// restores the .git file of every registered worktree, which harms none.
func (g *Invocation) inspectWorktreeRepair() {
	dirs := g.args.operands
	if len(dirs) == 0 {
		dirs = []shellparse.Arg{g.at.With(".")}
	}
	for _, dir := range dirs {
		g.change(Change{Kind: RepairWorktree, Target: g.resolve("", dir.Word), Span: dir.Span})
	}
	g.then(func() {
		for _, r := range g.registrations() {
			if strings.HasPrefix(g.Repository.Dir.Path+"/", r.root+"/") && !g.isDir(shellparse.Word(r.root+"/.git")) {
				g.link(shellparse.Word(r.root), shellparse.Word(r.gitDir))
			}
		}
	})
}
