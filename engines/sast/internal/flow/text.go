package flow

import (
	"strings"

	"glovebox/engines/sast/internal/model"
)

// This file has the actions on text.

// compute performs the actions on text.
func (f *frame) compute(a *action) *value {
	v, second := a.arg(0), orUnknown(a.arg(1))
	switch a.does {
	case "text":
		if v = f.built(v); v.exact() {
			return textValue(v.String())
		}
		return &value{constant: v.constant, flows: marked(f.flowsIn(v), 0, model.Structured)}
	case "concat":
		return f.concat(a.from(0)...)
	case "join":
		return f.joined(v, a.arg(1))
	case "path":
		return f.joined(f.allocate(site{at: a.at}, &object{shape: aList, items: a.from(0)}), textValue("/"))
	case "format":
		return f.format(a.at, v, a.from(1), f.otherKeywords(a.call, nil, site{at: a.at, n: 8}))
	case "slice":
		return f.slice(a.at, v, second, a.arg(2))
	case "length":
		if o := f.only(v); v.kind == aText {
			return numberValue(float64(len(v.text)))
		} else if o != nil && o.isList() && o.rest == nil && !o.builder && len(o.items) > 0 {
			return numberValue(float64(len(o.items)))
		}
		return unknown
	case "upper":
		return f.recased(v, strings.ToUpper)
	case "lower":
		return f.recased(v, strings.ToLower)
	case "trim":
		if len(a.args) > len(a.operands) || a.receiver == v && len(a.args) > 0 {
			return holding(f.flowsIn(v))
		}
		return f.recased(v, strings.TrimSpace)
	case "split":
		return f.split(a, v, second)
	case "replace", "replace-first", "substitute":
		if a.arg(2) == nil {
			return nil
		}
		return f.replace(a.does, v, second, a.arg(2))
	case "number":
		return number(v)
	case "compile":
		if v.kind == aText {
			return &value{constant: constant{aPattern, v.text, float64(strings.Count(second.text, "g"))}}
		}
		return &value{constant: v.constant, flows: v.flows}
	case "host":
		url := f.flowsIn(v)
		return holding(addFlows(f.part(url, hashOf(0, "host")), marked(url, model.Safe|model.Host, 0)))
	}
	return nil
}

func number(v *value) *value {
	if n := keyNamed(v.String()); v.exact() && n.kind == aNumber {
		return n
	}
	return unknown
}

func (f *frame) recased(v *value, change func(string) string) *value {
	if v.kind != aText && v.kind != aChoice && v.kind != aPartial {
		return holding(f.flowsIn(v))
	}
	return &value{constant: constant{kind: v.kind, text: change(v.text)}, flows: v.flows}
}

func (f *frame) split(a *action, v, at *value) *value {
	if v.kind != aText || at.kind != aText || len(at.text) != 1 || len(a.args) > 2 || strings.Count(v.text, at.text) >= maxItems {
		return nil
	}
	o := &object{shape: aList}
	for part := range strings.SplitSeq(v.text, at.text) {
		o.items = append(o.items, textValue(part))
	}
	return f.allocate(site{at: a.at}, o)
}

func (f *frame) joined(list, between *value) *value {
	o := f.only(list)
	if o == nil || !o.isList() || o.rest != nil || between == nil {
		return nil
	}
	var parts []*value
	for i, item := range o.items {
		if i > 0 {
			parts = append(parts, between)
		}
		parts = append(parts, item)
	}
	return f.concat(parts...)
}
