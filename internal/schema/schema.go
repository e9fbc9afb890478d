// Package schema derives JSON Schemas from Go structs and decodes loose input
// against them. Tool arguments and configuration files both go through it.
//
// The schemas keep to the subset that every MCP client accepts: one scalar type a
// node, no combinators or references, and always properties or items.
//
// Besides json, a field may carry the tags help (its description), enum (values
// separated by commas), and min and max (bounds of a number). A field is required
// unless its json tag has omitempty or omitzero.
package schema

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Schema is one node of a JSON Schema.
type Schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Minimum     *float64   `json:"minimum,omitempty"`
	Maximum     *float64   `json:"maximum,omitempty"`
	Items       *Schema    `json:"items,omitempty"`
	Properties  Properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
	Values      *Schema    `json:"additionalProperties,omitempty"`

	text reflect.Type // set for a type that parses itself from a string
}

// Properties are an object's fields, in the order of the struct.
type Properties []Property

// Property is one named field.
type Property struct {
	Name   string
	Schema *Schema
}

// For returns the schema of T. It panics on a type that has no portable schema,
// which is a mistake in the program.
func For[T any]() *Schema { return of(reflect.TypeFor[T](), nil) }

func of(t reflect.Type, within []reflect.Type) *Schema {
	switch {
	case t == reflect.TypeFor[json.RawMessage](), slices.Contains(within, t):
		return &Schema{Type: "object", Properties: Properties{}} // any object
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &Schema{Type: "string", text: t}
	case t == reflect.TypeFor[[]byte]():
		return &Schema{Type: "string"}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return of(t.Elem(), within)
	case t.Kind() == reflect.String:
		return &Schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return &Schema{Type: "boolean"}
	case zero.CanInt(), zero.CanUint():
		return &Schema{Type: "integer"}
	case zero.CanFloat():
		return &Schema{Type: "number"}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return &Schema{Type: "array", Items: of(t.Elem(), within)}
	case t.Kind() == reflect.Map:
		return &Schema{Type: "object", Properties: Properties{}, Values: of(t.Elem(), within)}
	case t.Kind() == reflect.Struct:
		s := &Schema{Type: "object", Properties: Properties{}}
		s.addFields(t, append(slices.Clip(within), t))
		return s
	}
	panic(fmt.Sprintf("schema: %v has no portable schema", t))
}

func (s *Schema) addFields(t reflect.Type, within []reflect.Type) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer:
			required := s.Required // a nil pointer leaves its fields out
			s.addFields(f.Type.Elem(), within)
			s.Required = required
		case f.Anonymous && name == "":
			s.addFields(f.Type, within)
		case !f.IsExported() || name == "-":
		case name == "":
			panic(fmt.Sprintf("schema: %v.%s has no json tag", t, f.Name))
		default:
			s.Properties = append(s.Properties, Property{name, ofField(f, within)})
			if !strings.Contains(options, "omit") {
				s.Required = append(s.Required, name)
			}
		}
	}
}

func ofField(f reflect.StructField, within []reflect.Type) *Schema {
	s := of(f.Type, within)
	s.Description = f.Tag.Get("help")
	leaf := s
	if s.Items != nil {
		leaf = s.Items
	}
	if enum := f.Tag.Get("enum"); enum != "" {
		leaf.Enum = strings.Split(enum, ",")
	}
	leaf.Minimum, leaf.Maximum = bound(f, "min"), bound(f, "max")
	return s
}

func bound(f reflect.StructField, tag string) *float64 {
	text, ok := f.Tag.Lookup(tag)
	if !ok {
		return nil
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("schema: field %s: bad %s tag %q", f.Name, tag, text))
	}
	return &v
}

// Names lists the properties' names.
func (ps Properties) Names() []string {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.Name
	}
	return names
}

// Get returns the named property's schema, or nil.
func (ps Properties) Get(name string) *Schema {
	if i := slices.IndexFunc(ps, func(p Property) bool { return p.Name == name }); i >= 0 {
		return ps[i].Schema
	}
	return nil
}

// MarshalJSON writes the properties as an object, in order.
func (ps Properties) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(ps))
	for i, p := range ps {
		value, err := json.Marshal(p.Schema)
		if err != nil {
			return nil, err
		}
		members[i] = fmt.Appendf(nil, "%q:%s", p.Name, value)
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
