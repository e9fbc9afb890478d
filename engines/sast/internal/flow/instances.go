package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
)

// This file makes instances, and finds what they have from their class.

// classField returns a member that the object at r has from its class, joined with v.
func (f *frame) classField(at *ir.Expr, r ref, name string, v *value) *value {
	o := f.state.heap.at(r)
	owner, declared := f.declaring(o.class, name)
	if found := methodsOf(f.lineage(o.class).classes, name); found != nil && owner == nil {
		if found[0].Kind == ir.Getter {
			return f.invoke(&call{at: at, name: name}, target{fn: found[0], self: refValue(r)})
		}
		return f.allocate(site{at: at, n: 3}, &object{shape: aClosure, fn: found[0], fields: []field{{name: receiverField, value: refValue(r)}}})
	}
	if embedded := f.promoted(at, o, name); embedded != nil {
		return join(v, embedded)
	}
	var own *value
	if o.open {
		own = f.startingField(at, o.class, name)
	}
	if g := f.staticField(o.class, name); g != nil && own == nil {
		own = f.readGlobal(at, g)
	}
	if own != nil && (!o.exact && len(o.class.heirs) > 0 || o.open && f.mayChange(o.class, name)) {
		own = own.doubted()
	}
	if v = join(v, own); o.open {
		v = f.withShared(orUnknown(v), f.cellOf(o.class, name))
	}
	if declared != nil {
		v = f.cast(site{at: at, n: 4}, orUnknown(v), f.in(owner.module, owner.Class, declared))
	}
	if v != nil && v.hasObjects() && o.field(name) == nil {
		f.state.setObject(r, f.state.heap.at(r).with(field{name: name, value: v, borrowed: true}))
	}
	return v
}

// promoted returns a field of a struct that is embedded in o, or nil.
func (f *frame) promoted(at *ir.Expr, o *object, name string) *value {
	if _, own := o.class.Fields[name]; own || o.class.File.Language != ir.Go {
		return nil
	}
	for _, base := range o.class.bases {
		if inner := f.only(o.get(base.Name)); inner != nil && inner.class == base && !slices.Contains(f.lineage(base).classes, o.class) {
			return f.readField(at, o.get(base.Name).refs[0], name)
		}
	}
	return nil
}

func (a *analysis) mayChange(c *class, name string) bool {
	return a.written[name] || slices.ContainsFunc(a.lineage(c).classes, func(base *class) bool { return base.File.OwnWrites[name] })
}

// cellOf returns the cell of a field, which a class shares with its first base.
func (a *analysis) cellOf(c *class, name string) *cell {
	if owner, _ := a.declaring(c, name); owner != nil {
		c = owner
	} else if len(c.bases) > 0 && len(c.bases[0].heirs) == 1 {
		c = c.bases[0]
	}
	if c.cells[name] == nil {
		if c.cells == nil {
			c.cells = map[string]*cell{}
		}
		c.cells[name] = &cell{}
	}
	return c.cells[name]
}

// startingField returns what a constructor leaves in a field, or nil.
func (f *frame) startingField(at *ir.Expr, c *class, name string) *value {
	if c.fresh == nil && !c.resolving && f.linked && f.depth < maxDepth {
		f.initialising(func() {
			init := f.function(c.File.Init)
			maker := f.newFrame(init, newBudget(init))
			c.resolving = true
			made := maker.construct(&call{at: &ir.Expr{}, name: c.Name, spread: unknown}, c, nil)
			c.resolving, c.fresh, c.instance = false, maker.state.heap, made.refs[0]
		})
	}
	if c.fresh == nil {
		f.provisional = true
		return nil
	}
	t := transfer{to: f, from: c.fresh, at: site{at: at, n: 5}, adopt: without(notRemote)}
	if v := t.value(c.fresh[c.instance].get(name), 0); v != nil {
		return v.doubtedIfNull()
	}
	return nil
}

// classValue evaluates the definition of a class. One that can see variables is an object,
// whose fields are its methods as closures.
func (f *frame) classValue(e *ir.Expr) *value {
	c := f.module.classes[e.Index]
	if len(c.Methods) == 0 || c.Methods[0].Parent == nil || f.detached {
		return c.value
	}
	o := &object{shape: aClass, class: c}
	for _, m := range c.Methods {
		o = o.with(field{name: m.Name, value: f.closure(e, m)})
	}
	return f.allocate(site{at: e}, o)
}

// construct makes an instance. Local is the object of a class that can see variables, or nil.
func (f *frame) construct(c *call, of *class, local *object) *value {
	o := &object{class: of, exact: true}
	if local != nil {
		o.fields = local.fields
	}
	if of.Outer != nil && of.File.Language == ir.Java && f.fn.Receiver >= 0 && f.class != of.Class && !f.detached {
		o = o.with(field{name: ir.OuterField, value: f.local(&ir.Expr{Index: f.fn.Receiver, Name: "this"})})
	}
	family := f.lineage(of).classes
	constructors := methodsOf(family, ir.Constructor)
	if constructors == nil {
		o = f.withArguments(o, c)
	}
	self := f.allocate(site{at: c.at, class: of}, o)
	if !self.hasObjects() {
		return f.unmodelled(c)
	}
	for _, base := range slices.Backward(family) {
		for _, fn := range base.methods[ir.FieldsMethod] {
			f.invoke(&call{at: c.at, name: c.name}, f.bound(fn, self))
		}
	}
	var targets []target
	for _, fn := range overloadsFor(c, constructors) {
		targets = append(targets, f.bound(fn, self))
	}
	if targets != nil {
		f.dispatch(c, targets)
	}
	return self
}

// withArguments fills an object of a class that has no constructor of its own.
func (f *frame) withArguments(o *object, c *call) *object {
	for i, arg := range c.args {
		switch {
		case arg.keyword != "":
			o = o.with(field{name: arg.keyword, value: arg.value})
		case i < len(o.class.Order):
			o = o.with(field{name: o.class.Order[i], value: arg.value})
		case len(f.flowsIn(arg.value)) > 0:
			o = o.appended(holding(f.flowsIn(arg.value)))
			o.open = true
		}
	}
	if c.spread != nil {
		o = o.appended(c.spread)
		o.open = true
	}
	return o
}

// bound is a method on its receiver.
func (f *frame) bound(fn *function, self *value) target {
	t := target{fn: fn, self: self}
	if o := f.only(self); o != nil && fn.Parent != nil {
		if closure := f.only(o.get(fn.Name)); closure != nil {
			t.scope = closure.get(scopeField)
		}
	}
	return t
}

// holder finds whose member a bare name in Java is: an instance, or a class for a static one.
func (f *frame) holder(e *ir.Expr, has func(*class) bool) *value {
	var self *value
	if len(e.Args) > 0 {
		self = f.eval(e.Args[0])
	}
	c := f.classes[f.class]
	if self != nil && f.classIn(self) != nil {
		c, self = f.classIn(self), nil
	}
	for ; c != nil; c = f.classes[c.Outer] {
		if has(c) {
			if self == nil {
				return c.value
			}
			return f.cast(site{at: e, n: 6}, self, c.value)
		}
		if self != nil {
			self = orUnknown(f.gather(self, func(o *object) *value { return o.get(ir.OuterField) }))
		}
	}
	return nil
}

func (f *frame) fieldHolder(e *ir.Expr) *value {
	var static *class
	of := f.holder(e, func(c *class) bool {
		if f.staticField(c, e.Name) != nil {
			static = c
		}
		owner, _ := f.declaring(c, e.Name)
		return owner != nil || static != nil
	})
	if static != nil {
		return static.value
	}
	return of
}

func (f *frame) bareName(e *ir.Expr) *value {
	if of := f.fieldHolder(e); of != nil {
		return f.member(e, of, e.Name)
	}
	return f.topLevel(e, e.Name)
}

func (f *frame) setBareName(e *ir.Expr, v *value) {
	of := f.fieldHolder(e)
	if of == nil {
		f.setGlobal(f.globalIn(f.module, e.Name), v)
	} else if c := f.classIn(of); c != nil {
		f.setGlobal(f.staticField(c, e.Name), v)
	} else {
		f.put(nil, of, textValue(e.Name), v)
	}
}
