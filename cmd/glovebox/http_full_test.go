//go:build full

package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/testenv"
)

// npmTools installs packages into a temporary folder, and returns where their programs are.
func npmTools(t *testing.T, packages ...string) string {
	t.Helper()
	if exec.Command("node", "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		testenv.Unavailable(t, "needs Node.js 22 or later on PATH")
	}
	dir := t.TempDir()
	if out, err := exec.Command("npm", append([]string{"install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", dir}, packages...)...).CombinedOutput(); err != nil {
		testenv.Unavailable(t, "needs %v: %v\n%s", packages, err, out)
	}
	return dir + "/node_modules/.bin/"
}

func TestConformance(t *testing.T) {
	bin, w := npmTools(t, "@modelcontextprotocol/conformance@0.2.0-alpha.12"), newSite(t).serveHTTP(allToolsets, "--rate-limit", "off")
	// The suite cannot send a token, so a proxy adds one. It passes Host and Origin on as they are.
	target, _ := url.Parse(w.url)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, proxy.FlushInterval = bearer(w.first), -1
	front := httptest.NewServer(proxy)
	defer front.Close()
	both := []string{"tools-list", "resources-list", "prompts-list", "server-sse-multiple-streams", "dns-rebinding-protection"}
	for revision, scenarios := range map[string][]string{
		"2025-11-25": append([]string{"server-initialize", "ping", "logging-set-level"}, both...),
		"2026-07-28": append([]string{"caching", "http-header-validation", "sep-2164-resource-not-found"}, both...),
	} {
		for _, scenario := range scenarios {
			cmd := exec.Command(bin+"conformance", "server", "--url", front.URL+"/mcp", "--scenario", scenario, "--spec-version", revision)
			cmd.Dir = t.TempDir()
			out, err := cmd.CombinedOutput()
			tally := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed.*`).Find(out)
			if t.Logf("%s %s: %s", revision, scenario, tally); err != nil || tally == nil {
				t.Errorf("%v\n%s", err, out)
			}
		}
	}
}

func TestTheInspectorHasNoWarning(t *testing.T) {
	bin, s := npmTools(t, "@modelcontextprotocol/inspector@2.12.0"), newSite(t)
	start := s.write("start", fmt.Appendf(nil, "#!/bin/sh\nexec env %s %s serve %s 2>/dev/null\n", strings.Join(s.env, " "), testenv.Binary(t), allToolsets))
	cmd := exec.Command(bin+"mcp-inspector", "--cli", "/bin/sh", start, "--method", "tools/list", "--strict")
	var warnings strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = s.workspace, s.env, &warnings
	if out, err := cmd.Output(); err != nil || warnings.Len() > 0 || !strings.Contains(string(out), "fix_shadow") {
		t.Errorf("%v: %s", err, &warnings)
	}
}

// That server is sound, but says nothing to broken JSON.
func TestVerifyOnTheReferenceFileServer(t *testing.T) {
	bin, s := npmTools(t, "@modelcontextprotocol/server-filesystem"), newSite(t)
	out, _ := s.command("verify", "--command", bin+"mcp-server-filesystem .", "--call", "list_allowed_directories").Output()
	t.Logf("\n%s", out)
	for _, check := range []string{"handshake_initialize", "handshake_discover", "ping", "tools_list", "schemas_valid", "unknown_method", "unknown_tool", "tool_call", "stdout_clean"} {
		if !regexp.MustCompile(`(?m)^pass +` + check + ` `).Match(out) {
			t.Errorf("%s did not pass", check)
		}
	}
}

// BenchmarkHTTP has 50 callers, over all three transports, make 10,000 calls.
func BenchmarkHTTP(b *testing.B) {
	const clients, calls = 50, 10_000
	s := newSite(b)
	s.write("app.py", []byte("import os\ndef run():\n    os.system(input())\n"))
	w := s.serveHTTP(allToolsets, "--rate-limit", "off")
	mix := [][2]string{{"mcp_triage_binary", `{"file_path": "app.py"}`}, {"read_file", `{"path": "app.py"}`}, {"mcp_scan_vulnerabilities", `{"target_path": "app.py"}`},
		{"mcp_generate_containment_rule", `{"target": "198.51.100.42"}`}, {"mcp_search_code", `{"query": "run"}`}, {"list_directory", `{}`},
		{"mcp_preview_surgical_patch", `{"target_file": "app.py", "patched_content": "x = 1\n"}`}, {"mcp_orchestrate_dag", `{"action": "get_committer_token"}`}}
	var agents []*session
	for i := range clients {
		agents = append(agents, w.connect(s.token(fmt.Sprint("c", i), "analyst"), []string{"", "2025-11-25", "sse"}[i%3]))
	}
	var failures atomic.Int64
	began := time.Now()
	for quarter := 1; quarter <= 4; quarter++ {
		var wg sync.WaitGroup
		for i, agent := range agents {
			wg.Go(func() {
				for n := range calls / clients / 4 {
					c := mix[(i+n)%len(mix)]
					if result, err := agent.CallTool(b.Context(), &mcp.CallToolParams{Name: c[0], Arguments: json.RawMessage(c[1])}); (err != nil || result.IsError) && failures.Add(1) == 1 {
						b.Errorf("%s: %v %+v", c[0], err, result)
					}
				}
			})
		}
		wg.Wait()
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
		b.ReportMetric(statusMB(status, "VmRSS"), fmt.Sprintf("MB-after-%d", quarter*calls/4))
	}
	b.ReportMetric(calls/time.Since(began).Seconds(), "calls/s")
	b.ReportMetric(float64(failures.Load()), "failures")
	s.run("log", "verify")
}
