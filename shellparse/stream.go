package shellparse

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
)

// A Stream is what is known of the bytes that a program reads or prints. The
// zero Stream may be anything.
type Stream struct {
	form          streamForm
	words         []Word
	passesFilters bool // see Sticky
	startsInOrder bool // the first line is words[0]
	// terminal marks unknown text that is yet to be typed. Reading never uses it up.
	terminal bool
}

type streamForm uint8

const (
	unknownText streamForm = iota
	exactText              // exactly one of words
	someLines              // any number of lines, each one of words
	fileText               // the content of the file words[0]
	fileLines              // any number of the lines of the file words[0]
	scriptText             // the rest of the script that the shell reads from its input
)

// Text returns the stream that is exactly w. Text("") is silence.
func Text(w Word) Stream { return Stream{form: exactText, words: []Word{w}} }

// Lines returns a stream of any number of lines, each of them one of samples.
// Lines may end in a newline or in a NUL byte.
func Lines(samples ...Word) Stream {
	if len(samples) == 0 {
		return Text("")
	}
	return Stream{form: someLines, words: bounded(samples)}
}

// Contents returns the stream that holds the file at the absolute path. Such a
// stream can be run as a script, but as a value it is unknown, unless the
// handler has agreed to keep the content of small files secret.
func Contents(path Word) Stream { return Stream{form: fileText, words: []Word{path}} }

// Sticky returns s marked to pass unchanged through every filter whose output
// is unknown, for lines that stay dangerous however they are cut. For
// [Stream.First], the first of its samples is its first line.
func (s Stream) Sticky() Stream {
	s.passesFilters, s.startsInOrder = true, s.form == someLines
	return s
}

// First returns the output of a filter that keeps the first line of s.
func (s Stream) First() Stream {
	switch lines, exact := s.Records(); {
	case s.startsInOrder:
		return Lines(lines[0]).Sticky()
	case exact && len(lines) > 0:
		return Text(lines[0] + "\n")
	}
	return s.Selected()
}

// Records returns the stream's lines without their terminators. If exact is
// false they are only samples, which may come in any number and order.
func (s Stream) Records() (records []Word, exact bool) {
	switch s.form {
	case someLines:
		return s.words, false
	case exactText:
		exact = len(s.words) == 1
		for _, text := range s.words {
			// An unknown part could hold further lines.
			exact = exact && Word(strings.ReplaceAll(string(text), string(nul), "")).Bounded()
			for line := range strings.Lines(strings.ReplaceAll(string(text), string(nul), "\n")) {
				records = append(records, Word(strings.TrimSuffix(line, "\n")))
			}
		}
		return records, exact
	default:
		return []Word{Anything}, false
	}
}

// Selected returns the output of a filter that drops, repeats or reorders the
// lines of s but changes none.
func (s Stream) Selected() Stream {
	if s.isFile() {
		return Stream{form: fileLines, words: s.words}
	}
	if s.form != exactText && s.form != someLines {
		return Stream{terminal: s.terminal}
	}
	records, _ := s.Records()
	selected := Lines(records...)
	selected.passesFilters = s.passesFilters
	return selected
}

// Then returns the stream of s followed by next.
func (s Stream) Then(next Stream) Stream {
	switch {
	case s.silent():
		return next
	case next.silent():
		return s
	case s.form == exactText && next.form == exactText && len(s.words)*len(next.words) <= limits.Max.Alternatives:
		var words []Word
		for _, a := range s.words {
			for _, b := range next.words {
				if len(a)+len(b) > limits.Max.ValueSize {
					return Stream{}
				}
				words = append(words, a+b)
			}
		}
		return Stream{form: exactText, words: bounded(words)}
	case !s.endsLine():
		return Stream{}
	}
	return s.mixed(next)
}

// or returns a stream that covers both s and other.
func (s Stream) or(other Stream) Stream {
	if s.terminal || s.equal(other) {
		return s
	}
	if other.terminal {
		return other
	}
	if s.isFile() && other.isFile() && s.words[0] == other.words[0] {
		return s.Selected()
	}
	if s.form == exactText && other.form == exactText {
		if words := union(s.words, other.words); len(words) <= limits.Max.Alternatives {
			return Stream{form: exactText, words: words}
		}
		if !s.endsLine() || !other.endsLine() {
			return Stream{}
		}
	}
	return s.mixed(other)
}

// mixed returns a stream of the lines of both, in any order.
func (s Stream) mixed(other Stream) Stream {
	a, _ := s.Records()
	b, _ := other.Records()
	mixed := Lines(union(a, b)...)
	mixed.passesFilters = s.passesFilters || other.passesFilters
	return mixed
}

func (s Stream) isFile() bool { return s.form == fileText || s.form == fileLines }

func (s Stream) silent() bool { return s.form == exactText && len(s.words) == 1 && s.words[0] == "" }

// endsLine reports whether what follows s starts on a line of its own.
func (s Stream) endsLine() bool {
	return s.form == someLines || s.form == exactText && !slices.ContainsFunc(s.words, func(w Word) bool {
		return w != "" && !strings.HasSuffix(string(w), "\n") && !strings.HasSuffix(string(w), string(nul))
	})
}

func (s Stream) equal(other Stream) bool {
	sameMarks := s.passesFilters == other.passesFilters && s.startsInOrder == other.startsInOrder &&
		s.terminal == other.terminal
	return s.form == other.form && sameMarks && slices.Equal(s.words, other.words)
}

// union returns a followed by what b adds to it. It does not change a.
func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, item := range b {
		if !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// bounded returns a set of at most limits.Max.Alternatives words that covers words.
func bounded(words []Word) []Word {
	var set []Word
	for _, w := range words {
		if slices.Contains(set, w) {
			continue
		}
		if set = append(set, w); len(set) > limits.Max.Alternatives {
			return []Word{generalize(words)}
		}
	}
	return set
}
