package programs

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/getopt"
	sh "github.com/wtguard/wtguard/shellparse"
)

func poetry(c *call) sh.Result {
	const installs = "install sync add remove update uninstall"
	switch verb := c.operand(0); {
	case among(verb, installs) && among(c.name, "poetry pdm pipenv") && !hasAny(c.Operands, "--dry-run --lock --help"):
		c.fillActiveEnvironment()
	case verb == "config" && hasAny(c.Operands, "--local"):
		c.workAtRoot("pyproject.toml")
	case verb == "init" && hasAny(c.Operands, "-n --no-interaction") && !hasAny(c.Operands, "-h --help"):
		c.startProject(".", "pyproject.toml")
	}
	result := project{
		markers: "pyproject.toml Pipfile", rootless: "new init self config",
		store: ".venv", installs: installs, runs: "run",
	}.model(c)
	switch c.name + " " + string(joined(c.Args[1:], " ").Word) {
	case "poetry env info --path", "poetry env info -p":
		result.Output = c.environmentIn(".cache/pypoetry/virtualenvs", "Library/Caches/pypoetry/virtualenvs")
	case "poetry env activate":
		result.Output = sh.Text(sh.Setup)
	case "pipenv --venv":
		result.Output = c.environmentIn(".local/share/virtualenvs", ".virtualenvs")
	}
	return result
}

// environmentIn returns the line that names the project's Python environment: the
// active one, its .venv, one in any of the stores below the home directory, or none.
func (c *call) environmentIn(stores ...sh.Word) sh.Stream {
	root, _ := c.findUp("pyproject.toml Pipfile")
	home, _ := c.Env("HOME")
	movesStore := func(name string) bool { return containsAnyOf(name, "POETRY_ PIPENV_ WORKON_HOME XDG_") }
	settings, _ := c.ReadFile(root.Join("poetry.toml"))
	isMoved := slices.ContainsFunc(c.Assigned(), movesStore) || containsAnyOf(string(settings), "path dir")
	if isMoved || !home.Word.IsAbs() {
		return sh.Stream{}
	}
	places := []sh.Word{"", root.Join(".venv")}
	if active, ok := c.Env("VIRTUAL_ENV"); ok {
		places = append(places, active.Word)
	}
	for _, store := range stores {
		places = append(places, home.Word.Join(store).Join(sh.Name))
	}
	return lineOf(c.OneOf(places))
}

const pipOptions = "exact -r,--requirement=read -c,--constraint=read -t,--target,--prefix,--root=into --python="

func pip(c *call) sh.Result {
	if among(c.operand(0), "install uninstall") && !c.Has("-t --dry-run") {
		program, ok := c.Value("--python")
		if !ok {
			program = c.Args[0]
		}
		c.fillEnvironmentOf(program.Word)
	}
	return opaque(c)
}

func pipSync(c *call) sh.Result {
	if !c.Has("-n --dry-run") {
		c.fillEnvironmentOf(c.valueOr("--python-executable", c.Args[0].Word).Word)
	}
	return opaque(c)
}

func maturin(c *call) sh.Result {
	if among(c.operand(0), "develop dev") && !c.fillActiveEnvironment() {
		c.fillNearestEnvironment()
	}
	return opaque(c)
}

// fillNearestEnvironment reports an install into the first .venv from the working directory upwards.
func (c *call) fillNearestEnvironment() {
	if dir, ok := c.findUp(".venv"); ok {
		c.fill(dir.Join(".venv"))
	}
}

// fillActiveEnvironment reports an install into the active Python environment, and whether there is one.
func (c *call) fillActiveEnvironment() bool {
	venv, _ := c.Env("VIRTUAL_ENV")
	if venv.Word != "" {
		c.fill(venv.Word)
	}
	return venv.Word != ""
}

// fillEnvironmentOf reports an install into the Python environment that holds program.
// --python may also name the environment itself.
func (c *call) fillEnvironmentOf(program sh.Word) {
	if !strings.Contains(string(program), "/") {
		c.fillActiveEnvironment()
		var found bool
		if program, found = c.Locate(string(program)); !found {
			return
		}
	}
	if dir := program.Dir(); dir.Base() == "bin" {
		program = dir.Dir()
	}
	c.fill(program)
}

const uvOptions = `ordered exact --directory=dir --project= -p,--python= --with= --with-editable= --extra= --group=
	--only-group= --no-group= --package= --index= --default-index= --index-url= --color= --cache-dir=into
	--env-file=read --with-requirements=read --config-file=read -m,--module --no-sync,--no-project,--isolated
	--frozen --locked --offline --active --all-extras --all-groups --all-packages --dev --no-dev -q,--quiet
	-v,--verbose`

// uvInitOptions come before the others, among which --package takes a value.
const uvInitOptions = `exact --name= --description= --vcs= --build-backend= --author-from= --package --no-package --app
	--lib --bare --no-readme --no-pin-python --no-workspace,--no-project `

func uv(c *call) sh.Result {
	verb, global := c.operand(0), c.Options
	options := getopt.Spec(strings.TrimPrefix(uvOptions, "ordered "))
	switch verb {
	case "run":
		options = uvOptions
	case "init":
		options = uvInitOptions + options
	}
	return c.run(func(c *call) sh.Result {
		c.Options = append(global, c.Options...)
		return uvCommand(c, verb)
	}, options, c.From(1))
}

func uvCommand(c *call, verb string) sh.Result {
	switch {
	case verb == "pip" && among(c.operand(0), "install uninstall sync"):
		if python, ok := c.Value("-p"); ok {
			c.fillEnvironmentOf(python.Word)
		}
		if !c.fillActiveEnvironment() && !c.Has("--system --target -p") {
			c.fillNearestEnvironment()
		}
	case verb == "init" && !c.Has("--script -h --help"):
		dir := c.operandOr(0, ".")
		if !c.Has("--no-workspace") {
			c.joinWorkspace(dir, "pyproject.toml", "[project [tool.uv.workspace")
		}
		c.startProject(dir.Word, "pyproject.toml")
	case verb == "version" && (len(c.Operands) > 0 || c.Has("--bump")), verb == "build" && len(c.Operands) == 0:
		c.uvSync(false)
	case verb == "venv" && len(c.Operands) == 0, among(verb, "sync add remove lock run") && !c.Has("--no-sync"):
		c.uvSync(verb != "lock")
	case verb == "tool" && c.operand(0) == "run":
		return c.run(packageRunner, packageRunnerOptions, c.afterOperand(0))
	}
	if verb != "run" || len(c.Operands) == 0 {
		return opaque(c)
	}
	c.Unmodelled = c.Unlisted
	command := c.Operands
	if c.Has("-m") {
		command = append(c.argsOf([]sh.Word{"python", "-m"}), command...)
	} else if hasSuffix(command[0].Word, ".py") || command[0].Word == "-" {
		command = append(c.argsOf([]sh.Word{"python"}), command...)
	}
	return c.delegate(c.unclaimedOptions(), command)
}

// uvSync reports that uv updates the project's lock file and, if installs is
// set, its environment.
func (c *call) uvSync(installs bool) {
	child := c.fork()
	if dir, ok := c.Value("--project"); ok {
		child.enter(dir)
		child.reportDir(sh.Work)
	}
	root := child.workAtRoot("pyproject.toml")
	if !installs {
		return
	}
	venv, ok := c.Env("UV_PROJECT_ENVIRONMENT")
	if c.Has("--active") {
		venv, ok = c.Env("VIRTUAL_ENV")
	}
	if !ok {
		venv.Word = ".venv"
	}
	c.fill(root.Join(venv.Word))
}
