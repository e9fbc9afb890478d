package sandbox_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/internal/testenv"
	"glovebox/sandbox"
)

// TestContract is what every back end promises, seen from inside.
func TestContract(t *testing.T) {
	t.Setenv("SERVER_SECRET", "hunter2")
	onEach(t, func(t *testing.T, o sandbox.Options, _ *testenv.Engine) {
		s := open(t, o)
		for name, test := range map[string]func(*testing.T, *sandbox.Sandbox){
			"result": testResult, "network": testNetwork, "socket": testSocket, "files": testFiles, "sample": testSample,
			"privileges": testPrivileges, "time": testTime, "memory": testMemory, "processes": testProcesses, "cpu": testCPU,
			"space": testSpace, "tree": testTree, "self": testSelf,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s) })
		}
	})
}

// TestContractWithoutRoot runs the builtin back end's share again, through user namespaces.
func TestContractWithoutRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		return // TestContract has just done so
	}
	dir := must(testenv.SharedDir())
	if err := os.WriteFile(dir+"/test", must(os.ReadFile("/proc/self/exe")), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run", "^TestContract$/builtin")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "PROBE_DIR=" + must(probeDir())}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61234, Gid: 61234}}
	out, err := cmd.CombinedOutput()
	if strings.Contains(string(out), "--- SKIP") {
		testenv.Unavailable(t, "%s", out)
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: TestContract/builtin/memory") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func refused(t *testing.T, s *sandbox.Sandbox, spec sandbox.Spec, why string) {
	t.Helper()
	if r := run(t, s, spec); !regexp.MustCompile("^refused: .*(" + why + ")").Match(r.Stdout) {
		t.Errorf("%q: got %q, %q; want it refused with %q", spec.Argv, r.Stdout, r.Stderr, why)
	}
}

func works(t *testing.T, s *sandbox.Sandbox, spec sandbox.Spec, output string) {
	t.Helper()
	if r := run(t, s, spec); r.ExitCode != 0 || string(r.Stdout) != output {
		t.Errorf("%q: got %d, %q, %q; want %q", spec.Argv, r.ExitCode, r.Stdout, r.Stderr, output)
	}
}

func testResult(t *testing.T, s *sandbox.Sandbox) {
	r := run(t, s, probe(t, "exit", "137"))
	if r.ExitCode != 137 || string(r.Stderr) != "bye" || r.OutOfMemory || r.TimedOut || r.Truncated || r.Place.Image != sandbox.Host {
		t.Errorf("got %+v", r)
	}
	works(t, s, probe(t, "orphan"), "") // and it does not wait for the orphan
	if _, err := s.Run(t.Context(), sandbox.Spec{Image: sandbox.Host, Argv: []string{"no-such-program"}}); !errors.Is(err, sandbox.ErrNoProgram) {
		t.Errorf("a missing program: %v", err)
	}
	if _, err := s.Run(t.Context(), sandbox.Spec{Image: "localhost/absent", Argv: []string{"true"}}); !errors.Is(err, sandbox.ErrNoImage) {
		t.Errorf("a missing image: %v", err)
	}
	shrunk := probe(t, "exit", "0")
	shrunk.Inputs = input("a", []byte("short"))
	shrunk.Inputs[0].Size = 100
	if _, err := s.Run(t.Context(), shrunk); err == nil || !strings.Contains(err.Error(), `copy "a" into the sandbox`) {
		t.Errorf("an input that shrank: %v", err)
	}
}

// greet listens, and says hello to whoever connects.
func greet(t *testing.T, network, address string) string {
	l := must(net.Listen(network, address))
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = conn.Write([]byte("hello"))
			conn.Close()
		}
	}()
	return l.Addr().String()
}

func testNetwork(t *testing.T, s *sandbox.Sandbox) {
	address := greet(t, "tcp", "127.0.0.1:0")
	if out, _ := exec.Command(must(probeDir())+"/probe", "dial", "tcp", address).Output(); string(out) != "hello" {
		t.Fatalf("from outside: %q", out)
	}
	refused(t, s, probe(t, "dial", "tcp", address), "connection refused")
	works(t, s, probe(t, "interfaces"), "lo")
	works(t, s, probe(t, "loopback"), "")
}

func testSocket(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "dial", "unix", sandbox.SocketPath)
	spec.Socket = greet(t, "unix", must(testenv.SharedDir())+"/s")
	if err := os.Chmod(spec.Socket, 0o666); err != nil {
		t.Fatal(err)
	}
	works(t, s, spec, "hello")
	refused(t, s, probe(t, "dial", "unix", spec.Socket), "no such file")
}

func testFiles(t *testing.T, s *sandbox.Sandbox) {
	dir := must(testenv.SharedDir())
	canary := filepath.Join(dir, "canary")
	if err := errors.Join(os.WriteFile(canary, []byte("tweet"), 0o644), os.Chmod(dir, 0o777)); err != nil {
		t.Fatal(err)
	}
	refused(t, s, probe(t, "read", canary), "no such file")
	refused(t, s, probe(t, "write", "/new", "1"), "read-only")
	refused(t, s, probe(t, "write", "/usr/new", "1"), "read-only")

	spec := probe(t, "write", dir+"/new", "1")
	spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: dir, Is: must(os.Stat(dir))})
	refused(t, s, spec, "read-only")
	spec.Mounts[1].Is = must(os.Stat(canary))
	if _, err := s.Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "was replaced") {
		t.Errorf("a mount that is not what was checked: %v", err)
	}
}

func testSample(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "read", "/input/dir/sample")
	spec.Inputs = input("dir/sample", []byte("\x00bytes\xff"))
	works(t, s, spec, "\x00bytes\xff")

	program := input("sample", must(os.ReadFile(must(probeDir())+"/probe")))
	for _, args := range [][]string{
		{"chmod-and-exec", "/input/sample"},
		{"copy-and-exec", "/input/sample", "/tmp/copy"},
		{"copy-and-exec", "/input/sample", "/dev/shm/copy"},
	} {
		spec := probe(t, args...)
		spec.Inputs = program
		refused(t, s, spec, "permission denied")
	}
}

func testPrivileges(t *testing.T, s *sandbox.Sandbox) {
	status := string(run(t, s, probe(t, "read", "/proc/self/status")).Stdout)
	for _, want := range []string{`Uid:(\t[1-9]\d*){4}`, `CapPrm:\t0+`, `CapEff:\t0+`, `CapBnd:\t0+`, `CapAmb:\t0+`, `NoNewPrivs:\t1`, `Seccomp:\t2`} {
		if !regexp.MustCompile(`\n` + want + `\n`).MatchString(status) {
			t.Errorf("no %s in\n%s", want, status)
		}
	}
	refused(t, s, probe(t, "unshare"), "not implemented|not permitted")
	refused(t, s, probe(t, "packet-socket"), "not implemented")
	refused(t, s, probe(t, "write", "/proc/1/fd/1", "1"), "permission denied|no such file")

	spec := probe(t, "environ")
	spec.Env = []string{"GIVEN=1"}
	if env := string(run(t, s, spec).Stdout); strings.Contains(env, "hunter2") || !strings.Contains(env, "GIVEN=1") {
		t.Errorf("the environment is %s", env)
	}
}

func testTime(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "sleep")
	spec.Limits.Time = 2 * time.Second
	if r := run(t, s, spec); !r.TimedOut || r.OutOfMemory || string(r.Stdout) != "asleep" {
		t.Errorf("got %+v", r)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := s.Run(ctx, probe(t, "sleep")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled job: %v", err)
	}
}

func testMemory(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "allocate")
	spec.Limits.Memory = 256 << 20
	if r := run(t, s, spec); !r.OutOfMemory || r.ExitCode != 137 || r.TimedOut {
		t.Errorf("got %+v", r)
	}
}

func testProcesses(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "spawn")
	spec.Limits.Processes = 32
	// The probe's own runtime may be the one that is refused a thread.
	if r := run(t, s, spec); !strings.Contains(string(r.Stdout)+strings.ToLower(string(r.Stderr)), "temporarily unavailable") {
		t.Errorf("got %q, %q", r.Stdout, r.Stderr)
	}
}

func testCPU(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "spin")
	spec.Limits.CPUs, spec.Env = 1, []string{"GOMAXPROCS=4"}
	if used := must(strconv.ParseFloat(string(run(t, s, spec).Stdout), 64)); used > 1.25 {
		t.Errorf("it used %.2f processors", used)
	}
}

func testSpace(t *testing.T, s *sandbox.Sandbox) {
	spec := probe(t, "write", "/tmp/big", "2000000")
	spec.Limits.Scratch = 1 << 20
	refused(t, s, spec, "no space")

	spec = probe(t, "flood")
	spec.Limits.Output = 12345
	if r := run(t, s, spec); !r.Truncated || len(r.Stdout) != 12345 || r.TimedOut {
		t.Errorf("truncated is %v, with %d bytes", r.Truncated, len(r.Stdout))
	}

	spec = probe(t, "write", "/tmp/big", "2000")
	spec.Collect, spec.Limits.Collected = "/tmp", 1000
	spec.Receive = func(name string, _ []byte) error { return errors.New("received " + name) }
	if r := run(t, s, spec); !r.Truncated {
		t.Error("a file past the limit was dropped in silence")
	}
}

func testTree(t *testing.T, s *sandbox.Sandbox) {
	text := func(path, content string) sandbox.File {
		return sandbox.File{Path: path, Mode: 0o755, Size: int64(len(content)), Data: strings.NewReader(content)}
	}
	got := map[string]string{}
	spec := probe(t)
	spec.Argv, spec.Mounts[0].Target = []string{"./link"}, "/home/me/code/app/deps"
	spec.Collect, spec.Receive = "/tmp/out", func(name string, data []byte) error { got[name] = string(data); return nil }
	spec.Tree = &sandbox.Tree{Path: "/home/me/code", Dir: "app", Fill: func(add func(sandbox.File) error) error {
		return errors.Join(
			add(text("app/run", "#!/bin/sh\nexit 1")),
			add(text("app/run", "#!/bin/sh\nmkdir -p /tmp/out/d; ls > /tmp/out/d/list; ln -s /etc/passwd /tmp/out/link; pwd")),
			add(sandbox.File{Path: "app/link", Mode: fs.ModeSymlink, Link: "run"}))
	}}
	works(t, s, spec, "/home/me/code/app\n")
	if diff := cmp.Diff(map[string]string{"d/list": "deps\nlink\nrun\n"}, got); diff != "" {
		t.Error(diff)
	}
}

func testSelf(t *testing.T, s *sandbox.Sandbox) {
	works(t, s, sandbox.Spec{Image: sandbox.Host, Self: true, Argv: []string{"say-hello"}}, "hello")
}
