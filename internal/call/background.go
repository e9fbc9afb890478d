package call

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/secrets"
)

var errShutdown = errors.New("the server stopped")

// background is the work that has outlived its request.
type background struct {
	sync.WaitGroup
	ctx    context.Context // ends when the process is closing down
	cancel context.CancelFunc
}

func newBackground() *background {
	b := &background{}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	return b
}

func (b *background) stop() {
	b.cancel()
	b.Wait()
}

// task is a handler running in a goroutine of its own.
type task struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}
	fields []byte
	err    error
}

// performPatiently waits for the work as long as the request allows, and then turns it
// into a job. Until then cancelling the request cancels the work; afterwards it does not.
func (c *Call) performPatiently(ctx context.Context, run work) (*Reply, error) {
	t := &task{done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	untie := context.AfterFunc(ctx, func() { t.cancel(context.Cause(ctx)) })
	go func() {
		defer close(t.done)
		t.fields, t.err = guarded(t.ctx, c, run)
	}()

	select {
	case <-t.done:
	case <-time.After(c.request.Patience):
		reply, follow, err := c.announceJob(ctx, t)
		if err == nil {
			untie()
			c.background.Go(follow)
			return reply, nil
		}
		slog.Warn("a call could not become a job, so its request goes on waiting", "error", err)
		<-t.done
	}
	untie()
	defer t.cancel(nil)
	return c.conclude(t.ctx, t.fields, t.err)
}

// announceJob returns the reply that names the job, and the function that sees it out.
func (c *Call) announceJob(ctx context.Context, t *task) (*Reply, func(), error) {
	job := c.newJob("job", jobs.Running)
	hold, err := c.Jobs.Hold(job.ID)
	if err != nil {
		return nil, nil, err
	}
	reply := &Reply{Meta: Meta{Status: Running, JobID: job.ID, Warnings: []Warning{
		{"running", "the call is still at work; get its result from mcp_manage_job with this job_id"}}}}
	if err = c.record.finish(ctx, reply, nil); err == nil {
		job.AuditID = reply.AuditID
		err = c.Jobs.Add(ctx, job)
	}
	if err != nil {
		hold.Release()
		return nil, nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.request.OnProgress, c.request.OnItem = nil, nil // their request is over
	return reply, func() {
		defer hold.Release()
		c.follow(job.ID, t)
	}, nil
}

func (c *Call) newJob(prefix string, state jobs.State) *jobs.Job {
	return &jobs.Job{ID: jobs.NewID(prefix), Tool: c.record.tool, State: state, Caller: c.Caller.Name, Owner: c.Caller.Owner, Case: c.Case}
}

// follow publishes a job's progress, stops it when asked to, and stores its outcome.
func (c *Call) follow(id string, t *task) {
	defer t.cancel(nil)
	defer context.AfterFunc(c.background.ctx, func() { t.cancel(errShutdown) })()
	for tick, working := time.Tick(250*time.Millisecond), true; working; {
		select {
		case <-t.done:
			working = false
		case <-tick:
			c.mu.Lock()
			progress := c.progress.String()
			c.mu.Unlock()
			if stop, err := c.Jobs.CheckIn(t.ctx, id, progress); err == nil && stop {
				t.cancel(context.Canceled)
			}
		}
	}

	reply, err := c.conclude(t.ctx, t.fields, t.err)
	state, outcome := jobs.Done, jobs.Outcome{}
	switch {
	case err == nil:
		outcome.ResultID = reply.AuditID
	case errors.Is(context.Cause(t.ctx), errShutdown):
		state = jobs.Interrupted
	case t.ctx.Err() != nil:
		state = jobs.Cancelled
	default:
		state, outcome = jobs.Failed, jobs.Outcome{Error: secrets.Text(err.Error(), c.record.secrets...), Hint: hint.From(err)}
	}
	if _, err := c.Jobs.Move(t.ctx, id, jobs.Running, state, outcome); err != nil {
		slog.Error("a job's outcome could not be stored", "job", id, "error", err)
	}
}
