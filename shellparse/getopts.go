package shellparse

import (
	"slices"
	"strconv"
	"strings"
)

// optionCursor is the variable that records how far getopts has come, and in which parameters.
// No script can name it. It is local where OPTIND is, and an assignment to that clears it.
const optionCursor = "\x00getopts"

// An option is what one call of getopts finds.
type option struct{ letter, value Word }

func (x *step) getopts(args []Arg) flow {
	if len(args) < 3 {
		return x.state.finish(Fails)
	}
	at, spec, params := args[0].Span, args[1].Word, args[3:]
	if len(params) == 0 {
		params = x.binding("@").args(at)
	}
	found, inOrder := listOptions(spec, params)
	found = append(found, option{letter: "?"})
	quoted := strconv.AppendQuote([]byte(" "), string(spec))
	for _, param := range params {
		quoted = strconv.AppendQuote(quoted, string(param.Word))
	}
	scanned := string(quoted)
	i, certain := x.nextOption(scanned)
	if certain = certain && inOrder && i < len(found); !certain {
		i = x.choose(len(found))
	}
	isEnd := i == len(found)-1
	cursor, index := "", Number
	if certain && !isEnd {
		cursor = strconv.Itoa(i+1) + scanned
	}
	if len(found) == 1 {
		index = "1"
	}
	x.assignTo(args[2], scalar(found[i].letter)[0], false)
	x.assignText("OPTARG", Arg{Word: found[i].value, Span: at})
	x.assignText("OPTIND", Arg{Word: index, Span: at})
	x.setCursor(Word(cursor))
	return x.state.finish(statusOf(!isEnd))
}

// setCursor assigns optionCursor in the scope that it has.
func (x *step) setCursor(cursor Word) {
	v := x.lookup(x.state, optionCursor)
	v.alts = scalar(cursor)
	x.state.set(optionCursor, v)
}

// nextOption returns how many options earlier calls have found in scanned, if that is certain.
func (x *step) nextOption(scanned string) (i int, certain bool) {
	_, isAssigned := x.state.vars.get("OPTIND")
	index := x.binding("OPTIND")
	switch {
	case !isAssigned, !index.isSet(), index.scalar() == "1":
		return 0, true
	case index.scalar() != Number:
		return 0, false
	}
	count, isSame := strings.CutSuffix(string(x.binding(optionCursor).scalar()), scanned)
	i, err := strconv.Atoi(count)
	return i, isSame && err == nil
}

// listOptions returns all that getopts may find in params, and whether it finds just those, in that order.
func listOptions(spec Word, params []Arg) (found []option, inOrder bool) {
	inOrder = true
	ended := false
	add := func(o option) {
		inOrder = inOrder && !ended && o.letter != Name && !slices.Contains(found, o)
		found = union(found, []option{o})
	}
	for i := 0; i < len(params); i++ {
		word := params[i].Word
		text, known := word.Known()
		mayBeOption := word.startsUnknown() || strings.HasPrefix(string(word), "-")
		if !spec.known() || !known && mayBeOption {
			add(option{Name, Anything})
		}
		if len(text) < 2 || text[0] != '-' || text == "--" {
			ended = true
			continue
		}
		for j := 1; j < len(text); j++ {
			next := option{letter: Word(text[j : j+1])}
			switch {
			case !strings.Contains(string(spec), string(next.letter)):
				next = option{"?", next.letter}
			case !strings.Contains(string(spec), string(next.letter)+":"):
			case j+1 < len(text):
				next.value, j = Word(text[j+1:]), len(text)
			case i+1 == len(params):
				next.letter = Name
			case params[i+1].Many:
				next.value, inOrder = params[i+1].Word, false
			default:
				next.value, i = params[i+1].Word, i+1
			}
			add(next)
		}
	}
	return found, inOrder
}
