package transcript

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/applypatch"
	"github.com/wtguard/wtguard/policy"
)

// A tool says where a tool's arguments name what it acts on.
type tool struct {
	name   string
	kind   policy.CallKind
	key    string // the member with the command or the path
	alias  string // its name in other versions
	dir    string // the member with the starting directory
	glob   string // the member with a pattern to match below the path
	unless string // a member that the tool accepts in place of key, and that runs nothing
}

// toolCalls returns what the named tool does in dir: nothing, if it is not in the table.
func toolCalls(table []tool, name string, args value, dir string) ([]policy.Call, error) {
	i := slices.IndexFunc(table, func(t tool) bool { return t.name == name })
	if i < 0 {
		return nil, nil
	}
	t := &table[i]
	call := policy.Call{Kind: t.kind, Dir: dir}
	if t.dir != "" {
		call.Dir = resolve(dir, args.get(t.dir).text())
	}
	arg := args.get(t.key)
	if t.alias != "" {
		arg = arg.or(args.get(t.alias))
	}
	switch {
	case !arg.exists() && t.unless != "" && args.get(t.unless).exists():
		return nil, nil
	case !arg.isString() && !arg.isArray() && (t.kind != policy.SearchFiles || !args.isObject()),
		arg.isArray() && t.kind != policy.SearchFiles:
		return nil, fmt.Errorf("%s is missing or not a string", t.key)
	case t.kind == policy.Shell || t.kind == policy.PowerShell:
		call.Command = arg.text()
	case arg.isArray():
		for item := range arg.items() {
			call.Paths = append(call.Paths, t.paths(item.text(), args)...)
		}
	default:
		call.Paths = t.paths(arg.text(), args)
	}
	return []policy.Call{call}, nil
}

func (t *tool) paths(path string, args value) []string {
	if t.glob != "" {
		if pattern := args.get(t.glob).text(); path == "" || filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~/") {
			path = pattern
		} else {
			path += "/" + pattern
		}
	}
	path = cmp.Or(path, ".")
	// The client resolves ".." as text and the kernel after symlinks: judge both.
	if clean := filepath.Clean(path); clean != path && strings.Contains(path, "..") {
		return []string{path, clean}
	}
	return []string{path}
}

func patchCalls(patch, dir string) ([]policy.Call, error) {
	paths, err := applypatch.Paths(patch)
	if err != nil {
		return nil, err
	}
	return []policy.Call{{Kind: policy.WriteFiles, Dir: dir, Paths: paths}}, nil
}

// patchText returns the argument of apply_patch, which is bare or in an object.
func patchText(args value) string {
	return args.get("input").or(args.get("patch")).or(args).text()
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// resultText returns the first text of a result, which is a string or a list of parts.
func resultText(content value) value {
	for part := range content.items() {
		if text := part.get("text"); text.isString() {
			return text
		}
	}
	return content
}
