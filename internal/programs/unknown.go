package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// unknown models a program that may write to any path it is given, and that
// may be a wrapper.
func unknown(c *call) sh.Result {
	opaque(c)
	c.mentionInCommands()
	c.Exec(wrappedCommand(c.Args[1:])...)
	return sh.Result{}
}

// commandDriven are the programs whose arguments and input are their own commands.
const commandDriven = "ed red ex vi vim nvim sqlite3 duckdb psql mysql gdb lldb ftp sftp lftp"

// mentionInCommands reports the paths that lead upwards in text that is a
// command rather than prose: "w ../file" for an editor, "rm ../file" for any program.
func (c *call) mentionInCommands() {
	texts := c.unclaimed
	if input, ok := c.InlineInput(); ok {
		texts = append(slices.Clip(texts), sh.Arg{Word: input, Span: c.Span()})
	}
	m := mentions{call: c}
	for _, text := range texts {
		for line := range strings.Lines(string(text.Word)) {
			if strings.Contains(line, "../") && (among(c.name, commandDriven) || holdsCommand(line)) {
				m.command(text.With(sh.Word(line)))
			}
		}
	}
}

// holdsCommand reports whether a command starts in line, or after an operator in it.
func holdsCommand(line string) bool {
	parts := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(";&|=", r) })
	return slices.ContainsFunc(parts, func(part string) bool { return startsLikeCommand(strings.TrimSpace(part)) })
}

// startsLikeCommand reports whether text starts with cd, git or a writer.
func startsLikeCommand(text string) bool {
	program, _, ok := strings.Cut(text, " ")
	return ok && (among(program, "cd git sed") || writer(program).model != nil)
}

// opaque models a program that may write to any path it is given.
func opaque(c *call) sh.Result {
	c.work(c.unclaimed)
	return sh.Result{}
}

// work reports that the program may write in its directory, and to the paths
// in args, in its environment and in its input.
func (c *call) work(args []sh.Arg) {
	c.reportDir(sh.Work)
	m := mentions{call: c}
	for i, arg := range args {
		m.argument(arg)
		name, value, glued := strings.Cut(string(arg.Word), "=")
		switch {
		case glued:
			m.output(name, arg.With(sh.Word(value)))
		case strings.HasPrefix(name, "-") && i+1 < len(args):
			m.output(name, args[i+1])
		}
	}
	m.environment()
	if input, ok := c.InlineInput(); ok {
		m.text(sh.Arg{Word: input, Span: c.Span()})
	}
}

// mention reports the paths in args.
func (c *call) mention(args ...sh.Arg) {
	m := mentions{call: c}
	for _, arg := range args {
		m.argument(arg)
	}
}

const gitSubcommands = "add am apply bisect branch checkout checkout-index cherry-pick clean clone commit config " +
	"fetch filter-branch gc init merge mv notes pull push read-tree rebase reflog remote reset restore revert rm " +
	"sparse-checkout stash submodule switch symbolic-ref tag update-index update-ref worktree diff log show status"

// wrappedCommand returns the end of args that looks like a run of git, of
// wtguard, of a shell or, after "--", of a writer.
func wrappedCommand(args []sh.Arg) []sh.Arg {
	for i := range len(args) - 1 {
		next := string(args[i+1].Word)
		switch args[i].Word.Base() {
		case "git":
			option, _, _ := strings.Cut(next, "=")
			if among(next, gitSubcommands) || among(option, "-C -c --git-dir --work-tree --no-pager -P") {
				return args[i:]
			}
		case "wtguard":
			if _, changes := guardChange(args[i+1:]); changes || next == "audit" {
				return args[i:]
			}
		case "--":
			// Other writers' names are also common subcommands.
			if among(next, "rm mv cp ln chmod rsync tee") && i+2 < len(args) {
				return args[i+1:]
			}
		case "sh", "bash", "dash", "zsh", "ksh":
			if takesCode(args[i+1:]) {
				return args[i:]
			}
		}
	}
	return nil
}

// takesCode reports whether a shell's arguments start with options that include -c.
func takesCode(args []sh.Arg) bool {
	const maxShellOptions = 8
	options := spec("ordered exact -o,-O=").parse(first(args, maxShellOptions))
	return options.has("-c") && len(options.operands) > 0
}
