package agent

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/install/settings"
)

// An Installation is a hook in a client's settings, and where the client would run.
type Installation struct {
	settings.Hook
	Setup Setup
	File  *settings.File
	// Project is set if File is a project's, and Standard if the entry is as install writes it.
	Project, Standard bool
	Env               environ.List
	// Main and Own are the main checkout and the current one. Either may be "".
	Main, Own string
	// LastCall is zero if the client has never called a hook.
	LastCall time.Time
}

// An Obstacle keeps a client from running a hook that is installed.
type Obstacle struct{ State, File, Cause, Fix string }

// SwitchedOff returns the obstacle of a setting in file.
func SwitchedOff(file, cause, fix string) *Obstacle {
	return &Obstacle{"switched off", file, cause, fix}
}

// Untrusted returns the obstacle of a consent that file does not record.
func Untrusted(file, cause, fix string) *Obstacle { return &Obstacle{"not trusted", file, cause, fix} }

// Obstacle returns what, in the client's own files, stands in the hook's way, or nil.
func (in Installation) Obstacle() *Obstacle {
	if rejected := in.Setup.Rejects(in.File.Document); rejected != "" {
		return &Obstacle{"not loaded", in.File.Path, "it cannot read a file with " + rejected,
			"Save the file without " + rejected + "."}
	}
	return in.Setup.Obstacle(in)
}

// LookUp returns the value at keys in the first of the files that has one, and that file.
func LookUp[T any](files []string, keys ...string) (value T, file string) {
	for _, file := range files {
		if !filepath.IsAbs(file) { // Its checkout does not exist.
			continue
		}
		if f, err := settings.Open(file, ""); err == nil && f.Get(keys, &value) {
			return value, file
		}
	}
	return value, ""
}

// SwitchAt returns an obstacle if the first of the files that sets a switch gives it the value off.
func SwitchAt(files []string, off bool, keys ...string) *Obstacle {
	value, file := LookUp[bool](files, keys...)
	if file == "" || value != off {
		return nil
	}
	return SwitchedOff(file, fmt.Sprintf("%s is %t in %s", strings.Join(keys, "."), off, file), "Remove that setting.")
}

// ManagedOnly returns an obstacle if an administrator's files allow no hooks but their own.
func ManagedOnly(files []string) *Obstacle {
	off := SwitchAt(files, true, "allowManagedHooksOnly")
	if off != nil {
		off.Fix = "Ask your administrator to add the hook to that file."
	}
	return off
}

// SystemSettings returns the path of that name in each of the client's SystemFiles. It need not exist.
func (in Installation) SystemSettings(name string) (files []string) {
	for _, dir := range in.Setup.SystemFiles {
		files = append(files, filepath.Join(dir, name))
	}
	return files
}
