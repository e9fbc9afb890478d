package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"glovebox/engines/sca"
	"glovebox/internal/call"
	"glovebox/internal/tools"
)

func (a *app) dbCommand() *cobra.Command {
	var in tools.AdvisoriesInput
	run := func(tool *call.Tool[tools.AdvisoriesInput, tools.Advisories], arguments *[]string) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			*arguments = args
			return perform(cmd.Context(), a, tool, in, view[tools.Advisories]{Text: drawAdvisories})
		}
	}
	update := &cobra.Command{
		Use:   "update [ECOSYSTEM...]",
		Short: "Download OSV's advisories for PyPI, npm, Go, crates.io and Maven, or for those named",
		RunE:  run(tools.UpdateAdvisories, &in.Ecosystems),
	}
	update.Flags().StringVar(&in.URL, "url", "", "download <Ecosystem>/all.zip from under `URL` (default: "+sca.ExportsURL+")")
	cmd := parent("db", "Keep the advisories that audit uses", update,
		&cobra.Command{
			Use:   "import PATH...",
			Short: "Take in an all.zip from OSV, or a folder of <Ecosystem>/all.zip",
			Args:  arity(1, -1),
			RunE:  run(tools.ImportAdvisories, &in.Paths),
		},
		&cobra.Command{
			Use:   "status",
			Short: "Show each ecosystem's advisories and their date",
			Args:  arity(0, 0),
			RunE:  run(tools.AdvisoriesStatus, new([]string)),
		})
	cmd.PersistentFlags().StringVar(&in.DB, "db", "", "use the folder `DIR` instead of the state directory's")
	return cmd
}

func drawAdvisories(p *page, out tools.Advisories) {
	var rows [][]string
	for _, db := range out.Databases {
		state := fmt.Sprintf("%d advisories, to %s", db.Advisories, db.Date.Format(time.DateOnly))
		if slices.Contains(out.Changed, db.Ecosystem) {
			state += " (new)"
		}
		rows = append(rows, []string{db.Ecosystem, state})
	}
	for _, m := range out.Missing {
		rows = append(rows, []string{m.Ecosystem, m.Reason + "; run `glovebox db update " + m.Ecosystem + "`"})
	}
	p.Table("", rows)
}
