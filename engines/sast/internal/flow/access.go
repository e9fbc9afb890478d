package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// member evaluates v.name.
func (f *frame) member(at *ir.Expr, v *value, name string) *value {
	var result *value
	for _, r := range v.refs {
		if r.isObject() {
			result = join(result, f.readField(at, r, name))
		} else {
			result = join(result, f.symbolMember(at, f.symbols[^r], name))
		}
	}
	node := f.libraryMember(v, name)
	if node == nil && result != nil {
		return join(result, nilIfClean(holding(f.part(v.flows, hashOf(0, name)))))
	}
	if name == "default" && v.api != nil {
		return v // a library's default export
	}
	if node == nil {
		node = f.module.library.Any.Member(name)
		if node == nil || !slices.ContainsFunc(node.APIs, isAttribute) {
			return f.plainMember(v, name)
		}
	}
	if result != nil && (result.hasObjects() || result.exact()) {
		return result
	}
	return join(f.attribute(at, v, name, node), result)
}

func isAttribute(api *model.API) bool { return api.Read || api.Source }

// plainMember is a member of which neither the project nor a model knows.
func (f *frame) plainMember(v *value, name string) *value {
	if len(v.flows) > 0 {
		return holding(f.part(v.flows, hashOf(0, name)))
	}
	if v.api == nil {
		return unknown
	}
	return &value{constant: constant{kind: aName, text: name}, api: f.module.library.Foreign}
}

// attribute reads a member that has a model.
func (f *frame) attribute(at *ir.Expr, of *value, name string, node *model.Node) *value {
	if slices.ContainsFunc(node.APIs, isAttribute) {
		return f.library(&call{at: at, name: name, receiver: of, read: true}, node)
	}
	v := &value{api: node, flows: f.part(of.flows, hashOf(0, name))}
	if len(v.flows) == 0 {
		v.constant = constant{kind: aName, text: name}
	}
	return v
}

// libraryMember returns the model of a member of v's own type, or of a base of its class.
func (f *frame) libraryMember(v *value, name string) *model.Node {
	if node := v.api.Member(name); node != nil {
		return node
	}
	for _, r := range v.refs {
		if o := f.state.heap.at(r); o != nil && o.class != nil {
			if node := f.libraryMethod(f.lineage(o.class), name); node != nil {
				return node
			}
		}
	}
	return nil
}

// readField returns a field of one object, or nil if nothing is known of it.
func (f *frame) readField(at *ir.Expr, r ref, name string) *value {
	o := f.state.heap.at(r)
	if o == nil {
		return nil
	}
	own := o.field(name)
	if own != nil && f.isGetter(own.value) {
		return f.callValue(&call{at: at, name: name, receiver: refValue(r)}, own.value)
	}
	if own != nil && (!own.maybe || !o.open && o.rest == nil) {
		return own.value
	}
	var v *value
	if o.rest != nil && o.open {
		v = nilIfClean(holding(f.part(f.flowsIn(o.rest), hashOf(0, name))))
	} else if o.rest != nil && !o.isList() {
		v = o.rest.doubted()
	}
	if o.class != nil {
		v = f.classField(at, r, name, v)
	}
	if own != nil {
		return join(own.value, v)
	}
	return v
}

func (f *frame) isGetter(v *value) bool {
	if len(v.refs) == 1 && !v.refs[0].isObject() {
		fn := f.symbols[^v.refs[0]].fn
		return fn != nil && fn.Kind == ir.Getter
	}
	o := f.only(v)
	return o != nil && o.fn != nil && o.fn.Kind == ir.Getter
}

// special calls a method that stands for an operator, if v's class has it. Otherwise it returns nil.
func (f *frame) special(at *ir.Expr, v *value, name string, args ...*value) *value {
	o := f.only(v)
	if o == nil || o.class == nil {
		return nil
	}
	found := methodsOf(f.lineage(o.class).classes, name)
	if found == nil {
		return nil
	}
	c := &call{at: at, name: name}
	for _, arg := range args {
		c.args = append(c.args, argument{value: arg})
	}
	return f.invoke(c, f.bound(found[0], v))
}

// filled is true if v certainly has an element. It is never false: unseen code may add one.
func (f *frame) filled(v *value) *value {
	if o := f.only(v); o != nil && len(o.items) > 0 && !o.builder && len(v.flows) == 0 {
		return boolValue(true)
	}
	return unknown
}

// index evaluates v[key].
func (f *frame) index(at *ir.Expr, v, key *value) *value {
	return orUnknown(f.lookUp(at, v, key))
}

// lookUp is index, but nil if v certainly lacks the key.
func (f *frame) lookUp(at *ir.Expr, v, key *value) *value {
	if i, ok := key.index(); ok && v.kind == aText {
		return f.slice(at, v, key, numberValue(float64(i+1)))
	}
	if key.kind == aText && (f.module.file.Language == ir.JavaScript && v.api != nil || !v.hasObjects() && len(v.refs) > 0) {
		return f.member(at, v, key.text)
	}
	if node := v.api.Member("[]"); node != nil {
		return f.library(&call{at: at, name: "[]", receiver: v, args: []argument{{value: key}}}, node)
	}
	if item := f.special(at, v, "__getitem__", key); item != nil {
		return item
	}
	var result *value
	for _, r := range v.refs {
		switch o := f.state.heap.at(r); {
		case o == nil:
		case key.exact() && !o.isList():
			result = join(result, f.readField(at, r, key.String()))
		default:
			result = join(result, o.at(key))
		}
	}
	if piece := f.part(v.flows, keyHash(at, key)); len(piece) > 0 {
		if key.kind != aText { // as in a loop over a text
			piece = marked(piece, model.Character, 0)
		}
		result = join(result, holding(piece))
	}
	if o := f.only(v); o == nil || o.open {
		result = orUnknown(result)
	}
	return f.found(result, v, key)
}

// found lets the result of a look-up say that the key is one of a clean table's.
func (f *frame) found(result, table, key *value) *value {
	if len(key.flows) == 0 || len(f.flowsIn(table)) > 0 {
		return result
	}
	result = orUnknown(result).doubted().clone()
	result.proof = &proof{ifTrue: factsOf(key.flows, model.Safe, 0)}
	return result
}

// keyHash is the same for the same constant, and otherwise only at the same place.
func keyHash(at *ir.Expr, key *value) uint32 {
	if key.exact() {
		return hashOf(0, key.String())
	}
	return hashOf(uint32(at.Line), "")
}

// each is the element that a comprehension or a predicate is given. It stands for all of
// them, wherever it is taken.
const each = "each"

// element returns any element, or any key, of v: see [ir.Element].
func (f *frame) element(at *ir.Expr, v *value, which string) *value {
	result := f.gather(v, func(o *object) *value {
		switch {
		case o.isList() && which == "key":
			return unknown
		case !o.isList() && which != "" && o.open:
			return join(o.key(), o.rest)
		case !o.isList() && which != "":
			return o.key()
		}
		return o.element()
	})
	if len(v.flows) > 0 {
		seed := uint32(0)
		if at != nil && which != each {
			seed = uint32(at.Line)
		}
		result = join(result, holding(marked(f.part(v.flows, hashOf(seed, which)), model.Character, 0)))
	}
	return orUnknown(result).doubted()
}

// store evaluates target = v, where target is a field or an index of the value of.
func (f *frame) store(target *ir.Expr, of, key, v *value) {
	if node := of.api.Member("[]="); node != nil {
		f.applicable(&call{at: target, name: target.Args[0].Name, receiver: of, args: []argument{{value: key}, {value: v}}}, node)
	}
	if target.Op == ir.Index && f.special(target, of, "__setitem__", key, v) != nil ||
		target.Op == ir.Field && of.hasObjects() && f.special(target, of, key.text+"=", v) != nil {
		return
	}
	if key.kind == aText {
		v = f.setting(target, of, key.text, v)
		for _, r := range of.refs {
			if !r.isObject() {
				f.setGlobal(f.symbolGlobal(f.symbols[^r], key.text), v)
			}
		}
	}
	f.put(target.Args[0], of, key, v)
}

// put stores into the value at a place.
func (f *frame) put(place *ir.Expr, of, key, v *value) {
	if len(of.refs) == 0 && (len(f.flowsIn(v)) > 0 || len(key.flows) > 0 || place != nil && place.Op == ir.Local) {
		of = f.materialise(place, of, aRecord)
	}
	f.update(of, func(o *object) *object { return f.withEntry(o, key, v) })
}

func (f *frame) withEntry(o *object, key, v *value) *object {
	o = o.stored(key, v)
	o.keys = join(o.keys, nilIfClean(key))
	return o
}

// setting applies the model of an assignment to a member, and returns the value to store.
func (f *frame) setting(at *ir.Expr, of *value, name string, v *value) *value {
	if !f.module.library.Assigned[name] {
		return v
	}
	node := f.libraryMember(of, name+"=")
	if node == nil {
		node = f.module.library.Any.Member(name + "=")
	}
	if node == nil {
		return v
	}
	result := f.library(&call{at: at, name: name, receiver: of, args: []argument{{value: v}}}, node)
	if slices.ContainsFunc(node.APIs, func(api *model.API) bool { return api.Adds != 0 }) {
		return result
	}
	return v
}

// take removes v[key] and returns it.
func (f *frame) take(at *ir.Expr, v, key *value) *value {
	taken := f.index(at, v, key)
	f.update(v, func(o *object) *object {
		i, placed := o.position(key)
		switch {
		case o.isList() && placed && i < len(o.items):
			o = o.clone()
			o.items = slices.Delete(slices.Clone(o.items), i, i+1)
			return o
		case o.isList():
			return o.shuffled()
		case key.exact():
			return o.without(key.String())
		}
		return o
	})
	return taken
}

// extended returns o with the items or the entries of v added.
func (f *frame) extended(at *ir.Expr, o *object, v *value) *object {
	other := f.only(v)
	if other == nil || len(v.flows) > 0 || other.isList() != o.isList() {
		o = o.clone()
		o.rest, o.open = join(o.rest, f.element(at, v, "")), o.open || !o.isList()
		return o
	}
	for _, item := range other.items {
		o = o.appended(item)
	}
	for _, entry := range other.fields {
		o = o.with(entry)
	}
	o = o.clone()
	o.rest, o.keys, o.open = join(o.rest, other.rest), join(o.keys, other.keys), o.open || other.open
	return o
}
