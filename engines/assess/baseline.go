package assess

import (
	"cmp"
	"slices"

	"glovebox/engines/assess/report"
)

// Baseline returns the state that r found, laid over an earlier baseline: a check that r did
// not run keeps what it had. earlier may be nil.
func (r *Result) Baseline(earlier *report.Baseline) *report.Baseline {
	b := &report.Baseline{At: r.FinishedAt, Facts: r.Facts, Findings: slices.Concat(r.Findings, r.Suppressed)}
	for _, c := range r.Checks {
		if c.State.Whole() || c.State == report.Partial {
			b.Checks = append(b.Checks, c.Name)
		}
	}
	if earlier == nil {
		return b
	}
	taken := slices.Clone(b.Checks)
	b.Checks = append(b.Checks, slices.DeleteFunc(slices.Clone(earlier.Checks), func(name string) bool { return slices.Contains(taken, name) })...)
	b.Facts = slices.Concat(b.Facts, slices.DeleteFunc(slices.Clone(earlier.Facts), func(f report.Fact) bool { return slices.Contains(taken, f.Check) }))
	b.Findings = append(b.Findings, slices.DeleteFunc(slices.Clone(earlier.Findings), func(f report.Finding) bool { return slices.Contains(taken, f.Check) })...)
	return b
}

// Resolve adds to the report those of the earlier findings that are gone. A finding whose
// check did not see everything this time is not known to be.
func (r *Result) Resolve(earlier []report.Finding) {
	present := map[string]bool{}
	for _, f := range slices.Concat(r.Findings, r.Suppressed, r.Resolved) {
		present[f.Fingerprint] = true
	}
	for _, f := range earlier {
		if !present[f.Fingerprint] && r.whole(f.Check) {
			f.New = false
			r.Resolved = append(r.Resolved, f)
		}
	}
}

func (r *Result) whole(check string) bool {
	return slices.ContainsFunc(r.Checks, func(c report.Check) bool { return c.Name == check && c.State.Whole() })
}

// compare marks what is new since b, and lists the drift.
func (r *Result) compare(b *report.Baseline) {
	known := map[string]report.Severity{}
	if b != nil {
		for _, f := range b.Findings {
			known[f.Fingerprint] = f.Severity
		}
		r.BaselineAt, r.Drift = b.At, r.drift(b)
		r.Resolve(b.Findings)
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.New = f.Severity.Rank() > known[f.Fingerprint].Rank() // unknown, or graver than it was
	}
}

func (r *Result) drift(b *report.Baseline) (changes []report.Change) {
	type id struct{ check, kind, key string }
	before := map[id]string{}
	for _, f := range b.Facts {
		before[id{f.Check, f.Kind, f.Key}] = f.Value
	}
	for _, f := range r.Facts {
		value, was := before[id{f.Check, f.Kind, f.Key}]
		delete(before, id{f.Check, f.Kind, f.Key})
		if !was && slices.Contains(b.Checks, f.Check) {
			changes = append(changes, report.Change{Change: "added", Kind: f.Kind, Key: f.Key, After: f.Value})
		} else if was && value != f.Value {
			changes = append(changes, report.Change{Change: "changed", Kind: f.Kind, Key: f.Key, Before: value, After: f.Value})
		}
	}
	for gone, value := range before {
		if r.whole(gone.check) && gone.kind != "login_source" { // those only age out of the logs
			changes = append(changes, report.Change{Change: "removed", Kind: gone.kind, Key: gone.key, Before: value})
		}
	}
	slices.SortFunc(changes, func(a, b report.Change) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key)) })
	return changes
}
