package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

type tool struct {
	Name                      string
	InputSchema, OutputSchema json.RawMessage
}

// node is the part of a JSON Schema that clients trip over.
type node struct {
	Type                json.RawMessage
	Properties          map[string]json.RawMessage
	Defs                map[string]json.RawMessage `json:"$defs"`
	Definitions         map[string]json.RawMessage
	Items               json.RawMessage
	Required            []string
	Enum                []json.RawMessage
	Ref                 string `json:"$ref"`
	OneOf, AnyOf, AllOf []json.RawMessage
	Minimum, Maximum    *float64 // read only for their kind, like Enum
}

// linter collects what is against the specifications, and what a real client rejects.
type linter struct {
	invalid, unportable []string

	top   node
	input bool // clients hand only input schemas to a model
}

func lint(tools []tool) (invalid, unportable []string) {
	l, seen, plain := &linter{}, map[string]bool{}, regexp.MustCompile(`^[a-zA-Z0-9_-]{1,60}$`)
	for _, t := range tools {
		name := fmt.Sprintf("%.80q", t.Name)
		if t.Name == "" || seen[t.Name] {
			l.wrong(name, "the name is empty, or used twice")
		} else if seen[t.Name] = true; !plain.MatchString(t.Name) {
			l.unportable = append(l.unportable, name+": Claude Desktop and Cursor take only short names of letters, digits, _ and -")
		}
		if l.root(name+" input", t.InputSchema, true); t.OutputSchema != nil {
			l.root(name+" output", t.OutputSchema, false)
		}
	}
	return l.invalid, l.unportable
}

func (l *linter) wrong(path, why string) { l.invalid = append(l.invalid, path+": "+why) }

func (l *linter) rejected(when bool, path, why string) {
	if when && l.input {
		l.unportable = append(l.unportable, path+": "+why)
	}
}

func (l *linter) root(path string, raw json.RawMessage, input bool) {
	l.top, l.input = node{}, input
	if _ = json.Unmarshal(raw, &l.top); string(l.top.Type) != `"object"` { // walk reports what does not decode
		l.wrong(path, `the schema is missing, or its type is not "object"`)
		return
	}
	l.rejected(l.top.OneOf != nil || l.top.AnyOf != nil || l.top.AllOf != nil, path, "Claude rejects oneOf, anyOf and allOf at the top")
	l.rejected(l.top.Properties == nil, path, "OpenAI needs properties, even if empty")
	l.walk(path, raw, 0)
}

func (l *linter) walk(path string, raw json.RawMessage, depth int) {
	const deepest = 32
	var n node
	if text := string(raw); text == "true" || text == "false" {
		l.rejected(true, path, "Gemini rejects a schema that is only true or false")
		return
	}
	if err := json.Unmarshal(raw, &n); err != nil || depth > deepest {
		l.wrong(path, "a keyword has a value of the wrong kind, or the schema is nested too deeply")
		return
	}
	l.check(path, n)
	for _, children := range []map[string]json.RawMessage{n.Properties, n.Defs, n.Definitions} {
		for _, name := range slices.Sorted(maps.Keys(children)) {
			l.walk(fmt.Sprintf("%s.%.40s", path, name), children[name], depth+1)
		}
	}
	var items []json.RawMessage
	if n.Items != nil && json.Unmarshal(n.Items, &items) != nil { // an older draft has a list here
		items = []json.RawMessage{n.Items}
	}
	for _, child := range slices.Concat(items, n.OneOf, n.AnyOf, n.AllOf) {
		l.walk(path+"[]", child, depth+1)
	}
}

func (l *linter) check(path string, n node) {
	types := []string{""}
	if n.Type == nil {
		types = nil
	} else if json.Unmarshal(n.Type, &types[0]) != nil && json.Unmarshal(n.Type, &types) == nil {
		l.rejected(true, path, "Gemini rejects a list of types")
	}
	for _, name := range types {
		if !slices.Contains([]string{"object", "array", "string", "integer", "number", "boolean", "null"}, name) {
			l.wrong(path, fmt.Sprintf("%.40q is no type", name))
		}
	}
	l.rejected(slices.Contains(types, "array") && n.Items == nil, path, "VS Code needs items for an array")
	for _, name := range n.Required {
		l.rejected(n.Properties != nil && n.Properties[name] == nil, path, fmt.Sprintf("Gemini rejects the required %.40q, which is not among the properties", name))
	}
	if parts := strings.Split(n.Ref, "/"); len(parts) == 3 && (parts[1] == "$defs" || parts[1] == "definitions") && l.top.Defs[parts[2]] == nil && l.top.Definitions[parts[2]] == nil {
		l.wrong(path, fmt.Sprintf("the reference %.80q leads nowhere", n.Ref))
	}
}
