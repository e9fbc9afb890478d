package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/testenv"
	"glovebox/internal/tools"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`

func TestEveryTransportServesAndNamesItsCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("a.sh", []byte("# http://198.51.100.42/a\n"))
	w := s.serveHTTP()
	for _, revision := range []string{"", "2025-11-25", "sse"} {
		if text, failed := w.connect(w.first, revision).try("mcp_triage_binary", `{"file_path": "a.sh"}`); failed || !strings.Contains(text, "198.51.100.42") {
			t.Errorf("%q: %s", revision, text)
		}
	}
	w.want(200, `glovebox_calls_total{outcome="complete",tool="mcp_triage_binary"} 3`, w.send("GET /metrics", w.first, nil))
	if out := s.run("verify", "--url", w.url+"/mcp", "--token", w.first); !bytes.Contains(out, []byte("pass: glovebox")) {
		t.Errorf("verify: %s", out)
	}
	log, err := w.stop()
	if audit := string(s.run("log", "tail")); err != nil || strings.Count(audit, "http:first (test-client)") != 3 || strings.Contains(audit+log, w.first) {
		t.Errorf("got %v, and the audit log\n%s", err, audit)
	}
	if again := s.serveHTTP(); again.first != "" {
		t.Error("a second start made a token too")
	}
}

func TestEveryRouteIsGuarded(t *testing.T) {
	t.Parallel()
	w := newSite(t, "GLOVEBOX_TOKEN=a-token-for-this-test").serveHTTP("--rate-limit", "off")
	const token = "a-token-for-this-test"
	for _, request := range []string{"POST /mcp", "GET /mcp", "DELETE /mcp", "OPTIONS /mcp", "GET /sse", "POST /messages", "POST /evidence", "GET /metrics"} {
		w.want(401, "revoked", w.send(request, "wrong", nil))
		w.want(403, "allowed_origins", w.send(request, token, nil, "Origin", "https://elsewhere.example"))
		w.want(403, "allowed_origins", w.send(request, token, nil, "Origin", "null"))
		w.want(403, "allowed_hosts", w.send(request, token, nil, "Host", "rebound.example", "Origin", "http://rebound.example"))
		if r := w.send(request, "", nil); r.status != 401 || !strings.Contains(r.header.Get("WWW-Authenticate"), w.url+"/.well-known/oauth-protected-resource/mcp") {
			t.Errorf("%s: %+v", request, r)
		}
	}
	w.want(200, `"resource":"`+w.url+`/mcp"`, w.send("GET /.well-known/oauth-protected-resource/mcp", "", nil))
	w.want(200, "ok", w.send("GET /healthz", "", nil))
	w.want(200, "serverInfo", w.send("POST /mcp", token, strings.NewReader(initialize), "Origin", w.url))
	w.want(413, "send samples to /evidence", w.send("POST /mcp", token, strings.NewReader(initialize+strings.Repeat(" ", 4<<20))))
	agent := w.connect(token, "")
	for want, path := range map[string]string{"the limit is 4096": strings.Repeat("a", 4097), "the limit is 2097152": strings.Repeat("a", 2<<20)} {
		if text, _ := agent.try("mcp_triage_binary", `{"file_path": "`+path+`"}`); !strings.Contains(text, want) {
			t.Errorf("got %.200s, want %q", text, want)
		}
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if out, err := s.command("serve", "--http", "192.0.2.1:0").CombinedOutput(); err == nil || !bytes.Contains(out, []byte("--behind-proxy")) {
		t.Errorf("got %v: %s", err, out)
	}
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	both := s.write("tls.pem", append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...))
	if err != nil {
		t.Fatal(err)
	}
	resp, err := lender.Client().Get(s.serveHTTP("--tls-cert", both, "--tls-key", both).url + "/healthz")
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusOK || resp.TLS.Version < tls.VersionTLS12 {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestRolesAndRevocation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	tokens := map[string]string{"reader": s.token("r", "reader"), "analyst": s.token("a", "analyst"), "responder": s.token("x", "responder")}
	w, ladder := s.serveHTTP(allToolsets), []string{"reader", "analyst", "responder"}
	least := map[string]int{"mcp_triage_binary": 0, "read_file": 0, "mcp_preview_surgical_patch": 0, "mcp_run_diagnostic_tool": 1, "run_command": 1, "write_file": 1,
		"mcp_apply_safe_patch": 1, "mcp_submit_dynamic_sandbox": 1, "mcp_assess_host": 2, "mcp_hunt_logs": 2, "mcp_terminate_process": 2, "mcp_quarantine_artifact": 2}
	for rank, role := range ladder {
		agent := w.connect(tokens[role], "")
		list, err := agent.ListTools(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		for name, needs := range least {
			if offered := slices.ContainsFunc(list.Tools, func(tool *mcp.Tool) bool { return tool.Name == name }); offered != (rank >= needs) {
				t.Errorf("%s is offered to a %s: %v", name, role, offered)
			}
		}
		if _, err := agent.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mcp://state/containment"}); (err == nil) != (role == "responder") {
			t.Errorf("a %s reading the containment state: %v", role, err)
		}
	}
	if _, err := w.connect(tokens["reader"], "").CallTool(t.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: tools.PathInput{Path: "x"}}); err == nil {
		t.Error("a reader called write_file")
	}
	w.want(403, "needs the role analyst", w.send("POST /evidence", tokens["reader"], strings.NewReader("x")))
	s.run("token", "revoke", "a")
	w.want(401, "revoked", w.send("POST /mcp", tokens["analyst"], strings.NewReader(initialize)))
	files, _ := filepath.Glob(s.dir + "/state/glovebox.db*")
	for _, file := range files {
		if stored, _ := os.ReadFile(file); bytes.Contains(stored, []byte(tokens["reader"])) {
			t.Errorf("%s holds a token", file)
		}
	}
}

func TestCallersCannotReachEachOther(t *testing.T) {
	t.Parallel()
	testenv.Namespaces(t)
	s := newSite(t)
	ann, anne := s.token("ann", "analyst"), s.token("anne", "analyst")
	w := s.serveHTTP(allToolsets, "--job-after", "1ms")

	var job struct {
		JobID string `json:"job_id"`
	}
	w.connect(anne, "").call("run_command", `{"command": "sleep 60"}`, &job)
	quick := s.serveHTTP(allToolsets)
	owner, other := quick.connect(anne, ""), quick.connect(ann, "")
	for _, action := range []string{"status", "cancel"} {
		if text, failed := other.try("mcp_manage_job", fmt.Sprintf(`{"action": %q, "id": %q}`, action, job.JobID)); !failed {
			t.Errorf("%s of another's job: %s", action, text)
		}
	}
	if text, _ := other.try("audit_tail", `{}`); strings.Contains(text, "sleep 60") || !strings.Contains(text, "mcp_manage_job") {
		t.Errorf("the other's audit tail: %s", text)
	}
	if text, _ := owner.try("mcp_manage_job", fmt.Sprintf(`{"action": "cancel", "id": %q}`, job.JobID)); !strings.Contains(text, `"cancelled"`) {
		t.Errorf("the owner's cancel: %s", text)
	}
	session := w.send("POST /mcp", anne, strings.NewReader(initialize)).header.Get("Mcp-Session-Id")
	w.want(404, "", w.send("POST /mcp", ann, strings.NewReader(`{"jsonrpc":"2.0","id":2,"method":"ping"}`), "Mcp-Session-Id", session))
}

func TestARunningCallOutlastsCancellationsAndAShutdown(t *testing.T) {
	t.Parallel()
	testenv.Namespaces(t)
	s := newSite(t)
	s.write("c.toml", []byte("[http]\nread_timeout = '1s'\n"))
	w := s.serveHTTP(allToolsets, "--config", "c.toml", "--rate-limit", "off")
	replies := make(chan string)
	for _, revision := range []string{"", "2025-11-25", "sse"} {
		agent := w.connect(w.first, revision)
		go func() {
			result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_command", Arguments: tools.CommandInput{Command: "sleep 3; echo finished"}})
			if err != nil {
				replies <- err.Error()
			} else {
				replies <- result.Content[0].(*mcp.TextContent).Text
			}
		}()
	}
	for !strings.Contains(w.send("GET /metrics", w.first, nil).body, "glovebox_calls_running 3") {
		time.Sleep(10 * time.Millisecond)
	}
	for id := range 4 { // the same token, on another connection
		w.send("POST /mcp", w.first, strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d,
			"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, id)),
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "notifications/cancelled")
	}
	go w.stop() //nolint:errcheck // asked again below
	for range 3 {
		if reply := <-replies; !strings.Contains(reply, `"stdout":"finished\n"`) {
			t.Errorf("got %s", reply)
		}
	}
	if log, err := w.exited(); err != nil || strings.Contains(log, "being cancelled") {
		t.Errorf("got %v\n%s", err, log)
	}
}

func TestTheRateLimitIsEachCallersOwn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	noisy, quiet := s.token("noisy", "reader"), s.token("quiet", "reader")
	w := s.serveHTTP("--rate-limit", "0.01")
	w.want(200, "", w.send("POST /mcp", noisy, strings.NewReader(initialize)))
	w.want(429, "rate limit", w.send("POST /mcp", noisy, strings.NewReader(initialize)))
	w.want(200, "", w.send("POST /mcp", quiet, strings.NewReader(initialize)))
	if audit := s.run("log", "tail"); !bytes.Contains(audit, []byte("rate limit")) {
		t.Errorf("the refusal is not in the log: %s", audit)
	}
}

func TestUploads(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("c.toml", []byte("[http]\nmax_upload_mb = 1\nread_timeout = '2s'\n"))
	w := s.serveHTTP("--config", "c.toml")
	const sample = "# http://198.51.100.42/a\n"
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	part, _ := writer.CreateFormFile("file", `C:\Users\ann\b.sh`)
	_, _ = part.Write([]byte(sample))
	_ = writer.Close()
	w.want(200, `"original_path":"b.sh"`, w.send("POST /evidence", w.first, &form, "Content-Type", writer.FormDataContentType()))

	var stored tools.Stored
	decode(t, []byte(w.send("POST /evidence?name=../../etc/a.sh&case=IR-1", w.first, strings.NewReader(sample)).body), &stored)
	if text, failed := w.connect(w.first, "").try("mcp_triage_binary", `{"file_path": "`+stored.Ref+`"}`); failed || stored.OriginalPath != "a.sh" || !strings.Contains(text, "198.51.100.42") {
		t.Errorf("got %+v, and %s", stored, text)
	}

	large := strings.Repeat("x", 1<<20+1)
	w.want(413, "max_upload_mb", w.send("POST /evidence", w.first, strings.NewReader(large)))
	w.want(413, "max_upload_mb", w.send("POST /evidence", w.first, io.MultiReader(strings.NewReader(large)))) // of no stated length
	w.want(400, "empty", w.send("POST /evidence", w.first, nil))
	for _, request := range []string{"POST /evidence", "POST /mcp"} {
		stalled, rest := io.Pipe()
		w.want(408, "2s", w.send(request, w.first, io.MultiReader(strings.NewReader("{"), stalled)))
		rest.Close()
	}
	if left, _ := filepath.Glob(s.dir + "/state/vault/*.vault*"); len(left) != 2 {
		t.Errorf("the vault holds %v", left)
	}
}
