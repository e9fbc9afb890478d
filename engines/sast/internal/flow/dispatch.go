package flow

import (
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
)

// This file finds the functions that a method call may run.

// method calls c.name on c.receiver.
func (f *frame) method(c *call) *value {
	var targets []target
	var values *value
	for _, r := range c.receiver.refs {
		found, v := f.lookUpMethod(c, r)
		targets, values = append(targets, found...), join(values, v)
	}
	switch {
	case values != nil && len(targets) > 0:
		return f.either(2, func(i int) *value {
			if i == 0 {
				return f.dispatch(c, targets)
			}
			return f.callValue(c, values)
		})
	case values != nil && (len(values.refs) > 0 || values.api != nil):
		return f.callValue(c, values)
	case len(targets) > 0:
		return f.dispatch(c, targets)
	}
	if v := f.accessor(c); v != nil {
		return v
	}
	node := f.libraryMember(c.receiver, c.name)
	if node == nil {
		node = f.module.library.Any.Member(c.name)
	}
	if guessed := f.guess(c); guessed != nil && node == nil {
		return join(f.perhaps(func() *value { return f.dispatch(c, guessed) }), f.unmodelled(c))
	}
	return f.library(c, node)
}

// accessor performs a getter or a setter that Java generates, as for a record or with Lombok.
// It returns nil if the call is neither.
func (f *frame) accessor(c *call) *value {
	o := f.only(c.receiver)
	if o == nil || o.class == nil || f.module.file.Language != ir.Java {
		return nil
	}
	name := c.name
	if len(name) > 3 && (strings.HasPrefix(name, "get") || strings.HasPrefix(name, "set")) {
		name = strings.ToLower(name[3:4]) + name[4:]
	}
	switch owner, _ := f.declaring(o.class, name); {
	case owner == nil || len(c.args) > 1:
		return nil
	case len(c.args) == 1:
		f.put(nil, c.receiver, textValue(name), c.args[0].value)
		return c.receiver
	}
	return f.member(c.at, c.receiver, name)
}

// lookUpMethod returns the methods that r has by the call's name, or else its member.
func (f *frame) lookUpMethod(c *call, r ref) ([]target, *value) {
	o := f.state.heap.at(r)
	var s symbol
	if !r.isObject() {
		s = f.symbols[^r]
	} else if o == nil {
		return nil, nil
	}
	switch {
	case s.fn != nil || o != nil && o.shape == aClosure:
		if f.module.file.Language == ir.Java { // the one method of a functional interface
			return nil, refValue(r)
		}
		return nil, nil
	case s.class != nil && (s.class.File.Language == ir.Java || f.staticField(s.class, c.name) == nil):
		found := overloadsFor(c, methodsOf(f.lineage(s.class).classes, c.name))
		if len(found) > 0 && (found[0].Kind != ir.Method || found[0].File.Language == ir.Java) {
			return f.targets(found, refValue(r)), nil
		}
		fallthrough
	case o == nil:
		return nil, f.symbolMember(c.at, s, c.name)
	}
	if own := o.get(c.name); own != nil && (f.module.file.Language != ir.Java || f.only(own) != nil && f.only(own).shape == aClosure) {
		return nil, own
	}
	if o.class == nil {
		return nil, nil
	}
	found := methodsOf(f.lineage(o.class).classes, c.name)
	if !o.exact {
		found = append(slices.Clip(found), f.overriders(o.class, c.name)...)
	}
	if len(found) == 0 && f.module.file.Language != ir.Java || len(found) > 0 && found[0].Kind == ir.Getter {
		return nil, f.readField(c.at, r, c.name)
	}
	return f.targets(overloadsFor(c, found), refValue(r)), nil
}

func (f *frame) targets(found []*function, self *value) []target {
	var targets []target
	for _, fn := range found {
		if !isAbstract(fn.Func) && len(targets) < maxTargets {
			targets = append(targets, f.bound(fn, self))
		}
	}
	return targets
}

// isAbstract reports whether a method has no body, or one that only says so.
func isAbstract(fn *ir.Func) bool {
	if len(fn.Blocks) == 0 {
		return true
	}
	return slices.ContainsFunc(fn.Blocks[0].Stmts, func(e *ir.Expr) bool { return e.Op == ir.Throw && isExcuse(e.Args[0]) })
}

func isExcuse(e *ir.Expr) bool {
	name := strings.ToLower(e.Name)
	return strings.Contains(name, "implement") || strings.Contains(name, "unsupported") || slices.ContainsFunc(e.Args, isExcuse)
}

// overloadsFor keeps the Java methods that take the call's number of arguments.
func overloadsFor(c *call, found []*function) []*function {
	if len(found) < 2 || found[0].File.Language != ir.Java || c.spread != nil {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(fn *function) bool {
		n := len(fn.Params)
		return n != len(c.args) && (n == 0 || fn.Params[n-1].Kind != ir.Rest || len(c.args) < n-1)
	})
}

func (f *frame) dispatch(c *call, targets []target) *value {
	return f.either(len(targets), func(i int) *value { return f.invoke(c, targets[i]) })
}

// guess finds by its name the method that input is given to, when nothing is known of the
// receiver and the project has only a few methods so named.
func (f *frame) guess(c *call) []target {
	const few = 2
	if !f.tainted || c.receiver.api != nil || len(c.receiver.flows)+len(c.receiver.refs) > 0 || len(f.argumentFlows(c)) == 0 {
		return nil
	}
	if found := f.methods[keyOf(f.module.file.Language, c.name)]; len(found) <= few {
		return f.targets(overloadsFor(c, found), nil)
	}
	return nil
}

func (f *frame) superMethod(c *call) *value {
	if own := f.classes[f.class]; own != nil {
		family := f.lineage(own)
		if targets := f.targets(overloadsFor(c, methodsOf(family.classes[1:], c.name)), c.receiver); targets != nil {
			return f.dispatch(c, targets)
		}
		if node := f.libraryMethod(family, c.name); node != nil {
			return f.library(c, node)
		}
	}
	if flows := f.argumentFlows(c); c.name == ir.Constructor && len(flows) > 0 { // as an exception keeps its message
		f.update(c.receiver, func(o *object) *object { return o.with(field{name: "<base>", value: holding(flows)}) })
	}
	return f.unmodelled(c)
}
