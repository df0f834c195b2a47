package gitredirect

import (
	"cmp"
	"path"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// A Repository is the set of places that git acts on.
type Repository struct {
	// Dir is the working directory, after any -C.
	Dir Place
	// GitDir holds HEAD. It is zero if git would find no repository.
	GitDir Place
	// CommonDir holds the refs and the config. It differs from GitDir in a linked worktree.
	CommonDir Place
	// WorkTree is zero if git runs inside GitDir.
	WorkTree Place
	// Index and Objects are zero unless they are moved out of the git directories.
	Index, Objects Place
	// Vague is set if the repository is chosen by a path with unknown parts. The
	// places are then those around the path's known beginning, and the path
	// itself is reported as a working directory.
	Vague shellparse.Word
}

// A Place is a file or directory, and what chose it.
type Place struct {
	// Path is absolute and free of symlinks. It is empty if it is not known.
	Path     string
	Selector Selector
	// Span is where the selector is written, or else the program's name.
	Span shellparse.Span
	// Unknown is set if the selector's value may be anything.
	Unknown bool
}

// A Selector is the option, variable or config key that chooses a place, such
// as "-C" or "GIT_DIR". It is empty for the working directory.
type Selector string

// explicit reports whether the selector overrides git's search for a repository.
func (s Selector) explicit() bool { return s != "" && s != "-C" }

func (p Place) at(path string) Place {
	p.Path = path
	return p
}

func (p Place) word() shellparse.Word { return shellparse.Word(p.Path) }

var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}

// Inherited returns the repository that git would act on if the program c ran
// it. It reports false, at little cost, if c's environment has no say in that.
func Inherited(c *shellparse.Command) (Repository, bool) {
	for _, name := range repositoryVariables {
		if _, set := c.Env(name); set {
			g := &Invocation{cmd: c, at: c.Args[0]}
			return g.discover(), true
		}
	}
	return Repository{}, false
}

// discover finds the repository as git's set-up does.
func (g *Invocation) discover() Repository {
	var r Repository
	dir := g.cmd.Dir()
	r.Dir = r.locate(dir.Word, cmp.Or(g.chdir, Place{Span: dir.Span}))

	if gitDir, set := g.variable(&r, "GIT_DIR", ""); set {
		r.GitDir = gitDir.at(g.followGitFile(gitDir.Path))
		r.WorkTree = gitDir.at(r.Dir.Path)
	} else if r.Dir.Path != "" {
		top, gitDir := g.search(r.Dir.Path)
		if added := g.cmd.Recall(vagueWorktreeFact); r.Vague != "" && added != "" {
			top, gitDir = "", added.Prefix()
		}
		r.GitDir, r.WorkTree = r.Dir.at(gitDir), r.Dir.at(top)
	}

	var set bool
	if r.CommonDir, set = g.variable(&r, "GIT_COMMON_DIR", ""); !set {
		r.CommonDir = r.GitDir.at(g.commonDir(r.GitDir.Path))
	}
	if tree, set := g.variable(&r, "GIT_WORK_TREE", ""); set {
		r.WorkTree = tree
	} else if tree, set := g.configuredWorkTree(r); set {
		// A submodule names in this way the work tree that git would find anyway.
		if place := r.locate(tree, Place{Selector: "core.worktree", Span: r.Dir.Span}); place.Path != r.WorkTree.Path {
			r.WorkTree = place
		}
	}

	// Git opens these once it has moved to the top of the work tree.
	top := ""
	if strings.HasPrefix(r.Dir.Path, r.WorkTree.Path+"/") {
		top = r.WorkTree.Path
	}
	r.Index, _ = g.variable(&r, "GIT_INDEX_FILE", top)
	r.Objects, _ = g.variable(&r, "GIT_OBJECT_DIRECTORY", top)
	return r
}

// variable returns the place that a variable names, relative to base if there is one.
func (g *Invocation) variable(r *Repository, name, base string) (Place, bool) {
	value, set := g.cmd.Env(name)
	if !set || value.Word == "" {
		return Place{}, false
	}
	by := cmp.Or(g.chosen[name], Place{Selector: Selector(name), Span: value.Span})
	place := r.locate(g.resolve(shellparse.Word(base), value.Word), by)
	if r.Vague != "" && !isKnown(g.resolve(shellparse.Word(base), value.Word)) {
		place.Path = "" // Git does not search upwards from here.
	}
	return place, true
}

// resolve returns where rel leads from base, or from the working directory if base is empty.
func (g *Invocation) resolve(base, rel shellparse.Word) shellparse.Word {
	if rel.Prefix() == "" && !rel.Bounded() {
		return shellparse.Anything
	}
	return g.cmd.Stat(base.Join(rel)).Path
}

// locate fills in p for a resolved path, as far as that is known.
func (r *Repository) locate(resolved shellparse.Word, p Place) Place {
	switch text, known := resolved.Known(); {
	case known:
		p.Path = text
	case resolved.Bounded() && resolved.IsAbs():
		r.Vague, p.Path = resolved, path.Dir(resolved.Prefix()+"x")
	default:
		p.Unknown = true
	}
	return p
}

// search walks up from dir, and returns the top of the work tree and the git directory.
func (g *Invocation) search(dir string) (top, gitDir string) {
	for ; ; dir = path.Dir(dir) {
		dotGit := g.cmd.Stat(shellparse.Word(path.Join(dir, ".git")))
		switch found := dotGit.Path.Prefix(); {
		case dotGit.Kind == shellparse.File:
			return dir, g.followGitFile(found)
		case dotGit.Kind == shellparse.Unknown:
			g.cmd.Untraceable(g.at, "it is not known where "+path.Join(dir, ".git")+" leads")
			return "", ""
		case dotGit.Kind == shellparse.Directory && g.isGitDir(found):
			// If dir too may be gone, git could not be running in it.
			if !dotGit.Unsure || g.cmd.Stat(shellparse.Word(dir)).Unsure || g.either() {
				return dir, found
			}
		case g.isGitDir(dir):
			return "", dir
		}
		if dir == "/" {
			return "", ""
		}
	}
}

func (g *Invocation) isGitDir(dir string) bool {
	head := shellparse.Word(path.Join(dir, "HEAD"))
	if g.cmd.Lstat(head).Kind == shellparse.Absent {
		return false
	}
	common := shellparse.Word(g.commonDir(dir))
	if value, set := g.cmd.Env("GIT_COMMON_DIR"); set {
		common = value.Word
	}
	_, elsewhere := g.cmd.Env("GIT_OBJECT_DIRECTORY")
	if !g.isDir(common.Join("refs")) || !elsewhere && !g.isDir(common.Join("objects")) {
		return false
	}
	text, known := g.cmd.ReadFile(head)
	if !known {
		return g.either()
	}
	const shortestHash = 40
	return hasPrefix(text, "ref:") || len(text) >= shortestHash && isHex(string(text[:shortestHash]))
}

func (g *Invocation) isDir(dir shellparse.Word) bool {
	return g.cmd.Stat(dir).Kind == shellparse.Directory
}

func isHex(text string) bool { return text != "" && strings.Trim(text, "0123456789abcdefABCDEF") == "" }

// followGitFile returns where file points if it is a .git file, and otherwise file itself.
func (g *Invocation) followGitFile(file string) string {
	if file == "" {
		return ""
	}
	line, exists := g.readPointer(file)
	if !exists {
		return file
	}
	target, ok := strings.CutPrefix(line, "gitdir: ")
	if !ok {
		return ""
	}
	return g.pointerTarget(path.Dir(file), target)
}

func (g *Invocation) commonDir(gitDir string) string {
	if gitDir == "" {
		return ""
	}
	if line, _ := g.readPointer(gitDir + "/commondir"); line != "" {
		return g.pointerTarget(gitDir, line)
	}
	return gitDir
}

// readPointer returns the line in a file that names another, and whether the file exists.
func (g *Invocation) readPointer(file string) (string, bool) {
	text, exists := g.readText(shellparse.Word(file))
	return strings.TrimRight(text, "\r\n"), exists
}

// readText returns the content of a file that steers git, and whether the file exists.
func (g *Invocation) readText(file shellparse.Word) (string, bool) {
	if g.cmd.Stat(file).Kind != shellparse.File || file == "/dev/null" {
		return "", false
	}
	content, ok := g.cmd.ReadFile(file)
	text, known := content.Known()
	if !ok || !known {
		g.cmd.Untraceable(g.at, "git reads "+file.String()+", whose content is not known")
	}
	return text, true
}

func (g *Invocation) pointerTarget(base, rel string) string {
	target, known := g.resolve(shellparse.Word(base), shellparse.Word(rel)).Known()
	if !known {
		g.cmd.Untraceable(g.at, "it is not known where "+rel+" leads")
	}
	return target
}

// configuredWorkTree returns core.worktree, resolved. Git takes it only from the
// repository's own files, and does not follow includes for it.
func (g *Invocation) configuredWorkTree(r Repository) (shellparse.Word, bool) {
	if r.GitDir.Path == "" || r.CommonDir.Path == "" {
		return "", false
	}
	config := g.readSettings(r.CommonDir.word()+"/config", "worktree")
	if extension, _ := config.get("extensions.worktreeconfig"); worktree.IsTrue(string(extension)) {
		config = append(config, g.readSettings(r.GitDir.word()+"/config.worktree", "worktree")...)
	} else if r.GitDir.Path != r.CommonDir.Path {
		return "", false
	}
	tree, set := config.get("core.worktree")
	if !set {
		return "", false
	}
	return g.resolve(r.GitDir.word(), tree), true
}

// reportDirectory reports where git runs, when no known repository stands for that.
func (g *Invocation) reportDirectory() {
	op, r := shellparse.Work, g.Repository
	if g.ReadOnly || g.traits&standalone != 0 {
		op = shellparse.Look
	}
	dir := g.cmd.Dir()
	dir.Span = cmp.Or(g.chdir.Span, dir.Span)
	switch {
	case r.Vague != "":
		g.cmd.Report(op, shellparse.Single, dir.With(r.Vague))
	case r.GitDir.Path == "" && !r.Dir.Unknown:
		g.cmd.Report(op, shellparse.Single, dir)
	}
}

// RecordedRoot returns the worktree that the git directory was made for, or ""
// if it is not that of a linked worktree.
func (r Repository) RecordedRoot(c *shellparse.Command) string {
	g := &Invocation{cmd: c, at: c.Args[0]}
	return g.recordedRoot(r.GitDir.Path)
}

func (g *Invocation) recordedRoot(gitDir string) string {
	line, _ := g.readPointer(gitDir + "/gitdir")
	if line == "" {
		return ""
	}
	return g.pointerTarget(gitDir, strings.TrimSuffix(line, "/.git"))
}
