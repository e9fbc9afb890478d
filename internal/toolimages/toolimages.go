// Package toolimages builds the catalogue's images and carries them between engines.
package toolimages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/images"
	"glovebox/internal/hint"
	"glovebox/sandbox"
)

// Status is one image of the catalogue, as an engine has it.
type Status struct {
	Name     string   `json:"name"`
	Ref      string   `json:"ref"`
	Present  bool     `json:"present"`
	ID       string   `json:"id,omitempty"`
	Programs []string `json:"programs"`
}

// Choose returns the images of these names, or with none all.
func Choose(names []string) ([]images.Image, error) {
	all := images.All()
	var known []string
	for _, image := range all {
		known = append(known, image.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, hint.Errorf("use any of "+strings.Join(known, ", "), "there is no image %q", name)
		}
	}
	return slices.DeleteFunc(all, func(i images.Image) bool { return len(names) > 0 && !slices.Contains(names, i.Name) }), nil
}

// List looks the images up.
func List(ctx context.Context, runner sandbox.Runner, chosen []images.Image) ([]Status, error) {
	var list []Status
	for _, image := range chosen {
		built, err := runner.Image(ctx, image.Ref())
		if err != nil && !errors.Is(err, sandbox.ErrNoImage) {
			return nil, err
		}
		programs := slices.DeleteFunc(slices.Concat(image.Programs, image.Extras), func(p string) bool { return !image.Has(p, built.Labels) })
		list = append(list, Status{Name: image.Name, Ref: image.Ref(), Present: err == nil, ID: built.ID, Programs: programs})
	}
	return list, nil
}

// Export writes the named images, or all that are present, to a file that must not exist.
func Export(ctx context.Context, box *sandbox.Sandbox, names []string, path string) ([]Status, error) {
	chosen, err := Choose(names)
	if err != nil {
		return nil, err
	}
	list, err := List(ctx, box, chosen)
	if err != nil {
		return nil, err
	}
	var refs []string
	for _, image := range list {
		if image.Present {
			refs = append(refs, image.Ref)
		} else if len(names) > 0 {
			return nil, hint.Errorf("run `glovebox image build "+image.Name+"`", "the image %s is not built", image.Name)
		}
	}
	if len(refs) == 0 {
		return nil, hint.Errorf("run `glovebox image build`", "there is no image to export")
	}
	err = writeNew(path, func(f *os.File) error { return box.Export(ctx, refs, f) })
	return slices.DeleteFunc(list, func(s Status) bool { return !s.Present }), err
}

// writeNew gives the file its name only when it is whole.
func writeNew(path string, write func(*os.File) error) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return hint.Errorf("choose another name, or move it away", "%q exists", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".glovebox-export-")
	if err == nil {
		defer os.Remove(f.Name()) //nolint:errcheck // it is gone after the rename
		if err = errors.Join(write(f), f.Sync(), f.Close()); err == nil {
			err = os.Rename(f.Name(), path)
		}
	}
	if err != nil {
		return hint.Wrap(fmt.Errorf("write %q: %w", path, err), "check that its folder is writable and has room")
	}
	return nil
}
