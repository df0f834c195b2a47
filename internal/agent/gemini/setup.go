package gemini

import (
	"slices"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/install/settings"
)

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "settings.json",
		ProjectFile: agent.InEachWorktree(".gemini/settings.json"),
		Hooks:       []string{"hooks", event},
		Entry: func(command string) string {
			// There is no fail-closed option, and the timeout is in milliseconds.
			return agent.GroupEntry(command, `"timeout":30000`)
		},
		Start: agent.Start{
			Events: []string{agent.SessionStart},
			Entry:  agent.StartEntry(`"timeout":10000`), Locate: agent.AtCwd, Reply: agent.AddContext,
		},
		Accepts:  []settings.Extension{settings.Comments},
		Obstacle: obstacle,
		Probe: agent.ShellProbe(`"hook_event_name":"BeforeTool"`,
			"run_shell_command", "GEMINI_PROJECT_DIR", "CLAUDE_PROJECT_DIR"),
	}
}

func obstacle(in agent.Installation) *agent.Obstacle {
	project, _ := in.Setup.ProjectFile(in.Main, in.Own)
	files := []string{project, in.Setup.UserFile(in.Env)}
	var name string
	in.File.Get(slices.Concat(in.Keys, []string{"name"}), &name)
	for _, file := range files {
		disabled, _ := agent.LookUp[[]string]([]string{file}, "hooksConfig", "disabled")
		if slices.Contains(disabled, in.Command) || name != "" && slices.Contains(disabled, name) {
			return agent.SwitchedOff(file, "it is listed under hooksConfig.disabled in "+file, "Take it off that list.")
		}
	}
	return agent.SwitchAt(files, false, "hooksConfig", "enabled")
}
