package tools

import (
	"context"
	"embed"
	"fmt"
	"path"
	"strings"

	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/policy"
)

//go:embed playbooks/*.md
var playbooks embed.FS

// document is the resource at uri, whose last part names its file.
func document(set, uri, name, description string) Resource {
	return Resource{URI: uri, Name: name, Description: description, MIMEType: "text/markdown", Sets: []string{set},
		Read: func(context.Context, *call.Env) (string, error) {
			text, err := playbooks.ReadFile("playbooks/" + path.Base(uri) + ".md")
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
	code, target := []string{policy.Code}, PromptArgument{"target_file", "The file or folder concerned.", false}
	return []Prompt{{
		Name: "mcp_prompt_orchestrator", Description: "Lead a team of agents from an issue to a tested fix.", Sets: code, file: "orchestrator.md",
		Arguments: []PromptArgument{{"issue_description", "What is wrong.", true}, target},
	}, {
		Name: "mcp_prompt_security_audit", Description: "Find the weaknesses that an outsider can reach.", Sets: code, file: "security-audit.md",
		Arguments: []PromptArgument{target},
	}, {
		Name: "mcp_prompt_hypothesis_debug", Description: "Reproduce a weakness, and confirm its root cause.", Sets: code, file: "hypothesis-debug.md",
		Arguments: []PromptArgument{{"vulnerability", "The weakness, or the finding.", true}, target},
	}, {
		Name: "mcp_prompt_safe_patch", Description: "Write the smallest fix that passes the gates.", Sets: code, file: "safe-patch.md",
		Arguments: []PromptArgument{{"root_cause", "The confirmed cause.", true}, target},
	}, {
		Name: "mcp_prompt_qa_review", Description: "Check that a fix holds and breaks nothing.", Sets: code, file: "qa-review.md",
		Arguments: []PromptArgument{target, {"repro_test", "The path of the reproduction test.", false}},
	}, {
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
	text, err := playbooks.ReadFile("playbooks/" + p.file)
	for _, a := range p.Arguments {
		value := strings.TrimSpace(arguments[a.Name])
		if value == "" && a.Required {
			return "", fmt.Errorf("%s is required", a.Name)
		}
		if value != "" {
			text = fmt.Appendf(text, "\n%s, as given:\n> %s\n", a.Name, strings.ReplaceAll(escape.Block(strings.ReplaceAll(value, "\r\n", "\n")), "\n", "\n> "))
		}
	}
	return string(text), err
}
