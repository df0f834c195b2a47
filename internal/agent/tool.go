package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/policy"
)

// A Tool says where a tool's input names what it acts on.
type Tool struct {
	Name   string
	Kind   policy.CallKind
	Key    string // the member with the command or the path
	Alias  string // its name in other versions
	Dir    string // the member with the directory to start in
	Glob   string // a member with the patterns to match below the path
	Unless string // a member that the tool accepts in place of Key, and that runs nothing

	Patch    bool // Key holds a patch, which names the paths
	Optional bool // without a path, the tool acts on the session's directory, as a search does
}

// Tools are the tools of one client. What any other tool does is guessed from its input.
type Tools struct {
	// Judged are those that run commands or touch files.
	Judged []Tool
	// Harmless names, with spaces between, those that do neither, whatever their input looks like.
	Harmless string
}

// Find returns the named tool if it is among the judged ones, or else nil.
func (tools Tools) Find(name string) *Tool {
	if i := slices.IndexFunc(tools.Judged, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return &tools.Judged[i]
	}
	return nil
}

// Guess returns what a tool that [Tools.Find] does not know may do with input, in a session that is in dir.
func (tools Tools) Guess(name string, input tape.Value, dir string) []policy.Call {
	isNamed := func(harmless string) bool { return strings.EqualFold(harmless, name) }
	if slices.ContainsFunc(strings.Fields(tools.Harmless), isNamed) {
		return nil
	}
	return guessCalls(name, input, dir)
}

// Request reads a payload for event in the most common form: it has tool_name,
// tool_input, and the session's directory as cwd. env is that of the agent's shell.
func (tools Tools) Request(event string, payload Object, env environ.List) (Request, error) {
	name, err := payload.ToolName(event, "tool_name")
	if err != nil {
		return Request{}, err
	}
	calls, err := tools.Live(name, payload, "tool_input", env)
	if err != nil || len(calls) == 0 {
		return Request{}, err
	}
	cwd, err := payload.Directory("cwd")
	return Request{Calls: calls, Worktree: cwd, Env: env}, err
}

// Live returns what the named tool would do with the input that is the member key of a payload.
func (tools Tools) Live(name string, payload Object, key string, env environ.List) ([]policy.Call, error) {
	cwd, cwdErr := payload.Directory("cwd")
	calls, err := tools.LiveIn(cwd, name, payload, key, env)
	if err != nil || len(calls) == 0 {
		return nil, err
	}
	return calls, cwdErr
}

// LiveIn is like [Tools.Live], for a session that is in dir whatever the payload's cwd.
func (tools Tools) LiveIn(dir, name string, payload Object, key string, env environ.List) ([]policy.Call, error) {
	if tool := tools.Find(name); tool != nil {
		input, err := payload.Object(key)
		if err != nil {
			return nil, err
		}
		return tool.Calls(input, Live(dir, env))
	}
	input, _, err := new(tape.Tape).Parse(payload.members[key])
	if err != nil && payload.Has(key) {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return tools.Guess(name, input, dir), nil
}

// A Session is where a tool is used.
type Session struct {
	// Dir is the directory that calls start in.
	Dir string
	// Here is the path that stands for Dir where a search names none.
	Here string
	// Home replaces a leading "~", unless it is "".
	Home string
}

// Live returns the session of a hook call.
func Live(dir string, env environ.List) Session { return Session{dir, dir, env.Get("HOME")} }

// Recorded returns the session of a transcript. Its paths stay relative, since later records may correct dir.
func Recorded(dir string) Session { return Session{Dir: dir, Here: "."} }

// Recorded returns what the named tool did with the input in a transcript.
func (tools Tools) Recorded(name string, input tape.Value, dir string) ([]policy.Call, error) {
	tool := tools.Find(name)
	switch {
	case name == "":
		return nil, errors.New("it has no name")
	case tool == nil:
		return tools.Guess(name, input, dir), nil
	case !input.IsObject():
		return nil, errors.New("its arguments are not an object")
	}
	return tool.Calls(ObjectOf(input), Recorded(dir))
}

// Calls returns what the tool does with input: one call, or none.
func (t *Tool) Calls(input Object, s Session) ([]policy.Call, error) {
	if t.Unless != "" && input.Has(t.Unless) && !input.Has(t.Key) {
		return nil, nil
	}
	call := policy.Call{Kind: t.Kind, Dir: s.Dir}
	if t.Dir != "" && input.Has(t.Dir) {
		dir, err := input.String(t.Dir)
		if err != nil {
			return nil, err
		}
		if s.isAmbiguous(dir) {
			return nil, fmt.Errorf("%s%s has .. after ~: give an absolute path", input.prefix, t.Dir)
		}
		call.Dir = filepath.Clean(files.From(s.Dir, files.ExpandTilde(dir, s.Home)))
	}
	var err error
	switch {
	case t.Patch:
		call.Paths, err = t.patched(input, s)
	case t.Kind == policy.Shell, t.Kind == policy.PowerShell:
		call.Command, err = input.String(t.Key)
	default:
		call.Paths, err = t.paths(input, s)
	}
	if err != nil {
		return nil, err
	}
	return []policy.Call{call}, nil
}

func (t *Tool) patched(input Object, s Session) ([]string, error) {
	patch, err := input.String(t.Key)
	if err != nil {
		return nil, err
	}
	named, err := patchPaths(patch)
	return s.expand(named), err
}

func (t *Tool) paths(input Object, s Session) ([]string, error) {
	var named []string
	// Which of the two the client prefers depends on its version, so both count.
	for _, key := range []string{t.Key, t.Alias} {
		if key == "" || !input.Has(key) {
			continue
		}
		texts, err := input.oneOrMore(key, t.Kind == policy.SearchFiles)
		if err != nil {
			return nil, err
		}
		named = append(named, texts...)
	}
	needsPath := t.Kind != policy.SearchFiles && !t.Optional
	if needsPath && (len(named) == 0 || slices.Contains(named, "")) {
		return nil, fmt.Errorf("%s%s is missing or empty", input.prefix, t.Key)
	}
	if len(named) == 0 {
		named = []string{s.Here}
	}
	var patterns []string
	if t.Glob != "" {
		var err error
		if patterns, err = input.Strings(t.Glob); err != nil {
			return nil, err
		}
	}
	var all []string
	for _, path := range named {
		all = append(all, below(cmp.Or(path, s.Here), patterns)...)
	}
	return s.expand(all), nil
}

// expand replaces each leading "~" in names. One that climbs out of it counts both ways.
func (s Session) expand(names []string) []string {
	for i, name := range names {
		if s.isAmbiguous(name) {
			names = append(names, "./"+name)
		}
		names[i] = files.ExpandTilde(name, s.Home)
	}
	return names
}

// isAmbiguous reports whether name climbs out of a leading "~". A client that takes
// that for a folder's name, as OpenCode 1 does, may then end up in any other place.
func (s Session) isAmbiguous(name string) bool {
	return s.Home != "" && paths.Contains("~", name) && !paths.Contains("~", filepath.Clean(name))
}

// below returns each pattern as it applies in dir, or dir itself if there is none.
func below(dir string, patterns []string) []string {
	if len(patterns) == 0 {
		return []string{dir}
	}
	joined := slices.Clone(patterns)
	for i, pattern := range patterns {
		if !filepath.IsAbs(pattern) && !paths.Contains("~", pattern) {
			joined[i] = dir + "/" + pattern
		}
	}
	return joined
}
