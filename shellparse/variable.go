package shellparse

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wtguard/wtguard/internal/limits"
)

// A variable is what a shell variable may hold. The positional parameters are
// the array "@", and the directory stack is the array dirStack.
type variable struct {
	alts     []binding // never empty
	exported bool
	attrs    attributes // those that it may have
	unsure   attributes // those of them that it may also lack
	span     Span       // where the command last set it
	// The variable is local to a call whose depth is in this range; 0 is global.
	minScope, maxScope int
}

type attributes uint16

const (
	readOnly attributes = 1 << iota
	integer
	lowerCase
	upperCase
	capitalized
	nameRef
	associative
	indexed // in zsh, an array even if it has one element
	unique  // in zsh, an array that drops repeated elements
)

// A binding is one alternative of a variable. A scalar is an array of one.
type binding struct {
	elems []Word
	keys  []Word // of an associative array
	// samples counts the elements at the end that may repeat, swap or be
	// missing. In a scalar it marks one line that stands for several.
	samples  int
	presence presence
	// widened marks a binding that replaced too many alternatives.
	widened bool
}

type presence uint8

const (
	isSet presence = iota
	isUnset
	// notInherited is missing from the starting environment. It counts as
	// unset, but its value is unknown, since a start-up file may have set it.
	notInherited
)

func scalar(w Word) []binding { return []binding{{elems: []Word{w}}} }
func unset() []binding        { return []binding{{presence: isUnset}} }

// samplesOf returns the array that holds any of words, in any number and order.
func samplesOf(words ...Word) binding { return binding{elems: words, samples: len(words)} }

// list returns the array of args.
func list(args []Arg) binding {
	var b binding
	for _, arg := range args {
		b = b.push(arg)
	}
	return b
}

// push appends to b in place.
func (b binding) push(arg Arg) binding {
	b.elems = append(b.elems, arg.Word)
	if arg.Many || b.samples > 0 {
		b.samples++
	}
	return b
}

func (b binding) isSet() bool { return b.presence == isSet }

// certain returns how many leading elements are exactly known.
func (b binding) certain() int { return len(b.elems) - b.samples }

// scalar returns the value of $name.
func (b binding) scalar() Word {
	switch {
	case b.presence == notInherited:
		return Anything
	case len(b.elems) == 0:
		return ""
	case b.certain() == 0:
		return generalize(b.elems)
	}
	return b.elems[0]
}

func (b binding) equal(other binding) bool {
	return b.presence == other.presence && b.samples == other.samples &&
		slices.Equal(b.elems, other.elems) && slices.Equal(b.keys, other.keys)
}

// join returns a variable that covers both, and whether that is more than v.
func (v variable) join(other variable) (variable, bool) {
	old := v
	v.alts = slices.Clip(v.alts)
	for _, b := range other.alts {
		if !slices.ContainsFunc(v.alts, func(have binding) bool { return have.covers(b) }) {
			v.alts = append(v.alts, b)
		}
	}
	if len(v.alts) > limits.Max.Alternatives {
		v.alts = []binding{widenBindings(v.alts)}
		v.alts[0].widened = true
	}
	v.exported = v.exported || other.exported
	v.unsure |= other.unsure | (v.attrs ^ other.attrs)
	v.attrs |= other.attrs
	v.minScope, v.maxScope = min(v.minScope, other.minScope), max(v.maxScope, other.maxScope)
	if v.span == (Span{}) {
		v.span = other.span
	}
	return v, !slices.EqualFunc(v.alts, old.alts, binding.equal) || v.exported != old.exported ||
		v.attrs != old.attrs || v.unsure != old.unsure || v.minScope != old.minScope || v.maxScope != old.maxScope
}

// covers reports whether b stands for everything that other does.
func (b binding) covers(other binding) bool {
	if b.equal(other) {
		return true
	}
	// Adding back what it replaced would keep a loop from its fixed point.
	if b.widened && widenBindings([]binding{b, other}).equal(b) {
		return true
	}
	// Appending to an unknown value, as a loop may without end, adds nothing.
	if len(b.elems) == 1 && len(other.elems) == 1 && b.samples == other.samples && b.keys == nil && other.keys == nil {
		mine, theirs := b.elems[0], other.elems[0]
		extends := !mine.known() && strings.HasPrefix(string(theirs), string(mine))
		return extends && generalize([]Word{mine, theirs}) == mine
	}
	if !b.isSet() || !other.isSet() || b.certain() > 0 || b.samples < 2 || len(other.elems) < 2 {
		return false
	}
	return !slices.ContainsFunc(other.elems, func(w Word) bool { return !slices.Contains(b.elems, w) })
}

// widenBindings returns one binding that covers all of alts.
func widenBindings(alts []binding) binding {
	var words []Word
	scalars := true
	for _, b := range alts {
		scalars = scalars && len(b.elems) <= 1 && b.samples == 0
		if len(b.elems) == 0 {
			words = append(words, b.scalar())
		}
		words = append(words, b.elems...)
	}
	if scalars {
		return binding{elems: []Word{generalize(words)}}
	}
	// An empty array needs no sample of its own, since samples may all be missing.
	words = bounded(slices.DeleteFunc(words, func(w Word) bool { return w == "" }))
	return samplesOf(words...)
}

func (s *state) set(name string, v variable) { s.vars = s.vars.with(name, v) }

// lookup returns all that the variable may hold in s.
func (t *tracer) lookup(s *state, name string) variable {
	if v, ok := s.vars.get(name); ok {
		return v
	}
	if b, ok := shellVariable(name); ok {
		return variable{alts: []binding{b}}
	}
	if s.cleanEnv {
		return variable{alts: unset()}
	}
	// The caller's OLDPWD is not that of the shell which will run the command.
	if value, ok := t.env.Lookup(name); ok && name != "OLDPWD" {
		return variable{alts: scalar(Word(value)), exported: true}
	}
	return variable{alts: absentFromEnv}
}

// absentFromEnv is shared, as most lookups find nothing. Alternatives are never changed in place.
var absentFromEnv = []binding{{presence: notInherited}}

// shellVariable returns the value of a variable that the shell itself sets.
func shellVariable(name string) (binding, bool) {
	var value Word
	switch name {
	case "@", dirStack:
		return binding{}, true
	case "PIPESTATUS", "BASH_VERSINFO", "GROUPS", "BASH_LINENO":
		return samplesOf(Number), true
	case "BASH_REMATCH", "FUNCNAME", "BASH_ARGV", "BASH_COMMAND", "BASH_EXECUTION_STRING":
		return samplesOf(Anything), true
	case "?", "$", "!", "RANDOM", "SRANDOM", "SECONDS", "EPOCHSECONDS", "LINENO", "BASHPID", "PPID",
		"UID", "EUID", "SHLVL", "OPTIND", "BASH_SUBSHELL":
		value = Number
	case "-", "EPOCHREALTIME", "HOSTNAME", "HOSTTYPE", "OSTYPE", "MACHTYPE", "BASH_VERSION", "SHELLOPTS", "BASHOPTS":
		value = Name
	case "0":
		value = "bash"
	case "BASH":
		value = "/bin/bash"
	case "IFS":
		value = " \t\n"
	default:
		return binding{}, false
	}
	return binding{elems: []Word{value}}, true
}

// pin picks one alternative of a variable, and makes it the only one in s, so
// that all uses in this step and in the branch it decides agree.
func (x *step) pin(s *state, name string) variable {
	v := x.lookup(s, name)
	if len(v.alts) > 1 {
		if x.affords(len(v.alts)) {
			i := x.choose(len(v.alts))
			v.alts = v.alts[i : i+1]
		} else {
			v.alts = []binding{widenBindings(v.alts)}
		}
		s.set(name, v)
	}
	return v
}

// binding returns one value of the variable, following name references.
func (x *step) binding(name string) binding {
	if name == "_" {
		return binding{elems: []Word{x.oneOf(x.state.last)}}
	}
	target, ok := x.deref(name)
	if !ok {
		x.notKnown(x.here(), "it reads through a name reference that is not known")
		return unknownBinding
	}
	if strings.Contains(target, "[") {
		x.descend()
		defer x.ascend()
		return x.named(x.parseName(target, x.here())).binding
	}
	if target == "DIRSTACK" {
		stack := x.binding(dirStack)
		stack.elems = append([]Word{x.state.pwd}, stack.elems...)
		return stack
	}
	v := x.pin(x.state, target)
	// A name that the command sets on another branch is its own, and not one from a start-up file.
	isOwn := v.span != (Span{}) && !x.setsUnseen && x.problems == 0
	if v.alts[0].presence == notInherited && isOwn {
		return binding{presence: isUnset}
	}
	return v.alts[0]
}

// deref returns the variable that name refers to, which is usually itself.
// It may be an element, such as a[1].
func (x *step) deref(name string) (string, bool) {
	for range maxLinkHops {
		if v, _ := x.state.vars.get(name); v.attrs&nameRef == 0 {
			return name, true
		}
		target, ok := x.pin(x.state, name).alts[0].scalar().Known()
		if base, _, _ := strings.Cut(target, "["); !ok || !validName(base) {
			break
		}
		name = target
	}
	return "", false
}

// assign gives a variable a value, as its attributes allow.
func (x *step) assign(name string, b binding, at Span) {
	name, ok := x.deref(name)
	if !ok {
		x.notKnown(at, "it assigns through a name reference that is not known")
		return
	}
	if strings.Contains(name, "[") {
		x.descend()
		defer x.ascend()
		x.assignTo(Arg{Word: Word(name), Span: at}, b, false)
		return
	}
	x.checkSpecial(name, b, at)
	v := x.lookup(x.state, name)
	if v.attrs&unique != 0 {
		b = b.deduplicated()
	}
	old := v
	v.alts, v.span = []binding{b}, at
	v.attrs, v.unsure = v.attrs&^indexed, v.unsure&^indexed
	v.exported = v.exported || x.state.has(allExport)
	if converting := v.attrs & (integer | lowerCase | upperCase | capitalized); converting != 0 {
		if converting&^v.unsure != 0 {
			v.alts = nil
		}
		v.alts = append(v.alts, x.converted(b, converting, at)...)
	}
	if v.attrs&readOnly != 0 {
		x.mayAbort()
		v, _ = v.join(old)
	}
	x.state.set(name, v)
}

// converted returns what each of the attributes makes of a value.
func (x *step) converted(b binding, attrs attributes, at Span) (alts []binding) {
	if attrs&integer != 0 {
		alts = append(alts, b.each(func(w Word) Word {
			x.arithmeticText(w, at)
			return Number
		}))
	}
	if attrs&lowerCase != 0 {
		alts = append(alts, b.each(recase(syntax.LowerAll)))
	}
	if attrs&upperCase != 0 {
		alts = append(alts, b.each(recase(syntax.UpperAll)))
	}
	if attrs&capitalized != 0 {
		alts = append(alts, b.each(func(Word) Word { return Anything }))
	}
	return alts
}

func (x *step) assignText(name string, value Arg) { x.assign(name, list([]Arg{value}), value.Span) }

// checkSpecial applies the variables that steer the shell, and fails closed on
// those through which it runs code or changes what a command name means.
func (x *step) checkSpecial(name string, b binding, at Span) {
	if name == "OPTIND" {
		x.setCursor("")
	}
	if x.state.has(zsh) {
		x.zshAssigned(name, b, at)
		return
	}
	switch name {
	case "BASH_ALIASES", "BASH_CMDS", "BASH_ARGV0", "EXECIGNORE":
		x.untraceable(at, "it sets "+name+", which changes how the shell works")
	case "PS0", "PS4", "PROMPT_COMMAND":
		w := b.scalar()
		if name == "PROMPT_COMMAND" || !w.Bounded() || w.contains("$(") || strings.ContainsAny(string(w), "`\\") {
			x.untraceable(at, "it sets "+name+", which the shell runs as code")
		}
	case "DIRSTACK":
		// An assignment changes entries, but not their number.
		stack, old := binding{elems: b.elems[min(1, b.certain()):], samples: b.samples}, x.binding(dirStack)
		if len(stack.elems) != len(old.elems) {
			stack.elems = slices.Concat(stack.elems, old.elems)
			stack.samples = len(stack.elems)
		}
		x.state.set(dirStack, variable{alts: []binding{stack}})
	case "GLOBIGNORE":
		x.state.opts |= dotGlob
	case "POSIXLY_CORRECT":
		x.state.opts |= posix
	}
}

// forgetVariables makes every variable that the command has set unknown, after a step
// that assigned to a name that is not known.
func (x *step) forgetVariables() {
	x.setsUnseen = true
	for name, v := range x.state.vars.all() {
		x.spend(1)
		if validName(name) && v.span != (Span{}) && name != "PWD" {
			v, _ = v.join(variable{alts: scalar(Anything), minScope: v.minScope})
			x.state.set(name, v)
		}
	}
}

func validName(name string) bool {
	for i := range len(name) {
		if !isNameByte(name[i]) {
			return false
		}
	}
	return name != "" && !isDigit(name[0])
}

func isNameByte(c byte) bool { return c == '_' || isLetter(c) || isDigit(c) }
func isLetter(c byte) bool   { return c < utf8.RuneSelf && unicode.IsLetter(rune(c)) }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
