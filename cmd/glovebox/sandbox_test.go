package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/call"
	"glovebox/internal/sandboxes"
	"glovebox/internal/testenv"
	"glovebox/internal/tools"
)

const readelfHeader = `{"tool_name": "readelf", "target_file": "sample", "args": "-h"}`

type diagnostic struct {
	call.Meta
	tools.Diagnostic
	NextCursor string `json:"next_cursor"`
}

type testRun struct {
	call.Meta
	tools.TestRun
}

// sandboxSite has a harmless ELF file called sample.
func sandboxSite(tb testing.TB, env ...string) *site {
	tb.Helper()
	testenv.Program(tb, "readelf", "binutils")
	s := newSite(tb, env...)
	program, err := os.ReadFile(testenv.Program(tb, "ls", "coreutils"))
	if err != nil {
		tb.Fatal(err)
	}
	s.write("sample", program)
	return s
}

func count(tb testing.TB, of func() (int, error)) int {
	tb.Helper()
	n, err := of()
	if err != nil {
		tb.Fatal(err)
	}
	return n
}

func TestSandboxedToolsOverMCP(t *testing.T) {
	for _, backend := range testenv.Backends {
		t.Run(backend, func(t *testing.T) {
			testenv.Program(t, "python3", "python3")
			s := sandboxSite(t, testenv.Backend(t, backend)...)
			client := s.serve()

			var d diagnostic
			client.call("mcp_run_diagnostic_tool", `{"tool_name": "objdump", "target_file": "sample", "args": "-d -j .text"}`, &d)
			if want := (call.SandboxInfo{Backend: backend, Image: "host", Network: "none"}); *d.Sandbox != want || d.Status != call.Complete ||
				d.Untrusted == "" || d.NextCursor == "" || !strings.Contains(d.Stdout, "Disassembly") {
				t.Errorf("got %+v in %+v, and %.200q", d.Meta, d.Sandbox, d.Stdout)
			}

			s.write("test_a.py", []byte("import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"))
			var r testRun
			client.call("mcp_execute_sandbox_test", `{"test_path": "test_a.py", "sandbox_type": "subprocess", "timeout": 60}`, &r)
			if warned := len(r.Warnings) > 0; !r.Passed || r.Sandbox.Backend != backend || warned != (backend != "builtin") {
				t.Errorf("asking for the weakest sandbox: %+v", r)
			}

			resource, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mcp://state/tool-index"})
			if err != nil {
				t.Fatal(err)
			}
			var index sandboxes.Index
			decode(t, []byte(resource.Contents[0].Text), &index)
			if !slices.Contains(index.Tools, sandboxes.Tool{Name: "readelf", Available: true, Where: backend + ", image host"}) ||
				slices.ContainsFunc(index.Tools, func(tool sandboxes.Tool) bool { return tool.Where == "" && tool.Add == "" }) {
				t.Errorf("the index is %+v", index)
			}
		})
	}
}

func TestKilledServerLeavesNoContainer(t *testing.T) {
	for _, name := range []string{"docker", "containerd"} {
		t.Run(name, func(t *testing.T) {
			const warm = 3
			testenv.Program(t, "python3", "python3")
			engine := testenv.SharedEngine(t, name)
			s := sandboxSite(t, engine.Environ()...)
			s.write("test_slow.py", []byte("import time\ntime.sleep(600)\n"))
			until := func(what string, of func() (int, error), want int) {
				t.Helper()
				testenv.Eventually(t, what, func() bool { return count(t, of) == want })
			}

			survivor, victim := s.serve(), s.serve()
			if n := count(t, engine.Containers); n != 0 {
				t.Fatalf("%d containers before the sandbox was asked for", n)
			}
			survivor.call("mcp_run_diagnostic_tool", readelfHeader, new(diagnostic))
			victim.call("mcp_run_diagnostic_tool", readelfHeader, new(diagnostic))
			go victim.CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp_execute_sandbox_test", Arguments: tools.TestInput{TestPath: "test_slow.py"}}) //nolint:errcheck // it dies with its server
			until("two pools wait and a job runs", engine.Running, 2*warm+1)

			if err := victim.server.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			until("only the survivor's containers run", engine.Running, warm)
			next := s.serve()
			until("the next start has swept", engine.Containers, warm)
			next.Close()
			until("the survivor's containers still run", engine.Running, warm)
			survivor.Close()
			until("none is left", engine.Containers, 0)
		})
	}
}

func TestSocketThatIsNotOursHasItsRemedy(t *testing.T) {
	engine := testenv.SharedEngine(t, "docker")
	dir, err := testenv.SharedDir()
	if err == nil {
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	doctor := exec.Command(testenv.Binary(t), "doctor")
	doctor.Dir, doctor.Env = dir, append(testenv.Environ(dir), "GLOVEBOX_SANDBOX=auto", "DOCKER_HOST=unix://"+engine.Socket)
	doctor.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61234, Gid: 61234}}
	out, err := doctor.CombinedOutput()
	if text := string(out); err == nil || !strings.Contains(text, "may not open docker's socket") || !strings.Contains(text, "sudo") {
		t.Errorf("%v\n%s", err, out)
	}
}
