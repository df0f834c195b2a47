package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// wrapper is the table of programs that run another.
func wrapper(name string) entry {
	switch name {
	case "env":
		return entry{"", env}
	case "xargs":
		return entry{xargsOptions, xargs}
	case "parallel":
		return entry{parallelOptions, parallel}
	case "nohup", "setsid", "chronic", "unbuffer", "busybox", "toybox":
		return entry{"ordered", runsAfter(0)}
	case "fakeroot":
		return entry{"ordered -l,--lib= -f,--faked=run -i=read -s=write -b,--fd-base=", runsAfter(0)}
	case "prlimit":
		return entry{"ordered -p,--pid= -o,--output= -c,-d,-e,-f,-i,-l,-m,-n,-q,-r,-s,-t,-u,-v,-x,-y?", runsAfter(0)}
	case "unshare":
		return entry{"ordered -w,--wd=dir -R,--root=! -S,--setuid= -G,--setgid= --map-user= --map-group= " +
			"--map-users= --map-groups= --propagation= --setgroups= --monotonic= --boottime=", runsAfter(0)}
	case "systemd-run":
		return entry{"ordered exact --user --scope --wait --collect,-G --pty,-t --pipe,-P --same-dir,-d -q,--quiet " +
			"-u,--unit= -p,--property=! -E,--setenv=! --working-directory=dir --description= --slice=", runsAfterListed}
	case "setarch":
		return entry{"ordered", setarch}
	case "sg":
		return entry{"ordered", sg}
	case "timeout":
		return entry{"ordered -k,--kill-after= -s,--signal=", runsAfter(1)}
	case "nice":
		return entry{"ordered -n,--adjustment=", runsAfter(0)}
	case "ionice":
		return entry{"ordered -c,--class= -n,--classdata= -p,--pid= -P,--pgid= -u,--uid=", runsAfter(0)}
	case "chrt":
		return entry{"ordered -T,--sched-runtime= -P,--sched-period= -D,--sched-deadline=", runsAfter(1)}
	case "taskset":
		return entry{"ordered", runsAfter(1)}
	case "stdbuf":
		return entry{"ordered -i,--input= -o,--output= -e,--error=", runsAfter(0)}
	case "time":
		return entry{"ordered -o,--output=write -f,--format=", runsAfter(0)}
	case "caffeinate":
		return entry{"ordered -t= -w=", runsAfter(0)}
	case "arch":
		return entry{"ordered -arch= -d= -e= -arm64,-arm64e,-x86_64,-i386", runsAfter(0)}
	case "xvfb-run":
		return entry{"ordered -e,--error-file=write -f,--auth-file=write -n,--server-num= -s,--server-args= -p= -w=", runsAfter(0)}
	case "strace", "ltrace":
		return entry{"ordered -o,--output=write -e= -p= -s= -P= -E= -u= -a= -b= -I= -O= -S= -U= -X=", runsAfter(0)}
	case "sudo", "doas":
		return entry{"ordered -D,--chdir=dir -u,--user= -g,--group= -p,--prompt= -C,--close-from= -r,--role= " +
			"-t,--type= -T,--command-timeout= -U,--other-user= -R,--chroot=! -e,--edit! -s,--shell -i,--login!", sudo}
	case "su", "runuser":
		return entry{"-c,--command,--session-command=run -s,--shell= -g,--group= -u,--user=! -l,--login!", su}
	case "flock":
		return entry{"ordered -w,--wait,--timeout= -E,--conflict-exit-code=", flock}
	case "watch":
		return entry{"ordered -n,--interval= -q,--equexit= -d,--differences? -x,--exec -s,--shotsdir=into", watch}
	case "script":
		return entry{"-c,--command=run -I,--log-in=write -O,--log-out=write -B,--log-io=write " +
			"-T,--log-timing=write -t,--timing?write -m,--logging-format= -E,--echo= -o,--output-limit=", script}
	case "hyperfine":
		return entry{"exact -p,--prepare=run -s,--setup=run -c,--cleanup=run -C,--conclude=run --reference=run " +
			"--export-json,--export-csv,--export-markdown,--export-asciidoc,--export-orgmode,--output=write --input=read " +
			"-w,--warmup= -r,--runs= -m,--min-runs= -M,--max-runs= -n,--command-name= -S,--shell= -u,--time-unit= " +
			"--style= -L,--parameter-list==! -P,--parameter-scan===!", runsEachAsCode}
	case "entr":
		return entry{"ordered -s", entr}
	case "at", "batch":
		return entry{"-f= -q= -t= -l,-r,-d,-c", at}
	case "cross-env":
		return entry{"ordered", func(c *call) sh.Result { return c.Exec(c.assign(c.operands)...) }}
	case "rtk":
		return entry{"ordered", rtk}
	case "ash", "mksh", "hush", "posh", "yash", "rbash":
		return entry{"ordered", func(c *call) sh.Result { return c.runInstead("sh", c.Args[1:]) }}
	}
	return entry{}
}

// ownArgs returns the arguments before the operands, for an ordered spec.
func (c *call) ownArgs() []sh.Arg { return c.Args[1 : len(c.Args)-min(len(c.operands), len(c.Args)-1)] }

// runInstead runs args with another program.
func (c *call) runInstead(program sh.Word, args []sh.Arg) sh.Result {
	return c.Exec(slices.Concat([]sh.Arg{c.here(program)}, args)...)
}

// runsAfter models a wrapper whose command follows n operands. The wrapper can
// fail by itself, so the command's status says nothing.
func runsAfter(n int) func(*call) sh.Result {
	return func(c *call) sh.Result {
		c.refuseSplitting(slices.Concat(c.ownArgs(), first(c.operands, n)))
		return prints(c.Exec(from(c.operands, n)...).Output)
	}
}

// runsAfterListed models a wrapper with too many options to list. After one
// that is not, what looks like the program may be its value.
func runsAfterListed(c *call) sh.Result {
	c.unmodelled = c.unmodelled || c.unlisted
	return runsAfter(0)(c)
}

// sg runs code in another group. It is also the short name of ast-grep.
func sg(c *call) sh.Result {
	if len(c.options) > 0 || c.operand(1) != "-c" || among(c.operand(0), "run scan test new lsp") {
		return unknown(c)
	}
	return c.runsJoined(first(from(c.operands, 2), 1))
}

// setarch takes an optional architecture before its options.
func setarch(c *call) sh.Result {
	if len(c.options) > 0 {
		return runsAfter(0)(c)
	}
	return prints(c.Exec(spec("ordered").parse(from(c.operands, 1)).operands...).Output)
}

func runsEachAsCode(c *call) sh.Result {
	c.Repeat(func() {
		for _, code := range c.operands {
			c.Shell(code)
		}
	})
	return sh.Result{}
}

const envOptions spec = "ordered -i,--ignore-environment -u,--unset= -C,--chdir= -S,--split-string= -P= -a,--argv0="

// maxSplits bounds how often env -S may lead to another -S.
const maxSplits = 8

func env(c *call) sh.Result {
	args := c.Args[1:]
	for splits := 0; ; splits++ {
		c.arguments = envOptions.parse(args)
		code, ok := c.value("-S")
		if !ok {
			break
		}
		if splits == maxSplits || !code.Word.Bounded() || strings.ContainsAny(string(code.Word), `$\`) {
			c.Untraceable(code, "what env -S makes of this text is not known")
			return sh.Result{}
		}
		args = withSplitString(args)
	}
	c.refuseSplitting(args[:len(args)-min(len(c.operands), len(args))])
	command := c.operands
	if c.has("-i") || c.operand(0) == "-" {
		c.Clearenv()
	}
	if c.operand(0) == "-" {
		command = command[1:]
	}
	for _, name := range c.values("-u") {
		c.Unsetenv(string(name.Word))
	}
	if dir, ok := c.value("-C"); ok {
		c.enter(dir)
	}
	return prints(c.Exec(c.assign(command)...).Output)
}

// withSplitString returns env's arguments with the first -S option written out.
func withSplitString(args []sh.Arg) []sh.Arg {
	var written []sh.Arg
	for len(args) > 0 {
		var parsed arguments
		used := 1
		if len(args[0].Word) > 1 {
			used += parsed.addOptions(envOptions, args[0], args[1:])
		}
		code, ok := parsed.value("-S")
		if !ok {
			written, args = append(written, args[:used]...), args[used:]
			continue
		}
		if parsed.has("-i") {
			written = append(written, code.With("-i"))
		}
		for _, w := range splitQuoted(code.Word) {
			written = append(written, code.With(w))
		}
		return append(written, args[used:]...)
	}
	return written
}

// assign exports the leading NAME=value arguments, and returns the others.
func (c *call) assign(args []sh.Arg) []sh.Arg {
	for ; len(args) > 0; args = args[1:] {
		name, value, ok := assignment(args[0])
		if !ok {
			break
		}
		c.refuseSplitting(args[:1])
		c.Setenv(name, value)
	}
	return args
}

func sudo(c *call) sh.Result {
	c.refuseSplitting(c.ownArgs())
	command := c.assign(c.operands)
	if len(command) == 0 && c.has("-s -i") {
		return c.runInstead("sh", nil)
	}
	return prints(c.Exec(command...).Output)
}

// su starts a shell, which reads its input unless -c gives it code.
func su(c *call) sh.Result {
	if !c.has("-c -u") {
		c.runInstead("sh", nil)
	}
	return sh.Result{}
}

func flock(c *call) sh.Result {
	c.refuseSplitting(slices.Concat(c.ownArgs(), first(c.operands, 1)))
	if len(c.operands) < 2 {
		return silence() // The operand is a file descriptor.
	}
	c.change(sh.Alter, sh.Single, c.operands[0])
	if among(c.operand(1), "-c --command") && len(c.operands) > 2 {
		return prints(c.Shell(c.operands[2]).Output)
	}
	return prints(c.Exec(c.operands[1:]...).Output)
}

func watch(c *call) sh.Result {
	c.refuseSplitting(c.ownArgs())
	if !c.has("-x") {
		return c.runsJoined(c.operands)
	}
	repeatedly(c.Command, c.operands)
	return sh.Result{}
}

// script records a session in a file. On BSD, a command may follow that file.
func script(c *call) sh.Result {
	log := c.here("typescript")
	if len(c.operands) > 0 {
		log = c.operands[0]
	}
	c.change(sh.Write, sh.Single, log)
	if i := slices.Index(c.Args, log); len(c.operands) > 1 {
		c.Exec(c.Args[i+1:]...)
	} else if !c.has("-c") {
		c.runInstead("sh", nil)
	}
	return sh.Result{}
}

// rtk runs a program and shortens what it prints.
func rtk(c *call) sh.Result {
	switch rest := from(c.operands, 1); c.operand(0) {
	case "read", "smart", "json", "log":
		c.reportDir(sh.Look)
		c.read(sh.Single, rest...)
	case "proxy":
		if len(rest) > 1 {
			return prints(c.Exec(rest...).Output)
		}
		fallthrough
	case "err", "test", "summary", "run":
		if len(rest) > 0 && rest[0].Word == "-c" {
			rest = rest[1:]
		}
		if len(rest) > 0 {
			c.Shell(joined(rest, " "))
		}
	default:
		c.Exec(c.operands...)
	}
	return sh.Result{}
}
