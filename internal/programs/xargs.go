package programs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
	sh "github.com/wtguard/wtguard/shellparse"
)

// substitute returns args with value in place of each placeholder.
func substitute(args []sh.Arg, placeholder, value sh.Word) []sh.Arg {
	filled := slices.Clone(args)
	for i, arg := range filled {
		if n := strings.Count(string(arg.Word), string(placeholder)); n > 1 && n*len(value) > limits.Max.ItemSize {
			filled[i].Word = sh.Anything
		} else {
			filled[i].Word = replaceAll(arg.Word, placeholder, value)
		}
	}
	return filled
}

// repeatedly runs each command any number of times, and returns what they print.
func repeatedly(parent *sh.Command, commands ...[]sh.Arg) sh.Stream {
	out := sh.Text("")
	parent.Repeat(func() {
		for _, args := range commands {
			out = out.Then(parent.Exec(args...).Output.Selected())
		}
	})
	return out
}

const xargsOptions = `ordered -0,--null -a,--arg-file=read -d,--delimiter= -E= -e,--eof? -I= -i,--replace? -J= -L=
	-l,--max-lines? -n,--max-args= -P,--max-procs= -s,--max-chars= -R= -S= --process-slot-var= -r,--no-run-if-empty
	-t,--verbose -p,--interactive -x,--exit -o,--open-tty`

func xargs(c *call) sh.Result {
	c.guessUnlisted()
	c.refuseSplitting(c.ownArgs())
	command := c.Operands
	if len(command) == 0 {
		command = []sh.Arg{c.here("echo")}
	}
	items, exact := c.xargsItems()
	if !c.Has("-a") {
		c.Stdin = sh.Text("")
	}
	commands := c.xargsCommands(command, items, exact)
	if !exact || len(commands) > limits.Max.Runs || c.Has("-P -p -E -e") {
		return prints(repeatedly(c.Command, commands...))
	}
	out := sh.Text("")
	for _, args := range commands {
		out = out.Then(c.Exec(args...).Output)
	}
	return prints(out)
}

// xargsItems returns the arguments that xargs reads. Unless exact is set they
// are samples, which may come in any number and order.
func (c *call) xargsItems() (items []sh.Arg, exact bool) {
	if file, ok := c.Value("-a"); ok {
		defer func(was sh.Stream) { c.Stdin = was }(c.Stdin)
		c.Stdin = c.Exec(file.With("cat"), file.With("--"), file).Output
	}
	records, exact := c.InputRecords()
	delimiter, _ := c.Value("-d")
	for _, record := range records {
		words := []sh.Word{record}
		switch {
		case c.Has("-0"), among(string(delimiter.Word), `\n \0`), delimiter.Word == "\n":
		case c.Has("-d") && len(delimiter.Word) == 1:
			words = nil
			for part := range strings.SplitSeq(string(record), string(delimiter.Word)) {
				words = append(words, sh.Word(part))
			}
		case c.Has("-d"):
			words, exact = []sh.Word{sh.Anything}, false
		case c.Has("-I -i") && !strings.ContainsAny(string(record), `'"\`):
			words[0] = sh.Word(strings.TrimLeft(string(record), " \t"))
		case c.Has("-I -i"):
			words[0] = joined(c.argsOf(splitQuoted(record)), " ").Word
		default:
			// Blanks in an unknown part would start further arguments.
			if words = splitQuoted(record); !record.Bounded() && record != sh.Anything {
				words = append(words, sh.Anything)
			}
		}
		items = append(items, c.argsOf(words)...)
	}
	return items, exact
}

func (c *call) argsOf(words []sh.Word) []sh.Arg {
	args := make([]sh.Arg, len(words))
	for i, w := range words {
		args[i] = c.here(w)
	}
	return args
}

// xargsCommands returns the commands that xargs makes of its items.
func (c *call) xargsCommands(command, items []sh.Arg, exact bool) [][]sh.Arg {
	var commands [][]sh.Arg
	if placeholder, ok := c.Value("-I -i"); ok {
		if !isKnown(placeholder.Word) {
			c.NotKnown(placeholder, "the text that xargs replaces is not known")
		} else if placeholder.Word == "" {
			placeholder.Word = "{}"
		}
		for _, item := range items {
			if item.Word != "" {
				commands = append(commands, substitute(command, placeholder.Word, item.Word))
			}
		}
		// A later -n or -L cancels the replacing.
		if !c.Has("-n -L -l") {
			return commands
		}
	}
	before, after := command, []sh.Arg(nil)
	if marker, ok := c.Value("-J"); ok {
		before, after, _ = cutArgs(command, marker.Word)
	}
	count, _ := c.Value("-n")
	size, err := strconv.Atoi(string(count.Word))
	switch {
	case size == 1:
	case exact && err == nil && size > 0:
	case exact && !c.Has("-n -L -l -s"):
		size = len(items)
	default:
		size = len(items)
		for i := range items {
			items[i].Many = true
		}
	}
	for batch := range slices.Chunk(items, max(size, 1)) {
		commands = append(commands, slices.Concat(before, batch, after))
	}
	// Without input, GNU's xargs runs the command once all the same.
	onlySamples := !exact && size == 1 && len(items) > 0 && !items[0].Many
	if !c.Has("-r") && (len(items) == 0 || onlySamples) {
		commands = append(commands, slices.Concat(before, after))
	}
	return commands
}
