package programs

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wtguard/wtguard/internal/limits"
	sh "github.com/wtguard/wtguard/shellparse"
)

// Scripts make paths with tr, cut, sed, grep and jq. Their output is computed for
// short input, and only in the forms on which all implementations and locales agree.

// isPlain reports whether text is short, known and ASCII.
func isPlain(text string) bool { return len(text) <= limits.Max.FilterSize && isKnownASCII(text) }

func isKnownASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r == 0 || r > '~' })
}

// editsLines returns the result of a filter that applies edit to each line of its files, or else of its input.
func (c *call) editsLines(files []sh.Arg, edit func(line string) string) sh.Result {
	input, ok := c.InlineInput()
	if len(files) > 0 {
		input, ok = c.Data(c.contents(files))
	}
	// Implementations differ on whether they end an unfinished line.
	if !ok || !isPlain(string(input)) || !hasSuffix(input, "\n") {
		return sh.Result{}
	}
	var lines []sh.Word
	for line := range strings.Lines(string(input)) {
		lines = append(lines, sh.Word(edit(strings.TrimSuffix(line, "\n"))))
	}
	return prints(lineOf(lines...))
}

// translate computes tr with two sets, or with -d and one.
func (c *call) translate() sh.Result {
	deletes := c.Has("-d")
	old, ok := characterSet(c.operand(0))
	with, ok2 := characterSet(c.operand(1))
	if !ok || !ok2 || c.Unlisted || deletes != (with == "") || len(c.Operands) > 2 {
		return sh.Result{}
	}
	input, ok := c.InlineInput()
	if !ok {
		return sh.Result{}
	}
	var out sh.Word
	keepsNames := !deletes && !strings.ContainsAny(with, "./ \t\r\n")
	for part := range input.Parts() {
		switch {
		case isPlain(string(part)):
			out += sh.Word(strings.Map(func(r rune) rune {
				i := strings.LastIndexByte(old, byte(r))
				switch {
				case i < 0:
					return r
				case deletes:
					return -1
				}
				return rune(with[min(i, len(with)-1)])
			}, string(part)))
		case (part == sh.Name || part == sh.Number) && keepsNames:
			out += sh.Name
		default:
			return sh.Result{}
		}
	}
	return prints(sh.Text(out))
}

// characterSet writes out one of tr's sets.
func characterSet(set string) (string, bool) {
	set = strings.NewReplacer("[:upper:]", "A-Z", "[:lower:]", "a-z", "[:space:]", "\t-\r ",
		`\n`, "\n", `\r`, "\r", `\t`, "\t").Replace(set)
	if !isPlain(set) || strings.ContainsAny(set, `[\`) {
		return "", false
	}
	var all []byte
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			i += 2
			if high = set[i]; high < low {
				return "", false
			}
		}
		for b := low; b <= high; b++ {
			all = append(all, b)
		}
	}
	return string(all), true
}

// cut computes one range of fields or characters.
func cut(c *call) sh.Result {
	c.read(sh.Single, c.Operands...)
	lists := c.Values("-f -c -b")
	if len(lists) != 1 || !c.HasOnly("-d -f -c -b") {
		return sh.Result{}
	}
	low, high, ok := parseRange(string(lists[0].Word))
	delimiter, given := c.Value("-d")
	if !given && c.Has("-f") {
		delimiter.Word = "\t"
	}
	cutsFields := c.Has("-f") && len(delimiter.Word) == 1 && delimiter.Word != "\n"
	cutsCharacters := !c.Has("-d -f")
	if !ok || !cutsFields && !cutsCharacters {
		return sh.Result{}
	}
	separator := string(delimiter.Word)
	return c.editsLines(c.Operands, func(line string) string {
		if !strings.Contains(line, separator) {
			return line
		}
		fields := strings.Split(line, separator)
		return strings.Join(fields[min(low-1, len(fields)):min(high, len(fields))], separator)
	})
}

// maxGrepPattern keeps matching linear in the input, so that needs no limit.
const maxGrepPattern = 100

// matchingLines computes grep with one pattern.
func (s search) matchingLines() (sh.Stream, bool) {
	patterns := s.Values("-e")
	if len(patterns) == 0 {
		patterns = first(s.Operands, 1)
	}
	if s.name != "grep" || len(patterns) != 1 || patterns[0].Many || !s.HasOnly("-e -v -E") {
		return sh.Stream{}, false
	}
	pattern := string(patterns[0].Word)
	input, ok := s.Data(s.contents(s.files))
	isSimple := len(pattern) <= maxGrepPattern && !strings.Contains(pattern, "\n")
	if !ok || !isSimple || !isKnownASCII(pattern+string(input)) {
		return sh.Stream{}, false
	}
	re := compileSed(pattern, s.Has("-E"))
	if re == nil {
		return sh.Stream{}, false
	}
	var kept []sh.Word
	for line := range strings.Lines(string(input)) {
		if line = strings.TrimSuffix(line, "\n"); re.MatchString(line) != s.Has("-v") {
			kept = append(kept, sh.Word(line))
		}
	}
	return lineOf(kept...), true
}

// printsField computes jq -r with a path such as .engines.node that leads to a string.
func (c *call) printsField(files []sh.Arg) sh.Result {
	keys, isPath := strings.CutPrefix(c.operand(0), ".")
	isOdd := func(r rune) bool { return r != '.' && r != '_' && !unicode.IsLetter(r) }
	if !isPath || strings.ContainsFunc(keys, isOdd) || !c.Has("-r") || !c.HasOnly("-r") {
		return sh.Result{}
	}
	input, ok := c.Data(c.contents(files))
	if !ok || !isKnown(input) {
		return sh.Result{}
	}
	value := json.RawMessage(input)
	for key := range strings.SplitSeq(keys, ".") {
		var object map[string]json.RawMessage
		if key == "" || json.Unmarshal(value, &object) != nil {
			return sh.Result{}
		}
		value = object[key]
	}
	var text *string
	if json.Unmarshal(value, &text) != nil || text == nil || !isPlain(*text) {
		return sh.Result{}
	}
	return prints(lineOf(sh.Word(*text)))
}

// parseRange reads N, N-M, N- or -M.
func parseRange(text string) (low, high int, ok bool) {
	start, end, isRange := strings.Cut(text, "-")
	switch {
	case !isRange:
		end = start
	case start == "":
		start = "1"
	case end == "":
		end = strconv.Itoa(limits.Max.FilterSize)
	}
	low, err1 := strconv.Atoi(start)
	high, err2 := strconv.Atoi(end)
	return low, high, err1 == nil && err2 == nil && 0 < low && low <= high
}

// substitutes computes a sed script that consists of s commands.
func (c *call) substitutes(script string, files []sh.Arg) sh.Result {
	if !isPlain(script) || !c.HasOnly("-e -E") {
		return sh.Result{}
	}
	var edits []substitution
	for script != "" {
		s, rest, ok := parseSubstitution(script, c.Has("-E"))
		if !ok {
			return sh.Result{}
		}
		edits, script = append(edits, s), strings.TrimLeft(rest, "; \n")
	}
	fits := true
	result := c.editsLines(files, func(line string) string {
		for _, s := range edits {
			if fits = fits && len(line)*(len(s.template)+1) <= limits.Max.FilterSize*16; fits {
				line = s.apply(line)
			}
		}
		return line
	})
	if !fits {
		return sh.Result{}
	}
	return result
}

// A substitution is one s command of sed.
type substitution struct {
	pattern  *regexp.Regexp
	template string
	global   bool
}

func (s substitution) apply(line string) string {
	if s.global {
		return s.pattern.ReplaceAllString(line, s.template)
	}
	match := s.pattern.FindStringSubmatchIndex(line)
	if match == nil {
		return line
	}
	return line[:match[0]] + string(s.pattern.ExpandString(nil, s.template, line, match)) + line[match[1]:]
}

// parseSubstitution reads the s command that script starts with.
func parseSubstitution(script string, extended bool) (s substitution, rest string, ok bool) {
	if len(script) < 2 || script[0] != 's' || !strings.ContainsAny(script[1:2], "/|#,:@!%") {
		return s, "", false
	}
	delimiter, scanner := script[1], sedScript{rest: script[2:]}
	scanner.skipPattern(delimiter)
	middle := len(script) - len(scanner.rest)
	scanner.skipText(delimiter)
	end := len(script) - len(scanner.rest)
	if end == middle || script[end-1] != delimiter {
		return s, "", false
	}
	flags := scanner.until(";\n")
	s.global = flags == "g"
	s.pattern = compileSed(script[2:middle-1], extended)
	s.template, ok = sedTemplate(script[middle : end-1])
	if !ok || s.pattern == nil {
		return s, "", false
	}
	// Implementations differ on empty matches between others.
	return s, scanner.rest, flags == "" || s.global && !s.pattern.MatchString("")
}

// compileSed returns nil for a pattern that Go may read in another way than sed.
func compileSed(pattern string, extended bool) *regexp.Regexp {
	var expr strings.Builder
	for i := 0; i < len(pattern); i++ {
		text := pattern[i : i+1]
		switch {
		case text == "[":
			scanner := sedScript{rest: pattern[i+1:]}
			scanner.skipBrackets()
			text = pattern[i : len(pattern)-len(scanner.rest)]
			if i += len(text) - 1; containsAnyOf(text, `\ [. [=`) {
				return nil
			}
		case text == `\` && i+1 < len(pattern):
			i++
			switch next := pattern[i : i+1]; {
			case !extended && strings.ContainsAny(next, "()"):
				text = next
			case strings.ContainsAny(next, `./*[]^$\`):
				text += next
			default:
				return nil
			}
		case text == "^" && i > 0, text == "$" && i < len(pattern)-1, extended && strings.ContainsAny(text, "|{?"):
			return nil
		case !extended && strings.ContainsAny(text, "(){}|+?"):
			text = `\` + text
		}
		expr.WriteString(text)
	}
	if pattern == "" || containsAnyOf(expr.String(), "^* (* )* )+") {
		return nil
	}
	re, _ := regexp.CompilePOSIX(expr.String())
	return re
}

// sedTemplate converts a replacement to the syntax of [regexp.Regexp.Expand].
func sedTemplate(replacement string) (string, bool) {
	var template []byte
	for i := 0; i < len(replacement); i++ {
		switch b := replacement[i]; {
		case b == '&':
			template = append(template, "${0}"...)
		case b == '$':
			template = append(template, "$$"...)
		case b != '\\':
			template = append(template, b)
		case i+1 < len(replacement) && '1' <= replacement[i+1] && replacement[i+1] <= '9':
			i++
			template = append(template, '$', '{', replacement[i], '}')
		case i+1 < len(replacement) && slices.Contains([]byte(`/.&\`), replacement[i+1]):
			i++
			template = append(template, replacement[i])
		default:
			return "", false
		}
	}
	return string(template), true
}
