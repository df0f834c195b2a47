// Package applypatch reads the patch format of the apply_patch tool, which
// Codex, Copilot CLI and OpenCode offer.
package applypatch

import (
	"errors"
	"fmt"
	"strings"
)

const begin = "*** Begin Patch"

var headers = [...]string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"}

// Paths returns the files that patch adds, changes or deletes, and both ends of
// each move: once each, in order, as written.
//
// Clients differ in how much indentation they forgive before a header, so a
// context line that looks like one counts as one.
func Paths(patch string) ([]string, error) {
	var paths []string
	seen := map[string]bool{}
	number := 0
	for line := range strings.Lines(patch) {
		number++
		line = strings.TrimSpace(line)
		for _, header := range headers {
			path, ok := strings.CutPrefix(line, header)
			if !ok {
				continue
			}
			if path = strings.TrimSpace(path); path == "" {
				return nil, fmt.Errorf("line %d of the patch: %q names no file", number, header)
			}
			if !seen[path] {
				seen[path] = true
				paths = append(paths, path)
			}
		}
	}
	switch {
	case len(paths) > 0:
		return paths, nil
	case strings.Contains(patch, begin):
		return nil, errors.New("the patch names no file")
	default:
		return nil, fmt.Errorf("the patch has no %q line", begin)
	}
}
