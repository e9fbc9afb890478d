package flow

import (
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// routeField, among the globals, holds the path of the request when a route fixes it.
const routeField = "<route>"

// root runs a function as the outside world might: with unknown arguments, or those that a
// framework gives it.
func (f *frame) root(t target) {
	fn := t.fn
	f.allowance += allowance * fn.Size
	c := &call{at: &ir.Expr{Line: fn.Line}, name: fn.Name, spread: unknown}
	if fn.owner != nil && fn.Kind != ir.ClassMethod {
		t.self = f.allocate(site{callee: fn, n: -5}, &object{class: fn.owner, open: true})
	}
	entries, values := f.entriesOf(fn), f.bind(c, t)
	var s *summary
	var in *input
	if len(entries) == 0 && !fn.Nests && fn.Parent == nil && fn.Func != fn.File.Init {
		s, in = f.summaryFor(fn, values)
	} else {
		in = f.inputFor(fn, values, fine)
		callee := f.newFrame(fn, newBudget(fn))
		callee.isRoot, callee.entries = true, entries
		callee.prepare(in)
		s = callee.summarise(in)
	}
	if s != nil {
		f.apply(c, fn, s, in)
		f.state.dead = false
	}
	if o := f.only(t.self); o != nil && f.tainted {
		for _, entry := range o.fields {
			if len(f.flowsIn(entry.value)) > 0 {
				f.share(f.cellOf(fn.owner, entry.name), entry.value)
			}
		}
	}
}

// runClosures starts from each function that a root has made, with the variables as the root
// leaves them, or else as they were when the function was made.
func (f *frame) runClosures(returned bool) {
	f.state.dead = false
	for _, m := range f.closures {
		saved := f.state.fork()
		atExit := returned && f.only(m.closure) != nil
		if !atExit {
			f.state = m.state
		}
		if o := f.only(m.closure); o != nil && o.fn != nil && len(o.fn.Blocks) > 0 && f.depth < maxDepth {
			f.depth++
			f.perhaps(func() *value {
				f.root(target{fn: o.fn, scope: o.get(scopeField)})
				return nil
			})
			f.depth--
		}
		if !atExit {
			f.state = saved
		}
	}
}

// entriesOf returns the ways in which frameworks call fn.
func (a *analysis) entriesOf(fn *function) []*model.Entry {
	m := fn.module
	if m.entries == nil {
		m.entries = slices.DeleteFunc(slices.Clone(m.library.Entries), func(e *model.Entry) bool {
			return !e.Path.Allows(m.file.Path) || e.Imports.IsSet() && !slices.ContainsFunc(m.file.Imports, e.Imports.Matches)
		})
	}
	var names []string
	for _, p := range fn.Params {
		names = append(names, p.Name)
	}
	parameters := strings.Join(names, ",")
	var found []*model.Entry
	for _, e := range m.entries {
		decorated := func(d ir.Decorator) bool { return e.Decorator.Matches(d.Name) }
		switch {
		case e.Decorator.IsSet() && !slices.ContainsFunc(fn.Decorators, decorated):
		case slices.ContainsFunc(fn.Decorators, func(d ir.Decorator) bool { return e.Unless.Matches(d.Args) }):
		case e.Class.IsSet() && fn.owner == nil, !e.Name.Allows(fn.Name), !e.Parameters.Allows(parameters):
		case e.Class.IsSet() && !slices.ContainsFunc(a.lineage(fn.owner).classes, func(c *class) bool { return e.Class.Matches(c.Notes) }):
		default:
			found = append(found, e)
		}
	}
	return found
}

// prepare gives a root's input what its entries say of it.
func (f *frame) prepare(in *input) {
	for _, e := range f.entries {
		for i, name := range e.Types[:min(len(e.Types), len(f.fn.Params))] {
			if node := f.module.library.Find(name); node != nil && in.values[2+i].api == nil {
				in.values[2+i] = &value{api: node}
			}
		}
		if rules := f.routes(e); len(rules) == 1 && !strings.Contains(rules[0], "<") {
			in.heap[globals] = in.heap[globals].with(field{name: routeField, value: textValue(rules[0])})
		}
		if node := f.module.library.Find(e.Result); node != nil {
			f.results, f.empty = append(f.results, node), boolValue(isEmpty(f.fn.Func))
		}
	}
}

// routes returns the URL rules of the function. One that is no literal counts as having a variable.
func (f *frame) routes(e *model.Entry) []string {
	var rules []string
	for _, d := range f.fn.Decorators {
		if e.Route && e.Decorator.Matches(d.Name) {
			rule := "<"
			if args := strings.TrimSpace(d.Args); strings.HasPrefix(args, `"`) || strings.HasPrefix(args, "'") {
				rule, _, _ = strings.Cut(args[1:], args[:1])
			}
			rules = append(rules, rule)
		}
	}
	return rules
}

// respond gives a handler's result to the frameworks that call it.
func (f *frame) respond(at *ir.Expr, result *value) {
	for _, api := range f.results {
		f.applicable(&call{at: at, name: f.fn.Name, returned: true, args: []argument{{value: result}, {value: f.empty}}}, api)
	}
}

// isEmpty reports whether a function neither calls nor throws.
func isEmpty(fn *ir.Func) bool {
	empty := true
	fn.Walk(func(e *ir.Expr) { empty = empty && e.Op != ir.Call && e.Op != ir.Throw })
	return empty
}

// parameter returns the value that a parameter starts with.
func (f *frame) parameter(p ir.Param, given *value) *value {
	carries := f.isSource(p) && !f.isHelper(f.fn) && (given == unknown || given == omitted || p.Kind != ir.Single)
	var marks model.Marks
	for _, e := range f.entries {
		if e.Input.Matches(p.Notes) && !e.Except.Matches(p.Notes) && given.api == nil && f.isText(e, p) {
			carries, marks = true, e.Marks
		}
	}
	if !carries {
		return given
	}
	if len(f.entries) == 0 {
		marks = model.Structured
	}
	return holding(f.source(f.fn.Line, "the parameter "+p.Name, hashOf(0, p.Name), marks))
}

func (a *analysis) isSource(p ir.Param) bool {
	return slices.Contains(a.project.SourceParameters, p.Name)
}

// isHelper reports whether fn is called by, or lies inside, another function that has a source
// parameter. Its own parameter of that name then holds what it is given, which may be cleaned.
func (a *analysis) isHelper(fn *function) bool {
	if a.helpers == nil {
		a.helpers = map[string]bool{}
		for _, m := range a.modules {
			for _, caller := range m.file.Funcs {
				if slices.ContainsFunc(caller.Params, a.isSource) {
					caller.Walk(func(e *ir.Expr) {
						if (e.Op == ir.Call || e.Op == ir.New) && e.Args[0].Name != caller.Name {
							a.helpers[e.Args[0].Name] = true
						}
					})
				}
			}
		}
	}
	for outer := fn.Parent; outer != nil; outer = outer.Parent {
		if slices.ContainsFunc(outer.Params, a.isSource) {
			return true
		}
	}
	return fn.Name != "" && a.helpers[fn.Name] || fn.Name == ir.Constructor && fn.owner != nil && a.helpers[lastName(fn.owner.Name)]
}

// isText is false for a part of a route that can only be a number or one of a list.
func (f *frame) isText(e *model.Entry, p ir.Param) bool {
	rules := f.routes(e)
	return len(rules) == 0 || slices.ContainsFunc(rules, func(rule string) bool {
		return rule == "<" || p.Kind != ir.Single && strings.Contains(rule, "<") || slices.ContainsFunc([]string{"<", "<path:", "<string:"},
			func(start string) bool { return strings.Contains(rule, start+p.Name+">") })
	})
}

func (f *frame) source(line int32, name string, part uint32, marks model.Marks) []flow {
	in := flow{id: identity{part: part}, marks: marks, trace: &step{fn: f.fn.Func, line: line, verb: entersFrom, name: name}}
	f.saw([]flow{in})
	return mapFlows([]flow{in}, f.state.settle)
}
