package triageview

import (
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/escape"
)

// Table is a list with a title.
type Table struct {
	Title string
	Rows  [][]string
}

// Document lists what a mail, a document or a shortcut says and does. Lists may be empty.
func Document(f *report.File) []Table {
	return []Table{{"Mail", mail(f.Mail)}, {"Received, the last server first", received(f.Mail)}, {"Shortcut", shortcut(f.Shortcut)},
		{"Macros", macros(f.Macros)}, {"Actions", actions(f.Actions)}, {"Links", links(f.Links)}}
}

// fields is a table of labels and values that leaves out the empty ones.
type fields [][]string

func (f *fields) add(label, value, note string) {
	if *f == nil {
		*f = fields{{"FIELD", "VALUE"}}
	}
	if value != "" {
		*f = append(*f, []string{label, join("  ", escape.DefangText(Clip(value, 300)), note)})
	}
}

func mail(m *report.Mail) (rows fields) {
	if m == nil {
		return nil
	}
	differs := map[string]string{}
	for _, what := range m.Disagreements {
		differs[what] = "(another domain than From)"
	}
	rows.add("Subject", m.Subject, "")
	rows.add("Date", m.Date, "")
	rows.add("From", mailboxes(m.From), either(differs[report.FromNameDiffers]+differs[report.SecondFromDiffers] != "", "(more than one domain)", ""))
	rows.add("Reply-To", mailboxes(m.ReplyTo), differs[report.ReplyToDiffers])
	rows.add("Return-Path", m.ReturnPath, differs[report.ReturnPathDiffers])
	rows.add("To", mailboxes(m.To), "")
	for _, v := range m.Authentication {
		rows.add(strings.ToUpper(v.Method), join(" ", v.Result, either(v.Domain != "", "for "+v.Domain, ""), either(v.By != "", "according to "+v.By, "")), "")
	}
	rows.add("Body", strings.Join(strings.Fields(m.Body), " "), "")
	return rows
}

func mailboxes(all []report.Mailbox) string {
	return join(", ", each(all, func(b report.Mailbox) string {
		return join(" ", b.Name, either(b.Address != "", "<"+b.Address+">", ""))
	})...)
}

func received(m *report.Mail) [][]string {
	if m == nil {
		return nil
	}
	rows := [][]string{{"FROM", "ADDRESS", "BY", "TIME"}}
	for _, h := range m.Received {
		rows = append(rows, []string{escape.Defang(h.From), escape.Defang(h.Address), escape.Defang(h.By), h.Time})
	}
	return rows
}

func shortcut(s *report.Shortcut) (rows fields) {
	if s == nil {
		return nil
	}
	rows.add("Target", s.Target, either(s.Minimized, "(minimized)", ""))
	rows.add("Arguments", s.Arguments, "")
	rows.add("Directory", s.Directory, "")
	rows.add("Icon", s.Icon, "")
	rows.add("Description", s.Description, "")
	rows.add("Made on", s.Machine, "")
	return rows
}

func macros(all []report.Macro) [][]string {
	rows := [][]string{{"MODULE", "RUNS UNASKED", "SOURCE"}}
	for _, m := range all {
		rows = append(rows, []string{m.Module, join(", ", m.AutoRun...), excerpt(m.Source)})
	}
	return rows
}

func actions(all []report.Action) [][]string {
	rows := [][]string{{"KIND", "ON OPENING", "DETAIL"}}
	for _, a := range all {
		rows = append(rows, []string{a.Kind, either(a.Automatic, "yes", "no"), excerpt(a.Detail)})
	}
	return rows
}

func excerpt(code string) string {
	return escape.DefangText(Clip(strings.Join(strings.Fields(code), " "), 160))
}

func links(all []report.Link) [][]string {
	rows := [][]string{{"KIND", "SHOWN AS", "LEADS TO"}}
	for _, l := range all {
		notes := join(", ", either(l.Misleading, "not the site shown", ""), either(l.Wrapped != "", "unwrapped", ""))
		rows = append(rows, []string{l.Kind, escape.DefangText(Clip(l.Text, 50)), join("  ", escape.Defang(l.Target), either(notes != "", "("+notes+")", ""))})
	}
	return rows
}
