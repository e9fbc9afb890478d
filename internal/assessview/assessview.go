// Package assessview words an assessment, and draws it as one HTML page that loads nothing.
package assessview

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"glovebox/engines/assess/report"
	"glovebox/internal/assessments"
	"glovebox/internal/call"
	"glovebox/internal/escape"
)

//go:embed page.html
var page string

// Report writes the page of one assessment.
func Report(w io.Writer, meta call.Meta, r *report.Report) error {
	return render(w, "report", struct {
		call.Meta
		*report.Report
		Tactics []tactic
	}{meta, r, byTactic(r.Findings)})
}

// Fleet writes the page of many hosts.
func Fleet(w io.Writer, meta call.Meta, hosts []assessments.Summary) error {
	return render(w, "fleet", struct {
		call.Meta
		Hosts []assessments.Summary
	}{meta, hosts})
}

func render(w io.Writer, name string, data any) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"text": escape.DefangText, "subject": Subject, "headline": Headline, "place": Place, "moment": Moment,
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.ExecuteTemplate(w, name, data)
}

// Subject names what was assessed.
func Subject(host, root string) string {
	if root == "" {
		return host
	}
	return fmt.Sprintf("%s (the image at %s)", host, root)
}

// Headline counts the findings and the checks. It never says clean.
func Headline(r *report.Report) string {
	s, notApplicable := assessments.Summarise(r), 0
	for _, c := range r.Checks {
		if c.State == report.NotApplicable {
			notApplicable++
		}
	}
	findings := fmt.Sprintf("Findings: %d, of which %d are new since the baseline of %s.", s.Findings, s.New, Moment(r.BaselineAt))
	if r.BaselineAt.IsZero() {
		findings = fmt.Sprintf("Findings: %d. There is no baseline yet, so changes are not seen: `glovebox assess accept` records one.", s.Findings)
	}
	return fmt.Sprintf("%s Checks: %d whole, %d partial, %d not applicable.", findings, len(r.Checks)-len(s.Unseen)-notApplicable, len(s.Unseen), notApplicable)
}

// Place says where a finding is.
func Place(f report.Finding) string {
	place := f.Path
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	if f.PID > 0 {
		place += fmt.Sprintf(" (PID %d)", f.PID)
	}
	return strings.TrimSpace(place)
}

// Moment writes a time that may be unknown.
func Moment(t time.Time) string {
	if t.IsZero() {
		return "time unknown"
	}
	return t.UTC().Format(time.RFC3339)
}

// tactic is one column of the ATT&CK view.
type tactic struct {
	Name       string
	Techniques []technique

	covers string
}

type technique struct {
	ID    string
	First report.Finding // the gravest
	Count int
}

// byTactic puts each technique under the one tactic that it most often serves on a Linux host.
func byTactic(findings []report.Finding) []tactic {
	all := []tactic{
		{Name: "Initial access", covers: "T1078 T1190"},
		{Name: "Execution", covers: "T1059 T1610"},
		{Name: "Persistence", covers: "T1037 T1053 T1098 T1136 T1505 T1542 T1543 T1546 T1547 T1554 T1574"},
		{Name: "Privilege escalation", covers: "T1548 T1611"},
		{Name: "Stealth", covers: "T1014 T1027 T1036 T1055 T1070 T1140 T1564 T1620"},
		{Name: "Defense impairment", covers: "T1222 T1553 T1685 T1686 T1690"},
		{Name: "Credential access", covers: "T1003 T1040 T1110 T1556"},
		{Name: "Lateral movement", covers: "T1021"},
		{Name: "Command and control", covers: "T1071 T1090 T1105 T1205 T1571 T1572"},
		{Name: "Impact", covers: "T1496 T1565"},
		{Name: "Other"},
	}
	for _, f := range findings {
		parent, _, _ := strings.Cut(f.Attack, ".")
		t := &all[slices.IndexFunc(all, func(t tactic) bool { return t.covers == "" || slices.Contains(strings.Fields(t.covers), parent) })]
		if i := slices.IndexFunc(t.Techniques, func(known technique) bool { return known.ID == f.Attack }); i >= 0 {
			t.Techniques[i].Count++
		} else {
			t.Techniques = append(t.Techniques, technique{f.Attack, f, 1})
		}
	}
	return all
}
