package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/builtin"
	"glovebox/sandbox/internal/containerd"
	"glovebox/sandbox/internal/docker"
	"glovebox/sandbox/internal/inside"
	"glovebox/sandbox/internal/wire"
)

// The back ends.
const (
	Auto       = "auto"
	Docker     = "docker"
	Containerd = "containerd"
	Builtin    = "builtin"
)

// patience bounds one exchange with an engine, so that one that hangs gives an error.
const patience = time.Minute

// Options say which sandbox to open.
type Options struct {
	Backend           string // [Auto] if empty
	DockerHost        string // the usual socket if empty
	ContainerdAddress string // likewise
	// Dir is a private folder for what can be made again. An engine must see it at the same path.
	Dir string

	NoHost     bool // refuse the [Host] image
	Warm       int  // containers to keep waiting for each image in use
	Concurrent int  // jobs at once; 4 if 0
	Queue      int  // jobs that may wait for their turn
}

// Sandbox is a [Runner] on one back end. It is safe for concurrent use.
type Sandbox struct {
	options  Options
	name     string
	fallback bool
	runDir   string // exists while there may be containers, so one that outlives its owner is a sign
	backend  box.Backend
	gate     *gate
	pool     *pool
	making   sync.Mutex // the host image

	closeOnce func() error
}

// Init does not return in a process that is a container's first. In any other it does nothing.
func Init() {
	if len(os.Args) == 2 && os.Args[1] == wire.Command {
		os.Exit(inside.Main())
	}
}

// Choose returns the back end that o stands for. [Auto] goes by which sockets exist, not
// by which work: an engine that fails is an error, never a reason for a weaker sandbox.
func (o Options) Choose() string {
	present := func(socket string) bool {
		_, err := os.Stat(socket)
		return !errors.Is(err, fs.ErrNotExist)
	}
	socket, err := o.dockerSocket()
	switch {
	case cmp.Or(o.Backend, Auto) != Auto:
		return o.Backend
	case err != nil || present(socket):
		return Docker
	case present(o.containerdSocket()):
		return Containerd
	}
	return Builtin
}

func (o Options) dockerSocket() (string, error) {
	socket := strings.TrimPrefix(cmp.Or(o.DockerHost, "/var/run/docker.sock"), "unix://")
	if strings.Contains(socket, "://") {
		return "", box.Errorf("set DOCKER_HOST to a unix:// socket, or use --sandbox builtin",
			"DOCKER_HOST is not a Unix socket, and samples do not leave this machine")
	}
	return socket, nil
}

func (o Options) containerdSocket() string {
	return strings.TrimPrefix(cmp.Or(o.ContainerdAddress, "/run/containerd/containerd.sock"), "unix://")
}

// Open connects to the back end, and starts to sweep up after servers that were killed.
func Open(ctx context.Context, o Options) (*Sandbox, error) {
	s := &Sandbox{options: o, name: o.Choose(), gate: newGate(cmp.Or(o.Concurrent, 4), o.Queue)}
	s.runDir = filepath.Join(o.Dir, "run", s.name, box.Owner()+"+"+box.NewName())
	s.fallback = s.name == Builtin && o.Backend != Builtin
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var err error
	if s.backend, err = s.connect(ctx); err != nil {
		return nil, err
	}
	s.pool, s.closeOnce = newPool(s.start, o.Warm), sync.OnceValue(s.close)
	if engine, ok := s.backend.(box.Engine); ok {
		if err := os.MkdirAll(s.runDir, 0o700); err != nil {
			return nil, errors.Join(err, s.backend.Close())
		}
		s.pool.background(func(ctx context.Context) { s.sweep(ctx, engine) })
	}
	return s, nil
}

func (s *Sandbox) connect(ctx context.Context) (box.Backend, error) {
	switch s.name {
	case Docker:
		socket, err := s.options.dockerSocket()
		if err != nil {
			return nil, err
		}
		return docker.Open(ctx, socket)
	case Containerd:
		return containerd.Open(ctx, s.options.containerdSocket(), s.runDir)
	case Builtin:
		return builtin.Open()
	}
	return nil, fmt.Errorf("unknown sandbox back end %q", s.name)
}

// Backend returns the back end's name and, for people, its version.
func (s *Sandbox) Backend() (name, version string) { return s.name, s.backend.Version() }

// Close returns when every container is removed. No job may be running.
func (s *Sandbox) Close() error { return s.closeOnce() }

func (s *Sandbox) close() error {
	err := s.pool.close()
	if err == nil {
		err = os.RemoveAll(s.runDir)
	}
	return errors.Join(err, s.backend.Close())
}

// Image implements [Runner].
func (s *Sandbox) Image(ctx context.Context, name string) (Image, error) {
	image, err := s.image(ctx, name)
	return Image{ID: image.ID, Labels: image.Labels}, err
}

func (s *Sandbox) image(ctx context.Context, name string) (box.Image, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if name == Host && s.options.NoHost {
		return box.Image{}, box.Errorf("build the tool images with `glovebox image build`", "%w: the operator has turned the host image off", ErrNoImage)
	}
	if name == Host || name == Bare { // they differ only in their mounts
		return s.hostImage(ctx)
	}
	image, err := s.backend.Image(ctx, name)
	if errors.Is(err, ErrNoImage) {
		next := "pull or load it into " + s.name + " first; Glovebox pulls nothing"
		if s.name == Builtin {
			next = "images need Docker or containerd"
		}
		err = box.Errorf(next, "%w: %s", err, name)
	}
	return image, err
}

func (s *Sandbox) hostImage(ctx context.Context) (box.Image, error) {
	s.making.Lock()
	defer s.making.Unlock()
	name, archive := box.HostImage()
	image, err := s.backend.Image(ctx, name)
	engine, ok := s.backend.(box.Engine)
	if !ok || !errors.Is(err, ErrNoImage) {
		return image, err
	}
	_, importErr := engine.Import(ctx, bytes.NewReader(archive)) // it may lose to another process's
	if image, err = s.backend.Image(ctx, name); err != nil {
		return image, box.Errorf("see the log of "+s.name, "make the host image: %w", cmp.Or(importErr, err))
	}
	return image, nil
}

// HostProgram returns the path of a program in the [Host] image, or "" if it has none.
func HostProgram(name string) string {
	for _, dir := range []string{"/usr/local/bin", "/usr/bin", "/bin"} {
		path := filepath.Join(dir, name)
		real, err := filepath.EvalSymlinks(path)
		if info, statErr := os.Stat(path); err == nil && statErr == nil && info.Mode()&0o005 == 0o005 && !info.IsDir() && InHost(real) {
			return path
		}
	}
	return ""
}

// InHost reports whether the [Host] image shows the clean, absolute path.
func InHost(path string) bool {
	return slices.ContainsFunc(box.Host().Mounts, func(m wire.Mount) bool { return strings.HasPrefix(path+"/", m.Target+"/") })
}

// NeedsSweep reports, without touching an engine, whether a process that used o's was killed.
func (o Options) NeedsSweep() bool { return len(o.deadRuns(o.Choose())) > 0 }

func (o Options) deadRuns(backend string) (dirs []string) {
	parent := filepath.Join(o.Dir, "run", backend)
	runs, _ := os.ReadDir(parent) // it is missing until an engine has been used
	for _, run := range runs {
		if owner, _, _ := strings.Cut(run.Name(), "+"); box.Dead(owner) {
			dirs = append(dirs, filepath.Join(parent, run.Name()))
		}
	}
	return dirs
}

func (s *Sandbox) sweep(ctx context.Context, engine box.Engine) {
	dead := s.options.deadRuns(s.name)
	if err := engine.Sweep(ctx); err != nil {
		slog.Warn("could not remove the containers that an earlier run left", "error", err)
		return
	}
	for _, dir := range dead {
		_ = os.RemoveAll(dir) // at worst it causes another sweep
	}
}
