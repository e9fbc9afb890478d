package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"glovebox/containment/process"
	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/workspace"
)

// CollectInput names a file, or a process whose executable is wanted.
type CollectInput struct {
	FilePath string `json:"file_path,omitempty" help:"The file or ref to copy. Give this or pid."`
	PID      int    `json:"pid,omitempty" min:"1" max:"4194304" help:"A process whose executable to copy, even if it was deleted."`
}

// Collect copies evidence into the vault.
var Collect = &call.Tool[CollectInput, Stored]{
	Name:  "mcp_collect_evidence",
	Title: "Copy a file or a process's executable into the vault",
	Description: "Stores an inert, verified copy of a file, or of a running process's executable, and returns a ref that triage " +
		"and the diagnostic tools accept. The original stays where it is. A process, or a file outside the workspace " +
		"and the evidence roots, waits for a person's approval.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Additive, Gated: true},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in CollectInput) (Stored, error) {
		switch {
		case (in.FilePath == "") == (in.PID == 0):
			return Stored{}, hint.Wrap(errors.New("name exactly one thing to collect"), "give either a file or a pid")
		case in.PID != 0:
			return collectProcess(ctx, c, in.PID)
		case refs.Is(in.FilePath):
			return collectRef(ctx, c, in.FilePath)
		}
		return collectFile(ctx, c, in.FilePath)
	},
}

func collectFile(ctx context.Context, c *call.Call, name string) (Stored, error) {
	f, err := c.OpenFile(name)
	outside, path := errors.Is(err, workspace.ErrOutside), c.Abs(name)
	if outside {
		f, err = workspace.OpenAny(path)
	}
	if err == nil {
		defer f.Close()
		path = workspace.PathOf(f)
	} else if !outside || !errors.Is(err, fs.ErrPermission) {
		return Stored{}, err
	}
	if c.Hidden(path) {
		return Stored{}, c.Workspace.CheckOwn(path)
	}
	rule := containmentRule(c, !outside)
	seen, hashErr := observe(c, rule, path, f)
	if hashErr != nil {
		return Stored{}, hashErr
	}
	return collect(ctx, c, f, origin(c, path), call.Plan{Rule: rule, Arguments: CollectInput{FilePath: path}, Identity: seen.identity,
		Steps: []string{"copy " + seen.text + " into the vault, where the agent can examine it"},
		Ready: func() error { return err }})
}

func collectProcess(ctx context.Context, c *call.Call, pid int) (Stored, error) {
	p, err := process.Open(pid)
	if err != nil {
		return Stored{}, err
	}
	defer p.Close()
	f, path, err := p.Executable()
	if err == nil {
		defer f.Close()
	} else if err = hint.Errorf("run as root or as the process's own user; a kernel thread has none",
		"open the executable of process %d: %w", pid, err); !errors.Is(err, fs.ErrPermission) {
		return Stored{}, err
	}
	about := origin(c, path)
	about.PID = pid
	return collect(ctx, c, f, about, call.Plan{Rule: containmentRule(c, false), Arguments: CollectInput{PID: pid},
		Identity: jobs.Identity{"start time": p.Identity()},
		Steps:    []string{"copy the executable of " + describeProcess(p.Summary(ctx)) + " into the vault, where the agent can examine it"},
		Ready:    func() error { return err }})
}

// collectRef keeps bytes whose place may not last, such as a member of an archive.
func collectRef(ctx context.Context, c *call.Call, ref string) (Stored, error) {
	f, seen, err := c.Refs.Open(ctx, ref)
	if err != nil {
		return Stored{}, err
	}
	defer f.Close()
	path := filepath.Base(seen.Name)
	if seen.Kind == refs.KindFile {
		path = seen.Location
	}
	if err := c.Authorize(ctx, call.Plan{Rule: policy.Allow, Steps: []string{fmt.Sprintf("copy %s into the vault", seen.Ref)}}); err != nil {
		return Stored{}, err
	}
	return intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Deposit(ctx, f, origin(c, path)) })
}

func collect(ctx context.Context, c *call.Call, f *os.File, about vault.Origin, plan call.Plan) (Stored, error) {
	plan.Privileged = f == nil
	if err := c.Authorize(ctx, plan); err != nil {
		return Stored{}, err
	}
	about.By = origin(c, "").By // now with the approver
	return intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Collect(ctx, f, about) })
}

func intoVault(ctx context.Context, c *call.Call, store func(*vault.Vault) (*vault.Entry, error)) (Stored, error) {
	all, err := openVaults(c.Env)
	if err != nil {
		return Stored{}, err
	}
	defer all.Close()
	entry, err := store(all.own)
	if err != nil {
		return Stored{}, err
	}
	return publish(ctx, c, entry), nil
}
