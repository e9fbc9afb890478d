package call

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"glovebox/internal/config"
)

// Caller is who makes a call.
type Caller struct {
	// Name is what the audit log shows.
	Name string
	// Owner is who may read the result back. Unlike a client's name, it is not
	// the caller's to choose.
	Owner string
	// Operator is a person at a named command, who may use any path and needs no
	// approval. Everyone else is an agent.
	Operator bool
}

// Request is what a front door knows about a call besides its arguments.
type Request struct {
	Caller Caller
	Case   string // used unless the arguments name one
	Paged  bool   // keep the reply within one MCP message

	// Patience is how long to wait before the call becomes a job. Zero waits for ever.
	Patience time.Duration
	// Approval is set when a person is answering an agent's request.
	Approval *Approval
	// AcceptedRisks come from a person's command line, never from a tool's arguments.
	AcceptedRisks []string

	// OnProgress and OnItem may be nil. They are never called concurrently.
	OnProgress func(Progress)
	OnItem     func(any) // a finished piece of the result, for streaming
}

// Progress is how far a call has come. Total is 0 when it is not known.
type Progress struct {
	Done, Total int64
	Message     string
}

func (p Progress) String() string {
	if p.Total > 0 {
		return fmt.Sprintf("%.200s (%d of %d)", p.Message, p.Done, p.Total)
	}
	return fmt.Sprintf("%.200s", p.Message)
}

// Call is a handler's view of one call. Its methods are safe for concurrent use.
type Call struct {
	*Env
	Caller Caller
	Case   string

	mu       sync.Mutex
	request  Request
	meta     Meta
	negative bool
	secret   string
	progress Progress
	record   *record
}

// Warn adds a warning that leaves the result complete. The message gives the cause and
// the next step. A repeat of a recent warning is dropped.
func (c *Call) Warn(code, format string, args ...any) {
	w := Warning{code, fmt.Sprintf(format, args...)}
	c.mu.Lock()
	defer c.mu.Unlock()
	const recent = 64
	if all := c.meta.Warnings; !slices.Contains(all[max(len(all)-recent, 0):], w) {
		c.meta.Warnings = append(all, w)
	}
}

// Incomplete is [Call.Warn] for something that was not seen.
func (c *Call) Incomplete(code, format string, args ...any) {
	c.Warn(code, format, args...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meta.Status = Incomplete
}

// Negative records that the work was done and the answer is no. The CLI exits 1.
func (c *Call) Negative() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.negative = true
}

// FileUnder puts a call that named no case, and has written no entry yet, under one.
func (c *Call) FileUnder(name string) error {
	if err := CheckCase(name); err != nil {
		return err
	}
	c.record.mu.Lock()
	defer c.record.mu.Unlock()
	c.Case, c.record.entry.Case = name, name
	return nil
}

// ShowOnce names a secret that the result hands out. The reply has it, and the stored result
// does not. Such a result must fit one page.
func (c *Call) ShowOnce(secret string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secret = secret
}

// RanIn records the sandbox that the work ran in.
func (c *Call) RanIn(info SandboxInfo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meta.Sandbox = &info
}

// Progress reports how far the work has come.
func (c *Call) Progress(p Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = p
	if c.request.OnProgress != nil {
		c.request.OnProgress(p)
	}
}

// Emit hands a finished piece of the result to a front door that streams.
func (c *Call) Emit(item any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.request.OnItem != nil {
		c.request.OnItem(item)
	}
}

// Settings returns the workspace's settings for a result that depends on the given keys.
// It warns of a faulty file, and of those keys that are weaker than their default.
func (c *Call) Settings(keys ...string) config.Project {
	p := c.Project()
	for _, message := range p.Warnings {
		c.Warn("project_config", "%s", message)
	}
	for _, key := range keys {
		if message, ok := p.Weaker[key]; ok {
			c.Warn("weaker_project_setting", "%s", message)
		}
	}
	return p
}
