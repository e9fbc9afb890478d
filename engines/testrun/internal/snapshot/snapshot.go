// Package snapshot plans and streams the throwaway copy of a workspace.
package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/project"
	"glovebox/sandbox"
)

const (
	// maxFile keeps evidence, such as a memory image, out of a test run.
	maxFile = 128 << 20
	// maxMounts bounds the folders of dependencies that are mounted. Any more are copied.
	maxMounts = 64
)

// Snapshot is what a run gets of a workspace.
type Snapshot struct {
	// Mounts are the installed dependencies. Their targets are relative to the copy.
	Mounts []sandbox.Mount
	// Skipped names the files that a test may miss, each with the reason.
	Skipped []string

	root    *os.Root
	entries []entry
	overlay map[string][]byte
}

type entry struct {
	name string
	info fs.FileInfo
}

// Options say what to take.
type Options struct {
	Dir      string // the real path of the root
	Language project.Language
	Hidden   func(real string) bool
	Room     int64
	Overlay  map[string][]byte // files to replace or add
}

// Take lists the workspace. It follows no link: a link is copied as a link.
func Take(root *os.Root, o Options) (*Snapshot, error) {
	s := &Snapshot{root: root, overlay: o.Overlay}
	var size int64
	err := fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = d.Info()
		}
		switch {
		case err != nil:
			s.skip(name, "unreadable")
		case name == ".", o.Overlay[name] != nil && !d.IsDir():
		case d.Name() == ".git" || o.Hidden(filepath.Join(o.Dir, name)) || d.IsDir() && s.setAside(name, info, o):
			if d.IsDir() {
				return fs.SkipDir
			}
		case info.Size() > maxFile:
			s.skip(name, fmt.Sprintf("over %d MiB", maxFile>>20))
		case info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			const page = 4096
			s.entries = append(s.entries, entry{name, info})
			if size += (info.Size()/page + 1) * page; size > o.Room {
				return advice.Errorf("use the project's own folder as the workspace, or raise scratch_mb in [sandbox.tests]",
					"the workspace is larger than the %d MiB that a test run can copy", o.Room>>20)
			}
		}
		return nil
	})
	return s, err
}

// setAside reports whether a folder is not to be copied: it is a cache, or dependencies
// that are mounted or that this language has no use for.
func (s *Snapshot) setAside(name string, info fs.FileInfo, o Options) bool {
	var of project.Language
	switch fsys := s.root.FS(); {
	case info.Name() == "node_modules":
		of = project.JavaScript
	case project.IsVirtualenv(fsys, name):
		of = project.Python
	default:
		return info.Name() == "__pycache__" || project.Head(fsys, path.Join(name, "CACHEDIR.TAG")) != ""
	}
	if of != o.Language {
		return true
	}
	const othersMayEnter = 0o005 // the job's user is another
	if info.Mode()&othersMayEnter != othersMayEnter || len(s.Mounts) == maxMounts {
		return false
	}
	s.Mounts = append(s.Mounts, sandbox.Mount{Source: filepath.Join(o.Dir, name), Target: name, Is: info})
	return true
}

// Fill adds the listed files as they are now.
func (s *Snapshot) Fill(add func(sandbox.File) error) error {
	for _, e := range s.entries {
		var err error
		switch e.info.Mode().Type() {
		case fs.ModeDir:
			err = add(sandbox.File{Path: e.name, Mode: fs.ModeDir})
		case fs.ModeSymlink:
			if target, readErr := s.root.Readlink(e.name); readErr == nil {
				err = add(sandbox.File{Path: e.name, Mode: fs.ModeSymlink, Link: target})
			}
		default:
			err = s.copy(e, add)
		}
		if err != nil {
			return err
		}
	}
	return s.fillOverlay(add)
}

func (s *Snapshot) copy(e entry, add func(sandbox.File) error) error {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY
	f, err := s.root.OpenFile(e.name, flags|syscall.O_NOATIME, 0) // the access time may be evidence
	if errors.Is(err, syscall.EPERM) {
		f, err = s.root.OpenFile(e.name, flags, 0)
	}
	if err != nil {
		s.skip(e.name, "unreadable")
		return nil
	}
	defer f.Close()
	now, err := f.Stat()
	if err != nil || !os.SameFile(now, e.info) {
		s.skip(e.name, "replaced meanwhile")
		return nil
	}
	return add(sandbox.File{Path: e.name, Mode: now.Mode().Perm() | 0o600, Size: now.Size(), Data: f})
}

func (s *Snapshot) skip(name, why string) {
	s.Skipped = append(s.Skipped, fmt.Sprintf("%s (%s)", name, why))
}
