package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/shellparse"
)

// An FS is a read-only view of a file system. Paths are absolute.
type FS interface {
	Lstat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.DirEntry, error)
	// ReadFile returns at most the first limit bytes of a regular file.
	ReadFile(path string, limit int) ([]byte, error)
	// Resolve returns path with its symlinks resolved. It keeps a missing tail.
	Resolve(path string) string
}

// OnDisk returns the tracer's view of a file system as an [FS].
func OnDisk(disk shellparse.Disk) FS { return tracerFS{disk} }

type tracerFS struct{ shellparse.Disk }

func (t tracerFS) Resolve(path string) string {
	targets, _ := shellparse.Resolve(t.Disk, "/", shellparse.Read, shellparse.Single, shellparse.Word(path))
	if len(targets) == 1 {
		return targets[0].Path
	}
	return filepath.Clean(path)
}

const maxPointerSize = 8 << 10 // a file that holds one path or ref

var errTooLarge = errors.New("file too large")

// A memo remembers the results of a function. It is safe for concurrent use.
type memo[V any] struct {
	mu     sync.RWMutex
	values map[string]V
}

// maxMemo bounds the memory of a long-lived Layout.
const maxMemo = 1 << 16

// get does not hold the lock while it computes, so compute may call it again.
func (m *memo[V]) get(key string, compute func(string) V) V {
	m.mu.RLock()
	value, ok := m.values[key]
	m.mu.RUnlock()
	if ok {
		return value
	}
	value = compute(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) >= maxMemo {
		m.values = map[string]V{}
	}
	m.values[key] = value
	return value
}

// A disk is an FS that asks about each path once.
type disk struct {
	fs       FS
	start    string // a path that is known to be free of symlinks
	recall   Recall
	stats    memo[stat]
	resolved memo[string]
}

type stat struct {
	info fs.FileInfo
	err  error
}

// lstat returns a nil FileInfo and no error if nothing is at path.
func (d *disk) lstat(path string) (fs.FileInfo, error) {
	s := d.stats.get(path, func(path string) stat {
		info, err := d.fs.Lstat(path)
		switch {
		case err == nil:
			return stat{info: info}
		case absent(err):
			return stat{}
		}
		return stat{err: err}
	})
	return s.info, s.err
}

func (d *disk) exists(path string) bool {
	info, _ := d.lstat(path)
	return info != nil
}

// isMissing is unlike !exists in that it is false for what cannot be looked at.
func (d *disk) isMissing(path string) bool {
	info, err := d.lstat(path)
	return info == nil && err == nil
}

func (d *disk) isDir(path string) bool {
	info, _ := d.lstat(path)
	return info != nil && info.IsDir()
}

// same reports whether two resolved paths name one file, as differently spelt
// ones do on a case-insensitive disk or through a bind mount.
func (d *disk) same(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	if a == b {
		return true
	}
	infoA, _ := d.lstat(a)
	if infoA == nil {
		return false
	}
	infoB, _ := d.lstat(b)
	return infoB != nil && os.SameFile(infoA, infoB)
}

// resolve returns where path leads from the resolved directory dir. It goes a
// component at a time, so that paths share the work on their common ancestors.
func (d *disk) resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		dir = "/"
		// The roots of many worktrees have one parent, which need not be walked for each.
		if above := parent(path); len(above) > 1 && paths.Contains(above, d.start) {
			dir, path = above, path[len(above):]
		}
	}
	for name := range strings.SplitSeq(path, "/") {
		switch name {
		case "", ".":
		case "..":
			dir = parent(dir)
		default:
			if dir = join(dir, name); paths.Contains(dir, d.start) {
				continue
			}
			if info, _ := d.lstat(dir); info != nil && info.Mode()&fs.ModeSymlink != 0 {
				dir = d.resolved.get(dir, d.fs.Resolve)
			}
		}
	}
	return dir
}

// absent reports whether err means that the path names no file.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) ||
		errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EINVAL)
}

// join and parent are for clean absolute paths, which they need not clean again.
func join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

func parent(path string) string { return path[:max(1, strings.LastIndexByte(path, '/'))] }
