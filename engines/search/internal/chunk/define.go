package chunk

import (
	"cmp"
	"strings"

	"glovebox/engines/internal/syntax"
)

// definition is what a node defines.
type definition struct {
	kind, name string
	member     bool         // its name includes its type's
	body       *syntax.Node // may be nil
}

// define knows the nodes of all the grammars at once, since none uses another's name for
// something else.
func define(n *syntax.Node) (d definition, ok bool) {
	d = definition{name: n.Child("name").Text(), body: n.Child("body")}
	switch n.Kind() {
	case "function_definition", "method_declaration", "function_declaration", "generator_function_declaration", "method_definition",
		"constructor_declaration", "function_item", "function_signature_item", "macro_definition", "preproc_function_def":
		d.kind = Function
		if declarator := n.Child("declarator"); declarator != nil {
			d.name = declared(declarator)
		} else if receiver := n.Child("receiver"); receiver != nil {
			d.name = typeName(receiver.Nth(0).Child("type")) + "." + d.name
		}
		d.member = strings.Contains(d.name, ".")
	case "class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration",
		"record_declaration", "annotation_type_declaration", "type_alias_declaration", "type_spec", "type_alias",
		"struct_item", "enum_item", "union_item", "trait_item", "type_item":
		d.kind = Class
	case "class_specifier", "struct_specifier", "union_specifier", "enum_specifier":
		d.kind = Class
		return d, d.body != nil && d.name != "" // with no body it is a use
	case "type_definition":
		d = definition{kind: Class, name: declared(n.Child("declarator")), body: n.Child("type").Child("body")}
	case "impl_item":
		d.name = typeName(n.Child("type"))
	case "variable_declarator", "public_field_definition", "field_definition", "pair", "assignment_expression":
		return bound(cmp.Or(n.Child("name"), n.Child("property"), n.Child("key"), n.Child("left")), cmp.Or(n.Child("value"), n.Child("right")))
	case "decorated_definition", "export_statement", "lexical_declaration", "variable_declaration", "expression_statement", "type_declaration", "template_declaration":
		return wrapped(n)
	default:
		return d, false
	}
	return d, d.name != ""
}

// wrapped reads a node that adds decorators or keywords to one definition.
func wrapped(n *syntax.Node) (only definition, ok bool) {
	for child := range n.Named() {
		if d, defines := define(child); defines && ok {
			return only, false // each is found by itself
		} else if defines {
			only, ok = d, true
		}
	}
	return only, ok
}

// bound reads JavaScript's ways of giving a function or a class a name.
func bound(name, value *syntax.Node) (definition, bool) {
	d := definition{kind: Function, body: value.Child("body")}
	switch value.Kind() {
	case "class":
		d.kind = Class
	case "arrow_function", "function_expression", "generator_function":
	default:
		return d, false
	}
	d.name = strings.NewReplacer("module.exports.", "", "exports.", "", ".prototype", "", "this.", "", `"`, "", "'", "").Replace(name.Text())
	if d.name == "module.exports" {
		d.name = cmp.Or(value.Child("name").Text(), d.name)
	}
	d.member = strings.Contains(name.Text(), ".prototype.")
	return d, d.name != ""
}

// declared finds the name inside a declarator of C or C++.
func declared(n *syntax.Node) string {
	for strings.HasSuffix(n.Kind(), "_declarator") {
		n = cmp.Or(n.Child("declarator"), n.Nth(0))
	}
	return strings.ReplaceAll(n.Text(), "::", ".")
}

// typeName drops what points to a type, and its parameters.
func typeName(n *syntax.Node) string {
	name := strings.TrimLeft(n.Text(), "*&")
	return name[:strings.IndexAny(name+"<", "<[")]
}
