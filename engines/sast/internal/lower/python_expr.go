package lower

import (
	"slices"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

func (p *python) expr(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "identifier":
		return p.name(n)
	case "string":
		return p.template(n)
	case "concatenated_string":
		return p.concat(n, p.each(n))
	case "integer", "float":
		return p.number(n)
	case "true", "false":
		return p.named(ir.Bool, n, n.Kind())
	case "none":
		return p.op(ir.Null, n)
	case "attribute":
		return p.field(p.expr(n.Child("object")), n.Child("attribute"))
	case "dotted_name":
		e := p.name(n.Nth(0))
		for i := 1; n.Nth(i) != nil; i++ {
			e = p.field(e, n.Nth(i))
		}
		return e
	case "subscript":
		return p.subscript(n)
	case "call":
		return p.invocation(n)
	case "keyword_argument":
		return p.named(ir.Keyword, n, n.Child("name").Text(), p.expr(n.Child("value")))
	case "list_splat":
		return p.op(ir.Spread, n, p.expr(n.Nth(0)))
	case "dictionary_splat":
		return p.named(ir.Spread, n, "**", p.expr(n.Nth(0)))
	case "list", "tuple", "set", "expression_list":
		return p.op(ir.List, n, p.each(n)...)
	case "dictionary":
		return p.op(ir.Map, n, p.each(n)...)
	case "pair":
		return p.op(ir.Pair, n, p.expr(n.Child("key")), p.expr(n.Child("value")))
	case "list_comprehension", "set_comprehension", "generator_expression", "dictionary_comprehension":
		return p.comprehension(n)
	case "parenthesized_expression", "await":
		return p.expr(n.Nth(0))
	case "binary_operator", "boolean_operator":
		return p.infix(n)
	case "comparison_operator":
		return p.comparison(n)
	case "not_operator":
		return p.op(ir.Not, n, p.expr(n.Child("argument")))
	case "unary_operator":
		return p.unary(n, n.Child("operator").Kind(), p.expr(n.Child("argument")))
	case "conditional_expression":
		return p.op(ir.Cond, n, p.expr(n.Nth(1)), p.expr(n.Nth(0)), p.expr(n.Nth(2)))
	case "assignment":
		return p.assignment(n)
	case "augmented_assignment":
		operator := strings.TrimSuffix(n.Child("operator").Kind(), "=")
		return p.bind(n.Child("left"), p.binary(n, operator, p.expr(n.Child("left")), p.expr(n.Child("right"))))
	case "named_expression":
		return p.bind(n.Child("name"), p.expr(n.Child("value")))
	case "as_pattern":
		return p.bind(n.Child("alias"), p.expr(n.Nth(0)))
	case "yield":
		value := p.orNull(n, n.Nth(0))
		if n.OfKind("from") != nil {
			value = p.op(ir.Element, n, value)
		}
		return p.op(ir.Yield, n, value)
	case "lambda":
		_, value := p.define(n, "lambda", ir.Plain, func() {
			p.parameters(n.Child("parameters"))
			p.emit(p.op(ir.Return, n, p.expr(n.Child("body"))))
		})
		return value
	case "block", "function_definition", "class_definition", "decorated_definition": // inside a syntax error
		p.stmt(n)
		return p.op(ir.Opaque, n)
	}
	return p.op(ir.Mix, n, p.each(n)...)
}

func (p *python) name(n *syntax.Node) *ir.Expr {
	if p.members != nil && p.file.Globals[p.class.Name+"."+n.Text()] != nil {
		return p.static(n, n.Text())
	}
	return p.use(n, n.Text())
}

func (p *python) template(n *syntax.Node) *ir.Expr {
	raw := strings.ContainsAny(n.Nth(0).Text(), "rR")
	var parts []*ir.Expr
	for c := range n.Named() {
		switch {
		case c.Kind() == "interpolation":
			value := p.expr(c.Child("expression"))
			if format := c.Child("format_specifier").Text(); format != "" && strings.ContainsAny(format[len(format)-1:], "dfxXe") {
				value = p.op(ir.Opaque, c, value) // only a number can be shown so
			}
			parts = append(parts, value)
		case c.Kind() != "string_content":
		case raw:
			parts = append(parts, p.text(c, c.Text()))
		default:
			parts = append(parts, p.text(c, unescape(c.Text())))
		}
	}
	return p.concat(n, parts)
}

func (p *python) subscript(n *syntax.Node) *ir.Expr {
	of, key := p.expr(n.Child("value")), n.Child("subscript")
	if key.Kind() != "slice" {
		return p.op(ir.Index, n, of, p.expr(key))
	}
	var bounds [3]*syntax.Node
	colons := 0
	for _, c := range key.Children() {
		if c.Kind() == ":" {
			colons++
		} else if colons < len(bounds) && !c.IsExtra() {
			bounds[colons] = c
		}
	}
	if bounds[2] != nil {
		return p.op(ir.Mix, n, of)
	}
	return p.op(ir.Slice, n, of, p.orNull(n, bounds[0]), p.orNull(n, bounds[1]))
}

func (p *python) invocation(n *syntax.Node) *ir.Expr {
	callee, list := n.Child("function"), n.Child("arguments")
	if callee.Text() == "super" && p.fn.Receiver >= 0 {
		return p.op(ir.Super, n, p.use(n, p.fn.Vars[p.fn.Receiver].Name))
	}
	if list.Kind() == "generator_expression" {
		return p.call(ir.Call, n, p.expr(callee), p.expr(list))
	}
	function := p.expr(callee)
	if function.Op == ir.Field && function.Name == "__init__" {
		function.Name = ir.Constructor
	}
	return p.call(ir.Call, n, function, p.each(list)...)
}

func (p *python) comparison(n *syntax.Node) *ir.Expr {
	var all *ir.Expr
	operands := p.each(n)
	for i, operator := range n.All("operators") {
		if i+1 >= len(operands) {
			break
		}
		one := p.binary(n, operator.Kind(), operands[i], operands[i+1])
		if all != nil {
			one = p.op(ir.And, n, all, one)
		}
		all = one
	}
	if all == nil {
		return p.op(ir.Opaque, n, operands...)
	}
	return all
}

// comprehension evaluates the body once, for an element that stands for all.
func (p *python) comprehension(n *syntax.Node) *ir.Expr {
	var steps []*ir.Expr
	var key *ir.Expr
	keep := p.named(ir.Bool, n, "true")
	members := p.members
	p.members = nil
	p.nested(func() {
		for c := range n.Named() {
			switch c.Kind() {
			case "for_in_clause":
				over := p.expr(c.Child("right"))
				steps = append(steps, p.bind(c.Child("left"), p.named(ir.Element, c, "each", over)))
			case "if_clause":
				keep = p.op(ir.And, c, keep, p.expr(c.Nth(0)))
			}
		}
		body := n.Child("body")
		if body.Kind() == "pair" {
			key, body = p.op(ir.Mix, body, p.expr(body.Child("key"))), body.Child("value")
		}
		steps = append(steps, p.op(ir.Cond, n, keep, p.expr(body), p.op(ir.Null, n)))
	})
	p.members = members
	if last := len(steps) - 1; key != nil {
		return p.op(ir.Map, n, p.op(ir.Pair, n, p.op(ir.Seq, n, append(steps[:last:last], key)...), steps[last]))
	}
	return p.op(ir.Collect, n, p.op(ir.Seq, n, steps...))
}

func (p *python) assignment(n *syntax.Node) *ir.Expr {
	left, right, declared := n.Child("left"), n.Child("right"), p.annotation(n.Child("type"))
	if p.members != nil && n.Child("type") != nil { // a field of a data class
		p.members.Fields[left.Text()], p.members.Order = declared, append(p.members.Order, left.Text())
	}
	if right == nil {
		return p.op(ir.Opaque, n)
	}
	value := p.expr(right)
	if p.fn != p.file.Init {
		value = p.cast(n, value, declared)
	}
	return p.bind(left, value)
}

// bind assigns to a target, which may be a pattern.
func (p *python) bind(target *syntax.Node, value *ir.Expr) *ir.Expr {
	switch target.Kind() {
	case "identifier":
		return p.assign(target, p.place(target, target.Text()), value)
	case "as_pattern_target", "parenthesized_expression":
		if target.Nth(0) == nil {
			return p.assign(target, p.place(target, target.Text()), value)
		}
		return p.bind(target.Nth(0), value)
	case "pattern_list", "tuple_pattern", "list_pattern", "tuple", "list":
		save, saved := p.hold(target, value)
		steps, parts, from := []*ir.Expr{save}, slices.Collect(target.Named()), 0
		for i, c := range parts {
			if c.Kind() != "list_splat_pattern" {
				steps = append(steps, p.bind(c, p.op(ir.Index, c, saved, p.position(c, i-from))))
				continue
			}
			end := p.op(ir.Null, c)
			if from = len(parts); i+1 < from { // what follows is counted from the end
				end = p.position(c, i+1-from)
			}
			steps = append(steps, p.bind(c.Nth(0), p.op(ir.Slice, c, saved, p.position(c, i), end)))
		}
		return p.op(ir.Seq, target, append(steps, saved)...)
	}
	return p.assign(target, p.expr(target), value)
}
