package programs

import (
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

const sedOptions = `-e,--expression= -f,--file=read -i,-I,--in-place? --follow-symlinks -n,--quiet,--silent
	-E,-r,--regexp-extended -l,--line-length?`

func sed(c *call) sh.Result {
	backup, inPlace := c.Value("-i")
	files := c.Operands
	if inPlace && backup.Word == "" && c.hasBSDSuffix() {
		backup, files = files[0], files[1:]
	}
	if n, ok := c.Value("-l"); ok && n.Word == "" && len(files) > 0 && strings.Trim(c.operand(0), "0123456789") == "" {
		files = files[1:] // -l takes a number in GNU and nothing on BSD.
	}
	source, files := c.script(files)
	script := sedScript{call: c, source: source}
	script.scan()
	switch {
	case inPlace && c.Has("--follow-symlinks"):
		c.change(sh.Write, sh.Single, files...)
		c.editInPlace(files, backup)
	case inPlace && len(files) == 1 && strings.HasPrefix(string(files[0].Word.Base()), "git-rebase-todo"):
		// Git runs lines of this file, so what the script may add to it is kept.
		before, known := c.ReadFile(files[0].Word)
		c.editInPlace(files, backup)
		if known {
			c.PutFile(files[0].Word, lineOf(before, sh.Anything, script.addedText()))
		}
	case inPlace:
		c.editInPlace(files, backup)
	default:
		c.mayEdit(files)
		if len(files) == 0 && c.Has("-n") && isForFirstLine(string(source.Word)) {
			c.Stdin = c.Stdin.First()
		}
		if in := c.input(files); !script.edits && isKnown(script.source.Word) {
			return prints(in.Selected())
		}
		return c.substitutes(string(script.source.Word), files)
	}
	return sh.Result{}
}

// isForFirstLine reports whether a script is one p or s command with the address 1.
func isForFirstLine(script string) bool {
	return (script == "1p" || strings.HasPrefix(script, "1s")) && !strings.ContainsAny(script, ";\n\x00")
}

// hasBSDSuffix reports whether the first operand is the suffix that BSD's sed
// takes after -i. Neither an empty word nor ".bak" is of use as a script.
func (c *call) hasBSDSuffix() bool {
	if c.Has("-e -f") {
		return len(c.Operands) > 0 && c.operand(0) == ""
	}
	return len(c.Operands) > 2 && (c.operand(0) == "" || c.operand(0)[0] == '.')
}

// script returns the program that sed or awk is given by -e and -f, or else as
// the first of operands, and the operands that remain.
func (c *call) script(operands []sh.Arg) (sh.Arg, []sh.Arg) {
	parts := c.Values("-e")
	for _, file := range c.Values("-f") {
		text, ok := c.ReadFile(file.Word)
		if file.Word == "-" || file.Word == "/dev/stdin" {
			text, ok = c.Input()
		}
		if !ok {
			text = sh.Anything
		}
		parts = append(parts, file.With(text))
	}
	if len(parts) == 0 {
		parts, operands = first(operands, 1), from(operands, 1)
	}
	return joined(parts, "\n"), operands
}

// A sedScript is scanned for the commands that touch files or run programs.
// Unknown parts of it count as data, such as a line number or a pattern.
type sedScript struct {
	*call
	source sh.Arg
	rest   string
	// edits is set if a command can print anything but whole input lines.
	edits bool
	// added holds the texts of the a, i, c and s commands as they are written, and included the files of r.
	added    []string
	included []sh.Arg
}

func (s *sedScript) scan() {
	for s.rest = string(s.source.Word); s.rest != ""; {
		switch command := s.next(); command {
		case '/':
			s.skipPattern('/')
		case '\\':
			s.skipPattern(s.next())
		case '#':
			s.line()
		case ':', 'b', 't', 'T':
			s.until(";\n")
		case 'a', 'i', 'c':
			s.edits = true
			s.rest = strings.TrimLeft(s.rest, " \t\\\n")
			s.add('\n')
		case 'y':
			s.edits = true
			delimiter := s.next()
			s.skipText(delimiter)
			s.skipText(delimiter)
		case 's':
			s.edits = true
			s.substitute()
		case 'r', 'R':
			s.edits = true
			file := s.line()
			s.read(sh.Single, file)
			s.included = append(s.included, file)
		case 'w', 'W':
			s.change(sh.Write, sh.Single, s.line())
		case 'e':
			s.edits = true
			s.execute(s.line())
		case '=', 'l', 'g', 'G', 'x', 'z', 'F':
			s.edits = true
		}
	}
}

// substitute scans an s command after its letter.
func (s *sedScript) substitute() {
	delimiter := s.next()
	s.skipPattern(delimiter)
	s.add(delimiter)
	flags := s.until(";\n}w#")
	// A w flag is scanned next, as the command that it resembles.
	if strings.Contains(flags, "e") && strings.Trim(flags, "gpiImMe0123456789 ") == "" {
		s.execute(s.source.With(""))
	}
}

// add consumes text that the script puts in its output, up to a delimiter.
func (s *sedScript) add(delimiter byte) {
	start := s.rest
	s.skipText(delimiter)
	text := start[:len(start)-len(s.rest)]
	if delimiter == '\n' {
		text = strings.ReplaceAll(text, "&", `\&`) // Only a replacement gives it a meaning.
	}
	s.added = append(s.added, strings.TrimSuffix(text, string(delimiter)))
}

// addedText returns all that the script may add, each piece on a line of its own.
func (s *sedScript) addedText() sh.Word {
	var out sh.Word
	for _, file := range s.included {
		text, _ := s.ReadFile(file.Word)
		out += text + "\n"
	}
	var text []byte
	for rest := (sedScript{rest: strings.Join(s.added, "\n")}); rest.rest != ""; {
		b := rest.next()
		escaped := b == '\\'
		if escaped {
			b = rest.next()
		}
		switch {
		case escaped && '0' <= b && b <= '9', !escaped && b == '&':
			text = append(text, sh.Anything...)
		case escaped && b == 'n':
			text = append(text, '\n')
		case escaped && b == 't':
			text = append(text, '\t')
		case b != 0 || rest.rest != "":
			text = append(text, b)
		}
	}
	return out + sh.Word(text)
}

// execute runs code or, if that is empty, the line being edited.
func (s *sedScript) execute(code sh.Arg) {
	if code.Word == "" {
		s.Untraceable(code, "sed runs its input as shell code")
		return
	}
	s.Shell(code)
}

func (s *sedScript) next() byte {
	if s.rest == "" {
		return 0
	}
	b := s.rest[0]
	s.rest = s.rest[1:]
	return b
}

// until consumes the text before the first of the bytes in ends.
func (s *sedScript) until(ends string) string {
	n := strings.IndexAny(s.rest, ends)
	if n < 0 {
		n = len(s.rest)
	}
	text := s.rest[:n]
	s.rest = s.rest[n:]
	return text
}

// line consumes the rest of the line, which is a command's argument.
func (s *sedScript) line() sh.Arg {
	return s.source.With(sh.Word(strings.TrimLeft(s.until("\n"), " \t")))
}

// skipText consumes text up to an unescaped delimiter.
func (s *sedScript) skipText(delimiter byte) {
	for s.rest != "" {
		switch s.next() {
		case delimiter:
			return
		case '\\':
			s.next()
		}
	}
}

// skipPattern is like skipText, but a delimiter in brackets does not count.
func (s *sedScript) skipPattern(delimiter byte) {
	for s.rest != "" {
		switch s.next() {
		case delimiter:
			return
		case '\\':
			s.next()
		case '[':
			s.skipBrackets()
		}
	}
}

// skipBrackets consumes a bracket expression after its "[".
func (s *sedScript) skipBrackets() {
	s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest, "^"), "]")
	for s.rest != "" {
		b := s.next()
		if b == ']' {
			return
		}
		if b == '[' && s.rest != "" && strings.ContainsAny(s.rest[:1], ":.=") {
			_, s.rest, _ = strings.Cut(s.rest[1:], s.rest[:1]+"]")
		}
	}
}
