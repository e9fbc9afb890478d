package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"glovebox/engines/assess/report"
	"glovebox/internal/assessments"
	"glovebox/internal/assessview"
	"glovebox/internal/escape"
	"glovebox/internal/tools"
)

// drawAssessment is meant to be read every day: what is new comes in full, and the rest in a line each.
func drawAssessment(p *page, out tools.Assessment) {
	if out.Process != nil {
		drawProcess(p, out.Process)
		return
	}
	r := out.Report
	p.Line("%s, assessed %s (run %s)", assessview.Subject(r.Host, r.Root), r.FinishedAt.Format(time.RFC3339), r.RunID)
	p.Line("%s", assessview.Headline(r))
	for _, s := range r.Stories {
		p.Heading("%s: %s", strings.ToUpper(string(s.Severity)), escape.DefangText(s.Text))
	}
	var brief, resolved, suppressed, drift [][]string
	for _, f := range r.Findings {
		if f.New && f.Severity.Rank() >= report.Medium.Rank() {
			drawFinding(p, f)
		} else {
			brief = append(brief, findingRow(f))
		}
	}
	for _, f := range r.Resolved {
		resolved = append(resolved, findingRow(f))
	}
	for _, f := range r.Suppressed {
		suppressed = append(suppressed, append(findingRow(f), "until "+f.SuppressedUntil.Format(time.DateOnly)+": "+f.SuppressedFor))
	}
	for _, d := range r.Drift {
		drift = append(drift, []string{d.Change, d.Kind, escape.DefangText(strings.TrimSpace(d.Key + " " + d.After))})
	}
	drawSection(p, "Known or minor", brief)
	drawSection(p, "Drift since the baseline", drift)
	drawSection(p, "Went away", resolved)
	drawSection(p, "Suppressed", suppressed)
}

func drawSection(p *page, title string, rows [][]string) {
	const most = 40
	if len(rows) == 0 {
		return
	}
	p.Heading("%s", title)
	if p.Table("  ", rows[:min(len(rows), most)]); len(rows) > most {
		p.Line("  and %d more: see --format json or html", len(rows)-most)
	}
}

func drawFinding(p *page, f report.Finding) {
	p.Heading("[%s] %s (%s, %s, %s)", f.Severity, f.Summary, f.Check, f.Attack, f.Fingerprint)
	var rows [][]string
	for _, row := range [][]string{{"where", assessview.Place(f)}, {"evidence", escape.DefangText(f.Evidence)}, {"triage", escape.DefangText(f.Triage)}, {"next", f.NextStep}} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	p.Table("  ", rows)
}

func findingRow(f report.Finding) []string {
	return []string{string(f.Severity), f.Fingerprint, f.Summary + ": " + cmp.Or(assessview.Place(f), escape.DefangText(fmt.Sprintf("%.80s", f.Evidence)))}
}

func drawProcess(p *page, proc *report.Process) {
	p.Line("Process %d (%s), user %s, started %s", proc.PID, proc.Name, proc.User, proc.Started.Format(time.RFC3339))
	executable := proc.Executable
	if proc.Deleted {
		executable += " (deleted)"
	}
	var rows [][]string
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows, label = append(rows, []string{label, escape.DefangText(value)}), ""
			}
		}
	}
	relatives := func(all []report.Relative) (lines []string) {
		for _, r := range all {
			lines = append(lines, fmt.Sprintf("%d %.120s", r.PID, cmp.Or(r.CommandLine, r.Name)))
		}
		return lines
	}
	add("command", proc.CommandLine)
	add("executable", executable)
	add("package", proc.Package)
	add("triage", proc.Triage, proc.Ref)
	add("directory", proc.Directory)
	add("cpu", fmt.Sprintf("%.0f%% of a core over its life (%.1f s)", proc.CPUPercent, proc.CPUSeconds))
	add("unit", proc.Unit)
	add("container", proc.Container)
	add("ancestry", relatives(proc.Ancestry)...)
	add("children", relatives(proc.Children)...)
	add("listening", proc.Listening...)
	add("peers", proc.Peers...)
	add("files", proc.Files...)
	p.Table("  ", rows)
}

func drawFleet(p *page, fleet tools.Fleet) {
	rows := [][]string{{"HOST", "LAST RUN", "STATE", "NEW", "GRAVEST", "FINDINGS", "DRIFT"}}
	for _, h := range fleet.Hosts {
		rows = append(rows, []string{assessview.Subject(h.Host, h.Root), assessview.Moment(h.FinishedAt), fleetState(h),
			strconv.Itoa(h.New), string(h.Gravest), strconv.Itoa(h.Findings), strconv.Itoa(h.Drift)})
	}
	p.Table("", rows)
	for _, h := range fleet.Hosts {
		var grave [][]string
		for _, f := range h.NewFindings {
			if f.Severity.Rank() >= report.Medium.Rank() {
				grave = append(grave, findingRow(f))
			}
		}
		drawSection(p, "New on "+h.Host, grave)
	}
}

func fleetState(h assessments.Summary) string {
	if h.Quiet {
		return "QUIET"
	}
	return h.State
}

func drawChecks(p *page, list checkList) {
	var rows [][]string
	for i, c := range list.Checks {
		if c.Live {
			c.Title += " (live host only)"
		}
		rows = append(rows, []string{strconv.Itoa(i + 1), c.Name, c.Title})
	}
	p.Table("", rows)
}
