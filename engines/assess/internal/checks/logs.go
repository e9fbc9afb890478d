package checks

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
	"glovebox/engines/sigma"
)

// journalPath stands for the journal's files. A line number counts in its export.
const journalPath = "/var/log/journal"

var histories = []string{"~/.bash_history", "~/.zsh_history", "~/.sh_history", "~/.ash_history", "~/.local/share/fish/fish_history"}

func (p *Pass) hunt(h *sigma.Hunt, name string) {
	f, err := p.Open(name)
	if err != nil {
		p.Unseen(err)
		return
	}
	defer f.Close()
	if modified := p.modified(name); !modified.Before(p.Since) {
		if err := h.Log(p.Context, f, name, modified); err != nil {
			p.Unseen(fmt.Errorf("%s: %w", name, err))
		}
	}
}

func (p *Pass) huntJournal(h *sigma.Hunt) {
	export, err := p.Journal()
	p.Unseen(errors.Join(err, h.Log(p.Context, bytes.NewReader(export), journalPath, time.Now())))
}

var logTampering = Check{
	Name: "log_tampering", Title: "Logs and histories that were wiped",
	Advice: "Look for the same period in logs that are kept elsewhere: a log server, a proxy, the cloud's flow logs.",
	Run: func(p *Pass) {
		discarded := func(name string) bool { return p.Readlink(name) == "/dev/null" }
		for _, name := range p.names("/var/log/*", "/var/log/audit/*") {
			if discarded(name) {
				p.add(high, "T1685.006", "A log is linked to /dev/null").at(name, 0).shows("a symlink to /dev/null")
			}
		}
		for _, name := range p.names(histories...) {
			if discarded(name) {
				p.add(medium, "T1070.003", "A shell's history is linked to /dev/null").at(name, 0).shows("a symlink to /dev/null")
			}
		}
		for _, name := range p.glob("/var/log/wtmp", "/var/log/btmp") {
			zeroed := 0
			partial := p.eachRecord(name, func(number int, r utmp) {
				if r.zeroed {
					zeroed = cmp.Or(zeroed, number)
				}
			})
			if zeroed > 0 || partial {
				p.add(high, "T1685.006", "Login records were zeroed or cut").at(name, zeroed).shows("first zeroed record: %d; ends within a record: %v", zeroed, partial).keyed("").when(p.modified(name))
			}
		}
		p.emptiedLogs()
		for _, name := range p.glob("/etc/profile", "/etc/profile.d/*", "/etc/bash.bashrc", "~/.bashrc", "~/.bash_profile", "~/.profile", "~/.zshrc") {
			for number, line := range p.lines(name) {
				if line = strings.TrimPrefix(line, "export "); oneOf(line, "unset HISTFILE", "HISTFILE=/dev/null", "HISTSIZE=0", "HISTFILESIZE=0", "set +o history") {
					p.add(medium, "T1690", "Shell history is switched off").at(name, number).shows("%s", line).when(p.modified(name))
				}
			}
		}
	},
}

// emptiedLogs tells a wiped log from a fresh or a rotated one by the baseline, and by whether
// an older generation was written since.
func (p *Pass) emptiedLogs() {
	for _, name := range p.glob("/var/log/auth.log", "/var/log/secure", "/var/log/syslog", "/var/log/messages", "/var/log/wtmp", "/var/log/audit/audit.log") {
		if info, err := p.Stat(name); err == nil && info.Size() > 0 {
			p.fact("log", name, "")
		}
	}
	for _, name := range p.gone("log") {
		rotated := slices.ContainsFunc(p.glob(name+".*", name+"-*"), func(old string) bool { return p.modified(name).Sub(p.modified(old)).Abs() < 48*time.Hour })
		if !rotated {
			p.add(high, "T1685.006", "A log was emptied or removed, and not by rotation").at(name, 0).shows("it had content at the baseline").when(p.modified(name))
		}
	}
}

var securityAgents = []string{"auditd", "falco", "osqueryd", "wazuh-agent", "wazuh-agentd", "falcon-sensor", "elastic-agent", "mdatp", "wdavdaemon", "velociraptor",
	"clamd", "fail2ban", "fail2ban-server", "apparmor", "rsyslog", "rsyslogd", "systemd-journald", "systemd-journal", "firewalld", "ufw"}

var defences = Check{
	Name: "defences", Title: "Auditing, security agents, SELinux and AppArmor",
	Advice: "If this was not maintenance, switch it on again, and look at what happened while it was off.",
	Run: func(p *Pass) {
		for _, agent := range securityAgents {
			unit := "/etc/systemd/system/" + agent + ".service"
			if p.Readlink(unit) == "/dev/null" {
				p.add(medium, "T1685", "A security service is masked").at(unit, 0).shows("%s", agent)
			} else if len(p.names("/etc/systemd/system/*.wants/"+agent+".service")) > 0 {
				p.fact("defence", agent+" is enabled", "")
			}
		}
		for _, name := range p.glob("/etc/audit/audit.rules", "/etc/audit/rules.d/*.rules") {
			for number, line := range p.lines(name) {
				if hasAnyPrefix(line, "-a ", "-w ") {
					p.fact("defence", "audit rules in "+name, "")
				} else if line == "-e 0" {
					p.add(medium, "T1685.004", "The audit rules switch auditing off").at(name, number).shows("%s", line)
				}
			}
		}
		for state, on := range map[string]bool{
			"SELinux is set to enforce": strings.Contains(p.read("/etc/selinux/config"), "\nSELINUX=enforcing"),
			"SELinux enforces":          p.Live && strings.HasPrefix(p.read("/sys/fs/selinux/enforce"), "1"),
			"AppArmor is on":            p.Live && strings.HasPrefix(p.read("/sys/module/apparmor/parameters/enabled"), "Y"),
		} {
			if on {
				p.fact("defence", state, "")
			}
		}
		if p.Live {
			all, err := p.Processes()
			p.Unseen(err)
			for _, proc := range all {
				if slices.Contains(securityAgents, proc.Name) {
					p.fact("defence", proc.Name+" runs", "")
				}
			}
		}
		for _, state := range p.gone("defence") {
			p.add(high, "T1685", "A defence that the baseline had is gone").shows("no longer true: %s", state)
		}
	},
}

var sigmaRules = Check{
	Name: "sigma", Title: "Sigma rules and indicators, over logs, histories and processes",
	Advice: "Read the lines around it: glovebox hunt takes a pattern and a time range.",
	Run: func(p *Pass) {
		s := sigmaPass{Pass: p, counts: map[string]int{}, discovery: map[string]map[string]sigma.Match{}}
		h := &sigma.Hunt{Rules: p.Rules, Indicators: p.Indicators, Since: p.Since, Found: s.found}
		system := p.glob("/var/log/syslog*", "/var/log/messages*")
		for _, name := range slices.Concat(system, p.glob("/var/log/audit/audit.log*", "/var/log/auth.log*", "/var/log/secure*", "/var/log/nginx/*access*",
			"/var/log/apache2/*access*", "/var/log/httpd/*access*"), p.glob(histories...)) {
			p.hunt(h, name)
		}
		if len(system) == 0 {
			p.huntJournal(h)
		}
		if p.Live {
			for _, s.current = range p.processes() {
				event := sigma.Process{Image: s.current.Exe, CommandLine: s.current.CommandLine(), User: s.current.User, CurrentDirectory: s.current.Cwd}
				if parent := s.current.Parent; parent != nil {
					event.ParentImage, event.ParentCommandLine = parent.Exe, parent.CommandLine()
				}
				h.Process(event)
			}
		}
		s.clusters()
	},
}

type sigmaPass struct {
	*Pass
	current   *host.Process // the one being matched, once the logs are done
	counts    map[string]int
	discovery map[string]map[string]sigma.Match // by log and hour, then by rule
}

func (s *sigmaPass) found(m sigma.Match) {
	const mostOfOneRule = 5
	severity := report.Severity(cmp.Or(m.Level, "medium"))
	if slices.Contains(m.Tags, "attack.discovery") && severity.Rank() < high.Rank() {
		if when := m.Path + m.Time.Truncate(time.Hour).String(); s.discovery[when] == nil {
			s.discovery[when] = map[string]sigma.Match{m.Rule: m}
		} else {
			s.discovery[when][m.Rule] = m
		}
		return
	}
	if s.counts[m.Rule+m.Path]++; s.counts[m.Rule+m.Path] > mostOfOneRule || severity.Rank() < low.Rank() {
		return
	}
	credit := m.Rule
	if m.Author != "" {
		credit = fmt.Sprintf("%q (%s, by %s)", m.Rule, m.ID, m.Author)
	}
	if s.current != nil {
		s.process(s.current, severity, technique(m.Tags), "A process matches a rule", credit).keyed(m.Rule)
		return
	}
	v := command.Judge(m.Text)
	f := s.add(severity, technique(m.Tags), "A log line matches a rule").shows("%s: %s", credit, m.Text).logged(m.Path, m.Line).when(m.Time)
	f.Peers = v.Hosts
}

// clusters reports looking around only when there is much of it, since administrators do it too.
func (s *sigmaPass) clusters() {
	const many = 5
	for _, when := range slices.Sorted(maps.Keys(s.discovery)) {
		var credits []string
		var last sigma.Match
		for _, name := range slices.Sorted(maps.Keys(s.discovery[when])) {
			last = s.discovery[when][name]
			credits = append(credits, fmt.Sprintf("%q by %s", name, last.Author))
		}
		if len(credits) >= many {
			s.add(medium, technique(last.Tags), "Many discovery commands came together").shows("%s", strings.Join(credits, "; ")).keyed(when).logged(last.Path, last.Line).when(last.Time)
		}
	}
}

func technique(tags []string) string {
	for _, tag := range tags {
		if id, ok := strings.CutPrefix(tag, "attack.t"); ok && id != "" && id[0] <= '9' {
			return "T" + id
		}
	}
	return "T1059"
}
