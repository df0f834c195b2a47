package droid

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/install/settings"
)

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "hooks.json",
		ProjectFile: agent.InEachWorktree(".factory/hooks.json"),
		Hooks:       []string{agent.PreToolUse},
		Entry:       func(command string) string { return agent.GroupEntry(command, `"timeout":30`) },
		Start: agent.Start{
			Events: []string{agent.SessionStart}, Entry: agent.StartEntry(`"timeout":10`),
			Locate: agent.AtCwd, Reply: agent.AddContext,
		},
		Accepts:  []settings.Extension{settings.Comments},
		Conflict: conflict,
		Obstacle: obstacle,
		Probe: agent.ShellProbe(`"hook_event_name":"PreToolUse","transcript_path":"/.factory/sessions/self-test"`,
			"Execute", "FACTORY_PROJECT_DIR", "CLAUDE_PROJECT_DIR"),
	}
}

// conflict finds the user's hooks in the two older places, which Droid reads only for what hooks.json lacks.
func conflict(file *settings.File) error {
	dir := filepath.Dir(file.Path)
	older := filepath.Join(dir, "hooks", "hooks.json")
	_, fileErr := os.Stat(file.Path)
	if _, olderErr := os.Stat(older); olderErr == nil && fileErr != nil {
		return fmt.Errorf("with this file, Droid would stop reading %s: move that here first", older)
	}
	older = filepath.Join(dir, "settings.json")
	for _, event := range []string{agent.PreToolUse, agent.SessionStart} {
		entries, _ := agent.LookUp[[]struct{}]([]string{older}, "hooks", event)
		if len(entries) > 0 && !file.Get([]string{event}, &entries) {
			return fmt.Errorf("with a hook here, Droid would skip the %s hooks in %s: move them here first",
				event, older)
		}
	}
	return nil
}

func obstacle(in agent.Installation) *agent.Obstacle {
	if off := agent.ManagedOnly(in.SystemSettings("settings.json")); off != nil {
		return off
	}
	project, _ := in.Setup.ProjectFile(in.Main, in.Own)
	for _, hooks := range []string{project, in.Setup.UserFile(in.Env)} {
		if _, file := agent.LookUp[bool]([]string{hooks}, "hooksDisabled"); file != "" {
			return agent.SwitchAt([]string{file}, true, "hooksDisabled")
		}
		older := []string{filepath.Join(filepath.Dir(hooks), "settings.json")}
		if off := agent.SwitchAt(older, true, "hooks", "hooksDisabled"); off != nil {
			return off
		}
	}
	return nil
}
