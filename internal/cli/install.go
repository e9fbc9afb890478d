package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/install"
)

func (a *app) installCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "install " + strings.Join(install.Names(), "|"),
		Short: "Print or write an MCP client's configuration",
		Long: `Print the entry that makes an MCP client start Glovebox, or with --write add it to
the client's file. The entry pins the workspace: --workspace, else the current directory.`,
		Args:      arity(1, 1),
		ValidArgs: install.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, homeErr := os.UserHomeDir()
			configDir, configErr := os.UserConfigDir()
			if err := errors.Join(homeErr, configErr); err != nil {
				return hint.Wrap(err, "set HOME")
			}
			client, err := install.Find(args[0], home, configDir)
			if err != nil {
				return err
			}
			env, err := a.open(cmd.Context(), call.Options{ForAgents: true})
			if err != nil {
				return err
			}
			defer env.Close()
			return a.install(env, client, write)
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "add the entry to the client's file, keeping a backup")
	return cmd
}

// install prints only the configuration on stdout, so that it can be piped.
func (a *app) install(env *call.Env, client install.Client, write bool) error {
	server, err := a.serverEntry(env)
	if err != nil {
		return err
	}
	notes := &page{w: a.stderr}
	if write {
		backup, err := client.Write(server)
		if err != nil {
			return err
		}
		notes.Line("Glovebox is in %s. Restart the client to load it.", client.File)
		if backup != "" {
			notes.Line("The file as it was is in %s.", backup)
		}
	} else {
		snippet, err := client.Snippet(server)
		if err != nil {
			return err
		}
		if _, err := a.stdout.Write(snippet); err != nil {
			return err
		}
		notes.Line("Add this to %s, or run again with --write.", client.File)
	}
	notes.Line("Put samples in %s: the agent reads only there and in evidence_roots.", env.Workspace.Dir())
	return nil
}

// serverEntry spells out every place, because a client starts its servers in a folder
// and an environment of its own choosing.
func (a *app) serverEntry(env *call.Env) (install.Server, error) {
	self, err := os.Executable()
	if err != nil {
		return install.Server{}, err
	}
	if strings.HasPrefix(filepath.Base(filepath.Dir(filepath.Dir(filepath.Dir(self)))), "go-build") {
		return install.Server{}, hint.Wrap(errors.New("this is a temporary binary from `go run`"),
			"build one that stays, with `make build`, and run bin/glovebox install")
	}
	args := []string{"serve", "--workspace", env.Workspace.Dir(), "--state-dir", env.Config.StateDir}
	if env.Config.File != "" {
		args = append(args, "--config", env.Config.File)
	}
	if a.flags.Sandbox != "" {
		args = append(args, "--sandbox", env.Config.Sandbox.Backend)
	}
	return install.Server{Type: "stdio", Command: self, Args: args}, nil
}
