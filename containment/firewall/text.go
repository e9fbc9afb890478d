package firewall

import (
	"fmt"
	"strings"
)

// Commands are one system's way to put a rule in force, and to take it back.
type Commands struct {
	Apply  []string `json:"apply"`
	Revert []string `json:"revert"`
	Note   string   `json:"note,omitempty"`
}

// Scripts is one rule for each system.
type Scripts struct {
	IPTables Commands `json:"iptables"` // ip6tables for an IPv6 target
	NFTables Commands `json:"nftables"`
	UFW      Commands `json:"ufw"`
	Netsh    Commands `json:"netsh"`
	DNS      Commands `json:"dns"`
	Dnsmasq  Commands `json:"dnsmasq"`
}

// Text writes the commands that would block or allow t. It runs nothing.
func Text(t Target, kind Kind) Scripts {
	w := writer{t, kind, "glovebox_" + ruleID(kind, t.Host(), t.Port())}
	if t.domain != "" {
		none := Commands{Note: "A packet filter needs an address. The domain was not looked up, since that can tip off its owner."}
		return Scripts{none, none, none, none, w.hosts(), w.dnsmasq()}
	}
	none := Commands{Note: "A DNS sinkhole needs a domain."}
	return Scripts{w.iptables(), w.nftables(), w.ufw(), w.netsh(), none, none}
}

type writer struct {
	Target
	kind Kind
	name string
}

func (w writer) verb(block, allow string) string {
	if w.kind == Allow {
		return allow
	}
	return block
}

// portMatches is one empty match for all traffic, or each format filled in with the port.
func (w writer) portMatches(formats ...string) []string {
	if w.port == 0 {
		return []string{""}
	}
	var matches []string
	for _, format := range formats {
		matches = append(matches, fmt.Sprintf(format, w.port))
	}
	return matches
}

func (w writer) iptables() Commands {
	c := Commands{Note: w.verb("", "ACCEPT opens the host's firewall to this target.")}
	program := "iptables"
	if w.prefix.Addr().Is6() {
		program = "ip6tables"
	}
	for _, where := range []string{"INPUT -s", "OUTPUT -d", "FORWARD -s", "FORWARD -d"} {
		for _, port := range w.portMatches(" -p tcp -m multiport --ports %d", " -p udp -m multiport --ports %d") {
			rule := fmt.Sprintf("%s %s%s -m comment --comment %s -j %s", where, w.Host(), port, w.name, w.verb("DROP", "ACCEPT"))
			c.Apply = append(c.Apply, program+" -I "+rule)
			c.Revert = append(c.Revert, program+" -D "+rule)
		}
	}
	return c
}

// nftables uses a table of its own, so that the revert needs no rule handles.
func (w writer) nftables() Commands {
	table, family := "inet "+w.name, "ip"
	if w.prefix.Addr().Is6() {
		family = "ip6"
	}
	c := Commands{
		Apply:  []string{"nft add table " + table},
		Revert: []string{"nft delete table " + table},
		Note:   w.verb("", "In nftables an accept does not override a drop in another table."),
	}
	for _, hook := range [][]string{{"input", "saddr"}, {"output", "daddr"}, {"forward", "saddr", "daddr"}} {
		chain := table + " " + hook[0]
		c.Apply = append(c.Apply, fmt.Sprintf("nft add chain %s '{ type filter hook %s priority -10; }'", chain, hook[0]))
		for _, side := range hook[1:] {
			for _, port := range w.portMatches(" meta l4proto '{ tcp, udp }' th sport %d", " meta l4proto '{ tcp, udp }' th dport %d") {
				c.Apply = append(c.Apply, fmt.Sprintf("nft add rule %s %s %s %s%s %s", chain, family, side, w.Host(), port, w.verb("drop", "accept")))
			}
		}
	}
	return c
}

func (w writer) ufw() Commands {
	c := Commands{Note: "UFW lets connections that are already open go on."}
	action, port := w.verb("deny", "allow"), w.portMatches(" port %d")[0]
	from, to := "from "+w.Host()+" to any"+port, "from any to "+w.Host()+port
	for _, rule := range [][2]string{{"ufw", "in " + from}, {"ufw", "out " + to}, {"ufw route", from}, {"ufw route", to}} {
		c.Apply = append(c.Apply, fmt.Sprintf("%s prepend %s %s", rule[0], action, rule[1]))
		c.Revert = append(c.Revert, fmt.Sprintf("%s delete %s %s", rule[0], action, rule[1]))
	}
	return c
}

func (w writer) netsh() Commands {
	c := Commands{Revert: []string{"netsh advfirewall firewall delete rule name=" + w.name}}
	for _, way := range [][2]string{{"in", "localport"}, {"out", "remoteport"}} {
		for _, port := range w.portMatches(" protocol=TCP "+way[1]+"=%d", " protocol=UDP "+way[1]+"=%d") {
			c.Apply = append(c.Apply, fmt.Sprintf("netsh advfirewall firewall add rule name=%s dir=%s action=%s remoteip=%s%s",
				w.name, way[0], w.verb("block", "allow"), w.Host(), port))
		}
	}
	return c
}

func (w writer) hosts() Commands {
	if w.kind == Allow {
		return Commands{Note: "A hosts file has no way to allow a name."}
	}
	// The leading newline guards against a file whose last line has none.
	lines := []string{"[ -z \"$(tail -c 1 /etc/hosts)\" ] || echo >> /etc/hosts"}
	for _, nowhere := range []string{"0.0.0.0", "::"} {
		lines = append(lines, fmt.Sprintf("echo '%s %s # %s' >> /etc/hosts", nowhere, w.domain, w.name))
	}
	return Commands{
		Apply:  lines,
		Revert: []string{"sed -i '/# " + w.name + "$/d' /etc/hosts"},
		Note:   "This sinkholes the one name, on this host, for every port. The dnsmasq rule covers its subdomains too.",
	}
}

func (w writer) dnsmasq() Commands {
	const restart = "systemctl restart dnsmasq"
	file := "/etc/dnsmasq.d/" + strings.ReplaceAll(w.name, "_", "-") + ".conf"
	return Commands{
		Apply:  []string{fmt.Sprintf("echo '%s=/%s/#' > %s", w.verb("address", "server"), w.domain, file), restart},
		Revert: []string{"rm " + file, restart},
	}
}
