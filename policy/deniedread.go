package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/wtguard/wtguard/shellparse"
)

// listers see the names and sizes of files, but not their content.
var listers = [...]string{
	"ls", "dir", "vdir", "eza", "exa", "lsd", "tree", "find", "fd", "fdfind", "du", "df", "stat", "namei", "lsattr", "getfacl",
}

// editors can print, back up or rename the file that they change.
var editors = [...]string{"sed", "gsed", "perl", "ruby", "awk", "gawk", "yq", "gzip", "bzip2", "xz", "zstd", "rename"}

// checkDeniedRead applies the denied-read rule.
func (j *judge) checkDeniedRead(e shellparse.Effect) {
	g := j.guard
	if !g.hasDeniedReads() || g.level(DeniedRead) == levelOff {
		return
	}
	verb := j.exposure(e)
	if verb == "" {
		return
	}
	lists := slices.Contains(listers[:], e.Program) || e.Program == "rg" && slices.Contains(j.arguments(e), "--files")
	hint := "The user keeps it from agents. Do without it, or ask the user for what you need."
	found, ok := j.listedTarget(denyRead, e.Target)
	switch {
	case lists:
		info, err := g.disk.Lstat(e.Target.Path)
		ok = ok && err == nil && info.IsDir()
	case !ok:
		found, ok = j.listedWithin(denyRead, DeniedRead, e, j.filter(e))
		hint = "Name only the files or directories that you need. To search what is tracked, use git grep."
	}
	if ok {
		j.refuse(e.Path.Span, e.Origin, Finding{
			Rule:    DeniedRead,
			Message: fmt.Sprintf("%s %s %s, %s", j.subject(e), verb, found.path, found.reason(denyRead)),
			Hint:    hint, Target: found.path,
		})
	}
}

// exposure says how an effect gets at a file's content, or returns "" if it does not.
func (j *judge) exposure(e shellparse.Effect) string {
	switch {
	case e.Op == shellparse.Read:
		return "would read"
	case e.Target.Missing > 0:
	case e.Op == shellparse.Mention, e.Op == shellparse.Work, e.Op == shellparse.Look:
		return "may read"
	// Under another name, the file would be off the list.
	case e.Op == shellparse.Alter && e.Program == "ln":
		return "would link to"
	case e.Op == shellparse.Replace && (e.Program == "mv" || e.Program == "git" && slices.Contains(j.arguments(e), "mv")):
		return "would move or replace"
	case e.Op.Changes() && slices.Contains(editors[:], e.Program):
		return "would read"
	}
	return ""
}

// arguments returns those of the program that has the effect, or nil if one is not known.
func (j *judge) arguments(e shellparse.Effect) (args []string) {
	if j.running == nil || j.running.cmd.Name() != e.Program {
		return nil
	}
	for _, arg := range j.running.cmd.Args {
		text, ok := arg.Word.Known()
		if !ok {
			return nil
		}
		args = append(args, text)
	}
	return args
}

// A filter reports whether a recursive read leaves out an entry with this base name.
type filter func(name string, isDir bool) bool

// filter returns what the usual search tools are known to leave out, or nil.
func (j *judge) filter(e shellparse.Effect) filter {
	switch args := j.arguments(e); {
	case j.call.Kind == SearchFiles:
		return patternFilter(j.call.Paths)
	case args == nil:
	case e.Program == "grep", e.Program == "egrep", e.Program == "fgrep":
		return grepFilter(args[1:])
	case e.Program == "rg":
		const variable = "RIPGREP_CONFIG_PATH"
		if j.guard.getenv(variable) == "" && !slices.Contains(j.running.cmd.Assigned(), variable) {
			return ripgrepFilter(args[1:])
		}
	}
	return nil
}

func matchesName(glob, name string) bool {
	return doublestar.MatchUnvalidated(path.Base(glob), name)
}

// patternFilter leaves out the files that a file tool's globs cannot match.
func patternFilter(patterns []string) filter {
	if slices.ContainsFunc(patterns, func(p string) bool {
		return !strings.Contains(path.Base(p), "*") || !doublestar.ValidatePattern(path.Base(p)) || strings.Contains(path.Dir(p), "{")
	}) {
		return nil
	}
	return func(name string, isDir bool) bool {
		return !isDir && !slices.ContainsFunc(patterns, func(p string) bool { return matchesName(p, name) })
	}
}

// grepFilter follows --include, --exclude and --exclude-dir: the last that
// matches decides, and otherwise the opposite of the first.
func grepFilter(args []string) filter {
	type rule struct{ option, glob string }
	var files, dirs []rule
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		option, glob, glued := strings.Cut(args[i], "=")
		if option == "-e" || option == "--regexp" && !glued {
			i++
		}
		if !strings.HasPrefix(option, "--inc") && !strings.HasPrefix(option, "--exc") {
			continue
		}
		if !glued && i+1 < len(args) {
			i++
			glob = args[i]
		}
		switch {
		case strings.ContainsAny(glob, `/{[\`): // There grep's globs differ from ours.
			return nil
		case option == "--include", option == "--exclude":
			files = append(files, rule{option, glob})
		case option == "--exclude-dir":
			dirs = append(dirs, rule{option, glob})
		default:
			return nil
		}
	}
	return func(name string, isDir bool) bool {
		if isDir {
			return slices.ContainsFunc(dirs, func(r rule) bool { return matchesName(r.glob, name) })
		}
		for _, r := range slices.Backward(files) {
			if matchesName(r.glob, name) {
				return r.option == "--exclude"
			}
		}
		return len(files) > 0 && files[0].option == "--include"
	}
}

// ripgrepFilter leaves out hidden entries, unless an option may bring them in.
func ripgrepFilter(args []string) filter {
	var globs []string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		option, glob, glued := strings.Cut(args[i], "=")
		isLong := strings.HasPrefix(option, "--")
		switch {
		case option == "-g", option == "--glob":
			if !glued && i+1 < len(args) {
				i++
				glob = args[i]
			}
			globs = append(globs, glob)
		case isLong && slices.ContainsFunc([]string{"--hidden", "--unrestricted", "--iglob", "--glob-", "--type", "--ignore-file"},
			func(prefix string) bool { return strings.HasPrefix(option, prefix) }),
			!isLong && strings.HasPrefix(option, "-") && strings.ContainsAny(option, ".ugt"):
			return nil
		}
	}
	return func(name string, _ bool) bool {
		return strings.HasPrefix(name, ".") && !slices.ContainsFunc(globs, func(glob string) bool {
			return !strings.HasPrefix(glob, "!") && (strings.Contains(glob, "{") && strings.Contains(glob, "/") || matchesName(glob, name))
		})
	}
}
