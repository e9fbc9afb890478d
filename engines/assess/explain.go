package assess

import (
	"context"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"glovebox/engines/assess/internal/checks"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
	"glovebox/engines/internal/advice"
)

// Explain describes one process of the live host, and returns where its program can be read.
// unseen says what could not be.
func Explain(ctx context.Context, o Options, pid int) (p report.Process, program string, unseen, err error) {
	h := newEnv(ctx, o).Host
	all, err := h.Processes()
	i := slices.IndexFunc(all, func(p *host.Process) bool { return p.PID == pid })
	if err == nil && i < 0 {
		err = advice.Errorf("it may have exited, or be a thread or Glovebox itself; assess again for its present PID", "there is no process %d to explain", pid)
	}
	if err != nil {
		return p, "", nil, err
	}
	proc := all[i]
	p = report.Process{Relative: brief(proc), User: proc.User, Executable: proc.Exe, Deleted: proc.Deleted, Package: ownership(h, proc), Directory: proc.Cwd,
		Started: proc.Started, CPUSeconds: proc.CPU.Seconds(), CPUPercent: math.Round(100 * proc.Load()), Peers: peersOf(proc)}
	p.Unit, p.Container = placement(proc)
	for a := proc.Parent; a != nil; a = a.Parent {
		p.Ancestry = append(p.Ancestry, brief(a))
	}
	for _, other := range all {
		if other.Parent == proc {
			p.Children = append(p.Children, brief(other))
		}
	}
	for _, s := range proc.Sockets {
		if s.Listening {
			p.Listening = append(p.Listening, s.Protocol+" "+s.Local.String())
		}
	}
	p.Files = slices.Compact(slices.DeleteFunc(slices.Sorted(maps.Values(proc.FDs)), func(name string) bool { return !path.IsAbs(name) }))
	if program = checks.Program(proc); proc.Deleted || proc.Contained {
		program = proc.Proc("exe")
	}
	if o.Triage != nil && proc.Exe != "" {
		v := triageProgram(ctx, h, o.Triage, program)
		p.Ref, p.Triage = v.ref, v.text
	}
	return p, program, proc.Denied, nil
}

func brief(p *host.Process) report.Relative {
	return report.Relative{PID: p.PID, Name: p.Name, CommandLine: p.CommandLine()}
}

// peersOf has those on loopback too, which a finding leaves out.
func peersOf(p *host.Process) (peers []string) {
	for _, s := range p.Sockets {
		if s.Remote.Port() != 0 {
			peers = append(peers, s.Remote.String())
		}
	}
	return slices.Compact(peers)
}

func ownership(h *host.Host, p *host.Process) string {
	db, _ := h.Packages()
	record, owned := db.Lookup(p.Exe)
	switch same, err := db.Unchanged(p.Exe); {
	case p.Exe == "" || p.Contained || db.Empty() || err != nil:
		return "unknown"
	case !owned:
		return "none"
	case p.Deleted:
		return record.Package + ", but the file was replaced since it started"
	case !same:
		return record.Package + ", but the file differs from it"
	}
	return record.Package + ", unchanged"
}

// placement reads the systemd unit and the container's id from the control groups.
func placement(p *host.Process) (unit, container string) {
	const idLength = 64
	groups, _ := os.ReadFile(p.Proc("cgroup"))
	for name := range strings.FieldsFuncSeq(string(groups), func(r rune) bool { return r == '/' || r == '\n' }) {
		if strings.HasSuffix(name, ".service") || strings.HasSuffix(name, ".scope") {
			unit = name
		}
		id := strings.TrimSuffix(name, ".scope")
		if id = id[strings.LastIndexByte(id, '-')+1:]; len(id) == idLength && strings.Trim(id, "0123456789abcdef") == "" {
			container = id[:12]
		}
	}
	if container == "" && p.Contained {
		container = "unknown; it has a root of its own"
	}
	return unit, container
}
