package flow

import (
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// class is a class with its relatives.
type class struct {
	*ir.Class
	module  *module
	value   *value
	methods map[string][]*function // its own; more than one if they are overloads
	bases   []*class
	extends []*model.Node // the bases that are a library's
	heirs   []*class
	family  *lineage
	cells   map[string]*cell

	fresh     heap // holds an instance as a constructor leaves it, given unknown arguments
	instance  ref
	resolving bool
}

// lineage is a class and all that it inherits from, nearest first.
type lineage struct {
	classes   []*class
	libraries []*model.Node
}

func (a *analysis) addClass(m *module, def *ir.Class) {
	c := &class{Class: def, module: m, methods: map[string][]*function{}}
	c.value, a.classes[def] = a.symbol(symbol{class: c}), c
	key := keyOf(m.file.Language, lastName(def.Name))
	m.classes, a.named[key] = append(m.classes, c), append(a.named[key], c)
}

func (a *analysis) addMethods(m *module) {
	add := func(c *class, def *ir.Func) {
		fn, key := a.function(def), keyOf(m.file.Language, def.Name)
		fn.owner, c.methods[def.Name] = c, append(c.methods[def.Name], fn)
		if len(def.Blocks) > 0 && def.Kind == ir.Method {
			a.methods[key] = append(a.methods[key], fn)
		}
	}
	for _, c := range m.classes {
		for _, def := range c.Methods {
			add(c, def)
		}
	}
	for _, def := range m.file.Funcs {
		if def.Owner == "" {
			continue
		}
		if g := a.ownGlobal(m, def.Owner); g != nil && g.Fixed != nil && g.Fixed.Op == ir.ClassRef {
			add(g.module.classes[g.Fixed.Index], def)
		}
	}
}

// linkBases resolves the bases of every class. That runs no file's top, so a base that is
// computed stays unknown.
func (a *analysis) linkBases() {
	for _, m := range a.modules {
		a.guarded(a.function(m.file.Init), func(f *frame) {
			for _, c := range m.classes {
				f.linkClass(c)
			}
		})
	}
	for _, c := range a.classes {
		c.family = nil
	}
	a.linked = true
}

func (f *frame) linkClass(c *class) {
	for _, e := range c.Bases {
		if e.Op == ir.Index { // Base[T]
			e = e.Args[0]
		}
		if e.Op == ir.Call {
			continue
		}
		v := f.in(c.module, nil, e)
		if base := f.classIn(v); base != nil && base != c {
			c.bases, base.heirs = append(c.bases, base), append(base.heirs, c)
		} else if v.api.IsType() {
			c.extends = append(c.extends, v.api)
		}
	}
}

func (a *analysis) lineage(c *class) *lineage {
	if c.family == nil {
		c.family = &lineage{classes: []*class{c}}
		for i := 0; i < len(c.family.classes); i++ {
			next := c.family.classes[i]
			c.family.libraries = append(c.family.libraries, next.extends...)
			for _, base := range next.bases {
				if !slices.Contains(c.family.classes, base) {
					c.family.classes = append(c.family.classes, base)
				}
			}
		}
	}
	return c.family
}

// classIn returns the class that v is, or nil.
func (f *frame) classIn(v *value) *class {
	if len(v.refs) != 1 {
		return nil
	}
	if r := v.refs[0]; !r.isObject() {
		return f.symbols[^r].class
	}
	if o := f.only(v); o != nil && o.shape == aClass {
		return o.class
	}
	return nil
}

// methodsOf returns the overloads of a method in the nearest class that has any.
func methodsOf(classes []*class, name string) []*function {
	for _, c := range classes {
		if found := c.methods[name]; len(found) > 0 {
			return found
		}
	}
	return nil
}

// maxTargets bounds the functions that one call is followed into.
const maxTargets = 8

// overriders returns the methods by this name in the classes that an instance of c may be.
func (a *analysis) overriders(c *class, name string) []*function {
	var found []*function
	if c.Interface && c.File.Language == ir.Go {
		for _, fn := range a.methods[keyOf(ir.Go, name)] {
			lacks := func(m *ir.Func) bool {
				own := methodsOf(a.lineage(fn.owner).classes, m.Name)
				return own == nil || own[0].Arity != m.Arity
			}
			if len(found) <= maxTargets && !slices.ContainsFunc(c.Methods, lacks) {
				found = append(found, fn)
			}
		}
		return found
	}
	const most = 64
	for i, heirs := 0, slices.Clip(c.heirs); i < min(len(heirs), most); i++ {
		found, heirs = append(found, heirs[i].methods[name]...), append(heirs, heirs[i].heirs...)
	}
	return found
}

func (a *analysis) staticField(c *class, name string) *global {
	for _, base := range a.lineage(c).classes {
		if base.File.Language != ir.Go {
			if g := a.ownGlobal(base.module, base.Name+"."+name); g != nil && !g.resolving {
				return g
			}
		}
	}
	return nil
}

// staticMember evaluates Class.name, or returns nil.
func (f *frame) staticMember(at *ir.Expr, c *class, name string) *value {
	if g := f.staticField(c, name); g != nil {
		return f.readGlobal(at, g)
	}
	if found := methodsOf(f.lineage(c).classes, name); found != nil {
		return found[0].value
	}
	return nil
}

// declaring returns the class that declares an instance field, and the field's type.
func (a *analysis) declaring(c *class, name string) (*class, *ir.Expr) {
	for _, base := range a.lineage(c).classes {
		if declared, ok := base.Fields[name]; ok {
			return base, declared
		}
	}
	return nil, nil
}
