package audit

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/shellparse"
)

// agentEnv returns the environment that the agent's shell is taken to have had.
// Of the auditor's it keeps only what describes the user and the machine: git
// gives its hooks a GIT_DIR and GIT_INDEX_FILE that the agent never saw.
func agentEnv(auditor []string, s scene) []string {
	var env []string
	for _, pair := range auditor {
		switch name, value, _ := strings.Cut(pair, "="); name {
		case "PATH":
			dirs := slices.DeleteFunc(strings.Split(value, ":"), func(dir string) bool { return !path.IsAbs(dir) })
			env = append(env, "PATH="+strings.Join(dirs, ":"))
		case "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "ZDOTDIR",
			"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR":
			env = append(env, pair)
		default:
			if slices.Contains(clients.HomeVariables(), name) {
				env = append(env, pair)
			}
		}
	}
	home, isOwn := s.agentHome(auditor)
	if isOwn {
		return env
	}
	// The transcript is someone else's.
	return []string{"HOME=" + home, "USER=" + path.Base(home), "PATH=/usr/local/bin:/usr/bin:/bin", "TMPDIR=/tmp"}
}

// agentHome returns the home of the agent's user, and whether that is the auditor's.
func (s scene) agentHome(auditor environ.List) (home string, isOwn bool) {
	ownHome := auditor.Get("HOME")
	if home = s.home; !isPath(home) {
		if home = ownHome; s.standing == rebuilt && !paths.Contains(ownHome, s.root) {
			home = cmp.Or(transcript.HomeAround(s.root), ownHome)
		}
	}
	return home, home == ownHome
}

// dialect returns the language of a task's commands. The auditor's shell says nothing of someone else's.
func (a *auditor) dialect(t *task) shellparse.Dialect {
	if t.Shell != "" {
		return known.DialectOf(t.Shell)
	}
	if _, isOwn := t.scene.agentHome(a.Env); !isOwn {
		return shellparse.Bash
	}
	return t.ShellChoice.Dialect(a.Env)
}
