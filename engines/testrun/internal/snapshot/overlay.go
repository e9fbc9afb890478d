package snapshot

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"testing/fstest"

	"glovebox/sandbox"
)

// View returns base as it reads with the overlay's files in place. Folders list as before.
func View(base fs.FS, overlay map[string][]byte) fs.FS {
	if len(overlay) == 0 {
		return base
	}
	v := view{base, fstest.MapFS{}}
	for name, data := range overlay {
		v.over[name] = &fstest.MapFile{Data: data}
	}
	return v
}

type view struct {
	base fs.FS
	over fstest.MapFS
}

func (v view) layer(name string) fs.FS {
	if v.over[name] != nil {
		return v.over
	}
	return v.base
}

func (v view) Open(name string) (fs.File, error)     { return v.layer(name).Open(name) }
func (v view) Stat(name string) (fs.FileInfo, error) { return fs.Stat(v.layer(name), name) }

func (s *Snapshot) fillOverlay(add func(sandbox.File) error) error {
	for _, name := range slices.Sorted(maps.Keys(s.overlay)) {
		file := sandbox.File{Path: name, Mode: 0o644, Size: int64(len(s.overlay[name])), Data: bytes.NewReader(s.overlay[name])}
		if info, err := s.root.Stat(name); err == nil {
			file.Mode = info.Mode().Perm() | 0o600
		}
		if err := add(file); err != nil {
			return err
		}
	}
	return nil
}
