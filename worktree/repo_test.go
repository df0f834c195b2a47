package worktree_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/worktree"
)

// prelude gives scripts "repo DIR [INIT-OPTION…]", which makes a repository
// with one commit, and "need COMMAND…", which skips the test if git is too old.
const prelude = `set -eu
need() { "$@" >/dev/null 2>&1 || exit 77; }
repo() {
	dir=$1; shift
	need git init -q -b main "$@" "$dir"
	echo one >"$dir/file"
	git -C "$dir" add file
	git -C "$dir" commit -qm first
}
`

// A sandbox is a directory in which a test runs real git.
type sandbox struct {
	testing.TB
	root string
}

func newSandbox(t testing.TB, script string) sandbox {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := sandbox{t, root}
	s.run(script)
	return s
}

func (s sandbox) run(script string) string {
	s.Helper()
	cmd := exec.Command("bash", "-c", prelude+script)
	cmd.Dir = s.root
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.root, "R=" + s.root, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.invalid",
		"GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.invalid",
	}
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 77 {
		s.Skip("this version of git lacks a feature that the test needs")
	}
	if err != nil {
		s.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (s sandbox) path(rel string) string { return filepath.Join(s.root, rel) }

func (s sandbox) rel(path string) string { return strings.TrimPrefix(path, s.root+"/") }

func (s sandbox) open(dir string) *worktree.Layout {
	s.Helper()
	l, err := worktree.Open(s.path(dir), nil)
	if err != nil {
		s.Fatal(err)
	}
	return l
}

// describe returns an owner as "kind root", with the root relative to the sandbox.
func (s sandbox) describe(o worktree.Owner) string {
	return strings.TrimSpace([]string{"nobody", "self", "main", "other", "shared"}[o.Kind] + " " + s.rel(o.Root))
}
