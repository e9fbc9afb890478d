package dag

import (
	"cmp"
	"context"
	"database/sql"
	"time"
)

// Note is an entry of the shared context or, with no key, a finding. A later entry with the
// same key replaces it; findings only accumulate.
type Note struct {
	Key   string    `json:"key,omitempty"`
	Value string    `json:"value"`
	Agent string    `json:"from_agent,omitempty"`
	At    time.Time `json:"at"`
}

// Share stores notes for the whole team, all or none.
func (p Pipeline) Share(ctx context.Context, notes []Note) error {
	_, err := within(ctx, p, func(t *tx) (_ struct{}, err error) {
		for i := 0; i < len(notes) && err == nil; i++ {
			n := notes[i]
			if err = cmp.Or(checkName("key", cmp.Or(n.Key, "none")), checkName("from_agent", cmp.Or(n.Agent, "none")), checkText("value", n.Value)); err == nil {
				err = t.exec("INSERT OR REPLACE INTO pipeline_notes (pipeline, key, value, agent, at) VALUES (?, nullif(?, ''), ?, ?, ?)",
					t.pipeline, n.Key, n.Value, n.Agent, t.now.UnixMilli())
			}
		}
		return struct{}{}, err
	})
	return err
}

// Notes returns the entry with this key, or if it is "", every note, oldest first.
func (p Pipeline) Notes(ctx context.Context, key string) ([]Note, error) {
	return within(ctx, p, func(t *tx) ([]Note, error) {
		return collect(t, func(rows *sql.Rows, n *Note) error {
			var at int64
			err := rows.Scan(&n.Key, &n.Value, &n.Agent, &at)
			n.At = moment(at)
			return err
		}, "SELECT coalesce(key, ''), value, agent, at FROM pipeline_notes WHERE pipeline = ? AND ? IN ('', key) ORDER BY rowid", t.pipeline, key)
	})
}
