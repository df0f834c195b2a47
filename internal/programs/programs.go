// Package programs knows what common programs do with their arguments.
//
// [Run] looks a program up in a static table, parses its options by the row's
// spec, and lets the row's model describe the run to the tracer: the paths it
// touches, the files it leaves, what it prints, and the programs it starts. A
// program without a row may write to any path that its arguments spell.
//
// The package judges nothing.
package programs

import (
	"slices"

	"github.com/wtguard/wtguard/internal/getopt"
	sh "github.com/wtguard/wtguard/shellparse"
)

// Run models one run of a program that is not git, a shell or a builtin.
func Run(cmd *sh.Command) sh.Result {
	c := &call{Command: cmd, name: canonical(cmd.Name()), table: known}
	result := c.dispatch()
	if printsSetup(c.name, cmd.Args[1:]) {
		result.Output = sh.Text(sh.Setup)
	} else if dir, ok := c.installDir(); ok {
		result.Output = lineOf(dir)
	}
	return result
}

// Has reports whether the program called name has a model.
func Has(name string) bool {
	_, kind := known.find(name)
	return kind != unlisted
}

type option = getopt.Option[sh.Arg]

// A call is one run of a program, with its arguments parsed.
type call struct {
	*sh.Command
	getopt.Arguments[sh.Arg]
	name string
	// spec is what the arguments were parsed by.
	spec getopt.Spec
	// table is [known]. A model that named it directly would make an initialization cycle.
	table table
	// moved is the option value that changed the working directory, if any.
	moved *sh.Arg
}

func (c *call) dispatch() sh.Result {
	p, kind := c.table.find(c.name)
	if kind != tool && !isSystemProgram(c.Args[0].Word) {
		kind = unlisted
	}
	switch {
	case kind == unlisted:
		c.TraceInstalled()
		p = program{model: unknown}
	case kind == tool && len(c.Args) == 2 && c.Args[1].Word == "--version":
		return looks(c)
	case kind == reader || kind == writer:
		c.reportDir(sh.Look)
	}
	return c.run(p.model, p.options, c.Args[1:])
}

// run parses args, reports what the options do, and runs the model.
func (c *call) run(model model, options getopt.Spec, args []sh.Arg) sh.Result {
	c.spec, c.Arguments = options, getopt.Parse(options, args)
	c.applyOptions()
	result := model(c)
	if c.Unmodelled {
		return unknown(c)
	}
	return result
}

// applyOptions reports what the options do, in the directory that they choose.
func (c *call) applyOptions() {
	for _, o := range c.Options {
		if o.Role == getopt.Dir {
			c.enter(o.Value)
		}
	}
	for _, o := range c.Options {
		c.apply(o)
	}
}

// fork returns a call whose directory and environment can change by themselves.
func (c *call) fork() *call { return &call{Command: c.Fork(), name: c.name, table: c.table} }

// operand returns the text of the i-th operand, or "".
func (c *call) operand(i int) string {
	operand, _ := c.Operand(i)
	return string(operand.Word)
}

// operandOr returns the i-th operand, or else the program's default for it.
func (c *call) operandOr(i int, implied sh.Word) sh.Arg {
	if operand, ok := c.Operand(i); ok {
		return operand
	}
	return c.here(implied)
}

// valueOr returns the value of an option, or else the program's default for it.
func (c *call) valueOr(name string, implied sh.Word) sh.Arg {
	if value, ok := c.Value(name); ok {
		return value
	}
	return c.here(implied)
}

// afterOperand returns the arguments that follow the i-th operand, unparsed.
func (c *call) afterOperand(i int) []sh.Arg {
	if i >= len(c.Operands) {
		return nil
	}
	return c.Args[slices.Index(c.Args, c.Operands[i])+1:]
}

// unclaimedOptions returns the options without a role as they are written, for an ordered spec.
func (c *call) unclaimedOptions() []sh.Arg {
	return c.Unclaimed[:max(len(c.Unclaimed)-len(c.Operands), 0)]
}

// takesNext reports whether option takes the next argument for its value.
func takesNext(options getopt.Spec, option sh.Arg) bool {
	return len(getopt.Parse(options, []sh.Arg{option, {Word: "next"}}).Operands) == 0
}

// apply reports what an option does with its value.
func (c *call) apply(o option) {
	if o.Value.Word == "" || o.Value.Word == "-" {
		return
	}
	switch o.Role {
	case getopt.Read:
		c.read(sh.Single, o.Value)
	case getopt.Write:
		c.Report(sh.Write, sh.Single, o.Value)
	case getopt.Into:
		c.addTo(o.Value)
	case getopt.Run, getopt.Program:
		c.Shell(o.Value)
	case getopt.Text, getopt.Dir:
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

// splitsFreely reports whether arg is an unquoted unknown value, which may
// split into further options and operands.
func splitsFreely(arg sh.Arg) bool { return arg.Many && !arg.Word.Bounded() }

// refuseSplitting fails closed if any of args splits freely.
func (c *call) refuseSplitting(args []sh.Arg) {
	if i := slices.IndexFunc(args, splitsFreely); i >= 0 {
		c.Untraceable(args[i], "this unknown value may become any arguments of "+c.name)
	}
}

// hasUnknownOptions reports whether an operand is an unquoted unknown value,
// which may hold options.
func (c *call) hasUnknownOptions() bool {
	return slices.ContainsFunc(c.Operands, func(a sh.Arg) bool { return splitsFreely(a) && a.Word.Prefix() == "" })
}

// mayEdit reports files as possible targets if an unknown option could make
// a reader write to them.
func (c *call) mayEdit(files []sh.Arg) {
	if c.hasUnknownOptions() {
		c.mention(files...)
	}
}

// takesEffect reports whether to record the files that the program leaves.
// An option that the spec does not list (-i, -n, --help, a typo) may keep the
// program from acting, so then later steps must see both outcomes.
func (c *call) takesEffect() bool { return !c.Unlisted || c.Maybe() }

// prints returns the result of a program that prints out.
func prints(out sh.Stream) sh.Result { return sh.Result{Output: out} }

// silence returns the result of a program that prints nothing.
func silence() sh.Result { return prints(sh.Text("")) }

// quiet returns the result of a program that prints nothing without -v.
func (c *call) quiet() sh.Result {
	if c.Has("-v") || c.Unlisted {
		return sh.Result{}
	}
	return silence()
}

// ignoresArguments models a program that touches no file.
func ignoresArguments(*call) sh.Result { return sh.Result{} }

// looks models a run that only looks at its directory.
func looks(c *call) sh.Result {
	c.reportDir(sh.Look)
	return sh.Result{}
}

// worksHere models a run that may write in its directory, and whose arguments are not paths.
func worksHere(c *call) sh.Result {
	c.reportDir(sh.Work)
	return sh.Result{}
}
