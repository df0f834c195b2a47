package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wtguard/wtguard/internal/cli"
)

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	if err := write(dir, "v1.2.3", "2026-03-01"); err != nil {
		t.Fatal(err)
	}
	page := []string{"wtguard v1.2.3", `\fB\-C, \-\-directory DIR\fR`}
	for _, cmd := range cli.Command().Commands() {
		if cmd.IsAvailableCommand() {
			page = append(page, `.SS "wtguard `+escape(cmd.Name()))
		}
	}
	for file, wants := range map[string][]string{
		"man/wtguard.1":            page,
		"completions/wtguard.bash": {"__start_wtguard"},
		"completions/_wtguard":     {"#compdef wtguard"},
		"completions/wtguard.fish": {"complete -c wtguard"},
	} {
		text, err := os.ReadFile(filepath.Join(dir, file))
		for _, want := range wants {
			if !strings.Contains(string(text), want) {
				t.Errorf("%s lacks %q (%v)", file, want, err)
			}
		}
	}
}

func TestEscape(t *testing.T) {
	if got, want := escape(".git\n'a-b' \\n…"), "\\&.git\n"+`\(aqa\-b\(aq \en\[u2026]`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
