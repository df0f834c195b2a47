package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

)

// A target is something that can be set up to call wtguard.
type target struct {
	name, summary string
	// install and uninstall only plan: they change nothing.
	install   func(setup) (plan, error)
	uninstall func() (plan, error)
}

func targets() []target {
	return []target{
		{"pre-commit", "git's hook: stop a commit after an escape", installPreCommit, uninstallPreCommit},
	}
}

// A setup says how a target is to call wtguard.
type setup struct {
	program string // an absolute path
	profile optionalProfile
}

// A plan is a change to one file.
type plan struct {
	path          string
	before, after string
	// notes say what else happens, and what the user must still do.
	notes []string
	// apply is nil if there is nothing to do.
	apply func() error
}

// An installer is the install or the uninstall command.
type installer struct {
	done, needless string // what to say before the path, after a change and without one
	dryRun         bool
}

func installCommand() *cobra.Command {
	in := installer{done: "installed in", needless: "already installed in"}
	var s setup
	cmd := in.command("install", "Set wtguard up", func(t target) (_ plan, err error) {
		if s.program, err = lastingProgram(); err != nil {
			return plan{}, err
		}
		return t.install(s)
	})
	addProfileFlag(cmd.Flags(), &s.profile)
	completeFlags(cmd)
	return cmd
}

func uninstallCommand() *cobra.Command {
	in := installer{done: "removed from", needless: "not installed in"}
	return in.command("uninstall", "Undo what install did", func(t target) (plan, error) { return t.uninstall() })
}

func (in *installer) command(verb, short string, prepare func(target) (plan, error)) *cobra.Command {
	long := []string{short + ". All else in the file is kept, and a second run changes nothing.", "", "Targets:"}
	var names []string
	for _, t := range targets() {
		names = append(names, t.name)
		long = append(long, "  "+pad(t.name, 13)+t.summary)
	}
	cmd := &cobra.Command{
		Use:       verb + " [flags] TARGET...",
		Short:     short,
		Long:      strings.Join(long, "\n"),
		Example:   fmt.Sprintf("  wtguard %[1]s pre-commit\n  wtguard %[1]s --dry-run pre-commit", verb),
		ValidArgs: names,
		Args: func(cmd *cobra.Command, args []string) error {
			choice := "want " + strings.Join(names, " or ")
			if len(args) == 0 {
				return usageError(cmd, errors.New("no target: "+choice))
			}
			for _, name := range args {
				if !slices.Contains(names, name) {
					return usageError(cmd, fmt.Errorf("unknown target %q: %s", name, choice))
				}
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			p := newPage(cmd.OutOrStdout())
			var failures []error // One target's trouble does not hold up the others.
			for _, t := range targets() {
				if !slices.Contains(args, t.name) {
					continue
				}
				change, err := prepare(t)
				if err == nil {
					err = in.carryOut(p, t.name, change)
				}
				if err != nil {
					failures = append(failures, fmt.Errorf("%s: %w", t.name, err))
				}
			}
			return errors.Join(append(failures, p.flush())...)
		},
	}
	cmd.Flags().BoolVar(&in.dryRun, "dry-run", false, "show the change, and do not make it")
	return cmd
}

func (in *installer) carryOut(p *page, name string, change plan) error {
	label, path := p.paint(bold, name+": "), printable(change.path)
	switch {
	case change.apply == nil:
		p.line(label, in.needless, " ", path)
	case in.dryRun:
		p.line(label, "would change ", path)
		p.diff(change.before, change.after)
	default:
		if err := change.apply(); err != nil {
			return err
		}
		p.line(label, in.done, " ", path)
	}
	for _, note := range change.notes {
		p.paragraph(plain, "  ", plain, note)
	}
	return nil
}

// diff adds the lines between the first and the last that differ.
func (p *page) diff(before, after string) {
	removed, added := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added = removed[1:], added[1:]
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	for _, line := range removed {
		p.line(p.paint(red, "- "+printable(strings.TrimRight(line, "\r\n"))))
	}
	for _, line := range added {
		p.line(p.paint(green, "+ "+printable(strings.TrimRight(line, "\r\n"))))
	}
}

// profileArgs returns the arguments that select a profile.
func profileArgs(profile optionalProfile) []string {
	if !profile.given {
		return nil
	}
	return []string{"--profile", profile.String()}
}
