// Package dag lets a team of agents share a graph of tasks, notes and mailboxes.
//
// All state is in SQLite, and every operation is one write transaction, so any number of
// processes can share it. The database must begin its transactions immediately. Start at
// [Workspace.Create].
package dag

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
	"unicode"

	"glovebox/engines/internal/advice"
)

// Limits.
const (
	maxName  = 200      // bytes of an id, a key or an agent's name
	maxText  = 64 << 10 // bytes of a title, a result, a value or a message
	maxTasks = 10_000   // in one pipeline
)

// Workspace is the pipelines and the committer's lease of one folder.
type Workspace struct {
	DB  *sql.DB
	Dir string
	Now func() time.Time
}

// Pipeline is one graph of tasks, with its notes and mail.
type Pipeline struct {
	Workspace
	Name string
}

// Create makes a pipeline with these tasks, which may come in any order.
func (w Workspace) Create(ctx context.Context, name string, tasks []Spec) error {
	if err := checkName("pipeline_id", name); err != nil {
		return err
	}
	return w.transact(ctx, func(t *tx) error {
		err := t.row("INSERT INTO pipelines (workspace, name) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING id", w.Dir, name).Scan(&t.pipeline)
		if errors.Is(err, sql.ErrNoRows) {
			return advice.Errorf("choose another pipeline_id, or go on with this one: get_summary shows it", "the pipeline %q exists already", name)
		}
		if err != nil {
			return err
		}
		return t.add(tasks)
	})
}

// Pipelines lists the workspace's pipelines, the newest first.
func (w Workspace) Pipelines(ctx context.Context) (names []string, err error) {
	err = w.transact(ctx, func(t *tx) error {
		names, err = t.strings("SELECT name FROM pipelines WHERE workspace = ? ORDER BY id DESC", w.Dir)
		return err
	})
	return names, err
}

// tx is a transaction, on one pipeline if that is set.
type tx struct {
	sql      *sql.Tx
	ctx      context.Context
	pipeline int64
	now      time.Time
}

func (w Workspace) transact(ctx context.Context, do func(*tx) error) error {
	begun, err := w.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // a no-op after Commit, and do's error matters more
	if err := do(&tx{sql: begun, ctx: ctx, now: w.Now()}); err != nil {
		return err
	}
	return begun.Commit()
}

// within runs do in a transaction on p.
func within[T any](ctx context.Context, p Pipeline, do func(*tx) (T, error)) (out T, err error) {
	err = p.transact(ctx, func(t *tx) error {
		err := t.row("SELECT id FROM pipelines WHERE workspace = ? AND name = ?", p.Dir, p.Name).Scan(&t.pipeline)
		if errors.Is(err, sql.ErrNoRows) {
			return advice.Errorf("make it with init_pipeline; mcp://state/agent-context lists those that exist", "there is no pipeline %.80q in this workspace", p.Name)
		}
		if err == nil {
			out, err = do(t)
		}
		return err
	})
	return out, err
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.sql.ExecContext(t.ctx, query, args...)
	return err
}

func (t *tx) row(query string, args ...any) *sql.Row {
	return t.sql.QueryRowContext(t.ctx, query, args...)
}

func (t *tx) strings(query string, args ...any) ([]string, error) {
	return collect(t, func(rows *sql.Rows, s *string) error { return rows.Scan(s) }, query, args...)
}

func collect[T any](t *tx, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		all = append(all, *new(T))
		err = scan(rows, &all[len(all)-1])
	}
	return all, errors.Join(err, rows.Err())
}

// moment reads a stored time. 0 is none.
func moment(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds).UTC()
}

// mailbox makes "QA Reviewer" and "qa_reviewer" one agent, since models spell names freely.
func mailbox(agent string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(agent), func(r rune) bool { return r == ' ' || r == '_' || r == '-' }), " ")
}

func checkName(what, name string) error {
	switch {
	case mailbox(name) == "":
		return advice.Errorf("give it with this action", "%s is missing", what)
	case len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl):
		return advice.Errorf("use a short name on one line", "%s is longer than %d bytes, or holds a control character", what, maxName)
	}
	return nil
}

func checkText(what, text string) error {
	if len(text) > maxText {
		return advice.Errorf("put long text in a file, and name that", "%s is longer than %d KiB", what, maxText>>10)
	}
	return nil
}
