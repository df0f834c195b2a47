package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// readers are programs that only read, unless an option says otherwise.
var readers = []program{
	{"cat", cat, ""},
	{"head tail", headOrTail, "-n,--lines= -c,--bytes= -b= -s,--sleep-interval= --pid= -v,--verbose"},
	{"tac", tac, "-s,--separator="},
	{"sort", sortLines, `-o,--output=write -T,--temporary-directory=into --compress-program=run --files0-from=read
		--random-source=read -k,--key= -t,--field-separator= -S,--buffer-size= --sort= --parallel= --batch-size=
		--debug`},
	{"shuf", shuf, "-o,--output=write --random-source=read -n,--head-count= -i,--input-range= -e,--echo"},
	{"uniq", uniq, "-f,--skip-fields= -s,--skip-chars= -w,--check-chars= -c,--count"},
	{"xxd", inputThenOutput, `ordered -c,-cols= -g,-groupsize= -l,-len= -s,-seek= -o,-offset= -n,-name= -R=
		-ps,-plain,-postscript -r,-revert -i,-include -a,-autoskip -b,-bits -C,-capitalize`},
	{"wc", wc, "--files0-from=read -l,--lines -w,--words -c,--bytes -m,--chars"},
	{"grep egrep fgrep zgrep", grep, grepOptions},
	{"rg", ripgrep, ripgrepOptions},
	{"ls", ls, "-I,--ignore= --hide= -R,--recursive -d,--directory -a,--all -A,--almost-all -r,--reverse"},
	{"find", find, ""},
	{"fd fdfind", fd, ""},
	{"sed", sed, sedOptions},
	{"awk mawk nawk", awk, awkOptions},
	{"jq jaq gojq", jq, `exact --arg== --argjson== --slurpfile==read --rawfile==read -L=read --indent= -f,--from-file
		-r,--raw-output -i,--in-place!`},
	{"yq", yq, `exact -i,--inplace,--in-place -s,--split-exp! --split-exp-file! --from-file=read --arg== --argjson==
		-o,--output-format= -p,--input-format= -I,--indent= --expression=`},
	{"diff colordiff", readsTreesIfAsked, `--recursive,-r -I,--ignore-matching-lines= -x,--exclude=
		-X,--exclude-from=read -L,--label= -F,--show-function-line= --from-file=read --to-file=read`},
	{"sdiff", readsFiles, "-o,--output=write --diff-program=run! -I,--ignore-matching-lines="},
	{"du", readsTrees, "-X,--exclude-from=read --files0-from=read --exclude= -d,--max-depth= -t,--threshold="},
	{"tree", readsTrees, "exact -o=write -R! -L= -P= -I= -H= -T="},
	{"file", readsFiles, "-C,--compile! -m,--magic-file=read -f,--files-from=read -F,--separator= -e,--exclude="},
	{"less more", pager, "-o,--log-file=write -O,--LOG-FILE=write -p,--pattern= -P,--prompt="},
	{"bat batcat", readsFiles, "exact --pager=run -l,--language= -r,--line-range= --file-name= --target=into"},
	{"base64 base32 iconv", readsFiles, "-o,--output=write -w,--wrap= -f,--from-code= -t,--to-code="},
	{"cut", cut, "-d,--delimiter= --output-delimiter= -f,--fields= -c,--characters= -b,--bytes="},
	{"paste", readsFiles, "-d,--delimiters="},
	{"nl", readsFiles, "-b,--body-numbering= -s,--number-separator= -w,--number-width= -v,--starting-line-number="},
	{"stat", stat, "-c,--format= --printf= -f? -L,--dereference"},
	{"cmp comm join column fold fmt expand unexpand pr rev od hexdump strings tsort sum cksum md5", readsFiles, ""},
	{"md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum zcat gzcat zipinfo df", readsFiles, ""},
	{"lsattr getfacl namei size readelf otool shellcheck b3sum xzcat bzcat look col", readsFiles, ""},
	{"nm objdump", readsFiles, "--plugin=!"},
	{"diff3", readsFiles, "--diff-program=run! -L,--label="},
	{"dir vdir tokei", readsTrees, ""},
	{"ag", silverSearcher, `exact --pager=run -G,--file-search-regex= --ignore= --ignore-dir= -m,--max-count=
		--depth= -p,--path-to-ignore=read -W,--width= --workers= --color-line-number= --color-match= --color-path=`},
	{"eza exa lsd", readsTreesIfAsked, "exact --recursive,-R,--recurse,-T,--tree -I,--ignore-glob="},
}

// readsFiles models a program that reads each operand.
func readsFiles(c *call) sh.Result {
	c.read(sh.Single, c.Operands...)
	return sh.Result{}
}

// stat knows the formats that print only numbers. -f takes a format on BSD and
// nothing in GNU, so what follows it counts as a file too.
func stat(c *call) sh.Result {
	c.read(sh.Single, c.Operands...)
	format, _ := c.Value("-c -f")
	files, numbers := c.Operands, "abBdghiosuWXYZ"
	if c.Has("-f") {
		numbers = "aAbBcdgilmpuz"
		if format.Word == "" {
			format, files = c.operandOr(0, ""), from(files, 1)
		}
	}
	line, ok := fillFormat(format.Word, "-0123456789LMHO", func(letter string) (sh.Word, bool) {
		return sh.Number, strings.Contains(numbers, letter)
	})
	if !ok || isKnown(line) || c.Has("--printf") {
		return sh.Result{}
	}
	return c.printsEach(files, func(sh.Word) sh.Word { return line })
}

// pager models less, which takes the keys to press first after a plus sign.
func pager(c *call) sh.Result {
	for _, operand := range c.Operands {
		keys, isKeys := strings.CutPrefix(string(operand.Word), "+")
		onlySearches := strings.HasPrefix(keys, "/") && !strings.ContainsAny(keys, "\r\n")
		if isKeys && !onlySearches && strings.ContainsAny(keys, "!|#sv") {
			c.Untraceable(operand, "these keys can make "+c.name+" write a file or run a command")
		}
	}
	return readsFiles(c)
}

// readsTrees models a program that reads all below each operand.
func readsTrees(c *call) sh.Result {
	c.read(sh.Tree, c.Operands...)
	return sh.Result{}
}

func readsTreesIfAsked(c *call) sh.Result {
	c.read(treeIf(c.Has("--recursive")), c.Operands...)
	return sh.Result{}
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
	c.read(sh.Single, files...)
	return c.contents(files)
}

// contents is like input, for files whose read is already reported.
func (c *call) contents(files []sh.Arg) sh.Stream {
	if len(files) == 0 {
		return c.Stdin
	}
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
	if in := c.input(c.Operands); c.HasOnly("-u") {
		return prints(in)
	}
	return sh.Result{}
}

// selectsLines models a filter that changes no line while it has only the given options.
func (c *call) selectsLines(options string) sh.Result {
	if in := c.input(c.Operands); c.HasOnly(options) {
		return prints(in.Selected())
	}
	return sh.Result{}
}

func tac(c *call) sh.Result { return c.selectsLines("") }

func headOrTail(c *call) sh.Result {
	result := c.selectsLines("-n -q -r -z -0 -1 -2 -3 -4 -5 -6 -7 -8 -9")
	if c.Has("-c") {
		c.Stdin = sh.Stream{}
	}
	// The first or last of lines that are exactly known is known too.
	count, _ := c.Value("-n")
	countsOne := count.Word == "1" && c.HasOnly("-n")
	dashOne := len(c.Args) == 2 && c.Args[1].Word == "-1"
	oneLineOfInput := len(c.Operands) == 0 && (countsOne || dashOne)
	switch lines, exact := c.Stdin.Records(); {
	case oneLineOfInput && c.name == "head":
		return prints(c.Stdin.First())
	case oneLineOfInput && exact && len(lines) > 0:
		return prints(lineOf(lines[len(lines)-1]))
	}
	return result
}

func sortLines(c *call) sh.Result {
	c.mayEdit(c.Operands)
	if in := c.input(c.Operands); !c.Has("--debug --files0-from --help --version") {
		return prints(in.Selected())
	}
	return sh.Result{}
}

func shuf(c *call) sh.Result {
	switch {
	case c.Has("-i"):
		return prints(sh.Lines(sh.Number))
	case c.Has("-e"):
		return prints(sh.Lines(wordsOf(c.Operands)...))
	}
	return prints(c.input(c.Operands).Selected())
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
	c.read(sh.Single, first(c.Operands, 1)...)
	for i, file := range c.Operands {
		// Whether a lone unknown value is one file or two cannot be told; it passes for one.
		isOutput := i > 0 || file.Many && file.Word.Bounded()
		if isOutput && file.Word != "-" {
			c.change(sh.Write, sh.Single, file)
		}
	}
	return sh.Result{}
}

func uniq(c *call) sh.Result {
	inputThenOutput(c)
	if len(c.Operands) > 0 || !c.HasOnly("-d -u -i -z -f -s -w") {
		return sh.Result{}
	}
	return prints(c.Stdin.Selected())
}

func wc(c *call) sh.Result {
	if len(c.Operands) == 0 && len(c.Options) == 1 && c.Has("-l -w -c -m") {
		return prints(lineOf(sh.Number))
	}
	return readsFiles(c)
}

func jq(c *call) sh.Result {
	files := c.From(1)
	if c.Has("-f") {
		files = c.Operands
	}
	// The operands after these options are values.
	i := slices.IndexFunc(c.Options, func(o option) bool { return among(o.Name, "--args --jsonargs") })
	if i >= 0 {
		files = first(files, max(c.Options[i].Position-(len(c.Operands)-len(files)), 0))
	}
	c.read(sh.Single, files...)
	return c.printsField(files)
}

func yq(c *call) sh.Result {
	files := c.Operands
	if among(c.operand(0), "e eval ea eval-all") {
		files = files[1:]
	}
	// The expression is optional: yq takes it for a file if there is one.
	if len(files) > 1 && !c.Has("--from-file --expression") && c.Stat(files[0].Word).Kind != sh.File {
		files = files[1:]
	}
	if !c.Has("-i") {
		c.mayEdit(files)
		c.read(sh.Single, files...)
		return sh.Result{}
	}
	c.refuseSplitting(c.Args[1:])
	c.change(sh.Write, sh.Single, files...)
	return sh.Result{}
}

func ls(c *call) sh.Result {
	c.read(treeIf(c.Has("-R")), c.Operands...)
	if !c.HasOnly("-1 -A -a -d -r -t -S -U -v -X -c -u -h -I --hide") {
		return sh.Result{}
	}
	operands := c.Operands
	if len(operands) == 0 {
		operands = []sh.Arg{c.here(".")}
	}
	var lines []sh.Word
	for _, operand := range operands {
		entry := c.Stat(operand.Word)
		if c.Has("-d") || entry.Kind != sh.Directory || entry.Unsure {
			lines = append(lines, operand.Word)
		}
		if c.Has("-d") || entry.Kind == sh.File && !entry.Unsure {
			continue
		}
		lines = append(lines, sh.Name)
		if c.Has("-a") {
			lines = append(lines, ".", "..")
		}
		if len(operands) > 1 || operand.Many {
			lines = append(lines, operand.Word+":")
		}
	}
	return prints(sh.Lines(lines...))
}
