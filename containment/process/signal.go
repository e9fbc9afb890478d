package process

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

const (
	poll = 2 * time.Millisecond
	// settle bounds the wait for a tree to hold still, and for a killed process to go.
	settle = 10 * time.Second
)

// Outcome says what became of a tree's processes.
type Outcome struct {
	Affected []int // ended, stopped or resumed
	Missed   []int // not
}

// Freeze stops the whole tree and calls record while it is still. If either fails, what
// was running runs again.
func (t *Tree) Freeze(ctx context.Context, record func() error) (Outcome, error) {
	defer t.clearMarks()
	if err := t.freezeAndRecord(ctx, record); err != nil {
		return Outcome{}, err
	}
	return Outcome{pids(t.live()), t.spared}, nil
}

func (t *Tree) freezeAndRecord(ctx context.Context, record func() error) (err error) {
	recorded := false
	defer func() {
		if !recorded { // also on a panic
			t.thaw(t.members)
		}
	}()
	if err = t.freeze(ctx); err == nil {
		err = record()
	}
	recorded = err == nil
	return err
}

// Resume continues every process of the tree.
func (t *Tree) Resume() Outcome {
	var o Outcome
	// Children first, so that no parent wakes to find a stopped child.
	for _, m := range slices.Backward(t.live()) {
		if m.signal(unix.SIGCONT) == nil {
			o.Affected = append(o.Affected, m.pid)
		} else {
			o.Missed = append(o.Missed, m.pid)
		}
	}
	slices.Reverse(o.Affected)
	return o
}

// Kill freezes the tree and calls record, as [Tree.Freeze] does. Then it sends TERM, and
// after grace, or as soon as ctx ends, KILL. It returns once they are seen to be gone.
func (t *Tree) Kill(ctx context.Context, grace time.Duration, record func() error) (Outcome, error) {
	defer t.clearMarks()
	if err := t.freezeAndRecord(ctx, record); err != nil {
		return Outcome{}, err
	}
	t.terminate(ctx, grace)

	// From here on there is no way back, so the caller's cancellation no longer counts.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settle)
	defer cancel()
	for {
		// A tree that will not hold still is killed as far as it is known, and looked at again.
		round, done := context.WithTimeout(ctx, settle/10)
		stable := t.freeze(round) == nil
		done()
		live := t.live()
		for _, m := range live {
			_ = m.signal(unix.SIGKILL) // whoever withstands it is reported below
		}
		if stable && len(live) == 0 || !sleep(ctx) {
			break
		}
	}
	live := t.live()
	t.thaw(live)
	gone := slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return slices.Contains(live, m) })
	return Outcome{pids(gone), append(pids(live), t.spared...)}, nil
}

// terminate gives those that heed TERM the chance to end cleanly. Those that ignore it
// stay frozen: time would only help them.
func (t *Tree) terminate(ctx context.Context, grace time.Duration) {
	var asked []*member
	for _, m := range t.live() {
		if s, err := readStatus(m.pid); grace > 0 && err == nil && !s.ignores(unix.SIGTERM) && m.signal(unix.SIGTERM) == nil {
			m.frozen = true // so that one that was stopped before is continued too
			asked = append(asked, m)
		}
	}
	t.thaw(asked)
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	for slices.ContainsFunc(asked, func(m *member) bool { return !m.exited() }) && sleep(ctx) {
	}
}

// freeze stops members and looks for more, until a look finds none and all are still.
func (t *Tree) freeze(ctx context.Context) error {
	const stuck = time.Second // in an uninterruptible sleep it cannot fork, and stops on waking
	ctx, cancel := context.WithTimeout(ctx, settle)
	defer cancel()
	for quietSince := time.Now(); ; {
		moving := false
		for _, m := range t.live() {
			if err := t.stop(m); err != nil {
				return err
			}
			moving = moving || !still(m.pid)
		}
		grew, err := t.grow()
		switch {
		case err != nil:
			return err
		case grew:
			quietSince = time.Now()
		case !moving || time.Since(quietSince) > stuck:
			return nil
		}
		if !sleep(ctx) {
			return advice.Errorf("what was stopped runs again; try again, from a process higher in the tree",
				"the tree of %d did not hold still: %w", t.root.pid, context.Cause(ctx))
		}
	}
}

func (t *Tree) stop(m *member) error {
	t.setMark(m)
	if m.Stopped() {
		return nil
	}
	if err := m.Signallable(); err != nil {
		return err
	}
	m.frozen = true
	return m.signal(unix.SIGSTOP)
}

// grow stops and takes in new descendants, and reports whether there were any.
func (t *Tree) grow() (grew bool, err error) {
	newest := lastPID()
	all, err := snapshot()
	if err != nil {
		return false, err
	}
	for _, s := range t.newcomers(all) {
		taken, takeErr := t.take(s)
		grew, err = grew || taken, errors.Join(err, takeErr)
	}
	// A process that forks and exits in a loop is gone before a snapshot reaches it, so
	// the PIDs given out since are chased one by one.
	const chase = 10_000
	for pid := newest + 1; pid < newest+chase && pid <= lastPID(); pid++ {
		if !t.marked(pid) {
			continue
		}
		if s, statErr := readStatus(pid); statErr == nil {
			taken, takeErr := t.take(s)
			grew, err = grew || taken, errors.Join(err, takeErr)
		}
	}
	return grew, err
}

// take reports whether s was news, which it is even if it has gone: it may have forked first.
func (t *Tree) take(s status) (bool, error) {
	if m := t.byPID[s.pid]; m != nil && m.started == s.started || slices.Contains(t.spared, s.pid) {
		return false, nil
	}
	p, err := hold(s)
	switch {
	case errors.Is(err, unix.ESRCH):
		return true, nil
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOENT): // a member's thread
		return false, nil
	case err != nil:
		return false, err
	}
	if t.refusal(s) != nil || p.Signallable() != nil {
		t.spared = append(t.spared, s.pid)
		return false, p.Close()
	}
	return true, t.stop(t.add(p))
}

func (t *Tree) thaw(members []*member) {
	for _, m := range slices.Backward(members) {
		if m.frozen {
			_ = m.signal(unix.SIGCONT) // whoever could be stopped can be continued
			m.frozen = false
		}
	}
}

// sleep pauses between looks, and reports whether to go on.
func sleep(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(poll):
		return true
	}
}
