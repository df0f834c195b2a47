package shellparse

import (
	"path/filepath"
	"slices"
	"strings"
)

// launch starts the program that c names.
func (c *Command) launch() Result {
	c.x.descend()
	defer c.x.ascend()
	if c.Stdin.isFile() && !isShell(c.Name()) { // A shell runs it as a script.
		c.Stdin = c.x.asValue(c.Stdin)
	}
	stdin := c.Stdin
	result := c.start()
	if c.x.tooManyWays { // One way stands for both, so it proves nothing.
		result.Status = MayFail
	}
	if c.Stdin.passesFilters { // The program may look at only some of it.
		stdin = c.Stdin
	}
	if stdin.passesFilters && result.Output.form == unknownText {
		result.Output = stdin.Selected()
	}
	switch out := result.Output; {
	case out.passesFilters:
		c.x.standIns = union(c.x.standIns, out.words)
	case stdin.form == exactText && slices.ContainsFunc(stdin.words, c.x.isStandIn) &&
		slices.ContainsFunc(out.words, func(w Word) bool { return w != "" && w.known() && !c.x.isStandIn(w) }):
		result.Output = Stream{} // A piece of a stand-in says nothing about the real line.
	}
	result.Output = c.x.asValue(c.x.asWritten(result.Output))
	return result
}

func (c *Command) start() Result {
	x, program := c.x, c.Args[0]
	if _, last := program.Word.splitLast(); last.widest() > Name && program.Word.contains("/") && !program.Many {
		program.Word = x.pickListed(c.proc.dir, program.Word)
		c.Args = slices.Concat([]Arg{program}, c.Args[1:])
	}
	if program.Word == "" {
		return Result{Status: Fails, Output: Text("")}
	}
	file, ok := c.programFile()
	if !ok {
		c.NotKnown(program, "the program to run is not known")
		return Result{}
	}
	if file.at != nil && file.Kind == File && !c.isInstalled(file) {
		if shell, isScript := c.interpreter(file); isScript {
			problems := x.problems
			result := c.runShell(shell, func(s *state) flow { return x.runScript(file, program, s) }, c.Args)
			if x.problems == problems {
				return result
			}
			// Untraceable steps may do anything with the arguments, so treat it as an unknown program too.
			x.Handler.Run(c)
			return Result{}
		}
		// A link to a program, or a copy of one, does what that program does.
		if file.at.form.kind == diskForm && x.Installed(string(file.at.text)) {
			c.Args = slices.Concat([]Arg{program.With(file.at.text)}, c.Args[1:])
		}
	}
	// After a build, a missing program is most likely its product and no script.
	mayBeScript := !x.state.diskMayDiffer || strings.HasSuffix(string(program.Word), ".sh")
	if file.Kind == Absent && file.Unsure && mayBeScript {
		x.fail(program.Span, appeared)
	}
	name := c.Name()
	if isShell(name) {
		return c.shell()
	}
	if isForeignShell(name) && c.awaitsTyping() {
		x.openShell()
	}
	if slices.Contains([]string{"echo", "printf", "pwd", "test", "[", "true", "false", "kill"}, name) {
		return c.runShell(nil, func(s *state) flow {
			return x.explore(s, func(x *step) flow {
				return builtins[name](x, append([]Arg{program.With(Word(name))}, c.Args[1:]...))
			})
		}, c.Args[:1])
	}
	return x.Handler.Run(c)
}

var appeared = &failure{
	UnknownScript, "it runs a script that an earlier step may have unpacked, downloaded or checked out",
}

// programFile returns the file that runs. Its kind is Unknown for a program
// that is judged by its name alone.
func (c *Command) programFile() (file found, ok bool) {
	x, program := c.x, c.Args[0]
	file.Kind = Unknown
	name, known := program.Word.Known()
	if !program.Word.contains("/") {
		// The starting PATH holds installed tools, unless the command changed it or them.
		v, _ := c.proc.vars.get("PATH")
		if mustSearch := (v.span != Span{}) || x.wroteOnPath(name) || x.pathIsRelative(); known && mustSearch {
			if path, ok := x.locate(c.proc, name); ok {
				file = x.stat(c.proc.dir, path, true)
			}
		}
		return file, known
	}
	x.report(c.proc.dir, "", Read, Single, program)
	path := x.pickFile(c.proc.dir, program.Word)
	file = x.stat(c.proc.dir, path, true)
	_, last := path.splitLast()
	return file, last.widest() <= Name
}

// pickFile returns one of the existing files that a path with an unknown name
// may be, or the path itself.
func (x *step) pickFile(dir, path Word) Word {
	parent, last := path.splitLast()
	if last.known() || last.widest() > Name {
		return path
	}
	paths := []Word{path}
	for _, name := range x.viewFrom(dir).names(x.stat(dir, parent+".", true).at) {
		if last.MayBe(name) {
			paths = append(paths, parent+Word(name))
		}
	}
	return paths[x.choose(len(paths))]
}

// startingPath returns the directories in the PATH that the command starts with.
func (t *tracer) startingPath() []string {
	if t.pathDirs == nil {
		t.pathDirs = filepath.SplitList(t.env.Get("PATH"))
	}
	return t.pathDirs
}

func (t *tracer) pathIsRelative() bool {
	return slices.ContainsFunc(t.startingPath(), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// wroteOnPath reports whether an earlier step wrote a file called name in a directory of PATH.
func (x *step) wroteOnPath(name string) bool {
	return slices.ContainsFunc(x.startingPath(), func(dir string) bool {
		n := x.state.files
		for part := range strings.SplitSeq(strings.Trim(dir, "/"), "/") {
			if n = n.child(Word(part)); n == nil {
				return false
			}
		}
		return n.child(Word(name)) != nil
	})
}

// locate searches PATH. Directories that are not known are passed over.
func (x *step) locate(proc *state, name string) (Word, bool) {
	path := x.pin(proc, "PATH").alts[0]
	if !path.isSet() {
		path = scalar("/usr/local/bin:/usr/bin:/bin")[0]
	}
	for dir := range strings.SplitSeq(string(path.scalar()), ":") {
		if candidate := Word(dir).Join(Word(name)); x.stat(proc.dir, candidate, true).Kind == File {
			return candidate, true
		}
	}
	return "", false
}

// isInstalled reports whether file is an installed tool that no earlier step wrote.
func (c *Command) isInstalled(file found) bool {
	if file.Fresh || !c.x.Installed(string(file.Path)) {
		return false
	}
	// A link under another name counts only if it is installed too.
	named := c.Args[0].Word
	if file.Path.Base() == named.Base() {
		return true
	}
	if !named.contains("/") {
		named, _ = c.x.locate(c.proc, string(named))
	}
	link := c.Lstat(named)
	return !link.Fresh && c.x.Installed(link.Path.String())
}

// interpreter reports whether file is run by a shell, and returns the words of its #! line.
func (c *Command) interpreter(file found) (shell []string, isScript bool) {
	const headSize = 256
	var head string
	if file.at.form.kind == diskForm {
		data, err := c.x.Disk.ReadFile(string(file.at.text), headSize)
		if c.x.spend(4); err != nil {
			return nil, false // What cannot be read cannot be a script.
		}
		head = string(data)
	} else if text, ok := c.x.content(file.at.content); ok {
		head = text.Fill("?")
	}
	line, _, _ := strings.Cut(head, "\n")
	line, hasBang := strings.CutPrefix(line, "#!")
	if !hasBang {
		return nil, !strings.Contains(line, "\x00") && !strings.HasPrefix(line, "\x7fELF")
	}
	words := strings.Fields(line)
	i := slices.IndexFunc(words, func(w string) bool { return isShell(Word(w).Base().String()) })
	if i < 0 {
		return nil, false
	}
	return words[i:], true
}

// TraceInstalled traces the program if it is an installed shell script. The
// tracer follows all other scripts by itself, but leaves these to the handler,
// which need not look at a tool that it knows.
func (c *Command) TraceInstalled() {
	path, ok := c.Locate(c.Args[0].Word.String())
	if !ok {
		return
	}
	file := c.x.stat(c.proc.dir, path, true)
	if file.Kind != File || !c.isInstalled(file) {
		return
	}
	if shell, ok := c.interpreter(file); ok {
		program := c.Args[0].With(path)
		params := slices.Concat([]Arg{program}, c.Args[1:])
		c.runShell(shell, func(s *state) flow { return c.x.runScript(file, program, s) }, params)
	}
}
