package checks

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
)

var listeners = Check{
	Name: "listeners", Title: "Listening sockets", Live: true,
	Advice: "Find what uses the port: the kernel holds some (NFS, WireGuard), and a rootkit hides the owner of others.",
	Run: func(p *Pass) {
		owned := map[string]bool{}
		for _, proc := range p.processes() {
			for _, s := range proc.Sockets {
				if s.Listening && !owned[s.Inode] {
					owned[s.Inode] = true
					p.listener(proc, s)
				}
			}
		}
		// Only one that was there before and after the processes were read has no owner. In a
		// container the owner may lie outside.
		all, _ := p.Processes()
		i := slices.IndexFunc(all, func(proc *host.Process) bool { return proc.Net != nil && proc.Net.Own })
		if len(p.gaps) > 0 || i < 0 {
			return
		}
		now := host.ReadSockets("/proc/self/net")
		for _, inode := range slices.Sorted(maps.Keys(all[i].Net.Sockets)) {
			if s := now[inode]; s.Listening && s.Protocol == "tcp" && !owned[inode] && s.Local.Port() != 2049 && s.Local.Port() < 32768 {
				p.fact("listener", "tcp "+s.Local.String(), "no process")
				p.add(low, "T1571", "No visible process owns a listening socket").shows("tcp %v", s.Local)
			}
		}
	},
}

func (p *Pass) listener(proc *host.Process, s host.Socket) {
	where, name := s.Protocol+" "+s.Local.String(), identity(proc)
	differs := proc.Net.Own && p.fact("listener", where, proc.Exe)
	switch {
	case command.Shell(name) || oneOf(name, "nc", "ncat", "netcat", "nc.openbsd", "nc.traditional") || command.Judge(proc.CommandLine()).Bad != "":
		p.process(proc, high, "T1571", "A shell or a throwaway program listens on the network", where).keyed(where)
	case differs && s.Local.Addr().IsLoopback():
		p.process(proc, low, "T1571", "A new socket listens on loopback", where).keyed(where)
	case differs:
		p.process(proc, medium, "T1571", "A new socket listens on the network", where).keyed(where)
	}
}

var tunnel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S*/)?((auto)?ssh\s(.*\s)?-\w*[RD]\s*\S*\d|(ngrok|frpc|gs-netcat|iodine|dnscat2?|ligolo\S*|microsocks|3proxy|tmate)\b|chisel\s+(client|server)|cloudflared\s.*--url)`)
})

var connections = Check{
	Name: "connections", Title: "Connections to listed addresses, and tunnels", Live: true,
	Run: eachProcess(func(p *Pass, proc *host.Process) {
		for _, s := range proc.Sockets {
			if indicator, listed := p.Indicators.Address(s.Remote.Addr()); listed && s.Remote.Port() != 0 {
				p.process(proc, critical, "T1071", "A process talks to a listed address", fmt.Sprintf("%v matches %s", s.Remote, indicator)).keyed(indicator).
					Peers = []string{s.Remote.String()}
			}
		}
		if indicator, listed := p.Indicators.Find(proc.CommandLine()); listed && !p.vouched(proc) {
			p.process(proc, high, "T1071", "A command line names a listed indicator", indicator)
		}
		if tunnel().MatchString(proc.CommandLine()) {
			severity := low
			if p.fact("tunnel", proc.User+" "+proc.Exe, "") || !p.vouched(proc) {
				severity = medium
			}
			p.process(proc, severity, "T1572", "A tunnel or a proxy is running", proc.Exe)
		}
	}),
}

var packetSockets = Check{
	Name: "packet_sockets", Title: "Programs that can read all traffic", Live: true,
	Advice: "Find what put the interface in that mode; a sensor or a virtual machine's bridge is the usual cause.",
	Run: func(p *Pass) {
		for _, proc := range p.processes() {
			i := slices.IndexFunc(proc.Sockets, func(s host.Socket) bool { return s.Protocol == "packet" || s.Protocol == "raw" })
			if i >= 0 && !p.vouched(proc) && (!proc.Contained || proc.Net.Own) {
				severity := medium
				if proc.Deleted || command.Writable(proc.Exe) {
					severity = high
				}
				p.process(proc, severity, "T1040", "A program that is not from a package holds a raw socket", "a "+proc.Sockets[i].Protocol+" socket")
			}
		}
		interfaces, err := net.Interfaces()
		p.Unseen(err)
		for _, in := range interfaces {
			const promiscuous = 0x100
			var flags int
			_, _ = fmt.Sscanf(p.read("/sys/class/net/"+in.Name+"/flags"), "0x%x", &flags) // none read is none set
			if flags&promiscuous != 0 && len(p.names("/sys/class/net/"+escapeGlob(in.Name)+"/master")) == 0 {
				p.add(low, "T1040", "An interface is in promiscuous mode").shows("%s", in.Name)
			}
		}
	},
}

var hostsAndTrust = Check{
	Name: "hosts_and_trust", Title: "Name resolution and trusted certificates",
	Advice: "If nobody here made the change, keep a copy (glovebox collect) and undo it.",
	Run: func(p *Pass) {
		for number, line := range p.lines("/etc/hosts") {
			line, _, _ = strings.Cut(line, "#")
			words := strings.Fields(strings.ToLower(line))
			if _, listed := p.Indicators.Find(line); listed && !hasAnyPrefix(line, "0.0.0.0", "127.", "::") {
				p.add(high, "T1565.001", "The hosts file names a listed indicator").at("/etc/hosts", number).shows("%s", line)
			} else if len(words) > 1 && slices.ContainsFunc(words[1:], updateHost) {
				p.add(high, "T1565.001", "The hosts file redirects an update or security service").at("/etc/hosts", number).shows("%s", line)
			}
		}
		for number, line := range p.lines("/etc/resolv.conf") {
			words := strings.Fields(line)
			if len(words) < 2 || words[0] != "nameserver" {
				continue
			}
			server, _ := netip.ParseAddr(words[1])
			if _, listed := p.Indicators.Address(server); listed {
				p.add(high, "T1565.001", "A listed address is a name server").at("/etc/resolv.conf", number).shows("%s", line)
			} else if p.fact("nameserver", words[1], "") {
				p.add(low, "T1565.001", "A name server is new").at("/etc/resolv.conf", number).shows("%s", line)
			}
		}
		for _, name := range p.glob("/usr/local/share/ca-certificates/*", "/usr/local/share/ca-certificates/*/*", "/etc/pki/ca-trust/source/anchors/*", "/etc/ssl/certs/*.pem", "/etc/ca-certificates/trust-source/anchors/*") {
			if p.standing(name) != pristine && p.differs("certificate", name) {
				p.add(medium, "T1553.004", "A root certificate is new or changed").at(name, 0).shows("SHA-256 begins %s", p.digest(name)).when(p.modified(name))
			}
		}
	},
}

func updateHost(name string) bool {
	return hasAnySuffix("."+name, ".debian.org", ".ubuntu.com", ".redhat.com", ".fedoraproject.org", ".centos.org", ".rockylinux.org", ".almalinux.org",
		".alpinelinux.org", ".suse.com", ".opensuse.org", ".clamav.net", ".virustotal.com", ".crowdstrike.com", ".cloudsink.net", ".sentinelone.net", ".wazuh.com", ".sophos.com")
}
