package caseview

import (
	_ "embed"
	"encoding/csv"
	"fmt"
	"html/template"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"glovebox/internal/cases"
	"glovebox/internal/escape"
	"glovebox/internal/stix"
)

// shown makes untrusted text fit to read: on one line, with no address that a click could follow.
func shown(column, text string) string {
	if column == "Value" {
		return escape.Line(escape.Defang(text))
	}
	if column == "To undo" { // a command, to be copied as it is
		return escape.Line(text)
	}
	return escape.Line(escape.DefangText(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' }), " / ")))
}

func writeMarkdown(w io.Writer, name string, r *cases.Report) error {
	literal := strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[.]", "[.]", "[", `\[`, "<", "&lt;", "&", "&amp;", "|", `\|`, "~", `\~`, "$", `\$`, "www.", "www[.]")
	// An underscore within a word is no emphasis, and a defanged dot before a bracket would be a link.
	text := func(column, s string) string {
		return strings.NewReplacer("](", `]\(`, " _", ` \_`, "_ ", `\_ `).Replace(literal.Replace(shown(column, s)))
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\nWritten %s. A number such as #12 is an entry of the audit log. To check that the log is whole:\n\n    glovebox log verify --head %s\n",
		strings.TrimSuffix("Case "+text("", name)+": "+text("", r.Title), ": "), moment(r.GeneratedAt), r.Head)
	for _, s := range sections(r) {
		if fmt.Fprintf(&b, "\n## %s\n\n", s.Title); len(s.Rows) == 0 {
			fmt.Fprintln(&b, s.Empty)
			continue
		}
		if s.Lead != "" {
			fmt.Fprintf(&b, "%s\n\n", s.Lead)
		}
		fmt.Fprintf(&b, "| %s | Entry |\n%s|\n", strings.Join(s.Columns, " | "), strings.Repeat("|---", len(s.Columns)+1))
		for _, row := range s.Rows {
			for i, cell := range row.Cells {
				fmt.Fprintf(&b, "| %s ", text(s.Columns[i], cell))
			}
			fmt.Fprintf(&b, "| #%d |\n", row.AuditID)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeCSV puts every section in one table, so that a spreadsheet can filter and sort it.
func writeCSV(w io.Writer, name string, r *cases.Report) error {
	records := [][]string{{"section", "audit_id", "time", "subject", "detail"}, {"case", "", moment(r.GeneratedAt), inert(name), inert(shown("", r.Title) + " (audit head " + r.Head + ")")}}
	for _, s := range sections(r) {
		subject := slices.IndexFunc(s.Columns, func(c string) bool {
			return slices.Contains([]string{"Story", "Claim", "Action", "Gap", "Finding", "Event", "SHA-256", "Value", "Technique"}, c)
		})
		for _, row := range s.Rows {
			var when string
			var details []string
			for i, cell := range row.Cells {
				if s.Columns[i] == "Time" {
					when = cell
				} else if i != subject && cell != "" {
					details = append(details, s.Columns[i]+": "+shown(s.Columns[i], cell))
				}
			}
			records = append(records, []string{s.Key, strconv.FormatInt(row.AuditID, 10), when, inert(shown(s.Columns[subject], row.Cells[subject])), inert(strings.Join(details, " | "))})
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// inert keeps a spreadsheet from taking a cell for a formula, also where it splits cells at
// semicolons, as many do.
func inert(cell string) string {
	pieces := strings.Split(cell, ";")
	for i, piece := range pieces {
		if start := strings.TrimLeft(piece, ` "`); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start)[0]) {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}

//go:embed page.html
var page string

func writeHTML(w io.Writer, name string, r *cases.Report) error {
	t, err := template.New("").Funcs(template.FuncMap{"shown": shown, "moment": moment}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		*cases.Report
		Name     string
		Sections []section
	}{r, name, sections(r)})
}

// writeSTIX makes an indicator only of what is suspect, since receivers act on those.
func writeSTIX(w io.Writer, name string, r *cases.Report) error {
	b := stix.New()
	cite := func(o *stix.Object, id int64) {
		o.References = append(o.References, stix.Reference{Source: "glovebox-audit-log", ID: strconv.FormatInt(id, 10)})
	}
	report := b.Add(&stix.Object{Type: "report", Name: strings.TrimSuffix(name+": "+r.Title, ": "), Published: b.Now,
		References: []stix.Reference{{Source: "glovebox-audit-head", ID: r.Head}}})
	for _, e := range r.Evidence {
		if b.File(path.Base(e.Name), e.Size, map[string]string{"SHA-256": e.SHA256, "MD5": e.MD5}); e.Suspect {
			cite(b.Indicator(stix.SHA256, e.SHA256, e.Assessment), e.AuditID)
		}
	}
	for _, i := range r.Indicators {
		if o := b.Address(i.Type, i.Value); o != nil && i.Suspect {
			cite(b.Indicator(o.Type+":value", i.Value, i.Source), i.AuditID)
		}
	}
	for _, t := range r.Attack {
		cite(b.Technique(t.ID, t.ID), t.AuditID)
	}
	note := func(l cases.Line, label string, authors ...string) {
		cite(b.Add(&stix.Object{Type: "note", Content: label + l.Text, Authors: authors, ObjectRefs: []string{report.ID}}), l.AuditID)
	}
	for _, story := range r.Stories {
		note(story, "Found: ")
	}
	for _, n := range r.Notes {
		note(n.Line, "Its author's claim: ", n.Author)
	}
	for _, a := range r.Actions {
		note(a.Line, "Action ("+a.Outcome+"): ", a.RequestedBy)
	}
	for _, gap := range r.NotSeen {
		note(gap, "Not seen: ")
	}
	b.Add(&stix.Object{Type: "note", Content: "Check the audit log with: glovebox log verify --head " + r.Head, ObjectRefs: []string{report.ID}})
	for _, o := range b.Objects[1:] {
		report.ObjectRefs = append(report.ObjectRefs, o.ID)
	}
	return b.Write(w)
}
