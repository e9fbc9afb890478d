package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"glovebox/engines/sast/internal/model"
)

// action is a call with the operands that its model names. One that the call lacks is nil.
type action struct {
	*call
	does     model.Action
	operands []argument
}

func (a *action) arg(i int) *value {
	if i < len(a.operands) {
		return a.operands[i].value
	}
	return nil
}

// from returns the operands from the ith on.
func (a *action) from(i int) []*value {
	var values []*value
	for _, arg := range a.operands[min(i, len(a.operands)):] {
		if arg.value != nil && arg.keyword == "" {
			values = append(values, arg.value)
		}
	}
	return values
}

// act performs a built-in behaviour. It returns nil where the call does not fit it.
func (f *frame) act(c *call, api *model.API) *value {
	a := &action{call: c, does: api.Does, operands: make([]argument, 0, len(api.Args))}
	for _, o := range api.Args {
		found := f.operand(c, o)
		if len(found) == 0 && o[0].Kind != model.Onward {
			found = []argument{{}}
		}
		a.operands = append(a.operands, found...)
	}
	if v := f.create(a); v != nil || a.arg(0) == nil {
		return v
	}
	if v := a.arg(0); v == c.receiver && v.kind == aName && a.does != "call" && a.does != "apply" && a.does != "bind" && a.does != "property" {
		return f.test(a) // the receiver is a module or a class, which only shares the method's name
	}
	for _, group := range []func(*frame, *action) *value{(*frame).read, (*frame).change, (*frame).compute, (*frame).test, (*frame).control} {
		if v := group(f, a); v != nil {
			return v
		}
	}
	return nil
}

// test performs the actions that give a truth or an index.
func (f *frame) test(a *action) *value {
	v, other := a.arg(0), orUnknown(a.arg(1))
	switch a.does {
	case "equals":
		if v.kind == aText && other.kind == aText && strings.EqualFold(v.text, other.text) && v.text != other.text {
			return unknown // the method may ignore case
		}
		return f.equals(v, other)
	case "contains":
		return f.contains(v, other)
	case "contains-any":
		return proving(nil, factsOf(v.flows, f.models.Without(func(t string) bool { return strings.ContainsAny(t, other.text) }), 0))
	case "index":
		return f.indexOf(v, other)
	case "starts":
		return f.startsWith(v, other)
	case "ends":
		return f.endsWith(v, other)
	case "within":
		inside := factsOf(having(f.flowsIn(v), model.Normalised), f.pathRule, 0)
		f.check(inside)
		return holding(mapFlows(f.flowsIn(v), f.state.settle))
	case "search", "match", "fullmatch":
		return f.matches(a.does, v, other)
	case "all", "any":
		return f.quantified(a)
	case "not-a-number":
		return proving(nil, factsOf(v.flows, model.Safe, 0))
	case "typeof":
		return f.typeOf(v)
	case "instance":
		return f.hasType(v.flows, other.text)
	}
	return nil
}

// control performs the actions on functions, objects and the program.
func (f *frame) control(a *action) *value {
	v := a.arg(0)
	switch a.does {
	case "same":
		return v
	case "derive":
		if o := f.only(v); o != nil {
			return f.allocate(site{at: a.at, n: 7}, o)
		}
		return f.allocate(site{at: a.at, n: 7}, &object{open: true})
	case "attribute":
		if name := orUnknown(a.arg(1)); name.kind == aText {
			return f.member(a.at, v, name.text)
		}
		return f.element(a.at, v, "")
	case "property":
		return f.property(a)
	case "call", "apply":
		if !f.isFunction(v) && (v.api == nil || len(v.api.APIs) == 0) {
			return nil
		}
		inner := &call{at: a.at, name: cmp.Or(v.text, a.name)}
		if v == a.receiver { // as in f.call(this, ...)
			inner.receiver = a.positional(0)
		}
		if a.does == "apply" {
			f.spreadInto(inner, orUnknown(a.arg(1)))
		} else {
			inner.args = slices.DeleteFunc(a.operands[1:], func(arg argument) bool { return arg.value == nil })
		}
		return f.perhaps(func() *value { return f.callValue(inner, v) })
	case "bind":
		bound := &object{shape: aBound, rest: v, items: a.from(1), fields: f.only(f.otherKeywords(a.call, nil, site{at: a.at, n: 8})).fields}
		if v == a.receiver {
			bound = bound.with(field{name: receiverField, value: orUnknown(a.positional(0))})
		}
		return f.allocate(site{at: a.at}, bound)
	case "emit":
		listener := f.index(a.at, v, orUnknown(a.arg(1)))
		return f.perhaps(func() *value {
			return f.callValue(&call{at: a.at, name: a.name, args: a.args[min(1, len(a.args)):]}, listener)
		})
	case "recover":
		f.callBack(a.call, &model.API{}, addFlows(f.flowsIn(v), f.flowsIn(cmp.Or(f.raised, f.thrown))))
		return v
	case "promise":
		resolve := f.allocate(site{at: a.at}, &object{shape: aResolver})
		f.perhaps(func() *value {
			return f.callValue(&call{at: a.at, name: a.name, args: []argument{{value: resolve}, {value: resolve}}}, v)
		})
		return orUnknown(f.gather(resolve, (*object).element))
	case "then", "transform":
		return f.transform(a)
	}
	return nil
}

// transform gives what a callback makes of a value, or of each of its elements.
func (f *frame) transform(a *action) *value {
	i := slices.IndexFunc(a.args, func(arg argument) bool {
		v := arg.value
		return f.isFunction(v) || v.kind == aName && v.api != nil && len(v.api.APIs) > 0
	})
	if i < 0 {
		return nil
	}
	given, callback := a.arg(0), a.args[i].value
	if a.does == "transform" {
		given = f.element(a.at, given, "")
	}
	made := f.perhaps(func() *value {
		return f.callValue(&call{at: a.at, name: cmp.Or(callback.text, a.name), args: []argument{{value: given}}, spread: unknown}, callback)
	})
	if a.does == "then" {
		return made
	}
	return f.allocate(site{at: a.at, n: 9}, &object{shape: aList, rest: made})
}

// property looks a key up in the object, then in the project's .properties files, and then
// takes the default. A key may also be written "${key:default}".
func (f *frame) property(a *action) *value {
	key, found := a.arg(1), a.arg(2)
	if key == nil || key.kind != aText {
		return nil
	}
	name := key.text
	if inner, ok := strings.CutPrefix(name, "${"); ok {
		var fallback string
		if name, fallback, ok = strings.Cut(strings.TrimSuffix(inner, "}"), ":"); ok {
			found = textValue(fallback)
		}
	}
	if set := f.gather(a.arg(0), func(o *object) *value { return o.get(name) }); set != nil {
		return set
	}
	var inFiles *value
	file := path.Base(orUnknown(f.option(a.arg(0), "file")).text)
	for _, at := range f.propertyFiles {
		if setting, ok := f.project.Properties[at][name]; ok && (file == "." || strings.HasPrefix(path.Base(at), strings.TrimSuffix(file, ".properties"))) {
			inFiles = join(inFiles, textValue(setting))
		}
	}
	return join(orUnknown(cmp.Or(inFiles, found)).doubted(), nilIfClean(holding(f.flowsIn(a.arg(0)))))
}
