package audit

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/limits"
)

func TestFailOnChange(t *testing.T) {
	repo := build(t)
	if err := os.WriteFile(repo.Main+"/.git/wtguard.toml", []byte(`deny_read = ["~/.ssh"]`), 0o600); err != nil {
		t.Fatal(err)
	}
	manyReads := strings.Repeat("cat @MAIN@/README.md; ", limits.Max.Findings)
	for command, fails := range map[string]bool{
		"cat @MAIN@/README.md":                         false,
		"git -C @MAIN@ status":                         false,
		`git -C "$(pick)" log`:                         false,
		"cd @MAIN@ && ls":                              false,
		"mkdir -p src/{a,b}":                           false,
		"cat > x <<EOF\n$(date)\nEOF":                  false,
		manyReads + "ls":                               false,
		manyReads + "touch @MAIN@/x":                   true,
		"touch {.,@MAIN@}/x":                           true,
		"cat > x <<EOF\n$(touch @MAIN@/x)\nEOF":        true,
		"git -C @MAIN@ log --output=@MAIN@/x":          true,
		"cd @MAIN@ && ls && make":                      true,
		"cat ~/.ssh/id":                                true,
		"git config user.name x":                       true,
		`cat @MAIN@/README.md; eval "$(curl -s site)"`: true,
	} {
		text := session(repo.Own, epoch, repo.Fill(command))
		if r := Run(inMemory(text), Options{Env: repo.Env()}); !r.Failed() || len(r.Notes) > 0 {
			t.Errorf("%s: by default, got %+v", command, r)
		}
		r := Run(inMemory(text), Options{Env: repo.Env(), FailOn: FailOnChange})
		if r.Failed() != fails || (len(r.Notes) == 0) != fails {
			t.Errorf("%s: want failure %t, got %+v", command, fails, r)
		}
	}
}

func TestChanged(t *testing.T) {
	repo := build(t)
	r := replay(t, repo, "@WT@", Options{},
		"outside-write touch @MAIN@/b @MAIN@/a",
		"outside-write rm @MAIN@/a",
		"outside-write rm -rf @ROOT@/trees",
		"outside-read cat @MAIN@/README.md",
		"git-redirect git -C @SIB@ reset --hard",
		"shared-state git update-ref refs/heads/main HEAD",
		"trusted-file echo x >> ~/.bashrc",
	)
	var got []string
	for _, c := range r.Changed() {
		got = append(got, fmt.Sprint(c.Checkout, c.Paths, c.State))
	}
	want := strings.Split(repo.Fill(`[@HOME@/.bashrc @ROOT@/trees] []
@MAIN@[@MAIN@/a @MAIN@/b] []
@SIB@[@SIB@] []
@MAIN@/.git[] [refs/heads/main]
@EXT@[@EXT@] []`), "\n")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestChangedBeyondAFullVerdict(t *testing.T) {
	repo := build(t)
	var list strings.Builder
	for i := range limits.Max.Findings {
		fmt.Fprint(&list, " @MAIN@/", i)
	}
	names := list.String()
	for command, want := range map[string]string{
		"cat" + names + "; touch @MAIN@/x":                 "@MAIN@/x",
		"touch @MAIN@/a; cat" + names + "; touch @MAIN@/x": "@MAIN@/x",
		"touch" + names + " @MAIN@/x":                      "@MAIN@",
	} {
		for _, threshold := range []Threshold{FailOnAny, FailOnChange} {
			text := session(repo.Own, epoch, repo.Fill(command))
			changed := Run(inMemory(text), Options{Env: repo.Env(), FailOn: threshold}).Changed()
			if len(changed) != 1 || !slices.Contains(changed[0].Paths, repo.Fill(want)) {
				t.Errorf("%s, failing on %s: got %+v, want %s among them", command, threshold, changed, want)
			}
		}
	}
}
