package detonate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"glovebox/engines/detonate/internal/api"
	"glovebox/engines/internal/advice"
	"glovebox/sandbox"
	"glovebox/sandbox/broker"
)

// failure is a step that did not work, and what may be done about it.
type failure struct {
	error
	passing    bool          // it may work later
	retryAfter time.Duration // how much later, if the server said
	throttled  bool          // the server turned it away unread
	declined   bool          // the API understood it, and said no
	unsure     bool          // the server may have acted on it
}

func (f *failure) Unwrap() error { return f.error }

// step makes a request, and again as long as the server's rate limit asks for a bearable wait.
func (c *Client) step(ctx context.Context, request api.Request, inputs ...sandbox.Input) (api.Reply, error) {
	const mostTries, longestWait = 5, 5 * time.Minute
	for try := 1; ; try++ {
		reply, err := c.once(ctx, request, inputs)
		f, ok := errors.AsType[*failure](err)
		if !ok || !f.throttled || try == mostTries || f.retryAfter > longestWait {
			return reply, err
		}
		wait := cmp.Or(max(f.retryAfter, 0), c.options.Poll*time.Duration(try))
		c.options.Progress(fmt.Sprintf("the server limits requests; waiting %v", wait.Round(time.Second)))
		if err := sleep(ctx, wait); err != nil {
			return reply, err
		}
	}
}

// once runs the client in a container of its own, beside a broker of its own.
func (c *Client) once(ctx context.Context, request api.Request, inputs []sandbox.Input) (reply api.Reply, err error) {
	request.Kind, request.MaxReport = c.options.Kind, c.options.MaxReport
	doc, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	b, err := broker.Start(ctx, c.options.Dir, c.server, request.Routes())
	if err != nil {
		return reply, err
	}
	defer b.Close()
	limits := sandbox.Limits{Time: 2 * time.Minute, Memory: 512 << 20, Scratch: 1 << 20, Output: 32 << 20}
	if request.Op == api.Upload || request.Op == api.Report {
		limits.Time = 15 * time.Minute
	}
	ran, err := c.runner.Run(ctx, sandbox.Spec{Image: sandbox.Bare, Self: true, Argv: []string{api.Command}, Socket: b.Socket(), Limits: limits,
		Inputs: append(inputs, sandbox.Input{Name: api.RequestFile, Data: bytes.NewReader(doc), Size: int64(len(doc))})})
	if err == nil {
		c.place = ran.Place
		reply, err = replyOf(ran)
	}
	switch outcome := b.Outcome(); {
	case err != nil:
		return reply, &failure{error: err, passing: ran.TimedOut || errors.Is(err, sandbox.ErrBusy), unsure: outcome.Connected}
	case outcome.Err != nil:
		return reply, c.unreached(outcome)
	case reply.Fault != nil:
		return reply, c.refused(request.Op, reply.Fault, outcome.Connected)
	}
	return reply, nil
}

func replyOf(ran sandbox.Result) (reply api.Reply, err error) {
	switch {
	case ran.TimedOut:
		return reply, advice.Errorf("check that the server is not overloaded", "the server did not finish its reply in %v", ran.Limits.Time)
	case ran.Truncated || ran.OutOfMemory:
		return reply, advice.Errorf("read the report on the server", "what the server sent does not fit in the client's container")
	case ran.ExitCode != 0 || json.Unmarshal(ran.Stdout, &reply) != nil:
		return reply, advice.Errorf("see `glovebox doctor`", "the client in the sandbox failed with exit code %d: %.300s", ran.ExitCode, ran.Stderr)
	}
	return reply, nil
}

const checkAddress = "check CAPE_API_URL, or url and kind in [detonate]"

// unreached explains what the broker saw go wrong.
func (c *Client) unreached(o broker.Outcome) *failure {
	f, next := &failure{unsure: o.Connected}, checkAddress+", and that the server is up"
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](o.Err)
	switch {
	case untrusted:
		next = "use the name in the server's certificate; if a private CA signed it, set ca_file in [detonate]"
	case errors.Is(o.Err, broker.ErrRedirect):
		next, f.unsure = "no redirect is followed: configure the address that the API itself answers at", false
	case errors.Is(o.Err, broker.ErrTooLarge):
		next = "for a report, raise max_report_mb in [detonate]"
	default:
		f.passing = true
	}
	f.error = advice.Errorf(next, "%s: %w", c.URL(), o.Err)
	return f
}

// refused explains the server's own answer.
func (c *Client) refused(op api.Op, fault *api.Fault, connected bool) *failure {
	f := &failure{retryAfter: fault.RetryAfter}
	var next string
	switch status := fault.Status; {
	case status == 0:
		return &failure{error: advice.Errorf("call again", "%w", fault), passing: connected, unsure: connected}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		next = "set CAPE_API_KEY, or api_key in [detonate], to a key that the server accepts"
	case status == http.StatusTooManyRequests:
		f.passing, f.throttled = true, true
		next = fmt.Sprintf("call again in %v, or have the server's operator raise this user's rate", max(fault.RetryAfter, time.Minute).Round(time.Second))
	case status == http.StatusRequestEntityTooLarge:
		next = "have the server's operator raise its limit on uploads, and its proxy's"
	case status >= http.StatusInternalServerError:
		f.passing, f.unsure, next = true, true, "call again later; the server's log says what failed"
	case fault.Unreadable && status == http.StatusOK && op == api.Report:
		next = "have the server's operator allow this user to download reports"
	case fault.Unreadable:
		f.unsure, next = status/100 == 2, checkAddress+"; a login page may stand before the API"
	case strings.Contains(strings.ToLower(fault.Message), "disabled"):
		f.declined, next = true, "have the server's operator turn this route on in api.conf"
	case op == api.Upload:
		f.declined, next = true, "no task was made; the server's own settings decide what it takes"
	default:
		f.declined, next = true, "check the task's id, and that this is the server that gave it"
	}
	f.error = advice.Errorf(next, "%s answered the %s request with: %w", c.URL(), op, fault)
	return f
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
