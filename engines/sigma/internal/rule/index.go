package rule

import (
	"slices"
	"strings"
)

// gram is how many leading bytes of a literal the index goes by.
const gram = 3

// Index finds the rules that match an event without trying them all. Most rules need some
// literal to be present, so one pass over the event names the few worth trying.
//
// It is not safe for concurrent use.
type Index struct {
	rules      []*Rule
	always     []int // rules that need no literal
	buckets    [1 << 14][]need
	candidates []int
}

type need struct {
	literal string
	rule    int
	source  Source
}

// NewIndex indexes the rules.
func NewIndex(rules []*Rule) *Index {
	x := &Index{rules: rules}
	for i, r := range rules {
		literals := r.condition.needs()
		if literals == nil {
			x.always = append(x.always, i)
		}
		for _, literal := range literals {
			bucket := &x.buckets[hash(literal)]
			*bucket = append(*bucket, need{literal, i, r.source})
		}
	}
	return x
}

func hash(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * 2654435761 >> (32 - 14)
}

// Match calls found with each rule that e matches, in the rules' order.
func (x *Index) Match(e *Event, found func(*Rule)) {
	e.fold()
	x.candidates = append(x.candidates[:0], x.always...)
	x.scan(e.lower, e.Source)
	for i := range e.fields {
		if f := &e.fields[i]; f.value != e.Text {
			x.scan(f.lower, e.Source)
		}
	}
	slices.Sort(x.candidates)
	for _, i := range x.candidates {
		if r := x.rules[i]; r.concerns(e) && r.condition.matches(e) {
			found(r)
		}
	}
}

func (x *Index) scan(s string, source Source) {
	for ; len(s) >= gram; s = s[1:] {
		for _, n := range x.buckets[hash(s)] {
			if n.source&source != 0 && strings.HasPrefix(s, n.literal) && !slices.Contains(x.candidates, n.rule) {
				x.candidates = append(x.candidates, n.rule)
			}
		}
	}
}

func (r *Rule) concerns(e *Event) bool {
	if r.source&e.Source == 0 {
		return false
	}
	if r.program == "" {
		return true
	}
	program := e.Get("program")
	return program == "" || strings.Contains(strings.ToLower(program), r.program)
}
