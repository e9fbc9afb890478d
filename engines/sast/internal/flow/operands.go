package flow

import (
	"slices"
	"strings"

	"glovebox/engines/sast/internal/model"
)

// operands returns the parts of a call that a model names, leaving out those it lacks.
func (f *frame) operands(c *call, list []model.Operand) []argument {
	var all []argument
	for _, o := range list {
		all = append(all, f.operand(c, o)...)
	}
	return all
}

// first returns an operand's first value, or nil.
func (f *frame) first(c *call, o model.Operand) *value {
	if found := f.operand(c, o); len(found) > 0 {
		return found[0].value
	}
	return nil
}

func (f *frame) operand(c *call, o model.Operand) []argument {
	for _, choice := range o {
		var found []argument
		for _, arg := range c.chosen(choice) {
			for _, name := range choice.Fields {
				arg = argument{value: f.option(arg.value, name)}
			}
			if choice.Called && f.isFunction(arg.value) {
				callee := arg.value
				arg = argument{value: f.perhaps(func() *value { return f.callValue(&call{at: c.at, name: c.name, spread: unknown}, callee) })}
			}
			if arg.value != nil {
				found = append(found, arg)
			}
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func (c *call) chosen(choice model.Choice) []argument {
	switch choice.Kind {
	case model.Receiver:
		return []argument{{value: c.receiver, place: c.place}}
	case model.Boolean:
		return []argument{{value: boolValue(choice.Keyword == "true")}}
	case model.Keyword:
		return []argument{c.named(choice.Keyword)}
	case model.Onward:
		return append(slices.Clip(c.args[min(choice.Position, len(c.args)):]), argument{value: c.spread})
	}
	if arg := c.argumentAt(choice.Position); arg.value != nil || c.spread == nil || len(c.spread.flows) == 0 {
		return []argument{arg}
	}
	return []argument{{value: c.spread}}
}

// option returns a field in any letter case, or nil if v certainly has none.
func (f *frame) option(v *value, name string) *value {
	if v == nil || v == omitted || !v.hasObjects() && (v.kind != anything || len(v.refs) > 0) {
		return nil
	}
	if !v.hasObjects() {
		return holding(v.flows)
	}
	return f.gather(v, func(o *object) *value {
		if i := slices.IndexFunc(o.fields, func(entry field) bool { return strings.EqualFold(entry.name, name) }); i >= 0 {
			return o.fields[i].value
		}
		if key := keyNamed(name); o.isList() && key.kind == aNumber {
			return o.at(key)
		}
		if o.open && o.shape != aClosure {
			return holding(f.flowsIn(o.rest))
		}
		return nil
	})
}

func (f *frame) holds(c *call, cond model.Condition) bool {
	found := f.operand(c, cond.Operand)
	if len(found) == 0 {
		return (cond.Quality == model.Absent || cond.Quality == model.Off) != cond.Negated
	}
	return slices.ContainsFunc(found, func(arg argument) bool { return f.fits(c, arg.value, cond) }) != cond.Negated
}

func (f *frame) fits(c *call, v *value, cond model.Condition) bool {
	truth, known := v.truth()
	switch cond.Quality {
	case model.On:
		return known && truth
	case model.Off:
		return known && !truth
	case model.Absent:
		return v == omitted
	case model.Tainted:
		return len(f.flowsIn(v)) > 0
	case model.IsRooted:
		return len(having(v.flows, model.Rooted)) == len(v.flows) && !v.hasObjects()
	case model.IsList:
		return f.gather(v, listOnly) != nil
	case model.IsMap:
		return f.gather(v, recordOnly) != nil
	case model.IsFunction:
		return f.isFunction(v)
	case model.Literal:
		if v.kind == aText && v.text != "" {
			c.literal = v.text
		}
		return c.literal != ""
	case model.Backtracking:
		re, readable := patternIn(v)
		return strings.Contains(v.text, ")") && readable && re.Backtracks()
	}
	if cond.Type != nil {
		return v.api.Is(cond.Type)
	}
	if o := f.only(v); o != nil && o.isList() && !o.builder {
		return slices.ContainsFunc(o.items, func(item *value) bool { return slices.ContainsFunc(item.spellings(), cond.Text.Matches) })
	}
	return slices.ContainsFunc(f.built(v).spellings(), cond.Text.Matches)
}

func recordOnly(o *object) *value {
	if o.shape == aRecord {
		return unknown
	}
	return nil
}
