package process

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	psnet "github.com/shirou/gopsutil/v3/net"
	ps "github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

// Info is what is known of one process. Its text is the process's own choice.
type Info struct {
	PID         int          `json:"pid"`
	Parent      int          `json:"parent"`
	Name        string       `json:"name"`
	User        string       `json:"user"`
	CommandLine string       `json:"command_line"`
	Started     time.Time    `json:"started_at,omitzero"`
	Executable  string       `json:"executable"`
	SHA256      string       `json:"sha256,omitempty"`
	Deleted     bool         `json:"executable_deleted,omitempty"` // or a memfd: the process holds the only copy
	Connections []Connection `json:"connections"`
	Unseen      string       `json:"unseen,omitempty"` // what could not be read, and why
}

// Connection is an open internet socket.
type Connection struct {
	Protocol string `json:"protocol"`
	Local    string `json:"local"`
	Remote   string `json:"remote,omitempty"`
	State    string `json:"state,omitempty"`
}

// Summary returns the facts that are cheap to read.
func (p *Process) Summary(ctx context.Context) Info { return summarise(ctx, p.status) }

func summarise(ctx context.Context, s status) Info {
	const longest = 4096
	proc := &ps.Process{Pid: int32(s.pid)}
	info := Info{PID: s.pid, Parent: s.parent, Name: s.name}
	// Each of these is left empty if the process has gone or is not ours to read.
	info.CommandLine, _ = proc.CmdlineWithContext(ctx)
	info.CommandLine = info.CommandLine[:min(len(info.CommandLine), longest)]
	info.Executable, _ = proc.ExeWithContext(ctx)
	if info.User, _ = proc.UsernameWithContext(ctx); info.User == "" {
		if uids, _ := proc.UidsWithContext(ctx); len(uids) > 0 {
			info.User = "uid " + strconv.Itoa(int(uids[0]))
		}
	}
	if ms, err := proc.CreateTimeWithContext(ctx); err == nil {
		info.Started = time.UnixMilli(ms).UTC().Truncate(time.Second)
	}
	return info
}

// Summaries is [Process.Summary] for each live member.
func (t *Tree) Summaries(ctx context.Context) []Info {
	var all []Info
	for _, m := range t.live() {
		all = append(all, m.Summary(ctx))
	}
	return all
}

// Describe records each live member in full. It calls save once for each executable that
// exists only because a member runs it, and stops if that fails.
func (t *Tree) Describe(ctx context.Context, save func(Info, *os.File) error) ([]Info, error) {
	var all []Info
	hashes := map[inode]string{}
	for _, m := range t.live() {
		info := m.Summary(ctx)
		var err error
		if info.Connections, err = connections(ctx, m.pid); err != nil {
			info.Unseen = "its connections: " + err.Error()
		}
		if err := m.describeExecutable(&info, hashes, save); err != nil {
			return nil, err
		}
		all = append(all, info)
	}
	return all, ctx.Err()
}

type inode struct{ device, number uint64 }

func inodeOf(info fs.FileInfo) inode {
	st, _ := info.Sys().(*syscall.Stat_t)
	return inode{st.Dev, st.Ino}
}

func (p *Process) describeExecutable(info *Info, hashes map[inode]string, save func(Info, *os.File) error) error {
	f, path, err := p.Executable()
	var st unix.Stat_t
	if err == nil {
		defer f.Close()
		err = unix.Fstat(int(f.Fd()), &st)
	}
	if err != nil {
		if !p.exited() {
			info.Unseen = "its executable: " + err.Error()
		}
		return nil
	}
	// A file whose own name is gone may live on under another, but nobody knows where.
	info.Deleted = st.Nlink == 0 || info.Executable != path
	info.Executable = path
	id := inode{st.Dev, st.Ino}
	if info.SHA256 = hashes[id]; info.SHA256 != "" {
		return nil
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return fmt.Errorf("read the executable of %d: %w", p.pid, err)
	}
	info.SHA256 = hex.EncodeToString(sum.Sum(nil))
	if hashes[id] = info.SHA256; info.Deleted {
		return save(*info, f)
	}
	return nil
}

func connections(ctx context.Context, pid int) ([]Connection, error) {
	stats, err := psnet.ConnectionsPidWithoutUidsWithContext(ctx, "inet", int32(pid))
	address := func(a psnet.Addr) string { return net.JoinHostPort(a.IP, strconv.Itoa(int(a.Port))) }
	var all []Connection
	for _, s := range stats {
		c := Connection{Protocol: "udp", Local: address(s.Laddr)}
		if s.Type == unix.SOCK_STREAM {
			c.Protocol, c.State = "tcp", s.Status
		}
		if s.Raddr.Port != 0 {
			c.Remote = address(s.Raddr)
		}
		all = append(all, c)
	}
	return all, err
}

// Using returns the other processes that run the file, map it or hold it open, and how
// many processes could not be looked into.
func Using(ctx context.Context, file fs.FileInfo) (users []Info, unseen int, err error) {
	all, err := snapshot()
	for _, s := range all {
		if s.pid == os.Getpid() || s.kernelThread() || s.state == 'Z' {
			continue
		}
		switch used, err := uses(s.pid, inodeOf(file)); {
		case used:
			users = append(users, summarise(ctx, s))
		case os.IsPermission(err):
			unseen++
		}
	}
	return users, unseen, err
}

func uses(pid int, file inode) (bool, error) {
	maps, err := os.ReadFile(procPath(pid, "maps"))
	if err != nil {
		return false, err
	}
	mapped := fmt.Sprintf(" %02x:%02x %d ", unix.Major(file.device), unix.Minor(file.device), file.number)
	links := []string{"exe"}
	fds, err := numbersIn(procPath(pid, "fd"))
	for _, fd := range fds {
		links = append(links, "fd/"+strconv.Itoa(fd))
	}
	return strings.Contains(string(maps), mapped) || slices.ContainsFunc(links, func(link string) bool {
		// Cached attributes do, and asking a dead network mount for fresh ones would hang.
		var st unix.Statx_t
		return unix.Statx(unix.AT_FDCWD, procPath(pid, link), unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &st) == nil &&
			file == inode{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino}
	}), err
}
