package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wtguard/wtguard/internal/client"
)

// hookDeadline is far above any real call and below the clients' own timeouts,
// at which they would let the call run.
const hookDeadline = 5 * time.Second

type hookOptions struct {
	client  string
	profile optionalProfile
}

func (o *hookOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.client, "client", "", "`name` of the agent client that calls the hook (default: recognised from the payload)")
	addProfileFlag(flags, &o.profile)
}

// parseHook recognises a well-formed hook command line. Help and mistakes are
// left to the command tree.
func parseHook(args []string) (o hookOptions, ok bool) {
	if len(args) == 0 || args[0] != "hook" {
		return o, false
	}
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	o.addFlags(flags)
	ok = flags.Parse(args[1:]) == nil && flags.NArg() == 0
	return o, ok
}

func hookCommand() *cobra.Command {
	var o hookOptions
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Judge an agent's tool call, as its client's hook",
		Long: fmt.Sprintf(`Judge the tool call that an agent's client describes, as JSON, on standard
input. A refusal is printed as the client's deny reply. Otherwise nothing is
printed, and the client's own permission rules still apply.

Exit status: 0 judged, 2 could not judge, which blocks the call too. That
includes a payload over %d MiB, and no verdict within %v.`, client.MaxPayload>>20, hookDeadline),
		Example: `  In ~/.claude/settings.json:

  {"hooks": {"PreToolUse": [{"hooks": [
    {"type": "command", "command": "wtguard hook", "onFailure": "block"}
  ]}]}}`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	o.addFlags(cmd.Flags())
	completeFlags(cmd)
	return cmd
}

func (o hookOptions) run(stdin io.Reader, stdout, stderr io.Writer) error {
	// The caller is known once the payload is read, even if judging then fails.
	caller := make(chan client.Client, 1)
	reason, err := failClosed(hookDeadline, func() (string, error) {
		c, request, err := client.Read(o.client, stdin, os.Environ())
		caller <- c
		if err != nil {
			return "", err
		}
		return o.refusal(request)
	})
	var c client.Client
	select {
	case c = <-caller:
	default:
	}
	switch {
	case errors.Is(err, client.ErrOtherEvent):
		// Status 2 means something else there: at Stop, that the agent must go on.
		complain(stderr, err)
		return nil
	case err != nil && c != nil && c.HidesStderr():
		reason = "wtguard: " + err.Error()
	case err != nil || reason == "":
		return err
	}
	_, err = stdout.Write(c.Deny(reason))
	return err
}

// refusal returns what to tell the agent, or "" if its call may run.
func (o hookOptions) refusal(request client.Request) (string, error) {
	if len(request.Calls) == 0 {
		return "", nil
	}
	guard, err := newGuard(request.Worktree, o.profile, request.Env)
	if err != nil {
		return "", err
	}
	if len(request.Findings) > 0 && guard.Isolated() {
		return refusalText(request.Calls[0].Command, request.Findings), nil
	}
	for _, call := range request.Calls {
		if verdict := guard.Check(call); !verdict.Allowed() {
			return refusalText(call.Command, verdict.Findings), nil
		}
	}
	return "", nil
}

// failClosed runs decide, and turns a panic or a missed deadline into an error:
// a client runs the call when its hook crashes or hangs.
func failClosed(deadline time.Duration, decide func() (string, error)) (string, error) {
	type result struct {
		reason string
		err    error
	}
	done := make(chan result, 1)
	timeout := time.After(deadline)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("could not judge this call because of a bug in wtguard: %v", cause)}
			}
		}()
		reserveStack(false)
		reason, err := decide()
		done <- result{reason, err}
	}()
	select {
	case r := <-done:
		return r.reason, r.err
	case <-timeout:
		return "", fmt.Errorf("could not read and judge this call within %v: try again, or split it into simpler ones", deadline)
	}
}

// reserveStack grows the stack, while it is still shallow, to what a usual trace
// needs. Growing it later walks every frame, which faults in cold pages of the
// binary's tables. Only the size of the frame matters, so pass false.
//
//go:noinline
func reserveStack(touch bool) {
	if touch {
		var frame [24 << 10]byte
		runtime.KeepAlive(&frame)
	}
}
