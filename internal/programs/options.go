package programs

import (
	"slices"
	"strings"

	sh "github.com/wtguard/wtguard/shellparse"
)

// A spec lists a program's options, separated by spaces:
//
//	-r,-R,--recursive  a flag and its other names; models use the first
//	-S,--suffix=       takes a value, glued on or as the next argument
//	-i,--in-place?     takes a value only if it is glued on
//	--arg==            takes two values
//	-o,--output=write  takes a value that has a role
//	-C,--compile!      does something that is not modelled
//
// It may start with "ordered", if options end at the first operand, and with
// "exact", if long options cannot be abbreviated.
//
// An option that is not listed counts as a flag. A spec that allows
// abbreviations must list every flag whose name starts another listed name.
type spec string

// A role is what a program does with an option's value.
type role string

const (
	roleText  role = ""
	roleRead  role = "read"  // reads the file
	roleWrite role = "write" // writes the file
	roleInto  role = "into"  // makes files in the directory
	roleDir   role = "dir"   // changes to the directory before all else
	roleRun   role = "run"   // runs the shell code
)

// A definition is one item of a spec.
type definition struct {
	name       string
	values     int
	optional   bool
	role       role
	listed     bool
	unmodelled bool
}

// An option is one use of an option.
type option struct {
	name  string
	value sh.Arg
	role  role
	// position counts the operands before the option.
	position int
}

// arguments are a program's arguments, sorted by a spec.
type arguments struct {
	options  []option
	operands []sh.Arg
	// unclaimed holds all arguments but the options that have a role.
	unclaimed []sh.Arg
	// unlisted and unmodelled say whether there is an option of that kind.
	unlisted, unmodelled bool
}

// lookup finds the option that is written as name.
func (s spec) lookup(name string) definition {
	abbreviates := len(name) > 2 && strings.HasPrefix(name, "--") && !s.is("exact")
	var abbreviated string
	for item := range strings.FieldsSeq(string(s)) {
		if !strings.Contains(item, name) {
			continue
		}
		for alias := range strings.SplitSeq(item[:namesEnd(item)], ",") {
			if alias == name {
				return define(item)
			}
			// The program rejects an ambiguous abbreviation, so any match will do.
			if abbreviates && abbreviated == "" && strings.HasPrefix(alias, name) {
				abbreviated = item
			}
		}
	}
	if abbreviated != "" {
		return define(abbreviated)
	}
	return definition{name: name}
}

// is reports whether the spec starts with the given mode.
func (s spec) is(mode string) bool {
	modes, _, _ := strings.Cut(string(s), "-")
	return strings.Contains(modes, mode)
}

func namesEnd(item string) int {
	if i := strings.IndexAny(item, "=?!"); i >= 0 {
		return i
	}
	return len(item)
}

func define(item string) definition {
	names, marks := item[:namesEnd(item)], item[namesEnd(item):]
	name, _, _ := strings.Cut(names, ",")
	return definition{
		name:       name,
		values:     strings.Count(marks, "="),
		optional:   strings.Contains(marks, "?"),
		role:       role(strings.Trim(marks, "=?!")),
		listed:     true,
		unmodelled: strings.Contains(marks, "!"),
	}
}

// parse sorts args into options and operands, as getopt_long does.
func (s spec) parse(args []sh.Arg) arguments {
	var a arguments
	for len(args) > 0 {
		word, used, known := args[0].Word, 1, len(a.options)
		switch isOption := len(word) > 1 && word[0] == '-'; {
		case word == "--":
			a.addOperands(args[1:]...)
			return a
		case !isOption && s.is("ordered"):
			a.addOperands(args...)
			return a
		case !isOption:
			a.operands = append(a.operands, args[0])
		default:
			used += a.addOptions(s, args[0], args[1:])
		}
		if !slices.ContainsFunc(a.options[known:], func(o option) bool { return o.role != roleText }) {
			a.unclaimed = append(a.unclaimed, args[:used]...)
		}
		args = args[used:]
	}
	return a
}

func (a *arguments) addOperands(args ...sh.Arg) {
	a.operands = append(a.operands, args...)
	a.unclaimed = append(a.unclaimed, args...)
}

// addOptions adds the options in arg, and returns how many of next they use.
func (a *arguments) addOptions(s spec, arg sh.Arg, next []sh.Arg) int {
	name, glued, isGlued := strings.Cut(string(arg.Word), "=")
	if _, ok := sh.Word(name).Known(); ok && len(name) > 2 {
		// Some programs have long options with one dash.
		if def := s.lookup(name); def.listed || name[1] == '-' {
			return a.add(def, arg.With(sh.Word(glued)), isGlued, next)
		}
	}
	letters := arg.Word.Prefix()
	for i := 1; i < len(letters) && letters[1] != '-'; i++ {
		def, rest := s.lookup("-"+letters[i:i+1]), arg.Word[i+1:]
		if def.values > 0 || def.optional {
			if s.is("exact") {
				rest = sh.Word(strings.TrimPrefix(string(rest), "="))
			}
			return a.add(def, arg.With(rest), rest != "", next)
		}
		a.add(def, arg.With(""), false, nil)
	}
	if unknown := arg.Word[len(letters):]; unknown != "" && unknown != sh.Number {
		// These could be any options, with any values.
		a.operands = append(a.operands, arg.With(sh.Anything))
		a.unlisted = true
	}
	return 0
}

// add adds one option, and returns how many of next it uses.
func (a *arguments) add(def definition, value sh.Arg, glued bool, next []sh.Arg) int {
	used := def.values
	if glued {
		used--
	}
	if used = min(max(used, 0), len(next)); used > 0 {
		value = next[used-1]
	}
	a.options = append(a.options, option{def.name, value, def.role, len(a.operands)})
	a.unlisted = a.unlisted || !def.listed
	a.unmodelled = a.unmodelled || def.unmodelled
	return used
}

// has reports whether any of the space-separated options is given.
func (a *arguments) has(names string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return among(o.name, names) })
}

// hasOnly reports whether no options but the space-separated ones are given.
func (a *arguments) hasOnly(names string) bool {
	return !slices.ContainsFunc(a.options, func(o option) bool { return !among(o.name, names) })
}

// value returns the value that an option was last given.
func (a *arguments) value(name string) (sh.Arg, bool) {
	for _, o := range slices.Backward(a.options) {
		if o.name == name {
			return o.value, true
		}
	}
	return sh.Arg{}, false
}

// values returns all values of the space-separated options.
func (a *arguments) values(names string) []sh.Arg {
	var values []sh.Arg
	for _, o := range a.options {
		if among(o.name, names) {
			values = append(values, o.value)
		}
	}
	return values
}

// operand returns the text of the i-th operand, or "".
func (a *arguments) operand(i int) string {
	if i >= len(a.operands) {
		return ""
	}
	return string(a.operands[i].Word)
}
