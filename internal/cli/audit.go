package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wtguard/wtguard/internal/agent/clients"
	"github.com/wtguard/wtguard/internal/audit"
	"github.com/wtguard/wtguard/internal/diag"
	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/render"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/worktree"
)

type auditOptions struct {
	worktree string
	main     string
	profile  optionalProfile
	format   format
	since    sinceFlag
	failOn   audit.Threshold

	preCommit, acknowledge bool

	log *diag.Logger
}

func auditCommand(log *diag.Logger) *cobra.Command {
	o := &auditOptions{format: formatText, failOn: audit.FailOnAny, log: log}
	cmd := &cobra.Command{
		Use:   "audit [flags] [PATH...]",
		Short: "Find the calls in agent transcripts that left their worktree",
		Long: `Judge the calls in transcripts as the hook would have, without running them, for
` + clients.Transcripts().Titles("and") + `.

A PATH is a transcript, a directory to search, or - for standard input. With
none, audit this worktree's agents, or from the main checkout those of all its
worktrees. A deleted worktree is rebuilt from the transcript and the usual
directory names; --worktree and --main state the layout outright.

Exit status: 0 clean, 1 a call that the hook would refuse ran or may have,
2 could not read. A call that was blocked is listed, but does not fail.
With --fail-on change, a call fails only if it changed something or may have, or
read a denied path. Other reads, and harmless braces and heredocs, are notes.`,
		Example: `  wtguard audit
  wtguard audit --since 2h --fail-on change
  wtguard audit --format json ~/.claude/projects
  wtguard audit --worktree /src/fix --main /src/app - < session.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.preCommit || o.acknowledge {
				return o.runGate(cmd, args)
			}
			return o.run(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.worktree, "worktree", "", "judge every call for the agent whose worktree was at `dir`")
	flags.StringVar(&o.main, "main", "", "take deleted worktrees to belong to the main checkout at `dir`")
	flags.Var(&o.format, "format", "text or json")
	flags.Var(&o.since, "since", "leave out calls before a date, a time or an age such as 90m, 2h or 3d")
	flags.Var(&o.failOn, "fail-on", "any call that the hook would refuse, or only a change")
	addProfileFlag(flags, &o.profile)
	flags.BoolVar(&o.preCommit, "pre-commit", false,
		"check this worktree's calls since its last commit, and staged transcripts")
	flags.BoolVar(&o.acknowledge, "acknowledge", false,
		"show what stops a commit, and record that you have reviewed it")
	completeFlags(cmd)
	_ = cmd.MarkFlagDirname("main") // Fails only if cmd lacks the flag.
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command, args []string) error {
	opts, err := o.options(cmd)
	if err != nil {
		return err
	}
	var sources []audit.Source
	if len(args) == 0 {
		sources, err = o.discover(cmd, &opts)
	} else {
		sources, err = namedSources(cmd, args, opts.Since)
	}
	if err != nil {
		return err
	}
	return o.print(cmd, runAudit(cmd, sources, opts))
}

// options returns what the flags say about judging.
func (o *auditOptions) options(cmd *cobra.Command) (audit.Options, error) {
	opts := audit.Options{Profile: o.profile.value, ForceProfile: o.profile.given, Since: o.since.Time}
	opts.Env, opts.FailOn = os.Environ(), o.failOn
	opts.Dir, _ = guarded.RealDir(".") // Named transcripts can be audited from a deleted directory.
	// A broken configuration is one error, rather than a finding for every call.
	if guard, err := o.profile.loader(o.log).ForCommand("", "."); err == nil {
		o.profile.value = guard.Profile() // For the report.
	} else if errors.Is(err, policy.ErrConfig) {
		return opts, err
	}
	for _, flag := range []struct {
		name, value string
		root        *string
	}{{"worktree", o.worktree, &opts.Worktree}, {"main", o.main, &opts.Main}} {
		if !cmd.Flags().Changed(flag.name) {
			continue
		}
		root, err := guarded.PastDir(flag.value)
		if err != nil {
			return opts, usageError(cmd, fmt.Errorf("--%s: %w", flag.name, err))
		}
		*flag.root = root
	}
	if opts.Main != "" && opts.Worktree == opts.Main {
		return opts, usageError(cmd, errors.New("--worktree and --main name the same directory"))
	}
	return opts, nil
}

// discover finds the transcripts to audit when none is named, and narrows opts to the agent meant.
func (o *auditOptions) discover(cmd *cobra.Command, opts *audit.Options) ([]audit.Source, error) {
	if opts.Worktree != "" {
		// Transcripts that were only found also hold the calls of other agents.
		return nil, usageError(cmd,
			errors.New("--worktree needs the transcripts named: give a PATH, or run this in that worktree"))
	}
	dir, err := guarded.RealDir(".")
	if err != nil {
		return nil, err
	}
	held, _ := worktree.OpenFolder(dir, nil) // The search reports a folder that cannot be read.
	switch layout, err := guarded.CurrentLayout(); {
	case len(held) > 0:
		opts.Only = dir
	case errors.Is(err, worktree.ErrNoRepository):
		return nil, usageError(cmd,
			fmt.Errorf("%s is in no git repository: run this in a checkout, or name the transcripts", dir))
	case err != nil:
		return nil, err
	case layout.Isolated():
		opts.Only = layout.Own().Root
	}
	if file, ok := cmd.InOrStdin().(*os.File); ok {
		if info, err := file.Stat(); err == nil && (info.Mode()&fs.ModeNamedPipe != 0 || info.Size() > 0) {
			o.log.Warn("standard input is not read unless - is given as a PATH")
		}
	}
	return audit.Discover(dir, opts.Env, opts.Since)
}

func namedSources(cmd *cobra.Command, args []string, since time.Time) ([]audit.Source, error) {
	paths := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" })
	sources, err := audit.Files(paths, since)
	if len(paths) < len(args) {
		sources = append(sources, audit.Source{
			Name: "(standard input)",
			Open: func() (io.ReadCloser, error) { return io.NopCloser(cmd.InOrStdin()), nil },
		})
	}
	return sources, err
}

// runAudit is [audit.Run], with a progress bar if standard error is a terminal.
func runAudit(cmd *cobra.Command, sources []audit.Source, opts audit.Options) audit.Report {
	if bar := render.NewProgressBar(cmd.ErrOrStderr(), sources); bar != nil {
		opts.Progress = func(read int64) { bar.Update(read, time.Now()) }
		defer bar.Erase()
	}
	return audit.Run(sources, opts)
}

// print renders a report, and returns the error that stands for its exit status.
func (o *auditOptions) print(cmd *cobra.Command, r audit.Report) error {
	var err error
	if o.format == formatJSON {
		err = render.AuditJSON(cmd.OutOrStdout(), r, o.profile.value)
	} else {
		err = render.Audit(cmd.OutOrStdout(), r)
	}
	switch {
	case err != nil:
		return fmt.Errorf("write the report: %w", err)
	case r.Failed():
		return errRefused
	case r.Incomplete():
		first := r.Damage[slices.IndexFunc(r.Damage, func(d audit.Damage) bool { return d.LosesCalls })]
		return fmt.Errorf("the audit is incomplete: %s: %s", render.RecordName(first.File, first.Record), first.Reason)
	}
	return nil
}
