package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

const (
	pythonOptions = "ordered exact -c= -m= -W= -X= --check-hash-based-pycs="
	nodeOptions   = "ordered exact -e,--eval,-p,--print,-pe= -r,--require,--import,--loader=read " +
		"--env-file=read --input-type= -C,--conditions="
	perlOptions = "ordered exact -e,-E= -i? -I=read -M,-m? -F? -x? -C? -d? -D? -V? -n,-p,-a"
	rubyOptions = "ordered exact -e= -i? -I=read -r= -C,-X=dir -E= -F? -x? -W? -n,-p"
)

// interpreter models a program that reads the script that is its first
// operand, unless -e gives it code. All else may name a path that is written.
func interpreter(c *call) sh.Result {
	args := c.unclaimed
	if !c.has("-e -c -m") && c.startsWithScript() {
		c.read(sh.Single, c.operands[0])
		c.searchFreshScript(c.operands[0])
		i := len(args) - len(c.operands)
		args = slices.Concat(args[:i], args[i+1:])
	}
	c.work(args)
	c.traceInlineCode()
	c.Exec(wrappedCommand(c.operands)...)
	return sh.Result{}
}

// searchFreshScript treats a script that the command wrote itself like inline code.
func (c *call) searchFreshScript(script sh.Arg) {
	if !c.Stat(script.Word).Fresh {
		return
	}
	if code, ok := c.ReadFile(script.Word); ok {
		m := mentions{call: c}
		m.text(script.With(code))
		c.traceCommands(script.With(code))
	}
}

// traceInlineCode traces the commands in code that is written in the command.
func (c *call) traceInlineCode() {
	code := c.values("-e -c")
	if input, ok := c.InlineInput(); ok && len(code) == 0 && (len(c.operands) == 0 || c.operand(0) == "-") {
		code = append(code, sh.Arg{Word: input, Span: c.Span()})
	}
	for _, arg := range code {
		c.traceCommands(arg)
	}
}

// startsWithScript reports whether the first operand is the script, and not
// the value of an option that the spec does not list.
func (c *call) startsWithScript() bool {
	if len(c.operands) == 0 || c.operands[0].Many {
		return false
	}
	script := c.operands[0].Word
	return !c.unlisted || among(string(script[len(withoutExtension(script)):]), ".py .js .mjs .cjs .ts .mts .rb .pl .php .lua")
}

func python(c *call) sh.Result {
	// The options after "-m module" are the module's.
	args := c.Args[1:]
	for i, arg := range first(args, len(args)-len(c.operands)) {
		module, rest := arg.With(sh.Word(strings.TrimPrefix(string(arg.Word), "-m"))), args[i+1:]
		if arg.Word == "-m" && len(rest) > 0 {
			module, rest = rest[0], rest[1:]
		}
		if name := strings.ReplaceAll(string(module.Word), "_", "-"); module.Word != arg.Word && among(name, "pip pipx pre-commit uv poetry black isort ruff") {
			c.name = name
			return c.runWith(tool(name), rest)
		} else if name == "json.tool" {
			c.reportDir(sh.Look)
			return c.runWith(entry{"--indent=", inputThenOutput}, rest)
		}
	}
	return interpreter(c)
}

// lineEditor models perl and ruby, which can loop over files and edit them.
func lineEditor(c *call) sh.Result {
	backup, inPlace := c.value("-i")
	if !inPlace && !c.has("-n") {
		return interpreter(c)
	}
	if code := c.values("-e"); c.name == "perl" && len(code) > 0 && !c.has("-M -d") &&
		onlySubstitutes(string(joined(code, "\n").Word)) {
		c.reportDir(sh.Look)
	} else {
		c.work(c.unclaimed[:len(c.unclaimed)-len(c.operands)])
		c.traceInlineCode()
	}
	files := c.operands
	if !c.has("-e") {
		c.read(sh.Single, first(files, 1)...)
		files = from(files, 1)
	}
	switch {
	case inPlace:
		c.editInPlace(files, backup)
	case strings.Contains(string(joined(c.values("-e"), "\n").Word), "ARG"):
		c.mention(files...) // The code knows the files' names.
	default:
		c.read(sh.Single, files...)
	}
	return sh.Result{}
}

// assignment splits an argument of the form NAME=value.
func assignment(arg sh.Arg) (name string, value sh.Arg, ok bool) {
	name, text, ok := strings.Cut(string(arg.Word), "=")
	ok = ok && name != "" && !strings.ContainsAny(name, "/\x00")
	return name, arg.With(sh.Word(text)), ok
}

// foreignShell models a shell with another grammar. What it shares with sh is
// traced, and the rest fails closed.
func foreignShell(c *call) sh.Result {
	if code, ok := c.value("-c"); ok && !c.has("-n") {
		c.Shell(code)
		return sh.Result{}
	}
	return interpreter(c)
}
