package firewall

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/coreos/go-iptables/iptables"
	"github.com/google/nftables"
	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

// The two back ends of iptables. Each has a ruleset of its own in the kernel.
const (
	backendNFT    = "nft"
	backendLegacy = "legacy"
)

// Privileged says which privilege this process lacks to read or change the firewall.
func Privileged() error {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	if err == nil && sets[0].Effective&(1<<unix.CAP_NET_ADMIN) == 0 {
		return advice.Errorf("run it with sudo; a container needs --cap-add NET_ADMIN and the host's network",
			"the firewall needs the CAP_NET_ADMIN capability, which this process lacks")
	}
	return err
}

// detectBackend picks the back end that holds the host's own rules, so that ours stand
// where its administrator will look. With no legacy rules it is that of plain `iptables`.
func detectBackend() (string, error) {
	// Asking iptables-legacy would create its table, so the kernel is asked first.
	loaded, _ := os.ReadFile("/proc/thread-self/net/ip_tables_names")
	legacy, nft := 0, countRules(backendNFT)
	if strings.Contains(string(loaded), filter) {
		legacy = countRules(backendLegacy)
	}
	switch {
	case legacy > nft:
		return backendLegacy, nil
	case nft > 0:
		return backendNFT, nil
	}
	path, err := findProgram("iptables")
	if err != nil {
		return "", err
	}
	version, err := exec.Command(path, "--version").Output()
	if strings.Contains(string(version), "nf_tables") {
		return backendNFT, err
	}
	return backendLegacy, err
}

func countRules(backend string) int {
	path, err := findProgram("iptables-" + backend)
	if err != nil {
		return 0
	}
	listed, _ := exec.Command(path, "--wait", "5", "-S").Output() // one that fails holds none
	return strings.Count(string(listed), "\n-A ")
}

func openTable(backend string, f family) (table, error) {
	name, protocol := "iptables", iptables.ProtocolIPv4
	if f == 6 {
		name, protocol = "ip6tables", iptables.ProtocolIPv6
	}
	path, err := findProgram(name + "-" + backend)
	if err != nil {
		path, err = findProgram(name) // an installation with one back end has no suffixes
	}
	if err != nil {
		return table{}, err
	}
	const waitSeconds = 10
	ipt, err := iptables.New(iptables.IPFamily(protocol), iptables.Path(path), iptables.Timeout(waitSeconds))
	return table{ipt, f}, err
}

// findProgram also looks in sbin, which a service's or a user's PATH often lacks.
func findProgram(name string) (string, error) {
	for _, candidate := range []string{name, "/usr/sbin/" + name, "/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", advice.Errorf("install the iptables package, or run the commands that `glovebox contain` prints for nftables",
		"%s is not installed", name)
}

// present is false for IPv6 on a kernel that has it switched off.
func (f family) present() bool {
	_, err := os.Stat("/proc/sys/net/ipv6")
	return f == 4 || !errors.Is(err, os.ErrNotExist)
}

// The nft back end makes the filter table and its base chains on first use and never removes
// them. To leave the ruleset as it was, we note which were absent and take those away.

func scaffoldName(f family, chain string) string {
	return strings.TrimSpace(fmt.Sprintf("ipv%d filter %s", f, chain))
}

func (f family) nftTable() *nftables.Table {
	if f == 6 {
		return &nftables.Table{Name: filter, Family: nftables.TableFamilyIPv6}
	}
	return &nftables.Table{Name: filter, Family: nftables.TableFamilyIPv4}
}

func (f family) nftChains(conn *nftables.Conn) ([]*nftables.Chain, error) {
	chains, err := conn.ListChainsOfTableFamily(f.nftTable().Family)
	return slices.DeleteFunc(chains, func(c *nftables.Chain) bool { return c.Table.Name != filter }), err
}

// absentScaffolding errs towards naming nothing, which only leaves an empty table behind.
func absentScaffolding() (absent []string) {
	conn := &nftables.Conn{}
	for _, f := range families {
		chains, err := f.nftChains(conn)
		if err != nil {
			continue
		}
		if _, err := conn.ListTableOfFamily(filter, f.nftTable().Family); errors.Is(err, unix.ENOENT) {
			absent = append(absent, scaffoldName(f, ""))
		}
		for _, name := range hookChains[:3] {
			if !slices.ContainsFunc(chains, func(c *nftables.Chain) bool { return c.Name == name }) {
				absent = append(absent, scaffoldName(f, name))
			}
		}
	}
	return absent
}

// removeScaffolding removes what was absent before, if it is empty and lets all through.
// Failing to changes no packet's fate, so it is not reported.
func removeScaffolding(wasAbsent []string) {
	conn := &nftables.Conn{}
	for _, f := range families {
		chains, err := f.nftChains(conn)
		if err != nil {
			continue
		}
		left := len(chains)
		for _, c := range chains {
			rules, err := conn.GetRules(f.nftTable(), c)
			accepts := c.Policy != nil && *c.Policy == nftables.ChainPolicyAccept
			if err == nil && len(rules) == 0 && accepts && slices.Contains(wasAbsent, scaffoldName(f, c.Name)) {
				conn.DelChain(c)
				left--
			}
		}
		sets, err := conn.GetSets(f.nftTable())
		if err == nil && left+len(sets) == 0 && slices.Contains(wasAbsent, scaffoldName(f, "")) {
			conn.DelTable(f.nftTable())
		}
		_ = conn.Flush()
	}
}
