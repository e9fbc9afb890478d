package cli

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "watch",
		Short: "Triage each file that arrives in the drop folders",
		Long:  "Triage each file that arrives in the folders of [watch], until stopped. A server does this too.",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEnv(cmd.Context(), func(env *call.Env) error {
				if len(env.Config.Watch.Folders) == 0 {
					return hint.Wrap(errors.New("there is no folder to watch"), "set folders in [watch] of the operator's file")
				}
				return tools.WatchFolders(cmd.Context(), env)
			})
		},
	}
}

// watchFolders is a server's side job, whose failure does not end the server.
func watchFolders(ctx context.Context, env *call.Env) {
	if len(env.Config.Watch.Folders) == 0 {
		return
	}
	if err := tools.WatchFolders(ctx, env); err != nil {
		slog.Error("the drop folders are not being watched", "error", err)
	}
}
