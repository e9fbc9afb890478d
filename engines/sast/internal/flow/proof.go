package flow

import (
	"slices"

	"glovebox/engines/sast/internal/model"
)

// fact says that a piece of input has been found to have some marks.
type fact struct {
	id    identity
	marks model.Marks
}

const maxFacts = 32

// proof is what follows from a value being true or false. Because it travels with the value,
// a check may be kept in a variable or made by a helper.
type proof struct {
	ifTrue, ifFalse []fact
	ifNoError       []fact // if the error that came with the value is nil
	ifFirst         []fact // if the value is an index, and 0
	ofType          []flow // the value is the name of their type
	position        bool   // the value is an index: "true" is any but -1
}

func (v *value) facts(truth bool) []fact {
	switch {
	case v.proof == nil || v.proof.position:
		return nil
	case truth:
		return v.proof.ifTrue
	}
	return v.proof.ifFalse
}

// implied is facts, or for a value with no proof what goes without saying: input that is
// false is empty.
func (v *value) implied(truth bool) []fact {
	if truth || v.proof != nil {
		return v.facts(truth)
	}
	return factsOf(v.flows, model.Safe, model.Embedded)
}

// proving is a truth value of which only its consequences are known.
func proving(ifTrue, ifFalse []fact) *value {
	if len(ifTrue)+len(ifFalse) == 0 {
		return unknown
	}
	return &value{proof: &proof{ifTrue: ifTrue, ifFalse: ifFalse}}
}

// factsOf gives marks to those flows that have none of except. Of a URL whose host is
// checked, the fact has the mark Host, which [frame.check] narrows to the rules for URLs.
func factsOf(flows []flow, marks, except model.Marks) []fact {
	var facts []fact
	for _, f := range flows {
		switch {
		case marks == 0 || f.marks&except != 0:
		case f.marks&model.Host == 0:
			facts = append(facts, fact{f.id, marks})
		case marks == model.Safe:
			facts = append(facts, fact{f.id, model.Host})
		}
	}
	return facts
}

// having returns the flows that have a mark.
func having(flows []flow, mark model.Marks) []flow {
	return slices.DeleteFunc(slices.Clone(flows), func(f flow) bool { return f.marks&mark == 0 })
}

func marksFor(facts []fact, id identity) model.Marks {
	var marks model.Marks
	for _, f := range facts {
		if f.id == id {
			marks |= f.marks
		}
	}
	return marks
}

// bothFacts returns what holds if a and b hold.
func bothFacts(a, b []fact) []fact {
	if len(a) == 0 {
		return b
	}
	for _, f := range b {
		if f.marks&^marksFor(a, f.id) != 0 && len(a) < maxFacts {
			a = append(slices.Clip(a), f)
		}
	}
	return a
}

// eitherFacts returns what holds if a or b holds.
func eitherFacts(a, b []fact) []fact {
	var common []fact
	for _, f := range a {
		other := marksFor(b, f.id)
		switch {
		case other&model.Safe == model.Safe: // nothing is left of it, so it has any mark
		case f.marks&model.Safe == model.Safe:
			f.marks = other
		default:
			f.marks &= other
		}
		if f.marks != 0 {
			common = append(common, f)
		}
	}
	return common
}

func joinProofs(a, b *value) *proof {
	if a.proof == nil && b.proof == nil || a.proof == b.proof && a.constant == b.constant {
		return a.proof
	}
	side := func(truth bool) []fact {
		if is, known := a.truth(); known && is != truth {
			return b.facts(truth)
		}
		if is, known := b.truth(); known && is != truth {
			return a.facts(truth)
		}
		return eitherFacts(a.facts(truth), b.facts(truth))
	}
	ifTrue, ifFalse := side(true), side(false)
	if slices.Equal(ifTrue, a.facts(true)) && slices.Equal(ifFalse, a.facts(false)) {
		return a.proof
	}
	return proving(ifTrue, ifFalse).proof
}

// vouching lets a value that is returned, or kept as a flag, carry the checks that led to it.
func (f *frame) vouching(v *value) *value {
	if len(f.state.checked) == 0 || len(v.refs) > 0 {
		return v
	}
	vouched := v.clone()
	vouched.proof = &proof{ifTrue: bothFacts(v.facts(true), f.state.checked), ifFalse: bothFacts(v.implied(false), f.state.checked)}
	return vouched
}

// assume goes on only with the cases in which v has this truth.
func (f *frame) assume(v *value, truth bool) {
	if is, known := v.truth(); known && is != truth {
		f.state.dead = true
		return
	}
	f.check(v.implied(truth))
}

// check applies facts to every copy of their input, and keeps them for later reads of it.
func (f *frame) check(facts []fact) {
	if len(facts) == 0 {
		return
	}
	facts = slices.Clone(facts)
	for i, fact := range facts {
		if fact.marks&model.Host != 0 {
			facts[i].marks = f.urlRules
		}
	}
	s := &f.state
	s.checked = bothFacts(s.checked, facts)
	apply := func(v *value) *value {
		if v == nil || !slices.ContainsFunc(v.flows, func(in flow) bool { return marksFor(facts, in.id)&^in.marks != 0 }) {
			return v
		}
		return v.withFlows(mapFlows(v.flows, s.settle))
	}
	for i, v := range s.vars {
		if changed := apply(v); changed != v {
			s.setVar(int32(i), changed)
		}
	}
	for r, o := range s.heap {
		if changed := o.mapValues(apply); changed != o {
			s.setObject(ref(r), changed)
		}
	}
}

// settle gives a flow the marks that checks have found for it.
func (s *state) settle(f flow) flow {
	f.marks |= marksFor(s.checked, f.id)
	return f
}
