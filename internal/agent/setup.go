package agent

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/install/settings"
	"github.com/wtguard/wtguard/internal/state"
)

// A Setup says how the hook is installed for a client.
type Setup struct {
	known.Client
	// HomeFile is the file for hooks in all projects, relative to the client's home.
	HomeFile string
	// ProjectFile returns the file in which a project's hook takes effect for an
	// agent in worktree, and a sentence on how far it reaches.
	ProjectFile func(main, worktree string) (path, note string)

	// Plugin is set if those files are plugins, and no settings. The next group of fields is then unset.
	Plugin Plugin

	// Hooks are the JSON keys down to the array of hook entries.
	Hooks []string
	// Entry returns the element of that array that runs a shell command line,
	// with a timeout, and so that a missing or crashed program blocks the call.
	// To that end it may append " || …" to the line.
	Entry func(command string) string
	// Start says how the client lets the hook tell an agent its boundary.
	Start Start
	// Required is a JSON object of top-level members that the file must have, or "".
	Required string
	// Accepts is what the client reads in a settings file beyond standard JSON.
	Accepts []settings.Extension
	// Conflict, if set, returns what the user would lose by a hook in file.
	Conflict func(file *settings.File) error
	// ShellPrefix is nil unless the client can wrap each of its shell calls.
	ShellPrefix *ShellPrefix

	// Afterwards says what the user must still do, or is "".
	Afterwards string
	// Probe returns the payload of a shell call by an agent in worktree, and the
	// variables that the client adds to the hook's environment. As the client
	// does, start the hook in worktree.
	Probe func(worktree, command string) (payload []byte, env []string)
	// Obstacle returns what, in the client's own files, keeps it from running a hook, or nil.
	Obstacle func(Installation) *Obstacle
}

// InEachWorktree returns the [Setup.ProjectFile] of a client that reads file in the agent's own checkout.
func InEachWorktree(file string) func(main, worktree string) (path, note string) {
	return func(_, worktree string) (string, string) {
		return filepath.Join(worktree, file), "Only sessions in this worktree read this file, and may ask you to " +
			"trust the folder. Install in each worktree, and keep it out of version control."
	}
}

// ShellProbe returns the [Setup.Probe] of a client whose payloads have the most common form. marks are the
// JSON members that show the client, and variables those in which it tells the hook the project's directory.
func ShellProbe(marks, tool string, variables ...string) func(worktree, command string) ([]byte, []string) {
	return func(worktree, command string) (payload []byte, env []string) {
		for _, variable := range variables {
			env = append(env, variable+"="+worktree)
		}
		return []byte(`{` + marks + `,"cwd":` + Quote(worktree) + `,"tool_name":` + Quote(tool) +
			`,"tool_input":{"command":` + Quote(command) + `}}`), env
	}
}

// UserFile returns the file for hooks in all projects, or "" if env names no home.
func (s Setup) UserFile(env environ.List) string {
	if home := s.Home(env); home != "" {
		return filepath.Join(home, s.HomeFile)
	}
	return ""
}

// Open reads one of the client's files for hooks. See [settings.Open].
func (s Setup) Open(path string, store state.Dir) (*settings.File, error) {
	if s.Plugin != "" {
		return settings.OpenText(path, store)
	}
	return settings.Open(path, store)
}

// HooksIn returns wtguard's hooks in such a file.
func (s Setup) HooksIn(file *settings.File, slot settings.Slot) []settings.Hook {
	if s.Plugin != "" {
		return pluginHooks(file.Text())
	}
	return file.Hooks(slot)
}

// IsStandard reports whether one of those hooks is as install writes it.
func (s Setup) IsStandard(file *settings.File, slot settings.Slot, hook settings.Hook) bool {
	if s.Plugin != "" {
		return file.Text() == s.PluginText(hook.Line)
	}
	return file.Matches(slot, hook, s.Entry(hook.Line.String()))
}

// OnMachine reports whether the client's program or configuration directory exists.
func (s Setup) OnMachine(env environ.List) bool {
	_, lookErr := exec.LookPath(s.Name)
	home, statErr := os.Stat(s.Home(env))
	return lookErr == nil || statErr == nil && home.IsDir()
}

// Rejects returns a phrase for what keeps the client from reading a settings
// file, or "". Most then run without any hook, and do not say so.
func (s Setup) Rejects(d *settings.Document) string {
	if s.Plugin != "" {
		return ""
	}
	var rejected []string
	for _, extension := range d.Extensions() {
		if !slices.Contains(s.Accepts, extension) {
			rejected = append(rejected, string(extension))
		}
	}
	return strings.Join(rejected, " or ")
}

// PrefixFlag makes wtguard a client's [ShellPrefix].
const PrefixFlag = "--shell-prefix"

// A ShellPrefix is a program to which a client gives each shell call, as one argument.
type ShellPrefix struct {
	// Variable names the program, under "env" in the settings.
	Variable string
	// ProcessVariable holds the id of the client's process.
	ProcessVariable string
	// Command returns the agent's own command from that argument.
	Command func(code string) (command string, ok bool)
	// SubagentMark is in the path of each worktree that the client makes for a subagent.
	SubagentMark string
}

// GroupEntry returns the entry that most clients take: a group whose one handler
// runs command, blocks if that fails, and has these further members.
func GroupEntry(command, members string) string { return group(command+OrBlock, members) }

func group(command, members string) string {
	return `{"hooks":[{"type":"command","command":` + Quote(command) + "," + members + "}]}"
}

// OrBlock ends a command line so that every failure blocks: some clients go on
// after any status but 2, and even after that if nothing was printed. The inner
// sh keeps the line valid in any login shell.
const OrBlock = ` || sh -c 'echo ` + GuardFailed + `. >&2; exit 2'`

// GuardFailed starts what an agent is told when the hook gave no answer.
const GuardFailed = "This call is blocked because the worktree guard failed"
