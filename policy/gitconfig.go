package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/gitredirect"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// checkConfig refuses a change to the shared config, apart from what everyday work needs.
func (g gitRun) checkConfig(c gitredirect.Change) {
	everyday, err := g.isEverydaySetting(c)
	if err != nil {
		g.unreadable(c, err)
		return
	}
	if everyday {
		return
	}
	key := strings.TrimSuffix(c.Target.String(), ".")
	if c.Target == shellparse.Anything {
		key = "settings"
	}
	f := Finding{
		Message: fmt.Sprintf("%s would change %s in the config that all checkouts share", g.name, key),
		Hint:    "Ask the user to change it.",
		Target:  key,
		Owner:   worktree.Owner{Kind: worktree.SharedGitDir, Root: g.layout.CommonDir()}.String(),
	}
	pair, known := (c.Target + "=" + c.Value).Known()
	switch {
	case g.name == "git init":
		f.Message = fmt.Sprintf("git init would set up your repository anew, and change %s for all checkouts", key)
		f.Hint = "To make a new repository, run git init in another directory, with GIT_DIR unset."
	case strings.HasPrefix(g.name, "git remote"):
		f.Hint = "Add a remote under a new name, with git remote add, or ask the user."
	case g.name == "git config" && c.Kind == gitredirect.SetConfig && known && key != "core.bare" && key != "core.worktree":
		f.Hint = "Set it for one command instead: git -c " + quote(pair) + " …"
		if config, _ := g.layout.Config(); config.Bool("extensions.worktreeconfig") {
			f.Hint = "Set it for your worktree alone: git config --worktree " + quote(key) + " " + quote(string(c.Value))
		}
	}
	g.refuseChange(c, f)
}

// A settingKind is a group of the shared config's keys that everyday work may change.
type settingKind uint8

const (
	otherSetting settingKind = iota
	worktreeConfigSetting
	submoduleSetting
	branchSetting
	remoteSetting
)

// classifySetting returns a key's group, and the branch or remote that it is about.
func classifySetting(key string) (kind settingKind, name string) {
	section, rest, _ := strings.Cut(key, ".")
	dot := strings.LastIndexByte(rest, '.')
	switch {
	case key == "extensions.worktreeconfig":
		return worktreeConfigSetting, ""
	case section == "submodule":
		return submoduleSetting, ""
	case dot >= 0 && section == "branch":
		return branchSetting, rest[:dot]
	case dot >= 0 && section == "remote":
		return remoteSetting, rest[:dot]
	}
	return otherSetting, ""
}

func (g gitRun) isEverydaySetting(c gitredirect.Change) (bool, error) {
	switch kind, name := classifySetting(string(c.Target)); kind {
	case worktreeConfigSetting:
		return c.Kind == gitredirect.SetConfig && worktree.IsTrue(string(c.Value)), nil
	case submoduleSetting:
		return true, nil
	case branchSetting:
		return g.isFreeBranch(shellparse.Word(name))
	case remoteSetting:
		return g.isNewRemote(shellparse.Word(name))
	}
	return false, nil
}

// isFreeBranch reports whether no other checkout is on the branch.
func (g gitRun) isFreeBranch(name shellparse.Word) (bool, error) {
	if string(name) == g.layout.Branch(g.layout.Own()) {
		return true, nil
	}
	holds, err := g.disturbedHolds(gitredirect.Change{Target: "refs/heads/" + name})
	if errors.Is(err, worktree.ErrRefsUnknown) {
		return true, nil // Otherwise "push -u" would never pass.
	}
	return len(holds) == 0, err
}

func (g gitRun) isNewRemote(name shellparse.Word) (bool, error) {
	config, err := g.layout.Config()
	return !slices.ContainsFunc(config, func(s worktree.Setting) bool {
		kind, existing := classifySetting(s.Key)
		return kind == remoteSetting && name.MayBe(existing)
	}), err
}
