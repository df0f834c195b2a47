package agent

// This file serves the clients that have no command hooks, and load JavaScript instead.

import (
	"encoding/json"
	"strings"

	"github.com/wtguard/wtguard/internal/install/settings"
)

// A Plugin is the JavaScript by which a client learns of each tool call. It passes the call to
// refusal(cwd, session, tool, input), and must stop it if that returns a reason.
type Plugin string

// pluginMark starts every file that install may replace and uninstall may remove. It must never change.
const pluginMark = "// Written by wtguard install"

const pluginStart = pluginMark + `, which replaces any edits. Format 1.
import { spawnSync } from "node:child_process";

` + pluginCommand

const pluginCommand = "const command = "

// pluginRefusal makes a reason of every failure too, so that a missing or stalled binary blocks.
const pluginRefusal = `
function refusal(cwd, session_id, tool_name, tool_input) {
  const input = JSON.stringify({ wtguard_plugin: client, cwd, session_id, tool_name, tool_input });
  const hook = spawnSync(command[0], command.slice(1), { input, encoding: "utf8", timeout: 30000 });
  if (hook.status === 0) return hook.stdout && JSON.parse(hook.stdout).reason;
  const cause = hook.stderr || hook.error?.message || hook.signal || hook.status;
  return "` + GuardFailed + `: " + cause;
}
`

// PluginText returns the whole file of the client's plugin, which runs line.
func (s Setup) PluginText(line settings.Line) string {
	words := make([]string, len(line))
	for i, word := range line {
		words[i] = Quote(word)
	}
	return pluginStart + "[" + strings.Join(words, ", ") + "];\nconst client = " + Quote(s.Name) + ";\n" +
		pluginRefusal + string(s.Plugin)
}

// IsPlugin reports whether install wrote a file with this text.
func IsPlugin(text string) bool { return strings.HasPrefix(text, pluginMark) }

// pluginHooks returns the hook that a plugin runs, or none if it is not ours or no longer shows that.
func pluginHooks(text string) []settings.Hook {
	_, rest, _ := strings.Cut(text, pluginCommand)
	var line settings.Line
	if !IsPlugin(text) || json.NewDecoder(strings.NewReader(rest)).Decode(&line) != nil || len(line) == 0 {
		return nil
	}
	return []settings.Hook{{Command: line.String(), Line: line}}
}

// PluginHook is the part of a [Client] that all with a plugin share. Its value is the client's name.
type PluginHook string

// Name is the client's value for the --client flag.
func (h PluginHook) Name() string { return string(h) }

// Sent reports whether payload comes from this client's plugin.
func (h PluginHook) Sent(payload Object) bool { return payload.Is("wtguard_plugin", string(h)) }

// HidesStderr is false, since the plugin passes it on.
func (PluginHook) HidesStderr() bool { return false }

// Deny returns the reply from which the plugin takes reason.
func (PluginHook) Deny(reason string) []byte {
	return []byte(`{"decision":"deny","reason":` + Quote(reason) + "}\n")
}

// Probe serves as [Setup.Probe].
func (h PluginHook) Probe(worktree, command string) (payload []byte, env []string) {
	return ShellProbe(`"wtguard_plugin":`+Quote(string(h)), "bash")(worktree, command)
}
