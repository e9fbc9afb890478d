package rule

import (
	"slices"
	"strings"
)

// Index finds the rules that match an event without trying them all. Most rules need some
// literal in some field, so one pass over those fields names the few worth trying.
//
// It is not safe for concurrent use.
type Index struct {
	rules      []*Rule
	always     []int             // rules that need no literal
	tables     map[string]*table // by field
	candidates []int
}

// table holds the literals that are looked for in one field, by their first two bytes.
type table struct {
	sources Source
	single  []need   // of one byte
	slots   []uint16 // a hash's place in buckets, from 1
	buckets [][]need
}

type need struct {
	literal string
	rule    int
	source  Source
}

const hashBits = 12

func hash(s string) uint32 { return (uint32(s[0]) | uint32(s[1])<<8) * 2654435761 >> (32 - hashBits) }

// NewIndex indexes the rules.
func NewIndex(rules []*Rule) *Index {
	x := &Index{rules: rules, tables: map[string]*table{}}
	for i, r := range rules {
		tests := r.condition.needs()
		if tests == nil {
			x.always = append(x.always, i)
		}
		for _, t := range tests {
			if x.tables[t.field] == nil {
				x.tables[t.field] = &table{slots: make([]uint16, 1<<hashBits)}
			}
			x.tables[t.field].add(need{t.literal, i, r.source})
		}
	}
	return x
}

func (t *table) add(n need) {
	if t.sources |= n.source; len(n.literal) == 1 {
		t.single = append(t.single, n)
		return
	}
	slot := &t.slots[hash(n.literal)]
	if *slot == 0 {
		t.buckets = append(t.buckets, nil)
		*slot = uint16(len(t.buckets))
	}
	t.buckets[*slot-1] = append(t.buckets[*slot-1], n)
}

// Match calls found with each rule that e matches, in the rules' order.
func (x *Index) Match(e *Event, found func(*Rule)) {
	e.text = field{value: e.Text}
	x.candidates = append(x.candidates[:0], x.always...)
	x.scan(&e.text, e.Source)
	for i := range e.fields {
		x.scan(&e.fields[i], e.Source)
	}
	slices.Sort(x.candidates)
	for _, i := range x.candidates {
		if r := x.rules[i]; r.concerns(e) && r.condition.matches(e) {
			found(r)
		}
	}
}

func (x *Index) scan(f *field, source Source) {
	t := x.tables[f.name]
	if t == nil || t.sources&source == 0 {
		return
	}
	s := f.folded()
	for _, n := range t.single {
		if n.source&source != 0 && strings.Contains(s, n.literal) {
			x.nominate(n.rule)
		}
	}
	for ; len(s) > 1; s = s[1:] {
		slot := t.slots[hash(s)]
		if slot == 0 {
			continue
		}
		for _, n := range t.buckets[slot-1] {
			// The last byte settles most of them, for less than a comparison costs.
			if last := len(n.literal) - 1; n.source&source != 0 && last < len(s) && s[last] == n.literal[last] && strings.HasPrefix(s, n.literal) {
				x.nominate(n.rule)
			}
		}
	}
}

func (x *Index) nominate(rule int) {
	if !slices.Contains(x.candidates, rule) {
		x.candidates = append(x.candidates, rule)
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
