package tools

import (
	"context"
	"io"

	"glovebox/engines/diagnose"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/sandbox"
)

// DiagnosticInput is what [RunDiagnostic] takes.
type DiagnosticInput struct {
	ToolName   string   `json:"tool_name" enum:"strings,readelf,objdump,r2,radare2,jadx,cfr,yara,file,baksmali,procyon" help:"The tool to run. mcp://state/tool-index says which are there."`
	TargetFile string   `json:"target_file" help:"The file to examine: a path or a ref."`
	Args       []string `json:"args,omitempty" help:"The tool's options, without the file: [\"-h\", \"-S\"]. r2 takes analysis and printing commands: [\"-c\", \"aa; pdf @ main\"]. yara takes the paths of rule files. A refusal lists what is allowed."`
}

// Diagnostic is what [RunDiagnostic] returns.
type Diagnostic struct {
	Command  []string `json:"command"`
	ExitCode int      `json:"exit_code"`
	TimedOut bool     `json:"timed_out"`
	Stderr   string   `json:"stderr"`
	Stdout   string   `json:"stdout"`
}

// RunDiagnostic runs one tool on one sample.
var RunDiagnostic = &call.Tool[DiagnosticInput, Diagnostic]{
	Name:  "mcp_run_diagnostic_tool",
	Title: "Run a diagnostic tool",
	Description: "Run strings, readelf, objdump, file, yara, radare2 or a Java or Android decompiler on a file, in a single-use " +
		"container with no network. The file is read, never executed. Use it after triage, to look closer.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly, Role: policy.Analyst},
	Untrusted: true,
	Run:       runDiagnostic,
}

func runDiagnostic(ctx context.Context, c *call.Call, in DiagnosticInput) (Diagnostic, error) {
	command, err := diagnose.Parse(in.ToolName, in.Args)
	if err != nil {
		return Diagnostic{}, err
	}
	if command.Tool == "yara" {
		if command.Rules, err = yaraRules(c, command.RulePaths); err != nil {
			return Diagnostic{}, err
		}
	}
	sample, err := c.OpenSample(ctx, in.TargetFile)
	if err != nil {
		return Diagnostic{}, err
	}
	defer sample.Close()
	size, err := sample.Seek(0, io.SeekEnd)
	if err != nil {
		return Diagnostic{}, err
	}
	box, err := c.Sandboxes.Default(ctx)
	if err != nil {
		return Diagnostic{}, err
	}
	r, err := command.Run(ctx, box, sandbox.Input{Name: sample.Shown, Data: sample, Size: size}, c.Sandboxes.Limits())
	if err != nil {
		return Diagnostic{}, err
	}
	ranIn(c, r.Place)
	if !metLimit(c, command.Tool, "sandbox", r.Result) && r.ExitCode != 0 {
		c.Incomplete("tool_failed", "%s exited with %d, so its output may be partial; stderr says why", command.Tool, r.ExitCode)
	}
	return Diagnostic{Command: r.Argv, ExitCode: r.ExitCode, TimedOut: r.TimedOut, Stdout: string(r.Stdout), Stderr: string(r.Stderr)}, nil
}

// yaraRules reads the rules that the caller named, or else the operator's.
func yaraRules(c *call.Call, named []string) (*diagnose.Rules, error) {
	if len(named) > 0 && !c.Caller.Operator {
		return diagnose.ReadRuleFiles(c.OpenFile, named...)
	}
	if len(named) == 0 {
		for _, path := range c.Config.Sandbox.YaraRules {
			named = append(named, c.Config.Path(path))
		}
	}
	return diagnose.ReadRules(named...)
}
