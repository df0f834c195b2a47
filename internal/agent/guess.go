package agent

// This file guesses what a tool does when no table describes it, as with the tools of MCP servers.

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/policy"
)

// Words in the names of tools.
const (
	readingWords = "read get list ls view show cat search find grep glob stat info tree describe inspect " +
		"diff log status blame outline hover definition references diagnostics"
	// A conjunction joins a second action, which may be anything.
	changingWords = "and or then write edit create delete remove rm move rename copy replace update set put add " +
		"append insert save apply patch run exec execute fix format clear clean reset restore sync download"
)

// Words that end the names of members.
const (
	contentWords = "content contents text body string str data old new replace replacement"
	pathWords    = "path paths file files filename dir directory folder cwd root source src destination dest target uri"
)

// dirMembers name the directory that a command starts in.
var dirMembers = []string{"cwd", "workdir", "working_directory", "workingDirectory", "directory", "dir", "dir_path"}

// maxPath is the longest path that a kernel accepts.
const maxPath = 4096

// A guess collects the commands and the absolute paths in a tool's input.
type guess struct {
	dir   string
	calls []policy.Call
	paths []string
}

// guessCalls returns what a tool may do with input, in a session that is in dir.
func guessCalls(tool string, input tape.Value, dir string) []policy.Call {
	g := guess{dir: dir}
	g.visit("", input.Embedded())
	if len(g.paths) == 0 {
		return g.calls
	}
	kind := policy.MaybeWriteFiles
	if onlyReads(tool) {
		kind = policy.ReadFiles
	}
	return append(g.calls, policy.Call{Kind: kind, Dir: dir, Paths: g.paths})
}

// visit looks through v, which is the named member or an element of it.
func (g *guess) visit(member string, v tape.Value) {
	if v.IsString() && len(v.Escaped()) <= 6*maxPath {
		g.offer(member, v.Text())
	}
	for item := range v.Items() {
		g.visit(member, item)
	}
	command := "command"
	if !v.Get(command).Exists() {
		command = "cmd"
	}
	runs := g.command(v, command)
	for name, value := range v.Members() {
		// In a map from files to their contents, the names are the paths.
		isFile := g.offer(member, name.Text())
		isContent := isFile && value.IsString()
		isArguments := name.Is("args") && value.IsArray()
		isCode := runs && (name.Is(command) || isArguments)
		if !isCode && !isContent {
			g.visit(name.Text(), value)
		}
	}
}

// command notes the command in the named member of v, and reports whether there is one.
func (g *guess) command(v tape.Value, member string) bool {
	command := v.Get(member)
	if !command.IsString() && !command.IsArray() {
		return false
	}
	code := command.Text()
	for _, list := range []tape.Value{command, v.Get("args")} {
		for word := range list.Items() {
			if word.IsObject() || word.IsArray() {
				return false
			}
			code += " " + shellquote.Word(word.Text())
		}
	}
	if code = strings.TrimSpace(code); code == "" {
		return false
	}
	call := policy.Call{Kind: policy.MaybeShell, Dir: g.dir, Command: code}
	if i := slices.IndexFunc(dirMembers, func(name string) bool { return v.Get(name).IsString() }); i >= 0 {
		call.Dir = filepath.Clean(files.From(g.dir, v.Get(dirMembers[i]).Text()))
	}
	g.calls = append(g.calls, call)
	return true
}

// offer notes a member's text if it is wholly an absolute path, and reports whether it is.
func (g *guess) offer(member, text string) bool {
	path, err := files.FromURL(text)
	if err != nil { // A lenient tool may still take it.
		path = strings.TrimPrefix(text, "file://")
	}
	isAbsolute := strings.HasPrefix(path, "/") || strings.HasPrefix(path, "~/")
	if !isAbsolute || len(path) > maxPath || strings.ContainsAny(path, "\n\x00") {
		return false
	}
	words := nameWords(member)
	noun := words[max(len(words)-1, 0):]
	if anyAmong(noun, contentWords) || !anyAmong(noun, pathWords) && readsAsProse(path) {
		return false
	}
	g.paths = append(g.paths, path)
	return true
}

// readsAsProse reports whether text that starts like a path has a space which is in no existing file's name.
func readsAsProse(text string) bool {
	space := strings.LastIndexByte(text, ' ')
	if space < 0 {
		return false
	}
	rest, _, _ := strings.Cut(text[space:], "/")
	_, err := os.Lstat(text[:space] + rest)
	return err != nil
}

// onlyReads reports whether a tool's name says so. What precedes "__" is its server's name.
func onlyReads(tool string) bool {
	parts := strings.Split(tool, "__")
	words := nameWords(parts[len(parts)-1])
	return anyAmong(words, readingWords) && !anyAmong(words, changingWords)
}

// nameWords splits a name in snake, kebab or camel case into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
}
