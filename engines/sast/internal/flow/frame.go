package flow

import (
	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// frame is one run of a function's body, in one context.
type frame struct {
	*analysis
	fn     *function
	lookup // where names are looked up: the function's own place, except in [frame.in]
	budget *budget
	work   int // expressions evaluated

	state   state
	block   *ir.Block
	sites   map[site]ref
	nextRef ref
	scope   *value // the function's captured variables, if it has inner functions
	outer   *value // those of the function around it

	tainted     bool // some value here holds input
	provisional bool // something that it read was still being worked out

	isRoot   bool
	entries  []*model.Entry
	results  []*model.Node // the APIs that a framework gives the returned value to
	empty    *value        // whether it neither calls nor throws, for those APIs
	closures []made        // in a root, to be run as roots in turn

	exit, failed                    state
	result, yielded, raised, thrown *value
	hits                            []hit // sinks that the caller's input reaches
}

// lookup is a place in the program.
type lookup struct {
	module   *module
	class    *ir.Class
	detached bool // no variables are at hand
}

// made is a closure with the state in which it was made.
type made struct {
	closure *value
	state   state
}

func (a *analysis) newFrame(fn *function, b *budget) *frame {
	return &frame{
		analysis: a, fn: fn, lookup: lookup{module: fn.module, class: fn.Class}, budget: b, nextRef: 1, block: &ir.Block{},
		state: state{vars: make([]*value, len(fn.Vars)), heap: heap{{shape: aScope}}, ownVars: true}, exit: state{dead: true}, failed: state{dead: true},
	}
}

// in evaluates a type or a fixed value that was written elsewhere.
func (f *frame) in(m *module, class *ir.Class, e *ir.Expr) *value {
	saved := f.lookup
	f.lookup = lookup{m, class, true}
	v := f.eval(e)
	f.lookup = saved
	return v
}

// saw notes that input has come into the frame.
func (f *frame) saw(flows []flow) {
	f.tainted = f.tainted || len(flows) > 0
	f.budget.meets(flows)
}

// maxVisits bounds how often one block is run. Loops settle in two or three rounds.
const maxVisits = 8

// run brings the function's blocks to a fixed point. It always takes the earliest block that
// waits, so a loop settles before what follows it is looked at.
func (f *frame) run() {
	blocks := make([]struct {
		in      state
		waiting bool
		visits  int
	}, len(f.fn.Blocks))
	for i := range blocks {
		blocks[i].in.dead = true
	}
	next := 0
	reach := func(b *ir.Block) {
		if b == nil {
			f.respond(&ir.Expr{Line: f.fn.Line}, nullValue())
			f.leave(nullValue())
		} else if to := &blocks[b.Index]; to.in.absorb(&f.state) && to.visits < maxVisits {
			to.waiting, next = true, min(next, b.Index)
		}
	}
	for reach(f.fn.Blocks[0]); next < len(blocks); {
		b := &blocks[next]
		f.block = f.fn.Blocks[next]
		if next++; b.waiting {
			b.waiting, f.state = false, b.in.fork()
			b.visits++
			f.runBlock(reach)
		}
	}
}

func (f *frame) runBlock(reach func(*ir.Block)) {
	b := f.block
	for _, stmt := range b.Stmts {
		if b.Handler != nil {
			reach(b.Handler)
		}
		if f.eval(stmt); f.state.dead {
			return
		}
	}
	if b.Cond == nil {
		reach(b.Next)
		return
	}
	if b.Handler != nil {
		reach(b.Handler)
	}
	cond := f.eval(b.Cond)
	otherwise := f.state.fork()
	f.assume(cond, true)
	reach(b.Next)
	f.state = otherwise
	f.assume(cond, false)
	reach(b.Else)
}

// leave ends a path with a result.
func (f *frame) leave(v *value) {
	if !f.state.dead {
		f.result = join(f.result, f.vouching(v))
		f.exit.absorb(&f.state)
	}
	f.state.dead = true
}

func (f *frame) returnStatement(e *ir.Expr) {
	v := f.eval(e.Args[0])
	f.respond(e, v)
	f.leave(v.withFlows(f.noted(v.flows, e.Line, returnedBy, f.fn.Name)))
}

// fail ends a path with an exception or a panic. What was deferred still runs.
func (f *frame) fail() {
	if f.isRoot && f.block.Handler == nil && len(f.closures) > 0 {
		f.failed.absorb(&f.state)
	}
	f.state.dead = true
}

// yield adds to the list that a generator is taken to return.
func (f *frame) yield(v *value) {
	if f.yielded == nil || f.only(f.yielded) == nil {
		f.yielded = f.allocate(site{n: -3}, &object{shape: aList})
	}
	f.update(f.yielded, func(o *object) *object { return o.appended(v) })
}

// raise notes what an exception holds.
func (f *frame) raise(flows []flow) {
	switch {
	case len(flows) == 0:
	case f.block.Handler != nil:
		f.raised = join(f.raised, holding(flows))
	default:
		f.thrown = join(f.thrown, holding(flows))
	}
}

// either runs alternatives from the same state, and joins their states and results.
func (f *frame) either(count int, run func(int) *value) *value {
	if count == 1 {
		return run(0)
	}
	start, end := f.state.fork(), state{dead: true}
	var result *value
	for i := range count {
		f.state = start
		if v := run(i); !f.state.dead {
			result = join(result, v)
			end.absorb(&f.state)
		}
	}
	if end.dead {
		f.state.dead = true
	} else {
		f.state = end
	}
	return orUnknown(result)
}

// perhaps runs something that may not run at all.
func (f *frame) perhaps(run func() *value) *value {
	return f.either(2, func(i int) *value {
		if i == 0 {
			return nil
		}
		return run()
	})
}
