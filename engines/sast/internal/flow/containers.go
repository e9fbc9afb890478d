package flow

import (
	"cmp"
	"slices"
)

// This file has the actions on lists, maps and builders.

// create performs the actions that need no first operand.
func (f *frame) create(a *action) *value {
	o := &object{shape: aList}
	switch first := a.arg(0); a.does {
	case "list":
		for _, v := range a.from(0) {
			o = o.appended(v)
		}
	case "builder":
		if o.builder = true; first != nil && first.kind != aNumber {
			o.items = []*value{f.built(first)}
		}
	case "copy":
		if other := f.only(first); other != nil && other.isList() || first != nil && first.kind != aNumber && other == nil {
			o = f.extended(a.at, o, first)
		} else if other != nil {
			o = other.clone()
		}
	case "range":
		if count, ok := orUnknown(first).index(); !ok || len(a.args) > 1 {
			return unknown
		} else if count > 0 {
			o.items, o.rest = []*value{numberValue(0)}, unknown
		}
	case "zip":
		var row object
		for _, v := range a.from(0) {
			row.shape, row.items = aList, append(row.items, f.element(a.at, v, "iterated"))
		}
		return f.collection(a, f.allocate(site{at: a.at, n: 10}, &row))
	case "map":
		o = f.mapOf(a)
	case "error":
		return &value{constant: constant{kind: aTruth}, flows: f.part(f.argumentFlows(a.call), f.callHash(a.call))}
	case "exit":
		f.fail()
		return unknown
	case "temp-dir":
		return textValue("/tmp")
	case "route":
		if fixed := f.state.heap[globals].get(routeField); fixed != nil {
			return fixed
		}
		return holding(f.source(a.at.Line, spelled(a.call), f.callHash(a.call), 0))
	default:
		return nil
	}
	return f.allocate(site{at: a.at}, o)
}

// mapOf makes a map from keywords, other maps, or keys and values in turn.
func (f *frame) mapOf(a *action) *object {
	o, values := &object{}, a.from(0)
	for len(values) > 0 {
		if len(values) > 1 && values[0].kind == aText {
			o, values = f.withEntry(o, values[0], values[1]), values[1:]
		} else if pairs := f.only(values[0]); pairs != nil && pairs.isList() && pairs.rest == nil {
			for _, pair := range pairs.items {
				o = f.withEntry(o, f.index(a.at, pair, numberValue(0)), f.index(a.at, pair, numberValue(1)))
			}
		} else if values[0].kind != aNumber {
			o = f.extended(a.at, o, values[0])
		}
		values = values[1:]
	}
	for _, arg := range a.operands {
		if arg.keyword != "" {
			o = o.with(field{name: arg.keyword, value: arg.value})
		}
	}
	return o
}

// read performs the actions that leave a container as it is.
func (f *frame) read(a *action) *value {
	v := a.arg(0)
	switch a.does {
	case "get":
		if a.arg(1) == nil {
			return f.element(a.at, v, "")
		}
		return f.get(a, v, a.arg(1), cmp.Or(a.arg(2), a.named("default").value))
	case "section-get":
		return f.get(a, v, f.concat(orUnknown(a.arg(1)), textValue(" "), orUnknown(a.arg(2))), a.named("fallback").value)
	case "first":
		return f.index(a.at, v, numberValue(0))
	case "last":
		return f.index(a.at, v, numberValue(-1))
	case "element":
		return f.element(a.at, v, "")
	case "keys":
		return f.collection(a, f.element(a.at, v, "key"))
	case "values":
		return f.collection(a, f.element(a.at, v, ""))
	case "entries":
		key, element := f.element(a.at, v, "key"), f.element(a.at, v, "")
		return f.collection(a, f.allocate(site{at: a.at, n: 10}, &object{shape: aList, items: []*value{key, element}}))
	}
	return nil
}

func (f *frame) collection(a *action, element *value) *value {
	if element == unknown {
		return unknown
	}
	return f.allocate(site{at: a.at}, &object{shape: aList, rest: element})
}

func (f *frame) get(a *action, v, key, fallback *value) *value {
	found := f.lookUp(a.at, v, key)
	if o := f.only(v); o != nil && key.exact() && found != nil {
		if entry := o.field(key.String()); entry != nil && !entry.maybe {
			return found
		}
	}
	if fallback != nil && len(fallback.flows) > 0 { // table.get(c, c) gives c only if the table lacks it
		missing := f.isNoneOf(key, f.listed(v))
		fallback = fallback.withFlows(mapFlows(fallback.flows, func(in flow) flow {
			in.marks |= marksFor(missing, in.id)
			return in
		}))
	}
	return orUnknown(join(found, fallback))
}

// change performs the actions that write to a container.
func (f *frame) change(a *action) *value {
	v := a.arg(0)
	switch a.does {
	case "append", "extend", "prepend":
		return f.grow(a, func(o *object) *object { return f.added(a, o) })
	case "appended":
		o := f.extended(a.at, &object{shape: aList}, v)
		return f.allocate(site{at: a.at}, f.added(a, o))
	case "insert":
		return f.grow(a, func(o *object) *object { return inserted(o, orUnknown(a.arg(1)), orUnknown(a.arg(2))) })
	case "put", "section-put":
		key, last := a.arg(1), a.arg(len(a.operands)-1)
		if key == nil || last == nil {
			return nil
		}
		if a.does == "section-put" {
			key = f.concat(key, textValue(" "), orUnknown(a.arg(2)))
		}
		f.put(a.operands[0].place, v, key, last)
		return v
	case "put-new":
		key, fresh := orUnknown(a.arg(1)), orUnknown(a.arg(2))
		kept := f.get(a, v, key, fresh)
		f.put(a.operands[0].place, v, key, kept)
		return kept
	case "next":
		return f.allocate(site{at: a.at, n: 10}, &object{open: true, fields: []field{{name: "value", value: f.take(a.at, v, numberValue(0))}}})
	case "reverse":
		f.update(v, reversed)
		return v
	case "pop", "remove":
		key := cmp.Or(a.arg(1), numberValue(-1))
		if key.kind != aNumber && f.gather(v, listOnly) != nil {
			return f.discard(v, key)
		}
		return join(f.take(a.at, v, key), a.positional(1))
	case "shift":
		return f.take(a.at, v, numberValue(0))
	case "discard":
		return f.discard(v, orUnknown(a.arg(1)))
	case "clear":
		f.update(v, func(o *object) *object { return &object{shape: o.shape, class: o.class, builder: o.builder} })
		return v
	case "shuffle":
		if !v.hasObjects() {
			return nil
		}
		f.update(v, func(o *object) *object {
			if flows := f.argumentFlows(a.call); len(flows) > 0 {
				return o.shuffled().appended(holding(flows))
			}
			return o.shuffled()
		})
		return v
	}
	return nil
}

// grow adds to a container. One that is not known gets identity once it is given input.
func (f *frame) grow(a *action, change func(*object) *object) *value {
	v := a.arg(0)
	if len(f.argumentFlows(a.call)) > 0 {
		v = f.materialise(a.operands[0].place, v, aList)
	}
	f.update(v, change)
	if !v.hasObjects() {
		return nil
	}
	return v
}

func (f *frame) added(a *action, o *object) *object {
	for i, arg := range a.operands[1:] {
		switch v := arg.value; {
		case v == nil:
		case arg.keyword != "":
			o = o.with(field{name: arg.keyword, value: v})
		case a.does == "extend":
			o = f.extended(a.at, o, v)
		case a.does == "prepend":
			o = inserted(o, numberValue(float64(i)), v)
		case v == a.spread:
			o = o.clone()
			o.rest = join(o.rest, v)
		case o.builder:
			o = o.appended(f.built(v))
		default:
			o = o.appended(v)
		}
	}
	return o
}

func reversed(o *object) *object {
	if o.rest != nil || o.builder {
		return o.shuffled()
	}
	o = o.clone()
	o.items = slices.Clone(o.items)
	slices.Reverse(o.items)
	return o
}

func inserted(o *object, at, v *value) *object {
	i, placed := o.position(at)
	if !placed || i > len(o.items) || !o.isList() || o.builder || len(o.items) >= maxItems {
		o = o.shuffled().clone()
		o.rest = join(o.rest, v)
		return o
	}
	o = o.clone()
	o.items = slices.Insert(slices.Clone(o.items), i, v)
	return o
}

// discard removes an item by its value.
func (f *frame) discard(list, item *value) *value {
	f.update(list, func(o *object) *object {
		i := slices.IndexFunc(o.items, func(v *value) bool { return v == item || item.exact() && v.constant == item.constant })
		if i < 0 {
			return o.shuffled()
		}
		o = o.clone()
		o.items = slices.Delete(slices.Clone(o.items), i, i+1)
		return o
	})
	return unknown
}
