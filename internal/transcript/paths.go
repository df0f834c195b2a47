package transcript

import (
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf16"
)

// managedDir is where Claude Code puts the worktrees it makes, below the main checkout.
const managedDir = "/.claude/worktrees/"

// resolve returns path as seen from dir. Either may be "".
func resolve(dir, path string) string {
	switch {
	case path == "":
		return dir
	case filepath.IsAbs(path):
		return path
	default:
		return filepath.Join(dir, path)
	}
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, "/"))
	return ok && dir != "" && (rest == "" || rest[0] == '/')
}

// mainOf returns the main checkout of a managed worktree, or "".
func mainOf(dir string) string {
	if main, _, ok := strings.Cut(dir, managedDir); ok {
		return main
	}
	return ""
}

// homeOf returns the home that dir lies in by convention, or that holds the transcript.
func homeOf(dir, transcript string) string {
	home := ""
	if within(dir, "/root") {
		home = "/root"
	}
	for _, homes := range [...]string{"/home/", "/Users/", "/var/home/"} {
		if rest, ok := strings.CutPrefix(dir, homes); ok && rest != "" {
			user, _, _ := strings.Cut(rest, "/")
			home = dir[:len(homes)+len(user)]
		}
	}
	for _, store := range [...]string{"/.claude/projects/", "/.codex/sessions/", "/.gemini/tmp/", "/.copilot/session-state/"} {
		if owner, _, ok := strings.Cut(transcript, store); ok && (home == "" || within(owner, home)) {
			return owner
		}
	}
	return home
}

func expandTilde(path, home string) string {
	if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// MaxFolderLen is where Claude Code cuts a folder's name and adds a hash.
const MaxFolderLen = 200

// ClaudeFolder returns the name of the folder for the sessions in dir. Like the
// client, it counts in UTF-16 code units.
func ClaudeFolder(dir string) string {
	name := make([]byte, 0, len(dir))
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = 31*hash + int32(unit)
		if unit >= 0x80 || !isAlphanumeric(byte(unit)) {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= MaxFolderLen {
		return string(name)
	}
	return string(name[:MaxFolderLen]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
