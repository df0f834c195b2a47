// Package known has one row for each agent client: the facts that other packages need
// without knowing the client's protocol. It imports no client, so that policy can import it.
package known

import (
	"path"
	"slices"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/paths"
)

// A Client is the row of one agent client. Its files configure what the client
// runs, so only a person may change them. Any of them may be a directory.
type Client struct {
	// Name is the client's command and its value for the --client flag. Title is its name for people.
	Name, Title string
	// HomeFolder is the client's own directory, relative to the user's home.
	HomeFolder string
	// HomeVariable, if set in the environment, names another place for that directory.
	HomeVariable string
	// VariableIsUserHome is set if HomeVariable stands for the user's home instead.
	VariableIsUserHome bool
	// FollowsXDG is set if XDG_CONFIG_HOME takes the place of ".config" in HomeFolder.
	FollowsXDG bool
	// SessionVariable holds, in the agent's shell, the session id that the hook's payloads have.
	SessionVariable string
	// Shell says how the client chooses the shell that runs its commands.
	Shell ShellChoice

	// HomeFiles are relative to [Client.Home], and UserFiles to the user's home.
	HomeFiles, UserFiles []string
	// ProjectFiles are relative to the root of a checkout.
	ProjectFiles []string
	// SystemFiles are absolute.
	SystemFiles []string
	// Records are patterns for the last two components of files outside every
	// checkout, in which the client notes which worktree an agent has.
	Records []string

	// SessionFiles are the base names of those files above that the client itself writes as it runs.
	SessionFiles []string
	// MainFolder is a directory of the main checkout that the client loads from in every worktree.
	MainFolder string

	// WorktreeFolder is where below the main checkout the client makes worktrees, or "".
	WorktreeFolder string
	// BranchPrefix precedes such a worktree's name in that of its branch.
	BranchPrefix string
	// Pool is where the client makes worktrees away from the main checkout.
	Pool Pool
}

// Clients holds every row.
var Clients = []Client{{
	Name: "claude", Title: "Claude Code",
	HomeFolder: ".claude", HomeVariable: "CLAUDE_CONFIG_DIR", SessionVariable: "CLAUDE_CODE_SESSION_ID",
	HomeFiles:    []string{"settings.json", "settings.local.json", "shell-snapshots", "session-env"},
	UserFiles:    []string{".claude.json"},
	ProjectFiles: []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json"},
	SystemFiles: []string{
		"/etc/claude-code", "/Library/Application Support/ClaudeCode",
		"/Library/Managed Preferences/com.anthropic.claudecode.plist",
	},
	Records:      []string{"subagents/*.meta.json"},
	SessionFiles: []string{".claude.json", "shell-snapshots", "session-env"},
	MainFolder:   ".claude",
	Shell:        ShellChoice{"CLAUDE_CODE_SHELL", "SHELL"},

	WorktreeFolder: ".claude/worktrees", BranchPrefix: "worktree-",
}, {
	Name: "codex", Title: "Codex",
	HomeFolder: ".codex", HomeVariable: "CODEX_HOME", Shell: UserShell,
	HomeFiles:    []string{"hooks.json", "config.toml"},
	ProjectFiles: []string{".codex/hooks.json", ".codex/config.toml"},
	SystemFiles:  []string{"/etc/codex"},
	Pool:         Pool{Folder: ".codex/worktrees", RepositoryLast: true},
}, {
	Name: "copilot", Title: "Copilot CLI",
	HomeFolder: ".copilot", HomeVariable: "COPILOT_HOME",
	HomeFiles:    []string{"hooks", "config.json", "settings.json"},
	ProjectFiles: []string{".github/hooks", ".github/copilot/settings.json", ".github/copilot/settings.local.json"},
}, {
	Name: "cursor", Title: "Cursor",
	HomeFolder: ".cursor", Shell: UserShell,
	HomeFiles:    []string{"hooks.json"},
	ProjectFiles: []string{".cursor/hooks.json", ".cursor/mcp.json"},
	Pool:         Pool{Folder: ".cursor/worktrees"},
}, {
	Name: "droid", Title: "Droid",
	HomeFolder: ".factory", HomeVariable: "FACTORY_HOME_OVERRIDE", VariableIsUserHome: true,
	HomeFiles: []string{"hooks.json", "settings.json", "hooks/hooks.json"},
	ProjectFiles: []string{
		".factory/hooks.json", ".factory/settings.json", ".factory/hooks/hooks.json", ".factory/mcp.json",
	},
	SystemFiles: []string{"/etc/factory", "/Library/Application Support/Factory"},
}, {
	Name: "gemini", Title: "Gemini CLI",
	HomeFolder: ".gemini", HomeVariable: "GEMINI_CLI_HOME", VariableIsUserHome: true,
	HomeFiles:    []string{"settings.json", "trustedFolders.json"},
	ProjectFiles: []string{".gemini/settings.json"},
	SystemFiles:  []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"},
}, {
	Name: "opencode", Title: "OpenCode",
	HomeFolder: ".config/opencode", HomeVariable: "OPENCODE_CONFIG_DIR", FollowsXDG: true,
	Shell:     UserShell,
	HomeFiles: []string{"plugins", "plugin", "tools", "tool", "opencode.json", "opencode.jsonc", "config.json"},
	UserFiles: []string{".opencode"},
	ProjectFiles: []string{
		"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc",
		".opencode/plugins", ".opencode/plugin", ".opencode/tools", ".opencode/tool",
	},
	SystemFiles: []string{"/etc/opencode", "/Library/Application Support/opencode"},
}, {
	Name: "pi", Title: "pi",
	HomeFolder: ".pi/agent", HomeVariable: "PI_CODING_AGENT_DIR", SessionVariable: "PI_SESSION_ID",
	HomeFiles:    []string{"extensions", "settings.json", "mcp.json", "trust.json"},
	ProjectFiles: []string{".pi/extensions", ".pi/settings.json", ".pi/mcp.json"},
}, {
	Name: "qwen", Title: "Qwen Code",
	HomeFolder: ".qwen", HomeVariable: "QWEN_HOME", SessionVariable: "QWEN_CODE_SESSION_ID",
	HomeFiles:    []string{"settings.json", "trustedFolders.json"},
	ProjectFiles: []string{".qwen/settings.json"},
	SystemFiles:  []string{"/etc/qwen-code", "/Library/Application Support/QwenCode"},
}}

// Home returns the client's own directory, or "" if env names no home.
func (c Client) Home(env environ.List) string {
	home := env.Get("HOME")
	if dir := env.Get(c.HomeVariable); c.HomeVariable != "" && dir != "" {
		if !c.VariableIsUserHome {
			return dir
		}
		home = dir
	}
	if config := env.Get("XDG_CONFIG_HOME"); c.FollowsXDG && config != "" {
		return path.Join(config, path.Base(c.HomeFolder))
	}
	if home == "" {
		return ""
	}
	return path.Join(home, c.HomeFolder)
}

// Session returns the id of the client's session that a shell with this environment belongs to, or "".
func Session(env environ.List) string {
	for _, c := range Clients {
		if id := env.Get(c.SessionVariable); c.SessionVariable != "" && id != "" {
			return id
		}
	}
	return ""
}

// IsRecord reports whether a path matches the Records of any client.
func IsRecord(name string) bool {
	tail := path.Base(path.Dir(name)) + "/" + path.Base(name)
	for _, c := range Clients {
		for _, pattern := range c.Records {
			if ok, _ := path.Match(pattern, tail); ok {
				return true
			}
		}
	}
	return false
}

// IsSessionFile reports whether a trusted file is among the SessionFiles or Records of any client.
func IsSessionFile(name string) bool {
	lists := func(c Client) bool { return slices.Contains(c.SessionFiles, path.Base(name)) }
	return slices.ContainsFunc(Clients, lists) || IsRecord(name)
}

// InMainFolder reports whether a path, relative to the main checkout, is in the MainFolder of any client.
func InMainFolder(rel string) bool {
	return slices.ContainsFunc(Clients, func(c Client) bool { return paths.Contains(c.MainFolder, rel) })
}
