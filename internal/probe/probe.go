// Package probe checks that an MCP server, ours or anyone's, will work with real clients.
//
// It speaks JSON-RPC itself, because a client library hides the faults that it looks for.
// Start at [Run].
package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Target is a server, and what may be done to it.
type Target struct {
	Command string // a line of shell that serves on stdio; or
	URL     string // a Streamable HTTP endpoint
	Token   string
	Timeout time.Duration // for each answer

	// Call, if set, is the one tool that is called, with Arguments.
	Call      string
	Arguments json.RawMessage
}

// Report is the outcome. What it quotes of the server is untrusted.
type Report struct {
	Passed    bool    `json:"passed"`
	Server    string  `json:"server"`
	Checks    []Check `json:"checks"`
	StartupMS float64 `json:"startup_ms,omitempty"`
	LatencyMS float64 `json:"latency_ms,omitempty"`
	MemoryMB  float64 `json:"memory_mb,omitempty"`
}

// Check is one question and its answer.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// JSON-RPC's error codes.
const (
	parseError     = -32700
	methodNotFound = -32601
	invalidParams  = -32602
)

// Run checks the target. A server's fault is in the report; only a cancelled ctx is an error.
func Run(ctx context.Context, t Target) (Report, error) {
	p := &prober{Target: t}
	// Each era has a connection of its own, one after the other: a server may hold a lock or a port.
	old := p.connect(ctx, "")
	greeted := old.initialize(ctx)
	if greeted == nil {
		p.examine(ctx, old)
	}
	old.close()
	modern := p.connect(ctx, modernRevision)
	discovered := modern.discover(ctx)
	if greeted != nil && discovered == nil {
		p.examine(ctx, modern)
	}
	modern.close()

	examined := p.Checks
	p.Checks = nil
	p.handshake("handshake_initialize", old, greeted, discovered)
	p.handshake("handshake_discover", modern, discovered, greeted)
	if p.Checks = append(p.Checks, examined...); t.Command != "" {
		p.strayOutput(slices.Concat(old.stray(), modern.stray()))
	}
	p.Passed = !slices.ContainsFunc(p.Checks, func(c Check) bool { return !c.Passed })
	return p.Report, ctx.Err()
}

type prober struct {
	Target
	Report
}

// note records a check: failed with err, or passed with the detail.
func (p *prober) note(name string, err error, format string, args ...any) {
	c := Check{name, err == nil, fmt.Sprintf(format, args...)}
	if err != nil {
		c.Detail = err.Error()
	}
	c.Detail = fmt.Sprintf("%.2000s", c.Detail)
	p.Checks = append(p.Checks, c)
}

// handshake lets a server speak one era only, if it says no to the other.
func (p *prober) handshake(name string, s *session, err, other error) {
	if _, refused := errors.AsType[*rpcError](err); refused && other == nil {
		p.note(name, nil, "not spoken, and refused cleanly: %v", err)
		return
	}
	p.Server = cmp.Or(p.Server, s.server)
	p.note(name, err, "revision %s", s.revision)
}

func (p *prober) examine(ctx context.Context, s *session) {
	heartbeat := "ping"
	if s.modern() { // which has no ping
		heartbeat = "server/discover"
	}
	_, err := s.call(ctx, heartbeat, params{})
	p.note("ping", err, "answered")
	p.measure(ctx, s, heartbeat, err)

	tools, err := s.listTools(ctx)
	p.note("tools_list", err, "tools: %d", len(tools))
	invalid, unportable := lint(tools)
	p.note("schemas_valid", problems(invalid), "every schema is well formed")
	p.note("schemas_portable", problems(unportable), "no form that a known client rejects")

	_, err = s.call(ctx, "glovebox/no_such_method", params{})
	p.note("unknown_method", wantCode(err, methodNotFound), "error %d", methodNotFound)
	p.unknownTool(ctx, s)
	if p.Call != "" {
		p.note("tool_call", s.callTool(ctx, p.Call, p.Arguments), "%s succeeded", p.Call)
	}
	// Last, since it is what a server is likeliest not to survive.
	if err = wantCode(s.sendBroken(ctx), parseError); err == nil {
		_, err = s.call(ctx, heartbeat, params{})
	}
	p.note("broken_json", err, "error %d, and it goes on serving", parseError)
}

func (p *prober) unknownTool(ctx context.Context, s *session) {
	switch err := s.callTool(ctx, "glovebox_no_such_tool", nil); {
	case !s.offersTools:
		p.note("unknown_tool", nil, "it offers no tools")
	case errors.Is(err, errToolFailed):
		p.note("unknown_tool", nil, "a tool error, which clients cope with; the specification has the error %d", invalidParams)
	default:
		p.note("unknown_tool", wantCode(err, invalidParams), "error %d", invalidParams)
	}
}

// measure reports figures. Only a server that stops answering fails it.
func (p *prober) measure(ctx context.Context, s *session, heartbeat string, err error) {
	p.StartupMS = milliseconds(s.startup)
	p.note("startup", nil, "%.0f ms to the first answer", p.StartupMS)
	times := make([]time.Duration, 9)
	for i := 0; i < len(times) && err == nil; i++ {
		began := time.Now()
		_, err = s.call(ctx, heartbeat, params{})
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	p.LatencyMS = milliseconds(times[len(times)/2])
	p.note("latency", err, "%.2f ms, the median of %d", p.LatencyMS, len(times))
	if child, ok := s.link.(*process); ok {
		p.MemoryMB = child.residentMB()
		p.note("memory", nil, "%.0f MB resident, with its child processes", p.MemoryMB)
	}
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (p *prober) strayOutput(lines []string) {
	var err error
	if len(lines) > 0 {
		err = fmt.Errorf("standard output has what is not JSON-RPC, such as %.200q; write logs to standard error", lines[0])
	}
	p.note("stdout_clean", err, "nothing but protocol")
}

func wantCode(err error, code int) error {
	switch got, ok := errors.AsType[*rpcError](err); {
	case err == nil:
		return fmt.Errorf("it answered with a result; the error %d is due", code)
	case !ok || got.Code != code:
		return fmt.Errorf("%w; the error %d is due", err, code)
	}
	return nil
}

func problems(all []string) error {
	if len(all) == 0 {
		return nil
	}
	return errors.New(strings.Join(all, "; "))
}
