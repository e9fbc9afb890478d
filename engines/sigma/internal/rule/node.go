package rule

import "slices"

// node is a part of a rule's logic.
type node interface {
	matches(*Event) bool
	// needs returns tests, of whose literals an event must hold one to match, or nil if no
	// such thing can be said.
	needs() []*test
}

type (
	allOf []node
	anyOf []node
	not   struct{ node }
)

func (n allOf) matches(e *Event) bool {
	return !slices.ContainsFunc(n, func(part node) bool { return !part.matches(e) })
}

// needs takes the part whose commonest literal is likely the rarest.
func (n allOf) needs() (best []*test) {
	rarity := func(tests []*test) int {
		if tests == nil {
			return -1
		}
		return slices.MinFunc(tests, func(a, b *test) int { return a.rarity() - b.rarity() }).rarity()
	}
	for _, part := range n {
		if tests := part.needs(); rarity(tests) > rarity(best) {
			best = tests
		}
	}
	return best
}

func (n anyOf) matches(e *Event) bool {
	return slices.ContainsFunc(n, func(part node) bool { return part.matches(e) })
}

func (n anyOf) needs() (all []*test) {
	for _, part := range n {
		tests := part.needs()
		if tests == nil {
			return nil
		}
		all = append(all, tests...)
	}
	return all
}

func (n not) matches(e *Event) bool { return !n.node.matches(e) }
func (not) needs() []*test          { return nil }

// test holds if some value of a field passes. With no field it searches the event's text.
type test struct {
	field   string
	cased   bool
	literal string // that every passing value holds, or ""
	passes  func(value string, e *Event) bool
}

func (t *test) matches(e *Event) bool {
	if t.field == "" {
		return t.check(&e.text, e)
	}
	for i := range e.fields {
		if f := &e.fields[i]; f.name == t.field && t.check(f, e) {
			return true
		}
	}
	return false
}

func (t *test) check(f *field, e *Event) bool {
	if t.cased {
		return t.passes(f.value, e)
	}
	return t.passes(f.folded(), e)
}

func (t *test) needs() []*test {
	if t.literal == "" {
		return nil
	}
	return []*test{t}
}

// rarity guesses by length. Every audit record has one of a few types.
func (t *test) rarity() int {
	if t.field == "type" {
		return 0
	}
	return len(t.literal)
}
