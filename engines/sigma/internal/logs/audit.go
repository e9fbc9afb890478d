package logs

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/elastic/go-libaudit/v2/auparse"

	"glovebox/engines/sigma/internal/rule"
)

// auditState joins the records of one system call, which rules for auditd see one by one and
// rules for processes, files and connections see together.
type auditState struct {
	open    []group
	parents map[string]started // by PID; bounded
}

type group struct {
	serial                             string
	line                               int
	time                               time.Time
	syscall, exe, pid, ppid, user, cwd string
	arguments, created                 []string
	peer                               netip.AddrPort
}

type started struct{ image, commandLine string }

func (p *Parser) auditLine(e *rule.Event) bool {
	head, rest, found := strings.Cut(e.Text, " msg=audit(")
	_, kind, typed := strings.Cut(head, "type=")
	stamp, body, closed := strings.Cut(rest, "):")
	if !found || !typed || !closed {
		return false
	}
	seconds, _, _ := strings.Cut(stamp, ":")
	if n, err := strconv.ParseFloat(seconds, 64); err == nil {
		e.Time = time.UnixMilli(int64(n*1000 + 0.5))
	}
	e.Source = rule.Auditd | rule.Keywords
	if kind == "EXECVE" || kind == "PROCTITLE" { // keywords meet the whole command line instead
		e.Source = rule.Auditd
	}
	e.Add("type", kind)
	g := p.audit.group(stamp, e)
	for name, value := range auditFields(kind, body) {
		e.Add(name, value)
		if kind == "EXECVE" {
			g.addArgument(name, value)
		}
	}
	g.note(kind, e)
	p.emit(e)

	const interleaved = 16
	switch last := kind == "EOE" || kind == "PROCTITLE"; {
	case last:
		p.closeGroup(slices.IndexFunc(p.audit.open, func(g group) bool { return g.serial == stamp }))
	case len(p.audit.open) > interleaved:
		p.closeGroup(0)
	}
	return true
}

// auditFields decodes name=value pairs. Text that the kernel does not quote, it writes in hex.
func auditFields(kind, body string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for {
			name, rest, found := strings.Cut(body, "=")
			if !found {
				return
			}
			start := len(name)
			for start > 0 && !endsWord(name[start-1]) {
				start--
			}
			name = strings.ToLower(name[start:])
			var value string
			switch {
			case strings.HasPrefix(rest, "'"): // a user message, with pairs of its own
				body = rest
				continue
			case strings.HasPrefix(rest, `"`):
				value, body, _ = strings.Cut(rest[1:], `"`)
			default:
				end := 0
				for end < len(rest) && !endsWord(rest[end]) {
					end++
				}
				if value, body = rest[:end], rest[end:]; isText(kind, name) {
					if raw, err := hex.DecodeString(value); err == nil {
						value = strings.ReplaceAll(string(raw), "\x00", " ")
					}
				}
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

func endsWord(c byte) bool { return c == ' ' || c == '\'' || c == '\x1d' }

func isText(kind, name string) bool {
	switch name {
	case "proctitle", "name", "cwd", "exe", "comm", "key", "cmd", "acct":
		return true
	}
	return kind == "EXECVE" && isArgument(name)
}

func isArgument(name string) bool {
	return len(name) > 1 && name[0] == 'a' && name[1] <= '9' && !strings.HasSuffix(name, "_len")
}

func (s *auditState) group(serial string, e *rule.Event) *group {
	for i := len(s.open) - 1; i >= 0; i-- {
		if s.open[i].serial == serial {
			return &s.open[i]
		}
	}
	s.open = append(s.open, group{serial: serial, line: e.Line, time: e.Time})
	return &s.open[len(s.open)-1]
}

func (g *group) addArgument(name, value string) {
	const most = 4096
	switch n := len(g.arguments); {
	case !isArgument(name) || n >= most:
	case n > 0 && strings.HasSuffix(name, "]") && !strings.HasSuffix(name, "[0]"): // a further piece of a long one
		if len(g.arguments[n-1]) < 1<<20 {
			g.arguments[n-1] += value
		}
	default:
		g.arguments = append(g.arguments, value)
	}
}

func (g *group) note(kind string, e *rule.Event) {
	switch kind {
	case "SYSCALL":
		g.exe, g.pid, g.ppid, g.user, g.syscall = e.Get("exe"), e.Get("pid"), e.Get("ppid"), e.Get("uid"), e.Get("syscall")
		arch, _ := strconv.ParseUint(e.Get("arch"), 16, 32)
		if number, err := strconv.Atoi(g.syscall); err == nil {
			g.syscall = auparse.AuditSyscalls[auparse.AuditArch(arch).String()][number]
			e.Add("syscall", g.syscall) // as an enriched log has it
		}
		if name := e.Last("uid"); name != g.user {
			g.user = name
		} else if g.user == "0" {
			g.user = "root"
		}
	case "EXECVE":
		g.line = e.Line
	case "CWD":
		g.cwd = e.Get("cwd")
	case "PATH":
		if e.Get("nametype") == "CREATE" && len(g.created) < 16 {
			g.created = append(g.created, e.Get("name"))
		}
	case "SOCKADDR":
		g.peer = socketAddress(e.Get("saddr"))
	}
}

func socketAddress(text string) netip.AddrPort {
	const inet, inet6 = 2, 10
	raw, _ := hex.DecodeString(text)
	var a netip.Addr
	switch {
	case len(raw) >= 8 && raw[0] == inet:
		a = netip.AddrFrom4([4]byte(raw[4:8]))
	case len(raw) >= 24 && raw[0] == inet6:
		a = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	default:
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(a, binary.BigEndian.Uint16(raw[2:]))
}

func (p *Parser) closeGroup(i int) {
	g := p.audit.open[i]
	p.audit.open = slices.Delete(p.audit.open, i, i+1)
	e := &p.derived
	begin := func(source rule.Source, text string) {
		e.Reset(source, g.line, g.time, text)
		e.Add("image", g.exe)
		e.Add("user", g.user)
	}
	if len(g.arguments) > 0 {
		line := strings.Join(g.arguments, " ")
		if g.exe == "" {
			g.exe = path.Join("/usr/bin", g.arguments[0])
		}
		begin(rule.Process|rule.Keywords, line)
		e.Add("commandline", line)
		e.Add("currentdirectory", g.cwd)
		if parent, known := p.audit.parents[g.ppid]; known {
			e.Add("parentimage", parent.image)
			e.Add("parentcommandline", parent.commandLine)
		}
		p.audit.remember(g.pid, started{g.exe, line})
		p.emit(e)
	}
	for _, name := range g.created {
		if !path.IsAbs(name) {
			name = path.Join(g.cwd, name)
		}
		begin(rule.File, g.exe+" created "+name)
		e.Add("targetfilename", name)
		p.emit(e)
	}
	if g.peer.IsValid() && g.syscall == "connect" {
		begin(rule.Network, g.exe+" connected to "+g.peer.String())
		e.Add("destinationip", g.peer.Addr().String())
		e.Add("destinationport", strconv.Itoa(int(g.peer.Port())))
		e.Add("initiated", "true")
		p.emit(e)
	}
}

// remember starts afresh when it is full, so that memory does not grow with the log.
func (s *auditState) remember(pid string, process started) {
	const most, longest = 1 << 14, 512
	if s.parents == nil || len(s.parents) >= most {
		s.parents = map[string]started{}
	}
	s.parents[strings.Clone(pid)] = started{strings.Clone(process.image), strings.Clone(process.commandLine[:min(len(process.commandLine), longest)])}
}
