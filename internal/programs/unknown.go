package programs

import (
	"iter"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// unknown models a program that may write to any path it is given, and that
// may be a wrapper.
func unknown(c *call) sh.Result {
	opaque(c)
	c.Exec(wrappedCommand(c.Args[1:])...)
	return sh.Result{}
}

// opaque models a program that may write to any path it is given.
func opaque(c *call) sh.Result {
	c.work(c.unclaimed)
	return sh.Result{}
}

// work reports that the program may write in its directory, and to the paths
// in args, in its environment and in its input.
func (c *call) work(args []sh.Arg) {
	c.reportDir(sh.Work)
	m := mentions{call: c}
	for _, arg := range args {
		m.argument(arg)
	}
	m.environment()
	if input, ok := c.InlineInput(); ok {
		m.text(sh.Arg{Word: input, Span: c.Span()})
	}
}

// mention reports the paths in args.
func (c *call) mention(args ...sh.Arg) {
	m := mentions{call: c}
	for _, arg := range args {
		m.argument(arg)
	}
}

const gitSubcommands = "add am apply bisect branch checkout checkout-index cherry-pick clean clone commit config " +
	"fetch filter-branch gc init merge mv notes pull push read-tree rebase reflog remote reset restore revert rm " +
	"sparse-checkout stash submodule switch symbolic-ref tag update-index update-ref worktree diff log show status"

// wrappedCommand returns the end of args that looks like a run of git or a shell.
func wrappedCommand(args []sh.Arg) []sh.Arg {
	for i := range len(args) - 1 {
		next := string(args[i+1].Word)
		switch args[i].Word.Base() {
		case "git":
			option, _, _ := strings.Cut(next, "=")
			if among(next, gitSubcommands) || among(option, "-C -c --git-dir --work-tree --no-pager -P") {
				return args[i:]
			}
		case "sh", "bash", "dash", "zsh", "ksh":
			if takesCode(args[i+1:]) {
				return args[i:]
			}
		}
	}
	return nil
}

// takesCode reports whether a shell's arguments start with options that include -c.
func takesCode(args []sh.Arg) bool {
	const maxShellOptions = 8
	options := spec("ordered exact -o,-O=").parse(first(args, maxShellOptions))
	return options.has("-c") && len(options.operands) > 0
}

const (
	// maxPath is the longest path that a kernel accepts.
	maxPath = 4096
	// manyMentions is the number of candidates from which it is cheaper to list
	// a directory than to look each of them up.
	manyMentions = 256
)

// mentions finds text that may be a path, and reports each candidate once.
type mentions struct {
	*call
	seen   map[sh.Word]bool
	listed map[sh.Word]map[string]bool // lower-case names by directory
}

// argument offers a whole argument, the values in it, and the paths in its text.
func (m *mentions) argument(arg sh.Arg) {
	text := string(arg.Word)
	if !strings.HasPrefix(text, "-") {
		m.offer(arg)
	} else if len(text) > 2 && text[1] != '-' && text[1] != 0 {
		m.offer(arg.With(arg.Word[2:]))
		// The value may also follow several letters.
		if i := strings.IndexAny(text, "./=\x00"); i > 2 && strings.HasPrefix(text[i:], "../") {
			m.offer(arg.With(arg.Word[i:]))
		}
	}
	if len(text) <= maxPath && !strings.ContainsAny(text, "\n\"'") {
		for _, i := range [...]int{strings.IndexByte(text, '='), strings.LastIndexByte(text, '=')} {
			if i >= 0 {
				m.offer(arg.With(arg.Word[i+1:]))
			}
		}
	}
	m.text(arg)
}

// text offers the absolute paths and the string literals in code or prose.
func (m *mentions) text(arg sh.Arg) {
	for path := range absolutePaths(string(arg.Word)) {
		m.offer(arg.With(sh.Word(path)))
	}
	for literal := range stringLiterals(string(arg.Word)) {
		m.offer(arg.With(sh.Word(literal)))
	}
}

const searchPaths = "PATH MANPATH INFOPATH PYTHONPATH NODE_PATH CLASSPATH PERL5LIB RUBYLIB GEM_PATH CPATH " +
	"C_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH"

// environment offers the variables that the command set.
func (m *mentions) environment() {
	for _, name := range m.Assigned() {
		if among(name, "PWD OLDPWD CDPATH PS1 VIRTUAL_ENV VIRTUAL_ENV_PROMPT") {
			continue
		}
		value, ok := m.Env(name)
		switch {
		case !ok:
		case among(name, searchPaths):
			m.searchPath(value)
		default:
			m.argument(value)
		}
	}
}

// searchPath reports a read of each directory in a list. It leaves out the
// active virtual environment, whose script spells out where it really is even
// when it was reached through a link.
func (m *mentions) searchPath(list sh.Arg) {
	venv, active := m.Env("VIRTUAL_ENV")
	for dir := range strings.SplitSeq(string(list.Word), ":") {
		if !active || sh.Word(dir) != venv.Word+"/bin" {
			m.read(sh.Single, list.With(sh.Word(dir)))
		}
	}
}

func (m *mentions) offer(arg sh.Arg) {
	if len(arg.Word) > maxPath || arg.Word.Prefix() == "" {
		return
	}
	path := knownPart(arg.Word)
	if strings.HasPrefix(string(path), "~/") {
		if home, ok := m.Env("HOME"); ok {
			path = home.Word + path[1:]
		}
	}
	if m.seen[path] || strings.Trim(string(path), "/") == "" || strings.Contains(string(path), "\n") {
		return
	}
	if m.seen == nil {
		m.seen = map[sh.Word]bool{}
	}
	m.seen[path] = true
	if len(m.seen) <= manyMentions || m.startsAtEntry(path) {
		m.Report(sh.Mention, sh.Single, sh.Arg{Word: path, Span: arg.Span})
	}
}

// startsAtEntry reports whether a path's first component may exist or is
// hidden. Any other path stays in the directory where it starts.
func (m *mentions) startsAtEntry(path sh.Word) bool {
	dir := sh.Word(".")
	if path.IsAbs() {
		dir = "/"
	}
	name, _, _ := strings.Cut(strings.TrimLeft(string(path), "/"), "/")
	if strings.HasPrefix(name, ".") || !isKnown(sh.Word(name)) || !isKnown(m.Abs(dir)) {
		return true
	}
	if m.listed == nil {
		m.listed = map[sh.Word]map[string]bool{}
	}
	if m.listed[dir] == nil {
		m.listed[dir] = map[string]bool{}
		for _, entry := range m.ReadDir(dir) {
			m.listed[dir][strings.ToLower(entry)] = true
		}
	}
	return m.listed[dir][strings.ToLower(name)]
}

// pathEnders are the bytes that end a path in running text.
const pathEnders = " \t\r\n\"'`,;:=|&<>()[]{}\\#"

// absolutePaths yields what looks like an absolute path in text. The path of a
// URL counts only if the URL names no host.
func absolutePaths(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(text); {
			end := len(text)
			if n := strings.IndexAny(text[start:], pathEnders); n >= 0 {
				end = start + n
			}
			var before byte
			if start > 0 {
				before = text[start-1]
			}
			if path := pathIn(text[start:end], before); path != "" && !yield(path) {
				return
			}
			start = end + 1
		}
	}
}

// pathIn returns the absolute path that ends token, which follows the byte before.
func pathIn(token string, before byte) string {
	slash := strings.IndexByte(token, '/')
	if slash < 0 {
		return ""
	}
	lead, path := token[:slash], token[slash:]
	switch {
	case lead == "~":
		return token
	case lead == "" && before == ':' && strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///"):
		return ""
	case lead == "", // a path by itself
		before == '\\' && len(lead) == 1,                      // after an escape such as \n
		lead[0] == '-' && !strings.ContainsAny(lead, ".\x00"), // glued to an option
		strings.Trim(lead, "@+!*^%?") == "":
		return path
	}
	return ""
}

// stringLiterals yields the contents of the outermost string literals in code
// of most languages. A quote that its line does not close is an apostrophe.
func stringLiterals(code string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(code); i++ {
			if code[i] == '\\' {
				i++
				continue
			}
			if code[i] != '\'' && code[i] != '"' && code[i] != '`' {
				continue
			}
			quote := code[i : i+1]
			if strings.HasPrefix(code[i:], `"""`) || strings.HasPrefix(code[i:], "'''") {
				quote = code[i : i+3]
			}
			body := code[i+len(quote):]
			if n := closingQuote(body, quote); n >= 0 {
				if !yield(body[:n]) {
					return
				}
				i += n + 2*len(quote) - 1
			}
		}
	}
}

// closingQuote returns where quote closes the literal that body starts, or -1.
func closingQuote(body, quote string) int {
	multiline := len(quote) > 1 || quote == "`"
	for i := 0; i < len(body); i++ {
		switch {
		case body[i] == '\\':
			i++
		case body[i] == '\n' && !multiline:
			return -1
		case strings.HasPrefix(body[i:], quote):
			return i
		}
	}
	return -1
}
