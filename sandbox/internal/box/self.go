package box

import (
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"glovebox/sandbox/internal/wire"
)

// Self is a copy of this executable that starts in any image, to mount at [wire.SelfDir].
// It is a copy so that an upgrade cannot change it under a server, and it has its own C
// library because the image's may be another.
type Self struct {
	Dir  string
	Argv []string
}

// HostsFile is the name in [Self.Dir] of a file to use as /etc/hosts.
const HostsFile = "hosts"

// StageSelf makes the copy under parent, unless it is there.
func StageSelf(parent string) (Self, error) {
	own, err := ownParts()
	if err != nil {
		return Self{}, fmt.Errorf("examine this executable: %w", err)
	}
	self := Self{Dir: filepath.Join(parent, own.id), Argv: own.argv}
	if os.Chtimes(self.Dir, time.Time{}, time.Now()) == nil {
		return self, nil
	}
	if err := own.copyTo(self.Dir); err != nil {
		return Self{}, Errorf("check that "+parent+" is writable and its disk has room", "copy Glovebox for the sandbox: %w", err)
	}
	pruneOthers(parent)
	return self, nil
}

type parts struct {
	id    string
	files map[string]string // sources, by name in the copy
	argv  []string
}

var ownParts = sync.OnceValues(func() (parts, error) {
	const exe = "/proc/self/exe"
	p := parts{files: map[string]string{"glovebox": exe}, argv: []string{wire.SelfDir + "/glovebox"}}
	var stat syscall.Stat_t
	if err := syscall.Stat(exe, &stat); err != nil {
		return p, err
	}
	p.id = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, stat.Dev, stat.Ino, stat.Size, stat.Mtim)))
	loader, err := loaderOf(exe)
	if err != nil || loader == "" {
		return p, err
	}
	p.files["ld.so"] = loader
	p.argv = append([]string{wire.SelfDir + "/ld.so", "--library-path", wire.SelfDir}, p.argv...)
	mapped, err := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(mapped)) {
		if start := strings.Index(line, "/"); start >= 0 && strings.Contains(line, " r-xp ") {
			library := strings.TrimSuffix(strings.TrimSpace(line[start:]), " (deleted)")
			if name := libraryName(library); name != "" {
				p.files[name] = library
			}
		}
	}
	return p, err
})

// loaderOf returns "" for a static executable.
func loaderOf(path string) (string, error) {
	f, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	for _, prog := range f.Progs {
		if prog.Type == elf.PT_INTERP {
			name, err := io.ReadAll(prog.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

// libraryName returns the name that a loader asks for a library by, or "" for no library.
func libraryName(path string) string {
	f, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	if names, _ := f.DynString(elf.DT_SONAME); len(names) > 0 {
		return filepath.Base(names[0])
	}
	return ""
}

func (p parts) copyTo(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // a leftover is pruned later
	errs := []error{os.Chmod(draft, 0o755), install(draft, HostsFile, strings.NewReader(wire.EtcFiles(wire.Nobody)["/etc/hosts"]))}
	for name, source := range p.files {
		f, err := os.Open(source)
		if err != nil {
			return err
		}
		errs = append(errs, install(draft, name, f), f.Close())
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := os.Rename(draft, dir); !errors.Is(err, os.ErrExist) { // another process was quicker
		return err
	}
	return nil
}

func install(dir, name string, content io.Reader) error {
	// A child forked meanwhile would hold the file open for writing, and none could execute it.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	f, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Chmod(0o755), f.Sync(), f.Close())
}

// pruneOthers removes the copies of versions that have not been used for a day.
func pruneOthers(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // it is only a cache
		}
	}
}
