package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxDepth = 1000
	maxNodes = 1 << 22
)

var (
	errCutOff  = errors.New("the record is cut off")
	errSyntax  = errors.New("the record is not valid JSON")
	errComplex = errors.New("the record is nested too deeply or has too many values")
)

// A tape indexes one JSON value without decoding it. Nearly all of a transcript
// is text that nobody needs, so strings are only searched for their end.
type tape struct {
	data  []byte
	nodes []node
}

// A node is a value, or a member's name. Its children follow it directly.
type node struct {
	start, end int32 // in data
	next       int32 // the first node that is not part of this one
}

// parse indexes the value that data starts with, and returns its length. After
// an error, the value holds what came before the damage.
func (t *tape) parse(data []byte) (value, int, error) {
	t.data, t.nodes = data, t.nodes[:0]
	end, err := t.scan(0, 0)
	if len(t.nodes) == 0 {
		return value{}, end, err
	}
	return value{t, 0}, end, err
}

func (t *tape) scan(i, depth int) (int, error) {
	i = skipSpace(t.data, i)
	if i == len(t.data) {
		return i, errCutOff
	}
	if depth > maxDepth || len(t.nodes) > maxNodes {
		return i, errComplex
	}
	start, index := i, len(t.nodes)
	switch t.data[i] {
	case '{', '[':
		t.nodes = append(t.nodes, node{})
		end, err := t.scanChildren(i, depth)
		t.nodes[index] = node{int32(start), int32(end), int32(len(t.nodes))}
		return end, err
	case '"':
		if i = stringEnd(t.data, i+1); i < 0 {
			return len(t.data), errCutOff
		}
	default:
		for i < len(t.data) && isScalar(t.data[i]) {
			i++
		}
		if i == start {
			return i, errSyntax
		}
	}
	t.nodes = append(t.nodes, node{int32(start), int32(i), int32(index + 1)})
	return i, nil
}

func (t *tape) scanChildren(i, depth int) (int, error) {
	data := t.data
	object, closer := data[i] == '{', data[i]+2 // in ASCII, for both kinds of bracket
	if i = skipSpace(data, i+1); i < len(data) && data[i] == closer {
		return i + 1, nil
	}
	for name := object; ; name = object && !name {
		if i = skipSpace(data, i); name && i < len(data) && data[i] != '"' {
			return i, errSyntax
		}
		var err error
		if i, err = t.scan(i, depth+1); err != nil {
			return i, err
		}
		switch i = skipSpace(data, i); {
		case i == len(data):
			return i, errCutOff
		case name && data[i] == ':', !name && data[i] == ',':
			i++
		case !name && data[i] == closer:
			return i + 1, nil
		default:
			return i, errSyntax
		}
	}
}

// stringEnd returns the index after the quote that ends the string whose text
// starts at i, which is at least 1, or -1.
func stringEnd(data []byte, i int) int {
	for {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return -1
		}
		i += n + 1
		j := i - 2
		for data[j] == '\\' { // the opening quote stops this
			j--
		}
		if (i-j)&1 == 0 {
			return i
		}
	}
}

func skipSpace(data []byte, i int) int {
	for i < len(data) && data[i] <= ' ' && (data[i] == ' ' || data[i] == '\n' || data[i] == '\r' || data[i] == '\t') {
		i++
	}
	return i
}

func isScalar(c byte) bool {
	return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '+' || c == '.' || c == 'E'
}

// A value is valid until its tape parses again. The zero value is a missing
// one, and a method that meets the wrong type returns a zero result.
type value struct {
	tape  *tape
	index int32
}

// parseJSON parses a whole document, on a tape of its own.
func parseJSON(data []byte) value {
	v, _, err := new(tape).parse(data)
	if err != nil {
		return value{}
	}
	return v
}

func (v value) raw() []byte {
	if v.tape == nil {
		return nil
	}
	n := v.tape.nodes[v.index]
	return v.tape.data[n.start:n.end]
}

func (v value) first() byte {
	if v.tape == nil {
		return 0
	}
	return v.tape.data[v.tape.nodes[v.index].start]
}

func (v value) exists() bool   { return v.tape != nil }
func (v value) isObject() bool { return v.first() == '{' }
func (v value) isArray() bool  { return v.first() == '[' }
func (v value) isString() bool { return v.first() == '"' }
func (v value) isTrue() bool   { return string(v.raw()) == "true" }

// get returns the member of that name; like the clients, the last of several.
func (v value) get(name string) value {
	if !v.isObject() {
		return value{}
	}
	var found value
	nodes := v.tape.nodes
	for i, end := v.index+1, nodes[v.index].next; i+1 < end; i = nodes[i+1].next {
		// An escaped character takes at least five more bytes.
		if extra := int(nodes[i].end-nodes[i].start) - 2 - len(name); extra == 0 || extra >= 5 {
			if (value{v.tape, i}).is(name) {
				found = value{v.tape, i + 1}
			}
		}
	}
	return found
}

// or returns v, or other if v is missing or null.
func (v value) or(other value) value {
	if !v.exists() || v.first() == 'n' {
		return other
	}
	return v
}

// members yields an object's names and values.
func (v value) members() iter.Seq2[value, value] {
	return func(yield func(value, value) bool) {
		if !v.isObject() {
			return
		}
		nodes := v.tape.nodes
		for i := v.index + 1; i+1 < nodes[v.index].next; i = nodes[i+1].next {
			if !yield(value{v.tape, i}, value{v.tape, i + 1}) {
				return
			}
		}
	}
}

// items yields an array's elements.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isArray() {
			return
		}
		nodes := v.tape.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
			if !yield(value{v.tape, i}) {
				return
			}
		}
	}
}

// escaped returns a string's text as it is in the file.
func (v value) escaped() []byte {
	if !v.isString() {
		return nil
	}
	raw := v.raw()
	return raw[1 : len(raw)-1]
}

// is reports whether v is the string s, which is made of plain characters.
func (v value) is(s string) bool {
	text := v.escaped()
	if len(text) <= len(s) {
		return v.isString() && string(text) == s
	}
	return len(text) <= 6*len(s) && bytes.IndexByte(text, '\\') >= 0 && unescape(text) == s
}

func (v value) text() string { return unescape(v.escaped()) }

// head returns the start of a string, which is enough to tell a refusal.
func (v value) head() string {
	text := v.escaped()
	return unescape(text[:min(len(text), 400)])
}

// reuse returns a string's text, which is often that of the record before.
func (v value) reuse(last string) string {
	if text := v.escaped(); string(text) == last && bytes.IndexByte(text, '\\') < 0 {
		return last
	}
	return v.text()
}

func (v value) time() time.Time {
	var t time.Time
	if !v.isString() || t.UnmarshalText(v.escaped()) != nil {
		return time.Time{}
	}
	return t
}

// embedded returns the object that a string holds as JSON, or else v.
func (v value) embedded() value {
	if text := v.text(); strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text)) {
		return parseJSON([]byte(text))
	}
	return v
}

// unescape decodes a string's text. It keeps an invalid escape as it is.
func unescape(text []byte) string {
	i := bytes.IndexByte(text, '\\')
	if i < 0 {
		return string(text)
	}
	var out strings.Builder
	out.Grow(len(text))
	for ; i >= 0 && i+1 < len(text); i = bytes.IndexByte(text, '\\') {
		out.Write(text[:i])
		text = text[i:]
		size := 2
		if k := strings.IndexByte(`"\/bfnrt`, text[1]); k >= 0 {
			out.WriteByte("\"\\/\b\f\n\r\t"[k])
		} else if r, n := unicodeEscape(text); n > 0 {
			out.WriteRune(r)
			size = n
		} else {
			out.Write(text[:2])
		}
		text = text[size:]
	}
	out.Write(text)
	return out.String()
}

// unicodeEscape decodes \uXXXX, or a surrogate pair of them, and returns its length.
func unicodeEscape(text []byte) (rune, int) {
	r, ok := codeUnit(text)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(text[6:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(text []byte) (rune, bool) {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var r rune
	for _, c := range text[2:6] {
		digit := strings.IndexByte("0123456789abcdef", c|0x20)
		if digit < 0 || c < '0' {
			return 0, false
		}
		r = r<<4 | rune(digit)
	}
	return r, true
}
