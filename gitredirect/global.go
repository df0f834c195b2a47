package gitredirect

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/shellparse"
)

// A globalOption is an option that comes before the subcommand. Unlike the
// others, these can be neither abbreviated nor bundled.
type globalOption struct {
	takesValue bool
	// apply's argument spans the option and its value.
	apply func(*Invocation, shellparse.Arg)
	// means is the subcommand that git runs instead of the rest of the line.
	means shellparse.Word
}

var globalOptions = map[string]globalOption{
	"-C":           {takesValue: true, apply: (*Invocation).changeDirectory},
	"-c":           {takesValue: true, apply: (*Invocation).setInline},
	"--config-env": {takesValue: true, apply: (*Invocation).setFromEnvironment},
	"--git-dir":    {takesValue: true, apply: choosing("GIT_DIR", "--git-dir")},
	"--work-tree":  {takesValue: true, apply: choosing("GIT_WORK_TREE", "--work-tree")},
	"--bare":       {apply: (*Invocation).assumeBare},
	"--exec-path":  {apply: exporting("GIT_EXEC_PATH")},

	"--namespace": {takesValue: true}, "--super-prefix": {takesValue: true},
	"--attr-source":  {takesValue: true},
	"--shallow-file": {takesValue: true, apply: exporting("GIT_SHALLOW_FILE")},

	"-p": {}, "--paginate": {}, "-P": {}, "--no-pager": {},
	"--no-replace-objects": {}, "--no-lazy-fetch": {}, "--no-optional-locks": {}, "--no-advice": {},
	"--literal-pathspecs": {}, "--no-literal-pathspecs": {}, "--glob-pathspecs": {},
	"--noglob-pathspecs": {}, "--icase-pathspecs": {},

	"-v": {means: "version"}, "--version": {means: "version"}, "-h": {means: "help"}, "--help": {means: "help"},
	"--html-path": {means: "help"}, "--man-path": {means: "help"}, "--info-path": {means: "help"},
	"--list-cmds": {means: "help"},
}

func choosing(variable string, option Selector) func(*Invocation, shellparse.Arg) {
	return func(g *Invocation, value shellparse.Arg) { g.choose(variable, option, value) }
}

func exporting(variable string) func(*Invocation, shellparse.Arg) {
	return func(g *Invocation, value shellparse.Arg) { g.cmd.Setenv(variable, value) }
}

// expand inspects a command line that starts after "git".
func (g *Invocation) expand(args []shellparse.Arg) {
	var seen []string
	for {
		var ok bool
		if args, ok = g.takeGlobalOptions(args); !ok {
			return
		}
		g.at, args = args[0], args[1:]
		name, known := g.at.Word.Known()
		switch sub, _ := lookup(name); {
		case !known:
			g.cmd.NotKnown(g.at, "git's subcommand is not known")
			return
		case slices.Contains(seen, name):
			return // Git gives up on an alias loop.
		case len(seen) == limits.Max.AliasDepth:
			g.cmd.Untraceable(g.at, "git's aliases are nested too deeply")
			return
		case sub.traits&notBuiltIn == 0 && g.dispatch(name, args):
			return
		}
		seen = append(seen, name)

		g.Repository, g.loaded = g.discover(), nil
		alias, ok := g.alias(name)
		if !ok || g.isInstalled(name) && g.cmd.Maybe() {
			g.external(name, args)
			return
		}
		if code, ok := strings.CutPrefix(string(alias), "!"); ok {
			g.Name, g.ReadOnly = name, true // What the code does is judged step by step.
			g.then(func() { g.result = runProgram(g.child(), g.at.With(shellparse.Word(code)), args...) })
			return
		}
		args = append(splitAlias(g.at.With(alias)), args...)
	}
}

// takeGlobalOptions applies the options before the subcommand, and returns the
// subcommand and its arguments. It reports false if git would not get that far.
func (g *Invocation) takeGlobalOptions(args []shellparse.Arg) ([]shellparse.Arg, bool) {
	for len(args) > 0 && isOption(args[0].Word) {
		arg := args[0]
		args = args[1:]
		name, value, attached := cut(arg.Word, "=")
		opt, ok := globalOptions[string(name)]
		switch {
		case !ok:
			g.cmd.NotKnown(arg, "git's option "+name.String()+" is not known")
			return nil, false
		case opt.means != "":
			return []shellparse.Arg{arg.With(opt.means)}, true
		case opt.takesValue && !attached:
			if len(args) == 0 {
				return nil, false
			}
			value, arg.Span, args = args[0].Word, cover(arg.Span, args[0].Span), args[1:]
		}
		if opt.apply != nil {
			opt.apply(g, arg.With(value))
		}
	}
	return args, len(args) > 0
}

func (g *Invocation) changeDirectory(dir shellparse.Arg) {
	if dir.Word == "" {
		return
	}
	if g.chdir.Selector != "" {
		dir.Span = cover(g.chdir.Span, dir.Span)
	}
	g.chdir = Place{Selector: "-C", Span: dir.Span}
	g.cmd.Chdir(dir.Word)
}

// choose applies an option that stands for a variable, as git does: by setting it.
func (g *Invocation) choose(variable string, option Selector, value shellparse.Arg) {
	if g.chosen == nil {
		g.chosen = map[string]Place{}
	}
	g.chosen[variable] = Place{Selector: option, Span: value.Span}
	g.cmd.Setenv(variable, value)
}

func (g *Invocation) assumeBare(option shellparse.Arg) {
	if _, set := g.cmd.Env("GIT_DIR"); !set {
		g.choose("GIT_DIR", "--bare", option.With(g.cmd.Dir().Word))
	}
	g.inline = append(g.inline, setting{"core.bare", option.With("true")})
}

func (g *Invocation) setInline(pair shellparse.Arg) {
	g.inline = append(g.inline, g.parseSetting(pair))
}

func (g *Invocation) setFromEnvironment(pair shellparse.Arg) {
	i := strings.LastIndexByte(string(pair.Word), '=')
	value, ok := g.cmd.Env(pair.Word[i+1:].String())
	if !ok {
		value.Word = shellparse.Anything
	}
	key := pair.Word
	if i >= 0 {
		key = key[:i]
	}
	g.inline = append(g.inline, g.newSetting(pair.With(key), value.Word))
}

func (g *Invocation) alias(name string) (shellparse.Word, bool) {
	key := "alias." + shellparse.Word(name)
	simple := canonicalKey(key)
	for _, s := range slices.Backward(g.config()) {
		if s.key == simple || s.key == key+".command" {
			return s.value.Word, true
		}
	}
	return "", false
}

// splitAlias splits at blanks, honouring quotes and backslashes.
func splitAlias(alias shellparse.Arg) []shellparse.Arg {
	if !isKnown(alias.Word) {
		return []shellparse.Arg{alias.With(shellparse.Anything)}
	}
	var args []shellparse.Arg
	for _, word := range splitQuoted(alias.Word) {
		args = append(args, alias.With(word))
	}
	return args
}

func splitQuoted(text shellparse.Word) []shellparse.Word {
	return shellquote.Split(text, " \t\n\r", "'")
}

// isInstalled reports whether a program git-NAME exists, which outranks an alias.
func (g *Invocation) isInstalled(name string) bool {
	if _, listed := lookup(name); listed {
		return true
	}
	_, found := g.withExecPath(g.cmd.Fork()).Locate("git-" + name)
	return found
}

// external inspects a subcommand that is a program of its own, or a typo.
func (g *Invocation) external(name string, args []shellparse.Arg) {
	if g.dispatch(name, args) {
		return
	}
	if g.correctsTypos() && !g.isInstalled(name) {
		g.cmd.Untraceable(g.at, "with help.autocorrect, git guesses what "+name+" means")
	}
	g.Name = name
	g.then(g.runConfigured)
	g.then(func() {
		program := g.at.With(shellparse.Word("git-" + name))
		g.result = g.inheritor().Exec(append([]shellparse.Arg{program}, args...)...)
	})
}

func (g *Invocation) correctsTypos() bool {
	value, set := g.config().get("help.autocorrect")
	off := []string{"0", "false", "off", "no", "show", "never", "prompt"}
	return set && !slices.Contains(off, strings.ToLower(string(value)))
}
