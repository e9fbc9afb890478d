// Package call is the one path that every call takes, from either front door:
//
//	decode and validate → policy → handler (workspace paths, engine) → stored result → audit
//
// Start at [Tool] to add an ability, and at [Env.Invoke] to see the path.
package call

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/schema"
)

// MaxArguments bounds the JSON of one call's arguments, in bytes.
const MaxArguments = 2 << 20

// Tool is one ability. In and Out are structs that package schema can describe. Out's
// fields stand in order of importance, and share no name with those of [Meta].
type Tool[In, Out any] struct {
	Name        string
	Title       string
	Description string
	Traits      policy.Traits
	Untrusted   bool // the result quotes a sample, a log or a repository

	// Run does the work. An error leaves everything as it was.
	Run func(context.Context, *Call, In) (Out, error)
}

// Any is a [Tool] whatever its types.
type Any interface {
	Describe() Description
	InputSchema() *schema.Schema
	OutputSchema() *schema.Schema

	bind(args []byte) (work, error)
}

// Description is a tool's name and nature.
type Description struct {
	Name, Title, Description string
	Traits                   policy.Traits
	Untrusted                bool
}

// work is a handler with its input in place. It returns the result's own fields as JSON.
type work func(context.Context, *Call) ([]byte, error)

// Common are the parameters that every tool takes.
type Common struct {
	Cursor string `json:"cursor,omitempty" help:"The next_cursor of the last reply, to get the next page of that result. Nothing runs again."`
	Case   string `json:"case,omitempty" help:"The case to file this call under in the audit log."`
}

// Describe implements [Any].
func (t *Tool[In, Out]) Describe() Description {
	return Description{t.Name, t.Title, t.Description, t.Traits, t.Untrusted}
}

// InputSchema describes In and the [Common] parameters.
func (*Tool[In, Out]) InputSchema() *schema.Schema {
	s := schema.For[In]()
	s.Properties = append(s.Properties, schema.For[Common]().Properties...)
	return s
}

// OutputSchema describes any reply. Only [Meta] has required fields, because a later
// page, a running job and a pending approval each lack some of Out.
func (t *Tool[In, Out]) OutputSchema() *schema.Schema {
	s := schema.For[Meta]()
	s.Properties = append(s.Properties, schema.For[paging]().Properties...)
	out := schema.For[Out]()
	relax(out)
	for _, p := range out.Properties {
		if s.Properties.Get(p.Name) != nil {
			panic(fmt.Sprintf("call: the result of %s has a field %q of its own", t.Name, p.Name))
		}
	}
	s.Properties = append(s.Properties, out.Properties...)
	return s
}

func relax(s *schema.Schema) {
	if s == nil {
		return
	}
	s.Required = nil
	relax(s.Items)
	relax(s.Values)
	for _, p := range s.Properties {
		relax(p.Schema)
	}
}

func (t *Tool[In, Out]) bind(args []byte) (work, error) {
	in, err := t.decode(args)
	return t.withInput(in, new(Out)), err
}

func (t *Tool[In, Out]) decode(args []byte) (In, error) {
	var in In
	s := t.InputSchema()
	unknown, err := s.Decode(args, &in)
	if len(unknown) > 0 {
		err = fmt.Errorf("unknown parameter %.60q; did you mean %q?", unknown[0].Key, unknown[0].Nearest)
	}
	return in, hint.Wrap(err, t.Name+" takes "+strings.Join(s.Properties.Names(), ", "))
}

func (t *Tool[In, Out]) withInput(in In, out *Out) work {
	return func(ctx context.Context, c *Call) (fields []byte, err error) {
		if *out, err = t.Run(ctx, c, in); err != nil {
			return nil, err
		}
		return schema.Encode(out)
	}
}

// Do calls t with a typed input, by the same path as [Env.Invoke].
func Do[In, Out any](ctx context.Context, env *Env, req Request, t *Tool[In, Out], in In) (*Reply, Out, error) {
	var out Out
	args, err := json.Marshal(in)
	if err != nil {
		return nil, out, err
	}
	reply, err := env.invoke(ctx, req, t, args, func() (work, error) {
		decoded, err := t.decode(args)
		// JSON cannot carry a file name that is not UTF-8, and such files need triage too.
		if bytes.Contains(args, []byte(`\ufffd`)) {
			decoded = in
		}
		return t.withInput(decoded, &out), err
	})
	return reply, out, err
}
