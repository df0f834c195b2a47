package shellparse

import (
	"slices"
	"strconv"
	"strings"
)

func (x *step) read(args []Arg) flow {
	s := x.state
	opts, names := parseOptions(args, "-a= -d= -i= -n= -N= -p= -t= -u=")
	if opts.Has("-t") && x.either() {
		return s.finish(MayFail) // With no time to wait, it assigns nothing.
	}
	fd := Word("0")
	if arg, ok := opts.Value("-u"); ok {
		fd = arg.Word
	}
	in := x.descriptor(fd)
	if in.form == scriptText {
		x.untraceable(args[0].Span, "it reads from the script that the shell is running")
	}
	line, left, status := x.readRecord(x.asData(in), opts)
	switch {
	case in.terminal:
		left = in
	case in.isFile() && (recordDelimiter(opts) != "\n" || opts.Has("-n -N")):
		left = Stream{}
	case in.isFile() && left.form != unknownText: // The file may change before the next line is read.
		left = in.Selected()
	}
	if fd == "0" {
		s.in = left
	} else if left.form == unknownText {
		s.set(descriptorPrefix+string(fd), variable{alts: unset()})
	}
	if !opts.Has("-r") {
		line = Word(unescape(string(line), ""))
	}
	ifs, known := x.ifs()
	if !known || opts.Has("-i") {
		line = Anything
	} else if opts.Has("-N") {
		ifs = ""
	}
	assign := func(name Arg, value Word) { x.assignTo(name, scalar(value)[0], false) }
	if array, ok := opts.Value("-a"); ok {
		defer func(was options) { s.opts = was }(s.opts)
		s.opts |= noGlob
		fields := x.split(nil, []piece{{text: line, splits: true, many: in.passesFilters}}, array.Span)
		if s.has(zsh) && (line == "" || isOneOf(string(line[len(line)-1:]), ifs)) {
			fields = append(fields, Arg{Many: true}) // zsh finds an empty field after a last separator.
		}
		x.assignTo(array, list(fields), true)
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
		// The last name takes the rest, less a separator that ends its only field.
		if end < 0 || i == len(names)-1 && !isOneOf(strings.Trim(rest[end:], blanks), ifs) {
			end = len(rest)
		}
		field := Word(rest[:end])
		assign(name, field)
		// An unknown part may hold separators, and then the fields after it shift.
		switch {
		case !field.Bounded():
			rest = string(Anything)
		case in.passesFilters:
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

func isOneOf(text, chars string) bool { return len(text) == 1 && strings.Contains(chars, text) }

// readRecord picks the record that read gets, and returns what is left to read.
func (x *step) readRecord(in Stream, opts builtinOptions) (record Word, left Stream, status Status) {
	delimiter := recordDelimiter(opts)
	count, counts := opts.Value("-n -N")
	if in.form == exactText && delimiter != "" {
		text := x.oneOf(in.words)
		record, rest, found := cut(text, delimiter)
		if counts {
			n, err := strconv.Atoi(string(count.Word))
			if err != nil || n <= 0 || !text.known() || !isASCII(string(text)) || text.contains(`\`) {
				return Anything, Stream{}, MayFail
			}
			if n <= len(record) || opts.Has("-N") {
				n = min(n, len(text))
				return text[:n], Text(text[n:]), MayFail
			}
		}
		if !record.Bounded() || !opts.Has("-r") && strings.HasSuffix(string(record), `\`) {
			return Anything, Stream{}, MayFail
		}
		return record, Text(rest), statusOf(found)
	}
	if counts || delimiter != "\n" && delimiter != nul {
		return Anything, Stream{}, MayFail
	}
	records, _ := in.Records()
	if len(records) == 0 || x.either() {
		return "", in.Selected(), Fails
	}
	return x.oneOf(records), in.Selected(), Succeeds
}

// recordDelimiter returns what ends a record for read and mapfile, or "" if that is not known.
func recordDelimiter(opts builtinOptions) Word {
	switch arg, ok := opts.Value("-d"); {
	case !ok:
		return "\n"
	case arg.Word == "":
		return nul
	default:
		return Word(arg.Word.Prefix()[:firstRuneLen(arg.Word.Prefix())])
	}
}

func (x *step) mapfile(args []Arg) flow {
	s := x.state
	opts, names := parseOptions(args, "-d= -n= -O= -s= -u= -C= -c=")
	if opts.Has("-C") || s.in.form == scriptText {
		return x.unmodelled(args)
	}
	records, exact := x.asData(s.in).Records()
	if delimiter := recordDelimiter(opts); opts.Has("-u") || delimiter != "\n" && delimiter != nul {
		records, exact = []Word{Anything}, false
	}
	if skip, ok := opts.Value("-s"); ok {
		n, err := strconv.Atoi(string(skip.Word))
		if exact = exact && err == nil && n >= 0; exact {
			records = records[min(n, len(records)):]
		}
	}
	name := append(names, args[0].With("MAPFILE"))[0]
	if opts.Has("-O") { // The array keeps the elements that are not overwritten.
		records = slices.Concat(records, x.binding(string(name.Word)).elems)
	}
	b := binding{elems: records}
	if !exact || opts.Has("-n -O") {
		b.samples = len(records)
	}
	if !opts.Has("-t -d") {
		b = b.each(func(w Word) Word { return w + "\n" })
	}
	s.in = s.in.Selected()
	x.assignTo(name, b, true)
	return s.finish(MayFail)
}
