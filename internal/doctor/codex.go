package doctor

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// codexConfig is the part of Codex's config.toml that decides whether a hook runs.
type codexConfig struct {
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

func (e *exam) codexObstacle(in installation) *obstacle {
	file := filepath.Join(in.setup.Home(e.Env), "config.toml")
	var config codexConfig
	if err := toml.Unmarshal([]byte(readText(file)), &config); err != nil {
		return &obstacle{untrusted, file, file + " cannot be read: " + err.Error(), "Correct the file."}
	}
	if on := config.Features.Hooks; on != nil && !*on {
		return &obstacle{switchedOff, file, "features.hooks is false in " + file, "Remove that setting."}
	}
	if in.scope == Project {
		main, own := e.roots()
		trusted := false
		for dir, project := range config.Projects {
			trusted = trusted || project.TrustLevel == "trusted" && (sameFile(dir, main) || sameFile(dir, own))
		}
		if !trusted {
			return &obstacle{untrusted, file, "the project is not trusted in " + file, "Start codex in " + main + " and trust the project. " + in.setup.Afterwards}
		}
	}
	for key, state := range config.Hooks.State {
		switch path, ok := strings.CutSuffix(key, fmt.Sprintf(":pre_tool_use:%d:%d", in.Entry, in.Handler)); {
		case !ok || !sameFile(path, in.file.Path):
		case state.Enabled != nil && !*state.Enabled:
			return &obstacle{switchedOff, file, "it is disabled under hooks.state in " + file, "Start codex, type /hooks and enable the wtguard hook."}
		case state.TrustedHash != "" && trustIsStale(in, state.TrustedHash):
			return &obstacle{untrusted, file, "it has changed since it was trusted", "Start codex, type /hooks and trust the wtguard hook again."}
		case state.TrustedHash != "":
			return nil
		}
	}
	return &obstacle{untrusted, file, "it has not been trusted", "Start codex, type /hooks and trust the wtguard hook."}
}

// trustIsStale reports whether Codex trusted another definition than the present one.
//
// The hash is not documented, so it is computed only for an entry as install
// writes it, and a call since the file last changed outweighs it.
func trustIsStale(in installation, trusted string) bool {
	info, err := os.Stat(in.file.Path)
	var handler map[string]any
	if err != nil || in.lastCall.After(info.ModTime()) || !in.isStandard() || !in.file.Get(in.Keys, &handler) {
		return false
	}
	handler["async"] = false
	current := codexHash(handler)
	delete(handler, "onFailure") // Older versions do not know it.
	return trusted != current && trusted != codexHash(handler)
}

// codexHash returns a handler's identity as Codex 0.177 computes it: from compact JSON with sorted keys.
func codexHash(handler map[string]any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{"event_name": "pre_tool_use", "hooks": []any{handler}}) // It was decoded from JSON.
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.TrimSuffix(text.String(), "\n"))))
}
