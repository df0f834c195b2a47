package claude

// This file works out where a Claude Code agent belongs. No record says so:
// cwd follows the agent's cd, and a fork overwrites it.

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"github.com/wtguard/wtguard/internal/agent"
	"github.com/wtguard/wtguard/internal/agent/known"
	"github.com/wtguard/wtguard/internal/files"
	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/internal/tape"
	"github.com/wtguard/wtguard/internal/transcript"
)

var (
	// worktreeFolder is where the client makes worktrees, below the main checkout.
	worktreeFolder = agent.Row(name).WorktreeFolder
	subagentMark   = "/" + worktreeFolder + "/agent-"
)

// move makes dir the session's own directory.
func (c *decoder) move(dir string) {
	c.main = cmp.Or(known.MainOf(dir), c.main)
	if dir != "" {
		c.root, c.cwd = dir, dir
	}
}

// locate notes a record's directory: the first as the session's, and later ones
// as the shell's if follow is set.
func (c *decoder) locate(v tape.Value, follow bool) {
	dir := v.Get("cwd").Text()
	if dir == "" {
		return
	}
	if c.root == "" {
		c.move(dir)
		if c.subagent = v.Get("isSidechain").IsTrue(); c.subagent {
			c.root = c.subagentRoot(v, dir)
		}
	}
	switch {
	case c.stamp == "":
	case dir != c.stamp:
		c.stamp = ""
	case c.oldCopy && !v.Get("timestamp").Time().Before(c.Info.Start):
		c.stamp = ""
		c.move(dir)
	default:
		return
	}
	if follow {
		c.cwd = dir
	}
}

// prompt notices a session that was resumed elsewhere: its directory changed
// though no command ran.
func (c *decoder) prompt(v, text tape.Value) {
	before := c.cwd
	c.locate(v, true)
	commandRan := len(c.Waiting) > 0 || strings.HasPrefix(text.Head(), "<bash-")
	if c.cwd == before || c.subagent || commandRan || v.Get("isMeta").IsTrue() {
		return
	}
	if rest, inside := paths.Rel(c.root, c.cwd); !inside || strings.Contains(rest, "worktrees/") {
		c.main = ""
		c.move(c.cwd)
	}
}

// environment reads a snapshot of the directory, which a fork leaves as it was.
func (c *decoder) environment(v tape.Value, dir string) {
	stamp := v.Get("cwd").Text()
	if c.locate(v, false); dir == "" || stamp == "" || v.Get("isSidechain").IsTrue() {
		return
	}
	switch {
	case dir != stamp:
		c.Info.Fork = true
		c.stamp, c.oldCopy = stamp, v.Get("timestamp").Time().Before(c.Info.Start.Add(-100*time.Millisecond))
		if c.cwd = dir; !c.sawCall {
			c.move(dir)
		}
	case c.stamp != "":
		c.stamp = ""
		c.move(dir)
	}
}

// worktreeState applies a record that repeats, and is null outside a worktree.
func (c *decoder) worktreeState(session tape.Value) {
	dir := session.Get("worktreePath").Text()
	switch {
	case dir == c.entered:
	case dir != "":
		c.origin = session.Get("originalCwd").Text()
		if dir != c.root {
			c.move(dir)
		}
	case c.root == c.entered:
		c.move(c.origin)
	}
	c.entered = dir
}

// subagentRoot returns the directory of the subagent whose first record is v.
func (c *decoder) subagentRoot(v tape.Value, cwd string) string {
	var meta tape.Value
	if c.Path != "" {
		meta = readMeta(strings.TrimSuffix(c.Path, ".jsonl") + ".meta.json")
	}
	if dir := metaWorktree(meta); dir != "" {
		return dir
	}
	// The path is erased when an unchanged worktree is removed.
	if meta.Get("worktreeCleanlyRemoved").IsTrue() || meta.Get("spawnedWithWorktree").IsTrue() {
		return cwd
	}
	mayInherit := !meta.Exists() || meta.Get("parentAgentId").IsString()
	if c.Path == "" || mayInherit && strings.Contains(cwd, subagentMark) {
		return cwd
	}

	// It shares the session's directory, but may start where the session had drifted to.
	session := filepath.Join(filepath.Dir(c.Path), filepath.Base(v.Get("sessionId").Text()))
	if i := strings.LastIndex(c.Path, "/subagents/"); i >= 0 {
		session = c.Path[:i]
	}
	if filepath.Base(filepath.Dir(session)) == Folder(cwd) {
		return cwd
	}
	return cmp.Or(c.DirectoryAt(session+".jsonl", v.Get("timestamp").Time()), cwd)
}

// metaPath returns the file in which the client describes a subagent of a session.
func metaPath(session, agentID string) string {
	name := filepath.Base("agent-" + agentID + ".meta.json")
	return filepath.Join(strings.TrimSuffix(session, ".jsonl"), "subagents", name)
}

func readMeta(path string) tape.Value { return tape.Parse([]byte(files.Text(path))) }

func metaWorktree(meta tape.Value) string {
	return meta.Get("worktreePath").Or(meta.Get("inheritedWorktreePath")).Text()
}

// An inlineAgent is a subagent whose calls are logged among its parent's.
type inlineAgent struct {
	root, cwd string            // the parent's when it started
	place     *transcript.Place // its worktree, if it is isolated
}

func (c *decoder) spawn(id string, input tape.Value, parent *inlineAgent) *inlineAgent {
	if sub := c.agents[id]; sub != nil {
		return sub
	}
	sub := &inlineAgent{root: c.root, cwd: c.cwd}
	if parent != nil {
		*sub = *parent
	}
	if input.Get("isolation").Is("worktree") {
		sub.place = new(transcript.Place)
	}
	c.agents[id], c.agentIDs = sub, append(c.agentIDs, id)
	return sub
}

// agent returns the subagent that the call parent started, or nil for "".
func (c *decoder) agent(parent, id string, outer tape.Value) *inlineAgent {
	if parent == "" {
		return nil
	}
	sub := c.spawn(parent, tape.Value{}, nil)
	if sub.place == nil || sub.place.Dir != "" {
		return sub
	}
	// Until its result names the worktree, go by the side file or by convention.
	if c.Path != "" {
		sub.place.Dir = metaWorktree(readMeta(metaPath(c.Path, id)))
	}
	if cwd := outer.Get("cwd").Text(); sub.place.Dir == "" && strings.Contains(cwd, subagentMark) {
		sub.place.Dir = cwd
	}
	if sub.place.Dir == "" && sub.root != "" {
		sub.place.Dir = cmp.Or(c.main, sub.root) + subagentMark + id
	}
	return sub
}

func (c *decoder) agentDone(id, worktree string) {
	if sub := c.agents[id]; sub != nil && sub.place != nil {
		if worktree != "" {
			sub.place.Dir, sub.place.Known = worktree, true
		}
		c.Release(sub.place)
	}
}

func (c *decoder) Finish() {
	for _, id := range c.agentIDs {
		c.agentDone(id, "")
	}
}
