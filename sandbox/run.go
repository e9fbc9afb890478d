package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/builtin"
	"glovebox/sandbox/internal/wire"
)

const (
	// usualInput is the room for inputs in a warm container. A job with more starts cold.
	usualInput = 256 << 20
	// ownThreads is what the first process takes of the limit on processes.
	ownThreads = 16
)

// Run implements [Runner].
func (s *Sandbox) Run(ctx context.Context, spec Spec) (Result, error) {
	spec.Limits = spec.Limits.withDefaults()
	if err := spec.check(); err != nil {
		return Result{}, err
	}
	leave, err := s.gate.enter(ctx)
	if err != nil {
		return Result{}, err
	}
	defer leave()
	plan, job, err := s.plan(ctx, spec)
	if err != nil {
		return Result{}, err
	}
	s.pool.retryStuck()
	result, err := s.runPlanned(ctx, plan, job, spec)
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	if err != nil {
		return Result{}, s.explain(err, spec)
	}
	result.Limits, result.Place = spec.Limits, Place{Backend: s.name, Image: spec.Image, Fallback: s.fallback}
	return result, nil
}

func (s *Sandbox) runPlanned(ctx context.Context, plan box.Plan, job wire.Job, spec Spec) (Result, error) {
	var again *box.Plan // only a plan that other jobs will share is worth keeping warm
	if spec.Tree == nil && spec.Mounts == nil && spec.Socket == "" && spec.inputRoom() == usualInput {
		again = &plan
	}
	if warm := s.pool.take(plan); warm != nil {
		result, err := exchange(ctx, warm, job, spec)
		s.pool.retire(warm, again)
		if lost, ok := errors.AsType[*lostError](err); !ok || lost.started || ctx.Err() != nil {
			return result, err
		}
		s.pool.empty() // it died waiting, as they all do when the engine restarts
	}
	cold, err := s.start(ctx, plan)
	if err != nil {
		return Result{}, err
	}
	defer s.pool.retire(cold, again)
	return exchange(ctx, cold, job, spec)
}

// start returns a container that is ready for a job.
func (s *Sandbox) start(ctx context.Context, plan box.Plan) (*box.Container, error) {
	// An engine that is interrupted half-way through leaves a container that we cannot name yet.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	c, err := s.backend.Start(ctx, plan)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, c.Hangup)()
	plan.Setup.Root = c.Root
	if err = wire.NewWriter(c.Stdin).Value(wire.KindSetup, plan.Setup); err == nil {
		err = wire.Expect(c.Stdout, wire.KindReady, nil)
	}
	if err == nil {
		return c, nil
	}
	s.pool.discard(c)
	switch failure, ok := errors.AsType[*wire.Failure](err); {
	case !ok:
		return nil, &lostError{cause: err, stderr: c.Stderr.String()}
	case failure.Denied && s.name == Builtin:
		return nil, builtin.Explain(err)
	}
	return nil, err
}

// plan turns a Spec into a container to start and a job to send it.
func (s *Sandbox) plan(ctx context.Context, spec Spec) (plan box.Plan, job wire.Job, err error) {
	if plan.Image, err = s.image(ctx, spec.Image); err != nil {
		return plan, job, err
	}
	job, mounts := spec.job(), spec.mounts()
	if s.name != Builtin || spec.Self {
		self, err := box.StageSelf(filepath.Join(s.options.Dir, "self"))
		if err != nil {
			return plan, job, err
		}
		mounts = append(mounts, wire.Mount{Source: self.Dir, Target: wire.SelfDir})
		if s.name != Builtin {
			mounts = append(mounts, wire.Mount{Source: filepath.Join(self.Dir, box.HostsFile), Target: "/etc/hosts"})
		}
		plan.Init = slices.Concat(self.Argv, []string{wire.Command})
		if spec.Self {
			job.Argv = slices.Concat(self.Argv, spec.Argv)
		}
	}
	l := spec.Limits
	plan.Setup = wire.Setup{Mounts: box.Ordered(mounts), Memory: l.Memory, Processes: l.Processes + ownThreads, CPUs: l.CPUs}
	if s.name != Builtin {
		plan.Setup.Mounts = box.EngineMounts(plan.Setup.Mounts)
		plan.Setup.Memory += spec.inputRoom() - usualInput // a cgroup counts files too
	}
	return plan, job, nil
}

func (s *Sandbox) explain(err error, spec Spec) error {
	if _, ok := errors.AsType[*lostError](err); ok {
		return box.Errorf("call again; if it happens again, see `glovebox doctor`", "%w (was %s restarted, or the sandbox killed?)", err, s.name)
	}
	_, hinted := errors.AsType[box.Hinter](err)
	switch failure, ok := errors.AsType[*wire.Failure](err); {
	case !ok || hinted:
		return err
	case failure.NoProgram:
		return box.Errorf("see `glovebox doctor`", "%w: the image %s has no %s", ErrNoProgram, spec.Image, spec.Argv[0])
	case failure.NoSpace:
		return box.Errorf("leave large files out, or have the operator raise the limit", "the files do not fit in %d MiB of scratch space: %w", spec.Limits.Scratch>>20, err)
	case failure.Denied:
		return box.Errorf("jobs run as an unprivileged user: let everyone read and execute the program (chmod -R a+rX)", "in the sandbox: %w", err)
	}
	return box.Errorf("see `glovebox doctor`", "in the sandbox: %w", err)
}

func (spec Spec) check() error {
	if len(spec.Argv) == 0 {
		return errors.New("a job needs a program to run")
	}
	var machine syscall.Sysinfo_t
	if err := syscall.Sysinfo(&machine); err != nil {
		return err
	}
	most := min(MaxInput, int64(machine.Totalram)*int64(machine.Unit)/2)
	if size := spec.inputSize(); size > most {
		return box.Errorf("cut out the part that matters, or use triage, which reads a file in place",
			"the input has %d MiB; a sandbox on this machine holds %d MiB", size>>20, most>>20)
	}
	for _, in := range spec.Inputs {
		if !filepath.IsLocal(in.Name) {
			return fmt.Errorf("%q cannot name an input", in.Name)
		}
	}
	if spec.Tree != nil && !TreeFits(spec.Tree.Path) {
		return fmt.Errorf("a tree cannot stand at %q", spec.Tree.Path)
	}
	return nil
}

// TreeFits reports whether a [Tree] can stand at this path without hiding what a container needs.
func TreeFits(dir string) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(dir, "/"), "/")
	reserved := []string{"", "bin", "sbin", "lib", "lib64", "usr", "etc", "dev", "proc", "sys", InputDir[1:], wire.SelfDir[1:]}
	return path.IsAbs(dir) && dir == path.Clean(dir) && dir != TempDir && !slices.Contains(reserved, top)
}

func (spec Spec) inputSize() (size int64) {
	for _, in := range spec.Inputs {
		size += in.Size
	}
	return size
}

// inputRoom allows for each file's last page and for the folders above it.
func (spec Spec) inputRoom() int64 {
	return max(usualInput, spec.inputSize()+int64(len(spec.Inputs))*(64<<10))
}

func (spec Spec) mounts() []wire.Mount {
	mounts := []wire.Mount{
		{Target: InputDir, Size: spec.inputRoom()},
		{Target: TempDir, Size: spec.Limits.Scratch, Exec: spec.Tree != nil},
	}
	if spec.Tree != nil {
		mounts = append(mounts, wire.Mount{Target: spec.Tree.Path, Size: spec.Limits.Scratch, Exec: true})
	}
	if spec.Image == Host {
		mounts = append(mounts, box.Host().Mounts...)
	}
	if spec.Socket != "" {
		mounts = append(mounts, wire.Mount{Source: spec.Socket, Target: SocketPath})
	}
	for _, m := range spec.Mounts {
		mounts = append(mounts, wire.Mount{Source: m.Source, Target: m.target()})
	}
	return mounts
}

func (spec Spec) job() wire.Job {
	job := wire.Job{
		Argv: spec.Argv, Dir: InputDir, Collect: spec.Collect,
		Env:  append([]string{"HOME=" + TempDir, "LANG=C.UTF-8"}, spec.Env...),
		Time: spec.Limits.Time, Output: spec.Limits.Output, Collected: spec.Limits.Collected,
	}
	if spec.Tree != nil {
		job.Dir = path.Join(spec.Tree.Path, spec.Tree.Dir)
	}
	for _, m := range spec.Mounts {
		if m.Is != nil {
			stat := m.Is.Sys().(*syscall.Stat_t)
			job.Expect = append(job.Expect, wire.Identity{Path: m.target(), Dev: stat.Dev, Ino: stat.Ino})
		}
	}
	return job
}

func (m Mount) target() string {
	if m.Target == "" {
		return m.Source
	}
	return m.Target
}
