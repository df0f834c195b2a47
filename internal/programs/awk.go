package programs

import (
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

const awkOptions = `ordered -F,--field-separator= -v,--assign= -f,--file,-E,--exec=read -e,--source= -i,--include=
	-l,--load=! -o,--pretty-print?! -p,--profile?! -d,--dump-variables?! -W=!`

func awk(c *call) sh.Result {
	program, operands := c.script(c.Operands)
	variables, files := c.Values("-v"), []sh.Arg(nil)
	for _, operand := range operands {
		if _, _, ok := assignment(operand); ok {
			variables = append(variables, operand)
		} else {
			files = append(files, operand)
		}
	}
	code := string(program.Word)
	if anyContains(c.Values("-i"), "inplace") || strings.Contains(code, `@include "inplace`) {
		c.editInPlace(files, sh.Arg{})
	} else {
		c.read(sh.Single, files...)
	}
	texts, acts := c.scanAwk(program)
	if !acts {
		action, isForFirstLine := strings.CutPrefix(strings.ReplaceAll(code, " ", ""), "NR==1{")
		if isForFirstLine && strings.Index(action, "}") == len(action)-1 && len(files) == 0 {
			c.Stdin = c.Stdin.First()
		}
		return sh.Result{}
	}
	c.work(variables)
	for _, variable := range variables {
		name, value, _ := strings.Cut(string(variable.Word), "=")
		if strings.Contains(strings.NewReplacer(" ", "", "(", "").Replace(code), ">"+name) {
			c.Report(sh.Write, sh.Single, variable.With(sh.Word(value)))
		}
	}
	m := mentions{call: c}
	m.text(program)
	for _, text := range texts {
		m.offer(program.With(sh.Word(text)))
		if c.startsLikeCommand(text) {
			m.command(program.With(sh.Word(text)))
		}
	}
	if strings.Contains(code, "FILENAME") || strings.Contains(code, "ARGV") {
		c.mention(files...)
	}
	return sh.Result{}
}

// scanAwk traces the commands that an awk program runs. It returns the program's
// strings, and whether it may run a command, redirect output or open a file,
// erring towards yes.
func (c *call) scanAwk(program sh.Arg) (texts []string, acts bool) {
	var (
		printing bool
		last     byte = ';' // the last byte that was not blank
	)
	for code := string(program.Word); code != ""; {
		b, rest := code[0], code[1:]
		switch {
		case b == '/' && strings.IndexByte("(,~!&|{};=?:\n", last) >= 0:
			// The rules for brackets in a pattern are those of sed.
			pattern := sedScript{rest: rest}
			pattern.skipPattern('/')
			if rest = pattern.rest; rest == "" && !strings.HasSuffix(code, "/") {
				return texts, true
			}
		case b == '"':
			n := closingQuote(rest, `"`)
			if n < 0 {
				return texts, true
			}
			texts = append(texts, rest[:n])
			if rest = rest[n+1:]; strings.IndexByte("({;\n", last) >= 0 && feedsGetline(rest) {
				c.runFromAwk(program, code[:n+2])
			}
		case b == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			rest = rest[len(comment):]
		case b == '\\':
			rest = rest[min(1, len(rest)):]
		case strings.HasPrefix(code, "print"):
			// An operand follows, as it does after a parenthesis.
			printing, b, rest = true, '(', strings.TrimPrefix(code[len("print"):], "f")
			if rest == "" || !strings.ContainsAny(rest[:1], " \t") {
				b = 't'
			}
		case b == ';', b == '}', b == '\n' && strings.IndexByte(",&|?:", last) < 0:
			printing = false
		case strings.HasPrefix(code, "||"):
			rest = rest[1:]
		case strings.HasPrefix(code, "system"):
			acts = true
			if argument, ok := strings.CutPrefix(strings.TrimLeft(code[len("system"):], " "), "("); ok {
				c.runFromAwk(program, argument)
			}
		case b == '|' && printing:
			acts = true
			c.runFromAwk(program, strings.TrimPrefix(rest, "&"))
		case b == '>' && printing, b == '@', strings.HasPrefix(code, "getline"):
			acts = true
		}
		if code = rest; b != ' ' && b != '\t' {
			last = b
		}
	}
	return texts, acts
}

// feedsGetline reports whether code starts with a pipe into getline.
func feedsGetline(code string) bool {
	rest, piped := strings.CutPrefix(strings.TrimLeft(code, " "), "|")
	return piped && strings.HasPrefix(strings.TrimLeft(rest, " &"), "getline")
}

// runFromAwk traces the shell code that the expression at the start of code yields.
func (c *call) runFromAwk(program sh.Arg, code string) {
	l, ok := literalAt(strings.TrimLeft(code, " "), 0)
	if !ok || !l.isWhole() {
		c.Untraceable(program, "awk puts a shell command together as it runs")
		return
	}
	child := c.Fork()
	child.Stdin = sh.Stream{}
	child.Shell(program.With(l.value()))
}
