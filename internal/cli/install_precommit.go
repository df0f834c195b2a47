package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/wtguard/wtguard/internal/githook"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/worktree"
)

func installPreCommit(s setup) (plan, error) {
	hooks, err := githook.Find()
	if err != nil {
		return plan{}, err
	}
	change, err := hooks.Install(githook.Check{Program: s.program, Args: append([]string{"audit", "--pre-commit"}, profileArgs(s.profile)...)})
	if err != nil {
		return plan{}, err
	}
	p := hookPlan(hooks, change)
	if hooks.PerCheckout {
		p.notes = append(p.notes, "core.hooksPath is relative, so each worktree runs its own copy of this hook. "+
			"Commit the change, or install in each worktree.")
	}
	if p.apply != nil {
		p.apply = func() error {
			if err := startChecking(); err != nil {
				return fmt.Errorf("record the time of the install: %w", err)
			}
			return change.Apply()
		}
	}
	return p, nil
}

// startChecking makes the calls from now on count, even if the next commit skips the hook.
func startChecking() error {
	layout, err := currentLayout()
	if err != nil {
		return err
	}
	store, err := state.Locate(os.Getenv)
	if err != nil {
		return err
	}
	return githook.Start(store, layout.CommonDir(), time.Now())
}

func uninstallPreCommit() (plan, error) {
	hooks, err := githook.Find()
	if err != nil {
		return plan{}, err
	}
	change, err := hooks.Uninstall()
	return hookPlan(hooks, change), err
}

func hookPlan(hooks githook.Hooks, change githook.Change) plan {
	p := plan{path: change.Path, before: change.Old, after: change.New, apply: change.Apply}
	if change.Note != "" {
		p.notes = append(p.notes, change.Note)
	}
	if hooks.Global {
		p.notes = append(p.notes, "core.hooksPath is set globally, so this applies to your other repositories too.")
	}
	return p
}

// currentLayout returns the repository as seen from the current directory.
func currentLayout() (*worktree.Layout, error) {
	dir, err := existingDir(".")
	if err != nil {
		return nil, err
	}
	return worktree.Open(dir, nil)
}
