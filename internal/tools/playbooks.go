package tools

import (
	"context"
	"embed"
	"fmt"
	"strings"

	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/policy"
)

//go:embed playbooks/*.md
var playbooks embed.FS

func playbook(id, name, description string) Resource {
	return Resource{URI: "mcp://playbooks/" + id, Name: name, Description: description, MIMEType: "text/markdown", Sets: []string{policy.Respond},
		Read: func(context.Context, *call.Env) (string, error) {
			text, err := playbooks.ReadFile("playbooks/" + id + ".md")
			return string(text), err
		}}
}

// Prompt is a set of instructions that a client can ask for.
type Prompt struct {
	Name, Description string
	Sets              []string
	Arguments         []PromptArgument

	file string
}

// PromptArgument is one thing that the user fills in.
type PromptArgument struct {
	Name, Description string
	Required          bool
}

// Prompts lists every prompt.
func Prompts() []Prompt {
	return []Prompt{{
		Name: "mcp_prompt_soc_incident_responder", Description: "Work an incident from the alert to the report, evidence first.",
		Sets: []string{policy.Respond}, file: "incident-responder.md",
		Arguments: []PromptArgument{
			{"incident_description", "What was seen: the alert, or the user's report.", true},
			{"artifact_path", "A suspicious file, or its ref, if there is one.", false},
		},
	}}
}

// Render returns the instructions, and after them the arguments, quoted: an alert's text is
// often the intruder's own.
func (p Prompt) Render(arguments map[string]string) (string, error) {
	instructions, err := playbooks.ReadFile("playbooks/" + p.file)
	text := string(instructions)
	for _, a := range p.Arguments {
		value := strings.TrimSpace(arguments[a.Name])
		if value == "" && a.Required {
			return "", fmt.Errorf("%s is required", a.Name)
		}
		if value != "" {
			text += fmt.Sprintf("\n%s, as given:\n> %s\n", a.Name, strings.ReplaceAll(escape.Block(strings.ReplaceAll(value, "\r\n", "\n")), "\n", "\n> "))
		}
	}
	return text, err
}
