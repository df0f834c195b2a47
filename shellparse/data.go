package shellparse

import (
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/paths"
)

// A dataKeeper is a [Handler] that lets the content of files become values.
// That content may be secret, so the handler has to keep it out of what it prints.
type dataKeeper interface {
	// KeepsSecret reports whether content may be used.
	KeepsSecret(content string) bool
}

// InputRecords returns the [Stream.Records] of standard input, for a program that acts on each line.
// Those of a small file are known if no earlier step may have changed it.
func (c *Command) InputRecords() (records []Word, exact bool) { return c.x.asData(c.Stdin).Records() }

// Data returns the exact text of s, for a filter to compute its output from.
// That of a small file is known inside a command substitution, if no earlier step may have changed it.
func (c *Command) Data(s Stream) (Word, bool) {
	if s = c.x.asValue(s); s.form != exactText || slices.ContainsFunc(s.words, c.x.isStandIn) {
		return "", false
	}
	return c.x.oneOf(s.words), true
}

// asValue is asData inside a command substitution. Elsewhere, most output is only shown.
func (x *step) asValue(s Stream) Stream {
	if !x.substituting {
		return s
	}
	return x.asData(s)
}

// asData replaces the content of a file with its text, if the file is small and certain to stay as it is on the disk.
func (x *step) asData(s Stream) Stream {
	keeper, ok := x.Handler.(dataKeeper)
	if !s.isFile() || !ok || x.inBackground || x.state.diskMayDiffer {
		return s
	}
	file := x.stat("/", s.words[0], true)
	if file.Kind != File || file.at.form.kind != diskForm || file.at.mayHaveChanged() {
		return s
	}
	name := string(file.at.text)
	info, err := x.Disk.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || isLive(name) {
		return s
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		return s // It may be written under its other name.
	}
	if info.Size() > int64(limits.Max.DataSize) {
		x.skippedData = true
		return s
	}
	text, ok := x.readFile(name)
	// What covers many lines at once would say too little, and seem to name places that none of them does.
	// A filter may also unpack or convert what is not text.
	isVague := s.form == fileLines && (strings.Count(text, "\n") > limits.Max.Alternatives || !utf8.ValidString(text))
	switch {
	case !ok || isVague || !keeper.KeepsSecret(text):
		return s
	case s.form == fileLines:
		return Text(Word(text)).Selected()
	}
	return Text(Word(text))
}

// isLive reports whether the kernel makes up a file's content on each read.
func isLive(file string) bool {
	return slices.ContainsFunc([]string{"/proc", "/sys"}, func(dir string) bool { return paths.Contains(dir, file) })
}

// mayHaveChanged reports whether an earlier step may have reached the place,
// also under a name that is partly unknown or in another case.
func (p *place) mayHaveChanged() bool {
	if p.self != 0 {
		return true
	}
	for ; p != p.parent; p = p.parent {
		for name := range p.parent.node.orUntouched().children.all() {
			mayBeAlias := Word(strings.ToLower(name)).MayBe(strings.ToLower(string(p.name)))
			if mayBeAlias && Word(name) != p.name {
				return true
			}
		}
	}
	return false
}

// assignUnknownName covers an assignment to a name that is not known. One that
// may come from a file which was too large to read must not pass for that reason.
func (x *step) assignUnknownName(at Span) {
	if x.skippedData {
		x.fail(at, overLimit(limits.Max.DataSize, "bytes in a file that names variables"))
	}
	x.forgetVariables()
}
