//go:build linux

package differential

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// An entry is a file, directory or link. Times are left out, as they are nobody's work.
type entry struct {
	mode uint32
	data string // the content, or a link's target
}

// A snapshot holds a whole tree, by path from its root.
type snapshot map[string]entry

func takeSnapshot(root string) snapshot {
	s := make(snapshot, 256)
	s.add(root+"/", "", make([]byte, 1<<16))
	return s
}

// add uses bare system calls, since it runs for every file after every command.
func (s snapshot) add(root, name string, buffer []byte) {
	var stat syscall.Stat_t
	if syscall.Lstat(root+name, &stat) != nil {
		return
	}
	e := entry{mode: stat.Mode}
	switch stat.Mode & syscall.S_IFMT {
	case syscall.S_IFLNK:
		e.data, _ = os.Readlink(root + name)
	case syscall.S_IFREG:
		if fd, err := syscall.Open(root+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0); err == nil {
			n, _ := syscall.Read(fd, buffer)
			e.data = string(buffer[:max(n, 0)])
			_ = syscall.Close(fd)
		}
	case syscall.S_IFDIR:
		for _, child := range list(root+name, buffer) {
			s.add(root, strings.TrimPrefix(name+"/"+child, "/"), buffer)
		}
	}
	s[name] = e
}

func list(dir string, buffer []byte) (names []string) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	for {
		n, _ := syscall.ReadDirent(fd, buffer)
		if n <= 0 {
			return names
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
}

// changed returns the paths that differ, parents first.
func (s snapshot) changed(other snapshot) (names []string) {
	for name, e := range s {
		if other[name] != e {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, ok := s[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// restore turns the tree at root from now back into s.
func (s snapshot) restore(root string, now snapshot) (err error) {
	for _, name := range s.changed(now) {
		path, want := root+"/"+name, s[name]
		kind, perm := want.mode&syscall.S_IFMT, fs.FileMode(want.mode).Perm()
		if kind != syscall.S_IFDIR || now[name].mode&syscall.S_IFMT != kind {
			if e := os.RemoveAll(path); !errors.Is(e, syscall.ENOTDIR) {
				err = errors.Join(err, e)
			}
		}
		switch kind {
		case syscall.S_IFDIR:
			err = errors.Join(err, os.MkdirAll(path, perm), os.Chmod(path, perm))
		case syscall.S_IFREG:
			err = errors.Join(err, os.WriteFile(path, []byte(want.data), perm), os.Chmod(path, perm))
		case syscall.S_IFLNK:
			err = errors.Join(err, os.Symlink(want.data, path))
		}
	}
	return err
}
