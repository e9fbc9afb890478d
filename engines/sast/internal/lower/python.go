package lower

import (
	"slices"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// python is the front end for Python. This file has its statements.
type python struct {
	*builder
	members *ir.Class // set while the statements are directly those of a class
}

func (p *python) stmt(n *syntax.Node) {
	switch n.Kind() {
	case "module", "block", "ERROR":
		p.stmts(n)
	case "expression_statement":
		for c := range n.Named() {
			if c.Kind() != "string" {
				p.emit(p.expr(c))
			}
		}
	case "import_statement", "import_from_statement":
		p.imports(n)
	case "function_definition", "class_definition":
		p.definition(n, nil)
	case "decorated_definition":
		p.definition(n.Child("definition"), slices.DeleteFunc(slices.Collect(n.Named()), func(c *syntax.Node) bool { return c.Kind() != "decorator" }))
	case "if_statement":
		p.conditional(n, n.All("alternative"))
	case "else_clause":
		p.do(n.Child("body"))()
	case "while_statement":
		p.loop(loop{cond: p.condition(n.Child("condition")), body: p.do(n.Child("body")), otherwise: p.do(n.Child("alternative"))})
	case "for_statement":
		over := p.held(n, p.expr(n.Child("right")))
		p.forEach(n, over, func() { p.emit(p.bind(n.Child("left"), p.named(ir.Element, n, "iterated", over))) }, p.do(n.Child("alternative")))
	case "try_statement":
		p.tryStatement(n)
	case "with_statement":
		for item := range n.OfKind("with_clause").Named() {
			p.emit(p.expr(item.Child("value")))
		}
		p.do(n.Child("body"))()
	case "match_statement":
		p.match(n)
	case "return_statement":
		p.emit(p.op(ir.Return, n, p.orNull(n, n.Nth(0))))
	case "raise_statement":
		p.emit(p.op(ir.Throw, n, p.orNull(n, n.Nth(0))))
	case "assert_statement":
		p.emit(p.op(ir.Assume, n, p.expr(n.Nth(0))))
	case "delete_statement":
		p.emit(p.op(ir.Delete, n, p.expr(n.Nth(0))))
	case "break_statement", "continue_statement":
		p.jump(n)
	case "global_statement":
		p.elsewhere(n, declaredGlobal)
	case "nonlocal_statement":
		p.elsewhere(n, declaredNonlocal)
	case "exec_statement":
		p.emit(p.call(ir.Call, n, p.use(n, "exec"), p.each(n)...))
	case "pass_statement", "future_import_statement", "type_alias_statement":
	default:
		p.emit(p.expr(n))
	}
}

func (p *python) elsewhere(n *syntax.Node, where int32) {
	for name := range n.Named() {
		p.scope.set(name.Text(), where)
	}
}

// place is where an assignment to a name goes.
func (p *python) place(n *syntax.Node, name string) *ir.Expr {
	if p.members != nil {
		return p.static(n, name)
	}
	return p.declare(n, name, nil)
}

func (p *python) imports(n *syntax.Node) {
	from := n.Child("module_name").Text()
	if n.OfKind("wildcard_import") != nil {
		p.file.Stars = append(p.file.Stars, p.importOf(n, from).Name)
	}
	for _, item := range n.All("name") {
		name, alias := item, item.Child("alias").Text()
		if alias != "" {
			name = item.Child("name")
		}
		var value *ir.Expr
		bound := name.Text()
		switch {
		case from != "":
			value = p.field(p.importOf(n, from), name)
			p.file.Imports = append(p.file.Imports, from+"."+bound)
		case alias != "":
			value = p.importOf(n, bound)
		default:
			bound, _, _ = strings.Cut(p.importOf(n, bound).Name, ".")
			value = p.named(ir.Import, n, bound)
		}
		if alias != "" {
			bound = alias
		}
		p.set(n, p.place(n, bound), value)
	}
}

func (p *python) conditional(n *syntax.Node, rest []*syntax.Node) {
	p.branch(p.expr(n.Child("condition")), p.do(n.Child("consequence")), func() {
		switch {
		case len(rest) == 0:
		case rest[0].Kind() == "elif_clause":
			p.conditional(rest[0], rest[1:])
		default:
			p.stmt(rest[0])
		}
	})
}

func (p *python) tryStatement(n *syntax.Node) {
	a := attempt{body: p.do(n.Child("body")), otherwise: p.do(n.OfKind("else_clause")), finally: n.OfKind("finally_clause").OfKind("block")}
	for clause := range n.Named() {
		if strings.HasPrefix(clause.Kind(), "except") {
			a.catches = append(a.catches, func() {
				if alias := clause.OfKind("as_pattern").Child("alias"); alias != nil {
					p.emit(p.bind(alias, p.op(ir.Caught, clause)))
				}
				p.do(clause.OfKind("block"))()
			})
		}
	}
	p.try(n, a)
}

func (p *python) match(n *syntax.Node) {
	subject := p.held(n, p.expr(n.Child("subject")))
	var arms []arm
	for clause := range n.Child("body").Named() {
		arms = append(arms, arm{body: p.do(clause.Child("consequence")), test: func() *ir.Expr {
			test := p.pattern(clause.Nth(0), subject)
			if clause.Nth(1).Kind() == "case_pattern" {
				test = p.captures(clause, subject)
			}
			if guard := clause.Child("guard"); guard != nil {
				test = p.op(ir.And, guard, test, p.expr(guard.Nth(0)))
			}
			return test
		}})
	}
	p.choose(arms, false)
}

// pattern returns the test of a case, which also binds its names.
func (p *python) pattern(n *syntax.Node, subject *ir.Expr) *ir.Expr {
	always := p.named(ir.Bool, n, "true")
	switch n.Kind() {
	case "case_pattern":
		if n.OfKind("_") != nil {
			return always
		}
		if n.OfKind("-") == nil {
			return p.pattern(n.Nth(0), subject)
		}
	case "union_pattern":
		test := p.named(ir.Bool, n, "false")
		for c := range n.Named() {
			test = p.op(ir.Or, n, test, p.pattern(c, subject))
		}
		return test
	case "dotted_name":
		if n.Nth(1) == nil {
			return p.op(ir.Seq, n, p.bind(n.Nth(0), subject), always)
		}
		return p.named(ir.Binary, n, "==", subject, p.expr(n))
	case "list_pattern", "tuple_pattern", "dict_pattern":
		if n.OfKind("splat_pattern") == nil && !strings.Contains(n.Text(), "*") {
			return p.structure(n, subject)
		}
	case "string", "integer", "true", "false", "none":
		return p.named(ir.Binary, n, "==", subject, p.expr(n))
	}
	return p.captures(n, subject)
}

// structure matches the parts of a list or a map, each with its own.
func (p *python) structure(n *syntax.Node, subject *ir.Expr) *ir.Expr {
	test, keys, i := p.op(ir.Opaque, n), n.All("key"), 0
	for c := range n.Named() {
		if c.Field() == "key" {
			continue
		}
		key := p.position(c, i)
		if i < len(keys) {
			key = p.expr(keys[i])
		}
		test = p.op(ir.And, c, test, p.pattern(c, p.op(ir.Index, c, subject, key)))
		i++
	}
	return test
}

// captures binds each name of a structured pattern to some part of the subject.
func (p *python) captures(n *syntax.Node, subject *ir.Expr) *ir.Expr {
	var binds []*ir.Expr
	n.Walk(func(c *syntax.Node) bool {
		if c.Kind() == "identifier" && c.Text() == strings.ToLower(c.Text()) {
			binds = append(binds, p.bind(c, p.op(ir.Mix, c, subject)))
		}
		return c.Kind() != "block" && c.Kind() != "if_clause" && (c.Kind() != "dotted_name" || c.Nth(1) == nil)
	})
	return p.op(ir.Opaque, n, binds...)
}

func (p *python) definition(n *syntax.Node, decorators []*syntax.Node) {
	name := n.Child("name").Text()
	var value *ir.Expr
	if n.Kind() == "class_definition" {
		value = p.classDefinition(n, name)
		p.set(n, p.place(n, name), value)
	} else {
		value = p.functionDefinition(n, name, decorators)
	}
	for _, d := range slices.Backward(decorators) {
		value = p.op(ir.Decorate, d, p.expr(d.Nth(0)), value)
	}
	switch {
	case n.Kind() != "class_definition" && p.members == nil:
		p.set(n, p.place(n, name), value)
	case len(decorators) > 0:
		p.emit(value)
	}
}

func (p *python) classDefinition(n *syntax.Node, name string) *ir.Expr {
	return p.defineClass(n, name, func(class *ir.Class) {
		class.Bases, class.Notes = p.each(n.Child("superclasses")), n.Child("superclasses").Text()
		outer := p.members
		p.members = class
		p.do(n.Child("body"))()
		p.members = outer
	})
}

func (p *python) functionDefinition(n *syntax.Node, name string, decorators []*syntax.Node) *ir.Expr {
	fn, value := p.define(n, name, ir.Plain, func() {
		p.parameters(n.Child("parameters"))
		p.do(n.Child("body"))()
	})
	if p.members != nil {
		fn.Kind, p.members.Methods = ir.Method, append(p.members.Methods, fn)
		if name == "__init__" {
			fn.Name = ir.Constructor
		}
	}
	for _, node := range decorators {
		d := decorator(node)
		fn.Decorators = append(fn.Decorators, d)
		switch {
		case p.members == nil:
		case d.Name == "staticmethod":
			fn.Kind = ir.StaticMethod
		case d.Name == "classmethod":
			fn.Kind = ir.ClassMethod
		case strings.HasSuffix(d.Name, "property"):
			fn.Kind = ir.Getter
		case strings.HasSuffix(d.Name, ".setter"):
			fn.Name += "="
		}
	}
	return value
}

func (p *python) parameters(list *syntax.Node) {
	for n := range list.Named() {
		name, kind := n, ir.Single
		for name.Kind() != "identifier" && name != nil {
			switch name.Kind() {
			case "list_splat_pattern":
				kind = ir.Rest
			case "dictionary_splat_pattern":
				kind = ir.Keywords
			}
			name = name.Nth(0)
		}
		switch {
		case name == nil:
		case n == list.Nth(0) && kind == ir.Single && p.fn.Kind != ir.Plain && p.fn.Kind != ir.StaticMethod:
			p.receiver(n, name.Text())
		default:
			var fallback *ir.Expr
			if value := n.Child("value"); value != nil {
				fallback = p.expr(value)
			}
			place := p.param(n, name.Text(), kind, p.annotation(n.Child("type")), fallback)
			p.variable(place).Type = nil // the name may be given a value of another type
		}
	}
}

// annotation returns the class that a type hint names, or nil.
func (p *python) annotation(n *syntax.Node) *ir.Expr {
	switch n.Kind() {
	case "type":
		return p.annotation(n.Nth(0))
	case "identifier", "attribute":
		return p.expr(n)
	case "binary_operator", "union_type":
		if n.Nth(1).Text() == "None" {
			return p.annotation(n.Nth(0))
		}
	case "generic_type":
		if name := n.Nth(0).Text(); name == "Optional" || name == "Annotated" {
			return p.annotation(n.Nth(1).Nth(0))
		}
	}
	return nil
}
