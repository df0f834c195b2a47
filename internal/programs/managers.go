package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// worktreeManagers name a checkout by its branch. Their models run the git commands that they stand for.
var worktreeManagers = []program{
	{"wt", worktrunk, worktrunkOptions},
	{"git-wt", gitWT, worktrunkOptions + ` -d,--delete --basedir=into --copy= --nocopy= --init= --nocd
		--hook,--deletehook,--remover=run`},
	{"git-gtr gtr", gtr, `exact -f,--force -n,--dry-run -a,--all --from= --remote= --track= --name= --folder= --to=
		-b,--branch= -R,--repo= -h,--help`},
	{"workmux", workmux, `exact -f,--force -k,--keep --all,--gone --into= --base= --name= --pr= -p,--prompt=
		-P,--prompt-file=read -a,--agent= --timeout= -h,--help`},
	{"wtp", wtp, "exact -f,--force -b,--branch= --track= --path=into -h,--help"},
	{"gwq", gwq, "exact -f,--force -n,--dry-run -h,--help"},
}

// A manager describes the subcommands that worktree managers have in common.
// Its lists are separated by spaces.
type manager struct {
	// main and current list the names that stand for those checkouts.
	main, current string
	// fuzzy is set if any part of a branch or a path names a checkout.
	fuzzy bool
	// place follows the main checkout's path in that of a new worktree, by default.
	place sh.Word

	lists, locates, adds, removes string
	// enters start a shell, an editor or an agent in a checkout, and runs a given command.
	enters, runs string
}

func (m manager) model(c *call) sh.Result {
	switch verb := c.operand(0); {
	case c.Has("-h") && !among(verb, m.runs), among(verb, m.lists):
		return looks(c)
	case among(verb, m.locates):
		return c.printRoot(m.find(c, first(c.From(1), 1)))
	case among(verb, m.runs) && len(c.Operands) > 1:
		command := c.From(2)
		if len(command) > 0 && !slices.Contains([]int{1, 2}, c.Dashes) { // Its options are among the manager's.
			command = c.afterOperand(1)
		}
		c.workIn(m.find(c, c.Operands[1:2]), command)
		return sh.Result{}
	case among(verb, m.enters):
		found := m.find(c, first(c.From(1), 1))
		c.workIn(found, nil)
		return c.printRoot(found)
	case among(verb, m.adds):
		m.add(c, c.valueOr("-b", c.operandOr(1, sh.Name).Word), nil)
		c.mention(c.From(2)...) // Some take a path.
	case among(verb, m.removes):
		if !c.Has("-n") {
			c.removeWorktrees(m.find(c, c.From(1)), c.Has("-f"))
		}
	case !isKnown(sh.Word(verb)):
		c.NotKnown(c.Operands[0], "the subcommand of "+c.name+" is not known")
	default:
		c.TraceInstalled() // It may be the user's own script, under the same short name.
		return unknown(c)
	}
	return worksHere(c)
}

// find returns the checkouts that names may stand for. No name means the current one.
func (m manager) find(c *call, names []sh.Arg) []checkout {
	if len(names) == 0 {
		return c.checkoutsWhere(c.Args[0], func(w checkout) bool { return w.Current })
	}
	var found []checkout
	for _, name := range names {
		place := c.Stat(name.Word).Path
		for i, w := range c.checkouts(name) {
			isMain := i == 0 && among(string(name.Word), m.main)
			isCurrent := w.Current && among(string(name.Word), m.current)
			if isMain || isCurrent || w.Root == place || m.names(name.Word, w) {
				found = append(found, w)
			}
		}
	}
	return found
}

// names reports whether name may be the branch or the folder of a checkout.
func (m manager) names(name sh.Word, w checkout) bool {
	if m.fuzzy {
		name = sh.Anything + sh.Word(strings.ToLower(string(name))) + sh.Anything
		return name.MayBe(strings.ToLower(w.Branch.String()+" "+w.Root.String())) || !isKnown(w.Branch)
	}
	return w.mayBeOn(name) || (sh.Anything + "/" + name).MayBe(w.Root.String())
}

// add makes a worktree for branch, and runs command in it.
func (m manager) add(c *call, branch sh.Arg, command []sh.Arg) {
	root := c.TempName("/tmp/worktree-XXXXXX")
	if all := c.checkouts(branch); m.place != "" && len(all) > 0 {
		root = all[0].Root + m.place + folderFor(branch.Word)
	}
	add := []sh.Word{"worktree", "add", "--", root, branch.Word}
	if c.Has("-f") {
		add = slices.Insert(add, 2, "--force")
	}
	if c.gitAt(branch, add...).Status != sh.Fails && command != nil {
		child := c.fork()
		child.enter(branch.With(root))
		child.delegate(nil, command)
	}
}

// mergeInto moves the target branch to what a manager has merged. Without a target, that is the default branch.
func (c *call) mergeInto(targets []sh.Arg) {
	if len(targets) == 0 || targets[0].Word == "^" {
		targets = c.argsOf([]sh.Word{"main", "master"})
		if all := c.checkouts(c.Args[0]); len(all) > 0 && all[0].Branch != "" {
			targets = append(targets, c.here(all[0].Branch))
		}
	}
	for _, target := range targets {
		c.gitAt(target, "update-ref", "refs/heads/"+target.Word, "HEAD")
	}
}

const worktrunkOptions = `exact -C=dir --config=read --config-set= -c,--create -b,--base,--branch= -x,--execute=
	-f,--force -n,--dry-run --format= --stage= --from= --to= --min-age= -h,--help`

var worktrunkManager = manager{main: "^", current: "@", place: ".", lists: "list", removes: "remove rm"}

func worktrunk(c *call) sh.Result {
	m := worktrunkManager
	switch verb := c.operand(0); {
	case c.Has("-h"):
		return looks(c)
	case verb == "switch":
		worktrunkSwitch(c)
	case verb == "merge":
		c.mergeInto(first(c.From(1), 1))
		if !c.Has("--no-remove") {
			c.removeWorktrees(m.find(c, nil), false)
		}
	case verb == "step":
		worktrunkStep(c)
	default:
		return m.model(c)
	}
	return worksHere(c)
}

// worktrunkSwitch counts as work in its target, since worktrunk's shell function takes the shell there.
func worktrunkSwitch(c *call) {
	target := c.operandOr(1, sh.Anything)
	if target.Word == "-" || c.Dashes == 1 { // The previous worktree, or one that is picked.
		target.Word = sh.Anything
	}
	var command []sh.Arg
	if code, ok := c.Value("-x"); ok {
		command = []sh.Arg{code.With("sh"), code.With("-c"), code}
		if c.Dashes >= 0 {
			command[2].Word += ` "$@"`
			command = slices.Concat(command, command[:1], c.From(c.Dashes))
		}
	}
	switch found := worktrunkManager.find(c, []sh.Arg{target}); {
	case c.Has("-c") || len(found) == 0:
		worktrunkManager.add(c, target, command)
	case command != nil || !c.Has("--no-cd"):
		c.workIn(found, command)
	}
}

func worktrunkStep(c *call) {
	m := worktrunkManager
	switch step, every := c.operand(1), c.checkouts(c.Args[0]); {
	case c.Has("-n"):
	case step == "push":
		c.mergeInto(first(c.From(2), 1))
	case step == "commit":
		c.workIn(m.find(c, c.Values("-b")), nil)
	case step == "copy-ignored":
		c.workIn(m.find(c, c.Values("--to")), nil)
	case step == "for-each":
		c.workIn(every, c.From(2))
	case step == "tether":
		c.Exec(c.From(2)...)
	case step == "promote":
		c.workIn(m.find(c, append(c.From(2), c.here("^"))), nil)
	case step == "relocate" && len(c.Operands) > 2:
		c.removeWorktrees(m.find(c, c.From(2)), true)
	case step == "relocate", step == "prune":
		c.removeWorktrees(every, step == "relocate")
	case !isKnown(sh.Word(step)):
		c.NotKnown(c.Operands[1], "the step of "+c.name+" is not known")
	}
}

// gitWT models two programs of one name: worktrunk, and one that has no subcommands.
func gitWT(c *call) sh.Result {
	if among(c.operand(0), "switch list remove merge step hook config") || c.Has("-h") {
		return worktrunk(c)
	}
	if len(c.Operands) == 0 {
		return looks(c)
	}
	var m manager
	switch found := m.find(c, c.Operands[:1]); {
	case c.Has("-d -D"):
		c.removeWorktrees(m.find(c, c.Operands), c.Has("-D"))
	case len(found) == 0:
		m.add(c, c.Operands[0], nil)
	case c.Has("--nocd"):
		return c.printRoot(found)
	default:
		c.workIn(found, nil)
	}
	return worksHere(c)
}

func gtr(c *call) sh.Result {
	m := manager{
		main: "1", place: "-worktrees/", lists: "list ls doctor version help", locates: "go", adds: "new pr",
		removes: "rm", enters: "editor ai cd", runs: "run",
	}
	switch verb := c.operand(0); {
	case among(verb, "clean copy") && c.Has("-n"):
	case verb == "clean" && c.Has("--merged --closed"):
		c.removeWorktrees(c.checkouts(c.Args[0]), c.Has("-f"))
	case verb == "clean":
		c.git("worktree", "prune")
	case among(verb, "mv rename"):
		c.removeWorktrees(m.find(c, first(c.From(1), 1)), true)
	case verb == "copy" && c.Has("-a"):
		c.workIn(c.checkouts(c.Args[0]), nil)
	case verb == "copy":
		targets := c.Operands
		if c.Dashes > 0 { // Patterns follow.
			targets = targets[:c.Dashes]
		}
		c.workIn(m.find(c, targets[1:]), nil)
	case verb == "config" && among(c.operand(1), "set add unset"):
		scope := sh.Word("--local")
		if c.Has("--global") {
			scope = "--global"
		}
		c.git("config", scope, "--", c.operandOr(2, "").Word, c.operandOr(3, "").Word)
	default:
		return m.model(c)
	}
	return worksHere(c)
}

func workmux(c *call) sh.Result {
	m := manager{
		place: "__worktrees/", lists: "list ls status capture wait", locates: "path", adds: "add",
		removes: "remove rm", enters: "open send", runs: "run",
	}
	switch verb := c.operand(0); {
	case verb == "merge" && !c.Has("-h"):
		c.mergeInto(c.Values("--into"))
		merged := m.find(c, c.From(1))
		if !c.Has("-k") {
			c.removeWorktrees(merged, c.Has("--ignore-uncommitted"))
		} else if c.Has("--rebase") {
			c.workIn(merged, nil)
		}
	case among(verb, m.removes) && c.Has("--all"):
		c.removeWorktrees(c.checkouts(c.Args[0]), c.Has("-f"))
	default:
		return m.model(c)
	}
	return worksHere(c)
}

func wtp(c *call) sh.Result {
	if c.operand(0) == "cd" && len(c.Operands) == 1 {
		c.Operands = append(c.Operands, c.here("@"))
	}
	return manager{
		main: "@ root", lists: "list ls", adds: "add", removes: "remove rm", enters: "cd", runs: "exec",
	}.model(c)
}

func gwq(c *call) sh.Result {
	if len(c.Operands) == 1 || c.Dashes == 1 { // Any worktree may be picked from a list.
		c.Operands = slices.Insert(c.Operands, 1, c.here(sh.Anything))
	}
	return manager{
		fuzzy: true, lists: "list ls status", locates: "get", adds: "add", removes: "remove rm", enters: "cd",
		runs: "exec",
	}.model(c)
}
