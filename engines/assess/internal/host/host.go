// Package host reads a Linux system through its root folder, so that a live host, a mounted
// image and a test's fixture look alike. It changes nothing and runs nothing.
//
// Paths are absolute, as the host sees them. A symlink, absolute or not, stays inside the root.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"glovebox/engines/assess/internal/packages"
)

// MaxFile is the most that is read of one configuration file or script.
const MaxFile = 4 << 20

// Host is one system. It is safe for concurrent use.
type Host struct {
	Live bool

	// Each of these is worked out once, on first use.
	Accounts  func() ([]Account, error)
	Packages  func() (*packages.DB, error)
	Processes func() ([]*Process, error)

	root    *os.Root
	scratch string
	dirs    sync.Map // a folder's path → its real one
}

// New returns the host under root. Databases are copied to scratch before they are opened.
func New(ctx context.Context, root *os.Root, live bool, scratch string) *Host {
	h := &Host{Live: live, root: root, scratch: scratch}
	h.Accounts = sync.OnceValues(h.readAccounts)
	h.Packages = sync.OnceValues(func() (*packages.DB, error) { return packages.Load(h) })
	h.Processes = sync.OnceValues(func() ([]*Process, error) { return h.readProcesses(ctx) })
	return h
}

// Missing reports whether err only says that there is no such file.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG) || errors.Is(err, unix.EINVAL)
}

// Resolve returns name with every symlink followed.
func (h *Host) Resolve(name string) (string, error) { return h.resolve(name, new(int)) }

func (h *Host) resolve(name string, links *int) (string, error) {
	const mostLinks = 40
	dir, base := path.Split(strings.TrimRight(name, "/"))
	if base == "" {
		return "/", nil
	}
	parent, err := h.resolveDir(dir, links)
	if err != nil || base == "." || base == ".." {
		return path.Join(parent, base), err
	}
	real := path.Join(parent, base)
	target, err := h.root.Readlink(real[1:])
	if errors.Is(err, unix.EINVAL) { // no symlink
		return real, nil
	}
	if *links++; err == nil && *links > mostLinks {
		err = unix.ELOOP
	}
	if err != nil {
		return real, shown(real, err)
	}
	if !path.IsAbs(target) {
		target = parent + "/" + target
	}
	return h.resolve(target, links)
}

func (h *Host) resolveDir(dir string, links *int) (string, error) {
	if real, ok := h.dirs.Load(dir); ok {
		return real.(string), nil
	}
	real, err := h.resolve(dir, links)
	if err == nil {
		h.dirs.Store(dir, real)
	}
	return real, err
}

// Canonical resolves name's folder and not name itself, so /bin/ls and /usr/bin/ls are one.
// What cannot be resolved is only cleaned.
func (h *Host) Canonical(name string) string {
	dir, base := path.Split(path.Clean("/" + name))
	if real, err := h.resolveDir(dir, new(int)); err == nil {
		dir = real
	}
	return path.Join(dir, base)
}

func relative(real string) string { return "." + real }

// shown gives an error the host's own name for the file.
func shown(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Stat describes what name leads to.
func (h *Host) Stat(name string) (fs.FileInfo, error) {
	real, err := h.Resolve(name)
	if err != nil {
		return nil, err
	}
	return h.Lstat(real)
}

// Lstat describes name itself.
func (h *Host) Lstat(name string) (fs.FileInfo, error) {
	dir, base := path.Split(path.Clean("/" + name))
	real, err := h.resolveDir(dir, new(int))
	if err != nil {
		return nil, err
	}
	info, err := h.root.Lstat(relative(path.Join(real, base)))
	return info, shown(name, err)
}

// Readlink returns where a symlink points, or "".
func (h *Host) Readlink(name string) string {
	target, _ := h.root.Readlink(relative(h.Canonical(name)))
	return target
}

// ErrIrregular marks a name that is no regular file, which is never opened.
var ErrIrregular = errors.New("not a regular file")

// Open opens a regular file, sparing its access time.
func (h *Host) Open(name string) (*os.File, error) {
	real, err := h.Resolve(name)
	if err != nil {
		return nil, err
	}
	info, err := h.root.Lstat(relative(real))
	if err == nil && !info.Mode().IsRegular() {
		err = ErrIrregular
	}
	if err != nil {
		return nil, shown(name, err)
	}
	f, err := h.openQuietly(real, 0)
	if err != nil {
		return nil, shown(name, err)
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, shown(name, ErrIrregular)
	}
	return f, nil
}

func (h *Host) openQuietly(real string, flags int) (*os.File, error) {
	flags |= os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
	f, err := h.root.OpenFile(relative(real), flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) { // only the owner may spare it
		return h.root.OpenFile(relative(real), flags, 0)
	}
	return f, err
}

// Read returns a file's text. Of one past [MaxFile] it returns the start, beside an error.
func (h *Host) Read(name string) (string, error) {
	f, err := h.Open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, MaxFile+1))
	if err == nil && len(raw) > MaxFile {
		err = fmt.Errorf("only its first %d MiB were read", MaxFile>>20)
	}
	return string(raw), shown(name, err)
}

// Names lists a folder, sorted.
func (h *Host) Names(dir string) ([]string, error) {
	real, err := h.Resolve(dir)
	if err != nil {
		return nil, err
	}
	f, err := h.openQuietly(real, unix.O_DIRECTORY)
	if err != nil {
		return nil, shown(dir, err)
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, shown(dir, err)
}

// Glob returns the canonical names that match pattern. The error is for folders that exist
// and could not be read.
func (h *Host) Glob(pattern string) (matches []string, err error) {
	matches = []string{"/"}
	for part := range strings.SplitSeq(strings.Trim(pattern, "/"), "/") {
		var deeper []string
		for _, dir := range matches {
			names := []string{part}
			var readErr error
			if strings.ContainsAny(part, `*?[\`) {
				names, readErr = h.Names(dir)
				names = slices.DeleteFunc(names, func(name string) bool { ok, _ := path.Match(part, name); return !ok })
			} else if _, readErr = h.Lstat(path.Join(dir, part)); readErr != nil {
				names = nil
			}
			if readErr != nil && !Missing(readErr) && err == nil {
				err = readErr
			}
			for _, name := range names {
				deeper = append(deeper, h.Canonical(path.Join(dir, name)))
			}
		}
		matches = deeper
	}
	return matches, err
}

// Copy gives use the path of a private copy of a database, with its write-ahead log. Opening
// the original could write beside it.
func (h *Host) Copy(name string, use func(path string) error) error {
	const largest = 2 << 30
	dir, err := os.MkdirTemp(h.scratch, "assess-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // a leftover copy harms nothing
	for _, suffix := range []string{"", "-wal"} {
		from, err := h.Open(name + suffix)
		if suffix != "" && Missing(err) {
			break
		}
		if err != nil {
			return err
		}
		to, err := os.Create(dir + "/db" + suffix)
		if err == nil {
			_, err = io.Copy(to, io.LimitReader(from, largest))
			err = errors.Join(err, to.Close())
		}
		if from.Close(); err != nil {
			return err
		}
	}
	return shown(name, use(dir+"/db"))
}
