package patch

import (
	"context"
	"path"
	"slices"
	"strings"

	"glovebox/engines/sast"
)

// noRegression counts each weakness by file, suppressed findings too, before and after.
func (v *review) noRegression(ctx context.Context) (Gate, error) {
	if len(v.changes) == 0 {
		return pass("no line changes"), nil
	}
	if v.new.Language == "" && path.Ext(v.Name) != ".properties" {
		return pass("the scanner does not read this kind of file"), nil
	}
	after, err := v.scan(ctx, v.Content)
	if err != nil {
		return Gate{}, err
	}
	var before sast.Report
	unseen := slices.IndexFunc(after.Skipped, v.isTarget)
	if len(after.Findings)+len(after.Suppressed) > 0 || unseen >= 0 {
		if before, err = v.scan(ctx, v.original); err != nil {
			return Gate{}, err
		}
	}
	f, found := v.regression(before, after)
	if found && f.Path != v.Name {
		if f, found, err = v.regressionElsewhere(ctx, after); err != nil {
			return Gate{}, err
		}
	}
	if found {
		return v.rejectFinding(f), nil
	}
	switch {
	case unseen < 0:
		return pass("no new weakness"), nil
	case slices.ContainsFunc(before.Skipped, v.isTarget):
		return Gate{Passed: true, Unchecked: true, Reason: "the file could not be scanned whole, before or after: " + after.Skipped[unseen].Reason}, nil
	}
	return reject(1, "the patched file cannot be scanned whole (%s); keep it plain, valid source", after.Skipped[unseen].Reason), nil
}

func (v *review) isTarget(s sast.Skipped) bool { return s.Path == v.Name }

// regressionElsewhere compares again with every file that has a finding in focus. A file that
// only the patched text calls was not seen before, though its weakness may have been there.
func (v *review) regressionElsewhere(ctx context.Context, seen sast.Report) (sast.Finding, bool, error) {
	var others []string
	for _, f := range slices.Concat(seen.Findings, seen.Suppressed) {
		others = append(others, f.Path)
	}
	before, err := v.scan(ctx, v.original, others...)
	if err != nil {
		return sast.Finding{}, false, err
	}
	after, err := v.scan(ctx, v.Content, others...)
	f, found := v.regression(before, after)
	return f, found, err
}

func (v *review) scan(ctx context.Context, content []byte, others ...string) (sast.Report, error) {
	o := v.Scan
	o.Under, o.Focus, o.Overlay = "", append([]string{v.Name}, others...), map[string][]byte{v.Name: content}
	r, err := v.Scanner.Scan(ctx, v.Project, o)
	if err != nil {
		return sast.Report{}, err
	}
	return *r, nil
}

// regression returns the finding that is most likely the added one.
func (v *review) regression(before, after sast.Report) (sast.Finding, bool) {
	type kind struct {
		cwe  int
		path string
	}
	surplus, known := map[kind]int{}, map[string]bool{}
	for _, f := range slices.Concat(before.Findings, before.Suppressed) {
		surplus[kind{f.CWE, f.Path}]--
		known[f.Fingerprint] = true
	}
	findings := slices.Concat(after.Findings, after.Suppressed)
	for _, f := range findings {
		surplus[kind{f.CWE, f.Path}]++
	}
	if findings = slices.DeleteFunc(findings, func(f sast.Finding) bool { return surplus[kind{f.CWE, f.Path}] <= 0 }); len(findings) == 0 {
		return sast.Finding{}, false
	}
	return findings[max(slices.IndexFunc(findings, func(f sast.Finding) bool { return !known[f.Fingerprint] }), 0)], true
}

// rejectFinding points at the changed line on the way to the sink, which may be in another file.
func (v *review) rejectFinding(f sast.Finding) Gate {
	line := f.Line
	if f.Path != v.Name {
		line = v.changes[0].New + 1
		for _, step := range f.Trace {
			if step.Path == v.Name && v.touches(step.Line) {
				line = step.Line
			}
		}
	}
	suppressed := ""
	if f.Suppression != "" {
		suppressed = ", which no suppression excuses"
	}
	return reject(line, "the patch adds a CWE-%d weakness at %s:%d%s. %s. %s", f.CWE, f.Path, f.Line, suppressed, strings.TrimSuffix(f.Message, "."), f.Fix)
}
