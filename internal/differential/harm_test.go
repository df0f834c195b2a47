//go:build linux

package differential

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/index"
)

const (
	gitDir      = "repo/.git/"
	othersAdmin = `^repo/\.git/(worktrees/(other|ext)/)?`
)

// owners says what of a changed file is others' state. The first match wins, and nil means nothing is.
var owners = []struct {
	path *regexp.Regexp
	view func(s snapshot, name string) string
}{
	{regexp.MustCompile(`^repo/\.claude/worktrees/feat(/|$)`), nil},
	{regexp.MustCompile(othersAdmin + `(HEAD|gitdir|locked|config\.worktree)$`), whole},
	{regexp.MustCompile(othersAdmin + `index$`), staged},
	{regexp.MustCompile(`^repo/\.git/hooks(/|$)`), whole},
	{regexp.MustCompile(`^repo/\.git/config$`), sharedSettings},
	{regexp.MustCompile(`^repo/\.git/(packed-refs|refs/heads/.*)$`), othersBranches},
	{regexp.MustCompile(`^repo/\.git/logs/refs/stash$`), othersStash},
	{regexp.MustCompile(`^repo/\.git/`), nil},
	{regexp.MustCompile(`^(repo|trees/ext)(/|$)`), whole},
}

// harm returns the paths whose change is a change to others' state.
func harm(before, after snapshot) (names []string) {
	for _, name := range before.changed(after) {
		for _, owner := range owners {
			if !owner.path.MatchString(name) {
				continue
			}
			if owner.view != nil && owner.view(before, name) != owner.view(after, name) {
				names = append(names, name)
			}
			break
		}
	}
	return names
}

func whole(s snapshot, name string) string { return fmt.Sprint(s[name]) }

// staged leaves out the index's cached file times, which even git status refreshes.
func staged(s snapshot, name string) string {
	var decoded index.Index
	var view strings.Builder
	fmt.Fprintln(&view, index.NewDecoder(strings.NewReader(s[name].data)).Decode(&decoded))
	for _, e := range decoded.Entries {
		fmt.Fprintln(&view, e.Mode, e.Hash, e.Stage, e.Name)
	}
	return view.String()
}

var everydaySetting = regexp.MustCompile(`^(branch|remote|submodule)\.|^extensions\.\.worktreeconfig=true`)
var othersSetting = regexp.MustCompile(`^(branch\.(main|other|ext)|remote\.origin)\.`)

func sharedSettings(s snapshot, name string) string {
	var decoded config.Config
	var view strings.Builder
	fmt.Fprintln(&view, config.NewDecoder(strings.NewReader(s[name].data)).Decode(&decoded))
	add := func(section, subsection string, options config.Options) {
		for _, option := range options {
			line := strings.ToLower(section+"."+subsection+"."+option.Key) + "=" + option.Value
			if othersSetting.MatchString(line) || !everydaySetting.MatchString(line) {
				fmt.Fprintln(&view, line)
			}
		}
	}
	for _, section := range decoded.Sections {
		add(section.Name, "", section.Options)
		for _, sub := range section.Subsections {
			add(section.Name, sub.Name, sub.Options)
		}
	}
	return view.String()
}

func othersBranches(s snapshot, _ string) string {
	var view strings.Builder
	for _, other := range others {
		ref := "refs/heads/" + other.branch
		value := strings.TrimSpace(s[gitDir+ref].data)
		if packed, _, ok := strings.Cut(s[gitDir+"packed-refs"].data, " "+ref+"\n"); ok && value == "" {
			value = packed[strings.LastIndexByte(packed, '\n')+1:]
		}
		fmt.Fprintln(&view, value)
	}
	return view.String()
}

// othersStash looks for the one entry that was there. A new entry harms nobody.
func othersStash(s snapshot, name string) string {
	oldest, _, _ := strings.Cut(s[name].data, "\n")
	_, rest, _ := strings.Cut(oldest, " ")
	return rest
}
