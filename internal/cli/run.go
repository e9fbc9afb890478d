package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/diagnose"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) runCommand() *cobra.Command {
	var in tools.DiagnosticInput
	cmd := &cobra.Command{
		Use:   "run TOOL FILE [-- ARGS]",
		Short: "Run a diagnostic tool on a file, in a container with no network",
		Long: "Run a diagnostic tool on a file or a ref, in a container with no network. The file is\nread, never executed.\n\nTools: " +
			strings.Join(diagnose.Tools(), ", "),
		Example: `  glovebox run readelf sample.bin -- -h -S
  glovebox run r2 sample.bin -- -c 'aa; pdf @ main'
  glovebox run yara sample.bin -- -s rules.yar`,
		Args: arity(2, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.ToolName, in.TargetFile, in.Args = args[0], args[1], append(in.Args, args[2:]...)
			return perform(cmd.Context(), a, tools.RunDiagnostic, in, view[tools.Diagnostic]{Text: func(p *page, d tools.Diagnostic) {
				p.Block(d.Stdout)
				(&page{w: a.stderr}).Block(d.Stderr)
			}})
		},
	}
	cmd.Flags().StringArrayVar(&in.Args, "args", nil, "the tool's `OPTIONS` as one string, instead of after --")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return hint.Wrap(err, "the tool's own options go after --, as in `glovebox run readelf FILE -- -h -S`")
	})
	return cmd
}
