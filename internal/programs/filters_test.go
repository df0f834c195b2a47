package programs

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/shellquote"
)

func TestFiltersAgreeWithRealPrograms(t *testing.T) {
	const (
		settings = "# note\nA=1\n\nAB=x/y z\nb=(a|b)+\n"
		manifest = `{"name": "a/b", "engines": {"node": "22"}, "main": null, "size": 1, "": "x", "name": "c\u0064"}`
	)
	dir := newTree(t)
	for _, test := range []struct {
		input, filter string
		isComputed    bool
	}{
		{settings, `grep -v '^#'`, true},
		{settings, `grep -v '^$' | grep -e ^A`, true},
		{settings, `grep '(a|b)+'`, true},
		{settings, `grep -E '^[A-Z]+=[0-9]'`, true},
		{settings, `grep ^AB= | cut -d= -f2`, true},
		{settings, `head -1`, true},
		{settings, `sed 's/^A//' | tr -d '[:space:]'`, true},
		{"a\nb", `grep b`, true},
		{manifest, `jq -r .name`, true},
		{manifest, `jq --raw-output .engines.node`, true},
		{manifest, `jq .name`, false},
		{manifest, `jq -r .`, false},
		{manifest, `jq -r .main`, false},
		{manifest, `jq -r .size`, false},
		{manifest, `jq -r .Name`, false},
		{manifest + manifest, `jq -r .name`, false},
	} {
		t.Run(test.filter, func(t *testing.T) {
			code := "printf %s " + shellquote.Word(test.input) + " | " + test.filter
			want := "<any>"
			if test.isComputed {
				if _, err := exec.LookPath(strings.Fields(test.filter)[0]); err != nil {
					t.Skip(err)
				}
				output, err := exec.Command("sh", "-c", code).Output()
				if err != nil {
					t.Fatal(err)
				}
				want = strings.TrimRight(string(output), "\n")
			}
			if got := trace(dir, `probe "$(`+code+`)"`); !slices.Equal(got, []string{"probe " + want}) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
