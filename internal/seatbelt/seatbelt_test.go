package seatbelt

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/policy"
)

var update = flag.Bool("update", false, "rewrite the profiles in testdata")

// The test binary doubles as sandbox-exec.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "-p" {
		syscall.Exit(evaluate(os.Args[1:])) // The race detector would make os.Exit wait a second.
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// enforcing returns the real launcher on macOS, and the evaluator elsewhere.
func enforcing(t *testing.T) Launcher {
	if runtime.GOOS == "darwin" {
		return System
	}
	if err := exec.Command("strace", "-z", "true").Run(); err != nil {
		t.Skip("strace does not work here: ", err)
	}
	return Launcher(must(os.Executable()))
}

// script returns a launcher that runs code, with the program in "$@".
func script(t *testing.T, code string) Launcher {
	name := filepath.Join(t.TempDir(), "launcher")
	text := "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done; shift\n" + code + "\n"
	// A file that this process has open for writing could not be run by a parallel test's child.
	must(exec.Command("sh", "-c", `printf %s "$1" > "$0" && chmod +x "$0"`, name, text).Output())
	return Launcher(name)
}

const passThrough = `exec "$@"`

type world struct {
	*fixture.Repo
	start string
}

// newWorld runs setup in the fixture, for an agent that starts in start.
func newWorld(t *testing.T, start, setup string) world {
	t.Parallel()
	repo := must(fixture.Build(t.TempDir()))
	must(repo.Bash("set -e\n" + repo.Fill(setup)))
	return world{repo, repo.Fill(start)}
}

func (w world) monitor(confine bool) *policy.Monitor {
	return must(must(policy.New(policy.Options{Worktree: w.start, Env: w.Env()})).Monitor(confine))
}

func (w world) run(l Launcher, confine bool, code string) (status int, output string, err error) {
	var out strings.Builder
	cmd := exec.Command("sh", "-ec", w.Fill(code))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.start, w.Env(), &out, &out
	status, changes, err := l.Run(Job{Cmd: cmd, Roots: []string{w.start}, Monitor: w.monitor(confine)})
	for _, f := range changes {
		out.WriteString(f.Message + "\n")
	}
	return status, out.String(), err
}

// judge checks lines of the form "allow|deny OPERATION PATH" with the evaluator.
func (w world) judge(t *testing.T, confine bool, table string) {
	t.Helper()
	e := newEvaluator(must(w.monitor(confine).SeatbeltOptions()))
	ops := map[string]string{
		"write": "file-write-data", "create": "file-write-create", "symlink": "file-write-create",
		"move": "file-write-unlink", "link": "file-link", "read": "file-read-data",
	}
	for line := range strings.Lines(strings.TrimSpace(table)) {
		words := strings.Fields(line)
		for _, name := range words[2:] {
			if e.allows(access{ops[words[1]], w.Fill(name), words[1] == "symlink"}) != (words[0] == "allow") {
				t.Errorf("the profile does not %s: %s %s", words[0], words[1], name)
			}
		}
	}
}

const bareSetup = `git clone -q --bare @MAIN@ @ROOT@/app.git; cd @ROOT@/app.git
	git remote set-url origin @ROOT@/origin.git; git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'
	for name in main feat other; do git worktree add -q ../app/$name $name; done`

var layouts = []struct{ name, start, setup, git, others string }{
	{"nested", "@WT@", "", "@MAIN@/.git", "@MAIN@/README.md @SIB@/README.md @EXT@/README.md"},
	{"external", "@EXT@", "", "@MAIN@/.git", "@MAIN@/README.md @SIB@/README.md @WT@/README.md"},
	{"bare", "@ROOT@/app/feat", bareSetup, "@ROOT@/app.git", "@ROOT@/app/main/README.md @ROOT@/app/other/README.md"},
}

const everyday = `echo a > a; git add .; git commit -qm a; git switch -qc topic/two main
	echo b > b; git add b; git commit -qm b; git switch -q -; git rebase -q topic/two
	echo c >> a; git stash -q; git stash pop -q; git fetch -q --prune; git push -q -u origin HEAD
	git config "branch.$(git branch --show-current).remote" > /dev/null; git branch -qD topic/two`

// upstream gives a fetch something to get and something to prune.
const upstream = `
	git -C @ROOT@/origin.git branch new main; git update-ref refs/remotes/origin/gone main; git pack-refs --all`

func TestLayouts(t *testing.T) {
	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			w := newWorld(t, layout.start, layout.setup+upstream)
			table := strings.ReplaceAll(`
				deny write `+layout.others+` G/HEAD G/index G/logs/HEAD G/worktrees/other/HEAD @HOME@/.gitconfig
				deny create G/hooks/pre-commit G/refs/heads/main G/refs/heads/other.lock G/logs/refs/heads/main
				deny create G/shallow G/config.worktree G/refs/bisect/bad `+layout.start+`/.mcp.json
				deny move G G/refs G/refs/heads G/objects G/worktrees @ROOT@ `+layout.start+`/.git
				deny link `+layout.others+`
				deny symlink `+layout.start+`/.claude
				allow read `+layout.others+`
				allow create @TMP@/x G/refs/heads/main2 G/worktrees/new `+layout.start+`/.claude`, " G", " "+layout.git)
			w.judge(t, false, table+"\nallow create @ROOT@/repo-notes/x @HOME@/x")
			w.judge(t, true, table+"\ndeny create @ROOT@/repo-notes/x @HOME@/x")

			l := enforcing(t)
			if status, out, err := w.run(l, false, everyday); status != 0 || out != "" || err != nil {
				t.Errorf("everyday work: status %d, %v\n%s", status, err, out)
			}
			for _, code := range []string{
				"git update-ref refs/heads/other HEAD", "touch " + layout.others, ": > " + layout.git + "/hooks/x",
			} {
				if status, _, err := w.run(l, false, code); status == 0 || err != nil {
					t.Errorf("%s: status %d, %v", code, status, err)
				}
			}
		})
	}
}

func userConfig(text string) string {
	return "mkdir -p ~/.config/wtguard; echo '" + text + "' > ~/.config/wtguard/config.toml\n"
}

func TestAgentsAndSettings(t *testing.T) {
	for _, c := range []struct {
		name, start, setup, work, table string
		confine                         bool
	}{{
		name: "contained", start: "@MAIN@", setup: userConfig(`main_agent = "contained"`),
		work: `git commit -qam work; git config user.name A; git switch -qc topic; git stash pop -q; git fetch -q
			git worktree add -q .worktrees/new`,
		table: `allow create @MAIN@/x @MAIN@/.git/hooks/x @MAIN@/.git/refs/heads/main.lock @MAIN@/.git/refs/bisect/bad
			deny create @SIB@/x @EXT@/x @MAIN@/.git/refs/heads/other.lock @MAIN@/.git/worktrees/ext/x
			deny move @MAIN@/.git @MAIN@/.claude/worktrees @MAIN@/.git/objects @HOME@/.config/wtguard/config.toml`,
	}, {
		name: "worktree-first", start: "@MAIN@", setup: userConfig(`main_agent = "worktree-first"`),
		work: `git fetch -q; git worktree add -q .worktrees/new; git -C .worktrees/new commit -qm x --allow-empty`,
		table: `deny create @MAIN@/x @MAIN@/.git/index.lock @MAIN@/.git/HEAD.lock @MAIN@/.git/refs/heads/main.lock
			deny create @SIB@/x @MAIN@/.git/hooks/x @MAIN@/.claude/settings.json @MAIN@/.claude/x`,
	}, {
		name: "task folder", start: "@ROOT@/task", confine: true,
		setup: `cd @ROOT@; git clone -q repo web; git -C web worktree add -q ../task/web
			git -C repo worktree add -q ../task/api; git -C repo worktree add -q ../task/api2`,
		work: `: > notes; for dir in api api2 web; do cp notes $dir; git -C $dir add .; git -C $dir commit -qm x; done`,
		table: `deny create @MAIN@/x @ROOT@/web/x @ROOT@/web/.git/refs/heads/main.lock @HOME@/x @ROOT@/task/.mcp.json
			deny move @ROOT@/task @ROOT@/task/web @ROOT@/task/api2/.git`,
	}, {
		name: "lists", start: "@WT@", confine: true, work: `git commit -qm x --allow-empty`,
		setup: "mkdir -p ~/keys/ssh; ln -s keys/ssh ~/.ssh\n" + userConfig(`deny_read = ["~/.ssh", "**/*.pem"]
			protect = ["**/*.lock", "docs/*.md"]
			allow_write = ["~", ".claude", ".mcp.json", "*.log"]`),
		table: `deny read @HOME@/keys/ssh/id @WT@/a/b.pem @MAIN@/b.pem
			deny move @HOME@/keys @HOME@/.ssh @WT@/b.pem @WT@/docs
			deny link @WT@/b.pem
			allow read @WT@/b.pem.txt @TMP@/b.pem
			allow move @WT@/src
			deny write @WT@/a/yarn.lock @WT@/docs/guide.md @HOME@/.bashrc @SIB@/README.md @MAIN@/src/a.log
			deny write @WT@/.claude/settings.json @HOME@/.config/wtguard/config.toml
			allow write @HOME@/x @WT@/.mcp.json @MAIN@/.claude/notes @MAIN@/a.log @SIB@/a.log`,
	}, {
		name: "levels", start: "@WT@", work: `: > @MAIN@/x`, setup: userConfig("[rules]\noutside-write = \"warn\""),
		table: `deny write @WT@/.git @MAIN@/.git/refs/heads/main @MAIN@/.git/hooks/x`,
	}} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.start, c.setup)
			w.judge(t, c.confine, c.table)
			if status, out, err := w.run(enforcing(t), c.confine, c.work); status != 0 || err != nil {
				t.Errorf("status %d, %v\n%s", status, err, out)
			}
		})
	}
}

// systemFilter matches a filter for a path outside the fixture, which differs from one machine to the next.
const systemFilter = `(\(require-any \(literal "/[^"]+"\) \(subpath "[^"]+"\)\)|\(literal "/[^"]+"\))`

// The golden files have each parameter's value in its place.
func TestGoldenProfiles(t *testing.T) {
	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			w := newWorld(t, layout.start, layout.setup)
			options := must(w.monitor(layout.name == "external").SeatbeltOptions())
			params := newEvaluator(options).params
			text := regexp.MustCompile(`\(param "\w+"\)`).ReplaceAllStringFunc(options[1], func(param string) string {
				return `"` + strings.Replace(params[strings.Split(param, `"`)[1]], w.Root, "ROOT", 1) + `"`
			})
			text = regexp.MustCompile(`\n +`+systemFilter).ReplaceAllString(text, "")
			name := filepath.Join("testdata", layout.name+".sb")
			if *update {
				must(0, os.WriteFile(name, []byte(text), 0o644))
			}
			if text != string(must(os.ReadFile(name))) {
				t.Errorf("the profile differs from %s, which -update rewrites:\n%s", name, text)
			}
		})
	}
}

func TestComparison(t *testing.T) {
	w, l := newWorld(t, "@WT@", "git pack-refs --all"), script(t, passThrough)
	for _, c := range [][2]string{
		{`git push -q -u origin feat; git remote add up x; echo x >> README.md; git stash -q; git stash drop -q`, ""},
		{`git -C @SIB@ commit -qam theirs`, ""},
		{`git config core.hooksPath x`, "core.hookspath is different"},
		{`git config --unset branch.main.remote`, "branch.main.remote is different"},
		{`git stash drop -q`, "git stash store "},
		{`cd @MAIN@/.git; grep -v heads/ext packed-refs > new; mv new packed-refs`, "refs/heads/ext, which another"},
	} {
		status, out, err := w.run(l, false, c[0])
		if status != 0 || err != nil || !strings.Contains(out, c[1]) || strings.Count(out, "\n") != min(len(c[1]), 1) {
			t.Errorf("%s: status %d, %v, output %q, want %q", c[0], status, err, out, c[1])
		}
	}
}

func TestStatuses(t *testing.T) {
	w, l := newWorld(t, "@WT@", ""), script(t, passThrough)
	for code, want := range map[string]int{
		"exit 3": 3, "exit 71": 71, "kill -9 $$": 137, `test "$(git config maintenance.auto)" = 0`: 0,
	} {
		if status, _, err := w.run(l, false, code); status != want || err != nil {
			t.Errorf("%s: status %d, %v", code, status, err)
		}
	}
	refusing := script(t, "echo no nesting >&2; exit 71")
	if _, _, err := w.run(refusing, false, "true"); err == nil || !strings.Contains(err.Error(), "no nesting") {
		t.Errorf("a sandbox that did not start gave %v", err)
	}
	claim := []string{rootsVariable + "=/a\n/b"}
	if l.Enclosing(claim) != nil || refusing.Enclosing(nil) != nil || len(refusing.Enclosing(claim)) != 2 {
		t.Error("being confined must take both the variable and the kernel's refusal")
	}
	env := must(withoutMaintenance([]string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b"}))
	if !slices.Contains(env, "GIT_CONFIG_COUNT=3") || !slices.Contains(env, "GIT_CONFIG_KEY_1=gc.auto") {
		t.Errorf("the caller's settings are not kept: %q", env)
	}
}

func TestProof(t *testing.T) {
	t.Parallel()
	store, binary := state.Dir(t.TempDir()), string(script(t, ""))
	fails := func(l Launcher, system, want string) {
		t.Helper()
		if err := l.Ready(store, binary, system); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	useless := script(t, passThrough)
	fails(useless, "1", "did not stop a write in the main checkout")
	fails(script(t, `test "$3" = :`), "1", "a commit does not work")
	must(0, enforcing(t).Ready(store, binary, "1"))
	must(0, useless.Ready(store, binary, "1")) // The stored proof serves.
	fails("/missing", "2", "cannot apply a profile")
	must(0, os.WriteFile(binary, []byte("another build"), 0o755))
	fails("/missing", "1", "cannot apply a profile")
}
