package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
)

// state is what holds at one point of a function. Its slices are copied at the first write
// after a fork.
type state struct {
	vars    []*value
	heap    heap
	checked []fact
	dead    bool // no execution gets here

	ownVars, ownHeap bool
}

// heap holds objects by ref. An object that was not made on this path is nil.
type heap []*object

// globals is the object that holds the globals that a function has read or written.
const globals ref = 0

func (h heap) at(r ref) *object {
	if r < 0 || int(r) >= len(h) {
		return nil
	}
	return h[r]
}

func (s *state) fork() state {
	s.ownVars, s.ownHeap = false, false
	return *s
}

func (s *state) setVar(i int32, v *value) {
	if !s.ownVars {
		s.vars, s.ownVars = slices.Clone(s.vars), true
	}
	s.vars[i] = v
}

func (s *state) setObject(r ref, o *object) {
	if !s.ownHeap {
		s.heap, s.ownHeap = append(make(heap, 0, max(len(s.heap), int(r)+1)+2), s.heap...), true
	}
	for len(s.heap) <= int(r) {
		s.heap = append(s.heap, nil)
	}
	s.heap[r] = o
}

// absorb makes s cover other too, and reports whether that changed it.
func (s *state) absorb(other *state) (changed bool) {
	if other.dead {
		return false
	}
	if s.dead {
		*s = other.fork()
		return true
	}
	for i, v := range other.vars {
		if j := join(s.vars[i], v); j != s.vars[i] {
			s.setVar(int32(i), j)
			changed = true
		}
	}
	for r, o := range other.heap {
		if old := s.heap.at(ref(r)); old != o {
			if j := joinObjects(old, o); j != old {
				s.setObject(ref(r), j)
				changed = true
			}
		}
	}
	if common := eitherFacts(s.checked, other.checked); !slices.Equal(common, s.checked) {
		s.checked, changed = common, true
	}
	return changed
}

// site is where objects are made. All that one site makes in a frame are one object.
type site struct {
	at     *ir.Expr
	callee *function
	class  *class
	global *global
	n      ref
}

// maxObjects bounds a frame's heap, and with it the cost of a fork.
const maxObjects = 1500

// allocate returns a value that is the object, or only holds its input if the heap is full.
func (f *frame) allocate(at site, o *object) *value {
	r, ok := f.reserve(at)
	if !ok {
		var flows []flow
		o.each(func(v *value) { flows = addFlows(flows, f.flowsIn(v)) })
		return holding(flows)
	}
	f.state.setObject(r, o)
	return refValue(r)
}

func (f *frame) reserve(at site) (ref, bool) {
	r, ok := f.sites[at]
	if !ok {
		if f.nextRef >= maxObjects {
			return 0, false
		}
		if f.sites == nil {
			f.sites = map[site]ref{}
		}
		r, f.sites[at] = f.nextRef, f.nextRef
		f.nextRef++
	}
	return r, true
}

// only returns the object that v is, if it can be no other.
func (f *frame) only(v *value) *object {
	if v == nil || len(v.refs) != 1 {
		return nil
	}
	return f.state.heap.at(v.refs[0])
}

// gather joins what read finds in each object that v may be.
func (f *frame) gather(v *value, read func(*object) *value) *value {
	var all *value
	for _, r := range v.refs {
		if o := f.state.heap.at(r); o != nil {
			all = join(all, read(o))
		}
	}
	return all
}

// update changes the objects that v may be. If there are several, each may also stay as it is.
func (f *frame) update(v *value, change func(*object) *object) {
	for _, r := range v.refs {
		if o := f.state.heap.at(r); o != nil {
			changed := change(o)
			if len(v.refs) > 1 {
				changed = joinObjects(o, changed)
			}
			f.state.setObject(r, changed)
		}
	}
}

// flowsIn returns the input in v at any depth.
func (f *frame) flowsIn(v *value) []flow {
	if v == nil {
		return nil
	}
	if !f.tainted {
		return v.flows
	}
	return f.state.heap.flowsIn(v)
}

// flowsIn does not look into functions, nor at the instance around an inner one.
func (h heap) flowsIn(v *value) []flow {
	if len(v.refs) == 0 {
		return v.flows
	}
	const most = 64
	var room [most]ref
	flows, queue := v.flows, append(room[:0], v.refs...)
	for i := 0; i < len(queue); i++ {
		o := h.at(queue[i])
		if o == nil || o.shape == aClosure {
			continue
		}
		outer := o.get(ir.OuterField)
		o.each(func(inner *value) {
			flows = addFlows(flows, inner.flows)
			for _, r := range inner.refs {
				if inner != outer && len(queue) < most && !slices.Contains(queue, r) {
					queue = append(queue, r)
				}
			}
		})
	}
	return flows
}

// transfer copies values from another heap into a frame's.
type transfer struct {
	to      *frame
	from    heap
	at      site
	origins []ref // the frame's objects that the first of the other heap stand for
	mapped  map[ref]ref
	adopt   func(*value) *value // changes a value's own flows and facts; may be nil
	shallow bool
	copied  int
}

func (t *transfer) value(v *value, depth int) *value {
	if v == nil {
		return nil
	}
	if v.hasObjects() {
		refs := v.refs
		v = v.clone()
		v.refs = nil
		for _, r := range refs {
			if to, ok := t.object(r, depth); ok {
				v.refs = append(v.refs, to)
			} else {
				v.flows = addFlows(v.flows, t.from.flowsIn(refValue(r)))
			}
		}
	}
	if t.adopt != nil && (len(v.flows) > 0 || v.proof != nil) {
		v = t.adopt(v)
	}
	t.to.saw(v.flows)
	return v
}

func (t *transfer) object(r ref, depth int) (ref, bool) {
	deepest, most := 5, 32
	if t.shallow {
		deepest, most = 2, 6
	}
	if r.isObject() && int(r) < len(t.origins) {
		return t.origins[r], true
	}
	if to, done := t.mapped[r]; done {
		return to, true
	}
	o := t.from.at(r)
	if o == nil || depth > deepest || t.copied >= most {
		return r, !r.isObject()
	}
	at := t.at
	at.n += (r + 1) << 8 // apart from the sites that the expression has of its own
	to, ok := t.to.reserve(at)
	if ok {
		if t.mapped == nil {
			t.mapped = map[ref]ref{}
		}
		t.mapped[r] = to
		t.copied++
		t.to.state.setObject(to, o.mapValues(func(v *value) *value { return t.value(v, depth+1) }))
	}
	return to, ok
}
