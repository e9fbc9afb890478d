package assessments

import (
	"cmp"
	"slices"
	"time"

	"glovebox/engines/assess/report"
)

// Summary is one run in brief: what an alert carries, and a row of the morning view.
type Summary struct {
	Host       string    `json:"host"`
	Root       string    `json:"root,omitempty"`
	RunID      string    `json:"run_id,omitempty"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	State      string    `json:"state"` // complete, incomplete, failed or missing
	Quiet      bool      `json:"quiet,omitempty"`
	Error      string    `json:"error,omitempty"`

	Findings    int              `json:"finding_count"`
	New         int              `json:"new_count"`
	Drift       int              `json:"drift_count"`
	Gravest     report.Severity  `json:"gravest_new,omitempty"`
	NewFindings []report.Finding `json:"new_findings"` // the gravest hundred
	Unseen      []string         `json:"partial_checks"`
}

// Summarise returns r in brief.
func Summarise(r *report.Report) Summary {
	const most = 100
	s := Summary{Host: r.Host, Root: r.Root, RunID: r.RunID, FinishedAt: r.FinishedAt, State: "complete", Findings: len(r.Findings), Drift: len(r.Drift)}
	for _, f := range r.Findings {
		if !f.New {
			continue
		}
		if s.New++; s.New <= most {
			s.NewFindings = append(s.NewFindings, f)
		}
		if f.Severity.Rank() > s.Gravest.Rank() {
			s.Gravest = f.Severity
		}
	}
	for _, c := range r.Checks {
		if !c.State.Whole() && c.State != report.NotApplicable {
			s.State, s.Unseen = "incomplete", append(s.Unseen, c.Name)
		}
	}
	return s
}

// Merge returns each host's newest report in brief, those that need a look first. A host is
// quiet if that report is from before since, or if it is expected and has none.
func Merge(reports []*report.Report, expected []string, since time.Time) (hosts []Summary) {
	slices.SortStableFunc(reports, func(a, b *report.Report) int { return b.FinishedAt.Compare(a.FinishedAt) })
	for _, r := range reports {
		if !slices.ContainsFunc(hosts, func(s Summary) bool { return s.Host == r.Host && s.Root == r.Root }) {
			s := Summarise(r)
			s.Quiet = r.FinishedAt.Before(since)
			hosts = append(hosts, s)
		}
	}
	for _, name := range expected {
		if !slices.ContainsFunc(hosts, func(s Summary) bool { return s.Host == name }) {
			hosts = append(hosts, Summary{Host: name, State: "missing", Quiet: true})
		}
	}
	urgency := func(s Summary) int {
		if s.Quiet { // silence may be the intruder's doing
			return max(s.Gravest.Rank(), report.High.Rank())
		}
		return s.Gravest.Rank()
	}
	slices.SortFunc(hosts, func(a, b Summary) int { return cmp.Or(urgency(b)-urgency(a), cmp.Compare(a.Host, b.Host)) })
	return hosts
}
