// Package sarif writes findings as SARIF 2.1.0, in the form that GitHub code scanning takes.
package sarif

import (
	"fmt"
	"net/url"
	"strings"

	"glovebox/internal/version"
)

// Report is what a tool found.
type Report struct {
	Rules    []Rule
	Findings []Finding
	// Incomplete is set when something was not seen. Warnings say what.
	Incomplete bool
	Warnings   []string
}

// Rule is a kind of finding. Of rules that share an ID, the first counts.
type Rule struct {
	ID, Title, Help, HelpURI string
	Severity                 string  // info, low, medium, high or critical
	Score                    float64 // CVSS; 0 if there is none
	CWEs                     []int
}

// Finding is one result.
type Finding struct {
	Rule, Severity, Message string
	Place                   Place
	Flow                    []Place // from the source to the sink
	Fingerprint             string
	Suppression             string // the reason given in the source, if it is suppressed there
}

// Place is a line of a file. Path has slashes; Line is 0 for the whole file.
type Place struct {
	Path          string
	Line          int
	Snippet, Note string
}

// Log returns the document, ready to be encoded as JSON.
func (r Report) Log() *Log {
	one := run{
		Tool:        tool{driver{Name: "Glovebox", Version: version.Number, Rules: []descriptor{}}},
		Invocations: []invocation{{ExecutionSuccessful: !r.Incomplete}},
		Results:     []result{},
	}
	for _, w := range r.Warnings {
		one.Invocations[0].Notifications = append(one.Invocations[0].Notifications, notification{"warning", plain(w)})
	}
	index := map[string]int{}
	add := func(rule Rule) int {
		if _, ok := index[rule.ID]; !ok {
			index[rule.ID] = len(index)
			one.Tool.Driver.Rules = append(one.Tool.Driver.Rules, rule.descriptor())
		}
		return index[rule.ID]
	}
	for _, rule := range r.Rules {
		add(rule)
	}
	for _, f := range r.Findings {
		one.Results = append(one.Results, f.result(add(Rule{ID: f.Rule, Title: f.Rule, Severity: f.Severity})))
	}
	return &Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{one}}
}

func (r Rule) descriptor() descriptor {
	if r.Help == "" {
		r.Help = r.Title
	}
	d := descriptor{
		ID: r.ID, Short: message{r.Title}, Full: message{r.Title}, Help: message{r.Help}, HelpURI: r.HelpURI,
		Default: configuration{level(r.Severity)}, Properties: properties{Tags: []string{"security"}},
	}
	if r.Score > 0 {
		d.Properties.SecuritySeverity = fmt.Sprintf("%.1f", r.Score)
	}
	for _, cwe := range r.CWEs {
		d.Properties.Tags = append(d.Properties.Tags, fmt.Sprintf("external/cwe/cwe-%03d", cwe))
	}
	return d
}

func (f Finding) result(ruleIndex int) result {
	r := result{RuleID: f.Rule, RuleIndex: ruleIndex, Level: level(f.Severity), Message: plain(f.Message), Locations: []location{f.Place.location()}}
	if f.Fingerprint != "" {
		r.Fingerprints = map[string]string{"glovebox/v1": f.Fingerprint}
	}
	if f.Suppression != "" {
		r.Suppressions = []suppression{{"inSource", f.Suppression}}
	}
	if len(f.Flow) > 0 {
		var thread threadFlow
		for _, p := range f.Flow {
			thread.Locations = append(thread.Locations, flowLocation{p.location()})
		}
		r.CodeFlows = []codeFlow{{[]threadFlow{thread}}}
	}
	return r
}

func (p Place) location() location {
	uri := url.URL{Path: p.Path}
	if strings.HasPrefix(p.Path, "/") {
		uri.Scheme = "file"
	}
	return location{physical{artifact{uri.String()}, region{max(p.Line, 1), message{p.Snippet}}}, plain(p.Note)}
}

// plain keeps quoted text from becoming a link, which "[text](target)" is in a SARIF message.
func plain(text string) message { return message{strings.ReplaceAll(text, "](", `\](`)} }

func level(severity string) string {
	switch severity {
	case "critical", "high":
		return "error"
	case "medium":
		return "warning"
	}
	return "note"
}
