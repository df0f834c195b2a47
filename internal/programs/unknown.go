package programs

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/getopt"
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

// typists are the programs that type their arguments and input into a terminal, as a person would.
const typists = "expect osascript screen xdotool"

// mentionInCommands reports the paths that lead upwards in text that is a
// command rather than prose: "w ../file" for an editor, "rm ../file" for any program.
func (c *call) mentionInCommands() {
	texts := c.Unclaimed
	if input, ok := c.InlineInput(); ok {
		texts = append(slices.Clip(texts), sh.Arg{Word: input, Span: c.Span()})
	}
	m := mentions{call: c}
	for _, text := range texts {
		if among(c.name, typists) {
			c.runGuardInText(text)
		}
		for line := range strings.Lines(string(text.Word)) {
			if strings.Contains(line, "../") && (among(c.name, commandDriven) || c.holdsCommand(line)) {
				m.command(text.With(sh.Word(line)))
			}
		}
	}
}

// holdsCommand reports whether a command starts in line, or after an operator in it.
func (c *call) holdsCommand(line string) bool {
	parts := splitAt(line, ";&|=")
	return slices.ContainsFunc(parts, func(part string) bool { return c.startsLikeCommand(strings.TrimSpace(part)) })
}

// startsLikeCommand reports whether text starts with cd, git, wtguard or a writer.
func (c *call) startsLikeCommand(text string) bool {
	name, _, hasArguments := strings.Cut(text, " ")
	if !hasArguments {
		return false
	}
	_, kind := c.table.find(name)
	return kind == writer || among(name, "cd git sed wtguard")
}

// opaque models a program that may write to any path it is given.
func opaque(c *call) sh.Result {
	c.work(c.Unclaimed)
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

// look is like work, for a run that only reads the paths in args and in its input.
func (c *call) look(args []sh.Arg) {
	c.reportDir(sh.Look)
	m := mentions{call: c, onlyRead: true}
	for _, arg := range args {
		m.argument(arg)
	}
	if input, ok := c.InlineInput(); ok {
		m.text(sh.Arg{Word: input, Span: c.Span()})
	}
	// A variable can make an interpreter load other code, or write a cache or a report.
	(&mentions{call: c}).environment()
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
		switch strings.TrimSuffix(string(args[i].Word.Base()), ".exe") {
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
	options := getopt.Parse("ordered exact -o,-O=", first(args, maxShellOptions))
	return options.Has("-c") && len(options.Operands) > 0
}
