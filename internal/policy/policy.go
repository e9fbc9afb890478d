// Package policy decides what an agent may call.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"glovebox/internal/hint"
)

// ErrDenied marks a call that policy forbids.
var ErrDenied = errors.New("not allowed")

// The toolsets that a server can offer.
const (
	Respond   = "respond"
	Code      = "code"
	Workspace = "workspace" // off unless it is asked for
)

// Role is how far an HTTP caller is trusted. A local caller has none, and no role's limits.
type Role string

// The roles. Each can do all that the one before can.
const (
	Reader    Role = "reader"
	Analyst   Role = "analyst"
	Responder Role = "responder"
)

func (r Role) rank() int { return slices.Index([]Role{Reader, Analyst, Responder, ""}, r) }

// Effect is the most that a tool can do to the machine, Glovebox's own records aside.
type Effect int

// The effects. The zero value is none of them, so a tool has to state its own.
const (
	ReadOnly    Effect = iota + 1
	Additive           // adds something; never changes or removes what was there
	Destructive        // may change, move or stop something
)

// Traits are what policy and a client's hints need to know of a tool.
type Traits struct {
	Sets       []string
	Effect     Effect
	Idempotent bool // a repeated call changes nothing more
	Network    bool // reaches another machine
	Gated      bool // its handler asks for authority before every change, so it may wait for a person
	Role       Role // the least that may call it, if its effect does not tell
}

// Needs returns the least role that may call the tool.
func (t Traits) Needs() Role {
	switch {
	case t.Role != "":
		return t.Role
	case t.Gated:
		return Responder
	case t.Effect == ReadOnly:
		return Reader
	}
	return Analyst
}

// Rule is what becomes of an agent's request for a gated action.
type Rule string

// The rules.
const (
	Approve Rule = "approve" // it waits for a person
	Allow   Rule = "allow"
	Deny    Rule = "deny"
)

// Policy is what the operator allows agents.
type Policy struct {
	Toolsets  []string // empty means respond and code
	ReadOnly  bool
	NoNetwork bool
	Role      Role
}

// Validate refuses a toolset that does not exist.
func (p Policy) Validate() error {
	known := []string{Respond, Code, Workspace}
	for _, set := range p.Toolsets {
		if !slices.Contains(known, set) {
			return hint.Wrap(fmt.Errorf("unknown toolset %q", set), "use any of "+strings.Join(known, ", "))
		}
	}
	return nil
}

// Check returns nil if a tool with these traits is offered, and otherwise why not.
func (p Policy) Check(t Traits) error {
	offered := func(set string) bool {
		return len(p.Toolsets) == 0 && set != Workspace || slices.Contains(p.Toolsets, set)
	}
	switch {
	case !slices.ContainsFunc(t.Sets, offered):
		return denied("its toolset is off", "--toolsets")
	case p.ReadOnly && t.Effect != ReadOnly:
		return denied("the server is read-only", "--read-only")
	case p.NoNetwork && t.Network:
		return denied("the server may not use the network", "--no-network")
	case p.Role.rank() < t.Needs().rank():
		return denied(fmt.Sprintf("it needs the role %s, and this token has %s", t.Needs(), p.Role), "`glovebox token create --role`")
	}
	return nil
}

func denied(why, flag string) error {
	return hint.Wrap(fmt.Errorf("%w: %s", ErrDenied, why), "the operator decides this with "+flag)
}
