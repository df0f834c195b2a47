package policy

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// A trustedFile is a file or directory that only a person may change.
type trustedFile struct {
	path string
	role string // what it is, for messages
}

const (
	linkRole   = "ties your worktree to its repository"
	clientRole = "configures what an agent client runs"
	editorRole = "configures what an editor runs"
	gitRole    = "configures git for every repository"
	sharedRole = "configures git for every checkout"
	shellRole  = "is run by every new shell"
	guardRole  = "belongs to the guard"

	personHint = "Only a person may change it. Tell the user what you need."
)

// isFirm reports whether the guard itself relies on the file, so that no setting opens it.
func (f trustedFile) isFirm() bool { return f.role == guardRole || f.role == linkRole }

type trustedList []trustedFile

// add lists names in dir. As a closure it would be inlined at each use, for 14 KB of cold code.
func (l *trustedList) add(dir, role string, names ...string) {
	if !path.IsAbs(dir) {
		return
	}
	for _, name := range names {
		*l = append(*l, trustedFile{strings.TrimSuffix(dir, "/") + "/" + name, role})
	}
}

// listTrusted returns the trusted files, by the names that their tools use.
func (g *Guard) listTrusted() []trustedFile {
	files := make(trustedList, 0, 72)
	own, home := g.layout.Own(), g.getenv("HOME")
	dir := func(variable, fallback string) string {
		if home == "" {
			return g.getenv(variable)
		}
		return cmp.Or(g.getenv(variable), home+fallback)
	}
	files.add(own.Root, linkRole, ".git")
	files.add(own.GitDir, linkRole, "commondir", "gitdir", "HEAD", "config.worktree")
	roots := []string{own.Root}
	if g.has(allowWrite) { // Otherwise another rule covers all of the main checkout.
		roots = append(roots, g.mainRoot())
		files.add(g.layout.CommonDir(), sharedRole, "config", "hooks")
	}
	for _, root := range roots {
		files.add(root, clientRole, ".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".codex/hooks.json",
			".codex/config.toml", ".gemini/settings.json", ".github/hooks", ".github/copilot/settings.json",
			".github/copilot/settings.local.json", ".cursor/hooks.json", ".cursor/mcp.json")
		files.add(root, editorRole, ".vscode/tasks.json")
	}
	files.add(dir("CLAUDE_CONFIG_DIR", "/.claude"), clientRole, "settings.json", "settings.local.json", "shell-snapshots", "session-env")
	files.add(dir("CODEX_HOME", "/.codex"), clientRole, "hooks.json", "config.toml")
	files.add(dir("GEMINI_CLI_HOME", ""), clientRole, ".gemini/settings.json", ".gemini/trustedFolders.json")
	files.add(dir("COPILOT_HOME", "/.copilot"), clientRole, "hooks", "config.json", "settings.json")
	files.add(home, clientRole, ".claude.json", ".cursor/hooks.json")
	files.add(home, gitRole, ".gitconfig")
	files.add(home, shellRole, ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases")
	files.add(dir("ZDOTDIR", ""), shellRole, ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout")
	config := dir("XDG_CONFIG_HOME", "/.config")
	files.add(config, gitRole, "git/config")
	files.add(config, shellRole, "fish/config.fish", "fish/conf.d")
	// Even where a variable names another place, the user's next shell may not set it.
	files.add(config, guardRole, "wtguard")
	files.add(g.getenv("XDG_STATE_HOME"), guardRole, "wtguard")
	files.add(home, guardRole, ".config/wtguard", ".local/state/wtguard")
	for _, file := range g.config.files {
		files = append(files, trustedFile{file, guardRole})
	}
	for _, file := range g.config.found {
		files = append(files, trustedFile{g.resolve(file), guardRole})
	}
	files.add("/etc", gitRole, "gitconfig")
	files.add("/etc", shellRole, "profile", "profile.d", "bash.bashrc", "bashrc", "zshenv", "zshrc", "zsh")
	files.add("/etc", clientRole, "claude-code", "codex", "gemini-cli")
	for file, role := range map[string]string{g.executable: guardRole, g.getenv("GIT_CONFIG_GLOBAL"): gitRole, g.getenv("BASH_ENV"): shellRole} {
		if path.IsAbs(file) && file != "/dev/null" {
			files = append(files, trustedFile{path.Clean(file), role})
		}
	}
	return files
}

// resolveTrusted adds where the trusted files really are: dotfiles are often symlinks.
func (g *Guard) resolveTrusted() []trustedFile {
	type place struct {
		path    string
		missing bool
	}
	places := map[string]place{"/": {path: "/"}}
	var find func(name string) place
	find = func(name string) place {
		p, ok := places[name]
		if ok {
			return p
		}
		p = find(path.Dir(name))
		if p.path = path.Join(p.path, path.Base(name)); !p.missing {
			if info, err := g.disk.Lstat(p.path); err != nil {
				p.missing = true
			} else if info.Mode()&fs.ModeSymlink != 0 {
				p.path = g.resolve(p.path)
			}
		}
		places[name] = p
		return p
	}
	files := slices.Clone(g.trusted())
	for _, file := range g.trusted() {
		entry := path.Join(find(path.Dir(file.path)).path, path.Base(file.path))
		for _, name := range slices.Compact([]string{entry, find(file.path).path}) {
			if name != file.path && name != "/dev/null" {
				files = append(files, trustedFile{name, file.role})
			}
		}
	}
	return files
}

// A nearMiss is a change to a directory above a trusted file.
type nearMiss struct {
	effect shellparse.Effect
	file   trustedFile
}

func (j *judge) checkTrusted(e shellparse.Effect, owner worktree.Owner) {
	g, t := j.guard, e.Target
	if strings.HasPrefix(t.Path, "/dev/") && t.Below == "" {
		return
	}
	// Resolving them all takes a system call each, so do it only where a link may matter.
	files := g.trusted()
	if t.Via != nil || strings.HasSuffix(t.Path, ".toml") && t.Missing > 0 || owner.Kind == worktree.Nobody && t.Missing == 0 || slices.ContainsFunc(files, func(f trustedFile) bool {
		return owner.Kind == worktree.Nobody && strings.Contains(t.Path, f.path[strings.LastIndexByte(f.path, '/'):])
	}) {
		files = g.resolvedTrusted()
	}
	// The client keeps the record of a subagent's worktree here.
	if strings.HasSuffix(t.Path, ".meta.json") && path.Base(path.Dir(t.Path)) == "subagents" && owner.Kind == worktree.Nobody {
		j.refuseTrusted(e, trustedFile{t.Path, clientRole})
	}
	for _, file := range files {
		if containsFold(file.path, t.Path) {
			// Nothing lies in a .git file, and as a plain word it is nearly always something to leave out.
			if path.Base(file.path) != ".git" || len(t.Path) == len(file.path) && (e.Op != shellparse.Mention || e.Path.Word.IsAbs()) {
				j.refuseTrusted(e, file)
			}
			if file.isFirm() || len(j.findings) > 0 {
				return
			}
			continue // A setting let it pass, but it may be the guard's file as well.
		}
		if e.Op == shellparse.Mention || !containsFold(t.Path, file.path) {
			continue
		}
		// Sweeping the whole worktree is the agent's business, unless it names the file.
		sweeps := t.Below != "" && e.Op != shellparse.Alter && t.Below.MayBe(strings.TrimPrefix(file.path[len(t.Path):], "/")) &&
			(t.Path != owner.Root || t.Below.Suffix() != "")
		if sweeps && g.exists(file.path) {
			if j.refuseTrusted(e, file); len(j.findings) > 0 {
				return
			}
		}
		if j.running != nil && len(j.running.near) < len(files) {
			j.running.near = append(j.running.near, nearMiss{e, file})
		}
	}
}

// containsFold is like contains, but ignores case as some disks do.
func containsFold(dir, name string) bool {
	return len(name) >= len(dir) && (len(name) == len(dir) || name[len(dir)] == '/' || dir == "/") &&
		strings.EqualFold(name[:len(dir)], dir)
}

// checkPlanted refuses a run that put a trusted file in place by copying,
// moving or linking a directory above it.
func (j *judge) checkPlanted(c *shellparse.Command, near []nearMiss) {
	for _, miss := range near {
		now, was := c.Stat(shellparse.Word(miss.file.path)), j.guard.resolve(miss.file.path)
		if now.Path.String() != was || now.Kind != shellparse.Absent && !j.guard.exists(was) {
			j.refuseTrusted(miss.effect, miss.file)
		}
	}
}

func (j *judge) refuseTrusted(e shellparse.Effect, file trustedFile) {
	if g := j.guard; g.has(allowWrite) && g.opens(j.checkoutRoot(file.path), file.path) ||
		containsFold(file.path, e.Target.Path) && !file.isFirm() && g.allowsWrite(e.Target.Path) {
		return
	}
	verb, hint := "would change", personHint
	if e.Op == shellparse.Mention {
		verb, hint = "may change", hint+" To read it, use cat, or redirect it to standard input."
	}
	f := Finding{
		Rule:    TrustedFile,
		Message: fmt.Sprintf("%s %s %s, which %s", j.subject(e), verb, file.path, file.role),
		Hint:    hint, Target: file.path, Writes: true,
	}
	if file.isFirm() {
		j.refuseFirmly(e.Path.Span, e.Origin, f)
	} else {
		j.refuse(e.Path.Span, e.Origin, f)
	}
}
