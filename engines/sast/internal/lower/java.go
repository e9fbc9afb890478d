package lower

import (
	"slices"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// java is the front end for Java. This file has its statements.
type java struct {
	*builder
	yielded *ir.Expr  // where the value of the current switch expression goes
	loose   *ir.Class // holds the methods of a snippet that has no class
}

func (j *java) stmt(n *syntax.Node) {
	switch n.Kind() {
	case "program", "ERROR", "expression_statement", "synchronized_statement", "finally_clause":
		j.stmts(n)
	case "block", "constructor_body":
		j.nested(func() { j.stmts(n) })
	case "package_declaration":
		j.file.Package = n.Nth(0).Text()
	case "import_declaration":
		j.importDeclaration(n)
	case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration":
		j.classDeclaration(n)
	case "method_declaration":
		j.looseMethod(n)
	case "local_variable_declaration":
		j.variables(n)
	case "explicit_constructor_invocation":
		j.emit(j.call(ir.Call, n, j.named(ir.Field, n, ir.Constructor, j.expr(n.Child("constructor"))), j.each(n.Child("arguments"))...))
	case "if_statement":
		j.branch(j.expr(n.Child("condition")), j.do(n.Child("consequence")), j.do(n.Child("alternative")))
	case "while_statement", "do_statement":
		j.loop(loop{cond: j.condition(n.Child("condition")), bodyFirst: n.Kind() == "do_statement", body: j.do(n.Child("body"))})
	case "for_statement":
		j.nested(func() {
			j.fields(n, "init")
			j.loop(loop{cond: j.condition(n.Child("condition")), body: j.do(n.Child("body")), update: func() { j.fields(n, "update") }})
		})
	case "enhanced_for_statement":
		j.nested(func() {
			over := j.held(n, j.expr(n.Child("value")))
			j.forEach(n, over, func() { j.local(n, n.Child("type"), j.op(ir.Element, n, over)) }, nil)
		})
	case "try_statement", "try_with_resources_statement":
		j.nested(func() { j.tryStatement(n) })
	case "labeled_statement":
		j.labelled(n.Nth(0).Text(), n.Nth(1))
	case "return_statement":
		j.emit(j.op(ir.Return, n, j.orNull(n, n.Nth(0))))
	case "throw_statement":
		j.emit(j.op(ir.Throw, n, j.expr(n.Nth(0))))
	case "yield_statement":
		j.yield(n)
	case "break_statement", "continue_statement":
		j.jump(n)
	case "assert_statement", "annotation_type_declaration", "module_declaration":
	default:
		j.emit(j.expr(n))
	}
}

func (j *java) fields(n *syntax.Node, field string) {
	for _, c := range n.All(field) {
		j.stmt(c)
	}
}

func (j *java) importDeclaration(n *syntax.Node) {
	name := n.Nth(0)
	switch {
	case n.OfKind("asterisk") != nil:
		j.file.Stars = append(j.file.Stars, j.importOf(n, name.Text()).Name)
	case n.OfKind("static") != nil:
		j.set(n, j.named(ir.TopLevel, n, name.Child("name").Text()), j.field(j.importOf(n, name.Child("scope").Text()), name.Child("name")))
	default:
		j.set(n, j.named(ir.TopLevel, n, name.Child("name").Text()), j.importOf(n, name.Text()))
	}
}

// local declares the variable that n names.
func (j *java) local(n, declared *syntax.Node, value *ir.Expr) {
	name, of := n.Child("name"), j.typeOf(declared)
	j.setDeclared(n, j.declare(name, name.Text(), of), value, of)
}

func (j *java) variables(n *syntax.Node) {
	for _, d := range n.All("declarator") {
		declared := n.Child("type")
		if d.Child("dimensions") != nil {
			declared = nil
		}
		if value := d.Child("value"); value != nil {
			j.local(d, declared, j.expr(value))
		} else {
			j.declare(d, d.Child("name").Text(), j.typeOf(declared))
		}
	}
}

func (j *java) tryStatement(n *syntax.Node) {
	a := attempt{finally: n.OfKind("finally_clause"), body: func() {
		for r := range n.Child("resources").Named() {
			if value := r.Child("value"); value != nil {
				j.local(r, r.Child("type"), j.expr(value))
			}
		}
		j.do(n.Child("body"))()
	}}
	for clause := range n.Named() {
		if clause.Kind() == "catch_clause" {
			a.catches = append(a.catches, func() {
				j.nested(func() {
					j.local(clause.OfKind("catch_formal_parameter"), nil, j.op(ir.Caught, clause))
					j.do(clause.Child("body"))()
				})
			})
		}
	}
	j.try(n, a)
}

// switchExpression lowers a switch, whether or not its value is used.
func (j *java) switchExpression(n *syntax.Node) *ir.Expr {
	subject, outer, result := j.held(n, j.expr(n.Child("condition"))), j.yielded, j.temp(n)
	var arms []arm
	for group := range n.Child("body").Named() {
		for c := range group.Named() {
			if c.Kind() == "switch_label" {
				arms = append(arms, arm{test: j.caseTest(c, subject), body: func() {}, fallsThrough: true})
			}
		}
		if last := len(arms) - 1; last >= 0 {
			arms[last].body, arms[last].fallsThrough = func() { j.caseBody(group) }, group.Kind() != "switch_rule"
		}
	}
	j.yielded, j.label = result, "switch"
	j.nested(func() { j.choose(arms, true) })
	j.yielded = outer
	return result
}

func (j *java) caseTest(label *syntax.Node, subject *ir.Expr) func() *ir.Expr {
	if label.Nth(0) == nil {
		return nil
	}
	return func() *ir.Expr {
		if pattern := label.OfKind("pattern").Nth(0); pattern != nil {
			name := pattern.OfKind("identifier")
			return j.op(ir.Opaque, label, j.assign(label, j.declare(label, name.Text(), j.typeOf(pattern.Nth(0))), subject))
		}
		return j.equalsAny(label, subject, j.each(label))
	}
}

func (j *java) caseBody(group *syntax.Node) {
	for c := range group.Named() {
		switch {
		case c.Kind() == "switch_label":
		case group.Kind() == "switch_rule" && c.Kind() == "expression_statement":
			j.yield(c)
		default:
			j.stmt(c)
		}
	}
}

func (j *java) yield(n *syntax.Node) {
	value := j.expr(n.Nth(0))
	for _, to := range slices.Backward(j.jumps) {
		if to.label == "switch" {
			j.set(n, j.yielded, value)
			j.leave(to.exit)
			return
		}
	}
}
