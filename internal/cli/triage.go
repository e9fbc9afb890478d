package cli

import (
	"github.com/spf13/cobra"

	"glovebox/internal/tools"
)

func (a *app) triageCommand() *cobra.Command {
	var in tools.TriageInput
	cmd := &cobra.Command{
		Use:   "triage PATH...",
		Short: "Say what a file is and what it holds, without running it",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.FilePath = args[0]
			return perform(cmd.Context(), a, tools.Triage, in, view[tools.TriageResult]{Text: func(p *page, r tools.TriageResult) { drawTree(p, r.Tree) }})
		},
	}
	return cmd
}
