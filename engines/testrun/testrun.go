// Package testrun runs a project's tests in a sandbox, on a throwaway copy of the workspace.
//
// Start at [Engine.Run]. It knows pytest, unittest, go test, jest, node --test and cargo test.
package testrun

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/project"
	"glovebox/engines/testrun/internal/report"
	"glovebox/engines/testrun/internal/snapshot"
	"glovebox/engines/testrun/internal/toolchain"
	"glovebox/sandbox"
)

// Engine holds the operator's choices. Nothing in it comes from a workspace.
type Engine struct {
	Runner   sandbox.Runner
	Environ  []string // where toolchains are looked for; no run sees it
	Image    string   // to run in, instead of with this machine's toolchains
	Mounts   []string // further folders to show, read-only
	CacheDir string
}

// Request is one run.
type Request struct {
	Workspace *os.Root
	Dir       string // the workspace's real path
	// Path is a test file or a folder, relative to the workspace. "::name" after it chooses tests by name.
	Path string
	// Overlay replaces or adds files in the copy, by their paths in the workspace.
	Overlay  map[string][]byte
	Hidden   func(real string) bool // what to leave out of the copy; may be nil
	Limits   sandbox.Limits
	Progress func(string) // may be nil
}

// Outcome is what a run comes to.
type Outcome string

// The outcomes. Only the first two say anything about the code under test.
const (
	Passed            Outcome = "passed"
	Failed            Outcome = "failed"
	BuildFailed       Outcome = "build_failed" // the tests did not compile or import
	MissingDependency Outcome = "missing_dependency"
	NoTests           Outcome = "no_tests"
	TimedOut          Outcome = "timed_out"
	OutOfMemory       Outcome = "out_of_memory"
	Aborted           Outcome = "aborted" // the runner ended without a verdict
)

// Result is how a run went. Its text is the tested code's own.
type Result struct {
	Outcome  Outcome
	Runner   string
	Argv     []string
	Counts   Counts
	Failures []Failure
	Missing  string   // the runner's words about a missing dependency
	Skipped  []string // files that the copy lacks, each with the reason
	Others   []string // further suites under the path, which were not run
	Notes    []string // how the run differed from the usual
	Job      sandbox.Result
}

// Counts are numbers of tests.
type Counts struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Failure is a test that failed, or code that did not load. Path is relative to the workspace.
type Failure struct {
	Test    string `json:"test"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Run runs the tests at a path. Tests that fail, or cannot start, are a Result.
func (e *Engine) Run(ctx context.Context, req Request) (Result, error) {
	r, err := newRun(req)
	if err != nil {
		return Result{}, err
	}
	if r.suite.Runner == "" {
		return Result{Outcome: NoTests}, nil
	}
	if slices.Contains([]project.Runner{project.Vitest, project.Mocha}, r.suite.Runner) {
		return Result{}, advice.Errorf("write the test with node:test, which needs no runner", "this project's tests use %s; Glovebox runs jest and node --test", r.suite.Runner)
	}
	if r.image, r.tools, err = e.place(ctx, r.suite.Language, req.Dir); err != nil {
		return Result{}, err
	}
	if err := r.takeCopy(); err != nil {
		return Result{}, err
	}
	var cmd command
	var out report.Output
	// A later command stands in when the program of an earlier one is not there.
	for _, cmd = range e.commands(ctx, r) {
		if r.result.Job, out, err = e.execute(ctx, r, cmd); !errors.Is(err, sandbox.ErrNoProgram) {
			break
		}
	}
	r.result.Runner, r.result.Argv, r.result.Skipped = string(r.suite.Runner), cmd.argv, r.copy.Skipped
	if errors.Is(err, sandbox.ErrNoProgram) {
		r.result.Outcome, r.result.Missing, r.result.Job.ExitCode = MissingDependency, path.Base(cmd.argv[0])+" is not installed", 127
		return r.result, nil
	}
	if err != nil {
		return Result{}, err
	}
	if cmd.note != "" {
		r.result.Notes = append(r.result.Notes, cmd.note)
	}
	r.result.judge(cmd.read(out))
	return r.result, nil
}

// run is a request as it is being worked out.
type run struct {
	Request
	fsys   fs.FS
	tree   string // where the copy stands
	target string
	isFile bool
	only   string // chooses tests by name
	suite  project.Suite

	image  string
	tools  toolchain.Toolchain
	copy   *snapshot.Snapshot
	result Result
}

func newRun(req Request) (*run, error) {
	r := &run{Request: req, fsys: snapshot.View(req.Workspace.FS(), req.Overlay), tree: req.Dir}
	r.setDefaults()
	r.target, r.only, _ = strings.Cut(req.Path, "::")
	r.target = path.Clean(r.target)
	info, err := fs.Stat(r.fsys, r.target)
	if err != nil {
		return nil, advice.Errorf("name a test file or a folder in the workspace", "find the tests: %w", err)
	}
	if r.isFile = !info.IsDir(); r.isFile {
		if err := checkSource(r.fsys, r.target, info); err != nil {
			return nil, err
		}
		r.suite = project.SuiteOf(r.fsys, r.target)
	} else if suites := project.Suites(r.fsys, r.target); len(suites) > 0 {
		r.suite = suites[0]
		for _, other := range suites[1:] {
			r.result.Others = append(r.result.Others, string(other.Runner)+" in "+path.Dir(other.Files[0]))
		}
	}
	return r, nil
}

func (r *run) takeCopy() (err error) {
	r.copy, err = snapshot.Take(r.Workspace, snapshot.Options{Dir: r.Dir, Language: r.suite.Language, Hidden: r.Hidden, Room: r.Limits.Scratch, Overlay: r.Overlay})
	return err
}

func (r *run) setDefaults() {
	// At its own path, the copy is what a package installed for editing points to.
	if !sandbox.TreeFits(r.tree) {
		r.tree = "/work"
	}
	if r.Hidden == nil {
		r.Hidden = func(string) bool { return false }
	}
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	if r.Limits.Scratch == 0 {
		r.Limits.Scratch = 2 << 30
	}
	r.Limits.Processes, r.Limits.Output, r.Limits.Collected = 1024, 32<<20, 32<<20
}

// checkSource keeps a sample from being run by calling it a test.
func checkSource(fsys fs.FS, name string, info fs.FileInfo) error {
	switch head := project.Head(fsys, name); {
	case !info.Mode().IsRegular():
		return advice.Errorf("name a test file or a folder", "%q is not a regular file", name)
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff"):
		return advice.Errorf("save it as UTF-8, which is what the test runners read", "%q is in UTF-16", name)
	case strings.ContainsRune(head, 0):
		return advice.Errorf("examine it with triage or a diagnostic tool, which do not run it", "%q is a binary, and a binary is never run as a test", name)
	case project.LanguageOf(name) == "":
		return advice.Errorf("name a Python, Go, JavaScript, TypeScript or Rust test, or a folder of them", "%q is no test that Glovebox can run", name)
	}
	return nil
}

// Root returns the folder that a run of this real path should copy when no workspace
// says: the nearest repository, or else project, or else the path's own folder.
func Root(real string, fit func(dir string) bool) string {
	dir := real
	if info, err := os.Stat(real); err != nil || !info.IsDir() {
		dir = path.Dir(real)
	}
	nearest := ""
	for above := dir; above != "/" && fit(above); above = path.Dir(above) {
		if _, err := os.Lstat(path.Join(above, ".git")); err == nil {
			return above
		}
		if nearest == "" && project.IsRoot(os.DirFS(above), ".") {
			nearest = above
		}
	}
	if nearest != "" {
		return nearest
	}
	return dir
}
