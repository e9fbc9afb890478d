package lower

import (
	"strings"
	"unicode"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

func (j *java) expr(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "identifier", "type_identifier":
		if local := j.use(n, n.Text()); local.Op == ir.Local {
			return local
		}
		return j.member(n)
	case "this":
		return j.use(n, "this")
	case "super":
		return j.op(ir.Super, n, j.use(n, "this"))
	case "string_literal", "character_literal":
		return j.quoted(n)
	case "decimal_integer_literal", "hex_integer_literal", "octal_integer_literal", "binary_integer_literal", "decimal_floating_point_literal":
		return j.number(n)
	case "true", "false":
		return j.named(ir.Bool, n, n.Kind())
	case "null_literal":
		return j.op(ir.Null, n)
	case "field_access":
		return j.fieldAccess(n)
	case "array_access":
		return j.op(ir.Index, n, j.expr(n.Child("array")), j.expr(n.Child("index")))
	case "method_invocation":
		if object := n.Child("object"); object != nil {
			return j.call(ir.Call, n, j.field(j.expr(object), n.Child("name")), j.each(n.Child("arguments"))...)
		}
		return j.call(ir.Call, n, j.member(n.Child("name")), j.each(n.Child("arguments"))...)
	case "method_reference":
		if n.Nth(1) == nil {
			return j.expr(n.Nth(0))
		}
		return j.field(j.expr(n.Nth(0)), n.Nth(1))
	case "object_creation_expression":
		return j.creation(n)
	case "array_creation_expression":
		if value := n.Child("value"); value != nil {
			return j.expr(value)
		}
		return j.op(ir.List, n)
	case "array_initializer":
		return j.op(ir.List, n, j.each(n)...)
	case "parenthesized_expression":
		return j.expr(n.Nth(0))
	case "cast_expression":
		return j.cast(n, j.expr(n.Child("value")), j.typeOf(n.Child("type")))
	case "instanceof_expression":
		value := j.expr(n.Child("left"))
		if name := n.Child("name"); name != nil {
			value = j.assign(n, j.declare(name, name.Text(), j.typeOf(n.Child("right"))), value)
		}
		return j.op(ir.Opaque, n, value)
	case "binary_expression":
		return j.infix(n)
	case "unary_expression":
		return j.unary(n, n.Child("operator").Kind(), j.expr(n.Child("operand")))
	case "update_expression":
		return j.step(n)
	case "ternary_expression":
		return j.op(ir.Cond, n, j.expr(n.Child("condition")), j.expr(n.Child("consequence")), j.expr(n.Child("alternative")))
	case "assignment_expression":
		target, value := j.expr(n.Child("left")), j.expr(n.Child("right"))
		if operator := strings.TrimSuffix(n.Child("operator").Kind(), "="); operator != "" {
			value = j.binary(n, operator, target, value)
		}
		return j.assign(n, target, value)
	case "switch_expression":
		return j.switchExpression(n)
	case "lambda_expression":
		return j.lambda(n)
	case "block", "method_declaration", "class_declaration", "local_variable_declaration": // inside a syntax error
		j.stmt(n)
		return j.op(ir.Opaque, n)
	}
	return j.op(ir.Mix, n, j.each(n)...)
}

// member is a bare name that is no variable: a field, a method or a class.
func (j *java) member(n *syntax.Node) *ir.Expr {
	if j.fn == j.file.Init && j.class != nil && j.file.Globals[j.class.Name+"."+n.Text()] != nil {
		return j.static(n, n.Text())
	}
	if this := j.use(n, "this"); this.Op == ir.Local {
		return j.named(ir.Member, n, n.Text(), this)
	}
	if j.fn == j.file.Init && j.class != nil {
		return j.named(ir.Member, n, n.Text(), j.named(ir.TopLevel, n, j.class.Name))
	}
	return j.named(ir.Member, n, n.Text())
}

func (j *java) fieldAccess(n *syntax.Node) *ir.Expr {
	object, name := n.Child("object"), n.Child("field")
	switch {
	case name.Kind() == "this":
		return j.named(ir.Field, n, ir.OuterField, j.use(n, "this"))
	case object.Kind() == "field_access" && isQualified(n.Text()):
		return j.importOf(n, withoutSpace(n.Text()))
	}
	return j.field(j.expr(object), name)
}

// isQualified reports whether a name is that of a class with its package, by the convention
// that only the class begins with a capital.
func isQualified(name string) bool {
	pkg, class := "", name
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		pkg, class = name[:dot], strings.TrimSpace(name[dot+1:])
	}
	return pkg != "" && class != "" && unicode.IsUpper(rune(class[0])) && !strings.HasPrefix(pkg, "this.") &&
		!strings.ContainsFunc(pkg, func(r rune) bool { return unicode.IsUpper(r) || r == '(' || r == '[' })
}

func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }

// typeOf returns the class or primitive that n names, or nil.
func (j *java) typeOf(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "generic_type":
		return j.typeOf(n.Nth(0))
	case "integral_type", "floating_point_type", "boolean_type":
		return j.named(ir.Import, n, n.Text())
	case "type_identifier":
		if n.Text() != "var" {
			return j.named(ir.Member, n, n.Text())
		}
	case "scoped_type_identifier":
		if isQualified(n.Text()) {
			return j.importOf(n, withoutSpace(n.Text()))
		}
		if outer := j.typeOf(n.Nth(0)); outer != nil {
			return j.field(outer, n.Nth(1))
		}
	}
	return nil
}

func (j *java) creation(n *syntax.Node) *ir.Expr {
	class, args := j.typeOf(n.Child("type")), j.each(n.Child("arguments"))
	if body := n.OfKind("class_body"); body != nil {
		class = j.defineClass(n, "<anonymous>", func(*ir.Class) {
			j.addBase(n.Child("type"))
			j.members(body)
		})
	}
	if class == nil {
		return j.op(ir.Mix, n, args...)
	}
	return j.call(ir.New, n, class, args...)
}

func (j *java) lambda(n *syntax.Node) *ir.Expr {
	_, value := j.define(n, "lambda", ir.Plain, func() {
		j.parameters(n.Child("parameters"))
		if body := n.Child("body"); body.Kind() == "block" {
			j.stmt(body)
		} else {
			j.emit(j.op(ir.Return, body, j.expr(body)))
		}
	})
	return value
}
