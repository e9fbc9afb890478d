package call

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"glovebox/internal/audit"
	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
)

// Plan is what a gated tool is about to do.
type Plan struct {
	// Rule is what an agent's request gets. The operator needs no leave.
	Rule policy.Rule
	// Steps say exactly what will happen. They may quote untrusted text.
	Steps []string
	// Arguments is the tool's input, made to mean the same to an approver in another
	// directory: absolute paths, and no defaults left to the configuration.
	Arguments any
	// Identity is what could be observed of the target. An approval holds only while
	// each of these facts does.
	Identity jobs.Identity
	// Privileged is set if an approver is likely to need root.
	Privileged bool
	// Ready, if set, says why this process could not carry out the plan. It is not
	// asked of a server that only files the request.
	Ready func() error
}

// Approval is a person answering an agent's request.
type Approval struct {
	Approver string
	Follows  int64 // the request's audit entry, if it is in this log
	// Decide is given the plan as it stands now. It returns nil once the person has
	// agreed and the request is theirs alone to run.
	Decide func(context.Context, Plan) error
	// Share is told of each ref that the agent should be able to open afterwards.
	Share func(ref string)
}

// errPending ends a handler whose request now waits for a person.
var errPending = errors.New("waiting for approval")

// Authorize returns nil when the plan may be carried out, and has then put it in the
// audit log. A gated handler calls it once, before any change and while holding open
// what it observed, and returns any error from it as it is.
func (c *Call) Authorize(ctx context.Context, p Plan) error {
	approval := c.request.Approval
	switch {
	case c.Caller.Operator:
	case p.Rule == policy.Deny:
		return hint.Wrap(fmt.Errorf("%w: the operator denies agents this action", policy.ErrDenied),
			"nothing was changed; ask the operator to do it with the matching glovebox command")
	case p.Rule != policy.Allow && approval == nil:
		return c.fileRequest(ctx, p)
	}
	if p.Ready != nil {
		if err := p.Ready(); err != nil {
			return err
		}
	}
	var approver string
	if approval != nil {
		if err := approval.Decide(ctx, p); err != nil {
			return err
		}
		approver = approval.Approver
	}
	c.mu.Lock()
	c.meta.ApprovedBy = approver
	c.mu.Unlock()
	return c.record.start(ctx, p.Steps, approver)
}

// Approving reports whether a person will see the plan before it runs. Such a call may
// name what lies outside the approver's own workspace.
func (c *Call) Approving() bool { return c.request.Approval != nil }

// ApprovedBy names who approved the call, once Authorize has returned.
func (c *Call) ApprovedBy() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.meta.ApprovedBy
}

// Accepts reports whether a person has accepted the named risk.
func (c *Call) Accepts(risk string) bool { return slices.Contains(c.request.AcceptedRisks, risk) }

// Share lets the agent whose request was approved open the ref too.
func (c *Call) Share(ref string) {
	if a := c.request.Approval; a != nil && a.Share != nil {
		a.Share(ref)
	}
}

func (c *Call) fileRequest(ctx context.Context, p Plan) (err error) {
	job := c.newJob("apr", jobs.Pending)
	job.Identity = p.Identity
	job.Expires = time.Now().Add(time.Duration(c.Config.Containment.ApprovalTTL)).UTC().Truncate(time.Second)
	if job.Arguments, err = json.Marshal(p.Arguments); err != nil {
		return err
	}
	if job, err = c.enqueue(ctx, job, p.Steps); err != nil {
		return err
	}
	c.Warn("pending_approval", "nothing was changed; ask a person to run approve_command in a terminal, then get the outcome from mcp_manage_job with this approval_id")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meta.Status, c.meta.Untrusted = PendingApproval, UntrustedNotice
	c.meta.ApprovalID, c.meta.ApprovalExpires = job.ID, job.Expires
	c.meta.Plan, c.meta.ApproveCommand = p.Steps, c.approveCommand(job.ID, p.Privileged)
	return errPending
}

// enqueue adds the request, or finds the same one waiting, so that an agent's retries do
// not bury the person who approves.
func (c *Call) enqueue(ctx context.Context, job *jobs.Job, steps []string) (*jobs.Job, error) {
	const mostWaiting = 100
	waiting, err := c.Jobs.Waiting(ctx)
	if err != nil {
		return nil, err
	}
	for _, w := range waiting {
		if w.Tool == job.Tool && w.Owner == job.Owner && w.Case == job.Case &&
			bytes.Equal(w.Arguments, job.Arguments) && maps.Equal(w.Identity, job.Identity) {
			return &w, nil
		}
	}
	if len(waiting) >= mostWaiting {
		return nil, hint.Errorf("a person must approve or reject some first: glovebox approvals list",
			"%d requests already wait for approval", len(waiting))
	}
	if job.AuditID, err = c.record.planned(ctx, audit.Requested, steps); err != nil {
		return nil, err
	}
	return job, c.Jobs.Add(ctx, job)
}

func (c *Call) approveCommand(id string, privileged bool) string {
	self, err := os.Executable()
	if err != nil {
		self = "glovebox"
	}
	words := []string{self, "--state-dir", c.Config.StateDir}
	switch {
	case privileged && os.Geteuid() != 0: // root reads its own configuration, never ours
		words = append([]string{"sudo"}, words...)
	case c.Config.File != "":
		words = append(words, "--config", c.Config.File)
	}
	words = append(words, "approvals", "approve", id)
	for i, word := range words {
		words[i] = escape.Shell(word)
	}
	return strings.Join(words, " ")
}

// Verdict is what became of a request, when that was not decided in this process.
type Verdict struct {
	Outcome  string `json:"outcome,omitempty"` // for one with no result
	Approver string `json:"approver"`
	Error    string `json:"error,omitempty"`
	Result   []byte `json:"result,omitempty"`
}

// Witness puts the verdict on job in this audit log, and returns the entry that holds
// its result, if it has one.
func (e *Env) Witness(ctx context.Context, job jobs.Job, v Verdict) (int64, error) {
	rec := e.newRecord(Request{Caller: Caller{Name: job.Caller, Owner: job.Owner}, Case: job.Case}, job.Tool, job.Arguments)
	rec.entry.Follows, rec.entry.Approver = job.AuditID, v.Approver
	if v.Result == nil {
		rec.entry.Error = clip(v.Error, 2000)
		return 0, rec.note(ctx, v.Outcome)
	}
	meta, fields, err := split(v.Result)
	if err != nil {
		return 0, err
	}
	reply := &Reply{Meta: meta}
	err = rec.finish(ctx, reply, fields)
	return reply.AuditID, err
}
