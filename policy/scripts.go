package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/paths"
	"github.com/wtguard/wtguard/shellparse"
	"github.com/wtguard/wtguard/worktree"
)

// maxScriptSize is more than the tracer reads of a script.
const maxScriptSize = 4 << 20

// forgives reports whether a step that cannot be traced stands in a script
// that the agent did not write.
func (j *judge) forgives(origin shellparse.Origin) bool {
	if origin.Script == "" {
		return false
	}
	if !origin.Fresh && j.installed(origin.Script) {
		return true
	}
	original, ok := j.copies[origin.Script]
	if !ok {
		if j.copies == nil {
			j.copies = map[string]*committedScript{}
		}
		original = &committedScript{text: "\n" + j.mainCopy(origin.Script) + "\n"}
		j.copies[origin.Script] = original
	}
	// Steps mostly come in order, and a search from the top for each would be slow in a long script.
	for _, from := range [...]int{original.latest, 0} {
		if line, ok := findStep(original.text[from:], origin); ok {
			original.latest = from + line
			return true
		}
	}
	return addsComments(origin.Statement, original.text)
}

// A committedScript is the project's own text of a script, between two newlines.
type committedScript struct {
	text   string
	latest int // the newline before the step that was found last
}

const blanks = " \t"

// findStep returns the newline before a line of script that has the step, and all that leads up to it.
// The indentation may differ, and so may a comment or the commands after it, which are steps of their own.
func findStep(script string, origin shellparse.Origin) (newline int, ok bool) {
	lines := strings.TrimLeft(strings.TrimSuffix(origin.Statement, "\n"), blanks)
	step := strings.TrimSuffix(strings.TrimSuffix(lines, origin.Rest), ";")
	for at := 0; step != ""; at++ {
		i := strings.Index(script[at:], step)
		if i < 0 {
			break
		}
		at += i
		rest, _, _ := strings.Cut(script[at+len(step):], "\n")
		before := strings.TrimRight(script[:at], blanks)
		if strings.HasSuffix(before, "\n") && endsAlike(rest, lines[len(step):]) {
			return len(before) - 1, true
		}
	}
	return 0, false
}

// endsAlike reports whether a step is the same with either of two ends of its line.
func endsAlike(was, now string) bool {
	if strings.Contains(now, "<") { // It may feed the step, as in "while read f; do rm $f; done < list".
		return was == now
	}
	added, isKept := strings.CutPrefix(now, was)
	return followsCommand(was) || isKept && followsCommand(added)
}

// followsCommand reports whether text, the end of a line, is no part of the command before it.
func followsCommand(text string) bool {
	next := strings.TrimLeft(text, blanks)
	isComment := strings.HasPrefix(next, "#") && next != text
	return next == "" || isComment || next[0] == ';' || next[0] == '|' || strings.HasPrefix(next, "&&")
}

// addsComments reports whether script is all of original, and then only lines of comment.
func addsComments(script, original string) bool {
	original = strings.Trim(original, "\n")
	added, ok := strings.CutPrefix(strings.TrimLeft(script, "\n"), original+"\n")
	for line := range strings.Lines(added) {
		line = strings.Trim(line, blanks+"\n")
		ok = ok && (line == "" || line[0] == '#')
	}
	return ok && original != ""
}

// mainCopy returns the text that a script has in the main checkout or,
// in a bare repository, on the default branch.
func (j *judge) mainCopy(script string) string {
	defer j.turnTo(j.nearest(script))()
	owner := j.owner(script)
	main, ok := j.guard.layout.Main()
	switch owner.Kind {
	case worktree.MainCheckout, worktree.SharedGitDir:
	case worktree.Nobody:
		return ""
	default:
		rel, _ := paths.Rel(owner.Root, script)
		if text, found := j.guard.onDefaultBranch(rel); found || !ok {
			return text
		}
		if j.guard.role == Contained && !j.guard.isProjectFile(main, rel) {
			return ""
		}
		script = path.Join(main.Root, rel)
	}
	text, _ := j.guard.disk.ReadFile(script, maxScriptSize)
	return string(text)
}

// onDefaultBranch returns a file as the default branch of a bare repository has it.
func (g *Guard) onDefaultBranch(rel string) (string, bool) {
	names := g.layout.StandInNames()
	if len(names) == 0 {
		return "", false
	}
	text, err := g.layout.CommittedFile(names[0], rel)
	return string(text), err == nil
}

// systemDirs hold the software of the machine.
var systemDirs = []string{
	"/usr", "/bin", "/sbin", "/lib", "/etc", "/opt", "/nix/store", "/snap",
	"/private/etc", "/Applications", "/home/linuxbrew",
}

// installed reports whether a file is part of an installed tool, or of the user's set-up.
func (j *judge) installed(file string) bool {
	g, dir := j.guard, path.Dir(file)
	searchPath := strings.Split(g.env.Get("PATH"), ":")
	if slices.Contains(searchPath, dir) || strings.Contains(file, "/node_modules/") ||
		g.exists(path.Dir(dir)+"/pyvenv.cfg") {
		return true
	}
	// Worktrees and temporary files may lie in any of the places below.
	defer j.turnTo(j.nearest(file))()
	if j.owner(file).Kind != worktree.Nobody {
		return false
	}
	leadsToDir := func(entry string) bool { return path.IsAbs(entry) && g.resolve(entry) == dir }
	if temp := g.env.Get("TMPDIR"); path.IsAbs(temp) && paths.Contains(g.resolve(temp), file) {
		return slices.ContainsFunc(searchPath, leadsToDir)
	}
	if home := g.env.Get("HOME"); path.IsAbs(home) {
		if rel, ok := paths.Rel(g.resolve(home), file); ok && strings.HasPrefix(rel, ".") {
			return true
		}
	}
	startsShells := func(f trustedFile) bool { return f.role == shellRole && f.path == file }
	return slices.ContainsFunc(systemDirs, func(root string) bool { return paths.Contains(root, file) }) ||
		slices.ContainsFunc(searchPath, leadsToDir) || slices.ContainsFunc(g.trusted(), startsShells)
}
