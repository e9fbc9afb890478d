package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/detonate/analysis"
	"glovebox/internal/escape"
	"glovebox/internal/tools"
)

func (a *app) detonateCommand() *cobra.Command {
	in := tools.DetonateInput{AsyncMode: new(false)}
	cmd := &cobra.Command{
		Use:   "detonate FILE | --task-id ID",
		Short: "Have your CAPE or Cuckoo server run a file, and read its report",
		Long: `Have the configured CAPEv2 or Cuckoo 2 server run a file or a ref, wait, and show what it did.
The file leaves this machine, unless the server has already analysed the same bytes.`,
		Example: "  glovebox detonate invoice.exe\n  glovebox detonate --async-mode invoice.exe\n  glovebox detonate --task-id 42",
		Args:    arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.FilePath = args[0]
			}
			return perform(cmd.Context(), a, tools.Detonate, in, view[tools.Detonation]{Text: drawDetonation})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.FilePath, "file-path", "", "the `FILE`, instead of the argument")
	f.StringVar(&in.TaskID, "task-id", "", "ask about the task `ID`, or several with commas between them")
	f.BoolVar(in.AsyncMode, "async-mode", false, "do not wait for the report")
	f.StringVar(&in.Password, "password", "", "the `PASSWORD` that the server opens an archive with")
	f.BoolVar(&in.Force, "force", false, "upload even if the server has already analysed these bytes")
	return cmd
}

func drawDetonation(p *page, d tools.Detonation) {
	p.Line("%s  %s", strings.ToUpper(string(d.State)), strings.Join(append([]string{scoreText(d.Score)}, d.Families...), "  "))
	if d.Reused {
		p.Line("The server already had this sample, so nothing was uploaded. --force runs it again.")
	}
	drawItems(p, "Tasks on "+d.Server, d.Tasks, func(t analysis.Task) []string {
		route := ""
		if t.Route != "" {
			route = "route " + t.Route
		}
		return []string{t.ID, string(t.State), scoreText(t.Score), route, t.Target}
	})
	drawItems(p, "Signatures", d.Signatures, func(s analysis.Signature) []string {
		return []string{s.Severity, s.Name, strings.Join(s.Attack, ","), escape.DefangText(s.Description)}
	})
	drawItems(p, "Indicators (defanged)", d.IOCs, func(i analysis.Indicator) []string { return []string{i.Type, i.Source, escape.Defang(i.Value)} })
	drawItems(p, "Configuration", d.Config, func(s analysis.Setting) []string { return []string{s.Family, s.Key, escape.Defang(s.Value)} })
	drawItems(p, "Dropped files", d.Dropped, func(f analysis.File) []string { return []string{f.SHA256, fmt.Sprint(f.Size), f.Path} })
	drawItems(p, "Processes", d.Processes, func(pr analysis.Process) []string {
		return []string{fmt.Sprint(strings.Repeat("  ", min(max(pr.Depth, 0), 20)), pr.PID, " ", pr.Name), escape.DefangText(pr.CommandLine)}
	})
}

// drawItems draws the start of a list under a heading, and nothing for an empty one.
func drawItems[T any](p *page, title string, items []T, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	var rows [][]string
	for _, item := range items[:min(len(items), shownRows)] {
		rows = append(rows, row(item))
	}
	p.Heading("%s", title)
	p.Table("  ", rows)
	drawMore(p, len(items))
}

func scoreText(score *float64) string {
	if score == nil {
		return "no score"
	}
	return fmt.Sprintf("score %.1f", *score)
}
