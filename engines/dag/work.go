package dag

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"glovebox/engines/internal/advice"
)

const (
	defaultLease = 15 * time.Minute
	longestLease = 24 * time.Hour
	// mostOrphanings is how often a task may lose its agent before it fails.
	mostOrphanings = 3
)

func (t *tx) leaseEnd(lease time.Duration) int64 {
	return t.now.Add(min(cmp.Or(lease, defaultLease), longestLease)).UnixMilli()
}

// Ready lists the tasks that can be claimed: all, or if agent is set, those open to it.
func (p Pipeline) Ready(ctx context.Context, agent string) ([]Task, error) {
	return within(ctx, p, func(t *tx) ([]Task, error) {
		ready, err := t.tasks("state = 'READY'")
		return slices.DeleteFunc(ready, func(task Task) bool { return agent != "" && !openTo(task.Role, agent) }), err
	})
}

func openTo(role, agent string) bool { return role == "" || mailbox(role) == mailbox(agent) }

// Claim gives agent the oldest ready task that is open to it. It returns one task, or none.
func (p Pipeline) Claim(ctx context.Context, agent string, lease time.Duration) ([]Task, error) {
	if err := checkName("from_agent", agent); err != nil {
		return nil, err
	}
	return within(ctx, p, func(t *tx) ([]Task, error) {
		roles, err := t.strings("SELECT role FROM tasks WHERE pipeline = ? AND state = 'READY' GROUP BY role ORDER BY min(rowid)", t.pipeline)
		i := slices.IndexFunc(roles, func(role string) bool { return openTo(role, agent) })
		if i < 0 {
			return nil, err
		}
		var id string
		if err := t.row("SELECT id FROM tasks WHERE pipeline = ? AND state = 'READY' AND role = ? ORDER BY rowid LIMIT 1", t.pipeline, roles[i]).Scan(&id); err != nil {
			return nil, err
		}
		task, err := t.update(Update{ID: id, State: Running, Agent: agent, Lease: lease})
		return []Task{task}, err
	})
}

// Update is a change of one task's state.
type Update struct {
	ID    string
	State State
	Agent string // by default, the one that the task is meant for
	// Attempt, if set, must be that of the present claim. With Running, it renews the lease.
	Attempt int
	Lease   time.Duration
	Result  string
}

// Update claims, renews, gives back, completes, fails or retries a task.
func (p Pipeline) Update(ctx context.Context, u Update) (Task, error) {
	return within(ctx, p, func(t *tx) (Task, error) { return t.update(u) })
}

func (t *tx) update(u Update) (Task, error) {
	task, err := t.task(u.ID)
	u.Agent = cmp.Or(u.Agent, task.Role, "agent")
	if err = cmp.Or(err, checkName("from_agent", u.Agent), checkText("result", u.Result)); err != nil {
		return Task{}, err
	}
	if err := t.allow(task, u); err != nil {
		return Task{}, err
	}
	var lease int64
	if u.State == Running {
		lease = t.leaseEnd(u.Lease)
	}
	if task.State == Ready {
		task.Attempt++
	}
	if err := t.exec(`UPDATE tasks SET orphaned = iif(state = 'FAILED', 0, orphaned), state = ?, agent = ?, attempt = ?, lease_until = ?, result = ?
		WHERE pipeline = ? AND id = ?`, u.State, u.Agent, task.Attempt, lease, u.Result, t.pipeline, u.ID); err != nil {
		return Task{}, err
	}
	if err := t.promote("id IN (SELECT task FROM task_needs WHERE pipeline = ?1 AND needs = ?2)", u.ID); err != nil {
		return Task{}, err
	}
	return t.task(u.ID)
}

// allow holds the rules of the state machine.
func (t *tx) allow(task Task, u Update) error {
	holds := mailbox(task.Agent) == mailbox(u.Agent) && (u.Attempt == task.Attempt || u.Attempt == 0 && u.State != Running)
	switch {
	case u.State == "" || u.State == Pending:
		return advice.Errorf("give status: RUNNING to claim it, COMPLETED, FAILED, or READY to give it back or retry it", "a task cannot be set to %q", u.State)
	case task.State == Pending:
		waiting, err := t.strings(`SELECT id || ' (' || state || ')' FROM tasks WHERE pipeline = ?1 AND state <> 'COMPLETED'
			AND id IN (SELECT needs FROM task_needs WHERE pipeline = ?1 AND task = ?2) LIMIT 20`, t.pipeline, task.ID)
		return cmp.Or(err, advice.Errorf("take a task from get_ready", "the task %q still waits for %s", task.ID, strings.Join(waiting, ", ")))
	case task.State == Completed, task.State == Failed && u.State != Ready, task.State == Ready && u.State == Ready:
		return advice.Errorf("take a task from get_ready; a failed one is retried by setting it READY", "the task %q is %s already", task.ID, task.State)
	case task.State == Running && !holds:
		return advice.Errorf("take another from get_ready; its holder renews the lease by passing attempt",
			"the task %q is claimed by %q, in attempt %d, until %s", task.ID, task.Agent, task.Attempt, task.LeaseUntil.Format(time.RFC3339))
	case task.State == Ready && u.State != Running && task.Attempt > 0, task.State == Ready && u.Attempt != 0:
		return advice.Errorf("claim it again by setting it RUNNING, without attempt", "the claim on %q has ended", task.ID)
	case u.State == Completed:
		return t.requireDrained(u.Agent)
	}
	return nil
}

// RecoverOrphans returns the tasks whose lease has run out to the ready ones, or fails those
// that this has happened to too often, and lists them.
func (p Pipeline) RecoverOrphans(ctx context.Context) ([]Task, error) {
	return within(ctx, p, func(t *tx) (recovered []Task, err error) {
		ids, err := t.strings(`UPDATE tasks SET orphaned = orphaned + 1, lease_until = 0, state = iif(orphaned < ?3, 'READY', 'FAILED'),
			result = iif(orphaned < ?3, '', 'its lease ran out ' || (orphaned + 1) || ' times')
			WHERE pipeline = ?1 AND state = 'RUNNING' AND lease_until <= ?2 RETURNING id`, t.pipeline, t.now.UnixMilli(), mostOrphanings)
		for i := 0; i < len(ids) && err == nil; i++ {
			recovered = append(recovered, Task{})
			recovered[i], err = t.task(ids[i])
		}
		return recovered, err
	})
}
