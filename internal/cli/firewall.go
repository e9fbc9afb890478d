package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"glovebox/containment/firewall"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) containCommand() *cobra.Command {
	in := tools.FirewallInput{Action: "apply"}
	var apply bool
	cmd := &cobra.Command{
		Use:   "contain --target TARGET",
		Short: "Print firewall rules for a target, or apply one on this host",
		Example: `  glovebox contain --target '198.51.100[.]42'
  sudo glovebox contain --target 198.51.100.0/24 --apply --ttl 2h`,
		Args: arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch in.Target = cmp.Or(append(args, in.Target)...); {
			case in.Target == "":
				return hint.Wrap(errors.New("no target"), "give --target an address, a CIDR, a domain or a URL")
			case apply:
				return performFirewall(cmd.Context(), a, tools.ManageFirewall, in)
			case in.TTL != 0:
				return hint.Wrap(errors.New("only an applied rule can expire"), "add --apply, or leave --ttl out")
			}
			return perform(cmd.Context(), a, tools.GenerateRule, tools.RuleInput{Target: in.Target, RuleType: in.RuleType, Port: in.Port},
				view[tools.RuleOutput]{Text: drawRules})
		},
	}
	ruleFlags(cmd, &in)
	cmd.Flags().BoolVar(&apply, "apply", false, "put the rule in force on this host")
	cmd.Flags().Var(&in.TTL, "ttl", "with --apply, end the rule after this long, such as 90s, 2h or 7d")
	a.riskFlag(cmd)
	return cmd
}

func ruleFlags(cmd *cobra.Command, in *tools.FirewallInput) {
	f := cmd.Flags()
	f.StringVar(&in.Target, "target", "", "an address, CIDR, domain, URL or host:port, defanged or not")
	f.StringVar(&in.RuleType, "rule-type", "block", "the rule's `TYPE`: block or allow")
	f.IntVar(&in.Port, "port", 0, "limit the rule to TCP and UDP port `N`")
}

func (a *app) riskFlag(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&a.risks, "accept-risk", nil, "go ahead despite the `RISKS` that a refusal named")
}

// drawRules leaves the commands fanged, since they are there to be pasted.
func drawRules(p *page, out tools.RuleOutput) {
	p.Line("# Nothing was applied. These commands %s the target; each system's undo follows it.", out.RuleType)
	r := out.Rules
	for _, system := range []struct {
		name string
		firewall.Commands
	}{{"iptables", r.IPTables}, {"nftables", r.NFTables}, {"UFW", r.UFW}, {"Windows", r.Netsh}, {"DNS sinkhole, hosts file", r.DNS}, {"DNS sinkhole, dnsmasq", r.Dnsmasq}} {
		if len(system.Apply) == 0 {
			continue
		}
		p.Heading("# %s", system.name)
		if system.Note != "" {
			p.Line("# %s", system.Note)
		}
		for _, command := range system.Apply {
			p.Line("%s", command)
		}
		for _, command := range system.Revert {
			p.Line("#   undo: %s", command)
		}
	}
	if len(r.IPTables.Apply) == 0 {
		p.Heading("# %s", r.IPTables.Note)
	}
}

func (a *app) firewallCommand() *cobra.Command {
	plain := func(use, short string, run func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: arity(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context()) }}
	}
	return parent("firewall", "List and revert applied rules, and isolate this host",
		plain("list", "Show our rules as the kernel has them, and any drift", func(ctx context.Context) error {
			return performFirewall(ctx, a, tools.ManageFirewall, tools.FirewallInput{Action: "list"})
		}),
		a.revertCommand(),
		a.isolateCommand(),
		plain("confirm", "Keep the isolation from rolling back", func(ctx context.Context) error {
			return performFirewall(ctx, a, tools.FirewallConfirm, struct{}{})
		}),
		plain("restore", "Apply the recorded rules again, after a reboot or other drift", func(ctx context.Context) error {
			return performFirewall(ctx, a, tools.FirewallRestore, struct{}{})
		}),
	)
}

func (a *app) revertCommand() *cobra.Command {
	in := tools.FirewallInput{Action: "revert"}
	cmd := &cobra.Command{
		Use:   "revert RULE_ID | isolation | all | --target TARGET",
		Short: "Take a rule back",
		Args:  arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.RuleID = cmp.Or(append(args, in.RuleID)...)
			return performFirewall(cmd.Context(), a, tools.ManageFirewall, in)
		},
	}
	cmd.Flags().StringVar(&in.RuleID, "rule-id", "", "the rule's `ID`, as the list shows it")
	ruleFlags(cmd, &in)
	a.riskFlag(cmd)
	return cmd
}

func (a *app) isolateCommand() *cobra.Command {
	var in tools.IsolateInput
	cmd := &cobra.Command{
		Use:   "isolate",
		Short: "Drop all traffic but that of the management addresses",
		Long: `Drop all traffic but that of the management addresses. The isolation rolls back by
itself unless "glovebox firewall confirm" is run in time, so a mistake cannot lock you out.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return performFirewall(cmd.Context(), a, tools.FirewallIsolate, in)
		},
	}
	cmd.Flags().StringSliceVar(&in.Management, "management", nil, "keep these `ADDRESSES` or CIDRs reachable, besides management_addresses")
	cmd.Flags().Var(&in.TTL, "ttl", "roll back after this long unless confirmed (default: confirm_within, 5m)")
	a.riskFlag(cmd)
	return cmd
}

func performFirewall[In any](ctx context.Context, a *app, tool *call.Tool[In, tools.FirewallOutput], in In) error {
	return perform(ctx, a, tool, in, view[tools.FirewallOutput]{Text: drawFirewall})
}

func drawFirewall(p *page, out tools.FirewallOutput) {
	if len(out.Rules) == 0 {
		p.Line("No rule is recorded.")
		return
	}
	rows := [][]string{{"RULE ID", "STATE", "ENDS", "RULE"}}
	for _, s := range out.Rules {
		state, ends := "in force", "never"
		if !s.InForce {
			state = "NOT IN FORCE"
		}
		if !s.End().IsZero() {
			ends = s.End().Format(time.RFC3339)
		}
		rows = append(rows, []string{s.ID, state, ends, s.String()})
	}
	p.Table("", rows)
	if out.RuleID != "" {
		p.Heading("Tracked connections cut: %d. Undo: glovebox firewall revert %s", out.Cut, out.RuleID)
	}
}
