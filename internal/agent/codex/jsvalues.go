package codex

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wtguard/wtguard/internal/agent"
)

type valueKind uint8

const (
	jsComputed valueKind = iota // only running the script would tell
	jsUndefined
	jsText
	jsScalar // a whole number, true or false
	jsList
	jsObject
)

// A value is what an expression comes to. The zero value is computed.
type value struct {
	kind    valueKind
	text    string
	items   []value
	members map[string]value
	// derived is set if it took more than joining strings and constants.
	derived bool
}

// decidingMembers are the arguments that say what a call touches.
var decidingMembers = []string{
	"cmd", "command", "workdir", "chars", "input", "patch", "path", "file_path", "dir_path",
}

func (v value) isKnown() bool {
	isComputed := func(v value) bool { return v.kind == jsComputed }
	return !isComputed(v) && !slices.ContainsFunc(v.items, isComputed)
}

// asArgument returns a tool's argument as JSON, or nil if what matters in it is computed.
func (v value) asArgument() (data []byte, derived bool) {
	derived = v.derived
	for _, name := range decidingMembers {
		member, ok := v.members[name]
		if ok && !member.isKnown() {
			return nil, false
		}
		derived = derived || member.derived
	}
	if v.kind == jsText || v.kind == jsObject {
		data, _ = json.Marshal(v.plain()) // Such values always encode.
	}
	return data, derived
}

// plain returns v as [json.Marshal] takes it, without its computed members.
func (v value) plain() any {
	switch v.kind {
	case jsText:
		return v.text
	case jsScalar:
		return json.RawMessage(v.text)
	case jsList:
		items := make([]any, len(v.items))
		for i, item := range v.items {
			items[i] = item.plain()
		}
		return items
	case jsObject:
		members := map[string]any{}
		for name, member := range v.members {
			if member.kind != jsUndefined && member.isKnown() {
				members[name] = member.plain()
			}
		}
		return members
	}
	return nil
}

// get returns a member of an object, or an element of a list.
func (v value) get(key string) value {
	part, isMember := v.members[key]
	switch n, err := strconv.Atoi(key); {
	case v.kind == jsList && err == nil && n >= 0 && n < len(v.items):
		part = v.items[n]
	case v.kind == jsList && err == nil, v.kind == jsObject && !isMember:
		part = value{kind: jsUndefined}
	}
	part.derived = true
	return part
}

// An evaluator works out an expression once for each choice of elements from the lists that it goes through.
type evaluator struct {
	*program
	picks []pick
	depth int
}

// A pick is the element that a loop, or an unknown index, has in one evaluation.
type pick struct {
	chooser      string
	index, count int
}

// values returns each value that the expression at i may have.
func (p *program) values(i int) (all []value) {
	const maxValues = 256
	for e := (evaluator{program: p}); len(all) < maxValues; {
		if all = append(all, e.whole(i)); !e.advance() {
			return all
		}
	}
	return []value{{}}
}

// advance moves on to the next choice of elements, if there is one.
func (e *evaluator) advance() bool {
	for last := len(e.picks) - 1; last >= 0; last-- {
		if e.picks[last].index++; e.picks[last].index < e.picks[last].count {
			e.picks = e.picks[:last+1]
			return true
		}
	}
	return false
}

// choose returns the element of a list that chooser has in this evaluation.
func (e *evaluator) choose(chooser string, from value) value {
	if len(from.items) == 0 {
		return value{}
	}
	i := slices.IndexFunc(e.picks, func(p pick) bool { return p.chooser == chooser })
	if i < 0 {
		i, e.picks = len(e.picks), append(e.picks, pick{chooser: chooser, count: len(from.items)})
	}
	return from.get(strconv.Itoa(e.picks[i].index))
}

// whole evaluates the expression at i, which is computed if it goes on with an operator other than +.
func (e *evaluator) whole(i int) value {
	sum, i := e.operand(i)
	for e.is(i, "+") && sum.kind == jsText {
		var next value
		if next, i = e.operand(i + 1); next.kind != jsText && next.kind != jsScalar {
			return value{}
		}
		sum = e.newText(sum.text+next.text, sum.derived || next.derived)
	}
	// A word starts the next statement, where the semicolon is left out.
	if e.closes(i) || e.is(i, ",", ";") || e.at(i).kind == jsWord {
		return sum
	}
	return value{}
}

func (e *evaluator) newText(text string, derived bool) value {
	e.fuel -= len(text) / 8
	return value{kind: jsText, text: text, derived: derived}
}

// operand evaluates a term with the members that are taken from it, and returns where that ends.
func (e *evaluator) operand(i int) (v value, end int) {
	if e.is(i, "JSON") && e.is(i+1, ".") && e.is(i+2, "stringify") && e.is(i+3, "(") {
		return e.stringify(i + 3), e.after(i + 3)
	}
	start := i
	for v, i = e.term(i), e.after(i); v.kind != jsComputed; {
		switch {
		case e.is(i, ".") && e.is(i+1, "join") && e.is(i+2, "("):
			v, i = e.join(v, e.whole(i+3)), e.after(i+2)
		case e.is(i, ".") && e.at(i+1).kind == jsWord:
			v, i = v.get(e.at(i+1).text), i+2
		case !e.is(i, "["):
			return v, i
		case e.is(i+2, "]") && e.term(i+1).text != "":
			v, i = v.get(e.term(i+1).text), i+3
		case i == start+1 && e.at(start).kind == jsWord && e.is(i+2, "]"): // as in commands[n]
			v, i = e.choose(e.at(start).text+"["+e.at(i+1).text, v), i+3
		default:
			v = value{}
		}
	}
	return v, i
}

// term evaluates a literal, a name or parentheses.
func (e *evaluator) term(i int) value {
	const maxDepth = 32
	e.depth++
	defer func() { e.depth-- }()
	t := e.at(i)
	e.fuel -= 8 + len(t.text)/8
	number, err := strconv.Atoi(t.text)
	switch {
	case e.fuel < 0 || e.depth > maxDepth:
	case t.kind == jsString:
		return value{kind: jsText, text: t.text}
	case e.is(i, "true", "false"), t.kind == jsWord && err == nil && strconv.Itoa(number) == t.text:
		return value{kind: jsScalar, text: t.text}
	case t.kind == jsWord:
		return e.name(i)
	case e.is(i, "(") && len(e.elements(i)) == 1:
		v := e.whole(i + 1)
		v.derived = true
		return v
	case e.is(i, "["):
		return e.list(i)
	case e.is(i, "{"):
		return e.object(i)
	}
	return value{}
}

func (e *evaluator) name(i int) (v value) {
	b, ok := e.lookUp(i)
	switch {
	case !ok || e.collects(i):
		return value{}
	case b.mapped:
		v = e.term(b.source)
	default:
		v = e.whole(b.source)
	}
	isCompound := v.kind == jsList || v.kind == jsObject
	if isCompound && e.mutates {
		return value{}
	}
	if v.derived = v.derived || isCompound; b.each {
		v = e.choose(strconv.Itoa(b.source), v)
	}
	for _, key := range b.path {
		v = v.get(key)
	}
	return v
}

func (e *evaluator) list(i int) value {
	v := value{kind: jsList, derived: true}
	for _, element := range e.elements(i) {
		if !e.is(element, "...") {
			v.items = append(v.items, e.whole(element))
		} else if spread := e.whole(element + 1); spread.kind == jsList {
			v.items = append(v.items, spread.items...)
		} else {
			return value{}
		}
	}
	return v
}

func (e *evaluator) object(i int) value {
	v := value{kind: jsObject, members: map[string]value{}}
	for _, element := range e.elements(i) {
		switch key := e.at(element); {
		case e.is(element, "..."):
			spread := e.whole(element + 1)
			if spread.kind != jsObject {
				return value{}
			}
			maps.Copy(v.members, spread.members)
			v.derived = true
		case key.kind != jsWord && key.kind != jsString, key.text == "__proto__":
			return value{}
		case e.is(element+1, ":"):
			v.members[key.text] = e.whole(element + 2)
		case e.is(element+1, ",", "}"):
			v.members[key.text] = e.term(element)
		default: // a method or a getter
			return value{}
		}
	}
	return v
}

func (e *evaluator) join(v, separator value) value {
	var texts []string
	for _, item := range v.items {
		if e.fuel -= len(separator.text) / 8; item.kind != jsText || e.fuel < 0 {
			return value{}
		}
		texts = append(texts, item.text)
	}
	if v.kind != jsList || separator.kind != jsText {
		return value{}
	}
	return e.newText(strings.Join(texts, separator.text), true)
}

// stringify evaluates JSON.stringify, whose arguments open at i. Scripts quote words for the shell with it.
func (e *evaluator) stringify(i int) value {
	v := e.whole(i + 1)
	if v.kind != jsText {
		return value{}
	}
	return e.newText(agent.Quote(v.text), true)
}
