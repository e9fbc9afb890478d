package tools

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// sandboxedCommands change nothing, since they run on a copy, but a reader may run nothing.
var sandboxedCommands = policy.Traits{Sets: []string{policy.Workspace}, Effect: policy.ReadOnly, Role: policy.Analyst}

// CommandInput is a line of shell.
type CommandInput struct {
	Command string `json:"command" help:"A line for /bin/sh."`
	Timeout int    `json:"timeout_seconds,omitempty" min:"1" max:"86400" help:"The default is that of test runs, 5 minutes."`
}

// CommandRun is how a command ended.
type CommandRun struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	TimedOut bool   `json:"timed_out"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
}

// RunCommand runs a command on a copy of the workspace.
var RunCommand = &call.Tool[CommandInput, CommandRun]{
	Name: "run_command", Title: "Run a command in the sandbox", Traits: sandboxedCommands, Untrusted: true,
	Description: "Runs a shell command in a container with no network, on a throwaway copy of the workspace without .git. Nothing that it writes is kept.",
	Run: func(ctx context.Context, c *call.Call, in CommandInput) (CommandRun, error) {
		return runCommand(ctx, c, in, nil)
	},
}

func runCommand(ctx context.Context, c *call.Call, in CommandInput, overlay map[string][]byte) (CommandRun, error) {
	if strings.TrimSpace(in.Command) == "" {
		return CommandRun{}, hint.Wrap(errors.New("the command is empty"), "give a line of shell")
	}
	req, err := copyRequest(c, c.Workspace.Dir(), config.Duration(time.Duration(in.Timeout)*time.Second), overlay)
	if err != nil {
		return CommandRun{}, err
	}
	defer req.Workspace.Close()
	req.Hidden = func(real string) bool { return errors.Is(c.Workspace.CheckBrowse(real), workspace.ErrProtected) }
	box, err := c.Sandboxes.Default(ctx)
	if err != nil {
		return CommandRun{}, err
	}
	r, err := c.Sandboxes.Tests(box).Shell(ctx, req, in.Command)
	if err != nil {
		return CommandRun{}, err
	}
	if explainRun(c, ".", r); r.Job.ExitCode != 0 {
		c.Negative()
	}
	return CommandRun{in.Command, r.Job.ExitCode, r.Job.TimedOut, string(r.Job.Stdout), string(r.Job.Stderr)}, nil
}

// Verified is the outcome of the commands that judge a fix.
type Verified struct {
	Passed   bool         `json:"passed"`
	Commands []CommandRun `json:"commands"`
}

// FixVerify runs the project's checks.
var FixVerify = &call.Tool[struct{}, Verified]{
	Name: "fix_verify", Title: "Run the project's checks in the sandbox", Traits: sandboxedCommands, Untrusted: true,
	Description: "Runs each of the project's verify_commands in the sandbox, on a fresh copy of the workspace, until one fails.",
	Run: func(ctx context.Context, c *call.Call, _ struct{}) (Verified, error) {
		return verify(ctx, c, "", nil)
	},
}

// ShadowInput is candidate files.
type ShadowInput struct {
	Files   map[string]string `json:"files" help:"Each candidate's whole content, by its path in the workspace."`
	Command string            `json:"test_cmd,omitempty" help:"A line of shell. By default, the project's verify_commands."`
}

// FixShadow tries candidate files without writing them.
var FixShadow = &call.Tool[ShadowInput, Verified]{
	Name: "fix_shadow", Title: "Try candidate files in the sandbox", Traits: sandboxedCommands, Untrusted: true,
	Description: "Runs a command, or the project's verify_commands, on a copy of the workspace with candidate files laid over it. The workspace does not change.",
	Run: func(ctx context.Context, c *call.Call, in ShadowInput) (Verified, error) {
		overlay := map[string][]byte{}
		for _, path := range slices.Sorted(maps.Keys(in.Files)) {
			t, err := c.Workspace.Target(path)
			if err != nil {
				return Verified{}, err
			}
			overlay[t.Path] = append([]byte{}, in.Files[path]...)
			t.Close()
		}
		return verify(ctx, c, in.Command, overlay)
	},
}

func verify(ctx context.Context, c *call.Call, command string, overlay map[string][]byte) (out Verified, err error) {
	commands := []string{command}
	if command == "" {
		commands = c.Settings().VerifyCommands
	}
	if cmp.Or(commands...) == "" {
		return out, hint.Wrap(errors.New("the project has no verify_commands"), "have a person add them to .glovebox.toml, or pass a command to run_command or fix_shadow")
	}
	for _, line := range commands {
		run, err := runCommand(ctx, c, CommandInput{Command: line}, overlay)
		if out.Commands = append(out.Commands, run); err != nil || run.ExitCode != 0 || run.TimedOut {
			return out, err
		}
	}
	out.Passed = true
	return out, nil
}
