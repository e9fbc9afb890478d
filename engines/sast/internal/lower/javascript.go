package lower

import (
	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// javascript is the front end for JavaScript and TypeScript. This file has their statements.
type javascript struct{ *builder }

func (j *javascript) stmt(n *syntax.Node) {
	switch n.Kind() {
	case "program", "ERROR":
		j.body(n)
	case "statement_block":
		j.nested(func() { j.body(n) })
	case "expression_statement", "else_clause":
		j.stmts(n)
	case "lexical_declaration", "variable_declaration":
		j.variables(n)
	case "function_declaration", "generator_function_declaration":
		name := n.Child("name").Text()
		place := j.declare(n, name, nil)
		j.set(n, place, j.closure(n, name))
	case "class_declaration", "abstract_class_declaration":
		name := n.Child("name").Text()
		place := j.declare(n, name, nil)
		j.set(n, place, j.classDefinition(n, name))
	case "import_statement":
		j.imports(n)
	case "export_statement":
		j.exports(n)
	case "if_statement":
		j.branch(j.expr(n.Child("condition")), j.do(n.Child("consequence")), j.do(n.Child("alternative")))
	case "while_statement", "do_statement":
		j.loop(loop{cond: j.condition(n.Child("condition")), bodyFirst: n.Kind() == "do_statement", body: j.do(n.Child("body"))})
	case "for_statement":
		j.nested(func() {
			j.do(n.Child("initializer"))()
			j.loop(loop{cond: j.condition(n.Child("condition")), body: j.do(n.Child("body")), update: j.do(n.Child("increment"))})
		})
	case "for_in_statement":
		j.nested(func() { j.forIn(n) })
	case "switch_statement":
		j.nested(func() { j.switchStatement(n) })
	case "try_statement":
		j.tryStatement(n)
	case "labeled_statement":
		j.labelled(n.Child("label").Text(), n.Child("body"))
	case "return_statement":
		j.emit(j.op(ir.Return, n, j.orNull(n, n.Nth(0))))
	case "throw_statement":
		j.emit(j.op(ir.Throw, n, j.expr(n.Nth(0))))
	case "break_statement", "continue_statement":
		j.jump(n)
	case "internal_module", "module":
		j.body(n.Child("body"))
	case "interface_declaration", "type_alias_declaration", "enum_declaration", "ambient_declaration", "function_signature", "empty_statement":
	default:
		j.emit(j.expr(n))
	}
}

// body lowers statements, and first those that the language hoists.
func (j *javascript) body(n *syntax.Node) {
	for c := range n.Named() {
		if name := c.Nth(0).Child("name"); c.Kind() == "variable_declaration" && name.Kind() == "identifier" {
			j.declareIn(j.scopeFor("var"), name, name.Text(), nil)
		}
	}
	for _, first := range []bool{true, false} {
		for c := range n.Named() {
			if hoisted := c.Kind() == "function_declaration" || c.Kind() == "import_statement"; hoisted == first {
				j.stmt(c)
			}
		}
	}
}

// scopeFor returns the scope that a declaration's keyword puts its names in.
func (j *javascript) scopeFor(keyword string) *scope {
	s := j.scope
	for keyword == "var" && s.outer != nil && s.outer.fn == j.fn {
		s = s.outer
	}
	return s
}

func (j *javascript) variables(n *syntax.Node) {
	in := j.scopeFor(n.Children()[0].Kind())
	for d := range n.Named() {
		name, value := d.Child("name"), d.Child("value")
		switch {
		case value != nil:
			j.emit(j.bind(name, j.valueNamed(value, name.Text(), j.annotation(d.Child("type"))), in))
		case name != nil && n.Kind() == "variable_declaration" && j.scope != j.top:
			j.declareIn(in, name, name.Text(), nil)
		case name != nil:
			j.emit(j.bind(name, j.op(ir.Null, d), in))
		}
	}
}

func (j *javascript) imports(n *syntax.Node) {
	if clause := n.OfKind("import_require_clause"); clause != nil {
		j.emit(j.bind(clause.Nth(0), j.importOf(n, unquote(clause.Child("source").Text())), j.scope))
		return
	}
	module := j.importOf(n, unquote(n.Child("source").Text()))
	for c := range n.OfKind("import_clause").Named() {
		switch c.Kind() {
		case "identifier":
			j.emit(j.bind(c, j.named(ir.Field, c, "default", module), j.scope))
		case "namespace_import":
			j.emit(j.bind(c.Nth(0), module, j.scope))
		default:
			for item := range c.Named() {
				j.emit(j.bind(renamed(item), j.field(module, item.Child("name")), j.scope))
			}
		}
	}
}

// renamed is the name that an import or export specifier gives.
func renamed(specifier *syntax.Node) *syntax.Node {
	if alias := specifier.Child("alias"); alias != nil {
		return alias
	}
	return specifier.Child("name")
}

// exports lowers only what has a name of its own outside: any global can be imported.
func (j *javascript) exports(n *syntax.Node) {
	export := func(name string, value *ir.Expr) { j.set(n, j.named(ir.TopLevel, n, ir.ExportPrefix+name), value) }
	var from *ir.Expr
	if source := n.Child("source"); source != nil {
		from = j.importOf(n, unquote(source.Text()))
	}
	switch declaration := n.Child("declaration"); {
	case declaration != nil:
		j.stmt(declaration)
		if n.OfKind("default") != nil {
			export("default", j.use(n, declaration.Child("name").Text()))
		}
	case n.Child("value") != nil:
		export("default", j.valueNamed(n.Child("value"), "default", nil))
	case from != nil && n.OfKind("*") != nil:
		j.file.Stars = append(j.file.Stars, from.Name)
	case n.OfKind("=") != nil:
		j.set(n, j.named(ir.TopLevel, n, ir.ModuleExports), j.expr(n.Nth(0)))
	}
	for item := range n.OfKind("export_clause").Named() {
		if from != nil {
			export(renamed(item).Text(), j.field(from, item.Child("name")))
		} else if item.Child("alias") != nil {
			export(renamed(item).Text(), j.expr(item.Child("name")))
		}
	}
}

func (j *javascript) forIn(n *syntax.Node) {
	over, part := j.held(n, j.expr(n.Child("right"))), ""
	if n.Child("operator").Kind() == "in" {
		part = "key"
	}
	var in *scope
	if keyword := n.Child("kind"); keyword != nil {
		in = j.scopeFor(keyword.Kind())
	}
	j.forEach(n, over, func() { j.emit(j.bind(n.Child("left"), j.named(ir.Element, n, part, over), in)) }, nil)
}

func (j *javascript) switchStatement(n *syntax.Node) {
	subject := j.held(n, j.expr(n.Child("value")))
	var arms []arm
	for c := range n.Child("body").Named() {
		a := arm{fallsThrough: true, body: func() {
			for _, s := range c.All("body") {
				j.stmt(s)
			}
		}}
		if value := c.Child("value"); value != nil {
			a.test = func() *ir.Expr { return j.named(ir.Binary, c, "==", subject, j.expr(value)) }
		}
		arms = append(arms, a)
	}
	j.choose(arms, true)
}

func (j *javascript) tryStatement(n *syntax.Node) {
	a := attempt{body: j.do(n.Child("body")), finally: n.Child("finalizer").Child("body")}
	if handler := n.Child("handler"); handler != nil {
		a.catches = append(a.catches, func() {
			j.nested(func() {
				if name := handler.Child("parameter"); name != nil {
					j.emit(j.bind(name, j.op(ir.Caught, name), j.scope))
				}
				j.do(handler.Child("body"))()
			})
		})
	}
	j.try(n, a)
}
