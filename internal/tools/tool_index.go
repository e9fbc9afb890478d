package tools

import (
	"context"

	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/schema"
)

var toolIndex = Resource{
	URI:         "mcp://state/tool-index",
	Name:        "Tool index",
	Description: "For each diagnostic tool and test runner: whether it is there, where it would run, and the command that would add it.",
	MIMEType:    "application/json",
	Sets:        []string{policy.Respond, policy.Code},
	Read: func(ctx context.Context, env *call.Env) (string, error) {
		doc, err := schema.Encode(new(env.Sandboxes.Index(ctx, env.Workspace.Dir())))
		return string(doc), err
	},
}
