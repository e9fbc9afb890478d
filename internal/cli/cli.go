// Package cli is the command-line front door: it parses flags, calls a tool and renders
// the result. It knows nothing of how any work is done.
//
// A command is one file with a constructor, listed in [app.commands]. Most bodies are one
// call to [perform] with a function that draws the text view.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"os/user"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
	"glovebox/internal/version"
)

// Exit codes.
const (
	exitNegative   = 1 // a finding at or above --fail-on, a failed test, a rejected patch
	exitError      = 2
	exitIncomplete = 3 // under --strict
)

// exitCode ends a command that has already said all it has to say.
type exitCode int

func (e exitCode) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// app is one run of the program: its streams and its global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	flags     config.Flags
	workspace string
	caseName  string
	format    string
	strict    bool
	risks     []string // --accept-risk, on the commands that have it
}

// Main runs the command line in os.Args and returns the exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	cmd, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	next := hint.From(err)
	if next == "" {
		next = fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	}
	fmt.Fprintf(a.stderr, "glovebox: %s\nhint: %s\n", escape.Line(err.Error()), escape.Line(next))
	return exitError
}

// commands lists every command, by the group that help shows it in.
func (a *app) commands() []group {
	return []group{
		{"Examine", []*cobra.Command{
			a.triageCommand(),
			a.runCommand(),
			a.detonateCommand(),
			a.testCommand(),
			a.watchCommand(),
		}},
		{"Assess", []*cobra.Command{
			a.assessCommand(),
			a.huntCommand(),
		}},
		{"Contain", []*cobra.Command{
			a.collectCommand(),
			a.quarantineCommand(),
			a.vaultCommand(),
			a.killCommand(),
			a.disableCommand(),
			a.containCommand(),
			a.firewallCommand(),
			a.approvalsCommand(),
		}},
		{"Code", []*cobra.Command{
			a.scanCommand(),
			a.guideCommand(),
			a.searchCommand(),
			a.auditCommand(),
			a.dbCommand(),
			a.patchCommand(),
		}},
		{"Agents", []*cobra.Command{
			a.serveCommand(),
			a.toolsCommand(),
			a.callCommand(),
			a.tokenCommand(),
			a.verifyCommand(),
		}},
		{"Records", []*cobra.Command{
			a.caseCommand(),
			a.logCommand(),
		}},
		{"Set-up", []*cobra.Command{
			a.doctorCommand(),
			a.imageCommand(),
			a.installCommand(),
			a.versionCommand(),
		}},
	}
}

type group struct {
	title    string
	commands []*cobra.Command
}

func (a *app) root() *cobra.Command {
	root := parent("glovebox", "Examine suspicious files and hosts, contain what you find, and fix the code behind it")
	root.Version = version.Number
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	f := root.PersistentFlags()
	f.StringVar(&a.workspace, "workspace", "", "the `DIR` that agents work in (default: the current directory)")
	f.StringVar(&a.flags.File, "config", "", "the operator's configuration `FILE`")
	f.StringVar(&a.flags.StateDir, "state-dir", "", "the `DIR` that holds the database and the vault")
	f.StringVar(&a.flags.Sandbox, "sandbox", "", "the sandbox `BACKEND`: auto, docker, containerd or builtin")
	f.StringVar(&a.caseName, "case", "", "file the call under the case `NAME`")
	f.StringVar(&a.format, "format", "text", "the output `FORMAT`: text, json, or another that the command names")
	f.BoolVar(&a.strict, "strict", false, "exit 3 when the result is incomplete")

	for _, g := range a.commands() {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		for _, cmd := range g.commands {
			cmd.GroupID = g.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(manualCommand())
	return root
}

// parent returns a command that only holds others. A mistyped child is an error.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ArbitraryArgs}
	cmd.AddCommand(children...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, child := range cmd.Commands() {
			names = append(names, child.Name())
		}
		return hint.Wrap(fmt.Errorf("unknown command %q", args[0]),
			fmt.Sprintf("did you mean `%s %s`?", cmd.CommandPath(), hint.Nearest(args[0], names)))
	}
	return cmd
}

// arity checks the number of positional arguments; most is -1 for no limit. Unlike
// cobra's checks, its error shows what the arguments are.
func arity(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return hint.Wrap(errors.New("an argument is missing"), "usage: "+cmd.UseLine())
		case most >= 0 && len(args) > most:
			return hint.Wrap(fmt.Errorf("unexpected argument %q", args[most]), "usage: "+cmd.UseLine())
		}
		return nil
	}
}

// open loads the configuration and opens the state and the workspace.
func (a *app) open(ctx context.Context, o call.Options) (*call.Env, error) {
	cfg, err := config.Load(a.flags, os.Getenv)
	if err != nil {
		return nil, err
	}
	if err := a.becomeOwner(cfg.StateDir); err != nil {
		return nil, err
	}
	return a.openWith(ctx, cfg, o)
}

func (a *app) openWith(ctx context.Context, cfg *config.Config, o call.Options) (*call.Env, error) {
	o.Workspace, o.RefSources = a.workspace, tools.RefSources
	return call.Open(ctx, cfg, o)
}

// operator is the request of the person at the keyboard.
func (a *app) operator() call.Request {
	return call.Request{Caller: call.Caller{Name: "cli:" + userName(), Owner: "local", Operator: true}, Case: a.caseName, AcceptedRisks: a.risks}
}

// agent is the request of a program that this user started, through the named door.
func (a *app) agent(door string) call.Request {
	return call.Request{Caller: call.Caller{Name: door + ":" + userName(), Owner: "local"}, Case: a.caseName}
}

func userName() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if by := os.Getenv("SUDO_USER"); by != "" && os.Getuid() == 0 {
		name += " (sudo by " + escape.Line(by) + ")"
	}
	return name
}
