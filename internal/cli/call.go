package cli

import (
	"bytes"
	"context"
	"io"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/tools"
)

func (a *app) callCommand() *cobra.Command {
	var p policy.Policy
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON]",
		Short: "Call one tool exactly as an agent would",
		Long: `Call one tool exactly as an agent would: paths stay inside the workspace and the
evidence roots. The result is JSON. With "-" the arguments come from standard input.`,
		Example: `  glovebox call mcp_triage_binary '{"file_path": "sample.bin"}'`,
		Args:    arity(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var arguments []byte
			if len(args) == 2 {
				arguments = []byte(args[1])
			}
			if string(arguments) == "-" {
				if arguments, err = io.ReadAll(io.LimitReader(a.stdin, call.MaxArguments+1)); err != nil {
					return err
				}
			}
			return a.call(cmd.Context(), p, args[0], bytes.TrimPrefix(arguments, []byte("\ufeff")))
		},
	}
	a.policyFlags(cmd, &p)
	return cmd
}

func (a *app) call(ctx context.Context, p policy.Policy, name string, arguments []byte) error {
	if _, err := a.chooseFormat(); err != nil {
		return err
	}
	env, err := a.open(ctx, call.Options{ForAgents: true, Policy: p})
	if err != nil {
		return err
	}
	defer env.Close()

	req := a.agent("call")
	tool, err := tools.Find(name)
	if err != nil {
		return env.Refuse(ctx, req, name, arguments, err)
	}
	a.announceInbox(env)
	reply, err := env.Invoke(ctx, req, tool, arguments)
	if err != nil {
		return err
	}
	if err := a.printJSON(reply.JSON); err != nil {
		return err
	}
	return a.exitFor(reply)
}
