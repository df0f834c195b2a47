package shellparse

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/limits"
)

// A function is code that runs later than it is written.
type function struct {
	src  *source
	body []*syntax.Stmt
}

// A functionKey identifies a definition. Tracing one again gives the same
// function, so that a loop around it reaches a fixed point.
type functionKey struct {
	stmt *syntax.Stmt
	code Word
}

// readOnlyPrefix starts the name of a variable that marks a read-only function.
const readOnlyPrefix = "\x00readonly "

func (t *tracer) declareFunction(decl *syntax.FuncDecl, s *state) flow {
	if decl.Name == nil || t.src.hasUnknown && !t.src.word(decl.Name.Value).known() {
		t.unsupported(decl)
		return s.finish(MayFail)
	}
	if chain, ok := decl.Body.Cmd.(*syntax.BinaryCmd); ok {
		// The parser takes all of "f() { a; } && b" for the body.
		first, whole := *decl, *chain
		first.Body, whole.X = chain.X, &syntax.Stmt{Position: decl.Position, Cmd: &first}
		return t.compound(&whole, s)
	}
	f := memo(t.defined, functionKey{stmt: decl.Body}, func() *function {
		return &function{src: t.src, body: []*syntax.Stmt{decl.Body}}
	})
	alts, status := []*function{f}, Succeeds
	if _, isReadOnly := s.vars.get(readOnlyPrefix + decl.Name.Value); isReadOnly {
		old, _ := s.funcs.get(decl.Name.Value)
		alts, status = union(old, alts), MayFail
	}
	s.funcs = s.funcs.with(decl.Name.Value, alts)
	if trap := s.zshTrap(decl.Name.Value); trap != "" && s.has(zsh) {
		old, _ := s.funcs.get(trap)
		s.funcs, s.opts = s.funcs.with(trap, union(old, alts)), s.opts|hasTraps
	}
	return s.finish(status)
}

// within traces the body of f.
func (t *tracer) within(f *function, s *state) flow {
	src, stmt := t.src, t.stmt
	t.src, t.stmt = f.src, nil
	out := t.stmts(f.body, flow{s})
	t.src, t.stmt = src, stmt
	return out
}

// A frame is a function call in progress.
type frame struct {
	function *function
	caller   *frame
	depth    int
	// hidden holds what each local variable hides, joined over all branches.
	hidden map[string]variable
	// After "local -", the options may go back to these.
	options         options
	restoresOptions bool
	startOptions    options
}

func (x *step) callFunction(f *function, args []Arg) flow {
	if x.state.has(zsh) && f.isRedirected() {
		return x.callRedirected(f, args)
	}
	call := &frame{function: f, caller: x.call, depth: 1, hidden: map[string]variable{}, startOptions: x.state.opts}
	if x.call != nil {
		call.depth = x.call.depth + 1
	}
	if call.depth > limits.Max.CallDepth {
		x.tooDeep(args[0].Span, limits.Max.CallDepth, "function calls inside each other")
		return x.state.finish(MayFail)
	}
	if _, limited := x.state.vars.get("FUNCNEST"); limited {
		x.mayAbort()
	}
	loops := x.loops
	// In zsh, break and continue reach the caller's loops.
	inZsh := x.state.has(zsh)
	if x.call = call; !inZsh {
		x.loops = 0
	}
	x.makeLocal("@")
	x.state.set("@", variable{alts: []binding{list(args[1:])}, minScope: call.depth, maxScope: call.depth})
	var out flow
	if inZsh {
		out = x.zshCall(f, args[0])
	} else {
		out = x.within(f, x.state)
	}
	x.call, x.loops = call.caller, loops
	for _, s := range out {
		if s.jump == exitJump {
			continue // The exit trap sees the local variables.
		}
		if s.jump == returnJump || !inZsh && s.jump != abortJump {
			s.jump, s.levels = noJump, 0
		}
		for name, hidden := range call.hidden {
			x.spend(1)
			if v := x.lookup(s, name); v.minScope == call.depth {
				s.set(name, hidden)
			} else if v.maxScope == call.depth {
				v.maxScope = v.minScope
				v, _ = hidden.join(v)
				s.set(name, v)
			}
		}
		if call.restoresOptions {
			bySet := errExit | allExport | noGlob | noClobber | noUnset | physical | pipeFail
			if inZsh {
				bySet |= nullGlob | dotGlob | noCaseGlob | cdableVars | wordSplit | extendedGlob
			}
			restored := s.clone()
			restored.opts = s.opts&^bySet | call.options&bySet
			out = append(out, restored)
		}
	}
	return x.add(nil, out...)
}

// makeLocal starts a variable of the current call.
func (x *step) makeLocal(name string) {
	v, depth := x.lookup(x.state, name), x.call.depth
	if v.minScope == depth {
		return
	}
	if name == "OPTIND" {
		x.makeLocal(optionCursor)
	}
	local := variable{alts: unset(), exported: v.exported, minScope: depth, maxScope: depth}
	// Until it gets a value, programs still inherit that of an exported variable.
	if v.maxScope == depth || v.attrs&readOnly != 0 || v.exported {
		local.alts, local.attrs, local.unsure = append(local.alts, v.alts...), v.attrs, v.attrs
		v.maxScope = v.minScope
	}
	if earlier, ok := x.call.hidden[name]; ok {
		v, _ = earlier.join(v)
	}
	x.call.hidden[name] = v
	x.state.set(name, local)
}

type savedVariable struct {
	name string
	variable
}

// simple traces a simple command. Bash expands its words before it opens its redirections.
func (x *step) simple(call *syntax.CallExpr, redirects []*syntax.Redirect) flow {
	var args []Arg
	if x.state.has(zsh) {
		args = x.zshArguments(call.Args)
	} else {
		args = x.fields(call.Args)
	}
	if len(args) == 0 {
		for _, assign := range call.Assigns {
			x.perform(x.expandAssign(assign))
		}
		x.state.last = []Word{""}
		return x.open(redirects).close(x.tracer, x.state.finish(x.substituted))
	}
	streams := x.open(redirects)
	if x.scripts == 1 {
		x.outerCall = x.span(call)
	}
	if x.state.keepsRedirections(args) {
		return streams.keep(x)
	}
	// Assignments before a command hold only for it.
	var saved []savedVariable
	for _, assign := range call.Assigns {
		a := x.expandAssign(assign)
		a.name, _ = x.deref(a.name)
		saved = append(saved, savedVariable{a.name, x.lookup(x.state, a.name)})
		x.perform(a)
		x.export(a.name, true, a.span)
	}
	persists := x.state.has(posix) || args[0].Word == "export" || args[0].Word == "readonly"
	out := x.dispatch(args, true)
	for _, s := range out {
		for _, old := range slices.Backward(saved) {
			if persists && slices.Contains(specialBuiltins, args[0].Word) {
				old.variable, _ = old.join(x.lookup(s, old.name))
			}
			s.set(old.name, old.variable)
		}
		s.last = []Word{args[len(args)-1].Word}
	}
	return streams.close(x.tracer, out)
}

// dispatch runs args as a function, a builtin or a program.
func (x *step) dispatch(args []Arg, functions bool) flow {
	if len(args) == 0 {
		return x.state.finish(Succeeds)
	}
	name, known := args[0].Word.Known()
	if !known {
		return x.external(args)
	}
	if args[0].Many {
		x.notKnown(args[0].Span, "the program to run is not known")
	}
	if x.state.has(unsupportedOption) {
		x.untraceable(args[0].Span, "it runs under an option of "+x.state.dialect().String()+" that is not supported")
	}
	if _, ok := x.state.vars.get(aliasPrefix + name); ok && x.state.has(hasAliases) && x.aliasesApply() {
		x.untraceable(args[0].Span, "it uses an alias that it defined")
	}
	if f := x.function(name); f != nil && functions {
		return x.callFunction(f, args)
	}
	if x.state.has(mayBeZsh) && builtins[name] == nil && zshBuiltins()[name] != nil && x.either() {
		return zshBuiltins()[name](x, args)
	}
	if _, ok := x.state.vars.get(autoloadPrefix + name); ok && functions {
		return x.autoloaded(args)
	}
	if run := builtin(name, x.state.has(zsh)); run != nil {
		return run(x, args)
	}
	notFound := [...]string{Bash: "command_not_found_handle", Zsh: "command_not_found_handler"}[x.state.dialect()]
	if f := x.function(notFound); f != nil && !strings.Contains(name, "/") && x.either() {
		return x.subshell(x.state, func(child *state) flow {
			return x.explore(child, func(x *step) flow {
				x.state.funcs = x.state.funcs.with(notFound, []*function{nil})
				return x.callFunction(f, append(args[:1:1], args...))
			})
		})
	}
	return x.external(args)
}

// function picks one of the definitions that name may have.
func (x *step) function(name string) *function {
	alts, ok := x.state.funcs.get(name)
	if !ok {
		return nil
	}
	return alts[x.choose(len(alts))]
}

func (x *step) external(args []Arg) flow {
	s := x.state
	if name := hashedPrefix + string(args[0].Word); s.has(hasAliases) && x.pin(s, name).alts[0].isSet() {
		args = slices.Concat([]Arg{args[0].With(x.binding(name).scalar())}, args[1:])
	}
	c := &Command{Args: args, Stdin: s.in, x: x, proc: s.clone()}
	result := c.launch()
	if s.in.form != scriptText && !s.in.terminal {
		// The program may have taken any of the lines.
		if s.in = s.in.Selected(); c.Stdin.form == unknownText {
			s.in = Stream{}
		}
	}
	return x.prints(result.Output, result.Status)
}

// prints ends a step that prints output.
func (x *step) prints(output Stream, status Status) flow {
	x.state.out = x.state.out.Then(output)
	return x.state.finish(status)
}
