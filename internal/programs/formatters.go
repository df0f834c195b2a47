package programs

import (
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// formatter is the table of programs that rewrite all files below their
// operands. In each spec, -w stands for the options that make the program
// write, and --check for those that keep it from writing.
func formatter(name string) entry {
	switch name {
	case "gofmt", "gofumpt", "goimports", "shfmt":
		return entry{"exact -w,--write -l,--list -d,--diff -s -e -i= -r= -local=", rewritesIf("-w")}
	case "prettier":
		return entry{"exact -w,--write -c,--check -l,--list-different --config=read --ignore-path=read", rewritesIf("-w")}
	case "clang-format", "yapf", "autopep8":
		return entry{"exact -w,-i,--in-place -n,--dry-run -d,--diff -r,--recursive --Werror", rewritesIf("-w")}
	case "eslint", "stylelint", "oxlint", "markdownlint":
		return entry{"exact -w,--fix -c,--config=read --ignore-path=read --ignore-pattern= --ext= --quiet " +
			"--max-warnings=", rewritesIf("-w")}
	case "black", "isort", "rustfmt", "stylua":
		return entry{"exact --check,--check-only,--diff -q,--quiet --config=read --exclude= --edition=", rewritesUnless("--check")}
	case "ruff", "biome", "dprint", "rubocop", "codespell", "typos", "swiftformat", "ktlint", "taplo":
		return entry{"exact --exclude=", rewrites}
	}
	return entry{}
}

// rewritesIf models a formatter that only reads without the option. An option
// that is not listed may write elsewhere.
func rewritesIf(option string) func(*call) sh.Result {
	return func(c *call) sh.Result { return c.format(c.has(option)) }
}

// rewritesUnless is the reverse of rewritesIf.
func rewritesUnless(option string) func(*call) sh.Result {
	return func(c *call) sh.Result { return c.format(!c.has(option)) }
}

func (c *call) format(writes bool) sh.Result {
	switch {
	case writes:
		return rewrites(c)
	case c.unlisted || c.hasUnknownOptions():
		return opaque(c)
	}
	c.reportDir(sh.Look)
	c.read(sh.Tree, c.operands...)
	return sh.Result{}
}

func rewrites(c *call) sh.Result {
	for _, operand := range c.operands {
		if tree := globRoot(operand.Word); tree != "" && isKnown(tree) && c.Stat(tree).Kind == sh.Directory {
			c.Report(sh.Mention, sh.Tree, operand.With(tree))
		}
	}
	return opaque(c)
}

// globRoot returns the directory in which a pattern that the program expands
// itself starts to match. Any other path is returned as it is.
func globRoot(path sh.Word) sh.Word {
	i := strings.IndexAny(string(path), "*?[{")
	if i < 0 {
		return path
	}
	return path[:strings.LastIndexByte(string(path[:i]), '/')+1]
}
