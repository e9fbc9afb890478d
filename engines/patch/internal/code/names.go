package code

import (
	"cmp"
	"path"
	"strings"

	"glovebox/engines/internal/syntax"
)

// Imports lists the modules that the file imports, by their full names.
func (f *File) Imports() []Mention { return f.imports }

// everything is the binding that lists the modules whose every name is imported.
const everything = "*"

// bind records imports and aliases. Scopes are not told apart: a name that stands for a module
// or a function anywhere in the file does so throughout.
func (f *File) bind() {
	f.walk(func(n *syntax.Node, _ []*syntax.Node) {
		switch n.Kind() {
		case "import_statement", "import_from_statement":
			if f.Language == syntax.Python {
				f.bindPython(n)
			} else {
				f.bindJavaScript(n)
			}
		case "import_spec":
			module := unquote(n.Child("path").Text())
			f.imported(module, n)
			f.alias(strings.Replace(cmp.Or(n.Child("name").Text(), path.Base(module)), ".", everything, 1), path.Base(module))
		case "import_declaration":
			if f.Language == syntax.Java {
				name := n.Nth(0).Text()
				f.imported(name, n)
				f.alias(cmp.Or(n.OfKind("asterisk").Text(), lastPart(name)), name)
			}
		case "use_declaration":
			f.imported(strings.ReplaceAll(n.Child("argument").Text(), "::", "."), n)
		case "use_as_clause", "namespace_alias_definition":
			f.alias(cmp.Or(n.Child("alias"), n.Child("name")).Text(), f.resolve(cmp.Or(n.Child("path"), n.Nth(1))))
		case "call_expression":
			if oneOf(n.Child("function").Text(), "require", "import") {
				f.imported(f.resolve(n), n)
			}
		case "assignment", "assignment_expression", "short_var_declaration", "assignment_statement":
			f.assign(n.Child("left"), n.Child("right"))
		case "variable_declarator", "var_spec", "const_spec", "named_expression", "default_parameter", "preproc_def":
			f.assign(n.Child("name"), n.Child("value"))
		case "let_declaration", "init_declarator":
			f.assign(cmp.Or(n.Child("pattern"), n.Child("declarator")), n.Child("value"))
		}
	})
}

func (f *File) imported(module string, at *syntax.Node) {
	f.imports = append(f.imports, Mention{module, at.Line()})
}

// alias keeps a name's first meaning, unless a later one matters more.
func (f *File) alias(name, meaning string) {
	switch old := f.bindings[name]; {
	case meaning == "" || name == "" || meaning == name && old == "":
	case name == everything:
		f.bindings[name] += " " + meaning
	case old == "" || f.deletes(meaning) || shellRemoves(meaning):
		f.bindings[name] = meaning
	}
}

func (f *File) bindPython(n *syntax.Node) {
	from := n.Child("module_name").Text()
	if from != "" {
		f.imported(from, n)
	}
	if n.OfKind("wildcard_import") != nil {
		f.alias(everything, from)
	}
	for _, item := range n.All("name") {
		name := cmp.Or(item.Child("name"), item).Text()
		if from == "" {
			f.imported(name, n)
			f.alias(item.Child("alias").Text(), name)
		} else {
			f.alias(cmp.Or(item.Child("alias").Text(), name), from+"."+name)
		}
	}
}

func (f *File) bindJavaScript(n *syntax.Node) {
	clause := cmp.Or(n.OfKind("import_clause"), n.OfKind("import_require_clause"))
	module := moduleName(cmp.Or(n.Child("source"), clause.Child("source")))
	f.imported(module, n)
	clause.Walk(func(item *syntax.Node) bool {
		if name := item.Child("name").Text(); item.Kind() == "import_specifier" {
			f.alias(cmp.Or(item.Child("alias").Text(), name), module+"."+name)
			return false
		} else if item.Kind() == "identifier" {
			f.alias(item.Text(), module)
		}
		return true
	})
}

func moduleName(literal *syntax.Node) string {
	return strings.TrimPrefix(unquote(literal.Text()), "node:")
}

func unquote(literal string) string {
	if i := strings.IndexAny(literal, "\"'`"); i >= 0 {
		return strings.Trim(literal[i:], "\"'`")
	}
	return literal
}

func (f *File) assign(left, right *syntax.Node) {
	if left.Kind() == "expression_list" {
		left, right = left.Nth(0), right.Nth(0)
	}
	meaning := f.resolve(right)
	if command := f.commandText(right); meaning == "" && shellRemoves(command) {
		meaning = command
	}
	f.bindPattern(left, meaning)
}

func (f *File) bindPattern(pattern *syntax.Node, meaning string) {
	switch pattern.Kind() {
	case "identifier":
		f.alias(pattern.Text(), meaning)
	case "pointer_declarator", "array_declarator", "function_declarator":
		f.bindPattern(pattern.Child("declarator"), meaning)
	case "object_pattern":
		for part := range pattern.Named() {
			if part.Kind() == "pair_pattern" {
				f.bindPattern(part.Child("value"), meaning+"."+part.Child("key").Text())
			} else {
				f.alias(part.Text(), meaning+"."+part.Text())
			}
		}
	}
}

// resolve returns the dotted name that an expression stands for, with "()" after each call,
// or "" if it is no name. A member of something unnamed starts with its dot.
func (f *File) resolve(n *syntax.Node) string {
	const longest = 300 // so that a chain of aliases cannot grow without bound
	name := f.spell(n)
	return name[max(len(name)-longest, 0):]
}

func (f *File) spell(n *syntax.Node) string {
	member := func(of, name string) string { return f.resolve(n.Child(of)) + "." + n.Child(name).Text() }
	switch n.Kind() {
	case "identifier", "type_identifier", "namespace_identifier", "shorthand_property_identifier", "preproc_arg":
		return cmp.Or(f.bindings[n.Text()], strings.TrimSpace(n.Text()))
	case "attribute":
		return member("object", "attribute")
	case "member_expression":
		return member("object", "property")
	case "selector_expression":
		return member("operand", "field")
	case "field_access":
		return member("object", "field")
	case "field_expression":
		return f.resolve(n.Nth(0)) + "." + n.Child("field").Text()
	case "scoped_identifier", "qualified_identifier", "method_reference", "nested_namespace_specifier", "scoped_type_identifier":
		if n.Nth(1) == nil { // ::remove
			return f.resolve(n.Nth(0))
		}
		return f.resolve(n.Nth(0)) + "." + strings.ReplaceAll(n.Nth(1).Text(), "::", ".")
	case "subscript_expression":
		return f.resolve(n.Child("object")) + "." + unquote(n.Child("index").Text())
	case "parenthesized_expression", "await_expression", "await", "non_null_expression", "as_expression":
		return f.resolve(n.Nth(0))
	case "call", "call_expression", "method_invocation", "object_creation_expression":
		return f.resultOf(n)
	}
	return ""
}

func (f *File) callee(call *syntax.Node) string {
	if name := call.Child("name"); call.Child("object") != nil {
		return f.resolve(call.Child("object")) + "." + name.Text()
	}
	return f.resolve(cmp.Or(call.Child("function"), call.Child("name"), call.Child("type")))
}

// resultOf sees through the calls that look a name up or wrap a function.
func (f *File) resultOf(call *syntax.Node) string {
	callee, arguments := f.callee(call), call.Child("arguments")
	switch {
	case oneOf(callee, "require", "__import__", "importlib.import_module") || call.Child("function").Kind() == "import":
		return moduleName(arguments.Nth(0))
	case callee == "getattr":
		return f.resolve(arguments.Nth(0)) + "." + unquote(arguments.Nth(1).Text())
	case oneOf(lastPart(callee), "promisify", "partial"):
		return f.resolve(arguments.Nth(0))
	}
	return callee + "()"
}
