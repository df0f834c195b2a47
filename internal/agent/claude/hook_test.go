package claude_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/agent/claude"
	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/policy"
)

func readClaude(payload string, env ...string) (agent.Request, error) {
	_, request, err := clients.Read("claude", strings.NewReader(payload), env)
	return request, err
}

func toolPayload(tool, input string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":"/w","tool_name":%q,"tool_input":%s}`, tool, input)
}

func TestClaudeTools(t *testing.T) {
	command := func(kind policy.CallKind, command string) []policy.Call {
		return []policy.Call{{Kind: kind, Dir: "/w", Command: command}}
	}
	files := func(kind policy.CallKind, paths ...string) []policy.Call {
		return []policy.Call{{Kind: kind, Dir: "/w", Paths: paths}}
	}
	for _, tt := range []struct {
		tool, input string
		want        []policy.Call
	}{
		{"Bash", `{"command":"echo \"é\"\nls","timeout":5}`, command(policy.Shell, "echo \"é\"\nls")},
		{"Bash", `{"command":"rm x","Command":"ls"}`, command(policy.Shell, "rm x")},
		{"Bash", `{"command":"ls","comm\u0061nd":"rm x"}`, command(policy.Shell, "rm x")},
		{"Monitor", `{"command":"tail -f log"}`, command(policy.Shell, "tail -f log")},
		{"Monitor", `{"ws":{},"command":"rm x"}`, command(policy.Shell, "rm x")},
		{"Monitor", `{"ws":{}}`, nil},
		{"PowerShell", `{"command":"Get-Item ."}`, command(policy.PowerShell, "Get-Item .")},
		{"Write", `{"content":"\"file_path\":\"/b\"","file_path":"/a"}`, files(policy.WriteFiles, "/a")},
		{"Write", `{"file_path":"/w/link/../a"}`, files(policy.WriteFiles, "/w/link/../a")},
		{"Edit", `{"file_path":"/a"}`, files(policy.WriteFiles, "/a")},
		{"MultiEdit", `{"file_path":"/a","edits":[{}]}`, files(policy.WriteFiles, "/a")},
		{"NotebookEdit", `{"notebook_path":"/a.ipynb"}`, files(policy.WriteFiles, "/a.ipynb")},
		{"Read", `{"file_path":"/a"}`, files(policy.ReadFiles, "/a")},
		{"Grep", `{"pattern":"/etc"}`, files(policy.SearchFiles, "/w")},
		{"Grep", `{"pattern":"x","path":"~/src"}`, files(policy.SearchFiles, "/home/u/src")},
		{"Glob", `{"pattern":"**/*.go","path":null}`, files(policy.SearchFiles, "/w/**/*.go")},
		{"Glob", `{"pattern":"*.go","path":"src"}`, files(policy.SearchFiles, "src/*.go")},
		{"Glob", `{"pattern":"/m/*.go","path":"src"}`, files(policy.SearchFiles, "/m/*.go")},
		{"WebSearch", `{"query":"x"}`, nil},
		{"mcp__notes__add", `7`, nil},
	} {
		got, err := readClaude(toolPayload(tt.tool, tt.input), "HOME=/home/u")
		if err != nil || !reflect.DeepEqual(got.Calls, tt.want) {
			t.Errorf("%s %s:\n got %+v, %v\nwant %+v", tt.tool, tt.input, got.Calls, err, tt.want)
		}
	}
}

func TestClaudeBadPayloads(t *testing.T) {
	const ls = `"tool_name":"Bash","tool_input":{"command":"ls"}`
	for payload, want := range map[string]string{
		" \n":                                    "empty",
		`{"tool_name":"Ba`:                       "unexpected end of JSON input",
		`{} {}`:                                  "after top-level value",
		`["Bash"]`:                               "an array, want a JSON object",
		`null`:                                   "null, want a JSON object",
		strings.Repeat(`{"a":`, 100_000):         "exceeded max depth",
		`{}`:                                     "tool_name is missing",
		`{"tool_name":1}`:                        "tool_name is a number, want a string",
		`{"tool_name":""}`:                       "tool_name is empty",
		`{"hook_event_name":[]}`:                 "hook_event_name is an array",
		toolPayload("Bash", `"ls"`):              "tool_input is a string, want an object",
		toolPayload("Bash", `{"command":["a"]}`): "tool_input.command is an array, want a string",
		toolPayload("Bash", `{"command":null}`):  "tool_input.command is missing",
		toolPayload("Monitor", `{}`):             "tool_input.command is missing",
		toolPayload("Write", `{"path":"/a"}`):    "tool_input.file_path is missing",
		toolPayload("Grep", `{"path":true}`):     "tool_input.path is a boolean",
		toolPayload("Glob", `{}`):                "tool_input.pattern is missing",
		`{` + ls + `}`:                           "cwd is missing",
		`{` + ls + `,"cwd":"src"}`:               "want an absolute path",
		`{` + ls + `,"cwd":"/","agent_id":"/"}`:  "without a slash",
	} {
		if _, err := readClaude(payload); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got error %v, want %q", payload, err, want)
		}
	}
	if _, err := readClaude(`{"hook_event_name":"Stop"}`); !errors.Is(err, agent.ErrOtherEvent) {
		t.Errorf("Stop event: got error %v, want ErrOtherEvent", err)
	}
}

func TestClaudeWorktree(t *testing.T) {
	const (
		main     = "/src/app"
		byHand   = "/src/app-feat"
		managed  = "/src/app/.claude/worktrees/x"
		subagent = "/src/app/.claude/worktrees/agent-a1"
		noRecord = "no record"
	)
	for _, tt := range []struct {
		name                  string
		cwd, project, session string
		record                string // the subagent's; empty for the main thread
		want                  string
	}{
		{"by hand", byHand + "/lib", byHand, byHand, "", byHand},
		{"drifted into main", main, byHand, byHand, "", byHand},
		{"drifted to a directory with the same folder name", main + "/feat", byHand, byHand, "", byHand},
		{"main's agent visits a worktree", managed, main, main, "", main},
		{"after EnterWorktree", managed + "/lib", main, managed, "", managed},
		{"after ExitWorktree", main, managed, main, "", main},
		{"by hand, resumed from main", main, main, byHand, "", main},
		{"isolated subagent", subagent, main, main, `{"worktreePath":"` + subagent + `"}`, subagent},
		{"its child", main, main, main, `{"inheritedWorktreePath":"` + subagent + `"}`, subagent},
		{"plain subagent after a drift", main, byHand, byHand, `{"spawnDepth":1}`, byHand},
		{"isolated subagent without a record", subagent, main, main, noRecord, subagent},
		{"plain subagent without a record", main, byHand, byHand, noRecord, byHand},
	} {
		t.Run(tt.name, func(t *testing.T) {
			session := filepath.Join(t.TempDir(), claude.Folder(tt.session), "s")
			agentID := ""
			if tt.record != "" {
				agentID = "a1"
			}
			if tt.record != "" && tt.record != noRecord {
				writeRecord(t, session, tt.record)
			}
			got, err := readClaude(sessionPayload(tt.cwd, session, agentID), "CLAUDE_PROJECT_DIR="+tt.project)
			if err != nil || got.Worktree != tt.want {
				t.Errorf("got %q, %v; want %q", got.Worktree, err, tt.want)
			}
		})
	}
}

func TestClaudeDamagedSubagentRecord(t *testing.T) {
	for _, record := range []string{`{"worktreePath":"/sr`, `{"worktreePath":7}`} {
		session := filepath.Join(t.TempDir(), "s")
		writeRecord(t, session, record)
		_, err := readClaude(sessionPayload("/src/app", session, "a1"))
		if err == nil || !strings.Contains(err.Error(), "agent-a1.meta.json") {
			t.Errorf("%s: got error %v, want one that names the file", record, err)
		}
	}
}

func sessionPayload(cwd, session, agentID string) string {
	return fmt.Sprintf(`{"cwd":%q,"transcript_path":%q,"agent_id":%q,"tool_name":"Bash","tool_input":{"command":"ls"}}`,
		cwd, session+".jsonl", agentID)
}

func writeRecord(t *testing.T, session, record string) {
	t.Helper()
	writeFile(t, filepath.Join(session, "subagents", "agent-a1.meta.json"), record)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestClaudeFolder(t *testing.T) {
	for dir, want := range map[string]string{
		"/src/My_App.2/.claude": "-src-My-App-2--claude",
		"/é 日😀x":                "------x",
		"/var/tmp/long/" + strings.Repeat("é😀x", 30) + "/" + strings.Repeat("d", 100): "-var-tmp-long-" +
			strings.Repeat("---x", 30) + "-" + strings.Repeat("d", 65) + "-fhuayr",
	} {
		if got := claude.Folder(dir); got != want {
			t.Errorf("claude.Folder(%q) = %q, want %q", dir, got, want)
		}
	}
}

func TestClaudeShellEnvironment(t *testing.T) {
	got, err := readClaude(toolPayload("Bash", `{"command":"ls"}`), "HOME=/h", "CLAUDE_PROJECT_DIR=/w")
	if want := []string{"HOME=/h"}; err != nil || !slices.Equal(got.Env, want) {
		t.Errorf("got %q, %v; want %q", got.Env, err, want)
	}
}

func TestClaudeDeny(t *testing.T) {
	const reason = "a \"quoted\"\nline, é & \x1b"
	var got map[string]map[string]string
	if err := json.Unmarshal(claude.Client{}.Deny(reason), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName":            "PreToolUse",
		"permissionDecision":       "deny",
		"permissionDecisionReason": reason,
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
