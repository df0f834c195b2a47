package client

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/applypatch"
	"github.com/wtguard/wtguard/policy"
)

// A tool says where a tool's input names what it acts on.
type tool struct {
	name   string
	kind   policy.CallKind
	key    string // the member with the command or the path
	alias  string // its name in other versions
	dir    string // the member with the directory to start in
	glob   string // a member with a pattern to match below the path
	unless string // a member that the tool accepts in place of key, and that runs nothing
}

// findTool returns the named tool, or nil.
func findTool(table []tool, name string) *tool {
	if i := slices.IndexFunc(table, func(t tool) bool { return t.name == name }); i >= 0 {
		return &table[i]
	}
	return nil
}

// call returns what the tool does with input, in a session in cwd.
func (t *tool) call(input Object, cwd, home string) (policy.Call, error) {
	call := policy.Call{Kind: t.kind, Dir: cwd}
	if t.dir != "" {
		dir, err := input.OptionalString(t.dir)
		if err != nil {
			return call, err
		}
		call.Dir = resolve(cwd, dir)
	}
	var err error
	if t.kind == policy.Shell || t.kind == policy.PowerShell {
		call.Command, err = input.String(t.key)
	} else {
		call.Paths, err = t.paths(input, cwd, home)
	}
	return call, err
}

func (t *tool) paths(input Object, cwd, home string) ([]string, error) {
	named, err := input.Strings(t.key)
	if err == nil && t.alias != "" {
		// Which of the two the client prefers depends on its version: judge both.
		var more []string
		more, err = input.Strings(t.alias)
		named = append(named, more...)
	}
	if err != nil {
		return nil, err
	}
	if t.kind != policy.SearchFiles && (len(named) == 0 || slices.Contains(named, "")) {
		return nil, fmt.Errorf("%s%s is missing or empty", input.prefix, t.key)
	}
	if len(named) == 0 {
		named = []string{cwd}
	}
	var pattern string
	if t.glob != "" {
		if pattern, err = input.String(t.glob); err != nil {
			return nil, err
		}
		pattern = expandTilde(pattern, home)
	}
	var paths []string
	for _, path := range named {
		path = expandTilde(cmp.Or(path, cwd), home)
		if filepath.IsAbs(pattern) {
			path = pattern
		} else if t.glob != "" {
			path += "/" + pattern
		}
		paths = appendPath(paths, path)
	}
	return paths, nil
}

// patchCall returns what apply_patch does with patch in dir.
func patchCall(patch, dir string) (policy.Call, error) {
	named, err := applypatch.Paths(patch)
	call := policy.Call{Kind: policy.WriteFiles, Dir: dir}
	for _, path := range named {
		call.Paths = appendPath(call.Paths, path)
	}
	return call, err
}

// appendPath appends both readings of path: clients resolve ".." as text, and
// the kernel after symlinks.
func appendPath(paths []string, path string) []string {
	if clean := filepath.Clean(path); clean != path && strings.Contains(path, "..") {
		return append(paths, path, clean)
	}
	return append(paths, path)
}

// resolve returns the directory that a client in cwd takes dir for.
func resolve(cwd, dir string) string {
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(cwd, dir)
}

func expandTilde(path, home string) string {
	if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
