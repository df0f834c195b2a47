package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	bufferSize = 256 << 10 // small enough to stay in the processor's cache
	maxRecord  = 256 << 20
	// maxPreamble is how many lines may precede the first recognised record.
	maxPreamble = 1000
	bom         = "\xef\xbb\xbf"
)

var errUTF16 = errors.New("the text is UTF-16: convert it to UTF-8, for example with iconv")

// A lineReader yields lines of any length, which are valid until the next one.
type lineReader struct {
	in      *bufio.Reader
	long    []byte
	number  int
	tooLong bool // the line was cut at maxRecord
	err     error
}

func (l *lineReader) next() ([]byte, bool) {
	if l.err != nil {
		return nil, false
	}
	line, err := l.in.ReadSlice('\n')
	l.tooLong = false
	if errors.Is(err, bufio.ErrBufferFull) {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = l.in.ReadSlice('\n')
			if l.tooLong = l.tooLong || len(l.long) > maxRecord; !l.tooLong {
				l.long = append(l.long, line...)
			}
		}
		line = l.long
	}
	if l.err = err; len(line) == 0 {
		return nil, false
	}
	l.number++
	return line, true
}

// startsRecord reports whether the next line starts a record of its own.
func (l *lineReader) startsRecord() bool {
	next, _ := l.in.Peek(2)
	return string(next) == `{"`
}

// scan splits the input into records.
func (r *reader) scan(in io.Reader) error {
	lines := lineReader{in: bufio.NewReaderSize(in, bufferSize)}
	if mark, _ := lines.in.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return fmt.Errorf("%w: %w", ErrNotTranscript, errUTF16)
	}
	for !r.stopped && (r.current != nil || lines.number < maxPreamble) {
		line, ok := lines.next()
		if !ok {
			break
		}
		r.line, r.counted = lines.number, 0
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte(bom)))
		switch {
		case lines.tooLong:
			r.damage(r.line, fmt.Sprintf("the line is longer than %d MiB", maxRecord>>20), true)
		case string(line) == "{" || string(line) == "[":
			r.document(&lines, line)
		default:
			r.split(line, lines.err != nil)
		}
	}
	if lines.err != nil && !errors.Is(lines.err, io.EOF) {
		return fmt.Errorf("line %d: %w", lines.number, lines.err)
	}
	return nil
}

// document reads an indented value, whose first line is start.
func (r *reader) document(lines *lineReader, start []byte) {
	r.text = append(append(r.text[:0], start...), '\n')
	first, array := r.line, start[0] == '['
	for depth := 1; depth > 0 && len(r.text) < maxRecord && (array || !lines.startsRecord()); {
		line, ok := lines.next()
		if !ok {
			break
		}
		r.text = append(r.text, line...)
		depth += nesting(line)
	}
	v, n, err := r.tape.parse(r.text)
	// The whole session is in this one value, so what precedes damage still counts.
	r.dispatch(v)
	if err != nil {
		r.gap = true
		r.damage(min(first+bytes.Count(r.text[:n], []byte("\n")), lines.number), err.Error(), true)
	}
	rest := r.text[n:]
	r.text = r.text[:0]
	if err == nil {
		r.line = lines.number
		r.split(bytes.TrimSpace(rest), lines.err != nil)
	}
}

// nesting returns how many more brackets a line opens than it closes.
func nesting(line []byte) int {
	depth := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			if i = stringEnd(line, i+1) - 1; i < 0 {
				return depth
			}
		}
	}
	return depth
}

// lineOf returns the line that v starts on. Values are asked for in order.
func (r *reader) lineOf(v value) int {
	if len(r.text) > 0 && v.tape == &r.tape {
		if start := int(r.tape.nodes[v.index].start); start > r.counted {
			r.line += bytes.Count(r.text[r.counted:start], []byte("\n"))
			r.counted = start
		}
	}
	return r.line
}

// split reads the records on one line. A crash leaves NUL bytes between them.
func (r *reader) split(line []byte, last bool) {
	for reported := false; ; reported = true {
		part, rest, found := bytes.Cut(line, []byte{0})
		r.records(part, last && !found)
		if !found {
			return
		}
		if r.gap = true; !reported {
			r.damage(r.line, "skipped a run of NUL bytes", false)
		}
		line = bytes.TrimLeft(rest, "\x00")
	}
}

func (r *reader) records(data []byte, last bool) {
	budget := 8*len(data) + 4096 // keeps recovery linear
	for {
		data = bytes.TrimPrefix(data[skipSpace(data, 0):], []byte(bom))
		if len(data) == 0 {
			return
		}
		v, n, err := r.tape.parse(data)
		if err == nil && !v.isObject() && !v.isArray() {
			err = errSyntax
		}
		if err == nil {
			r.dispatch(v)
			data = data[n:]
			continue
		}
		r.choose(v)
		suspect := (v.isObject() || v.isArray() && bytes.Contains(data, []byte(`{"`))) &&
			(r.current == nil || !r.current.harmless(v))
		next := r.recover(data, &budget)
		holdsCall := mentionsCall(data[:next])
		if stillWriting := last && next == len(data) && errors.Is(err, errCutOff); holdsCall || !stillWriting {
			r.gap = true
			r.damage(r.line, err.Error(), holdsCall || suspect)
		}
		data = data[next:]
	}
}

// recover returns the start of a whole record that was appended to a damaged
// one, or len(data). Inside a string its quotes would be escaped.
func (r *reader) recover(data []byte, budget *int) int {
	for i := 1; *budget > 0; i++ {
		n := bytes.Index(data[i:], []byte(`{"`))
		if n < 0 {
			break
		}
		i += n
		v, size, err := r.tape.parse(data[i:])
		*budget -= size
		if end := skipSpace(data, i+size); err == nil && (end == len(data) || data[end] == '{') && formatOf(v) >= 0 {
			return i
		}
	}
	return len(data)
}

var callMarks = [...]string{
	`"tool_use"`, `"function_call"`, `"custom_tool_call"`, `"local_shell_call"`, `"CommandExecution"`,
	`"FileChange"`, `"toolCalls"`, `"tool.execution_start"`,
}

func mentionsCall(data []byte) bool {
	for _, mark := range callMarks {
		if bytes.Contains(data, []byte(mark)) {
			return true
		}
	}
	return false
}
