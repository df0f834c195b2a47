package shellparse

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
)

func isShell(name string) bool {
	return slices.Contains([]string{"bash", "sh", "dash", "ash", "zsh", "ksh", "mksh", "rbash", "yash", "posh"}, name)
}

// shell traces a run of bash or one of its kin.
func (c *Command) shell() Result {
	x := c.x
	inv, ok := parseInvocation(c.Args[1:], c.Name() == "zsh")
	if !ok {
		x.notKnown(c.Span(), "the shell's arguments are not known")
		return Result{}
	}
	params := inv.operands
	var body func(x *step) flow
	switch {
	case inv.inert:
		if !inv.command && len(params) > 0 {
			c.Report(Read, Single, params[0])
		}
		return Result{}
	case inv.command && len(params) == 0:
		return Result{Status: Fails}
	case inv.command:
		code := params[0]
		if params = params[1:]; len(params) == 0 {
			params = c.Args[:1]
		}
		body = func(x *step) flow { return x.evaluate(code) }
	case inv.stdin || len(params) == 0:
		params = slices.Concat(c.Args[:1], params)
		body = func(x *step) flow { return x.sourceInput(c.Span()) }
	default:
		script := params[0]
		if !script.Many { // The script then knows its own path.
			script.Word = x.pickListed(c.proc.dir, script.Word)
			params = slices.Concat([]Arg{script}, params[1:])
		}
		body = func(x *step) flow { return x.sourceFile(script, false) }
	}
	problems := x.problems
	result := c.runShell([]string{c.Name()}, func(s *state) flow {
		for _, setting := range inv.settings {
			s.setOption(setting[1:], setting[0] == '-')
		}
		in := flow{s}
		for _, file := range inv.startup {
			in = x.exploreEach(in, func(x *step) flow { return x.sourceFile(file, false) })
		}
		return x.exploreEach(in, body)
	}, params)
	if x.problems > problems && !inv.command && len(inv.operands) > 1 && !inv.stdin {
		// Untraceable steps may do anything with the arguments, so treat it as an unknown program too.
		script := c.Fork()
		script.Args = inv.operands
		x.Handler.Run(script)
	}
	return result
}

// runShell traces body in a new shell, which is started with the words of a #!
// line and has params as $0, $1 and so on.
func (c *Command) runShell(shell []string, body func(*state) flow, params []Arg) Result {
	x := c.x
	s := c.newShell(shell)
	s.set("0", variable{alts: scalar(params[0].Word)})
	s.set("@", variable{alts: []binding{list(params[1:])}})
	if params[0].Many { // As in xargs sh -c: the same words go on into $1.
		s.set("@", variable{alts: []binding{list(params)}})
	}
	saved := x.context
	x.call, x.loops, x.condition, x.sourcing, x.traps = nil, 0, false, false, nil
	in := flow{s}
	startup, _ := c.Env("BASH_ENV")
	if startup.Word != "" && shell != nil && slices.Contains(c.Assigned(), "BASH_ENV") {
		s.set("BASH_ENV", variable{alts: unset()})
		if strings.ContainsAny(string(startup.Word), "$`") {
			startup.Word = Anything
		}
		in = x.explore(s, func(x *step) flow { return x.sourceFile(startup, false) })
	}
	if s.has(zsh) {
		for _, file := range c.zshStartup() {
			in = x.exploreEach(in, func(x *step) flow { return x.sourceFile(file, false) })
		}
	}
	ends := x.exit(x.each(in, body))
	x.context = saved
	if len(ends) == 0 {
		return Result{}
	}
	end := x.collapse(ends)
	x.state.world = end.world
	return Result{Status: end.status, Output: end.out}
}

const exportedPrefix = "\x00exported "

// newShell returns the state of a shell that inherits from c.
func (c *Command) newShell(shell []string) *state {
	parent := c.proc
	s := &state{in: c.Stdin, out: Text(""), last: []Word{Anything}, world: c.x.state.world}
	s.dir, s.pwd, s.cleanEnv = parent.dir, parent.pwd, parent.cleanEnv
	for name, v := range parent.vars.all() {
		c.x.spend(1)
		switch function, isFunction := strings.CutPrefix(name, exportedPrefix); {
		case isFunction:
			if alts, ok := parent.funcs.get(function); ok {
				s.funcs = s.funcs.with(function, alts)
				s.set(name, v)
			}
		case strings.HasPrefix(name, "BASH_FUNC_"), v.exported && (name == "SHELLOPTS" || name == "BASHOPTS"):
			c.Untraceable(c.Args[0], "its environment changes how the shell works")
		case name == "IFS":
		case v.exported:
			s.set(name, variable{alts: v.alts, exported: true, span: v.span})
		default:
			if _, inherited := c.x.env.Lookup(name); inherited {
				s.set(name, variable{alts: unset()})
			}
		}
	}
	s.set("PWD", variable{alts: scalar(s.pwd), exported: true})
	if len(shell) > 0 {
		switch name := Word(shell[0]).Base(); name {
		case "bash":
		case "zsh":
			s.opts = zshOptions
			for name, alts := range s.funcs.all() { // It does not import them, but passes them on.
				s.funcs = s.funcs.with(name, union(alts, []*function{nil}))
			}
		case "ksh":
			s.opts = posix | lastPipe
		default:
			s.opts = posix
		}
		for _, word := range shell[1:] {
			for _, letter := range strings.TrimPrefix(word, "-") {
				s.setOption(Word(letter), strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--"))
			}
		}
	}
	return s
}

func (w Word) isSetup() bool { return strings.TrimSpace(string(w)) == string(Setup) }

// isCode reports whether code can be parsed, and fails closed if not.
func (x *step) isCode(code Arg) bool {
	if !code.Word.Bounded() || code.Many {
		x.fail(code.Span, &failure{UnknownCode, "the code that it runs is not known"})
		return false
	}
	return true
}

// evaluate traces code in the current shell.
func (x *step) evaluate(code Arg) flow {
	if code.Word.isSetup() || !x.isCode(code) {
		x.setsUnseen = true
		return x.prints(Stream{}, MayFail)
	}
	return x.run(x.inline(code.Word, code.Span), x.state)
}

// sourceInput traces the code on standard input.
func (x *step) sourceInput(at Span) flow {
	in := x.state.in
	x.state.in = Stream{form: scriptText}
	if in.terminal {
		x.openShell()
	}
	if in.form == fileText {
		return x.sourceFile(Arg{Word: in.words[0], Span: at}, false)
	}
	code, ok := x.content(in)
	if !ok {
		code = Anything
	}
	if x.stmt != nil && x.stmt.Redirs != nil && !x.src.detached {
		// The text of a heredoc stands after the command.
		at.End = max(at.End, x.span(x.stmt.Redirs[len(x.stmt.Redirs)-1]).End)
	}
	return x.evaluate(Arg{Word: code, Span: at})
}

// sourceFile traces the script at path in the current shell. Like the source
// builtin, it prefers one on PATH if pathFirst is set.
func (x *step) sourceFile(path Arg, pathFirst bool) flow {
	s := x.state
	switch {
	case isStdin(path.Word):
		return x.sourceInput(path.Span)
	case path.Word == "/dev/null":
		return s.finish(Succeeds)
	case x.isTerminal(path.Word):
		x.openShell()
	}
	if name, ok := path.Word.Known(); ok && !strings.Contains(name, "/") {
		if absent := x.stat(s.dir, path.Word, true).Kind == Absent; absent || pathFirst {
			if onPath, ok := x.locate(s, name); ok && (absent || x.either()) {
				path.Word = onPath
			}
		}
	}
	x.report(s.dir, "", Read, Single, path)
	path.Word = x.pickFile(s.dir, x.pickListed(s.dir, path.Word))
	switch file := x.stat(s.dir, path.Word, true); {
	case file.Kind == File:
		return x.runScript(file, path, s)
	case file.Kind == Unknown && (file.Path.widest() > Name || !file.Path.Dir().known()):
		x.notKnown(path.Span, "the script that it runs is not known")
	case file.Unsure && file.Kind == Absent, file.Kind == Unknown && x.stat(s.dir, path.Word.Dir()+"/new", true).Unsure:
		x.fail(path.Span, appeared)
	default:
		x.setsUnseen = x.setsUnseen || s.diskMayDiffer
		return s.finish(MayFail) // It runs nothing, unless a program has made it.
	}
	return x.prints(Stream{}, MayFail)
}

// runScript traces the content of file, which path names, in the shell s.
func (x *step) runScript(file found, path Arg, s *state) flow {
	code, failed := x.scriptText(file)
	if strings.HasPrefix(string(file.Path), string(pipePrefix)) {
		return x.explore(s, func(x *step) flow { return x.evaluate(path.With(code)) })
	}
	src := &source{span: path.Span, detached: true, isScript: true}
	src.setText(code)
	src.origin = Origin{Script: file.Path.String(), Line: 1, Statement: src.text, Fresh: file.Fresh}
	src.installed = !file.Fresh && x.Installed(src.origin.Script)
	var out flow
	if failed == nil {
		start := s.clone()
		outer := x.lookup(s, "BASH_SOURCE")
		start.set("BASH_SOURCE", variable{alts: scalar(path.Word)})
		out, failed = x.script(src, start)
		for _, end := range out {
			if end.set("BASH_SOURCE", outer); end.jump == returnJump {
				end.jump = noJump
			}
		}
	}
	if failed == nil {
		return out
	}
	origin := src.origin
	if failed.cause == UnknownScript && file.at.forgiven {
		origin = x.origin() // The user wrote neither the file nor, perhaps, the step that runs it.
	}
	x.problems++
	x.Handler.Problem(Problem{Cause: failed.cause, Span: path.Span, Reason: failed.reason, Origin: origin})
	s.out = Stream{}
	return s.finish(MayFail)
}

// scriptText returns the code in file, or Anything and a failure.
func (x *step) scriptText(file found) (Word, *failure) {
	if file.at.form.kind != diskForm {
		if code, ok := x.content(file.at.content); ok && (code.Bounded() || code.isSetup()) {
			return code, nil
		}
		return Anything, &failure{UnknownScript, "an earlier step wrote this script, and its text is not known"}
	}
	text, ok := x.readFile(string(file.at.text))
	switch {
	case x.lstat(string(file.at.text)).special:
		return Anything, &failure{OtherCause, "the script is not a regular file"}
	case len(text) > limits.Max.SourceSize:
		return Anything, overLimit(limits.Max.SourceSize, "bytes of code")
	case !ok:
		return Anything, &failure{OtherCause, "the script cannot be read as text"}
	}
	return Word(text), nil
}
