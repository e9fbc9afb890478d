// Package reduce boils a CAPE or Cuckoo report down to its findings, as it streams by.
//
// The two share most keys, so one reader serves both. Every key is optional.
package reduce

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/detonate/internal/pull"
)

// most bounds each list of one report.
const most = 2000

// Report is one task's findings, and how far they can be relied on.
type Report struct {
	analysis.Findings
	// Refusal is the server's reason for sending no report.
	Refusal string
	// Failure says why there is nothing to go by.
	Failure string
	Errors  []string // the server's own, about the run
	NotSeen []analysis.Gap
}

type reducer struct {
	Report
	in   *pull.Reader
	task string

	verdict    string
	sawProcess bool
	techniques map[string][]string // by signature
	indicators map[string]int      // places in IOCs, by value
	perSource  map[string]int      // indicators
	cut        []string            // the lists that were too long
}

// Read reduces the report of a task. What it read before an error is kept, with a gap.
func Read(report io.Reader, task string) Report {
	r := &reducer{in: pull.NewReader(report), task: task, techniques: map[string][]string{}, indicators: map[string]int{}, perSource: map[string]int{}}
	for key := range r.in.Object() {
		r.section(key)
	}
	r.addTechniques()
	r.judge()
	return r.Report
}

func (r *reducer) section(key string) {
	switch key {
	case "error_value":
		r.Refusal = r.in.Text()
	case "malscore":
		r.score()
	case "malstatus":
		r.verdict = r.in.Text()
	case "info":
		r.under("score", r.score)
	case "debug":
		r.under("errors", r.runErrors)
	case "detections", "malfamily":
		r.families()
	case "signatures":
		r.each(r.signature)
	case "ttps":
		r.each(r.signatureTechniques)
	case "network":
		r.network()
	case "behavior":
		r.behaviour()
	case "dropped":
		r.each(func() { r.file(false) })
	case "CAPE":
		r.extracted()
	case "metadata":
		r.under("cfgextr", func() { r.each(r.cuckooConfig) })
	}
}

// judge keeps a run that saw nothing from passing for a run that found nothing.
func (r *reducer) judge() {
	found := len(r.Families)+len(r.Signatures)+len(r.IOCs)+len(r.Config)+len(r.Dropped) > 0 || r.Score != nil && *r.Score > 0
	switch err := r.in.Err(); {
	case err != nil && r.in.Offset() == 0:
		r.Failure = "its report is empty"
	case err != nil && !found:
		r.Failure = fmt.Sprintf("its report cannot be read (%v)", err)
	case err != nil:
		r.gap("report_partial", "its report cannot be read past byte %d (%v); have the server process the task again", r.in.Offset(), err)
	case strings.EqualFold(r.verdict, "failed") && !found:
		r.Failure = "the server marks its analysis as failed"
	case strings.EqualFold(r.verdict, "failed"):
		r.gap("analysis_failed", "the server marks its analysis as failed, so these findings are only a part; see the task on the server")
	case !r.sawProcess && !found:
		r.Failure = "its report shows no process and no finding, so the sample probably never ran"
	case !r.sawProcess && len(r.Signatures) == 0:
		r.gap("no_behaviour", "its report shows no process, so the sample may never have run; check that the server has a guest for this kind of file")
	case r.Score == nil:
		r.gap("no_score", "its report has no score; go by the signatures")
	}
	for _, list := range r.cut {
		r.gap("list_cut", "its report has more than %d %s; the rest are on the server", most, list)
	}
	if r.Failure != "" || r.Score != nil && *r.Score <= 0 && (len(r.NotSeen) > 0 || !r.sawProcess) {
		r.Score = nil
	}
}

func (r *reducer) gap(code, format string, args ...any) {
	r.NotSeen = append(r.NotSeen, analysis.Gap{Code: code, Message: fmt.Sprintf(format, args...)})
}

func (r *reducer) score() {
	if v, ok := r.in.Number(); ok && (r.Score == nil || v > *r.Score) {
		r.Score = &v
	}
}

func (r *reducer) runErrors() {
	const enough = 10
	for range r.in.Array() {
		if text := r.in.Text(); text != "" && len(r.Errors) < enough {
			r.Errors = append(r.Errors, text)
		}
	}
}

// families reads a name, a list of names, or a list of objects that each have one.
func (r *reducer) families() {
	for range r.in.Each() {
		if r.in.Kind() == '{' {
			r.under("family", func() { r.family(r.in.Text()) })
		} else {
			r.family(r.in.Text())
		}
	}
}

func (r *reducer) family(name string) {
	known := func(f string) bool { return strings.EqualFold(f, name) }
	if name != "" && r.room("families", len(r.Families)) && !slices.ContainsFunc(r.Families, known) {
		r.Families = append(r.Families, name)
	}
}

// room reports whether a list of this length may grow, and remembers a no.
func (r *reducer) room(list string, length int) bool {
	if length >= most && !slices.Contains(r.cut, list) {
		r.cut = append(r.cut, list)
	}
	return length < most
}

// under calls read before the value of one key of an object.
func (r *reducer) under(want string, read func()) {
	for key := range r.in.Object() {
		if key == want {
			read()
		}
	}
}

// each calls read before each item of an array.
func (r *reducer) each(read func()) {
	for range r.in.Array() {
		read()
	}
}
