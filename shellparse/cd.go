package shellparse

import (
	"slices"
	"strings"
)

// dirStack names the array of the directories that pushd left, the latest first.
const dirStack = "\x00dirs"

func (x *step) cd(args []Arg) flow {
	s := x.state
	opts, operands := parseOptions(args, "")
	var dir Arg
	switch {
	case len(operands) == 0:
		dir = args[0].With(x.binding("HOME").scalar())
	case operands[0].Word == "-":
		dir = operands[0].With(x.previousDir())
	default:
		dir = operands[0]
	}
	// With more operands or an unknown option, Bash fails and dash does not.
	dir.Many = dir.Many || len(operands) > 1 || !hasOneMode(opts)
	if len(operands) > 1 && s.has(zsh|mayBeZsh) {
		dir.Word = Anything // zsh replaces one with the other in $PWD.
	}
	moved, stayed := x.chdir(dir, s.resolvesLinks(opts))
	if moved != nil && len(operands) > 0 && operands[0].Word == "-" {
		moved.print(moved.pwd + "\n")
	}
	return present(moved, stayed)
}

// hasOneMode reports whether the options of cd or pwd are at most one of -L and -P.
func hasOneMode(opts builtinOptions) bool { return opts.HasOnly("-L") || opts.HasOnly("-P") }

// resolvesLinks reports whether cd or pwd takes the physical directory.
func (s *state) resolvesLinks(opts builtinOptions) bool {
	return opts.Has("-P") || s.has(physical) && !opts.Has("-L")
}

// present returns the states that are not nil.
func present(states ...*state) flow {
	return slices.DeleteFunc(states, func(s *state) bool { return s == nil })
}

// chdir returns the state after changing to dir, and the one after failing to.
// Either is nil if that cannot happen.
func (x *step) chdir(dir Arg, physically bool) (moved, stayed *state) {
	s := x.state
	if dir.Word == "" {
		s.status = MayFail
		return nil, s
	}
	path, announced := x.searchCDPath(dir.Word)
	pwd := x.clean(s.pwd.Join(path))
	entry := x.stat(s.dir, pwd, true)
	// Where the path as text leads nowhere, Bash tries it as the kernel reads it.
	mayRetry := entry.Kind != Directory && entry.Kind != Unknown && path.contains("..")
	physically = physically || !x.hasTextualParents(s.pwd.Join(path))
	if physically || mayRetry && x.mayGoWrong() {
		entry = x.stat(s.dir, path, true)
		pwd = x.clean(entry.Path)
		dir.Many = dir.Many || !x.hasTextualParents(s.dir.Join(path))
	}
	if mayFail := entry.Kind != Directory || entry.Unsure || dir.Many; mayFail && !x.cdSucceeds {
		stayed = s.clone()
		stayed.status = Fails
	}
	if entry.Kind == File && !entry.Unsure && !x.cdSucceeds {
		return nil, stayed
	}
	left := x.workingDir()
	if x.assignText("OLDPWD", dir.With(left)); s.has(zsh) {
		s.set(zshOldDir, variable{alts: scalar(left)})
	}
	x.assignText("PWD", Arg{Word: pwd})
	if s.dir, s.pwd, s.status = entry.Path, pwd, Succeeds; entry.Kind == Unknown {
		s.dir = x.clean(entry.Path)
	}
	if announced {
		s.print(pwd + "\n")
	}
	return s, stayed
}

// mayGoWrong traces both answers to whether a directory that cd needs is missing.
func (x *step) mayGoWrong() bool { return !x.cdSucceeds && x.either() }

// hasTextualParents reports whether what stands before each ".." in path may be
// a directory, which Bash checks before it drops the pair.
func (x *step) hasTextualParents(path Word) bool {
	for i := 0; ; i += len("/..") {
		n := strings.Index(string(path[i:]), "/..")
		if n < 0 || !path.known() {
			return true
		}
		if i += n; i > 0 {
			if kind := x.stat("/", x.clean(path[:i]), true).Kind; kind == File || kind == Absent && x.mayGoWrong() {
				return false
			}
		}
	}
}

// searchCDPath returns the path that cd takes for dir, and whether cd prints it.
func (x *step) searchCDPath(dir Word) (Word, bool) {
	s := x.state
	if first, _, _ := cut(dir, "/"); first == "" || first == "." || first == ".." {
		return dir, false
	}
	// zsh tries the working directory first, unless CDPATH gives it a place.
	if cdpath := x.binding("CDPATH"); cdpath.isSet() && (!s.has(zsh) || x.either()) {
		for base := range strings.SplitSeq(string(cdpath.scalar()), ":") {
			if strings.HasPrefix(base, "~") {
				base = string(Anything)
			}
			entry := x.stat(s.dir, Word(base).Join(dir), true)
			exists := entry.Kind == Directory
			if entry.Kind == Unknown || entry.Unsure {
				exists = x.either()
			}
			if exists {
				return Word(base).Join(dir), base != ""
			}
		}
	}
	if s.has(cdableVars) && validName(string(dir)) && x.either() {
		return x.binding(string(dir)).scalar(), true
	}
	return dir, false
}

// clean resolves "." and ".." in an absolute path as text. What follows an
// unknown relative path becomes part of it, so that loops of cd end.
func (x *step) clean(path Word) Word {
	if !path.IsAbs() || !path.Bounded() {
		return Anything
	}
	var parts []string
	for part := range strings.SplitSeq(string(path), "/") {
		top := Word("")
		if len(parts) > 0 {
			top = Word(parts[len(parts)-1])
		}
		switch isDeep := top.widest() >= BelowFiles; {
		case part == "" || part == ".":
		case part == ".." && isDeep:
			// It leads to another place below, to the directory itself or to its parent.
			parts[len(parts)-1] = top.Prefix() + string(top.widest())
			parts = parts[:max(len(parts)-x.choose(3), 0)]
		case part == "..":
			parts = parts[:max(len(parts)-1, 0)]
		case isDeep:
			parts[len(parts)-1] = top.Prefix() + string(BelowLinks)
		default:
			parts = append(parts, part)
		}
	}
	return Word("/" + strings.Join(parts, "/"))
}

func (x *step) pushd(args []Arg) flow {
	s := x.state
	stack, here := x.binding(dirStack), s.pwd
	opts, operands := parseOptions(args, "")
	rotates := len(operands) > 0 && strings.HasPrefix(string(operands[0].Word), "+")
	switch {
	case len(opts.Options) > 0, rotates, len(operands) == 0 && stack.samples > 0:
		return x.shuffleDirs(args, operands)
	case len(operands) == 0 && len(stack.elems) == 0:
		return s.finish(Fails)
	case len(operands) == 0:
		operands, stack.elems = []Arg{args[0].With(stack.elems[0])}, stack.elems[1:]
	case operands[0].Word == "-":
		operands[0].Word = x.previousDir()
	}
	operands[0].Many = operands[0].Many || len(operands) > 1
	stack.elems = append([]Word{here}, stack.elems...)
	return x.chdirWithStack(operands[0], stack)
}

// chdirWithStack changes to dir and, if that succeeds, makes stack the directory stack.
func (x *step) chdirWithStack(dir Arg, stack binding) flow {
	moved, stayed := x.chdir(dir, x.state.has(physical))
	if moved != nil {
		moved.set(dirStack, variable{alts: []binding{stack}})
		moved.out = moved.out.Then(Stream{})
	}
	return present(moved, stayed)
}

func (x *step) popd(args []Arg) flow {
	stack := x.binding(dirStack)
	switch {
	case len(stack.elems) == 0:
		return x.state.finish(Fails)
	case len(args) > 1 || stack.certain() == 0:
		return x.shuffleDirs(args, nil)
	}
	dir := args[0].With(stack.elems[0])
	stack.elems = stack.elems[1:]
	return x.chdirWithStack(dir, stack)
}

// shuffleDirs covers the forms of pushd and popd that pick from the stack or
// only change it: afterwards any of its directories may be anywhere in it.
func (x *step) shuffleDirs(args, added []Arg) flow {
	dirs := union([]Word{x.state.pwd}, x.binding(dirStack).elems)
	for _, arg := range added {
		if !strings.HasPrefix(string(arg.Word), "+") {
			dirs = union(dirs, []Word{arg.Word})
		}
	}
	x.state.set(dirStack, variable{alts: []binding{samplesOf(dirs...)}})
	x.state.out = x.state.out.Then(Stream{})
	return present(x.chdir(Arg{Word: x.oneOf(dirs), Span: args[0].Span, Many: true}, false))
}

func (x *step) dirs(args []Arg) flow {
	if opts, _ := parseOptions(args, ""); opts.Has("-c") {
		x.state.set(dirStack, variable{alts: []binding{{}}})
	}
	return x.harmless(args)
}

func (x *step) pwd(args []Arg) flow {
	s := x.state
	opts, _ := parseOptions(args, "")
	switch {
	case !hasOneMode(opts):
		return x.prints(Stream{}, MayFail)
	case s.resolvesLinks(opts):
		return x.prints(Text(s.dir+"\n"), Succeeds)
	}
	return x.prints(Text(s.pwd+"\n"), Succeeds)
}
