package vault

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const draftPrefix = ".glovebox-draft-"

// draft is a file that gets its name only when it is whole. Where the file system allows,
// it has none until then, so a kill leaves nothing behind.
type draft struct {
	*os.File
	dir  *os.File
	temp string // its provisional name, if it needed one
}

func (v *Vault) newDraft(in *os.Root) (*draft, error) {
	if err := v.step("create draft"); err != nil {
		return nil, err
	}
	dir, err := in.Open(".")
	if err != nil {
		return nil, err
	}
	d := &draft{dir: dir}
	file, err := unix.Openat(fd(dir), ".", unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EISDIR) {
		d.temp = draftPrefix + rand.Text()
		file, err = unix.Openat(fd(dir), d.temp, unix.O_CREAT|unix.O_EXCL|unix.O_RDWR|unix.O_CLOEXEC, 0o600)
	}
	if err != nil {
		dir.Close()
		return nil, &fs.PathError{Op: "create a file in", Path: in.Name(), Err: err}
	}
	d.File = os.NewFile(uintptr(file), in.Name())
	return d, nil
}

// publish gives the synced draft its name, durably. It fails if the name is taken.
func (d *draft) publish(name string) (err error) {
	if d.temp == "" {
		err = unix.Linkat(unix.AT_FDCWD, d.procPath(), fd(d.dir), name, unix.AT_SYMLINK_FOLLOW)
	} else if err = renameNoReplace(d.dir, d.temp, name); err == nil {
		d.temp = ""
	}
	if err != nil {
		return err
	}
	return d.dir.Sync()
}

func (d *draft) procPath() string { return "/proc/self/fd/" + strconv.Itoa(fd(d.File)) }

// uncache makes the next read come from the disk.
func (d *draft) uncache() { _ = unix.Fadvise(fd(d.File), 0, 0, unix.FADV_DONTNEED) }

// discard closes the draft, which vanishes unless it was published.
func (d *draft) discard() {
	if d.temp != "" {
		_ = unix.Unlinkat(fd(d.dir), d.temp, 0)
	}
	d.Close()
	d.dir.Close()
}

func renameNoReplace(dir *os.File, from, to string) error {
	err := unix.Renameat2(fd(dir), from, fd(dir), to, unix.RENAME_NOREPLACE)
	if !errors.Is(err, unix.EINVAL) {
		return err
	}
	// NFS has no such rename, but a link refuses a name that is taken too.
	if err := unix.Linkat(fd(dir), from, fd(dir), to, 0); err != nil {
		return err
	}
	return unix.Unlinkat(fd(dir), from, 0)
}
