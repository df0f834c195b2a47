package shellparse

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// A Disk is a read-only view of a file system. Paths are absolute.
type Disk interface {
	Lstat(path string) (fs.FileInfo, error)
	Readlink(path string) (string, error)
	// ReadDir lists a directory, sorted by name.
	ReadDir(path string) ([]fs.DirEntry, error)
	// ReadFile returns at most the first limit bytes of a regular file. It
	// never blocks on a FIFO or device.
	ReadFile(path string, limit int) ([]byte, error)
}

// HostDisk is this machine's file system.
type HostDisk struct{}

var errNotRegular = errors.New("not a regular file")

// Lstat implements [Disk].
func (HostDisk) Lstat(path string) (fs.FileInfo, error) { return os.Lstat(path) }

// Readlink implements [Disk].
func (HostDisk) Readlink(path string) (string, error) { return os.Readlink(path) }

// ReadDir implements [Disk].
func (HostDisk) ReadDir(path string) ([]fs.DirEntry, error) { return os.ReadDir(path) }

// ReadFile implements [Disk]. It avoids [os.File], whose poller set-up costs
// more than the read of a small file does.
func (HostDisk) ReadFile(path string, limit int) ([]byte, error) {
	fail := func(err error) ([]byte, error) { return nil, &fs.PathError{Op: "read", Path: path, Err: err} }
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return fail(err)
	}
	defer syscall.Close(fd)
	var info syscall.Stat_t
	if err := syscall.Fstat(fd, &info); err != nil {
		return fail(err)
	}
	if info.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return fail(errNotRegular)
	}
	data := make([]byte, min(int64(limit), info.Size))
	for filled := 0; filled < len(data); {
		n, err := syscall.Read(fd, data[filled:])
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return fail(err)
		case n == 0:
			return slices.Clip(data[:filled]), nil
		default:
			filled += n
		}
	}
	return data, nil
}
