package firewall

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"glovebox/containment/internal/advice"
)

// Kind is what a rule does.
type Kind string

// The kinds.
const (
	Block Kind = "block"
	// Allow exempts its target from our own blocks. It does not open the host's
	// firewall, and it does not pierce an isolation.
	Allow   Kind = "allow"
	Isolate Kind = "isolate"
)

// IsolationID is the id of the one isolation that a host can have.
const IsolationID = "isolation"

// Rule is one thing that we mean to have in force. Its JSON is a stored format.
type Rule struct {
	ID     string       `json:"rule_id"`
	Kind   Kind         `json:"rule_type"`
	Target netip.Prefix `json:"target,omitzero"`
	Port   int          `json:"port,omitempty"` // TCP and UDP, at either end
	// Except are the networks that an isolated host can still talk to.
	Except []netip.Prefix `json:"management,omitempty"`

	By        string    `json:"by,omitempty"`
	Applied   time.Time `json:"applied_at,omitzero"`
	Expires   time.Time `json:"expires_at,omitzero"`
	ConfirmBy time.Time `json:"confirm_by,omitzero"` // an isolation ends then, unless it is confirmed
}

// NewRule returns the rule that blocks or allows t. The same arguments give the same id.
func NewRule(kind Kind, t Target) (Rule, error) {
	if t.domain != "" {
		return Rule{}, advice.Errorf("block the addresses that triage or an assessment showed, or use the DNS sinkhole from mcp_generate_containment_rule (glovebox contain)",
			"%s is a domain, and a packet filter needs an address; it was not looked up, since that can tip off its owner", t.domain)
	}
	if a := t.prefix.Addr(); a.IsLoopback() || a.IsUnspecified() && t.prefix.IsSingleIP() {
		return Rule{}, advice.Errorf("stop the process instead", "%s is this host itself, and loopback traffic is never filtered", t.Host())
	}
	return Rule{ID: ruleID(kind, t.Host(), t.Port()), Kind: kind, Target: t.prefix, Port: t.Port()}, nil
}

// NewIsolation returns the rule that drops everything but traffic with management.
func NewIsolation(management []netip.Prefix) Rule {
	return Rule{ID: IsolationID, Kind: Isolate, Except: management}
}

func ruleID(kind Kind, host string, port int) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%s %s %d", kind, host, port)))
}

// End is when the kernel stops enforcing the rule, or the zero time for never.
func (r Rule) End() time.Time {
	if r.Kind == Isolate {
		return r.ConfirmBy
	}
	return r.Expires
}

func (r Rule) over(now time.Time) bool { return !r.End().IsZero() && !now.Before(r.End()) }

func (r Rule) String() string {
	if r.Kind == Isolate {
		var kept []string
		for _, p := range r.Except {
			kept = append(kept, p.String())
		}
		return "drop all traffic except " + strings.Join(append(kept, "loopback, DHCP and neighbour discovery"), ", ")
	}
	what := "all traffic"
	if r.Port != 0 {
		what = fmt.Sprintf("TCP and UDP port %d", r.Port)
	}
	if r.Kind == Allow {
		return fmt.Sprintf("exempt %s to and from %s from Glovebox's blocks", what, r.Target)
	}
	return fmt.Sprintf("block %s to and from %s", what, r.Target)
}

// covers reports whether r is about traffic with peer on either of the ports.
func (r Rule) covers(peer netip.Addr, ports ...int) bool {
	if r.Kind == Isolate {
		return !peer.IsLoopback() && !slices.ContainsFunc(r.Except, func(p netip.Prefix) bool { return p.Contains(peer) })
	}
	return r.Target.Contains(peer) && (r.Port == 0 || slices.Contains(ports, r.Port))
}

// dropped reports whether the rules, taken together, drop traffic with peer.
func dropped(rules []Rule, peer netip.Addr, ports ...int) bool {
	covered := func(kind Kind) bool {
		return slices.ContainsFunc(rules, func(r Rule) bool { return r.Kind == kind && r.covers(peer, ports...) })
	}
	return !peer.IsLoopback() && (covered(Isolate) || covered(Block) && !covered(Allow))
}
