// Package jobs keeps the calls whose outcome comes later: those still at work, and those
// that wait for a person's approval.
//
//	pending ──→ running ──→ done, failed, cancelled, interrupted
//	   └──→ rejected, expired, cancelled
//
// Several processes share the table. Each change of state is one conditional update, so
// of two rivals exactly one wins.
package jobs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"glovebox/internal/hint"
	"glovebox/internal/store"
)

// State is where a job stands.
type State string

// The states.
const (
	Pending     State = "pending"
	Running     State = "running"
	Done        State = "done"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // its process ended first
	Rejected    State = "rejected"
	Expired     State = "expired"
)

// Open reports whether the outcome is still to come.
func (s State) Open() bool { return s == Pending || s == Running }

// Identity is what was observed of an action's target, such as its start time or hash.
type Identity map[string]string

// Job is one call.
type Job struct {
	ID       string    `json:"id"`
	Tool     string    `json:"tool"`
	State    State     `json:"state"`
	Caller   string    `json:"caller"`
	Owner    string    `json:"owner"`
	Case     string    `json:"case,omitempty"`
	Created  time.Time `json:"created_at"`
	AuditID  int64     `json:"audit_id"`
	Progress string    `json:"progress,omitempty"`

	Arguments json.RawMessage `json:"arguments,omitempty"`
	Identity  Identity        `json:"identity,omitempty"`
	Expires   time.Time       `json:"expires_at,omitzero"`

	Outcome
}

// Outcome is how a job ended.
type Outcome struct {
	ResultID int64  `json:"result_audit_id,omitempty"`
	Error    string `json:"error,omitempty"`
	Hint     string `json:"hint,omitempty"`
	Approver string `json:"approver,omitempty"`
}

// Table is the jobs of one state directory.
type Table struct {
	db  *sql.DB
	dir string
	now func() time.Time
}

// New returns the table in db. It keeps lock files in dir.
func New(db *sql.DB, dir string, now func() time.Time) *Table { return &Table{db, dir, now} }

// NewID returns an id that is short enough to type.
func NewID(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:10]) }

// Add stores a job that is pending, or running under a [Hold].
func (t *Table) Add(ctx context.Context, j *Job) error {
	identity, err := json.Marshal(j.Identity)
	if err != nil {
		return err
	}
	j.Created = t.now().UTC().Truncate(time.Second)
	_, err = t.db.ExecContext(ctx, `INSERT INTO jobs
		(id, tool, owner, caller, case_name, state, created_at, audit_id, arguments, identity, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		j.ID, j.Tool, j.Owner, j.Caller, j.Case, j.State, j.Created.Unix(), j.AuditID,
		string(j.Arguments), string(identity), max(j.Expires.Unix(), 0))
	return err
}

// Get returns a job as it stands, having noticed an expiry or a dead process.
func (t *Table) Get(ctx context.Context, id string) (Job, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	found, err := t.query(ctx, "id = ?", id)
	if err == nil && len(found) == 0 {
		err = Unknown(id)
	}
	if err != nil {
		return Job{}, err
	}
	j := found[0]
	switch {
	case j.State == Pending && !t.now().Before(j.Expires):
		_, err = t.Move(ctx, id, Pending, Expired, Outcome{})
	case j.State == Running && !t.held(id):
		_, err = t.Move(ctx, id, Running, Interrupted, j.Outcome)
	default:
		return j, nil
	}
	if err != nil {
		return Job{}, err
	}
	return t.Get(ctx, id)
}

// Unknown is the error for an id that names no job of the caller's.
func Unknown(id string) error {
	return hint.Errorf("use the job_id or approval_id of an earlier reply, with the same state directory",
		"no job or approval has the id %.40q", id)
}

// Waiting returns the approvals that can still be given, oldest first.
func (t *Table) Waiting(ctx context.Context) ([]Job, error) {
	if _, err := t.db.ExecContext(ctx, `UPDATE jobs SET state = 'expired', arguments = ''
		WHERE state = 'pending' AND expires_at <= ?`, t.now().Unix()); err != nil {
		return nil, err
	}
	return t.query(ctx, "state = 'pending'")
}

// Move changes a job's state if it still is from, and reports whether it was.
func (t *Table) Move(ctx context.Context, id string, from, to State, o Outcome) (bool, error) {
	result, err := t.db.ExecContext(context.WithoutCancel(ctx), `UPDATE jobs
		SET state = ?, result_id = ?, error = ?, hint = ?, approver = ?, arguments = '' WHERE id = ? AND state = ?`,
		to, o.ResultID, o.Error, o.Hint, o.Approver, id, from)
	if err != nil {
		return false, fmt.Errorf("update %s: %w", id, err)
	}
	n, err := result.RowsAffected()
	return n == 1, err
}

// AskCancel asks whichever process runs the job to stop it.
func (t *Table) AskCancel(ctx context.Context, id string) error {
	_, err := t.db.ExecContext(ctx, "UPDATE jobs SET cancel_asked = 1 WHERE id = ?", id)
	return err
}

// CheckIn stores a running job's progress, and reports whether it should stop.
func (t *Table) CheckIn(ctx context.Context, id, progress string) (cancel bool, err error) {
	var stored string
	err = t.db.QueryRowContext(ctx, "SELECT cancel_asked, progress FROM jobs WHERE id = ?", id).Scan(&cancel, &stored)
	if err == nil && stored != progress {
		_, err = t.db.ExecContext(ctx, "UPDATE jobs SET progress = ? WHERE id = ?", progress, id)
	}
	return cancel, err
}

func (t *Table) query(ctx context.Context, where string, args ...any) ([]Job, error) {
	return store.Rows(ctx, t.db, scan, `SELECT id, tool, state, caller, owner, case_name, created_at, audit_id, progress,
		arguments, identity, expires_at, result_id, error, hint, approver FROM jobs WHERE `+where+" ORDER BY rowid", args...)
}

func scan(rows *sql.Rows, j *Job) error {
	var created, expires int64
	var arguments, identity []byte
	if err := rows.Scan(&j.ID, &j.Tool, &j.State, &j.Caller, &j.Owner, &j.Case, &created, &j.AuditID, &j.Progress,
		&arguments, &identity, &expires, &j.ResultID, &j.Error, &j.Hint, &j.Approver); err != nil {
		return err
	}
	j.Created = time.Unix(created, 0).UTC()
	if expires > 0 {
		j.Expires = time.Unix(expires, 0).UTC()
	}
	if len(arguments) > 0 {
		j.Arguments = arguments
	}
	if json.Unmarshal(identity, &j.Identity) != nil || j.Arguments != nil && !json.Valid(arguments) {
		return errors.New("the record of " + j.ID + " is damaged")
	}
	return nil
}
