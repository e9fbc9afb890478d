package checks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
)

// eachProcess makes a check's Run from a look at one process in user space.
func eachProcess(look func(*Pass, *host.Process)) func(*Pass) {
	return func(p *Pass) {
		for _, proc := range p.processes() {
			look(p, proc)
		}
	}
}

// processes returns those in user space that can be looked into.
func (p *Pass) processes() (visible []*host.Process) {
	all, err := p.Processes()
	p.Unseen(err)
	denied := 0
	for _, proc := range all {
		if proc.Denied != nil {
			denied++
		} else if !proc.Kernel {
			visible = append(visible, proc)
		}
	}
	if denied > 0 {
		p.Unseen(fmt.Errorf("%d processes could not be looked into: %w", denied, fs.ErrPermission))
	}
	return visible
}

// process reports a finding about a running process.
func (p *Pass) process(proc *host.Process, severity report.Severity, attack, summary, detail string) *Finding {
	f := p.add(severity, attack, summary).when(proc.Started)
	f.Path, f.Runs, f.PID, f.Peers = Program(proc), Program(proc), proc.PID, proc.Peers()
	switch {
	case f.Path != proc.Exe && !proc.Contained:
		f.Program = f.Path
	case f.Path == proc.Exe && (proc.Deleted || proc.Contained):
		f.Program = proc.Proc("exe")
	case p.vouched(proc):
		f.Runs = "" // two findings about /bin/sh are not one story
	default:
		f.Program = proc.Exe
	}
	return f.shows("%s; user %s; command line: %s", detail, proc.User, proc.CommandLine()).keyed(summary + proc.User)
}

// Program returns the script that proc interprets, or else its executable.
func Program(proc *host.Process) string {
	if command.Interpreter(identity(proc)) && len(proc.Args) > 1 && !strings.HasPrefix(proc.Args[1], "-") {
		script := proc.Args[1]
		if !path.IsAbs(script) {
			script = path.Join(proc.Cwd, script)
		}
		if _, err := os.Lstat(proc.Proc("root") + script); err == nil {
			return script
		}
	}
	return proc.Exe
}

// identity is the name of what proc runs. Its own name is only believed for busybox.
func identity(proc *host.Process) string {
	if name := path.Base(proc.Exe); name != "busybox" || len(proc.Args) == 0 {
		return name
	}
	return strings.TrimPrefix(path.Base(proc.Args[0]), "-")
}

// vouched reports whether proc runs a file that is as its package shipped it.
func (p *Pass) vouched(proc *host.Process) bool {
	return !proc.Contained && p.standing(proc.Exe) == pristine
}

var deletedExecutable = Check{
	Name: "deleted_executable", Title: "Programs that run from a deleted file", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		if !proc.Deleted || proc.Memfd {
			return
		}
		// dpkg and rpm move the old file aside before they remove it.
		name, _, _ := strings.Cut(strings.TrimSuffix(proc.Exe, ".dpkg-new"), ";")
		_, err := os.Lstat(proc.Proc("root") + name)
		switch replaced := err == nil; {
		case replaced && !proc.Contained && p.standing(name) == pristine: // upgraded, and not restarted
		case replaced && !command.Writable(name):
			p.process(proc, low, "T1070.004", "A process runs a file that has since been replaced", name)
		default:
			p.process(proc, high, "T1070.004", "A process runs a file that was deleted", proc.Exe+" (deleted)")
		}
	}),
}

var memfdExecutable = Check{
	Name: "memfd_executable", Title: "Programs that run from memory alone", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		// runc runs a sealed copy of itself for the moment that it takes to start a container.
		if proc.Memfd && (!strings.HasPrefix(proc.Exe, "/memfd:runc_cloned") || !strings.HasPrefix(proc.Name, "runc:[")) {
			p.process(proc, high, "T1620", "A process runs from memory, with no file", proc.Exe)
		}
	}),
}

var writablePlaceProcess = Check{
	Name: "writable_place_process", Title: "Programs that run from a temporary or hidden folder", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		program := Program(proc)
		if proc.Memfd || hasAnyPrefix(program, "/tmp/go-build", "/tmp/.mount_") {
			return
		}
		switch writable, hidden := command.Writable(program), command.Hidden(program); {
		case writable && (hidden || strings.HasPrefix(program, "/dev/") || len(proc.Peers()) > 0):
			p.process(proc, high, "T1564.001", "A process runs from a place that anyone can write", program)
		case writable:
			p.process(proc, medium, "T1059", "A process runs from a place that anyone can write", program)
		case hidden:
			p.process(proc, medium, "T1564.001", "A process runs from a hidden folder", program)
		case command.Writable(proc.Cwd+"/") && command.Hidden(proc.Cwd) && !strings.HasPrefix(proc.Cwd, "/tmp/.mount_"):
			p.process(proc, low, "T1564.001", "A process works in a hidden temporary folder", proc.Cwd)
		}
	}),
}

var masqueradingProcess = Check{
	Name: "masquerading_process", Title: "Processes under a borrowed name", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		title, _, _ := strings.Cut(proc.CommandLine(), " ")
		kernelName := func(name string) bool {
			return hasAnyPrefix(name, "kworker", "kthread", "ksoftirqd", "kswapd", "migration/", "rcu_", "khugepaged", "kdevtmpfs", "kauditd", "watchdog/", "jbd2/")
		}
		bracketed := strings.HasPrefix(title, "[") && strings.HasSuffix(title, "]") && len(title) > 2
		systemName := func(name string) bool {
			return oneOf(strings.TrimSuffix(path.Base(name), ":"), "sshd", "cron", "crond", "systemd", "init", "rsyslogd", "dbus-daemon", "systemd-journald", "systemd-logind", "systemd-udevd", "agetty", "auditd")
		}
		switch {
		case kernelName(proc.Name) || kernelName(strings.TrimPrefix(title, "[")) || bracketed && !p.vouched(proc):
			p.process(proc, high, "T1036.004", "A program poses as a kernel thread", "named "+proc.Name+", and runs "+proc.Exe)
		case (systemName(proc.Name) || systemName(title)) && !hasAnyPrefix(proc.Exe, "/usr/", "/bin/", "/sbin/", "/lib/", "/nix/store/", "/snap/", "/init"):
			p.process(proc, high, "T1036.005", "A program has a system daemon's name, at the wrong path", "named "+proc.Name+", and runs "+proc.Exe)
		}
	}),
}

var reverseShell = Check{
	Name: "reverse_shell", Title: "Shells attached to a network socket", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		in, attached := proc.Socket(0)
		if _, out := proc.Socket(1); !attached && out && command.Shell(identity(proc)) {
			in, attached = proc.Socket(1)
		}
		if !attached || !command.Interpreter(identity(proc)) || in.Remote.Port() == 0 {
			return
		}
		// inetd and systemd hand a connection to a script, never to a bare shell.
		if parent := proc.Parent; Program(proc) != proc.Exe && parent != nil && oneOf(parent.Name, "inetd", "xinetd", "systemd", "tcpserver") {
			return
		}
		f := p.process(proc, critical, "T1059.004", "A shell takes its commands from a network socket", fmt.Sprintf("%v to %v", in.Local, in.Remote))
		f.Peers = []string{in.Remote.String()}
	}),
}

var serverShell = Check{
	Name: "server_shell", Title: "Shells and downloaders under a web, mail or database server", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		name, line := identity(proc), proc.CommandLine()
		tool := oneOf(name, "curl", "wget", "nc", "ncat", "socat", "nc.openbsd", "nc.traditional")
		if !tool && !command.Shell(name) {
			return
		}
		server := proc.Parent
		for server != nil && !hasAnyPrefix(server.Name, "nginx", "apache2", "httpd", "php-fpm", "php-cgi", "lighttpd", "uwsgi", "gunicorn", "tomcat",
			"postgres", "mysqld", "mariadbd", "redis-server", "mongod", "exim", "smtpd", "dovecot") {
			server = server.Parent
		}
		if server == nil {
			return
		}
		severity, scripted := high, Program(proc) != proc.Exe
		switch bad := command.Judge(line).Bad != ""; {
		case bad:
		case scripted || containsAny(line, "sendmail", "pg_wal", "wal-g", "pgbackrest", "localhost", "127.0.0.1"): // CGI, archiving, health checks
			return
		case strings.Contains(line, " -c ") && !tool:
			severity = medium
		}
		p.process(proc, severity, "T1505.003", "A server has started a shell or a downloader", fmt.Sprintf("under %s (PID %d)", server.Name, server.PID))
	}),
}

var hiddenProcess = Check{
	Name: "hidden_process", Title: "Processes that /proc does not list", Live: true,
	Advice: "Suspect a rootkit: isolate the host (glovebox firewall isolate), and assess its disk from another machine with --root.",
	Run: func(p *Pass) {
		for _, m := range host.Mounts() {
			first, _, _ := strings.Cut(strings.TrimPrefix(m.Point, "/proc/"), "/")
			if pid, err := strconv.Atoi(first); err == nil && strings.HasPrefix(m.Point, "/proc/") {
				p.add(critical, "T1564.013", "A mount covers a process's entry in /proc").at(m.Point, 0).shows("%s is mounted on %s", m.Type, m.Point).PID = pid
			}
			if m.Point == "/proc" && strings.Contains(m.Options, "hidepid=") && os.Geteuid() != 0 {
				p.Unseen(fmt.Errorf("/proc hides other users' processes: %w", fs.ErrPermission))
				return
			}
		}
		limit, err := strconv.Atoi(strings.TrimSpace(p.read("/proc/sys/kernel/pid_max")))
		p.Unseen(err)
		for _, pid := range unlisted(limit, answers, p.listedPIDs) {
			p.add(critical, "T1014", "A process answers, but /proc does not list it").shows("PID %d, named %q", pid, host.Status(pid)["Name"]).PID = pid
		}
	},
}

// answers asks the kernel for a process's session, which needs no privilege and sends no
// signal. A thread answers too, and is told by its status.
func answers(pid int) bool {
	if _, err := unix.Getsid(pid); errors.Is(err, unix.ESRCH) {
		return false
	}
	status := host.Status(pid)
	return status == nil || status["Tgid"] == strconv.Itoa(pid)
}

func (p *Pass) listedPIDs() map[int]bool {
	names, err := p.Names("/proc")
	p.Unseen(err)
	listed := map[int]bool{}
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			listed[pid] = true
		}
	}
	return listed
}

// unlisted counts only a process that answers both before and after a listing that lacks it,
// since most mismatches are one that started or ended meanwhile.
func unlisted(limit int, answers func(int) bool, list func() map[int]bool) (hidden []int) {
	listed := list()
	for pid := 1; pid < limit; pid++ {
		if !listed[pid] && answers(pid) && !list()[pid] && answers(pid) {
			hidden = append(hidden, pid)
		}
	}
	return hidden
}

var injectedLibrary = Check{
	Name: "injected_library", Title: "Libraries preloaded or mapped from odd places", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		report := func(severity report.Severity, summary, library string) {
			f := p.process(proc, severity, "T1574.006", summary, library).keyed("")
			if f.Path, f.Runs, f.Program = library, library, library; proc.Contained {
				f.Program = ""
			}
		}
		environ, _ := os.ReadFile(proc.Proc("environ")) // it may have just gone
		for variable := range strings.SplitSeq(string(environ), "\x00") {
			name, value, _ := strings.Cut(variable, "=")
			if name != "LD_PRELOAD" && name != "LD_AUDIT" {
				continue
			}
			for library := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ':' || r == ' ' }) {
				if command.Writable(library) || command.Hidden(library) {
					report(high, "A process preloads a library from a temporary or hidden folder", library)
				} else if path.IsAbs(library) && !proc.Contained && p.standing(library) != pristine {
					report(medium, "A process preloads a library that is not from a package", library)
				}
			}
		}
		maps, _ := os.ReadFile(proc.Proc("maps"))
		for line := range strings.Lines(string(maps)) {
			_, library, found := strings.Cut(strings.TrimSpace(line), " /")
			library, deleted := strings.CutSuffix("/"+library, " (deleted)")
			// Java and packed Python programs unpack libraries to /tmp, in the open.
			if found && strings.Contains(line, " r-xp ") && library != proc.Exe && command.Writable(library) && (command.Hidden(library) || strings.HasPrefix(library, "/dev/")) &&
				!strings.HasPrefix(library, "/tmp/.mount_") || deleted && strings.HasPrefix(library, "/memfd:") && strings.Contains(library, ".so") {
				report(high, "A process has mapped a library from a hidden temporary place", library)
			}
		}
	}),
}

var tracedLogin = Check{
	Name: "traced_login", Title: "Debuggers attached to programs that handle passwords", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		if proc.Tracer != 0 && oneOf(proc.Name, "sshd", "sshd-session", "sudo", "su", "login", "passwd") {
			f := p.process(proc, high, "T1055.008", "A program that handles passwords is being traced",
				fmt.Sprintf("%s (PID %d) is traced by %s (PID %d)", proc.Name, proc.PID, host.Status(proc.Tracer)["Name"], proc.Tracer))
			f.PID = proc.Tracer
		}
	}),
}

var miner = Check{
	Name: "miner", Title: "Cryptocurrency miners", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		line, pool := strings.ToLower(proc.CommandLine()), false
		for _, s := range proc.Sockets {
			pool = pool || oneOf(strconv.Itoa(int(s.Remote.Port())), "3333", "4444", "5555", "7777", "14433", "14444", "45700")
		}
		// Load alone proves nothing, and a packaged tool may only be searching for the words.
		named := containsAny(line, "stratum+tcp://", "stratum+ssl://", "--donate-level", "--cpu-max-threads-hint", "--algo=rx/")
		if busy := proc.Load() > 0.5; named && (busy || !p.vouched(proc)) || pool && busy && !p.vouched(proc) {
			p.process(proc, high, "T1496", "A process looks like a cryptocurrency miner", fmt.Sprintf("%.0f%% of a core over its life", 100*proc.Load()))
		}
	}),
}
