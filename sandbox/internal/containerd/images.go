package containerd

import (
	"context"
	"io"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/images/archive"
	"github.com/containerd/containerd/v2/defaults"
	"github.com/containerd/errdefs"
	"github.com/containerd/platforms"
	"github.com/distribution/reference"

	"glovebox/sandbox/internal/box"
)

// Image implements [box.Backend]. It unpacks an image that another tool only stored.
func (b *Backend) Image(ctx context.Context, name string) (box.Image, error) {
	if err := b.reconnect(ctx); err != nil {
		return box.Image{}, err
	}
	image, err := b.api.GetImage(ctx, fullName(name))
	if errdefs.IsNotFound(err) {
		return box.Image{}, box.ErrNoImage
	}
	if err != nil {
		return box.Image{}, b.explain(ctx, "look up the image "+name, err)
	}
	id := image.Target().Digest.String()
	if known, ok := b.usable.Load(image.Name() + id); ok {
		return known.(box.Image), nil
	}
	described, err := image.Spec(ctx)
	if err == nil {
		err = unpack(ctx, image)
	}
	if err != nil {
		return box.Image{}, b.explain(ctx, "unpack the image "+name, err)
	}
	found := box.Image{Name: image.Name(), ID: id, Labels: described.Config.Labels}
	b.usable.Store(image.Name()+id, found)
	return found, nil
}

// Import implements [box.Engine].
func (b *Backend) Import(ctx context.Context, saved io.Reader) ([]string, error) {
	imported, err := b.api.Import(ctx, saved)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, image := range imported {
		if err := unpack(ctx, client.NewImage(b.api, image)); err != nil {
			return nil, err
		}
		names = append(names, image.Name)
	}
	return names, nil
}

// Export implements [box.Engine].
func (b *Backend) Export(ctx context.Context, names []string, saved io.Writer) error {
	options := []archive.ExportOpt{archive.WithPlatform(platforms.DefaultStrict())}
	for _, name := range names {
		options = append(options, archive.WithImage(b.api.ImageService(), fullName(name)))
	}
	return b.api.Export(ctx, saved, options...)
}

func unpack(ctx context.Context, image client.Image) error {
	if done, err := image.IsUnpacked(ctx, defaults.DefaultSnapshotter); done || err != nil {
		return err
	}
	return image.Unpack(ctx, defaults.DefaultSnapshotter)
}

// fullName spells a name as containerd stores it, with a registry and a tag.
func fullName(name string) string {
	if full, err := reference.ParseDockerRef(name); err == nil {
		return full.String()
	}
	return name
}
