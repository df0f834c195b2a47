package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// reader is the table of programs that only read, unless an option says otherwise.
func reader(name string) entry {
	switch name {
	case "cat":
		return entry{"", cat}
	case "head", "tail":
		return entry{"-n,--lines= -c,--bytes= -b= -s,--sleep-interval= --pid= -v,--verbose", headOrTail}
	case "tac":
		return entry{"-s,--separator=", selectsLines("")}
	case "sort":
		return entry{"-o,--output=write -T,--temporary-directory=into --compress-program=run --files0-from=read " +
			"--random-source=read -k,--key= -t,--field-separator= -S,--buffer-size= --sort= --parallel= " +
			"--batch-size= --debug", sortLines}
	case "shuf":
		return entry{"-o,--output=write --random-source=read -n,--head-count= -i,--input-range= -e,--echo", shuf}
	case "uniq":
		return entry{"-f,--skip-fields= -s,--skip-chars= -w,--check-chars= -c,--count", uniq}
	case "xxd":
		return entry{"ordered -c,-cols= -g,-groupsize= -l,-len= -s,-seek= -o,-offset= -n,-name= -R= " +
			"-ps,-plain,-postscript -r,-revert -i,-include -a,-autoskip -b,-bits -C,-capitalize", inputThenOutput}
	case "wc":
		return entry{"--files0-from=read -l,--lines -w,--words -c,--bytes -m,--chars", wc}
	case "grep", "egrep", "fgrep", "zgrep":
		return entry{grepOptions, grep}
	case "rg":
		return entry{ripgrepOptions, ripgrep}
	case "ls":
		return entry{"-I,--ignore= --hide= -R,--recursive -d,--directory -a,--all -A,--almost-all -r,--reverse", ls}
	case "find":
		return entry{"", find}
	case "fd", "fdfind":
		return entry{"", fd}
	case "sed":
		return entry{sedOptions, sed}
	case "awk", "mawk", "nawk":
		return entry{awkOptions, awk}
	case "jq", "jaq", "gojq":
		return entry{"exact --arg== --argjson== --slurpfile==read --rawfile==read -L=read --indent= " +
			"-f,--from-file -i,--in-place!", jq}
	case "yq":
		return entry{"exact -i,--inplace,--in-place -s,--split-exp! --split-exp-file! --from-file=read " +
			"--arg== --argjson== -o,--output-format= -p,--input-format= -I,--indent= --expression=", yq}
	case "diff", "colordiff":
		return entry{"-r,--recursive -I,--ignore-matching-lines= -x,--exclude= -X,--exclude-from=read -L,--label= " +
			"-F,--show-function-line= --from-file=read --to-file=read", readsTrees("-r")}
	case "sdiff":
		return entry{"-o,--output=write --diff-program=run! -I,--ignore-matching-lines=", readsFiles}
	case "du":
		return entry{"-X,--exclude-from=read --files0-from=read --exclude= -d,--max-depth= -t,--threshold=", readsTrees("")}
	case "tree":
		return entry{"exact -o=write -R! -L= -P= -I= -H= -T=", readsTrees("")}
	case "file":
		return entry{"-C,--compile! -m,--magic-file=read -f,--files-from=read -F,--separator= -e,--exclude=", readsFiles}
	case "less", "more":
		return entry{"-o,--log-file=write -O,--LOG-FILE=write -p,--pattern= -P,--prompt=", pager}
	case "bat", "batcat":
		return entry{"exact --pager=run -l,--language= -r,--line-range= --file-name= --target=into", readsFiles}
	case "base64", "base32", "iconv":
		return entry{"-o,--output=write -w,--wrap= -f,--from-code= -t,--to-code=", readsFiles}
	case "cut":
		return entry{"-d,--delimiter= --output-delimiter= -f,--fields= -c,--characters= -b,--bytes=", cut}
	case "paste":
		return entry{"-d,--delimiters=", readsFiles}
	case "nl":
		return entry{"-b,--body-numbering= -s,--number-separator= -w,--number-width= -v,--starting-line-number=", readsFiles}
	case "stat":
		// -f takes a format on BSD and nothing in GNU, so what follows counts as a file.
		return entry{"-c,--format= --printf=", readsFiles}
	case "cmp", "comm", "join", "column", "fold", "fmt", "expand", "unexpand", "pr", "rev", "od", "hexdump", "strings",
		"tsort", "sum", "cksum", "md5", "md5sum", "shasum", "sha1sum", "sha224sum", "sha256sum", "sha384sum",
		"sha512sum", "b2sum", "zcat", "gzcat", "zipinfo", "df", "lsattr", "getfacl", "namei", "size",
		"readelf", "otool", "shellcheck", "b3sum", "xzcat", "bzcat", "look", "col":
		return entry{"", readsFiles}
	case "nm", "objdump":
		return entry{"--plugin=!", readsFiles}
	case "diff3":
		return entry{"--diff-program=run! -L,--label=", readsFiles}
	case "dir", "vdir", "tokei":
		return entry{"", readsTrees("")}
	case "ag":
		return entry{"exact --pager=run -G,--file-search-regex= --ignore= --ignore-dir= -m,--max-count= --depth=", silverSearcher}
	case "eza", "exa", "lsd":
		return entry{"exact -R,--recurse,--recursive,-T,--tree -I,--ignore-glob=", readsTrees("-R")}
	}
	return entry{}
}

// readsFiles models a program that reads each operand.
func readsFiles(c *call) sh.Result {
	c.read(sh.Single, c.operands...)
	return sh.Result{}
}

// pager models less, which takes the keys to press first after a plus sign.
func pager(c *call) sh.Result {
	for _, operand := range c.operands {
		if keys := string(operand.Word); strings.HasPrefix(keys, "+") && strings.ContainsAny(keys, "!|#sv") &&
			(!strings.HasPrefix(keys, "+/") || strings.ContainsAny(keys, "\r\n")) {
			c.Untraceable(operand, "these keys can make "+c.name+" write a file or run a command")
		}
	}
	return readsFiles(c)
}

// readsTrees models a program that reads all below each operand, either always
// or when it has the option recursive.
func readsTrees(recursive string) func(*call) sh.Result {
	return func(c *call) sh.Result {
		c.read(treeIf(recursive == "" || c.has(recursive)), c.operands...)
		return sh.Result{}
	}
}

func treeIf(recursive bool) sh.Reach {
	if recursive {
		return sh.Tree
	}
	return sh.Single
}

// input reports a read of files, and returns what they hold together. No files
// or "-" stand for standard input.
func (c *call) input(files []sh.Arg) sh.Stream {
	if len(files) == 0 {
		return c.Stdin
	}
	c.read(sh.Single, files...)
	all := sh.Text("")
	for _, file := range files {
		switch {
		case file.Word == "-":
			all = all.Then(c.Stdin)
		case file.Many || !isKnown(file.Word):
			return sh.Stream{}
		default:
			all = all.Then(sh.Contents(c.Abs(file.Word)))
		}
	}
	return all
}

func cat(c *call) sh.Result {
	if in := c.input(c.operands); c.hasOnly("-u") {
		return prints(in)
	}
	return sh.Result{}
}

// selectsLines models a filter that changes no line while it has only the given options.
func selectsLines(options string) func(*call) sh.Result {
	return func(c *call) sh.Result {
		if in := c.input(c.operands); c.hasOnly(options) {
			return prints(in.Selected())
		}
		return sh.Result{}
	}
}

func headOrTail(c *call) sh.Result {
	result := selectsLines("-n -q -r -z -0 -1 -2 -3 -4 -5 -6 -7 -8 -9")(c)
	if c.has("-c") {
		c.Stdin = sh.Stream{}
	}
	// The first or last of lines that are exactly known is known too.
	count, _ := c.value("-n")
	if lines, exact := c.Stdin.Records(); exact && len(lines) > 0 && len(c.operands) == 0 &&
		(count.Word == "1" && c.hasOnly("-n") || len(c.Args) == 2 && c.Args[1].Word == "-1") {
		if c.name == "head" {
			return prints(lineOf(lines[0]))
		}
		return prints(lineOf(lines[len(lines)-1]))
	}
	return result
}

func sortLines(c *call) sh.Result {
	c.mayEdit(c.operands)
	if in := c.input(c.operands); !c.has("--debug --files0-from --help --version") {
		return prints(in.Selected())
	}
	return sh.Result{}
}

func shuf(c *call) sh.Result {
	switch {
	case c.has("-i"):
		return prints(sh.Lines(sh.Number))
	case c.has("-e"):
		return prints(sh.Lines(wordsOf(c.operands)...))
	}
	return prints(c.input(c.operands).Selected())
}

func wordsOf(args []sh.Arg) []sh.Word {
	words := make([]sh.Word, len(args))
	for i, arg := range args {
		words[i] = arg.Word
	}
	return words
}

// inputThenOutput models a program that writes to its second operand.
func inputThenOutput(c *call) sh.Result {
	c.read(sh.Single, first(c.operands, 1)...)
	for i, file := range c.operands {
		// Whether a lone unknown value is one file or two cannot be told; it passes for one.
		if file.Word != "-" && (i > 0 || file.Many && file.Word.Bounded()) {
			c.change(sh.Write, sh.Single, file)
		}
	}
	return sh.Result{}
}

func uniq(c *call) sh.Result {
	inputThenOutput(c)
	if len(c.operands) > 0 || !c.hasOnly("-d -u -i -z -f -s -w") {
		return sh.Result{}
	}
	return prints(c.Stdin.Selected())
}

func wc(c *call) sh.Result {
	if len(c.operands) == 0 && len(c.options) == 1 && c.has("-l -w -c -m") {
		return prints(lineOf(sh.Number))
	}
	return readsFiles(c)
}

func jq(c *call) sh.Result {
	files := from(c.operands, 1)
	if c.has("-f") {
		files = c.operands
	}
	// The operands after these options are values.
	if i := slices.IndexFunc(c.options, func(o option) bool { return among(o.name, "--args --jsonargs") }); i >= 0 {
		files = first(files, max(c.options[i].position-(len(c.operands)-len(files)), 0))
	}
	c.read(sh.Single, files...)
	return sh.Result{}
}

func yq(c *call) sh.Result {
	files := c.operands
	if among(c.operand(0), "e eval ea eval-all") {
		files = files[1:]
	}
	// The expression is optional: yq takes it for a file if there is one.
	if len(files) > 1 && !c.has("--from-file --expression") && c.Stat(files[0].Word).Kind != sh.File {
		files = files[1:]
	}
	if !c.has("-i") {
		c.mayEdit(files)
		c.read(sh.Single, files...)
		return sh.Result{}
	}
	c.refuseSplitting(c.Args[1:])
	c.change(sh.Write, sh.Single, files...)
	return sh.Result{}
}

func ls(c *call) sh.Result {
	c.read(treeIf(c.has("-R")), c.operands...)
	if !c.hasOnly("-1 -A -a -d -r -t -S -U -v -X -c -u -h -I --hide") {
		return sh.Result{}
	}
	operands := c.operands
	if len(operands) == 0 {
		operands = []sh.Arg{c.here(".")}
	}
	var lines []sh.Word
	for _, operand := range operands {
		entry := c.Stat(operand.Word)
		if c.has("-d") || entry.Kind != sh.Directory || entry.Unsure {
			lines = append(lines, operand.Word)
		}
		if c.has("-d") || entry.Kind == sh.File && !entry.Unsure {
			continue
		}
		lines = append(lines, sh.Name)
		if c.has("-a") {
			lines = append(lines, ".", "..")
		}
		if len(operands) > 1 || operand.Many {
			lines = append(lines, operand.Word+":")
		}
	}
	return prints(sh.Lines(lines...))
}
