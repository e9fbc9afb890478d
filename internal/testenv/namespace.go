package testenv

import (
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// Host is a network and a mount namespace of the test's own. It is one thread: sockets
// opened and processes started on that thread belong to the host.
type Host struct {
	tb   testing.TB
	work chan func()
	tid  int
}

// NewHost returns a host with only its loopback interface up.
func NewHost(tb testing.TB) *Host {
	tb.Helper()
	Root(tb)
	Program(tb, "ip", "iproute2")
	h := &Host{tb: tb, work: make(chan func())}
	ready := make(chan error)
	go h.serve(ready)
	if err := <-ready; err != nil {
		Unavailable(tb, "needs namespaces: %v", err)
	}
	tb.Cleanup(func() { close(h.work) })
	h.Shell("ip link set lo up")
	return h
}

func (h *Host) serve(ready chan<- error) {
	runtime.LockOSThread() // never unlocked, so that the thread ends with the goroutine
	if unix.Gettid() == unix.Getpid() {
		// /proc/self speaks of the main thread, which therefore must stay as it is.
		moved := make(chan error)
		go h.serve(moved)
		ready <- <-moved
		runtime.UnlockOSThread()
		return
	}
	h.tid = unix.Gettid()
	err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if ready <- err; err != nil {
		return
	}
	for do := range h.work {
		do()
	}
}

// Do calls f inside the host. f may not end the test.
func (h *Host) Do(f func()) {
	done := make(chan struct{})
	h.work <- func() { defer close(done); f() }
	<-done
}

// Run runs cmd inside the host, and returns all that it printed.
func (h *Host) Run(cmd *exec.Cmd) (output string, err error) {
	h.Do(func() {
		var out []byte
		out, err = cmd.CombinedOutput()
		output = string(out)
	})
	return output, err
}

// Shell runs lines that must succeed.
func (h *Host) Shell(lines ...string) string {
	h.tb.Helper()
	script := strings.Join(lines, "\n")
	out, err := h.Run(exec.Command("sh", "-ec", script))
	if err != nil {
		h.tb.Fatalf("%s\n%v: %s", script, err, out)
	}
	return out
}

// Link joins h to peer by a cable whose ends are both called name, and gives each end its
// addresses, which are separated by spaces.
func (h *Host) Link(name, addresses string, peer *Host, peerAddresses string) {
	h.tb.Helper()
	h.Shell("ip link add " + name + " type veth peer name " + name + " netns " + strconv.Itoa(peer.tid))
	for host, list := range map[*Host]string{h: addresses, peer: peerAddresses} {
		// Duplicate address detection would keep IPv6 down for a second or two.
		lines := []string{"echo 0 > /proc/sys/net/ipv6/conf/" + name + "/accept_dad"}
		for address := range strings.FieldsSeq(list) {
			lines = append(lines, "ip address add "+address+" dev "+name)
		}
		host.Shell(append(lines, "ip link set "+name+" up")...)
	}
}
