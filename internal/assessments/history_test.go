package assessments

import (
	"testing"
	"time"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/internal/store"
)

func TestPruningAndFirstSeen(t *testing.T) {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for root, c := range map[string]struct {
		runs  int
		apart time.Duration
		kept  int
	}{"/hourly": {keepMost + 5, time.Hour, keepMost}, "/daily": {100, 24 * time.Hour, 91}, "/rare": {15, 80 * 24 * time.Hour, keepLeast}} {
		var r *assess.Result
		for i := range c.runs {
			r = &assess.Result{Report: report.Report{Root: root, FinishedAt: start.Add(time.Duration(i) * c.apart), Findings: []report.Finding{{Fingerprint: "f"}}}}
			if err := (History{db}).Record(t.Context(), r); err != nil {
				t.Fatal(err)
			}
		}
		var kept int
		if err := db.QueryRow("SELECT count(*) FROM assess_runs WHERE root = ?", root).Scan(&kept); err != nil || kept != c.kept || !r.Findings[0].FirstSeen.Equal(start) {
			t.Errorf("%s: kept %d, want %d; first seen %v; %v", root, kept, c.kept, r.Findings[0].FirstSeen, err)
		}
	}
}
