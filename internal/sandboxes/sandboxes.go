// Package sandboxes opens the configured sandbox when it is first needed, so that a
// process that needs none touches no engine.
package sandboxes

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"glovebox/engines/testrun"
	"glovebox/internal/config"
	"glovebox/sandbox"
)

// Set holds the back ends that a process has opened. It is safe for concurrent use.
type Set struct {
	config  *config.Config
	options sandbox.Options
	opening sync.WaitGroup

	mu   sync.Mutex
	open map[string]*sandbox.Sandbox
}

// New returns a Set that keeps no containers warm.
func New(cfg *config.Config) *Set {
	c := cfg.Sandbox
	return &Set{config: cfg, open: map[string]*sandbox.Sandbox{}, options: sandbox.Options{
		Backend: c.Backend, DockerHost: c.DockerHost, ContainerdAddress: c.ContainerdAddress,
		Dir:    filepath.Join(cfg.CacheDir, "sandbox"),
		NoHost: !c.HostImage, Concurrent: c.MaxConcurrent, Queue: c.MaxQueued,
	}}
}

// Serve is for a process that stays, before its first call. It turns the warm pool on,
// and sweeps up if an earlier process was killed.
func (s *Set) Serve(ctx context.Context) {
	s.options.Warm = s.config.Sandbox.Warm
	if s.options.NeedsSweep() {
		s.opening.Go(func() {
			if _, err := s.Default(ctx); err != nil {
				slog.Warn("could not look for the containers that an earlier run left", "error", err)
			}
		})
	}
}

// Configured names the back end that [Set.Default] opens.
func (s *Set) Configured() string { return s.options.Choose() }

// Default returns the configured sandbox. A failure is not remembered.
func (s *Set) Default(ctx context.Context) (*sandbox.Sandbox, error) {
	return s.get(ctx, s.options.Backend)
}

// AtLeast returns the back end that a caller asked for, or the configured one if that is
// stronger or none was named. The engines are equally strong.
func (s *Set) AtLeast(ctx context.Context, backend string) (*sandbox.Sandbox, error) {
	configured, err := s.Default(ctx)
	if backend == "" || backend == sandbox.Builtin {
		return configured, err
	}
	if err == nil {
		if name, _ := configured.Backend(); name == backend {
			return configured, nil
		}
	}
	return s.get(ctx, backend)
}

// get goes by the name as asked, so that "auto" keeps an engine whose socket goes away.
func (s *Set) get(ctx context.Context, backend string) (*sandbox.Sandbox, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if opened := s.open[backend]; opened != nil {
		return opened, nil
	}
	o := s.options
	o.Backend = backend
	opened, err := sandbox.Open(ctx, o)
	if err == nil {
		s.open[backend] = opened
	}
	return opened, err
}

// Limits are the operator's limits on a diagnostic tool.
func (s *Set) Limits() sandbox.Limits {
	c := s.config.Sandbox
	return sandbox.Limits{Time: time.Duration(c.Timeout), Memory: c.MemoryMB << 20, CPUs: c.CPUs}
}

// Tests returns the engine that runs tests on runner, as the operator has set it up.
func (s *Set) Tests(runner sandbox.Runner) *testrun.Engine {
	c := s.config.Sandbox.Tests
	e := &testrun.Engine{Runner: runner, Environ: os.Environ(), Image: c.Image, CacheDir: s.config.CacheDir}
	for _, dir := range c.Mounts {
		e.Mounts = append(e.Mounts, s.config.Path(dir))
	}
	return e
}

// Close returns when every container is removed.
func (s *Set) Close() error {
	s.opening.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, opened := range s.open {
		errs = append(errs, opened.Close())
	}
	clear(s.open)
	return errors.Join(errs...)
}
