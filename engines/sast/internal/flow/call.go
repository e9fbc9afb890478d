package flow

import (
	"cmp"
	"slices"

	"glovebox/engines/sast/internal/ir"
)

// call is a call whose arguments have been evaluated.
type call struct {
	at       *ir.Expr
	name     string
	receiver *value   // nil for a plain function
	place    *ir.Expr // the receiver as written
	args     []argument
	spread   *value // stands for any number of further arguments, or is nil

	read     bool   // it is the reading of an attribute
	returned bool   // it is a framework's use of a handler's result
	literal  string // what a condition found to be a literal
}

type argument struct {
	value   *value
	keyword string
	place   *ir.Expr
}

// target is a function with what it is bound to. Both may be nil.
type target struct {
	fn          *function
	self, scope *value
}

func (f *frame) closure(at *ir.Expr, def *ir.Func) *value {
	fn := f.function(def)
	if def.Parent == nil || f.scope == nil || f.detached {
		return fn.value
	}
	v := f.allocate(site{at: at, callee: fn}, &object{shape: aClosure, fn: fn, fields: []field{{name: scopeField, value: f.scope}}})
	if f.isRoot && v.hasObjects() && !slices.ContainsFunc(f.closures, func(m made) bool { return m.closure.refs[0] == v.refs[0] }) {
		f.closures = append(f.closures, made{v, f.state.fork()})
	}
	return v
}

func (f *frame) call(e *ir.Expr) *value {
	callee := e.Args[0]
	c := &call{at: e, name: callee.Name}
	switch {
	case e.Op == ir.New && e.Name != "":
		return f.composite(c, f.eval(callee))
	case e.Name == "tagged": // a tag gets the values apart so that it can escape them, as sql and html do
		v := f.eval(callee)
		if f.arguments(c); f.isFunction(v) {
			return f.callValue(c, v)
		}
		return unknown
	case callee.Op == ir.Field && e.Op == ir.Call:
		c.place = callee.Args[0]
		c.receiver = f.eval(c.place)
		f.arguments(c)
		if c.place.Op == ir.Super {
			return f.superMethod(c)
		}
		return f.method(c)
	case callee.Op == ir.Member && e.Op == ir.Call:
		f.arguments(c)
		c.receiver = f.holder(callee, func(of *class) bool {
			family := f.lineage(of)
			return methodsOf(family.classes, c.name) != nil || f.libraryMethod(family, c.name) != nil
		})
		if c.receiver != nil {
			return f.method(c)
		}
		return f.callValue(c, f.topLevel(callee, c.name))
	}
	v := f.eval(callee)
	f.arguments(c)
	return f.callValue(c, v)
}

func (f *frame) arguments(c *call) {
	c.args = make([]argument, 0, len(c.at.Args)-1)
	for _, e := range c.at.Args[1:] {
		switch v := f.passed(e); {
		case e.Op == ir.Keyword:
			c.args = append(c.args, argument{v, e.Name, e.Args[0]})
		case e.Op == ir.Spread:
			f.spreadInto(c, v)
		case c.spread != nil:
			c.spread = join(c.spread, v)
		default:
			c.args = append(c.args, argument{value: v, place: e})
		}
	}
}

func (f *frame) spreadInto(c *call, v *value) {
	o := f.only(v)
	if o == nil || len(v.flows) > 0 || c.spread != nil && o.isList() {
		c.spread = join(c.spread, f.element(c.at, v, ""))
		return
	}
	for _, item := range o.items {
		c.args = append(c.args, argument{value: item})
	}
	for _, entry := range o.fields {
		c.args = append(c.args, argument{value: entry.value, keyword: entry.name})
	}
	if o.rest != nil || o.open {
		c.spread = join(c.spread, orUnknown(o.rest).doubted())
	}
}

// composite makes Go's zero value or literal of a named type.
func (f *frame) composite(c *call, of *value) *value {
	class, content := f.classIn(of), unknown
	switch args := c.at.Args; {
	case len(args) > 1 && args[1].Op == ir.Map:
		content = f.record(args[1], of.api)
	case len(args) > 1:
		content = f.eval(args[1])
	case class != nil && class.Alias == nil && !class.Interface || of.api.IsType():
		content = f.allocate(site{at: c.at}, &object{})
	}
	o := f.only(content)
	if o == nil || class != nil && class.Alias != nil {
		return f.cast(site{at: c.at}, content, of)
	}
	if class != nil {
		instance := &object{class: class, exact: true, fields: o.fields, rest: o.rest}
		for i, item := range o.items[:min(len(o.items), len(class.Order))] {
			instance = instance.with(field{name: class.Order[i], value: item})
		}
		f.state.setObject(content.refs[0], instance)
		return f.dereference(content)
	}
	content = content.clone()
	content.api = of.api
	if of.api != nil && len(of.api.APIs) > 0 {
		c.args = []argument{{value: content}}
		if made := f.library(c, of.api); made.hasObjects() {
			return made
		}
	}
	return content
}

// callValue calls whatever v may be.
func (f *frame) callValue(c *call, v *value) *value {
	var callees []func() *value
	for _, r := range v.refs {
		if callee := f.callable(c, r); callee != nil {
			callees = append(callees, callee)
		}
	}
	if len(callees) > 0 {
		return f.either(len(callees), func(i int) *value { return callees[i]() })
	}
	node := v.api
	if node == nil || len(node.APIs) == 0 && !node.IsType() {
		if c.at.Op != ir.New && v.kind == aName {
			node = f.module.library.Any.Member(v.text + "()")
		}
		if len(v.flows) > 0 {
			c.receiver = v
		}
	}
	return f.library(c, node)
}

// callable returns what calls r, or nil.
func (f *frame) callable(c *call, r ref) func() *value {
	var s symbol
	o := f.state.heap.at(r)
	if !r.isObject() {
		s = f.symbols[^r]
	} else if o == nil {
		return nil
	}
	switch {
	case s.fn != nil:
		return func() *value { return f.callFunction(c, target{fn: s.fn, self: c.receiver}) }
	case s.class != nil && s.class.File.Language == ir.Go: // a conversion
		return func() *value { return f.cast(site{at: c.at}, orUnknown(c.positional(0)), s.class.value) }
	case s.class != nil:
		return func() *value { return f.construct(c, s.class, nil) }
	case s.space != nil:
		exported := f.symbolMember(c.at, s, "default")
		if exported == nil || slices.ContainsFunc(exported.refs, func(r ref) bool { return !r.isObject() && f.symbols[^r].space != nil }) {
			return nil
		}
		return func() *value { return f.callValue(c, exported) }
	case o.shape == aClass:
		return func() *value { return f.construct(c, o.class, o) }
	case o.shape == aClosure:
		return func() *value {
			return f.callFunction(c, target{fn: o.fn, self: cmp.Or(o.get(receiverField), c.receiver), scope: o.get(scopeField)})
		}
	case o.shape == aBound:
		return func() *value { return f.callBound(c, o) }
	case o.shape == aResolver:
		return func() *value {
			f.state.setObject(r, o.appended(orUnknown(c.positional(0))))
			return unknown
		}
	case o.class != nil && methodsOf(f.lineage(o.class).classes, "__call__") != nil:
		return func() *value {
			return f.invoke(c, f.bound(methodsOf(f.lineage(o.class).classes, "__call__")[0], refValue(r)))
		}
	}
	return nil
}

// callBound calls a function that has been given some of its arguments already.
func (f *frame) callBound(c *call, bound *object) *value {
	if f.depth++; f.depth > maxDepth { // in a loop, it may have been bound to itself
		panic(errTooComplex)
	}
	inner := &call{at: c.at, name: c.name, receiver: bound.get(receiverField), spread: c.spread}
	for _, item := range bound.items {
		inner.args = append(inner.args, argument{value: item})
	}
	inner.args = append(inner.args, c.args...)
	for _, entry := range bound.fields {
		if entry.name != receiverField {
			inner.args = append(inner.args, argument{value: entry.value, keyword: entry.name})
		}
	}
	callee := bound.rest.clone()
	callee.refs = slices.DeleteFunc(slices.Clone(callee.refs), func(r ref) bool { return f.state.heap.at(r) == bound })
	v := f.callValue(inner, callee)
	f.depth--
	return v
}

// callFunction calls a function that was found as a value.
func (f *frame) callFunction(c *call, t target) *value {
	switch {
	case c.at.Op == ir.New:
		t.self = f.allocate(site{at: c.at, callee: t.fn, n: -1}, &object{})
		if result := f.invoke(c, t); result.hasObjects() {
			return result
		}
		return t.self
	case t.fn.Kind == ir.Method && t.fn.File.Language != ir.JavaScript && (t.self == nil || f.classIn(t.self) != nil) && len(c.args) > 0:
		unbound := *c // the receiver is the first argument
		t.self, unbound.args = c.args[0].value, c.args[1:]
		return f.invoke(&unbound, t)
	}
	return f.invoke(c, t)
}

// decorate applies a decorator. A library's leaves the function as it is.
func (f *frame) decorate(e *ir.Expr) *value {
	decorator, decorated := f.eval(e.Args[0]), f.eval(e.Args[1])
	c := &call{at: e, name: e.Args[0].Name, args: []argument{{value: decorated}}}
	if len(decorator.refs) == 0 {
		f.applicable(c, decorator.api)
		return decorated
	}
	wrapper := f.perhaps(func() *value { return f.callValue(c, decorator) })
	if !f.isFunction(wrapper) {
		return decorated
	}
	if f.isRoot && wrapper.hasObjects() { // whoever calls it, what it passes on is worth following
		f.perhaps(func() *value { return f.callValue(&call{at: e, name: c.name, spread: unknown}, wrapper) })
	}
	return wrapper
}

func (f *frame) isFunction(v *value) bool {
	return v != nil && slices.ContainsFunc(v.refs, func(r ref) bool {
		if o := f.state.heap.at(r); o != nil {
			return o.shape == aClosure || o.shape == aBound || o.shape == aResolver
		}
		return !r.isObject() && f.symbols[^r].fn != nil
	})
}

// positional returns the argument at a position, counting a negative one from the end, or nil.
func (c *call) positional(i int) *value { return c.argumentAt(i).value }

func (c *call) argumentAt(i int) argument {
	count := slices.IndexFunc(c.args, func(arg argument) bool { return arg.keyword != "" })
	if count < 0 {
		count = len(c.args)
	}
	if i < 0 {
		i += count
	}
	if i < 0 || i >= count {
		return argument{}
	}
	return c.args[i]
}

func (c *call) named(keyword string) argument {
	if i := slices.IndexFunc(c.args, func(arg argument) bool { return arg.keyword == keyword }); i >= 0 {
		return c.args[i]
	}
	return argument{}
}

func (f *frame) argumentFlows(c *call) []flow {
	flows := f.flowsIn(c.spread)
	for _, arg := range c.args {
		flows = addFlows(flows, f.flowsIn(arg.value))
	}
	return flows
}
