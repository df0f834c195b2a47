package shellquote

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestShellsReadItBack(t *testing.T) {
	words := []string{
		"", "plain", "a b", "it's", `"$x" \ 'y'`, "`x`", "*", "~", "{a,b}", "#", "=sh", "if", "é",
		"a\nb'", "\x1b[m", "\xff",
	}
	for _, shell := range []string{"sh", "bash", "zsh"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			got, err := exec.Command(shell, "-c", "printf '%s|' "+Join(words...)).Output()
			if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		})
	}
}

func TestPlainWordsStayBare(t *testing.T) {
	if got, want := Join("git", "-C", "../a.b", "main:x@y"), "git -C ../a.b main:x@y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSplit(t *testing.T) {
	for _, test := range []struct {
		text, separators, rawQuotes string
		want                        []string
	}{
		{`  a\ b 'c "d'e "" f\`, " ", "'", []string{"a b", `c "de`, "", `f\`}},
		{`"a\"b" 'c\' d`, " ", "'", []string{`a"b`, `c\`, "d"}},
		{`"a\" b`, " ", `'"`, []string{`a\`, "b"}},
		{`a b,'c\',d',,e`, ",", "", []string{"a b", "c',d", "e"}},
	} {
		if got := Split(test.text, test.separators, test.rawQuotes); !slices.Equal(got, test.want) {
			t.Errorf("Split(%q) = %q, want %q", test.text, got, test.want)
		}
	}
}
