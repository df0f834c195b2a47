package programs

import (
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

const (
	// searchOptions are those that grep and ripgrep share.
	searchOptions = "-e,--regexp= -f,--file=read -m,--max-count= -A,--after-context= -B,--before-context= " +
		"-C,--context= -l,--files-with-matches,--files-without-match -c,--count -q,--quiet -v,--invert-match " +
		"-i,--ignore-case -F,--fixed-strings -w,--word-regexp -x,--line-regexp "

	grepOptions = searchOptions + "-r,--recursive -R,--dereference-recursive -d,--directories= -D,--devices= " +
		"--include= --exclude= --exclude-dir= --exclude-from=read --label= --binary --binary-files= " +
		"--group-separator= -E,--extended-regexp"

	ripgrepOptions = "exact " + searchOptions + "--pre=run! --hostname-bin=run --pre-glob= -g,--glob= --iglob= " +
		"-t,--type= -T,--type-not= --type-add= --type-clear= -r,--replace= -E,--encoding= -j,--threads= " +
		"-M,--max-columns= -d,--max-depth= --max-filesize= --ignore-file=read --color= --colors= --sort= " +
		"--sortr= --engine= --context-separator= --path-separator= -L,--follow --maxdepth= --generate= " +
		"--field-context-separator= --field-match-separator= --dfa-size-limit= --regex-size-limit= " +
		"--hyperlink-format="

	// wholeLineOptions leave the lines that a search prints as they are.
	wholeLineOptions = "-e -f -m -v -i -F -w -x -E -G -P -a -s -z"
)

func grep(c *call) sh.Result {
	s := search{call: c, files: c.searchedFiles(), found: sh.BelowFiles, recursive: c.Has("-r -R -d")}
	if c.Has("-R -S") {
		s.found = sh.BelowLinks
	}
	if include := c.Values("--include"); len(include) == 1 && !c.Has("--exclude --exclude-from") {
		s.found += globSuffix(include[0].Word)
	}
	return s.run(c.Has("-l -L"))
}

func ripgrep(c *call) sh.Result {
	s := search{call: c, files: c.searchedFiles(), found: sh.BelowFiles, recursive: true}
	if c.Has("--files") {
		s.files = c.Operands
	}
	if c.Has("-L") {
		s.found = sh.BelowLinks
	}
	globs := c.Values("-g")
	if len(globs) == 1 && !c.Has("--iglob") && !strings.HasPrefix(string(globs[0].Word), "!") {
		s.found += globSuffix(globs[0].Word)
	}
	lists := c.Has("-l --files")
	// Without a path, ripgrep searches its input if that is a pipe.
	if records, _ := c.Stdin.Records(); len(s.files) == 0 && !lists && len(records) > 0 && records[0] != sh.Anything {
		s.recursive = false
	}
	return s.run(lists && !c.Has("--path-separator"))
}

func silverSearcher(c *call) sh.Result {
	// With -g the pattern is optional, so any operand may be a path.
	files := c.From(1)
	if c.Has("-g --filename-pattern") {
		files = c.Operands
	}
	if c.read(sh.Tree, files...); len(c.Operands) < 2 {
		c.read(sh.Tree, c.here("."))
	}
	return sh.Result{}
}

// searchedFiles returns the operands after the pattern.
func (c *call) searchedFiles() []sh.Arg {
	if c.Has("-e -f") {
		return c.Operands
	}
	return c.From(1)
}

// A search is a run of grep or ripgrep.
type search struct {
	*call
	files     []sh.Arg
	recursive bool
	// found stands for the files that a recursive search finds in a directory.
	found sh.Word
}

// run reports the reads. If lists is set, the search prints file names.
func (s search) run(lists bool) sh.Result {
	s.read(treeIf(s.recursive), s.files...)
	if s.recursive && len(s.files) == 0 {
		s.read(sh.Tree, s.here("."))
	}
	switch filters := len(s.files) == 0 && !s.recursive; {
	case s.Has("-q"):
		return silence()
	case lists && !filters:
		return prints(sh.Lines(s.names()...))
	case s.Has("-c") && !lists && !s.Has("-H") && !s.recursive && len(s.files) <= 1:
		return prints(lineOf(sh.Number))
	case !s.recursive && len(s.files) <= 1 && s.HasOnly(wholeLineOptions):
		if lines, ok := s.matchingLines(); ok {
			return prints(lines)
		}
		return prints(s.contents(s.files).Selected())
	}
	return sh.Result{}
}

// names returns the file names that the search can print.
func (s search) names() []sh.Word {
	if len(s.files) == 0 {
		return []sh.Word{s.found}
	}
	var names []sh.Word
	for _, file := range s.files {
		entry := s.Stat(file.Word)
		if entry.Kind != sh.Directory || entry.Unsure {
			names = append(names, file.Word)
		}
		if s.recursive && (entry.Kind != sh.File || entry.Unsure) {
			names = append(names, file.Word.Join(s.found))
		}
	}
	return names
}
