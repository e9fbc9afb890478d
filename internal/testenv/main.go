package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

var atExit struct {
	sync.Mutex
	funcs []func()
}

// Main runs a package's tests, and then removes what they shared. Call it from TestMain
// in any package that uses [Binary] or an engine.
func Main(m *testing.M) int {
	defer func() {
		atExit.Lock()
		defer atExit.Unlock()
		for _, f := range slices.Backward(atExit.funcs) {
			f()
		}
	}()
	return m.Run()
}

// AtExit has [Main] call f after the last test.
func AtExit(f func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.funcs = append(atExit.funcs, f)
}

// SharedDir makes a folder that lasts until the last test has run. Its path is short
// enough for sockets, and other users can pass through it.
func SharedDir() (string, error) {
	dir, err := os.MkdirTemp("", "gb")
	if err != nil {
		return "", err
	}
	AtExit(func() { _ = os.RemoveAll(dir) })
	return dir, os.Chmod(dir, 0o755)
}

var build = sync.OnceValues(func() (string, error) {
	dir, err := SharedDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "glovebox")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "glovebox/cmd/glovebox").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of glovebox, built once from this checkout.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatalf("build glovebox: %v", err)
	}
	return path
}

// Environ returns an environment in which glovebox keeps all its state under dir and can
// reach none of the machine's own engines. Later entries override earlier ones.
func Environ(dir string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + filepath.Join(dir, "home"),
		"GLOVEBOX_STATE_DIR=" + filepath.Join(dir, "state"),
		"GLOVEBOX_SANDBOX=builtin",
		"DOCKER_HOST=unix://" + filepath.Join(dir, "no-docker.sock"),
		"CONTAINERD_ADDRESS=" + filepath.Join(dir, "no-containerd.sock"),
	}
}
