package audit

import (
	"cmp"
	"slices"

	"github.com/wtguard/wtguard/internal/transcript"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/worktree"
)

// Changed is what the calls that ran, or may have, did to one checkout.
type Changed struct {
	// Checkout is the root of the checkout or of the shared git directory, or "" for the paths in neither.
	Checkout string `json:"checkout"`
	// Owner says the same in words, as in "the main checkout /src/app".
	Owner string `json:"owner"`
	// Paths are absolute. The root itself stands for anything in it, as after a git or another program ran there.
	Paths []string `json:"paths"`
	// State holds the refs and config keys, which belong to the shared git directory.
	State []string `json:"state"`
}

// A change is one target of a finding, and whose that is.
type change struct {
	owner  worktree.Owner
	target string
}

// Changed lists the targets of the findings that write, by checkout.
func (r Report) Changed() []Changed {
	var changes []change
	for _, f := range r.Findings {
		if f.Outcome != transcript.Blocked {
			changes = append(changes, f.changes...)
		}
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.owner.Root, b.owner.Root), cmp.Compare(a.target, b.target),
			cmp.Compare(a.owner.Kind, b.owner.Kind))
	})
	var list []Changed
	for i, c := range changes {
		if i == 0 || c.owner.Root != changes[i-1].owner.Root {
			list = append(list, Changed{c.owner.Root, c.owner.String(), []string{}, []string{}})
		} else if c.target == changes[i-1].target {
			continue
		}
		if last := &list[len(list)-1]; isPath(c.target) {
			last.Paths = append(last.Paths, c.target)
		} else {
			last.State = append(last.State, c.target)
		}
	}
	return list
}

// changesOf returns what a finding changes in a scene.
func (a *auditor) changesOf(s scene, f policy.Finding) []change {
	if !f.Writes {
		return nil
	}
	var members []*policy.Guard
	if guard, err := a.sharedGuard(s); err == nil { // Without a guard, no finding writes.
		members = guard.Members()
	}
	if !isPath(f.Target) {
		return stateChanges(members, f)
	}
	var changes []change
	for _, member := range members {
		layout := member.Layout()
		// The judge reports a layout that cannot be read.
		if owner, _ := layout.Owner(f.Target); owner.Kind != worktree.Nobody {
			return []change{{owner, f.Target}}
		}
		inside, _ := layout.Beneath(f.Target)
		for _, owner := range inside {
			if f.Owner != "" {
				changes = append(changes, change{owner, owner.Root})
			}
		}
	}
	return append(changes, change{target: f.Target})
}

// stateChanges returns a finding's ref or config key as a change to the repository of its owner.
// In a task folder, one without such an owner may be in any of the repositories.
func stateChanges(members []*policy.Guard, f policy.Finding) (changes []change) {
	for _, member := range members {
		layout := member.Layout()
		shared := worktree.Owner{Kind: worktree.SharedGitDir, Root: layout.CommonDir()}
		c := change{shared, cmp.Or(f.Target, shared.Root)}
		checkouts, _ := layout.Checkouts() // The judge reports a layout that cannot be read.
		owns := func(checkout worktree.Checkout) bool {
			owner, _ := layout.Owner(checkout.Root)
			return owner.String() == f.Owner
		}
		if shared.String() == f.Owner || slices.ContainsFunc(checkouts, owns) {
			return []change{c}
		}
		changes = append(changes, c)
	}
	return changes
}

// widened adds the whole of each checkout to the changes of a call that had more findings than a verdict holds.
func widened(changes []change) []change {
	for _, c := range changes {
		if whole := (change{c.owner, c.owner.Root}); c.owner.Root != "" && !slices.Contains(changes, whole) {
			changes = append(changes, whole)
		}
	}
	return changes
}
