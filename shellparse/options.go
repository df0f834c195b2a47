package shellparse

import (
	"slices"
	"strconv"
	"strings"
)

// setOption applies an option of set or shopt, by letter or by name. Others
// change nothing that the trace depends on.
func (s *state) setOption(name string, on bool) {
	var opt options
	switch name {
	case "e", "errexit":
		opt = errExit
	case "a", "allexport":
		opt = allExport
	case "u", "nounset":
		opt = noUnset
	case "C", "noclobber":
		opt = noClobber
	case "f", "noglob":
		opt = noGlob
	case "P", "physical":
		opt = physical
	case "k", "keyword", "B", "braceexpand", "H", "histexpand", "execfail", "localvar_inherit", "extdebug", "xpg_echo", "…":
		// These are traced only in their usual setting.
		if usual := name == "B" || name == "braceexpand"; on != usual {
			s.opts |= exotic
		}
	case "posix":
		opt = posix
	case "pipefail":
		opt = pipeFail
	case "nullglob":
		opt = nullGlob
	case "failglob":
		opt = failGlob
	case "extglob":
		opt = extGlob
	case "dotglob":
		opt = dotGlob
	case "globstar":
		opt = globStar
	case "nocaseglob":
		opt = noCaseGlob
	case "nocasematch":
		opt = noCaseMatch
	case "lastpipe":
		opt = lastPipe
	case "cdable_vars":
		opt = cdableVars
	case "globskipdots":
		if !on {
			s.opts |= posix
		}
	}
	if s.opts &^= opt; on {
		s.opts |= opt
	}
}

// setOptions lists the options that set certainly accepts.
const setOptions = "a b C e E f h m P T u v x allexport errexit errtrace functrace noclobber noglob nounset pipefail verbose xtrace"

func (x *step) set(args []Arg) flow {
	s := x.state
	if len(args) == 1 {
		return x.harmless(args)
	}
	rest, assigns, status, unchanged := args[1:], false, Succeeds, s.clone()
	for len(rest) > 0 && !assigns {
		text, known := rest[0].Word.Known()
		if !known || text == "" || text[0] != '-' && text[0] != '+' {
			assigns = true
			break
		}
		if rest = rest[1:]; text == "--" || text == "-" {
			assigns = text == "--" || len(rest) > 0
			break
		}
		for _, letter := range text[1:] {
			name := string(letter)
			if letter == 'o' && len(rest) > 0 {
				name, rest = rest[0].Word.String(), rest[1:]
			}
			if !slices.Contains(strings.Fields(setOptions), name) {
				status = MayFail
			}
			s.setOption(name, text[0] == '-')
		}
	}
	if assigns {
		x.setParams(list(rest))
	}
	if status == MayFail { // One bad option undoes them all.
		return x.add(s.finish(Succeeds), unchanged.finish(Fails)...)
	}
	return s.finish(Succeeds)
}

func (x *step) setParams(b binding) {
	v := x.lookup(x.state, "@")
	v.alts = []binding{b}
	x.state.set("@", v)
}

func (x *step) shopt(args []Arg) flow {
	opts, names := parseOptions(args, "")
	if !opts.has("su") {
		return x.harmless(args)
	}
	for _, name := range names {
		x.state.setOption(name.Word.String(), opts.has("s"))
	}
	return x.state.finish(MayFail)
}

func (x *step) shift(args []Arg) flow {
	b, n := x.binding("@"), 1
	if len(args) > 1 {
		var err error
		if n, err = strconv.Atoi(string(args[1].Word)); err != nil || n < 0 {
			x.setParams(binding{elems: b.elems, samples: len(b.elems)})
			return x.state.finish(MayFail)
		}
	}
	if n > b.firm() && b.samples == 0 {
		return x.state.finish(Fails)
	}
	x.setParams(binding{elems: b.elems[min(n, b.firm()):], samples: b.samples})
	if n > b.firm() {
		return x.state.finish(MayFail)
	}
	return x.state.finish(Succeeds)
}
