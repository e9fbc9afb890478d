package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/testenv"
)

// revisions are the newest, and the newest and oldest that begin with initialize.
var revisions = []string{"2026-07-28", "2025-11-25", "2024-11-05"}

func TestTheMainJobInEveryRevision(t *testing.T) {
	testenv.Program(t, "readelf", "binutils")
	program, err := os.ReadFile(testenv.Program(t, "sleep", "coreutils"))
	if err != nil {
		t.Fatal(err)
	}
	for _, revision := range revisions {
		s := newSite(t)
		s.write("sample", program)
		agent := s.serveWith(revision, nil, "--case", "IR-1")
		if got := agent.InitializeResult().ProtocolVersion; got != revision {
			t.Errorf("asked for %s, got %s", revision, got)
		}
		var triaged struct{ Format, Ref, Untrusted string }
		agent.call("mcp_triage_binary", `{"file_path": "sample", "deep": "false"}`, &triaged)
		var ran struct {
			Stdout  string
			Sandbox struct{ Network string }
		}
		agent.call("mcp_run_diagnostic_tool", fmt.Sprintf(`{"tool_name": "readelf", "target_file": %q, "args": "[\"-h\"]"}`, triaged.Ref), &ran)
		if triaged.Format != "elf" || triaged.Untrusted == "" || !strings.Contains(ran.Stdout, "ELF Header") || ran.Sandbox.Network != "none" {
			t.Errorf("%s: got %+v and %+v", revision, triaged, ran)
		}

		if text, isError := agent.try("mcp_triage_binary", `{"file_path": "../state/glovebox.db"}`); !isError || !strings.Contains(text, "Next step:") {
			t.Errorf("a path outside gave %s", text)
		}
		if _, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "no_such_tool"}); err == nil {
			t.Error("an unknown tool was served")
		}
		var log struct {
			Entries []struct{ Caller, Case, Outcome string }
		}
		decode(t, s.run("log", "tail", "--format", "json"), &log)
		if got := fmt.Sprint(log.Entries); strings.Count(got, "(test-client) IR-1 complete") != 2 || strings.Count(got, "(test-client) IR-1 refused") != 2 {
			t.Errorf("%s: the log has %s", revision, got)
		}
	}
}

func TestALargeResultIsPagedFromTheStore(t *testing.T) {
	const urls = 1500
	s := newSite(t)
	var text strings.Builder
	for i := range urls {
		fmt.Fprintf(&text, "http://example.org/<%d>&/path/%d http://example.org/%d\n", i, i, i)
	}
	path := s.write("urls.txt", []byte(text.String()))
	var whole struct{ IOCs []json.RawMessage }
	decode(t, s.run("triage", path, "--format", "json"), &whole)

	agent, cursor, seen := s.serve(), "", 0
	for pages := 1; pages == 1 || cursor != ""; pages++ {
		result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp_triage_binary", Arguments: map[string]string{"file_path": "urls.txt", "cursor": cursor}})
		if err != nil || result.IsError {
			t.Fatalf("page %d: %+v, %v", pages, result, err)
		}
		if reply, _ := json.Marshal(result); len(reply) >= 40_000 {
			t.Errorf("page %d has %d bytes", pages, len(reply))
		}
		var page struct {
			IOCs       []json.RawMessage
			NextCursor string `json:"next_cursor"`
		}
		structured, _ := json.Marshal(result.StructuredContent)
		decode(t, structured, &page)
		seen, cursor = seen+len(page.IOCs), page.NextCursor
		_ = os.Remove(path) // later pages need no file
	}
	if seen != len(whole.IOCs) || seen < urls {
		t.Errorf("the pages hold %d indicators, and the CLI gave %d", seen, len(whole.IOCs))
	}
}

// slowCall is a triage that takes seconds and little disk.
func slowCall(s *site) *mcp.CallToolParams {
	if err := os.Truncate(s.write("sparse", nil), 2<<30); err != nil {
		s.tb.Fatal(err)
	}
	return &mcp.CallToolParams{Name: "mcp_triage_binary", Arguments: map[string]string{"file_path": "sparse"}}
}

func TestProgressAndCancellation(t *testing.T) {
	for _, revision := range revisions[:2] {
		s := newSite(t)
		ctx, cancel := context.WithCancel(t.Context())
		agent := s.serveWith(revision, &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			if r.Params.ProgressToken == "token" && r.Params.Progress > 1 {
				cancel()
			}
		}})
		params := slowCall(s)
		params.SetProgressToken("token")
		if _, err := agent.CallTool(ctx, params); err == nil {
			t.Fatalf("%s: the call ran to its end with no progress", revision)
		}
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			log := string(s.run("log", "tail"))
			if strings.Contains(log, "cancelled") {
				break
			}
			if strings.Contains(log, "complete") || time.Now().After(deadline) {
				t.Fatalf("%s: the work went on:\n%s", revision, log)
			}
		}
	}
}

func TestAJobOfAKilledServerSaysSo(t *testing.T) {
	s := newSite(t)
	slowCall(s)
	first := s.serve("--job-after", "50ms")
	var job struct {
		Status string
		ID     string `json:"job_id"`
	}
	first.call("mcp_triage_binary", `{"file_path": "sparse"}`, &job)
	second := s.serve()
	if o := second.outcomeOf(job.ID); job.Status != "running" || o.JobState != "running" {
		t.Fatalf("got %+v, then %+v", job, o)
	}
	_ = first.server.Process.Kill()
	var o outcome
	if second.call("mcp_manage_job", fmt.Sprintf(`{"id": %q, "wait": 30}`, job.ID), &o); o.JobState != "interrupted" || o.Status != "incomplete" {
		t.Errorf("got %+v", o)
	}
}

func TestFlagsRemoveTools(t *testing.T) {
	s := newSite(t)
	for flag, forbidden := range map[string]func(*mcp.ToolAnnotations) bool{
		"--read-only":  func(a *mcp.ToolAnnotations) bool { return !a.ReadOnlyHint },
		"--no-network": func(a *mcp.ToolAnnotations) bool { return *a.OpenWorldHint },
	} {
		list, err := s.serve(flag).ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) == 0 {
			t.Fatalf("%s: %v", flag, err)
		}
		for _, tool := range list.Tools {
			if forbidden(tool.Annotations) {
				t.Errorf("%s lists %s", flag, tool.Name)
			}
		}
	}
	file := s.write("a", []byte("x"))
	_, err := s.serve("--read-only").CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp_quarantine_artifact", Arguments: map[string]string{"file_path": "a"}})
	fails(t, s.command("call", "--read-only", "mcp_quarantine_artifact", `{"file_path": "a"}`), "read-only")
	if err == nil || !present(file) {
		t.Errorf("an unlisted tool ran: %v", err)
	}
}

// TestOnlyProtocolReachesStdout speaks raw lines, some of them bad, to a server with much to say.
func TestOnlyProtocolReachesStdout(t *testing.T) {
	s := newSite(t)
	cmd := s.command("serve", "--config", s.outside("c.toml", "no_such_key = 1"))
	cmd.Dir = "/"
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(out)
	for _, step := range [][2]string{
		{"\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}` + "\r", s.dir + "/state/inbox"},
		{"{broken", "-32700"},
		{`{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"` + strings.Repeat("x", 5<<20) + `"}}`, `"id":7,"error"`},
		{`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"mcp_triage_binary","arguments":{"file_path":"/etc/passwd"}}}`, "outside the workspace"},
		{`{"jsonrpc":"2.0","id":3,"method":"ping"}`, `"result":{}`},
	} {
		fmt.Fprintln(in, step[0])
		if line, err := replies.ReadString('\n'); err != nil || !json.Valid([]byte(line)) || !strings.Contains(line, step[1]) {
			t.Errorf("%.60s: got %.300s, %v", step[0], line, err)
		}
	}
	in.Close()
	if rest, _ := io.ReadAll(replies); len(rest) > 0 || cmd.Wait() != nil {
		t.Errorf("the server ended with %v, after %q", cmd.ProcessState, rest)
	}
}
