package sandbox

import (
	"archive/tar"
	"context"
	"fmt"
	"io"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/docker"
)

// Build is an image to build.
type Build struct {
	Name    string
	Files   []File // the Dockerfile and what it copies
	Args    map[string]string
	Labels  map[string]string
	Network string       // what the build's steps use; the engine's default if empty
	Log     func(string) // given each line of the log
}

// Build builds an image, which only Docker can.
func (s *Sandbox) Build(ctx context.Context, b Build) error {
	builder, err := s.builder()
	if err != nil {
		return err
	}
	files, sink := io.Pipe()
	defer files.Close()
	go func() { sink.CloseWithError(writeAll(sink, b.Files)) }()
	return builder.Build(ctx, files, docker.Build{Name: b.Name, Args: b.Args, Labels: b.Labels, Network: b.Network}, b.Log)
}

func writeAll(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, f := range files {
		if err := add(archive, "/", f); err != nil {
			return err
		}
	}
	return archive.Close()
}

// ImportRoot makes an image to build on from a tar of a root file system.
func (s *Sandbox) ImportRoot(ctx context.Context, name string, root io.Reader) error {
	builder, err := s.builder()
	if err != nil {
		return err
	}
	return builder.ImportRoot(ctx, name, root)
}

// Import loads an archive that [Sandbox.Export] or `docker save` wrote, and names its images.
func (s *Sandbox) Import(ctx context.Context, archive io.Reader) ([]string, error) {
	engine, err := s.engine()
	if err != nil {
		return nil, err
	}
	names, err := engine.Import(ctx, archive)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%w in it has a name", ErrNoImage)
	}
	if err != nil {
		return nil, box.Errorf("give a whole archive from `glovebox image export` or `docker save`", "import into %s: %w", s.name, err)
	}
	return names, nil
}

// Export writes images as one archive that either engine can import.
func (s *Sandbox) Export(ctx context.Context, names []string, archive io.Writer) error {
	engine, err := s.engine()
	if err != nil {
		return err
	}
	return engine.Export(ctx, names, archive)
}

func (s *Sandbox) engine() (box.Engine, error) {
	if engine, ok := s.backend.(box.Engine); ok {
		return engine, nil
	}
	return nil, box.Errorf("install Docker or containerd, or install the tools on this machine; see `glovebox doctor`", "the builtin sandbox has no images")
}

func (s *Sandbox) builder() (*docker.Backend, error) {
	if builder, ok := s.backend.(*docker.Backend); ok {
		return builder, nil
	}
	return nil, box.Errorf("build with --sandbox docker, here or elsewhere; `glovebox image export` and `glovebox image import` carry the images to containerd",
		"only Docker builds images, and the sandbox is %s", s.name)
}
