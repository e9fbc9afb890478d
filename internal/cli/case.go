package cli

import (
	"cmp"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/tools"
)

func (a *app) caseCommand() *cobra.Command {
	return parent("case", "Open a case, add notes, and report on it", a.caseOpenCommand(), a.caseNoteCommand(), a.caseListCommand(), a.caseReportCommand())
}

// nameCase takes the case's name from the first argument, unless --case has given it. It returns the others.
func (a *app) nameCase(args []string) []string {
	if len(args) > 0 && (a.caseName == "" || a.caseName == args[0]) {
		a.caseName, args = args[0], args[1:]
	}
	return args
}

func (a *app) caseOpenCommand() *cobra.Command {
	var title string
	cmd := &cobra.Command{
		Use:     "open NAME [TITLE]",
		Short:   "Open a case",
		Example: "  glovebox case open IR-7 'Miner on web1'\n  glovebox --case IR-7 triage sample.bin",
		Args:    arity(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := tools.CaseInput{Action: "open", Text: cmp.Or(append(a.nameCase(args), title)...)}
			return perform(cmd.Context(), a, tools.ManageCase, in, view[tools.CaseOutput]{Text: func(p *page, out tools.CaseOutput) {
				p.Line("The case %s is open. Add --case %q to each command that belongs to it.", out.Case, out.Case)
			}})
		},
	}
	cmd.Flags().StringVar(&title, "text", "", "its `TITLE`, instead of the argument")
	return cmd
}

func (a *app) caseNoteCommand() *cobra.Command {
	var text string
	cmd := &cobra.Command{
		Use:   "note [NAME] TEXT",
		Short: "Add a conclusion, which the report shows as your claim",
		Args:  arity(0, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 || text != "" {
				args = a.nameCase(args)
			}
			in := tools.CaseInput{Action: "note", Text: cmp.Or(text, strings.Join(args, " "))}
			return perform(cmd.Context(), a, tools.ManageCase, in, view[tools.CaseOutput]{Text: func(p *page, out tools.CaseOutput) { p.Line("Noted in %s.", out.Case) }})
		},
	}
	cmd.Flags().StringVar(&text, "text", "", "the `TEXT`, instead of the argument")
	return cmd
}

func (a *app) caseListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the cases, the latest first",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return perform(cmd.Context(), a, tools.ManageCase, tools.CaseInput{Action: "list"}, view[tools.CaseOutput]{Text: func(p *page, out tools.CaseOutput) {
				rows := [][]string{{"CASE", "FIRST", "LAST", "ENTRIES"}}
				for _, c := range out.Cases {
					rows = append(rows, []string{c.Name, c.First.Format(time.RFC3339), c.Last.Format(time.RFC3339), strconv.Itoa(c.Entries)})
				}
				p.Table("", rows)
			}})
		},
	}
}

func (a *app) caseReportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report [NAME]",
		Short:   "Write a case's report",
		Long:    "Write a case's report. Formats: markdown (the default), json, html, stix, csv.",
		Example: "  glovebox case report IR-7 --format html > IR-7.html",
		Args:    arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.caseName = cmp.Or(append(args, a.caseName)...)
			if a.format = strings.ToLower(a.format); a.format == "text" || a.format == "md" {
				a.format = "markdown"
			}
			document := func(w io.Writer, _ call.Meta, out tools.CaseOutput) error {
				_, err := io.WriteString(w, out.Document)
				return err
			}
			return perform(cmd.Context(), a, tools.ManageCase, tools.CaseInput{Action: "report", Format: a.format}, view[tools.CaseOutput]{
				Formats: map[string]func(io.Writer, call.Meta, tools.CaseOutput) error{"markdown": document, "html": document, "stix": document, "csv": document}})
		},
	}
}
