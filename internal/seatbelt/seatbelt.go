// Package seatbelt confines a program on macOS, through sandbox-exec.
//
// A profile is fixed when the program starts, and knows nothing of content. So this
// process stays outside, waits for the program, and then compares what had to stay open.
// The package builds everywhere, and its tests put a stand-in in the place of sandbox-exec.
package seatbelt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/wtguard/wtguard/internal/environ"
	"github.com/wtguard/wtguard/internal/fence"
	"github.com/wtguard/wtguard/policy"
)

// A Launcher is the path of sandbox-exec.
type Launcher string

// System is the launcher that macOS has. PATH is never searched for it.
const System Launcher = "/usr/bin/sandbox-exec"

// rootsVariable tells a confined program which worktrees its sandbox is for, one a line.
const rootsVariable = "WTGUARD_SEATBELT"

// The exit statuses of sandbox-exec itself.
const (
	statusBadProfile = 65
	statusNotApplied = 71
)

// A Job is a program to confine.
type Job struct {
	// Cmd is the program, not yet started. Its environment must be set.
	Cmd *exec.Cmd
	// Roots are the worktrees that the sandbox serves for.
	Roots   []string
	Monitor *policy.Monitor
}

// Run returns the program's exit status as a shell would, and the changes to shared state that
// the rules forbid but a profile cannot stop. An error means that the program did not start.
func (l Launcher) Run(job Job) (status int, changes []policy.Finding, err error) {
	options, err := job.Monitor.SeatbeltOptions()
	if err != nil {
		return 0, nil, err
	}
	cmd := l.command(options, job.Cmd.Args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Cmd.Dir, job.Cmd.Stdin, job.Cmd.Stdout, job.Cmd.Stderr
	if cmd.Env, err = withoutMaintenance(job.Cmd.Env); err != nil {
		return 0, nil, err
	}
	cmd.Env = append(cmd.Env, rootsVariable+"="+strings.Join(job.Roots, "\n"))
	compare := job.Monitor.Watch()
	if status, err = wait(cmd); err != nil {
		return 0, nil, fmt.Errorf("start the sandbox: %w", err)
	}
	if status == statusBadProfile || status == statusNotApplied { // It may also be the program's.
		if err := l.try(options); err != nil {
			return 0, nil, err
		}
	}
	return status, compare(), nil
}

func (l Launcher) command(options []string, program ...string) *exec.Cmd {
	return exec.Command(string(l), slices.Concat(options, []string{"--"}, program)...)
}

// try returns why no program can be started with these options.
func (l Launcher) try(options []string) error {
	if out, err := l.command(options, "/bin/sh", "-c", ":").CombinedOutput(); err != nil {
		return fmt.Errorf("%s cannot apply a profile, as is so inside any other sandbox: %s", l, cause(out, err))
	}
	return nil
}

func cause(output []byte, err error) string {
	return cmp.Or(string(bytes.TrimSpace(output)), err.Error())
}

// Enclosing returns the worktrees whose sandbox this process runs in. Anyone can
// set the variable, so it counts only if the kernel refuses a further sandbox.
func (l Launcher) Enclosing(env environ.List) []string {
	roots := env.Get(rootsVariable)
	if roots == "" {
		return nil
	}
	err := l.command([]string{"-p", fence.Preamble}, "/bin/sh", "-c", ":").Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != statusNotApplied {
		return nil
	}
	return strings.Split(roots, "\n")
}

// withoutMaintenance keeps git from starting maintenance, which would fail on the locks of others' branches.
func withoutMaintenance(env environ.List) ([]string, error) {
	count, err := strconv.ParseUint(cmp.Or(env.Get("GIT_CONFIG_COUNT"), "0"), 10, 16)
	if err != nil {
		return nil, fmt.Errorf("GIT_CONFIG_COUNT is %q, which is no count", env.Get("GIT_CONFIG_COUNT"))
	}
	env = env.Without("GIT_CONFIG_COUNT")
	for _, key := range []string{"gc.auto", "maintenance.auto"} {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=0", count))
		count++
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count)), nil
}

// wait runs the command to its end, and passes on the signals that this process gets.
func wait(cmd *exec.Cmd) (int, error) {
	relayed := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
	}
	caught := make(chan os.Signal, len(relayed))
	// The program inherits those that are ignored.
	signal.Notify(caught, slices.DeleteFunc(relayed, signal.Ignored)...)
	defer close(caught)
	defer signal.Stop(caught)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		for sig := range caught {
			if !fromTerminal(sig) {
				_ = cmd.Process.Signal(sig) // It may have ended.
			}
		}
	}()
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// fromTerminal reports whether the program has most likely had the signal too, from a key that was pressed.
func fromTerminal(sig os.Signal) bool {
	if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
		return false
	}
	tty, err := os.Open("/dev/tty")
	return err == nil && tty.Close() == nil
}
