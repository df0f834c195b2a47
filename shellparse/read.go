package shellparse

import (
	"slices"
	"strings"
)

func (x *step) read(args []Arg) flow {
	s := x.state
	opts, names := parseOptions(args, "adinNptu")
	in := s.in
	if opts.has("u") {
		in = Stream{}
	} else {
		s.in = s.in.Selected()
	}
	line, status := x.readRecord(in, opts)
	if !opts.has("r") {
		line = Word(unescape(string(line), ""))
	}
	ifs, known := x.ifs()
	if !known || opts.has("nNi") && line.cover(true) > Name {
		line = Anything
	} else if opts.has("nN") {
		line = Name
	}
	assign := func(name Arg, value Word) { x.assignTo(name, scalar(value)[0], false) }
	if array, ok := opts['a']; ok {
		defer func(was options) { s.opts = was }(s.opts)
		s.opts |= noGlob
		x.assignTo(array, list(x.split(nil, []piece{{text: line, splits: true}}, array.Span)), true)
		return s.finish(status)
	}
	if len(names) == 0 {
		assign(args[0].With("REPLY"), line)
	}
	blanks := strings.Map(func(r rune) rune {
		if r < 128 && isBlank(byte(r)) {
			return r
		}
		return -1
	}, ifs)
	rest := strings.Trim(string(line), blanks)
	for i, name := range names {
		end := strings.IndexAny(rest, ifs)
		if end < 0 || i == len(names)-1 {
			end = len(rest)
		}
		field := Word(rest[:end])
		assign(name, field)
		// An unknown part may hold separators, and then the fields after it shift.
		switch {
		case !field.Bounded():
			rest = string(Anything)
		case in.sticky:
		case !field.known() && end == len(rest) && ifs != "":
			rest = string(max(Name, field.widest()))
		default:
			rest = strings.TrimLeft(rest[end:], blanks)
			if strings.IndexAny(rest, ifs) == 0 {
				rest = strings.TrimLeft(rest[firstRuneLen(rest):], blanks)
			}
		}
	}
	return s.finish(status)
}

// readRecord picks the record that read gets, and its status.
func (x *step) readRecord(in Stream, opts builtinOptions) (Word, Status) {
	delimiter, custom := opts['d']
	switch {
	case !custom:
		delimiter.Word = "\n"
	case delimiter.Word == "":
		delimiter.Word = nul
	default:
		delimiter.Word = Word(delimiter.Word.Prefix()[:firstRuneLen(delimiter.Word.Prefix())])
	}
	if in.form == exactText && delimiter.Word != "" {
		text := x.oneOf(in.words)
		record, _, found := cut(text, delimiter.Word)
		if !record.Bounded() || !opts.has("r") && strings.HasSuffix(string(record), `\`) {
			return Anything, MayFail
		}
		return record, statusOf(found)
	}
	if delimiter.Word != "\n" && delimiter.Word != nul {
		return Anything, MayFail
	}
	records, _ := in.Records()
	if len(records) == 0 || x.either() {
		return "", Fails
	}
	return x.oneOf(records), Succeeds
}

func (x *step) mapfile(args []Arg) flow {
	s := x.state
	opts, names := parseOptions(args, "dnOsuCc")
	if opts.has("C") {
		return x.unmodelled(args)
	}
	records, exact := s.in.Records()
	if delimiter, ok := opts['d']; opts.has("uO") || ok && delimiter.Word != "" {
		records, exact = []Word{Anything}, false
	}
	b := binding{elems: slices.Clone(records)}
	if !exact || opts.has("ns") {
		b.samples = len(records)
	}
	if !opts.has("td") {
		b = b.each(func(w Word) Word { return w + "\n" })
	}
	s.in = s.in.Selected()
	x.assignTo(append(names, args[0].With("MAPFILE"))[0], b, true)
	return s.finish(MayFail)
}

func (x *step) getopts(args []Arg) flow {
	if len(args) < 3 {
		return x.state.finish(Fails)
	}
	at, spec, params := args[0].Span, args[1].Word, args[3:]
	if len(params) == 0 {
		params = x.binding("@").args(at)
	}
	// Any option of the list may come next, with the word after it as its value.
	type option struct{ letter, value Word }
	var found []option
	for i, param := range params {
		text, known := param.Word.Known()
		if !spec.known() || !known && (param.Word.Prefix() == "" && !param.Word.Bounded() || strings.HasPrefix(string(param.Word), "-")) {
			found = union(found, []option{{Name, Anything}})
		}
		for j := 1; j < len(text) && text[0] == '-'; j++ {
			next := option{letter: Word(text[j : j+1])}
			if !strings.Contains(string(spec), string(next.letter)) {
				next = option{"?", next.letter}
			} else if strings.Contains(string(spec), string(next.letter)+":") {
				if next.value, j = Word(text[j+1:]), len(text); next.value == "" && i+1 < len(params) {
					next.value = params[i+1].Word
				} else if next.value == "" {
					next.letter = Name
				}
			}
			found = union(found, []option{next})
		}
	}
	found = append(found, option{letter: "?"})
	i := x.choose(len(found))
	x.assignTo(args[2], scalar(found[i].letter)[0], false)
	x.assignText("OPTARG", Arg{Word: found[i].value, Span: at})
	if len(found) == 1 {
		x.assignText("OPTIND", Arg{Word: "1", Span: at})
	} else {
		x.assignText("OPTIND", Arg{Word: Number, Span: at})
	}
	return x.state.finish(statusOf(i < len(found)-1))
}
