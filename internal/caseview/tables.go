// Package caseview writes a case's report as Markdown, CSV, HTML or STIX.
package caseview

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"time"

	"glovebox/internal/cases"
)

// Write writes the report of the named case in a format: markdown, csv, html or stix.
func Write(w io.Writer, format, name string, r *cases.Report) error {
	writers := map[string]func(io.Writer, string, *cases.Report) error{"csv": writeCSV, "html": writeHTML, "stix": writeSTIX}
	if write := writers[format]; write != nil {
		return write(w, name, r)
	}
	return writeMarkdown(w, name, r)
}

// section is one table. Markdown, CSV and HTML show the same ones.
type section struct {
	Key, Title string
	Lead       string // under the title
	Empty      string // stands for no rows; without it, the section is left out then
	Columns    []string
	Rows       []row
}

type row struct {
	Cells   []string // untrusted
	Tone    string   // a class of the page's style sheet
	AuditID int64
}

func (s *section) add(id int64, tone string, cells ...string) {
	s.Rows = append(s.Rows, row{cells, tone, id})
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func sections(r *cases.Report) (all []section) {
	for _, s := range []section{stories(r), notes(r), findings(r), notSeen(r), actions(r), timeline(r), evidence(r), custody(r), indicators(r), attack(r)} {
		if len(s.Rows) > 0 || s.Empty != "" {
			all = append(all, s)
		}
	}
	return all
}

func stories(r *cases.Report) section {
	s := section{Key: "story", Title: "What happened", Columns: []string{"Story"}}
	for _, story := range r.Stories {
		s.add(story.AuditID, "high", story.Text)
	}
	return s
}

func notes(r *cases.Report) section {
	s := section{Key: "note", Title: "Notes", Lead: "These are their authors' claims. They are not evidence.", Columns: []string{"Time", "Author", "Claim"}}
	for _, n := range r.Notes {
		s.add(n.AuditID, "claim", moment(n.Time), n.Author, n.Text)
	}
	return s
}

func actions(r *cases.Report) section {
	s := section{Key: "action", Title: "Actions", Empty: "Nothing was changed.", Columns: []string{"Time", "Action", "Asked by", "Approved by", "Outcome", "To undo"}}
	hash := regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{52}\b`) // the evidence has it whole
	for _, a := range r.Actions {
		if a.Text = hash.ReplaceAllString(a.Text, "${1}…"); a.UndoneIn != 0 {
			a.Outcome += fmt.Sprintf("; undone in #%d", a.UndoneIn)
		}
		s.add(a.AuditID, "", moment(a.Time), a.Text, a.RequestedBy, cmp.Or(a.ApprovedBy, "-"), a.Outcome, a.Undo)
	}
	return s
}

func notSeen(r *cases.Report) section {
	s := section{Key: "not_seen", Title: "What was not seen", Columns: []string{"Gap"},
		Empty: "No call reported a gap. What nobody examined is not listed."}
	for _, gap := range r.NotSeen {
		s.add(gap.AuditID, "medium", gap.Text)
	}
	return s
}

func findings(r *cases.Report) section {
	s := section{Key: "finding", Title: "Findings", Columns: []string{"Severity", "Finding", "Place", "Evidence", "Since then"}}
	for _, f := range r.Findings {
		since := ""
		if f.GoneIn != 0 {
			since = fmt.Sprintf("gone in #%d", f.GoneIn)
		}
		s.add(f.AuditID, f.Severity, f.Severity, f.Text, f.Place, f.Evidence, since)
	}
	return s
}

func timeline(r *cases.Report) section {
	s := section{Key: "timeline", Title: "Timeline", Lead: "A host's times are as its files and logs give them, and an intruder can set those.",
		Columns: []string{"Time", "Side", "Who", "Event"}}
	for _, e := range r.Timeline {
		s.add(e.AuditID, e.Side, moment(e.Time), e.Side, e.Actor, e.Text)
	}
	return s
}

func evidence(r *cases.Report) section {
	s := section{Key: "evidence", Title: "Evidence", Columns: []string{"File", "SHA-256", "Bytes", "Triage"}}
	for _, e := range r.Evidence {
		size := ""
		if e.Size > 0 {
			size = strconv.FormatInt(e.Size, 10)
		}
		s.add(e.AuditID, toneOf(e.Suspect), e.Name, e.SHA256, size, e.Assessment)
	}
	return s
}

func custody(r *cases.Report) section {
	s := section{Key: "custody", Title: "Chain of custody", Columns: []string{"File", "Time", "Who", "Event"}}
	for _, e := range r.Evidence {
		for _, link := range e.Custody {
			s.add(link.AuditID, "", fmt.Sprintf("%.12s %s", e.SHA256, e.Name), moment(link.Time), link.Actor, link.Text)
		}
	}
	return s
}

func indicators(r *cases.Report) section {
	s := section{Key: "indicator", Title: "Indicators", Lead: "A suspect one comes from something that was flagged, and may still be harmless by itself.",
		Columns: []string{"Type", "Value", "Standing", "Source"}}
	for _, i := range r.Indicators {
		standing := "observed"
		if i.Suspect {
			standing = "suspect"
		}
		s.add(i.AuditID, toneOf(i.Suspect), i.Type, i.Value, standing, i.Source)
	}
	return s
}

func attack(r *cases.Report) section {
	s := section{Key: "attack", Title: "ATT&CK", Columns: []string{"Technique", "Signs", "First sign"}}
	for _, t := range r.Attack {
		s.add(t.AuditID, "", t.ID, strconv.Itoa(t.Signs), t.Text)
	}
	return s
}

func toneOf(suspect bool) string {
	if suspect {
		return "high"
	}
	return ""
}
