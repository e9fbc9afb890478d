package cli

import (
	"github.com/spf13/cobra"

	"glovebox/internal/escape"
	"glovebox/internal/tools"
)

func (a *app) disableCommand() *cobra.Command {
	var in tools.DisableInput
	cmd := &cobra.Command{
		Use:   "disable FINGERPRINT",
		Short: "Switch off a finding's cron line, unit, key or preload entry",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Fingerprint = args[0]
			return perform(cmd.Context(), a, tools.DisablePersistence, in, view[tools.Disabled]{Text: drawDisabled})
		},
	}
	cmd.Flags().BoolVar(&in.Undo, "undo", false, "switch it on again")
	cmd.Flags().StringVar(&in.Root, "root", "", "the image's `DIR`, or / (default: where the finding was seen)")
	cmd.Flags().BoolVar(&in.ClearImmutable, "clear-immutable", false, "lift an immutable or append-only flag on the file")
	return cmd
}

func drawDisabled(p *page, out tools.Disabled) {
	for _, change := range out.Changed {
		p.Line("Done: %s", escape.DefangText(change))
	}
	if !out.Undone {
		p.Line("The original is in the vault as %s.\nUndo: glovebox disable %s --undo", out.Ref, out.Fingerprint)
	}
}
