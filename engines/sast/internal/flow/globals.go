package flow

import (
	"path"
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// global is a variable at the top of a file, or a static field.
type global struct {
	ir.Global
	cell
	module    *module
	name, key string // key is its field in the object [globals]
	cached    *value // of Fixed
	resolving bool
}

// ownGlobal returns the global that m, or in Go its package, defines by this name, or nil.
func (a *analysis) ownGlobal(m *module, name string) *global {
	if g := m.globals[name]; g != nil {
		return g
	}
	def := m.file.Globals[name]
	if m.file.Language == ir.Go && (def == nil || def.Fixed == nil || def.Fixed.Op != ir.Import) {
		if g := packageGlobals(m.space)[name]; def == nil || !def.Declared || g.module == m {
			return g
		}
	}
	if def != nil {
		m.globals[name] = newGlobal(m, name, *def)
	}
	return m.globals[name]
}

func newGlobal(m *module, name string, def ir.Global) *global {
	return &global{Global: def, module: m, name: name, key: name + " " + m.file.Path}
}

func packageGlobals(space *namespace) map[string]*global {
	if space.globals != nil {
		return space.globals
	}
	space.globals = map[string]*global{}
	for _, declared := range []bool{true, false} {
		for _, m := range space.modules {
			for name, def := range m.file.Globals {
				switch g := space.globals[name]; {
				case def.Declared != declared || def.Fixed != nil && def.Fixed.Op == ir.Import:
				case g == nil:
					space.globals[name] = newGlobal(m, name, *def)
				case !declared:
					g.Fixed, g.Rebound = nil, true
				}
			}
		}
	}
	return space.globals
}

// globalIn is ownGlobal for a write, which makes the global if need be.
func (a *analysis) globalIn(m *module, name string) *global {
	if a.ownGlobal(m, name) == nil {
		m.globals[name] = newGlobal(m, name, ir.Global{Rebound: true})
	}
	return a.ownGlobal(m, name)
}

// symbolGlobal returns the global behind a member of a class or a module, or nil.
func (f *frame) symbolGlobal(s symbol, name string) *global {
	switch {
	case s.class != nil:
		if g := f.staticField(s.class, name); g != nil {
			return g
		}
		return f.globalIn(s.class.module, s.class.Name+"."+name)
	case s.space != nil && len(s.space.modules) > 0:
		return f.globalIn(s.space.modules[0], name)
	}
	return nil
}

// topLevel evaluates a name that is no variable and no member.
func (f *frame) topLevel(at *ir.Expr, name string) *value {
	m := f.module
	if g := f.ownGlobal(m, name); g != nil && !g.resolving {
		return f.readGlobal(at, g)
	}
	for _, star := range m.file.Stars {
		if v := f.starred(at, f.imported(m, star), name); v != nil && m.file.Language != ir.JavaScript {
			return v
		}
	}
	v := m.found[name]
	if v == nil {
		v = f.freeName(m, name)
		m.found[name] = v
	}
	return v
}

// starred returns a name from a module whose names are all taken over, or nil.
func (f *frame) starred(at *ir.Expr, from *value, name string) *value {
	if node := from.api.Member(name); node != nil {
		return f.attribute(at, from, name, node)
	}
	if len(from.refs) == 0 || f.depth > maxDepth {
		return nil
	}
	f.depth += maxDepth / 5 // modules may take over each other's names
	defer func() { f.depth -= maxDepth / 5 }()
	return f.symbolMember(at, f.symbols[^from.refs[0]], name)
}

// freeName resolves a name that nothing defines. A snippet may leave out its imports.
func (a *analysis) freeName(m *module, name string) *value {
	if m.file.Language == ir.Java {
		if c := a.javaClass(m, name); c != nil {
			return c.value
		}
	}
	node := m.library.Builtin.Member(name)
	if node == nil {
		node = m.library.Find(name)
	}
	if node == nil {
		return &value{constant: constant{kind: aName, text: name}}
	}
	return libraryValue(m, node, name)
}

// symbolMember returns a member of a definition, or nil.
func (f *frame) symbolMember(at *ir.Expr, s symbol, name string) *value {
	switch {
	case s.class != nil:
		return f.staticMember(at, s.class, name)
	case s.space == nil:
		return nil
	case len(s.space.modules) == 0:
		return f.exactly(f.module, path.Join(s.space.path, name))
	}
	m := s.space.modules[0]
	for _, defined := range []string{ir.ExportPrefix + name, name} {
		if g := f.ownGlobal(m, defined); g != nil && !g.resolving && (defined != name || m.file.Globals[ir.ModuleExports] == nil) {
			return f.readGlobal(at, g)
		}
	}
	if g := f.ownGlobal(m, ir.ModuleExports); g != nil && !g.resolving {
		exports := f.readGlobal(at, g)
		if name == "default" || slices.Contains(exports.refs, s.space.value.refs[0]) {
			return exports
		}
		g.resolving = true
		defer func() { g.resolving = false }()
		return f.member(at, exports, name)
	}
	for _, star := range m.file.Stars {
		if v := f.starred(at, f.imported(m, star), name); v != nil {
			return v
		}
	}
	if name == "default" && m.file.Language == ir.JavaScript {
		return s.space.value
	}
	return f.exactly(m, path.Join(s.space.path, name))
}

func (f *frame) readGlobal(at *ir.Expr, g *global) *value {
	own := f.state.heap[globals].field(g.key)
	if own != nil && !own.maybe {
		return own.value
	}
	var v *value
	if g.Fixed != nil {
		v = f.fixedValue(g)
	} else {
		v = f.initialValue(at, g)
	}
	if g.Rebound || f.written[lastName(g.name)] || g.module.file.OwnWrites[lastName(g.name)] {
		v = v.doubted()
	}
	if v.hasObjects() || g.Fixed == nil || len(v.refs) == 0 && v.api == nil {
		v = f.withShared(v, &g.cell)
	}
	if own != nil {
		return join(own.value, v)
	}
	if v.hasObjects() { // so that every read gives the same object
		f.state.setObject(globals, f.state.heap[globals].with(field{name: g.key, value: v, borrowed: true}))
		f.touched[g.key] = g
	}
	return v
}

func (f *frame) fixedValue(g *global) *value {
	if g.cached != nil {
		return g.cached
	}
	g.resolving = true
	v := f.in(g.module, nil, g.Fixed)
	g.resolving = false
	if g.Fixed.Op != ir.Field || !v.hasObjects() && len(v.flows) == 0 && (v.api != nil || len(v.refs) > 0) {
		g.cached = v
	}
	return v
}

// initialValue is what the top of its file leaves in a global.
func (f *frame) initialValue(at *ir.Expr, g *global) *value {
	m := g.module
	if m.final == nil && m.running == nil && g.Declared && f.linked && f.depth < maxDepth {
		f.initialising(func() {
			init := f.function(m.file.Init)
			top := f.newFrame(init, newBudget(init))
			m.running = top
			top.enter(&input{})
			if m.running, m.final = nil, top.exit.heap; top.exit.dead {
				m.final = top.state.heap
			}
		})
	}
	from := m.final
	if m.running != nil {
		from, f.provisional = m.running.state.fork().heap, true
	}
	v := unknown
	if from != nil {
		t := transfer{to: f, from: from, at: site{global: g}, adopt: without(model.FromEnvironment)}
		v = orUnknown(t.value(from[globals].get(g.key), 0))
	}
	if g.Type != nil {
		v = v.doubtedIfNull()
	}
	return f.asDeclared(g, v)
}

func (f *frame) asDeclared(g *global, v *value) *value {
	if g.Type == nil || g.resolving {
		return v
	}
	g.resolving = true
	declared := f.in(g.module, nil, g.Type)
	g.resolving = false
	return f.cast(site{global: g}, v, declared)
}

func (v *value) doubtedIfNull() *value {
	if v.kind == aNull {
		return unknown
	}
	return v
}

func (f *frame) setGlobal(g *global, v *value) {
	if g != nil {
		v = f.asDeclared(g, v)
		f.state.setObject(globals, f.state.heap[globals].with(field{name: g.key, value: v}))
		f.touched[g.key] = g
	}
}
