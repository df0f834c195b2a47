package programs

import "strings"

// Inline code only reads if all that it calls and imports is on a short list.
// Syntax that the scanner does not follow makes it code that may write.

// A language is what has to be known of one to tell that code only reads.
type language struct {
	// punctuation lists the characters that may stand outside names and literals.
	punctuation string
	comment     string
	// fieldStart returns what starts code inside a literal, or "".
	fieldStart func(literal) string
	// reads reports whether the i-th token cannot lead to a change.
	reads func(ts tokens, i int) bool
}

var (
	pythonLanguage = language{
		punctuation: "\n()[]{}.,:;=!<>+-*/%&|^~", comment: "#", fieldStart: formatField, reads: pythonReads,
	}
	// A slash may start a regular expression, in which quotes mean nothing.
	nodeLanguage = language{punctuation: "\n()[]{}.,:;=!<>+-*%&|?", fieldStart: templateField, reads: nodeReads}
)

// onlyReads reports whether code cannot change a file or start a program.
func (lang language) onlyReads(code string) bool {
	ts, ok := lang.scan(code, lang.comment)
	for i := 0; ok && i < len(ts); i++ {
		ok = lang.reads(ts, i)
	}
	return ok
}

// endsOperand reports whether a parenthesis or template after ts would call something.
func (ts tokens) endsOperand() bool {
	last := ts.before(len(ts))
	return last.is(") ] .") || last.isName() && !last.is(keywords)
}

const (
	// keywords may stand before a parenthesis without calling anything.
	keywords = "and or not in if elif else for while assert except return of typeof switch catch"

	pythonModules   = "json sys os os.path pathlib re glob tomllib yaml csv ast hashlib collections pprint"
	pythonFunctions = "print len sorted list dict set tuple str repr int float bool sum min max any all enumerate " +
		"zip range reversed next iter isinstance type round map filter exit"
	// pythonMembers lacks "replace" and "copy", which move and copy a Path.
	pythonMembers = "load loads dumps safe_load safe_load_all tool argv stdin stdout stderr exit environ getcwd " +
		"path exists isfile isdir getsize basename dirname abspath realpath listdir walk Path read_text read_bytes " +
		"is_file is_dir iterdir glob rglob resolve home name parent stem suffix read readline readlines close " +
		"get keys values items append add sort count index join split splitlines strip lstrip rstrip startswith " +
		"endswith lower upper format encode decode find search match findall finditer sub group groups " +
		"reader DictReader parse sha256 md5 hexdigest Counter most_common pprint " +
		"JSONDecodeError YAMLError TOMLDecodeError msg lineno colno " +
		"write flush dump safe_dump" // These need an open file, and none can be opened for writing.
	// pythonPowers run code or reach members by name, and need no call of their own to be passed on.
	pythonPowers = "eval exec compile getattr setattr delattr globals locals vars breakpoint help license"
)

// pythonReads lists every member, called or not, since modules lead to each other through theirs.
func pythonReads(ts tokens, i int) bool {
	switch t := ts[i]; {
	case t.is("import"):
		return ts.importsReaders(i)
	case t.is("("):
		before := ts.before(i)
		isListed := before.is(pythonFunctions) || before.is(pythonMembers) || before.is("open")
		startsLine := ts.at(i-1).is("\n") && !before.isName()
		return isListed || !ts[:i].endsOperand() || startsLine
	case !t.isName():
		return true
	case ts.before(i).is("."):
		return t.is(pythonMembers)
	case t.is("open"):
		return ts.opensToRead(i)
	default:
		return !t.is(pythonPowers) && !strings.HasPrefix(t.text, "__")
	}
}

// importsReaders reports whether the import at i names only listed modules, or listed members of one.
func (ts tokens) importsReaders(i int) bool {
	listed := pythonModules + " path"
	if start := i - 2; ts.at(i - 1).isName() {
		if ts.at(start).is(".") {
			start -= 2
		}
		if listed = pythonMembers; !ts.at(start).is("from") || !ts.at(start+1).is(pythonModules) {
			return false
		}
	}
	for i++; i < len(ts) && !ts[i].is("; \n"); i++ {
		if !ts[i].is(listed) && !ts[i].is(", . as") && !ts[i-1].is("as") {
			return false
		}
	}
	return true
}

// opensToRead reports whether the name at i is called with no mode but one that reads.
func (ts tokens) opensToRead(i int) bool {
	if !ts.at(i+1).is("(") || ts.at(i+2).is("*") {
		return false
	}
	for depth := 0; i < len(ts); i++ {
		next := ts.at(i + 1)
		switch {
		case ts[i].is("( [ {"):
			depth++
		case ts[i].is(") ] }"):
			if depth--; depth == 0 {
				return true
			}
		case ts[i].is("\n") && next.is("*"):
			return false
		case ts[i].is(",") && depth == 1:
			isMode := next.isString && among(next.text, "r rb rt") && ts.at(i+2).is(", )")
			isOption := next.is("encoding errors newline") && ts.at(i+2).is("=") && !ts.at(i+3).is("=")
			if !isMode && !isOption {
				return false
			}
		}
	}
	return false
}

const (
	// nodeMembers are all that may be taken from fs and process.
	nodeMembers = "readFileSync existsSync readdirSync statSync argv env stdin stdout stderr cwd exit version platform"
	nodeCalls   = "require log error table write parse stringify keys values entries isArray String Number " +
		"join resolve basename dirname isFile isDirectory toString trim split slice replace includes startsWith " +
		"endsWith map filter find some every forEach sort push"
	// nodePowers are the modules that node -e offers without require, and the ways to reach code by name.
	// A "flag" makes readFileSync open its file for writing.
	nodePowers = "eval Function constructor global globalThis this module exports import with Reflect flag " +
		"child_process cluster worker_threads vm v8 wasi inspector repl sqlite trace_events os net tls http https " +
		"http2 dgram dns tty fetch"
)

// nodeReads leaves uncalled members free, as they are the keys of data. So it
// must see each use of a module that can write.
func nodeReads(ts tokens, i int) bool {
	before := ts.before(i)
	switch t := ts[i]; {
	case t.isString:
		return !among(t.text, "constructor flag")
	case t.is("("):
		return before.is(nodeCalls) || before.is(nodeMembers) || !ts[:i].endsOperand()
	case t.is("-"): // HTML's comments are JavaScript's too.
		return !before.is("!") && !ts.at(i+1).is(">")
	case t.is("require"):
		return ts.requiresReader(i)
	case t.is("fs process"):
		isImport := t.is("fs") && ts.at(i+1).is("=") && ts.at(i+2).is("require")
		return ts.takesMember(i) || isImport
	case before.is(".") && !ts.at(i-2).is("."):
		return !t.is("constructor flag")
	default:
		return !t.is(nodePowers)
	}
}

// takesMember reports whether a listed member is taken from the value that ends at i.
func (ts tokens) takesMember(i int) bool { return ts.at(i+1).is(".") && ts.at(i+2).is(nodeMembers) }

// requiresReader reports whether the require at i loads JSON, path, or the reading part of fs.
func (ts tokens) requiresReader(i int) bool {
	name := ts.at(i + 2)
	if !ts.at(i+1).is("(") || !name.isString || !ts.at(i+3).is(")") {
		return false
	}
	module := strings.TrimPrefix(name.text, "node:")
	if module != "fs" {
		return module == "path" || strings.HasSuffix(module, ".json")
	}
	if ts.takesMember(i + 3) {
		return true
	}
	endsLine := ts.at(i+4).is("\n") && !ts.at(i+5).is(". [ ?")
	if isWhole := endsLine || ts.at(i+4).is("; ,"); !isWhole || !ts.at(i-1).is("=") {
		return false
	}
	// What is declared is fs itself, or listed members in braces.
	target := i - 2
	if ts.at(target).is("}") {
		for target--; ts.at(target).is(nodeMembers) || ts.at(target).is(","); {
			target--
		}
	}
	return ts.at(target).is("fs {") && ts.at(target-1).is("const let var ,")
}
