package flow

import (
	"maps"
	"slices"
	"strings"
)

// cell is the input that any function may leave in a global or in a field of a class, by the
// name of the field inside that holds it; "" is the value itself.
type cell struct {
	flows   map[string][]flow
	readers map[*function]bool
}

// withShared adds to v the input that other functions leave in its cell.
func (f *frame) withShared(v *value, c *cell) *value {
	if !c.readers[f.fn] {
		if c.readers == nil {
			c.readers = map[*function]bool{}
		}
		c.readers[f.fn] = true
	}
	if len(c.flows) == 0 {
		return v
	}
	for _, name := range slices.Sorted(maps.Keys(c.flows)) {
		shared := holding(c.flows[name])
		f.saw(shared.flows)
		if !v.hasObjects() {
			v = join(v, shared)
			continue
		}
		f.update(v, func(o *object) *object {
			if name == "" {
				return o.shuffled().appended(shared)
			}
			return o.with(field{name: name, value: join(o.get(name), shared)})
		})
	}
	return v
}

// publish leaves in their cells the input that a root has put into globals.
func (f *frame) publish() {
	for _, entry := range f.state.heap[globals].fields {
		if g := f.touched[entry.name]; f.tainted && !strings.HasPrefix(entry.name, "<") {
			f.share(&g.cell, entry.value)
		}
	}
}

func (f *frame) share(c *cell, v *value) {
	add := func(name string, flows []flow) {
		flows = slices.DeleteFunc(slices.Clone(flows), func(in flow) bool {
			return in.id.slot != 0 || in.marks&notRemote != 0 || slices.ContainsFunc(c.flows[name], func(old flow) bool { return old.marks&^in.marks == 0 })
		})
		if len(flows) > 0 {
			if c.flows == nil {
				c.flows = map[string][]flow{}
			}
			c.flows[name], f.grown = addFlows(c.flows[name], flows), append(f.grown, c)
		}
	}
	add("", v.flows)
	f.gather(v, func(o *object) *value {
		for _, entry := range o.fields {
			if o.shape != aClosure {
				add(entry.name, f.flowsIn(entry.value))
			}
		}
		for _, inner := range append(slices.Clip(o.items), o.rest, o.keys) {
			add("", f.flowsIn(inner))
		}
		return nil
	})
}
