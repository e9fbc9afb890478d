package lower

import (
	"slices"
	"strconv"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// scope maps names to the variables of one function.
type scope struct {
	outer *scope
	fn    *ir.Func
	names map[string]int32
}

// In a scope's names, these stand for a name that Python declares to be from elsewhere.
const (
	declaredGlobal   = -1
	declaredNonlocal = -2
)

func (s *scope) set(name string, variable int32) {
	if s.names == nil {
		s.names = map[string]int32{}
	}
	s.names[name] = variable
}

// nested runs body in a scope of its own.
func (b *builder) nested(body func()) {
	b.scope = &scope{outer: b.scope, fn: b.fn}
	body()
	b.scope = b.scope.outer
}

func (b *builder) newVar(name string, declared *ir.Expr) int32 {
	index := len(b.fn.Vars)
	if b.taken[name] {
		name += "#" + strconv.Itoa(index)
	}
	b.taken[name] = true
	b.fn.Vars = append(b.fn.Vars, ir.Var{Name: name, Type: declared})
	return int32(index)
}

// declare makes sure that the current scope has a name, and returns its place.
func (b *builder) declare(n *syntax.Node, name string, declared *ir.Expr) *ir.Expr {
	return b.declareIn(b.scope, n, name, declared)
}

func (b *builder) declareIn(s *scope, n *syntax.Node, name string, declared *ir.Expr) *ir.Expr {
	if _, ok := s.names[name]; !ok && s != b.top {
		s.set(name, b.newVar(name, declared))
	}
	return b.use(n, name)
}

// use returns the variable that a name means here, or else the global.
func (b *builder) use(n *syntax.Node, name string) *ir.Expr {
	fn, depth := b.fn, uint8(0)
	for s := b.scope; s != b.top; s = s.outer {
		if s.fn != fn {
			fn, depth = s.fn, depth+1
		}
		index, ok := s.names[name]
		if index == declaredGlobal {
			break
		}
		if ok && index != declaredNonlocal {
			e := b.named(ir.Local, n, fn.Vars[index].Name)
			e.Index, e.Depth = index, depth
			b.capture(e)
			return e
		}
	}
	return b.named(ir.TopLevel, n, name)
}

func (b *builder) capture(e *ir.Expr) {
	fn := b.fn
	for depth := e.Depth; depth > 0; depth-- {
		if c := (ir.Capture{Depth: depth, Name: e.Name}); !slices.Contains(fn.Free, c) {
			fn.Free = append(fn.Free, c)
		}
		if fn = fn.Parent; depth == 1 {
			fn.Vars[e.Index].Captured = true
		}
	}
}

func (b *builder) variable(e *ir.Expr) *ir.Var {
	fn := b.fn
	for range e.Depth {
		fn = fn.Parent
	}
	return &fn.Vars[e.Index]
}

// temp returns a variable that has no name in the source.
func (b *builder) temp(n *syntax.Node) *ir.Expr {
	e := b.op(ir.Local, n)
	e.Index = b.newVar("", nil)
	return e
}

// hold returns a statement that evaluates value, and an expression that gives it again.
func (b *builder) hold(n *syntax.Node, value *ir.Expr) (save, saved *ir.Expr) {
	if value.IsFixed() {
		return value, value
	}
	saved = b.temp(n)
	return b.op(ir.Assign, n, saved, value), saved
}

// held is hold for a statement.
func (b *builder) held(n *syntax.Node, value *ir.Expr) *ir.Expr {
	save, saved := b.hold(n, value)
	b.emit(save)
	return saved
}

// receiver declares this or self.
func (b *builder) receiver(n *syntax.Node, name string) {
	b.fn.Receiver = b.declare(n, name, nil).Index
}

// param declares the next parameter, with an optional type and default.
func (b *builder) param(n *syntax.Node, name string, kind ir.ParamKind, declared, fallback *ir.Expr) *ir.Expr {
	b.scope.set(name, b.newVar(name, declared))
	place := b.use(n, name)
	b.fn.Params = append(b.fn.Params, ir.Param{Name: name, Var: place.Index, Kind: kind, Notes: n.Text()})
	value := place
	if fallback != nil {
		value = b.op(ir.Default, n, value, fallback)
	}
	if kind == ir.Single {
		value = b.cast(n, value, declared)
	}
	if value != place {
		b.emit(b.op(ir.Assign, n, place, value))
	}
	return place
}

// assign makes an assignment, and notes what it says about the target.
func (b *builder) assign(n *syntax.Node, target, value *ir.Expr) *ir.Expr {
	building := b.fn == b.file.Init || b.fn.Name == ir.Constructor || b.fn.Name == ir.FieldsMethod
	switch target.Op {
	case ir.Local:
		v := b.variable(target)
		v.Rebound = v.Rebound || target.Depth > 0
		value = b.cast(n, value, v.Type)
	case ir.TopLevel:
		b.noteGlobal(target.Name, value)
	case ir.Member:
		b.file.OwnWrites[target.Name] = b.file.OwnWrites[target.Name] || !building
	case ir.Field:
		if of := target.Args[0]; of.Op != ir.Local || of.Name != "this" && of.Name != "self" {
			b.file.OtherWrites[target.Name] = true
		} else if !building {
			b.file.OwnWrites[target.Name] = true
		}
	}
	return b.op(ir.Assign, n, target, value)
}

func (b *builder) noteGlobal(name string, value *ir.Expr) {
	g, known := b.file.Globals[name]
	if !known {
		g = &ir.Global{}
		b.file.Globals[name] = g
	}
	g.Declared = g.Declared || b.fn == b.file.Init
	switch {
	case b.fn != b.file.Init:
		g.Fixed, g.Rebound = nil, true
	case !known && value.IsFixed() && (value.Op != ir.Closure || b.scope == b.top):
		g.Fixed = value
	case g.Fixed != nil && value.Op == ir.Import && g.Fixed.Name == value.Name: // import a.b, a.c
	default:
		g.Fixed = nil
	}
}

// set emits an assignment.
func (b *builder) set(n *syntax.Node, target, value *ir.Expr) { b.emit(b.assign(n, target, value)) }

// setDeclared emits the first assignment to a place that has a type.
func (b *builder) setDeclared(n *syntax.Node, target, value, declared *ir.Expr) {
	b.set(n, target, value)
	if target.Op == ir.TopLevel {
		b.file.Globals[target.Name].Type = declared
	}
}
