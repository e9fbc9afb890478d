package lower

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// golang is the front end for Go. This file has its declarations and statements.
type golang struct {
	*builder
	results []*syntax.Node // the names of the current function's results
}

func (g *golang) stmt(n *syntax.Node) {
	switch n.Kind() {
	case "source_file", "statement_list", "ERROR", "expression_statement", "go_statement", "defer_statement", "import_declaration",
		"import_spec_list", "var_declaration", "var_spec_list", "const_declaration", "type_declaration":
		g.stmts(n)
	case "block":
		g.nested(func() { g.stmts(n) })
	case "package_clause":
		g.file.Package = n.Nth(0).Text()
	case "import_spec":
		g.importSpec(n)
	case "function_declaration", "method_declaration":
		g.declaration(n)
	case "type_spec", "type_alias":
		g.typeSpec(n)
	case "var_spec", "const_spec":
		g.valueSpec(n)
	case "short_var_declaration", "assignment_statement", "receive_statement":
		g.assignment(n)
	case "inc_statement", "dec_statement":
		g.emit(g.step(n))
	case "send_statement":
		sent := g.held(n, g.expr(n.Child("value"))) // a key too, since range gives it as one
		g.set(n, g.op(ir.Index, n, g.expr(n.Child("channel")), g.op(ir.Mix, n, sent)), sent)
	case "if_statement":
		g.nested(func() {
			g.do(n.Child("initializer"))()
			g.branch(g.expr(n.Child("condition")), g.do(n.Child("consequence")), g.do(n.Child("alternative")))
		})
	case "for_statement":
		g.nested(func() { g.forStatement(n) })
	case "expression_switch_statement", "type_switch_statement", "select_statement":
		g.nested(func() { g.switchStatement(n) })
	case "labeled_statement":
		g.enter(g.labelBlock(n.Child("label").Text()))
		g.labelled(n.Child("label").Text(), n.Nth(1))
	case "return_statement":
		g.returnStatement(n)
	case "break_statement", "continue_statement":
		g.jump(n)
	case "goto_statement":
		g.leave(g.labelBlock(n.Nth(0).Text()))
	case "fallthrough_statement", "empty_statement":
	default:
		g.emit(g.expr(n))
	}
}

func (g *golang) labelBlock(name string) *ir.Block {
	if g.labels[name] == nil {
		g.labels[name] = &ir.Block{}
	}
	return g.labels[name]
}

func (g *golang) importSpec(n *syntax.Node) {
	module, name := unquote(n.Child("path").Text()), n.Child("name").Text()
	// Neither a major version nor a "go-" is part of a package's name.
	if cut := strings.LastIndex(module, "v"); cut > 0 && strings.ContainsRune("/.", rune(module[cut-1])) {
		if _, err := strconv.Atoi(module[cut+1:]); err == nil {
			module = module[:cut-1]
		}
	}
	value := g.importOf(n, module)
	switch name {
	case ".":
		g.file.Stars = append(g.file.Stars, module)
		return
	case "":
		name = strings.TrimSuffix(strings.TrimPrefix(path.Base(module), "go-"), "-go")
	}
	g.set(n, g.named(ir.TopLevel, n, name), value)
}

func (g *golang) declaration(n *syntax.Node) {
	name, receiver := n.Child("name").Text(), n.Child("receiver").Nth(0)
	fn, value := g.define(n, name, ir.Plain, func() { g.functionBody(n) })
	if receiver == nil {
		g.set(n, g.declare(n, name, nil), value)
	} else if owner := g.typeOf(receiver.Child("type")); owner != nil {
		fn.Kind, fn.Owner, fn.Arity = ir.Method, owner.Name, arity(n)
	}
	if n.Child("body") == nil {
		g.later = append(g.later, func() { fn.Blocks = nil })
	}
}

func arity(n *syntax.Node) (counts [2]int) {
	for i, list := range []*syntax.Node{n.Child("parameters"), n.Child("result")} {
		if list != nil && list.Kind() != "parameter_list" {
			counts[i] = 1
			continue
		}
		for p := range list.Named() {
			counts[i] += max(len(p.All("name")), 1)
		}
	}
	return counts
}

func (g *golang) functionBody(n *syntax.Node) {
	if receiver := n.Child("receiver").Nth(0); receiver != nil {
		g.receiver(receiver, receiver.Child("name").Text())
		if self := g.use(receiver, receiver.Child("name").Text()); receiver.Child("type").Kind() != "pointer_type" {
			g.set(receiver, self, g.op(ir.Deref, receiver, self)) // a copy
		}
	}
	for p := range n.Child("parameters").Named() {
		kind, names := ir.Single, p.All("name")
		if p.Kind() == "variadic_parameter_declaration" {
			kind = ir.Rest
		}
		if len(names) == 0 {
			names = append(names, nil)
		}
		for _, name := range names {
			g.param(p, name.Text(), kind, g.typeOf(p.Child("type")), nil)
		}
	}
	g.results, g.fn.Returns = nil, g.typeOf(n.Child("result"))
	for r := range n.Child("result").Named() {
		if r.Kind() == "parameter_declaration" && r == n.Child("result").Nth(0) {
			g.fn.Returns = g.typeOf(r.Child("type"))
		}
		for _, name := range r.All("name") {
			if r.Kind() == "parameter_declaration" {
				g.results = append(g.results, name)
				g.set(name, g.declare(name, name.Text(), g.typeOf(r.Child("type"))), g.op(ir.Opaque, name))
			}
		}
	}
	g.stmts(n.Child("body"))
}

func (g *golang) typeSpec(n *syntax.Node) {
	name, definition := n.Child("name").Text(), n.Child("type")
	place := g.named(ir.TopLevel, n, name)
	value := g.defineClass(n, name, func(class *ir.Class) {
		switch definition.Kind() {
		case "struct_type":
			g.structFields(class, definition.Nth(0))
		case "interface_type":
			class.Interface = true
			for m := range definition.Named() {
				if m.Kind() == "method_elem" {
					class.Methods = append(class.Methods, &ir.Func{Name: m.Child("name").Text(), File: g.file, Class: class, Kind: ir.Method, Arity: arity(m)})
				}
			}
		default:
			if class.Alias = g.typeOf(definition); class.Alias == nil {
				class.Alias = g.op(ir.Opaque, n)
			}
		}
	})
	if g.scope == g.top || g.file.Globals[name] == nil { // a local type is kept at the top too
		g.file.Globals[place.Name] = &ir.Global{Fixed: value, Declared: true}
	}
}

func (g *golang) structFields(class *ir.Class, list *syntax.Node) {
	for f := range list.Named() {
		declared, names := g.typeOf(f.Child("type")), f.All("name")
		if len(names) == 0 && declared != nil { // embedded
			class.Bases, class.Order = append(class.Bases, declared), append(class.Order, declared.Name)
			class.Fields[declared.Name] = declared
		}
		for _, name := range names {
			class.Fields[name.Text()], class.Order = declared, append(class.Order, name.Text())
		}
	}
}

func (g *golang) valueSpec(n *syntax.Node) {
	names := slices.DeleteFunc(n.All("name"), func(c *syntax.Node) bool { return !c.IsNamed() })
	declared := g.typeOf(n.Child("type"))
	values := g.values(n.Child("value"), len(names))
	for i, name := range names {
		value := g.zero(n)
		if i < len(values) {
			value = values[i]
		}
		if strings.Contains(n.Child("value").Text(), "iota") {
			value = g.op(ir.Opaque, n)
		}
		if n.Kind() == "const_spec" && g.scope == g.top {
			g.file.Globals[name.Text()] = &ir.Global{Fixed: value, Declared: true}
			continue
		}
		g.setDeclared(n, g.declare(name, name.Text(), declared), value, declared)
	}
}

// zero is the value of a variable that is declared without one.
func (g *golang) zero(spec *syntax.Node) *ir.Expr {
	switch declared := spec.Child("type"); {
	case g.scope == g.top: // any file of the package may set it
	case declared.Kind() == "slice_type":
		return g.op(ir.List, spec)
	case declared.Text() == "string":
		return g.text(spec, "")
	case declared.Text() == "bool":
		return g.named(ir.Bool, spec, "false")
	case declared.Kind() == "qualified_type" || declared.Kind() == "type_identifier":
		return g.named(ir.New, spec, "zero", g.typeOf(declared))
	}
	return g.op(ir.Opaque, spec)
}

// values lowers the right side of an assignment to count places.
func (g *golang) values(list *syntax.Node, count int) []*ir.Expr {
	values := g.each(list)
	if list != nil && list.Kind() != "expression_list" {
		values = []*ir.Expr{g.expr(list)}
	}
	switch {
	case count == 1 || len(values) == 0:
	case len(values) > 1:
		for i, v := range values {
			values[i] = g.held(list, v)
		}
	case values[0].Op == ir.Index:
		values = append(values, g.named(ir.Binary, list, "in", values[0].Args[1], values[0].Args[0]))
	case values[0].Op == ir.Cast:
		values = append(values, g.op(ir.Opaque, list))
	default:
		all := g.held(list, values[0])
		values = values[:0]
		for i := range count {
			values = append(values, g.op(ir.Result, list, all))
			values[i].Index = int32(i)
		}
	}
	return values
}

func (g *golang) assignment(n *syntax.Node) {
	targets := slices.Collect(n.Child("left").Named())
	values := g.values(n.Child("right"), max(len(targets), 1))
	operator := strings.TrimSuffix(n.Child("operator").Kind(), "=")
	for i, value := range values {
		if i >= len(targets) {
			g.emit(value)
			continue
		}
		if value.Op == ir.Result && strings.HasPrefix(targets[i].Text(), "err") {
			value.Name = "error"
		}
		if operator != "" {
			value = g.binary(n, operator, g.expr(targets[i]), value)
		}
		g.bind(n, targets[i], value)
	}
}

// bind assigns to a target of the statement n, which may also declare it.
func (g *golang) bind(n, target *syntax.Node, value *ir.Expr) {
	switch {
	case target == nil || target.Text() == "_":
		g.emit(value)
	case n.OfKind(":=") != nil:
		g.set(n, g.declare(target, target.Text(), nil), value)
	default:
		g.set(n, g.expr(target), value)
	}
}

func (g *golang) forStatement(n *syntax.Node) {
	switch header, body := n.Nth(0), g.do(n.Child("body")); header.Kind() {
	case "range_clause":
		over, targets := g.held(n, g.expr(header.Child("right"))), header.Child("left")
		g.forEach(n, over, func() {
			g.bind(header, targets.Nth(0), g.named(ir.Element, n, "key", over))
			g.bind(header, targets.Nth(1), g.op(ir.Element, n, over))
		}, nil)
	case "for_clause":
		g.do(header.Child("initializer"))()
		g.loop(loop{cond: g.condition(header.Child("condition")), body: body, update: g.do(header.Child("update"))})
	case "block":
		g.loop(loop{body: body})
	default:
		g.loop(loop{cond: g.condition(header), body: body})
	}
}

func (g *golang) switchStatement(n *syntax.Node) {
	g.do(n.Child("initializer"))()
	subject := g.named(ir.Bool, n, "true")
	if value := n.Child("value"); value != nil {
		subject = g.held(n, g.expr(value))
	}
	if alias := n.Child("alias").Nth(0); alias != nil {
		g.bind(n, alias, subject)
	}
	var arms []arm
	for c := range n.Named() {
		if !strings.HasSuffix(c.Kind(), "_case") {
			continue
		}
		list := c.OfKind("statement_list")
		a := arm{fallsThrough: list.OfKind("fallthrough_statement") != nil, body: func() {
			g.nested(func() {
				g.do(c.Child("communication"))()
				g.stmts(list)
			})
		}}
		if c.Kind() != "default_case" {
			a.test = func() *ir.Expr { return g.equalsAny(c, subject, g.each(c.Child("value"))) }
		}
		arms = append(arms, a)
	}
	g.choose(arms, true)
}

func (g *golang) returnStatement(n *syntax.Node) {
	values := g.each(n.Nth(0))
	if len(values) == 0 {
		for _, name := range g.results {
			values = append(values, g.expr(name))
		}
	}
	switch len(values) {
	case 0:
		g.emit(g.op(ir.Return, n, g.op(ir.Null, n)))
	case 1:
		g.emit(g.op(ir.Return, n, values[0]))
	default:
		values[0] = g.cast(n, values[0], g.fn.Returns)
		g.emit(g.op(ir.Return, n, g.named(ir.List, n, "results", values...)))
	}
}
