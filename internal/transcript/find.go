package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/worktree"
)

// Find returns, sorted, the transcripts that may hold calls made in the
// checkouts at roots, those of subagents and of sessions that later moved
// included. It looks where env tells each client to keep them. A file that was
// last written before since is left out unread.
//
// A folder that cannot be read is an error, returned with what was found elsewhere.
func (all Formats) Find(env environ.List, roots []string, since time.Time) ([]string, error) {
	f := Finder{formats: all, since: since}
	for _, root := range roots {
		f.add(root)
	}
	searched := false
	for _, format := range all {
		if home := format.Home(env); home != "" {
			searched = true
			for _, store := range format.Stores {
				format.Search(&f, filepath.Join(home, store))
			}
		}
	}
	if !searched {
		return nil, errors.New("cannot look for transcripts: HOME is not set")
	}
	slices.Sort(f.Found)
	return slices.Compact(f.Found), errors.Join(f.errs...)
}

// A Finder is the state of one [Formats.Find], as [Format.Search] sees it.
type Finder struct {
	// Roots are the checkouts whose calls are wanted.
	Roots []string
	// Related are all checkouts of their repositories, from which a session can come or go.
	Related []string
	// Found is for Search to add to.
	Found []string

	formats Formats
	since   time.Time
	needles [][]byte // how a record starts a path in one of Roots
	buffer  []byte
	errs    []error
}

func (f *Finder) add(root string) {
	spellings := []string{filepath.Clean(root)}
	if resolved, err := filepath.EvalSymlinks(root); err == nil && resolved != spellings[0] {
		spellings = append(spellings, resolved)
	}
	for _, dir := range spellings {
		f.Roots = append(f.Roots, dir)
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(false)
		if encoder.Encode(dir) == nil {
			f.needles = append(f.needles, bytes.TrimSuffix(quoted.Bytes(), []byte("\"\n")))
		}
		if !slices.Contains(f.Related, dir) {
			f.Related = append(append(f.Related, dir), checkouts(dir)...)
		}
	}
}

// checkouts returns the checkouts of the repository at root, as far as git's files tell.
func checkouts(root string) []string {
	follow := func(dir, name string) string {
		return files.From(dir, strings.TrimSpace(files.Text(filepath.Join(dir, name))))
	}
	common := filepath.Join(root, ".git")
	if admin, ok := worktree.ParseLink(files.Text(common)); ok {
		common = follow(files.From(root, admin), "commondir")
	}
	dirs := []string{filepath.Dir(common)}
	if main := known.MainOf(root); main != "" {
		dirs = append(dirs, main)
	}
	admins, _ := os.ReadDir(filepath.Join(common, "worktrees")) // There may be none.
	for _, admin := range admins {
		dirs = append(dirs, filepath.Dir(follow(filepath.Join(common, "worktrees", admin.Name()), "gitdir")))
	}
	return dirs
}

func (f *Finder) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.errs = append(f.errs, fmt.Errorf("look for transcripts: %w", err))
	}
}

// Folders returns the names of the folders in dir.
func (f *Finder) Folders(dir string) []string {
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

// Files returns the files below dir that have one of the extensions, unless they are empty or too old.
func (f *Finder) Files(dir string, extensions ...string) []string {
	var found []string
	// The slash makes the walk follow dir itself if it is a link.
	f.fail(filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, err error) error {
		f.fail(err)
		if slices.Contains(extensions, filepath.Ext(path)) {
			if info, err := os.Stat(path); err == nil && f.mayHoldCalls(info) {
				found = append(found, path)
			}
		}
		return nil
	}))
	return found
}

func (f *Finder) mayHoldCalls(file fs.FileInfo) bool {
	return file.Mode().IsRegular() && file.Size() > 0 && !Predates(file.ModTime(), f.since)
}

// Predates reports whether a file that was last written at a time can hold no call made since another.
func Predates(written, since time.Time) bool {
	const slack = 5 * time.Minute // A disk's clock may be coarse, or another machine's.
	return written.Add(slack).Before(since)
}

// AllByHeader calls [Finder.ByHeader] for each .jsonl file below dir.
func (f *Finder) AllByHeader(dir string) {
	for _, path := range f.Files(dir, ".jsonl") {
		f.ByHeader(path)
	}
}

// ByHeader adds a transcript whose start names its directory, if it concerns the roots.
func (f *Finder) ByHeader(path string) {
	if info, err := os.Stat(path); err == nil && Predates(info.ModTime(), f.since) {
		return
	}
	r, err := f.formats.peek(path, headSize, time.Time{})
	if err != nil {
		if !errors.Is(err, ErrNotTranscript) {
			f.fail(err)
		}
		return
	}
	dir := r.current.Directory()
	near := dir == "" || slices.ContainsFunc(f.Related, func(other string) bool {
		return paths.Contains(other, dir) || paths.Contains(dir, other)
	})
	if f.Owns(dir) || near && f.Mentions(path) {
		f.Found = append(f.Found, path)
	}
}

// Owns reports whether dir is in one of the roots.
func (f *Finder) Owns(dir string) bool {
	return slices.ContainsFunc(f.Roots, func(root string) bool { return paths.Contains(root, dir) })
}

// Mentions reports whether a string in the file is a path in one of the roots.
func (f *Finder) Mentions(path string) bool {
	file, err := files.Open(path)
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
