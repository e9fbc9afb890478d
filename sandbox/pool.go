package sandbox

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"glovebox/sandbox/internal/box"
)

const (
	// mostShelves bounds the kinds of container that are kept warm.
	mostShelves = 3
	// headStart lets a job's reply leave before an engine starts to compete for the machine.
	headStart = 30 * time.Millisecond
)

// pool keeps containers waiting, and does its starting and removing off the caller's path.
type pool struct {
	start   func(context.Context, box.Plan) (*box.Container, error)
	size    int
	work    sync.WaitGroup
	closing chan struct{}

	mu      sync.Mutex
	shelves []*shelf         // the one used last comes last
	stuck   []*box.Container // their removal failed, as it does while an engine is down
}

// shelf holds the waiting containers of one plan.
type shelf struct {
	plan    box.Plan
	waiting []*box.Container
	filling bool
}

func newPool(start func(context.Context, box.Plan) (*box.Container, error), size int) *pool {
	return &pool{start: start, size: size, closing: make(chan struct{})}
}

// take returns a waiting container of this plan, or nil.
func (p *pool) take(plan box.Plan) *box.Container {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.find(plan)
	if s == nil || len(s.waiting) == 0 {
		return nil
	}
	c := s.waiting[0]
	s.waiting = s.waiting[1:]
	return c
}

// retire removes a container that has done its job. If plan is not nil, it sees to it
// that others of that plan will be waiting.
func (p *pool) retire(c *box.Container, plan *box.Plan) {
	p.work.Go(func() {
		select {
		case <-time.After(headStart):
		case <-p.closing:
		}
		p.discard(c)
		if plan != nil && p.size > 0 {
			p.refill(*plan)
		}
	})
}

func (p *pool) refill(plan box.Plan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.closing:
		return
	default:
	}
	s := p.find(plan)
	if s == nil {
		s = &shelf{plan: plan}
	}
	p.shelves = append(slices.DeleteFunc(p.shelves, func(other *shelf) bool { return other == s }), s)
	if len(p.shelves) > mostShelves {
		p.discard(p.shelves[0].waiting...)
		p.shelves = p.shelves[1:]
	}
	if !s.filling && len(s.waiting) < p.size {
		s.filling = true
		p.fill(s)
	}
}

// fill starts one container at a time, to leave the machine to the jobs. After a failure
// it stops until the next job, which reports the cause.
func (p *pool) fill(s *shelf) {
	p.background(func(ctx context.Context) {
		c, err := p.start(ctx, s.plan)
		p.mu.Lock()
		defer p.mu.Unlock()
		s.filling = false
		switch {
		case err != nil:
			slog.Debug("could not start a warm container", "error", err)
		case !slices.Contains(p.shelves, s):
			p.discard(c)
		default:
			s.waiting = append(s.waiting, c)
			if s.filling = len(s.waiting) < p.size; s.filling {
				p.fill(s)
			}
		}
	})
}

func (p *pool) find(plan box.Plan) *shelf {
	if i := slices.IndexFunc(p.shelves, func(s *shelf) bool { return reflect.DeepEqual(s.plan, plan) }); i >= 0 {
		return p.shelves[i]
	}
	return nil
}

// empty discards every waiting container.
func (p *pool) empty() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.shelves {
		p.discard(s.waiting...)
	}
	p.shelves = nil
}

// discard ends containers now, and removes them soon.
func (p *pool) discard(containers ...*box.Container) {
	for _, c := range containers {
		c.Hangup()
		p.background(func(ctx context.Context) {
			if err := c.Remove(ctx); err != nil {
				slog.Debug("could not remove a container yet", "error", err)
				p.mu.Lock()
				defer p.mu.Unlock()
				p.stuck = append(p.stuck, c)
			}
		})
	}
}

// retryStuck tries again to remove the containers that would not go.
func (p *pool) retryStuck() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.discard(p.stuck...)
	p.stuck = nil
}

func (p *pool) background(work func(context.Context)) {
	p.work.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		work(ctx)
	})
}

func (p *pool) close() error {
	close(p.closing)
	p.empty()
	p.retryStuck()
	p.work.Wait()
	if len(p.stuck) > 0 {
		return errors.New("some containers could not be removed; the next start will sweep them")
	}
	return nil
}

// gate bounds the jobs that run and those that wait.
type gate struct{ running, admitted chan struct{} }

func newGate(concurrent, queue int) *gate {
	return &gate{running: make(chan struct{}, concurrent), admitted: make(chan struct{}, concurrent+queue)}
}

func (g *gate) enter(ctx context.Context) (leave func(), err error) {
	select {
	case g.admitted <- struct{}{}:
	default:
		return nil, box.Errorf("try again when some have finished; the operator can raise sandbox.max_concurrent and sandbox.max_queued",
			"%w: %d jobs are running and %d are waiting", ErrBusy, cap(g.running), cap(g.admitted)-cap(g.running))
	}
	select {
	case g.running <- struct{}{}:
		return func() { <-g.running; <-g.admitted }, nil
	case <-ctx.Done():
		<-g.admitted
		return nil, ctx.Err()
	}
}
