package codex

import (
	"slices"
	"strconv"
)

// A binding is one declaration of a name.
type binding struct {
	// from and to span its scope. They may span more, but never less.
	from, to int
	// source is where the expression starts that gives it its value, or -1 if there is none.
	source int
	// each is set if the name takes each element of source in turn, as in a loop.
	each bool
	// mapped is set if the loop is a method of source, such as map.
	mapped bool
	// path holds the indexes and keys by which a pattern takes the value apart.
	path []string
}

// mutators are the methods and functions that change a list or an object in place.
var mutators = []string{
	"push", "pop", "shift", "unshift", "splice", "fill", "sort", "reverse", "copyWithin",
	"assign", "defineProperty", "defineProperties", "setPrototypeOf", "set", "deleteProperty",
}

// bind finds the script's declarations, and then what it changes.
func (p *program) bind() {
	p.bindings, p.assigned = map[string][]binding{}, map[string]bool{}
	declares := map[int]bool{} // the "=", "of" and "in" of declarations
	for i := range p.tokens {
		switch {
		case p.is(i, "const", "let", "var") && !p.is(i-1, "."):
			p.declare(i, declares)
		case p.is(i, "=>") && p.is(i-1, ")"):
			p.bindParameters(p.partner[i-1], p.until(i, ",", ";"))
		case p.is(i, "=>") && i > 0:
			p.bindParameters(i-1, p.until(i, ",", ";"))
		case p.is(i, "(") && p.is(p.after(i), "{") && !p.is(i-1, "if", "while", "for", "await", "switch"):
			p.bindParameters(i, p.after(p.after(i)))
		}
	}
	for i := range p.tokens {
		inLoopHead := p.is(i, "of", "in") && p.is(p.parent[i]-1, "for", "await")
		callsComputedMethod := p.is(i, "]") && p.is(i+1, "(") && !p.is(p.partner[i]-1, "tools")
		switch {
		case !declares[i] && (p.is(i, "=") || inLoopHead):
			p.noteAssignment(i - 1)
		case p.is(i, "++", "--"):
			p.assigned[p.at(i+1).text] = true
			p.noteAssignment(i - 1)
		case p.is(i, mutators...) && p.is(i-1, "."):
			p.mutates = p.mutates || !p.collects(i-2)
		case p.is(i, "delete", "with"), callsComputedMethod:
			p.mutates = true
		}
	}
}

// declare binds the names of the declaration whose keyword is at i.
func (p *program) declare(i int, declares map[int]bool) {
	scope := binding{to: len(p.tokens), source: -1}
	isHoisted := p.is(i, "var")
	if open := p.parent[i]; open >= 0 && !isHoisted {
		if scope.from, scope.to = open, p.partner[open]; p.is(open, "(") {
			scope.to = p.statementEnd(scope.to + 1)
		}
	}
	for more := true; more; more = p.is(i, ",") {
		b, operator := scope, p.after(i+1)
		if declares[operator] = true; p.is(operator, "=", "of") && !isHoisted {
			b.source, b.each = operator+1, p.is(operator, "of")
		}
		p.bindPattern(i+1, b)
		i = p.until(operator, ",", ";", "const", "let", "var")
	}
}

// statementEnd returns a place at or after the end of the statement at i.
func (p *program) statementEnd(i int) int {
	if p.is(i, "{") {
		return p.after(i)
	}
	for i = p.until(i, ";"); p.is(i+1, "else", "while"); {
		i = p.until(i+1, ";")
	}
	return i
}

// bindParameters binds the parameters at i of a function that ends at end.
func (p *program) bindParameters(i, end int) {
	parameters := []int{i}
	if p.is(i, "(") {
		parameters = p.elements(i)
	}
	for n, parameter := range parameters {
		b := binding{from: i, to: end, source: -1}
		if n == 0 && !p.is(p.after(parameter), "=") {
			b.source, b.each, b.mapped = p.iterated(i), true, true
		}
		p.bindPattern(parameter, b)
	}
}

// iterated returns where the list starts whose elements the function with its parameters at i is given, or -1.
func (p *program) iterated(i int) int {
	for p.is(i-1, "async", "function") {
		i--
	}
	if !p.is(i-1, "(") || !p.is(i-2, "map", "flatMap", "forEach") || !p.is(i-3, ".") {
		return -1
	}
	list := i - 4
	if p.is(list, "]") {
		if list = p.partner[list]; p.endsOperand(list - 1) {
			return -1
		}
	} else if p.at(list).kind != jsWord || p.is(list-1, ".") {
		return -1
	}
	return list
}

// bindPattern binds a name, or the names in a pattern such as [label, {cmd, dir: workdir}].
func (p *program) bindPattern(i int, b binding) {
	if p.is(i, "...") {
		i, b.source = i+1, -1
	}
	if p.fuel -= 1 + len(b.path); p.fuel < 0 {
		return
	}
	if name := p.at(i); name.kind == jsWord {
		p.bindings[name.text] = append(p.bindings[name.text], b)
	}
	if !p.is(i, "[", "{") {
		return
	}
	for n, element := range p.elements(i) {
		part, key := b, strconv.Itoa(n)
		if p.is(i, "{") {
			if key = p.at(element).text; p.opens(element) {
				part.source = -1 // The key is computed.
			}
			if colon := p.after(element); p.is(colon, ":") {
				element = colon + 1
			}
		}
		part.path = append(slices.Clip(b.path), key)
		p.bindPattern(element, part)
	}
}

// noteAssignment notes what changes by an assignment whose target or operator ends at i.
func (p *program) noteAssignment(i int) {
	for p.is(i, "+", "-", "*", "/", "%", "|", "&", "^", "?") {
		i--
	}
	switch {
	case p.is(i-1, "."):
		p.mutates = p.mutates || !p.collects(i-2)
	case p.at(i).kind == jsWord:
		p.assigned[p.at(i).text] = true
	case p.is(i, "]", "}", ")"):
		open := p.partner[i]
		p.mutates = p.mutates || !p.is(i, "]") || !p.collects(open-1)
		// Where a semicolon is left out, a pattern looks like an index.
		if p.fuel -= i - open; p.fuel >= 0 && !p.collects(open-1) {
			for _, t := range p.tokens[open:i] {
				p.assigned[t.text] = true
			}
		}
	}
}

// collects reports whether token i names a list or object that starts empty, as one for results does.
// Nothing is read from those, so they may change.
func (p *program) collects(i int) bool {
	b, ok := p.lookUp(i)
	startsEmpty := p.is(b.source, "[", "{") && p.closes(b.source+1)
	return ok && startsEmpty && !b.each && !p.is(i-1, ".")
}

// lookUp returns the binding of the name at i, if it has just one there and keeps its value.
func (p *program) lookUp(i int) (found binding, ok bool) {
	name, count := p.at(i), 0
	if p.fuel -= len(p.bindings[name.text]); p.fuel < 0 || name.kind != jsWord {
		return binding{}, false
	}
	for _, b := range p.bindings[name.text] {
		if b.from <= i && i <= b.to {
			found, count = b, count+1
		}
	}
	return found, count == 1 && found.source >= 0 && !p.assigned[name.text]
}
