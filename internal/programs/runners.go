package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// runner is the table of development tools that start commands beside other work.
func runner(name string) entry {
	switch name {
	case "tmux":
		return entry{"ordered -L= -S= -f=read -c=run", tmux}
	case "concurrently":
		return entry{"exact -n,--names= -c,--prefix-colors= -p,--prefix= -s,--success= -m,--max-processes= " +
			"--restart-tries= --restart-after=", runsEachAsCode}
	case "nodemon":
		return entry{"exact -x,--exec=run -w,--watch=read", opaque}
	case "watchexec":
		return entry{"ordered exact -w,--watch=read -e,--exts= -i,--ignore= -f,--filter= -d,--debounce= -s,--signal= " +
			"--shell= -E,--env=! --workdir=dir", func(c *call) sh.Result { return c.runsJoined(c.operands) }}
	case "corepack":
		return entry{"ordered", corepack}
	case "pipx":
		return entry{"ordered", pipx}
	case "conda", "mamba", "micromamba", "pixi":
		return entry{"ordered", environmentManager}
	}
	return entry{}
}

// runsJoined runs words as one line of shell code, any number of times.
func (c *call) runsJoined(words []sh.Arg) sh.Result {
	if len(words) > 0 {
		c.Repeat(func() { c.Shell(joined(words, " ")) })
	}
	return sh.Result{}
}

// tmux takes a list of commands, some of which start a shell or type into one.
func tmux(c *call) sh.Result {
	for rest := c.operands; len(rest) > 0; {
		var command []sh.Arg
		if command, rest, _ = cutArgs(rest, ";"); len(command) == 0 {
			continue
		}
		child := &call{Command: c.Fork(), name: c.name}
		switch verb := string(command[0].Word); {
		case among(verb, "new new-session neww new-window splitw split-window respawnp respawn-pane run run-shell"):
			child.runWith(entry{"ordered -c=dir -s= -n= -t= -e= -x= -y= -F= -l= -p=", tmuxStart}, command[1:])
		case among(verb, "send send-keys"):
			child.runWith(entry{"ordered -t= -N=", tmuxType}, command[1:])
		default:
			c.work(command)
		}
	}
	return sh.Result{}
}

func tmuxStart(c *call) sh.Result {
	switch len(c.operands) {
	case 0:
		c.reportDir(sh.Work)
	case 1:
		c.Shell(c.operands[0])
	default:
		c.Exec(c.operands...)
	}
	return sh.Result{}
}

// tmuxType may be typing into any program, so only text that starts like a
// command counts as shell code.
func tmuxType(c *call) sh.Result {
	for _, keys := range c.operands {
		if startsLikeCommand(string(keys.Word)) {
			c.Shell(keys)
		} else {
			c.mention(keys)
		}
	}
	return sh.Result{}
}

func entr(c *call) sh.Result {
	if c.has("-s") {
		return c.runsJoined(first(c.operands, 1))
	}
	files, _ := c.Stdin.Records()
	command := slices.Clone(c.operands)
	for i, arg := range command {
		if arg.Word == "/_" && len(files) > 0 {
			command[i].Word = c.OneOf(files)
		}
	}
	repeatedly(c.Command, command)
	return sh.Result{}
}

// at runs a script later, in the same directory.
func at(c *call) sh.Result {
	if !c.has("-l") {
		c.runInstead("sh", c.values("-f"))
	}
	return sh.Result{}
}

func corepack(c *call) sh.Result {
	if name, _, _ := strings.Cut(c.operand(0), "@"); among(name, "npm npx pnpm pnpx yarn") {
		return c.runInstead(sh.Word(name), c.operands[1:])
	}
	return opaque(c)
}

func pipx(c *call) sh.Result {
	if c.operand(0) != "run" {
		return opaque(c)
	}
	return c.runWith(entry{packageRunnerOptions, packageRunner}, c.operands[1:])
}

// environmentManager models conda and its kin.
func environmentManager(c *call) sh.Result {
	if c.operand(0) != "run" {
		return unknown(c)
	}
	const options = "ordered exact -n,--name= -p,--prefix=read -e,--environment= --cwd=dir --no-capture-output,--live-stream"
	return c.runWith(entry{options, func(c *call) sh.Result {
		c.unmodelled = c.unlisted
		return c.delegate(nil, c.operands)
	}}, c.operands[1:])
}
