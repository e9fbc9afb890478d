package flow

import (
	"path"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// program is the project's files, linked.
type program struct {
	modules    []*module
	byFile     map[*ir.File]*module
	namespaces map[string][]*namespace // by language and last name
	functions  map[*ir.Func]*function
	classes    map[*ir.Class]*class
	named      map[string][]*class    // by language and last name
	methods    map[string][]*function // by language and name
	symbols    []symbol
	linked     bool
	written    map[string]bool // see [ir.File.OtherWrites]
}

// module is a file.
type module struct {
	file    *ir.File
	library *model.Library
	foreign *value // what a library without a model gives
	space   *namespace
	classes []*class
	globals map[string]*global
	found   map[string]*value // imports and free names
	entries []*model.Entry    // those that its path and imports allow; nil until asked for

	running *frame // its top, while that runs
	final   heap   // after that
}

// namespace is what an import names: a file or a folder.
type namespace struct {
	path    string // without an extension, "/index" or "/__init__"
	modules []*module
	value   *value
	globals map[string]*global // in Go, where the files of a package share them
}

// function is a function with what has been learned of it.
type function struct {
	*ir.Func
	module    *module
	owner     *class
	value     *value
	summaries map[uint64]*summary
	callers   map[*function]bool
	solves    int  // coarse runs so far
	active    int  // runs that are under way
	done      bool // as a root
}

// symbol is a definition. One field is set.
type symbol struct {
	fn    *function
	class *class
	space *namespace
}

func (p *program) symbol(s symbol) *value {
	p.symbols = append(p.symbols, s)
	return refValue(^ref(len(p.symbols) - 1))
}

func keyOf(language ir.Language, name string) string { return string(language) + " " + name }

func lastName(dotted string) string { return dotted[strings.LastIndex(dotted, ".")+1:] }

func (a *analysis) link() {
	a.program = program{
		byFile: map[*ir.File]*module{}, namespaces: map[string][]*namespace{}, functions: map[*ir.Func]*function{},
		classes: map[*ir.Class]*class{}, named: map[string][]*class{}, methods: map[string][]*function{}, written: map[string]bool{},
	}
	spaces := map[string]*namespace{}
	for _, file := range a.project.Files {
		m := &module{file: file, library: a.models.Library(string(file.Language)), globals: map[string]*global{}, found: map[string]*value{}}
		m.foreign = &value{api: m.library.Foreign}
		m.space = a.namespace(spaces, file.Language, namespacePath(file))
		m.space.modules = append(m.space.modules, m)
		a.modules, a.byFile[file] = append(a.modules, m), m
		for name := range file.OtherWrites {
			a.written[name] = true
		}
		for _, c := range file.Classes {
			a.addClass(m, c)
		}
	}
	for _, m := range a.modules {
		a.addMethods(m)
	}
	a.linkBases()
}

func namespacePath(file *ir.File) string {
	dir, stem := path.Dir(file.Path), strings.TrimSuffix(file.Path, path.Ext(file.Path))
	if base := path.Base(stem); file.Language == ir.Go || base == "__init__" || base == "index" && file.Language == ir.JavaScript {
		return dir
	}
	return stem
}

// namespace finds or makes one, and in Python the packages above it.
func (a *analysis) namespace(spaces map[string]*namespace, language ir.Language, at string) *namespace {
	space := spaces[keyOf(language, at)]
	if space == nil {
		space = &namespace{path: at}
		space.value, spaces[keyOf(language, at)] = a.symbol(symbol{space: space}), space
		key := keyOf(language, path.Base(at))
		a.namespaces[key] = append(a.namespaces[key], space)
		if language == ir.Python && at != "." {
			a.namespace(spaces, language, path.Dir(at))
		}
	}
	return space
}

func (a *analysis) function(fn *ir.Func) *function {
	f := a.functions[fn]
	if f == nil {
		f = &function{Func: fn, module: a.byFile[fn.File]}
		f.value, a.functions[fn] = a.symbol(symbol{fn: f}), f
	}
	return f
}
