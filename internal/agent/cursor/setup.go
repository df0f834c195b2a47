package cursor

import "github.com/wtguard/wtguard/internal/agent"

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "hooks.json",
		ProjectFile: agent.InEachWorktree(".cursor/hooks.json"),
		Hooks:       []string{"hooks", event},
		Entry: func(command string) string {
			return `{"command":` + agent.Quote(command+agent.OrBlock) + `,"timeout":30,"failClosed":true}`
		},
		Required: `{"version":1}`,
		// No setting is known that switches hooks off.
		Obstacle: func(agent.Installation) *agent.Obstacle { return nil },
		Probe: func(worktree, command string) ([]byte, []string) {
			payload := `{"hook_event_name":"preToolUse","cursor_version":"self-test","workspace_roots":[` +
				agent.Quote(worktree) + `],"tool_name":"Shell","tool_input":{"command":` + agent.Quote(command) + `}}`
			return []byte(payload), []string{projectVariable + "=" + worktree, "CLAUDE_PROJECT_DIR=" + worktree}
		},
	}
}
