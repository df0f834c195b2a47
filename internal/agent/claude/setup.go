package claude

import (
	"path/filepath"
	"slices"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/install/settings"
)

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:   agent.Row(name),
		HomeFile: "settings.json",
		ProjectFile: func(main, _ string) (string, string) {
			return filepath.Join(main, ".claude", "settings.local.json"),
				"Sessions in every worktree read this file from the main checkout. Keep it out of version control."
		},
		Hooks: []string{"hooks", agent.PreToolUse},
		Entry: func(command string) string {
			// Versions before 2.1.295 ignore onFailure.
			return agent.GroupEntry(command, `"timeout":30,"onFailure":"block"`)
		},
		Start: agent.Start{
			Events: []string{agent.SessionStart, agent.SubagentStart},
			Entry:  agent.StartEntry(`"timeout":10`), Locate: locateStart, Reply: agent.AddContext,
		},
		Accepts: []settings.Extension{settings.ByteOrderMark},
		ShellPrefix: &agent.ShellPrefix{
			Variable: prefixVariable, ProcessVariable: processVariable,
			Command: prefixedCommand, SubagentMark: subagentMark,
		},
		Obstacle: obstacle,
		Probe:    agent.ShellProbe(`"hook_event_name":"PreToolUse","prompt_id":"self-test"`, "Bash", projectVariable),
	}
}

func obstacle(in agent.Installation) *agent.Obstacle {
	managed := in.SystemSettings("managed-settings.json")
	if off := agent.ManagedOnly(managed); off != nil {
		return off
	}
	const local, shared = ".claude/settings.local.json", ".claude/settings.json"
	files := []string{
		filepath.Join(in.Own, local), filepath.Join(in.Main, local), filepath.Join(in.Own, shared),
		in.Setup.UserFile(in.Env),
	}
	return agent.SwitchAt(slices.Concat(managed, files), true, "disableAllHooks")
}
