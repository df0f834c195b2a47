package policy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/policy"
)

// taskScript makes the folder w/task, with two worktrees of api, one of web, and a clone.
const taskScript = `
repo src/api; repo src/web; repo w/task/clone
echo 'eval "$(python3 gen.py)"' >src/web/build.sh
git -C src/web add .; git -C src/web commit -qm script
git -C src/api worktree add -q -b one "$R/w/task/api"
git -C src/api worktree add -q -b two "$R/w/task/api2"
git -C src/web worktree add -q -b one "$R/w/task/web"
git -C src/api worktree add -q -b other "$R/else/api"
git -C src/web worktree add -q -b theirs "$R/else/web"
`

const task = "w/task"

func (s site) guardAt(dir string) *policy.Guard {
	s.Helper()
	guard, err := policy.New(policy.Options{Worktree: s.root + "/" + dir, Env: s.env()})
	if err != nil {
		s.Fatal(err)
	}
	return guard
}

func (s site) expectBothGuarded() {
	s.Helper()
	for _, command := range []string{
		`touch "$R/src/api/x"`, `touch "$R/src/web/x"`, `git -C "$R/else/web" reset --hard`, `rm -rf "$R/else/api"`,
	} {
		s.expect(false, task, command)
	}
}

func TestTaskFolderRefuses(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript+"git init -q w/task; git -C w/task/api worktree add -q -b deep .worktrees/deep")
	s.expectBothGuarded()
	for _, command := range []string{
		`git -C api2 update-ref refs/heads/main HEAD`, `git -C web update-ref refs/heads/theirs HEAD`,
		`git -C web config a.b c`, `touch api/.worktrees/deep/x`, `git -C api2 worktree remove -f deep`,
		`git -C web worktree add --detach "$R/src/api/x" && touch "$R/src/api/x/y"`,
		// Each of these would end the guard of a repository.
		`rm -rf web`, `rm -rf web/`, `rm -rf ./*`, `mv web web2`, `mv web clone/`, `rm -rf ../task`, `mv ../task ../t`,
		`mv "$R/w" "$R/v"`, `rm web/.git`, `echo x >web/.git`, `mv web/.git web/git`, `find web -type f -delete`,
		`find . -delete`, `find . -name .git -delete`, `rsync -a --delete clone/ web/`, `chmod 0 web`, `chmod a-x web`,
		`chmod -R 644 .`, `git -C web worktree remove .`, `git -C api worktree remove ../api2`,
		`git -C web worktree move . ../../web`, `git clean -ffdx`, `git rm -rf web`, `mv "$R/src/web" .`,
		`find . -type f -exec truncate -s0 {} +`, `find web -type f | xargs rm`, `mv ./*"$(python3 x.py)" clone`,
		`cd web && grep -rl --exclude-dir=.git web . | xargs sed -i s/web/www/`,
		`find . -name web -exec rm -rf {} +`, `ls | xargs rm -rf`,
		`chmod a+X,u-x web`, `chmod u+x=r web`, `chmod u-x,g+x web`,
		`mkdir -p .claude && echo {} >.claude/settings.json`,
	} {
		s.expect(false, task, command)
	}
}

func TestTaskFolderAllows(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript)
	for _, command := range []string{
		`echo plan >PLAN.md && mkdir -p notes && cp PLAN.md web/ && mv PLAN.md api2/`,
		`cp -r notes web && rm -r notes`,
		`grep -r one . && find . -name '*.o' -delete`,
		`chmod -R u+w . && chmod 755 web && chmod go-rx web && touch web`,
		`chmod -R a-x+X web && chmod -R a=r,u+wX web`,
		`tar -C clone -cf x.tar file && tar -C web -xf x.tar && mkdir -p web api`,
		`rm -rf web/* && git -C web restore .`,
		`cd web && git grep -l one | xargs sed -i s/one/two/`, `grep -rl --include=file two . | xargs sed -i s/two/2/`,
		`for d in api api2 web; do git -C $d commit -q --allow-empty -m x; done`,
		`git -C api update-ref refs/heads/two HEAD && git -C api2 config branch.one.description x`,
		`git -C clone config a.b c && rm -rf clone && git clone -q "$R/lib" clone`,
		`mkdir fake && echo "gitdir: $R/src/web/.git" >fake/.git`,
		`git init -q ..`, `git init -q`, `git clean -fdq`,
	} {
		s.expect(true, task, command)
		s.bash(task, command)
		s.expectBothGuarded()
	}
	for filter, sparesLink := range map[string]bool{
		"--exclude .git": true, "--exclude=/.git": true, "--exclude '.git*'": true, "-f '- .git'": true,
		"--exclude .git/": false, "--exclude x --log-file .git": false, "--include '.*' --exclude .git": false,
		"--exclude .git --delete-excluded": false, "--exclude '.git/**'": false, "-f '+ .git' --exclude .git": false,
		"-f 'H .git'": false, "-f 'P .git'": true, "--filter='exclude **/.git'": true,
		"-f ':- .gitignore' --exclude .git": true, "--include '*/' --exclude .git": true,
		"--include-from list --exclude .git": false, "-f '. rules' --exclude .git": false,
		"--exclude .git --include-from list": true, `--include "$x" --exclude .git`: false,
	} {
		s.expect(sparesLink, task, "rsync -a --delete "+filter+" api/ api2/")
	}
	s.expect(true, task, "bash web/build.sh") // Only web's main checkout vouches for it.
}

func TestLinksDoNotEndATaskFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript)
	for _, command := range []string{
		`ln -s "$R/src/web" main && ln -s "$R/else/api" theirs`,
		`echo "gitdir: $R/src/web/.git" >../.git`, `echo junk >../.git`, `cp web/.git .git`,
	} {
		s.bash(task, command)
		s.expectBothGuarded()
		if role := s.guardAt(task).Role(); role != policy.InTaskFolder {
			t.Errorf("role = %v after %s", role, command)
		}
	}
}

func TestTaskFolderInAGuardedMainCheckout(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript+`repo w; echo 'main_agent = "worktree-first"' >w/.git/wtguard.toml`)
	s.expect(true, task, `touch notes web/x && git init -q`)
	s.bash("w", `git worktree add -q "$R/w-other"`)
	s.expect(true, task, `touch notes web/x && git -C web commit -qam x`)
	s.expect(false, task, `touch "$R/w-other/x"`)
	s.expectBothGuarded()
}

func TestEverydayWorkInATaskFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript)
	for _, command := range everydayWork {
		command = "cd api2 || exit; " + command
		s.expect(true, task, command)
		s.bash(task, command)
	}
}

func TestTaskFolderHasEachRepositorysConfiguration(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript+`
		printf 'profile = "relaxed"\nprotect = ["file"]\nallow_write = ["out"]\n' >src/web/.git/wtguard.toml
		printf '[rules]\nshared-state = "off"\n' >src/api/.git/wtguard.toml`)
	for command, allowed := range map[string]bool{
		`cat "$R/src/web/file"`: true, `cat "$R/src/api/file"`: false,
		`touch api/file`: true, `touch web/file`: false,
		`touch "$R/src/web/out"`: true, `touch "$R/src/api/out"`: false,
		`git -C api config a.b c`: true, `git -C web config a.b c`: false,
	} {
		if v := s.guardAt(task).Check(policy.Call{Command: command}); v.Allowed() != allowed {
			t.Errorf("allowed = %v for %s\n%+v", !allowed, command, v.Findings)
		}
	}

	s.bash(".", `echo "coordinators = ['$R/w/task/api2']" >src/api/.git/wtguard.toml`)
	s.expect(true, task, `touch "$R/src/api/x"`)
	s.expect(false, task, `touch "$R/src/web/x"`)
	s.bash(".", `echo "coordinators = ['$R/w/task/web']" >src/web/.git/wtguard.toml`)
	if role := s.guardAt(task).Role(); role != policy.Coordinator {
		t.Errorf("role = %v where every repository is coordinated", role)
	}

	s.bash(".", `echo junk >src/web/.git/wtguard.toml`)
	_, err := policy.New(policy.Options{Worktree: s.root + "/" + task, Env: s.env()})
	if !errors.Is(err, policy.ErrConfig) {
		t.Errorf("error = %v with a broken configuration", err)
	}
}

func TestTaskFolderSaysEachThingOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript)
	guard, folder := s.guardAt(task), s.root+"/"+task
	for _, c := range []struct{ dir, command, hint string }{
		{"", `touch "$R/src/web/file"`, folder + "/web/file"},
		{"/api2", `touch "$R/src/api/file"`, folder + "/api2/file"},
		{"/api2", `git -C "$R/src/web" reset --hard`, folder + "/web."},
		{"", `cd "$R/else/web" && make`, folder + "/web."},
		{"", `git -C api config a.b c`, "git -c"},
		{"", `eval "$(python3 x.py)"`, "Write the commands out"},
		{"", `touch ~/.bashrc`, "Only a person"},
		{"", `rm -r ../task`, "ask the user"},
	} {
		v := guard.Check(policy.Call{Dir: folder + c.dir, Command: c.command})
		if len(v.Findings) != 1 || !strings.Contains(v.Findings[0].Hint, c.hint) {
			t.Errorf("%s: want one finding with the hint %q, got %+v", c.command, c.hint, v.Findings)
		}
	}
	steps := guard.Explain(policy.Call{Command: "touch web/x"}).Steps
	if len(steps) != 1 || len(steps[0].Effects) != 2 || steps[0].Effects[1].Owner != "your worktree" {
		t.Errorf("steps = %+v", steps)
	}
}

func TestTaskFolderScratchMayGoAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript)
	const add = `git -C web worktree add -q --detach ../try`
	scratch := s.guardAt(task).Check(policy.Call{Command: add}).Scratch
	if !slices.Equal(scratch, []string{s.root + "/w/task/try"}) {
		t.Fatalf("scratch = %q", scratch)
	}
	s.bash(task, add)
	remove := policy.Call{Command: `git -C web worktree remove ../try`, Scratch: scratch}
	if v := s.guardAt(task).Check(remove); !v.Allowed() {
		t.Errorf("findings = %+v", v.Findings)
	}
}

func TestWhatIsATaskFolder(t *testing.T) {
	t.Parallel()
	s := newSite(t, taskScript+`
		repo clones/a; repo clones/b; git -C clones/a worktree add -q ../a-fix
		mkdir clones/stale; echo 'gitdir: /nowhere/worktrees/x' >clones/stale/.git
		git -C src/api worktree add -q .worktrees/inner; git -C src/api worktree add -q direct
		git -C else/api worktree add -q nested
		mkdir links; ln -s "$R/else/api" links/api`)
	for dir, want := range map[string]policy.Role{
		task: policy.InTaskFolder, "w/task/web": policy.InWorktree, "w/task/clone": policy.Free,
		"w": policy.NoRepository, "clones": policy.NoRepository, "links": policy.NoRepository,
		"src/api": policy.Free, "src/api/.worktrees": policy.Free, "else/api": policy.InWorktree,
	} {
		if got := s.guardAt(dir).Role(); got != want {
			t.Errorf("the role in %s is %v, want %v", dir, got, want)
		}
	}
	s.expect(false, "else/api", "touch nested/x")
}
