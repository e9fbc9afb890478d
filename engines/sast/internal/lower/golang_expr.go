package lower

import (
	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

func (g *golang) expr(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "identifier", "type_identifier", "package_identifier":
		return g.use(n, n.Text())
	case "interpreted_string_literal", "raw_string_literal", "rune_literal":
		return g.quoted(n)
	case "int_literal", "float_literal":
		return g.number(n)
	case "true", "false":
		return g.named(ir.Bool, n, n.Kind())
	case "nil":
		return g.op(ir.Null, n)
	case "selector_expression":
		return g.field(g.expr(n.Child("operand")), n.Child("field"))
	case "qualified_type":
		return g.typeOf(n)
	case "index_expression":
		return g.op(ir.Index, n, g.expr(n.Child("operand")), g.expr(n.Child("index")))
	case "slice_expression":
		return g.op(ir.Slice, n, g.expr(n.Child("operand")), g.orNull(n, n.Child("start")), g.orNull(n, n.Child("end")))
	case "call_expression":
		return g.invocation(n)
	case "variadic_argument":
		return g.op(ir.Spread, n, g.expr(n.Nth(0)))
	case "composite_literal":
		return g.composite(n.Child("type"), n.Child("body"))
	case "parenthesized_expression", "literal_element":
		return g.expr(n.Nth(0))
	case "type_assertion_expression", "type_conversion_expression":
		return g.cast(n, g.expr(n.Child("operand")), g.typeOf(n.Child("type")))
	case "binary_expression":
		return g.infix(n)
	case "unary_expression":
		return g.prefixed(n)
	case "func_literal":
		_, value := g.define(n, "func", ir.Plain, func() { g.functionBody(n) })
		return value
	case "block", "function_declaration", "method_declaration": // inside a syntax error
		g.stmt(n)
		return g.op(ir.Opaque, n)
	}
	return g.op(ir.Mix, n, g.each(n)...)
}

// typeOf returns the named type that n is or points to, or nil.
func (g *golang) typeOf(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "pointer_type", "generic_type", "parenthesized_type":
		return g.typeOf(n.Nth(0))
	case "type_identifier", "identifier":
		return g.named(ir.TopLevel, n, n.Text())
	case "qualified_type", "selector_expression":
		return g.field(g.named(ir.TopLevel, n, n.Nth(0).Text()), n.Nth(1))
	}
	return nil
}

func (g *golang) prefixed(n *syntax.Node) *ir.Expr {
	switch operator, operand := n.Child("operator").Kind(), g.expr(n.Child("operand")); operator {
	case "&":
		return g.op(ir.Address, n, operand)
	case "*":
		return g.op(ir.Deref, n, operand)
	case "<-":
		return g.op(ir.Element, n, operand)
	default:
		return g.unary(n, operator, operand)
	}
}

func (g *golang) invocation(n *syntax.Node) *ir.Expr {
	function, list := n.Child("function"), n.Child("arguments")
	switch first := list.Nth(0); function.Text() {
	case "[]byte", "[]rune":
		return g.expr(first)
	case "new":
		if declared := g.typeOf(first); declared != nil {
			return g.op(ir.Address, n, g.named(ir.New, n, "zero", declared))
		}
	case "make":
		if first.Kind() == "slice_type" && list.Nth(1).Text() == "0" {
			return g.op(ir.List, n)
		}
		return g.op(ir.Map, n)
	}
	return g.call(ir.Call, n, g.expr(function), g.each(list)...)
}

// composite lowers a literal. Its type comes from the literal around it if it has none.
func (g *golang) composite(of, body *syntax.Node) *ir.Expr {
	declared, inner := g.typeOf(of), of.Child("element")
	if of.Kind() == "map_type" {
		inner = of.Child("value")
	}
	element := func(n *syntax.Node) *ir.Expr {
		if n.Nth(0).Kind() == "literal_value" {
			return g.composite(inner, n.Nth(0))
		}
		return g.expr(n)
	}
	var parts []*ir.Expr
	shape := ir.List
	for c := range body.Named() {
		switch key := c.Nth(0); {
		case c.Kind() != "keyed_element":
			parts = append(parts, element(c))
		case of.Kind() != "map_type" && key.Nth(0).Kind() == "identifier":
			parts, shape = append(parts, g.op(ir.Pair, c, g.text(key, key.Text()), element(c.Nth(1)))), ir.Map
		default:
			parts, shape = append(parts, g.op(ir.Pair, c, element(key), element(c.Nth(1)))), ir.Map
		}
	}
	if len(parts) == 0 && of.Kind() != "slice_type" {
		shape = ir.Map
	}
	literal := g.op(shape, body, parts...)
	if declared == nil {
		return literal
	}
	return g.named(ir.New, body, "literal", declared, literal)
}
