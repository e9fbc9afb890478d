package firewall

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// family is an IP version: 4 or 6.
type family int

var families = []family{4, 6}

func (f family) holds(p netip.Prefix) bool { return p.Addr().Is4() == (f == 4) }

func (f family) needs(r Rule) bool { return r.Kind == Isolate || f.holds(r.Target) }

// side is one end of a packet. Judging each end in a chain of its own means that an
// allowed source cannot carry a packet to a blocked destination.
type side struct{ chain, isolation, flag string }

var sides = []side{
	{"GLOVEBOX-FROM", "GLOVEBOX-ISOLATE-FROM", "-s"},
	{"GLOVEBOX-TO", "GLOVEBOX-ISOLATE-TO", "-d"},
}

const (
	tagPrefix = "glovebox:"
	hookID    = "hook"
)

// hookChains are where our chains are entered. Docker moves DOCKER-USER to the head of
// FORWARD whenever it starts, so we are at the head of that too, where it exists.
var hookChains = []string{"INPUT", "OUTPUT", "FORWARD", "DOCKER-USER"}

func hooks(chain string) []line {
	from, to := sides[0].chain, sides[1].chain
	switch chain {
	case "INPUT":
		return []line{newLine(hookID, from, "!", "-i", "lo")}
	case "OUTPUT":
		return []line{newLine(hookID, to, "!", "-o", "lo")}
	}
	return []line{newLine(hookID, from), newLine(hookID, to)}
}

// line is one iptables rule that we want. Its comment, glovebox:ID:HASH, is how it is
// known again: iptables prints a rule in other words than it was given.
type line struct {
	id, tag, target string
	match           []string
}

func newLine(id, target string, match ...string) line {
	tag := fmt.Sprintf("%s%s:%.3x", tagPrefix, id, sha256.Sum256(fmt.Append(nil, match, target)))
	return line{id, tag, target, match}
}

func (l line) spec() []string {
	return slices.Concat(l.match, []string{"-m", "comment", "--comment", l.tag, "-j", l.target})
}

// is reports whether listed, from iptables -S, is this line: it has the tag, and has not
// been pointed at another address or verdict.
func (l line) is(listed string) bool {
	words := strings.Fields(listed)
	if tagOf(listed) != l.tag || words[len(words)-1] != l.target {
		return false
	}
	for i, word := range words[:len(words)-1] {
		if word == "-s" || word == "-d" {
			p, err := netip.ParsePrefix(words[i+1])
			return err == nil && slices.Contains(l.match, p.String())
		}
	}
	return true
}

func tagOf(listed string) string {
	_, rest, found := strings.Cut(strings.ReplaceAll(listed, `"`, ""), "--comment "+tagPrefix)
	if !found {
		return ""
	}
	tag, _, _ := strings.Cut(rest, " ")
	return tagPrefix + tag
}

func idOf(listed string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(tagOf(listed), tagPrefix), ":")
	return id
}

// lines is the side's chain: the isolation, then the exemptions, then the blocks.
func (s side) lines(f family, rules []Rule) []line {
	var lines []line
	for _, kind := range []Kind{Isolate, Allow, Block} {
		for _, r := range rules {
			if r.Kind == kind && f.needs(r) {
				lines = append(lines, s.linesOf(r)...)
			}
		}
	}
	return lines
}

func (s side) linesOf(r Rule) []line {
	// The kernel itself stops matching at the end, so no process has to be there for it.
	var until []string
	if end := r.End(); !end.IsZero() {
		until = []string{"-m", "time", "--datestop", end.UTC().Format("2006-01-02T15:04:05")}
	}
	if r.Kind == Isolate {
		return []line{newLine(r.ID, s.isolation, until...)}
	}
	verdict, address := "DROP", []string{s.flag, r.Target.String()}
	if r.Kind == Allow {
		verdict = "RETURN" // on to the host's own rules
	}
	if r.Port == 0 {
		return []line{newLine(r.ID, verdict, slices.Concat(address, until)...)}
	}
	var lines []line
	for _, protocol := range []string{"tcp", "udp"} {
		port := []string{"-p", protocol, "-m", "multiport", "--ports", strconv.Itoa(r.Port)}
		lines = append(lines, newLine(r.ID, verdict, slices.Concat(address, port, until)...))
	}
	return lines
}

// isolationLines spare the management networks, and what keeps the host's addresses alive.
func (s side) isolationLines(f family, r Rule) []line {
	var lines []line
	spare := func(match ...string) { lines = append(lines, newLine(r.ID, "RETURN", match...)) }
	for _, p := range r.Except {
		if f.holds(p) {
			spare(s.flag, p.String())
		}
	}
	server, client := "67", "68"
	if f == 6 {
		server, client = "547", "546"
		// Multicast listener discovery, then router and neighbour discovery.
		for _, kind := range []string{"130", "131", "132", "143", "133", "134", "135", "136"} {
			spare("-p", "ipv6-icmp", "--icmpv6-type", kind)
		}
	}
	if s.flag == "-s" {
		spare("-p", "udp", "--sport", server, "--dport", client)
	} else {
		spare("-p", "udp", "--sport", client, "--dport", server)
	}
	return append(lines, newLine(r.ID, "DROP"))
}

// wanted is every chain of ours with its lines, those that are jumped to first.
func wanted(f family, rules []Rule) []chain {
	var chains []chain
	for _, s := range sides {
		c := chain{name: s.isolation}
		if i := slices.IndexFunc(rules, func(r Rule) bool { return r.Kind == Isolate }); i >= 0 {
			c.lines = s.isolationLines(f, rules[i])
		}
		chains = append(chains, c)
	}
	for _, s := range sides {
		chains = append(chains, chain{s.chain, s.lines(f, rules)})
	}
	return chains
}

type chain struct {
	name  string
	lines []line
}
