package testrun

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"glovebox/engines/internal/project"
	"glovebox/engines/testrun/internal/report"
	"glovebox/engines/testrun/internal/toolchain"
	"glovebox/sandbox"
)

// commands returns the ways to run r's suite, the best first.
func (e *Engine) commands(ctx context.Context, r *run) []command {
	switch r.suite.Runner {
	case project.GoTest:
		return []command{e.goTest(ctx, r)}
	case project.Jest:
		return []command{r.jest()}
	case project.NodeTest:
		return []command{r.nodeTest()}
	case project.Cargo:
		return []command{r.cargo()}
	}
	return r.python()
}

// python prefers the project's virtualenv. Its interpreter is a link, which is followed
// only inside the sandbox, and may lead nowhere there.
func (r *run) python() []command {
	venv := r.virtualenv()
	if venv == "" {
		return []command{r.pythonWith(r.tools.Program, nil)}
	}
	own := r.pythonWith(r.inCopy(venv, "bin/python"), nil)
	own.bins = []string{r.inCopy(venv, "bin")}
	packages, _ := fs.Glob(r.fsys, path.Join(venv, "lib/python*/site-packages")) // a name that is no pattern matches nothing
	borrowed := r.pythonWith(r.tools.Program, packages)
	borrowed.note = "the interpreter of " + venv + " is not in the sandbox, so " + r.tools.Program +
		" ran with its packages; put that interpreter first on Glovebox's PATH, or its folder in mounts under [sandbox.tests]"
	return []command{own, borrowed}
}

func (r *run) virtualenv() string {
	for _, dir := range project.Upward(r.suite.Root) {
		entries, _ := fs.ReadDir(r.fsys, dir) // an unreadable folder has none
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); entry.IsDir() && project.IsVirtualenv(r.fsys, name) {
				return name
			}
		}
	}
	return ""
}

func (r *run) pythonWith(interpreter string, imports []string) command {
	if src := path.Join(r.suite.Root, "src"); r.has(src) {
		imports = append([]string{src}, imports...)
	}
	cmd := command{read: report.Pytest, argv: []string{interpreter, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider",
		"--rootdir=.", "-o", "junit_family=xunit1", "--junitxml=" + reportFile}}
	switch target := r.fromRoot(r.target); {
	case r.suite.Runner == project.Unittest:
		cmd = command{read: report.Unittest, argv: slices.Concat([]string{interpreter, "-m", "unittest"}, r.option("-k"))}
		for _, file := range r.suite.Files {
			// It turns a path into a module's name, which "./" would spoil; absolute, it cannot be an option.
			cmd.argv = append(cmd.argv, r.inCopy(file))
			if dir := path.Dir(file); !r.has(dir+"/__init__.py") && !slices.Contains(imports, dir) {
				imports = append(imports, dir)
			}
		}
	case r.isFile && r.only != "":
		cmd.argv = append(cmd.argv, target+"::"+r.only)
	case target == ".": // the project's own testpaths apply
		cmd.argv = append(cmd.argv, r.option("-k")...)
	default:
		cmd.argv = slices.Concat(cmd.argv, r.option("-k"), []string{target})
	}
	for i, dir := range imports {
		imports[i] = r.inCopy(dir)
	}
	cmd.env = []string{"PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1", "PYTHONPATH=" + strings.Join(imports, ":")}
	return cmd
}

func (r *run) jest() command {
	cmd := command{argv: []string{"jest"}, read: report.Jest}
	for _, dir := range slices.Backward(project.Upward(r.suite.Root)) {
		if script := path.Join(dir, "node_modules/jest/bin/jest.js"); r.has(script) {
			cmd.argv = []string{r.tools.Program, r.inCopy(script)}
		}
	}
	cmd.argv = slices.Concat(cmd.argv, []string{"--ci", "--runInBand", "--watchman=false", "--json", "--outputFile=" + reportFile}, r.option("-t"))
	if !r.has(path.Join(r.suite.Root, "package.json")) {
		cmd.argv = append(cmd.argv, "--config={}")
	}
	if target := r.fromRoot(r.target); r.isFile {
		cmd.argv = append(cmd.argv, "--runTestsByPath", target)
	} else if target != "." {
		cmd.argv = append(cmd.argv, regexp.QuoteMeta(r.inCopy(r.target)+"/"))
	}
	return cmd
}

func (r *run) nodeTest() command {
	var files []string
	for _, file := range r.suite.Files {
		files = append(files, r.fromRoot(file))
	}
	return command{
		argv: slices.Concat([]string{r.tools.Program, "--test", "--test-reporter=tap"}, r.option("--test-name-pattern"), files),
		read: func(o report.Output) report.Report { return report.NodeTest(o, files) },
	}
}

func (r *run) cargo() command {
	top := r.suite.Root
	for _, dir := range project.Upward(r.suite.Root) {
		if strings.Contains(project.Head(r.fsys, path.Join(dir, "Cargo.toml")), "[workspace") {
			top = dir
			break
		}
	}
	argv := []string{r.tools.Program, "test", "--offline", "--no-fail-fast"}
	if target := r.fromRoot(r.target); r.isFile && path.Dir(target) == "tests" {
		argv = append(argv, "--test="+strings.TrimSuffix(path.Base(target), ".rs"))
	} else if !r.isFile && top == r.suite.Root {
		argv = append(argv, "--workspace")
	}
	if r.only != "" {
		argv = append(argv, "--", strings.TrimLeft(r.only, "-"))
	}
	cmd := command{argv: argv, read: func(o report.Output) report.Report { return report.Cargo(o, top) },
		env: []string{"CARGO_TARGET_DIR=" + sandbox.TempDir + "/.target", "CARGO_INCREMENTAL=0", "CARGO_PROFILE_TEST_DEBUG=0"}}
	if r.image == sandbox.Host {
		cmd.env = append(cmd.env, "CARGO_HOME="+toolchain.CargoHome)
	}
	return cmd
}

// option returns the runner's option for choosing tests by name, if any were chosen.
func (r *run) option(name string) []string {
	if r.only == "" {
		return nil
	}
	return []string{name, strings.TrimLeft(r.only, "-")}
}

// fromRoot names a path from the runner's directory, in a way that no runner takes for an
// option. A folder above that directory stands for all of it.
func (r *run) fromRoot(name string) string {
	rel, err := filepath.Rel(r.suite.Root, name)
	if err != nil || rel == "." || !filepath.IsLocal(rel) {
		return "."
	}
	return "./" + rel
}

func (r *run) inCopy(names ...string) string { return path.Join(r.tree, path.Join(names...)) }

func (r *run) has(name string) bool {
	_, err := fs.Stat(r.fsys, path.Clean(name))
	return err == nil
}
