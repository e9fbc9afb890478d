package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/policy"
	"glovebox/internal/server"
)

func (a *app) serveCommand() *cobra.Command {
	var p policy.Policy
	patience := config.Duration(45 * time.Second)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on standard input and output",
		Long: `Serve MCP on standard input and output. An MCP client starts this command;
"glovebox install" writes the client's configuration.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), p, time.Duration(patience)) },
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output")
	cmd.Flags().Var(&patience, "job-after", "answer a call that is still at work after this long with a job's id; 0 never does")
	a.policyFlags(cmd, &p)
	return cmd
}

// policyFlags are shared by the commands that stand in for an agent.
func (a *app) policyFlags(cmd *cobra.Command, p *policy.Policy) {
	f := cmd.Flags()
	f.StringSliceVar(&p.Toolsets, "toolsets", nil, "offer only these `SETS`: respond, code (default: both)")
	f.BoolVar(&p.ReadOnly, "read-only", false, "offer no tool that changes anything")
	f.BoolVar(&p.NoNetwork, "no-network", false, "offer no tool that reaches another machine")
	f.StringVar(&a.flags.Containment, "containment", "", "the `RULE` for an agent's request to contain: approve (default), allow or deny")
}

func (a *app) serve(ctx context.Context, p policy.Policy, patience time.Duration) error {
	protocol, err := server.TakeStdout()
	if err != nil {
		return err
	}
	env, err := a.open(ctx, call.Options{ForAgents: true, Policy: p})
	if err != nil {
		return err
	}
	defer env.Close()

	project := env.Project()
	slog.SetDefault(slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: logLevel(project.LogLevel)})))
	for _, message := range append(project.Warnings, env.Config.Warnings...) {
		slog.Warn(message)
	}
	a.announceInbox(env)
	env.Sandboxes.Serve(ctx)
	slog.Info("serving MCP on stdio", "workspace", env.Workspace.Dir(), "state", env.Config.StateDir)

	base := a.agent("mcp")
	base.Patience = patience
	s, err := server.New(env, base)
	if err != nil {
		return err
	}
	return s.ServeStdio(ctx, a.stdin, protocol)
}

func (a *app) announceInbox(env *call.Env) {
	if env.InInbox {
		(&page{w: a.stderr}).Line("glovebox: the current directory is no fit workspace, so the workspace is %s; put samples there, or pass --workspace",
			env.Workspace.Dir())
	}
}

func logLevel(name string) slog.Level {
	switch name {
	case "DEBUG":
		return slog.LevelDebug
	case "INFO":
		return slog.LevelInfo
	case "WARNING", "WARN":
		return slog.LevelWarn
	}
	return slog.LevelError
}
