package call

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"unicode"

	"glovebox/internal/audit"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/results"
	"glovebox/internal/schema"
)

// Invoke calls t with arguments as a client sent them. Whatever the outcome, the call
// is in the audit log before Invoke returns.
func (e *Env) Invoke(ctx context.Context, req Request, t Any, args []byte) (*Reply, error) {
	if s := string(bytes.TrimSpace(args)); s == "" || s == "null" {
		args = []byte("{}")
	}
	return e.invoke(ctx, req, t, args, func() (work, error) { return t.bind(args) })
}

// Refuse records a call that reached no tool, and returns why.
func (e *Env) Refuse(ctx context.Context, req Request, tool string, args []byte, why error) error {
	return e.newRecord(req, tool, args).fail(ctx, audit.Refused, why)
}

func (e *Env) invoke(ctx context.Context, req Request, t Any, args []byte, bind func() (work, error)) (*Reply, error) {
	about := t.Describe()
	rec := e.newRecord(req, about.Name, args)
	common, err := e.admit(req, about, args)
	rec.entry.Case = common.Case
	if err != nil {
		return nil, rec.fail(ctx, audit.Refused, err)
	}
	if common.Cursor != "" {
		return e.nextPage(ctx, rec, common.Cursor)
	}
	run, err := bind()
	if err != nil {
		return nil, rec.fail(ctx, audit.Refused, err)
	}
	reply, err := e.newCall(req, about, rec).perform(ctx, about, run)
	if err == nil && req.Paged && reply.secret == "" {
		reply.JSON, err = results.FirstPage(ctx, e.DB, reply.stored)
	}
	return reply, err
}

// admit applies the checks that are the same for every tool.
func (e *Env) admit(req Request, about Description, args []byte) (Common, error) {
	common := Common{Case: req.Case}
	if len(args) > MaxArguments {
		return common, hint.Errorf("send less in one call", "the arguments have %d bytes; the limit is %d", len(args), MaxArguments)
	}
	if _, err := schema.For[Common]().Decode(args, &common); err != nil {
		return common, hint.Wrap(err, `send the arguments as one JSON object, such as {"file_path": "sample.bin"}`)
	}
	common.Case = cmp.Or(strings.TrimSpace(common.Case), req.Case)
	if err := CheckCase(common.Case); err != nil {
		return Common{}, err
	}
	if !req.Caller.Operator {
		if err := e.Policy.Check(about.Traits); err != nil {
			return common, fmt.Errorf("%s is %w", about.Name, err)
		}
	}
	return common, nil
}

// CheckCase keeps a case's name fit to be a file's name too.
func CheckCase(name string) error {
	const longest = 64
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.#: ", r)
	}
	if len(name) > longest || strings.ContainsFunc(name, odd) || strings.HasPrefix(name, ".") {
		return hint.Errorf("use up to 64 letters, digits, spaces and - _ . # : with no dot first", "%.80q cannot name a case", name)
	}
	return nil
}

func (e *Env) newCall(req Request, about Description, rec *record) *Call {
	c := &Call{Env: e, Caller: req.Caller, Case: rec.entry.Case, request: req, record: rec, meta: Meta{Status: Complete}}
	if about.Untrusted {
		c.meta.Untrusted = UntrustedNotice
	}
	for _, message := range e.Config.Warnings {
		c.Warn("operator_config", "%s", message)
	}
	return c
}

// perform runs the work and records its outcome.
func (c *Call) perform(ctx context.Context, about Description, run work) (*Reply, error) {
	// A change must leave a trace even if the process dies while making it. A gated tool
	// leaves its trace in Authorize.
	if about.Traits.Effect == policy.Destructive && !about.Traits.Gated {
		if err := c.record.note(ctx, audit.Started); err != nil {
			return nil, err
		}
	}
	if c.request.Patience > 0 {
		return c.performPatiently(ctx, run)
	}
	fields, err := guarded(ctx, c, run)
	return c.conclude(ctx, fields, err)
}

// conclude records what the handler returned, and makes the reply.
func (c *Call) conclude(ctx context.Context, fields []byte, err error) (*Reply, error) {
	if errors.Is(err, errPending) {
		fields, err = nil, nil
	}
	if err != nil {
		return nil, c.record.fail(ctx, outcomeOf(ctx, err), err)
	}
	reply := &Reply{Meta: c.meta, Negative: c.negative, secret: c.secret}
	return reply, c.record.finish(ctx, reply, fields)
}

// guarded turns a handler's panic into an error, so that it is audited and costs one
// call, not the server.
func guarded(ctx context.Context, c *Call, run work) (fields []byte, err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a tool panicked", "panic", p, "stack", string(debug.Stack()))
			err = hint.Errorf("this is a fault in Glovebox; report it with the trace from stderr", "internal error: %v", p)
		}
	}()
	return run(ctx, c)
}

func (e *Env) nextPage(ctx context.Context, rec *record, cursor string) (*Reply, error) {
	page, err := results.Page(ctx, e.DB, rec.owner, rec.entry.Tool, cursor)
	if err != nil {
		return nil, rec.fail(ctx, audit.Refused, err)
	}
	reply := &Reply{JSON: page}
	if _, err := schema.For[Meta]().Decode(page, &reply.Meta); err != nil {
		return nil, rec.fail(ctx, audit.Failed, errors.Join(errors.New("the stored page is damaged"), err))
	}
	rec.entry.Follows = reply.AuditID
	return reply, rec.note(ctx, audit.Paged)
}
