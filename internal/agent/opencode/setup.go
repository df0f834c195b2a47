package opencode

import "github.com/wtguard/wtguard/internal/agent"

// plugin serves both versions from one file: each looks for its own function, and ignores the other's.
const plugin = `
function guard(...call) {
  const reason = refusal(...call);
  if (reason) throw new Error(reason);
}

export default {
  id: "wtguard",
  // OpenCode 1
  server: async ({ directory }) => ({
    "tool.execute.before": async (call, { args }) => guard(directory, call.sessionID, call.tool, args),
  }),
  // OpenCode 2
  async setup({ tool, location }) {
    await tool.hook("execute.before", (call) => guard(location.directory, call.sessionID, call.tool, call.input));
  },
};
`

func (c client) Setup() agent.Setup {
	return agent.Setup{
		Client:      agent.Row(name),
		HomeFile:    "plugins/wtguard.js",
		ProjectFile: agent.InEachWorktree(".opencode/plugins/wtguard.js"),
		Plugin:      plugin, Probe: c.Probe, Obstacle: obstacle,
	}
}

func obstacle(in agent.Installation) *agent.Obstacle {
	const variable = "OPENCODE_PURE"
	if value := in.Env.Get(variable); value == "1" || value == "true" {
		return agent.SwitchedOff("", variable+" is set, so version 1 loads no plugins", "Unset that variable.")
	}
	return nil
}
