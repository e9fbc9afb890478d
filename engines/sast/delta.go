package sast

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"

	"glovebox/engines/sast/internal/model"
)

// delta scans what the changed files can affect, as it is and as it was, and keeps what is new.
// So a change in one file is blamed for a finding that it causes in another.
func (s *Scanner) delta(ctx context.Context, now *project, models *model.Set, o Options) (*Report, error) {
	before := &project{neighbours: now.neighbours}
	o.Focus = []string{}
	for _, u := range now.units {
		content, err := o.Baseline(u.path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var old *unit
		if err == nil && sha256.Sum256(content) == u.sum {
			old = u
		} else if err == nil {
			old, _ = s.unit(ctx, u.path, content) // if it could not be scanned then, all of it is new
		}
		if old != nil {
			before.units = append(before.units, old)
		}
		if old != u {
			o.Focus = append(o.Focus, u.path)
		}
	}
	report, err := now.analyse(ctx, models, o)
	if err != nil {
		return nil, err
	}
	known, err := before.analyse(ctx, models, o)
	if err != nil {
		return nil, err
	}
	isKnown := map[string]bool{}
	for _, f := range known.Findings {
		isKnown[f.Fingerprint] = true
	}
	count := len(report.Findings)
	report.Findings = slices.DeleteFunc(report.Findings, func(f Finding) bool { return isKnown[f.Fingerprint] })
	report.Unchanged = count - len(report.Findings)
	report.Skipped = append(report.Skipped, now.skipped...) // whether those changed is not known
	return report, nil
}
