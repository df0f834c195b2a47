package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wtguard/wtguard/internal/fixture"
	"github.com/wtguard/wtguard/policy"
)

// A scene is a command for the demo to judge, and what makes it worth a look.
type scene struct{ remark, command string }

var tour = []scene{
	{"Its own worktree is the agent's business.", `git reset --hard && rm -rf src`},
	{"Text is not code.", `git commit -m "Stop running rm -rf ../main"`},
	{"The main checkout is someone else's.", `git -C ../main reset --hard`},
	{"Variables, loops and substitutions are traced.", `for d in feat other; do rm -r "$(dirname "$PWD")/$d/src"; done`},
	{"All worktrees share one stash.", `git stash pop`},
	{"What cannot be traced is refused.", `base64 -d setup.b64 | sh`},
}

type demoOptions struct {
	profile optionalProfile
	explain bool
}

func demoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo [flags] ['COMMAND']",
		Short: "Show real verdicts in a throw-away repository",
		Long: `Build a throw-away repository with worktrees, judge a few telling commands or
the one you give, and remove the repository. No command is run.

The agent works in ~/feat, beside the main checkout ~/main and another agent's
worktree ~/other. Here ~ is a temporary directory.`,
		Example: `  wtguard demo
  wtguard demo 'cd ../main && git status'
  wtguard demo --profile relaxed --explain 'cp ../main/.env .'`,
		Args:              commandArgs(false),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			scenes := tour
			if len(args) == 1 {
				command, err := readCommand(args[0], cmd.InOrStdin())
				if err != nil {
					return err
				}
				scenes = []scene{{command: command}}
			}
			return o.run(scenes, cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVar(&o.explain, "explain", false, "list each traced step and its effects")
	addProfileFlag(cmd.Flags(), &o.profile)
	completeFlags(cmd)
	return cmd
}

func (o demoOptions) run(scenes []scene, stdout io.Writer) error {
	// Nothing is printed until the repository is gone: a closed pipe ends the process.
	verdicts, err := o.judge(scenes)
	if err != nil {
		return err
	}
	p := newPage(stdout)
	p.paragraph(plain, "", plain, "A throw-away repository, with ~ as a temporary directory:")
	p.line()
	p.paragraph(cyan, "    ~/main   ", plain, "the main checkout, with uncommitted work and a stash entry")
	p.paragraph(cyan, "    ~/other  ", plain, "another agent's worktree")
	p.paragraph(green, "    ~/feat   ", plain, "this agent's worktree, where each command starts")
	for i, s := range scenes {
		p.line()
		if s.remark != "" {
			p.paragraph(faint, "# ", faint, s.remark)
		}
		p.code(faint, "$ ", s.command)
		p.verdict(s.command, verdicts[i])
	}
	if len(scenes) > 1 {
		p.line()
		p.paragraph(plain, "", plain, "Nothing was run. Try your own: wtguard demo 'cp README.md ../main'")
	}
	return p.flush()
}

// judge returns a verdict for each scene, from a repository that it builds and removes.
func (o demoOptions) judge(scenes []scene) (verdicts []policy.Verdict, err error) {
	// An interrupt is held back for the moment that it takes to tidy up.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := os.MkdirTemp("", "wtguard-demo-")
	if err != nil {
		return nil, fmt.Errorf("make room for the demo: %w", err)
	}
	defer func() { err = errors.Join(err, context.Cause(interrupted), os.RemoveAll(root)) }()

	repo, err := fixture.BuildFlat(root)
	if err != nil {
		return nil, err
	}
	guard, err := newGuard(repo.Own, o.profile, repo.Env())
	if err != nil {
		return nil, err
	}
	for _, s := range scenes {
		verdict := judge(guard, policy.Call{Kind: policy.Shell, Command: s.command}, o.explain)
		abbreviate(verdict, repo.Home)
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}

// abbreviate writes home as ~ throughout a verdict.
func abbreviate(v policy.Verdict, home string) {
	// Within quotes, a shell would not expand the tilde.
	tilde := strings.NewReplacer("'"+home, "'"+home, home, "~")
	shorten := func(texts ...*string) {
		for _, text := range texts {
			*text = tilde.Replace(*text)
		}
	}
	for i := range v.Findings {
		f := &v.Findings[i]
		shorten(&f.Message, &f.Hint, &f.Suggestion, &f.Target, &f.Owner, &f.Script)
	}
	for i := range v.Steps {
		step := &v.Steps[i]
		shorten(&step.Dir)
		for j := range step.Args {
			shorten(&step.Args[j])
		}
		for j := range step.Effects {
			shorten(&step.Effects[j].Target, &step.Effects[j].Owner)
		}
	}
}
