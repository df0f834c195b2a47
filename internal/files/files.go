// Package files finds and reads the small files that other programs keep.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/wtguard/wtguard/internal/bom"
	"github.com/wtguard/wtguard/internal/paths"
)

// Open opens a regular file. It refuses a named pipe, whose opening could block for ever.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return os.Open(path)
}

// Text returns up to 16 MiB of a regular file, without a byte order mark. It is "" if the file cannot be read.
func Text(path string) string {
	file, err := Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 16<<20))
	if err != nil {
		return ""
	}
	return string(bom.Trim(data))
}

// Tail returns the last size bytes of a file, or all of a shorter one.
func Tail(file *os.File, size int) ([]byte, error) {
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	tail := make([]byte, min(int64(size), end))
	_, err = file.ReadAt(tail, end-int64(len(tail)))
	return tail, err
}

// Same reports whether two paths lead to one existing file.
func Same(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// From returns path as seen from dir. Either may be "".
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ExpandTilde replaces a leading "~" with home, unless that is "".
func ExpandTilde(path, home string) string {
	if home != "" && paths.Contains("~", path) {
		return home + path[1:]
	}
	return path
}

// FromURL returns the path of a file URL as JavaScript reads it, and any other text as it is.
func FromURL(text string) (string, error) {
	if !strings.HasPrefix(text, "file://") {
		return text, nil
	}
	u, err := url.Parse(strings.ReplaceAll(strings.TrimRight(text, " "), `\`, "/"))
	if err != nil {
		return "", fmt.Errorf("the path is no valid file URL: %w", err)
	}
	return u.Path, nil
}
