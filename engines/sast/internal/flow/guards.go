package flow

import (
	"slices"
	"strings"

	"glovebox/engines/sast/internal/model"
	"glovebox/engines/sast/internal/regex"
)

// This file has the tests that programs make of their input, and what each proves.

func (f *frame) equals(a, b *value) *value {
	a, b = f.built(a), f.built(b)
	if a.exact() || len(b.flows) > 0 {
		a, b = b, a
	}
	switch {
	case a.exact() && b.exact() && (a.kind == b.kind || a.kind == aNull || b.kind == aNull):
		return boolValue(a.constant == b.constant)
	case b.kind == aNull && (a.kind == aTruth || a.kind == aPartial):
		return boolValue(false)
	case a.proof != nil && a.proof.position && b.kind == aNumber && b.number == -1:
		return proving(a.proof.ifFalse, a.proof.ifTrue)
	case a.proof != nil && a.proof.position && b.kind == aNumber && b.number == 0:
		return proving(bothFacts(a.proof.ifTrue, a.proof.ifFirst), nil)
	case a.proof != nil && a.proof.ofType != nil:
		return f.hasType(a.proof.ofType, b.text)
	case b.kind == aNull || b.kind == aBool && b.number == 0:
		return proving(a.implied(false), a.implied(true))
	case b.kind == aBool:
		return proving(a.implied(true), a.facts(false))
	case len(a.flows) == 0 || len(b.flows) > 0:
		return unknown
	}
	return proving(factsOf(a.flows, model.Safe, model.Embedded), f.isNoneOf(a, b.spellings()))
}

// isNoneOf is what holds of a single character that is none of these.
func (f *frame) isNoneOf(v *value, characters []string) []fact {
	return factsOf(having(v.flows, model.Character), f.models.Without(func(t string) bool { return slices.Contains(characters, t) }), 0)
}

func (f *frame) contains(whole, part *value) *value {
	whole = f.built(whole)
	inWhole := f.flowsIn(whole)
	switch {
	case whole.kind == aText && part.kind == aText:
		return boolValue(strings.Contains(whole.text, part.text))
	case len(part.flows) > 0 && len(inWhole) == 0:
		return proving(factsOf(part.flows, model.Safe, 0), f.isNoneOf(part, f.listed(whole)))
	case len(part.flows) > 0 || len(whole.flows) == 0:
		return f.isListed(whole, part)
	case part.kind == aText && part.text != "":
		return proving(nil, factsOf(whole.flows, f.models.Without(func(t string) bool { return strings.Contains(t, part.text) }), 0))
	}
	return proving(factsOf(having(whole.flows, model.Normalised), f.pathRule, 0), nil) // a base among a path's parents
}

// isListed folds the search for a constant in a list of constants.
func (f *frame) isListed(list, item *value) *value {
	o := f.only(list)
	if o != nil && o.isList() && item.exact() && slices.ContainsFunc(o.items, func(v *value) bool { return v.constant == item.constant }) {
		return boolValue(true)
	}
	return unknown
}

// listed returns the characters of a text, or the constant items or keys of a collection.
func (f *frame) listed(v *value) []string {
	if v.kind == aText {
		return strings.Split(v.text, "")
	}
	var all []string
	if o := f.only(v); o != nil {
		for _, item := range o.items {
			all = append(all, item.spellings()...)
		}
		for _, entry := range o.fields {
			all = append(all, entry.name)
		}
	}
	return all
}

func (f *frame) indexOf(whole, part *value) *value {
	if whole.kind == aText && part.kind == aText {
		return numberValue(float64(strings.Index(whole.text, part.text)))
	}
	found, first := f.contains(whole, part), f.startsWith(whole, part)
	if found.proof == nil && first.proof == nil {
		return unknown
	}
	p := &proof{ifFalse: found.facts(false), ifFirst: first.facts(true), position: true}
	if len(part.flows) > 0 {
		p.ifTrue = found.facts(true)
	}
	return &value{proof: p}
}

func (f *frame) startsWith(v, prefix *value) *value {
	if v.kind == aText && prefix.kind == aText {
		return boolValue(strings.HasPrefix(v.text, prefix.text))
	}
	flows := f.flowsIn(v)
	if len(f.flowsIn(prefix)) > 0 {
		return unknown
	}
	inside := factsOf(having(flows, model.Normalised), f.pathRule, 0)
	switch {
	case prefix.text == "/":
		return proving(factsOf(flows, model.Rooted, model.Embedded), nil)
	case prefix.text == "//":
		return proving(nil, factsOf(flows, model.NotDoubled, model.Embedded))
	case prefix.text == "'" || prefix.text == `"`:
		return proving(factsOf(flows, model.Quoted, model.Embedded), nil)
	case strings.HasPrefix(prefix.text, ".."):
		return proving(nil, inside)
	case prefix.kind == aText && !fixesHost(prefix.text):
		return proving(inside, nil)
	}
	return proving(bothFacts(inside, factsOf(flows, f.urlRules, 0)), nil)
}

func (f *frame) endsWith(v, suffix *value) *value {
	if v.kind == aText && suffix.kind == aText {
		return boolValue(strings.HasSuffix(v.text, suffix.text))
	}
	if strings.HasPrefix(suffix.text, ".") { // a domain that a host must be under
		return proving(factsOf(having(v.flows, model.Host), model.Safe, 0), nil)
	}
	return unknown
}

// matches tests text against a pattern. The result holds the matched part of the text.
// A pattern that cannot be read is taken to do its job if it must match the whole text.
func (f *frame) matches(how model.Action, pattern, text *value) *value {
	flows := f.flowsIn(text)
	if len(flows) == 0 {
		return unknown
	}
	result := &value{flows: f.part(flows, hashOf(0, pattern.text)), proof: &proof{}}
	re, readable := patternIn(pattern)
	if !readable {
		if how == "fullmatch" && len(pattern.flows) == 0 || strings.HasSuffix(pattern.text, "$") && strings.HasPrefix(pattern.text, "^") {
			result.proof.ifTrue = factsOf(flows, model.Safe, 0)
		}
		return result
	}
	matched := f.models.Without(func(t string) bool { return strings.ContainsFunc(t, func(r rune) bool { return !re.Admits(r) }) })
	result.flows = marked(result.flows, matched, 0)
	start, end := re.Anchors()
	start, end = start || how != "search", end || how == "fullmatch"
	switch {
	case start && end:
	case start:
		matched = 0
	default:
		result.proof.ifTrue = factsOf(having(flows, model.Character), matched, 0)
		result.proof.ifFalse = factsOf(flows, f.models.Without(re.Finds), 0)
		return result
	}
	if fixesHost(re.Prefix()) {
		matched |= f.urlRules
	}
	result.proof.ifTrue = factsOf(flows, matched, 0)
	return result
}

func patternIn(v *value) (regex.Pattern, bool) {
	if v.kind != aText && v.kind != aPattern {
		return regex.Pattern{}, false
	}
	return regex.Parse(v.text)
}

// replace makes a text safe for what needs a character that it takes out. To take out a longer
// text proves nothing, since the remains may form it again.
func (f *frame) replace(how model.Action, text, old, with *value) *value {
	text = f.built(text)
	isPattern := old.kind == aPattern || how == "substitute"
	all := how != "replace-first" || old.kind == aPattern && old.number > 0
	if text.kind == aText && old.kind == aText && with.kind == aText && !isPattern && all && len(text.text)*len(with.text) < 10*maxText {
		return textValue(strings.ReplaceAll(text.text, old.text, with.text))
	}
	flows := f.flowsIn(text)
	var marks model.Marks
	if len(flows) > 0 && all && len(with.flows) == 0 {
		re, readable := patternIn(old)
		marks = f.models.Without(func(t string) bool {
			return strings.ContainsFunc(t, func(r rune) bool {
				c := string(r)
				escaped := !strings.Contains(with.text, c) || with.text == c+c
				return escaped && (isPattern && readable && re.Finds(c) || !isPattern && old.text == c)
			})
		})
	}
	if isPattern && strings.HasPrefix(old.text, `^(\.\.`) && len(having(flows, model.Normalised)) == len(flows) {
		marks |= f.pathRule // a normal path has its ".." only at the start
	}
	return holding(addFlows(marked(f.part(flows, hashOf(0, old.text)), marks, model.Structured), f.flowsIn(with)))
}

// quantified says whether all, or any, of some tests hold. They are a list, or a predicate
// with its collection. What is so proved of every element holds for the whole.
func (f *frame) quantified(a *action) *value {
	test := f.element(a.at, a.arg(0), each)
	if predicate := a.arg(1); f.isFunction(predicate) {
		inner := &call{at: a.at, name: a.name, args: []argument{{value: test}}, spread: unknown}
		test = f.perhaps(func() *value { return f.callValue(inner, predicate) })
	}
	ofWhole := func(facts []fact) (all []fact) {
		for _, one := range facts {
			all = append(all, fact{identity{one.id.slot, one.id.part - hashOf(0, each)}, one.marks})
		}
		return all
	}
	if a.does == "all" {
		return proving(ofWhole(test.facts(true)), nil)
	}
	return proving(slices.DeleteFunc(slices.Clone(test.facts(true)), func(one fact) bool {
		return slices.ContainsFunc(f.flowsIn(a.arg(0)), func(in flow) bool { return in.id.slot == one.id.slot })
	}), ofWhole(test.facts(false)))
}

// typeOf is JavaScript's operator. Its result stands for the value's structure alone, so
// comparing it with "string" proves that and no more.
func (f *frame) typeOf(v *value) *value {
	if len(v.flows) == 0 {
		return unknown
	}
	return &value{proof: &proof{ofType: v.flows}}
}

// hasType is what holds of input that is of a type with this name.
func (f *frame) hasType(flows []flow, name string) *value {
	switch strings.ToLower(name) {
	case "number", "boolean", "int", "float", "bool", "undefined":
		return proving(factsOf(flows, model.Safe, 0), nil)
	case "string", "str":
		return proving(factsOf(flows, f.structureRules, 0), nil)
	case "object", "dict":
		return proving(nil, factsOf(flows, f.structureRules, 0))
	}
	return unknown
}
