package transcript

// This file works out where a Claude Code agent belongs. No record says so:
// cwd follows the agent's cd, and a fork overwrites it.

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"
)

// move makes dir the session's own directory.
func (c *claude) move(dir string) {
	if dir != "" {
		c.root, c.cwd, c.main = dir, dir, cmp.Or(mainOf(dir), c.main)
	}
}

// locate notes a record's directory: the first as the session's, and later ones
// as the shell's if follow is set.
func (c *claude) locate(v value, follow bool) {
	dir := v.get("cwd").reuse(c.cwd)
	if dir == "" {
		return
	}
	if c.root == "" {
		c.move(dir)
		if c.subagent = v.get("isSidechain").isTrue(); c.subagent {
			c.root = c.subagentRoot(v, dir)
		}
	}
	switch {
	case c.stamp == "":
	case dir != c.stamp:
		c.stamp = ""
	case c.oldCopy && !v.get("timestamp").time().Before(c.info.Start):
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
func (c *claude) prompt(v, text value) {
	before := c.cwd
	c.locate(v, true)
	if c.cwd == before || c.subagent || len(c.open) > 0 || v.get("isMeta").isTrue() || strings.HasPrefix(text.head(), "<bash-") {
		return
	}
	if rest := strings.TrimPrefix(c.cwd, c.root); !within(c.cwd, c.root) || strings.Contains(rest, "worktrees/") {
		c.main = ""
		c.move(c.cwd)
	}
}

// environment reads a snapshot of the directory, which a fork leaves as it was.
func (c *claude) environment(v value, dir string) {
	stamp := v.get("cwd").text()
	if c.locate(v, false); dir == "" || stamp == "" || v.get("isSidechain").isTrue() {
		return
	}
	switch {
	case dir != stamp:
		c.info.Fork = true
		c.stamp, c.oldCopy = stamp, v.get("timestamp").time().Before(c.info.Start.Add(-100*time.Millisecond))
		if c.cwd = dir; !c.sawCall {
			c.move(dir)
		}
	case c.stamp != "":
		c.stamp = ""
		c.move(dir)
	}
}

// worktreeState applies a record that repeats, and is null outside a worktree.
func (c *claude) worktreeState(session value) {
	dir := session.get("worktreePath").text()
	switch {
	case dir == c.entered:
	case dir != "":
		c.origin = session.get("originalCwd").text()
		if dir != c.root {
			c.move(dir)
		}
	case c.root == c.entered:
		c.move(c.origin)
	}
	c.entered = dir
}

// subagentRoot returns the directory of the subagent whose first record is v.
func (c *claude) subagentRoot(v value, cwd string) string {
	var meta value
	if c.path != "" {
		meta = parseJSON(sideFile(strings.TrimSuffix(c.path, ".jsonl") + ".meta.json"))
	}
	if dir := metaWorktree(meta); dir != "" {
		return dir
	}
	// The path is erased when an unchanged worktree is removed.
	if meta.get("worktreeCleanlyRemoved").isTrue() || meta.get("spawnedWithWorktree").isTrue() {
		return cwd
	}
	if c.path == "" || strings.Contains(cwd, managedDir+"agent-") && (!meta.exists() || meta.get("parentAgentId").isString()) {
		return cwd
	}

	// It shares the session's directory, but may start where the session had drifted to.
	session := filepath.Join(filepath.Dir(c.path), filepath.Base(v.get("sessionId").text()))
	if i := strings.LastIndex(c.path, "/subagents/"); i >= 0 {
		session = c.path[:i]
	}
	if filepath.Base(filepath.Dir(session)) == ClaudeFolder(cwd) {
		return cwd
	}
	return cmp.Or(directoryAt(session+".jsonl", v.get("timestamp").time()), cwd)
}

func metaWorktree(meta value) string {
	return meta.get("worktreePath").or(meta.get("inheritedWorktreePath")).text()
}

// directoryAt returns the own directory that a session had at a time, or "".
func directoryAt(path string, at time.Time) string {
	file, err := openRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	r := newReader("", Handler{})
	r.until = at
	if r.run(file) != nil {
		return ""
	}
	return r.current.directory()
}

// An inlineAgent is a subagent whose calls are logged among its parent's.
type inlineAgent struct {
	root, cwd string // the parent's when it started
	place     *place // its worktree, if it is isolated
}

func (c *claude) spawn(id string, input value, parent *inlineAgent) *inlineAgent {
	if agent := c.agents[id]; agent != nil {
		return agent
	}
	agent := &inlineAgent{root: c.root, cwd: c.cwd}
	if parent != nil {
		*agent = *parent
	}
	if input.get("isolation").is("worktree") {
		agent.place = new(place)
	}
	c.agents[id], c.agentIDs = agent, append(c.agentIDs, id)
	return agent
}

// agent returns the subagent that the call parent started, or nil for "".
func (c *claude) agent(parent, id string, outer value) *inlineAgent {
	if parent == "" {
		return nil
	}
	agent := c.spawn(parent, value{}, nil)
	if agent.place == nil || agent.place.dir != "" {
		return agent
	}
	// Until its result names the worktree, go by the side file or by convention.
	if c.path != "" {
		name := filepath.Base("agent-" + id + ".meta.json")
		agent.place.dir = metaWorktree(parseJSON(sideFile(filepath.Join(strings.TrimSuffix(c.path, ".jsonl"), "subagents", name))))
	}
	if cwd := outer.get("cwd").text(); agent.place.dir == "" && strings.Contains(cwd, managedDir+"agent-") {
		agent.place.dir = cwd
	}
	if agent.place.dir == "" && agent.root != "" {
		agent.place.dir = cmp.Or(c.main, agent.root) + managedDir + "agent-" + id
	}
	return agent
}

func (c *claude) agentDone(id, worktree string) {
	if agent := c.agents[id]; agent != nil && agent.place != nil {
		if worktree != "" {
			agent.place.dir, agent.place.known = worktree, true
		}
		c.release(agent.place)
	}
}

func (c *claude) finish() {
	for _, id := range c.agentIDs {
		c.agentDone(id, "")
	}
}
