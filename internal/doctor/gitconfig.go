package doctor

import (
	"path/filepath"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/shellquote"
	"github.com/wtguard/wtguard/worktree"
)

// examineGitConfig looks for the settings that detach a checkout from its files.
func (e *exam) examineGitConfig(layout *worktree.Layout, checkouts []worktree.Checkout) {
	sharedFile := filepath.Join(layout.CommonDir(), "config")
	// The layout's own view would mix in config.worktree.
	shared, err := worktree.ParseConfig(files.Text(sharedFile))
	if err != nil {
		e.add(Finding{
			ID: "git-config", Severity: Problem, Path: sharedFile, Message: sharedFile + ": " + err.Error(),
			Fix: "Correct the file.",
		})
		return
	}
	main, _ := e.roots()
	perWorktree := shared.Bool("extensions.worktreeconfig")
	if !layout.Bare() {
		e.examineCore(sharedFile, shared, main)
	}
	if !perWorktree {
		return
	}
	// With that extension, git no longer keeps these two from the linked worktrees.
	tree, hasTree := shared.Get("core.worktree")
	namesMain := hasTree && files.Same(files.From(layout.CommonDir(), tree), main)
	for _, setting := range []struct {
		id, key, value string
		leaks          bool
	}{
		{"core-bare", "core.bare", "true", layout.Bare() && shared.Bool("core.bare")},
		{"core-worktree", "core.worktree", tree, namesMain && len(checkouts) > 1},
	} {
		if setting.leaks {
			set := shellquote.Join("git", "config", "--file", sharedFile+".worktree", setting.key, setting.value)
			e.add(Finding{
				ID: setting.id, Severity: Problem, Path: sharedFile,
				Message: setting.key + " is set in " + sharedFile +
					" along with extensions.worktreeConfig, so it applies to every worktree",
				Fix:     "Move it to config.worktree.",
				Command: set + " && " + unset(sharedFile, setting.key),
			})
		}
	}
	for _, c := range checkouts {
		if c.GitDir != "" {
			file := filepath.Join(c.GitDir, "config.worktree")
			config, _ := worktree.ParseConfig(files.Text(file)) // The settings before a fault still count.
			e.examineCore(file, config, c.Root)
		}
	}
}

// examineCore checks a config file that applies to the checkout at root, which is "" if unknown.
func (e *exam) examineCore(file string, config worktree.Config, root string) {
	if config.Bool("core.bare") {
		e.add(Finding{
			ID: "core-bare", Severity: Problem, Path: file,
			Message: "core.bare is true in " + file + ", so git refuses to work in " + root,
			Fix:     "Set it back. A 'git init' with GIT_DIR exported is the usual cause.",
			Command: shellquote.Join("git", "config", "--file", file, "core.bare", "false"),
		})
	}
	tree, ok := config.Get("core.worktree")
	if tree = files.From(filepath.Dir(file), tree); ok && root != "" && !files.Same(tree, root) {
		e.add(Finding{
			ID: "core-worktree", Severity: Problem, Path: file,
			Message: "core.worktree in " + file + " makes git in " + root + " act on the files in " + tree,
			Fix:     "Remove the setting.",
			Command: unset(file, "core.worktree"),
		})
	}
}

// unset runs from the root directory, since git would not start in a checkout that the setting breaks.
func unset(file, key string) string {
	return shellquote.Join("git", "-C", "/", "config", "--file", file, "--unset-all", key)
}
