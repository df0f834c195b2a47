package loosen

import (
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wtguard/wtguard/internal/bom"
)

// A document is the text of a valid configuration file. Its methods only ever insert.
type document struct{ text, newline string }

// withEntry returns the content of a configuration file with one more pattern in a list.
func withEntry(content string, e Entry) string {
	d := document{bom.Trim(content), "\n"}
	if strings.Contains(content, "\r\n") {
		d.newline = "\r\n"
	}
	return strings.TrimSuffix(content, d.text) + d.add(e)
}

func (d document) add(e Entry) string {
	var parser unstable.Parser
	for parser.Reset([]byte(d.text)); parser.NextExpression(); {
		node := parser.Expression()
		key := node.Key()
		key.Next()
		at := key.Node().Raw
		if node.Kind != unstable.KeyValue {
			return d.addLine(d.aboveComments(d.lineStart(int(at.Offset))), e.String())
		}
		if List(key.Node().Data) != e.List {
			continue
		}
		var last unstable.Range
		for items := node.Value().Children(); items.Next(); {
			last = items.Node().Raw
		}
		if last.Length == 0 {
			last.Offset = at.Offset + uint32(strings.IndexByte(d.text[at.Offset:], '[')) + 1
		}
		return d.addItem(int(last.Offset), int(last.Offset+last.Length), quote(e.pattern()))
	}
	return d.addLine(len(d.text), e.String())
}

// addItem adds to an array whose last item is text[start:end]. For an empty one, both are just inside the bracket.
func (d document) addItem(start, end int, item string) string {
	comment := regexp.MustCompile(`#.*`)
	blanked := comment.ReplaceAllStringFunc(d.text[end:], func(s string) string { return strings.Repeat(" ", len(s)) })
	gap, _, _ := strings.Cut(blanked, "]")
	closing := d.lineStart(end + len(gap))
	comma := ","
	if start == end {
		comma = ""
	}
	if closing <= end || strings.Contains(gap[closing-end:], ",") { // The bracket has no line of its own.
		return d.text[:end] + strings.TrimLeft(comma+" "+item, " ") + d.text[end:]
	}
	indent := d.text[d.lineStart(start):start]
	if strings.TrimSpace(indent) != "" {
		indent = "  "
	}
	if strings.Contains(gap, ",") {
		comma, item = "", item+","
	}
	return d.text[:end] + comma + d.text[end:closing] + indent + item + d.newline + d.text[closing:]
}

func (d document) addLine(at int, line string) string {
	if at > 0 && d.text[at-1] != '\n' {
		line = d.newline + line
	}
	return d.text[:at] + line + d.newline + d.text[at:]
}

func (d document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

// aboveComments moves from the start of a line above the comments that belong to it, and the gap before them.
func (d document) aboveComments(at int) int {
	above := func() string { return strings.TrimSpace(d.text[d.lineStart(at-1):at]) }
	for at > 0 && strings.HasPrefix(above(), "#") {
		at = d.lineStart(at - 1)
	}
	for at > 0 && above() == "" {
		at = d.lineStart(at - 1)
	}
	return at
}

// quote returns text as a TOML string.
func quote(text string) string {
	line, _ := toml.Marshal(map[string]string{"k": text}) // Every string can be encoded.
	return strings.TrimSuffix(strings.TrimPrefix(string(line), "k = "), "\n")
}
