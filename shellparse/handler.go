package shellparse

import (
	"strings"

	"github.com/wtguard/wtguard/internal/paths"
)

// A Handler knows the programs that a command runs, and receives all that the
// trace finds. Each method may be called many times for one step: once for
// every alternative, and again in loops.
type Handler interface {
	// Run models one run of a program that is not a shell or a builtin. It
	// describes what the program does by calling the methods of c.
	Run(c *Command) Result
	// Effect receives something that a step would do to a file.
	Effect(Effect)
	// Problem receives something that the tracer could not follow, or a
	// construct that the caller may want to refuse.
	Problem(Problem)
}

// A Result is what is known of a finished program. The zero Result knows nothing.
type Result struct {
	Status Status
	Output Stream
}

// A Status is what is known of an exit status.
type Status uint8

// What can be known of an exit status.
const (
	MayFail Status = iota
	Succeeds
	Fails
	// Dependable is a step that fails only if the machine does, as mkdir -p in
	// a directory that exists. What handles its failure is traced, but a chain
	// of && is not taken to stop there.
	Dependable
)

// A Span is a range of bytes in the traced command. Code that is not written
// there, such as a script's, has the span of the step that ran it.
type Span struct{ Start, End int }

// An Arg is one word that a program receives.
type Arg struct {
	Word Word
	Span Span
	// Many is set when the word stands for any number of arguments like it,
	// as an unquoted $(find …) or $unknown does.
	Many bool
}

// With returns an argument with other text, written at the same place.
func (a Arg) With(w Word) Arg {
	a.Word = w
	return a
}

// Text returns a.Word, for generic code that cannot name a field.
func (a Arg) Text() Word { return a.Word }

// Unknown returns an argument that may be any text, written at the same place.
func (a Arg) Unknown() Arg { return a.With(Anything) }

// An Origin says where a step is written. It is zero in the command itself.
type Origin struct {
	// Script is the resolved path of the file that holds the step.
	Script string
	// Line is the step's first line in Script.
	Line int
	// Statement is the step's source text: all of Script if the trouble is
	// with the script as a whole.
	Statement string
	// Rest is the end of Statement that only shares a line with the step, such as a comment.
	Rest string
	// Fresh is set when an earlier step of the command wrote Script.
	Fresh bool
}

// An Op is something a step does to a path.
type Op uint8

// The operations. All but Replace follow a final symlink.
const (
	// Read reads or lists the path, or makes a symlink to it.
	Read Op = iota
	// Write creates the file or changes its content.
	Write
	// Alter creates the path or changes its metadata, and leaves content alone.
	Alter
	// Replace removes, renames or replaces the directory entry itself.
	Replace
	// Mention hands text that may be a path to a program that may write to it.
	Mention
	// Look runs a program that only reads, with the path as its directory.
	Look
	// Work runs a program that may write, with the path as its directory.
	Work
)

func (op Op) String() string {
	return [...]string{"read", "write", "alter", "replace", "mention", "look", "work"}[op]
}

// Changes reports whether the operation can change anything.
func (op Op) Changes() bool { return op != Read && op != Look }

// A Reach says how far below its path an operation goes.
type Reach uint8

// The reaches, from the narrowest to the widest.
const (
	// Single is the path alone.
	Single Reach = iota
	// Tree includes everything below the path, without following symlinks there.
	Tree
	// LinkedTree also includes what the symlinks in the tree lead to.
	LinkedTree
)

// An Effect is one operation on one resolved place.
type Effect struct {
	Op Op
	// Path is the path as the step gave it.
	Path   Arg
	Target Target
	// Program is the base name of the program, or "" for the shell itself.
	Program string
	// Dir is the step's working directory.
	Dir    Word
	Origin Origin
	// Matches is set where the shell lists a directory for a glob, and holds what the
	// glob found at or below it. Path then ends in ".", and each match starts with the rest of Path.
	Matches []Word
}

// A Target is a place that a path may lead to.
type Target struct {
	// Path is absolute and free of symlinks, except that for Replace it may
	// name one. A name that is made up at run time stands in it as "…".
	Path string
	// Below, if not empty, widens the target to the entries under Path whose
	// relative path it matches. It is Below itself for a whole tree.
	Below Word
	// Via lists the symlinks that were followed on the way.
	Via []string
	// Missing counts the components at the end of Path that do not exist.
	Missing int
}

// Reaches reports whether the target includes dir or something in it, where
// dir lies under t.Path.
func (t Target) Reaches(dir string) bool {
	rel, ok := paths.Rel(t.Path, dir)
	if t.Below == "" || !ok || rel == "." {
		return false
	}
	prefix := t.Below.Prefix()
	return strings.HasPrefix(rel, prefix) || strings.HasPrefix(prefix, rel+"/")
}

// A ProblemKind classifies a [Problem].
type ProblemKind uint8

// The kinds of problem. The tracer follows braces and heredocs all the same.
const (
	// Untraceable is an unknown value in a deciding position, a syntax error,
	// or a limit passed.
	Untraceable ProblemKind = iota
	// Braces is a brace expansion.
	Braces
	// Heredoc is a here-document whose delimiter is not quoted.
	Heredoc
	// OpenShell is a shell that waits for typed commands; see [Config.Interactive].
	// Its span is the whole simple command that leads to it.
	OpenShell
)

// A Cause says why a step is [Untraceable].
type Cause uint8

// The causes.
const (
	// OtherCause is any cause that is not listed, such as a feature that is not supported.
	OtherCause Cause = iota
	// SyntaxError is code that does not parse.
	SyntaxError
	// OverLimit is a command that passes one of the tracer's limits.
	OverLimit
	// OverSearchLimit is a tree with too many files to search for symlinks.
	OverSearchLimit
	// UnknownScript is a script that an earlier step may have put in place.
	UnknownScript
	// UnknownCode is unknown text that a shell or eval runs.
	UnknownCode
	// UnknownDir is an unknown working directory.
	UnknownDir
	// UnknownValue is any other unknown value that decides what a step touches.
	UnknownValue
)

// A Problem is a step that cannot be traced, or a construct that hides what it does.
type Problem struct {
	Kind  ProblemKind
	Cause Cause
	Span  Span
	// Reason completes "cannot trace this: …".
	Reason string
	// Rewrite, if not empty, can replace Span to the same effect without the problem.
	Rewrite string
	Origin  Origin
	// PersonOnly marks a step that only a person may take; see [Command.PersonOnly].
	PersonOnly bool
}
