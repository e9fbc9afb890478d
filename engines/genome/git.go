package genome

import (
	"context"
	"sync"
	"time"

	"glovebox/engines/gitrepo"
)

// State says whether a working tree differs from its last commit.
type State string

// The states.
const (
	Clean   State = "clean"
	Dirty   State = "dirty"
	Unknown State = "unknown"
)

// Git is the repository that a project lies in.
type Git struct {
	Repository bool      `json:"repository"`
	Branch     string    `json:"branch" help:"Empty if HEAD is detached."`
	Restricted bool      `json:"restricted"`
	State      State     `json:"state" enum:"clean,dirty,unknown" help:"unknown until a large tree has been compared; ask again."`
	CheckedAt  time.Time `json:"checked_at,omitzero" help:"When state was true."`
}

// readGit leaves the state unknown.
func readGit(dir string, o Options) Git {
	repo, err := gitrepo.Open(dir, o.Open)
	if err != nil {
		return Git{State: Unknown}
	}
	defer repo.Close()
	branch, err := repo.Branch()
	return Git{Repository: err == nil, Branch: branch, Restricted: o.Restricts(branch), State: Unknown}
}

// compare opens the repository anew, since it may outlast the reading that started it.
func compare(ctx context.Context, dir string, open gitrepo.Opener) (state State) {
	defer func() {
		if recover() != nil { // a repository's bytes must not end the server
			state = Unknown
		}
	}()
	repo, err := gitrepo.Open(dir, open)
	if err != nil {
		return Unknown
	}
	defer repo.Close()
	top, err := open(repo.Top)
	if err != nil {
		return Unknown
	}
	defer top.Close()
	switch dirty, err := repo.Dirty(ctx, top); {
	case err != nil:
		return Unknown
	case dirty:
		return Dirty
	}
	return Clean
}

// dirtyWatch compares a tree in the background, one comparison at a time.
type dirtyWatch struct {
	mu      sync.Mutex
	running chan struct{} // closed when the comparison under way is over; nil if there is none
	state   State
	began   time.Time // of the comparison that state is from
	took    time.Duration
}

// start begins a comparison, unless one is under way, and returns what is closed when it is over.
func (w *dirtyWatch) start(compare func(context.Context) State) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running != nil {
		return w.running
	}
	over, began := make(chan struct{}), time.Now()
	w.running = over
	go func() {
		defer close(over)
		ctx, cancel := context.WithTimeout(context.Background(), remembered)
		defer cancel()
		state := compare(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.running, w.state, w.began, w.took = nil, state, began, time.Since(began)
	}()
	return over
}

// remembered is how long a comparison's answer stands in for a later one's.
const remembered = 30 * time.Second

// latest waits for a comparison, unless the last shows that to be in vain, and returns the newest answer.
func (w *dirtyWatch) latest(ctx context.Context, over <-chan struct{}, patience time.Duration) (State, time.Time) {
	w.mu.Lock()
	if w.took > 2*patience {
		patience = 0
	}
	w.mu.Unlock()
	select {
	case <-over:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.began) > remembered || w.state == Unknown {
		return Unknown, time.Time{}
	}
	return w.state, w.began.UTC().Truncate(time.Millisecond)
}
