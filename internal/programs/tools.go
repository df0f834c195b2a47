package programs

import (
	"slices"

	sh "github.com/wtguard/wtguard/shellparse"
)

// tool is the table of programs that may write to any path they are given, and
// of which more is known. They are recognised wherever they are installed.
func tool(name string) entry {
	switch name {
	case "python", "pypy":
		return entry{pythonOptions, python}
	case "node", "nodejs", "tsx", "ts-node":
		return entry{nodeOptions, interpreter}
	case "perl":
		return entry{perlOptions, lineEditor}
	case "ruby":
		return entry{rubyOptions, lineEditor}
	case "php", "lua", "Rscript":
		return entry{"ordered exact -e,-r= -d=", interpreter}
	case "fish", "csh", "tcsh":
		return entry{"ordered -c,--command= -n,--no-execute", foreignShell}

	case "make":
		return entry{"-C,--directory=dir -f,--file,--makefile=read -I,--include-dir=read -E,--eval= -o= -W= -j? -l? -O?", makeTool}
	case "ninja":
		return entry{"exact -C=dir -f=read -j= -k= -l= -d= -t= -w=", opaque}
	case "just":
		return entry{"ordered exact -d,--working-directory=dir", project{markers: "justfile Justfile .justfile"}.model}
	case "task":
		return entry{"exact -d,--dir=dir", project{markers: "Taskfile.yml Taskfile.yaml"}.model}
	case "rake":
		return entry{"-C,--directory=dir", project{markers: "Rakefile"}.model}
	case "jj":
		return entry{"exact -R,--repository=dir -m,--message=", jj}
	case "go":
		return entry{"exact -C=dir", goTool}
	case "cargo":
		return entry{"exact -C=dir", project{
			markers: "Cargo.toml", rootless: "new init install uninstall search login help version",
			store: "target", installs: "build b check c test t run r bench doc clean clippy nextest",
		}.model}
	case "bundle", "bundler":
		return entry{"ordered exact", project{
			markers: "Gemfile", rootless: "init gem", store: "vendor", installs: "install update add clean", runs: "exec",
		}.model}
	case "composer":
		return entry{"exact -d,--working-dir=dir", project{
			store: "vendor", installs: "install i update u require remove dump-autoload",
		}.model}

	case "npm":
		return entry{"exact -C,--prefix=dir -g,--global -w,--workspace= --registry= --loglevel= --cache=into " +
			"--omit= --include= --tag= --depth= --json", nodeManager}
	case "pnpm":
		return entry{"exact -C,--dir,--prefix=dir -g,--global -F,--filter= --reporter= --loglevel=", nodeManager}
	case "yarn", "bun":
		return entry{"exact --cwd=dir -g,--global --filter= -e,--eval=", nodeManager}
	case "npx", "pnpx", "bunx", "uvx":
		return entry{packageRunnerOptions, packageRunner}
	case "patch-package":
		return entry{"exact --patch-dir=", patchPackage}
	case "pip":
		return entry{pipOptions, pip}
	case "uv":
		return entry{uvOptions, uv}
	case "poetry", "pdm", "pipenv", "hatch", "rye":
		return entry{"ordered exact -C,--directory,-P,-p,--project=dir", project{
			markers: "pyproject.toml Pipfile", rootless: "new init self config",
			store: ".venv", installs: "install sync add remove update uninstall", runs: "run",
		}.model}
	case "mise", "rtx":
		return entry{"exact -C,--cd=dir -c,--command= -E,--env= -j,--jobs=", mise}
	case "direnv":
		return entry{"ordered", direnv}
	case "nix":
		return entry{"ordered", nix}
	case "nix-shell":
		return entry{"exact --run,--command=run", opaque}

	case "pre-commit", "prek", "lefthook", "hk", "overcommit", "simple-git-hooks", "cog", "gitlint", "ggshield":
		return entry{"exact -h,--help -c,--config=read", hookInstaller}
	case "husky":
		return entry{"exact -h,--help", husky}

	case "gh":
		return entry{ghOptions, gh}
	case "ssh":
		return entry{sshOptions, ssh}
	case "docker", "podman", "nerdctl", "docker-compose":
		return entry{dockerOptions, docker}
	case "kubectl", "oc":
		return entry{"ordered", kubectl}
	case "wtguard":
		return entry{wtguardOptions, wtguard}
	}
	return formatter(name).or(runner(name))
}

// makeTool models make, whose variables and input may hold commands.
func makeTool(c *call) sh.Result {
	c.mentionInCommands()
	return opaque(c)
}

// afterOperand returns the arguments that follow the i-th operand, unparsed.
func (c *call) afterOperand(i int) []sh.Arg {
	if i >= len(c.operands) {
		return nil
	}
	return c.Args[slices.Index(c.Args, c.operands[i])+1:]
}

// delegate runs a command for a tool, which may write to what own names.
func (c *call) delegate(own, command []sh.Arg) sh.Result {
	c.reportDir(sh.Work)
	c.mention(own...)
	c.refuseSplitting(own)
	if len(command) > 0 && command[0].Word == "--" {
		command = command[1:]
	}
	// The tool may print lines of its own.
	c.Exec(command...)
	return sh.Result{}
}

func mise(c *call) sh.Result {
	if !among(c.operand(0), "exec x") {
		return unknown(c)
	}
	if code, ok := c.value("-c"); ok {
		c.Shell(code)
	}
	_, command, found := cutArgs(c.Args, "--")
	if !found {
		return unknown(c)
	}
	return c.delegate(nil, command)
}

func direnv(c *call) sh.Result {
	if c.operand(0) != "exec" || len(c.operands) < 2 {
		return opaque(c)
	}
	c.read(sh.Single, c.operands[1])
	return c.delegate(nil, c.operands[2:])
}

func nix(c *call) sh.Result {
	for _, option := range []sh.Word{"-c", "--command"} {
		if own, command, found := cutArgs(c.Args[1:], option); found {
			return c.delegate(own, command)
		}
	}
	return unknown(c)
}

// hookInstaller models a tool that can write the repository's git hooks.
func hookInstaller(c *call) sh.Result {
	installs := c.name == "simple-git-hooks" || c.has("--install --uninstall") || c.name == "overcommit" && c.has("-i -u") ||
		among(c.operand(0), "install uninstall install-hook uninstall-hook") || c.name == "lefthook" && c.operand(0) == "add"
	if installs && !c.has("-h") {
		hooks := c.git("rev-parse", "--git-path", "hooks")
		if dirs, _ := hooks.Output.Records(); hooks.Status != sh.Fails {
			for _, dir := range dirs {
				c.Report(sh.Write, sh.Single, sh.Arg{Word: dir.Join("pre-commit"), Span: c.Span()})
			}
		}
	}
	return opaque(c)
}

// husky installs itself by pointing git at its own directory.
func husky(c *call) sh.Result {
	if !c.has("-h --version -v") && !among(c.operand(0), "add set") {
		c.git("config", "core.hooksPath", ".husky/_")
	}
	return opaque(c)
}

// git runs git as the program would.
func (c *call) git(args ...sh.Word) sh.Result { return c.runInstead("git", c.argsOf(args)) }
