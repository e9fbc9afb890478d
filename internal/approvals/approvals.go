// Package approvals is a person's side of an agent's request.
//
// A request holds only a tool, its arguments and the target's observed identity, and it
// comes from a store that the server can write. So the approver trusts none of it: it runs
// the tool itself, under its own configuration and as an agent's call, and the person sees
// the plan that this run has just worked out.
package approvals

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/refs"
	"glovebox/internal/secrets"
)

// ErrDeclined is what a Confirm function returns for a no. The request goes on waiting.
var ErrDeclined = errors.New("not approved")

// Approver answers the requests at one desk.
type Approver struct {
	Env  *call.Env // the approver's own
	Desk Desk
	// Person is the approver's own request: their name and the risks that they accept.
	Person call.Request
	Find   func(tool string) (call.Any, error)
	// Confirm shows the plan, and returns nil for a yes.
	Confirm func(job jobs.Job, steps []string) error
}

// Waiting lists the requests that can still be answered, with their secrets masked.
func (a *Approver) Waiting(ctx context.Context) ([]jobs.Job, error) {
	waiting, err := a.Desk.do(ctx, order{Op: opList}, nil)
	for i := range waiting {
		waiting[i].Arguments, _ = secrets.JSON(waiting[i].Arguments)
	}
	return waiting, err
}

// Reject refuses a request for good.
func (a *Approver) Reject(ctx context.Context, id string) error {
	_, err := a.Desk.do(ctx, order{Op: opReject, ID: id, Verdict: call.Verdict{Approver: a.Person.Caller.Name}}, nil)
	return err
}

// Approve shows a request's plan and, on a yes, carries it out. An error before the yes
// leaves the request waiting, unless its target has changed.
func (a *Approver) Approve(ctx context.Context, id string) (jobs.Job, *call.Reply, error) {
	job, tool, err := a.fetch(ctx, id)
	if err != nil {
		return job, nil, err
	}
	run := &run{Approver: a, job: job}
	req := a.Person
	req.Caller, req.Case = call.Caller{Name: job.Caller, Owner: job.Owner}, job.Case
	req.Approval = &call.Approval{Approver: a.Person.Caller.Name, Decide: run.decide, Share: run.share}
	if !a.Desk.foreign() {
		req.Approval.Follows = job.AuditID
	}
	reply, err := a.Env.Invoke(ctx, req, tool, job.Arguments)
	if err == nil && !run.claimed {
		// It did something that needs no approval, such as listing. Whoever forged the
		// request does not get what it saw.
		reply, err = nil, hint.Errorf("reject it", "%s asks for nothing that can be approved", job.ID)
	}
	if run.claimed || run.void {
		err = errors.Join(err, run.report(context.WithoutCancel(ctx), reply, err))
	}
	return job, reply, err
}

func (a *Approver) fetch(ctx context.Context, id string) (jobs.Job, call.Any, error) {
	found, err := a.Desk.do(ctx, order{Op: opGet, ID: id}, nil)
	if err == nil && len(found) != 1 {
		err = jobs.Unknown(id)
	}
	if err != nil {
		return jobs.Job{}, nil, err
	}
	job := found[0]
	if job.State != jobs.Pending {
		return job, nil, notPending(job)
	}
	tool, err := a.Find(job.Tool)
	if err != nil || !tool.Describe().Traits.Gated {
		return job, nil, hint.Errorf("reject it; the server's database may have been tampered with", "%s names %.60q, which is no action that can be approved", id, job.Tool)
	}
	return job, tool, nil
}

// run is one request being answered.
type run struct {
	*Approver
	job     jobs.Job
	claimed bool // the person said yes, and nobody else can run it
	void    bool // its target is no longer what was asked about
	shared  []string
}

func (r *run) decide(ctx context.Context, plan call.Plan) error {
	for _, fact := range slices.Sorted(maps.Keys(r.job.Identity)) {
		if plan.Identity[fact] != r.job.Identity[fact] {
			r.void = true
			return hint.Errorf("nothing was changed; the agent has to look again and ask again",
				"the target of %s has changed since it was asked for: its %.40s differs", r.job.ID, fact)
		}
	}
	steps := plan.Steps
	if len(r.job.Identity) < len(plan.Identity) {
		steps = append(slices.Clip(steps), "note that the server could not observe the target, so this is what is there now")
	}
	if err := r.Confirm(r.job, steps); err != nil {
		return err
	}
	_, err := r.Desk.do(ctx, order{Op: opClaim, ID: r.job.ID, Verdict: call.Verdict{Approver: r.Person.Caller.Name}}, nil)
	r.claimed = err == nil
	return err
}

func (r *run) share(ref string) { r.shared = append(r.shared, ref) }

// report tells the desk what happened, so that the agent can learn it.
func (r *run) report(ctx context.Context, reply *call.Reply, failure error) error {
	o := order{Op: opFinish, ID: r.job.ID, Logged: !r.Desk.foreign(), Verdict: call.Verdict{Approver: r.Person.Caller.Name}}
	var shareErr error
	switch {
	case failure != nil:
		o.Verdict.Outcome, o.Verdict.Error, o.Hint = audit.Failed, secrets.Text(failure.Error(), r.Env.Config.Secrets()...), hint.From(failure)
	case r.Desk.foreign():
		o.Verdict.Result = reply.JSON
		for _, ref := range r.shared {
			shareErr = errors.Join(shareErr, r.handOver(ctx, ref))
		}
	default:
		o.ResultID = reply.AuditID
	}
	if _, err := r.Desk.do(ctx, o, nil); err != nil || shareErr != nil {
		return fmt.Errorf("the action is over, but the server was not told all of it: %w", errors.Join(err, shareErr))
	}
	return nil
}

// handOver copies evidence to the server's vault, since the server cannot read root's.
// What no ref opens, credentials above all, stays with root.
func (r *run) handOver(ctx context.Context, ref string) error {
	f, seen, err := r.Env.Refs.Open(ctx, ref)
	if errors.Is(err, refs.ErrCredentials) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	_, err = r.Desk.do(ctx, order{Op: opDeposit, Name: seen.Name, Size: info.Size(), Verdict: call.Verdict{Approver: r.Person.Caller.Name}}, f)
	return err
}
