package patch

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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
	before, after, err := v.scanBoth(ctx, []string{v.Name})
	if err != nil {
		return Gate{}, err
	}
	f, found := v.regression(before, after)
	if found && f.Path != v.Name {
		// A file that only the patched text calls was not seen before, though its weakness may have been there.
		focus := []string{v.Name}
		for _, f := range slices.Concat(after.Findings, after.Suppressed) {
			focus = append(focus, f.Path)
		}
		if before, after, err = v.scanBoth(ctx, focus); err != nil {
			return Gate{}, err
		}
		f, found = v.regression(before, after)
	}
	if found {
		return v.rejectFinding(f), nil
	}
	unseen := slices.IndexFunc(after.Skipped, v.isTarget)
	switch {
	case unseen < 0:
		return pass("no new weakness"), nil
	case slices.ContainsFunc(before.Skipped, v.isTarget):
		return Gate{Passed: true, Unchecked: true, Reason: "the file could not be scanned whole, before or after: " + after.Skipped[unseen].Reason}, nil
	}
	return reject(1, "the patched file cannot be scanned whole (%s); keep it plain, valid source", after.Skipped[unseen].Reason), nil
}

func (v *review) isTarget(s sast.Skipped) bool { return s.Path == v.Name }

// scanBoth scans the project without the patch and with it, side by side, since one analysis uses one core.
func (v *review) scanBoth(ctx context.Context, focus []string) (before, after *sast.Report, err error) {
	scans, ctx := errgroup.WithContext(ctx)
	start := func(report **sast.Report, content []byte) {
		o := v.Scan
		o.Under, o.Focus, o.Overlay = "", focus, map[string][]byte{v.Name: content}
		scans.Go(func() (err error) {
			*report, err = v.Scanner.Scan(ctx, v.Project, o)
			return err
		})
	}
	start(&before, v.original)
	start(&after, v.Content)
	err = scans.Wait()
	return before, after, err
}

// regression returns the finding that is most likely the added one.
func (v *review) regression(before, after *sast.Report) (sast.Finding, bool) {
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
