package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
)

// summary is what a function does with one input.
type summary struct {
	returns bool // on some path
	result  *value
	thrown  []flow
	heap    heap // at the exit, as far as the caller can reach it
	changed []change
	checked []fact
	hits    []hit

	plain        bool // it is coarse, and has no input in it
	provisional  bool
	running      bool // it is the latest guess at a recursion
	reused       bool // and that guess was used
	depth, steps int  // of the analysis when the recursion began
}

// A recursion through more functions, or of more steps, is not iterated: its inner call is
// taken to return all that it was given.
const maxCycle, maxIterating = 4, 3000

// change is an object of the input that the function has changed.
type change struct {
	at     ref
	before *object
}

// budget pays for the fine summaries below one coarse one, so that the cost of the whole
// analysis stays linear and does not depend on its order.
type budget struct {
	left      int
	reserve   int  // how far it may be overdrawn
	sealed    bool // its reserve does not grow
	summaries map[summaryKey]*summary
}

type summaryKey struct {
	fn  *function
	key uint64
}

// Budgets are in expressions. Code that handles input gets far more, being what matters and
// being rare.
const (
	baseBudget    = 150
	remoteReserve = 20_000
	localReserve  = 1000
	inputCost     = 10 // of each object that a callee is shown
	maxContexts   = 6  // coarse summaries of one function; after them comes a flat or a blank one
)

func newBudget(fn *function) *budget {
	return &budget{left: baseBudget + fn.Size/2}
}

// meets grants the reserve for some input.
func (b *budget) meets(flows []flow) {
	for _, f := range flows {
		if b.sealed {
			return
		}
		if b.reserve = localReserve; f.marks&notRemote == 0 {
			b.reserve, b.sealed = remoteReserve, true
		}
	}
}

func (b *budget) affords(fn *function, withReserve bool) bool {
	return b.left >= fn.Size || withReserve && b.left+b.reserve >= fn.Size
}

// invoke calls one function of the project.
func (f *frame) invoke(c *call, t target) *value {
	fn := t.fn
	// While a file's top is run for its globals, a call whose result is dropped can wait.
	if len(fn.Blocks) == 0 || f.state.dead || f.depth >= maxDepth || f.module.running == f && slices.Contains(f.block.Stmts, c.at) {
		return f.unmodelled(c)
	}
	if !fn.callers[f.fn] {
		if fn.callers == nil {
			fn.callers = map[*function]bool{}
		}
		fn.callers[f.fn] = true
	}
	s, in := f.summaryFor(fn, f.bind(c, t))
	if s == nil {
		return f.unmodelled(c)
	}
	v := f.apply(c, fn, s, in)
	if fn.Returns != nil {
		v = f.cast(site{at: c.at, callee: fn, n: -4}, v, f.in(fn.module, fn.Class, fn.Returns))
	}
	return v
}

// summaryFor returns the finest summary that can be afforded, or nil for none.
func (f *frame) summaryFor(fn *function, values []*value) (*summary, *input) {
	if fn.active == 0 && f.budget.affords(fn, f.allowance > 0) {
		if in := f.inputFor(fn, values, fine); in.detailed {
			key := summaryKey{fn, in.key(f.seed)}
			s := f.budget.summaries[key]
			if s == nil {
				f.budget.left -= fn.Size + inputCost*len(in.heap)
				s = f.newFrame(fn, f.budget).summarise(in)
				if !s.provisional {
					if f.budget.summaries == nil {
						f.budget.summaries = map[summaryKey]*summary{}
					}
					f.budget.summaries[key] = s
				}
			}
			return s, in
		}
	}
	in := f.inputFor(fn, values, coarse)
	key := in.key(f.seed)
	if fn.summaries[key] == nil && (fn.solves >= in.worth() || fn.active > 1) {
		if len(in.filled) > 0 {
			in = f.inputFor(fn, values, flat)
		} else {
			in = f.inputFor(fn, values, blank)
		}
		key = in.key(f.seed)
	}
	switch s := fn.summaries[key]; {
	case s != nil && !s.running:
		return s, in
	case s != nil && len(in.filled) > 0 && f.depth-s.depth <= maxCycle && f.steps-s.steps < maxIterating:
		s.reused = true
		return s, in
	case s != nil || fn.solves >= 3*maxContexts || fn.active > 0 && len(in.filled) == 0:
		return nil, nil
	}
	return f.solve(fn, in, key), in
}

// worth is how many coarse summaries a function may have before this input gets none of its own.
func (in *input) worth() int {
	if len(in.filled) > 0 || in.promising {
		return maxContexts
	}
	return 1
}

// solve makes a coarse summary. A recursive call finds the previous guess, which at first is
// that the function never returns; rounds go on until one learns nothing.
func (a *analysis) solve(fn *function, in *input, key uint64) *summary {
	const rounds = 4
	if fn.summaries == nil {
		fn.summaries = map[uint64]*summary{}
	}
	s, since, steps := &summary{}, len(a.solved), a.steps
	for round := range rounds {
		guess := s
		fn.solves++
		guess.running, guess.depth, guess.steps, fn.summaries[key] = true, a.depth, steps, guess
		b := newBudget(fn)
		b.sealed = len(in.filled) > 0 // whoever found the input has had the reserve
		s = a.newFrame(fn, b).summarise(in)
		if !guess.reused || round > 0 && s.size() == guess.size() || round == rounds-1 {
			break
		}
		a.solved = forget(a.solved, since)
	}
	if fn.summaries[key] = s; s.provisional {
		a.tentative = append(a.tentative, summaryKey{fn, key})
	}
	if len(in.filled) > 0 {
		a.solved = append(a.solved, summaryKey{fn, key})
	}
	return s
}

// forget drops the summaries in a list from an index on.
func forget(list []summaryKey, from int) []summaryKey {
	for _, s := range list[from:] {
		if s.fn.solves < 2*maxContexts {
			delete(s.fn.summaries, s.key)
		}
	}
	return list[:from]
}

// size grows as a recursion is iterated.
func (s *summary) size() int {
	slots := map[flow]bool{}
	count := func(v *value) {
		for _, f := range s.heap.flowsIn(v) {
			slots[flow{id: identity{slot: f.id.slot}, marks: f.marks}] = true
		}
	}
	count(orUnknown(s.result))
	for _, c := range s.changed {
		count(refValue(c.at))
	}
	return len(slots) + len(s.hits) + len(s.changed)
}

// enter runs the function on an input.
func (f *frame) enter(in *input) {
	if in.heap != nil {
		f.state.heap, f.nextRef = in.heap, ref(len(in.heap))
	}
	for _, s := range in.filled {
		f.tainted = true
		f.budget.meets(s.flows)
	}
	if len(in.values) > 0 {
		f.outer = in.values[1]
	}
	if f.fn.Nests {
		f.scope = f.allocate(site{n: -1}, &object{shape: aScope, fields: []field{{name: scopeField, value: orUnknown(f.outer)}}})
	}
	set := func(index int32, v *value) { f.setLocal(&ir.Expr{Index: index, Name: f.fn.Vars[index].Name}, v) }
	if self := f.fn.Receiver; self >= 0 {
		v := in.values[0]
		if owner := f.fn.owner; owner != nil && f.fn.Kind == ir.ClassMethod && len(v.refs) == 0 {
			v = owner.value
		} else if owner != nil {
			v = f.cast(site{n: -2}, v, owner.value)
		}
		set(self, v.pointer())
	}
	for i, p := range f.fn.Params {
		set(p.Var, f.parameter(p, in.values[2+i]))
	}
	f.fn.active++
	f.depth++
	defer func() { f.fn.active--; f.depth-- }()
	f.run()
}

func (f *frame) summarise(in *input) *summary {
	f.enter(in)
	returns := !f.exit.dead
	if f.exit.absorb(&f.failed); !f.exit.dead {
		f.state = f.exit
	}
	if f.isRoot {
		f.runClosures(!f.exit.dead)
	}
	if f.only(f.yielded) != nil {
		f.result = f.yielded
	}
	s := &summary{returns: returns || f.yielded != nil, result: f.result, thrown: f.flowsIn(f.thrown), hits: f.hits, plain: !f.tainted && !in.detailed, provisional: f.provisional}
	if !s.returns && !f.isRoot {
		return s
	}
	s.checked = f.state.checked
	if !f.tainted && !in.detailed { // whoever reads a global that functions write doubts it anyway
		f.state.setObject(globals, in.heap[globals])
	}
	for r, before := range in.heap {
		if after := f.state.heap.at(ref(r)); after != nil && after != before {
			if after = f.exported(after, before); after != before {
				f.state.setObject(ref(r), after)
				s.changed = append(s.changed, change{ref(r), before})
			}
		}
	}
	s.keepReachable(f.state.heap, ref(len(in.heap)))
	return s
}

// exported leaves out the fields that were only borrowed. It returns before if nothing else changed.
func (f *frame) exported(o, before *object) *object {
	if o == before {
		return o
	}
	o = o.clone()
	o.fields = slices.DeleteFunc(slices.Clone(o.fields), func(entry field) bool {
		return entry.borrowed && before.field(entry.name) == nil && len(f.flowsIn(entry.value)) == 0
	})
	if o.rest == before.rest && o.keys == before.keys && slices.Equal(o.fields, before.fields) && slices.Equal(o.items, before.items) {
		return before
	}
	return o
}

func (s *summary) keepReachable(all heap, inputs ref) {
	var keep func(r ref)
	visit := func(v *value) {
		for _, r := range v.refs {
			if r >= inputs {
				keep(r)
			}
		}
	}
	keep = func(r ref) {
		if o := all.at(r); o != nil && s.heap.at(r) == nil {
			s.heap = append(s.heap, make(heap, max(int(r)+1-len(s.heap), 0))...)
			s.heap[r] = o
			o.each(visit)
		}
	}
	visit(orUnknown(s.result))
	for _, c := range s.changed {
		keep(c.at)
	}
}
