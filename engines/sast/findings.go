package sast

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"glovebox/engines/sast/internal/flow"
	"glovebox/engines/sast/internal/lexical"
	"glovebox/engines/sast/internal/model"
)

// reporter turns what the analyses found into a report.
type reporter struct {
	Report
	models  *model.Set
	version string
	units   map[string]*unit
	scanned []*unit
	drafts  []draft
	lines   map[string][]string
	secrets map[string][]lexical.Secret // by path
	used    []string                    // secrets that a call was given, wherever they are written
}

// draft is a finding that still lacks its excerpts and its fingerprint.
type draft struct {
	Finding
	functions string // those of its source and its sink
}

func newReporter(models *model.Set, units []*unit, version string) *reporter {
	r := &reporter{models: models, version: version, units: map[string]*unit{}, lines: map[string][]string{}, secrets: map[string][]lexical.Secret{}}
	for _, u := range units {
		r.units[u.path], r.secrets[u.path] = u, slices.Clip(u.facts.Secrets)
	}
	r.Rules = rulesOf(models)
	return r
}

// addFile adds the findings that need no data flow.
func (r *reporter) addFile(u *unit) {
	r.scanned = append(r.scanned, u)
	if u.errorLine > 0 {
		r.SyntaxErrors = append(r.SyntaxErrors, Step{Path: u.path, Line: u.errorLine})
	}
	for _, s := range u.facts.Secrets {
		r.add(r.models.Rule("hardcoded-secret"), 0, u.path, s.Line, s.What, "")
	}
	for _, c := range u.facts.Calls {
		for _, p := range r.models.Library(string(u.language)).Patterns {
			if p.Call.Matches(c.Function) && p.Arguments.Allows(c.Arguments) {
				r.add(p.Rule, 0, u.path, c.Line, c.Function[strings.LastIndex(c.Function, ".")+1:], "")
			}
		}
	}
}

func (r *reporter) add(rule *model.Rule, origin model.Marks, path string, line int, what, functions string) *Finding {
	cvss := score(rule, r.version, origin)
	r.drafts = append(r.drafts, draft{Finding{
		Rule: rule.ID, CWE: rule.CWE, Severity: cvss.Severity(), CVSS: cvss, Path: path, Line: line,
		Message: rule.Title + ": " + what, Fix: rule.Fix, Trace: []Step{{Path: path, Line: line, Note: what}},
	}, functions})
	return &r.drafts[len(r.drafts)-1].Finding
}

func (r *reporter) addFlows(result flow.Result) {
	for _, path := range slices.Sorted(maps.Keys(result.Unfinished)) {
		r.Skipped = append(r.Skipped, Skipped{path, result.Unfinished[path]})
	}
	for _, f := range result.Findings {
		sink := f.Sink
		if f.Secret != "" {
			if slices.ContainsFunc(r.secrets[sink.Path], func(s lexical.Secret) bool { return s.Value == f.Secret || s.Line == sink.Line }) {
				continue // it is reported where it is written
			}
			r.used, r.secrets[sink.Path] = append(r.used, f.Secret), append(r.secrets[sink.Path], lexical.Secret{Line: sink.Line, Value: f.Secret})
		}
		if len(f.Trace) == 0 {
			r.add(f.Rule, 0, sink.Path, sink.Line, sink.Name, sink.Function)
			continue
		}
		source := f.Trace[0]
		found := r.add(f.Rule, f.Origin, sink.Path, sink.Line, fmt.Sprintf("input from %s %s %s", source.Name, sink.Verb, sink.Name), source.Function+" "+sink.Function)
		found.Trace = nil
		for _, s := range append(f.Trace, sink) {
			found.Trace = append(found.Trace, Step{Path: s.Path, Line: s.Line, Note: "input " + s.Verb + " " + cmp.Or(s.Name, "a function")})
		}
	}
}

func (r *reporter) finish() *Report {
	slices.SortStableFunc(r.drafts, func(a, b draft) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Trace[0].Path, b.Trace[0].Path), cmp.Compare(a.Trace[0].Line, b.Trace[0].Line))
	})
	r.drafts = slices.CompactFunc(r.drafts, func(a, b draft) bool {
		return a.Path == b.Path && a.Line == b.Line && a.Rule == b.Rule && a.Trace[0].Path == b.Trace[0].Path && a.Trace[0].Line == b.Trace[0].Line
	})
	repeats := map[string]int{}
	for _, d := range r.drafts {
		d.Code = r.excerpt(d.Path, d.Line)
		for i, s := range d.Trace {
			d.Trace[i].Code = r.excerpt(s.Path, s.Line)
		}
		identity := strings.Join([]string{d.Rule, d.Path, d.functions, withoutSpace(d.Code), d.Trace[0].Path, withoutSpace(d.Trace[0].Code)}, "\x00")
		repeats[identity]++
		d.Fingerprint = fmt.Sprintf("%.16x", sha256.Sum256([]byte(identity+strconv.Itoa(repeats[identity]))))
		if r.suppress(&d.Finding) {
			r.Suppressed = append(r.Suppressed, d.Finding)
		} else {
			r.Findings = append(r.Findings, d.Finding)
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(Rank(b.Severity), Rank(a.Severity)) })
	slices.SortStableFunc(r.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
	report := r.Report
	report.FilesScanned = len(r.scanned)
	return &report
}

// withoutSpace also drops a suppressing comment, which must not change a fingerprint.
func withoutSpace(code string) string {
	if before, _, found := strings.Cut(code, lexical.Marker); found {
		code = strings.TrimRight(before, "#/* \t")
	}
	return strings.Join(strings.Fields(code), "")
}

const masked = "[masked]"

var literals = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\"'`].*") })

// excerpt returns a line with its secrets masked.
func (r *reporter) excerpt(path string, line int) string {
	if r.lines[path] == nil {
		r.lines[path] = strings.Split(r.units[path].source, "\n")
	}
	if line < 1 || line > len(r.lines[path]) {
		return ""
	}
	code := strings.TrimSpace(r.lines[path][line-1])
	mask := func(secret string) bool {
		found := strings.Contains(code, secret)
		code = strings.ReplaceAll(code, secret, masked)
		return found
	}
	for _, s := range r.secrets[path] {
		if !mask(s.Value) && s.Line == line && !strings.Contains(code, masked) { // it is spelled with escapes, or goes on
			code = literals().ReplaceAllString(code, masked)
		}
	}
	for _, secret := range r.used {
		if len(secret) >= 4 { // a shorter one would shred other lines
			mask(secret)
		}
	}
	return fmt.Sprintf("%.240s", code)
}

// suppress applies a comment on the finding's line. Its first words may name rules or CWEs,
// and the rest is the reason, without which it does not count.
func (r *reporter) suppress(f *Finding) bool {
	for _, s := range r.units[f.Path].facts.Suppressions {
		if s.Line != f.Line {
			continue
		}
		words, limited, applies := strings.Fields(strings.NewReplacer(",", ", ", "[", " ", "]", " ").Replace(s.Text)), false, false
		for ; len(words) > 0; words = words[1:] {
			word := strings.ToLower(strings.Trim(words[0], ",:"))
			if word != f.Rule && r.models.Rule(word) == nil && !strings.HasPrefix(word, "cwe-") && strings.Trim(word, "-") != "" {
				break
			}
			limited = limited || strings.Trim(word, "-") != ""
			applies = applies || word == f.Rule || word == "cwe-"+strconv.Itoa(f.CWE)
		}
		switch {
		case limited && !applies:
		case len(words) == 0:
			f.Message += " (the " + lexical.Marker + " comment gives no reason, so it does not count)"
		default:
			f.Suppression = fmt.Sprintf("%.240s", strings.Join(words, " "))
			return true
		}
	}
	return false
}
