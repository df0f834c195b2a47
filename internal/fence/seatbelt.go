package fence

import (
	"fmt"
	"slices"
	"strings"
)

// maxString is the longest string that Seatbelt takes. A longer one voids the profile.
const maxString = 1024

// Preamble starts every profile. It allows by default, and the rest only denies, so it never matters which rule wins.
// The fcntl commands change a file through a descriptor that was opened for reading.
const Preamble = `(version 1)
(allow default)
(deny system-fcntl (fcntl-command 80 110))
`

var operations = [...]string{
	Change:  "file-write* file-link",
	Create:  "file-write-create",
	Symlink: "file-write-create",
	Move:    "file-write-unlink",
	Read:    "file-read-data file-link file-clone file-write-unlink",
}

// A profile is a text in Seatbelt's language. Paths are parameters, so none can be taken for code.
type profile struct {
	text   strings.Builder
	params []string
	index  map[string]int
}

// SeatbeltOptions returns the options of sandbox-exec that enforce the rules.
func SeatbeltOptions(rules []Rule) ([]string, error) {
	p := profile{index: map[string]int{}}
	p.text.WriteString(Preamble)
	for _, rule := range rules {
		filter := p.filter(rule.Paths, 1)
		if rule.Op == Symlink {
			filter = group("require-all", 1, "(vnode-type SYMLINK)", p.filter(rule.Paths, 2))
		}
		fmt.Fprintf(&p.text, "; %s\n%s\n", rule.Why, group("deny "+operations[rule.Op], 0, filter))
	}
	if i := slices.IndexFunc(p.params, func(s string) bool { return len(s) > maxString }); i >= 0 {
		return nil, fmt.Errorf("a path or pattern is over Seatbelt's limit of %d bytes: %q", maxString, p.params[i])
	}
	args := []string{"-p", p.text.String()}
	for i, value := range p.params {
		args = append(args, fmt.Sprintf("-DP%d=%s", i, value))
	}
	return args, nil
}

func (p *profile) filter(s Set, depth int) string {
	switch s.Kind {
	case KindEntry:
		return p.leaf("literal", s.Text)
	case KindRegexp:
		return p.leaf("regex", s.Text)
	case KindTree: // Without the literal, making a missing path would get through.
		return "(require-any " + p.leaf("literal", s.Text) + " " + p.leaf("subpath", s.Text) + ")"
	}
	var parts []string
	for i, part := range s.Parts {
		switch {
		case s.Kind == KindUnion || i == 0:
			parts = append(parts, p.filter(part, depth+1))
		case part.Kind == KindTree:
			parts = append(parts, not(p.leaf("literal", part.Text))+" "+not(p.leaf("subpath", part.Text)))
		default:
			parts = append(parts, not(p.filter(part, depth+1)))
		}
	}
	if s.Kind == KindUnion {
		return group("require-any", depth, parts...)
	}
	return group("require-all", depth, parts...)
}

func (p *profile) leaf(name, value string) string {
	i, ok := p.index[value]
	if !ok {
		i = len(p.params)
		p.index[value], p.params = i, append(p.params, value)
	}
	return fmt.Sprintf(`(%s (param "P%d"))`, name, i)
}

func not(filter string) string { return "(require-not " + filter + ")" }

func group(head string, depth int, parts ...string) string {
	indent := "\n" + strings.Repeat("  ", depth+1)
	return "(" + head + indent + strings.Join(parts, indent) + ")"
}
