package server

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"glovebox/internal/policy"
	"glovebox/internal/tools"
)

func (s *Server) offers(sets []string, role policy.Role) bool {
	return s.env.Policy.Check(policy.Traits{Sets: sets, Effect: policy.ReadOnly, Role: role}) == nil
}

func (s *Server) addResources() {
	for _, r := range tools.Resources() {
		if !s.offers(r.Sets, r.Role) {
			continue
		}
		resource := mcp.NewResource(r.URI, r.Name, mcp.WithResourceDescription(r.Description), mcp.WithMIMEType(r.MIMEType))
		s.mcp.AddResource(resource, func(ctx context.Context, _ mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
			text, err := r.Read(ctx, s.env)
			if err != nil {
				return nil, errors.New(errorText(err))
			}
			return []mcp.ResourceContents{mcp.TextResourceContents{URI: r.URI, MIMEType: r.MIMEType, Text: text}}, nil
		})
	}
}

func (s *Server) addPrompts() {
	for _, p := range tools.Prompts() {
		if !s.offers(p.Sets, policy.Reader) {
			continue
		}
		prompt := mcp.Prompt{Name: p.Name, Description: p.Description}
		for _, a := range p.Arguments {
			prompt.Arguments = append(prompt.Arguments, mcp.PromptArgument{Name: a.Name, Description: a.Description, Required: a.Required})
		}
		s.mcp.AddPrompt(prompt, func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text, err := p.Render(r.Params.Arguments)
			if err != nil {
				return nil, err
			}
			return mcp.NewGetPromptResult(p.Description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
		})
	}
}
