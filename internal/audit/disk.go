package audit

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/shellparse"
)

// A pastDisk is today's disk, corrected by what is known of the time of a call.
// It is safe for concurrent use once it is filled in.
type pastDisk struct {
	today shellparse.Disk
	// added holds what was there then. An added directory also has today's entries.
	added map[string]node
	// hidden holds the files and trees that were not, or say nothing about then.
	hidden []string
	// gone holds the roots of deleted worktrees. The files of the main checkout
	// stand in for theirs, which were mostly the same.
	gone []string
	main string
}

// A node is a file or directory of the rebuilt layout.
type node struct {
	name string
	mode fs.FileMode
	text string
}

func (n node) Name() string      { return n.name }
func (n node) Size() int64       { return int64(len(n.text)) }
func (n node) Mode() fs.FileMode { return n.mode }
func (node) ModTime() time.Time  { return time.Time{} }
func (n node) IsDir() bool       { return n.mode.IsDir() }
func (node) Sys() any            { return nil }

// A standIn describes a file that stands in for another. It hides the identity,
// or the two would pass for hard links.
type standIn struct{ fs.FileInfo }

func (standIn) Sys() any { return nil }

func (d *pastDisk) addFile(name, text string) {
	d.addDir(path.Dir(name))
	d.added[name] = node{path.Base(name), 0o644, text}
}

// addDir makes sure of a directory and those above it.
func (d *pastDisk) addDir(name string) {
	for ; name != "/" && !isDir(d, name); name = path.Dir(name) {
		d.added[name] = node{name: path.Base(name), mode: fs.ModeDir | 0o755}
	}
}

// source returns where today's disk has what was at name.
func (d *pastDisk) source(op, name string) (string, error) {
	for _, top := range d.hidden {
		if paths.Contains(top, name) {
			return "", &fs.PathError{Op: op, Path: name, Err: syscall.ENOENT}
		}
	}
	for _, root := range d.gone {
		if !paths.Contains(root, name) {
			continue
		}
		if rel := name[len(root):]; !isPrivate(rel) {
			return d.main + rel, nil
		}
	}
	return name, nil
}

// isPrivate reports whether a path from the root of the main checkout has no
// counterpart in a worktree.
func isPrivate(rel string) bool {
	rel = strings.TrimPrefix(rel, "/")
	holds := func(dir string) bool { return paths.Contains(dir, rel) }
	return holds(".git") || holds(".worktrees") || holds("worktrees") || known.InWorktreeFolder(rel)
}

func (d *pastDisk) Lstat(name string) (fs.FileInfo, error) {
	if n, ok := d.added[name]; ok {
		return n, nil
	}
	source, err := d.source("lstat", name)
	if err != nil {
		return nil, err
	}
	info, err := d.today.Lstat(source)
	if err == nil && source != name {
		info = standIn{info}
	}
	return info, err
}

func (d *pastDisk) Readlink(name string) (string, error) {
	if _, ok := d.added[name]; ok {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: syscall.EINVAL}
	}
	source, err := d.source("readlink", name)
	if err != nil {
		return "", err
	}
	return d.today.Readlink(source)
}

func (d *pastDisk) ReadFile(name string, limit int) ([]byte, error) {
	if n, ok := d.added[name]; ok {
		if n.IsDir() {
			return nil, &fs.PathError{Op: "read", Path: name, Err: syscall.EISDIR}
		}
		return []byte(n.text[:min(limit, len(n.text))]), nil
	}
	source, err := d.source("read", name)
	if err != nil {
		return nil, err
	}
	return d.today.ReadFile(source, limit)
}

func (d *pastDisk) ReadDir(name string) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	source, err := d.source("open", name)
	if err == nil {
		entries, err = d.today.ReadDir(source)
	}
	if err != nil && !d.added[name].IsDir() {
		return nil, err
	}
	prefix := strings.TrimSuffix(name, "/") + "/"
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		child := prefix + e.Name()
		_, replaced := d.added[child]
		from, err := d.source("lstat", child)
		isMainsAlone := source != name && from == child
		return replaced || err != nil || isMainsAlone
	})
	for child, n := range d.added {
		if rest, ok := strings.CutPrefix(child, prefix); ok && rest == n.name {
			entries = append(entries, fs.FileInfoToDirEntry(n))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func exists(disk shellparse.Disk, name string) bool {
	_, err := disk.Lstat(name)
	return err == nil
}

func isDir(disk shellparse.Disk, name string) bool {
	info, err := disk.Lstat(name)
	return err == nil && info.IsDir()
}

// isPath reports whether a transcript's word for a directory can be one here.
func isPath(dir string) bool {
	const maxPathSize = 4 << 10
	return path.IsAbs(dir) && len(dir) <= maxPathSize && !strings.Contains(dir, "\x00")
}
