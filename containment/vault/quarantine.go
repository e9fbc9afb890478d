package vault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
	"glovebox/containment/internal/inode"
)

// Subject is a regular file held open, with its folder, from being looked at until it is
// quarantined.
type Subject struct {
	*os.File
	Info fs.FileInfo

	dir  *os.File
	name string
}

// Hold opens name in dir. A symlink there is refused, not followed.
func Hold(dir *os.Root, name string) (*Subject, error) {
	f, info, err := openRegular(dir, name)
	if err != nil {
		return nil, err
	}
	parent, err := dir.Open(".")
	if err != nil {
		f.Close()
		return nil, err
	}
	return &Subject{File: f, Info: info, dir: parent, name: name}, nil
}

// Close releases the file and its folder.
func (s *Subject) Close() error { return errors.Join(s.File.Close(), s.dir.Close()) }

// Locked reports whether the file or its folder is immutable or append-only.
func (s *Subject) Locked() bool { return inode.Locks(s.File)|inode.Locks(s.dir) != 0 }

// Movable says why this process could not take the file from its place.
func (s *Subject) Movable(clearImmutable bool) error {
	if s.Locked() {
		if clearImmutable {
			return nil
		}
		return advice.Errorf("set clear_immutable (--clear-immutable) to lift the flag; it is recorded, and restore sets it again",
			"%q or its folder is immutable or append-only", s.name)
	}
	if err := unix.Faccessat(fd(s.dir), ".", unix.W_OK, unix.AT_EACCESS); err != nil {
		return advice.Errorf("run as a user who may write its folder, or collect a copy instead", "%q cannot be moved: %w", s.name, err)
	}
	return nil
}

// Quarantine stores the file and then removes its name. It never writes to the file, so
// other hard links keep their content.
func (v *Vault) Quarantine(ctx context.Context, s *Subject, about Origin, clearImmutable bool) (*Entry, error) {
	if err := s.Movable(clearImmutable); err != nil {
		return nil, err
	}
	record, err := describe(s.File, about)
	if err != nil {
		return nil, err
	}
	record.Action, record.ParentLocks = "quarantined", inode.Locks(s.dir)
	e, err := v.store(ctx, io.NewSectionReader(s, 0, s.Info.Size()), record)
	if err != nil {
		return nil, err
	}
	if current, statErr := s.Stat(); statErr != nil || !unchanged(s.Info, current) || stat(current).Ctim != stat(s.Info).Ctim {
		err = changedError(about.Path)
	} else {
		err = inode.Unlocked(s.dir, func() error { return inode.Unlocked(s.File, func() error { return v.remove(s, e.ID) }) })
	}
	if err != nil {
		return nil, fmt.Errorf("%w (a copy is in %s)", err, e.Path())
	}
	return e, nil
}

// remove unlinks the subject. No system call unlinks a name only if it is a given file, so
// the name is first moved aside and looked at: a file swapped in meanwhile is put back.
func (v *Vault) remove(s *Subject, id string) error {
	aside, moved := ".glovebox-leaving-"+id, false
	err := v.steps(
		step{"move aside", func() error {
			err := unix.Renameat(fd(s.dir), s.name, fd(s.dir), aside)
			moved = err == nil
			return err
		}},
		step{"recheck", func() error { return s.recheck(aside) }},
		step{"unlink", func() error { return unix.Unlinkat(fd(s.dir), aside, 0) }},
	)
	if err == nil {
		_ = s.dir.Sync() // if this is lost, a crash brings the file back, which loses nothing
		return nil
	}
	if moved {
		if backErr := renameNoReplace(s.dir, aside, s.name); backErr != nil {
			return fmt.Errorf("%w; the file is now named %q in the same folder: %w", err, aside, backErr)
		}
	}
	return err
}

func (s *Subject) recheck(name string) error {
	var named unix.Stat_t
	if err := unix.Fstatat(fd(s.dir), name, &named, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	current, err := s.Stat()
	if err != nil {
		return err
	}
	if held := stat(current); named.Dev != held.Dev || named.Ino != held.Ino || !unchanged(s.Info, current) {
		return changedError(s.name)
	}
	return nil
}

func unchanged(before, after fs.FileInfo) bool {
	return before.Size() == after.Size() && before.ModTime().Equal(after.ModTime())
}
