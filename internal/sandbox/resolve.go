//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// An entry is a name in a directory that the supervisor holds open. A call
// made through it reaches the file that path names, whatever the caller does
// to its own copy of the path meanwhile.
type entry struct {
	dir  int
	name string // one component, and any trailing slash
	path string // absolute and free of symlinks
	// named is the path before a final symlink was followed.
	named string
}

const maxLinkHops = 40

// errNoFile marks what has no place in the file system: a pipe, a socket, a deleted file.
var errNoFile = errors.New("not a file with a name")

// entry resolves what the caller named, as the caller sees it. A final symlink is not followed.
func (r *request) entry(where ref) (entry, error) {
	name, err := r.text(where.path)
	if err != nil {
		return entry{}, err
	}
	return r.find(where.dir, name, false)
}

func (r *request) find(from int32, name string, follow bool) (e entry, err error) {
	if name == "" {
		return e, unix.ENOENT
	}
	start, prefix, err := r.origin(from, name)
	if err != nil {
		return e, err
	}
	e.dir, name = start, prefix+name
	named := ""
	for range maxLinkHops {
		e, err = r.step(e.dir, name)
		named = cmp.Or(named, e.path)
		if e.named = named; err != nil || !follow {
			return e, err
		}
		buffer := r.buffer[:]
		n, err := unix.Readlinkat(e.dir, strings.TrimRight(e.name, "/"), buffer)
		if err != nil {
			return e, nil //nolint:nilerr // It is no symlink.
		}
		name = string(buffer[:n])
		if strings.HasPrefix(e.path, "/proc/") && (!path.IsAbs(name) || strings.HasSuffix(name, " (deleted)")) {
			return e, errNoFile
		}
	}
	return e, unix.ELOOP
}

// origin returns a descriptor and a prefix by which the supervisor reaches a path of the caller's.
func (r *request) origin(from int32, name string) (start int, prefix string, err error) {
	switch {
	case path.IsAbs(name):
		return unix.AT_FDCWD, "", nil
	case from == unix.AT_FDCWD:
		start, err = r.procDir()
		return start, "cwd/", err
	}
	start, err = r.descriptor(int(from))
	return start, "", err
}

// step opens all of name but its last component.
func (r *request) step(from int, name string) (e entry, err error) {
	// These paths mean something else in each process.
	for _, self := range [...][2]string{{"/proc/self/", "/"}, {"/proc/thread-self/", "/"}, {"/dev/fd/", "/fd/"}} {
		if rest, ok := strings.CutPrefix(name, self[0]); ok {
			name = r.proc() + self[1] + rest
		}
	}
	dir, base := path.Split(strings.TrimRight(name, "/"))
	if e.name = name[len(dir):]; namesDir(base) {
		dir, base, e.name = name, ".", "."
	}
	if e.dir = from; dir != "" {
		if e.dir, err = r.keep(unix.Openat(from, dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)); err != nil {
			return e, err
		}
	}
	parent, err := r.pathOf(e.dir)
	mayBeDeleted := strings.HasSuffix(parent, " (deleted)") && base != "."
	if info := new(unix.Stat_t); mayBeDeleted && unix.Fstat(e.dir, info) == nil && info.Nlink == 0 {
		return e, unix.ENOENT
	}
	e.path = path.Join(parent, base)
	return e, err
}

// namesDir reports whether a path that ends in base names a directory itself, rather than an entry in one.
func namesDir(base string) bool { return base == "" || base == "." || base == ".." }

// A knownDir is a granted directory that a call has just named.
type knownDir struct {
	path  string // free of symlinks, with a final slash
	since time.Time
}

// knownDirLife bounds how long a move by another process goes unnoticed.
const knownDirLife = 50 * time.Millisecond

// inKnownDir returns the path of a new entry, if it is spelled as one in the same granted
// directory as the last. It is good enough only for leaving the call to Landlock.
func (r *request) inKnownDir(from int32, name string) (string, bool) {
	if time.Since(r.lastDir.since) > knownDirLife {
		return "", false
	}
	if !path.IsAbs(name) {
		start, err := r.startPath(from)
		if err != nil {
			return "", false
		}
		name = start + "/" + strings.TrimPrefix(name, "./")
	}
	dir, base := path.Split(name)
	return name, dir == r.lastDir.path && !namesDir(base)
}

func (r *request) rememberDir(e entry) {
	if dir, _ := path.Split(e.path); e.name != "." {
		r.lastDir = knownDir{dir, time.Now()}
	}
}

// startPath returns the directory that the caller's relative paths start from.
func (r *request) startPath(from int32) (string, error) {
	proc, err := r.procDir()
	if err != nil {
		return "", err
	}
	if from == unix.AT_FDCWD {
		return r.target(proc, "cwd")
	}
	return r.target(proc, "fd/"+strconv.Itoa(int(from)))
}

// pathOf asks the kernel where one of the supervisor's descriptors leads.
func (r *request) pathOf(fd int) (string, error) { return r.target(r.ownFDs, strconv.Itoa(fd)) }

// target returns the path of the file that a link in /proc stands for.
func (r *request) target(dir int, link string) (string, error) {
	buffer := r.buffer[:]
	n, err := unix.Readlinkat(dir, link, buffer)
	switch {
	case err != nil:
		return "", err
	case n == len(buffer):
		return "", unix.ENAMETOOLONG
	case n == 0 || buffer[0] != '/':
		return "", errNoFile
	}
	return string(buffer[:n]), nil
}

// inode returns a descriptor of the file that the caller named, and its path.
// The path is empty for what has none.
func (r *request) inode(where ref, flags uint64) (fd int, name string, err error) {
	if where.path != 0 {
		if name, err = r.text(where.path); err != nil {
			return 0, "", err
		}
	}
	switch {
	case name != "" || where.path != 0 && flags&unix.AT_EMPTY_PATH == 0:
		e, err := r.find(where.dir, name, flags&noFollow == 0 || strings.HasSuffix(name, "/"))
		open := unix.O_PATH | unix.O_CLOEXEC | unix.O_NOFOLLOW
		// The C library changes a file through /proc/self/fd, and that file may be a symlink.
		if errors.Is(err, errNoFile) && e.path != "" {
			open, err = open&^unix.O_NOFOLLOW, nil
		}
		if err != nil {
			return 0, "", err
		}
		fd, err = r.keep(unix.Openat(e.dir, e.name, open, 0))
		if err != nil {
			return 0, "", err
		}
	case where.dir == unix.AT_FDCWD && where.path != 0:
		fd, err = r.keep(unix.Open(r.proc()+"/cwd", unix.O_PATH|unix.O_CLOEXEC, 0))
	default:
		fd, err = r.descriptor(int(where.dir))
	}
	if err != nil {
		return 0, "", err
	}
	if name, err = r.pathOf(fd); errors.Is(err, errNoFile) {
		return fd, "", nil
	}
	return fd, name, err
}

// ownPath returns a path through which the supervisor reaches its descriptor's file.
func ownPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// isKernelFile reports whether what a path means depends on who opens it.
func isKernelFile(name string) bool {
	top, rest, _ := strings.Cut(name[1:], "/")
	isDevice := top == "dev" && !strings.HasPrefix(rest, "shm/")
	return top == "proc" || top == "sys" || isDevice
}
