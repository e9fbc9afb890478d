package cli

import (
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/policy"
	"glovebox/internal/tools"
)

func (a *app) tokenCommand() *cobra.Command {
	return parent("token", "Make, list and revoke the tokens of HTTP callers", a.tokenCreateCommand(), &cobra.Command{
		Use:   "list",
		Short: "List the tokens",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return perform(cmd.Context(), a, tools.ListTokens, struct{}{}, view[tools.Tokens]{Text: drawTokens})
		},
	}, &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token, at once, in running servers too",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return perform(cmd.Context(), a, tools.RevokeToken, tools.TokenInput{Name: args[0]},
				view[tools.TokenInput]{Text: func(p *page, t tools.TokenInput) { p.Line("The token %s is revoked.", t.Name) }})
		},
	})
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var name, role string
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a token, and print it this once",
		Long: `Make a token, and print it this once. A reader can use the tools that only read; an
analyst can also run sandboxed work, upload and patch; a responder can also assess and contain.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if name != "" {
				return arity(0, 0)(cmd, args)
			}
			return arity(1, 1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			in := tools.TokenInput{Name: append(args, name)[0], Role: policy.Role(role)}
			return perform(cmd.Context(), a, tools.CreateToken, in, view[tools.NewToken]{Text: func(p *page, t tools.NewToken) {
				(&page{w: a.stderr}).Line("The token of %s (%s) is shown only now:", t.Name, t.Role)
				p.Line("%s", t.Token)
			}})
		},
	}
	cmd.Flags().StringVar(&role, "role", string(policy.Reader), "its `ROLE`: reader, analyst or responder")
	cmd.Flags().StringVar(&name, "name", "", "its `NAME`, instead of the argument")
	return cmd
}

func drawTokens(p *page, list tools.Tokens) {
	rows := [][]string{{"NAME", "ROLE", "CREATED", "REVOKED"}}
	for _, t := range list.Tokens {
		revoked := ""
		if !t.Revoked.IsZero() {
			revoked = t.Revoked.Format(time.RFC3339)
		}
		rows = append(rows, []string{t.Name, string(t.Role), t.Created.Format(time.RFC3339), revoked})
	}
	p.Table("", rows)
}
