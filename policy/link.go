package policy

import (
	"fmt"
	"path"

	"github.com/wtguard/wtguard/gitredirect"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/worktree"
)

// The rules here keep the agent's worktree tied to its repository, and let a lost link be restored.

// checkTakeover refuses a repair that would hand another worktree's record to a
// directory of the agent's, whose .git file names it, and reports that.
func (g gitRun) checkTakeover(c gitredirect.Change) (refused bool) {
	if c.Kind != gitredirect.RepairWorktree || g.pathOwner(c.Value).Kind != worktree.SharedGitDir {
		return false
	}
	record := gitredirect.Repository{GitDir: gitredirect.Place{Path: c.Value}}
	root := record.RecordedRoot(g.cmd)
	if root == "" || g.pathOwner(root).Kind == worktree.Self || g.pathOwner(c.Target).Kind != worktree.Self {
		return false
	}
	g.refuseAlways(c.Span, g.cmd.Origin(), Finding{
		Rule:    SharedState,
		Message: fmt.Sprintf("%s would register %s in the place of the worktree %s", g.name, c.Target, root),
		Hint:    "To restore the link of your own worktree, run: " + g.guard.repairCommand(),
		Target:  root.String(), Writes: true,
	})
	return true
}

// repairCommand restores the .git file of every registered worktree. Run in a
// worktree instead, a repair would believe that worktree's faulty link.
func (g *Guard) repairCommand() string {
	command := shellquote.Join("git", "-C", g.layout.CommonDir(), "worktree", "repair")
	if config, _ := g.layout.Config(); config.Bool(relativeLinksKey) {
		command += " --relative-paths" // Otherwise git would make the others' links absolute.
	}
	return command
}

const relativeLinksKey = "extensions.relativeworktrees"

// onlyRestoresLinks reports whether a change is that of [Guard.repairCommand], which gives no record a new worktree.
func (g gitRun) onlyRestoresLinks(c gitredirect.Change) bool {
	isCommonDir := string(c.Target) == g.layout.CommonDir() && c.Target == g.repo.GitDir.Path
	return c.Kind == gitredirect.RepairWorktree && isCommonDir
}

// checkRewrittenLink refuses a repair that would also change the .git file of another's worktree.
func (g gitRun) checkRewrittenLink(c gitredirect.Change) {
	if g.pathOwner(c.Target).Kind == worktree.Self {
		return
	}
	owner := worktree.Owner{Kind: worktree.OtherWorktree, Root: c.Target.String()}
	g.refuseShared(c, Finding{
		Message: fmt.Sprintf("%s would also rewrite the .git file of %s", g.name, owner),
		Hint:    "Git repairs every worktree at once. Ask the user to run it.",
		Target:  owner.Root + "/.git", Owner: owner.String(),
	})
}

// hasLostLink reports whether git, started in the agent's worktree, went astray at
// that worktree's own .git file, and not at a repository nested in it.
func (g gitRun) hasLostLink() bool {
	rel, inside := paths.Rel(g.layout.Own().Root, string(g.repo.WorkTree.Path))
	return !inside || rel == "."
}

// restoresLink reports whether git's repair writes the agent's .git file, which does not lead to its record.
func (m *Monitor) restoresLink(a Access) bool {
	own := m.layout.Own()
	writes := a.Op == OpCreate || a.Op == OpWrite
	if !writes || own.GitDir == "" || path.Base(a.Path) != ".git" || path.Dir(a.Path) != own.Root {
		return false
	}
	link, ok := worktree.ParseLink(m.read(a.Path))
	isSound := ok && m.guard.resolve(files.From(own.Root, link)) == own.GitDir
	return !isSound && a.isFromGit("worktree", "repair")
}
