package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/search"
	"glovebox/internal/tools"
)

func (a *app) searchCommand() *cobra.Command {
	var in tools.SearchInput
	cmd := &cobra.Command{
		Use:     "search QUERY...",
		Short:   "Find functions, classes and passages by name or by description",
		Example: "  glovebox search Session.close\n  glovebox search --mode compact --top-k 20 verify a password hash",
		Args:    arity(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Query = strings.Join(args, " ")
			return perform(cmd.Context(), a, tools.SearchCode, in, view[search.Report]{Text: func(p *page, r search.Report) {
				drawSearch(p, r, strings.EqualFold(in.Mode, string(search.Compact)))
			}})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.TargetPath, "target-path", "", "search the folder or file at `PATH` (default: the workspace)")
	f.StringVar(&in.Mode, "mode", "", "the `MODE`: full, skeleton for signatures, or compact for one line a result")
	f.IntVar(&in.TopK, "top-k", 5, "give up to `N` results")
	return cmd
}

func drawSearch(p *page, r search.Report, compact bool) {
	if len(r.Results) == 0 {
		p.Line("Nothing matches. Files searched: %d.", r.Files)
	}
	for i, hit := range r.Results {
		if compact {
			p.Line("%s:%d: %s", hit.Path, hit.StartLine, hit.Text)
			continue
		}
		if i > 0 {
			p.Line("")
		}
		p.Line("%s:%d-%d  %s", hit.Path, hit.StartLine, hit.EndLine, strings.TrimSpace(hit.Kind+" "+hit.Symbol))
		if p.Block(hit.Text); hit.Truncated {
			p.Line("…")
		}
	}
}
