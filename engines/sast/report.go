package sast

import "slices"

// Report is the outcome of a scan. Paths start at the top of the scanned file system.
type Report struct {
	FilesScanned int
	Unchanged    int       // findings left out because the baseline has them
	Findings     []Finding // the most severe first, then by place
	Suppressed   []Finding // those that a comment in the source sets aside
	Skipped      []Skipped
	SyntaxErrors []Step // the first of each file that has one; the rest of it was scanned
	Rules        []Rule // all that were applied
}

// Rank orders severities from "info", which is 0. Anything else is -1.
func Rank(severity string) int {
	return slices.Index([]string{"info", "low", "medium", "high", "critical"}, severity)
}

// Skipped is a file that was not seen, or not all of it.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Finding is one weakness. Path and Line are those of the sink.
type Finding struct {
	Rule     string `json:"rule"`
	CWE      int    `json:"cwe"`
	Severity string `json:"severity" enum:"info,low,medium,high,critical"`
	CVSS     CVSS   `json:"cvss,omitzero" help:"Absent from Semgrep's findings."`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Message  string `json:"message"`
	Fix      string `json:"fix"`
	Code     string `json:"code" help:"The line, with secrets masked."`
	Trace    []Step `json:"trace" help:"From the source to the sink."`
	// Fingerprint is unique in a report, and survives moved lines and changed spacing.
	Fingerprint string `json:"fingerprint"`
	Suppression string `json:"suppression,omitempty" help:"The reason that the suppressing comment gives."`
}

// CVSS is a base score with its vector.
type CVSS struct {
	Version string  `json:"version"`
	Vector  string  `json:"vector"`
	Score   float64 `json:"score"`
}

// Severity is the band that the score is in.
func (c CVSS) Severity() string {
	switch {
	case c.Score >= 9:
		return "critical"
	case c.Score >= 7:
		return "high"
	case c.Score >= 4:
		return "medium"
	case c.Score > 0:
		return "low"
	}
	return "info"
}

// Step is one place on the way of a value.
type Step struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Note string `json:"note"`
	Code string `json:"code"`
}

// Rename changes every path in the report. Fingerprints stay as they are.
func (r *Report) Rename(shown func(path string) string) {
	steps := func(list []Step) {
		for i := range list {
			list[i].Path = shown(list[i].Path)
		}
	}
	for _, list := range [][]Finding{r.Findings, r.Suppressed} {
		for i := range list {
			list[i].Path = shown(list[i].Path)
			steps(list[i].Trace)
		}
	}
	for i := range r.Skipped {
		r.Skipped[i].Path = shown(r.Skipped[i].Path)
	}
	steps(r.SyntaxErrors)
}
