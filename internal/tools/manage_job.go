package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
)

// ManageJobInput names a job or an approval.
type ManageJobInput struct {
	Action string `json:"action,omitempty" enum:"status,cancel" help:"status (the default) gives the result once there is one; cancel stops the work or withdraws the request."`
	ID     string `json:"id" help:"The job_id or approval_id of an earlier reply."`
	Wait   int    `json:"wait,omitempty" min:"0" max:"40" help:"For status: wait up to this many seconds for the outcome."`
}

// ManageJob fetches or cancels a call whose outcome comes later. It touches only
// Glovebox's own records, so a read-only server keeps it for its long calls.
var ManageJob = &call.Tool[ManageJobInput, json.RawMessage]{
	Name:  "mcp_manage_job",
	Title: "Get the result of a job or an approval, or cancel it",
	Description: "Follows up a reply whose status was running or pending_approval. Once the call has finished, returns " +
		"that call's own result; until then, or if it ended without one, job_state says where it stands. It cannot approve anything.",
	Traits: policy.Traits{Sets: []string{policy.Respond, policy.Code, policy.Workspace}, Effect: policy.ReadOnly},
	Run:    manageJob,
}

// jobStanding is the reply for a job that has no result.
type jobStanding struct {
	State    jobs.State `json:"job_state"`
	Tool     string     `json:"tool"`
	Since    time.Time  `json:"since"`
	Progress string     `json:"progress,omitempty"`
}

func manageJob(ctx context.Context, c *call.Call, in ManageJobInput) (json.RawMessage, error) {
	job, err := c.Jobs.Get(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if job.Owner != c.Caller.Owner {
		return nil, jobs.Unknown(job.ID)
	}
	wait := time.Duration(in.Wait) * time.Second
	if in.Action == "cancel" {
		if err := cancelJob(ctx, c, job); err != nil {
			return nil, err
		}
		wait = 10 * time.Second
	}
	if job, err = awaitJob(ctx, c, job.ID, wait); err != nil {
		return nil, err
	}

	switch job.State {
	case jobs.Done:
		fields, err := c.Adopt(ctx, job.ResultID)
		if in.Action == "cancel" {
			c.Warn("not_cancelled", "%s had finished before it could be cancelled; this is its result", job.ID)
		}
		return fields, err
	case jobs.Failed:
		return nil, hint.Wrap(fmt.Errorf("%s failed: %s", job.Tool, job.Error), job.Hint)
	case jobs.Running:
		c.StillOpen(call.Running, job.ID)
	case jobs.Pending:
		c.StillOpen(call.PendingApproval, job.ID)
	case jobs.Cancelled:
		if in.Action != "cancel" {
			c.Incomplete("cancelled", "%s was cancelled and has no result; make the call again if it is still needed", job.ID)
		}
	case jobs.Interrupted:
		c.Incomplete("interrupted", "%s was interrupted: its process stopped or restarted before it finished; check what it was changing, then make the call again", job.ID)
	case jobs.Rejected:
		c.Incomplete("rejected", "%s rejected this request and nothing was changed; do not ask again unless they say so", job.Approver)
	case jobs.Expired:
		c.Incomplete("expired", "nobody approved this request in time and nothing was changed; make the call again if it is still needed")
	}
	if !job.State.Open() {
		job.Progress = ""
	}
	return json.Marshal(jobStanding{job.State, job.Tool, job.Created, job.Progress})
}

func cancelJob(ctx context.Context, c *call.Call, job jobs.Job) error {
	withdrawn, err := c.Jobs.Move(ctx, job.ID, jobs.Pending, jobs.Cancelled, jobs.Outcome{})
	switch {
	case err != nil || withdrawn:
		return err
	case job.State == jobs.Running && job.Approver != "":
		return hint.Wrap(errors.New(job.ID+" was approved and is being carried out"), "ask for its status, then undo it if need be")
	}
	return c.Jobs.AskCancel(ctx, job.ID)
}

// awaitJob polls, because another process may be the one that finishes the job.
func awaitJob(ctx context.Context, c *call.Call, id string, wait time.Duration) (jobs.Job, error) {
	deadline := time.Now().Add(wait)
	for {
		job, err := c.Jobs.Get(ctx, id)
		if err != nil || !job.State.Open() || !time.Now().Before(deadline) {
			return job, err
		}
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}
