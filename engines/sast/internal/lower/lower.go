// Package lower turns syntax trees into the intermediate form. Each language has a front end
// that walks its tree and drives the one builder.
//
// A front end never fails. What it does not know, a syntax error included, becomes a value
// that holds whatever its parts held.
package lower

import (
	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// frontEnd is what the builder needs of a language.
type frontEnd interface {
	stmt(*syntax.Node)
	expr(*syntax.Node) *ir.Expr
}

// File lowers a tree, or returns nil for a language that has no data flow.
func File(path string, tree *syntax.Tree) *ir.File {
	b := &builder{file: &ir.File{
		Path: path, Globals: map[string]*ir.Global{}, OwnWrites: map[string]bool{}, OtherWrites: map[string]bool{},
	}}
	switch tree.Language {
	case syntax.Python:
		b.file.Language, b.front = ir.Python, &python{builder: b}
	case syntax.JavaScript, syntax.TypeScript, syntax.TSX:
		b.file.Language, b.front = ir.JavaScript, &javascript{builder: b}
	case syntax.Go:
		b.file.Language, b.front = ir.Go, &golang{builder: b}
	case syntax.Java:
		b.file.Language, b.front = ir.Java, &java{builder: b}
	default:
		return nil
	}
	b.file.Init = &ir.Func{Name: "<module>", Line: 1, File: b.file, Receiver: -1}
	b.build(b.file.Init, nil, func() {
		b.top = b.scope
		b.front.stmt(tree.Root)
	})
	for len(b.later) > 0 { // each may add more
		next := b.later[0]
		b.later = b.later[1:]
		next()
	}
	return b.file
}

// builder makes one file.
type builder struct {
	file  *ir.File
	front frontEnd
	top   *scope
	later []func() // bodies of functions, put off until the names around them are all known

	exprs []ir.Expr // unused ends of slabs: a file's expressions live and die together
	args  []*ir.Expr

	function
}

// function is the state of the function being built.
type function struct {
	fn      *ir.Func
	class   *ir.Class
	scope   *scope
	block   *ir.Block
	handler *ir.Block
	jumps   []jump
	label   string               // for the next loop or switch
	copying bool                 // inside the second copy of a finally clause
	labels  map[string]*ir.Block // for goto
	taken   map[string]bool
}

func (b *builder) build(fn *ir.Func, outer *scope, body func()) {
	b.function = function{fn: fn, class: fn.Class, scope: &scope{outer: outer, fn: fn}, taken: map[string]bool{}, labels: map[string]*ir.Block{}}
	b.start(&ir.Block{})
	body()
}

// define adds a function, whose body is built later, and returns its value.
func (b *builder) define(n *syntax.Node, name string, kind ir.FuncKind, body func()) (*ir.Func, *ir.Expr) {
	fn := &ir.Func{Name: name, Line: int32(n.Line()), File: b.file, Class: b.class, Kind: kind, Receiver: -1}
	if b.scope != b.top {
		fn.Parent, b.fn.Nests = b.fn, true
	}
	outer := b.scope
	b.later = append(b.later, func() { b.build(fn, outer, body) })
	b.file.Funcs = append(b.file.Funcs, fn)
	value := b.named(ir.Closure, n, name)
	value.Index = int32(len(b.file.Funcs) - 1)
	return fn, value
}

// method is define for a member of the current class.
func (b *builder) method(n *syntax.Node, name string, kind ir.FuncKind, body func()) *ir.Func {
	fn, _ := b.define(n, name, kind, body)
	b.class.Methods = append(b.class.Methods, fn)
	return fn
}

// defineClass adds a class, lets members fill it, and returns its value.
func (b *builder) defineClass(n *syntax.Node, name string, members func(*ir.Class)) *ir.Expr {
	class := &ir.Class{Name: name, File: b.file, Outer: b.class, Fields: map[string]*ir.Expr{}}
	if b.class != nil {
		class.Name = b.class.Name + "." + name
	}
	b.file.Classes = append(b.file.Classes, class)
	value := b.named(ir.ClassRef, n, name)
	value.Index = int32(len(b.file.Classes) - 1)
	b.class = class
	members(class)
	b.class = class.Outer
	return value
}

// static is the place of a static member of the current class.
func (b *builder) static(n *syntax.Node, name string) *ir.Expr {
	return b.named(ir.TopLevel, n, b.class.Name+"."+name)
}

func (b *builder) op(op ir.Op, n *syntax.Node, args ...*ir.Expr) *ir.Expr {
	const slab = 64
	if len(b.exprs) == 0 {
		b.exprs = make([]ir.Expr, slab)
	}
	if len(b.args) < len(args) {
		b.args = make([]*ir.Expr, max(slab, len(args)))
	}
	e := &b.exprs[0]
	e.Op, e.Line, e.Args = op, int32(n.Line()), append(b.args[:0:len(args)], args...)
	b.exprs, b.args = b.exprs[1:], b.args[len(args):]
	b.fn.Size++
	return e
}

func (b *builder) named(op ir.Op, n *syntax.Node, name string, args ...*ir.Expr) *ir.Expr {
	e := b.op(op, n, args...)
	e.Name = name
	return e
}

func (b *builder) text(n *syntax.Node, s string) *ir.Expr { return b.named(ir.String, n, s) }

func (b *builder) field(of *ir.Expr, name *syntax.Node) *ir.Expr {
	return b.named(ir.Field, name, name.Text(), of)
}

func (b *builder) importOf(n *syntax.Node, module string) *ir.Expr {
	b.file.Imports = append(b.file.Imports, module)
	return b.named(ir.Import, n, module)
}

// call makes a Call or a New. In a chain over several lines, its line is that of the method.
func (b *builder) call(op ir.Op, n *syntax.Node, callee *ir.Expr, args ...*ir.Expr) *ir.Expr {
	e := b.op(op, n, append([]*ir.Expr{callee}, args...)...)
	if callee.Op == ir.Field {
		e.Line = callee.Line
	}
	return e
}

// cast declares the type of a value, if there is one.
func (b *builder) cast(n *syntax.Node, value, declared *ir.Expr) *ir.Expr {
	if declared == nil {
		return value
	}
	return b.op(ir.Cast, n, value, declared)
}

// each lowers the named children of n.
func (b *builder) each(n *syntax.Node) []*ir.Expr {
	var all []*ir.Expr
	for c := range n.Named() {
		all = append(all, b.front.expr(c))
	}
	return all
}

// orNull lowers an optional part.
func (b *builder) orNull(parent, n *syntax.Node) *ir.Expr {
	if n == nil {
		return b.op(ir.Null, parent)
	}
	return b.front.expr(n)
}

// binary lowers an operator that is spelled alike in most languages.
func (b *builder) binary(n *syntax.Node, operator string, left, right *ir.Expr) *ir.Expr {
	switch operator {
	case "&&", "and":
		return b.op(ir.And, n, left, right)
	case "||", "or", "??":
		return b.named(ir.Or, n, operator, left, right)
	case "===", "is":
		operator = "=="
	case "!=", "!==", "is not", "<>":
		return b.op(ir.Not, n, b.named(ir.Binary, n, "==", left, right))
	case "not in":
		return b.op(ir.Not, n, b.named(ir.Binary, n, "in", left, right))
	case "/":
		if b.file.Language == ir.Java || b.file.Language == ir.Go {
			operator = "quo"
		}
	case "%":
		if b.file.Language == ir.Python {
			operator = "mod"
		}
	}
	return b.named(ir.Binary, n, operator, left, right)
}

// infix lowers a node with the fields left, operator and right.
func (b *builder) infix(n *syntax.Node) *ir.Expr {
	return b.binary(n, n.Child("operator").Kind(), b.front.expr(n.Child("left")), b.front.expr(n.Child("right")))
}

func (b *builder) unary(n *syntax.Node, operator string, operand *ir.Expr) *ir.Expr {
	switch operator {
	case "!":
		return b.op(ir.Not, n, operand)
	case "-", "+":
		return b.named(ir.Binary, n, "*", b.named(ir.Number, n, operator+"1"), operand)
	}
	return b.op(ir.Opaque, n, operand)
}

// step lowers x++, ++x and their opposites.
func (b *builder) step(n *syntax.Node) *ir.Expr {
	operator, undo, target := "+", "-", b.front.expr(n.Nth(0))
	if n.OfKind("--") != nil {
		operator, undo = undo, operator
	}
	one := b.named(ir.Number, n, "1")
	stepped := b.assign(n, target, b.named(ir.Binary, n, operator, target, one))
	if n.Children()[0].IsNamed() { // it gives the old value
		return b.named(ir.Binary, n, undo, stepped, one)
	}
	return stepped
}
