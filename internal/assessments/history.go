// Package assessments remembers assessments: runs, baselines, suppressions, and when each
// finding was first seen.
//
// Everything is kept by root, which is "" for the live host and otherwise an image's real path.
package assessments

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/internal/hint"
	"glovebox/internal/store"
)

// The pruning rule: of each root's runs, these many are always kept, and more up to a
// number while they are younger than keepFor.
const (
	keepLeast = 10
	keepMost  = 400
	keepFor   = 90 * 24 * time.Hour
)

// Latest stands for the newest run.
const Latest = "latest"

// ErrNoRun marks a run that is not stored.
var ErrNoRun = errors.New("no such assessment is stored")

// History is the assessments in one database.
type History struct{ DB *sql.DB }

// Baseline returns root's accepted state, or nil.
func (h History) Baseline(ctx context.Context, root string) (b *report.Baseline, err error) {
	var doc []byte
	err = h.DB.QueryRowContext(ctx, "SELECT baseline FROM assess_baselines WHERE root = ?", root).Scan(&doc)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(doc, &b)
	}
	return b, err
}

// Accept makes r's state the baseline, for the checks that r ran.
func (h History) Accept(ctx context.Context, r *assess.Result) (*report.Baseline, error) {
	earlier, err := h.Baseline(ctx, r.Root)
	if err != nil {
		return nil, err
	}
	b := r.Baseline(earlier)
	doc, err := json.Marshal(b)
	if err == nil {
		_, err = h.DB.ExecContext(ctx, "INSERT OR REPLACE INTO assess_baselines (root, baseline) VALUES (?, ?)", r.Root, doc)
	}
	return b, err
}

// Record completes r from the history, and stores it.
func (h History) Record(ctx context.Context, r *assess.Result) error {
	r.RunID = r.FinishedAt.Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:4])
	if last, err := h.Run(ctx, Latest, &r.Root); err == nil {
		r.Resolve(last.Findings)
	} else if !errors.Is(err, ErrNoRun) {
		return err
	}
	return store.Tx(ctx, h.DB, func(tx *sql.Tx) error {
		if err := annotate(ctx, tx, r); err != nil {
			return err
		}
		doc, docErr := json.Marshal(r.Report)
		facts, factsErr := json.Marshal(r.Facts)
		if err := errors.Join(docErr, factsErr); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO assess_runs (id, root, finished_at, report, facts) VALUES (?, ?, ?, ?, ?)",
			r.RunID, r.Root, r.FinishedAt.Unix(), doc, facts); err != nil {
			return err
		}
		return prune(ctx, tx, r.Root, r.FinishedAt.Add(-keepFor))
	})
}

// annotate dates each finding, and sets the suppressed ones apart.
func annotate(ctx context.Context, tx *sql.Tx, r *assess.Result) error {
	now, all := r.FinishedAt.Unix(), r.Findings
	r.Findings = nil
	for _, f := range all {
		var first, until int64
		if err := tx.QueryRowContext(ctx, `INSERT INTO assess_seen (root, fingerprint, first_seen, last_seen) VALUES (?1, ?2, ?3, ?3)
			ON CONFLICT DO UPDATE SET last_seen = ?3 RETURNING first_seen`, r.Root, f.Fingerprint, now).Scan(&first); err != nil {
			return err
		}
		f.FirstSeen = time.Unix(first, 0).UTC()
		switch err := tx.QueryRowContext(ctx, "SELECT reason, expires_at FROM assess_suppressions WHERE fingerprint = ? AND expires_at > ?",
			f.Fingerprint, now).Scan(&f.SuppressedFor, &until); {
		case errors.Is(err, sql.ErrNoRows):
			r.Findings = append(r.Findings, f)
		case err != nil:
			return err
		default:
			f.SuppressedUntil = time.Unix(until, 0).UTC()
			r.Suppressed = append(r.Suppressed, f)
		}
	}
	r.Stories = Told(r.Stories, r.Findings)
	return nil
}

// Told returns the stories that have one of these findings.
func Told(stories []report.Story, findings []report.Finding) []report.Story {
	return slices.DeleteFunc(slices.Clone(stories), func(s report.Story) bool {
		return !slices.ContainsFunc(findings, func(f report.Finding) bool { return slices.Contains(s.Findings, f.Fingerprint) })
	})
}

func prune(ctx context.Context, tx *sql.Tx, root string, cutoff time.Time) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM assess_runs WHERE id IN (
		SELECT id FROM (SELECT id, finished_at, row_number() OVER (ORDER BY rowid DESC) AS age FROM assess_runs WHERE root = ?)
		WHERE age > ? OR age > ? AND finished_at < ?)`, root, keepMost, keepLeast, cutoff.Unix())
	if err == nil {
		_, err = tx.ExecContext(ctx, "DELETE FROM assess_seen WHERE root = ? AND last_seen < ?", root, cutoff.Unix())
	}
	return err
}

// Run returns a stored run by its id, or the [Latest]. If root is not nil, only its runs count.
func (h History) Run(ctx context.Context, id string, root *string) (*assess.Result, error) {
	var doc, facts []byte
	err := h.DB.QueryRowContext(ctx, "SELECT report, facts FROM assess_runs WHERE ?1 IN (id, ?2) AND root = coalesce(?3, root) ORDER BY rowid DESC LIMIT 1",
		id, Latest, root).Scan(&doc, &facts)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, hint.Errorf("run an assessment first; to read another user's runs, set results_dir in [assess]", "%w: %.60q", ErrNoRun, id)
	}
	if err != nil {
		return nil, err
	}
	var r assess.Result
	return &r, errors.Join(json.Unmarshal(doc, &r.Report), json.Unmarshal(facts, &r.Facts))
}

// Roots lists where a finding was seen.
func (h History) Roots(ctx context.Context, fingerprint string) ([]string, error) {
	return store.Rows(ctx, h.DB, func(rows *sql.Rows, root *string) error { return rows.Scan(root) },
		"SELECT root FROM assess_seen WHERE fingerprint = ? ORDER BY last_seen DESC", fingerprint)
}

// Suppress sets a finding apart until a time. One that has passed ends a suppression.
func (h History) Suppress(ctx context.Context, fingerprint, reason string, until time.Time) error {
	roots, err := h.Roots(ctx, fingerprint)
	if err == nil && len(roots) == 0 {
		err = hint.Errorf("`glovebox assess show` lists the findings", "no finding has had the fingerprint %.40q", fingerprint)
	}
	if err == nil {
		_, err = h.DB.ExecContext(ctx, "INSERT OR REPLACE INTO assess_suppressions (fingerprint, reason, expires_at) VALUES (?, ?, ?)", fingerprint, reason, until.Unix())
	}
	return err
}
