package firewall

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"glovebox/containment/process"
)

// Risk is a way in which a change could lock the operator out. It is accepted by its name.
type Risk struct{ Name, Why string }

// Risks returns those that the rules after have and the rules before did not.
func Risks(before, after []Rule, management []netip.Prefix) []Risk {
	s := surroundings{management, localAddresses(), sshSessions()}
	known := s.risks(before)
	return slices.DeleteFunc(s.risks(after), func(r Risk) bool { return slices.Contains(known, r) })
}

type surroundings struct {
	management []netip.Prefix
	local      []netip.Addr
	sessions   []session
}

// session is an SSH connection that this process runs under.
type session struct {
	client netip.Addr
	ports  []int
}

func (s surroundings) risks(rules []Rule) (risks []Risk) {
	for _, ssh := range s.sessions {
		if dropped(rules, ssh.client, ssh.ports...) {
			risks = append(risks, Risk{"own-connection", fmt.Sprintf("it would cut off your own SSH connection from %s", ssh.client)})
		}
	}
	for _, r := range rules {
		if r.Kind == Isolate && len(r.Except) == 0 {
			risks = append(risks, Risk{"no-management", "no management address is set, so nobody could reach this host over the network"})
		}
		if r.Kind != Block {
			continue
		}
		for _, p := range s.management {
			exempt := func(a Rule) bool {
				return a.Kind == Allow && a.Port == 0 && a.Target.Bits() <= p.Bits() && a.Target.Overlaps(p)
			}
			if r.Target.Overlaps(p) && !slices.ContainsFunc(rules, exempt) {
				risks = append(risks, Risk{"management-address", fmt.Sprintf("%s overlaps the management network %s", r.Target, p)})
			}
		}
		if i := slices.IndexFunc(s.local, r.Target.Contains); i >= 0 {
			risks = append(risks, Risk{"local-address", fmt.Sprintf("%s holds this host's own address %s", r.Target, s.local[i])})
		}
	}
	return risks
}

// sshSessions reads our ancestors' environments too, because sudo clears ours.
func sshSessions() (sessions []session) {
	variables := os.Environ()
	for _, pid := range process.Lineage() {
		environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // root reads them all
		variables = append(variables, strings.Split(string(environ), "\x00")...)
	}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fields := strings.Fields(value) // the client's address, its port, and last the server's port
		if name != "SSH_CONNECTION" && name != "SSH_CLIENT" || len(fields) < 3 {
			continue
		}
		client, err := netip.ParseAddr(fields[0])
		client = client.Unmap().WithZone("")
		if err == nil && !slices.ContainsFunc(sessions, func(s session) bool { return s.client == client }) {
			clientPort, _ := strconv.Atoi(fields[1])
			serverPort, _ := strconv.Atoi(fields[len(fields)-1])
			sessions = append(sessions, session{client, []int{clientPort, serverPort}})
		}
	}
	return sessions
}
