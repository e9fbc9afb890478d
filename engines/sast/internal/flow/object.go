package flow

import (
	"slices"
	"strconv"
)

// ref is an index into a frame's heap, or if negative the complement of one into the symbols.
type ref int32

func (r ref) isObject() bool { return r >= 0 }

// object is something with identity. Like a value it never changes: a write makes a new one.
type object struct {
	shape   shape
	class   *class
	fn      *function
	exact   bool // its class is no subclass
	builder bool // it is a list of the parts of a text
	open    bool // it has fields that are not known here

	fields []field
	items  []*value // at the positions from 0
	rest   *value   // at any position after those, or under keys that are not known
	keys   *value   // those keys
}

type shape uint8

const (
	aRecord  shape = iota // an instance or a map
	aList                 // or a set
	aResults              // of a Go function
	aClosure
	aClass    // one that can see variables
	aScope    // the variables of a function that its inner functions use
	aBox      // a variable whose address was taken, in rest
	aBound    // the function in rest, with its first arguments in items
	aResolver // a function that keeps its argument, in rest
)

type field struct {
	name  string
	value *value
	// borrowed: it was only read, from what all instances of the class or all users of the
	// global share. maybe: it was written on some paths only.
	borrowed, maybe bool
}

// The fields of closures and scopes.
const (
	scopeField    = "<scope>"
	receiverField = "<this>"
)

const maxFields, maxItems = 96, 48

func (o *object) clone() *object {
	c := *o
	return &c
}

func (o *object) isList() bool { return o.shape == aList || o.shape == aResults }

func (o *object) field(name string) *field {
	for i := range o.fields {
		if o.fields[i].name == name {
			return &o.fields[i]
		}
	}
	return nil
}

func (o *object) get(name string) *value {
	if f := o.field(name); f != nil {
		return f.value
	}
	return nil
}

// with returns o with a field set. The globals' object, which is a scope, has no limit.
func (o *object) with(f field) *object {
	o = o.clone()
	switch i := slices.IndexFunc(o.fields, func(old field) bool { return old.name == f.name }); {
	case i >= 0:
		o.fields = slices.Clone(o.fields)
		o.fields[i] = f
	case len(o.fields) < maxFields || o.shape == aScope:
		o.fields = append(slices.Clip(o.fields), f)
	default:
		o.rest = join(o.rest, f.value)
	}
	return o
}

func (o *object) without(name string) *object {
	o = o.clone()
	o.fields = slices.DeleteFunc(slices.Clone(o.fields), func(f field) bool { return f.name == name })
	return o
}

// element returns any of the values in o.
func (o *object) element() *value {
	v := o.rest
	for _, item := range o.items {
		v = join(v, item)
	}
	for _, f := range o.fields {
		if !o.isList() {
			v = join(v, f.value)
		}
	}
	if v != nil && o.open {
		return v.doubted()
	}
	return v
}

// key returns any of its keys.
func (o *object) key() *value {
	if o.keys == nil {
		return unknown
	}
	return o.keys.doubted()
}

// position returns where an index is among the items, counting a negative one from the end.
func (o *object) position(index *value) (int, bool) {
	i, ok := index.index()
	if i < 0 && o.rest == nil {
		i += len(o.items)
	}
	return i, ok && i >= 0
}

func (o *object) appended(v *value) *object {
	o = o.clone()
	if o.rest != nil || len(o.items) >= maxItems || !o.isList() {
		o.rest = join(o.rest, v)
	} else {
		o.items = append(slices.Clip(o.items), v)
	}
	return o
}

// shuffled forgets the positions.
func (o *object) shuffled() *object {
	if len(o.items) == 0 {
		return o
	}
	rest := o.element()
	o = o.clone()
	o.items, o.rest = nil, rest
	return o
}

// stored returns o after o[key] = v.
func (o *object) stored(key, v *value) *object {
	i, placed := o.position(key)
	switch {
	case o.isList() && placed && i < maxItems && (i < len(o.items) || o.rest == nil):
		o = o.clone()
		o.items = slices.Clone(o.items)
		for len(o.items) <= i {
			o.items = append(o.items, unknown)
		}
		o.items[i] = v
		return o
	case key.exact() && (!o.isList() || key.kind == aText):
		return o.with(field{name: key.String(), value: v})
	}
	o = o.mapValues(func(old *value) *value { return join(old, v) }).clone()
	o.rest = join(o.rest, v)
	return o
}

// at returns o[key] as far as o itself knows it, or nil.
func (o *object) at(key *value) *value {
	if i, placed := o.position(key); o.isList() && placed {
		if i < len(o.items) {
			return o.items[i]
		}
		return o.rest
	}
	if !key.exact() || o.isList() && key.kind == aNumber {
		return o.element()
	}
	return o.get(key.String())
}

// keyNamed is the key that a field's name spells.
func keyNamed(name string) *value {
	if i, err := strconv.Atoi(name); err == nil {
		return numberValue(float64(i))
	}
	return textValue(name)
}

// each visits the values in o.
func (o *object) each(visit func(*value)) {
	o.mapValues(func(v *value) *value { visit(v); return v })
}

// mapValues changes the values in o. It returns o itself, which may be nil, if none changed.
func (o *object) mapValues(change func(*value) *value) *object {
	if o == nil {
		return nil
	}
	out := o
	own := func() {
		if out == o {
			out = o.clone()
			out.fields, out.items = slices.Clone(o.fields), slices.Clone(o.items)
		}
	}
	for i, f := range o.fields {
		if v := change(f.value); v != f.value {
			own()
			out.fields[i].value = v
		}
	}
	for i, item := range o.items {
		if v := change(item); v != item {
			own()
			out.items[i] = v
		}
	}
	if o.rest != nil {
		if v := change(o.rest); v != o.rest {
			own()
			out.rest = v
		}
	}
	if o.keys != nil {
		if v := change(o.keys); v != o.keys {
			own()
			out.keys = v
		}
	}
	return out
}

// joinObjects is [join] for two states of one object.
func joinObjects(a, b *object) *object {
	switch {
	case a == b || b == nil:
		return a
	case a == nil:
		return b
	}
	j := *a
	j.open, j.exact = a.open || b.open, a.exact && b.exact && a.class == b.class
	j.rest, j.keys, j.fields = join(a.rest, b.rest), join(a.keys, b.keys), joinFields(a, b)
	common := min(len(a.items), len(b.items))
	j.items = slices.Clone(a.items[:common])
	for i := range common {
		j.items[i] = join(a.items[i], b.items[i])
	}
	for _, tail := range [][]*value{a.items[common:], b.items[common:]} {
		for _, v := range tail {
			j.rest = join(j.rest, v)
		}
	}
	if j.open == a.open && j.exact == a.exact && j.rest == a.rest && j.keys == a.keys && slices.Equal(j.items, a.items) && slices.Equal(j.fields, a.fields) {
		return a
	}
	return j.clone()
}

func joinFields(a, b *object) []field {
	fields, matched := slices.Clone(a.fields), 0
	for i := range fields {
		f := &fields[i]
		var other *field
		if i < len(b.fields) && b.fields[i].name == f.name {
			other = &b.fields[i]
		} else if other = b.field(f.name); other == nil {
			*f = f.uncertain()
			continue
		}
		matched++
		f.value, f.maybe, f.borrowed = join(f.value, other.value), f.maybe || other.maybe || f.borrowed != other.borrowed, f.borrowed && other.borrowed
	}
	for i := 0; matched < len(b.fields) && i < len(b.fields); i++ {
		if a.field(b.fields[i].name) == nil {
			fields = append(fields, b.fields[i].uncertain())
		}
	}
	return fields
}

func (f field) uncertain() field {
	if !f.borrowed {
		f.value, f.maybe = f.value.doubted(), true
	}
	return f
}
