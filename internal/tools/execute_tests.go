package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"glovebox/engines/testrun"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
	"glovebox/sandbox"
)

// TestInput is what [ExecuteTest] takes.
type TestInput struct {
	TestPath    string          `json:"test_path" help:"A test file or a folder in the workspace. Add ::name to run only the tests of that name."`
	SandboxType string          `json:"sandbox_type,omitempty" enum:"docker,containerd,subprocess,builtin,auto" help:"The back end; subprocess is the builtin one. One weaker than the operator's is not used."`
	Timeout     config.Duration `json:"timeout,omitzero" help:"How long the tests may take: seconds, or such as 10m. The default is 5 minutes."`
}

// TestRun is what [ExecuteTest] returns.
type TestRun struct {
	Passed   bool              `json:"passed"`
	Outcome  testrun.Outcome   `json:"outcome" enum:"passed,failed,build_failed,missing_dependency,no_tests,timed_out,out_of_memory,aborted" help:"Only passed and failed are verdicts on the code."`
	Runner   string            `json:"runner"`
	ExitCode int               `json:"exit_code"`
	TimedOut bool              `json:"timed_out"`
	Tests    testrun.Counts    `json:"tests"`
	Failures []testrun.Failure `json:"failures"`
	Command  []string          `json:"command"`
	Stdout   string            `json:"stdout"`
	Stderr   string            `json:"stderr"`
}

// ExecuteTest runs tests on a copy of the workspace.
var ExecuteTest = &call.Tool[TestInput, TestRun]{
	Name:  "mcp_execute_sandbox_test",
	Title: "Run tests in a sandbox",
	Description: "Run pytest, unittest, go test, jest, node --test or cargo test, chosen from the path, on a throwaway copy of the " +
		"workspace in a container with no network. The workspace cannot change. Dependencies must be installed already.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly, Role: policy.Analyst},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in TestInput) (TestRun, error) {
		return runTests(ctx, c, in, nil)
	},
}

// runTests runs them on a copy in which the overlay's files, named by their real paths, are replaced.
func runTests(ctx context.Context, c *call.Call, in TestInput, overlay map[string][]byte) (TestRun, error) {
	req, err := testRequest(c, in, overlay)
	if err != nil {
		return TestRun{}, err
	}
	defer req.Workspace.Close()
	box, err := sandboxOfType(ctx, c, in.SandboxType)
	if err != nil {
		return TestRun{}, err
	}
	r, err := c.Sandboxes.Tests(box).Run(ctx, req)
	if err != nil {
		return TestRun{}, err
	}
	explainRun(c, in.TestPath, r)
	if r.Outcome != testrun.Passed {
		c.Negative()
	}
	return TestRun{
		Passed: r.Outcome == testrun.Passed, Outcome: r.Outcome, Runner: r.Runner, ExitCode: r.Job.ExitCode, TimedOut: r.Job.TimedOut,
		Tests: r.Counts, Failures: r.Failures, Command: r.Argv, Stdout: string(r.Job.Stdout), Stderr: string(r.Job.Stderr),
	}, nil
}

func sandboxOfType(ctx context.Context, c *call.Call, asked string) (*sandbox.Sandbox, error) {
	backend := strings.NewReplacer("subprocess", sandbox.Builtin, sandbox.Auto, "").Replace(asked)
	box, err := c.Sandboxes.AtLeast(ctx, backend)
	if err != nil {
		return nil, err
	}
	if used, _ := box.Backend(); backend != "" && used != backend {
		c.Warn("sandbox_type", "%s is weaker than the configured sandbox, so %s was used; only the operator can choose a weaker one", asked, used)
	}
	return box, nil
}

func testRequest(c *call.Call, in TestInput, overlay map[string][]byte) (req testrun.Request, err error) {
	name, only, chosen := strings.Cut(in.TestPath, "::")
	real := c.Abs(name)
	if overlay[real] == nil {
		if real, err = realPathOf(c, name); err != nil {
			return req, err
		}
	}
	dir := projectOf(c, real)
	if !workspace.Under(dir, real) {
		return req, hint.Errorf("name a test in the workspace; evidence is never run", "%q is %w", name, workspace.ErrOutside)
	}
	if req, err = copyRequest(c, dir, in.Timeout, overlay); err != nil {
		return req, err
	}
	if req.Path = filepath.Join(".", strings.TrimPrefix(real, dir)); chosen {
		req.Path += "::" + only
	}
	return req, nil
}

// projectOf returns the workspace or, for the operator's path elsewhere, the project around it.
func projectOf(c *call.Call, real string) string {
	home, _ := os.UserHomeDir() // with no home there is none to avoid
	fit := func(dir string) bool { return !workspace.Unfit(dir, home) }
	if dir := c.Workspace.Dir(); !c.Caller.Operator || workspace.Under(dir, real) && fit(dir) {
		return dir
	}
	return testrun.Root(real, fit)
}

// copyRequest asks for a throwaway copy of dir. The caller closes its Workspace.
func copyRequest(c *call.Call, dir string, timeout config.Duration, overlay map[string][]byte) (req testrun.Request, err error) {
	limits := c.Config.Sandbox.Tests
	if timeout > limits.MaxTimeout {
		return req, hint.Errorf("ask for less, or have the operator raise max_timeout in [sandbox.tests]", "the timeout %v is past the limit of %v", timeout, limits.MaxTimeout)
	}
	req = testrun.Request{Dir: dir, Overlay: map[string][]byte{}, Hidden: c.Workspace.IsProtected,
		Progress: func(message string) { c.Progress(call.Progress{Message: message}) },
		Limits: sandbox.Limits{Time: time.Duration(cmp.Or(timeout, limits.Timeout)),
			Memory: limits.MemoryMB << 20, Scratch: limits.ScratchMB << 20, CPUs: c.Config.Sandbox.CPUs}}
	for real, content := range overlay {
		if !workspace.Under(dir, real) {
			return req, hint.Errorf("name tests of the same project", "%q lies outside %q, so a run there would not see it", real, dir)
		}
		req.Overlay[filepath.Join(".", strings.TrimPrefix(real, dir))] = content
	}
	req.Workspace, err = c.OpenDir(dir)
	return req, err
}

// realPathOf resolves the name of a file or folder that the caller may read.
func realPathOf(c *call.Call, name string) (string, error) {
	f, err := c.OpenFile(name)
	if err == nil {
		defer f.Close()
		return workspace.PathOf(f), nil
	}
	if !errors.Is(err, workspace.ErrIsDir) {
		return "", err
	}
	dir, err := c.OpenDir(name)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	return workspace.DirPath(dir)
}

// explainRun warns of whatever kept a run from being a verdict on all the tests.
func explainRun(c *call.Call, path string, r testrun.Result) {
	if r.Job.Place.Backend != "" {
		ranIn(c, r.Job.Place)
	}
	switch {
	case metLimit(c, "the test run", "sandbox.tests", r.Job):
	case r.Missing != "":
		c.Incomplete("missing_dependency", "a dependency is missing (%s); the sandbox has no network, so install it in the project or for its toolchain, and run again", r.Missing)
	case r.Outcome == testrun.NoTests:
		c.Incomplete("no_tests", "no tests ran for %q (%d skipped); check the path, and that files and tests are named as the runner expects", path, r.Counts.Skipped)
	case r.Outcome == testrun.BuildFailed:
		c.Incomplete("build_failed", "some tests did not compile or import; the failures say where")
	case r.Outcome == testrun.Aborted:
		c.Incomplete("aborted", "%s exited with %d and named no failing test; its output may say why", r.Runner, r.Job.ExitCode)
	}
	if len(r.Others) > 0 {
		c.Incomplete("other_suites", "only one suite runs at a time; name these by their own paths: %s", firstFew(r.Others))
	}
	if len(r.Skipped) > 0 {
		c.Warn("files_not_copied", "the tests ran without these files: %s", firstFew(r.Skipped))
	}
	for _, note := range r.Notes {
		c.Warn("test_environment", "%s", note)
	}
}

func firstFew(items []string) string {
	const few = 10
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}
