// Package ignore matches paths against files in gitignore syntax.
package ignore

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/wtguard/wtguard/internal/bom"
	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/shellparse"
)

// IncludeFile is the file at the root of the main checkout that lists, in
// gitignore syntax, the ignored files which agent clients copy into a new worktree.
const IncludeFile = ".worktreeinclude"

// A Matcher reads each file of rules once. It is not safe for concurrent use.
type Matcher struct {
	Disk  shellparse.Disk
	lists map[string]list // by file
}

// Includes reports whether the [IncludeFile] of the checkout at root lists rel, a clean
// path from there, or a directory above it. A file that cannot be read lists nothing.
func (m *Matcher) Includes(root, rel string) bool {
	included := m.read(path.Join(root, IncludeFile))
	return len(included.rules) > 0 && m.isMatched(root, rel, []list{included}, "")
}

// Ignores reports whether git's ignore rules cover rel, a clean path from the root of a checkout,
// be it tracked or not. They never cover the files of a submodule or another nested repository.
// excludes names the files of rules outside the checkout, the weakest first, and may hold "".
// If a file of rules cannot be read, the answer is no.
func (m *Matcher) Ignores(root, rel string, excludes ...string) bool {
	for dir := path.Dir(rel); dir != "."; dir = path.Dir(dir) {
		if _, err := m.Disk.Lstat(path.Join(root, dir, ".git")); err == nil {
			return false
		}
	}
	var lists []list
	for _, file := range excludes {
		if file != "" {
			lists = append(lists, m.read(file))
		}
	}
	return m.isMatched(root, rel, lists, ".gitignore")
}

// isMatched goes down to rel as git does: nothing below a matched directory can be taken
// out again. Each directory on the way may add a list called perDirectory, which beats the earlier ones.
func (m *Matcher) isMatched(root, rel string, lists []list, perDirectory string) bool {
	names, dir := strings.Split(rel, "/"), root
	for depth, name := range names {
		if file := path.Join(dir, perDirectory); perDirectory != "" && m.mode(file).IsRegular() {
			l := m.read(file)
			l.depth = depth
			lists = append(lists, l)
		}
		if rel == "." || slices.ContainsFunc(lists, func(l list) bool { return l.unreadable }) {
			return false
		}
		dir = path.Join(dir, name)
		if lastMatch(lists, names[:depth+1], depth+1 < len(names) || m.mode(dir).IsDir()) == gitignore.Exclude {
			return true
		}
	}
	return false
}

// mode returns the mode of a file without following a symlink. A missing one is irregular.
func (m *Matcher) mode(name string) fs.FileMode {
	info, err := m.Disk.Lstat(name)
	if err != nil {
		return fs.ModeIrregular
	}
	return info.Mode()
}

// A list is a file in gitignore syntax.
type list struct {
	rules      []rule
	depth      int // of the directory that it applies to, below the root
	unreadable bool
}

func (m *Matcher) read(file string) list {
	l, ok := m.lists[file]
	if ok {
		return l
	}
	data, err := m.Disk.ReadFile(file, limits.Max.GitFileSize+1)
	isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	l.unreadable = err != nil && !isMissing || len(data) > limits.Max.GitFileSize
	for line := range strings.Lines(string(bom.Trim(data))) {
		if line = strings.TrimRight(line, "\r\n"); strings.Trim(line, " /") != "" && line[0] != '#' {
			l.rules = append(l.rules, parseRule(line))
		}
	}
	if m.lists == nil {
		m.lists = map[string]list{}
	}
	m.lists[file] = l
	return l
}

// lastMatch returns what the last rule that matches the path says of it.
func lastMatch(lists []list, names []string, isDir bool) gitignore.MatchResult {
	for _, l := range slices.Backward(lists) {
		for _, r := range slices.Backward(l.rules) {
			if (isDir || !r.dirsOnly) && r.matches(names[l.depth:]) {
				return r.result
			}
		}
	}
	return gitignore.NoMatch
}

// A rule is one line of a [list].
type rule struct {
	pattern  gitignore.Pattern
	result   gitignore.MatchResult
	floats   bool // it may start at any depth
	dirsOnly bool
}

// endOfPath is a last component for patterns and paths. Without it go-git also matches
// all that lies below a match, so that "!src" would bring back an ignored src/.env.
const endOfPath = "\x00"

func parseRule(line string) rule {
	r := rule{result: gitignore.Exclude}
	if rest, negated := strings.CutPrefix(line, "!"); negated {
		line, r.result = rest, gitignore.Include
	}
	if !strings.HasSuffix(line, `\ `) {
		line = strings.TrimRight(line, " ")
	}
	line, r.dirsOnly = strings.CutSuffix(line, "/")
	parts := strings.Split(line, "/")
	r.floats = len(parts) == 1 || parts[0] == "**"
	for i, part := range parts {
		switch {
		case part != "**":
			parts[i] = strings.ReplaceAll(strings.ReplaceAll(part, "[!", "[^"), "**", "*") // as go-git spells them
		case i == len(parts)-1:
			parts[i] = "*/**" // It matches what is in a directory, but not the directory.
		}
	}
	r.pattern = gitignore.ParsePattern("/"+strings.Join(parts, "/")+"/"+endOfPath, nil)
	return r
}

func (r rule) matches(names []string) bool {
	for names = append(slices.Clip(names), endOfPath); len(names) > 1; names = names[1:] {
		if matched := r.pattern.Match(names, false) != gitignore.NoMatch; matched || !r.floats {
			return matched
		}
	}
	return false
}
