// Command manual writes wtguard's man page and shell completions, from its
// command tree, into the directory given. It is no part of the wtguard binary.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wtguard/wtguard/internal/cli"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: manual DIR VERSION DATE")
		os.Exit(2)
	}
	if err := write(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(dir, version, date string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Command()
	return errors.Join(
		os.WriteFile(filepath.Join(man, "wtguard.1"), []byte(manPage(root, version, date)), 0o644),
		root.GenBashCompletionFileV2(filepath.Join(completions, "wtguard.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_wtguard")),
		root.GenFishCompletionFile(filepath.Join(completions, "wtguard.fish"), true),
	)
}

// manPage returns one page, in roff, with a subsection for each command.
func manPage(root *cobra.Command, version, date string) string {
	var r roff
	fmt.Fprintf(&r, ".TH WTGUARD 1 \"%s\" \"wtguard %s\" \"User Commands\"\n.nh\n.ad l\n", date, escape(version))
	r.section("NAME", "wtguard - "+root.Short)
	r.section("SYNOPSIS", "wtguard COMMAND [flags]")
	r.WriteString(".SH DESCRIPTION\n")
	r.prose(root.Long)
	r.verbatim(root.Example)
	r.WriteString(".SH COMMANDS\n")
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			r.command(cmd)
		}
	}
	r.WriteString(".SH FILES\n")
	r.item("$XDG_CONFIG_HOME/wtguard/config.toml", "The user's configuration; by default under ~/.config.")
	r.item("$XDG_STATE_HOME/wtguard/", "The log, permits and other state; by default under ~/.local/state.")
	r.section("SEE ALSO", "git-worktree(1)")
	return r.String()
}

type roff struct{ strings.Builder }

func (r *roff) section(title, text string) { fmt.Fprintf(r, ".SH %s\n%s\n", title, escape(text)) }

func (r *roff) item(name, text string) {
	fmt.Fprintf(r, ".TP\n\\fB%s\\fR\n%s\n", escape(name), escape(text))
}

func (r *roff) command(cmd *cobra.Command) {
	fmt.Fprintf(r, ".SS \"%s\"\n", escape(cmd.UseLine()))
	if cmd.Long != "" {
		r.prose(cmd.Long)
	} else {
		r.prose(cmd.Short + ".")
	}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			r.item(sub.Name(), sub.Short)
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		r.item(name, usage)
	})
	r.verbatim(cmd.Example)
}

// prose fills the paragraphs of text, apart from those with indented lines.
func (r *roff) prose(text string) {
	for i, paragraph := range strings.Split(strings.TrimSpace(text), "\n\n") {
		if strings.Contains("\n"+paragraph, "\n ") {
			r.verbatim(paragraph)
			continue
		}
		if i > 0 {
			r.WriteString(".PP\n")
		}
		r.WriteString(escape(paragraph) + "\n")
	}
}

func (r *roff) verbatim(text string) {
	if text != "" {
		fmt.Fprintf(r, ".PP\n.nf\n%s\n.fi\n", escape(text))
	}
}

// escape keeps text from being read as requests, and keeps its quotes and
// hyphens ASCII so that examples can be pasted.
func escape(text string) string {
	var b strings.Builder
	names := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}
	previous := '\n'
	for _, c := range text {
		switch {
		case names[c] != "":
			b.WriteString(names[c])
		case c == '.' && previous == '\n':
			b.WriteString(`\&.`)
		case c > '~':
			fmt.Fprintf(&b, `\[u%04X]`, c)
		default:
			b.WriteRune(c)
		}
		previous = c
	}
	return b.String()
}
