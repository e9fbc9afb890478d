package flow

import (
	"path"
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// imported returns the module, package or class that m imports by this name. There is no build
// to say where the project's roots are, so the nearest path that ends in the name is taken.
// A library that has a model comes first.
func (a *analysis) imported(m *module, name string) *value {
	key := "import " + name
	if v := m.found[key]; v != nil {
		return v
	}
	var v *value
	switch m.file.Language {
	case ir.Python:
		v = a.pythonImport(m, name)
	case ir.JavaScript:
		v = a.javascriptImport(m, strings.TrimPrefix(name, "node:"))
	case ir.Go:
		v = a.goImport(m, name)
	case ir.Java:
		v = a.javaImport(m, name)
	}
	if v == nil {
		v = libraryValue(m, nil, lastName(name))
	}
	m.found[key] = v
	return v
}

func libraryValue(m *module, node *model.Node, name string) *value {
	if node == nil {
		node = m.library.Foreign
	}
	return &value{constant: constant{kind: aName, text: name}, api: node}
}

func (a *analysis) pythonImport(m *module, name string) *value {
	rest := strings.TrimLeft(name, ".")
	where := strings.ReplaceAll(rest, ".", "/")
	if dots := len(name) - len(rest); dots > 0 {
		return a.exactly(m, path.Join(m.file.Path, strings.Repeat("../", dots), where))
	}
	if top, _, _ := strings.Cut(name, "."); m.library.Find(top).IsType() {
		return libraryValue(m, m.library.Find(name), name)
	}
	if v := a.nearest(m, where); v != nil {
		return v
	}
	if _, inner, ok := strings.Cut(where, "/"); ok { // the scanned folder may be the package itself
		return a.exactly(m, inner)
	}
	return nil
}

func (a *analysis) javascriptImport(m *module, name string) *value {
	stem := name
	if ext := path.Ext(name); slices.Contains([]string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"}, ext) {
		stem = strings.TrimSuffix(name, ext)
	}
	stem = strings.TrimSuffix(stem, "/index")
	if strings.HasPrefix(name, ".") {
		return a.exactly(m, path.Join(path.Dir(m.file.Path), stem))
	}
	if node := m.library.Find(name); node != nil {
		return libraryValue(m, node, name)
	}
	if !strings.Contains(name, "/") {
		return nil
	}
	return a.nearest(m, strings.TrimLeft(stem, "@~#/")) // an alias for the project's root
}

func (a *analysis) goImport(m *module, name string) *value {
	if node := m.library.Find(name); node != nil {
		return libraryValue(m, node, name)
	}
	if !strings.Contains(name, "/") {
		return a.exactly(m, name)
	}
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		if v := a.nearest(m, rest); v != nil && v != m.space.value {
			return v
		}
	}
	for _, top := range a.namespaces[keyOf(ir.Go, ".")] {
		if top.modules[0].file.Package == path.Base(name) {
			return top.value
		}
	}
	return nil
}

func (a *analysis) javaImport(m *module, name string) *value {
	simple := lastName(name)
	if c := nearestClass(m, a.named[keyOf(ir.Java, simple)], func(c *class) bool { return c.File.Package+"."+c.Name == name }); c != nil {
		return c.value
	}
	return libraryValue(m, m.library.Find(simple), simple)
}

// exactly returns the namespace at a path, or nil.
func (a *analysis) exactly(m *module, where string) *value {
	for _, space := range a.namespaces[keyOf(m.file.Language, path.Base(where))] {
		if space.path == where {
			return space.value
		}
	}
	return nil
}

// nearest returns the namespace closest to m whose path ends so, or nil.
func (a *analysis) nearest(m *module, suffix string) *value {
	var best *value
	bestScore := -1 << 31
	for _, space := range a.namespaces[keyOf(m.file.Language, path.Base(suffix))] {
		if space.path != suffix && !strings.HasSuffix(space.path, "/"+suffix) || space == m.space && m.file.Language == ir.Python {
			continue
		}
		if score := closeness(m.file.Path, space.path); score > bestScore {
			best, bestScore = space.value, score
		}
	}
	return best
}

// closeness grows with the folders that two paths share, and then with the shortness of the second.
func closeness(from, to string) int {
	n := 0
	for n < min(len(from), len(to)) && from[n] == to[n] {
		n++
	}
	return 100*strings.Count(from[:n], "/") - strings.Count(to, "/")
}

func nearestClass(m *module, candidates []*class, fits func(*class) bool) *class {
	var best *class
	for _, c := range candidates {
		if fits(c) && (best == nil || closeness(m.file.Path, c.File.Path) > closeness(m.file.Path, best.File.Path)) {
			best = c
		}
	}
	return best
}

// javaClass returns the class that a simple name means in m, or nil.
func (a *analysis) javaClass(m *module, name string) *class {
	for _, c := range m.classes {
		if lastName(c.Name) == name {
			return c
		}
	}
	return nearestClass(m, a.named[keyOf(ir.Java, name)], func(c *class) bool {
		return c.Outer == nil && (c.File.Package == m.file.Package || slices.Contains(m.file.Stars, c.File.Package))
	})
}
