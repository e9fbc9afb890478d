package rules

import (
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

// The kinds of evidence.
const (
	kindAPI   = "api"
	kindText  = "text"
	kindTrait = "trait"
)

// Observed is what is known of one file, with the first evidence for each thing.
type Observed map[key]report.Evidence

type key struct{ kind, name string }

// API records a call. A Windows name also counts without its A or W.
func (o Observed) API(name string, offset int64) {
	e := report.Evidence{Kind: kindAPI, Value: name, Offset: offset}
	o.add(name, e)
	if strings.HasSuffix(name, "A") || strings.HasSuffix(name, "W") {
		o.add(name[:len(name)-1], e)
	}
}

// Trait records a fact about the structure.
func (o Observed) Trait(name string, offset int64) {
	o.add(name, report.Evidence{Kind: kindTrait, Value: name, Offset: offset})
}

// Phrase records where the pass found a phrase.
func (o Observed) Phrase(phrase string, e report.Evidence) { o.add(phrase, e) }

// Text records the phrases in a text that the pass did not see.
func (o Observed) Text(phrases []string, text string, offset int64) {
	lower := strings.ToLower(text)
	for _, phrase := range phrases {
		if strings.Contains(lower, strings.ToLower(phrase)) {
			o.add(phrase, report.Evidence{Kind: kindText, Value: text, Offset: offset})
		}
	}
}

func (o Observed) add(name string, e report.Evidence) {
	if _, seen := o[key{e.Kind, name}]; !seen {
		o[key{e.Kind, name}] = e
	}
}

// Phrases lists the texts that rules ask for.
func Phrases(rules []Rule) (phrases []string) {
	for _, r := range rules {
		for _, n := range r.all() {
			phrases = append(phrases, n.Text...)
		}
	}
	slices.Sort(phrases)
	return slices.Compact(phrases)
}

// Match returns the capabilities of a file of this format, the most severe first.
func Match(rules []Rule, format string, seen Observed) (found []report.Capability) {
	if len(seen) == 0 {
		return nil
	}
	for _, r := range rules {
		if len(r.Formats) > 0 && !slices.Contains(r.Formats, format) {
			continue
		}
		if evidence, ok := r.match(seen); ok {
			found = append(found, report.Capability{Name: r.Name, Rule: r.ID, Attack: r.Attack, Severity: r.Severity, Evidence: evidence})
		}
	}
	slices.SortStableFunc(found, func(a, b report.Capability) int {
		return slices.Index(severities, b.Severity) - slices.Index(severities, a.Severity)
	})
	return found
}

func (r Rule) match(seen Observed) (evidence []report.Evidence, ok bool) {
	for _, n := range r.Needs {
		met := n.met(seen)
		if met == nil {
			return nil, false
		}
		evidence = append(evidence, met...)
	}
	return evidence, r.Unless == nil || r.Unless.met(seen) == nil
}

// met returns just enough evidence for n, or nil.
func (n Need) met(seen Observed) (evidence []report.Evidence) {
	for i, names := range [][]string{n.API, n.Text, n.Trait} {
		for _, name := range names {
			if e, ok := seen[key{[]string{kindAPI, kindText, kindTrait}[i], name}]; ok {
				if evidence = append(evidence, e); len(evidence) >= n.Count {
					return evidence
				}
			}
		}
	}
	return nil
}
