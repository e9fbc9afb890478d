package flow

import "glovebox/engines/sast/internal/ir"

// omitted is the value of a parameter for which no argument was given.
var omitted = &value{}

// scopeOf returns the object that holds a captured variable, and that variable.
func (f *frame) scopeOf(e *ir.Expr) (*value, *ir.Var) {
	fn, scope := f.fn.Func, f.scope
	for depth := range e.Depth {
		if fn = fn.Parent; depth == 0 {
			scope = f.outer
		} else {
			scope = f.gather(orUnknown(scope), func(o *object) *value { return o.get(scopeField) })
		}
	}
	return orUnknown(scope), &fn.Vars[e.Index]
}

// local returns a variable as it is stored, which may be in a box.
func (f *frame) local(e *ir.Expr) *value {
	if f.detached {
		return unknown
	}
	if e.Depth == 0 && !f.fn.Vars[e.Index].Captured {
		return orUnknown(f.state.vars[e.Index])
	}
	scope, variable := f.scopeOf(e)
	v := f.gather(scope, func(o *object) *value { return o.get(e.Name) })
	switch {
	case v == nil && variable.Type != nil:
		return f.cast(site{at: e}, unknown, f.in(f.module, f.class, variable.Type))
	case v == nil:
		return unknown
	case variable.Rebound:
		return v.doubted()
	}
	return v
}

func (f *frame) setLocal(e *ir.Expr, v *value) {
	if e.Depth == 0 && !f.fn.Vars[e.Index].Captured {
		f.state.setVar(e.Index, v)
		return
	}
	scope, _ := f.scopeOf(e)
	f.update(scope, func(o *object) *object { return o.with(field{name: e.Name, value: v}) })
}

func (f *frame) isBox(v *value) bool {
	o := f.only(v)
	return o != nil && o.shape == aBox
}

// unboxed reads through a pointer to a variable.
func (f *frame) unboxed(v *value) *value {
	if f.module.file.Language != ir.Go || len(v.refs) == 0 {
		return v
	}
	content := f.gather(v, func(o *object) *value {
		if o.shape != aBox {
			return nil
		}
		return o.rest
	})
	if content == nil {
		return v
	}
	return join(content, nilIfClean(v))
}

// address evaluates &x. An object is its own address; any other variable moves into a box.
func (f *frame) address(e *ir.Expr) *value {
	target := e.Args[0]
	if target.Op == ir.Field && !f.reread(target).hasObjects() {
		box := f.allocate(site{at: e}, &object{shape: aBox, rest: f.eval(target)})
		f.update(f.reread(target.Args[0]), func(o *object) *object { return o.with(field{name: target.Name, value: box}) })
		return box
	}
	if target.Op != ir.Local {
		return f.eval(target).pointer()
	}
	v := f.local(target)
	if !v.hasObjects() {
		v = f.allocate(site{at: e}, &object{shape: aBox, rest: v})
		f.setLocal(target, v)
	}
	return v.pointer()
}

func (v *value) pointer() *value {
	if v.kind == aStruct {
		v = v.clone()
		v.kind = anything
	}
	return v
}

func (f *frame) dereference(pointer *value) *value {
	v := f.unboxed(pointer)
	if o := f.only(v); o != nil && o.class != nil {
		v = v.clone()
		v.kind = aStruct
	}
	return v
}

// passed evaluates what is assigned or given as an argument. A struct is copied.
func (f *frame) passed(e *ir.Expr) *value {
	var v *value
	if e.Op == ir.Local {
		v = f.pointerOrValue(e)
	} else {
		v = f.eval(e)
	}
	if o := f.only(v); o != nil && v.kind == aStruct && e.Op != ir.New && e.Op != ir.Call {
		return f.dereference(f.allocate(site{at: e, n: 11}, o))
	}
	return v
}

func (f *frame) assignment(e *ir.Expr) *value {
	target := e.Args[0]
	if target.Op == ir.TopLevel && f.fn.Func == f.module.file.Init && e.Args[1].Op != ir.Regex {
		if g := f.module.file.Globals[target.Name]; g != nil && g.Fixed != nil {
			return f.fixedAssignment(e)
		}
	}
	v := f.passed(e.Args[1])
	if len(v.flows) > 0 && target.Name != "" {
		v = v.withFlows(f.noted(v.flows, e.Line, assignedTo, target.Name))
	}
	if v.kind == aBool {
		v = f.vouching(v)
	}
	f.assign(target, v)
	return v
}

// fixedAssignment stores nothing, since the global is looked up by its definition.
func (f *frame) fixedAssignment(e *ir.Expr) *value {
	if e.Args[1].Op == ir.Bool {
		f.setting(e, unknown, e.Args[0].Name, f.eval(e.Args[1]))
	}
	return unknown
}

// pointerOrValue evaluates a variable that is passed on. One that points to a box stays so,
// while the boxed variable itself gives its content.
func (f *frame) pointerOrValue(e *ir.Expr) *value {
	v := f.local(e)
	for at, r := range f.sites {
		if !f.isBox(v) {
			break
		}
		if r == v.refs[0] && at.at != nil && at.at.Op == ir.Address && at.at.Args[0].Name == e.Name {
			return f.unboxed(v)
		}
	}
	return v
}

func (f *frame) assign(target *ir.Expr, v *value) {
	switch target.Op {
	case ir.Local:
		if old := f.local(target); f.isBox(old) && !f.isBox(v) {
			f.fill(old, v)
		} else {
			f.setLocal(target, v)
		}
	case ir.TopLevel:
		f.setGlobal(f.globalIn(f.module, target.Name), v)
	case ir.Member:
		f.setBareName(target, v)
	case ir.Field:
		f.store(target, f.eval(target.Args[0]), textValue(target.Name), v)
	case ir.Index:
		f.store(target, f.eval(target.Args[0]), f.eval(target.Args[1]), v)
	case ir.Deref:
		if pointer := target.Args[0]; pointer.Op == ir.Local && f.local(pointer).hasObjects() {
			f.fill(f.local(pointer), v)
		} else {
			f.assign(pointer, v)
		}
	}
}

// fill writes through a pointer.
func (f *frame) fill(pointer, v *value) {
	f.update(pointer, func(o *object) *object {
		if o.shape == aBox {
			return &object{shape: aBox, rest: v}
		}
		return f.extended(nil, o, v)
	})
}

// materialise gives identity to the value at a place, so that it can be changed.
func (f *frame) materialise(place *ir.Expr, v *value, shape shape) *value {
	if v.hasObjects() || place == nil {
		return v
	}
	o := &object{shape: shape, open: true, rest: nilIfClean(v)}
	if shape == aList {
		o.rest = holding(v.flows)
	}
	made := f.allocate(site{at: place, n: 1}, o).clone()
	made.api = v.api
	switch place.Op {
	case ir.Local, ir.TopLevel, ir.Member:
		if len(v.refs) == 0 && (v.kind != aName || v.api == nil) { // neither a definition nor a library
			f.assign(place, made)
		}
	case ir.Field:
		f.put(place.Args[0], f.reread(place.Args[0]), textValue(place.Name), made)
	case ir.Index:
		f.put(place.Args[0], f.reread(place.Args[0]), f.reread(place.Args[1]), made)
	}
	return made
}

// reread evaluates a place once more, unless that could have an effect.
func (f *frame) reread(e *ir.Expr) *value {
	for at := e; ; at = at.Args[0] {
		switch at.Op {
		case ir.Local, ir.TopLevel, ir.Member, ir.String, ir.Number:
			return f.eval(e)
		case ir.Field:
		default:
			return unknown
		}
	}
}
