package shellparse

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/shellquote"
)

// redirected traces a statement's command with its redirections.
func (t *tracer) redirected(stmt *syntax.Stmt, s *state) flow {
	if len(stmt.Redirs) == 0 {
		return t.compound(stmt.Cmd, s)
	}
	return t.explore(s, func(x *step) flow {
		if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
			return x.simple(call, stmt.Redirs)
		}
		streams := x.open(stmt.Redirs)
		return streams.close(t, t.compound(stmt.Cmd, x.state))
	})
}

// A redirection remembers how to undo a statement's redirections.
type redirection struct {
	in, out       Stream // as they were before
	hasIn, hasOut bool
	// file is where standard output goes, if that is a file, and before is the content that it keeps.
	file   Word
	before Stream
	opened *node // the file's node once it was open
	// source is the file on standard input, if its content is known.
	source  Word
	content Stream
	// Standard error, or another descriptor, also goes to the old or new output.
	mixedOld, mixedNew bool
	// inputs holds the variables that stood for the other descriptors that are read from.
	inputs []savedVariable
	// failed is the state in which a file could not be opened and nothing ran.
	failed *state
	risk   Status // whether the files can be opened
}

func (x *step) open(redirects []*syntax.Redirect) redirection {
	r := redirection{in: x.state.in, out: x.state.out, risk: Succeeds}
	start := *x.state
	for _, redirect := range redirects {
		fd := -1
		if redirect.N != nil {
			var err error
			if fd, err = strconv.Atoi(redirect.N.Value); err != nil { // {name}>file
				x.assignText(strings.Trim(redirect.N.Value, "{}"), Arg{Word: Number, Span: x.span(redirect)})
				fd = 10
			}
		}
		r.risk = r.risk.or(x.redirect(&r, redirect, fd))
	}
	if r.risk != Succeeds {
		r.failed = start.clone()
		r.failed.status = Fails
	}
	if r.hasOut {
		x.state.out, r.opened = Text(""), x.state.view(x.tracer).nodeAt(r.file)
	}
	// For a program, ${name:=word} is expanded in the child and does not last.
	for name := range start.vars.diff(x.state.vars) {
		if validName(name) {
			v, _ := x.lookup(x.state, name).join(x.lookup(&start, name))
			x.state.set(name, v)
		}
	}
	return r
}

// redirect performs one redirection of fd, which is -1 where none is written.
// It returns the status of that.
func (x *step) redirect(r *redirection, redirect *syntax.Redirect, fd int) Status {
	status := Succeeds
	override := func(name string, alts []binding) {
		r.inputs = append(r.inputs, savedVariable{name, x.lookup(x.state, name)})
		x.state.set(name, variable{alts: alts})
	}
	input := func(in Stream) {
		if fd <= 0 {
			if x.state.has(zsh) && (r.hasIn || x.piped == x.stmt) { // zsh reads one input after the other.
				in = x.state.in.Then(in)
			}
			x.state.in, r.hasIn = in, true
			return
		}
		records, _ := in.Records()
		override(descriptorPrefix+strconv.Itoa(fd), []binding{samplesOf(records...)})
	}
	if fd > 2 {
		input(Stream{})
	}
	openFile := openPrefix + strconv.Itoa(max(fd, 0))
	replacesFile := fd >= 0 || strings.HasPrefix(redirect.Op.String(), "<")
	if replacesFile && x.lookup(x.state, openFile).alts[0].isSet() {
		override(openFile, unset())
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input(x.heredoc(redirect))
	case syntax.WordHdoc:
		input(x.text(redirect.Word).stream("\n"))
	case syntax.DplIn:
		input(x.descriptor(x.text(redirect.Word).Word))
		status = MayFail
	case syntax.RdrIn, syntax.RdrInOut:
		op := Read
		// What is open as an output can be opened again for writing, through /dev/stdout.
		if redirect.Op == syntax.RdrInOut || fd == 1 || fd == 2 {
			op = Write
		}
		for _, path := range x.fields([]*syntax.Word{redirect.Word}) {
			status = x.opening(path.Word, op)
			x.report(x.state.dir, "", op, Single, path)
			file := x.state.dir.Join(path.Word)
			content := x.asWritten(Contents(file))
			if x.isTerminal(file) {
				content = Stream{terminal: true}
			}
			if input(content); fd <= 0 && content.form != fileText && content.form != unknownText {
				r.source, r.content = file, content
			}
			override(openFile, scalar(x.stat("/", file, true).Path))
		}
	case syntax.RdrOut, syntax.RdrClob, syntax.AppOut, syntax.RdrAll, syntax.AppAll, syntax.DplOut,
		syntax.AppClob, syntax.RdrAllClob, syntax.AppAllClob:
		for _, path := range x.fields([]*syntax.Word{redirect.Word}) {
			x.output = redirect
			status = x.redirectOutput(r, redirect.Op, fd, path)
			x.output = nil
		}
	default:
		x.unsupported(redirect)
	}
	return status
}

// Variables with these prefixes hold what can be read from a descriptor, and
// the file that it was opened on.
const (
	descriptorPrefix = "\x00descriptor "
	openPrefix       = "\x00open "
)

// reopened returns the file behind a path such as /dev/fd/3, where that is known.
func (x *step) reopened(path Word) Word {
	fd, ok := strings.CutPrefix(string(path), "/dev/fd/")
	if path == "/dev/stdin" {
		fd, ok = "0", true
	}
	if ok {
		if b := x.pin(x.state, openPrefix+fd).alts[0]; b.isSet() {
			return b.scalar()
		}
	}
	return path
}

// isTerminal reports whether path names a terminal that can be typed into later.
func (x *step) isTerminal(path Word) bool {
	if isStdin(path) {
		return x.state.in.terminal
	}
	return x.Interactive && path == "/dev/tty"
}

func isStdin(path Word) bool {
	return path == "/dev/stdin" || path == "/dev/fd/0" || path == "/proc/self/fd/0"
}

// descriptor returns what can be read from a numbered descriptor.
func (x *step) descriptor(fd Word) Stream {
	if fd == "0" {
		return x.state.in
	}
	if b := x.pin(x.state, descriptorPrefix+string(fd)).alts[0]; b.isSet() && fd.known() {
		return Lines(b.elems...)
	}
	return Stream{}
}

// opening returns the status of opening a file.
func (x *step) opening(path Word, op Op) Status {
	if path == "/dev/null" {
		return Succeeds
	}
	ends, _ := x.state.view(x.tracer).resolve(path, followLast)
	for _, e := range ends {
		isThere := func(p *place, kind EntryKind) bool { return p.kind == kind && p.self&MayRemove == 0 }
		canCreate := op != Read && e.at.kind != Directory && isThere(e.at.parent, Directory)
		if e.guessed || !isThere(e.at, File) && !canCreate {
			return MayFail
		}
	}
	if len(ends) == 0 {
		return MayFail
	}
	return Dependable
}

func (x *step) redirectOutput(r *redirection, op syntax.RedirOperator, fd int, path Arg) Status {
	isStdout := fd == -1 || fd == 1
	isNumber := path.Word == Number || strings.Trim(path.Word.Fill("x"), "0123456789-") == ""
	takesFile := fd <= 1 || x.state.has(zsh) // as in >&file
	isDescriptor := op == syntax.DplOut && (isNumber || !takesFile)
	namesStdout := path.Word == "/dev/stdout" || path.Word == "/dev/fd/1"
	if namesStdout || isDescriptor && path.Word.MayBe("1") {
		if !isStdout || x.state.has(zsh) {
			r.mixedNew, r.mixedOld = r.mixedNew || r.hasOut, r.mixedOld || !r.hasOut
		}
		return Succeeds
	}
	path.Word = x.reopened(path.Word)
	isFile := !isDescriptor && path.Word != "/dev/null" && path.Word != "/dev/stderr"
	if isStdout {
		r.hasOut, r.file, r.before = true, "", Text("")
		r.mixedNew = strings.Contains(op.String(), "&")
	}
	if isFile && isStdout {
		if r.file = x.state.dir.Join(path.Word); strings.Contains(op.String(), ">>") {
			r.before = x.existing(r.file)
		}
	}
	switch closesOther := !isStdout && path.Word == "-"; {
	case isFile:
		status := x.opening(path.Word, Write)
		if x.state.has(noClobber) {
			status = MayFail
		}
		x.report(x.state.dir, "", Write, Single, path)
		return status
	case isDescriptor && path.Word != "2" && !closesOther:
		return MayFail
	}
	return Succeeds
}

// close undoes the redirections in each state, and records what was written.
func (r redirection) close(t *tracer, in flow) flow {
	for _, s := range in {
		if r.hasIn {
			s.in = r.in
		}
		if n := s.view(t).nodeAt(r.source); n != nil && slices.ContainsFunc(n.forms, r.rewritten) {
			t.untraceable(t.here(), "it writes to the file that it is reading")
		}
		for _, old := range slices.Backward(r.inputs) {
			s.set(old.name, old.variable)
		}
		if r.hasOut {
			if r.mixedNew || r.file != "" && s.view(t).nodeAt(r.file) != r.opened {
				s.out = Stream{}
			}
			if r.file != "" {
				s.putFile(t, s.dir, r.file, r.before.Then(s.out))
			}
			s.out = r.out
		}
		if r.mixedOld {
			s.out = s.out.Then(Stream{})
		}
	}
	if r.failed == nil {
		return in
	}
	// If only a fault of the machine can stop the files from opening, the command is
	// taken to have run, unless it jumps or moves and so changes what later steps do.
	for _, s := range in {
		if r.risk == MayFail || s.jump != noJump || s.dir != r.failed.dir {
			return t.add(in, r.failed)
		}
		s.status = s.status.or(Dependable)
	}
	return in
}

// rewritten reports whether f is the input file with other content than it had.
func (r redirection) rewritten(f form) bool {
	return f.kind == fileForm && !f.content.equal(r.content) && !strings.HasPrefix(string(r.source), string(pipePrefix))
}

// keepsRedirections reports whether args are exec without a program, whose redirections last.
func (s *state) keepsRedirections(args []Arg) bool {
	if prefix := [...]Word{Bash: "command", Zsh: "builtin"}[s.dialect()]; len(args) > 1 && args[0].Word == prefix {
		args = args[1:]
	}
	if args[0].Word != "exec" {
		return false
	}
	_, program := parseOptions(args, "-a=")
	return len(program) == 0
}

// keep makes the redirections last.
func (r redirection) keep(x *step) flow {
	if r.hasIn {
		x.inputsReplaced++
	}
	if r.hasOut || r.mixedOld {
		x.state.out = Stream{}
	}
	return x.state.finish(MayFail)
}

// stream returns the argument followed by end, as a program would print it.
func (a Arg) stream(end Word) Stream {
	if a.Many {
		return Text(a.Word + end).Selected()
	}
	return Text(a.Word + end)
}

func (x *step) heredoc(redirect *syntax.Redirect) Stream {
	delimiter := redirect.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	if !quoted {
		x.reportHeredoc(redirect)
	}
	if redirect.Hdoc == nil {
		return Text("")
	}
	var pieces []piece
	for i, part := range x.regrouped(redirect.Hdoc.Parts) {
		lit, ok := part.(*syntax.Lit)
		if !ok {
			pieces = x.part(pieces, part, inQuotes)
			continue
		}
		text := lit.Value
		if redirect.Op == syntax.DashHdoc {
			text = stripTabs(text, i == 0)
		}
		if !quoted {
			text = unescape(text, "$`\\")
		}
		pieces = append(pieces, piece{text: x.src.word(text), quoted: true})
	}
	return x.concat(pieces, Span{}).stream("")
}

// stripTabs removes the tabs at the start of each line, as <<- does.
func stripTabs(text string, atStart bool) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if atStart {
			line = strings.TrimLeft(line, "\t")
		}
		atStart = true
		b.WriteString(line)
	}
	return b.String()
}

func (x *step) reportHeredoc(redirect *syntax.Redirect) {
	p := Problem{Kind: Heredoc, Span: x.span(redirect.Word), Origin: x.origin()}
	// Quoting the delimiter changes nothing only where nothing is expanded.
	body := redirect.Hdoc
	isPlain := body == nil || body.Lit() != "" && !strings.Contains(body.Lit(), `\`)
	if isPlain && !x.src.detached && x.scripts <= 1 {
		p.Rewrite = shellquote.Single(redirect.Word.Lit())
	}
	x.Handler.Problem(p)
}
