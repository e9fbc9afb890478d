package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// flow is one piece of input inside a value.
type flow struct {
	id    identity
	marks model.Marks
	trace *step
}

// identity tells pieces of input apart, so that a check of one clears every copy of it and
// nothing else.
//
// Slot 0 is input from a source. In a summary, slot n is the caller's nth flow, whatever that
// is. Part is the sum of the hashes of the keys and methods that took the piece out of it;
// being a sum, it carries over from callee to caller by addition.
type identity struct {
	slot int32
	part uint32
}

// hashOf is FNV-1a, continued from seed.
func hashOf(seed uint32, s string) uint32 {
	h := seed ^ 2166136261
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 16777619
	}
	return h
}

// addFlows returns the union. It leaves a as it is.
func addFlows(a, b []flow) []flow {
	const distinct, most = 6, 12
	if len(a) == 0 {
		return b
	}
	for _, next := range b {
		covered := slices.ContainsFunc(a, func(f flow) bool {
			return f.id == next.id && f.marks == next.marks || len(a) >= distinct && f.id.slot == next.id.slot && f.marks&^ofText&^next.marks == 0
		})
		if !covered && len(a) < most {
			a = append(slices.Clip(a), next)
		}
	}
	return a
}

// mapFlows changes each flow, and drops those that have become safe for every rule.
func mapFlows(flows []flow, change func(flow) flow) []flow {
	if len(flows) == 0 {
		return nil
	}
	out := make([]flow, 0, len(flows))
	for _, f := range flows {
		if f = change(f); f.marks&(model.Safe|model.Host) != model.Safe {
			out = append(out, f)
		}
	}
	return out
}

func marked(flows []flow, add, remove model.Marks) []flow {
	if add == 0 && remove == 0 {
		return flows
	}
	return mapFlows(flows, func(f flow) flow {
		if f.marks&model.Host == 0 {
			f.marks = f.marks&^remove | add
		}
		return f
	})
}

// notRemote marks input from the program's own user or environment. Nearly all code has some,
// and it seldom matters, so it is followed less far: only into fine summaries, never into the
// cells that functions share, and from the environment not out of the function that reads it.
const notRemote = model.FromUser | model.FromEnvironment

// lacking returns the flows that have none of the marks.
func lacking(flows []flow, marks model.Marks) []flow {
	has := func(f flow) bool { return f.marks&marks != 0 }
	if !slices.ContainsFunc(flows, has) {
		return flows
	}
	return slices.DeleteFunc(slices.Clone(flows), has)
}

func without(marks model.Marks) func(*value) *value {
	return func(v *value) *value { return v.withFlows(lacking(v.flows, marks)) }
}

// ofShape are the marks that describe a text as a whole, and so no part of it.
const ofShape = model.Normalised | model.Rooted | model.NotDoubled | model.Quoted | model.Host | model.Embedded

// ofText are those that only make a check more telling.
const ofText = model.Embedded | model.Character

// part returns flows as a piece that was taken out of them.
func (f *frame) part(flows []flow, key uint32) []flow {
	return mapFlows(flows, func(in flow) flow {
		in.id.part += key
		in.marks &^= ofShape
		return f.state.settle(in)
	})
}

// step is a link of a trace. One with an inner trace stands for all of that, as when a
// summary is applied.
type step struct {
	prev, inner *step
	fn          *ir.Func
	line        int32
	verb, name  string
}

// The verbs of steps.
const (
	entersFrom = "comes from"
	assignedTo = "is assigned to"
	passedTo   = "is passed to"
	returnedBy = "is returned by"
)

// noted adds a step to each flow, unless its last is on that line.
func (f *frame) noted(flows []flow, line int32, verb, name string) []flow {
	return mapFlows(flows, func(in flow) flow {
		if t := in.trace; t == nil || t.line != line || t.fn == nil || t.fn.File != f.fn.File {
			in.trace = &step{prev: t, fn: f.fn.Func, line: line, verb: verb, name: name}
		}
		return in
	})
}

func (s *step) first() *step {
	for s.prev != nil {
		s = s.prev
	}
	return s
}

// flatten lists a trace from its source. Of a long one it keeps the source and the end.
func (s *step) flatten() []Step {
	const most = 24
	if s == nil {
		return nil
	}
	var steps []Step
	var add func(*step)
	add = func(s *step) {
		for ; s != nil && len(steps) < most; s = s.prev {
			if s.fn == nil {
				add(s.inner)
			} else if s.prev != nil || s.verb != entersFrom {
				steps = append(steps, s.export())
			}
		}
	}
	add(s)
	steps = append(steps, s.first().export())
	slices.Reverse(steps)
	return steps
}

func (s *step) export() Step {
	return Step{Path: s.fn.File.Path, Line: int(s.line), Verb: s.verb, Name: s.name, Function: s.fn.Name}
}
