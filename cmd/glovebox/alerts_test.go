package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/tools"
)

func TestAnAlertThatFailsIsSentLater(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	bodies := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); up.Load() && r.Header.Get("Authorization") == "Bearer made-up" {
			bodies <- string(body)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer hook.Close()
	syslog, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer syslog.Close()

	s := newSite(t)
	s.write("image/etc/crontab", []byte("@daily root /tmp/x\n"))
	s.write("c.toml", fmt.Appendf(nil, "[alerts]\nwebhook = %q\nwebhook_token = 'made-up'\nsyslog = 'udp://%s'\n", hook.URL+"/private-path", syslog.LocalAddr()))
	var first, second assessment
	out := s.run("--config", "c.toml", "assess", "--root", "image", "--format", "json")
	if decode(t, out, &first); !strings.Contains(string(out), "alert_not_delivered") || strings.Contains(string(out), "private-path") {
		t.Errorf("the failure is not told, or tells the URL: %s", out)
	}
	up.Store(true)
	decode(t, s.run("--config", "c.toml", "assess", "--root", "image", "--format", "json"), &second)
	if len(bodies) != 2 || !strings.Contains(<-bodies, first.RunID) || !strings.Contains(<-bodies, second.RunID) {
		t.Error("the webhook did not get both runs, in order")
	}
	datagram := make([]byte, 1<<14)
	_ = syslog.SetDeadline(time.Now().Add(patience(true)))
	if n, _, err := syslog.ReadFrom(datagram); err != nil || !strings.Contains(string(datagram[:n]), "/tmp/x") {
		t.Errorf("syslog got %q, %v", datagram[:n], err)
	}
}

func TestAScheduleRunsUntilItIsStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("image/etc/hostname", []byte("web1"))
	cmd := s.command("assess", "--root", "image", "--schedule", "@every 1s", "--format", "json")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	var runs [2]assessment
	for i, lines := 0, bufio.NewScanner(out); i < len(runs) && lines.Scan(); i++ {
		decode(t, lines.Bytes(), &runs[i])
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil || runs[1].RunID == runs[0].RunID || runs[1].StartedAt.Before(runs[0].FinishedAt) {
		t.Errorf("got %v, and the runs %+v", err, runs)
	}
}

func TestPromptsAndPlaybooksNameOnlyRealTools(t *testing.T) {
	t.Parallel()
	agent := newSite(t).serve()
	var texts []string
	for _, p := range tools.Prompts() {
		arguments := map[string]string{}
		for _, a := range p.Arguments {
			arguments[a.Name] = "one\ntwo\x1b"
		}
		got, err := agent.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: p.Name, Arguments: arguments})
		if err != nil {
			t.Fatal(err)
		}
		text := got.Messages[0].Content.(*mcp.TextContent).Text
		if texts = append(texts, text); !strings.Contains(text, "> one\n> two") || strings.Contains(text, "\x1b") {
			t.Errorf("%s does not quote its arguments:\n%s", p.Name, text)
		}
	}
	for _, r := range tools.Resources() {
		got, err := agent.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: r.URI})
		if err != nil {
			t.Fatalf("%s: %v", r.URI, err)
		}
		texts = append(texts, got.Contents[0].Text)
	}
	for word := range strings.FieldsFuncSeq(strings.Join(texts, " "), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') }) {
		if _, err := tools.Find(word); strings.HasPrefix(word, "mcp_") && !strings.HasPrefix(word, "mcp_prompt_") && err != nil {
			t.Error(err)
		}
	}
}
