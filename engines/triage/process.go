package triage

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/engines/triage/internal/confine"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/report"
)

const (
	startTime = 30 * time.Second
	// grace is how long a worker has, past its time, to send what it has read.
	grace = 3 * time.Second
)

// process is a running worker.
type process struct {
	cmd      *exec.Cmd
	conn     *net.UnixConn
	replies  *bufio.Reader
	stderr   firstBytes
	ended    chan struct{}
	landlock bool
}

func start(ctx context.Context, scratchDir string) (*process, error) {
	p := &process{ended: make(chan struct{})}
	err := p.launch(scratchDir)
	if err == nil {
		if err = p.awaitReady(ctx); err != nil {
			p.stop()
		}
	}
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), &hinted{fmt.Errorf("start the triage worker: %w", err),
			"it needs /proc and a kernel that allows seccomp filters; no file is parsed without them"})
	}
	return p, nil
}

func (p *process) launch(scratchDir string) error {
	scratch, err := nameless(scratchDir)
	if err != nil {
		return err
	}
	defer scratch.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "engine"), os.NewFile(uintptr(pair[1]), "worker")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	p.conn, p.replies = conn.(*net.UnixConn), bufio.NewReaderSize(conn, 64<<10)
	p.cmd = &exec.Cmd{Path: "/proc/self/exe", Args: []string{wire.WorkerName}, Env: []string{}, Dir: "/", Stderr: &p.stderr,
		ExtraFiles: []*os.File{theirs, scratch}, SysProcAttr: &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL, Setsid: true}}

	started := make(chan error)
	go func() {
		// The death signal comes when the starting thread ends, so this one has to last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.ended)
		err := p.cmd.Start()
		if started <- err; err == nil {
			_ = p.cmd.Wait() // the state is in cmd
		}
	}()
	if err := <-started; err != nil {
		return errors.Join(err, conn.Close())
	}
	return nil
}

// nameless returns a file that no path leads to: in dir if it can be, else in memory.
func nameless(dir string) (*os.File, error) {
	if f, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return f, nil
	}
	fd, err := unix.MemfdCreate("glovebox-scratch", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "scratch"), err
}

func (p *process) awaitReady(ctx context.Context) error {
	defer context.AfterFunc(ctx, p.kill)()
	var m wire.Message
	err := p.conn.SetDeadline(time.Now().Add(startTime))
	if err == nil {
		_, err = wire.Read(p.replies, &m)
	}
	switch {
	case err != nil || m.Ready == nil:
		return p.crashed(err)
	case m.Ready.Error != "":
		return errors.New(m.Ready.Error)
	}
	p.landlock = m.Ready.Landlock
	return nil
}

// do sends a job, and has collect read the replies. If that fails, the worker is ended.
func (p *process) do(ctx context.Context, job wire.Job, f *os.File, collect func(io.Reader) error) error {
	defer context.AfterFunc(ctx, p.kill)()
	err := p.conn.SetDeadline(time.Now().Add(job.Time + grace))
	if err == nil {
		err = p.send(job, f)
	}
	if err == nil {
		err = collect(p.replies)
	}
	if err != nil || ctx.Err() != nil {
		return cmp.Or[error](ctx.Err(), p.crashed(err))
	}
	return nil
}

// send hands over a descriptor that can only read, even if f can write.
func (p *process) send(job wire.Job, f *os.File) error {
	flags, err := unix.FcntlInt(f.Fd(), unix.F_GETFL, 0)
	if err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
		if f, err = os.Open("/proc/self/fd/" + strconv.Itoa(int(f.Fd()))); err == nil {
			defer f.Close()
		}
	}
	if err != nil {
		return err
	}
	frame, err := wire.Frame(job)
	if err != nil {
		return err
	}
	if _, _, err = p.conn.WriteMsgUnix(frame[:1], unix.UnixRights(int(f.Fd())), nil); err == nil {
		_, err = p.conn.Write(frame[1:])
	}
	return err
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended already

func (p *process) stop() {
	p.kill()
	p.conn.Close()
	<-p.ended
}

// crashError is a worker that died, hung, or broke the protocol.
type crashError struct {
	cause    string
	timedOut bool
}

func (p *process) crashed(err error) *crashError {
	p.stop()
	cause, _, _ := strings.Cut(string(p.stderr), "\n")
	switch {
	case strings.Contains(string(p.stderr), "out of memory"), strings.Contains(string(p.stderr), "cannot allocate memory"):
		cause = fmt.Sprintf("it needed more than %d MiB of memory", confine.MaxMemory>>20)
	case cause == "" && errors.Is(err, io.EOF):
		cause = p.cmd.ProcessState.String()
	case cause == "":
		cause = fmt.Sprint(err)
	}
	return &crashError{cause: cause, timedOut: errors.Is(err, os.ErrDeadlineExceeded)}
}

func (e *crashError) Error() string { return fmt.Sprintf("the worker stopped: %.200s", e.cause) }

func (e *crashError) gap() report.Gap {
	if e.timedOut {
		return report.Gap{Code: sample.TimedOut, Message: "time ran out, and this is what had been read; raise triage.timeout"}
	}
	return report.Gap{Code: sample.Crashed, Message: e.Error() + ", and this is what could be read; try a diagnostic tool on the file"}
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const most = 1024
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}
