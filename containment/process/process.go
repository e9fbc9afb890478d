// Package process stops, resumes and ends whole process trees.
//
// Start at [Open]. Every signal goes through a pidfd that was checked against the
// process's start time, so a reused PID is never hit.
package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

// Process is a handle on one process, which stays that process whatever becomes of its PID.
type Process struct {
	status
	pidfd int
}

// Open returns a handle on a live process.
func Open(pid int) (*Process, error) {
	s, err := readStatus(pid)
	var p *Process
	if err == nil {
		p, err = hold(s)
	}
	switch {
	case err == nil && p.exited():
		p.Close()
		return nil, advice.Errorf("nothing needs doing; its parent has yet to collect it", "process %d has already exited", pid)
	case err == nil:
		return p, nil
	case errors.Is(err, unix.ENOSYS):
		return nil, advice.Errorf("use Linux 5.3 or later", "this kernel has no pidfd, without which a reused PID could be hit")
	case s.pid != 0 && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT)):
		return nil, advice.Errorf("give the Tgid from its /proc status file", "%d is a thread, not a process", pid)
	case errors.Is(err, os.ErrNotExist), errors.Is(err, unix.ESRCH):
		return nil, advice.Errorf("it may have exited; look it up again", "there is no process %d", pid)
	}
	return nil, fmt.Errorf("open process %d: %w", pid, err)
}

// hold opens the process that s described, or fails if its PID now means another.
func hold(s status) (*Process, error) {
	pidfd, err := unix.PidfdOpen(s.pid, 0)
	if err != nil {
		return nil, err
	}
	p := &Process{s, pidfd}
	if now, err := readStatus(s.pid); err != nil || now.started != s.started {
		p.Close()
		return nil, unix.ESRCH
	}
	return p, nil
}

// Close releases the handle.
func (p *Process) Close() error { return unix.Close(p.pidfd) }

// Identity tells this process from any other that has had or will have its PID.
func (p *Process) Identity() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the start time alone serves
	return fmt.Sprintf("tick %d of boot %s", p.started, bytes.TrimSpace(boot))
}

// Stopped reports whether the process is stopped now.
func (p *Process) Stopped() bool {
	s, err := readStatus(p.pid)
	return err == nil && s.stopped() && !p.exited()
}

// Signallable says why this process may not signal p.
func (p *Process) Signallable() error {
	if err := p.signal(0); err != nil {
		return advice.Errorf("run as root or as the process's own user; the missing privilege is CAP_KILL", "signal process %d: %w", p.pid, err)
	}
	return nil
}

// Executable opens the program that the process runs, even if it has been deleted, and
// returns the path that the kernel has for it.
func (p *Process) Executable() (*os.File, string, error) {
	link := procPath(p.pid, "exe")
	path, err := os.Readlink(link)
	if err != nil {
		return nil, "", err
	}
	f, err := os.Open(link)
	if err == nil && p.exited() { // then the PID may have been another's
		f.Close()
		return nil, "", fmt.Errorf("process %d has exited", p.pid)
	}
	return f, strings.TrimSuffix(path, " (deleted)"), err
}

// signal counts a process that has gone as signalled.
func (p *Process) signal(sig unix.Signal) error {
	if err := unix.PidfdSendSignal(p.pidfd, sig, nil, 0); !errors.Is(err, unix.ESRCH) {
		return err
	}
	return nil
}

// exited reports whether every thread has ended. A zombie has.
func (p *Process) exited() bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(p.pidfd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
