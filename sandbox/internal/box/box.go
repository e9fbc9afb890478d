// Package box is what the back ends have in common: the shape of a container, the host
// image, and the marks by which a dead server's containers are found.
package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"glovebox/sandbox/internal/wire"
)

// ErrNoImage marks an image that a back end does not have.
var ErrNoImage = errors.New("no such image")

// Backend makes containers whose first process speaks package wire.
type Backend interface {
	// Version names the engine, for people.
	Version() string
	// Image looks an image up by name.
	Image(ctx context.Context, name string) (Image, error)
	// Start starts a container. If it fails it leaves none.
	Start(ctx context.Context, plan Plan) (*Container, error)
	Close() error
}

// Engine is a [Backend] that keeps images, and containers that can outlive us.
type Engine interface {
	Backend
	// Import loads an archive in the format of `docker save`, and names its images.
	Import(ctx context.Context, archive io.Reader) ([]string, error)
	Export(ctx context.Context, names []string, archive io.Writer) error
	// Sweep removes the containers that [Abandoned] names.
	Sweep(ctx context.Context) error
}

// Image is an image that a back end has.
type Image struct {
	Name, ID string
	Labels   map[string]string
}

// Plan is a container to start.
type Plan struct {
	Image Image
	Init  []string // the command of the first process, under an engine
	Setup wire.Setup
}

// Container is a started container.
type Container struct {
	Stdin  io.Writer
	Stdout io.Reader
	Stderr *Tail
	// Root is set if the first process has to build the container around itself.
	Root *wire.Root
	// Hangup breaks the streams at once. It may be called more than once.
	Hangup func()
	// Remove returns when nothing of the container is left. It may be tried again.
	Remove func(context.Context) error
}

// Tail keeps the start of what is written to it, for an error message.
type Tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	const most = 500
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[:min(len(p), most-len(t.text))]...)
	return len(p), nil
}

func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}

// EngineMounts returns mounts as an engine needs them. An engine makes the folders above
// a mount point as root, so those inside a tree of code become scratch space of their own.
func EngineMounts(mounts []wire.Mount) []wire.Mount {
	all := slices.Clone(mounts)
	for _, tree := range mounts {
		if tree.Source != "" || tree.Target == wire.TempDir {
			continue
		}
		for _, m := range mounts {
			for dir := path.Dir(m.Target); strings.HasPrefix(dir, tree.Target+"/"); dir = path.Dir(dir) {
				all = append(all, wire.Mount{Target: dir, Size: tree.Size, Exec: tree.Exec})
			}
		}
	}
	return Ordered(all)
}

// Ordered sorts mounts so that parents come first, and keeps the first for each target.
func Ordered(mounts []wire.Mount) []wire.Mount {
	slices.SortStableFunc(mounts, func(a, b wire.Mount) int { return strings.Compare(a.Target, b.Target) })
	return slices.CompactFunc(mounts, func(a, b wire.Mount) bool { return a.Target == b.Target })
}

// ScratchOptions returns the options that an engine mounts scratch space with.
func ScratchOptions(m wire.Mount) string {
	options := "rw,nosuid,nodev,noexec,"
	if m.Exec {
		options = "rw,nosuid,nodev,exec,"
	}
	return options + m.Options(wire.Nobody)
}

// Errorf returns an error that carries the user's next step.
func Errorf(next, format string, args ...any) error {
	return &hinted{fmt.Errorf(format, args...), next}
}

type hinted struct {
	error
	next string
}

func (h *hinted) Hint() string  { return h.next }
func (h *hinted) Unwrap() error { return h.error }

// Hinter is an error that carries the user's next step.
type Hinter interface {
	error
	Hint() string
}
