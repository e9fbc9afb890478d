package cli

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/policy"
	"glovebox/internal/server"
)

func (a *app) serveCommand() *cobra.Command {
	var p policy.Policy
	var web httpFlags
	patience := config.Duration(45 * time.Second)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on standard input and output, or over HTTP",
		Long: `Serve MCP. An MCP client starts this command, and "glovebox install" writes the client's
configuration. With --http, a team calls it at /mcp, each with a token of their own.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if web.address == configured && len(args) > 0 { // --http takes its value after a space too
				web.address, args = args[0], args[1:]
			}
			return arity(0, 0)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serve(cmd.Context(), p, time.Duration(patience), &web)
		},
	}
	cmd.Flags().Bool("stdio", true, "use standard input and output")
	cmd.Flags().Var(&patience, "job-after", "answer a call that is still at work after this long with a job's id; 0 never does")
	web.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("stdio", "http")
	a.policyFlags(cmd, &p)
	return cmd
}

// policyFlags are shared by the commands that stand in for an agent.
func (a *app) policyFlags(cmd *cobra.Command, p *policy.Policy) {
	f := cmd.Flags()
	f.StringSliceVar(&p.Toolsets, "toolsets", nil, "offer only these `SETS`: respond, code, workspace (default: respond,code)")
	f.BoolVar(&p.ReadOnly, "read-only", false, "offer no tool that changes anything")
	f.BoolVar(&p.NoNetwork, "no-network", false, "offer no tool that reaches another machine")
	f.StringVar(&a.flags.Containment, "containment", "", "the `RULE` for an agent's request to contain: approve (default), allow or deny")
}

func (a *app) serve(ctx context.Context, p policy.Policy, patience time.Duration, web *httpFlags) error {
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
	if options := (&slog.HandlerOptions{Level: logLevel(project.LogLevel)}); web.address == "" {
		slog.SetDefault(slog.New(slog.NewTextHandler(a.stderr, options)))
	} else { // a workspace's file cannot silence the record of who called
		options.Level = min(options.Level.Level(), slog.LevelInfo)
		slog.SetDefault(slog.New(slog.NewJSONHandler(a.stderr, options)))
	}
	for _, message := range append(project.Warnings, env.Config.Warnings...) {
		slog.Warn(message)
	}
	env.Sandboxes.Serve(ctx)
	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stopWatching()
	watcher.Go(func() { watchFolders(watching, env) })

	base := a.agent("mcp")
	if base.Patience = patience; web.address != "" {
		return a.serveHTTP(ctx, env, base, web)
	}
	a.announceInbox(env)
	slog.Info("serving MCP on stdio", "workspace", env.Workspace.Dir(), "state", env.Config.StateDir)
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
