// Package audit keeps the hash-chained log of every call.
//
// An entry is stored as JSON text that names the hash of the entry before it. Its
// own hash is the SHA-256 of that text, so the chain can be checked with sqlite3 and
// sha256sum alone, and new fields never change an old entry's hash.
package audit

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"glovebox/internal/store"
)

// Outcomes that are not a result's status.
const (
	Started   = "started"   // a call that changes something is about to run
	Paged     = "paged"     // a further page of a stored result was read
	Requested = "requested" // a plan was filed for approval
	Rejected  = "rejected"
	Refused   = "refused"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// Entry records one call. Secrets are masked before they get here.
type Entry struct {
	ID         int64           `json:"id"`
	Time       time.Time       `json:"time"`
	Caller     string          `json:"caller"`
	Case       string          `json:"case,omitempty"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	Outcome    string          `json:"outcome"`
	Error      string          `json:"error,omitempty"`
	Plan       []string        `json:"plan,omitempty"`
	Approver   string          `json:"approver,omitempty"`
	Follows    int64           `json:"follows,omitempty"` // the earlier entry of the same call
	DurationMS int64           `json:"duration_ms"`
	Result     string          `json:"result_sha256,omitempty"`
	Previous   string          `json:"previous"`
	Hash       string          `json:"hash,omitempty"` // not part of the hashed text
}

// Next gives e the id and the link of the coming entry. The caller then passes e to
// [Append] in the same transaction.
func Next(ctx context.Context, tx *sql.Tx, e *Entry) error {
	return tx.QueryRowContext(ctx, `SELECT
		1 + coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'audit'), 0),
		coalesce((SELECT hash FROM audit ORDER BY id DESC LIMIT 1), '')`).Scan(&e.ID, &e.Previous)
}

// Append adds e to the chain.
func Append(ctx context.Context, tx *sql.Tx, e Entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO audit (id, entry, hash) VALUES (?, ?, ?)", e.ID, string(text), Sum(text))
	return err
}

// Sum is the hash that the log uses for entries and results.
func Sum(b []byte) string {
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:])
}

// Filter chooses entries. Empty fields match all.
type Filter struct {
	Tool   string
	Case   string
	Caller string // without the name that its client gave itself
	Limit  int
}

// ByCaller is the SQL condition for a [Filter]'s Caller, which is bound to parameter.
func ByCaller(parameter string) string {
	return fmt.Sprintf("(%s = '' OR instr((entry ->> 'caller') || ' ', %[1]s || ' ') = 1)", parameter)
}

// Tail returns the last entries that match, oldest first.
func Tail(ctx context.Context, db *sql.DB, f Filter) ([]Entry, error) {
	scan := func(rows *sql.Rows, e *Entry) error {
		var text []byte
		if err := rows.Scan(&e.ID, &text, &e.Hash); err != nil {
			return err
		}
		if err := json.Unmarshal(text, e); err != nil {
			return fmt.Errorf("audit entry %d is damaged: %w", e.ID, err)
		}
		return nil
	}
	entries, err := store.Rows(ctx, db, scan, `SELECT id, entry, hash FROM audit
		WHERE (?1 = '' OR tool = ?1) AND (?2 = '' OR case_name = ?2) AND `+ByCaller("?4")+`
		ORDER BY id DESC LIMIT ?3`, f.Tool, f.Case, f.Limit, f.Caller)
	slices.Reverse(entries)
	return entries, err
}
