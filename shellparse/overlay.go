package shellparse

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wtguard/wtguard/internal/limits"
	"github.com/wtguard/wtguard/internal/paths"
)

// A node is what earlier steps did to one directory entry and to those below
// it. Nodes are immutable, and nil means that nothing was done.
//
// An entry whose name has unknown parts is stored under that very word, so
// mkdir /tmp/$$ and a later cd /tmp/$$ agree.
type node struct {
	forms    []form // what the entry may be now
	children trie[*node]
	// unknownLinks lists the children that are symlinks with partly unknown names.
	unknownLinks []Word
}

// A form is one thing that an entry may be.
type form struct {
	kind    formKind
	text    Word   // the disk path of a diskForm, or the text of a linkForm
	content Stream // of a fileForm
	// shared marks a file with another name, through which its content may change.
	shared bool
	// forgiven marks a file that only forgiven code has written.
	forgiven bool
	// self is what may since have happened to the entry, and below to those under it.
	self, below Disturbance
}

type formKind uint8

const (
	inheritedForm formKind = iota // whatever its parent holds under that name
	diskForm                      // a copy of another place on the disk
	absentForm
	dirForm
	fileForm
	linkForm
)

var untouched = &node{forms: []form{{}}}

func leaf(f form) *node { return &node{forms: []form{f}} }

func (n *node) orUntouched() *node {
	if n == nil {
		return untouched
	}
	return n
}

func (n *node) child(name Word) *node {
	if n == nil {
		return nil
	}
	child, _ := n.children.get(string(name))
	return child
}

func (n *node) withChild(name Word, child *node) *node {
	c := *n.orUntouched()
	c.children = c.children.with(string(name), child)
	if !name.known() && slices.ContainsFunc(child.forms, func(f form) bool { return f.kind == linkForm }) {
		c.unknownLinks = union(c.unknownLinks, []Word{name})
	}
	return &c
}

// update replaces the node at a resolved path with what change makes of it.
func (n *node) update(path Word, change func(*node) *node) *node {
	name, rest, _ := cut(Word(strings.TrimPrefix(string(path), "/")), "/")
	if name == "" {
		return change(n.orUntouched())
	}
	return n.withChild(name, n.child(name).update(rest, change))
}

func (n *node) put(path Word, entry *node) *node {
	return n.update(path, func(*node) *node { return entry })
}

// join returns a node that covers both. It returns n itself if that does.
func (n *node) join(t *tracer, other *node) *node {
	if n == other {
		return n
	}
	t.spend(1)
	a, b := n.orUntouched(), other.orUntouched()
	joined := n
	if forms, grew := joinForms(a.forms, b.forms); grew {
		joined = &node{forms: forms, children: a.children, unknownLinks: a.unknownLinks}
	}
	for name := range a.children.diff(b.children) {
		mine := a.child(Word(name))
		if child := mine.join(t, b.child(Word(name))); child != mine {
			joined = joined.withChild(Word(name), child)
		}
	}
	return joined
}

// joinForms returns forms that cover a and b, and whether they are more than a.
func joinForms(a, b []form) (forms []form, grew bool) {
	forms = a
	for _, f := range b {
		i := slices.IndexFunc(forms, func(have form) bool { return have.kind == f.kind && have.text == f.text })
		if i < 0 {
			if forms, grew = append(slices.Clip(forms), f), true; len(forms) > limits.Max.FileForms {
				exceed(limits.Max.FileForms, "alternatives for one file")
			}
			continue
		}
		old := forms[i]
		f.self, f.below, f.shared = f.self|old.self, f.below|old.below, f.shared || old.shared
		f.content, f.forgiven = old.content.or(f.content), f.forgiven && old.forgiven
		sameMarks := f.self == old.self && f.below == old.below && f.shared == old.shared && f.forgiven == old.forgiven
		if !sameMarks || !f.content.equal(old.content) {
			forms, grew = slices.Clone(forms), true
			forms[i] = f
		}
	}
	return forms, grew
}

// disturbed returns n after self happened to it, and below to all under it.
func (n *node) disturbed(t *tracer, self, below Disturbance) *node {
	t.spend(1)
	c := *n
	c.forms = slices.Clone(n.forms)
	for i := range c.forms {
		c.forms[i].self |= self
		c.forms[i].below |= below
	}
	if below != 0 {
		for name, child := range n.children.all() {
			c.children = c.children.with(name, child.disturbed(t, below, below))
		}
	}
	return &c
}

// A diskCache spares the disk repeated questions within one trace.
type diskCache struct {
	root    *place // for the latest overlay
	workDir *place // the latest working directory under root
	entries map[string]diskEntry
	dirs    map[string][]fs.DirEntry
	files   map[string]string
	links   map[string][]string
}

type diskEntry struct {
	kind    EntryKind
	link    Word
	special bool // a FIFO, device or socket
}

func newDiskCache() diskCache {
	const usualEntries = 14 // Most traces stay below this, so the map seldom has to grow.
	return diskCache{
		entries: make(map[string]diskEntry, usualEntries), dirs: map[string][]fs.DirEntry{},
		files: map[string]string{}, links: map[string][]string{},
	}
}

func memo[K comparable, V any](cache map[K]V, key K, compute func() V) V {
	value, ok := cache[key]
	if !ok {
		value = compute()
		cache[key] = value
	}
	return value
}

func (t *tracer) lstat(path string) diskEntry {
	return memo(t.cache.entries, path, func() diskEntry {
		t.spend(1)
		dir, name := filepath.Split(path)
		if listedType(t.cache.dirs[strings.TrimSuffix(dir, "/")], name).IsDir() {
			return diskEntry{kind: Directory} // This spares a large glob thousands of system calls.
		}
		info, err := t.Disk.Lstat(path)
		switch {
		case err != nil:
			return diskEntry{kind: Absent}
		case info.IsDir():
			return diskEntry{kind: Directory}
		case info.Mode()&fs.ModeSymlink == 0:
			return diskEntry{kind: File, special: !info.Mode().IsRegular()}
		}
		text, err := t.Disk.Readlink(path)
		if err != nil {
			return diskEntry{kind: Symlink, link: Anything}
		}
		return diskEntry{kind: Symlink, link: Word(text)}
	})
}

func (t *tracer) readDir(path string) []fs.DirEntry {
	return memo(t.cache.dirs, path, func() []fs.DirEntry {
		entries, _ := t.Disk.ReadDir(path)
		t.spend(4 + len(entries)/8)
		return entries
	})
}

// listedType returns the type that a sorted listing gives for name, or [fs.ModeIrregular] if it lacks the name.
func listedType(entries []fs.DirEntry, name string) fs.FileMode {
	i, ok := slices.BinarySearchFunc(entries, name, func(entry fs.DirEntry, name string) int {
		return strings.Compare(entry.Name(), name)
	})
	if !ok {
		return fs.ModeIrregular
	}
	return entries[i].Type()
}

// readFile returns a text file's content. One that is too large is cut just past the limit.
func (t *tracer) readFile(path string) (string, bool) {
	text := memo(t.cache.files, path, func() string {
		data, err := t.Disk.ReadFile(path, limits.Max.SourceSize+1)
		if t.spend(4 + len(data)/bytesPerStep); err != nil {
			return "\x00"
		}
		return string(data)
	})
	return text, Word(text).known()
}

// diskLinks returns the relative paths of the symlinks below a directory.
func (t *tracer) diskLinks(root string) []string {
	return memo(t.cache.links, root, func() (links []string) {
		for dir := range t.walker.Walk(root, t.Skippable) {
			if t.walker.Cost() > limits.Max.LinkSearch {
				reason := overLimit(limits.Max.LinkSearch, "files to search for symlinks").reason
				panic(&failure{OverSearchLimit, reason})
			}
			for _, entry := range dir.Entries {
				if entry.Type()&fs.ModeSymlink != 0 {
					link, _ := paths.Rel(root, dir.Child(entry))
					links = append(links, link)
				} else if entry.IsDir() && entry.Name() != ".git" {
					dir.Enter(entry)
				}
			}
		}
		return links
	})
}
