package cases

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"

	assessment "glovebox/engines/assess/report"
	"glovebox/engines/detonate/analysis"
	"glovebox/engines/sast"
	"glovebox/engines/sigma"
	triage "glovebox/engines/triage/report"
	"glovebox/internal/assessview"
)

// mostOfOneCall bounds what one result adds to any list of a report.
const mostOfOneCall = 200

// some returns the start of a result's list, which has the gravest first.
func some[T any](b *builder, s *step, what string, all []T) []T {
	if len(all) > mostOfOneCall {
		b.unseen(s.ID, "This report has %d of the %d %s of entry %d; its stored result has them all.", mostOfOneCall, len(all), what, s.ID)
	}
	return all[:min(len(all), mostOfOneCall)]
}

// learn takes what a finished call found into the report, and words the call. It returns ""
// for a tool that it has no words for.
func (b *builder) learn(s *step) string {
	if s.body == nil {
		return ""
	}
	switch s.Tool {
	case "mcp_assess_host":
		return b.assessed(s)
	case "mcp_triage_binary":
		return b.triaged(s)
	case "mcp_submit_dynamic_sandbox":
		return b.detonated(s)
	case "mcp_hunt_logs":
		return b.hunted(s)
	case "mcp_scan_vulnerabilities":
		return b.scanned(s)
	case "mcp_terminate_process":
		if ended := result[struct{ Terminated []int }](s).Terminated; len(ended) > 0 {
			return "Ended the processes " + strings.Trim(fmt.Sprint(ended), "[]")
		}
	case "mcp_run_diagnostic_tool":
		in := argumentsOf[struct {
			Tool   string `json:"tool_name"`
			Target string `json:"target_file"`
		}](s)
		if sum, isRef := strings.CutPrefix(in.Target, "sha256:"); isRef {
			in.Target = cmp.Or(b.handled(s, sum, "", "Read by %s in the sandbox", in.Tool).Name, in.Target)
		}
		return fmt.Sprintf("Ran %s on %s, in the sandbox", in.Tool, in.Target)
	}
	return b.stored(s)
}

func argumentsOf[T any](s *step) (value T) {
	_ = json.Unmarshal(s.Arguments, &value) // those that were too long are only a hash
	return value
}

func (b *builder) assessed(s *step) string {
	r := result[struct {
		assessment.Report
		Process *assessment.Process
	}](s)
	if p := r.Process; p != nil {
		b.handled(s, strings.TrimPrefix(p.Ref, "sha256:"), p.Executable, "Seen running as PID %d", p.PID)
		return fmt.Sprintf("Looked into process %d: %s", p.PID, p.CommandLine)
	}
	for _, story := range r.Stories {
		if b.first("story "+story.Text, 0) {
			b.Stories = append(b.Stories, Line{s.ID, story.Text})
		}
	}
	for _, f := range some(b, s, "findings", r.Findings) {
		b.finding(s, r.Host, f)
	}
	for _, f := range r.Resolved {
		if place, known := b.places["finding "+r.Host+f.Fingerprint]; known {
			b.Findings[place].GoneIn = s.ID
		}
	}
	return fmt.Sprintf("Assessed %s. Findings: %d. Gone since the last run: %d", assessview.Subject(r.Host, r.Root), len(r.Findings), len(r.Resolved))
}

func (b *builder) finding(s *step, host string, f assessment.Finding) {
	key := "finding " + host + f.Fingerprint
	if !b.first(key, len(b.Findings)) {
		b.Findings[b.places[key]].GoneIn = 0
		return
	}
	b.Findings = append(b.Findings, Finding{Line: Line{s.ID, f.Summary}, Severity: string(f.Severity), Place: assessview.Place(f), Evidence: f.Evidence})
	b.technique(s, f.Attack, f.Summary)
	if !f.Time.IsZero() {
		b.Timeline = append(b.Timeline, Event{Line{s.ID, f.Summary + ": " + assessview.Place(f)}, f.Time, "host", host})
	}
	suspect := f.Severity.Rank() >= assessment.High.Rank()
	for _, peer := range f.Peers {
		b.indicator(addressOf(s, peer, f.Summary, suspect))
	}
	if sum := strings.TrimPrefix(f.Ref, "sha256:"); b.first(fmt.Sprint("flagged ", s.ID, sum), 0) {
		program := append(f.Starts, f.Path)[0]
		e := b.handled(s, sum, program, "Flagged on %s, at %s", host, program)
		e.Suspect = e.Suspect || suspect
	}
}

// addressOf reads a host name, an address, or one with a port.
func addressOf(s *step, text, source string, suspect bool) Indicator {
	if endpoint, err := netip.ParseAddrPort(text); err == nil {
		text = endpoint.Addr().String()
	}
	kind := triage.Domain
	if address, err := netip.ParsePrefix(strings.Split(text, "/")[0] + "/0"); err == nil && address.Addr().Is4() {
		kind = triage.IPv4
	} else if err == nil {
		kind = triage.IPv6
	}
	return Indicator{s.ID, kind, text, source, suspect}
}

func (b *builder) triaged(s *step) string {
	r := result[struct {
		triage.Tree
		Files []struct {
			Path, Ref  string
			Size       int64
			Assessment triage.Assessment
		}
	}](s)
	if r.Ref == "" {
		for _, f := range some(b, s, "files", r.Files) {
			b.file(s, &triage.File{Path: f.Path, Ref: f.Ref, Size: f.Size, Assessment: f.Assessment}, "Triaged")
		}
		return fmt.Sprintf("Triaged %d files", len(r.Files))
	}
	e := b.file(s, &r.File, "Triaged")
	for _, child := range some(b, s, "children", r.Children) {
		b.file(s, &child.File, "Found inside "+child.Parent+", and triaged")
	}
	return fmt.Sprintf("Triaged %s: %s", e.Name, r.Assessment.Level)
}

func (b *builder) file(s *step, f *triage.File, how string) *Evidence {
	e := b.handled(s, strings.TrimPrefix(f.Ref, "sha256:"), f.Path, "%s", how)
	e.MD5, e.Size, e.Suspect = cmp.Or(f.Hashes.MD5, e.MD5), f.Size, e.Suspect || f.Assessment.Level == triage.Suspicious
	e.Assessment = strings.TrimSuffix(fmt.Sprintf("%s: %s", f.Assessment.Level, strings.Join(f.Assessment.Reasons, "; ")), ": ")
	for _, i := range some(b, s, "indicators", f.IOCs) {
		b.indicator(Indicator{s.ID, i.Type, i.Value, fmt.Sprintf("At %s in %s", i.OffsetHex, e.Name), e.Suspect})
	}
	for _, c := range f.Capabilities {
		if e.Suspect {
			b.technique(s, c.Attack, e.Name+" has the means for: "+c.Name)
		}
	}
	return e
}

func (b *builder) detonated(s *step) string {
	r := result[struct {
		Server, SHA256 string
		analysis.Result
	}](s)
	text := fmt.Sprintf("Detonation task %s on %s: %s", strings.Join(r.TaskIDs, ", "), r.Server, r.State)
	if r.Score != nil {
		text += fmt.Sprintf(", with the score %.1f %s", *r.Score, strings.Join(r.Families, " "))
	}
	for _, task := range r.Tasks {
		r.SHA256 = cmp.Or(r.SHA256, task.SHA256)
	}
	b.handled(s, r.SHA256, "", "%s", text)
	for _, i := range some(b, s, "indicators", r.IOCs) {
		b.indicator(Indicator{s.ID, i.Type, i.Value, "Detonation: " + i.Source, r.Score != nil && *r.Score >= 5})
	}
	for _, signature := range r.Signatures {
		for _, id := range signature.Attack {
			b.technique(s, id, "In detonation: "+signature.Description)
		}
	}
	return strings.TrimSpace(text)
}

func (b *builder) hunted(s *step) string {
	r := result[struct {
		Count   int `json:"match_count"`
		Matches []sigma.Match
	}](s)
	for _, m := range some(b, s, "matches", r.Matches) {
		if m.Author != "" {
			m.Rule += ", by " + m.Author
		}
		text := fmt.Sprintf("%s:%d matches %s: %.300s", m.Path, m.Line, m.Rule, m.Text)
		if !b.first("match "+text, 0) {
			continue
		}
		if m.Time.IsZero() {
			b.Findings = append(b.Findings, Finding{Line: Line{s.ID, "A line with no time matches " + m.Rule}, Severity: m.Level, Place: fmt.Sprint(m.Path, ":", m.Line), Evidence: m.Text})
		} else {
			b.Timeline = append(b.Timeline, Event{Line{s.ID, text}, m.Time, "host", "log"})
		}
		for _, tag := range m.Tags {
			if id, ok := strings.CutPrefix(tag, "attack.t1"); ok {
				b.technique(s, "T1"+id, m.Rule)
			}
		}
	}
	return fmt.Sprintf("Searched the logs. Matches: %d", r.Count)
}

func (b *builder) scanned(s *step) string {
	findings := result[struct{ Findings []sast.Finding }](s).Findings
	for _, f := range some(b, s, "findings", findings) {
		if b.first("weakness "+f.Fingerprint, 0) {
			b.Findings = append(b.Findings, Finding{Line: Line{s.ID, fmt.Sprintf("CWE-%d: %s", f.CWE, f.Message)}, Severity: f.Severity, Place: fmt.Sprint(f.Path, ":", f.Line), Evidence: f.Code})
		}
	}
	return fmt.Sprintf("Scanned source code. Findings: %d", len(findings))
}

// stored follows a file into the vault and out of it.
func (b *builder) stored(s *step) string {
	r := result[struct {
		Ref, SHA256, Path string
		Size              int64
		Original          string `json:"original_path"`
		Entry             string `json:"quarantine_path"`
		Undone            bool
	}](s)
	sum, name := cmp.Or(r.SHA256, strings.TrimPrefix(r.Ref, "sha256:")), cmp.Or(r.Original, r.Path)
	verb := map[string]string{"mcp_quarantine_artifact": "Moved", "delete_file": "Moved", "upload_evidence": "Uploaded"}[s.Tool]
	switch {
	case s.Tool == "mcp_restore_quarantined_file":
		b.handled(s, sum, name, "Restored to %s", name)
	case r.Entry != "" && !r.Undone:
		e := b.handled(s, sum, name, "%s into the vault, as %s", cmp.Or(verb, "Copied"), r.Entry)
		e.Size, e.Suspect = cmp.Or(r.Size, e.Size), e.Suspect || s.Tool == "mcp_quarantine_artifact"
	}
	if r.Undone {
		return "Switched the entry in " + name + " on again"
	}
	words := map[string]string{"upload_evidence": "Uploaded ", "mcp_collect_evidence": "Collected ", "mcp_quarantine_artifact": "Quarantined ",
		"mcp_restore_quarantined_file": "Restored ", "mcp_disable_persistence": "Switched off an entry in "}[s.Tool]
	if words == "" {
		return ""
	}
	return words + name
}
