package gitredirect

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/shellparse"
)

// An optionSpec declares options, separated by spaces. Each is its names, joined
// by commas, and then how it takes a value:
//
//	f,force     none
//	m,message=  attached, or the next argument
//	S,gpg-sign? only attached
//
// A letter after that is a [valueUse]. An option goes by the last of its names.
//
// A spec needs the options that matter, all that take the next argument, and any
// whose name starts that of another. An abbreviation goes to the first that fits,
// because what is ambiguous to one version of git is not to an older one.
type optionSpec string

// A valueUse is what git does with an option's value.
type valueUse string

const (
	readsFile   valueUse = "r"
	writesFile  valueUse = "w"
	writesInto  valueUse = "d" // a directory
	runsCode    valueUse = "x"
	runsProgram valueUse = "p" // code, with arguments appended
)

type declaration struct {
	name     string
	required bool
	optional bool
	use      valueUse
}

// find looks up an option by one of its names, or by the start of a long one.
func (s optionSpec) find(name string, long bool) (found declaration, ok bool) {
	for item := range strings.FieldsSeq(string(s)) {
		names, d := item, declaration{}
		if i := strings.IndexAny(item, "=?"); i >= 0 {
			names, d = item[:i], declaration{required: item[i] == '=', optional: item[i] == '?', use: valueUse(item[i+1:])}
		}
		d.name = names[strings.LastIndexByte(names, ',')+1:]
		for candidate := range strings.SplitSeq(names, ",") {
			switch {
			case long != (len(candidate) > 1):
			case candidate == name:
				return d, true
			case !ok && name != "" && strings.HasPrefix(candidate, name):
				found, ok = d, true
			}
		}
	}
	return found, ok
}

type option struct {
	name  string
	use   valueUse
	value shellparse.Arg // with the option's own span if it has no value
}

// arguments is a parsed command line. An argument that starts with an unknown
// part counts as an operand.
type arguments struct {
	raw      []shellparse.Arg
	options  []option
	operands []shellparse.Arg
	dashes   int // the number of operands before "--", or -1
}

// parseArguments parses as git's parse-options does. With inOrder, the first
// operand ends the options.
func parseArguments(spec optionSpec, args []shellparse.Arg, inOrder bool) arguments {
	a := arguments{raw: args, dashes: -1}
	for ended := false; len(args) > 0; {
		arg := args[0]
		args = args[1:]
		switch {
		case arg.Word == "--" && a.dashes < 0 && (!inOrder || !ended):
			a.dashes, ended = len(a.operands), true
		case ended || !isOption(arg.Word):
			a.operands = append(a.operands, arg)
			ended = ended || inOrder
		case arg.Word == "--end-of-options":
			ended = true
		case hasPrefix(arg.Word, "--"):
			args = a.long(spec, arg, args)
		default:
			args = a.short(spec, arg, args)
		}
	}
	return a
}

func isOption(w shellparse.Word) bool { return len(w) > 1 && w[0] == '-' }

// long parses one --option and returns the arguments that are left.
func (a *arguments) long(spec optionSpec, arg shellparse.Arg, rest []shellparse.Arg) []shellparse.Arg {
	word, value, attached := cut(arg.Word[2:], "=")
	name := word.Prefix()
	d, ok := spec.find(name, true)
	if !ok {
		d.name = name
		if positive, negated := strings.CutPrefix(name, "no-"); negated {
			if undone, ok := spec.find(positive, true); ok {
				a.options = slices.DeleteFunc(a.options, func(o option) bool { return o.name == undone.name })
			}
		}
	}
	o := option{d.name, d.use, arg.With(value)}
	switch {
	case !attached && !isKnown(word):
		o.value.Word = shellparse.Anything
	case !attached && d.required && len(rest) > 0:
		o.value, rest = rest[0], rest[1:]
	}
	a.options = append(a.options, o)
	return rest
}

// short parses a bundle such as -qam and returns the arguments that are left.
func (a *arguments) short(spec optionSpec, arg shellparse.Arg, rest []shellparse.Arg) []shellparse.Arg {
	letters := arg.Word.Prefix()
	for i := 1; i < len(letters); i++ {
		d, ok := spec.find(letters[i:i+1], false)
		if !ok {
			d.name = letters[i : i+1]
		}
		o := option{d.name, d.use, arg.With("")}
		if !d.required && !d.optional {
			a.options = append(a.options, o)
			continue
		}
		if o.value.Word = arg.Word[i+1:]; o.value.Word == "" && d.required && len(rest) > 0 {
			o.value, rest = rest[0], rest[1:]
		}
		a.options = append(a.options, o)
		break
	}
	return rest
}

// firstOperand returns the index of the first operand before any "--", or len(args).
func firstOperand(spec optionSpec, args []shellparse.Arg) int {
	a := parseArguments(spec, args, true)
	if a.dashes >= 0 {
		return len(args)
	}
	return len(args) - len(a.operands)
}

// has reports whether any of the options is given.
func (a *arguments) has(names ...string) bool {
	return slices.ContainsFunc(a.options, func(o option) bool { return slices.Contains(names, o.name) })
}

// only reports whether no other options than these are given.
func (a *arguments) only(names ...string) bool {
	return !slices.ContainsFunc(a.options, func(o option) bool { return !slices.Contains(names, o.name) })
}

// values returns the value of each use of the options.
func (a *arguments) values(names ...string) []shellparse.Arg {
	var values []shellparse.Arg
	for _, o := range a.options {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// value returns the value of the last use of the options.
func (a *arguments) value(names ...string) (shellparse.Arg, bool) {
	return last(a.values(names...))
}

// operand returns the operand at index i.
func (a *arguments) operand(i int) (shellparse.Arg, bool) {
	if i >= len(a.operands) {
		return shellparse.Arg{}, false
	}
	return a.operands[i], true
}

// from returns the operands from index i on.
func (a *arguments) from(i int) []shellparse.Arg { return a.operands[min(i, len(a.operands)):] }

func last(args []shellparse.Arg) (shellparse.Arg, bool) {
	if len(args) == 0 {
		return shellparse.Arg{}, false
	}
	return args[len(args)-1], true
}
