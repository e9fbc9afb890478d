package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/assessview"
	"glovebox/internal/escape"
	"glovebox/internal/tools"
)

func (a *app) huntCommand() *cobra.Command {
	var in tools.HuntInput
	cmd := &cobra.Command{
		Use:   "hunt LOG...",
		Short: "Search logs with Sigma rules, indicators or a pattern",
		Long: `Search log files and folders. With no --sigma, --iocs or --pattern, the built-in rules
are used. Times are in UTC unless they name a zone.`,
		Example: `  sudo glovebox hunt /var/log --since 24h
  glovebox hunt audit.log* --sigma sigma/rules/linux --sigma builtin`,
		Args: arity(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Paths = args
			a.strictWith(cmd, in.FailOn)
			return perform(cmd.Context(), a, tools.HuntLogs, in, view[tools.HuntOutput]{Text: drawHunt})
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&in.Sigma, "sigma", nil, "use the Sigma rules in `DIR`, a file or a .tar.gz; builtin names our own")
	f.StringArrayVar(&in.IOCs, "iocs", nil, "look for the indicators in `FILE` (text, CSV or STIX), or for this one")
	f.StringVar(&in.Pattern, "pattern", "", "look for this plain `TEXT`, in any letter case")
	f.StringVar(&in.Since, "since", "", "from this `TIME`, date or age on, such as 24h")
	f.StringVar(&in.Until, "until", "", "up to this `TIME`, date or age")
	f.StringVar(&in.FailOn, "fail-on", "", "exit 1 on a match of this `LEVEL` or above; implies --strict")
	return cmd
}

func drawHunt(p *page, out tools.HuntOutput) {
	p.Line("Matches: %d. Files: %d. Lines: %d. Rules: %d. Indicators: %d.", out.MatchCount, out.Files, out.Lines, out.RulesLoaded, out.Indicators)
	for _, m := range out.Matches {
		p.Heading("[%s] %s", cmp.Or(m.Level, "match"), escape.DefangText(m.Rule))
		if m.ID != "" || m.Author != "" {
			p.Line("  rule %s by %s; %s", m.ID, cmp.Or(m.Author, "an unnamed author"), strings.Join(m.Tags, " "))
		}
		p.Line("  %s:%d, %s\n  %s", m.Path, m.Line, assessview.Moment(m.Time), escape.DefangText(m.Text))
	}
}
