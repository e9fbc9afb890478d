// Package toolchain finds the operator's interpreters and compilers, and what of this
// machine they need. Nothing in a workspace has a say: its folders are taken off PATH,
// and a toolchain is asked about itself from the root directory.
package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/engines/internal/project"
	"glovebox/sandbox"
)

// ErrMissing marks a toolchain that is not on the operator's PATH.
var ErrMissing = errors.New("not on PATH")

// Toolchain is how a language's tests are run. Its zero value, with a Program, suits an image.
type Toolchain struct {
	Program string
	Version string   // changes when what it builds would
	Bins    []string // for PATH
	Mounts  []string
	Env     []string
	Links   map[string]string // to make in the scratch space
}

// Program names the command of a language.
func Program(language project.Language) string {
	return map[project.Language]string{project.Python: "python3", project.Go: "go", project.JavaScript: "node", project.Rust: "cargo"}[language]
}

// Finder looks for toolchains in an environment.
type Finder struct {
	Environ   []string
	Workspace string // its real path
}

// Find asks the toolchain on PATH where it lives, which sees through version managers.
func (f Finder) Find(ctx context.Context, language project.Language) (Toolchain, error) {
	find := map[project.Language]func(context.Context) (Toolchain, error){
		project.Python: f.python, project.Go: f.golang, project.JavaScript: f.node, project.Rust: f.rust,
	}[language]
	t, err := find(ctx)
	t.Mounts = slices.DeleteFunc(t.Mounts, func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil || !f.outside(dir) || sandbox.InHost(resolve(dir))
	})
	return t, err
}

func (f Finder) python(ctx context.Context) (Toolchain, error) {
	// -I and -S keep it from running any package's start-up code.
	facts, err := f.ask(ctx, 3, "python3", "-I", "-S", "-c", `import sys; print(sys.executable, sys.base_prefix, "%d.%d" % sys.version_info[:2], sep="\n")`)
	if err != nil {
		return Toolchain{}, err
	}
	t := installedAt(resolve(facts[0]), resolve(facts[1]))
	if venv := filepath.Dir(filepath.Dir(facts[0])); project.IsVirtualenv(os.DirFS(venv), ".") {
		t.Program, t.Bins = facts[0], append([]string{filepath.Dir(facts[0])}, t.Bins...)
		t.Mounts = append(t.Mounts, venv, facts[1]+"/bin", facts[1]+"/lib")
		return t, nil
	}
	user := cmp.Or(f.getenv("PYTHONUSERBASE"), filepath.Join(f.getenv("HOME"), ".local"))
	t.Mounts, t.Env = append(t.Mounts, filepath.Join(user, "lib", "python"+facts[2])), []string{"PYTHONUSERBASE=" + user}
	return t, nil
}

func (f Finder) node(ctx context.Context) (Toolchain, error) {
	facts, err := f.ask(ctx, 1, "node", "-p", "process.execPath")
	if err != nil {
		return Toolchain{}, err
	}
	return installedAt(facts[0], filepath.Dir(filepath.Dir(facts[0]))), nil
}

// installedAt takes only programs and libraries, since a prefix may be a home directory.
func installedAt(program, prefix string) Toolchain {
	return Toolchain{Program: program, Bins: []string{filepath.Dir(program)}, Mounts: []string{filepath.Dir(program), prefix + "/lib", prefix + "/lib64"}}
}

func (f Finder) golang(ctx context.Context) (Toolchain, error) {
	facts, err := f.ask(ctx, 3, "go", "env", "GOROOT", "GOVERSION", "GOMODCACHE")
	if err != nil {
		return Toolchain{}, err
	}
	root := resolve(facts[0])
	return Toolchain{
		Program: root + "/bin/go", Version: root + " " + facts[1], Bins: []string{root + "/bin"},
		Mounts: []string{root, facts[2]}, Env: []string{"GOROOT=" + root, "GOMODCACHE=" + cmp.Or(facts[2], sandbox.TempDir+"/mod")},
	}, nil
}

// CargoHome is the Cargo home of a run. It has the operator's crates, and not the tokens beside them.
const CargoHome = sandbox.TempDir + "/.cargo"

func (f Finder) rust(ctx context.Context) (Toolchain, error) {
	facts, err := f.ask(ctx, 1, "rustc", "--print", "sysroot")
	if err != nil {
		return Toolchain{}, err
	}
	root := resolve(facts[0])
	t := installedAt(root+"/bin/cargo", root)
	t.Links = map[string]string{}
	for _, name := range []string{"registry", "git"} {
		dir := filepath.Join(cmp.Or(f.getenv("CARGO_HOME"), filepath.Join(f.getenv("HOME"), ".cargo")), name)
		if _, err := os.Stat(dir); err == nil {
			t.Mounts, t.Links[CargoHome+"/"+name] = append(t.Mounts, dir), dir
		}
	}
	return t, nil
}

// ask runs a program of the operator's and returns the lines that it prints.
func (f Finder) ask(ctx context.Context, lines int, name string, args ...string) ([]string, error) {
	dirs := slices.DeleteFunc(filepath.SplitList(f.getenv("PATH")), func(dir string) bool { return !f.outside(dir) })
	i := slices.IndexFunc(dirs, func(dir string) bool {
		program, err := exec.LookPath(filepath.Join(dir, name))
		return err == nil && f.outside(program)
	})
	if i < 0 {
		return nil, fmt.Errorf("%s is %w", name, ErrMissing)
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(dirs[i], name), args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = "/", &stderr, time.Second
	cmd.Env = slices.Concat(f.Environ, []string{"PATH=" + strings.Join(dirs, ":"), "PWD=/", "PYENV_DIR=/", "NODE_OPTIONS=", "GOTOOLCHAIN=local", "RUSTUP_AUTO_INSTALL=0"})
	out, err := cmd.Output()
	facts := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(facts) != lines || !filepath.IsAbs(facts[0]) {
		return nil, fmt.Errorf("%s does not say where it is installed: %.300s", cmd.Path, cmp.Or(strings.TrimSpace(stderr.String()), string(out), fmt.Sprint(err)))
	}
	return facts, nil
}

// outside reports whether a path is absolute, and neither it nor any folder on the way to
// it is in the workspace.
func (f Finder) outside(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	for ; path != "/"; path = filepath.Dir(path) {
		if strings.HasPrefix(resolve(path)+"/", f.Workspace+"/") {
			return false
		}
	}
	return true
}

func (f Finder) getenv(name string) string {
	for _, pair := range slices.Backward(f.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func resolve(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
