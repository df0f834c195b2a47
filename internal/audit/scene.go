package audit

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/policy"
	"github.com/wtguard/wtguard/worktree"
)

// A scene is the world in which a call was made.
type scene struct {
	site
	home string // the recorded user's, if known
	// worktrees are the roots of others that the repository had then.
	worktrees []string
	// later are the files and directories that it did not have yet.
	later []string
	// dirs are directories that existed.
	dirs []string
	// relaxed puts that profile in place of the audit's.
	relaxed bool
}

// guardSize is about what a guard and its layout grow to.
const guardSize = 128 << 10

type sceneKey struct {
	site
	home, worktrees, later, dirs string
	relaxed                      bool
}

func (s scene) key() sceneKey {
	join := func(list []string) string { return strings.Join(list, "\x00") }
	return sceneKey{s.site, s.home, join(s.worktrees), join(s.later), join(s.dirs), s.relaxed}
}

// sharedGuard returns the guard of a scene, which many calls have in common.
func (a *auditor) sharedGuard(s scene) (*policy.Guard, error) {
	return a.guards.get(s.key(), func() (*policy.Guard, int, error) {
		guard, err := a.newGuard(s)
		return guard, guardSize, err
	})
}

func (a *auditor) newGuard(s scene) (*policy.Guard, error) {
	profile := a.Profile
	if s.relaxed {
		profile = policy.Relaxed
	}
	return policy.New(policy.Options{
		Worktree:      s.root,
		Profile:       profile,
		ForceProfile:  a.ForceProfile || s.relaxed,
		Env:           agentEnv(a.Env, s),
		Disk:          a.pastDisk(s),
		Executable:    a.executable,
		NoSuggestions: true, // The call has been made, so no agent would follow one.
		Replay:        true,
	})
}

// pastDisk returns the disk as it was in a scene.
func (a *auditor) pastDisk(s scene) *pastDisk {
	d := &pastDisk{today: a.disk, added: map[string]node{}, main: s.main}
	// What the stash holds today says nothing of whose entry an old call took.
	d.hidden = slices.Clone(s.later)
	for _, common := range s.gitDirs() {
		d.hidden = append(d.hidden, common+"/logs/refs/stash", common+"/refs/stash")
	}
	if !exists(d, s.common+"/HEAD") {
		d.addFile(s.common+"/HEAD", "ref: refs/heads/main\n")
		d.addFile(s.common+"/config", "")
		for _, dir := range [...]string{"/objects", "/refs/heads", "/hooks"} {
			d.addDir(s.common + dir)
		}
	}
	if s.standing == rebuilt {
		d.addWorktree(s.root, s.common)
	}
	for _, root := range s.worktrees {
		if !exists(d, root+"/.git") {
			d.addWorktree(root, s.common)
		}
	}
	for _, dir := range s.dirs {
		d.addDir(dir)
	}
	return d
}

// addWorktree registers a worktree at root in the repository at common.
func (d *pastDisk) addWorktree(root, common string) {
	if !exists(d, root) && d.main != "" && d.main != common {
		defer func() { d.gone = append(d.gone, root) }() // Sooner, root would seem to exist already.
	}
	name, link := path.Base(root), root+"/.git\n"
	admin := common + "/worktrees/" + name
	for n := 1; exists(d, admin); n++ {
		if recorded, _ := d.ReadFile(admin+"/gitdir", maxLinkSize); string(recorded) == link {
			break // It was deleted, but not pruned.
		}
		admin = common + "/worktrees/" + name + strconv.Itoa(n)
	}
	if !exists(d, admin) {
		maker, _, _ := known.Maker(path.Dir(root)) // Without one, the branch has no prefix.
		d.addFile(admin+"/HEAD", "ref: refs/heads/"+maker.BranchPrefix+name+"\n")
		d.addFile(admin+"/commondir", "../..\n")
		d.addFile(admin+"/gitdir", link)
	}
	d.addFile(root+"/.git", worktree.FormatLink(admin))
}
