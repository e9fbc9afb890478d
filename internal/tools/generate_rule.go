package tools

import (
	"cmp"
	"context"

	"glovebox/containment/firewall"
	"glovebox/internal/call"
	"glovebox/internal/policy"
)

// RuleInput describes a rule.
type RuleInput struct {
	Target   string `json:"target" help:"An address, CIDR, domain, URL or host:port. Defanged forms are understood."`
	RuleType string `json:"rule_type,omitempty" enum:"block,allow" help:"block (the default) or allow."`
	Port     int    `json:"port,omitempty" min:"0" max:"65535" help:"Limit the rule to this TCP and UDP port."`
}

// RuleOutput is the target as it was understood, and the commands for it.
type RuleOutput struct {
	Target   string           `json:"target"`
	RuleType firewall.Kind    `json:"rule_type"`
	Port     int              `json:"port,omitempty"`
	Rules    firewall.Scripts `json:"rules"`
}

// GenerateRule writes firewall rules as text.
var GenerateRule = &call.Tool[RuleInput, RuleOutput]{
	Name:  "mcp_generate_containment_rule",
	Title: "Write firewall rules for a person to run",
	Description: "Writes the commands that block or allow a target, each with its revert, for iptables, nftables, UFW, Windows " +
		"netsh and a DNS sinkhole. It changes nothing and looks up no name. To apply a block on this host, use mcp_manage_firewall.",
	Traits: policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly},
	Run: func(_ context.Context, c *call.Call, in RuleInput) (RuleOutput, error) {
		target, kind, err := in.parse(c)
		if err != nil {
			return RuleOutput{}, err
		}
		if p := target.Prefix(); p.IsValid() && kind == firewall.Block && (p.Bits() < 8 || p.Addr().IsLoopback()) {
			c.Warn("broad_rule", "blocking %s is likely to cut off the host and you with it; check the target", target.Host())
		}
		return RuleOutput{target.Host(), kind, target.Port(), firewall.Text(target, kind)}, nil
	},
}

func (in RuleInput) parse(c *call.Call) (firewall.Target, firewall.Kind, error) {
	target, err := firewall.ParseTarget(in.Target, in.Port)
	if err == nil && in.Port == 0 && target.Port() != 0 && target.Prefix().IsValid() {
		c.Warn("one_port", "the target names port %d, so the rule covers only that; give %s alone for all traffic", target.Port(), target.Host())
	}
	return target, firewall.Kind(cmp.Or(in.RuleType, "block")), err
}
