package flow

import (
	"slices"

	"glovebox/engines/sast/internal/model"
)

// apply puts the caller's input and objects into a summary, and takes over its effects.
func (f *frame) apply(c *call, fn *function, s *summary, in *input) *value {
	f.provisional = f.provisional || s.provisional
	sub := substitution{f, c, in.filled}
	for _, h := range s.hits {
		if h.flow.trace == nil { // so that the call is on the trace
			h.flow.trace = &step{}
		}
		for _, given := range sub.flows([]flow{h.flow}) {
			f.reach(hit{h.sinkAt, given})
		}
	}
	if len(s.thrown) > 0 {
		f.saw(s.thrown)
		f.raise(sub.flows(s.thrown))
	}
	t := transfer{to: f, from: s.heap, at: site{at: c.at, callee: fn}, origins: in.origins, adopt: sub.value, shallow: s.plain}
	for _, ch := range s.changed {
		if to := in.origins[ch.at]; f.state.heap.at(to) != nil {
			f.state.setObject(to, t.merge(f.state.heap[to], ch.before, s.heap[ch.at], in.partial[ch.at]))
		}
	}
	if !s.returns {
		f.state.dead = true
		return unknown
	}
	f.check(sub.facts(s.checked))
	return orUnknown(t.value(s.result, 0))
}

// merge returns the caller's object o, changed as the callee changed its view of it.
func (t *transfer) merge(o, before, after *object, partial bool) *object {
	o = o.clone()
	o.fields = slices.Clone(o.fields)
	for _, entry := range after.fields {
		if old := before.field(entry.name); old != nil && *old == entry {
			continue
		}
		entry.value = t.value(entry.value, 1)
		switch old := o.field(entry.name); {
		case old == nil:
			o = o.with(entry)
		case entry.maybe || entry.borrowed:
			old.value = join(old.value, entry.value)
		default:
			*old = entry
		}
	}
	for _, entry := range before.fields {
		if after.field(entry.name) == nil {
			o = o.without(entry.name)
		}
	}
	if after.rest == before.rest && after.keys == before.keys && slices.Equal(after.items, before.items) {
		return o
	}
	contents := (&object{items: after.items, rest: after.rest, keys: after.keys}).mapValues(func(v *value) *value { return t.value(v, 1) })
	if partial || !o.isList() && o.shape != aBox {
		o = o.shuffled()
		o.rest = join(o.rest, contents.element())
	} else {
		o.items, o.rest = contents.items, contents.rest
	}
	o.keys = join(o.keys, contents.keys)
	return o
}

// substitution fills the slots of a summary with the caller's flows.
type substitution struct {
	caller *frame
	call   *call
	slots  []slot
}

func (s substitution) flows(flows []flow) []flow {
	var out []flow
	for _, f := range flows {
		if f.id.slot == 0 {
			out = addFlows(out, mapFlows(lacking([]flow{f}, model.FromEnvironment), s.caller.state.settle))
			continue
		}
		slot := s.slots[f.id.slot-1]
		given := slot.flows
		if f.trace != nil {
			given = s.caller.noted(given, s.call.at.Line, passedTo, s.call.name)
		}
		out = addFlows(out, mapFlows(given, func(g flow) flow {
			if f.trace != nil {
				g.trace = &step{prev: g.trace, inner: f.trace}
			}
			g.id.part += f.id.part
			g.marks = g.marks&^(slot.marks&^f.marks) | f.marks&^slot.marks
			return s.caller.state.settle(g)
		}))
	}
	return out
}

func (s substitution) facts(facts []fact) []fact {
	var out []fact
	for _, f := range facts {
		if f.id.slot == 0 {
			out = append(out, f)
			continue
		}
		for _, g := range s.slots[f.id.slot-1].flows {
			out = append(out, fact{identity{g.id.slot, g.id.part + f.id.part}, f.marks})
		}
	}
	return slices.Clip(out[:min(len(out), maxFacts)])
}

func (s substitution) value(v *value) *value {
	v = v.clone()
	v.flows = s.flows(v.flows)
	if p := v.proof; p != nil {
		v.proof = &proof{ifTrue: s.facts(p.ifTrue), ifFalse: s.facts(p.ifFalse), ifNoError: s.facts(p.ifNoError), position: p.position}
	}
	return v
}
