package workspace

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"glovebox/containment/vault"
	"glovebox/internal/hint"
)

// Target is a regular file that may be replaced, or the place for a new one. Opening it
// changes nothing.
type Target struct {
	Path string         // real and absolute
	Old  *vault.Subject // nil if there is no file yet

	open    func(path string) (*Entry, error)
	entry   *Entry // of Path, or of the first folder on the way to it that is missing
	content []byte // what Read saw
}

// Target opens a path that an agent may change. Its folders need not exist.
func (w *Workspace) Target(path string) (*Target, error) {
	return openTarget(path, w.Writable, w.CheckWrite)
}

// TargetAnywhere is [Workspace.Target] for the operator, who is not held to the workspace.
func (w *Workspace) TargetAnywhere(path string) (*Target, error) {
	return openTarget(path, EntryAnywhere, w.CheckWrite)
}

func openTarget(path string, open func(string) (*Entry, error), check func(real string) error) (*Target, error) {
	t, missing := &Target{open: open}, ""
	e, err := open(path)
	for at := filepath.Clean(path); errors.Is(err, fs.ErrNotExist) && at != filepath.Dir(at); e, err = open(at) {
		at, missing = filepath.Dir(at), filepath.Join(filepath.Base(at), missing)
	}
	if err != nil {
		return nil, err
	}
	t.entry, t.Path = e, filepath.Join(e.Path, missing)
	if err = check(t.Path); err == nil {
		if _, err = e.Dir.Lstat(e.Name); errors.Is(err, fs.ErrNotExist) {
			return t, nil
		} else if err == nil {
			t.Old, err = vault.Hold(e.Dir, e.Name) // which refuses the dangling link that a missing folder can be
		}
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return t, nil
}

// Close releases the file and its folder.
func (t *Target) Close() error {
	if t.Old != nil {
		t.Old.Close()
	}
	return t.entry.Close()
}

// Read returns the file's bytes, or nil if it does not exist. Of a file past limit it returns
// one byte more than that.
func (t *Target) Read(limit int64) (content []byte, err error) {
	if t.Old != nil {
		t.content, err = io.ReadAll(io.NewSectionReader(t.Old, 0, limit+1))
	}
	return t.content, err
}

// place makes the missing folders.
func (t *Target) place() (*Entry, error) {
	if t.entry.Path == t.Path {
		return t.entry, nil
	}
	if err := t.entry.Dir.MkdirAll(t.entry.Name+strings.TrimPrefix(filepath.Dir(t.Path), t.entry.Path), 0o755); err != nil {
		return nil, hint.Errorf("check that the folder is this user's to write", "make the folder of %q: %w", t.Path, err)
	}
	e, err := t.open(t.Path)
	if err != nil {
		return nil, err
	}
	t.entry.Close()
	if t.entry = e; e.Path != t.Path {
		return nil, t.changedError()
	}
	return e, nil
}

// Write puts content in the file's place in one step, with the old file's mode, owner and
// extended attributes. It refuses if that has changed since it was opened, or if a new
// file's name has been taken.
func (t *Target) Write(content io.Reader) error {
	e, err := t.place()
	if err != nil {
		return err
	}
	draft := ".glovebox-" + rand.Text()
	defer e.Dir.Remove(draft) //nolint:errcheck // it is gone once it is renamed
	if err := t.writeDraft(draft, content); err != nil {
		return hint.Errorf("check that the folder is this user's to write and the disk has room; nothing was changed", "write %q: %w", t.Path, err)
	}
	return t.takeOver(e.Dir, draft)
}

// MoveFrom renames another target's file to this one, with the care of [Target.Write].
func (t *Target) MoveFrom(source *Target) error {
	if _, err := t.place(); err != nil {
		return err
	}
	return t.takeOver(source.entry.Dir, source.entry.Name)
}

// takeOver renames a file of the folder from to t's place.
func (t *Target) takeOver(from *os.Root, name string) error {
	source, err := from.Open(".")
	if err != nil {
		return err
	}
	defer source.Close()
	dir, err := t.entry.Dir.Open(".")
	if err != nil {
		return err
	}
	defer dir.Close()
	_ = unix.Flock(int(dir.Fd()), unix.LOCK_EX) // keeps our own writers apart, where the file system can
	if !t.unchanged() {
		return t.changedError()
	}
	if t.Old == nil {
		err = unix.Renameat2(int(source.Fd()), name, int(dir.Fd()), t.entry.Name, unix.RENAME_NOREPLACE)
	}
	if t.Old != nil || errors.Is(err, unix.EINVAL) { // a file system without that flag
		err = unix.Renameat(int(source.Fd()), name, int(dir.Fd()), t.entry.Name)
	}
	if err != nil {
		return hint.Errorf("check that the folder is this user's to write; nothing was changed", "put %q in place: %w", t.Path, err)
	}
	return dir.Sync()
}

func (t *Target) changedError() error {
	return hint.Errorf("read it again, and make the change anew; nothing was written", "%q changed since it was read", t.Path)
}

func (t *Target) unchanged() bool {
	now, err := t.entry.Dir.Lstat(t.entry.Name)
	if t.Old == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	if err != nil || !os.SameFile(now, t.Old.Info) || now.Size() != t.Old.Info.Size() || !now.ModTime().Equal(t.Old.Info.ModTime()) {
		return false
	}
	// Two writes within one tick of the clock have one time.
	again, err := io.ReadAll(io.NewSectionReader(t.Old, 0, int64(len(t.content))))
	return err == nil && bytes.Equal(again, t.content)
}

func (t *Target) writeDraft(name string, content io.Reader) error {
	mode := fs.FileMode(0o666)
	if t.Old != nil {
		mode = 0o600 // until it has the old file's
	}
	f, err := t.entry.Dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = io.Copy(f, content); err == nil && t.Old != nil {
		err = inherit(f, t.Old)
	}
	return errors.Join(err, f.Sync(), f.Close())
}

// inherit leaves out what would give new content the old one's privileges, as a write does.
func inherit(f *os.File, old *vault.Subject) error {
	st, _ := old.Info.Sys().(*syscall.Stat_t)
	if err := f.Chown(int(st.Uid), int(st.Gid)); err != nil {
		return fmt.Errorf("keep its owner: %w", err)
	}
	names, value := make([]byte, 64<<10), make([]byte, 64<<10)
	size, _ := unix.Flistxattr(int(old.Fd()), names) // a file system may have none
	for name := range strings.SplitSeq(string(names[:max(size, 0)]), "\x00") {
		if n, err := unix.Fgetxattr(int(old.Fd()), name, value); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(int(f.Fd()), name, value[:n], 0) // a label may be the kernel's alone to set
		}
	}
	return f.Chmod(old.Info.Mode().Perm())
}
