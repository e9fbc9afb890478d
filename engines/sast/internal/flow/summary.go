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

	provisional bool
	running     bool // it is the latest guess at a recursion
	reused      bool // and that guess was used
}

// change is an object of the input that the function has changed.
type change struct {
	at     ref
	before *object
}

// budget pays for the fine summaries below one coarse one, so that the cost of the whole
// analysis stays linear and does not depend on its order.
type budget struct {
	left      int
	tainted   bool
	summaries map[fineKey]*summary
}

type fineKey struct {
	fn  *function
	key uint64
}

// Budgets are in expressions. Code that handles input gets far more, being what matters and
// being rare.
const (
	baseBudget  = 250
	inputBudget = 20_000
	maxContexts = 24 // coarse summaries of one function; after them come flat ones
)

func newBudget(fn *function) *budget { return &budget{left: baseBudget + fn.Size} }

func (b *budget) affords(fn *function) bool {
	return b.left >= fn.Size || b.tainted && b.left+inputBudget >= fn.Size
}

// invoke calls one function of the project.
func (f *frame) invoke(c *call, t target) *value {
	fn := t.fn
	if len(fn.Blocks) == 0 || f.state.dead || f.depth >= maxDepth || f.steps > maxSteps {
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
	if fn.active == 0 && f.budget.affords(fn) {
		if in := f.inputFor(fn, values, fine); in.detailed {
			key := fineKey{fn, in.key(f.seed)}
			s := f.budget.summaries[key]
			if s == nil {
				f.budget.left -= fn.Size
				if s = f.newFrame(fn, f.budget).summarise(in); !s.provisional {
					if f.budget.summaries == nil {
						f.budget.summaries = map[fineKey]*summary{}
					}
					f.budget.summaries[key] = s
				}
			}
			return s, in
		}
	}
	in := f.inputFor(fn, values, coarse)
	key := in.key(f.seed)
	if fn.summaries[key] == nil && (len(fn.summaries) >= maxContexts || fn.active > 1) {
		in = f.inputFor(fn, values, flat)
		key = in.key(f.seed)
	}
	switch s := fn.summaries[key]; {
	case s != nil && !s.running:
		return s, in
	case s != nil && len(in.flows) > 0 && f.iterating < 2:
		s.reused = true
		return s, in
	case s != nil || len(fn.summaries) >= 3*maxContexts || fn.active > 0 && len(in.flows) == 0:
		return nil, nil
	}
	return f.solve(fn, in, key), in
}

// solve makes a coarse summary. A recursive call finds the previous guess, which at first is
// that the function never returns; rounds go on until one learns nothing.
func (a *analysis) solve(fn *function, in *input, key uint64) *summary {
	const rounds = 4
	if fn.summaries == nil {
		fn.summaries = map[uint64]*summary{}
	}
	s, since := &summary{}, len(a.tentative)
	for round := range rounds {
		guess := s
		guess.running, guess.provisional, fn.summaries[key] = true, true, guess
		s = a.newFrame(fn, newBudget(fn)).summarise(in)
		if round > 0 {
			a.iterating--
		}
		if !guess.reused || round > 0 && s.size() == guess.size() || round == rounds-1 {
			break
		}
		a.iterating++
		a.dropTentative(min(since, len(a.tentative)))
	}
	if fn.summaries[key] = s; s.provisional {
		a.tentative = append(a.tentative, func() { delete(fn.summaries, key) })
	}
	return s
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
	if len(in.flows) > 0 {
		f.sawInput()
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
		set(self, v)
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
	if returns {
		f.state = f.exit
	}
	if f.isRoot {
		f.runClosures(returns)
	}
	if f.yielded != nil {
		f.result = f.allocate(site{n: -3}, &object{shape: aList, rest: f.yielded})
	}
	s := &summary{returns: returns || f.yielded != nil, result: f.result, thrown: f.flowsIn(f.thrown), hits: f.hits, provisional: f.provisional}
	if !s.returns && !f.isRoot {
		return s
	}
	s.checked = f.state.checked
	f.state.setObject(globals, f.exported(f.state.heap[globals], in.heap[globals]))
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

// apply puts the caller's input and objects into a summary, and takes over its effects.
func (f *frame) apply(c *call, fn *function, s *summary, in *input) *value {
	f.provisional = f.provisional || s.provisional
	sub := substitution{f, in.flows, f.noted(in.flows, c.at.Line, passedTo, c.name)}
	for _, h := range s.hits {
		h.flow = sub.flow(h.flow)
		f.reach(h)
	}
	if len(s.thrown) > 0 {
		f.sawInput()
		f.raise(mapFlows(s.thrown, sub.flow))
	}
	t := transfer{to: f, from: s.heap, at: site{at: c.at, callee: fn}, origins: in.origins, adopt: sub.value}
	for _, ch := range s.changed {
		if to := in.origins[ch.at]; f.state.heap.at(to) != nil {
			f.state.setObject(to, t.merge(f.state.heap[to], ch.before, s.heap[ch.at], in.partial[ch.at]))
		}
	}
	if !s.returns {
		f.state.dead = true
		return unknown
	}
	f.check(sub.facts(s.checked))
	return orUnknown(t.value(s.result, 0))
}

// merge returns the caller's object o, changed as the callee changed its view of it.
func (t *transfer) merge(o, before, after *object, partial bool) *object {
	for _, entry := range after.fields {
		if old := before.field(entry.name); old != nil && *old == entry {
			continue
		}
		entry.value = t.value(entry.value, 1)
		if old := o.field(entry.name); old != nil && (entry.maybe || entry.borrowed) {
			entry.value, entry.maybe, entry.borrowed = join(old.value, entry.value), old.maybe, old.borrowed
		}
		o = o.with(entry)
	}
	for _, entry := range before.fields {
		if after.field(entry.name) == nil {
			o = o.without(entry.name)
		}
	}
	if after.rest == before.rest && after.keys == before.keys && slices.Equal(after.items, before.items) {
		return o
	}
	contents := (&object{items: after.items, rest: after.rest, keys: after.keys}).mapValues(func(v *value) *value { return t.value(v, 1) })
	if o = o.clone(); partial || !o.isList() && o.shape != aBox {
		o = o.shuffled()
		o.rest = join(o.rest, contents.element())
	} else {
		o.items, o.rest = contents.items, contents.rest
	}
	o.keys = join(o.keys, contents.keys)
	return o
}

// substitution fills the slots of a summary.
type substitution struct {
	caller *frame
	given  []flow
	passed []flow // the same, with the call on their traces
}

func (s substitution) flow(f flow) flow {
	if slot := f.id.slot; slot > 0 && f.trace == nil {
		f.trace = s.given[slot-1].trace
	} else if slot > 0 {
		f.trace = &step{prev: s.passed[slot-1].trace, inner: f.trace}
	}
	f.id = s.identity(f.id)
	return s.caller.state.settle(f)
}

func (s substitution) identity(id identity) identity {
	if id.slot == 0 {
		return id
	}
	given := s.given[id.slot-1].id
	return identity{given.slot, given.part + id.part}
}

func (s substitution) facts(facts []fact) []fact {
	facts = slices.Clone(facts)
	for i := range facts {
		facts[i].id = s.identity(facts[i].id)
	}
	return facts
}

func (s substitution) value(v *value) *value {
	v = v.clone()
	v.flows = addFlows(nil, mapFlows(v.flows, s.flow))
	if p := v.proof; p != nil {
		v.proof = &proof{ifTrue: s.facts(p.ifTrue), ifFalse: s.facts(p.ifFalse), ifNoError: s.facts(p.ifNoError), position: p.position}
	}
	return v
}
