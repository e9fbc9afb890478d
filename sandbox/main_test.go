package sandbox_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"glovebox/internal/testenv"
	"glovebox/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	if len(os.Args) == 2 && os.Args[1] == "say-hello" {
		fmt.Print("hello")
		return
	}
	os.Exit(testenv.Main(m))
}

// probeDir holds the program in testdata/probe.
var probeDir = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("PROBE_DIR"); dir != "" {
		return dir, nil
	}
	dir, err := testenv.SharedDir()
	if err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-o", dir+"/probe", "./testdata/probe").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return dir, nil
})

func probe(t *testing.T, args ...string) sandbox.Spec {
	t.Helper()
	dir, err := probeDir()
	if err != nil {
		t.Fatal(err)
	}
	return sandbox.Spec{Image: sandbox.Host, Argv: append([]string{"/probe/probe"}, args...), Mounts: []sandbox.Mount{{Source: dir, Target: "/probe"}}}
}

// options names no socket but the engine's, which is nil for the builtin back end.
func options(t *testing.T, engine *testenv.Engine) sandbox.Options {
	t.Helper()
	dir := t.TempDir()
	o := sandbox.Options{Backend: sandbox.Builtin, Dir: dir, Queue: 100,
		DockerHost: filepath.Join(dir, "no-docker"), ContainerdAddress: filepath.Join(dir, "no-containerd")}
	switch {
	case engine == nil:
	case engine.Name == sandbox.Docker:
		o.Backend, o.DockerHost = engine.Name, engine.Socket
	default:
		o.Backend, o.ContainerdAddress = engine.Name, engine.Socket
	}
	return o
}

func open(t *testing.T, o sandbox.Options) *sandbox.Sandbox {
	t.Helper()
	s, err := sandbox.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// onEach runs a test on each back end, and checks that it leaves nothing behind.
func onEach(t *testing.T, test func(*testing.T, sandbox.Options, *testenv.Engine)) {
	for _, name := range testenv.Backends {
		t.Run(name, func(t *testing.T) {
			var engine *testenv.Engine
			if name == sandbox.Builtin {
				testenv.Namespaces(t)
			} else {
				engine = testenv.SharedEngine(t, name)
			}
			o := options(t, engine)
			t.Cleanup(func() {
				if n := containers(t, engine); n != 0 {
					t.Errorf("%d containers are left", n)
				}
				if left, _ := filepath.Glob(o.Dir + "/run/*/*"); len(left) > 0 {
					t.Errorf("left behind: %v", left)
				}
			})
			test(t, o, engine)
		})
	}
}

// containers counts an engine's, or with no engine the children that are containers.
func containers(t *testing.T, engine *testenv.Engine) (n int) {
	t.Helper()
	if engine != nil {
		n, err := engine.Containers()
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		status, _ := os.ReadFile(dir + "/status")
		if bytes.Contains(status, fmt.Appendf(nil, "\nPPid:\t%d\n", os.Getpid())) && bytes.HasPrefix(status, []byte("Name:\texe\n")) {
			n++
		}
	}
	return n
}

func run(t *testing.T, s *sandbox.Sandbox, spec sandbox.Spec) sandbox.Result {
	t.Helper()
	r, err := s.Run(t.Context(), spec)
	if err != nil {
		t.Fatalf("%q: %v", spec.Argv, err)
	}
	return r
}

func input(name string, data []byte) []sandbox.Input {
	return []sandbox.Input{{Name: name, Data: bytes.NewReader(data), Size: int64(len(data))}}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
