package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/sast"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/sarif"
)

// AsSARIF returns the findings, the suppressed ones too, ready for a SARIF log.
func (s Scan) AsSARIF() sarif.Report {
	report := sarif.Report{Incomplete: len(s.Skipped) > 0}
	for _, r := range s.rules {
		report.Rules = append(report.Rules, sarif.Rule{
			ID: r.ID, Title: r.Title, Help: r.Fix, HelpURI: fmt.Sprintf("https://cwe.mitre.org/data/definitions/%d.html", r.CWE),
			Severity: r.CVSS31.Severity(), Score: r.CVSS31.Score, CWEs: []int{r.CWE},
		})
	}
	for _, f := range slices.Concat(s.Findings, s.Suppressed) {
		result := sarif.Finding{
			Rule: f.Rule, Severity: f.Severity, Message: f.Message + ". " + f.Fix, Fingerprint: f.Fingerprint, Suppression: f.Suppression,
			Place: sarif.Place{Path: f.Path, Line: f.Line, Snippet: f.Code},
		}
		for _, step := range f.Trace {
			result.Flow = append(result.Flow, sarif.Place{Path: step.Path, Line: step.Line, Snippet: step.Code, Note: step.Note})
		}
		report.Findings = append(report.Findings, result)
	}
	return report
}

var securityStandards = Resource{
	URI:         "mcp://rules/security-standards",
	Name:        "Security standards",
	Description: "The scanner's rules, each with its CWE, its place in the OWASP Top 10 and the CWE Top 25, its CVSS scores and its fix.",
	MIMEType:    "text/markdown",
	Sets:        []string{policy.Code},
	Read: func(context.Context, *call.Env) (string, error) {
		rules, err := sast.Rules()
		var b strings.Builder
		b.WriteString("# Security standards\n\nScores are for input from the network. Input from a program's own user or environment scores lower.\n\n" +
			"| Rule | CWE | OWASP Top 10 (2021) | CWE Top 25 (2024) | CVSS 3.1 | CVSS 4.0 | Fix |\n|---|---|---|---|---|---|---|\n")
		for _, r := range rules {
			rank := "none"
			if r.Top25 > 0 {
				rank = fmt.Sprint(r.Top25)
			}
			fmt.Fprintf(&b, "| `%s` | CWE-%d | %s | %s | %.1f `%s` | %.1f `%s` | %s |\n",
				r.ID, r.CWE, cmp.Or(r.OWASP, "none"), rank, r.CVSS31.Score, r.CVSS31.Vector, r.CVSS40.Score, r.CVSS40.Vector, r.Fix)
		}
		b.WriteString("\nCWE-95 is ranked under its parent, CWE-94.\n")
		return b.String(), err
	},
}
