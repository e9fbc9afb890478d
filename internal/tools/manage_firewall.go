package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/containment/firewall"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// FirewallInput is one action on this host's firewall.
type FirewallInput struct {
	Action   string          `json:"action" enum:"apply,list,revert,isolate" help:"apply a rule; list ours as the kernel has them; revert one; or isolate the host from all but the operator's management addresses."`
	Target   string          `json:"target,omitempty" help:"For apply or revert: an address, a CIDR, or a URL or host:port with an address. Defanged forms are understood."`
	RuleType string          `json:"rule_type,omitempty" enum:"block,allow" help:"block (the default), or allow, which only exempts the target from Glovebox's own blocks."`
	Port     int             `json:"port,omitempty" min:"0" max:"65535" help:"Limit the rule to this TCP and UDP port."`
	TTL      config.Duration `json:"ttl,omitempty" help:"For apply: end the rule after this long, such as 90s, 2h or 7d. For isolate: roll back after this long unless a person confirms."`
	RuleID   string          `json:"rule_id,omitempty" help:"For revert: the rule_id from applied_rules, or all."`
}

// FirewallOutput is our rules as they stand after the action.
type FirewallOutput struct {
	RuleID string `json:"rule_id,omitempty" help:"The rule that this call applied."`
	firewall.Report
}

// ManageFirewall applies, lists and reverts rules on this host.
var ManageFirewall = &call.Tool[FirewallInput, FirewallOutput]{
	Name:  "mcp_manage_firewall",
	Title: "Block an address on this host, or isolate the host",
	Description: "Applies, lists and reverts Glovebox's own firewall rules on this host. A block covers both directions and " +
		"forwarded traffic, and cuts open connections. Every action but list waits for a person's approval.",
	Traits: policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Destructive, Idempotent: true, Gated: true},
	Run: func(ctx context.Context, c *call.Call, in FirewallInput) (FirewallOutput, error) {
		switch in.Action {
		case "apply":
			return applyRule(ctx, c, in)
		case "revert":
			return revertRule(ctx, c, in)
		case "isolate":
			if in.Target != "" {
				return FirewallOutput{}, hint.Wrap(errors.New("isolate cuts off this host, and takes no target"), "to block one address, use the action apply")
			}
			return isolate(ctx, c, IsolateInput{TTL: in.TTL})
		}
		report, err := hostFirewall(c.Env).List()
		return firewallOutput(c, "", report), err
	},
}

// IsolateInput is the operator's form of an isolation, which may add management addresses.
type IsolateInput struct {
	Management []string        `json:"management,omitempty"`
	TTL        config.Duration `json:"ttl,omitempty"`
}

// FirewallIsolate isolates the host, for the operator.
var FirewallIsolate = &call.Tool[IsolateInput, FirewallOutput]{
	Name: "firewall_isolate", Traits: policy.Traits{Effect: policy.Destructive, Gated: true}, Run: isolate,
}

// FirewallConfirm keeps an isolation from rolling back. No agent can call it.
var FirewallConfirm = firewallCommand("firewall_confirm", (*firewall.Firewall).Confirm)

// FirewallRestore applies the recorded rules again, for the operator.
var FirewallRestore = firewallCommand("firewall_restore", (*firewall.Firewall).Restore)

func firewallCommand(name string, do func(*firewall.Firewall) (firewall.Report, error)) *call.Tool[struct{}, FirewallOutput] {
	return &call.Tool[struct{}, FirewallOutput]{Name: name, Traits: policy.Traits{Effect: policy.Destructive},
		Run: func(_ context.Context, c *call.Call, _ struct{}) (FirewallOutput, error) {
			report, err := do(hostFirewall(c.Env))
			return firewallOutput(c, "", report), err
		}}
}

func hostFirewall(env *call.Env) *firewall.Firewall {
	return firewall.New(filepath.Join(env.Config.StateDir, "firewall"), time.Now)
}

func (in FirewallInput) rule(c *call.Call) (firewall.Rule, error) {
	target, kind, err := RuleInput{in.Target, in.RuleType, in.Port}.parse(c)
	if err != nil {
		return firewall.Rule{}, err
	}
	return firewall.NewRule(kind, target)
}

func applyRule(ctx context.Context, c *call.Call, in FirewallInput) (FirewallOutput, error) {
	rule, err := in.rule(c)
	if err != nil {
		return FirewallOutput{}, err
	}
	until := ", until it is reverted"
	if in.TTL > 0 {
		until = ", for " + in.TTL.String()
	}
	plain := FirewallInput{Action: "apply", Target: rule.Target.String(), RuleType: string(rule.Kind), Port: rule.Port, TTL: in.TTL}
	if err := authorizeFirewall(ctx, c, plain, rule.String()+until, func(rules []firewall.Rule) []firewall.Rule { return firewall.With(rules, rule) }); err != nil {
		return FirewallOutput{}, err
	}
	rule.By, rule.Applied, rule.Expires = origin(c, "").By, inSeconds(0), inSeconds(in.TTL)
	if in.TTL == 0 {
		rule.Expires = time.Time{}
	}
	report, err := hostFirewall(c.Env).Apply(rule)
	return firewallOutput(c, rule.ID, report), err
}

func isolate(ctx context.Context, c *call.Call, in IsolateInput) (FirewallOutput, error) {
	management, err := networks(slices.Concat(c.Config.Containment.ManagementAddresses, in.Management))
	if err != nil {
		return FirewallOutput{}, err
	}
	rule, window := firewall.NewIsolation(management), cmp.Or(in.TTL, c.Config.Containment.ConfirmWithin)
	confirmed := false
	step := fmt.Sprintf("%s; roll back after %v unless `glovebox firewall confirm` is run", rule, window)
	err = authorizeFirewall(ctx, c, FirewallInput{Action: "isolate", TTL: in.TTL}, step, func(rules []firewall.Rule) []firewall.Rule {
		// Repeating an isolation that was confirmed must not set it to roll back.
		confirmed = slices.ContainsFunc(rules, func(r firewall.Rule) bool {
			return r.Kind == firewall.Isolate && r.ConfirmBy.IsZero() && slices.Equal(r.Except, management)
		})
		return firewall.With(rules, rule)
	})
	if err != nil {
		return FirewallOutput{}, err
	}
	if rule.By, rule.Applied = origin(c, "").By, inSeconds(0); !confirmed {
		rule.ConfirmBy = inSeconds(window)
	}
	report, err := hostFirewall(c.Env).Apply(rule)
	return firewallOutput(c, rule.ID, report), err
}

func revertRule(ctx context.Context, c *call.Call, in FirewallInput) (FirewallOutput, error) {
	id := strings.ToLower(strings.TrimSpace(in.RuleID))
	if id == "" && in.Target == "" {
		return FirewallOutput{}, hint.Wrap(errors.New("revert needs a rule"), "give a rule_id from the list, all, or the rule's target")
	}
	if id == "" {
		rule, err := in.rule(c)
		if err != nil {
			return FirewallOutput{}, err
		}
		id = rule.ID
	}
	rules, err := hostFirewall(c.Env).Rules()
	if err != nil {
		return FirewallOutput{}, err
	}
	ids, undone := []string{id}, []string{}
	for _, r := range rules {
		if id == r.ID || id == "all" {
			ids, undone = append(ids, r.ID), append(undone, r.String())
		}
	}
	step := fmt.Sprintf("take back the rule %.40q", id)
	if len(undone) > 0 {
		step += ": " + strings.Join(undone, "; ")
	} else if id != "all" && firewall.Privileged() == nil && !inKernel(c, id) {
		return FirewallOutput{}, hint.Errorf("it may have expired; `glovebox firewall list` shows the rules", "no rule has the id %.40q", id)
	}
	if err := authorizeFirewall(ctx, c, FirewallInput{Action: "revert", RuleID: id}, step, func(rules []firewall.Rule) []firewall.Rule { return firewall.Without(rules, ids...) }); err != nil {
		return FirewallOutput{}, err
	}
	report, err := hostFirewall(c.Env).Revert(ids...)
	return firewallOutput(c, "", report), err
}

// inKernel reports whether the kernel has a rule of ours that these records lack.
func inKernel(c *call.Call, id string) bool {
	report, err := hostFirewall(c.Env).List()
	return err != nil || slices.Contains(report.Unrecorded, id)
}

// authorizeFirewall shows the risks of a change in its plan, and lets it go ahead only if a
// person has accepted each by name.
func authorizeFirewall(ctx context.Context, c *call.Call, arguments FirewallInput, step string, edit func([]firewall.Rule) []firewall.Rule) error {
	management, err := networks(c.Config.Containment.ManagementAddresses)
	if err != nil {
		return err
	}
	before, err := hostFirewall(c.Env).Rules()
	if err != nil {
		return err
	}
	plan := call.Plan{Rule: containmentRule(c, false), Arguments: arguments, Steps: []string{step}, Privileged: true}
	var unaccepted, whys []string
	for _, risk := range firewall.Risks(before, edit(before), management) {
		plan.Steps = append(plan.Steps, fmt.Sprintf("RISK %s: %s", risk.Name, risk.Why))
		if !c.Accepts(risk.Name) {
			unaccepted, whys = append(unaccepted, risk.Name), append(whys, risk.Why)
		}
	}
	plan.Ready = func() error {
		if err := firewall.Privileged(); err != nil || unaccepted == nil {
			return err
		}
		return hint.Errorf("nothing was changed; if that is meant, a person adds --accept-risk "+strings.Join(slices.Compact(unaccepted), ",")+" to the command",
			"%w: %s", policy.ErrDenied, strings.Join(whys, "; "))
	}
	return c.Authorize(ctx, plan)
}

func networks(texts []string) (all []netip.Prefix, err error) {
	for _, text := range texts {
		t, err := firewall.ParseTarget(text, 0)
		if err != nil || !t.Prefix().IsValid() || t.Port() != 0 {
			return nil, hint.Errorf("use addresses and CIDRs, in management_addresses and with --management", "%.100q is no management address", text)
		}
		if !slices.Contains(all, t.Prefix()) {
			all = append(all, t.Prefix())
		}
	}
	return all, nil
}

// inSeconds is d from now, rounded up to the kernel's whole seconds.
func inSeconds(d config.Duration) time.Time {
	t := time.Now().UTC().Add(time.Duration(d))
	if d > 0 {
		t = t.Add(time.Second - 1)
	}
	return t.Truncate(time.Second)
}

func firewallOutput(c *call.Call, id string, r firewall.Report) FirewallOutput {
	if len(r.Drift) > 0 {
		c.Warn("drift", "the kernel differs from what was applied (%s); `glovebox firewall restore` applies the recorded rules again", strings.Join(r.Drift, "; "))
	}
	if r.CutError != nil {
		c.Warn("connections_not_cleared", "packets are dropped, but connection tracking could not be cleared: %v; `conntrack -D` can do it", r.CutError)
	}
	for _, s := range r.Rules {
		if !s.ConfirmBy.IsZero() {
			c.Warn("unconfirmed", "the isolation rolls back at %s unless a person runs `glovebox firewall confirm`", s.ConfirmBy.Format(time.RFC3339))
		}
	}
	return FirewallOutput{id, r}
}
