package policy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/worktree"
)

// A FileOp is something that a running program does to a file.
type FileOp uint8

// The operations.
const (
	OpRead       FileOp = iota // open for reading; From is the path before a final symlink
	OpWrite                    // open for writing, or truncate
	OpCreate                   // create a file that does not exist
	OpAppend                   // open for appending only
	OpMetadata                 // change mode, owner, times or attributes
	OpMakeDir                  // make a directory
	OpMakeLink                 // make a symlink or a special file
	OpHardLink                 // give the file From another name
	OpRemove                   // remove what is not a directory
	OpRemoveDir                // remove an empty directory
	OpRename                   // move the regular file From
	OpReplace                  // the same, and Content is what it holds
	OpRenameTree               // move From, which is a directory or a link
)

// An Access is one system call of a running program. Paths are absolute, and
// all but their last component is free of symlinks.
type Access struct {
	Op         FileOp
	Path, From string
	Content    []byte
	// Caller may be nil.
	Caller Caller
}

// A Caller is the process that makes an [Access].
type Caller interface {
	// Program returns its executable and its arguments.
	Program() (path string, args []string)
}

// isFromGit reports whether the caller is git, with the words among its arguments.
func (a Access) isFromGit(words ...string) bool {
	if a.Caller == nil {
		return false
	}
	file, args := a.Caller.Program()
	isAbsent := func(word string) bool { return !slices.Contains(args, word) }
	return path.Base(file) == "git" && !slices.ContainsFunc(words, isAbsent)
}

// A Monitor applies a guard's rules to the system calls of running programs,
// for a sandbox. Unlike a guard it follows changes to the layout, and it is not
// safe for concurrent use.
type Monitor struct {
	team      []*Monitor // one for each of the guard's members
	guard     *Guard
	confine   bool
	temporary []string // what stays writable outside the repository under confine

	layout *worktree.Layout
	roots  map[string]bool // the paths at which ownership changes
	readAt time.Time
	latest judgedDir

	made    map[string]bool // what the programs made in the shared git directory
	scratch []string        // the directories that they made for worktrees
	config  worktree.Config // the shared config at the start

	stashed    []string // the stash entries that they added
	stashFound []string // those that were there when they last locked the stash
}

// layoutLife is how long a worktree that someone else adds may go unnoticed.
const layoutLife = 500 * time.Millisecond

// Monitor returns a monitor for an isolated agent. With confine, it allows
// writes only to the worktree, the temporary directory and what git needs.
func (g *Guard) Monitor(confine bool) (*Monitor, error) {
	if !g.Isolated() {
		return nil, fmt.Errorf("%s is not a linked worktree", cmp.Or(g.Worktree(), "this directory"))
	}
	members := g.members(g.scratch)
	team := make([]*Monitor, len(members))
	for i, member := range members {
		m, err := member.newMonitor(confine)
		if err != nil {
			return nil, err
		}
		team[i], m.team = m, team
	}
	return team[0], nil
}

func (g *Guard) newMonitor(confine bool) (*Monitor, error) {
	m := &Monitor{guard: g, confine: confine, made: map[string]bool{}}
	if err := m.use(g.layout); err != nil {
		return nil, err
	}
	m.temporary = []string{g.resolve(cmp.Or(g.env.Get("TMPDIR"), "/tmp")), "/dev", "/proc"}
	checkouts, _ := g.layout.Checkouts() // The layout is in use, so they are known as far as they can be.
	for _, c := range checkouts {
		if slices.Contains(g.scratch, c.Root) {
			m.scratch, m.made[c.GitDir] = append(m.scratch, c.Root), true
		}
	}
	var err error
	m.config, err = g.layout.Config()
	return m, err
}

func (m *Monitor) use(layout *worktree.Layout) error {
	// A worktree whose record cannot be read is still known by its .git file.
	checkouts, err := layout.Checkouts()
	if checkouts == nil && err != nil {
		return err
	}
	m.layout, m.readAt, m.latest = layout, time.Now(), judgedDir{}
	m.roots = map[string]bool{layout.CommonDir(): true, layout.Own().GitDir: true, layout.Own().Root: true}
	for _, c := range checkouts {
		m.roots[c.Root], m.roots[c.GitDir] = true, true
	}
	return nil
}

// refresh reads the layout again. If that fails, the old one stays.
func (m *Monitor) refresh() error {
	first := m.guard.layout
	m.readAt = time.Now()
	layout, err := first.Reopen()
	if err != nil {
		return err
	}
	if layout.Own() != first.Own() || layout.CommonDir() != first.CommonDir() {
		return fmt.Errorf("%s is no longer the same worktree", first.Own().Root)
	}
	return m.use(m.guard.view(layout))
}

func (m *Monitor) ground() (free, protected []string, err error) {
	own, common := m.layout.Own(), m.layout.CommonDir()
	free = []string{"/", own.Root, common + "/objects"}
	if m.confine {
		free = slices.Concat(m.temporary, free[1:])
	}
	if g := m.guard; g.folder != nil {
		free = append(free, g.folder.root)
	}
	if own.GitDir != "" && own.GitDir != common {
		free = append(free, own.GitDir)
	}
	// Asking about the root also looks for a main checkout that git records nowhere.
	owners, err := m.layout.Beneath("/")
	if owners == nil && err != nil {
		return nil, nil, err
	}
	for dir := own.Root; dir != "/"; dir = path.Dir(dir) {
		if owner, _ := m.layout.Owner(dir); owner.Protected() {
			owners = append(owners, owner)
		}
	}
	for _, owner := range owners {
		protected = append(protected, owner.Root)
	}
	// A program can get around the check for trusted files, but not around Landlock.
	return free, append(protected, m.ownDirs()...), nil
}

func (m *Monitor) record(op FileOp, name string) {
	if name == m.layout.CommonDir()+"/"+stashRef+".lock" {
		m.recordStashLock(op, name)
	}
	switch {
	case !paths.Contains(m.layout.CommonDir(), name):
		if main, ok := m.layout.Main(); op == OpMakeDir && ok && worktree.InWorktreeFolder(main.Root, name) {
			m.scratch = append(m.scratch, name)
		} else if op == OpRemove || op == OpRemoveDir { // The next worktree of that name may be another's.
			m.scratch = slices.DeleteFunc(m.scratch, func(root string) bool { return root == name })
		}
	case op == OpCreate || op == OpMakeDir:
		m.made[name] = true
	case op == OpRemove || op == OpRemoveDir:
		delete(m.made, name)
	}
}

func (m *Monitor) check(a Access) (finding Finding, allowed bool) {
	if time.Since(m.readAt) > layoutLife {
		_ = m.refresh() // Checks that need it to be current refresh again, and fail.
	}
	if m.isPlain(a) {
		return Finding{}, true
	}
	accesses := []Access{a}
	if a.Op != OpRead && a.From != "" {
		leaving := Access{Op: OpRemove, Path: a.From, Caller: a.Caller}
		if a.Op == OpRenameTree || a.Op == OpHardLink {
			leaving.Op = a.Op
		}
		accesses = []Access{leaving, a}
	}
	for _, a := range accesses {
		findings, always := m.judge(a)
		for _, f := range append(findings, always) {
			if f == nil {
				continue
			}
			switch level := m.guard.level(f.Rule); {
			case level == levelDeny, f == always:
				return *f, false
			case level == levelWarn:
				finding = *f
			}
		}
	}
	return finding, true
}

// judge returns the outcome of each check, which is nil if it passed. The
// finding named always, if any, holds whatever its rule's level.
func (m *Monitor) judge(a Access) (findings []*Finding, always *Finding) {
	g := m.guard
	findings = append(findings, m.judgeRead(a))
	if a.Op == OpRead || m.restoresLink(a) {
		return findings, nil
	}
	if f := m.judgeStandIn(a); f != nil {
		return findings, f
	}
	owner, err := m.owner(a.Path)
	owner = g.containedOwner(a.Path, owner)
	reach := accessReach{monitor: m, Access: a}
	if err == nil && a.Op == OpRenameTree {
		reach.inside, err = m.checkoutsIn(a.Path)
	}
	if err != nil {
		findings = append(findings, unreadableLayout(a.Path, err))
	}
	creates := g.has(coordinators) && !g.exists(a.Path)
	for o := range g.objections(change{path: a.Path, owner: owner, creates: creates, reach: reach}) {
		f := m.judgeObjection(a, owner, o)
		if o.cause == makesCoordinator || o.cause == changesTrusted && o.file.isEssential() {
			return findings, f
		}
		findings = append(findings, f)
	}
	switch {
	case owner.Protected(), g.allowsWrite(a.Path):
	case owner.Kind == worktree.Nobody && m.confine && m.isTeams(a.Path):
	case owner.Kind == worktree.Nobody && m.confine && !m.isTemporary(a.Path):
		if !m.isOwnRecord(a) {
			findings = append(findings, m.guard.unlistedWrite(a.Path, owner))
		}
	case a.Op == OpReplace && paths.Contains(m.layout.Own().GitDir, a.Path):
		findings = append(findings, m.judgeOwnHead(a))
	}
	return findings, nil
}

// judgeObjection words an objection, or returns nil for what git has to do in everyday work.
func (m *Monitor) judgeObjection(a Access, owner worktree.Owner, o objection) *Finding {
	switch o.cause {
	case onProtectList:
		return writeFinding(OutsideWrite, a.Path, owner, "is on the protect list, or holds a file that is")
	case holdsCheckout:
		return writeFinding(OutsideWrite, a.Path, o.owner, "contains "+o.owner.String())
	case makesCoordinator:
		return writeFinding(TrustedFile, a.Path, owner, "is on the coordinators list")
	case changesTrusted:
		return writeFinding(TrustedFile, o.file.path, worktree.Owner{}, o.file.role.String())
	}
	if owner.Kind == worktree.SharedGitDir {
		return m.judgeShared(a, owner)
	}
	makesPlace := owner.Kind == worktree.MainCheckout && a.Op == OpMakeDir && isWorktreePlace(owner.Root, a.Path)
	makesFolder := m.guard.role == WorktreeFirst && !worktree.InWorktreeFolder(owner.Root, a.Path)
	if makesPlace && (makesFolder || a.isFromGit("worktree")) {
		return nil
	}
	if m.isCleanRemoval(a, owner) {
		return nil
	}
	return outsideWrite(a.Path, owner)
}

func (m *Monitor) isTemporary(name string) bool {
	return slices.ContainsFunc(m.temporary, func(dir string) bool { return paths.Contains(dir, name) })
}

// judgeRead keeps a file on the deny_read list from being read, or from getting a name that is not.
func (m *Monitor) judgeRead(a Access) *Finding {
	g, name := m.guard, a.From
	if a.Op == OpRead && g.deniesRead(a.Path) {
		name = a.Path
	}
	if name == "" {
		return nil
	}
	if g.deniesRead(name) || a.Op == OpRenameTree && m.uncovers(name, a.Path) {
		message := name + " is on the deny_read list, or holds a file that is"
		return &Finding{Rule: DeniedRead, Target: name, Message: message}
	}
	return nil
}

// isWorktreePlace reports whether dir is where tools keep a worktree, or on the way there.
func isWorktreePlace(main, dir string) bool {
	return worktree.InWorktreeFolder(main, dir) || worktree.InWorktreeFolder(main, dir+"/x") ||
		worktree.InWorktreeFolder(main, dir+"/worktrees/x")
}

func writeFinding(rule Rule, name string, owner worktree.Owner, predicate string) *Finding {
	return &Finding{Rule: rule, Target: name, Owner: owner.String(), Message: name + " " + predicate, Writes: true}
}

func outsideWrite(name string, owner worktree.Owner) *Finding {
	return writeFinding(OutsideWrite, name, owner, "belongs to "+owner.String())
}

func unreadableLayout(name string, err error) *Finding {
	return &Finding{Rule: Untraceable, Target: name, Message: fmt.Sprintf("cannot tell whose %s is: %v", name, err)}
}

func (m *Monitor) owner(name string) (worktree.Owner, error) {
	for _, root := range m.scratch {
		if paths.Contains(root, name) {
			return worktree.Owner{Kind: worktree.Self, Root: root}, nil
		}
	}
	// Most entries are their directory's, whose owner is remembered.
	if !m.roots[name] && !strings.HasSuffix(name, "/.git") {
		name = path.Dir(name)
	}
	owner, err := m.layout.Owner(name)
	if owner.Kind == worktree.OtherWorktree && !m.roots[owner.Root] {
		_ = m.refresh() // It may be one that the programs have just added.
	}
	if m.isScratch(owner) {
		owner.Kind = worktree.Self
	}
	return owner, err
}

// isScratch reports whether the programs added that worktree. A record alone
// does not show that, since they could write one that names any directory.
func (m *Monitor) isScratch(owner worktree.Owner) bool {
	if owner.Kind != worktree.OtherWorktree {
		return false
	}
	around, _ := m.layout.Owner(path.Dir(owner.Root))
	if around.Protected() && !slices.Contains(m.scratch, owner.Root) {
		return false
	}
	checkouts, _ := m.layout.Checkouts()
	records := slices.DeleteFunc(checkouts, func(c worktree.Checkout) bool { return c.Root != owner.Root })
	if len(records) != 1 || !m.made[records[0].GitDir] {
		return false
	}
	// Git writes the link after the record, and removes it before.
	text := m.read(owner.Root + "/.git")
	link, ok := worktree.ParseLink(text)
	return text == "" || ok && m.guard.resolve(files.From(owner.Root, link)) == records[0].GitDir
}
