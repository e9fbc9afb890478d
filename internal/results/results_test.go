package results

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/internal/store"
)

func TestPruneSparesCasesAndTheNewest(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	db, err := store.Open(ctx, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	old, body := now.Add(-keepFor-time.Hour), []byte(strings.Repeat("x", 100))
	steps := []struct {
		room int
		want []int64
	}{{1000, []int64{2, 3, 4, 5}}, {250, []int64{2, 4, 5}}}

	err = store.Tx(ctx, db, func(tx *sql.Tx) error {
		for i, r := range []Result{{Time: old}, {Time: old, Case: "c"}, {Time: now}, {Time: now}, {Time: now}} {
			r.AuditID, r.Body = int64(i+1), body
			if err := Save(ctx, tx, &r); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		if err := store.Tx(ctx, db, func(tx *sql.Tx) error { return prune(ctx, tx, now.Add(-keepFor), step.room) }); err != nil {
			t.Fatal(err)
		}
		got, err := store.Rows(ctx, db, func(r *sql.Rows, id *int64) error { return r.Scan(id) }, "SELECT audit_id FROM results ORDER BY 1")
		if diff := cmp.Diff(step.want, got); diff != "" || err != nil {
			t.Errorf("room %d: %v %s", step.room, err, diff)
		}
	}
}
