package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Hold shows other processes that a running job is alive. It is a file lock, which the
// kernel drops when the process dies and which, unlike a PID, means the same in every
// container that shares the state directory.
type Hold struct{ file *os.File }

// Hold must be taken before a job is marked running.
func (t *Table) Hold(id string) (*Hold, error) {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(t.lockPath(id), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s is being run by another process: %w", id, err)
	}
	return &Hold{f}, nil
}

// Release ends the hold, once the job's outcome is stored.
func (h *Hold) Release() {
	_ = os.Remove(h.file.Name()) // a leftover lock file is empty and harmless
	h.file.Close()
}

func (t *Table) held(id string) bool {
	f, err := os.Open(t.lockPath(id))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) != nil {
		return true
	}
	_ = os.Remove(f.Name()) // its holder is dead
	return false
}

func (t *Table) lockPath(id string) string { return filepath.Join(t.dir, filepath.Base(id)+".lock") }
