package codex

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wtguard/wtguard/internal/tape"
)

type tokenKind uint8

const (
	jsEnd tokenKind = iota
	jsWord
	jsString
	jsPunctuation
	jsRegexp
	jsUnended // a string that does not end
)

type token struct {
	kind tokenKind
	text string
}

// operators are those of several characters that must not pass for their parts.
var operators = [...]string{"===", "!==", "==", "!=", "=>", "<=", ">=", "++", "--", "..."}

// A lexer splits JavaScript into tokens. The template `a${x}b` becomes ("a" + (x) + "b").
type lexer struct {
	code   string // what is left
	tokens []token
	// open holds the substitutions that the code is in, the innermost last.
	open []substitution
}

type substitution struct {
	raw    bool // its template is tagged String.raw
	braces int  // how many are open in it
}

func tokenize(code string) []token {
	l := lexer{code: strings.TrimSpace(code)}
	for ; l.code != ""; l.code = strings.TrimSpace(l.code) {
		l.next()
	}
	return l.tokens
}

func (l *lexer) next() {
	const rawTag = "String.raw"
	switch c, last := l.code[0], len(l.open)-1; {
	case strings.HasPrefix(l.code, "//"):
		_, l.code, _ = strings.Cut(l.code, "\n")
	case strings.HasPrefix(l.code, "/*"):
		_, l.code, _ = strings.Cut(l.code[2:], "*/")
	case c == '"' || c == '\'' || c == '`':
		l.literal(c, false)
	case strings.HasPrefix(l.code, rawTag+"`"):
		l.code = l.code[len(rawTag):]
		l.literal('`', true)
	case c == '}' && last >= 0 && l.open[last].braces == 0:
		l.resumeTemplate()
	case c == '/' && startsExpression(l.tokens):
		l.take(jsRegexp, regexpEnd(l.code))
	case isWordByte(c):
		size := 1
		for size < len(l.code) && isWordByte(l.code[size]) {
			size++
		}
		l.take(jsWord, size)
	default:
		size := 1
		if i := slices.IndexFunc(operators[:], func(op string) bool { return strings.HasPrefix(l.code, op) }); i >= 0 {
			size = len(operators[i])
		}
		if last >= 0 {
			l.open[last].braces += strings.Count(l.code[:1], "{") - strings.Count(l.code[:1], "}")
		}
		l.take(jsPunctuation, size)
	}
}

func (l *lexer) take(kind tokenKind, size int) {
	l.tokens, l.code = append(l.tokens, token{kind, l.code[:size]}), l.code[size:]
}

func mark(text string) token { return token{jsPunctuation, text} }

// literal reads a string, or a template up to its first substitution.
func (l *lexer) literal(quote byte, raw bool) {
	text, substitutes := l.text(quote, raw)
	if !substitutes {
		l.tokens = append(l.tokens, text)
		return
	}
	l.tokens = append(l.tokens, mark("("), text, mark("+"), mark("("))
	l.open = append(l.open, substitution{raw: raw})
}

// resumeTemplate reads from the end of a substitution to the next one, or to the end of the template.
func (l *lexer) resumeTemplate() {
	last := len(l.open) - 1
	text, substitutes := l.text('`', l.open[last].raw)
	if l.tokens = append(l.tokens, mark(")"), mark("+"), text); substitutes {
		l.tokens = append(l.tokens, mark("+"), mark("("))
	} else {
		l.tokens, l.open = append(l.tokens, mark(")")), l.open[:last]
	}
}

// text skips one character, and reads up to the closing quote or a substitution.
func (l *lexer) text(quote byte, raw bool) (t token, substitutes bool) {
	var text strings.Builder
	for l.code = l.code[1:]; l.code != "" && (l.code[0] != '\n' || quote == '`'); {
		size := 1
		switch escaped := l.code[0] == '\\' && len(l.code) > 1; {
		case l.code[0] == quote:
			l.code = l.code[1:]
			return token{jsString, text.String()}, false
		case quote == '`' && strings.HasPrefix(l.code, "${"):
			l.code = l.code[2:]
			return token{jsString, text.String()}, true
		case escaped && raw:
			size, _ = text.WriteString(l.code[:2])
		case escaped:
			size = jsEscape(&text, l.code)
		default:
			text.WriteByte(l.code[0])
		}
		l.code = l.code[size:]
	}
	return token{jsUnended, text.String()}, false
}

func isWordByte(c byte) bool {
	return c > unicode.MaxASCII || c == '_' || c == '$' || unicode.In(rune(c), unicode.Letter, unicode.Digit)
}

// startsExpression reports whether a slash after tokens is no division.
func startsExpression(tokens []token) bool {
	if len(tokens) == 0 {
		return true
	}
	last := tokens[len(tokens)-1]
	operator := last.kind == jsPunctuation && strings.ContainsAny(last.text, "(,=:[!&|?{;>")
	return operator || last == token{jsWord, "return"}
}

func regexpEnd(code string) int {
	class := false
	for i := 1; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case c == '[' || c == ']':
			class = c == '['
		case c == '\n', c == '/' && !class:
			return i + 1
		}
	}
	return len(code)
}

// jsEscape decodes the escape that code starts with, and returns its length.
func jsEscape(out *strings.Builder, code string) int {
	short := code[:min(len(code), 12)]
	if r, n := tape.UnicodeEscape([]byte(short)); n > 0 {
		out.WriteRune(r)
		return n
	}
	digits, size := "", 0
	if code[1] == 'x' && len(code) >= 4 {
		digits, size = code[2:4], 4
	} else if end := strings.IndexByte(short, '}'); strings.HasPrefix(short, `\u{`) && end > 0 {
		digits, size = code[3:end], end+1
	}
	if r, err := strconv.ParseUint(digits, 16, 21); err == nil {
		out.WriteRune(rune(r))
		return size
	}
	if k := strings.IndexByte("bfnrtv0", code[1]); k >= 0 {
		out.WriteByte("\b\f\n\r\t\v\x00"[k])
	} else if code[1] != '\n' {
		out.WriteByte(code[1])
	}
	return 2
}
