package checks

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

var firewallRules = Check{
	Name: "firewall_rules", Title: "Firewall rules, against the baseline", Live: true,
	Advice: "Compare `nft list ruleset` and `iptables-legacy-save` with the host's configuration.",
	Run: func(p *Pass) {
		p.nftables()
		p.legacyTables("ip_tables_names", unix.AF_INET, unix.IPPROTO_IP)
		p.legacyTables("ip6_tables_names", unix.AF_INET6, unix.IPPROTO_IPV6)
		if gone := p.gone("firewall_chain"); len(gone) > 0 {
			p.add(high, "T1686", "Firewall rules have been flushed").shows("these no longer filter: %s", strings.Join(gone, ", "))
		}
	},
}

func (p *Pass) nftables() {
	conn := &nftables.Conn{}
	chains, err := conn.ListChains()
	if err != nil {
		p.Unseen(fmt.Errorf("read nftables, which takes CAP_NET_ADMIN: %w", err))
	}
	for _, chain := range chains {
		// These programs change their own chains all day.
		if hasAnyPrefix(chain.Name, "GLOVEBOX", "DOCKER", "KUBE-", "CNI-", "f2b-", "cali-", "CILIUM", "LIBVIRT") || hasAnyPrefix(chain.Table.Name, "glovebox_", "f2b", "docker") {
			continue
		}
		rules, err := conn.GetRules(chain.Table, chain)
		p.Unseen(err)
		name := fmt.Sprintf("%s %s (family %d)", chain.Table.Name, chain.Name, chain.Table.Family)
		filters := chain.Policy != nil && *chain.Policy == nftables.ChainPolicyDrop
		for _, rule := range rules {
			action, digest := summarise(rule)
			filters = filters || action == "drop"
			if (action == "accept" || action == "redirect") && p.fact("firewall_rule", name+" "+action+" "+digest, "") {
				p.add(medium, "T1686", "A new firewall rule accepts or redirects traffic").shows("%s in %s, handle %d", action, name, rule.Handle).keyed(name + digest)
			}
		}
		if filters {
			p.fact("firewall_chain", name, "")
		}
	}
}

// summarise returns what a rule does, and a digest of it that leaves out its counters.
func summarise(rule *nftables.Rule) (action, digest string) {
	sum := sha256.New()
	for _, e := range rule.Exprs {
		switch e := e.(type) {
		case *expr.Counter, *expr.Quota:
			continue
		case *expr.Verdict:
			action = map[expr.VerdictKind]string{expr.VerdictAccept: "accept", expr.VerdictDrop: "drop"}[e.Kind]
		case *expr.Reject:
			action = "drop"
		case *expr.NAT, *expr.Redir:
			action = "redirect"
		case *expr.Target:
			action = map[string]string{"DNAT": "redirect", "REDIRECT": "redirect", "REJECT": "drop"}[e.Name]
		}
		_ = json.NewEncoder(sum).Encode(e) // what cannot be encoded is left out
	}
	return action, fmt.Sprintf("%.6x", sum.Sum(nil))
}

// legacyTables counts the entries of the legacy back end, which netlink does not show.
func (p *Pass) legacyTables(list string, family, level int) {
	names, err := os.ReadFile("/proc/self/net/" + list)
	p.Unseen(err)
	for table := range strings.FieldsSeq(string(names)) {
		entries, err := legacyEntries(family, level, table)
		if err != nil {
			p.Unseen(fmt.Errorf("read the legacy %s table: %w", table, err))
			continue
		}
		name := fmt.Sprintf("legacy %s (family %d)", table, family)
		before, _ := p.before("firewall_table", name)
		if was, _ := strconv.Atoi(before); p.fact("firewall_table", name, strconv.Itoa(entries)) {
			severity, summary := low, "A legacy iptables table has changed size"
			if entries <= was/2 {
				severity, summary = high, "Firewall rules have been flushed"
			}
			p.add(severity, "T1686", summary).shows("%s has %d entries, and had %d", name, entries, was)
		}
	}
}

func legacyEntries(family, level int, table string) (int, error) {
	const getInfo, entriesAt = 64, 76 // IPT_SO_GET_INFO, and num_entries in struct ipt_getinfo
	fd, err := unix.Socket(family, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.IPPROTO_RAW)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	var info [84]byte
	copy(info[:31], table)
	size := uint32(len(info))
	if _, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), uintptr(level), getInfo, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0); errno != 0 {
		return 0, errno
	}
	return int(binary.NativeEndian.Uint32(info[entriesAt:])), nil
}
