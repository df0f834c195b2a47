package qwen

import (
	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/install/settings"
)

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "settings.json",
		ProjectFile: agent.InEachWorktree(".qwen/settings.json"),
		Hooks:       []string{"hooks", agent.PreToolUse},
		Entry:       func(command string) string { return agent.GroupEntry(command, `"timeout":30`) },
		Start: agent.Start{
			Events: []string{agent.SessionStart}, Entry: agent.StartEntry(`"timeout":10`),
			Locate: agent.AtCwd, Reply: agent.AddContext,
		},
		Accepts:  []settings.Extension{settings.Comments, settings.ByteOrderMark},
		Obstacle: obstacle,
		Probe: agent.ShellProbe(`"hook_event_name":"PreToolUse","tool_call_id":"self-test"`,
			"run_shell_command", "QWEN_PROJECT_DIR", "CLAUDE_PROJECT_DIR"),
	}
}

func obstacle(in agent.Installation) *agent.Obstacle {
	project, _ := in.Setup.ProjectFile(in.Main, in.Own)
	files := append(in.SystemSettings("settings.json"), project, in.Setup.UserFile(in.Env))
	return agent.SwitchAt(files, true, "disableAllHooks")
}
