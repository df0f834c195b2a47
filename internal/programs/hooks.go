package programs

import sh "github.com/wtguard/wtguard/shellparse"

const hookWriters = "pre-commit prek lefthook hk overcommit simple-git-hooks cog gitlint ggshield"

// hookInstallers can change which hooks git runs.
var hookInstallers = []program{
	{hookWriters, hookInstaller, `exact -h,--help
		-c,--config=read`},
	{"husky", husky, "exact -h,--help"},
}

// InstallsHooks reports whether a program is one of the tools that install git hooks.
func InstallsHooks(name string) bool { return among(name, hookWriters) }

// hookInstaller models a tool that can write the repository's git hooks.
func hookInstaller(c *call) sh.Result {
	if c.installsHooks() && !c.Has("-h") {
		hooks := c.git("rev-parse", "--git-path", "hooks")
		if dirs, _ := hooks.Output.Records(); hooks.Status != sh.Fails {
			for _, dir := range dirs {
				c.Report(sh.Write, sh.Single, sh.Arg{Word: dir.Join("pre-commit"), Span: c.Span()})
			}
		}
	}
	return opaque(c)
}

func (c *call) installsHooks() bool {
	switch {
	case c.name == "simple-git-hooks",
		c.name == "overcommit" && c.Has("-i -u"),
		c.name == "lefthook" && c.operand(0) == "add":
		return true
	}
	return c.Has("--install --uninstall") || among(c.operand(0), "install uninstall install-hook uninstall-hook")
}

// husky installs itself by pointing git at its own directory.
func husky(c *call) sh.Result {
	if !c.Has("-h --version -v") && !among(c.operand(0), "add set") {
		c.git("config", "core.hooksPath", ".husky/_")
	}
	return opaque(c)
}
