package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

const allToolsets = "--toolsets=respond,code,workspace"

// listedTools returns each tool's JSON by name, as `glovebox tools` prints it.
func listedTools(t *testing.T, flags ...string) map[string]json.RawMessage {
	t.Helper()
	var list struct{ Tools []json.RawMessage }
	decode(t, newSite(t).run(append([]string{"tools", "--format", "json"}, flags...)...), &list)
	tools := map[string]json.RawMessage{}
	for _, raw := range list.Tools {
		var tool struct{ Name string }
		decode(t, raw, &tool)
		if tools[tool.Name] != nil {
			t.Errorf("%s is listed twice", tool.Name)
		}
		tools[tool.Name] = raw
	}
	return tools
}

// TestSnapshots holds the public surface still. `make generate` accepts a change.
func TestSnapshots(t *testing.T) {
	tools := listedTools(t, allToolsets)
	for name, raw := range tools {
		var got bytes.Buffer
		if err := json.Indent(&got, append(raw, '\n'), "", " "); err != nil {
			t.Fatal(err)
		}
		golden(t, filepath.Join("testdata", "tools", name+".json"), got.Bytes())
	}
	if files, _ := filepath.Glob("testdata/tools/*.json"); len(files) != len(tools) {
		t.Errorf("%d snapshots for %d tools: a released tool is never removed", len(files), len(tools))
	}
}

func golden(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("%s is out of date; if the change is meant, run `make generate`:\n%s", path, diff)
	}
}

// TestSchemasSuitEveryClient lints what a real client is sent.
func TestSchemasSuitEveryClient(t *testing.T) {
	list, err := newSite(t).serve(allToolsets).ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != len(listedTools(t, allToolsets)) {
		t.Fatalf("got %+v, %v", list, err)
	}
	for _, tool := range list.Tools {
		if !regexp.MustCompile(`^[a-z0-9_]{1,48}$`).MatchString(tool.Name) || tool.Title == "" || len(tool.Description) < 40 || len(tool.Description) > 1024 {
			t.Errorf("%s: needs a short plain name, a title, and a description of 40 to 1,024 characters", tool.Name)
		}
		if a := tool.Annotations; a == nil || a.DestructiveHint == nil || a.OpenWorldHint == nil || a.ReadOnlyHint && *a.DestructiveHint {
			t.Errorf("%s: hints are missing or contradict each other: %+v", tool.Name, a)
		}
		in, out := compile(t, tool.InputSchema), compile(t, tool.OutputSchema)
		lint(t, tool.Name+" input", in)
		lint(t, tool.Name+" output", out)
		for name, param := range in.Properties {
			if param.Description == "" {
				t.Errorf("%s: %s has no description", tool.Name, name)
			}
		}
		if in.Properties["cursor"] == nil || in.Properties["case"] == nil {
			t.Errorf("%s lacks cursor or case", tool.Name)
		}
	}
}

func compile(t *testing.T, listed any) *jsonschema.Schema {
	t.Helper()
	doc, err := json.Marshal(listed)
	if err != nil {
		t.Fatal(err)
	}
	var s jsonschema.Schema
	decode(t, doc, &s)
	if _, err := s.Resolve(nil); err != nil || s.Type != "object" {
		t.Fatalf("%s: %v", doc, err)
	}
	return &s
}

func lint(t *testing.T, path string, s *jsonschema.Schema) {
	t.Helper()
	switch {
	case !slices.Contains([]string{"object", "array", "string", "integer", "number", "boolean"}, s.Type):
		t.Errorf("%s: needs one scalar type", path)
	case s.OneOf != nil || s.AnyOf != nil || s.AllOf != nil || s.Ref != "":
		t.Errorf("%s: has a combinator or a reference", path)
	case s.Type == "object" && s.Properties == nil, s.Type == "array" && s.Items == nil:
		t.Errorf("%s: lacks properties or items", path)
	}
	if s.Items != nil {
		lint(t, path+"[]", s.Items)
	}
	for name, child := range s.Properties {
		lint(t, path+"."+name, child)
	}
}
