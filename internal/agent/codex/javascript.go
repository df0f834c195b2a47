package codex

import (
	"slices"
	"strings"
)

// A toolUse is a mention of the tools object in JavaScript.
type toolUse struct {
	name string // "" if it is computed
	// args holds each value that the argument may have. It is never empty.
	args []value
}

// A program is a script's tokens, and what its names are bound to. It is never run.
type program struct {
	tokens []token
	// partner holds, for each bracket, the one that closes or opens it. parent holds
	// the open bracket around each token, or -1.
	partner, parent []int

	bindings map[string][]binding
	assigned map[string]bool
	// mutates is set if the script may change a list or an object that it has written out.
	mutates bool
	// fuel is how much more work the script may cause.
	fuel int
}

// toolUses finds the calls of tools.NAME(...) in code.
func toolUses(code string) []toolUse {
	const maxWork = 1 << 24
	p := &program{tokens: tokenize(code), fuel: maxWork}
	p.pairBrackets()
	p.bind()
	var uses []toolUse
	for i, t := range p.tokens {
		member := p.is(i-1, ".") && !p.is(i-2, "globalThis")
		// What the lexer took for a string may be code.
		misread := t.kind == jsUnended && (strings.Contains(t.text, "tools.") || strings.Contains(t.text, "tools["))
		switch {
		case misread:
			uses = append(uses, toolUse{args: []value{{}}})
		case p.is(i, "tools") && !p.is(i+1, ":") && !member:
			uses = append(uses, p.use(i+1))
		}
	}
	return uses
}

// use reads what follows the word "tools".
func (p *program) use(i int) toolUse {
	use := toolUse{args: []value{{}}}
	switch {
	case p.is(i, ".") && p.at(i+1).kind == jsWord:
		use.name, i = p.at(i+1).text, i+2
	case p.is(i, "[") && p.at(i+1).kind == jsString && p.is(i+2, "]"):
		use.name, i = p.at(i+1).text, i+3
	default:
		return use
	}
	if p.is(i, "(") {
		use.args = p.values(i + 1)
	}
	return use
}

func (p *program) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

// is reports whether token i is one of these words or marks.
func (p *program) is(i int, texts ...string) bool {
	t := p.at(i)
	return (t.kind == jsWord || t.kind == jsPunctuation) && slices.Contains(texts, t.text)
}

func (p *program) opens(i int) bool  { return p.is(i, "(", "[", "{") }
func (p *program) closes(i int) bool { return p.is(i, ")", "]", "}") || i >= len(p.tokens) }

// pairBrackets takes a bracket that is never closed to reach the end, and one that was never opened the start.
func (p *program) pairBrackets() {
	p.partner, p.parent = make([]int, len(p.tokens)), make([]int, len(p.tokens))
	open := -1
	for i := range p.tokens {
		switch p.parent[i] = open; {
		case p.opens(i):
			p.partner[i], open = len(p.tokens), i
		case p.closes(i) && open >= 0:
			p.partner[i], p.partner[open], open = open, i, p.parent[open]
		}
	}
}

// after returns the token after the one at i, or after the brackets that it opens.
func (p *program) after(i int) int {
	if p.opens(i) {
		i = p.partner[i]
	}
	return i + 1
}

// until returns the first of the marks from i on that is in no bracket, or else the end of the brackets around i.
func (p *program) until(i int, marks ...string) int {
	for !p.closes(i) && !p.is(i, marks...) {
		if p.fuel--; p.fuel < 0 {
			return len(p.tokens)
		}
		i = p.after(i)
	}
	return i
}

// elements returns where each of the comma-separated parts in the brackets at i starts.
func (p *program) elements(i int) (starts []int) {
	for i++; !p.closes(i); {
		starts = append(starts, i)
		if i = p.until(i, ","); p.is(i, ",") {
			i++
		}
	}
	return starts
}

// endsOperand reports whether a bracket after token i indexes or calls something.
func (p *program) endsOperand(i int) bool {
	isKeyword := p.is(i, "await", "return", "of", "in", "else")
	isName := p.at(i).kind == jsWord && !isKeyword
	return p.is(i, ")", "]", ".") || p.at(i).kind == jsString || isName
}
