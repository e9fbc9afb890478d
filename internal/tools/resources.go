package tools

import (
	"context"

	"glovebox/internal/call"
	"glovebox/internal/policy"
)

// Resource is a document that a client can read.
type Resource struct {
	URI, Name, Description, MIMEType string
	Sets                             []string
	Role                             policy.Role // the least that may read it, if not every one may

	Read func(context.Context, *call.Env) (string, error)
}

// Resources lists every resource.
func Resources() []Resource {
	return []Resource{
		projectGenome,
		toolIndex,
		containmentState,
		securityStandards,
		agentContext,
		activeGuardrails,
		document(policy.Code, "mcp://rules/debugging-mindset", "Debugging mindset", "Reproduce, trace, hypothesise and confirm, before any patch."),
		document(policy.Respond, "mcp://playbooks/malware-triage", "Malware triage playbook", "How to handle a suspicious file, evidence first, with this server's tools."),
		document(policy.Respond, "mcp://playbooks/compromise-assessment", "Compromise assessment playbook", "How to assess a host, correlate its logs, look for lateral movement and contain what is found."),
	}
}
