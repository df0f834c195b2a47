package programs

import "strings"

// A token is a name, a number, a string literal or one other character.
type token struct {
	text     string
	isString bool
}

// is reports whether t is code, and one of the space-separated words.
func (t token) is(words string) bool { return !t.isString && t.text != "" && among(t.text, words) }

func (t token) isName() bool {
	isWord := !t.isString && t.text != "" && isWordByte(t.text[0])
	return isWord && (t.text[0] < '0' || t.text[0] > '9')
}

func isWordByte(b byte) bool { return b != '.' && strings.IndexByte(nameCharacters, b) >= 0 }

type tokens []token

// at returns the i-th token, or the zero token beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// before returns the token before the i-th, across a line break.
func (ts tokens) before(i int) token {
	if ts.at(i - 1).is("\n") {
		return ts.at(i - 2)
	}
	return ts.at(i - 1)
}

// scan returns the tokens of code, with one line break for several. Those inside a literal follow it, in braces.
func (lang language) scan(code, comment string) (ts tokens, ok bool) {
	for i := 0; i < len(code); {
		start := i
		if l, ok := literalAt(code, i); ok {
			inner, ok := lang.scanFields(l)
			isTagged := l.quote == '`' && ts.endsOperand()
			if !ok || isTagged {
				return nil, false
			}
			ts, i = append(append(ts, token{l.text, true}), inner...), len(code)-len(l.after)
			continue
		}
		switch b := code[i]; {
		case b == ' ', b == '\t', b == '\n' && ts.at(len(ts)-1).is("\n"):
			i++
		case isWordByte(b):
			for i < len(code) && isWordByte(code[i]) {
				i++
			}
			ts = append(ts, token{text: code[start:i]})
		case code[i:i+1] == comment:
			line, _, _ := strings.Cut(code[i:], "\n")
			if i += len(line); containsAnyOf(line, "coding: coding=") || strings.Contains(line, "\r") {
				return nil, false
			}
		case strings.IndexByte(lang.punctuation, b) >= 0:
			ts, i = append(ts, token{text: code[i : i+1]}), i+1
		default:
			return nil, false
		}
	}
	return ts, true
}

// scanFields returns the tokens of the code that a literal holds.
func (lang language) scanFields(l literal) (ts tokens, ok bool) {
	start := lang.fieldStart(l)
	for rest := l.text; start != "" && strings.Contains(rest, start); {
		_, rest, _ = strings.Cut(rest, start)
		field, after, closed := strings.Cut(rest, "}")
		inner, ok := lang.scan(field, "")
		if !closed || !ok || strings.Contains(field, "{") {
			return nil, false
		}
		ts, rest = append(append(append(ts, token{text: "{"}), inner...), token{text: "}"}), after
	}
	return ts, true
}

func formatField(l literal) string {
	if prefix := l.before[len(strings.TrimRight(l.before, "rRfFtT")):]; strings.ContainsAny(prefix, "fFtT") {
		return "{"
	}
	return ""
}

func templateField(l literal) string {
	if l.quote == '`' {
		return "${"
	}
	return ""
}
