package programs

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/gitredirect"
	sh "github.com/wtguard/wtguard/shellparse"
)

// A checkout is one that a tool acts on, and the argument that chose it.
type checkout struct {
	gitredirect.Checkout
	by sh.Arg
}

func (w checkout) root() sh.Arg { return sh.Arg{Word: w.Root, Span: w.by.Span} }

// checkouts returns all of the repository's checkouts, the main one first.
func (c *call) checkouts(by sh.Arg) []checkout {
	list, ok := gitredirect.Checkouts(c.Command)
	if !ok {
		c.NotKnown(by, "the repository that "+c.name+" runs in is not known")
	}
	all := make([]checkout, len(list))
	for i, w := range list {
		all[i] = checkout{w, by}
	}
	return all
}

// checkoutsWhere returns the checkouts that pass a test.
func (c *call) checkoutsWhere(by sh.Arg, test func(checkout) bool) []checkout {
	return slices.DeleteFunc(c.checkouts(by), func(w checkout) bool { return !test(w) })
}

// mayBeOn reports whether the checkout may be on branch.
func (w checkout) mayBeOn(branch sh.Word) bool {
	if name, known := branch.Known(); known {
		return name != "" && w.Branch.MayBe(name)
	}
	return !isKnown(w.Branch) || branch.MayBe(string(w.Branch))
}

// git runs git as the program would.
func (c *call) git(args ...sh.Word) sh.Result { return c.gitAt(c.Args[0], args...) }

// gitAt is like git, on behalf of the argument at.
func (c *call) gitAt(at sh.Arg, words ...sh.Word) sh.Result {
	args := []sh.Arg{{Word: "git", Span: at.Span}}
	for _, word := range words {
		args = append(args, args[0].With(word))
	}
	return c.Exec(args...)
}

// removeWorktrees removes each of the checkouts with git.
func (c *call) removeWorktrees(checkouts []checkout, force bool) {
	remove := []sh.Word{"worktree", "remove"}
	if force {
		remove = append(remove, "--force")
	}
	for _, w := range checkouts {
		// The run in which all succeed checks each of them, so there is no need to go on after a failure.
		if c.gitAt(w.by, append(remove, w.Root)...).Status == sh.Fails {
			return
		}
	}
}

// workIn reports work in each of the checkouts, and runs command there.
func (c *call) workIn(checkouts []checkout, command []sh.Arg) {
	for _, w := range checkouts {
		child := c.fork()
		child.enter(w.root())
		child.delegate(nil, command)
	}
}

// printRoot is the result of a program that prints where one of the checkouts is.
func (c *call) printRoot(checkouts []checkout) sh.Result {
	if len(checkouts) == 0 {
		return sh.Result{}
	}
	roots := make([]sh.Word, len(checkouts))
	for i, w := range checkouts {
		roots[i] = w.Root
	}
	return prints(lineOf(c.OneOf(roots)))
}

// folderFor returns the name that managers give to the directory of a branch.
func folderFor(branch sh.Word) sh.Word {
	if !isKnown(branch) {
		return sh.Name
	}
	return sh.Word(strings.ReplaceAll(string(branch), "/", "-"))
}
