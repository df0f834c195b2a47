package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/settings"
)

// The states of a hook that its client skips.
const (
	switchedOff = "switched off"
	untrusted   = "not trusted"
	unreadable  = "not loaded"
)

// An obstacle keeps a client from running a hook that is installed.
type obstacle struct{ state, file, cause, fix string }

// switchedOff returns what, in the client's own files, stands in a hook's way, or nil.
func (e *exam) switchedOff(in installation) *obstacle {
	if rejected := Rejected(in.name, in.file.Document); rejected != "" {
		return &obstacle{unreadable, in.file.Path, "it cannot read a file with " + rejected, "Save the file without " + rejected + "."}
	}
	look := map[string]func(installation) *obstacle{
		"claude": e.claudeObstacle, "codex": e.codexObstacle, "copilot": e.copilotObstacle, "gemini": e.geminiObstacle,
	}[in.name]
	if look == nil {
		return nil
	}
	return look(in)
}

// Rejected returns a phrase for what keeps the named client from reading a
// settings file, or "". Most then run without any hook, and do not say so.
func Rejected(name string, d *settings.Document) string {
	accepted := map[string]settings.Extension{"claude": settings.ByteOrderMark, "gemini": settings.Comments}[name]
	var rejected []string
	for _, extension := range d.Extensions() {
		if extension != accepted {
			rejected = append(rejected, string(extension))
		}
	}
	return strings.Join(rejected, " or ")
}

// lookUp returns the value at keys in the first of the files that has one, and that file.
func lookUp[T any](files []string, keys ...string) (value T, file string) {
	for _, file := range files {
		if !filepath.IsAbs(file) { // It lies in a checkout that there is not.
			continue
		}
		if f, err := settings.Open(file, ""); err == nil && f.Get(keys, &value) {
			return value, file
		}
	}
	return value, ""
}

// switchAt returns an obstacle if the first of the files that sets a switch gives it the value off.
func switchAt(files []string, off bool, keys ...string) *obstacle {
	value, file := lookUp[bool](files, keys...)
	if file == "" || value != off {
		return nil
	}
	return &obstacle{switchedOff, file, fmt.Sprintf("%s is %t in %s", strings.Join(keys, "."), off, file), "Remove that setting."}
}

func (e *exam) claudeObstacle(in installation) *obstacle {
	main, own := e.roots()
	managed := []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	if off := switchAt(managed, true, "allowManagedHooksOnly"); off != nil {
		off.fix = "Ask your administrator to add the hook to that file."
		return off
	}
	const local, shared = ".claude/settings.local.json", ".claude/settings.json"
	files := []string{filepath.Join(own, local), filepath.Join(main, local), filepath.Join(own, shared), in.setup.UserFile(e.Env)}
	return switchAt(slices.Concat(managed, files), true, "disableAllHooks")
}

func (e *exam) geminiObstacle(in installation) *obstacle {
	project, _ := in.setup.ProjectFile(e.roots())
	files := []string{project, in.setup.UserFile(e.Env)}
	var name string
	in.file.Get(slices.Concat(in.Keys, []string{"name"}), &name)
	for _, file := range files {
		disabled, _ := lookUp[[]string]([]string{file}, "hooksConfig", "disabled")
		if slices.Contains(disabled, in.Command) || name != "" && slices.Contains(disabled, name) {
			return &obstacle{switchedOff, file, "it is listed under hooksConfig.disabled in " + file, "Take it off that list."}
		}
	}
	return switchAt(files, false, "hooksConfig", "enabled")
}

func (e *exam) copilotObstacle(in installation) *obstacle {
	_, own := e.roots()
	config := filepath.Join(in.setup.Home(e.Env), "config.json")
	files := []string{filepath.Join(in.setup.Home(e.Env), "settings.json"), config}
	if off := switchAt(append([]string{in.file.Path}, files...), true, "disableAllHooks"); off != nil {
		return off
	}
	folders, _ := lookUp[[]string](files, "trustedFolders")
	if in.scope == Project && !slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(own+"/", strings.TrimSuffix(resolve(folder), "/")+"/")
	}) {
		return &obstacle{untrusted, config, own + " is not among the trustedFolders in " + config, "Start copilot in that folder, and trust it for future sessions."}
	}
	return nil
}
