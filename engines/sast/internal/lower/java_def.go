package lower

import (
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// This file has the classes of Java.

func (j *java) classDeclaration(n *syntax.Node) {
	name := n.Child("name").Text()
	value := j.defineClass(n, name, func(class *ir.Class) {
		class.Interface, class.Notes = n.Kind() == "interface_declaration", n.OfKind("modifiers").Text()
		for _, list := range []*syntax.Node{n.Child("superclass"), n.Child("interfaces").Nth(0), n.OfKind("extends_interfaces").Nth(0)} {
			for base := range list.Named() {
				j.addBase(base)
			}
		}
		for p := range n.Child("parameters").Named() {
			class.Fields[p.Child("name").Text()], class.Order = j.typeOf(p.Child("type")), append(class.Order, p.Child("name").Text())
		}
		j.members(n.Child("body"))
	})
	j.file.Globals[j.file.Classes[value.Index].Name] = &ir.Global{Fixed: value}
}

func (j *java) addBase(n *syntax.Node) {
	if base := j.typeOf(n); base != nil {
		j.class.Bases, j.class.Notes = append(j.class.Bases, base), j.class.Notes+" "+n.Text()
	}
}

func (j *java) looseMethod(n *syntax.Node) {
	if j.loose == nil {
		j.defineClass(n, "<snippet>", func(class *ir.Class) { j.loose = class })
	}
	outer := j.class
	j.class = j.loose
	j.methodDeclaration(n)
	j.class = outer
}

func (j *java) members(body *syntax.Node) {
	var initialisers []func()
	for m := range body.Named() {
		switch m.Kind() {
		case "method_declaration", "constructor_declaration":
			j.methodDeclaration(m)
		case "field_declaration", "constant_declaration":
			initialisers = append(initialisers, j.fieldDeclaration(m)...)
		case "block":
			initialisers = append(initialisers, j.do(m))
		case "static_initializer":
			j.stmts(m)
		case "enum_body_declarations", "ERROR":
			j.members(m)
		case "class_declaration", "interface_declaration", "enum_declaration", "record_declaration":
			j.classDeclaration(m)
		}
	}
	if len(initialisers) > 0 {
		j.method(body, ir.FieldsMethod, ir.Method, func() {
			j.receiver(body, "this")
			for _, initialise := range initialisers {
				initialise()
			}
		})
	}
}

// fieldDeclaration sets static fields now, and returns what sets the others.
func (j *java) fieldDeclaration(n *syntax.Node) (initialisers []func()) {
	modifiers, declared := n.OfKind("modifiers"), j.typeOf(n.Child("type"))
	for _, d := range n.All("declarator") {
		name := d.Child("name")
		value := func() *ir.Expr {
			if a := modifiers.OfKind("annotation"); a.Child("name").Text() == "Value" { // injected from the settings
				return j.call(ir.Call, a, j.named(ir.Import, a, "Value"), j.each(a.Child("arguments"))...)
			}
			return j.expr(d.Child("value"))
		}
		switch {
		case modifiers.OfKind("static") != nil || j.class.Interface:
			j.setDeclared(d, j.static(d, name.Text()), value(), declared)
		case d.Child("value") != nil || modifiers.OfKind("annotation") != nil:
			initialisers = append(initialisers, func() { j.set(d, j.field(j.use(d, "this"), name), j.cast(d, value(), declared)) })
			fallthrough
		default:
			j.class.Fields[name.Text()] = declared
		}
	}
	return initialisers
}

func (j *java) methodDeclaration(n *syntax.Node) {
	name, kind, modifiers := n.Child("name").Text(), ir.Method, n.OfKind("modifiers")
	if n.Kind() == "constructor_declaration" {
		name = ir.Constructor
	} else if modifiers.OfKind("static") != nil {
		kind = ir.StaticMethod
	}
	fn := j.method(n, name, kind, func() {
		if kind == ir.Method {
			j.receiver(n, "this")
		}
		j.parameters(n.Child("parameters"))
		j.fn.Returns = j.typeOf(n.Child("type"))
		if j.do(n.Child("body"))(); n.Child("body") == nil {
			j.fn.Blocks = nil
		}
	})
	for a := range modifiers.Named() {
		d := decorator(a)
		d.Name = d.Name[strings.LastIndex(d.Name, ".")+1:]
		fn.Decorators = append(fn.Decorators, d)
	}
}

func (j *java) parameters(list *syntax.Node) {
	if list.Kind() == "identifier" {
		j.param(list, list.Text(), ir.Single, nil, nil)
	}
	for p := range list.Named() {
		switch p.Kind() {
		case "identifier":
			j.param(p, p.Text(), ir.Single, nil, nil)
		case "spread_parameter":
			j.param(p, p.OfKind("variable_declarator").Child("name").Text(), ir.Rest, nil, nil)
		case "formal_parameter":
			j.param(p, p.Child("name").Text(), ir.Single, j.typeOf(p.Child("type")), nil)
		}
	}
}
