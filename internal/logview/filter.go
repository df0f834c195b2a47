// Package logview chooses entries of the log, and sums them up.
package logview

import (
	"fmt"
	"slices"
	"time"

	"github.com/wtguard/wtguard/internal/guarded"
	"github.com/wtguard/wtguard/internal/state"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/worktree"
)

// A Filter chooses entries. The zero value chooses all.
type Filter struct {
	Since time.Time
	// Worktree is a directory in a worktree, or the path of one that has been removed.
	Worktree string
	Rule     policy.Rule
}

// Select returns the chosen entries, each of them whole.
func (f Filter) Select(entries []state.Entry) ([]state.Entry, error) {
	if f.Worktree != "" {
		root, err := loggedRoot(f.Worktree, entries)
		if err != nil {
			return nil, fmt.Errorf("--worktree: %w", err)
		}
		f.Worktree = root
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e state.Entry) bool {
		elsewhere := f.Worktree != "" && e.Worktree != f.Worktree
		otherRule := f.Rule != "" && !slices.ContainsFunc(e.Findings, f.choosesFinding)
		return e.Time.Before(f.Since) || elsewhere || otherRule
	}), nil
}

func (f Filter) choosesFinding(finding state.Finding) bool {
	return f.Rule == "" || finding.Rule == f.Rule
}

// loggedRoot returns the name under which the log has the worktree at dir.
func loggedRoot(dir string, entries []state.Entry) (string, error) {
	root, err := guarded.PastDir(dir) // The log outlasts its worktrees.
	if err != nil || slices.ContainsFunc(entries, func(e state.Entry) bool { return e.Worktree == root }) {
		return root, err
	}
	if _, err := guarded.RealDir(dir); err != nil {
		return "", fmt.Errorf("%w, and the log has no such worktree", err)
	}
	if layout, err := worktree.Open(root, nil); err == nil {
		return layout.Own().Root, nil
	}
	return root, nil // A task folder is in no repository.
}
