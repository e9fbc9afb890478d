package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/server"
	"glovebox/internal/tools"
)

// toolList is the shape of MCP's tools/list.
type toolList struct {
	Tools []json.RawMessage `json:"tools"`
}

func (a *app) toolsCommand() *cobra.Command {
	var p policy.Policy
	cmd := &cobra.Command{
		Use:   "tools [TOOL]",
		Short: "List the tools that an agent is offered, or describe one",
		Args:  arity(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := p.Validate(); err != nil {
				return err
			}
			if len(args) == 0 {
				return a.showTools(tools.Offered(p), drawToolList)
			}
			tool, err := tools.Find(args[0])
			if err != nil {
				return err
			}
			return a.showTools([]call.Any{tool}, drawTool)
		},
	}
	a.policyFlags(cmd, &p)
	return cmd
}

func (a *app) showTools(chosen []call.Any, draw func(*page, []call.Any)) error {
	var list toolList
	for _, t := range chosen {
		tool, err := server.Describe(t)
		if err != nil {
			return err
		}
		doc, err := json.Marshal(tool)
		if err != nil {
			return err
		}
		list.Tools = append(list.Tools, doc)
	}
	return show(a, list, func(p *page, _ toolList) { draw(p, chosen) })
}

func drawToolList(p *page, chosen []call.Any) {
	effects := map[policy.Effect]string{policy.ReadOnly: "reads", policy.Additive: "adds", policy.Destructive: "changes"}
	rows := [][]string{{"TOOL", "SETS", "EFFECT", "DOES"}}
	for _, t := range chosen {
		about := t.Describe()
		effect := effects[about.Traits.Effect]
		if about.Traits.Network {
			effect += ", network"
		}
		rows = append(rows, []string{about.Name, strings.Join(about.Traits.Sets, ","), effect, about.Title})
	}
	p.Table("", rows)
}

func drawTool(p *page, chosen []call.Any) {
	about, input := chosen[0].Describe(), chosen[0].InputSchema()
	p.Line("%s: %s", about.Name, about.Description)
	var rows [][]string
	for _, param := range input.Properties {
		kind := param.Schema.Type
		if param.Schema.Enum != nil {
			kind = strings.Join(param.Schema.Enum, "|")
		}
		if slices.Contains(input.Required, param.Name) {
			kind += ", required"
		}
		rows = append(rows, []string{param.Name, "(" + kind + ") " + param.Schema.Description})
	}
	p.Heading("Parameters")
	p.Table("  ", rows)
}
