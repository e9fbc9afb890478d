package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/image"

	"glovebox/sandbox/internal/box"
)

// Image implements [box.Backend].
func (b *Backend) Image(ctx context.Context, name string) (box.Image, error) {
	info, err := b.api.ImageInspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return box.Image{}, box.ErrNoImage
	}
	if err != nil {
		return box.Image{}, b.explain(ctx, "look up the image "+name, err)
	}
	found := box.Image{Name: name, ID: info.ID}
	if info.Config != nil {
		found.Labels = info.Config.Labels
	}
	return found, nil
}

// Import implements [box.Engine].
func (b *Backend) Import(ctx context.Context, archive io.Reader) (names []string, err error) {
	reply, err := b.api.ImageLoad(ctx, archive)
	if err != nil {
		return nil, err
	}
	err = follow(reply.Body, func(text string) {
		if name, ok := strings.CutPrefix(text, "Loaded image: "); ok {
			names = append(names, name)
		}
	})
	return names, err
}

// Export implements [box.Engine].
func (b *Backend) Export(ctx context.Context, names []string, archive io.Writer) error {
	saved, err := b.api.ImageSave(ctx, names)
	if err != nil {
		return err
	}
	defer saved.Close()
	_, err = io.Copy(archive, saved)
	return err
}

// ImportRoot makes an image of a tar of a root file system.
func (b *Backend) ImportRoot(ctx context.Context, name string, root io.Reader) error {
	reply, err := b.api.ImageImport(ctx, image.ImportSource{Source: root, SourceName: "-"}, name, image.ImportOptions{})
	if err != nil {
		return err
	}
	return follow(reply, func(string) {})
}

// Build says what to build.
type Build struct {
	Name, Network string
	Args, Labels  map[string]string
}

// Build builds the Dockerfile in a tar of files, and passes each line of the log to say.
func (b *Backend) Build(ctx context.Context, files io.Reader, what Build, say func(string)) error {
	options := build.ImageBuildOptions{Tags: []string{what.Name}, Labels: what.Labels, NetworkMode: what.Network,
		BuildArgs: map[string]*string{}, Remove: true, ForceRemove: true}
	for name, value := range what.Args {
		options.BuildArgs[name] = &value
	}
	reply, err := b.api.ImageBuild(ctx, files, options)
	if err != nil {
		return err
	}
	return follow(reply.Body, say)
}

// follow reads a stream of progress messages. The engine reports a failure there, after
// a status that says all is well.
func follow(body io.ReadCloser, say func(string)) error {
	defer body.Close()
	for messages := json.NewDecoder(body); ; {
		var m struct{ Stream, Error string }
		switch err := messages.Decode(&m); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case m.Error != "":
			return errors.New(m.Error)
		}
		for line := range strings.Lines(m.Stream) {
			if line = strings.TrimSpace(line); line != "" {
				say(line)
			}
		}
	}
}
