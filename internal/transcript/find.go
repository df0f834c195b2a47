package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns, sorted, the transcripts that may hold calls made in the
// checkouts at roots, those of subagents and of sessions that later moved
// included. It looks where env tells each client to keep them: HOME,
// CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME and COPILOT_HOME.
//
// A folder that cannot be read is an error, returned with what was found elsewhere.
func Find(env []string, roots []string) ([]string, error) {
	var f finder
	for _, root := range roots {
		f.add(root)
	}
	home := getenv(env, "HOME")
	below := func(dir, name string) string {
		if dir == "" {
			return ""
		}
		return filepath.Join(dir, name)
	}
	stores := []struct {
		dir    string
		search func(dir string)
	}{
		{below(cmp.Or(getenv(env, "CLAUDE_CONFIG_DIR"), below(home, ".claude")), "projects"), f.claude},
		{below(cmp.Or(getenv(env, "CODEX_HOME"), below(home, ".codex")), "sessions"), f.byHeader},
		{below(cmp.Or(getenv(env, "CODEX_HOME"), below(home, ".codex")), "archived_sessions"), f.byHeader},
		{below(cmp.Or(getenv(env, "GEMINI_CLI_HOME"), home), ".gemini/tmp"), f.gemini},
		{below(cmp.Or(getenv(env, "COPILOT_HOME"), below(home, ".copilot")), "session-state"), f.copilot},
	}
	searched := false
	for _, store := range stores {
		if store.dir != "" {
			searched = true
			store.search(store.dir)
		}
	}
	if !searched {
		return nil, errors.New("cannot look for transcripts: HOME is not set")
	}
	slices.Sort(f.found)
	return slices.Compact(f.found), errors.Join(f.errs...)
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if text, ok := strings.CutPrefix(entry, name+"="); ok {
			return text
		}
	}
	return ""
}

type finder struct {
	roots   []string
	related []string // the repositories' checkouts, from which a session can come or go
	needles [][]byte // how a record starts a path in one of roots
	buffer  []byte
	found   []string
	errs    []error
}

func (f *finder) add(root string) {
	spellings := []string{filepath.Clean(root)}
	if resolved, err := filepath.EvalSymlinks(root); err == nil && resolved != spellings[0] {
		spellings = append(spellings, resolved)
	}
	for _, dir := range spellings {
		f.roots = append(f.roots, dir)
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(dir) == nil {
			f.needles = append(f.needles, bytes.TrimSuffix(quoted.Bytes(), []byte("\"\n")))
		}
		if !slices.Contains(f.related, dir) {
			f.related = append(append(f.related, dir), checkouts(dir)...)
		}
	}
}

// checkouts returns the checkouts of the repository at root, as far as git's files tell.
func checkouts(root string) []string {
	pointer := func(dir, name, prefix string) string {
		return resolve(dir, strings.TrimSpace(strings.TrimPrefix(string(sideFile(filepath.Join(dir, name))), prefix)))
	}
	common := filepath.Join(root, ".git")
	if admin := pointer(root, ".git", "gitdir:"); admin != root {
		common = pointer(admin, "commondir", "")
	}
	dirs := []string{filepath.Dir(common)}
	if main := mainOf(root); main != "" {
		dirs = append(dirs, main)
	}
	admins, _ := os.ReadDir(filepath.Join(common, "worktrees")) // there may be none
	for _, admin := range admins {
		dirs = append(dirs, filepath.Dir(pointer(filepath.Join(common, "worktrees", admin.Name()), "gitdir", "")))
	}
	return dirs
}

func (f *finder) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.errs = append(f.errs, fmt.Errorf("look for transcripts: %w", err))
	}
}

// folders returns the names of the folders in dir.
func (f *finder) folders(dir string) []string {
	entries, err := os.ReadDir(dir)
	f.fail(err)
	var names []string
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && info.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// files returns the non-empty files below dir that have one of the extensions.
func (f *finder) files(dir string, extensions ...string) []string {
	var paths []string
	// The slash makes the walk follow dir itself if it is a link.
	f.fail(filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, err error) error {
		f.fail(err)
		if slices.Contains(extensions, filepath.Ext(path)) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				paths = append(paths, path)
			}
		}
		return nil
	}))
	return paths
}

// claude searches folders that are named after where their sessions ended.
func (f *finder) claude(projects string) {
	var own, near []string
	for _, root := range f.roots {
		own = append(own, ClaudeFolder(root))
	}
	for _, dir := range f.related {
		name := ClaudeFolder(dir)
		near = append(near, name[:min(len(name), MaxFolderLen)])
	}
	for _, folder := range f.folders(projects) {
		if !slices.ContainsFunc(near, func(name string) bool { return strings.HasPrefix(folder, name) || strings.HasPrefix(name, folder+"-") }) {
			continue
		}
		sessions := map[string]bool{}
		visited := func(path string) bool {
			if _, ok := sessions[path]; !ok {
				sessions[path] = f.mentions(path)
			}
			return sessions[path]
		}
		for _, path := range f.files(filepath.Join(projects, folder), ".jsonl") {
			i := strings.LastIndex(path, "/subagents/")
			if strings.Contains(path, "/subagents/") && !strings.HasPrefix(filepath.Base(path), "agent-") {
				continue // a workflow's journal
			}
			if slices.Contains(own, folder) || visited(path) || i >= 0 && visited(path[:i]+".jsonl") {
				f.found = append(f.found, path)
			}
		}
	}
}

func (f *finder) copilot(store string) {
	for _, session := range f.folders(store) {
		f.header(filepath.Join(store, session, "events.jsonl"))
	}
}

func (f *finder) byHeader(store string) {
	for _, path := range f.files(store, ".jsonl") {
		f.header(path)
	}
}

// header considers a transcript whose start names its directory.
func (f *finder) header(path string) {
	r, err := peek(path)
	if err != nil {
		if !errors.Is(err, ErrNotTranscript) {
			f.fail(err)
		}
		return
	}
	dir := r.current.directory()
	near := dir == "" || slices.ContainsFunc(f.related, func(other string) bool { return within(dir, other) || within(other, dir) })
	if f.owns(dir) || near && f.mentions(path) {
		f.found = append(f.found, path)
	}
}

func (f *finder) owns(dir string) bool {
	return slices.ContainsFunc(f.roots, func(root string) bool { return within(dir, root) })
}

func (f *finder) gemini(store string) {
	for _, project := range f.folders(store) {
		dir := strings.TrimSpace(string(sideFile(filepath.Join(store, project, geminiRootFile))))
		if f.owns(dir) || slices.ContainsFunc(f.roots, func(root string) bool { return projectHash(root) == project }) {
			f.found = append(f.found, f.files(filepath.Join(store, project, "chats"), ".jsonl", ".json")...)
		}
	}
}

// mentions reports whether a string in the file is a path in one of the roots.
func (f *finder) mentions(path string) bool {
	file, err := openRegular(path)
	if err != nil {
		f.fail(err)
		return false
	}
	defer file.Close()
	const overlap = 8 << 10 // longer than any path
	if f.buffer == nil {
		f.buffer = make([]byte, bufferSize)
	}
	for kept := 0; ; kept = copy(f.buffer, f.buffer[bufferSize-overlap:]) {
		n, err := io.ReadFull(file, f.buffer[kept:])
		if slices.ContainsFunc(f.needles, func(needle []byte) bool { return holdsPath(f.buffer[:kept+n], needle) }) {
			return true
		}
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				f.fail(err)
			}
			return false
		}
	}
}

func holdsPath(data, needle []byte) bool {
	for {
		_, rest, ok := bytes.Cut(data, needle)
		if !ok || len(rest) == 0 {
			return false
		}
		if rest[0] == '"' || rest[0] == '/' {
			return true
		}
		data = rest
	}
}
