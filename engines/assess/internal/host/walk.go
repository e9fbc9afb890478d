package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Limits on the walk.
const (
	maxDepth   = 100
	maxEntries = 20_000_000
)

// File is one entry of the walk.
type File struct {
	Path                    string
	Mode, UID               uint32
	Size                    int64
	Modified, Changed, Born time.Time // Born is zero where the file system does not say
	Locked                  bool      // immutable or append-only
	Capabilities            []byte    // security.capability, of an executable
}

// Regular reports whether f is a regular file.
func (f *File) Regular() bool { return f.Mode&unix.S_IFMT == unix.S_IFREG }

// Executable reports whether f is a regular file that someone may execute.
func (f *File) Executable() bool { return f.Regular() && f.Mode&0o111 != 0 }

// Mount is one line of mountinfo.
type Mount struct{ Point, Type, Options string }

// Mounts returns this process's mounts.
func Mounts() (mounts []Mount) {
	text, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(text)) {
		before, after, _ := strings.Cut(line, " - ")
		if left, right := strings.Fields(before), strings.Fields(after); len(left) > 4 && len(right) > 2 {
			point := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(left[4])
			mounts = append(mounts, Mount{point, right[0], right[2]})
		}
	}
	return mounts
}

// Walk calls visit with every entry, following no symlink, and unseen with each place that
// it could not look. It leaves out the kernel's file systems, containers' layers, and what
// skip names by its path on this machine.
func (h *Host) Walk(ctx context.Context, skip func(string) bool, visit func(*File), unseen func(error)) {
	top, err := h.openQuietly("/", unix.O_DIRECTORY)
	if err != nil {
		unseen(shown("/", err))
		return
	}
	defer top.Close()
	base, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", top.Fd()))
	w := walker{ctx: ctx, base: strings.TrimSuffix(base, "/"), skip: skip, visit: visit, unseen: unseen, mounts: map[string]string{}}
	for _, m := range Mounts() {
		w.mounts[m.Point] = m.Type
	}
	if err := w.dir(top, "", 0); err != nil {
		unseen(err)
	}
}

type walker struct {
	ctx     context.Context
	base    string
	mounts  map[string]string
	skip    func(string) bool
	visit   func(*File)
	unseen  func(error)
	entries int
}

// dir returns an error only to end the whole walk.
func (w *walker) dir(d *os.File, path string, depth int) error {
	for {
		names, err := d.Readdirnames(1024)
		for _, name := range names {
			if err := w.entry(int(d.Fd()), name, path+"/"+name, depth); err != nil {
				return err
			}
		}
		if w.entries += len(names); w.entries > maxEntries {
			return fmt.Errorf("the walk ended at %s, after %d entries", path, maxEntries)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				w.unseen(shown(path, err))
			}
			return w.ctx.Err()
		}
	}
}

func (w *walker) entry(dir int, name, path string, depth int) error {
	if w.leftOut(path) {
		return nil
	}
	var st unix.Statx_t
	if err := unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st); err != nil {
		return w.failed(path, err)
	}
	f := File{Path: path, Mode: uint32(st.Mode), UID: st.Uid, Size: int64(st.Size), Modified: time.Unix(st.Mtime.Sec, 0), Changed: time.Unix(st.Ctime.Sec, 0),
		Locked: st.Attributes&(unix.STATX_ATTR_IMMUTABLE|unix.STATX_ATTR_APPEND) != 0}
	if st.Mask&unix.STATX_BTIME != 0 && st.Btime.Sec != 0 {
		f.Born = time.Unix(st.Btime.Sec, 0)
	}
	if f.Executable() {
		var value [24]byte
		if n, err := unix.Lgetxattr(fmt.Sprintf("/proc/self/fd/%d/%s", dir, name), "security.capability", value[:]); err == nil {
			f.Capabilities = value[:n]
		}
	}
	w.visit(&f)
	if st.Mode&unix.S_IFMT != unix.S_IFDIR || w.skip != nil && w.skip(w.base+path) {
		return nil
	}
	if depth == maxDepth {
		return w.failed(path, fmt.Errorf("it lies more than %d folders deep", maxDepth))
	}
	const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat(dir, name, flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) {
		fd, err = unix.Openat(dir, name, flags, 0)
	}
	if err != nil {
		return w.failed(path, err)
	}
	child := os.NewFile(uintptr(fd), path)
	defer child.Close()
	return w.dir(child, path, depth+1)
}

func (w *walker) failed(path string, err error) error {
	if !errors.Is(err, unix.ENOENT) { // otherwise it has just gone
		w.unseen(shown(path, err))
	}
	return nil
}

var (
	kernelTypes  = []string{"proc", "sysfs", "cgroup", "cgroup2", "devpts", "mqueue", "debugfs", "tracefs", "securityfs", "bpf", "nsfs", "hugetlbfs", "autofs", "squashfs", "rpc_pipefs", "fuse.lxcfs", "fuse.gvfsd-fuse", "fuse.portal"}
	networkTypes = []string{"nfs", "nfs4", "cifs", "smb3", "ceph", "afs", "9p", "lustre"}
	layerFolders = []string{"/var/lib/docker", "/var/lib/containerd", "/var/lib/containers", "/var/lib/lxd", "/var/lib/lxc", "/run/containerd", "/run/docker"}
)

// leftOut goes by name alone, because even a stat of a dead network mount hangs.
func (w *walker) leftOut(path string) bool {
	kind := ""
	if len(w.mounts) > 0 {
		kind = w.mounts[w.base+path]
	}
	if slices.Contains(kernelTypes, kind) || slices.Contains(layerFolders, path) {
		return true
	}
	if slices.Contains(networkTypes, kind) || strings.HasPrefix(kind, "fuse.") {
		w.unseen(fmt.Errorf("%s: a network or FUSE mount (%s) is not searched; assess its server, or name it with --root", path, kind))
		return true
	}
	return false
}
