package transcript

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/applypatch"
	"github.com/wtguard/wtguard/internal/tools"
	"github.com/wtguard/wtguard/policy"
)

// toolCalls returns what the named tool does in dir: nothing, if it is not in the table.
func toolCalls(table tools.Table, name string, args value, dir string) ([]policy.Call, error) {
	t := table.Find(name)
	if t == nil {
		return nil, nil
	}
	call := policy.Call{Kind: t.Kind, Dir: dir}
	if t.Dir != "" {
		call.Dir = resolve(dir, args.get(t.Dir).text())
	}
	arg := args.get(t.Key)
	if t.Alias != "" {
		arg = arg.or(args.get(t.Alias))
	}
	switch {
	case !arg.exists() && t.Unless != "" && args.get(t.Unless).exists():
		return nil, nil
	case !arg.isString() && !arg.isArray() && (t.Kind != policy.SearchFiles || !args.isObject()),
		arg.isArray() && t.Kind != policy.SearchFiles:
		return nil, fmt.Errorf("%s is missing or not a string", t.Key)
	case t.Kind == policy.Shell || t.Kind == policy.PowerShell:
		call.Command = arg.text()
	case arg.isArray():
		for item := range arg.items() {
			call.Paths = append(call.Paths, toolPaths(t, item.text(), args)...)
		}
	default:
		call.Paths = toolPaths(t, arg.text(), args)
	}
	return []policy.Call{call}, nil
}

func toolPaths(t *tools.Tool, path string, args value) []string {
	if t.Glob != "" {
		if pattern := args.get(t.Glob).text(); path == "" || filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~/") {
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
