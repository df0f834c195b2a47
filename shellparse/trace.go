package shellparse

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/treewalk"
)

// Config describes the shell that would run the command.
type Config struct {
	// Dir is the absolute directory that the command starts in.
	Dir string
	// Env is the starting environment, as "NAME=value".
	Env []string
	// Dialect is the language of the shell. If it is Bash although SHELL names
	// zsh, the trace also allows for the plainest differences between the two.
	Dialect Dialect
	// Disk is the file system. Nil means [HostDisk].
	Disk Disk
	// Handler receives the trace. It must not be nil.
	Handler Handler
	// Installed reports whether the file at a resolved path is an installed
	// tool rather than the user's script. Nil means that none is.
	Installed func(path string) bool
	// Forgiven reports whether the lines of a script are none of the user's work.
	// Such code, and then that of installed tools too, has small budgets of its
	// own. What passes one is no [Problem]: the handler sees an unknown program
	// that is given the paths in its text. Nil means that nothing is forgiven.
	Forgiven func(Origin) bool
	// Skippable reports whether the search for symlinks in a large tree may leave
	// out a resolved directory, and so miss those in it. Nil means that it may not.
	Skippable func(dir string) bool
	// SinglesOut reports whether a plain file of this name must stay a word of its own
	// in a large glob, where summary stands for the others in its directory. Nil means that all must.
	SinglesOut func(name string, summary Word) bool
	// Interactive says that standard input is a terminal into which more can be
	// typed later. A shell that would read commands from it is an [OpenShell].
	Interactive bool
}

// Trace follows every way that code may run, and tells cfg.Handler about it.
// It only reads the disk, and always ends: past a limit on size, nesting or
// work it reports a [Problem].
func Trace(code string, cfg Config) { newTracer(cfg).trace(code) }

// EndDir returns the working directory, as cd spelled it, in which code leaves
// its shell if every cd in it succeeds, even one to a directory that is gone.
// It reports false if that is not one known directory. Here cfg.Handler may be
// nil, and then every program succeeds too.
func EndDir(code string, cfg Config) (dir string, known bool) {
	if cfg.Handler == nil {
		cfg.Handler = succeeding{}
	}
	t := newTracer(cfg)
	t.cdSucceeds = true
	ends, failed, _ := t.trace(code).branch()
	if len(ends) == 0 {
		ends = failed
	}
	if len(ends) == 0 || slices.ContainsFunc(ends, func(s *state) bool { return s.pwd != ends[0].pwd }) {
		return "", false
	}
	return ends[0].pwd.Known()
}

// succeeding is the handler for which every program succeeds and does nothing.
type succeeding struct{}

func (succeeding) Run(*Command) Result { return Result{Status: Succeeds} }
func (succeeding) Effect(Effect)       {}
func (succeeding) Problem(Problem)     {}

// trace returns the states in which code ends, or none if it passes a limit.
func (t *tracer) trace(code string) (ends flow) {
	t.command = code
	whole := Span{0, len(code)}
	t.src = &source{text: code, span: whole}
	failed := t.limited(limits.Max.Steps, func() {
		s := t.start()
		if strings.Contains(code, "\x00") {
			t.untraceable(whole, "it contains a NUL byte")
			return
		}
		ends = t.exit(t.run(t.src, s))
		t.replayJobs()
	})
	if failed != nil {
		t.fail(whole, failed)
	}
	return ends
}

// Resolve returns the places that op on path reaches, as [Command.Report] does
// for a program that starts in dir. It reports false if it cannot tell. A nil
// disk means [HostDisk].
func Resolve(disk Disk, dir string, op Op, reach Reach, path Word) (targets []Target, ok bool) {
	t := newResolvingTracer(Config{Disk: disk})
	failed := t.limited(limits.Max.Steps, func() {
		var ends []ending
		ends, ok = view{tracer: t, dir: Word(dir)}.reached(op, reach, path)
		for _, end := range ends {
			targets = append(targets, end.target())
		}
	})
	return targets, ok && failed == nil
}

// A tracer holds what is common to all the ways a command may run.
type tracer struct {
	Config
	context
	env        environ.List
	pathDirs   []string // see startingPath
	command    string
	cdSucceeds bool // see EndDir
	outerCall  Span // the latest simple command outside all scripts, shells and evals

	steps    int
	problems int             // how many untraceable steps were reported
	walker   treewalk.Walker // looks for symlinks
	jobs     []job
	// skippedData is set once a file was too large to count as a value.
	skippedData bool
	// setsUnseen is set once a step may have set variables whose names are not known.
	setsUnseen bool
	links      []madeLink

	parsers  [Zsh + 1]*syntax.Parser
	parsed   map[parseKey]parsed
	defined  map[functionKey]*function
	patterns map[string]*regexp.Regexp
	cache    diskCache

	forgivenSteps int // the work on forgiven code, which steps leaves out
	authors       map[authorKey]bool
	outlines      map[outlineKey]*outline
	searched      map[search]bool

	inputsReplaced int // how often exec has given a shell another standard input

	// standIns holds the stand-ins seen so far; see isStandIn.
	standIns []Word
}

// A context is where the tracer is in the code. It changes like a stack.
type context struct {
	src   *source
	stmt  *syntax.Stmt // the innermost statement in src
	piped *syntax.Stmt // the latest stage of a pipeline that reads from another
	call  *frame       // the innermost function call
	// output is the redirection of stmt whose file is being opened for writing.
	output *syntax.Redirect

	// allowance counts down the steps of the forgiven passage in progress, in place of budget.
	allowance *int
	// reserve is the value of forgivenSteps up to which passages that start here may go.
	reserve int

	budget       int
	nesting      int
	scripts      int      // scripts, shells and evals in progress
	loops        int      // loops that break can leave
	unrolled     int      // product of the lengths of the for loops in progress, or 0
	repeating    bool     // inside a search for a fixed point
	condition    bool     // set -e is suspended
	substituting bool     // inside a command substitution
	inBackground bool     // later steps may run first
	sourcing     bool     // return leaves a sourced file
	traps        []string // the traps in progress, which do not fire again
}

// newResolvingTracer returns a tracer that can follow paths, but not code.
func newResolvingTracer(cfg Config) *tracer {
	if cfg.Disk == nil {
		cfg.Disk = HostDisk{}
	}
	return &tracer{
		Config: cfg, env: cfg.Env, context: context{budget: limits.Max.Steps, reserve: maxForgivenSteps},
		cache: newDiskCache(), walker: treewalk.Walker{ReadDir: cfg.Disk.ReadDir},
	}
}

func newTracer(cfg Config) *tracer {
	if cfg.Installed == nil {
		cfg.Installed = func(string) bool { return false }
	}
	t := newResolvingTracer(cfg)
	t.parsed = map[parseKey]parsed{}
	t.authors, t.outlines, t.searched = map[authorKey]bool{}, map[outlineKey]*outline{}, map[search]bool{}
	t.defined, t.patterns = map[functionKey]*function{}, map[string]*regexp.Regexp{}
	return t
}

// start returns the state that the command begins in.
func (t *tracer) start() *state {
	s := &state{last: []Word{Anything}, in: Stream{terminal: t.Interactive}}
	s.dir, s.pwd = Word(path.Clean(t.Dir)), Word(path.Clean(t.Dir))
	if !s.dir.IsAbs() {
		s.dir, s.pwd = Anything, Anything
	} else if ends, _ := s.view(t).resolve(s.dir, followLast); len(ends) == 1 {
		s.dir = ends[0].at.path
	}
	switch shell := t.env.Get("SHELL"); {
	case t.Dialect == Zsh:
		if s.opts = zshOptions; !t.Interactive {
			s.opts |= parsedAhead
		}
		s.set("0", variable{alts: scalar("zsh")})
	case path.Base(shell) == "zsh":
		s.opts = mayBeZsh | lastPipe | globStar
	case shell == "" && t.Interactive:
		s.set("SHELL", variable{alts: scalar("bash")}) // Bash sets it, so "$SHELL" opens a shell.
	}
	s.set("PWD", variable{alts: scalar(s.pwd), exported: true})
	return s
}

// A failure is why a step cannot be traced.
type failure struct {
	cause  Cause
	reason string
}

func (t *tracer) fail(at Span, f *failure) {
	t.problems++
	t.Handler.Problem(Problem{Cause: f.cause, Span: at, Reason: f.reason, Origin: t.origin()})
}

func (t *tracer) untraceable(at Span, reason string) { t.fail(at, &failure{OtherCause, reason}) }

func (t *tracer) notKnown(at Span, reason string) { t.fail(at, &failure{UnknownValue, reason}) }

// unsupported fails closed on syntax that the tracer has no model of.
func (t *tracer) unsupported(node syntax.Node) {
	if t.src.dialect == Zsh {
		t.notTraced(t.span(node), "syntax here")
		return
	}
	t.untraceable(t.span(node), "this syntax is not supported")
}
