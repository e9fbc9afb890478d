package testenv

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Machine is a running system of the test's own: a root, with PID, mount, network and UTS
// namespaces. What runs on it sees no file, process or socket of the real machine.
type Machine struct {
	Net  *Host  // its network, to link to others
	Root string // its files, as the test sees them

	tb   testing.TB
	init int
}

// SmallRoot returns a root that holds busybox, which a package owns, and two accounts.
func SmallRoot(tb testing.TB) string {
	tb.Helper()
	root := filepath.Join(tb.TempDir(), "root")
	const script = `mkdir -p "$1" && cd "$1"
		mkdir -p usr/bin usr/sbin usr/lib usr/lib64 etc/cron.d root home var/log var/lib/dpkg/info run proc sys dev
		mkdir -m 1777 tmp var/tmp
		ln -s ../run var/run
		for dir in bin sbin lib lib64; do ln -s usr/$dir $dir; done
		cp "$2" usr/bin/busybox
		for applet in $("$2" --list | grep -vx busybox); do ln -s busybox "usr/bin/$applet"; done
		md5sum usr/bin/busybox > var/lib/dpkg/info/base.md5sums
		printf 'root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' > etc/passwd
		printf 'root:x:0:\nnogroup:x:65534:\n' > etc/group
		echo testhost > etc/hostname`
	if out, err := exec.Command("sh", "-ec", script, "sh", root, Program(tb, "busybox", "busybox-static")).CombinedOutput(); err != nil {
		tb.Fatalf("make a root: %v\n%s", err, out)
	}
	return root
}

// Boot starts a machine on root, with glovebox installed. Every process on it ends with the test.
func Boot(tb testing.TB, root string) *Machine {
	tb.Helper()
	m := &Machine{Net: NewHost(tb), Root: root, tb: tb}
	Program(tb, "nsenter", "util-linux")
	m.Install(Binary(tb), "/usr/bin/glovebox")
	const script = `mount --bind "$1" "$1" && cd "$1" && mount -t proc proc proc && mount -t tmpfs -o mode=755 dev dev
		for node in null zero random urandom full; do cp -a /dev/$node dev; done
		mkdir -m 1777 dev/shm && ln -s /proc/self/fd dev/fd && echo testhost > proc/sys/kernel/hostname
		pivot_root . mnt
		exec /bin/sh -c 'cd / && umount -l /mnt && echo up && while :; do sleep 3600; done'`
	if err := os.MkdirAll(root+"/mnt", 0o755); err != nil {
		tb.Fatal(err)
	}
	cmd := exec.Command("sh", "-ec", script, "sh", root)
	cmd.Env = machineEnv()
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP, Pdeathsig: syscall.SIGKILL}
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		m.Net.Do(func() { err = cmd.Start() })
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "up\n" {
		tb.Fatalf("the machine did not start: %s", line)
	}
	m.init = cmd.Process.Pid
	return m
}

func machineEnv() []string {
	return []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "GLOVEBOX_SANDBOX=builtin",
		"DOCKER_HOST=unix:///run/no-docker.sock", "CONTAINERD_ADDRESS=/run/no-containerd.sock"}
}

// Install copies a program to a path on the machine, with the libraries that the machine
// lacks, and records them all as a package's.
func (m *Machine) Install(program, to string) {
	m.tb.Helper()
	const script = `cd "$1"
		put() { mkdir -p ".${2%/*}" && rm -f ".$2" && cp -L "$1" ".$2" && md5sum ".$2" >> var/lib/dpkg/info/test.md5sums; }
		put "$2" "$3"
		for library in $(ldd "$2" 2>/dev/null | grep -o '/[^ ]*'); do [ -e ".$library" ] || [ -L ".$library" ] || put $library $library; done`
	if out, err := exec.Command("sh", "-ec", script, "sh", m.Root, program, to).CombinedOutput(); err != nil {
		m.tb.Fatalf("install %s: %v\n%s", program, err, out)
	}
}

// Command returns a command that runs on the machine, as its root.
func (m *Machine) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--target", strconv.Itoa(m.init), "--pid", "--mount", "--net", "--uts", "--ipc", "--cgroup", "--"}, args...)...)
	cmd.Env = machineEnv()
	return cmd
}

// Shell runs lines that must succeed, and returns their standard output. `start COMMAND`
// leaves a process running, and sets $! to it.
func (m *Machine) Shell(lines ...string) string {
	m.tb.Helper()
	script := strings.Join(lines, "\n")
	cmd := m.Command("/bin/sh", "-ec", fmt.Sprintf("start() { \"$@\" </dev/null >/dev/null 2>&1 & }\n%s", script))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		m.tb.Fatalf("%s\n%v: %s%s", script, err, out, &stderr)
	}
	return string(out)
}
