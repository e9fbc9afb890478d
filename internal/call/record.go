package call

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"glovebox/internal/audit"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/results"
	"glovebox/internal/secrets"
	"glovebox/internal/store"
	"glovebox/internal/workspace"
)

// record is one call's presence in the audit log.
type record struct {
	mu    sync.Mutex // a handler may add an entry while its call is becoming a job
	entry audit.Entry

	db      *sql.DB
	tool    string
	owner   string
	began   time.Time
	secrets []string
}

func (e *Env) newRecord(req Request, tool string, args []byte) *record {
	known := e.Config.Secrets()
	var masked []byte
	var found []string
	if len(args) > 0 {
		masked, found = secrets.JSON(args, known...)
	}
	entry := audit.Entry{Caller: clip(req.Caller.Name, 200), Case: clip(req.Case, 200), Tool: clip(tool, 200), Arguments: masked}
	if req.Approval != nil {
		entry.Follows = req.Approval.Follows
	}
	return &record{
		db:      e.DB,
		entry:   entry,
		tool:    entry.Tool,
		owner:   req.Caller.Owner,
		began:   time.Now(),
		secrets: append(known, found...),
	}
}

// note adds an entry with no result. The call's later entries point back to the first.
func (r *record) note(ctx context.Context, outcome string) error {
	return r.write(ctx, outcome, nil)
}

// planned is note with the steps of a plan. It returns the entry's id.
func (r *record) planned(ctx context.Context, outcome string, steps []string) (id int64, err error) {
	err = r.write(ctx, outcome, func(_ context.Context, _ *sql.Tx, e *audit.Entry) error {
		for _, step := range steps {
			e.Plan = append(e.Plan, clip(secrets.Text(step, r.secrets...), 2000))
		}
		id = e.ID
		return nil
	})
	return id, err
}

// start records that a plan is about to be carried out, and on whose word.
func (r *record) start(ctx context.Context, steps []string, approver string) error {
	r.mu.Lock()
	r.entry.Approver = approver
	r.mu.Unlock()
	_, err := r.planned(ctx, audit.Started, steps)
	return err
}

// fail records err and returns it.
func (r *record) fail(ctx context.Context, outcome string, err error) error {
	r.entry.Error = clip(secrets.Text(err.Error(), r.secrets...), 2000)
	if auditErr := r.write(ctx, outcome, nil); auditErr != nil {
		return fmt.Errorf("%w; and %w", err, auditErr)
	}
	return err
}

// finish completes reply from the tool's own fields, and stores it with its entry.
func (r *record) finish(ctx context.Context, reply *Reply, fields []byte) error {
	return r.write(ctx, string(reply.Status), func(ctx context.Context, tx *sql.Tx, e *audit.Entry) (err error) {
		reply.AuditID = e.ID
		if reply.JSON, err = join(&reply.Meta, fields); err != nil {
			return err
		}
		body := reply.JSON
		if reply.secret != "" {
			body = bytes.ReplaceAll(body, []byte(reply.secret), []byte(secrets.Masked))
		}
		e.Result = audit.Sum(body)
		reply.stored = &results.Result{AuditID: e.ID, Tool: e.Tool, Owner: r.owner, Case: e.Case, Time: e.Time, Body: body}
		return results.Save(ctx, tx, reply.stored)
	})
}

// write appends an entry, after letting with add to it in the same transaction.
func (r *record) write(ctx context.Context, outcome string, with func(context.Context, *sql.Tx, *audit.Entry) error) error {
	ctx = context.WithoutCancel(ctx) // a cancelled call is recorded too
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.entry
	e.Outcome, e.DurationMS = outcome, time.Since(r.began).Milliseconds()
	err := store.Tx(ctx, r.db, func(tx *sql.Tx) error {
		e.Time = time.Now().UTC().Truncate(time.Millisecond)
		if err := audit.Next(ctx, tx, &e); err != nil {
			return err
		}
		if with != nil {
			if err := with(ctx, tx, &e); err != nil {
				return err
			}
		}
		return audit.Append(ctx, tx, e)
	})
	if err != nil {
		return hint.Errorf("check that the state directory is writable and its disk has room",
			"the call (%s) could not be written to the audit log: %w", outcome, err)
	}
	if r.entry.Follows == 0 {
		r.entry.Follows = e.ID
	}
	return nil
}

// outcomeOf tells a refusal and a cancellation from a failure.
func outcomeOf(ctx context.Context, err error) string {
	for _, refusal := range []error{policy.ErrDenied, workspace.ErrOutside, workspace.ErrProtected, refs.ErrCredentials} {
		if errors.Is(err, refusal) {
			return audit.Refused
		}
	}
	if ctx.Err() != nil {
		return audit.Cancelled
	}
	return audit.Failed
}

func clip(s string, n int) string { return s[:min(len(s), n)] }
