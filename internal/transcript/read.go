package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// headSize is how much of a file is read to describe it.
const headSize = 256 << 10

// A decoder turns one client's records into calls.
type decoder interface {
	record(v value)
	// harmless reports whether the start of a damaged record proves that it holds no call.
	harmless(v value) bool
	// directory returns the session's own directory so far, or "".
	directory() string
	// finish is called after the last record.
	finish()
}

const formatCount = 4

// A format is one client's kind of transcript.
type format struct {
	client  string
	matches func(value) bool
	decoder func(*reader) decoder
}

func formats() [formatCount]format {
	return [...]format{
		{"claude", isClaude, newClaude},
		{"codex", isCodex, newCodex},
		{"copilot", isCopilot, newCopilot},
		{"gemini", isGemini, newGemini},
	}
}

// formatOf returns the index of the format that a record belongs to, or -1.
func formatOf(v value) int {
	for i, f := range formats() {
		if f.matches(v) {
			return i
		}
	}
	return -1
}

// A reader is the state of one [Read].
type reader struct {
	path    string
	handler Handler
	info    Info
	until   time.Time // if set, reading stops at the first later record
	stopped bool

	tape    tape
	line    int
	text    []byte // the indented document being read, if any
	counted int    // how much of text line accounts for

	// There is one decoder per format, because input may be several files in a row.
	decoders [formatCount]decoder
	current  decoder
	early    []Damage // held back until the input proves to be a transcript
	gap      bool     // something was skipped, so a result may have lost its call

	ledger
}

func newReader(path string, h Handler) *reader {
	if abs, err := filepath.Abs(path); path != "" && err == nil {
		path = abs
	}
	return &reader{path: path, handler: h, ledger: ledger{
		seed: maphash.MakeSeed(), open: map[string]*pending{}, done: map[uint64]Outcome{},
	}}
}

// Read streams a transcript to h. The path locates side files, such as a
// subagent's meta.json, and may be "". Damage is no error: reading goes on.
func Read(r io.Reader, path string, h Handler) (Info, error) {
	reader := newReader(path, h)
	err := reader.run(r)
	return reader.info, err
}

func (r *reader) run(in io.Reader) error {
	err := r.scan(in)
	r.abandon(0)
	for _, d := range r.decoders {
		if d != nil {
			d.finish()
		}
	}
	if err == nil && r.current == nil {
		return ErrNotTranscript
	}
	return err
}

// Sniff reports whether head, the start of a file, looks like a transcript.
func Sniff(head []byte) bool {
	// Text that only quotes a record, such as a page of documentation, is none.
	head = bytes.TrimLeft(bytes.TrimPrefix(head, []byte(bom)), " \t\r\n\x00")
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return false
	}
	_, err := Read(bytes.NewReader(head[:min(len(head), headSize)]), "", Handler{})
	return err == nil
}

// Peek describes the transcript at path. It reads only the start, so it may
// miss that a file is a fork.
func Peek(path string) (Info, error) {
	r, err := peek(path)
	if err != nil {
		return Info{}, err
	}
	return r.info, nil
}

func peek(path string) (*reader, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r := newReader("", Handler{})
	if err := r.run(io.LimitReader(file, headSize)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// openRegular refuses a named pipe, whose opening could block for ever.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return os.Open(path)
}

// sideFile returns a small file's content, or nil: side files often stay
// behind when a transcript travels.
func sideFile(path string) []byte {
	file, err := openRegular(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 1<<20))
	if err != nil {
		return nil
	}
	return bytes.TrimPrefix(data, []byte(bom))
}

// choose makes the record's format the current one, if it has a known format.
func (r *reader) choose(v value) {
	i := formatOf(v)
	if i < 0 {
		return
	}
	if r.decoders[i] == nil {
		r.decoders[i] = formats()[i].decoder(r)
	}
	r.current = r.decoders[i]
	if r.info.Client == "" {
		r.info.Client = formats()[i].client
		for _, d := range r.early {
			r.damage(d.Record, d.Reason, d.LosesCalls)
		}
	}
}

func (r *reader) dispatch(v value) {
	if v.isArray() {
		for item := range v.items() {
			r.dispatch(item)
		}
		return
	}
	if r.choose(v); r.current == nil {
		return
	}
	if r.info.Start.IsZero() {
		r.info.Start = v.get("timestamp").or(v.get("startTime")).time()
	}
	if r.stopped = r.stopped || !r.until.IsZero() && v.get("timestamp").time().After(r.until); !r.stopped {
		r.current.record(v)
	}
}

func (r *reader) damage(line int, reason string, losesCalls bool) {
	d := Damage{Record: line, Reason: reason, LosesCalls: losesCalls}
	switch {
	case r.current == nil:
		if len(r.early) < 2*maxPreamble {
			r.early = append(r.early, d)
		}
	case r.handler.Damage != nil:
		r.handler.Damage(d)
	}
}
