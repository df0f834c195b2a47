package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// Exec replaces this process with the program, and adds no confinement.
func Exec(args []string) error {
	return launch(args, func(path string, argv []string) error { return syscall.Exec(path, argv, os.Environ()) })
}

// launch finds the program as a shell does, and passes it to start.
func launch(args []string, start func(path string, argv []string) error) error {
	path, err := exec.LookPath(args[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		if err = start(path, args); errors.Is(err, syscall.ENOEXEC) { // A script without a #! line.
			err = start("/bin/sh", append([]string{"sh", path}, args[1:]...))
		}
	}
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		err = lookup.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return &StartError{exitNotFound, fmt.Errorf("run %s: no such program", args[0])}
	}
	return &StartError{exitCannotRun, fmt.Errorf("run %s: %w", args[0], err)}
}
