package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// Process is one running process, as /proc had it.
type Process struct {
	PID, UID, Tracer int
	Parent           *Process // nil for the first
	Name, User       string
	Args             []string
	Started          time.Time
	CPU              time.Duration

	Exe, Cwd       string // as the process itself sees them
	Deleted, Memfd bool
	Kernel         bool  // a kernel thread
	Contained      bool  // it has another root than the host's
	Denied         error // why its executable and descriptors could not be read

	FDs     map[int]string
	Sockets []Socket
	Net     *Net

	parent int
}

// Proc is the path of one of p's entries in /proc.
func (p *Process) Proc(name string) string { return fmt.Sprintf("/proc/%d/%s", p.PID, name) }

// CommandLine joins its arguments.
func (p *Process) CommandLine() string { return strings.Join(p.Args, " ") }

// Load is its share of one core over its life, from 0.
func (p *Process) Load() float64 { return p.CPU.Seconds() / max(time.Since(p.Started).Seconds(), 1) }

// Peers lists where it is connected to, other than this host.
func (p *Process) Peers() (peers []string) {
	for _, s := range p.Sockets {
		if s.Remote.Port() != 0 && !s.Remote.Addr().IsLoopback() && !slices.Contains(peers, s.Remote.String()) {
			peers = append(peers, s.Remote.String())
		}
	}
	return peers
}

// readProcesses leaves out Glovebox's own, which are often started from odd places.
func (h *Host) readProcesses(ctx context.Context) ([]*Process, error) {
	pids, err := process.PidsWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the processes: %w", err)
	}
	self, _ := os.Stat("/proc/self/exe")
	root, _ := os.Stat("/")
	byPID, nets := map[int]*Process{}, map[string]*Net{}
	var all []*Process
	for _, pid := range pids {
		p := readProcess(ctx, pid)
		if p == nil {
			continue
		}
		p.User, byPID[p.PID] = h.User(p.UID), p
		if own, err := os.Stat(p.Proc("root")); err == nil {
			p.Contained = !os.SameFile(own, root)
		}
		p.joinSockets(nets)
		if exe, err := os.Stat(p.Proc("exe")); err != nil || !os.SameFile(exe, self) || len(p.Sockets) > 0 {
			all = append(all, p)
		}
	}
	for _, p := range byPID {
		// A reused PID could make a child seem its own ancestor.
		if parent := byPID[p.parent]; parent != nil && (parent.Started.Before(p.Started) || parent.Started.Equal(p.Started) && parent.PID < p.PID) {
			p.Parent = parent
		}
	}
	return all, nil
}

// readProcess returns nil for one that has gone.
func readProcess(ctx context.Context, pid int32) *Process {
	p, ps := &Process{PID: int(pid)}, &process.Process{Pid: pid}
	status := Status(p.PID)
	if status == nil || strings.HasPrefix(status["State"], "Z") {
		return nil
	}
	number := func(name string) int {
		first, _, _ := strings.Cut(status[name], "\t")
		n, _ := strconv.Atoi(first)
		return n
	}
	p.Name, p.UID, p.Tracer, p.parent = status["Name"], number("Uid"), number("TracerPid"), number("PPid")
	p.Kernel = status["VmSize"] == ""
	p.Args, _ = ps.CmdlineSliceWithContext(ctx)
	if ms, err := ps.CreateTimeWithContext(ctx); err == nil {
		p.Started = time.UnixMilli(ms).UTC()
	}
	if times, err := ps.TimesWithContext(ctx); err == nil {
		p.CPU = time.Duration((times.User + times.System) * float64(time.Second))
	}
	if p.Kernel {
		return p
	}
	exe, err := ps.ExeWithContext(ctx)
	if errors.Is(err, fs.ErrPermission) {
		p.Denied = err
		return p
	}
	p.Exe, p.Deleted = strings.CutSuffix(exe, " (deleted)")
	p.Memfd = strings.HasPrefix(p.Exe, "/memfd:")
	p.Cwd, _ = ps.CwdWithContext(ctx)
	files, _ := ps.OpenFilesWithContext(ctx)
	p.FDs = map[int]string{}
	for _, f := range files {
		p.FDs[int(f.Fd)] = f.Path
	}
	return p
}

// Status returns the fields of a process's status file, or nil if it has none.
func Status(pid int) map[string]string {
	text, err := os.ReadFile(path.Join("/proc", strconv.Itoa(pid), "status"))
	if err != nil {
		return nil
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	return fields
}
