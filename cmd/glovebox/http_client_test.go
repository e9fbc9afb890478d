package main

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// webServer is `serve --http` on a free port of loopback.
type webServer struct {
	*site
	cmd   *exec.Cmd
	url   string // without a path
	first string // the token that it made, if it did
	// exited waits for its end, and returns what it logged after its start.
	exited func() (string, error)
}

func (s *site) serveHTTP(flags ...string) *webServer {
	s.tb.Helper()
	w := &webServer{site: s, cmd: s.command(append([]string{"serve", "--http", "127.0.0.1:0"}, flags...)...)}
	stderr, err := w.cmd.StderrPipe()
	if err != nil || w.cmd.Start() != nil {
		s.tb.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	for w.url == "" && lines.Scan() {
		var entry struct{ URL, Token string }
		decode(s.tb, lines.Bytes(), &entry)
		w.url, w.first = strings.TrimSuffix(entry.URL, "/mcp"), w.first+entry.Token
	}
	w.exited = sync.OnceValues(func() (string, error) {
		log, _ := io.ReadAll(stderr)
		return string(log), w.cmd.Wait()
	})
	go w.exited() //nolint:errcheck // this only keeps the pipe empty
	s.tb.Cleanup(func() { _, _ = w.stop() })
	return w
}

func (w *webServer) stop() (log string, err error) {
	_ = w.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	return w.exited()
}

func (s *site) token(name, role string) string {
	return strings.TrimSpace(string(s.run("token", "create", name, "--role", role)))
}

// bearer is a transport that sends a token.
type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// connect uses the official client, in a revision of Streamable HTTP, or over "sse".
func (w *webServer) connect(token, revision string) *session {
	w.tb.Helper()
	client := &http.Client{Transport: bearer(token)}
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: w.url + "/mcp", HTTPClient: client}
	if revision == "sse" {
		transport, revision = &mcp.SSEClientTransport{Endpoint: w.url + "/sse", HTTPClient: client}, "2024-11-05"
	}
	cs, err := mcp.NewClient(&mcp.Implementation{Name: "test-client", Version: "1"}, nil).Connect(w.tb.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		w.tb.Fatalf("connect: %v", err)
	}
	w.tb.Cleanup(func() { _ = cs.Close() })
	return &session{ClientSession: cs, tb: w.tb}
}

type webReply struct {
	status int
	header http.Header
	body   string
}

// send makes one plain request, such as "POST /mcp". headers are names and values in turn.
func (w *webServer) send(request, token string, body io.Reader, headers ...string) webReply {
	w.tb.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(w.tb.Context(), method, w.url+path, body)
	if err != nil {
		w.tb.Fatal(err)
	}
	if r.Header.Set("Content-Type", "application/json"); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	// An event stream that should have been refused would never end.
	resp, err := (&http.Client{Timeout: time.Minute}).Do(r)
	if err != nil {
		w.tb.Fatal(err)
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return webReply{resp.StatusCode, resp.Header, string(text)}
}

func (w *webServer) want(status int, text string, got webReply) {
	w.tb.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		w.tb.Errorf("got %d %.300s; want %d with %q", got.status, got.body, status, text)
	}
}
