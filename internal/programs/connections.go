package programs

import (
	"strings"

	"github.com/wtguard/wtguard/internal/getopt"
	"github.com/wtguard/wtguard/internal/shellquote"
	sh "github.com/wtguard/wtguard/shellparse"
)

const sshOptions = "ordered -E=write -S= -F=read -i=read -o= -p= -B,-b,-c,-D,-e,-I,-J,-L,-l,-m,-O,-R,-W,-w="

// ssh runs its command elsewhere, but some of its settings run one here.
func ssh(c *call) sh.Result {
	c.reportDir(sh.Look)
	// Options may also follow the host.
	late := getopt.Parse(sshOptions, c.From(1))
	if c.Dashes >= 0 {
		late = getopt.Arguments[sh.Arg]{Operands: c.From(1)}
	}
	for _, o := range late.Options {
		c.apply(o)
	}
	c.Options = append(c.Options, late.Options...)
	c.applySSHSettings()
	if isLoopback(c.operand(0)) && !c.Has("-p -N") {
		if home, ok := c.Env("HOME"); ok {
			c.enter(home)
		}
		if len(late.Operands) == 0 {
			c.runInstead("sh", nil)
		}
		c.runsJoined(late.Operands)
	}
	return sh.Result{}
}

// usesSSH models a program that hands -o and -F on to ssh.
func usesSSH(c *call) sh.Result {
	c.applySSHSettings()
	return unknown(c)
}

// applySSHSettings reports what the settings in -o, and in the file of -F, do on this machine.
func (c *call) applySSHSettings() {
	for _, setting := range c.Values("-o") {
		c.applySSHSetting(setting)
	}
	for _, file := range c.Values("-F") {
		c.applySSHFile(file)
	}
}

func (c *call) applySSHFile(file sh.Arg) {
	// A ProxyCommand often gives ssh the very file that it stands in.
	inProgress := "ssh -F " + string(file.Word+" in "+c.Dir().Word)
	if c.Recall(inProgress) != "" {
		return
	}
	c.Remember(inProgress, "yes")
	text, _ := c.ReadFile(file.Word)
	for line := range strings.Lines(string(text)) {
		c.applySSHSetting(file.With(sh.Word(line)))
	}
	c.Remember(inProgress, "")
}

func (c *call) applySSHSetting(setting sh.Arg) {
	const separators = "= \t"
	text := strings.TrimSpace(string(setting.Word))
	i := strings.IndexAny(text, separators)
	if i < 0 {
		return
	}
	value := setting.With(sh.Word(strings.TrimLeft(text[i:], separators)))
	switch strings.ToLower(strings.Trim(text[:i], `"`)) {
	case "proxycommand", "localcommand", "knownhostscommand", "ssh_command":
		c.Shell(value)
	case "match":
		words := splitQuoted(value.Word)
		for i := 1; i < len(words); i++ {
			if among(strings.ToLower(string(words[i-1])), "exec !exec") {
				c.Shell(value.With(words[i]))
			}
		}
	case "userknownhostsfile", "controlpath":
		c.mention(value)
	}
}

// isLoopback reports whether [user@]host names this machine. On another port
// it is usually a container or a tunnel.
func isLoopback(host string) bool {
	return among(host[strings.LastIndexByte(host, '@')+1:], "localhost 127.0.0.1")
}

// serve runs code that reads from a connection.
func (c *call) serve(code sh.Arg) {
	c.Stdin = sh.Stream{}
	c.Shell(code)
}

func netcat(c *call) sh.Result {
	for _, code := range c.Values("-e") {
		c.fork().serve(code)
	}
	return opaque(c)
}

// socat joins two addresses, TYPE:PARAMETER,OPTION…, which may be programs or files. "!!" joins two into one.
func socat(c *call) sh.Result {
	for _, operand := range c.Operands {
		for address := range strings.SplitSeq(string(operand.Word), "!!") {
			kind, rest, _ := strings.Cut(address, ":")
			parts := shellquote.Split(rest, ",", "")
			if len(parts) == 0 {
				continue
			}
			parameter, options := operand.With(sh.Word(parts[0])), parts[1:]
			switch kind = strings.ToLower(kind); {
			case among(kind, "exec system shell"):
				child := c.fork()
				for _, option := range options {
					if name, dir, _ := strings.Cut(option, "="); among(name, "chdir cd") {
						child.enter(operand.With(sh.Word(dir)))
					}
				}
				child.serve(parameter)
			case among(kind, "open file gopen create creat pipe fifo unix-listen"):
				c.mention(parameter)
			}
		}
	}
	return opaque(c)
}
