package shellparse

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/limits"
)

// A piece is part of a word whose expansions are done, but which is not yet
// split into fields or matched against files.
type piece struct {
	text   Word
	quoted bool // it is no pattern, and makes a field even if empty
	splits bool // it comes from an unquoted expansion
	starts bool // a new field starts before it, as between the elements of "$@"
	many   bool // it is a sample of several lines or elements
	// In zsh, the result of an expansion is literal: no pattern, though it is not quoted.
	literal bool
	fans    bool // it is a further element of zsh's ${^array}
}

func (p piece) isPattern() bool { return !p.quoted && !p.literal }

type quoting uint8

const (
	bare quoting = iota
	inQuotes
	// inOperand is the unquoted word of ${name:-word}, whose plain text is split too.
	inOperand
)

// fields expands words into the arguments that a program receives.
func (x *step) fields(words []*syntax.Word) []Arg {
	args := make([]Arg, 0, len(words))
	special := `\*?[{~`
	if x.state.has(zsh) {
		special += "=(<^#"
	}
	for _, word := range words {
		at := x.span(word)
		if text := word.Lit(); text != "" && !x.src.hasUnknown && !strings.ContainsAny(text, special) {
			args = append(args, Arg{Word: Word(text), Span: at})
			continue
		}
		for _, parts := range x.braces(word) {
			if x.state.has(zsh) {
				args = x.zshFields(args, x.pieces(x.tildes(parts, false), bare), at)
			} else {
				args = x.split(args, x.pieces(x.tildes(parts, isAssignment(parts)), bare), at)
			}
		}
	}
	x.spend(len(args) / 4)
	return args
}

// text expands a word that is neither split nor globbed.
func (x *step) text(word *syntax.Word) Arg {
	if word == nil {
		return Arg{}
	}
	return x.concat(x.pieces(x.tildes(word.Parts, false), bare), x.span(word))
}

func (x *step) concat(pieces []piece, at Span) Arg {
	arg := Arg{Span: at}
	var b strings.Builder
	for _, p := range pieces {
		if p.starts {
			b.WriteByte(' ')
		}
		x.grow(&b, p.text)
		arg.Many = arg.Many || p.many
	}
	arg.Word = Word(b.String())
	return arg
}

// joinArgs returns args as one word, with a space between them.
func (x *step) joinArgs(args []Arg, at Span) Arg {
	pieces := make([]piece, len(args))
	for i, arg := range args {
		pieces[i] = piece{text: arg.Word, starts: i > 0, many: arg.Many}
	}
	return x.concat(pieces, at)
}

// grow appends to a value, within the limits.
func (t *tracer) grow(b *strings.Builder, w Word) {
	if b.Len()+len(w) > limits.Max.ValueSize {
		exceed(limits.Max.ValueSize, "bytes in one value")
	}
	t.spend(len(w) / bytesPerStep)
	b.WriteString(string(w))
}

func (x *step) pieces(parts []syntax.WordPart, q quoting) (pieces []piece) {
	for _, part := range x.regrouped(parts) {
		pieces = x.part(pieces, part, q)
	}
	return pieces
}

// expanded is a word part whose value is already known.
type expanded struct {
	syntax.WordPart
	value Word
}

// part appends the expansion of one part of a word.
func (x *step) part(pieces []piece, part syntax.WordPart, q quoting) []piece {
	result := func(value Arg) []piece {
		p := piece{text: value.Word, quoted: q == inQuotes, splits: q != inQuotes, many: value.Many}
		p.literal = x.state.has(zsh)
		return append(pieces, p)
	}
	switch part := part.(type) {
	case *syntax.Lit:
		return x.literal(pieces, part.Value, q)
	case *syntax.SglQuoted:
		text := x.src.word(part.Value)
		if part.Dollar {
			text, _ = decodeEscapes(text, quoteEscapes)
			text, _, _ = cut(text, nul)
		}
		return append(pieces, piece{text: text, quoted: true})
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return append(pieces, piece{quoted: true})
		}
		return append(pieces, x.pieces(part.Parts, inQuotes)...)
	case expanded:
		return append(pieces, piece{text: part.value, quoted: true})
	case *syntax.ParamExp:
		x.descend()
		defer x.ascend()
		if x.state.has(zsh) {
			return x.zshParam(pieces, part, q)
		}
		return x.param(pieces, part, q)
	case *syntax.CmdSubst:
		return result(x.substitute(part))
	case *syntax.ArithmExp:
		return result(Arg{Word: x.arithmetic(part.X).word()})
	case *syntax.ProcSubst:
		return append(pieces, piece{text: x.processSubstitution(part), quoted: true})
	case *syntax.ExtGlob:
		if strings.ContainsAny(part.Pattern.Value, "$`<>") {
			x.unsupported(part)
		}
		// It matches no more than a star does, but may match less.
		return append(pieces, piece{text: "*", many: true})
	default:
		x.unsupported(part)
		return result(Arg{Word: Anything})
	}
}

// literal appends plain text, in which a backslash quotes the next character.
func (x *step) literal(pieces []piece, text string, q quoting) []piece {
	if q == inQuotes {
		return append(pieces, piece{text: x.src.word(unescape(text, "$`\"\\")), quoted: true})
	}
	for text != "" {
		plain, rest, escaped := strings.Cut(text, `\`)
		pieces = append(pieces, piece{text: x.src.word(plain), splits: q == inOperand && x.state.splitsParameters()})
		switch {
		case escaped && rest == "":
			pieces = append(pieces, piece{text: `\`, quoted: true})
		case escaped:
			n := firstRuneLen(rest)
			if rest[0] != '\n' {
				pieces = append(pieces, piece{text: x.src.word(rest[:n]), quoted: true})
			}
			rest = rest[n:]
		}
		text = rest
	}
	return pieces
}

// substitute returns what a command substitution prints.
func (x *step) substitute(subst *syntax.CmdSubst) Arg {
	if subst.TempFile || subst.ReplyVar {
		x.unsupported(subst)
	}
	body := func(child *state) flow {
		child.opts &^= parsedAhead
		defer func(was bool) { x.substituting = was }(x.substituting)
		x.substituting = true
		child.opts &^= errExit // Some shells keep it, and then run less.
		if len(subst.Stmts) != 1 || subst.Stmts[0].Cmd != nil {
			return x.stmts(subst.Stmts, flow{child})
		}
		return x.explore(child, func(x *step) flow { // $(<file)
			streams := x.open(subst.Stmts[0].Redirs)
			return streams.close(x.tracer, x.prints(x.asData(x.state.in), MayFail))
		})
	}
	ends := x.captureOnce(subst, func() flow { return x.byOutcome(x.capture(x.state, body)) })
	var end *state
	if x.affords(len(ends)) {
		end = ends[x.choose(len(ends))]
	} else {
		end = x.collapse(ends)
	}
	x.state.world, x.state.in, x.substituted = end.world, end.in, end.status
	switch end.out.form {
	case exactText:
		output := x.oneOf(end.out.words)
		if x.state.has(zsh) && output.contains(nul) { // zsh keeps it, splits at it, and ends an argument there.
			return Arg{Word: Anything, Many: true}
		}
		text := strings.ReplaceAll(string(output), string(nul), "")
		return Arg{Word: Word(strings.TrimRight(text, "\n"))}
	case someLines:
		return Arg{Word: x.oneOf(end.out.words), Many: true}
	default:
		return Arg{Word: Anything}
	}
}

// byOutcome joins the ends of a subshell that printed the same.
func (t *tracer) byOutcome(ends flow) (distinct flow) {
	for _, end := range ends {
		if i := slices.IndexFunc(distinct, func(s *state) bool { return s.out.equal(end.out) }); i >= 0 {
			t.collapse(flow{distinct[i], end})
		} else {
			distinct = append(distinct, end)
		}
	}
	return distinct
}

// processSubstitution returns the name of a made-up file that holds the output.
func (x *step) processSubstitution(subst *syntax.ProcSubst) Word {
	end := x.collapse(x.capture(x.state, func(child *state) flow {
		if child.opts &^= parsedAhead; subst.Op == syntax.CmdOut {
			child.in = Stream{}
		}
		return x.stmts(subst.Stmts, flow{child})
	}))
	x.state.merge(x.tracer, end.world)
	if subst.Op == syntax.CmdOut {
		x.state.out = x.state.out.Then(end.out.Selected())
	}
	x.pipes++
	name := pipePrefix + number(x.nesting) + "." + number(x.pipes)
	x.state.putFile(x.tracer, "/", name, end.out)
	return name
}

const pipePrefix Word = "/dev/pipe."

// isAssignment reports whether a word looks like name=value, which makes Bash
// expand a tilde in the value wherever the word stands.
func isAssignment(parts []syntax.WordPart) bool {
	if len(parts) == 0 {
		return false
	}
	lit, ok := parts[0].(*syntax.Lit)
	if !ok {
		return false
	}
	name, _, found := strings.Cut(lit.Value, "=")
	return found && validName(name)
}

// tildes expands ~ at the start of a word and, in an assignment, after = and :.
func (x *step) tildes(parts []syntax.WordPart, assignment bool) []syntax.WordPart {
	var out []syntax.WordPart
	for i, part := range parts {
		lit, ok := part.(*syntax.Lit)
		if mayExpand := i == 0 || assignment; !ok || !mayExpand || !strings.Contains(lit.Value, "~") {
			out = append(out, part)
			continue
		}
		text, done := lit.Value, 0
		for j := 0; j < len(text); j++ {
			startsWord := i == 0 && j == 0
			startsValue := assignment && j > 0 && isOneOf(text[j-1:j], ":=")
			if text[j] != '~' || !startsWord && !startsValue {
				continue
			}
			end := strings.IndexAny(text[j:], "/:")
			if end < 0 && i < len(parts)-1 {
				break // The name goes on in a quoted part.
			} else if end < 0 {
				end = len(text) - j
			}
			if dir, ok := x.home(text[j+1 : j+end]); ok {
				out = append(out, &syntax.Lit{Value: text[done:j]}, expanded{lit, dir})
				done = j + end
			}
			j += end - 1
		}
		out = append(out, &syntax.Lit{Value: text[done:]})
	}
	return out
}

// home returns what ~user stands for.
func (x *step) home(user string) (Word, bool) {
	x.spend(1)
	switch user {
	case "":
		if home := x.binding("HOME"); home.isSet() {
			return home.scalar(), true
		}
		return Anything, true
	case "+":
		return x.workingDir(), true
	case "-":
		return x.previousDir(), true
	}
	if n, err := strconv.Atoi(user); err == nil {
		return x.element(x.binding("DIRSTACK"), n, n >= 0 && user[0] != '-').scalar(), true
	}
	if strings.Contains(user, `\`) {
		return "", false
	}
	passwd, _ := x.readFile("/etc/passwd")
	for line := range strings.Lines(passwd) {
		if fields := strings.Split(line, ":"); len(fields) > 5 && fields[0] == user {
			return Word(fields[5]), true
		}
	}
	if user == x.env.Get("USER") {
		return x.home("")
	}
	// A directory service may know the user.
	return Anything, true
}

// ifs returns the characters that separate fields.
func (x *step) ifs() (string, bool) {
	b := x.binding("IFS")
	if !b.isSet() {
		return " \t\n", true
	}
	return b.scalar().Known()
}

// ifsSeparator returns what stands between the elements of "$*".
func (x *step) ifsSeparator() Word {
	ifs, known := x.ifs()
	if !known {
		return Anything
	}
	return Word(ifs[:firstRuneLen(ifs)])
}

// split appends the fields that pieces make, each matched against the files.
func (x *step) split(args []Arg, pieces []piece, at Span) []Arg {
	var field []piece
	exists := false
	flush := func() {
		if exists && x.state.has(zsh) {
			args = x.zshGlob(args, field, at)
		} else if exists {
			args = x.glob(args, field, at)
		}
		field, exists = field[:0], false
	}
	for _, p := range pieces {
		if p.starts {
			flush()
			p.starts = false
		}
		ifs, known := "", true
		if p.splits {
			ifs, known = x.ifs()
			p.many = p.many || !p.text.Bounded()
		}
		if !known {
			p.text, p.many = Anything, true
		}
		// zsh splits only the output of commands, so both ways are traced.
		if !strings.ContainsAny(string(p.text), ifs) || x.state.has(mayBeZsh) && x.either() {
			field, exists = append(field, p), exists || p.quoted || p.text != ""
			continue
		}
		afterBlank := false
		for rest := string(p.text); rest != ""; {
			x.spend(1)
			n := strings.IndexAny(rest, ifs)
			if n < 0 {
				n = len(rest)
			}
			if n > 0 {
				field = append(field, piece{text: Word(rest[:n]), many: p.many, literal: p.literal})
				exists, afterBlank = true, false
				rest = rest[n:]
				continue
			}
			// Blanks only separate. Any other separator ends a field, even an empty one.
			blank := isBlank(rest[0])
			exists = exists || !blank && !afterBlank
			afterBlank = blank && (exists || afterBlank)
			rest = rest[firstRuneLen(rest):]
			flush()
		}
	}
	flush()
	return args
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
