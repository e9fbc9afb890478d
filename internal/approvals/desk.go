package approvals

import (
	"context"
	"fmt"
	"io"

	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
)

// A Desk is where a server's requests wait. Whatever it returns is the server's claim.
type Desk interface {
	do(ctx context.Context, o order, content io.Reader) ([]jobs.Job, error)
	// foreign reports whether the desk has another audit log and vault than the approver.
	foreign() bool
}

// order is one operation on a desk, in a form that can cross a pipe.
type order struct {
	Op      string       `json:"op"`
	ID      string       `json:"id,omitempty"`
	Verdict call.Verdict `json:"verdict"`
	Hint    string       `json:"hint,omitempty"`
	// ResultID is set if the result is already in the desk's own log, and Logged if a failure is.
	ResultID int64 `json:"result_id,omitempty"`
	Logged   bool  `json:"logged,omitempty"`
	// Name and Size describe the content of a deposit.
	Name string `json:"name,omitempty"`
	Size int64  `json:"size,omitempty"`
}

const (
	opList    = "list"
	opGet     = "get"
	opClaim   = "claim"
	opFinish  = "finish"
	opReject  = "reject"
	opDeposit = "deposit"
)

// Local is the desk in this process's own state directory.
type Local struct {
	Env *call.Env
	// Deposit stores evidence that an approver hands over.
	Deposit func(ctx context.Context, env *call.Env, content io.Reader, name, by string) error

	hold *jobs.Hold // of the request being carried out
}

func (*Local) foreign() bool { return false }

func (l *Local) do(ctx context.Context, o order, content io.Reader) ([]jobs.Job, error) {
	switch o.Op {
	case opList:
		return l.Env.Jobs.Waiting(ctx)
	case opDeposit:
		return nil, l.Deposit(ctx, l.Env, content, o.Name, o.Verdict.Approver)
	}
	job, err := l.Env.Jobs.Get(ctx, o.ID)
	if err != nil {
		return nil, err
	}
	switch o.Op {
	case opGet:
		return []jobs.Job{job}, nil
	case opClaim:
		return nil, l.claim(ctx, job, o.Verdict.Approver)
	case opFinish:
		return nil, l.finish(ctx, job, o)
	case opReject:
		if err := l.leavePending(ctx, job, jobs.Rejected, o.Verdict.Approver); err != nil {
			return nil, err
		}
		_, err := l.Env.Witness(ctx, job, call.Verdict{Outcome: audit.Rejected, Approver: o.Verdict.Approver})
		return nil, err
	}
	return nil, fmt.Errorf("unknown operation %q", o.Op)
}

func (l *Local) claim(ctx context.Context, job jobs.Job, approver string) error {
	hold, err := l.Env.Jobs.Hold(job.ID)
	if err != nil {
		return err
	}
	if err := l.leavePending(ctx, job, jobs.Running, approver); err != nil {
		hold.Release()
		return err
	}
	l.hold = hold
	return nil
}

// leavePending is what makes an approval single-use.
func (l *Local) leavePending(ctx context.Context, job jobs.Job, to jobs.State, approver string) error {
	moved, err := l.Env.Jobs.Move(ctx, job.ID, jobs.Pending, to, jobs.Outcome{Approver: approver})
	if err != nil || moved {
		return err
	}
	if now, err := l.Env.Jobs.Get(ctx, job.ID); err == nil {
		job = now
	}
	return notPending(job)
}

func (l *Local) finish(ctx context.Context, job jobs.Job, o order) (err error) {
	from := jobs.Pending // a request can fail before it is claimed
	if l.hold != nil {
		from = jobs.Running
		defer func() { l.hold.Release(); l.hold = nil }()
	}
	if !o.Logged {
		if o.ResultID, err = l.Env.Witness(ctx, job, o.Verdict); err != nil {
			return err
		}
	}
	state := jobs.Done
	if o.Verdict.Error != "" {
		state = jobs.Failed
	}
	_, err = l.Env.Jobs.Move(ctx, job.ID, from, state,
		jobs.Outcome{ResultID: o.ResultID, Error: o.Verdict.Error, Hint: o.Hint, Approver: o.Verdict.Approver})
	return err
}

func notPending(job jobs.Job) error {
	return hint.Errorf("nothing was changed; an approval runs once, so the agent has to ask again", "%s does not wait for approval: its state is %s", job.ID, job.State)
}
