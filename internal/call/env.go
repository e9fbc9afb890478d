package call

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"glovebox/engines/genome"
	"glovebox/internal/config"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/sandboxes"
	"glovebox/internal/store"
	"glovebox/internal/workspace"
)

// Env is what calls share for the life of a process. It is safe for concurrent use.
type Env struct {
	Config    *config.Config
	Policy    policy.Policy
	Workspace *workspace.Workspace
	DB        *sql.DB
	Refs      *refs.Registry
	Sandboxes *sandboxes.Set
	Jobs      *jobs.Table
	Genome    *genome.Reader

	// InInbox is set when the starting directory was unfit to be the workspace.
	InInbox bool

	background *background
	owner      string // set for one of several callers
}

// Options say how a front door was started.
type Options struct {
	Workspace string // "" for the current directory
	ForAgents bool   // serve or call: an unfit current directory is not taken unasked
	Policy    policy.Policy

	// RefSources adds the kinds of ref that need an engine to open.
	RefSources func(*Env) map[string]refs.Source
}

// Open opens the store and the workspace.
func Open(ctx context.Context, cfg *config.Config, o Options) (*Env, error) {
	if err := o.Policy.Validate(); err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, cfg.StateDir)
	if err != nil {
		return nil, err
	}
	env := &Env{Config: cfg, Policy: o.Policy, DB: db, Genome: &genome.Reader{}, background: newBackground()}
	env.Jobs = jobs.New(db, filepath.Join(cfg.StateDir, "jobs"), time.Now)
	if err := env.openWorkspace(o); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	env.Workspace.Models = func() []string { return env.Project().SAST.Models }
	var sources map[string]refs.Source
	if o.RefSources != nil {
		sources = o.RefSources(env)
	}
	env.Sandboxes = sandboxes.New(cfg)
	env.Refs = refs.New(db, cfg.StateDir, sources)
	return env, nil
}

func (e *Env) openWorkspace(o Options) (err error) {
	around := workspace.Options{Evidence: e.Config.EvidenceRoots, Protected: e.Config.Protected}
	if o.Workspace != "" {
		e.Workspace, err = workspace.Open(o.Workspace, around)
		return err
	}
	home, _ := os.UserHomeDir() // with no home there is none to avoid
	if dir, err := os.Getwd(); err == nil && (!o.ForAgents || !workspace.Unfit(dir, home)) {
		if e.Workspace, err = workspace.Open(dir, around); err == nil {
			return nil
		}
	}
	if err := os.MkdirAll(e.Config.Inbox(), 0o700); err != nil {
		return fmt.Errorf("create the inbox: %w", err)
	}
	e.InInbox = true
	e.Workspace, err = workspace.Open(e.Config.Inbox(), around)
	return err
}

// For returns e as one of a server's several callers has it. Only e itself is closed.
func (e *Env) For(owner string, role policy.Role) *Env {
	own := *e
	own.owner, own.Policy.Role = owner, role
	return &own
}

// In returns e with another workspace, and none of a front door's limits. Only e itself is closed.
func (e *Env) In(w *workspace.Workspace) *Env {
	own := *e
	own.Workspace, own.Policy = w, policy.Policy{NoNetwork: e.Policy.NoNetwork}
	return &own
}

// Sees reports whether e's caller may know of the calls and jobs of owner. A local one may.
func (e *Env) Sees(owner string) bool { return e.owner == "" || e.owner == owner }

// AuditScope is the [audit.Filter] caller that keeps e's caller to the entries they may see.
func (e *Env) AuditScope() string { return e.owner }

// AwaitJobs waits until the calls that became jobs have ended.
func (e *Env) AwaitJobs(ctx context.Context) error {
	done := make(chan struct{})
	go func() { e.background.Wait(); close(done) }()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Project reads the workspace's own settings as they are now.
func (e *Env) Project() config.Project { return e.Config.LoadProject(e.Workspace.OpenFile) }

// Close releases everything that e holds.
func (e *Env) Close() error {
	e.background.stop()
	return errors.Join(e.Sandboxes.Close(), e.Workspace.Close(), e.DB.Close())
}
