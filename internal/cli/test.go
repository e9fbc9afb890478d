package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/engines/testrun"
	"glovebox/internal/tools"
)

func (a *app) testCommand() *cobra.Command {
	var in tools.TestInput
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test PATH",
		Short: "Run tests on a throwaway copy of the workspace, in a container with no network",
		Long: `Run pytest, unittest, go test, jest, node --test or cargo test, chosen from the path, on a
throwaway copy of the workspace, in a container with no network. Exits 1 unless they pass.`,
		Example: "  glovebox test .\n  glovebox test tests/test_login.py::test_lockout",
		Args:    arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.TestPath = args[0]
			return perform(cmd.Context(), a, tools.ExecuteTest, in, view[tools.TestRun]{Text: func(p *page, r tools.TestRun) { drawTestRun(p, r, verbose) }})
		},
	}
	f := cmd.Flags()
	f.Var(&in.Timeout, "timeout", "stop the tests after this long (default: the operator's setting, or 5m)")
	f.StringVar(&in.SandboxType, "sandbox-type", "", "ask for this `BACKEND` as an agent would; one weaker than --sandbox is not used")
	f.BoolVarP(&verbose, "verbose", "v", false, "show all that the runner printed")
	return cmd
}

func drawTestRun(p *page, r tools.TestRun, verbose bool) {
	if verbose || !r.Passed && (len(r.Failures) == 0 || r.Outcome == testrun.TimedOut) {
		p.Block(r.Stdout)
		p.Block(r.Stderr)
	}
	for _, f := range r.Failures {
		place := f.Path
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		p.Line("%s", strings.TrimPrefix(place+": "+f.Test, ": "))
		p.Block("    " + strings.ReplaceAll(f.Message, "\n", "\n    ") + "\n\n")
	}
	verdict := strings.ToUpper(strings.ReplaceAll(string(r.Outcome), "_", " "))
	if r.Runner == "" {
		p.Line("%s", verdict)
		return
	}
	p.Line("%s  %s: %d passed, %d failed, %d skipped", verdict, r.Runner, r.Tests.Passed, r.Tests.Failed, r.Tests.Skipped)
}
