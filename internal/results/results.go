// Package results stores the whole result of every call, so that paging, jobs and
// case reports read it back and never run anything twice.
package results

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"glovebox/internal/hint"
	"glovebox/internal/store"
)

// The pruning rule. It spares results that belong to a case, and never touches the
// audit log, which keeps each result's hash.
const (
	keepFor   = 30 * 24 * time.Hour
	keepBytes = 512 << 20
)

// Result is one stored result.
type Result struct {
	AuditID int64
	Handle  string // unguessable; the first half of a cursor
	Tool    string
	Owner   string // only this caller may page it
	Case    string
	Time    time.Time
	Body    []byte // a JSON object
}

// Save stores r under a new handle, and now and then prunes the others.
func Save(ctx context.Context, tx *sql.Tx, r *Result) error {
	r.Handle = rand.Text()
	const often, large = 32, 1 << 20
	if r.AuditID%often == 0 || len(r.Body) > large {
		if err := prune(ctx, tx, r.Time.Add(-keepFor), keepBytes-len(r.Body)); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO results (audit_id, handle, tool, owner, case_name, created_at, size, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, r.AuditID, r.Handle, r.Tool, r.Owner, r.Case, r.Time.Unix(), len(r.Body), r.Body)
	return err
}

// prune removes the results from before cutoff, and the oldest of those past room bytes.
func prune(ctx context.Context, tx *sql.Tx, cutoff time.Time, room int) error {
	var total int
	var oldest int64
	err := tx.QueryRowContext(ctx, `SELECT coalesce(sum(size), 0), coalesce(min(created_at), ?)
		FROM results INDEXED BY results_prunable WHERE case_name = ''`, cutoff.Unix()).Scan(&total, &oldest)
	if err != nil || total <= room && oldest >= cutoff.Unix() {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM results WHERE audit_id IN (
		SELECT audit_id FROM (
			SELECT audit_id, created_at, sum(size) OVER (ORDER BY audit_id DESC) AS newer
			FROM results INDEXED BY results_prunable WHERE case_name = '')
		WHERE created_at < ? OR newer > ?)`, cutoff.Unix(), room)
	return err
}

// Body returns the result that an audit entry names.
func Body(ctx context.Context, db *sql.DB, auditID int64) ([]byte, error) {
	var body []byte
	err := db.QueryRowContext(ctx, "SELECT body FROM results WHERE audit_id = ?", auditID).Scan(&body)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, hint.Errorf("make the call again; results made under a case are never pruned",
			"the result of audit entry %d is no longer stored", auditID)
	}
	return body, err
}

// FirstPage returns as much of r as fits one MCP reply, and stores the other pages.
func FirstPage(ctx context.Context, db *sql.DB, r *Result) ([]byte, error) {
	pages, err := paginate(r.Body, func(number int) string { return r.Handle + "." + strconv.Itoa(number) })
	if err != nil {
		return nil, fmt.Errorf("page the result: %w", err)
	}
	if len(pages) == 1 {
		return pages[0], nil
	}
	return pages[0], store.Tx(ctx, db, func(tx *sql.Tx) error {
		for i, page := range pages[1:] {
			if _, err := tx.ExecContext(ctx, "INSERT INTO pages (audit_id, number, body) VALUES (?, ?, ?)", r.AuditID, i+2, page); err != nil {
				return fmt.Errorf("store the result's pages: %w", err)
			}
		}
		return nil
	})
}

// Page returns the page that cursor names, if it is of owner's call to tool.
func Page(ctx context.Context, db *sql.DB, owner, tool, cursor string) ([]byte, error) {
	handle, number, _ := strings.Cut(cursor, ".")
	var page []byte
	err := db.QueryRowContext(ctx, `SELECT p.body FROM results r JOIN pages p USING (audit_id)
		WHERE r.handle = ? AND r.owner = ? AND r.tool = ? AND p.number = ?`, handle, owner, tool, number).Scan(&page)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, hint.Errorf("pass the next_cursor of this tool's last reply unchanged, or leave cursor out to start again",
			"the cursor %.60q is unknown or has expired", cursor)
	}
	return page, err
}
