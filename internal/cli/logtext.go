package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/state"
)

const entryMargin = "    │ "

// entry sums up a log entry in a few lines.
func (p *page) entry(e state.Entry) {
	p.entryHeading(e)
	lines := make([]string, len(e.Calls))
	for i, call := range e.Calls {
		lines[i] = callLine(call)
	}
	p.line(p.paint(faint, entryMargin), clip(strings.Join(lines, "; "), p.width-width(entryMargin)))
	p.entryFindings(e.Findings[:min(len(e.Findings), 1)])
	if more := len(e.Findings) - 1; more > 0 {
		p.line(p.paint(faint, fmt.Sprintf("    and %d more", more)))
	}
}

// entryInFull shows all that the log has of a call, for a person to approve.
func (p *page) entryInFull(e state.Entry) {
	p.entryHeading(e)
	for _, call := range e.Calls {
		if call.Dir != "" && call.Dir != e.Worktree {
			p.line(p.paint(faint, "    in "), printable(call.Dir))
		}
		for line := range strings.Lines(call.Command) {
			p.line(p.paint(faint, entryMargin), p.paint(bold, printable(strings.TrimSuffix(line, "\n"))))
		}
		for _, path := range call.Paths {
			p.line(p.paint(faint, entryMargin), printable(call.Kind), " ", p.paint(bold, printable(path)))
		}
	}
	if e.Cut > 0 {
		p.paragraph(yellow, "    cut: ", plain, fmt.Sprintf("%d more bytes are not shown, and a permit covers them too. Read them in the agent's session.", e.Cut))
	}
	p.entryFindings(e.Findings)
}

func (p *page) entryHeading(e state.Entry) {
	colour := red
	switch e.Event {
	case state.Warned:
		colour = yellow
	case state.Permitted:
		colour = green
	}
	facts := strings.Join([]string{e.Time.Local().Format(time.DateTime), e.Client, e.Worktree}, " · ")
	p.line(p.paint(colour, printable(string(e.Event))), " ", p.paint(bold, printable(e.ID)), "  ", p.paint(faint, printable(facts)))
}

func (p *page) entryFindings(findings []state.Finding) {
	for _, f := range findings {
		p.paragraph(cyan, "    "+printable(string(f.Rule))+": ", plain, f.Message)
	}
}

// callLine returns a call's command, or else what it does to which paths.
func callLine(call state.Call) string {
	if len(call.Paths) == 0 {
		return call.Command
	}
	return call.Kind + " " + shellWords(call.Paths)
}
