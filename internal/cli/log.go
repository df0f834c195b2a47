package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"github.com/wtguard/wtguard/internal/state"
)

// recentEntries is how many entries the text shows unless --since is given.
const recentEntries = 20

type logOptions struct {
	since  sinceFlag
	format format
}

func logCommand() *cobra.Command {
	o := logOptions{format: formatText}
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List the hook's recent refusals, warnings and permitted calls",
		Long: fmt.Sprintf(`List what the hook has refused, warned of, or let through on a permit, in all
worktrees, the newest last. Without --since, the text shows the last %d.

Exit status: 0 listed, 2 could not read. A damaged line is reported on standard
error and skipped.`, recentEntries),
		Example: `  wtguard log
  wtguard log --since 2h --format json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().Var(&o.since, "since", "leave out entries before a date, a time or an age such as 90m, 2h or 3d")
	cmd.Flags().Var(&o.format, "format", "text or json")
	completeFlags(cmd)
	return cmd
}

func (o logOptions) run(cmd *cobra.Command) error {
	_, log, err := readLog(cmd)
	if err != nil {
		return err
	}
	entries := slices.DeleteFunc(log.Entries, func(e state.Entry) bool { return e.Time.Before(o.since.Time) })
	if o.format == formatJSON {
		return writeLogJSON(cmd.OutOrStdout(), entries, len(log.Skipped))
	}
	p := newPage(cmd.OutOrStdout())
	switch older := len(entries) - recentEntries; {
	case len(entries) == 0 && o.since.text != "":
		p.line("Nothing is logged in that time.")
	case len(entries) == 0:
		p.line("Nothing is logged. To see whether the hook is being called, run 'wtguard doctor'.")
	case older > 0 && o.since.text == "":
		entries = entries[older:]
		p.line(p.paint(faint, fmt.Sprintf("(%d earlier: see them with --since)", older)))
		p.line()
	}
	for i, e := range entries {
		if i > 0 {
			p.line()
		}
		p.entry(e)
	}
	// An agent reads the log through a pipe, and need not learn this.
	if p.width != pipeWidth && slices.ContainsFunc(entries, func(e state.Entry) bool { return e.Event == state.Refused }) {
		p.line()
		p.line(p.paint(faint, "To permit a refused call once: wtguard allow ID"))
	}
	return p.flush()
}

// readLog returns the user's log, and reports the lines that it had to skip.
func readLog(cmd *cobra.Command) (state.Dir, state.Log, error) {
	store, err := state.Locate(os.Getenv)
	if err != nil {
		return "", state.Log{}, err
	}
	log, err := store.ReadLog()
	const maxComplaints = 3
	for i, skipped := range log.Skipped {
		if i == maxComplaints {
			complain(cmd.ErrOrStderr(), errors.New("skipped "+counted(len(log.Skipped)-i, "more line")))
			break
		}
		complain(cmd.ErrOrStderr(), skipped)
	}
	return store, log, err
}

// writeLogJSON prints the output of log --format json. Fields may be added, never removed.
func writeLogJSON(w io.Writer, entries []state.Entry, skipped int) error {
	var text, safe strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct {
		Entries []state.Entry `json:"entries"`
		Skipped int           `json:"skipped"`
	}{orEmpty(entries), skipped})
	if err != nil {
		return err
	}
	// The encoder leaves the controls beyond ASCII's first 32, on which a terminal acts too.
	for _, r := range text.String() {
		if r != '\n' && utf16.RuneLen(r) == 1 && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err = io.WriteString(w, safe.String())
	return err
}
