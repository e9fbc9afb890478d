package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/schema"
	"glovebox/internal/tools"
	"glovebox/internal/triageview"
)

func (a *app) triageCommand() *cobra.Command {
	var in tools.OperatorTriageInput
	var files []string
	cmd := &cobra.Command{
		Use:   "triage PATH...",
		Short: "Say what a file is and what it holds, without running it",
		Long: `Say what a file is and what it holds, without running it. A PATH is a file, a folder
or a ref. Archives are opened. A folder, or several paths, gives a ranked table.

Besides text and json, --format takes jsonl (a line for each file as it is finished),
html (one self-contained page) and stix (a STIX 2.1 bundle).`,
		Example: `  glovebox triage invoice.zip --password s3cret
  glovebox triage ./collected --yara rules/ --format html > report.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths := slices.Concat(files, args)
			if len(paths) == 0 {
				return hint.Wrap(errors.New("no file was named"), "usage: "+cmd.UseLine())
			}
			in.FilePath, in.MorePaths = paths[0], paths[1:]
			return perform(cmd.Context(), a, tools.OperatorTriage, in, a.triageView())
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&files, "file", nil, "a `PATH`, as if given as an argument")
	f.Var(f.Lookup("file").Value, "file-path", "the tool's own name for --file")
	f.Lookup("file-path").Hidden = true
	f.BoolVar(&in.Deep, "deep", false, "also compute ssdeep, and run the diagnostic tools that suit the format")
	f.StringVar(&in.Password, "password", "", "a `PASSWORD` for encrypted archives; infected, malware and virus are always tried")
	f.StringArrayVar(&in.Yara, "yara", nil, "run the YARA `RULES` in this file or folder, in the sandbox")
	f.StringArrayVar(&in.Rules, "rules", nil, "add the capability `RULES` in this file or folder")
	return cmd
}

func (a *app) triageView() view[tools.TriageResult] {
	var trees []*report.Tree
	var failed error
	consumers := map[string]func(any){
		"jsonl": func(item any) {
			if failed == nil {
				failed = a.printTriageLine(item)
			}
		},
		"html": func(item any) { trees = appendTree(trees, item) },
		"stix": func(item any) { trees = appendTree(trees, item) },
	}
	return view[tools.TriageResult]{
		Text:    drawTriage,
		Request: func(r *call.Request) { r.OnItem = consumers[strings.ToLower(a.format)] },
		Formats: map[string]func(io.Writer, call.Meta, tools.TriageResult) error{
			"jsonl": func(_ io.Writer, _ call.Meta, r tools.TriageResult) error {
				if r.TriageBatch != nil && isTerminal(a.stderr) {
					drawBatch(&page{w: a.stderr}, r.TriageBatch)
				}
				return failed
			},
			"html": func(w io.Writer, meta call.Meta, _ tools.TriageResult) error { return triageview.HTML(w, meta, trees) },
			"stix": func(w io.Writer, _ call.Meta, _ tools.TriageResult) error { return triageview.STIX(w, trees) },
		},
	}
}

// appendTree drops the long lists that neither report shows, so that a large folder fits in memory.
func appendTree(trees []*report.Tree, item any) []*report.Tree {
	finished, ok := item.(*tools.TriageItem)
	if !ok {
		return trees
	}
	tree := finished.Tree
	tree.Imports, tree.Exports, tree.DelayedImports = nil, nil, nil
	return append(trees, &tree)
}

func (a *app) printTriageLine(item any) error {
	if skip, ok := item.(*tools.TriageSkip); ok {
		item = &tools.TriageItem{Status: call.Incomplete, Warnings: []call.Warning{{Code: "skipped", Message: skip.Reason}},
			Tree: report.Tree{File: report.File{Path: skip.Path, Format: "unknown",
				Assessment: report.Assessment{Level: report.Notable, Reasons: []string{"it was not seen: " + skip.Reason}}}}}
	}
	line, err := schema.Encode(item.(*tools.TriageItem))
	if err == nil {
		_, err = a.stdout.Write(append(escape.JSON(line), '\n'))
	}
	return hint.Wrap(err, "check where the output goes")
}

func drawTriage(p *page, r tools.TriageResult) {
	if r.Tree != nil {
		drawTree(p, r.Tree)
	} else {
		drawBatch(p, r.TriageBatch)
	}
}

// drawBatch lists every file that has a finding, and fills a short table up with the rest.
func drawBatch(p *page, b *tools.TriageBatch) {
	t := b.Totals
	shown := b.Files[:min(len(b.Files), max(t.Suspicious+t.Notable, shownRows))]
	rows := [][]string{{"ASSESSMENT", "SCORE", "FORMAT", "PATH", "FIRST REASON"}}
	for _, f := range shown {
		why := strings.Join(f.Assessment.Reasons[:min(len(f.Assessment.Reasons), 1)], "")
		if f.DuplicateOf != "" {
			why = "identical to " + f.DuplicateOf
		}
		rows = append(rows, []string{triageview.Level(f.Assessment.Level), fmt.Sprint(f.Assessment.Score), f.Format, f.Path, triageview.Clip(why, 120)})
	}
	p.Line("%d files, %.1f MB: %d suspicious, %d notable, %d with nothing found", t.Files, float64(t.Bytes)/1e6, t.Suspicious, t.Notable, t.Files-t.Suspicious-t.Notable)
	p.Line("%d incomplete, %d identical to another, %d entries skipped", t.Incomplete, t.Duplicates, len(b.Skipped))
	if len(shown) > 0 {
		p.Line("")
		p.Table("", rows)
	}
	if rest := len(b.Files) - len(shown); rest > 0 {
		p.Line("and %d more with nothing found; --format json has all", rest)
	}
}
