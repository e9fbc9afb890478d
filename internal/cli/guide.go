package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/guide"
	"glovebox/internal/tools"
)

func (a *app) guideCommand() *cobra.Command {
	var in tools.GuideInput
	cmd := &cobra.Command{
		Use:     "guide [--intent INTENT]",
		Short:   "Sum up the workspace, and choose the tools for a task",
		Long:    "Sum up the workspace, and choose the tools for a task. Put the intent in your own words, or name one:\n\n  " + strings.Join(guide.Intents(), "\n  "),
		Example: "  glovebox guide --intent security_audit\n  glovebox guide --intent 'fix the login bug' --active-file app/auth.py",
		RunE: func(cmd *cobra.Command, args []string) error {
			in.TaskIntent = cmp.Or(in.TaskIntent, strings.Join(args, " "))
			return perform(cmd.Context(), a, tools.AdaptiveGuide(), in, view[tools.Guidance]{Text: drawGuidance})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.TaskIntent, "intent", "", "what you mean to do: an `INTENT`, or your own words")
	f.StringVar(&in.TaskIntent, "task-intent", "", "the same as --intent")
	f.StringVar(&in.ActiveFile, "active-file", "", "the `FILE`, folder or ref that the task is about")
	return cmd
}

func drawGuidance(p *page, out tools.Guidance) {
	g, list := out.Genome, func(items []string) string { return cmp.Or(strings.Join(items, ", "), "none found") }
	git := "no repository"
	if g.Git.Repository {
		git = cmp.Or(g.Git.Branch, "no branch") + ", " + string(g.Git.State)
	}
	p.Table("", [][]string{
		{"Languages", list(g.Languages)}, {"Frameworks", list(g.Frameworks)}, {"Tests", cmp.Or(out.TestCommand, "none found")}, {"Git", git},
		{"Risk", strings.TrimSuffix(g.Risk.Level+": "+strings.Join(g.Risk.Reasons, "; "), ": ")},
	})
	p.Heading("Tools for %s", out.Intent)
	for i, step := range out.Tools {
		arguments, _ := json.Marshal(step.Arguments) // they are plain data
		p.Line("  %d. %s %s\n     %s", i+1, step.Tool, string(arguments), step.Why)
		if len(step.Needs) > 0 {
			p.Line("     Add %s.", list(step.Needs))
		}
	}
	drawItems(p, "Guardrails", out.Guardrails, func(g guide.Guardrail) []string { return []string{g.Name, g.Rule} })
	drawItems(p, "Prohibited", out.Prohibited, func(rule string) []string { return []string{rule} })
}
