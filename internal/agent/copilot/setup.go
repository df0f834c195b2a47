package copilot

import (
	"path/filepath"
	"slices"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/paths"
)

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "hooks/wtguard.json",
		ProjectFile: agent.InEachWorktree(".github/hooks/wtguard.json"),
		Hooks:       []string{"hooks", "preToolUse"},
		Entry: func(command string) string {
			// Every failure but a timeout blocks as it is.
			return `{"type":"command","bash":` + agent.Quote(command) + `,"timeoutSec":30}`
		},
		Start: agent.Start{
			Events: []string{agent.SessionStart}, // Under "sessionStart", the payload would not name its event.
			Entry: func(command string) string {
				return `{"type":"command","bash":` + agent.Quote(command) + `,"timeoutSec":10}`
			},
			Locate: agent.AtCwd,
			Reply:  func(_, text string) []byte { return []byte(`{"additionalContext":` + agent.Quote(text) + "}\n") },
		},
		Required: `{"version":1}`,
		Obstacle: obstacle,
		Probe: func(worktree, command string) ([]byte, []string) {
			return []byte(`{"cwd":` + agent.Quote(worktree) +
					`,"toolName":"bash","toolArgs":{"command":` + agent.Quote(command) + `}}`),
				[]string{"COPILOT_CLI=1", "COPILOT_PROJECT_DIR=" + worktree, "CLAUDE_PROJECT_DIR=" + worktree}
		},
	}
}

func obstacle(in agent.Installation) *agent.Obstacle {
	config := filepath.Join(in.Setup.Home(in.Env), "config.json")
	files := []string{filepath.Join(in.Setup.Home(in.Env), "settings.json"), config}
	if off := agent.SwitchAt(append([]string{in.File.Path}, files...), true, "disableAllHooks"); off != nil {
		return off
	}
	folders, _ := agent.LookUp[[]string](files, "trustedFolders")
	if in.Project && !slices.ContainsFunc(folders, func(folder string) bool {
		resolved, err := filepath.EvalSymlinks(folder)
		return err == nil && paths.Contains(resolved, in.Own)
	}) {
		return agent.Untrusted(config, in.Own+" is not among the trustedFolders in "+config,
			"Start copilot in that folder, and trust it for future sessions.")
	}
	return nil
}
