package flow

import (
	"cmp"
	"hash/maphash"
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// input is what a callee can see of its caller, in the callee's own terms. Calls whose inputs
// have one key share a summary.
type input struct {
	values []*value // the receiver, the outer scope, and then the parameters; nil if unknown
	heap   heap

	origins   []ref  // for each object, the caller's
	partial   []bool // for each object, whether items of it were left out
	filled    []slot // from slot 1
	promising bool   // it has a library's value that input can be read from
	detailed  bool   // it has something that a coarser view lacks
}

// slot is some of the caller's flows, which the callee takes for one with these marks.
type slot struct {
	marks model.Marks
	flows []flow
}

// detail is how much of the caller's values an input keeps.
type detail uint8

const (
	blank  detail = iota // only that there is a receiver
	flat                 // nothing: each argument is one slot, so one summary serves any call
	coarse               // also classes, library types, functions, and the way to each flow
	fine                 // also constants and clean fields
)

// bind returns the receiver, the outer scope and the arguments in the order of the parameters.
func (f *frame) bind(c *call, t target) []*value {
	values := make([]*value, 2, 2+len(t.fn.Params))
	if values[1] = t.scope; t.fn.Receiver >= 0 {
		values[0] = t.self
	}
	next := 0
	for i, p := range t.fn.Params {
		var v *value
		switch p.Kind {
		case ir.Rest:
			v, next = f.restArguments(c, next, site{at: c.at, callee: t.fn, n: -2}), len(c.args)
		case ir.Keywords:
			v = f.otherKeywords(c, t.fn.Params[:i], site{at: c.at, callee: t.fn, n: -3})
		default:
			if v = c.positional(next); v != nil {
				next++
			} else if v = cmp.Or(c.named(p.Name).value, c.spread); v == nil {
				v = omitted
			}
		}
		values = append(values, v)
	}
	return values
}

func (f *frame) restArguments(c *call, from int, at site) *value {
	if only := c.positional(from); f.module.file.Language == ir.Java && only != nil && from == len(c.args)-1 && f.gather(only, listOnly) != nil {
		return only // an array for varargs
	}
	o := &object{shape: aList, rest: c.spread}
	for i := from; c.positional(i) != nil; i++ {
		o.items = append(o.items, c.positional(i))
	}
	return f.allocate(at, o)
}

func (f *frame) otherKeywords(c *call, taken []ir.Param, at site) *value {
	o := &object{rest: c.spread, open: c.spread != nil}
	for _, arg := range c.args {
		if arg.keyword != "" && !slices.ContainsFunc(taken, func(p ir.Param) bool { return p.Name == arg.keyword }) {
			o = o.with(field{name: arg.keyword, value: arg.value})
		}
	}
	return f.allocate(at, o)
}

// projection makes an input.
type projection struct {
	*input
	from   *frame
	detail detail
}

// inputFor returns the input of a call to fn.
func (f *frame) inputFor(fn *function, values []*value, d detail) *input {
	p := projection{from: f, detail: d, input: &input{
		values: make([]*value, len(values)), heap: append(make(heap, 0, 4), nil), origins: append(make([]ref, 0, 4), globals), partial: []bool{false},
	}}
	for i, v := range values {
		if d == blank {
			p.values[i] = p.blank(fn, v, i)
		} else if i != 1 {
			p.values[i] = p.value(v, 0, d == fine)
		}
	}
	if p.values[1] = unknown; d > flat {
		p.values[1] = p.scope(values[1], fn.Free, 1)
	}
	p.heap[globals] = &object{shape: aScope}
	for _, entry := range f.state.heap[globals].fields {
		changed := !entry.borrowed && (entry.name == routeField || f.touched[entry.name].Rebound)
		if d == fine && changed || d > flat && p.matters(entry.value) {
			entry.value = p.value(entry.value, 0, d == fine)
			p.heap[globals].fields = append(p.heap[globals].fields, entry)
		}
	}
	return p.input
}

// blank keeps of the values only a receiver, as any instance of the function's class.
func (p *projection) blank(fn *function, v *value, i int) *value {
	if i > 0 || fn.owner == nil || p.from.only(v) == nil {
		return unknown
	}
	to, made, _ := p.add(v.refs[0], 0)
	*made = object{class: fn.owner, open: true}
	return refValue(to)
}

// value projects v. Whole says to keep its constants and clean fields.
func (p *projection) value(v *value, depth int, whole bool) *value {
	switch {
	case p.detail == flat:
		return holding([]flow{p.fill(slot{worst, lacking(p.from.flowsIn(v), notRemote)})})
	case v == nil || v == unknown:
		return unknown
	case v == omitted && whole:
		p.detailed = true
		return v
	}
	p.from.steps++
	out := value{flows: v.flows}
	if v.api != nil && (whole || v.api.IsType() || len(v.api.APIs) > 0) {
		out.api, p.promising = v.api, p.promising || v.api.Yields
	}
	if whole && v.kind != anything && v.kind != aStruct {
		out.constant, p.detailed = v.constant, true
	}
	for _, r := range v.refs {
		if to, ok := p.object(r, depth, whole || v.api.IsType()); ok {
			out.refs = append(out.refs, to)
		} else {
			out.flows = addFlows(out.flows, p.from.flowsIn(refValue(r)))
		}
	}
	if out.flows = p.slots(out.flows); out.kind == anything && len(out.flows)+len(out.refs) == 0 && out.api == nil {
		return unknown
	}
	return out.clone()
}

// slots replaces the flows of one value. In a fine input the first few get a slot each, so
// that the callee can check them apart. The others share one.
func (p *projection) slots(flows []flow) []flow {
	const distinct = 6
	var out, others []flow
	for _, in := range flows {
		i := slices.IndexFunc(p.filled, func(s slot) bool { return len(s.flows) == 1 && s.flows[0].id == in.id && s.marks == in.marks })
		switch {
		case p.detail == fine && i >= 0:
			out = append(out, flow{id: identity{slot: int32(i + 1)}, marks: in.marks})
		case p.detail == fine && len(p.filled) < distinct:
			out = append(out, p.fill(slot{in.marks, []flow{in}}))
		case in.marks&notRemote == 0:
			others = append(others, in)
		}
	}
	if len(others) > 0 {
		out = append(out, p.fill(slot{worst, others}))
	}
	return out
}

func (p *projection) matters(v *value) bool {
	return slices.ContainsFunc(p.from.flowsIn(v), func(f flow) bool { return p.detail == fine || f.marks&notRemote == 0 })
}

// worst are the marks of input that can do any harm.
const worst = model.Structured

func (p *projection) fill(s slot) flow {
	p.filled = append(p.filled, s)
	return flow{id: identity{slot: int32(len(p.filled))}, marks: s.marks}
}

// add gives an object of the caller a place, unless it has one.
func (p *projection) add(r ref, depth int) (to ref, made *object, ok bool) {
	deepest, most := 6, 40
	if p.detail < fine {
		deepest, most = 2, 10
	}
	if i := slices.Index(p.origins, r); i >= 0 {
		return ref(i), nil, true
	}
	o := p.from.state.heap.at(r)
	if o == nil || depth > deepest || len(p.heap) >= most {
		return r, nil, !r.isObject()
	}
	made = &object{shape: o.shape, class: o.class, fn: o.fn, exact: o.exact, builder: o.builder, open: o.open}
	p.heap, p.origins, p.partial = append(p.heap, made), append(p.origins, r), append(p.partial, false)
	return ref(len(p.heap) - 1), made, true
}

func (p *projection) object(r ref, depth int, whole bool) (ref, bool) {
	to, made, ok := p.add(r, depth)
	if made == nil {
		return to, ok
	}
	o := p.from.state.heap.at(r)
	matters := p.matters
	if whole = whole || o.shape == aBound; !whole {
		made.open, made.exact = true, o.exact && o.class != nil && len(o.class.heirs) > 0
	}
	for _, entry := range o.fields {
		switch {
		case entry.name == scopeField && o.fn != nil:
			entry.value = p.scope(entry.value, o.fn.Free, 1)
		case whole && !entry.borrowed || o.shape == aClosure || matters(entry.value) || !entry.borrowed && entry.value.api != nil && entry.value.api.Yields:
			entry.value, p.detailed = p.value(entry.value, depth+1, whole), p.detailed || whole && entry.value != unknown
		default:
			continue
		}
		made.fields = append(made.fields, entry)
	}
	rest := o.rest
	if whole || slices.ContainsFunc(o.items, matters) {
		for _, item := range o.items {
			made.items = append(made.items, p.value(item, depth+1, whole))
		}
	} else if o.isList() {
		rest, p.partial[to] = orUnknown(rest), true
	}
	if rest != nil && (whole || o.isList() || o.shape == aBox || matters(rest)) {
		made.rest = p.value(rest, depth+1, whole)
	}
	if o.keys != nil {
		made.keys = p.value(o.keys, depth+1, whole)
	}
	return to, true
}

// scope projects of an outer scope only the variables that a function uses.
func (p *projection) scope(v *value, free []ir.Capture, level uint8) *value {
	if v == nil || len(v.refs) == 0 || !slices.ContainsFunc(free, func(c ir.Capture) bool { return c.Depth >= level }) {
		return unknown
	}
	to, _, ok := p.add(v.refs[0], 0)
	if !ok {
		return unknown
	}
	o, made := p.from.state.heap.at(v.refs[0]), p.heap[to]
	for _, c := range free {
		if own := o.get(c.Name); c.Depth == level && own != nil && made.field(c.Name) == nil {
			made.fields = append(made.fields, field{name: c.Name, value: unknown}) // it may lead back here
			projected := p.value(own, 1, p.detail == fine)
			made.field(c.Name).value = projected
		}
	}
	if outer := p.scope(o.get(scopeField), free, level+1); outer != unknown && made.field(scopeField) == nil {
		made.fields = append(made.fields, field{name: scopeField, value: outer})
	}
	return refValue(to)
}

// key is a hash of all that the callee can see.
func (in *input) key(seed maphash.Seed) uint64 {
	var h uint64
	mix := func(n uint64) { h = (h ^ n) * 0x9e3779b97f4a7c15; h ^= h >> 29 }
	type head struct {
		constant
		api     *model.Node
		omitted bool
	}
	add := func(v *value) {
		if mix(1); v == nil || v == unknown {
			mix(maphash.Comparable(seed, v == nil))
			return
		}
		mix(maphash.Comparable(seed, head{v.constant, v.api, v == omitted}))
		for _, f := range v.flows {
			mix(uint64(f.marks))
			mix(uint64(f.id.slot))
		}
		for _, r := range v.refs {
			mix(uint64(r) + 2)
		}
	}
	for _, v := range in.values {
		add(v)
	}
	type outline struct {
		shape                shape
		exact, open, builder bool
		class                *class
		fn                   *function
		items                int
	}
	for _, o := range in.heap {
		mix(maphash.Comparable(seed, outline{o.shape, o.exact, o.open, o.builder, o.class, o.fn, len(o.items)}))
		for _, entry := range o.fields {
			mix(maphash.Comparable(seed, field{name: entry.name, maybe: entry.maybe}))
			add(entry.value)
		}
		for _, item := range o.items {
			add(item)
		}
		add(o.rest)
		add(o.keys)
	}
	return h
}
