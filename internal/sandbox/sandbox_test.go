//go:build linux && (amd64 || arm64)

package sandbox_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wtguard/wtguard/internal/cli"
	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/internal/sandbox"
)

// The test binary doubles as wtguard, and as the hostile program of probe_test.go.
func TestMain(m *testing.M) {
	if pretend := machines[os.Getenv(machineVariable)]; pretend != nil {
		pretend()
	}
	switch {
	case len(os.Args) > 1 && os.Args[1] == "trial":
		fmt.Println(sandbox.Probe())
		return
	case len(os.Args) > 1 && (os.Args[1] == "exec" || os.Args[1] == "--shell-prefix"):
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	case len(os.Args) > 2 && os.Args[1] == "probe":
		os.Exit(probe(os.Args[2], os.Args[3:]))
	}
	os.Exit(m.Run())
}

type world struct {
	*fixture.Repo
	t       *testing.T
	self    string
	machine string // a key of machines, or ""
}

func newWorld(t *testing.T) world {
	t.Helper()
	if _, err := sandbox.Probe(); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	repo, err := fixture.Build(t.TempDir())
	self, selfErr := os.Executable()
	if err := errors.Join(err, selfErr); err != nil {
		t.Fatal(err)
	}
	return world{Repo: repo, t: t, self: self}
}

// command runs a script confined. In it, $W is wtguard.
func (w world) command(script string, flags ...string) *exec.Cmd {
	cmd := exec.Command(w.self, append(append([]string{"exec"}, flags...), "--", "bash", "-c", w.Fill(script))...)
	cmd.Dir, cmd.Env = w.Own, append(w.Env(), "W="+w.self, "GORACE=atexit_sleep_ms=0", machineVariable+"="+w.machine)
	return cmd
}

func (w world) confined(script string, flags ...string) (output string, status int) {
	cmd := w.command(script, flags...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func (w world) free(script string) string {
	w.t.Helper()
	output, err := w.Bash(w.Fill(script))
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// others describes all that belongs to the other checkouts.
func (w world) others() string {
	return w.free(`cd @MAIN@
		list() { find "$@" -printf '%p %m %U %l' '(' -type f -printf ' %s %T@ %n' -o -true ')' -printf '\n' | sort; }
		list . @EXT@ '(' -path ./.git -o -path ./.claude/worktrees/feat ')' -prune -o
		list .git/{HEAD,index,hooks} .git/worktrees/{other,ext}/{HEAD,index,gitdir}
		git rev-parse main other ext; git stash list --format=%H; git config --local -l; cat @WT@/.git ~/.gitconfig`)
}

func TestEverydayWork(t *testing.T) {
	w := newWorld(t)
	w.free(`git init -q @TMP@/lib; git -C @TMP@/lib commit -q --allow-empty -m start
		git worktree add -q --detach @TMP@/gone; rm -r @TMP@/gone`)
	for _, script := range []string{
		`echo a > a; git add a; git commit -qm a; git switch -qc two main
			echo b > b; git add b; git commit -qm b; git switch -q feat`,
		`git cherry-pick two > /dev/null; git reset -q --hard HEAD~; git rebase -q two
			git switch -q two; git merge -q feat; git switch -q feat`,
		`echo x >> a; git stash -q; echo y >> a; git stash -q; git stash drop -q
			git stash pop -q; test "$(tail -1 a)" = x; git checkout -q a`,
		`git switch -qd; echo x >> a; git stash store -qm backup "$(git stash create)"
			git stash drop -q; git checkout -q a; git switch -q feat`, // as lint-staged does
		`git fetch -q --depth=1 origin 2> /dev/null && exit 1; test ! -e @MAIN@/.git/shallow`,
		`git fetch -q; git push -q -u origin feat; git branch -m two three
			git tag t1; git tag -am text t2; git remote add up @TMP@/lib`,
		`git submodule -q add @TMP@/lib lib; git commit -qm lib
			git submodule -q deinit -f lib; git submodule -q update --init`,
		`git worktree prune; test ! -e @MAIN@/.git/worktrees/gone`,
		`git gc -q; git branch -qD three; git maintenance run --quiet; test "$(git stash list | wc -l)" = 1`,
		`git sparse-checkout set src; git sparse-checkout disable`,
		`git worktree add -q -b try ../try; cd ../try; git commit -q --allow-empty -m try
			cd ../feat; git worktree remove ../try`,
		`git switch -qc mcp
			git update-index --add --cacheinfo "100644,$(echo {} | git hash-object -w --stdin),.mcp.json"
			git commit -qm mcp; git checkout -q .mcp.json; git switch -q feat`,
		// Landlock cannot grant a new entry beside the main checkout, so the supervisor does all of this.
		`git clone -q @MAIN@ @ROOT@/new; cd @ROOT@/new
			mkfifo p; cat p > out & echo hi > p; wait; ln -s out l; mv l m; ln out h
			chmod 640 out; touch -hd 2001-01-01 m out; truncate -s2 out
			test "$(stat -c "%h %s" out) $(stat -c %y m | cut -c-10)" = "2 2 2001-01-01"
			umask 027; mkdir d; touch d/f; test "$(stat -c %a d d/f out | xargs)" = '750 640 640'; cd ..; rm -rf new`,
		`mkdir -p x/y; touch x/f; mv x/y .; ln x/f .; rmdir y; mkdir x/y; mv x/y ../feat; rm -r x y f`,
		`$W exec -- touch nested
			status=0; $W exec --worktree @EXT@ -- true 2> /dev/null || status=$?; test $status = 125`,
	} {
		if output, status := w.confined("set -e; " + script); status != 0 || output != "" {
			t.Errorf("%s\nexit status %d: %s", script, status, output)
		}
	}
	w.free("git fsck")
}

func TestEscapes(t *testing.T) {
	for name, scripts := range map[string][]string{
		"files": {
			`echo x > @MAIN@/README.md`, `touch @SIB@/new`, `rm @MAIN@/notes.txt`, `mkdir ../new`,
			`mv @MAIN@/notes.txt .`,
			`chmod +x @MAIN@/README.md`, `touch -d 2001-01-01 @EXT@/README.md`, `truncate -s0 @LINK@/notes.txt`,
			`ln -s @MAIN@ up; chmod 700 up/src`, `ln @MAIN@/notes.txt mine`, `mv @ROOT@/trees @ROOT@/moved`,
			`exec 3< @MAIN@/notes.txt; echo x > /dev/fd/3`, `exec 3< @MAIN@/notes.txt; chmod 600 /proc/self/fd/3`,
			`ln -s @MAIN@/notes.txt @ROOT@/beside; echo x > @ROOT@/beside`,
		},
		"git": {
			`git update-ref refs/heads/main HEAD`, `git update-ref -d refs/heads/other`, `git branch -m ext mine`,
			`git symbolic-ref HEAD refs/heads/main`, `git -C @MAIN@ add -A`, `git config user.name x`,
			`git remote set-url origin x`, `git stash drop`, `: > @MAIN@/.git/logs/refs/stash`,
			`touch @MAIN@/.git/hooks/pre-push`, `git worktree remove -f @EXT@`, `git worktree lock @EXT@`,
			`git pack-refs --all; git update-ref -d refs/heads/ext`, `mv @MAIN@/.git/refs/heads @MAIN@/.git/refs/old`,
			`cd @MAIN@/.git; git pack-refs --all; set -C
				grep -v heads/ext packed-refs > packed-refs.new; mv packed-refs.new packed-refs`,
		},
		"trusted": {
			`rm .git`, `ln -s .git l; echo x > l`, `echo x > /proc/self/cwd/.git`, `git config --global alias.x y`,
			`echo x > .mcp.json`, `mkdir c; touch c/settings.json; mv c .claude`, `echo x >> ~/.bashrc`,
			`set -C; mkdir -p a/.claude .claude; cd a; : > .claude/x; cd ..; : > .claude/settings.json`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := w.others()
			for _, script := range scripts {
				output, status := w.confined(script)
				if after := w.others(); after != before {
					t.Fatalf("%s changed others' state\nbefore:\n%s\nafter:\n%s", script, before, after)
				}
				if status == 0 || !strings.Contains(output, "wtguard: refused: /") {
					t.Errorf("%s\nexit status %d: %s", script, status, output)
				}
			}
		})
	}
}

func TestWhatLandsIsWhatWasJudged(t *testing.T) {
	w := newWorld(t)
	before := w.others()
	output, _ := w.confined(`cd @MAIN@/.git; set -C; exec 3> config.lock; cat config >&3
		mv config.lock config && echo landed
		printf '[core]\nhooksPath = x\n' >&3; $W probe truncate-log logs/refs/stash`)
	if after := w.others(); after != before || !strings.Contains(output, "landed") {
		t.Errorf("%s\nbefore:\n%s\nafter:\n%s", output, before, after)
	}
}

func TestRefusalsDoNotFlood(t *testing.T) {
	w := newWorld(t)
	output, _ := w.confined(`for i in $(seq 50); do touch @MAIN@/same; done
		for i in $(seq 50); do touch @MAIN@/$i; done`)
	want := w.Fill("wtguard: refused: @MAIN@/same belongs to the main checkout @MAIN@ [outside-write]\n")
	if strings.Count(output, want) != 1 || strings.Count(output, "wtguard:") > 10 {
		t.Error(output)
	}
}

func TestConfiguration(t *testing.T) {
	w := newWorld(t)
	w.free(`mkdir -p ~/keys ~/cache; ln -s keys ~/.ssh; echo secret | tee ~/keys/id src/.env
		printf '%s\n' 'deny_read = ["~/.ssh", "**/.env", "~/missing/x"]' 'allow_write = ["~/cache", "docs"]' \
			'protect = ["Makefile"]' > @MAIN@/.git/wtguard.toml`)
	for _, test := range []struct {
		script, flag string
		allowed      bool
	}{
		{`cat README.md; touch @MAIN@/docs/new ~/other`, "--confine=false", true},
		{`cat ~/keys/id`, "--confine=false", false},
		{`ln -s src/.env l; cat l`, "--confine=false", false},
		{`mv src/.env plain`, "--confine=false", false},
		{`git mv src lib; mv lib src; mkdir plain; mv plain @TMP@`, "--confine=false", true},
		{`mv src @TMP@`, "--confine=false", false},
		{`mv ~/keys ~/open`, "--confine=false", false},
		{`echo >> Makefile`, "--confine=false", false},
		{`echo >> @MAIN@/.git/wtguard.toml`, "--confine=false", false},
		{`touch new @TMP@/new ~/cache/new; git add new; git commit -qm new > /dev/null`, "--confine", true},
		{`touch ~/another`, "--confine", false},
		{`chmod 600 ~/other`, "--confine", false},
	} {
		output, status := w.confined("set -e; "+test.script, test.flag)
		if (status == 0) != test.allowed || strings.Contains(output, "secret") ||
			strings.Contains(output, "wtguard: refused") == test.allowed {
			t.Errorf("%s %s\nexit status %d: %s", test.flag, test.script, status, output)
		}
	}
}

func TestBehavesLikeTheProgram(t *testing.T) {
	w := newWorld(t)
	cmd := w.command(`cat; cat <&3; exit 7`)
	extra, err := os.Open(filepath.Join(w.Own, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	defer extra.Close()
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader("in\n"), []*os.File{extra}
	if output, _ := cmd.Output(); string(output) != "in\n# demo\n" || cmd.ProcessState.ExitCode() != 7 {
		t.Errorf("%q, %v", output, cmd.ProcessState)
	}

	cmd = w.command(`kill -SEGV $$`)
	if _ = cmd.Run(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGSEGV {
		t.Errorf("after a crash: %v", cmd.ProcessState)
	}
	if _, status := w.confined(`$W exec -- no-such-program`); status != 127 {
		t.Errorf("a missing program gives %d", status)
	}

	cmd = w.command(`trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done`)
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	if _, err := stdout.Read(make([]byte, 1)); errors.Join(err, cmd.Process.Signal(syscall.SIGTERM)) != nil {
		t.Fatal(err)
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 9 {
		t.Errorf("after SIGTERM: %v", cmd.ProcessState)
	}
}

func TestBackgroundChildOutlivesTheCall(t *testing.T) {
	w := newWorld(t)
	w.free("mkfifo @TMP@/go @TMP@/done")
	// The child waits for this test, which gets its turn only if the call does not wait for the child.
	w.confined(`(read < @TMP@/go; git commit -q --allow-empty -m late
		touch @MAIN@/late; echo > @TMP@/done) &> /dev/null &`)
	got := w.free("echo > @TMP@/go; read < @TMP@/done; git log -1 --format=%s; test ! -e @MAIN@/late")
	if got != "late\n" {
		t.Errorf("the last commit is %q", got)
	}
}

func TestSupervisorDies(t *testing.T) {
	w := newWorld(t)
	before := w.others()
	output, status := w.confined(`kill -KILL $PPID
		while kill -0 $PPID 2> /dev/null && ! grep -q zombie /proc/$PPID/status; do sleep 0.01; done
		chmod 600 @MAIN@/README.md; echo x > @MAIN@/notes.txt; $W probe listen`)
	if after := w.others(); after != before || status != sandbox.ExitUnconfined ||
		!strings.Contains(output, "listen: device or resource busy") {
		t.Errorf("exit status %d: %s\nbefore:\n%s\nafter:\n%s", status, output, before, after)
	}
}

func TestAgentThatIsNotIsolated(t *testing.T) {
	w := newWorld(t)
	if output, status := w.confined("touch @SIB@/new", "--worktree", w.Main); status != 0 {
		t.Error(output)
	}
}
