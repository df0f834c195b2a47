package programs

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// printers are programs that do not act on their directory, and whose
// output is all that matters.
var printers = []program{
	{"dirname", dirname, ""},
	{"basename", basename, "ordered -a,--multiple -s,--suffix="},
	{"realpath", realpath, `-e,--canonicalize-existing -m,--canonicalize-missing -q,--quiet -P,--physical
		-s,--strip,--no-symlinks --relative-to= --relative-base=`},
	{"readlink", readlink, `-f,--canonicalize,-e,--canonicalize-existing,-m,--canonicalize-missing
		-q,-s,--quiet,--silent`},
	{"which", which, ""},
	{"mktemp", mktemp, "-d,--directory -u,--dry-run -q,--quiet -t -p= --tmpdir? --suffix="},
	{"date", date, "-d,--date= -f,--file= -r,--reference= -s,--set= -v= -I,--iso-8601? --rfc-3339="},
	{"seq", seq, "ordered -f,--format= -s,--separator= -w,--equal-width"},
	{"tr", tr, "ordered -d,--delete"},
	{"printenv", printenv, ""},
	{"nproc", printsNumber, "exact --all"},
	{"id", printsName, "-u -g -n -r"},
	{"uname", printsName, "-s -m -r -n -p"},
	{"hostname", printsName, "-s -f"},
	{"whoami logname uuidgen", printsName, "-r -t"},
	{"sleep sync", printsNothing, ""},
	{"lsof", ignoresArguments, "exact -D=!"}, // It can write a device cache.
	{"ps pgrep pkill pidof killall uptime free vm_stat sw_vers getconf getent groups who tty", ignoresArguments, ""},
	{"tput clear locale yes expr bc cal factor numfmt whereis envsubst pbcopy pbpaste netstat", ignoresArguments, ""},
	{"ping dig host nslookup", ignoresArguments, ""},
}

// printsOne models a program that prints one line while it has only the options of its spec.
func (c *call) printsOne(line sh.Word) sh.Result {
	if c.Unlisted {
		return sh.Result{}
	}
	return prints(lineOf(line))
}

func printsName(c *call) sh.Result { return c.printsOne(sh.Name) }

func printsNumber(c *call) sh.Result { return c.printsOne(sh.Number) }

func printsNothing(*call) sh.Result { return silence() }

// printsEach returns the result of a program that prints a line for each operand.
func (c *call) printsEach(operands []sh.Arg, line func(sh.Word) sh.Word) sh.Result {
	if c.Unlisted {
		return sh.Result{}
	}
	lines := make([]sh.Word, len(operands))
	for i, operand := range operands {
		lines[i] = line(operand.Word)
	}
	if slices.ContainsFunc(operands, func(a sh.Arg) bool { return a.Many }) {
		return prints(sh.Lines(lines...))
	}
	return prints(lineOf(lines...))
}

func dirname(c *call) sh.Result { return c.printsEach(c.Operands, sh.Word.Dir) }

func basename(c *call) sh.Result {
	paths := c.Operands
	suffix, _ := c.Value("-s")
	if !c.Has("-a -s") {
		paths, suffix.Word = first(paths, 1), sh.Word(c.operand(1))
	}
	return c.printsEach(paths, func(path sh.Word) sh.Word {
		base := path.Base()
		switch {
		case !isKnown(suffix.Word):
			return sh.Name
		case base == suffix.Word:
			return base
		}
		return sh.Word(strings.TrimSuffix(string(base), string(suffix.Word)))
	})
}

func realpath(c *call) sh.Result {
	resolve := func(w sh.Word) sh.Word {
		switch abs := c.Abs(w); {
		case !c.Has("-s"):
			return c.Stat(w).Path
		case w.Bounded() && (isKnown(abs) || !strings.Contains(string(abs), "..")):
			return sh.Word(path.Clean(string(abs)))
		}
		return sh.Anything
	}
	base, relative := c.Value("--relative-to")
	if c.Has("--relative-base") {
		return sh.Result{}
	}
	return c.printsEach(c.Operands, func(w sh.Word) sh.Word {
		target := resolve(w)
		if !relative {
			return target
		}
		dir := resolve(base.Word)
		if rel, err := filepath.Rel(string(dir), string(target)); err == nil && isKnown(dir+target) {
			return sh.Word(rel)
		}
		return sh.Anything
	})
}

func readlink(c *call) sh.Result {
	return c.printsEach(c.Operands, func(w sh.Word) sh.Word {
		if c.Has("-f") {
			return c.Stat(w).Path
		}
		switch entry := c.Lstat(w); {
		case entry.Unsure || entry.Kind == sh.Unknown:
			return sh.Anything
		case entry.Kind == sh.Symlink:
			return entry.Link
		}
		return ""
	})
}

func which(c *call) sh.Result {
	return c.printsEach(c.Operands, func(name sh.Word) sh.Word {
		if !isKnown(name) {
			return sh.Anything
		}
		if path, ok := c.Locate(string(name)); ok {
			return path
		}
		// An earlier step may install it.
		return sh.Anything + "/" + name
	})
}

func mktemp(c *call) sh.Result {
	template := c.operandOr(0, "tmp.XXXXXXXXXX")
	// BSD's -t takes a prefix rather than a template.
	if !strings.Contains(string(template.Word), "XXX") {
		template.Word += ".XXXXXXXX"
	}
	if len(c.Operands) == 0 || c.Has("-t -p --tmpdir") {
		template.Word = c.tempDir().Join(template.Word)
	}
	suffix, _ := c.Value("--suffix")
	name := c.TempName(template.Word) + suffix.Word
	if c.Has("-u") {
		return prints(lineOf(name))
	}
	succeeds := !c.Unlisted && c.Stat(name.Dir()).Kind == sh.Directory && c.canMake(name)
	c.Report(sh.Alter, sh.Single, template.With(name))
	if c.Has("-d") {
		c.PutDir(name)
	} else {
		c.PutFile(name, sh.Text(""))
	}
	return dependable(prints(lineOf(name)), succeeds)
}

// tempDir returns the directory that mktemp chooses.
func (c *call) tempDir() sh.Word {
	env, _ := c.Env("TMPDIR")
	dirs := append(c.Values("-p --tmpdir"), env)
	if c.Has("-t") && env.Word != "" {
		return env.Word
	}
	for _, dir := range dirs {
		if dir.Word != "" {
			return dir.Word
		}
	}
	return "/tmp"
}

func date(c *call) sh.Result {
	format := sh.Word("+%a")
	for _, operand := range c.Operands {
		if operand.Word.Prefix() == "" || operand.Word[0] == '+' {
			format = operand.Word
		}
	}
	if format == "" || c.Has("--help --version") || !isKnown(format) {
		return sh.Result{}
	}
	line, ok := fillFormat(format[1:], "-_^#:0123456789EO", func(letter string) (sh.Word, bool) {
		if strings.ContainsAny(letter, "sYymdHMSjF") {
			return sh.Number, true
		}
		return sh.Name, !strings.ContainsAny(letter, "Dxcnt") // These can print slashes or line breaks.
	})
	if !ok {
		return sh.Result{}
	}
	return prints(lineOf(line))
}

// fillFormat replaces each directive, which is %, any of flags and a letter, with
// its value. It reports false if one has none.
func fillFormat(format sh.Word, flags string, value func(letter string) (sh.Word, bool)) (line sh.Word, ok bool) {
	text, ok := format.Known()
	for ok && len(line) <= maxPath {
		literal, directive, found := strings.Cut(text, "%")
		if line += sh.Word(literal); !found {
			return line, true
		}
		if directive = strings.TrimLeft(directive, flags); directive == "" {
			break
		}
		var part sh.Word
		part, ok = value(directive[:1])
		line, text = line+part, directive[1:]
	}
	return "", false
}

func seq(c *call) sh.Result {
	switch {
	case c.Has("-f -s --help --version"):
		return sh.Result{}
	case anyContains(c.Args[1:], "."):
		return prints(sh.Lines(sh.Name))
	}
	return prints(sh.Lines(sh.Number))
}

// tr has two uses that change no line, and so need no known input: trimming a
// count, and making a list fit for xargs -0.
func tr(c *call) sh.Result {
	records, exact := c.Stdin.Records()
	switch {
	case len(c.Options) == 0 && c.operand(0) == `\n` && among(c.operand(1), `\0 \000`):
		return prints(c.Stdin.Selected())
	case c.Has("-d") && exact && slices.Equal(records, []sh.Word{sh.Number}):
		return prints(lineOf(sh.Number))
	}
	return c.translate()
}

func printenv(c *call) sh.Result {
	if len(c.Operands) == 1 && len(c.Options) == 0 {
		if value, ok := c.Env(c.operand(0)); ok {
			return prints(lineOf(value.Word))
		}
	}
	return sh.Result{}
}

// installDir returns the directory that conda or brew prints when asked where it, or one of its packages, is.
func (c *call) installDir() (sh.Word, bool) {
	if !among(c.name, "conda brew") {
		return "", false
	}
	program, found := c.Locate(c.Args[0].Word.String())
	switch words := wordsOf(c.Args[1:]); {
	case !found:
	case c.name == "conda" && slices.Equal(words, []sh.Word{"info", "--base"}):
		return c.Stat(program).Path.Dir().Dir(), true
	case c.name == "brew" && slices.Equal(words, []sh.Word{"--prefix"}):
		return program.Dir().Dir(), true
	case c.name == "brew" && len(words) == 2 && words[0] == "--prefix" && !c.Args[2].Many:
		return program.Dir().Dir().Join("opt").Join(words[1].Base()), true
	}
	return "", false
}

// printsSetup reports whether the run prints shell code that only prepares a
// tool's environment.
func printsSetup(name string, args []sh.Arg) bool {
	var subcommands string
	switch name {
	case "ssh-agent", "dircolors", "path_helper", "keychain":
		return !anyContains(args, "/")
	case "mise", "rtx":
		subcommands = "env activate hook-env"
	case "direnv":
		subcommands = "export hook"
	case "brew", "devbox":
		subcommands = "shellenv"
	case "pyenv", "rbenv", "nodenv", "goenv", "jenv", "plenv", "zoxide", "starship":
		subcommands = "init virtualenv-init"
	case "fnm", "opam", "docker-machine", "hermit":
		subcommands = "env"
	case "conda", "mamba", "micromamba":
		subcommands = "shell shell.bash shell.zsh shell.posix"
	case "pixi":
		subcommands = "shell-hook"
	case "minikube":
		subcommands = "docker-env"
	case "nix":
		subcommands = "print-dev-env"
	case "luarocks":
		subcommands = "path"
	}
	return len(args) > 0 && among(string(args[0].Word), subcommands)
}
