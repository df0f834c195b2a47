package shellparse

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/limits"
)

// A source is a piece of shell code.
type source struct {
	text string
	// hasUnknown is set when text spells unknown parts as private-use characters.
	hasUnknown bool
	// span is where text stands in the command or, if detached, what ran it.
	span     Span
	detached bool
	// origin names the script that text is the content of, or was made by.
	origin    Origin
	isScript  bool
	installed bool
	dialect   Dialect // that of the shell which runs it
	code      *parsed // nil until text is parsed
}

// unknownRune is the character before those that stand for unknown parts in code.
const unknownRune = '\U0010FF00'

// inline returns the source for code that is given to eval or to a shell.
func (t *tracer) inline(code Word, at Span) *source {
	src := &source{span: at, detached: true, origin: t.origin(), installed: t.src.installed, dialect: t.src.dialect}
	src.setText(code)
	if i := strings.Index(t.command[at.Start:at.End], src.text); i >= 0 && !t.src.detached {
		src.span, src.detached = Span{at.Start + i, at.Start + i + len(src.text)}, false
	}
	return src
}

func (src *source) setText(code Word) {
	if src.text, src.hasUnknown = string(code), !code.known(); !src.hasUnknown {
		return
	}
	var b strings.Builder
	for part := range code.Parts() {
		if part.isUnknownPart() {
			b.WriteRune(unknownRune + rune(part[1]))
		} else {
			b.WriteString(string(part))
		}
	}
	src.text = b.String()
}

// word returns literal text of the source as a value.
func (src *source) word(text string) Word {
	if !src.hasUnknown {
		return Word(text)
	}
	for unknown := Number[1]; unknown <= nul[1]; unknown++ {
		text = strings.ReplaceAll(text, string(unknownRune+rune(unknown)), string([]byte{unknownMark, unknown}))
	}
	return Word(text)
}

// extent returns the bytes of the source that node covers.
func (src *source) extent(node syntax.Node) (start, end int) {
	end = min(int(node.End().Offset()), len(src.text))
	return min(int(node.Pos().Offset()), end), end
}

func (t *tracer) span(node syntax.Node) Span {
	if t.src.detached {
		return t.src.span
	}
	start, end := t.src.extent(node)
	return Span{t.src.span.Start + start, t.src.span.Start + end}
}

// here returns the span of the statement being traced.
func (t *tracer) here() Span {
	if t.stmt == nil {
		return t.src.span
	}
	return t.span(t.stmt)
}

// origin describes the statement being traced, if it is in a script.
func (t *tracer) origin() Origin {
	origin := t.src.origin
	if !t.src.isScript || t.stmt == nil {
		return origin
	}
	start, end := t.src.extent(t.stmt)
	for _, redirect := range t.stmt.Redirs {
		_, last := t.src.extent(redirect)
		end = max(end, last)
	}
	origin.Line = int(t.stmt.Pos().Line())
	if t.output != nil { // Where output goes does not depend on the block or the heredoc that makes it.
		start, end = t.src.extent(t.output)
		origin.Line = int(t.output.Pos().Line())
	}
	origin.Statement, origin.Rest = t.src.lines(start, end)
	t.charge(len(origin.Statement) / bytesPerStep)
	return origin
}

// lines returns the whole lines around a range, because a fragment such as $x
// stands in any script, and the part of them that follows the range.
func (src *source) lines(start, end int) (lines, rest string) {
	rest, _, _ = strings.Cut(src.text[end:], "\n")
	return src.text[strings.LastIndexByte(src.text[:start], '\n')+1 : end+len(rest)], rest
}

type parseKey struct {
	text    string
	dialect Dialect
}

type parsed struct {
	stmts []*syntax.Stmt
	err   error
}

// parse returns the statements of src. After a syntax error it returns those
// before it, which Bash runs all the same.
func (t *tracer) parse(src *source) []*syntax.Stmt {
	if src.code == nil {
		src.code = t.parseText(src)
	}
	if src.code.err != nil {
		t.syntaxError(src, src.code.err)
	}
	return src.code.stmts
}

func (t *tracer) parseText(src *source) *parsed {
	result, ok := t.parsed[parseKey{src.text, src.dialect}]
	if !ok {
		if len(src.text) > limits.Max.SourceSize {
			exceed(limits.Max.SourceSize, "bytes of code")
		}
		for stmt, err := range t.parser(src.dialect).StmtsSeq(t.reader(src.text)) {
			if err != nil {
				result.err = err
			} else if result.err == nil {
				result.stmts = append(result.stmts, stmt)
				t.spend(2)
			}
		}
		if result.err == nil && src.dialect == Zsh {
			result.err = misread(result.stmts)
		}
		t.parsed[parseKey{src.text, src.dialect}] = result
	}
	if result.err != nil && src.dialect == Zsh {
		if long := t.spellOut(src.text); long != src.text {
			src.text, src.detached = long, true
			return t.parseText(src)
		}
	}
	return &result
}

func (t *tracer) syntaxError(src *source, err error) {
	at, text := src.span, err.Error()
	var pos syntax.Pos
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		pos, text = e.Pos, e.Text
	} else if e, ok := errors.AsType[syntax.LangError](err); ok {
		pos, text = e.Pos, e.Feature+" are not "+src.dialect.String()
	}
	if offset := int(pos.Offset()); pos.IsValid() && !src.detached && offset < len(src.text) {
		_, size := utf8.DecodeRuneInString(src.text[offset:])
		at = Span{at.Start + offset, at.Start + offset + size}
	}
	what := [...]string{Bash: "a syntax error", Zsh: "a syntax error, or zsh syntax that is not traced"}[src.dialect]
	t.fail(at, &failure{SyntaxError, fmt.Sprintf("it has %s (%s)", what, text)})
}

// A codeReader feeds the parser, which recurses without a limit of its own.
// The parser reads a kilobyte at a time, so looking at the stack every few reads
// stops it long before the stack overflows.
type codeReader struct {
	*strings.Reader
	t *tracer
}

// framesPerLevel is more than the tracer and the parser together need for one level of nesting.
const framesPerLevel = 30

// bytesPerLook is how much is parsed between looks at the stack, which are slow.
const bytesPerLook = 8 << 10

func (t *tracer) reader(text string) codeReader { return codeReader{strings.NewReader(text), t} }

func (r codeReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	done := int(r.Size()) - r.Len()
	isDue := r.Len() > 0 && done/bytesPerLook != (done+len(p))/bytesPerLook
	if isDue && runtime.Callers(framesPerLevel*limits.Max.Nesting, frame[:]) > 0 {
		exceed(limits.Max.Nesting, "levels of nesting")
	}
	n, err := r.Reader.Read(p)
	r.t.spend(n / 16)
	return n, err
}

// run traces src in the current shell.
func (t *tracer) run(src *source, s *state) flow {
	if t.scripts > limits.Max.ScriptDepth {
		t.tooDeep(src.span, limits.Max.ScriptDepth, "scripts inside each other")
		return s.finish(MayFail)
	}
	saved := t.context
	t.src, t.stmt, src.dialect = src, nil, s.dialect()
	stmts := t.parse(src)
	t.scripts++
	s.status = Succeeds
	out := flow{s}
	for len(stmts) > 0 {
		n := t.countForgiven(stmts)
		if n > 0 {
			out = t.forgiveTop(stmts, n, out)
		} else {
			out, n = t.first(stmts, out), 1
		}
		stmts = stmts[n:]
	}
	t.context = saved
	return out
}

// first traces the first of stmts, which are all that is left at the top of a source.
func (t *tracer) first(stmts []*syntax.Stmt, in flow) flow {
	out := t.each(in, func(s *state) flow { return t.statement(stmts[0], s) })
	if len(stmts) == 1 || stmts[1].Pos().Line() > stmts[0].End().Line() {
		for _, s := range out {
			if s.jump == abortJump {
				s.jump = noJump
			}
		}
	}
	return out
}
