package rule

import "slices"

// node is a part of a rule's logic.
type node interface {
	matches(*Event) bool
	// needs returns lower-case literals, of which an event must hold one to match, or nil
	// if no such thing can be said.
	needs() []string
}

type (
	allOf []node
	anyOf []node
	not   struct{ node }
)

func (n allOf) matches(e *Event) bool {
	return !slices.ContainsFunc(n, func(part node) bool { return !part.matches(e) })
}

// needs takes the part whose shortest literal is the longest, as the likeliest to be rare.
func (n allOf) needs() (best []string) {
	shortest := func(literals []string) int {
		if literals == nil {
			return 0
		}
		return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
	}
	for _, part := range n {
		if literals := part.needs(); shortest(literals) > shortest(best) {
			best = literals
		}
	}
	return best
}

func (n anyOf) matches(e *Event) bool {
	return slices.ContainsFunc(n, func(part node) bool { return part.matches(e) })
}

func (n anyOf) needs() (all []string) {
	for _, part := range n {
		literals := part.needs()
		if literals == nil {
			return nil
		}
		all = append(all, literals...)
	}
	return all
}

func (n not) matches(e *Event) bool { return !n.node.matches(e) }
func (not) needs() []string         { return nil }

// test holds if some value of a field passes. With no field it searches the event's text.
type test struct {
	field   string
	cased   bool
	literal string // that every passing value holds, or ""
	passes  func(value string, e *Event) bool
}

func (t *test) matches(e *Event) bool {
	if t.field == "" {
		return t.check(e.Text, e.lower, e)
	}
	for i := range e.fields {
		if f := &e.fields[i]; f.name == t.field && t.check(f.value, f.lower, e) {
			return true
		}
	}
	return false
}

func (t *test) check(value, lower string, e *Event) bool {
	if t.cased {
		return t.passes(value, e)
	}
	return t.passes(lower, e)
}

func (t *test) needs() []string {
	if len(t.literal) < gram {
		return nil
	}
	return []string{t.literal}
}
