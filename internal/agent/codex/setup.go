package codex

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/files"
)

const trustHook = "Start codex, type /hooks and trust the wtguard hook"

func (Client) Setup() agent.Setup {
	return agent.Setup{
		Client:   agent.Row(name),
		HomeFile: "hooks.json",
		ProjectFile: func(main, _ string) (string, string) {
			return filepath.Join(main, ".codex", "hooks.json"),
				"Sessions in every worktree read this file from the main checkout, if the project is trusted."
		},
		Hooks: []string{"hooks", agent.PreToolUse},
		Entry: func(command string) string {
			// Version 0.166 and older ignore onFailure.
			return agent.GroupEntry(command, `"timeout":30,"onFailure":"block"`)
		},
		Start: agent.Start{
			Events: []string{agent.SessionStart, agent.SubagentStart},
			Entry:  agent.StartEntry(`"timeout":10`), Locate: locate, Reply: agent.AddContext,
		},
		Afterwards: trustHook + " for each event. " +
			"Until then, and after each change to it, Codex skips it without a warning.",
		Obstacle: obstacle,
		Probe:    agent.ShellProbe(`"hook_event_name":"PreToolUse","turn_id":"self-test"`, "Bash"),
	}
}

// configFile is the part of Codex's config.toml that decides whether a hook runs.
type configFile struct {
	Features struct{ Hooks *bool }
	Hooks    struct {
		State map[string]struct {
			Enabled     *bool
			TrustedHash string `toml:"trusted_hash"`
		}
	}
	Projects map[string]struct {
		TrustLevel string `toml:"trust_level"`
	}
}

func (c configFile) trusts(root string) bool {
	for dir, project := range c.Projects {
		if project.TrustLevel == "trusted" && files.Same(dir, root) {
			return true
		}
	}
	return false
}

func obstacle(in agent.Installation) *agent.Obstacle {
	file := filepath.Join(in.Setup.Home(in.Env), "config.toml")
	var config configFile
	if err := toml.Unmarshal([]byte(files.Text(file)), &config); err != nil {
		return agent.Untrusted(file, file+" cannot be read: "+err.Error(), "Correct the file.")
	}
	if on := config.Features.Hooks; on != nil && !*on {
		return agent.SwitchedOff(file, "features.hooks is false in "+file, "Remove that setting.")
	}
	if in.Project && !config.trusts(in.Main) && !config.trusts(in.Own) {
		return agent.Untrusted(file, "the project is not trusted in "+file,
			"Start codex in "+in.Main+" and trust the project. "+in.Setup.Afterwards)
	}
	for key, entry := range config.Hooks.State {
		switch path, ok := strings.CutSuffix(key, fmt.Sprintf(":pre_tool_use:%d:%d", in.Entry, in.Handler)); {
		case !ok || !files.Same(path, in.File.Path):
		case entry.Enabled != nil && !*entry.Enabled:
			return agent.SwitchedOff(file, "it is disabled under hooks.state in "+file,
				"Start codex, type /hooks and enable the wtguard hook.")
		case entry.TrustedHash != "" && trustIsStale(in, entry.TrustedHash):
			return agent.Untrusted(file, "it has changed since it was trusted", trustHook+" again.")
		case entry.TrustedHash != "":
			return nil
		}
	}
	return agent.Untrusted(file, "it has not been trusted", trustHook+".")
}

// trustIsStale reports whether Codex trusted another definition than the present one.
//
// The hash is not documented, so it is computed only for an entry as install
// writes it, and a call since the file last changed outweighs it.
func trustIsStale(in agent.Installation, trusted string) bool {
	info, err := os.Stat(in.File.Path)
	var handler map[string]any
	if err != nil || in.LastCall.After(info.ModTime()) || !in.Standard || !in.File.Get(in.Keys, &handler) {
		return false
	}
	handler["async"] = false
	current := handlerHash(handler)
	delete(handler, "onFailure") // Older versions do not know it.
	return trusted != current && trusted != handlerHash(handler)
}

// handlerHash returns a handler's identity as Codex 0.177 computes it: from compact JSON with sorted keys.
func handlerHash(handler map[string]any) string {
	definition := agent.Quote(map[string]any{"event_name": "pre_tool_use", "hooks": []any{handler}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(definition)))
}
