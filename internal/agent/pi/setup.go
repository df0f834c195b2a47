package pi

import (
	"path/filepath"

	"github.com/wtguard/wtguard/internal/agent"
)

const plugin = `
export default (pi) => {
  pi.on("tool_call", (call, { cwd, sessionManager }) => {
    const reason = refusal(cwd, sessionManager.getSessionId(), call.toolName, call.input);
    if (reason) return { block: true, reason };
  });
};
`

func (c client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "extensions/wtguard.js",
		ProjectFile: agent.InEachWorktree(".pi/extensions/wtguard.js"),
		Plugin:      plugin, Probe: c.Probe, Obstacle: obstacle,
	}
}

// obstacle looks for the decision to trust a project. The one for the nearest folder counts.
func obstacle(in agent.Installation) *agent.Obstacle {
	if !in.Project {
		return nil
	}
	home := in.Setup.Home(in.Env)
	decisions := filepath.Join(home, "trust.json")
	fallback, _ := agent.LookUp[string]([]string{filepath.Join(home, "settings.json")}, "defaultProjectTrust")
	trusted := fallback == "always"
	for dir, last := in.Own, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if decision, _ := agent.LookUp[*bool]([]string{decisions}, dir); decision != nil {
			trusted = *decision
			break
		}
	}
	if trusted {
		return nil
	}
	return agent.Untrusted(decisions, in.Own+" is not trusted in "+decisions,
		"Start pi in that folder, and type /trust.")
}
