package main

import (
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"glovebox/internal/testenv"
)

// Addresses in the network of [newNetwork].
const (
	self4, self6         = "198.51.100.1", "2001:db8:1::1"
	intruder4, intruder6 = "198.51.100.42", "2001:db8:1::42"
	admin4, admin6       = "198.51.100.9", "2001:db8:1::9"
)

// network is our host, an outside one with several addresses, and a guest that we route for.
// Ours and the outside one echo on ports 7 and 8.
type network struct {
	*site
	t                    *testing.T
	self, outside, guest *testenv.Host
}

func newNetwork(t *testing.T) *network {
	t.Helper()
	t.Parallel()
	testenv.Program(t, "iptables", "iptables")
	testenv.Program(t, "nft", "nftables")
	n := &network{newSite(t), t, testenv.NewHost(t), testenv.NewHost(t), testenv.NewHost(t)}
	n.self.Link("out", self4+"/24 "+self6+"/64", n.outside, intruder4+"/24 "+admin4+"/24 "+intruder6+"/64 "+admin6+"/64")
	n.self.Link("in", "192.0.2.1/24", n.guest, "192.0.2.2/24")
	n.self.Shell("echo 1 > /proc/sys/net/ipv4/ip_forward")
	n.guest.Shell("ip route add default via 192.0.2.1")
	n.outside.Shell("ip route add default via " + self4)
	for _, host := range []*testenv.Host{n.self, n.outside} {
		n.echo(host, "7")
		n.echo(host, "8")
	}
	return n
}

func (n *network) echo(host *testenv.Host, port string) {
	var l net.Listener
	var err error
	host.Do(func() { l, err = net.Listen("tcp", "[::]:"+port) })
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() { _, _ = io.Copy(conn, conn); conn.Close() }()
		}
	}()
}

// patience is long for what should pass, so that a slow machine fails no test.
func patience(want bool) time.Duration {
	if want {
		return 10 * time.Second
	}
	return 200 * time.Millisecond
}

// dial requires that a connection from an address of host gets through, or does not.
func (n *network) dial(want bool, host *testenv.Host, from, to, port string) (conn net.Conn) {
	n.t.Helper()
	var err error
	dialer := net.Dialer{Timeout: patience(want), LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	host.Do(func() { conn, err = dialer.Dial("tcp", net.JoinHostPort(to, port)) })
	if (err == nil) != want {
		n.t.Fatalf("from %q to %s port %s: got %v, want a connection: %v\n%s", from, to, port, err, want, n.ruleset())
	}
	if conn != nil {
		n.t.Cleanup(func() { conn.Close() })
	}
	return conn
}

// reaches checks both directions between our host and an outside address.
func (n *network) reaches(want bool, peer, port string) {
	n.t.Helper()
	self := self4
	if strings.Contains(peer, ":") {
		self = self6
	}
	n.dial(want, n.self, self, peer, port)
	n.dial(want, n.outside, peer, self, port)
}

func (n *network) echoes(want bool, conn net.Conn) {
	n.t.Helper()
	_ = conn.SetDeadline(time.Now().Add(patience(want)))
	_, writeErr := conn.Write([]byte{1})
	_, readErr := conn.Read(make([]byte, 1))
	if err := errors.Join(writeErr, readErr); (err == nil) != want {
		n.t.Fatalf("an open connection gave %v, want an echo: %v", err, want)
	}
}

func (n *network) ruleset() string {
	return n.self.Shell("nft -s list ruleset 2>/dev/null", "[ ! -s /proc/net/ip_tables_names ] || iptables-legacy -S")
}

// glovebox runs a command on our host, and requires its output to match.
func (n *network) glovebox(line, pattern string) {
	n.t.Helper()
	out, err := n.self.Run(n.command(strings.Fields(line)...))
	if (err != nil) != strings.Contains(pattern, "glovebox:") || !regexp.MustCompile("(?s)"+pattern).MatchString(out) {
		n.t.Fatalf("glovebox %s: %v\n%s\nwant %s", line, err, out, pattern)
	}
}

func TestABlockHoldsAndIsUndone(t *testing.T) {
	for _, backend := range []string{"nft", "legacy"} {
		t.Run(backend, func(t *testing.T) {
			n := newNetwork(t)
			iptables := "iptables-" + backend
			n.self.Shell(iptables+" -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT", iptables+" -A OUTPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT",
				iptables+" -N DOCKER-USER", iptables+" -A FORWARD -j DOCKER-USER", iptables+" -A FORWARD -j ACCEPT")
			before := n.ruleset()
			open := n.dial(true, n.self, self4, intruder4, "7")
			n.echoes(true, open)

			n.glovebox("contain --target 198.51.100[.]42 --apply --format json", `"in_force":true.*"backend":"`+backend+`","connections_cut":1`)
			n.glovebox("contain --target "+intruder6+" --apply", "in force")
			once := n.ruleset()
			n.glovebox("contain --target "+intruder6+" --apply", "in force")
			if again := n.ruleset(); again != once {
				t.Errorf("a repeat changed the ruleset:\n%s", again)
			}
			n.echoes(false, open)
			n.reaches(false, intruder4, "7")
			n.reaches(false, intruder6, "7")
			n.reaches(true, admin4, "7")
			n.reaches(true, admin6, "7")

			// Docker puts its chain first again whenever it starts.
			n.self.Shell(iptables+" -D FORWARD -j DOCKER-USER", iptables+" -I FORWARD -j DOCKER-USER", iptables+" -A DOCKER-USER -j ACCEPT")
			n.dial(false, n.guest, "", intruder4, "7")
			n.dial(true, n.guest, "", admin4, "7")
			n.glovebox("firewall list --format json", `"drift":\[\]`)
			n.self.Shell(iptables + " -D DOCKER-USER -j ACCEPT")

			n.glovebox("firewall revert --target "+intruder4, "2001:db8:1::42")
			n.reaches(true, intruder4, "7")
			n.reaches(false, intruder6, "7")
			n.glovebox("firewall revert all", "No rule")
			if after := n.ruleset(); after != before {
				t.Errorf("the ruleset was\n%s\nand is\n%s", before, after)
			}
		})
	}
}

func TestAllowOnlyExemptsFromOurBlocks(t *testing.T) {
	n := newNetwork(t)
	n.glovebox("contain --target 198.51.100.0/24 --apply", "glovebox: not allowed.*own address.*--accept-risk local-address")
	n.glovebox("contain --target 198.51.100.0/24 --port 7 --apply --accept-risk local-address", "in force")
	n.glovebox("contain --target "+admin4+" --rule-type allow --apply", "exempt")
	n.reaches(false, intruder4, "7")
	n.reaches(true, intruder4, "8")
	n.reaches(true, admin4, "7")
	n.self.Shell("iptables -A INPUT -s " + admin4 + " -j DROP")
	n.reaches(false, admin4, "7")
}

func TestARuleExpiresWithNoProcessLeft(t *testing.T) {
	n := newNetwork(t)
	n.glovebox("contain --target "+intruder4+" --apply --ttl 4s", "in force")
	n.reaches(false, intruder4, "7")
	n.reaches(true, intruder4, "7") // TCP retries until the rule has ended
	n.glovebox("firewall list --format json", `"applied_rules":\[\],"drift":\[\]`)
	n.glovebox("firewall restore", "No rule")
	if left := n.ruleset(); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestDriftShowsAndRestoreMendsIt(t *testing.T) {
	n := newNetwork(t)
	n.glovebox("contain --target "+intruder4+" --apply", "in force")
	for _, tampering := range []string{"nft flush ruleset", "iptables -I INPUT -j ACCEPT", "iptables -I GLOVEBOX-TO -j RETURN"} {
		n.self.Shell(tampering) // the first is what a reboot does
		n.glovebox("firewall list", "NOT IN FORCE.*warning: the kernel differs")
		n.glovebox("firewall restore --format json", `"in_force":true}\],"drift":\[\]`)
		n.reaches(false, intruder4, "7")
	}

	// Another state directory leaves this one's rule alone, and says that it is there.
	other := "--state-dir " + t.TempDir() + " "
	n.glovebox(other+"contain --target "+admin4+" --apply", "not in this state directory's records")
	n.glovebox(other+"firewall revert all", "No rule")
	n.reaches(false, intruder4, "7")
	n.reaches(true, admin4, "7")
}

func TestIsolation(t *testing.T) {
	n := newNetwork(t)
	n.glovebox("firewall isolate", "glovebox: not allowed.*--accept-risk no-management")
	n.env = append(n.env, "SSH_CONNECTION="+admin4+" 50000 "+self4+" 22")
	n.glovebox("firewall isolate --management "+admin6, "glovebox: not allowed.*your own SSH connection.*--accept-risk own-connection")
	n.glovebox("contain --apply --target "+admin4, "glovebox: not allowed.*own-connection")
	if changed := n.ruleset(); changed != "" {
		t.Fatalf("a refusal changed the ruleset:\n%s", changed)
	}

	isolate := "firewall isolate --management " + admin4 + "," + admin6
	n.glovebox(isolate+" --ttl 5s", "rolls back at")
	n.dial(false, n.self, self4, intruder4, "7")
	n.reaches(true, intruder4, "7")
	n.glovebox("firewall confirm", "glovebox: the host is not isolated")

	n.glovebox(isolate, "rolls back at")
	n.glovebox("firewall confirm", "in force +never")
	n.glovebox(isolate, "in force +never")
	n.self.Shell("ip neighbour flush all") // IPv6 needs neighbour discovery to come back
	for _, peer := range []string{admin4, admin6, intruder4, intruder6} {
		n.reaches(peer == admin4 || peer == admin6, peer, "7")
	}
	n.dial(false, n.guest, "", admin4, "7")
	n.dial(true, n.self, "", "127.0.0.1", "7")
	n.glovebox("firewall revert isolation", "No rule")
	if left := n.ruleset(); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

// commandsFor returns the apply and revert commands that `contain` writes for one system.
func (n *network) commandsFor(system string, args ...string) (apply, revert []string) {
	var out struct {
		Rules map[string]struct{ Apply, Revert []string }
	}
	decode(n.t, n.run(append([]string{"contain", "--format", "json"}, args...)...), &out)
	return out.Rules[system].Apply, out.Rules[system].Revert
}

func TestWrittenRulesWorkInTheRealPrograms(t *testing.T) {
	for _, system := range []string{"iptables", "nftables", "ufw"} {
		t.Run(system, func(t *testing.T) {
			n := newNetwork(t)
			if system == "ufw" {
				testenv.Program(t, "ufw", "ufw")
				// Its files are private copies, and it may not touch modules or kernel settings.
				n.self.Shell("cp -a /etc/ufw /etc/default "+n.dir, "mount --bind "+n.dir+"/ufw /etc/ufw", "mount --bind "+n.dir+"/default /etc/default",
					"mount -t tmpfs none /run", `sed -i 's/^IPT_SYSCTL=.*/IPT_SYSCTL=/; s/^IPT_MODULES=.*/IPT_MODULES=/; s/_POLICY="DROP"/_POLICY="ACCEPT"/' /etc/default/ufw`,
					"ufw --force enable")
			}
			for peer, target := range map[string]string{intruder4: "hxxp://198.51.100[.]42/a", intruder6: "[2001:DB8:1::42]:7"} {
				apply, revert := n.commandsFor(system, "--target", target)
				n.self.Shell(apply...)
				n.reaches(false, peer, "7")
				n.reaches(peer == intruder6, peer, "8")
				n.dial(peer == intruder6, n.guest, "", intruder4, "7")
				n.self.Shell(revert...)
				n.reaches(true, peer, "7")
			}
			apply, revert := n.commandsFor(system, "--target", "198.51.100.0/24", "--rule-type", "allow")
			n.self.Shell(append(apply, revert...)...)
			if left := n.ruleset(); strings.Contains(left, "198.51.100") || strings.Contains(left, "2001:db8") {
				t.Errorf("left behind:\n%s", left)
			}
		})
	}
}

func TestWrittenSinkholes(t *testing.T) {
	n := newNetwork(t)
	testenv.Program(t, "dnsmasq", "dnsmasq-base")
	// A private /etc, and a systemctl that asks dnsmasq to check its configuration.
	n.self.Shell("mount -t tmpfs none /etc", "mkdir /etc/dnsmasq.d", "printf '127.0.0.1 localhost' > /etc/hosts", "echo 'hosts: files' > /etc/nsswitch.conf")
	const systemctl = "systemctl() { dnsmasq --test --conf-dir=/etc/dnsmasq.d; }"
	for system, look := range map[string]string{"dns": "getent hosts xn--bcher-kva.example || :", "dnsmasq": "cat /etc/dnsmasq.d/* 2>/dev/null || :"} {
		apply, revert := n.commandsFor(system, "--target", "hxxps://BÜCHER[.]example/")
		n.self.Shell(append([]string{systemctl}, apply...)...)
		applied := n.self.Shell(look)
		n.self.Shell(append([]string{systemctl}, revert...)...)
		if !strings.Contains(applied, "xn--bcher-kva.example") || n.self.Shell(look) != "" || n.self.Shell("cat /etc/hosts") == "" {
			t.Errorf("%s: applied %q, reverted %q", system, applied, n.self.Shell(look))
		}
	}
}
