package audit

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
)

// Report is the outcome of [Verify].
type Report struct {
	Intact  bool   `json:"intact"`
	Entries int64  `json:"entries"` // how many were found sound
	Head    string `json:"head"`    // the last sound entry's hash
	Problem string `json:"problem,omitempty"`
}

// Verify checks every link of the chain, and every result that is still stored
// against its entry. Whoever can write the database can also rewrite the whole chain,
// so head, if not empty, is a hash kept elsewhere that must still be in it.
func Verify(ctx context.Context, db *sql.DB, head string) (Report, error) {
	rows, err := db.QueryContext(ctx, `SELECT a.id, a.entry, a.hash, r.body, s.seq
		FROM (SELECT coalesce(max(seq), 0) AS seq FROM sqlite_sequence WHERE name = 'audit') s
		LEFT JOIN audit a LEFT JOIN results r ON r.audit_id = a.id ORDER BY a.id`)
	if err != nil {
		return Report{}, err
	}
	defer rows.Close()

	var r Report
	var highest int64
	sawHead := head == ""
	for r.Problem == "" && rows.Next() {
		var l link
		if err := rows.Scan(&l.id, &l.text, &l.hash, &l.result, &highest); err != nil {
			return Report{}, err
		}
		if !l.id.Valid { // an empty log
			break
		}
		if r.Problem = l.check(r); r.Problem == "" {
			r.Entries, r.Head = l.id.V, string(l.hash)
			sawHead = sawHead || strings.EqualFold(r.Head, head)
		}
	}
	switch {
	case r.Problem != "":
	case r.Entries < highest:
		r.Problem = fmt.Sprintf("the log ends at entry %d, but %d were written", r.Entries, highest)
	case !sawHead:
		r.Problem = fmt.Sprintf("no entry has the hash %s: the log was cut off or rewritten", head)
	}
	r.Intact = r.Problem == ""
	return r, rows.Err()
}

type link struct {
	id                 sql.Null[int64]
	text, hash, result []byte
}

// check says what is wrong with l as the successor of the chain so far.
func (l link) check(sofar Report) string {
	var e Entry
	switch {
	case l.id.V != sofar.Entries+1:
		return fmt.Sprintf("entry %d is missing", sofar.Entries+1)
	case Sum(l.text) != string(l.hash) || json.Unmarshal(l.text, &e) != nil || e.ID != l.id.V:
		return fmt.Sprintf("entry %d was changed", l.id.V)
	case e.Previous != sofar.Head:
		return fmt.Sprintf("entry %d does not follow the entry before it: one of them was replaced", e.ID)
	case l.result != nil && Sum(l.result) != e.Result:
		return fmt.Sprintf("the stored result of entry %d was changed", e.ID)
	}
	return ""
}
