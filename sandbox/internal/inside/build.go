package inside

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"glovebox/sandbox/internal/wire"
)

// stage is where the new root is put together. Any folder would do, since the mount is
// private to this namespace.
const stage = "/tmp"

// build does an engine's work, in namespaces that are new and empty.
func build(setup wire.Setup) error {
	unix.Umask(0o022)
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	if err := buildRoot(setup); err != nil {
		return err
	}
	if err := errors.Join(unix.Sethostname([]byte(wire.Hostname)), raiseLoopback(), keepToCPUs(setup.CPUs)); err != nil {
		return fmt.Errorf("set up the namespaces: %w", err)
	}
	// The count is kept for each user in each namespace, and no other job shares ours.
	n := uint64(setup.Processes)
	if err := lowerLimit(unix.RLIMIT_NPROC, n); err != nil {
		return err
	}
	return dropPrivileges(setup.Root.User)
}

func buildRoot(setup wire.Setup) error {
	mounts := append([]wire.Mount{{Target: "/dev/shm", Size: wire.SharedMemory}}, setup.Mounts...)
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		mounts = append(mounts, wire.Mount{Target: "/dev/" + name, Source: "/dev/" + name})
	}
	// Sources are opened first, because the new root hides what lies under it.
	sources := make([]*os.File, len(mounts))
	for i, m := range mounts {
		if m.Source == "" {
			continue
		}
		f, err := os.OpenFile(m.Source, unix.O_PATH, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		sources[i] = f
	}
	if err := unix.Mount("tmpfs", stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=1m,mode=755"); err != nil {
		return fmt.Errorf("mount the root: %w", err)
	}
	if err := furnish(setup.Root); err != nil {
		return err
	}
	for i, m := range mounts {
		if err := mount(m, sources[i], setup.Root.User); err != nil {
			return fmt.Errorf("mount %s: %w", m.Target, err)
		}
	}
	if err := unix.Mount("proc", stage+"/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return pivot()
}

// furnish writes what the host image holds.
func furnish(root *wire.Root) error {
	var errs []error
	for _, dir := range []string{"/proc", "/dev", "/etc"} {
		errs = append(errs, os.Mkdir(stage+dir, 0o755))
	}
	for name, text := range wire.EtcFiles(root.User) {
		errs = append(errs, os.WriteFile(stage+name, []byte(text), 0o644))
	}
	for name, target := range root.Links {
		errs = append(errs, os.Symlink(target, stage+name))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		errs = append(errs, os.Symlink("/proc/self/fd"+target, stage+"/dev/"+name))
	}
	return errors.Join(errs...)
}

func mount(m wire.Mount, source *os.File, user int) error {
	target := stage + m.Target
	if source == nil {
		flags := uintptr(unix.MS_NOSUID | unix.MS_NODEV)
		if !m.Exec {
			flags |= unix.MS_NOEXEC
		}
		if err := makeDirs(target, user); err != nil {
			return err
		}
		return unix.Mount("tmpfs", target, "tmpfs", flags, m.Options(user))
	}
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := makeMountPoint(target, info.IsDir(), user); err != nil {
		return err
	}
	// In a user namespace a mount cannot be parted from those below it, so all come along.
	if err := unix.Mount(fmt.Sprint("/proc/self/fd/", source.Fd()), target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}
	if info.Mode()&os.ModeDevice == 0 {
		attr.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	return unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr)
}

func makeMountPoint(path string, isDir bool, user int) error {
	if isDir {
		return makeDirs(path, user)
	}
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	return errors.Join(makeDirs(filepath.Dir(path), user), os.WriteFile(path, nil, 0o444))
}

// makeDirs gives the folders to user, since some of them stand in its scratch space.
func makeDirs(path string, user int) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := makeDirs(filepath.Dir(path), user); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(path, 0o755), os.Lchown(path, user, user))
}

func pivot() error {
	if err := unix.Chdir(stage); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("pivot_root: %w", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return fmt.Errorf("let go of the machine's root: %w", err)
	}
	return errors.Join(unix.Chdir("/"), unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}

// raiseLoopback lets a test talk to a server of its own.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// keepToCPUs picks at random, so that jobs spread over the machine.
func keepToCPUs(n int) error {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return err
	}
	const mostCPUs = 1024
	for _, cpu := range rand.Perm(mostCPUs) {
		if set.Count() > n {
			set.Clear(cpu)
		}
	}
	return unix.SchedSetaffinity(0, &set)
}

func dropPrivileges(user int) error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the last one
		} else if err != nil {
			return fmt.Errorf("drop capabilities: %w", err)
		}
	}
	if os.Getuid() != user {
		if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)); err != nil {
			return fmt.Errorf("become user %d: %w", user, err)
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
