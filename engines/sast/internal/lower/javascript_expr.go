package lower

import (
	"cmp"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

func (j *javascript) expr(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "identifier", "this", "shorthand_property_identifier":
		return j.use(n, n.Text())
	case "super":
		return j.op(ir.Super, n, j.use(n, "this"))
	case "string":
		return j.quoted(n)
	case "template_string":
		return j.template(n)
	case "number":
		return j.number(n)
	case "true", "false":
		return j.named(ir.Bool, n, n.Kind())
	case "null", "undefined":
		return j.op(ir.Null, n)
	case "regex":
		e := j.named(ir.Regex, n, n.Child("pattern").Text())
		e.Index = int32(strings.Count(n.Child("flags").Text(), "g"))
		return e
	case "member_expression":
		return j.member(n)
	case "subscript_expression":
		return j.op(ir.Index, n, j.expr(n.Child("object")), j.expr(n.Child("index")))
	case "call_expression":
		return j.invocation(n)
	case "new_expression":
		return j.call(ir.New, n, j.expr(n.Child("constructor")), j.each(n.Child("arguments"))...)
	case "spread_element":
		return j.op(ir.Spread, n, j.expr(n.Nth(0)))
	case "array":
		return j.op(ir.List, n, j.each(n)...)
	case "object":
		return j.object(n)
	case "parenthesized_expression", "await_expression", "non_null_expression", "satisfies_expression", "as_expression",
		"expression_statement", "computed_property_name", "jsx_expression":
		return j.expr(n.Nth(0))
	case "type_assertion":
		return j.expr(n.Nth(1))
	case "sequence_expression":
		return j.op(ir.Seq, n, j.each(n)...)
	case "binary_expression":
		return j.infix(n)
	case "unary_expression":
		return j.prefixed(n)
	case "update_expression":
		return j.step(n)
	case "ternary_expression":
		return j.op(ir.Cond, n, j.expr(n.Child("condition")), j.expr(n.Child("consequence")), j.expr(n.Child("alternative")))
	case "assignment_expression":
		return j.assignment(n)
	case "augmented_assignment_expression":
		operator := strings.TrimSuffix(n.Child("operator").Kind(), "=")
		return j.bind(n.Child("left"), j.binary(n, operator, j.expr(n.Child("left")), j.expr(n.Child("right"))), nil)
	case "yield_expression":
		return j.op(ir.Yield, n, j.orNull(n, n.Nth(0)))
	case "arrow_function", "function_expression", "generator_function", "class":
		return j.valueNamed(n, n.Child("name").Text(), nil)
	case "jsx_element", "jsx_self_closing_element":
		return j.element(n)
	case "statement_block", "lexical_declaration", "function_declaration", "class_declaration": // inside a syntax error
		j.stmt(n)
		return j.op(ir.Opaque, n)
	}
	return j.op(ir.Mix, n, j.each(n)...)
}

// valueNamed lowers a value that, if it is a function or a class, takes the name it is given.
func (j *javascript) valueNamed(n *syntax.Node, name string, declared *ir.Expr) *ir.Expr {
	switch n.Kind() {
	case "arrow_function", "function_expression", "generator_function":
		return j.closure(n, name)
	case "class":
		return j.classDefinition(n, name)
	}
	value := j.expr(n)
	if value.IsFixed() {
		return value
	}
	return j.cast(n, value, declared)
}

func (j *javascript) template(n *syntax.Node) *ir.Expr {
	var parts []*ir.Expr
	for c := range n.Named() {
		if c.Kind() == "template_substitution" {
			parts = append(parts, j.expr(c.Nth(0)))
		} else {
			parts = append(parts, j.text(c, unescape(c.Text())))
		}
	}
	return j.concat(n, parts)
}

func (j *javascript) member(n *syntax.Node) *ir.Expr {
	object, property := n.Child("object"), n.Child("property")
	switch {
	case n.Text() == ir.ModuleExports:
		return j.named(ir.TopLevel, n, ir.ModuleExports)
	case object.Text() == "exports" || object.Text() == ir.ModuleExports:
		return j.named(ir.TopLevel, n, ir.ExportPrefix+property.Text())
	}
	return j.field(j.expr(object), property)
}

func (j *javascript) prefixed(n *syntax.Node) *ir.Expr {
	switch operator, operand := n.Child("operator").Kind(), j.expr(n.Child("argument")); operator {
	case "delete":
		return j.op(ir.Delete, n, operand)
	case "typeof":
		return j.call(ir.Call, n, j.named(ir.TopLevel, n, operator), operand)
	default:
		return j.unary(n, operator, operand)
	}
}

func (j *javascript) invocation(n *syntax.Node) *ir.Expr {
	function, list := n.Child("function"), n.Child("arguments")
	if name := function.Text(); (name == "require" || name == "import") && list.Nth(0).Kind() == "string" {
		return j.importOf(n, unquote(list.Nth(0).Text()))
	}
	callee := j.expr(function)
	if callee.Op == ir.Super {
		callee = j.named(ir.Field, n, ir.Constructor, callee)
	}
	if list.Kind() != "template_string" {
		return j.call(ir.Call, n, callee, j.each(list)...)
	}
	if function.Text() == "String.raw" {
		return j.template(list)
	}
	args := []*ir.Expr{j.op(ir.Opaque, list)}
	for c := range list.Named() {
		if c.Kind() == "template_substitution" {
			args = append(args, j.expr(c.Nth(0)))
		}
	}
	tagged := j.call(ir.Call, n, callee, args...)
	tagged.Name = "tagged"
	return tagged
}

func (j *javascript) object(n *syntax.Node) *ir.Expr {
	var entries []*ir.Expr
	for c := range n.Named() {
		switch c.Kind() {
		case "pair":
			entries = append(entries, j.op(ir.Pair, c, j.key(c.Child("key")), j.valueNamed(c.Child("value"), c.Child("key").Text(), nil)))
		case "method_definition":
			method := j.closure(c, c.Child("name").Text())
			if c.OfKind("get") != nil {
				j.file.Funcs[method.Index].Kind = ir.Getter
			}
			if c.OfKind("set") == nil {
				entries = append(entries, j.op(ir.Pair, c, j.key(c.Child("name")), method))
			}
		case "shorthand_property_identifier":
			entries = append(entries, j.op(ir.Pair, c, j.key(c), j.expr(c)))
		default:
			entries = append(entries, j.expr(c))
		}
	}
	return j.op(ir.Map, n, entries...)
}

func (j *javascript) key(n *syntax.Node) *ir.Expr {
	if strings.Contains(n.Kind(), "property_identifier") {
		return j.text(n, n.Text())
	}
	return j.expr(n)
}

// element lowers JSX. A component is called with its attributes. Markup escapes what it
// is given, so an element holds none of it.
func (j *javascript) element(n *syntax.Node) *ir.Expr {
	tag, parts := n, []*ir.Expr(nil)
	if open := n.Child("open_tag"); open != nil {
		tag = open
		for c := range n.Named() {
			if c.Field() == "" && c.Kind() != "jsx_text" {
				parts = append(parts, j.expr(c))
			}
		}
	}
	var attributes []*ir.Expr
	for _, a := range tag.All("attribute") {
		if a.Kind() == "jsx_attribute" {
			attributes = append(attributes, j.op(ir.Pair, a, j.text(a, a.Nth(0).Text()), j.orNull(a, a.Nth(1))))
		} else {
			attributes = append(attributes, j.expr(a))
		}
	}
	props := j.op(ir.Map, n, attributes...)
	if name := tag.Child("name"); name.Text() != strings.ToLower(name.Text()) {
		props = j.call(ir.Call, n, j.expr(name), props)
	}
	return j.op(ir.Opaque, n, append(parts, props)...)
}

func (j *javascript) assignment(n *syntax.Node) *ir.Expr {
	left, right := n.Child("left"), n.Child("right")
	name := left.Child("property").Text()
	owner := left.Child("object")
	if owner.Child("property").Text() == "prototype" && right.Kind() == "function_expression" && j.scope == j.top {
		if class := j.prototypeOf(owner.Child("object")); class != nil {
			j.class = class
			j.method(right, name, ir.Method, func() { j.functionBody(right) })
			j.class = nil
			return j.op(ir.Opaque, n)
		}
	}
	return j.bind(left, j.valueNamed(right, name, nil), nil)
}

// prototypeOf returns the class that a constructor function stands for, or nil.
func (j *javascript) prototypeOf(name *syntax.Node) *ir.Class {
	g := j.file.Globals[name.Text()]
	if g == nil || g.Fixed == nil {
		return nil
	}
	if g.Fixed.Op == ir.Closure {
		constructor := j.file.Funcs[g.Fixed.Index]
		g.Fixed = j.defineClass(name, name.Text(), func(class *ir.Class) {
			constructor.Name, constructor.Kind, constructor.Class = ir.Constructor, ir.Method, class
			class.Methods = append(class.Methods, constructor)
		})
	}
	if g.Fixed.Op != ir.ClassRef {
		return nil
	}
	return j.file.Classes[g.Fixed.Index]
}

// bind assigns to a target, which may be a pattern. Its names are declared in a scope, if
// one is given.
func (j *javascript) bind(target *syntax.Node, value *ir.Expr, in *scope) *ir.Expr {
	switch target.Kind() {
	case "identifier", "shorthand_property_identifier_pattern":
		if in != nil {
			return j.assign(target, j.declareIn(in, target, target.Text(), nil), value)
		}
		return j.assign(target, j.use(target, target.Text()), value)
	case "assignment_pattern", "object_assignment_pattern":
		return j.bind(target.Child("left"), j.named(ir.Or, target, "??", value, j.expr(target.Child("right"))), in)
	case "object_pattern":
		save, saved := j.hold(target, value)
		steps := []*ir.Expr{save}
		for c := range target.Named() {
			steps = append(steps, j.bindProperty(c, saved, in))
			if c.Kind() == "rest_pattern" {
				steps = append(steps, j.dropTaken(target, j.expr(c.Nth(0)))...)
			}
		}
		return j.op(ir.Seq, target, steps...)
	case "array_pattern":
		save, saved := j.hold(target, value)
		steps, position := []*ir.Expr{save}, 0
		for _, c := range target.Children() {
			switch {
			case c.Kind() == ",":
				position++
			case c.Kind() == "rest_pattern":
				steps = append(steps, j.bind(c.Nth(0), j.op(ir.Slice, c, saved, j.position(c, position), j.op(ir.Null, c)), in))
			case c.IsNamed() && !c.IsExtra():
				steps = append(steps, j.bind(c, j.op(ir.Index, c, saved, j.position(c, position)), in))
			}
		}
		return j.op(ir.Seq, target, steps...)
	}
	return j.assign(target, j.expr(target), value)
}

// dropTaken removes from the rest of an object what the pattern has named.
func (j *javascript) dropTaken(pattern *syntax.Node, rest *ir.Expr) (steps []*ir.Expr) {
	for c := range pattern.Named() {
		if c.Kind() != "rest_pattern" {
			steps = append(steps, j.op(ir.Delete, c, j.field(rest, cmp.Or(c.Nth(0), c))))
		}
	}
	return steps
}

func (j *javascript) bindProperty(n *syntax.Node, from *ir.Expr, in *scope) *ir.Expr {
	switch key := n.Child("key"); {
	case n.Kind() == "rest_pattern":
		return j.bind(n.Nth(0), j.op(ir.Map, n, j.op(ir.Spread, n, from)), in)
	case n.Kind() == "object_assignment_pattern":
		return j.bind(n, j.field(from, n.Child("left")), in)
	case key == nil:
		return j.bind(n, j.field(from, n), in)
	case key.Kind() == "property_identifier":
		return j.bind(n.Child("value"), j.field(from, key), in)
	default:
		return j.bind(n.Child("value"), j.op(ir.Index, n, from, j.expr(key)), in)
	}
}
