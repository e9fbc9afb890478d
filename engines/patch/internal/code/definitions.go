package code

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"glovebox/engines/internal/syntax"
)

// Definition is a named function or class.
type Definition struct {
	Mention
	// Reachable is set if it needs no user in the project: it is exported, a test, an entry
	// point, an override, or registered by a decorator.
	Reachable bool

	node *syntax.Node
}

// Definitions lists the file's functions, methods and classes.
func (f *File) Definitions() (all []Definition) {
	judge := map[syntax.Language]func(*syntax.Node, []*syntax.Node) (*syntax.Node, bool){
		syntax.Python: f.pythonDefinition, syntax.JavaScript: javaScriptDefinition, syntax.Go: goDefinition,
		syntax.Java: javaDefinition, syntax.PlainC: cDefinition, syntax.Rust: rustDefinition,
	}[f.Language]
	tests := isTestFile(f.Name)
	f.walk(func(n *syntax.Node, above []*syntax.Node) {
		if name, reachable := judge(n, above); name != nil {
			text := name.Text()
			reachable = reachable || oneOf(text, "main", "handler", "lambda_handler", "_") || tests && isTestName(text)
			all = append(all, Definition{Mention{text, name.Line()}, reachable, n})
		}
	})
	return all
}

// Uses reports whether the file names d anywhere but in d itself and in comments. Strings
// count, since much is looked up by name.
func (f *File) Uses(d Definition) (used bool) {
	f.root.Walk(func(n *syntax.Node) bool {
		if used || n == d.node || strings.Contains(n.Kind(), "comment") || !strings.Contains(n.Text(), d.Name) {
			return false
		}
		used = (len(n.Children()) == 0 || n.Kind() == "string_content") && HasWord(n.Text(), d.Name)
		return true
	})
	return used
}

func isTestFile(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "test") || strings.Contains(path.Base(name), "spec")
}

func isTestName(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "test") || strings.HasSuffix(name, "tests") ||
		slices.ContainsFunc([]string{"test", "setup", "teardown", "pytest_", "load_tests"}, func(start string) bool { return strings.HasPrefix(name, start) })
}

func (f *File) pythonDefinition(n *syntax.Node, above []*syntax.Node) (name *syntax.Node, reachable bool) {
	if !is(n, "function_definition", "class_definition") {
		return nil, false
	}
	name, levels := n.Child("name"), 2
	if decorated := ancestor(above, 1); decorated.Kind() == "decorated_definition" {
		levels++
		for decorator := range decorated.Named() {
			called, _, _ := strings.Cut(strings.TrimPrefix(decorator.Text(), "@"), "(")
			reachable = reachable || decorator.Kind() == "decorator" &&
				!oneOf(lastPart(called), "staticmethod", "classmethod", "property", "cached_property", "dataclass", "cache", "lru_cache", "wraps", "contextmanager")
		}
	}
	// A base from elsewhere may call a method, or register a class (a model, a test case).
	class := ancestor(above, levels)
	inherits := f.hasForeignBase(class) || n.Kind() == "class_definition" && f.hasForeignBase(n)
	return name, reachable || inherits || strings.HasPrefix(name.Text(), "__") && strings.HasSuffix(name.Text(), "__")
}

func (f *File) hasForeignBase(class *syntax.Node) bool {
	for base := range class.Child("superclasses").Named() {
		if !oneOf(base.Text(), "object", "Exception") && !strings.Contains(f.Text, "class "+base.Text()+":") {
			return true
		}
	}
	return false
}

func javaScriptDefinition(n *syntax.Node, above []*syntax.Node) (name *syntax.Node, reachable bool) {
	parent := ancestor(above, 1)
	switch name = n.Child("name"); n.Kind() {
	case "function_declaration", "generator_function_declaration", "class_declaration", "abstract_class_declaration":
		return name, parent.Kind() == "export_statement" || n.OfKind("decorator") != nil
	case "variable_declarator":
		if name.Kind() == "identifier" && is(n.Child("value"), "arrow_function", "function_expression", "class") {
			return name, ancestor(above, 2).Kind() == "export_statement"
		}
	case "method_definition": // any other is its class's interface
		if name.Kind() == "private_property_identifier" || n.OfKind("accessibility_modifier").Text() == "private" {
			return name, name.Text() == "constructor" || parent.OfKind("decorator") != nil
		}
	}
	return nil, false
}

func goDefinition(n *syntax.Node, _ []*syntax.Node) (name *syntax.Node, reachable bool) {
	if !is(n, "function_declaration", "method_declaration", "type_spec") {
		return nil, false
	}
	first, _ := utf8.DecodeRuneInString(n.Child("name").Text())
	return n.Child("name"), unicode.IsUpper(first) || n.Child("name").Text() == "init"
}

func javaDefinition(n *syntax.Node, above []*syntax.Node) (name *syntax.Node, reachable bool) {
	if !is(n, "method_declaration", "class_declaration", "interface_declaration", "record_declaration", "enum_declaration") {
		return nil, false
	}
	modifiers := n.OfKind("modifiers").Text()
	return n.Child("name"), HasWord(modifiers, "public") || HasWord(modifiers, "protected") || strings.Contains(modifiers, "@") ||
		ancestor(above, 1).Kind() == "interface_body" || oneOf(n.Child("name").Text(), "readObject", "writeObject", "readResolve", "writeReplace")
}

// cDefinition takes a function as exported unless it is private to its file.
func cDefinition(n *syntax.Node, above []*syntax.Node) (name *syntax.Node, reachable bool) {
	if n.Kind() != "function_definition" {
		return nil, false
	}
	for name = n.Child("declarator"); name != nil && name.Kind() != "identifier"; {
		name = name.Child("declarator")
	}
	head := n.Text()[:cmp.Or(n.Child("body"), n).Start()-n.Start()]
	namespace := ancestor(above, 2)
	private := HasWord(head, "static") || namespace.Kind() == "namespace_definition" && namespace.Child("name") == nil
	return name, !private || HasWord(head, "inline") || strings.Contains(head, "__attribute__") || strings.ToUpper(name.Text()) == name.Text()
}

func rustDefinition(n *syntax.Node, above []*syntax.Node) (name *syntax.Node, reachable bool) {
	if !is(n, "function_item", "struct_item", "enum_item") {
		return nil, false
	}
	siblings := slices.Collect(ancestor(above, 1).Named())
	for i := slices.Index(siblings, n) - 1; i >= 0 && siblings[i].Kind() == "attribute_item"; i-- {
		attribute := siblings[i].Nth(0).Nth(0).Text()
		reachable = reachable || !oneOf(attribute, "derive", "inline", "allow", "cfg", "must_use", "doc", "repr")
	}
	owner := ancestor(above, 2)
	return n.Child("name"), reachable || n.OfKind("visibility_modifier") != nil || owner.Kind() == "trait_item" || owner.Child("trait") != nil
}
