package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/testenv"
)

// site is a private workspace and state directory to run the built binary in.
type site struct {
	tb        testing.TB
	dir       string
	workspace string
	env       []string
}

// newSite returns a site whose processes also get the variables in env.
func newSite(tb testing.TB, env ...string) *site {
	tb.Helper()
	dir := tb.TempDir()
	s := &site{tb: tb, dir: dir, workspace: filepath.Join(dir, "workspace"), env: append(testenv.Environ(dir), env...)}
	if err := os.Mkdir(s.workspace, 0o755); err != nil {
		tb.Fatal(err)
	}
	return s
}

// write puts a file in the workspace and returns its path.
func (s *site) write(name string, content []byte) string {
	s.tb.Helper()
	path := filepath.Join(s.workspace, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.tb.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		s.tb.Fatal(err)
	}
	return path
}

// command returns glovebox with these arguments, ready to start in the workspace.
func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(s.tb), args...)
	cmd.Dir, cmd.Env = s.workspace, s.env
	return cmd
}

// run runs a command that must succeed, and returns its output.
func (s *site) run(args ...string) []byte {
	s.tb.Helper()
	cmd := s.command(args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		s.tb.Fatalf("glovebox %q: %v\n%s%s", args, err, out, &stderr)
	}
	return out
}

// session is the official SDK's client, connected to a server of its own.
type session struct {
	*mcp.ClientSession
	tb     testing.TB
	server *exec.Cmd
}

// serve starts a server with these flags, and connects in the newest revision.
func (s *site) serve(flags ...string) *session { return s.serveWith("", nil, flags...) }

func (s *site) serveWith(revision string, options *mcp.ClientOptions, flags ...string) *session {
	s.tb.Helper()
	cmd := s.command(append([]string{"serve"}, flags...)...)
	client := mcp.NewClient(&mcp.Implementation{Name: "test-client", Version: "1"}, options)
	cs, err := client.Connect(s.tb.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		s.tb.Fatalf("connect: %v", err)
	}
	s.tb.Cleanup(func() { _ = cs.Close() })
	return &session{ClientSession: cs, tb: s.tb, server: cmd}
}

// try calls a tool with JSON arguments, and returns the reply's text.
func (s *session) try(tool, arguments string) (text string, isError bool) {
	s.tb.Helper()
	result, err := s.CallTool(s.tb.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		s.tb.Fatalf("%s %s: %v", tool, arguments, err)
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// call is try for a call that must succeed. It decodes the result into out.
func (s *session) call(tool, arguments string, out any) {
	s.tb.Helper()
	text, isError := s.try(tool, arguments)
	if isError {
		s.tb.Fatalf("%s %s: %s", tool, arguments, text)
	}
	decode(s.tb, []byte(text), out)
}

func decode(tb testing.TB, doc []byte, out any) {
	tb.Helper()
	if err := json.Unmarshal(doc, out); err != nil {
		tb.Fatalf("%v in %.2000s", err, doc)
	}
}
