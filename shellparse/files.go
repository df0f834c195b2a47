package shellparse

import (
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
)

// report tells the handler about op on path, and assumes the worst of what it leaves.
func (x *step) report(dir Word, program string, op Op, reach Reach, path Arg, matches ...Word) {
	s := x.state
	v := view{x.tracer, s.files, dir}
	ends, ok := v.reached(op, reach, path.Word)
	if !ok {
		// The known start of the path may already say enough.
		abs := dir.Join(path.Word)
		if known := abs.Prefix(); abs.IsAbs() && path.Word.Prefix() != "" && !abs.Bounded() {
			ends, _ = v.resolve(Word(known[:strings.LastIndexByte(known, '/')+1]), followLast)
		}
	}
	for _, end := range ends {
		effect := Effect{Op: op, Path: path, Target: end.target(), Program: program, Dir: dir, Origin: x.origin()}
		effect.Matches = matches
		x.Handler.Effect(effect)
	}
	if !ok && op.Changes() && op != Mention {
		if op == Work || !dir.Bounded() && path.Word.Bounded() {
			x.fail(path.Span, &failure{UnknownDir, "the working directory is not known"})
		} else {
			x.notKnown(path.Span, "the path to write is not known")
		}
	}
	if s.diskMayDiffer = s.diskMayDiffer || op == Work; ok {
		if op == Replace && path.Many {
			ends = widenedToDirs(ends)
		}
		s.assume(x.tracer, op, ends)
	}
}

// widenedToDirs replaces each ending that stands for many names with all that its
// directory holds. Any file there may be among them, as in a large glob.
func widenedToDirs(ends []ending) []ending {
	for i, e := range ends {
		if e.below == "" && !e.at.name.known() {
			ends[i] = ending{at: e.at.parent, below: Below, guessed: true}
		}
	}
	return ends
}

// assume records the worst that op may have done to the files.
func (s *state) assume(t *tracer, op Op, ends []ending) {
	s.change(t, ends, func(e ending, old *node) *node {
		switch {
		case op == Write && e.below != "":
			return old.disturbed(t, 0, MayAdd)
		case op == Write && e.at.kind != Directory:
			return leaf(form{kind: fileForm, shared: e.at.shared, forgiven: t.forgiving()})
		case op == Replace && e.below != "":
			// A listing names what is below a directory, but not the directory.
			if e.guessed {
				return old.disturbed(t, 0, MayRemove)
			}
			return old.disturbed(t, MayRemove, MayRemove)
		case op == Replace:
			return old.disturbed(t, MayRemove, 0)
		}
		return nil
	})
}

// change replaces the node at each ending with what edit returns, if not nil.
// Where the path may also have led elsewhere, the old node stays possible.
func (s *state) change(t *tracer, ends []ending, edit func(ending, *node) *node) {
	var certain []Word
	for _, e := range ends {
		if !e.guessed {
			certain = union(certain, []Word{e.at.path})
		}
	}
	for _, e := range ends {
		old := e.at.node.orUntouched()
		changed := edit(e, old)
		if changed == nil {
			continue
		}
		if e.guessed && e.below == "" || len(certain) > 1 {
			changed = old.join(t, changed)
		}
		t.spend(2 + strings.Count(string(e.at.path), "/"))
		s.files = s.files.put(e.at.path, changed)
	}
}

// place puts the node that build returns at path.
func (s *state) place(v view, path Word, mode resolveMode, build func(*place) *node) {
	ends, _ := v.resolve(path, mode)
	s.change(v.tracer, ends, func(e ending, old *node) *node {
		if e.below != "" {
			return old.disturbed(v.tracer, 0, MayAdd)
		}
		return build(e.at)
	})
}

func (s *state) putFile(t *tracer, dir, path Word, content Stream) {
	f := form{kind: fileForm, content: content, forgiven: t.forgiving()}
	if content.isFile() { // Later changes to the other file do not reach this one.
		f.content = Stream{}
	}
	if content.form == fileText {
		if ends, _ := s.view(t).resolve(content.words[0], followLast); len(ends) == 1 && ends[0].at.kind == File {
			f = ends[0].at.form
			f.self, f.forgiven = 0, f.forgiven && t.forgiving()
		}
	}
	s.place(view{t, s.files, dir}, path, followLast, func(at *place) *node {
		isUnknownAlready := at.node == nil && at.self != 0 && !at.name.known() && content.equal(Stream{})
		if at.kind == Directory || at.shared || isUnknownAlready {
			return nil
		}
		return leaf(f)
	})
}

func (c *Command) view() view { return c.x.viewFrom(c.proc.dir) }

// viewFrom returns the files as a program in dir sees them.
func (x *step) viewFrom(dir Word) view { return view{x.tracer, x.state.files, dir} }

// Share records that the file at path is a hard link, whose content may from
// now on change through its other name.
func (c *Command) Share(path Word) {
	c.x.state.place(c.view(), path, keepLast, func(at *place) *node {
		if at.kind != File {
			return nil
		}
		return leaf(form{kind: fileForm, shared: true})
	})
}

// PutDir records that path and its parents now exist as directories.
func (c *Command) PutDir(path Word) { c.x.putDir(c.proc.dir, path) }

func (x *step) putDir(dir, path Word) {
	ends, _ := x.viewFrom(dir).resolve(path, followLast)
	// Whatever the entry was before, it is a directory now. Parents come first.
	for _, e := range ends {
		if e.guessed || slices.ContainsFunc(ends, func(o ending) bool { return !o.guessed && o.at.path != e.at.path }) {
			continue
		}
		var unsure []*place
		for p := e.at; p != p.parent && (p.kind == Absent || p.self&MayRemove != 0); p = p.parent {
			unsure = append(unsure, p)
		}
		for _, p := range slices.Backward(unsure) {
			x.spend(2 + strings.Count(string(p.path), "/"))
			x.state.files = x.state.files.update(p.path, func(old *node) *node { return x.madeDir(old, p) })
		}
	}
}

// madeDir returns old with the alternative p turned into a directory that exists.
func (t *tracer) madeDir(old *node, p *place) *node {
	made := *old
	made.forms = nil
	for _, alt := range (view{tracer: t}).children(p.parent, p.path.Base()) {
		f := alt.form
		if f.self = 0; alt.kind == Absent {
			f = form{kind: dirForm, below: f.below}
		}
		made.forms, _ = joinForms(made.forms, []form{f})
	}
	return &made
}

// PutLink records that path is now a symlink with the given text.
func (c *Command) PutLink(path, text Word) {
	if c.Abs(path).widest() >= BelowFiles {
		c.x.notKnown(c.x.here(), "it makes symlinks in places that are not known")
	}
	c.x.state.place(c.view(), path, keepLast, func(at *place) *node {
		c.x.links = union(c.x.links, []madeLink{{at.path, text}})
		return leaf(form{kind: linkForm, text: text})
	})
}

func (x *step) remove(dir, path Word) {
	ends, _ := x.viewFrom(dir).resolve(path, keepLast)
	x.state.change(x.tracer, ends, func(e ending, old *node) *node {
		if e.below != "" {
			return old.disturbed(x.tracer, 0, MayRemove)
		}
		if !e.at.path.known() { // It need not be the entry that was made under the same word.
			return old.join(x.tracer, leaf(form{kind: absentForm}))
		}
		return leaf(form{kind: absentForm})
	})
}

// Disturb records that files below dir may have come or gone.
func (c *Command) Disturb(dir Word, how Disturbance) {
	ends, _ := c.view().resolve(dir, followLast)
	c.x.state.change(c.x.tracer, ends, func(_ ending, old *node) *node { return old.disturbed(c.x.tracer, 0, how) })
}

// PutCopy records that to now holds what from holds, symlinks as symlinks. If
// both are directories, from's entries are added to those of to.
func (c *Command) PutCopy(to, from Word) {
	source := c.x.stat(c.proc.dir, from, false).at
	v := c.view()
	c.x.state.place(v, to, keepLast, func(at *place) *node {
		if source == nil || source.kind == Absent {
			// A program may have made it since, so nothing is known of the copy.
			if at.kind == File {
				return leaf(form{kind: fileForm, forgiven: c.x.forgiving()})
			}
			return at.node.orUntouched().disturbed(c.x.tracer, source.madeBy(), source.madeBy())
		}
		return v.copied(source, at)
	})
}

// madeBy returns MayAdd if the place is unknown, or may have been unpacked or downloaded.
func (p *place) madeBy() Disturbance {
	if p == nil {
		return MayAdd
	}
	return p.self & MayAdd
}

// copied returns the node for dest once source has been copied to it.
func (v view) copied(source, dest *place) *node {
	v.descend()
	defer v.ascend()
	if source.kind != Directory || dest.kind != Directory {
		copied := *source.node.orUntouched()
		copied.forms = []form{source.form}
		copied.forms[0].self = 0
		return &copied
	}
	merged := dest.node.orUntouched().disturbed(v.tracer, 0, source.below&MayAdd)
	for _, name := range v.names(source) {
		var child *node
		for _, from := range v.children(source, Word(name)) {
			for _, to := range v.children(dest, Word(name)) {
				next := to.node.orUntouched()
				if from.kind != Absent && to.kind != Symlink {
					next = v.copied(from, to)
				} else if from.kind == Symlink {
					next = next.join(v.tracer, v.copied(from, to))
				}
				if child != nil {
					next = child.join(v.tracer, next)
				}
				child = next
			}
		}
		merged = merged.withChild(Word(name), child)
	}
	return merged
}

// TempName returns pattern with its last run of X's replaced, so that it names
// nothing that exists. It makes no entry.
func (c *Command) TempName(pattern Word) Word {
	end := strings.LastIndex(string(pattern), "XXX") + len("XXX")
	if end < len("XXX") {
		end = len(pattern)
	}
	// A loop that keeps making names reuses the last, so that it reaches a fixed point.
	count, most := 0, limits.Max.Words
	if c.x.repeating {
		most = 2
	}
	for {
		count++
		name := pattern[:end] + number(count) + pattern[end:]
		if c.x.repeating {
			name = pattern[:end] + "L" + number(c.x.here().Start) + "_" + number(count) + pattern[end:]
		}
		ends, _ := c.view().resolve(name, keepLast)
		taken := slices.ContainsFunc(ends, func(e ending) bool { return e.at.kind != Absent && !e.guessed })
		if !taken || count == most {
			return name
		}
	}
}

type statKey struct {
	path   Word
	follow bool
}

// found is an Entry with its place, which is nil if the kind is Unknown.
type found struct {
	Entry
	at *place
}

// stat picks one of the things that path may be.
func (x *step) stat(dir, path Word, follow bool) found {
	key := statKey{dir.Join(path), follow}
	if x.statFiles != x.state.files || x.stats == nil {
		x.statFiles, x.stats = x.state.files, map[statKey]found{}
	}
	if f, ok := x.stats[key]; ok {
		return f
	}
	mode := keepLast
	if follow {
		mode = followLast
	}
	ends, ok := x.viewFrom(dir).resolve(path, mode)
	var alts []found
	for _, e := range ends {
		if f := e.found(); !e.guessed && !slices.ContainsFunc(alts, f.same) {
			alts = append(alts, f)
		}
	}
	f := found{Entry: Entry{Kind: Unknown, Path: key.path}}
	switch {
	case !ok && key.path.Bounded():
		f.Path = Anything
	case ok && len(alts) == 2 && x.ways >= limits.Max.StatWays && (alts[0].Kind == Absent) != (alts[1].Kind == Absent):
		// Many files that may or may not exist are not tried in every combination.
		if f = alts[0]; f.Kind == Absent {
			f = alts[1]
		}
		f.Unsure, f.Fresh = true, true
	case ok && len(alts) > 0:
		f = alts[x.choose(len(alts))]
	case ok && len(ends) == 0:
		f.Kind = Absent
	}
	x.stats[key] = f
	return f
}

func (e ending) found() found {
	at := e.at
	f := found{Entry{Kind: at.kind, Path: at.path, Unsure: at.self&MayRemove != 0}, at}
	asOnDisk := at.form.kind == diskForm && at.text == at.path
	f.Fresh = at.kind != Absent && at.kind != Symlink && !asOnDisk
	switch {
	case at.kind == Absent && !at.path.known():
		return found{Entry: Entry{Kind: Unknown, Path: at.path}}
	case at.kind == Absent:
		f.Unsure = at.self&MayAdd != 0
	case at.kind == Symlink:
		f.Link = at.text
	}
	return f
}

func (f found) same(other found) bool {
	if f.Entry != other.Entry || f.at == nil || f.Kind == Absent {
		return f.Entry == other.Entry
	}
	return f.at.text == other.at.text && f.at.content.equal(other.at.content)
}

// asWritten replaces the content of a file with what an earlier step wrote there, if one did.
func (x *step) asWritten(s Stream) Stream {
	if s.form != fileText {
		return s
	}
	if s.words[0] == "/dev/null" {
		return Text("")
	}
	if x.state.files != nil {
		if f := x.stat("/", s.words[0], true); f.Kind == File && f.at.form.kind == fileForm {
			return f.at.content
		}
	}
	return s
}

// existing returns what is in a file before something is appended.
func (x *step) existing(path Word) Stream {
	f := x.stat("/", path, true)
	switch {
	case f.Kind == Absent && !f.Unsure:
		return Text("")
	case f.Kind == File && f.at.form.kind == fileForm:
		return f.at.content
	}
	// Only a script's text is worth reading: data on the disk never counts as known.
	if strings.HasSuffix(string(path), "sh") {
		if text, ok := x.content(Contents(path)); ok {
			return Text(text)
		}
	}
	return Stream{}
}

// content returns the whole text of a stream.
func (x *step) content(s Stream) (Word, bool) {
	switch s = x.asWritten(s); s.form {
	case exactText:
		return x.oneOf(s.words), true
	case fileText:
		if f := x.stat("/", s.words[0], true); f.Kind == File && f.at.form.kind == diskForm {
			text, ok := x.readFile(string(f.at.text))
			if ok && len(text) <= limits.Max.SourceSize {
				return Word(text), true
			}
		}
	}
	return "", false
}
