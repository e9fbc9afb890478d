package testrun

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"glovebox/engines/internal/project"
	"glovebox/engines/testrun/internal/report"
	"glovebox/sandbox"
)

const (
	goCache   = sandbox.TempDir + "/.go-build"
	seedMount = "/.go-seed"

	// The packages that a seed holds, with all that they import. The wide one takes about
	// twice as long to build, so it waits for a project that may need it.
	narrowSeed = "bufio context encoding/json log maps regexp slices testing/fstest"
	wideSeed   = narrowSeed + " archive/tar archive/zip database/sql embed encoding/csv encoding/xml html/template log/slog net/http/httptest os/exec os/user"
)

var (
	goModule   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`) })
	goTestFunc = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\d_]*)\(`) })
)

func (e *Engine) goTest(ctx context.Context, r *run) command {
	manifest := project.Head(r.fsys, path.Join(r.suite.Root, "go.mod"))
	cmd := goCommand(r, slices.Concat([]string{"-json", "-count=1", "-timeout=0"}, r.goSelection())...)
	var module string
	if m := goModule().FindStringSubmatch(manifest); m != nil {
		module = m[1]
	} else {
		cmd.env = append(cmd.env, "GO111MODULE=off")
	}
	cmd.read = func(o report.Output) report.Report { return report.GoTest(o, module) }

	seed, err := e.seed(ctx, r, r.seedPackages(manifest))
	if err != nil {
		cmd.note = "Go's build cache could not be prepared, so this run compiled the standard library: " + err.Error()
		return cmd
	}
	cmd.mounts = []sandbox.Mount{{Source: seed, Target: seedMount}}
	cmd.files = func(add func(sandbox.File) error) error { return errors.Join(quietGo(add), plant(seed, add)) }
	return cmd
}

func goCommand(r *run, args ...string) command {
	return command{
		argv:  append([]string{r.tools.Program, "test"}, args...),
		env:   []string{"GOCACHE=" + goCache, "GOPROXY=off", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false"},
		files: quietGo,
	}
}

// quietGo saves each run the process that telemetry starts.
func quietGo(add func(sandbox.File) error) error {
	return add(textFile(sandbox.TempDir+"/.config/go/telemetry/mode", "off"))
}

// goSelection runs a test file as its package, keeping to the file's own tests.
func (r *run) goSelection() []string {
	if !r.isFile {
		return append(r.option("-run"), r.fromRoot(r.target)+"/...")
	}
	only := r.option("-run")
	if only == nil && strings.HasSuffix(r.target, "_test.go") {
		var names []string
		for _, m := range goTestFunc().FindAllStringSubmatch(project.Head(r.fsys, r.target), -1) {
			names = append(names, m[1])
		}
		only = []string{"-run", "^(" + strings.Join(names, "|") + ")$"}
	}
	return append(only, r.fromRoot(path.Dir(r.target)))
}

// seedPackages is all that a workspace can choose about a seed: one of two lists.
func (r *run) seedPackages(manifest string) string {
	wide := strings.Contains(manifest, "require")
	_ = fs.WalkDir(r.fsys, r.suite.Root, func(name string, _ fs.DirEntry, _ error) error {
		if wide = wide || path.Ext(name) == ".go" && strings.Contains(project.Head(r.fsys, name), `"net/`); wide {
			return fs.SkipAll
		}
		return nil
	})
	if wide {
		return wideSeed
	}
	return narrowSeed
}

// seed returns a folder with the standard library as this toolchain compiles it.
//
// A job that has nothing of any workspace builds it, once. Runs see it read-only, and
// nothing that they write is kept, so none can poison the next.
func (e *Engine) seed(ctx context.Context, r *run, packages string) (string, error) {
	parent := filepath.Join(e.CacheDir, "go-build")
	dir := filepath.Join(parent, fmt.Sprintf("%.8x", sha256.Sum256([]byte(r.tools.Version+packages))))
	if os.Chtimes(dir, time.Time{}, time.Now()) == nil {
		return dir, nil
	}
	r.Progress("compiling Go's standard library, once for this toolchain")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	pruneSeeds(parent)
	draft, err := os.MkdirTemp(parent, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft) //nolint:errcheck // a leftover is pruned later
	job, err := e.Runner.Run(ctx, e.seedSpec(r, packages, draft))
	if err == nil && (job.ExitCode != 0 || job.Truncated) {
		err = fmt.Errorf("go exited with %d: %.300s", job.ExitCode, job.Stderr)
	}
	if err = errors.Join(err, os.Chmod(draft, 0o755)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, fs.ErrExist) { // another run was quicker
		return "", err
	}
	return dir, nil
}

func (e *Engine) seedSpec(r *run, packages, into string) sandbox.Spec {
	// Packages that came with Go 1.21 stand in a file that an older one passes over.
	source := "package seed\nimport \"testing\"\nfunc TestNothing(*testing.T) {}\n"
	var newer, always strings.Builder
	for name := range strings.FieldsSeq(packages) {
		to := &always
		if slices.Contains([]string{"maps", "slices", "log/slog"}, name) {
			to = &newer
		}
		fmt.Fprintf(to, "import _ %q\n", name)
	}
	spec := e.spec(r, goCommand(r, "."))
	spec.Limits.Time, spec.Limits.Collected = 15*time.Minute, 1<<30
	spec.Limits.Memory, spec.Limits.Scratch = max(spec.Limits.Memory, 2<<30), max(spec.Limits.Scratch, 1<<30)
	spec.Tree = &sandbox.Tree{Path: "/seed", Fill: func(add func(sandbox.File) error) error {
		return errors.Join(quietGo(add), add(textFile("go.mod", "module seed\n")), add(textFile("seed_test.go", source)),
			add(textFile("always.go", "package seed\n"+always.String())),
			add(textFile("newer.go", "//go:build go1.21\n\npackage seed\n"+newer.String())))
	}}
	// The cache's folders repeat the start of their files' names, so the seed can be flat.
	spec.Collect, spec.Receive = goCache, func(name string, data []byte) error {
		if !strings.HasSuffix(name, "-a") && !strings.HasSuffix(name, "-d") {
			return nil
		}
		file := filepath.Join(into, path.Base(name))
		return errors.Join(os.WriteFile(file, data, 0o644), os.Chmod(file, 0o644))
	}
	return spec
}

// plant fills a run's own cache: the small index files as copies, which Go may rewrite,
// and the compiled packages as links into the seed.
func plant(seed string, add func(sandbox.File) error) error {
	entries, err := os.ReadDir(seed)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		file := sandbox.File{Path: path.Join(goCache, name[:2], name), Mode: fs.ModeSymlink, Link: path.Join(seedMount, name)}
		if strings.HasSuffix(name, "-a") {
			index, err := os.ReadFile(filepath.Join(seed, name))
			if err != nil {
				return err
			}
			file = textFile(file.Path, string(index))
		}
		if err := add(file); err != nil {
			return err
		}
	}
	return nil
}

// pruneSeeds removes those of toolchains that have not been used for a month.
func pruneSeeds(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 30*24*time.Hour {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // it is only a cache
		}
	}
}
