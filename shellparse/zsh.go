package shellparse

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Dialect is the language of a shell.
type Dialect uint8

// The dialects. Code that starts another shell is traced in that one's dialect.
const (
	// Bash is also the dialect of sh, dash and ksh.
	Bash Dialect = iota
	// Zsh is zsh with its default options.
	Zsh
)

func (d Dialect) String() string { return [...]string{Bash: "Bash", Zsh: "zsh"}[d] }

func (s *state) dialect() Dialect {
	if s.has(zsh) {
		return Zsh
	}
	return Bash
}

// parser returns the parser for a dialect.
func (t *tracer) parser(d Dialect) *syntax.Parser {
	if t.parsers[d] == nil {
		t.parsers[d] = syntax.NewParser(syntax.Variant([...]syntax.LangVariant{syntax.LangBash, syntax.LangZsh}[d]))
	}
	return t.parsers[d]
}

// notTraced fails closed on a feature of zsh that the tracer has no model of.
func (t *tracer) notTraced(at Span, feature string) {
	t.untraceable(at, "zsh's "+feature+" is not traced")
}

// aliasesApply reports whether an alias defined by now changes the statement.
// zsh parses the whole command before it runs any of it, apart from substitutions.
func (x *step) aliasesApply() bool {
	return !x.state.has(parsedAhead) || x.scripts > 1 || x.src.isScript || len(x.traps) > 0 || x.call != nil
}

// zshStartup returns the start-up files of a new zsh, if the command chose their directory.
func (c *Command) zshStartup() (files []Arg) {
	for _, name := range []string{"ZDOTDIR", "HOME"} {
		if dir, ok := c.Env(name); ok && slices.Contains(c.Assigned(), name) {
			for _, file := range []Word{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
				files = append(files, dir.With(dir.Word+"/"+file))
			}
		}
	}
	return files
}

// redirectsOutput reports whether stmt sends its standard output elsewhere.
func redirectsOutput(stmt *syntax.Stmt) bool {
	return slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return strings.Contains(r.Op.String(), ">") && (r.N == nil || r.N.Value == "1")
	})
}

func (s *state) splitsParameters() bool { return !s.has(zsh) || s.has(wordSplit) }

// isRedirected reports whether redirections follow the braces of f's definition.
func (f *function) isRedirected() bool {
	if len(f.body) != 1 {
		return false
	}
	_, isBlock := f.body[0].Cmd.(*syntax.Block)
	return isBlock && len(f.body[0].Redirs) > 0
}

// callRedirected calls such a function as zsh does: it opens the files while $1 is still the caller's.
func (x *step) callRedirected(f *function, args []Arg) flow {
	src, stmt := x.src, x.stmt
	x.src, x.stmt = f.src, f.body[0]
	streams := x.open(f.body[0].Redirs)
	x.src, x.stmt = src, stmt
	block := *f.body[0]
	block.Redirs = nil
	return streams.close(x.tracer, x.callFunction(&function{f.src, []*syntax.Stmt{&block}}, args))
}

// zshOldDir names the previous directory, which an assignment to OLDPWD does not change in zsh.
const zshOldDir = "\x00previous directory"

// workingDir returns what ~+ stands for. An assignment to PWD changes it only in Bash.
func (x *step) workingDir() Word {
	if x.state.has(zsh) {
		return x.state.pwd
	}
	return x.binding("PWD").scalar()
}

// previousDir returns where "cd -" goes.
func (x *step) previousDir() Word {
	if !x.state.has(zsh) {
		return x.binding("OLDPWD").scalar()
	}
	if dir := x.binding(zshOldDir); dir.isSet() {
		return dir.scalar()
	}
	return Anything
}
