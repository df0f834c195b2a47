package policy_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/policy"
)

// An advice is a refused command, and the way forward that its first finding should show.
type advice struct {
	setup, dir, command string
	// hint is a part of the hint. Each command that stands between « and » in it is run, with NEW and FILE filled in.
	hint string
	// try is the suggestion, which is run too.
	try string
	// retry is set if the command should work once the hint's commands have run.
	retry bool
}

const (
	compareHint = "«git diff main -- @WT@/README.md» (to take it: «git restore --source main -- @WT@/README.md»)"
	ignoredHint = "Ask the user to copy it, or to list it in the main checkout's .worktreeinclude."
	handOver    = "Commit on your own branch and push it"
)

var readAdvice = []advice{
	{command: "cat ../../../src/app.py", hint: "«git show main:src/app.py»", try: "cat @WT@/src/app.py"},
	{command: "ls @MAIN@", hint: "your own worktree: @WT@", try: "ls @WT@"},
	{command: "cp -r @MAIN@/src/. @TMP@", try: "cp -r @WT@/src/. @TMP@"},
	{command: "wc @MAIN@/src/*.py", try: "wc @WT@/src/*.py"},
	{command: `wc "@LINK@/"*/*.py ../other/R*`, try: `wc "@WT@/"*/*.py @WT@/R*`},
	{command: "wc @MAIN@/*.txt", hint: "Ask the user to copy it, or to commit it there."},
	{command: "ls @MAIN@/.env*", hint: ignoredHint},
	{command: "cp @MAIN@/.env .", hint: ignoredHint},
	{setup: "touch .env", command: "cp @MAIN@/.env .", hint: ignoredHint},
	{setup: "rm README.md", command: "cp @MAIN@/README.md .", hint: "«git show main:README.md»"},
	{command: "diff README.md @MAIN@/README.md", hint: compareHint},
	{command: "cp @MAIN@/README.md .", hint: compareHint},
	{command: "cp @MAIN@/READ* .", hint: compareHint},
	{command: "cat @MAIN@/README.md > README.md", hint: compareHint},
	{command: "diff @MAIN@/README.md @SIB@/README.md", hint: compareHint},
	{command: "diff -r . @EXT@", hint: "«git diff ext -- @WT@»"},
	{
		setup:   "cd @MAIN@; echo '.env*' > .worktreeinclude; touch .env.example; git add .env.example",
		command: "cp @MAIN@/.env* .", hint: "such as @MAIN@/.env.", try: "cp @MAIN@/.env .",
	},
}

var writeAdvice = []advice{
	{command: "echo x >> @MAIN@/README.md", try: "echo x >> @WT@/README.md"},
	{command: `touch '@MAIN@/a b' "@SIB@/c"`, try: "touch '@WT@/a b' @WT@/c"},
	{command: "chmod +x @MAIN@/src/*.py", try: "chmod +x @WT@/src/*.py"},
	{command: "chmod +x @MAIN@/notes.txt", hint: "Your worktree has no @WT@/notes.txt yet."},
	{command: "touch @MAIN@/node_modules/x", hint: "Your worktree has no @WT@/node_modules/x yet."},
	{command: "rm @MAIN@/notes.txt", hint: "Leave that one alone"},
	{command: "echo {} > @MAIN@/.claude/settings.local.json", hint: "only a person may change that file"},
	{command: "rm -rf @MAIN@/src", hint: "@WT@/src"},
	{command: `touch @MAIN@/x "$(make)"`, hint: "@WT@/x"},
	{command: "cp README.md @MAIN@/README.md", hint: handOver},
	{command: "cp -r src @MAIN@", hint: handOver},
	{
		setup: "ln -s @MAIN@/.env .", command: "echo A=1 >> .env", retry: true,
		hint: "«cp -p @WT@/.env @WT@/.env.own && mv @WT@/.env.own @WT@/.env»",
	},
	{setup: "ln -s @MAIN@/.env .", command: "echo A=1 >> @MAIN@/.env", hint: "leads there too"},
	{
		setup: "ln -s @MAIN@/node_modules .", command: "mkdir -p node_modules/.cache", retry: true,
		hint: "(«rm @WT@/node_modules») and make a file or directory of your own there. " +
			"If it is shared on purpose, as a cache may be, ask the user to permit writes to it.",
	},
	{
		setup: "ln @MAIN@/notes.txt 'my notes'", command: "echo x >> 'my notes'", retry: true,
		hint: "«cp -p '@WT@/my notes' '@WT@/my notes.own' && mv '@WT@/my notes.own' '@WT@/my notes'»",
	},
}

var shellAdvice = []advice{
	{command: "mkdir -p src/{a,'b c'} x{1..2}", try: "mkdir -p src/a src/'b c' x1 x2"},
	{command: "cat <<END\nplain\nEND", try: "cat <<'END'\nplain\nEND"},
	{command: "cat <<END\n$HOME\nEND", hint: "Pass values in"},
	{dir: "@MAIN@/src", command: "make -f ../Makefile", try: "cd @WT@/src && make -f ../Makefile"},
	{dir: "@MAIN@/node_modules", command: "make", try: "cd @WT@ && make"},
}

var gitAdvice = []advice{
	{command: "git -C @MAIN@/src add .", try: "git -C @WT@/src add ."},
	{command: "git -C @MAIN@/node_modules add .", hint: "Run git in your own worktree"},
	{command: "git -C @SIB@ log", hint: "«git log other», «git show other:FILE»"},
	{
		setup: "git -C @SIB@ switch -q --detach", command: "git -C @SIB@ log",
		hint: "«git log worktrees/other/HEAD», «git show worktrees/other/HEAD:FILE»",
	},
	{setup: "git -C @MAIN@ switch -q --detach", command: "git -C @MAIN@ log", hint: "«git log main-worktree/HEAD»"},
	{
		command: "git switch --ignore-other-worktrees main",
		hint:    "«git switch --detach main», or «git switch -c NEW main»",
	},
	{command: "git stash pop", hint: "«git stash show -p»"},
	{
		setup: "git -C @SIB@ stash -q; echo x >> README.md", command: "git stash",
		hint: "«git add -A && git commit -m WIP». Later, «git reset HEAD~»",
	},
	{
		setup: "git config extensions.worktreeConfig true", command: "git config user.name 'A B'",
		hint: "«git config --worktree user.name 'A B'»",
	},
}

var hookAdvice = []advice{
	{command: "lefthook install", hint: "share one set of git hooks. Those of lefthook are not installed."},
	{
		setup:   "cd @MAIN@/.git/hooks; echo 'exec hk run pre-commit' | tee pre-commit pre-push pre-push.old",
		command: "hk install", hint: "Those of hk are installed already (pre-commit, pre-push)",
	},
	{
		setup:   "echo 'exec hk run pre-commit' > @MAIN@/.git/hooks/pre-commit",
		command: "pre-commit install", hint: "Those of pre-commit are not installed.",
	},
	{
		setup:   "mkdir @MAIN@/hooks; echo lefthook > @MAIN@/hooks/pre-push; git config core.hooksPath @MAIN@/hooks",
		command: "npx lefthook install", hint: "installed already (pre-push)",
	},
	{command: "npx husky", hint: "share one set of git hooks. These are not installed."},
	{setup: "git config core.hooksPath .githooks", command: "husky", hint: "installed already, in .githooks."},
}

// TestAdviceWorks follows each hint and suggestion for real.
func TestAdviceWorks(t *testing.T) {
	untouched := newRepo(t)
	for i, a := range slices.Concat(readAdvice, writeAdvice, shellAdvice, gitAdvice, hookAdvice) {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			if a.setup == "" && a.try == "" && !strings.Contains(a.hint, "«") {
				a.follow(t, untouched)
			} else {
				a.follow(t, newRepo(t))
			}
		})
	}
}

func (a advice) follow(t *testing.T, repo *fixture.Repo) {
	if _, err := repo.Bash(repo.Fill(a.setup)); err != nil {
		t.Fatal(err)
	}
	check := func(command string) policy.Verdict {
		return newGuard(t, repo, policy.Strict).Check(policy.Call{Dir: repo.Fill(a.dir), Command: repo.Fill(command)})
	}
	findings := check(a.command).Findings
	hint := strings.NewReplacer("«", "", "»", "").Replace(repo.Fill(a.hint))
	if findings == nil || !strings.Contains(findings[0].Hint, hint) || findings[0].Suggestion != repo.Fill(a.try) {
		t.Fatalf("%q: want the hint %q and the suggestion %q in %+v", a.command, hint, a.try, findings)
	}
	run := func(command string) {
		if verdict := check(command); !verdict.Allowed() {
			t.Fatalf("%q: the advice %q is refused: %+v", a.command, command, verdict.Findings)
		}
		if _, err := repo.Bash(repo.Fill(command)); err != nil {
			t.Fatalf("%q: the advice fails: %v", a.command, err)
		}
	}
	if a.try != "" {
		run(a.try)
	}
	for _, part := range strings.Split(a.hint, "«")[1:] {
		command, _, _ := strings.Cut(part, "»")
		run(strings.NewReplacer("NEW", "mine", "FILE", "README.md").Replace(command))
	}
	if a.retry {
		run(a.command)
	}
}
