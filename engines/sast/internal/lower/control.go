package lower

import (
	"slices"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// jump is where break and continue lead inside a loop, a switch or a labelled block.
type jump struct {
	label      string
	exit, next *ir.Block // next is nil unless it is a loop
	labelOnly  bool
}

func (b *builder) emit(e *ir.Expr) { b.block.Stmts = append(b.block.Stmts, e) }

// start makes block the current one.
func (b *builder) start(block *ir.Block) {
	block.Index, block.Handler = len(b.fn.Blocks), b.handler
	b.fn.Blocks = append(b.fn.Blocks, block)
	b.block = block
}

// enter goes on from the current block to the next.
func (b *builder) enter(block *ir.Block) {
	b.block.Next = block
	b.start(block)
}

// leave jumps to a block. What follows is unreachable.
func (b *builder) leave(to *ir.Block) {
	b.block.Next = to
	b.start(&ir.Block{})
}

// test goes on if cond holds, and otherwise jumps.
func (b *builder) test(cond *ir.Expr, otherwise *ir.Block) {
	b.block.Cond, b.block.Else = cond, otherwise
	b.enter(&ir.Block{})
}

func (b *builder) stmts(n *syntax.Node) {
	for c := range n.Named() {
		b.front.stmt(c)
	}
}

// do returns a function that lowers an optional statement.
func (b *builder) do(n *syntax.Node) func() {
	return func() {
		if n != nil {
			b.front.stmt(n)
		}
	}
}

func (b *builder) branch(cond *ir.Expr, then, otherwise func()) {
	other, after := &ir.Block{}, &ir.Block{}
	b.test(cond, other)
	then()
	b.block.Next = after
	b.start(other)
	otherwise()
	b.enter(after)
}

// loop is any loop. Each part may be nil.
type loop struct {
	cond      func(first bool) *ir.Expr
	bodyFirst bool
	body      func()
	update    func()
	otherwise func() // runs unless the loop is left by break
}

func (b *builder) loop(l loop) {
	head, next, done, after := &ir.Block{}, &ir.Block{}, &ir.Block{}, &ir.Block{}
	if l.cond != nil && !l.bodyFirst { // tested apart, so that a loop that must run is known to
		b.test(l.cond(true), done)
	}
	b.enter(head)
	b.within(jump{exit: after, next: next}, l.body)
	b.enter(next)
	if l.update != nil {
		l.update()
	}
	if l.cond != nil {
		b.test(l.cond(false), done)
	}
	b.block.Next = head
	b.start(done)
	if l.otherwise != nil {
		l.otherwise()
	}
	b.enter(after)
}

// condition returns a function that lowers a loop's condition, or nil if it has none.
func (b *builder) condition(n *syntax.Node) func(bool) *ir.Expr {
	if n == nil || n.Kind() == "empty_statement" {
		return nil
	}
	var once *ir.Expr
	return func(bool) *ir.Expr {
		if once == nil {
			once = b.front.expr(n)
		}
		return once
	}
}

// forEach is a loop that may end at any time. Bind assigns the next element.
func (b *builder) forEach(n *syntax.Node, over *ir.Expr, bind, otherwise func()) {
	b.loop(loop{
		cond: func(first bool) *ir.Expr {
			if first {
				return b.op(ir.Filled, n, over)
			}
			return b.op(ir.Opaque, n)
		},
		body:      func() { bind(); b.do(n.Child("body"))() },
		otherwise: otherwise,
	})
}

func (b *builder) within(j jump, body func()) {
	j.label, b.label = b.label, ""
	b.jumps = append(b.jumps, j)
	body()
	b.jumps = b.jumps[:len(b.jumps)-1]
}

// labelled lowers a statement that break and continue can name.
func (b *builder) labelled(label string, statement *syntax.Node) {
	after := &ir.Block{}
	b.label = label
	b.within(jump{exit: after, labelOnly: true}, func() {
		b.label = label
		b.do(statement)()
	})
	b.label = ""
	b.enter(after)
}

// jump lowers break and continue.
func (b *builder) jump(n *syntax.Node) {
	label, continues := n.Nth(0).Text(), n.Kind() == "continue_statement"
	for _, j := range slices.Backward(b.jumps) {
		to := j.exit
		if continues {
			to = j.next
		}
		if to != nil && (label == "" && !j.labelOnly || label != "" && label == j.label) {
			b.leave(to)
			return
		}
	}
}

// arm is one case of a switch. The default has no test.
type arm struct {
	test         func() *ir.Expr
	body         func()
	fallsThrough bool
}

// choose lowers a switch. Break leaves it, unless the language keeps that for loops.
func (b *builder) choose(arms []arm, breaks bool) {
	after := &ir.Block{}
	bodies, fallback := make([]ir.Block, len(arms)), after
	for i, a := range arms {
		if a.test == nil {
			fallback = &bodies[i]
			continue
		}
		cond, next := a.test(), &ir.Block{}
		b.block.Cond, b.block.Next, b.block.Else = cond, &bodies[i], next
		b.start(next)
	}
	b.block.Next = fallback
	b.within(jump{exit: after, labelOnly: !breaks}, func() {
		for i, a := range arms {
			b.start(&bodies[i])
			a.body()
			if b.block.Next = after; a.fallsThrough && i+1 < len(arms) {
				b.block.Next = &bodies[i+1]
			}
		}
	})
	b.start(after)
}

// equalsAny is the test of a case with these values.
func (b *builder) equalsAny(n *syntax.Node, subject *ir.Expr, values []*ir.Expr) *ir.Expr {
	if len(values) == 0 {
		return b.op(ir.Opaque, n)
	}
	if half := len(values) / 2; half > 0 {
		return b.op(ir.Or, n, b.equalsAny(n, subject, values[:half]), b.equalsAny(n, subject, values[half:]))
	}
	return b.named(ir.Binary, n, "==", subject, values[0])
}

// attempt is a try statement. Otherwise and finally may be nil.
type attempt struct {
	body      func()
	catches   []func()
	otherwise func()
	finally   *syntax.Node
}

func (b *builder) try(n *syntax.Node, a attempt) {
	if a.finally == nil {
		b.catch(n, a)
		return
	}
	outer, failed, done := b.handler, &ir.Block{}, &ir.Block{}
	b.handler = failed
	b.enter(&ir.Block{})
	b.catch(n, a)
	b.block.Next, b.handler = done, outer

	// The clause is lowered once for each way in, so that a failed attempt's state does not
	// reach what follows. Copies are not copied again, which would take exponential space.
	b.start(failed)
	if !b.copying {
		b.copying = true
		b.front.stmt(a.finally)
		b.copying = false
	}
	b.emit(b.op(ir.Throw, n, b.op(ir.Caught, n)))
	b.start(done)
	b.front.stmt(a.finally)
}

func (b *builder) catch(n *syntax.Node, a attempt) {
	outer, caught, after := b.handler, &ir.Block{}, &ir.Block{}
	if len(a.catches) > 0 {
		b.handler = caught
	}
	b.enter(&ir.Block{})
	a.body()
	b.handler = outer
	b.enter(&ir.Block{})
	if a.otherwise != nil {
		a.otherwise()
	}
	b.block.Next = after
	b.start(caught)
	for _, catch := range a.catches {
		next := &ir.Block{}
		b.test(b.op(ir.Opaque, n), next)
		catch()
		b.block.Next = after
		b.start(next)
	}
	b.emit(b.op(ir.Throw, n, b.op(ir.Caught, n)))
	b.start(after)
}
