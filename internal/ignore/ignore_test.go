package ignore

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/shellparse"
)

// run returns the output of a script that runs in dir, which is also its home.
func run(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// TestIgnoreRulesAgreeWithGit gives each list to git and to a matcher, as .gitignore and as .worktreeinclude.
func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := []string{
		".env", ".env.local", "a.env", "b.env", "#x", "!x", "x ", "é", "src/.env", "src/app", "src/deep/.env",
		"src/src/deep/key", "conf/keep", "conf/key", "conf/sub/key", "lib/conf", "lib/src/app",
	}
	root := t.TempDir()
	run(t, root, "git init -q; mkdir -p src/deep src/src/deep conf/sub lib/src; touch './"+
		strings.Join(files, "' './")+"'")
	for _, list := range []string{
		"", ".env", "/.env", ".env*", "*.env", "**.env", "**/.env", "src/.env", "src/**/.env", "*/.env", "[!a].env",
		"[a-b].env", "?.env", "conf", "conf/", "/conf/", "conf/*", "conf/**", "**/conf/**", "**/src/deep", "**", "/*",
		"conf/\n!conf/keep", "conf/*\n!conf/keep", "conf/**\n!conf/keep", ".env\n!src", ".env\n!/src/",
		"*\n!*/\n!app", "/*\n!/src", "*\n!src\n!src/**", "**/src\n!/src", "!.env\n.env", ".env*\n!.env.local",
		"#x", `\#x`, `\!x`, `x\ `, ".env  ", " .env", ".env # secret", "\ufeff.env\r\né\r\n", "/", "!", "[", "./.env",
	} {
		for _, name := range []string{".gitignore", IncludeFile} {
			if err := os.WriteFile(root+"/"+name, []byte(list), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		ignored := strings.Split(run(t, root, "git ls-files -z --others --ignored --exclude-standard"), "\x00")
		m := Matcher{Disk: shellparse.HostDisk{}}
		for _, file := range files {
			want := slices.Contains(ignored, file)
			ignores, includes := m.Ignores(root, file, ""), m.Includes(root, file)
			if ignores != want || includes != want {
				t.Errorf("%q on %q: ignores = %v, includes = %v, but git says %v", list, file, ignores, includes, want)
			}
		}
	}
}

func TestSourcesOfIgnoreRules(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, `git init -q m; git init -q m/nested; mkdir -p m/.git/info m/src m/linked m/broken
		printf '%s\n' user kept >excludes
		printf '%s\n' info '!kept' >m/.git/info/exclude
		printf '%s\n' top '!src/info' >m/.gitignore
		printf '%s\n' /here '!top' >m/src/.gitignore
		ln -s ../src/.gitignore m/linked/.gitignore`)
	m := Matcher{Disk: shellparse.HostDisk{}}
	for rel, want := range map[string]bool{
		"user": true, "info": true, "top": true, "lib/top": true, "src/here": true, "linked/top": true,
		"kept": false, "src/info": false, "src/top": false, "here": false, "src/deep/here": false,
		"linked/here": false, "nested/top": false, ".": false,
	} {
		if got := m.Ignores(dir+"/m", rel, dir+"/excludes", dir+"/m/.git/info/exclude"); got != want {
			t.Errorf("%s: ignored = %v", rel, got)
		}
	}
	if m.Ignores(dir+"/m", "top", dir+"/m/broken") {
		t.Error("a list that cannot be read was passed over")
	}
}
