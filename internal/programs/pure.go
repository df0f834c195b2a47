package programs

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// pure is the table of programs that do not act on their directory, and whose
// output is all that matters.
func pure(name string) entry {
	switch name {
	case "dirname":
		return entry{"", dirname}
	case "basename":
		return entry{"ordered -a,--multiple -s,--suffix=", basename}
	case "realpath":
		return entry{"-e,--canonicalize-existing -m,--canonicalize-missing -q,--quiet -P,--physical " +
			"-s,--strip,--no-symlinks --relative-to= --relative-base=", realpath}
	case "readlink":
		return entry{"-f,--canonicalize,-e,--canonicalize-existing,-m,--canonicalize-missing -q,-s,--quiet,--silent", readlink}
	case "which":
		return entry{"", which}
	case "mktemp":
		return entry{"-d,--directory -u,--dry-run -q,--quiet -t -p= --tmpdir? --suffix=", mktemp}
	case "date":
		return entry{"-d,--date= -f,--file= -r,--reference= -s,--set= -v= -I,--iso-8601? --rfc-3339=", date}
	case "seq":
		return entry{"ordered -f,--format= -s,--separator= -w,--equal-width", seq}
	case "tr":
		return entry{"ordered -d,--delete", tr}
	case "printenv":
		return entry{"", printenv}
	case "nproc":
		return entry{"", printsOne(sh.Number, "--all")}
	case "id":
		return entry{"", printsOne(sh.Name, "-u -g -n -r")}
	case "uname":
		return entry{"", printsOne(sh.Name, "-s -m -r -n -p")}
	case "hostname":
		return entry{"", printsOne(sh.Name, "-s -f")}
	case "whoami", "logname", "uuidgen":
		return entry{"", printsOne(sh.Name, "-r -t")}
	case "sleep", "sync":
		return entry{"", func(*call) sh.Result { return silence() }}
	case "lsof":
		return entry{"exact -D=!", ignoresArguments} // It can write a device cache.
	case "ps", "pgrep", "pkill", "pidof", "killall", "uptime", "free", "vm_stat", "sw_vers", "getconf", "getent",
		"groups", "who", "tty", "tput", "clear", "locale", "yes", "expr", "bc", "cal", "factor", "numfmt", "whereis",
		"envsubst", "pbcopy", "pbpaste", "netstat", "ping", "dig", "host", "nslookup":
		return entry{"", ignoresArguments}
	}
	return entry{}
}

// printsOne models a program that prints one line while it has only the given options.
func printsOne(line sh.Word, options string) func(*call) sh.Result {
	return func(c *call) sh.Result {
		if !c.hasOnly(options) {
			return sh.Result{}
		}
		return prints(lineOf(line))
	}
}

// printsEach returns the result of a program that prints a line for each operand.
func (c *call) printsEach(operands []sh.Arg, line func(sh.Word) sh.Word) sh.Result {
	if c.unlisted {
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

func dirname(c *call) sh.Result { return c.printsEach(c.operands, sh.Word.Dir) }

func basename(c *call) sh.Result {
	paths := c.operands
	suffix, _ := c.value("-s")
	if !c.has("-a -s") {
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
		case !c.has("-s"):
			return c.Stat(w).Path
		case w.Bounded() && (isKnown(abs) || !strings.Contains(string(abs), "..")):
			return sh.Word(path.Clean(string(abs)))
		}
		return sh.Anything
	}
	base, relative := c.value("--relative-to")
	if c.has("--relative-base") {
		return sh.Result{}
	}
	return c.printsEach(c.operands, func(w sh.Word) sh.Word {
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
	return c.printsEach(c.operands, func(w sh.Word) sh.Word {
		if c.has("-f") {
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
	return c.printsEach(c.operands, func(name sh.Word) sh.Word {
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
	template := c.here("tmp.XXXXXXXXXX")
	if len(c.operands) > 0 {
		template = c.operands[0]
	}
	// BSD's -t takes a prefix rather than a template.
	if !strings.Contains(string(template.Word), "XXX") {
		template.Word += ".XXXXXXXX"
	}
	if len(c.operands) == 0 || c.has("-t -p --tmpdir") {
		template.Word = c.tempDir().Join(template.Word)
	}
	suffix, _ := c.value("--suffix")
	name := c.TempName(template.Word) + suffix.Word
	if c.has("-u") {
		return prints(lineOf(name))
	}
	succeeds := !c.unlisted && c.Stat(name.Dir()).Kind == sh.Directory && c.canMake(name)
	c.Report(sh.Alter, sh.Single, template.With(name))
	if c.has("-d") {
		c.PutDir(name)
	} else {
		c.PutFile(name, sh.Text(""))
	}
	return dependable(prints(lineOf(name)), succeeds)
}

// tempDir returns the directory that mktemp chooses.
func (c *call) tempDir() sh.Word {
	env, _ := c.Env("TMPDIR")
	dirs := append(c.values("-p --tmpdir"), env)
	if c.has("-t") && env.Word != "" {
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
	for _, operand := range c.operands {
		if operand.Word.Prefix() == "" || operand.Word[0] == '+' {
			format = operand.Word
		}
	}
	text, ok := format.Known()
	if !ok || text == "" || c.has("--help --version") {
		return sh.Result{}
	}
	var line sh.Word
	for text = text[1:]; ; {
		literal, directive, found := strings.Cut(text, "%")
		if line += sh.Word(literal); !found {
			return prints(lineOf(line))
		}
		directive = strings.TrimLeft(directive, "-_^#:0123456789EO")
		switch {
		case directive == "" || len(line) > maxPath || strings.ContainsAny(directive[:1], "Dxcnt"):
			return sh.Result{} // These can print slashes or line breaks.
		case strings.ContainsAny(directive[:1], "sYymdHMSjF"):
			line += sh.Number
		default:
			line += sh.Name
		}
		text = directive[1:]
	}
}

func seq(c *call) sh.Result {
	switch {
	case c.has("-f -s --help --version"):
		return sh.Result{}
	case strings.Contains(string(joined(c.Args[1:], " ").Word), "."):
		return prints(sh.Lines(sh.Name))
	}
	return prints(sh.Lines(sh.Number))
}

// tr has two uses that change no line, and so need no known input: trimming a
// count, and making a list fit for xargs -0.
func tr(c *call) sh.Result {
	records, exact := c.Stdin.Records()
	switch {
	case len(c.options) == 0 && c.operand(0) == `\n` && among(c.operand(1), `\0 \000`):
		return prints(c.Stdin.Selected())
	case c.has("-d") && exact && slices.Equal(records, []sh.Word{sh.Number}):
		return prints(lineOf(sh.Number))
	}
	return c.translate()
}

func printenv(c *call) sh.Result {
	if len(c.operands) == 1 && len(c.options) == 0 {
		if value, ok := c.Env(c.operand(0)); ok {
			return prints(lineOf(value.Word))
		}
	}
	return sh.Result{}
}

// printsSetup reports whether the run prints shell code that only prepares a
// tool's environment.
func printsSetup(name string, args []sh.Arg) bool {
	var subcommands string
	switch name {
	case "ssh-agent", "dircolors", "path_helper", "keychain":
		return !slices.ContainsFunc(args, func(a sh.Arg) bool { return strings.Contains(string(a.Word), "/") })
	case "mise", "rtx":
		subcommands = "env activate hook-env"
	case "direnv":
		subcommands = "export hook"
	case "brew", "devbox":
		subcommands = "shellenv"
	case "pyenv", "rbenv", "nodenv", "goenv", "jenv", "plenv", "zoxide", "starship":
		subcommands = "init virtualenv-init"
	case "fnm", "opam", "docker-machine", "poetry", "hermit":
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
