// Package docker is the back end that uses the Docker Engine API, from 1.41 up.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/stdcopy"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/wire"
)

// Backend implements [box.Engine].
type Backend struct {
	api    *client.Client
	socket string
}

// Open connects to the engine at a Unix socket.
func Open(ctx context.Context, socket string) (*Backend, error) {
	b := &Backend{socket: socket}
	if err := b.probe(ctx); err != nil {
		return nil, err
	}
	var err error
	if b.api, err = client.NewClientWithOpts(client.WithHost("unix://" + socket)); err != nil {
		return nil, err
	}
	ping, err := b.api.Ping(ctx)
	if err != nil {
		return nil, errors.Join(b.explain(ctx, "reach Docker", err), b.api.Close())
	}
	b.api.NegotiateAPIVersionPing(ping)
	return b, nil
}

// Version implements [box.Backend].
func (b *Backend) Version() string { return "API " + b.api.ClientVersion() + " at " + b.socket }

// Close implements [box.Backend].
func (b *Backend) Close() error { return b.api.Close() }

// Start implements [box.Backend].
func (b *Backend) Start(ctx context.Context, plan box.Plan) (*box.Container, error) {
	name := box.NewName()
	c := &box.Container{Stderr: new(box.Tail), Hangup: func() {}}
	c.Remove = func(ctx context.Context) error {
		c.Hangup()
		return b.remove(ctx, name)
	}
	if err := b.start(ctx, name, plan, c); err != nil {
		return nil, errors.Join(b.explain(ctx, "start a Docker container", err), ignoreOutage(c.Remove(ctx)))
	}
	return c, nil
}

func (b *Backend) start(ctx context.Context, name string, plan box.Plan, c *box.Container) error {
	created, err := b.api.ContainerCreate(ctx, config(plan), hostConfig(plan.Setup), nil, nil, name)
	if err != nil {
		return err
	}
	for _, warning := range created.Warnings {
		if strings.Contains(warning, "discarded") { // Docker would run the job without that limit
			return box.Errorf("enable the memory, pids and cpu cgroup controllers for Docker, or use --sandbox builtin", "%s", warning)
		}
	}
	stream, err := b.api.ContainerAttach(ctx, name, container.AttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return err
	}
	stdout, sink := io.Pipe()
	c.Stdin, c.Stdout = stream.Conn, stdout
	c.Hangup = func() { stream.Close(); stdout.Close() }
	go func() {
		_, err := stdcopy.StdCopy(sink, c.Stderr, stream.Reader)
		sink.CloseWithError(err)
	}()
	return b.api.ContainerStart(ctx, name, container.StartOptions{})
}

func config(plan box.Plan) *container.Config {
	return &container.Config{
		Image:       plan.Image.ID,
		Entrypoint:  plan.Init,
		User:        fmt.Sprintf("%d:%[1]d", wire.Nobody),
		Hostname:    wire.Hostname,
		WorkingDir:  "/",
		Labels:      map[string]string{box.OwnerLabel: box.Owner()},
		Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		StopSignal:  "SIGKILL",
		// The namespace stays empty either way. This spares the engine its set-up of no network.
		NetworkDisabled: true,
		// The input ends when we go, however we go, and the container with it.
		OpenStdin: true, StdinOnce: true, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	}
}

func hostConfig(setup wire.Setup) *container.HostConfig {
	const period = 100_000
	h := &container.HostConfig{
		NetworkMode:    "none",
		IpcMode:        "private",
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		SecurityOpt:    []string{"no-new-privileges"},
		AutoRemove:     true,
		Init:           new(false),
		LogConfig:      container.LogConfig{Type: "none"}, // a log would keep the sample's text
		ShmSize:        wire.SharedMemory,
		Tmpfs:          map[string]string{},
		Resources: container.Resources{
			Memory: setup.Memory, MemorySwap: setup.Memory,
			PidsLimit: new(int64(setup.Processes)),
			CPUPeriod: period, CPUQuota: period * int64(setup.CPUs),
		},
	}
	for _, m := range setup.Mounts {
		if m.Source == "" {
			h.Tmpfs[m.Target] = box.ScratchOptions(m)
			continue
		}
		// Mounts below a read-only one would stay writable, so they are left behind.
		h.Mounts = append(h.Mounts, mount.Mount{Type: mount.TypeBind, Source: m.Source, Target: m.Target, ReadOnly: true,
			BindOptions: &mount.BindOptions{NonRecursive: true}})
	}
	return h
}

func (b *Backend) remove(ctx context.Context, id string) error {
	err := b.api.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsConflict(err) { // the engine is removing it already
		removed, failed := b.api.ContainerWait(ctx, id, container.WaitConditionRemoved)
		select {
		case <-removed:
			return nil
		case err = <-failed:
		}
	}
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// Sweep implements [box.Engine].
func (b *Backend) Sweep(ctx context.Context) error {
	all, err := b.api.ContainerList(ctx, container.ListOptions{All: true, Filters: filters.NewArgs(filters.Arg("label", box.OwnerLabel))})
	for _, c := range all {
		if box.Abandoned(c.Labels[box.OwnerLabel], c.State == container.StateRunning, time.Unix(c.Created, 0)) {
			err = errors.Join(err, b.remove(ctx, c.ID))
		}
	}
	return err
}

func (b *Backend) probe(ctx context.Context) error {
	return box.Probe(ctx, b.socket, "docker", "DOCKER_HOST")
}

// explain tells an engine that has gone from one that refuses.
func (b *Backend) explain(ctx context.Context, action string, err error) error {
	if _, hinted := errors.AsType[box.Hinter](err); hinted || ctx.Err() != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	if down := b.probe(ctx); down != nil {
		return down
	}
	next := "see `journalctl -u docker`"
	if strings.Contains(err.Error(), "bind source path does not exist") {
		next = "the engine sees other files than Glovebox does; if Glovebox is in a container, mount its state directory there at the machine's own path"
	}
	return box.Errorf(next, "%s: %w", action, err)
}

func ignoreOutage(err error) error {
	if client.IsErrConnectionFailed(err) {
		return nil
	}
	return err
}
