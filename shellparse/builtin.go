package shellparse

import (
	"slices"
	"strconv"
	"strings"
)

// A builtinFunc traces a builtin. Its name is args[0].
type builtinFunc func(x *step, args []Arg) flow

// builtin returns the model of a builtin, or nil if name is a program. Every
// builtin of Bash is here; those without a model fail closed.
func builtin(name string, inZsh bool) builtinFunc {
	switch name {
	case ":", "true":
		return func(x *step, _ []Arg) flow { return x.state.finish(Succeeds) }
	case "false":
		return func(x *step, _ []Arg) flow { return x.state.finish(Fails) }
	case "bg", "caller", "complete", "compopt", "disown", "fg", "help", "suspend", "times", "ulimit", "umask", "unalias":
		return (*step).harmless
	case "compgen":
		return harmlessWithout("CFWV")
	case "hash":
		return (*step).hash
	case "history":
		return (*step).history
	case "jobs":
		return harmlessWithout("x")
	case "wait":
		return harmlessWithout("p")
	case "bind", "enable", "fc":
		return (*step).unmodelled
	case "kill":
		return func(x *step, args []Arg) flow { return x.mayTrap(signalTrap, x.harmless(args)) }
	case "alias":
		return (*step).alias
	case "break", "continue":
		return (*step).leaveLoop
	case "exit", "logout", "return":
		return (*step).leave
	case "builtin", "command":
		return (*step).commandBuiltin
	case "type":
		return (*step).typeBuiltin
	case "exec":
		return (*step).exec
	case "eval":
		return (*step).eval
	case ".", "source":
		return (*step).source
	case "trap":
		return (*step).trap
	case "cd":
		return (*step).cd
	case "pushd":
		return (*step).pushd
	case "popd":
		return (*step).popd
	case "dirs":
		return (*step).dirs
	case "pwd":
		return (*step).pwd
	case "echo":
		return (*step).echo
	case "printf":
		return (*step).printf
	case "read":
		return (*step).read
	case "mapfile", "readarray":
		return (*step).mapfile
	case "getopts":
		return (*step).getopts
	case "test", "[":
		return (*step).test
	case "let":
		return (*step).let
	case "declare", "export", "local", "readonly", "typeset":
		return (*step).declareBuiltin
	case "unset":
		return (*step).unset
	case "set":
		return (*step).set
	case "shopt":
		return (*step).shopt
	case "shift":
		return (*step).shift
	}
	if inZsh {
		return zshBuiltin(name)
	}
	return nil
}

// zshBuiltin returns those of zsh's own builtins that move, assign or run something.
func zshBuiltin(name string) builtinFunc {
	switch name {
	case "chdir":
		return (*step).cd
	case "noglob", "nocorrect", "-":
		return func(x *step, args []Arg) flow { return x.dispatch(args[1:], true) }
	case "autoload", "emulate", "functions", "integer", "float", "r", "repeat", "sched", "setopt", "unsetopt", "vared", "zmodload", "zparseopts":
		return (*step).unmodelled
	}
	return nil
}

func isSpecialBuiltin(name Word) bool {
	return slices.Contains([]Word{
		":", ".", "break", "continue", "eval", "exec", "exit", "export", "readonly", "return", "set", "shift", "source", "times", "trap", "unset",
	}, name)
}

// builtinOptions maps each option letter to its value, if it takes one.
type builtinOptions map[byte]Arg

func (o builtinOptions) has(letters string) bool {
	for i := range len(letters) {
		if _, ok := o[letters[i]]; ok {
			return true
		}
	}
	return false
}

// values returns the option's value, if it is given.
func (o builtinOptions) values(letter byte) []Word {
	if arg, ok := o[letter]; ok {
		return []Word{arg.Word}
	}
	return nil
}

// parseOptions splits off a builtin's options, of which those in valued take a value.
func parseOptions(args []Arg, valued string) (opts builtinOptions, operands []Arg) {
	for args = args[1:]; len(args) > 0; args = args[1:] {
		arg := args[0]
		text := arg.Word.Prefix()
		if arg.Word == "--" {
			return opts, args[1:]
		}
		if len(text) < 2 || text[0] != '-' {
			break
		}
		if opts == nil {
			opts = builtinOptions{}
		}
		for i := 1; i < len(text); i++ {
			opts[text[i]] = arg.With("")
			if strings.IndexByte(valued, text[i]) < 0 {
				continue
			}
			if value := arg.Word[i+1:]; value != "" {
				opts[text[i]] = arg.With(value)
			} else if len(args) > 1 {
				args = args[1:]
				opts[text[i]] = args[0]
			}
			break
		}
	}
	return opts, args
}

func (x *step) harmless(args []Arg) flow {
	if args[0].Word == "wait" || args[0].Word == "umask" && len(args) > 1 {
		return x.state.finish(MayFail)
	}
	return x.prints(Stream{}, MayFail)
}

func (x *step) unmodelled(args []Arg) flow {
	x.untraceable(args[0].Span, "this use of the builtin "+args[0].Word.String()+" is not supported")
	return x.prints(Stream{}, MayFail)
}

// harmlessWithout returns a builtin that writes, assigns or runs something only with one of the options.
func harmlessWithout(letters string) builtinFunc {
	return func(x *step, args []Arg) flow {
		for _, arg := range args[1:] {
			if text := string(arg.Word); strings.HasPrefix(text, "-") && strings.ContainsAny(text, letters) {
				return x.unmodelled(args)
			}
		}
		return x.harmless(args)
	}
}

func (x *step) history(args []Arg) flow {
	if opts, files := parseOptions(args, "d"); opts.has("aw") {
		x.report(x.state.dir, "history", Write, Single, append(files, args[0].With(Anything))[0])
	}
	return x.harmless(args)
}

const (
	aliasPrefix  = "\x00alias "
	hashedPrefix = "\x00hashed "
)

// hash notes the programs that -p puts behind other names.
func (x *step) hash(args []Arg) flow {
	opts, names := parseOptions(args, "p")
	for _, name := range names {
		if path, ok := opts['p']; ok && name.Word.known() {
			// The entry is forgotten when PATH changes.
			x.state.set(hashedPrefix+string(name.Word), variable{alts: append(unset(), scalar(x.state.dir.Join(path.Word))...)})
			x.state.opts |= hasAliases
		} else if ok {
			return x.unmodelled(args)
		}
	}
	return x.harmless(args)
}

// alias only notes the names: using one fails closed, as it changes how code is parsed.
func (x *step) alias(args []Arg) flow {
	for _, arg := range args[1:] {
		name, _, defines := strings.Cut(arg.Word.Prefix(), "=")
		if defines {
			x.state.set(aliasPrefix+name, variable{alts: unset()})
			x.state.opts |= hasAliases
		} else if !arg.Word.known() {
			return x.unmodelled(args)
		}
	}
	return x.harmless(args)
}

func (x *step) leaveLoop(args []Arg) flow {
	s := x.state
	if x.loops == 0 {
		return s.finish(MayFail)
	}
	s.jump, s.levels = breakJump, 1
	if args[0].Word == "continue" {
		s.jump = continueJump
	}
	if len(args) > 1 {
		if n, err := strconv.Atoi(string(args[1].Word)); err == nil && n > 0 {
			s.levels = min(n, x.loops)
		} else {
			s.jump, s.levels = []jump{breakJump, continueJump}[x.choose(2)], 1+x.choose(x.loops)
		}
	}
	return s.finish(Succeeds)
}

func (x *step) leave(args []Arg) flow {
	s := x.state
	if len(args) > 1 {
		n, err := strconv.Atoi(string(args[1].Word))
		if s.status = statusOf(n%256 == 0); err != nil {
			s.status = MayFail
		}
	}
	stays := s.clone()
	if s.jump = exitJump; args[0].Word == "return" {
		s.jump = returnJump
	}
	// These fail and go on: logout outside a login shell, return outside a
	// function or sourced file, and either with too many arguments.
	if args[0].Word == "logout" || len(args) > 2 || s.jump == returnJump && x.call == nil && !x.sourcing {
		return append(stays.finish(Fails), s)
	}
	return flow{s}
}

func (x *step) commandBuiltin(args []Arg) flow {
	opts, rest := parseOptions(args, "")
	if opts.has("V") || opts.has("v") && len(rest) != 1 {
		return x.harmless(args)
	}
	if opts.has("v") {
		return x.which(rest[0].Word, true)
	}
	x.descend()
	defer x.ascend()
	return x.dispatch(rest, false)
}

func (x *step) typeBuiltin(args []Arg) flow {
	if opts, rest := parseOptions(args, ""); opts.has("pP") && len(rest) == 1 {
		return x.which(rest[0].Word, false)
	}
	return x.harmless(args)
}

// which prints a word that runs the same as name does.
func (x *step) which(word Word, builtins bool) flow {
	name, ok := word.Known()
	if !ok {
		return x.prints(Stream{}, MayFail)
	}
	if !strings.Contains(name, "/") && (!builtins || x.function(name) == nil && builtin(name, false) == nil) {
		if word, ok = x.locate(x.state, name); !ok {
			word = Anything + "/" + Word(name) // A start-up file may extend PATH.
		}
	}
	return x.prints(Text(word+"\n"), MayFail)
}

func (x *step) exec(args []Arg) flow {
	opts, rest := parseOptions(args, "a")
	if len(rest) == 0 {
		return x.state.finish(MayFail)
	}
	if opts.has("c") {
		x.state.vars, x.state.cleanEnv = trie[variable]{}, true
	}
	out := x.external(rest)
	x.state.jump = exitJump
	return out
}

func (x *step) eval(args []Arg) flow {
	if args = args[1:]; len(args) > 0 && args[0].Word == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return x.state.finish(Succeeds)
	}
	pieces := make([]piece, len(args))
	for i, arg := range args {
		pieces[i] = piece{text: arg.Word, starts: i > 0, many: arg.Many}
	}
	return x.evaluate(x.concat(pieces, Span{args[0].Span.Start, max(args[0].Span.End, args[len(args)-1].Span.End)}))
}

func (x *step) source(args []Arg) flow {
	opts, args := parseOptions(args, "")
	if len(args) == 0 {
		return x.state.finish(Fails)
	}
	if opts != nil {
		x.untraceable(args[0].Span, "the options of source are not supported")
	}
	outer := x.lookup(x.state, "@")
	if len(args) > 1 {
		params := outer
		params.alts = []binding{list(args[1:])}
		x.state.set("@", params)
	}
	was := x.sourcing
	x.sourcing = true
	out := x.sourceFile(args[0], true)
	x.sourcing = was
	for _, s := range out {
		if len(args) > 1 {
			// Parameters that the file set itself may stay.
			v := outer
			if now := x.lookup(s, "@"); len(now.alts) > 1 || !now.alts[0].equal(list(args[1:])) {
				v, _ = v.join(now)
			}
			s.set("@", v)
		}
	}
	return out
}
