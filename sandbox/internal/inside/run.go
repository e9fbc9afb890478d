package inside

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"glovebox/sandbox/internal/wire"
)

// run runs the job to its end, and leaves none of its processes.
func run(job wire.Job, memory *memory, out *wire.Writer) (wire.Exit, error) {
	stdout, stdoutEnd, err := os.Pipe()
	if err != nil {
		return wire.Exit{}, err
	}
	stderr, stderrEnd, err := os.Pipe()
	if err != nil {
		return wire.Exit{}, err
	}
	if err := out.Bytes(wire.KindStarted, nil); err != nil {
		return wire.Exit{}, err
	}
	restore := memory.offerChildren()
	pid, err := start(job, stdoutEnd, stderrEnd)
	restore()
	if err := errors.Join(err, stdoutEnd.Close(), stderrEnd.Close()); err != nil {
		return wire.Exit{}, err
	}

	var timedOut, truncated atomic.Bool
	timer := time.AfterFunc(job.Time, func() { timedOut.Store(true); killAll() })
	go memory.watch()
	var streams sync.WaitGroup
	for kind, stream := range map[wire.Kind]*os.File{wire.KindStdout: stdout, wire.KindStderr: stderr} {
		streams.Go(func() {
			if !forward(stream, kind, job.Output, out) {
				truncated.Store(true)
				killAll()
			}
		})
	}
	code := reap(pid)
	timer.Stop()
	killAll()
	reap(0)
	streams.Wait()
	return wire.Exit{Code: code, TimedOut: timedOut.Load(), OutOfMemory: memory.exceeded(), Truncated: truncated.Load()}, nil
}

func start(job wire.Job, stdout, stderr *os.File) (pid int, err error) {
	if os.Getenv("PATH") == "" {
		job.Env = append([]string{"PATH=/usr/local/bin:/usr/bin:/bin"}, job.Env...)
	}
	for _, pair := range job.Env {
		name, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(name, value); err != nil {
			return 0, err
		}
	}
	cmd := exec.Command(job.Argv[0], job.Argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = job.Dir, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s: %w", job.Argv[0], exec.ErrNotFound)
	} else if err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

// forward sends up to limit bytes of a stream, and reports whether that was all of it.
func forward(stream *os.File, kind wire.Kind, limit int64, out *wire.Writer) bool {
	buf := make([]byte, 64<<10)
	for {
		n, err := stream.Read(buf)
		if err != nil {
			return true
		}
		if out.Bytes(kind, buf[:min(int64(n), limit)]) != nil || int64(n) > limit {
			return false
		}
		limit -= int64(n)
	}
}

// reap waits for pid, or with 0 for every process, burying orphans on the way.
func reap(pid int) (code int) {
	for {
		var status syscall.WaitStatus
		switch got, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return -1
		case got == pid && status.Signaled():
			return 128 + int(status.Signal())
		case got == pid:
			return status.ExitStatus()
		}
	}
}

// killAll ends every other process of this PID namespace. It fails only if there is none.
func killAll() { _ = syscall.Kill(-1, syscall.SIGKILL) }
