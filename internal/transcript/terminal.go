package transcript

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/shellparse"
)

// maxLine bounds the text that is kept of a line that has not been entered yet.
const maxLine = 64 << 10

// AfterCd returns where a command that succeeded leaves a shell that started in
// dir, for transcripts that do not record it. If that is not known, it is dir.
func AfterCd(dir, command string) string {
	if dir == "" {
		return ""
	}
	config := shellparse.Config{Dir: dir}
	if home := HomeAround(dir); home != "" {
		config.Env = []string{"HOME=" + home}
	}
	if end, ok := shellparse.EndDir(command, config); ok {
		return end
	}
	return dir
}

// IsShell reports whether a program is a POSIX shell.
func IsShell(program string) bool {
	return slices.Contains([]string{"bash", "sh", "zsh", "dash", "ksh"}, filepath.Base(program))
}

// A Terminal is a running program that the agent can type into.
type Terminal struct {
	start policy.Call // with no command, if that is not in the transcript
	dir   string
	line  string // typed, but not yet entered
}

// Typed returns what typing text into any of the terminals does. A shell runs it, and an
// interpreter reads it as from a pipe. To other programs it is only text.
func Typed(terminals []*Terminal, text string) (calls []policy.Call) {
	for _, t := range terminals {
		if t.TakesCode() {
			calls = append(calls, t.typed(text)...)
		}
	}
	return calls
}

// interpreters run what is typed, if they are given no script. A version may follow the name.
var interpreters = []string{"python", "ipython", "node", "deno", "bun", "ruby", "irb", "perl", "php", "lua"}

// otherShells are words by which a command opens a shell that [IsShell] does not know, as in "poetry shell".
var otherShells = []string{"fish", "nu", "csh", "tcsh", "shell", "nix", "nix-shell", "tmux", "screen"}

// TakesCode reports whether the terminal's program may run what is typed.
func (t *Terminal) TakesCode() bool {
	isInterpreter := slices.Contains(interpreters, strings.TrimRight(filepath.Base(t.program()), "0123456789."))
	opensShell := func(word string) bool { return IsShell(word) || slices.Contains(otherShells, filepath.Base(word)) }
	return t.runsShell() || isInterpreter || slices.ContainsFunc(strings.Fields(t.start.Command), opensShell)
}

func (t *Terminal) typed(text string) []policy.Call {
	if strings.Contains(text, "\x03") {
		t.line = ""
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r < ' ' && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, text)
	if strings.TrimSpace(text) == "" {
		if text != "" {
			t.line = ""
		}
		return nil
	}
	text = t.line + text
	if t.line = text[strings.LastIndexByte(text, '\n')+1:]; len(t.line) > maxLine {
		t.line = ""
	}
	call := policy.Call{Kind: policy.Shell, Dir: t.dir, Command: text}
	if t.runsShell() {
		t.dir = AfterCd(t.dir, strings.TrimSuffix(text, t.line))
	} else {
		call.Command = "printf %s " + shellquote.Single(text) + " | (" + t.start.Command + "\n)"
	}
	return []policy.Call{call}
}

func (t *Terminal) runsShell() bool { return t.program() == "" || IsShell(t.program()) }

// program returns the last word of the terminal's command that is no option, or "".
func (t *Terminal) program() string {
	for _, word := range slices.Backward(strings.Fields(t.start.Command)) {
		if word[0] != '-' {
			return word
		}
	}
	return ""
}

// Terminals are the running programs. The zero value is ready to use.
type Terminals struct {
	byID map[string]*Terminal
	// unnamed holds the programs whose id the transcript may never show.
	unnamed []*Terminal
	// takesCode is set once a program that runs its input has been started under an id.
	takesCode bool
}

func newTerminal(call policy.Call) *Terminal {
	t := &Terminal{start: call, dir: call.Dir}
	if t.runsShell() {
		t.dir = AfterCd(t.dir, call.Command)
	}
	return t
}

// Start notes that a call keeps running under the client's id.
func (ts *Terminals) Start(id string, call policy.Call) {
	if ts.byID == nil || len(ts.byID) >= MaxWaiting {
		ts.byID = map[string]*Terminal{}
	}
	ts.byID[id] = newTerminal(call)
	ts.takesCode = ts.takesCode || ts.byID[id].TakesCode()
}

// StartUnnamed notes that a call may keep running under any id. One with no command counts as a shell.
func (ts *Terminals) StartUnnamed(call policy.Call) {
	const maxUnnamed = 16
	if len(ts.unnamed) >= maxUnnamed {
		ts.unnamed = []*Terminal{{dir: call.Dir}} // One shell stands for the earlier ones.
	}
	t := newTerminal(call)
	isCovered := slices.ContainsFunc(ts.unnamed, func(old *Terminal) bool {
		return !t.TakesCode() || old.start.Command == call.Command && old.dir == t.dir
	})
	if !isCovered {
		ts.unnamed = append(ts.unnamed, t)
	}
}

// Get returns the terminals that an id may stand for. If none is known, it is a shell in dir.
func (ts *Terminals) Get(id, dir string) []*Terminal {
	if ts.byID[id] == nil && len(ts.unnamed) > 0 {
		if id == "" && ts.takesCode { // An id that a script computes may be that program's.
			ts.StartUnnamed(policy.Call{Dir: dir})
		}
		return ts.unnamed
	}
	if ts.byID[id] == nil {
		ts.Start(id, policy.Call{Dir: dir})
	}
	return []*Terminal{ts.byID[id]}
}

// Shell returns the shell that is known to run under an id, or "".
func (ts *Terminals) Shell(id string) string {
	if t := ts.byID[id]; t != nil && IsShell(t.program()) {
		return t.program()
	}
	return ""
}
