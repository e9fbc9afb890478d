package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/engines/genome"
	"glovebox/internal/guide"
)

// TestGuideGivesCallsThatTheServerTakes checks each step against the schema that the same
// server lists, and calls none.
func TestGuideGivesCallsThatTheServerTakes(t *testing.T) {
	s := newSite(t)
	s.write("app/auth.py", nil)
	for _, flags := range []string{"", "--toolsets code", "--toolsets respond --no-network", "--toolsets code --read-only", "--toolsets respond --read-only"} {
		client := s.serve(strings.Fields(flags)...)
		list, err := client.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, intent := range append(guide.Intents(), "") {
			for _, file := range []string{"", "app", "app/auth.py"} {
				var advice struct {
					Tools []step `json:"recommended_tools"`
				}
				if client.call("mcp_adaptive_guide", fmt.Sprintf(`{"task_intent": %q, "active_file": %q}`, intent, file), &advice); len(advice.Tools) < 2 || len(advice.Tools) > 4 {
					t.Errorf("%s, %s, %q: %d tools", flags, intent, file, len(advice.Tools))
				}
				for _, one := range advice.Tools {
					if err := one.check(t, list.Tools); err != nil {
						t.Errorf("%s, %s, %q: %s: %v", flags, intent, file, one.Tool, err)
					}
				}
			}
		}
	}
}

type step struct {
	Tool      string
	Arguments json.RawMessage
	Needs     []string
}

func (s step) check(t *testing.T, offered []*mcp.Tool) error {
	i := slices.IndexFunc(offered, func(tool *mcp.Tool) bool { return tool.Name == s.Tool })
	if i < 0 {
		return fmt.Errorf("it is not among %d tools", len(offered))
	}
	schema := compile(t, offered[i].InputSchema)
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(s.Needs, name) })
	var arguments map[string]any
	decode(t, s.Arguments, &arguments)
	for name := range arguments {
		s.Needs = append(s.Needs, name)
	}
	for _, name := range s.Needs {
		if schema.Properties[name] == nil {
			return fmt.Errorf("it has no parameter %s", name)
		}
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	return resolved.Validate(arguments)
}

func TestGenomeResource(t *testing.T) {
	s := newSite(t)
	s.write("go.mod", []byte("module example.test/a\n"))
	var g genome.Genome
	decode(t, s.serve().genome(), &g)
	if !slices.Equal(g.Languages, []string{"Go"}) || g.TestRunners[0].Command != "go test ./..." || !slices.Contains(g.Tools, "go") {
		t.Errorf("got %+v", g)
	}
}

func (s *session) genome() []byte {
	s.tb.Helper()
	resource, err := s.ReadResource(s.tb.Context(), &mcp.ReadResourceParams{URI: "mcp://context/project-genome"})
	if err != nil {
		s.tb.Fatal(err)
	}
	return []byte(resource.Contents[0].Text)
}
