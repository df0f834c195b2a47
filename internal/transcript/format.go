package transcript

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/tape"
)

// A Format is one client's kind of transcript: where the files lie, and how they read.
type Format struct {
	known.Client

	// Stores are the folders in the client's home that hold transcripts.
	Stores []string
	// Search adds those in one store that may concern the finder's checkouts.
	Search func(f *Finder, store string)
	// Kin returns the transcripts of the session that a file belongs to,
	// the main thread's first. It is nil if subagents have no files of their own.
	Kin func(path string) []string
	// LagVariable is set in the shell of a client that writes its records late.
	LagVariable string

	// Matches reports whether a record can only be of this format.
	Matches func(record tape.Value) bool
	// NewDecoder returns the decoder for one input.
	NewDecoder func(*Reader) Decoder
	// CallMarks are texts which show that a damaged record held a call.
	CallMarks []string
}

// A Decoder turns one client's records into calls.
type Decoder interface {
	// Record reads the next record.
	Record(v tape.Value)
	// Harmless reports whether the start of a damaged record proves that it holds no call.
	Harmless(v tape.Value) bool
	// Directory returns the session's own directory so far, or "".
	Directory() string
	// Finish is called after the last record.
	Finish()
}

// Formats are the formats that input may have. The first that matches a record reads it.
type Formats []Format

// Titles names the clients in a sentence, with a conjunction before the last.
func (all Formats) Titles(conjunction string) string {
	text := all[0].Title
	for i, f := range all[1:] {
		if i == len(all)-2 {
			return text + " " + conjunction + " " + f.Title
		}
		text += ", " + f.Title
	}
	return text
}

// Lagging reports whether env is that of an agent whose latest records may not be written yet.
func (all Formats) Lagging(env environ.List) bool {
	return slices.ContainsFunc(all, func(f Format) bool { return f.LagVariable != "" && env.Get(f.LagVariable) != "" })
}

// Session returns the transcripts of the session that the one at path belongs to.
func (all Formats) Session(path string) []string {
	for _, f := range all {
		if f.Kin != nil {
			if files := f.Kin(path); len(files) > 1 {
				return files
			}
		}
	}
	return []string{path}
}

// index returns the index of the format that a record belongs to, or -1.
func (all Formats) index(v tape.Value) int {
	return slices.IndexFunc(all, func(f Format) bool { return f.Matches(v) })
}

func (all Formats) unrecognised() error {
	return fmt.Errorf("%w of %s", ErrNotTranscript, all.Titles("or"))
}

func (all Formats) mentionCall(data []byte) bool {
	return slices.ContainsFunc(all, func(f Format) bool {
		return slices.ContainsFunc(f.CallMarks, func(mark string) bool { return bytes.Contains(data, []byte(mark)) })
	})
}

// homeOf returns the home that holds the transcript, or else the one that dir lies in.
func (all Formats) homeOf(dir, transcript string) string {
	home := HomeAround(dir)
	for _, f := range all {
		for _, store := range f.Stores {
			owner, _, ok := strings.Cut(transcript, "/"+f.HomeFolder+"/"+store+"/")
			if ok && (home == "" || paths.Contains(home, owner)) {
				return owner
			}
		}
	}
	return home
}

// HomeAround returns the home that dir lies in by convention, or "".
func HomeAround(dir string) string {
	for _, homes := range [...]string{"/home/", "/Users/", "/var/home/"} {
		if rest, ok := strings.CutPrefix(dir, homes); ok && rest != "" {
			user, _, _ := strings.Cut(rest, "/")
			return homes + user
		}
	}
	if paths.Contains("/root", dir) {
		return "/root"
	}
	return ""
}
