package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"glovebox/internal/hint"
)

// ErrIsDir marks a folder that was given where a file is needed.
var ErrIsDir = errors.New("a folder, not a file")

// OpenAny opens a regular file anywhere, as the operator may.
func OpenAny(path string) (*os.File, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	return openRegular(wholeMachine{}, path, path)
}

// OpenAnyDir opens a folder anywhere, as the operator may.
func OpenAnyDir(path string) (*os.Root, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path + "/.")
	return root, explain(err, path)
}

// OpenIn opens a regular file inside root, with the care of [Workspace.OpenFile].
func OpenIn(root *os.Root, name string) (*os.File, error) { return openRegular(root, name, name) }

// tree is the part of [os.Root] that the whole machine has too.
type tree interface {
	Stat(name string) (fs.FileInfo, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
}

type wholeMachine struct{}

func (wholeMachine) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }
func (wholeMachine) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

// openRegular looks before it opens, since opening a device can act on it, and again
// after, since the name can be swapped. It spares the access time, which is evidence.
func openRegular(t tree, name, shown string) (*os.File, error) {
	info, err := t.Stat(name)
	if err = requireRegular(info, err, shown); err != nil {
		return nil, err
	}
	const flags = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
	f, err := t.OpenFile(name, flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) { // only the owner may ask for O_NOATIME
		f, err = t.OpenFile(name, flags, 0)
	}
	if err != nil {
		return nil, explain(err, shown)
	}
	info, err = f.Stat()
	if err = requireRegular(info, err, shown); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func requireRegular(info fs.FileInfo, statErr error, shown string) error {
	if statErr != nil {
		return explain(statErr, shown)
	}
	kind := "a device"
	switch info.Mode().Type() {
	case 0:
		return nil
	case fs.ModeDir:
		return hint.Wrap(fmt.Errorf("%q is %w", shown, ErrIsDir), "name a file inside it")
	case fs.ModeNamedPipe:
		kind = "a FIFO"
	case fs.ModeSocket:
		kind = "a socket"
	}
	return hint.Errorf("save its content to a regular file first", "%q is %s, not a regular file", shown, kind)
}

// explain turns an error from the file system into one with a next step.
func explain(err error, shown string) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	if !ok {
		return err
	}
	// os.Root has no sentinel for this.
	if strings.Contains(pathErr.Err.Error(), "escapes from parent") {
		return hint.Wrap(fmt.Errorf("%q leads %w, or through an absolute symlink", shown, ErrOutside),
			"name the file itself, inside the workspace or an evidence root")
	}
	next := "check the path"
	if errors.Is(err, fs.ErrPermission) {
		next = "run Glovebox as a user who may read it"
	}
	return hint.Errorf(next, "open %q: %w", shown, pathErr.Err)
}

// PathOf returns the kernel's name for an open file: absolute, with no symlinks.
// Without /proc it falls back on resolving the name that f was opened by.
func PathOf(f *os.File) string {
	path, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(f.Fd())))
	if err != nil {
		return realPath(f.Name())
	}
	return path
}

// DirPath is [PathOf] for an open folder.
func DirPath(dir *os.Root) (string, error) {
	f, err := dir.OpenFile(".", unix.O_PATH, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	return PathOf(f), nil
}
