package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"glovebox/containment/process"
	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/secrets"
)

// TerminateInput names the root of a process tree.
type TerminateInput struct {
	PID     int      `json:"pid" min:"1" max:"4194304" help:"The process. Its descendants are included."`
	Action  string   `json:"action,omitempty" enum:"kill,freeze,resume" help:"kill (the default); freeze stops the tree and keeps its memory; resume undoes freeze."`
	Timeout *float64 `json:"timeout,omitempty" min:"0" max:"600" help:"Seconds between TERM and KILL; 5 by default. 0 sends KILL alone, so that no signal handler runs."`
}

// TerminateOutput says what became of each process, by PID.
type TerminateOutput struct {
	Terminated []int             `json:"terminated"`
	Survivors  []int             `json:"survivors" help:"Processes that the action did not take hold of."`
	Frozen     []int             `json:"frozen,omitempty"`
	Resumed    []int             `json:"resumed,omitempty"`
	Processes  []RecordedProcess `json:"processes" help:"Each member as it was while the tree was frozen."`
}

// RecordedProcess is a member, with the ref of its executable if that had to be saved.
type RecordedProcess struct {
	process.Info
	Ref string `json:"ref,omitempty"`
}

// TerminateProcess kills, freezes or resumes a process tree.
var TerminateProcess = &call.Tool[TerminateInput, TerminateOutput]{
	Name:  "mcp_terminate_process",
	Title: "Kill, freeze or resume a process tree",
	Description: "Freezes a process and its descendants, records each one, saves any deleted executable to the vault, then ends " +
		"them all and verifies it. Killing cannot be undone; freeze can. It waits for a person's approval.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Destructive, Gated: true},
	Untrusted: true,
	Run:       terminate,
}

func terminate(ctx context.Context, c *call.Call, in TerminateInput) (out TerminateOutput, err error) {
	in.Action, in.Timeout = cmp.Or(in.Action, "kill"), cmp.Or(in.Timeout, new(5.0))
	grace := time.Duration(*in.Timeout * float64(time.Second))
	root, err := process.Open(in.PID)
	if err != nil {
		return out, err
	}
	defer root.Close()
	tree, err := process.NewTree(root, c.Config.Containment.ProtectedProcesses)
	if errors.Is(err, process.ErrProtected) {
		return out, fmt.Errorf("%w: %w", policy.ErrDenied, err)
	} else if err != nil {
		return out, err
	}
	defer tree.Close()

	if err := c.Authorize(ctx, call.Plan{Rule: containmentRule(c, false), Arguments: in, Ready: root.Signallable,
		Identity:   jobs.Identity{"start time": root.Identity()},
		Steps:      terminateSteps(in.Action, grace, tree.Summaries(ctx)),
		Privileged: root.Signallable() != nil,
	}); err != nil {
		return out, err
	}

	var outcome process.Outcome
	record := func() error { return out.record(ctx, c, tree) }
	switch in.Action {
	case "kill":
		outcome, err = tree.Kill(ctx, grace, record)
		out.Terminated = outcome.Affected
	case "freeze":
		outcome, err = tree.Freeze(ctx, func() error { return errors.Join(record(), noteFrozen(ctx, c, in.PID, root)) })
		out.Frozen = outcome.Affected
	case "resume":
		outcome = tree.Resume()
		out.Resumed = outcome.Affected
	}
	if out.Survivors = outcome.Missed; len(out.Survivors) > 0 {
		c.Incomplete("survivors", "%s did not take hold of %v: they are protected, another user's, or stuck in the kernel; look at each and try again as root",
			in.Action, out.Survivors)
	}
	return out, err
}

func terminateSteps(action string, grace time.Duration, members []process.Info) []string {
	const mostShown = 30
	how := map[string]string{
		"kill":   fmt.Sprintf("freeze and record these processes and any that they start, then send TERM, and KILL after %v; this cannot be undone", grace),
		"freeze": "freeze and record these processes and any that they start, until they are resumed",
		"resume": "let these processes run again",
	}
	steps := []string{how[action] + ":"}
	for _, m := range members[:min(len(members), mostShown)] {
		steps = append(steps, describeProcess(m))
	}
	if len(members) > mostShown {
		steps = append(steps, fmt.Sprintf("and %d more descendants", len(members)-mostShown))
	}
	return steps
}

func describeProcess(p process.Info) string {
	return fmt.Sprintf("process %d (user %s, started %s, executable %q, command line %.200q)",
		p.PID, p.User, p.Started.Format(time.RFC3339), cmp.Or(p.Executable, "unknown"), secrets.Text(p.CommandLine))
}

func (out *TerminateOutput) record(ctx context.Context, c *call.Call, tree *process.Tree) error {
	saved := map[string]string{}
	members, err := tree.Describe(ctx, func(p process.Info, exe *os.File) error {
		about := origin(c, p.Executable)
		about.PID = p.PID
		entry, err := intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Collect(ctx, exe, about) })
		saved[p.SHA256] = entry.Ref
		return err
	})
	for _, m := range members {
		m.CommandLine = secrets.Text(m.CommandLine)
		out.Processes = append(out.Processes, RecordedProcess{m, saved[m.SHA256]})
		if m.Unseen != "" {
			c.Incomplete("process_unseen", "process %d was recorded without %s; root can read it", m.PID, m.Unseen)
		}
	}
	return err
}

func noteFrozen(ctx context.Context, c *call.Call, pid int, root *process.Process) error {
	_, err := c.DB.ExecContext(ctx, "INSERT OR REPLACE INTO frozen (pid, identity, caller, frozen_at) VALUES (?, ?, ?, ?)",
		pid, root.Identity(), c.Caller.Name, time.Now().Unix())
	return err
}
