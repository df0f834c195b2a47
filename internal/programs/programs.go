// Package programs knows what common programs do with their arguments.
//
// [Run] looks a program up in its tables, parses its options by the
// entry's spec, and describes the run to the tracer: the paths it touches, the
// files it leaves, what it prints, and the programs it starts. A program
// without an entry may write to any path that its arguments spell.
//
// The tables are switch statements over constants, so they cost nothing at
// start-up. The package judges nothing.
package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// Run models one run of a program that is not git, a shell or a builtin.
func Run(cmd *sh.Command) sh.Result {
	c := &call{Command: cmd, name: canonical(cmd.Name())}
	result := c.dispatch()
	if printsSetup(c.name, cmd.Args[1:]) {
		result.Output = sh.Text(sh.Setup)
	}
	return result
}

// An entry is a row of a table. The zero entry means that there is none.
type entry struct {
	options spec
	// model describes all that the roles in options do not.
	model func(*call) sh.Result
}

// or returns e, or other if e is the zero entry.
func (e entry) or(other entry) entry {
	if e.model == nil {
		return other
	}
	return e
}

// A call is one run of a program, with its arguments parsed.
type call struct {
	*sh.Command
	arguments
	name string
	// moved is the option value that changed the working directory, if any.
	moved *sh.Arg
}

func (c *call) dispatch() sh.Result {
	if len(c.Args) == 2 && c.Args[1].Word == "--version" && tool(c.name).model != nil {
		c.reportDir(sh.Look)
		return sh.Result{}
	}
	if e := tool(c.name); e.model != nil {
		return c.run(e)
	}
	if isSystemProgram(c.Args[0].Word) {
		// A writer names all its targets, so its directory too is only looked at.
		if e := reader(c.name).or(writer(c.name)); e.model != nil {
			c.Report(sh.Look, sh.Single, c.Dir())
			return c.run(e)
		}
		if e := pure(c.name).or(wrapper(c.name)); e.model != nil {
			return c.run(e)
		}
	}
	c.TraceInstalled()
	return c.run(entry{model: unknown})
}

// isSystemProgram reports whether a program can be taken for the standard
// utility of its name. A project's own ./install or bin/sync cannot.
func isSystemProgram(program sh.Word) bool {
	if !strings.Contains(string(program), "/") {
		return true
	}
	dir := program.Dir()
	return !dir.Bounded() || dir.IsAbs() && strings.HasSuffix(string(dir), "bin")
}

// canonical maps the other names of a program to the one in the tables.
func canonical(name string) string {
	if stem := strings.TrimRight(name, "0123456789."); among(stem, "python pypy pip perl ruby php lua") {
		return stem
	}
	// Homebrew installs the GNU utilities with a prefix.
	if rest, ok := strings.CutPrefix(name, "g"); ok && among(rest, gnuPrefixed) {
		return rest
	}
	return name
}

const gnuPrefixed = "awk basename cat chmod chown cp date dd dirname du env find grep head install ln ls make " +
	"mkdir mktemp mv nice patch readlink realpath rm rmdir sed sort split stat tail tar tee timeout touch truncate xargs"

// run parses the arguments, reports what the options do, and runs the model.
func (c *call) run(e entry) sh.Result {
	return c.runWith(e, c.Args[1:])
}

func (c *call) runWith(e entry, args []sh.Arg) sh.Result {
	c.arguments = e.options.parse(args)
	for _, o := range c.options {
		if o.role == roleDir {
			c.enter(o.value)
		}
	}
	for _, o := range c.options {
		c.apply(o)
	}
	result := e.model(c)
	if c.unmodelled {
		return unknown(c)
	}
	return result
}

// apply reports what an option does with its value.
func (c *call) apply(o option) {
	if o.value.Word == "" || o.value.Word == "-" {
		return
	}
	switch o.role {
	case roleRead:
		c.read(sh.Single, o.value)
	case roleWrite:
		c.Report(sh.Write, sh.Single, o.value)
	case roleInto:
		c.addTo(o.value)
	case roleRun:
		c.Shell(o.value)
	case roleText, roleDir:
	}
}

// enter changes the program's directory, as a -C option does.
func (c *call) enter(dir sh.Arg) {
	if dir.Word != "" && c.Chdir(dir.Word) {
		c.moved = &dir
	}
}

// reportDir reports the working directory, at the option that chose it.
func (c *call) reportDir(op sh.Op) {
	dir := c.Dir()
	if c.moved != nil {
		dir.Span = c.moved.Span
	}
	c.Report(op, sh.Single, dir)
}

// here returns path as an argument that is implied rather than written.
func (c *call) here(path sh.Word) sh.Arg { return sh.Arg{Word: path, Span: c.Args[0].Span} }

// read reports a read of each path. "-" is standard input.
func (c *call) read(reach sh.Reach, paths ...sh.Arg) {
	for _, path := range paths {
		if path.Word != "" && path.Word != "-" {
			c.Report(sh.Read, reach, path)
		}
	}
}

// change reports op on each path. An empty one names no file.
func (c *call) change(op sh.Op, reach sh.Reach, paths ...sh.Arg) {
	for _, path := range paths {
		if path.Word != "" {
			c.Report(op, reach, path)
		}
	}
}

// addTo reports that the program makes new files directly in dir.
func (c *call) addTo(dir sh.Arg) {
	c.Report(sh.Alter, sh.Single, dir)
	c.Disturb(dir.Word, sh.MayAdd)
}

// refuseSplitting fails closed on an unquoted unknown value, which may split
// into further options and operands.
func (c *call) refuseSplitting(args []sh.Arg) {
	for _, arg := range args {
		if arg.Many && !arg.Word.Bounded() {
			c.Untraceable(arg, "this unknown value may become any arguments of "+c.name)
			return
		}
	}
}

// hasUnknownOptions reports whether an operand is an unquoted unknown value,
// which may hold options.
func (c *call) hasUnknownOptions() bool {
	return slices.ContainsFunc(c.operands, func(a sh.Arg) bool { return a.Many && a.Word.Prefix() == "" && !a.Word.Bounded() })
}

// mayEdit reports files as possible targets if an unknown option could make
// a reader write to them.
func (c *call) mayEdit(files []sh.Arg) {
	if c.hasUnknownOptions() {
		c.mention(files...)
	}
}

// maybe is true in one run of the model and false in another.
func (c *call) maybe() bool {
	answer := c.OneOf([]sh.Word{"yes", "no"})
	if !isKnown(answer) {
		c.Untraceable(c.Args[0], "this step can turn out in too many ways")
	}
	return answer == "yes"
}

// takesEffect reports whether to record the files that the program leaves.
// An option that the spec does not list (-i, -n, --help, a typo) may keep the
// program from acting, so then later steps must see both outcomes.
func (c *call) takesEffect() bool { return !c.unlisted || c.maybe() }

// prints returns the result of a program that prints out.
func prints(out sh.Stream) sh.Result { return sh.Result{Output: out} }

// silence returns the result of a program that prints nothing.
func silence() sh.Result { return prints(sh.Text("")) }

// quiet returns the result of a program that prints nothing without -v.
func (c *call) quiet() sh.Result {
	if c.has("-v") || c.unlisted {
		return sh.Result{}
	}
	return silence()
}

// ignoresArguments models a program that touches no file.
func ignoresArguments(*call) sh.Result { return sh.Result{} }
