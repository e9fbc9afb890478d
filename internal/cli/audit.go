package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"glovebox/engines/sca"
	"glovebox/internal/call"
	"glovebox/internal/sarif"
	"glovebox/internal/tools"
)

func (a *app) auditCommand() *cobra.Command {
	var in tools.OperatorAuditInput
	cmd := &cobra.Command{
		Use:   "audit [PATH]",
		Short: "Find known vulnerabilities in a project's dependencies, offline",
		Long: `Match the Python, npm, Go, Rust and Java dependencies in a folder or a file against the
advisories that "glovebox db" keeps. Besides text and json, --format takes sarif.`,
		Example: "  glovebox db update && glovebox audit\n  glovebox audit --path app --fail-on high --format sarif > audit.sarif",
		Args:    arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.Path = args[0]
			}
			a.strictWith(cmd, in.FailOn)
			return perform(cmd.Context(), a, tools.OperatorAudit, in, view[sca.Report]{
				Text: drawAudit, Formats: map[string]func(io.Writer, call.Meta, sca.Report) error{"sarif": writeAuditSARIF}})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.Path, "path", "", "the folder or file at `PATH` (default: the workspace)")
	f.StringVar(&in.DB, "db", "", "read <Ecosystem>/all.zip in `DIR`, in place")
	f.StringVar(&in.FailOn, "fail-on", "", "exit 1 on a finding of this `SEVERITY` or above, or of an unknown one; implies --strict")
	return cmd
}

func drawAudit(p *page, r sca.Report) {
	p.Line("Findings: %d. Packages: %d. Files: %d.", len(r.Findings), len(r.Packages), len(r.Files))
	for _, db := range r.Databases {
		p.Line("Advisories for %s: %d, to %s.", db.Ecosystem, db.Advisories, db.Date.Format(time.DateOnly))
	}
	// Each package once, where its gravest finding would stand.
	var titles []string
	groups := map[string][]sca.Finding{}
	for _, f := range r.Findings {
		title := fmt.Sprintf("%s %s  %s", f.Package, f.Version, fileLine(f.Path, f.Line))
		if groups[title] = append(groups[title], f); len(groups[title]) == 1 {
			titles = append(titles, title)
		}
	}
	for _, title := range titles {
		drawVulnerable(p, title, groups[title])
	}
	unpinned := slices.DeleteFunc(slices.Clone(r.Packages), func(d sca.Package) bool { return d.Version != "" })
	slices.SortStableFunc(unpinned, func(a, b sca.Package) int { return b.Advisories - a.Advisories })
	drawItems(p, "Not audited: version unknown", unpinned, func(d sca.Package) []string {
		return []string{d.Name + " " + d.Constraint, fileLine(d.Path, d.Line), fmt.Sprint("advisories for some version: ", d.Advisories)}
	})
	drawItems(p, "Not read", r.Skipped, func(s sca.Skipped) []string { return []string{s.Path, s.Reason} })
}

func drawVulnerable(p *page, title string, findings []sca.Finding) {
	var rows [][]string
	var doubts []string
	for _, f := range findings {
		mark := ""
		if f.Doubt != "" {
			if mark = "?"; !slices.Contains(doubts, f.Doubt) {
				doubts = append(doubts, f.Doubt)
			}
		}
		cve := ""
		if i := slices.IndexFunc(f.Aliases, func(id string) bool { return strings.HasPrefix(id, "CVE-") }); i >= 0 {
			cve = f.Aliases[i]
		}
		rows = append(rows, []string{f.Severity + mark, f.ID, cve, remedy(f), fmt.Sprintf("%.70s", f.Summary)})
	}
	p.Heading("%s", title)
	p.Table("  ", rows)
	for _, doubt := range doubts {
		p.Line("  ? %s", doubt)
	}
}

func remedy(f sca.Finding) string {
	if f.Fixed == "" {
		return cmp.Or(f.Kind, "no known fix")
	}
	return "fixed in " + f.Fixed
}

func fileLine(path string, line int) string {
	return strings.TrimSuffix(fmt.Sprint(path, ":", line), ":0")
}

func writeAuditSARIF(w io.Writer, meta call.Meta, r sca.Report) error {
	report := sarif.Report{Incomplete: meta.Status == call.Incomplete}
	for _, warning := range meta.Warnings {
		report.Warnings = append(report.Warnings, warning.Message)
	}
	for _, f := range r.Findings {
		severity := strings.Replace(f.Severity, sca.Unknown, "medium", 1) // SARIF's own default
		report.Rules = append(report.Rules, sarif.Rule{ID: f.ID, Title: cmp.Or(f.Summary, f.ID), Severity: severity, Score: f.Score,
			HelpURI: "https://osv.dev/vulnerability/" + url.PathEscape(f.ID)})
		message := fmt.Sprintf("%s %s has %s: %s. %s", f.Package, f.Version, strings.Join(append([]string{f.ID}, f.Aliases...), ", "), remedy(f), f.Doubt)
		report.Findings = append(report.Findings, sarif.Finding{
			Rule: f.ID, Severity: severity, Message: strings.TrimSpace(message), Place: sarif.Place{Path: f.Path, Line: f.Line},
			Fingerprint: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendln(nil, f.Path, f.Package, f.Version, f.ID)))})
	}
	return json.NewEncoder(w).Encode(report.Log())
}
