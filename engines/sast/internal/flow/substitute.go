package flow

import (
	"slices"

	"glovebox/engines/sast/internal/model"
)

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
