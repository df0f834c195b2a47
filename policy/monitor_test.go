package policy_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/policy"
)

var fileOps = map[string]policy.FileOp{
	"read": policy.OpRead, "write": policy.OpWrite, "create": policy.OpCreate, "append": policy.OpAppend,
	"metadata": policy.OpMetadata, "mkdir": policy.OpMakeDir, "symlink": policy.OpMakeLink,
	"hardlink": policy.OpHardLink, "remove": policy.OpRemove, "rmdir": policy.OpRemoveDir,
	"rename": policy.OpRename, "replace": policy.OpReplace, "movetree": policy.OpRenameTree,
}

// A process is a [policy.Caller] whose first argument is its executable.
type process []string

func (p process) Program() (string, []string) { return p[0], p }

// A watch is a monitor and the repository that it watches.
type watch struct {
	*policy.Monitor
	t    *testing.T
	repo *fixture.Repo
}

func newWatch(t *testing.T, config, setup string, confine bool) watch {
	t.Helper()
	w := watch{t: t, repo: newRepo(t)}
	configs{user: config}.write(t, w.repo)
	w.bash(setup)
	guard, err := policy.New(policy.Options{Worktree: w.repo.Own, Env: w.repo.Env(), Executable: w.fill("~/wtguard")})
	if err != nil {
		t.Fatal(err)
	}
	if w.Monitor, err = guard.Monitor(confine); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w watch) fill(text string) string {
	return w.repo.Fill(strings.NewReplacer("@GIT@", "@MAIN@/.git", "~", "@HOME@").Replace(text))
}

func (w watch) bash(script string) string {
	w.t.Helper()
	output, err := w.repo.Bash(w.fill(script))
	if err != nil {
		w.t.Fatal(err)
	}
	return output
}

// access parses "OP [FROM] PATH", then " by COMMAND" or " < SCRIPT", whose output is the content.
func (w watch) access(text string) policy.Access {
	w.t.Helper()
	text, script, hasContent := strings.Cut(text, " < ")
	text, command, hasCaller := strings.Cut(w.fill(text), " by ")
	words := strings.Fields(text)
	op, ok := fileOps[words[0]]
	if !ok {
		w.t.Fatalf("unknown operation in %q", text)
	}
	a := policy.Access{Op: op, Path: words[len(words)-1]}
	if len(words) == 3 {
		a.From = words[1]
	}
	if hasCaller {
		a.Caller = process(strings.Fields(command))
	}
	if hasContent {
		a.Content = []byte(w.bash(script))
	}
	return a
}

// expect checks that the rule refuses each access, or with no rule that each passes in silence.
func (w watch) expect(want policy.Rule, accesses ...string) {
	w.t.Helper()
	for _, text := range accesses {
		if f, allowed := w.Check(w.access(text)); f.Rule != want || allowed != (want == "") {
			w.t.Errorf("%s: want %q, got allowed = %t with %+v", text, want, allowed, f)
		}
	}
}

var monitoredAccesses = []struct {
	name, config, setup string
	confine             bool
	accesses            map[policy.Rule][]string
}{{
	name:  "files",
	setup: "mkdir -p .vscode tree/.claude planted; touch .vscode/tasks.json planted/settings.json",
	accesses: map[policy.Rule][]string{
		"": {
			"write @WT@/README.md", "create @WT@/new", "remove @WT@/README.md", "metadata @WT@/src", "write /dev/null",
			"symlink @WT@/link", "rename @WT@/README.md @TMP@/x", "movetree @WT@/src @WT@/lib", "mkdir @ROOT@/new",
			"write @ROOT@/repo-notes/x", "read @MAIN@/.env", "mkdir @WT@/.claude", "movetree @WT@/src @WT@/.claude",
			"mkdir @MAIN@/.worktrees by git worktree add", "mkdir @MAIN@/.claude/worktrees/try by git worktree add",
			"create @WT@/.mcp.json by git checkout", "mkdir @WT@/.github/hooks by git checkout",
			"write ~/.claude.json", "mkdir ~/.claude/session-env", "write ~/.claude/p/subagents/a.meta.json",
			"write ~/.local/state/wtguard/log.jsonl by ~/wtguard hook",
			"write ~/.local/state/wtguard/x by ~/wtguard audit --pre-commit",
		},
		policy.OutsideWrite: {
			"write @MAIN@/README.md", "create @SIB@/new", "metadata @EXT@", "rmdir @EXT@", "remove @EXT@/.git",
			"rename @MAIN@/README.md @WT@/x", "rename @WT@/README.md @MAIN@/x", "hardlink @MAIN@/README.md @WT@/x",
			"movetree @ROOT@/trees @ROOT@/moved", "mkdir @MAIN@/.claude/worktrees/try",
			"mkdir @MAIN@/try by git worktree add",
		},
		policy.TrustedFile: {
			"write @WT@/.git", "remove @WT@/.git by git clean", "create @WT@/.mcp.json", "create @WT@/.MCP.json",
			"mkdir @WT@/.mcp.json", "append ~/.bashrc by git log", "write ~/.codex/config.toml", "write ~/wtguard",
			"symlink ~/.config", "movetree @WT@/.vscode @WT@/old", "movetree @WT@/planted @WT@/.claude",
			"movetree @WT@/tree ~/.local", "write ~/.local/state/wtguard/x by ~/wtguard allow",
			"write ~/.local/state/wtguard/x by @WT@/wtguard hook", "write ~/.config/wtguard/x by ~/wtguard hook",
		},
	},
}, {
	name: "what is protected in a folder of the worktree",
	setup: "mkdir -p src/deep rc; touch rc/bashrc; ln -sf @WT@/rc/bashrc ~/.bashrc; " +
		"git worktree add -q --detach src/deep/nested",
	accesses: map[policy.Rule][]string{
		"":                  {"create @WT@/src/a", "create @WT@/src/deep/a", "create @WT@/rc/a"},
		policy.OutsideWrite: {"create @WT@/src/deep/nested/a", "rmdir @WT@/src/deep/nested"},
		policy.TrustedFile:  {"write @WT@/rc/bashrc"},
	},
}, {
	name:   "worktreeinclude",
	config: `deny_read = ["*.pem"]`,
	setup:  "cd @MAIN@; echo '*.pem' >> .gitignore; touch key.pem; printf '.env\\n*.pem\\n' > .worktreeinclude",
	accesses: map[policy.Rule][]string{
		"":                  {"read @MAIN@/.env", "symlink @WT@/.env"},
		policy.DeniedRead:   {"read @MAIN@/key.pem"},
		policy.OutsideWrite: {"append @MAIN@/.env", "hardlink @MAIN@/.env @WT@/.env", "write @MAIN@/.worktreeinclude"},
		policy.TrustedFile:  {"create ~/.config/git/ignore"},
	},
}, {
	name:  "shared git directory",
	setup: "git worktree add -q --detach @TMP@/gone; rm -r @TMP@/gone",
	accesses: map[policy.Rule][]string{
		"": {
			"create @GIT@/objects/ab/cd", "create @GIT@/config.lock", "create @GIT@/refs/heads/main.lock",
			"replace @GIT@/refs/heads/feat < git rev-parse main", "create @GIT@/refs/tags/v9", "create @GIT@/gc.pid",
			"append @GIT@/logs/refs/heads/feat", "mkdir @GIT@/refs/heads/team", "rmdir @GIT@/refs/heads/team",
			"write @GIT@/worktrees/feat/index", "mkdir @GIT@/worktrees/try", "remove @GIT@/worktrees/gone/HEAD",
			"write @GIT@/worktrees/feat/gitdir by git worktree repair", "append @GIT@/logs/refs/stash",
			"replace @GIT@/refs/heads/main < git rev-parse main",
			"replace @GIT@/logs/HEAD < tail -1 @GIT@/logs/HEAD",
			"replace @GIT@/logs/refs/stash < cat @GIT@/logs/refs/stash",
			"replace @GIT@/worktrees/feat/HEAD < echo ref: refs/heads/new",
			"replace @GIT@/worktrees/feat/HEAD < git rev-parse main",
			"replace @GIT@/packed-refs < git show-ref",
			`replace @GIT@/config < cat @GIT@/config; printf '[branch "feat"]\nremote = x\n[remote "up"]\nurl = x\n'`,
		},
		policy.OutsideWrite: {
			"write @GIT@/index", "write @GIT@/HEAD", "remove @GIT@/worktrees/ext/HEAD", "symlink @GIT@/refs/heads/x",
			"remove @GIT@/config.lock", "movetree @GIT@/refs/heads @GIT@/refs/old", "rmdir @GIT@/refs",
		},
		policy.SharedState: {
			"write @GIT@/config", "create @GIT@/hooks/pre-push", "remove @GIT@/refs/heads/ext",
			"metadata @GIT@/refs/heads", "create @GIT@/refs/bisect/bad", "remove @GIT@/logs/refs/stash",
			"replace @GIT@/refs/heads/main < git rev-parse feat",
			"replace @GIT@/logs/HEAD < echo 0 1 forged",
			"replace @GIT@/logs/refs/stash < true",
			"replace @GIT@/refs/stash < git rev-parse feat",
			"replace @GIT@/worktrees/feat/HEAD < echo ref: refs/heads/main",
			"replace @GIT@/packed-refs < echo $(git rev-parse feat) refs/heads/main",
			"replace @GIT@/packed-refs < git show-ref | sort -rk2",
			`replace @GIT@/config < cat @GIT@/config; printf '[user]\nname = x\n'`,
			`replace @GIT@/config < cat @GIT@/config; printf '[branch "main"]\nremote = x\n'`,
			`replace @GIT@/config < cat @GIT@/config; printf '[remote "origin"]\nurl = x\n'`,
			"replace @GIT@/config < echo [",
		},
		policy.TrustedFile: {
			"write @GIT@/worktrees/feat/commondir", "write @GIT@/worktrees/feat/gitdir",
			"replace @GIT@/worktrees/feat/HEAD < echo x",
		},
	},
}, {
	name: "confined", config: "allow_write = ['~/cache']", confine: true,
	accesses: map[policy.Rule][]string{
		"":                  {"create @WT@/x", "create @TMP@/x", "create ~/cache/x", "create @GIT@/objects/ab/cd"},
		policy.OutsideWrite: {"create ~/x", "mkdir @ROOT@/new"},
	},
}, {
	name: "lists",
	config: `deny_read = ["conf/key"]
		protect = ["out/sub/keep"]
		allow_write = ["out", "~", "@EXT@"]
		coordinators = ["@TMP@/lead*"]`,
	setup: "mkdir -p conf @MAIN@/out/sub; touch conf/key @MAIN@/out/sub/keep",
	accesses: map[policy.Rule][]string{
		"": {
			"read @WT@/README.md", "write @WT@/conf/key", "create @MAIN@/out/x", "create @EXT@/x", "mkdir @TMP@/led",
			"movetree @MAIN@/out/a @MAIN@/out/b", "movetree ~/a ~/b",
		},
		policy.DeniedRead: {
			"read @WT@/conf/key", "read @WT@/conf/key @TMP@/target", "hardlink @WT@/conf/key @WT@/x",
			"movetree @WT@/conf @WT@/x",
		},
		policy.OutsideWrite: {
			"write @WT@/out/sub/keep", "movetree @MAIN@/out/sub @MAIN@/out/x", "movetree @ROOT@/trees @ROOT@/x",
		},
		policy.TrustedFile: {
			"write ~/.bashrc", "movetree ~/.config ~/old", "mkdir @TMP@/lead by git worktree add",
			"movetree @TMP@/x @TMP@/leader",
		},
	},
}, {
	name: "directories that move",
	config: `deny_read = ["**/*.pem", "**/live/*.key"]
		protect = ["**/*.lock", "out/keep"]`,
	setup: `mkdir -p plain/sub certs/sub keys/live locks/sub new; ln -s locks link
		touch plain/sub/a certs/sub/a.pem keys/live/a.key locks/sub/a.lock new/keep`,
	accesses: map[policy.Rule][]string{
		"": {
			"movetree @WT@/plain @WT@/x", "movetree @WT@/plain @TMP@/x", "movetree @WT@/plain @WT@/out",
			"movetree @WT@/certs @WT@/src/x", "movetree @WT@/keys @WT@/x", "movetree @WT@/link @WT@/x",
			"movetree @WT@/new @WT@/x",
		},
		policy.DeniedRead:   {"movetree @WT@/certs @TMP@/x", "movetree @WT@/keys/live @WT@/keys/old"},
		policy.OutsideWrite: {"movetree @WT@/locks @TMP@/x", "movetree @WT@/new @WT@/out"},
	},
}, {
	name: "rules off", config: "[rules]\noutside-write = 'off'\ntrusted-file = 'off'",
	accesses: map[policy.Rule][]string{
		"":                 {"write @MAIN@/README.md", "write ~/.bashrc"},
		policy.TrustedFile: {"write @WT@/.git", "create @MAIN@/.wtguard.toml", "movetree ~/.config ~/old"},
		policy.SharedState: {"write @GIT@/config"},
	},
}, {
	name: "a warning hides no refusal", config: "protect = ['@MAIN@/.git/hooks']\nrules.outside-write = 'warn'",
	accesses: map[policy.Rule][]string{policy.SharedState: {"create @GIT@/hooks/pre-push"}},
}}

func TestMonitor(t *testing.T) {
	for _, test := range monitoredAccesses {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			w := newWatch(t, test.config, test.setup, test.confine)
			for want, accesses := range test.accesses {
				w.expect(want, accesses...)
			}
			if want := test.accesses[policy.DeniedRead] != nil; w.WatchesReads() != want {
				t.Errorf("WatchesReads is not %t", want)
			}
		})
	}
}

func TestMonitorWarns(t *testing.T) {
	w := newWatch(t, "rules.outside-write = 'warn'", "", false)
	if f, allowed := w.Check(w.access("write @MAIN@/README.md")); !allowed || f.Rule != policy.OutsideWrite {
		t.Errorf("allowed = %t with %+v", allowed, f)
	}
}

func TestMonitorRemembersWhatProgramsMade(t *testing.T) {
	w := newWatch(t, "", "", false)
	record := func(text string) { a := w.access(text); w.Record(a.Op, a.Path) }

	record("create @GIT@/config.lock")
	w.expect("", "remove @GIT@/config.lock")
	record("remove @GIT@/config.lock")
	w.expect(policy.OutsideWrite, "remove @GIT@/config.lock")

	w.bash("git worktree add -q -b mine @TMP@/mine; git worktree add -q -b theirs @TMP@/theirs")
	record("mkdir @GIT@/worktrees/mine")
	w.expect("", "create @TMP@/mine/x", "write @GIT@/worktrees/mine/index", "remove @GIT@/refs/heads/mine")
	w.expect(policy.OutsideWrite, "create @TMP@/theirs/x", "write @GIT@/worktrees/theirs/index")
	w.expect(policy.SharedState, "remove @GIT@/refs/heads/theirs")

	if err := os.Remove(w.fill("@WT@/.git")); err != nil {
		t.Fatal(err)
	}
	w.expect("", "write @WT@/.git")
	w.expect(policy.TrustedFile, "symlink @WT@/.git", "mkdir @WT@/.git")
}

func TestMonitorGuidesTheSandbox(t *testing.T) {
	w := newWatch(t, "", "", false)
	free, protected, err := w.Ground()
	if err != nil {
		t.Fatal(err)
	}
	for dir, isFree := range map[string]bool{
		"/": true, "@WT@": true, "@GIT@/objects": true, "@GIT@/worktrees/feat": true,
		"@MAIN@": false, "@SIB@": false, "@EXT@": false, "~/.config/wtguard": false, "~/.local/state/wtguard": false,
	} {
		if slices.Contains(free, w.fill(dir)) != isFree || slices.Contains(protected, w.fill(dir)) == isFree {
			t.Errorf("%s: want free = %t in %q and %q", dir, isFree, free, protected)
		}
	}
	for name, want := range map[string]bool{
		"config": true, "packed-refs": true, "refs/heads/main": true, "refs/stash": true, "worktrees/feat/HEAD": true,
		"refs/heads/feat": false, "refs/tags/v9": false, "objects/ab/cd": false, "worktrees/feat/index": false,
	} {
		if w.JudgesContent(w.fill("@GIT@/"+name)) != want {
			t.Errorf("JudgesContent(%s) is not %t", name, want)
		}
	}
}

func TestNoMonitorForTheMainCheckout(t *testing.T) {
	guard, err := policy.New(policy.Options{Worktree: newRepo(t).Main})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := guard.Monitor(false); err == nil || !strings.Contains(err.Error(), "not a linked worktree") {
		t.Errorf("error: %v", err)
	}
}
