package flow

import (
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// library applies the models of a call. Node may be nil.
func (f *frame) library(c *call, node *model.Node) *value {
	if node == nil {
		return f.unmodelled(c)
	}
	api := f.applicable(c, node)
	for _, s := range api.Sets {
		v := f.first(c, s.Value)
		c.receiver = f.materialise(c.place, orUnknown(c.receiver), aRecord)
		f.update(c.receiver, func(o *object) *object { return o.with(field{name: s.Field, value: orUnknown(v)}) })
	}
	var result *value
	if api.Does != "" {
		result = f.act(c, &api)
	}
	if result == nil {
		result = f.propagate(c, &api)
	}
	if api.Source {
		result = holding(f.source(c.at.Line, spelled(c), hashOf(f.callHash(c), "source"), api.Adds))
	}
	if api.Adds|api.Removes != 0 {
		if result.hasObjects() && api.Does == "" || len(result.flows) > 0 {
			result = result.withFlows(mapFlows(marked(result.flows, api.Adds, api.Removes), f.state.settle))
		}
	}
	if api.Checks|api.Ensures != 0 {
		result = f.checking(c, &api, result)
	}
	return f.typed(c, node, &api, result)
}

// applicable reports the sinks among a node's models whose conditions hold, and returns the
// rest of those as one.
func (f *frame) applicable(c *call, node *model.Node) model.API {
	var all model.API
	if node == nil {
		return all
	}
	for _, api := range node.APIs {
		if c.read && !isAttribute(api) || slices.ContainsFunc(api.When, func(cond model.Condition) bool { return !f.holds(c, cond) }) {
			continue
		}
		if api.Sink != nil {
			f.sink(c, api)
		}
		all.Merge(api)
	}
	return all
}

// unmodelled is a call of which nothing is known: the result holds all that went in.
func (f *frame) unmodelled(c *call) *value { return f.propagate(c, &model.API{}) }

func (f *frame) propagate(c *call, api *model.API) *value {
	var flows []flow
	switch {
	case !f.tainted:
	case api.From != nil:
		for _, arg := range f.operands(c, api.From) {
			flows = addFlows(flows, f.flowsIn(arg.value))
		}
	case api.Sink == nil || api.Whole: // what a query or a file gives back is not what named it
		flows = addFlows(f.flowsIn(c.receiver), f.argumentFlows(c))
	}
	if len(flows) > 0 && !api.Whole {
		flows = f.part(flows, f.callHash(c))
	}
	returned := f.callBack(c, api, flows)
	for _, arg := range c.args {
		if arg.place != nil && (arg.place.Op == ir.Address || f.isBox(arg.value)) && api.From == nil && api.Sink == nil {
			f.pour(arg, marked(flows, api.Adds, api.Removes))
		}
	}
	for _, arg := range f.operands(c, api.Into) {
		if api.Source {
			flows = f.source(c.at.Line, spelled(c), f.callHash(c), api.Adds)
		}
		f.pour(arg, marked(flows, api.Adds, api.Removes))
	}
	if returned != nil && api.From == nil {
		flows = addFlows(flows, f.flowsIn(returned))
	}
	if len(flows) == 0 && c.receiver != nil && c.receiver.api != nil && c.receiver.kind == aName {
		return f.module.foreign
	}
	return holding(flows)
}

// pour lets a library write anything, with this input in it, into an argument.
func (f *frame) pour(arg argument, flows []flow) {
	place, v := arg.place, arg.value
	if place != nil && place.Op == ir.Address {
		place = place.Args[0]
	}
	if !v.hasObjects() && len(flows) > 0 {
		v = f.materialise(place, v, aList)
	}
	f.update(v, func(o *object) *object {
		o = o.shuffled().mapValues(func(old *value) *value { return old.doubted() }).clone()
		o.rest, o.open = join(o.rest, holding(flows)), true
		return o
	})
}

// callHash tells apart what a call takes out of its input. Only a getter, or a call with a
// constant, is expected to give the same again.
func (f *frame) callHash(c *call) uint32 {
	h, stable := hashOf(0, c.name), c.read || len(c.args) == 0 && strings.HasPrefix(strings.ToLower(c.name), "get") || c.name == "Query"
	for _, arg := range c.args {
		if !arg.value.exact() {
			return hashOf(h+uint32(c.at.Line), "")
		}
		h, stable = hashOf(h, arg.value.String()), true
	}
	if !stable {
		return hashOf(h+uint32(c.at.Line), "")
	}
	return h
}

// spelled is the call as a reader of the code would name it.
func spelled(c *call) string {
	place := c.place
	if place == nil && c.at.Op == ir.Field {
		place = c.at.Args[0]
	}
	if place != nil && place.Name != "" && place.Op != ir.String && place.Op != ir.Binary {
		name, _, _ := strings.Cut(place.Name, "#")
		return name + "." + c.name
	}
	return c.name
}

// callBack calls the functions that a library is given, with the call's input, and returns
// what they return, or nil.
func (f *frame) callBack(c *call, api *model.API, flows []flow) *value {
	var returned *value
	for _, arg := range c.args {
		if !f.isFunction(arg.value) || len(flows)+len(api.Callback) == 0 && !arg.value.hasObjects() {
			continue
		}
		inner := &call{at: c.at, name: c.name, spread: holding(flows)}
		for _, node := range api.Callback {
			inner.args = append(inner.args, argument{value: f.library(&call{at: c.at, name: c.name, read: true}, node)})
		}
		returned = join(returned, f.perhaps(func() *value { return f.callValue(inner, arg.value) }))
	}
	return returned
}

// checking lets the result, or the call's success, say that an operand is safe.
func (f *frame) checking(c *call, api *model.API, result *value) *value {
	var flows []flow
	for _, arg := range f.operands(c, api.Args) {
		flows = addFlows(flows, f.flowsIn(arg.value))
	}
	if len(flows) == 0 {
		return result
	}
	ensured := factsOf(flows, api.Ensures, 0)
	if f.module.file.Language != ir.Go { // where failure is an exception
		f.check(ensured)
	}
	result = result.clone()
	if result.proof = (&proof{ifTrue: factsOf(flows, api.Checks, 0), ifNoError: ensured}); api.Checks != 0 {
		result.flows = nil
	}
	return result
}

// typed gives a result its type, and identity if it has settings.
func (f *frame) typed(c *call, node *model.Node, api *model.API, result *value) *value {
	of := api.Returns
	if of == nil && (node.IsType() || c.read) {
		of = node
	}
	if of == nil {
		return result
	}
	if len(api.Has) > 0 || of.Stateful && !result.hasObjects() {
		o := &object{rest: nilIfClean(result), open: c.read || api.Returns != nil && len(api.Has) == 0}
		if existing := f.only(result); existing != nil {
			o = existing
		}
		for _, arg := range c.args {
			if arg.keyword != "" {
				o = o.with(field{name: arg.keyword, value: arg.value})
			}
		}
		for _, s := range api.Has {
			if v := f.first(c, s.Value); v != nil {
				o = o.with(field{name: s.Field, value: v})
			}
		}
		result = f.allocate(site{at: c.at, n: 7}, o).withFlows(result.flows)
	}
	result = result.clone()
	result.api = of
	return result
}

func (f *frame) libraryMethod(family *lineage, name string) *model.Node {
	for _, base := range family.libraries {
		if node := base.Member(name); node != nil {
			return node
		}
	}
	return nil
}
