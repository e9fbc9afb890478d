package lower

import (
	"slices"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// This file has the functions and classes of JavaScript and TypeScript.

// closure lowers any kind of function that is not a member of a class.
func (j *javascript) closure(n *syntax.Node, name string) *ir.Expr {
	_, value := j.define(n, name, ir.Plain, func() { j.functionBody(n) })
	return value
}

func (j *javascript) functionBody(n *syntax.Node) {
	if n.Kind() != "arrow_function" {
		j.receiver(n, "this")
	}
	if only := n.Child("parameter"); only != nil {
		j.parameter(only)
	}
	for p := range n.Child("parameters").Named() {
		j.parameter(p)
	}
	if n.Kind() != "arrow_function" && strings.Contains(n.Child("body").Text(), "arguments") {
		j.allArguments(n)
	}
	if body := n.Child("body"); body.Kind() == "statement_block" {
		j.body(body)
	} else {
		j.emit(j.op(ir.Return, body, j.expr(body)))
	}
}

// allArguments defines the variable arguments.
func (j *javascript) allArguments(n *syntax.Node) {
	if last := len(j.fn.Params) - 1; last < 0 || j.fn.Params[last].Kind != ir.Rest {
		j.param(n.Child("parameters"), "...", ir.Rest, nil, nil)
	}
	var all []*ir.Expr
	for _, p := range j.fn.Params {
		all = append(all, j.use(n, p.Name))
	}
	all[len(all)-1] = j.op(ir.Spread, n, all[len(all)-1])
	j.set(n, j.declare(n, "arguments", nil), j.op(ir.List, n, all...))
}

func (j *javascript) parameter(n *syntax.Node) {
	pattern, initial, kind := n, n.Child("value"), ir.Single
	if typed := n.Child("pattern"); typed != nil {
		pattern = typed
	}
	switch pattern.Kind() {
	case "this":
		return
	case "assignment_pattern":
		pattern, initial = pattern.Child("left"), pattern.Child("right")
	case "rest_pattern":
		pattern, kind = pattern.Nth(0), ir.Rest
	}
	var fallback *ir.Expr
	if initial != nil {
		fallback = j.expr(initial)
	}
	declared := j.annotation(n.Child("type"))
	place := j.param(n, pattern.Text(), kind, declared, fallback)
	if pattern.Kind() != "identifier" {
		j.emit(j.bind(pattern, place, j.scope))
	} else if j.fn.Name == ir.Constructor && (n.OfKind("accessibility_modifier") != nil || n.OfKind("readonly") != nil) {
		j.class.Fields[pattern.Text()] = declared
		j.set(n, j.field(j.use(n, "this"), pattern), place)
	}
}

// annotation returns the class that a type names, or nil.
func (j *javascript) annotation(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "type_annotation", "generic_type", "union_type":
		return j.annotation(n.Nth(0))
	case "type_identifier", "identifier":
		return j.use(n, n.Text())
	case "nested_type_identifier":
		return j.field(j.use(n, n.Child("module").Text()), n.Child("name"))
	}
	return nil
}

func (j *javascript) classDefinition(n *syntax.Node, name string) *ir.Expr {
	outer := j.class
	j.class = nil // a class is a value here, and no member of the one around it
	defer func() { j.class = outer }()
	return j.defineClass(n, name, func(class *ir.Class) {
		heritage := n.OfKind("class_heritage")
		class.Notes = heritage.Text()
		for c := range heritage.Named() {
			if c.Kind() == "extends_clause" {
				c = c.Child("value")
			}
			if c.Kind() != "implements_clause" {
				class.Bases = append(class.Bases, j.expr(c))
			}
		}
		j.classMembers(n.Child("body"))
	})
}

func (j *javascript) classMembers(body *syntax.Node) {
	var decorators []ir.Decorator
	var initialised []*syntax.Node
	for m := range body.Named() {
		switch name, value := memberName(m), m.Child("value"); {
		case m.Kind() == "decorator":
			decorators = append(decorators, decorator(m))
		case m.Kind() == "method_definition":
			j.methodDefinition(m, name.Text()).Decorators, decorators = slices.Clip(decorators), nil
		case m.Kind() == "class_static_block":
			j.do(m.Child("body"))()
		case m.OfKind("static") != nil && value != nil:
			j.set(m, j.static(m, name.Text()), j.expr(value))
		case name != nil:
			j.class.Fields[name.Text()] = j.annotation(m.Child("type"))
			if value != nil {
				initialised = append(initialised, m)
			}
		}
	}
	if len(initialised) > 0 {
		j.method(body, ir.FieldsMethod, ir.Method, func() {
			j.receiver(body, "this")
			for _, m := range initialised {
				j.set(m, j.field(j.use(m, "this"), memberName(m)), j.valueNamed(m.Child("value"), memberName(m).Text(), nil))
			}
		})
	}
}

func memberName(member *syntax.Node) *syntax.Node {
	if name := member.Child("property"); name != nil {
		return name
	}
	return member.Child("name")
}

func (j *javascript) methodDefinition(n *syntax.Node, name string) *ir.Func {
	kind := ir.Method
	switch {
	case name == "constructor":
		name = ir.Constructor
	case n.OfKind("static") != nil:
		kind = ir.ClassMethod
	case n.OfKind("get") != nil:
		kind = ir.Getter
	case n.OfKind("set") != nil:
		name += "="
	}
	return j.method(n, name, kind, func() { j.functionBody(n) })
}
