// Package builtin is the back end that needs no engine: a child process in new
// namespaces, which builds its own container.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/wire"
)

// Backend implements [box.Backend].
type Backend struct{ kernel string }

// Open checks that the kernel can hold the limits.
func Open() (*Backend, error) {
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return nil, err
	}
	b := &Backend{kernel: unix.ByteSliceToString(name.Release[:])}
	var major, minor int
	// Before 5.14 the limit on processes counts all of a user's, in any namespace.
	if _, err := fmt.Sscanf(b.kernel, "%d.%d", &major, &minor); err == nil && major*1000+minor < 5014 {
		return nil, box.Errorf("install Docker or containerd", "the builtin sandbox needs Linux 5.14 or later, and this is %s", b.kernel)
	}
	return b, nil
}

// Version implements [box.Backend].
func (b *Backend) Version() string { return "namespaces of Linux " + b.kernel }

// Close implements [box.Backend].
func (*Backend) Close() error { return nil }

// Image has only the host image.
func (*Backend) Image(_ context.Context, name string) (box.Image, error) {
	if host, _ := box.HostImage(); name != host {
		return box.Image{}, box.ErrNoImage
	}
	return box.Image{Name: name, ID: name}, nil
}

// Start implements [box.Backend].
func (*Backend) Start(context.Context, box.Plan) (*box.Container, error) {
	c := &box.Container{Stderr: new(box.Tail)}
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{"glovebox", wire.Command}, Env: []string{}, Dir: "/", Stderr: c.Stderr, SysProcAttr: namespaces()}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if c.Stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	if err := cmd.Start(); err != nil {
		return nil, Explain(err)
	}
	c.Stdin, c.Root = stdin, &wire.Root{Links: box.Host().Links, User: userFor(cmd.Process.Pid)}
	c.Hangup = func() { _ = cmd.Process.Kill() } // it may have ended
	wait := sync.OnceValue(cmd.Wait)
	c.Remove = func(context.Context) error {
		c.Hangup()
		_ = wait() // how it ended has been reported already
		return nil
	}
	return c, nil
}

func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Setsid:     true,
		Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
	}
	if os.Geteuid() != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: wire.Nobody, HostID: os.Getegid(), Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP}
	}
	return attr
}

// userFor gives each of root's jobs a user that owns nothing and runs nothing else, from
// the range that systemd leaves unused. Inside a system container that range is missing.
func userFor(pid int) int {
	const unused = 0x7000_0000
	if mapped, _ := os.ReadFile("/proc/self/uid_map"); os.Geteuid() == 0 && strings.Contains(string(mapped), "4294967295") {
		return unused + pid
	}
	return wire.Nobody
}

// Explain adds the remedy to a refusal to make or furnish the namespaces.
func Explain(err error) error {
	if errors.Is(err, unix.ENOSPC) { // its usual words would send the user to look at a disk
		err = errors.New("the kernel allows no more of them")
	}
	return box.Errorf(remedy(os.Geteuid() == 0, sysctl), "the builtin sandbox cannot make its namespaces: %w", err)
}

func remedy(root bool, sysctl func(string) string) string {
	const engine = "; or install Docker or containerd"
	if root {
		return "give Glovebox CAP_SYS_ADMIN and lift RestrictNamespaces, or in a container give it an engine's socket" + engine
	}
	for _, s := range []struct{ name, off, on string }{
		{"user.max_user_namespaces", "0", "15000"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
	} {
		if sysctl(s.name) == s.off {
			return fmt.Sprintf("user namespaces are switched off: run `sudo sysctl -w %s=%s`, or run Glovebox with sudo", s.name, s.on) + engine
		}
	}
	return "a container or a security policy around Glovebox forbids user namespaces: run it outside, or with sudo" + engine
}

func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/")) // most kernels lack some
	return strings.TrimSpace(string(value))
}
