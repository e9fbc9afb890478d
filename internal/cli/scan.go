package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/sast"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) scanCommand() *cobra.Command {
	var in tools.OperatorScanInput
	cmd := &cobra.Command{
		Use:   "scan [PATH]",
		Short: "Find injections and other weaknesses in source code, with no build",
		Long: `Follow input through Python, JavaScript, TypeScript, Go and Java, across functions and
files. C, C++ and Rust get the rules that need no data flow. PATH is a folder, a file, or -
for code on standard input. Besides text and json, --format takes sarif.`,
		Example: "  glovebox scan\n  glovebox scan --path src --fail-on high --format sarif > scan.sarif\n  glovebox scan --delta",
		Args:    arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.TargetPath = args[0]
			}
			if err := a.readSnippet(&in.ScanInput); err != nil {
				return err
			}
			a.strictWith(cmd, in.FailOn)
			tradeMemoryForSpeed()
			return perform(cmd.Context(), a, tools.OperatorScan, in, view[tools.Scan]{
				Text: drawScan, Formats: map[string]func(io.Writer, call.Meta, tools.Scan) error{"sarif": writeScanSARIF}})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.TargetPath, "path", "", "the folder or file at `PATH` (default: the workspace)")
	f.StringVar(&in.CodeContent, "code-content", "", "scan this `CODE` instead")
	f.StringVar(&in.Language, "language", "", "the `LANGUAGE` of such code (default: a guess)")
	f.BoolVar(&in.DeltaOnly, "delta", false, "report only what the changes since git HEAD have brought")
	f.StringVar(&in.FailOn, "fail-on", "", "exit 1 on a finding of this `SEVERITY` or above; implies --strict")
	f.StringVar(&in.Semgrep, "semgrep", "", "also run the installed semgrep with the rules in `FILE`, in the sandbox")
	f.StringVar(&in.TargetPath, "target-path", "", "the same as --path")
	f.BoolVar(&in.DeltaOnly, "delta-only", false, "the same as --delta")
	f.StringVar(&a.format, "output-format", "text", "the same as --format")
	for _, alias := range []string{"target-path", "delta-only", "output-format"} {
		f.Lookup(alias).Hidden = true
	}
	return cmd
}

func (a *app) readSnippet(in *tools.ScanInput) error {
	if in.TargetPath != "-" {
		return nil
	}
	code, err := io.ReadAll(io.LimitReader(a.stdin, call.MaxArguments+1))
	if err == nil && len(code) == 0 {
		return hint.Errorf("pipe the code in, or name a path", "standard input is empty")
	}
	in.TargetPath, in.CodeContent = "", string(code)
	return err
}

// tradeMemoryForSpeed collects garbage less often while there is room, and more as the scan
// nears its 2 GB. A person's own settings win.
func tradeMemoryForSpeed() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		debug.SetMemoryLimit(1700 << 20)
	}
}

func drawScan(p *page, s tools.Scan) {
	for _, f := range s.Findings {
		grade := strings.TrimSuffix(fmt.Sprintf("%s  %s  CWE-%d", f.Severity, f.Rule, f.CWE), "  CWE-0")
		if f.CVSS.Vector != "" {
			grade += fmt.Sprintf("  CVSS %.1f", f.CVSS.Score)
		}
		p.Line("%s  %s", fileLine(f.Path, f.Line), grade)
		p.Line("  %s", f.Message)
		var rows [][]string
		for i, step := range f.Trace {
			if i == 0 || step.Line != f.Trace[i-1].Line || step.Path != f.Trace[i-1].Path {
				rows = append(rows, []string{fileLine(step.Path, step.Line), step.Code})
			}
		}
		p.Table("    ", rows)
		p.Line("  Fix: %s\n", f.Fix)
	}
	summary := fmt.Sprintf("Findings: %d. Files scanned: %d.", len(s.Findings), s.FilesScanned)
	if s.Unchanged > 0 {
		summary += fmt.Sprintf(" Left out as known at HEAD: %d.", s.Unchanged)
	}
	p.Line("%s", summary)
	drawItems(p, "Suppressed", s.Suppressed, func(f sast.Finding) []string { return []string{fileLine(f.Path, f.Line), f.Rule, f.Suppression} })
	drawItems(p, "Not scanned", s.Skipped, func(s sast.Skipped) []string { return []string{s.Path, s.Reason} })
}

func writeScanSARIF(w io.Writer, meta call.Meta, s tools.Scan) error {
	report := s.AsSARIF()
	report.Incomplete = meta.Status == call.Incomplete
	for _, warning := range meta.Warnings {
		report.Warnings = append(report.Warnings, warning.Message)
	}
	return json.NewEncoder(w).Encode(report.Log())
}
