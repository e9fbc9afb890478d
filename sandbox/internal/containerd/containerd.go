// Package containerd is the back end that uses containerd's API, from 1.6 up.
package containerd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/leases"
	"github.com/containerd/containerd/v2/defaults"
	"github.com/containerd/containerd/v2/pkg/cio"
	"github.com/containerd/errdefs"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	"glovebox/sandbox/internal/box"
)

// Namespace keeps our images and containers apart from Docker's and Kubernetes's.
const Namespace = "glovebox"

// Backend implements [box.Engine].
type Backend struct {
	api     *client.Client
	socket  string
	fifoDir string
	version string
	usable  sync.Map // images that are known to be unpacked, by name and digest
}

// Open connects to the engine at a Unix socket. Containers' streams go through fifoDir.
func Open(ctx context.Context, socket, fifoDir string) (*Backend, error) {
	b := &Backend{socket: socket, fifoDir: fifoDir}
	if err := b.probe(ctx); err != nil {
		return nil, err
	}
	var err error
	if b.api, err = client.New(socket, client.WithDefaultNamespace(Namespace), client.WithDefaultRuntime(defaults.DefaultRuntime)); err != nil {
		return nil, b.explain(ctx, "reach containerd", err)
	}
	version, err := b.api.Version(ctx)
	if err != nil {
		return nil, errors.Join(b.explain(ctx, "reach containerd", err), b.api.Close())
	}
	b.version = version.Version
	return b, nil
}

// Version implements [box.Backend].
func (b *Backend) Version() string { return b.version + " at " + b.socket }

// Close implements [box.Backend].
func (b *Backend) Close() error { return b.api.Close() }

// Start implements [box.Backend].
func (b *Backend) Start(ctx context.Context, plan box.Plan) (*box.Container, error) {
	name := box.NewName()
	stdinEnd, stdin := io.Pipe()
	stdout, stdoutEnd := io.Pipe()
	c := &box.Container{Stdin: stdin, Stdout: stdout, Stderr: new(box.Tail)}
	c.Hangup = func() { stdin.Close(); stdout.Close() }
	var streams cio.IO
	c.Remove = func(ctx context.Context) error {
		c.Hangup()
		err := b.remove(ctx, name)
		if streams != nil {
			streams.Cancel()
			_ = streams.Close() // it only removes the FIFOs, whose folder goes with us
		}
		return err
	}
	err := b.start(ctx, name, plan, func(id string) (_ cio.IO, err error) {
		streams, err = cio.NewCreator(cio.WithStreams(stdinEnd, stdoutEnd, c.Stderr), cio.WithFIFODir(b.fifoDir))(id)
		if err == nil {
			go func() { streams.Wait(); stdoutEnd.Close(); stdinEnd.Close() }()
		}
		return streams, err
	})
	if err != nil {
		_ = c.Remove(ctx) // what this leaves, a sweep finds
		return nil, b.explain(ctx, "start a containerd container", err)
	}
	return c, nil
}

func (b *Backend) start(ctx context.Context, name string, plan box.Plan, streams cio.Creator) error {
	image, err := b.api.GetImage(ctx, plan.Image.Name)
	if err != nil {
		return err
	}
	described, err := image.Spec(ctx)
	if err != nil {
		return err
	}
	// The lease keeps the snapshot until the container holds it. It expires, in case we die.
	leased, release, err := b.api.WithLease(ctx, leases.WithRandomID(), leases.WithExpiration(10*time.Minute))
	if err != nil {
		return err
	}
	container, err := b.api.NewContainer(leased, name,
		client.WithContainerLabels(map[string]string{box.OwnerLabel: box.Owner()}),
		client.WithImageName(image.Name()),
		client.WithSnapshotter(defaults.DefaultSnapshotter),
		client.WithNewSnapshot(name, image),
		client.WithNewSpec(hardening(plan, described.Config.Env)...))
	if err := errors.Join(err, release(ctx)); err != nil {
		return err
	}
	task, err := container.NewTask(ctx, streams)
	if err != nil {
		return err
	}
	if err := task.Start(ctx); err != nil {
		return err
	}
	// The shim holds the input open too. Once it lets go, the input ends when we do.
	return task.CloseIO(ctx, client.WithStdinCloser)
}

func (b *Backend) remove(ctx context.Context, name string) error {
	if err := b.reconnect(ctx); err != nil {
		return err
	}
	container, err := b.api.LoadContainer(ctx, name)
	if err != nil {
		return unlessGone(err)
	}
	task, err := container.Task(ctx, nil)
	if err == nil {
		_, err = task.Delete(ctx, client.WithProcessKill)
	}
	if unlessGone(err) != nil {
		return err
	}
	return unlessGone(container.Delete(ctx, client.WithSnapshotCleanup))
}

// Sweep implements [box.Engine].
func (b *Backend) Sweep(ctx context.Context) error {
	all, err := b.api.Containers(ctx, fmt.Sprintf("labels.%q", box.OwnerLabel))
	for _, c := range all {
		info, infoErr := c.Info(ctx, client.WithoutRefreshedMetadata)
		if infoErr == nil && box.Abandoned(info.Labels[box.OwnerLabel], running(ctx, c), info.CreatedAt) {
			err = errors.Join(err, b.remove(ctx, c.ID()))
		}
	}
	return err
}

// running errs towards yes.
func running(ctx context.Context, c client.Container) bool {
	task, err := c.Task(ctx, nil)
	if err != nil {
		return !errdefs.IsNotFound(err)
	}
	status, err := task.Status(ctx)
	return err != nil || status.Status == client.Running
}

// reconnect spares a call the client's long wait for an engine that is down, and its
// back-off from one that is up again.
func (b *Backend) reconnect(ctx context.Context) error {
	conn, ok := b.api.Conn().(*grpc.ClientConn)
	if !ok || conn.GetState() == connectivity.Ready {
		return nil
	}
	if err := b.probe(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn.ResetConnectBackoff()
	conn.WaitForStateChange(ctx, connectivity.TransientFailure)
	return nil
}

func (b *Backend) probe(ctx context.Context) error {
	return box.Probe(ctx, b.socket, "containerd", "CONTAINERD_ADDRESS")
}

// explain tells an engine that has gone from one that refuses.
func (b *Backend) explain(ctx context.Context, action string, err error) error {
	if down := b.probe(ctx); down != nil && ctx.Err() == nil {
		return down
	}
	return box.Errorf("see `journalctl -u containerd`", "%s: %w", action, err)
}

func unlessGone(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
