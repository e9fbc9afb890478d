package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// RestoreInput names a vault entry, and perhaps another place for it.
type RestoreInput struct {
	QuarantinePath string `json:"quarantine_path" help:"The entry's quarantine_path, its id or its ref."`
	Destination    string `json:"original_destination,omitempty" help:"Where to put the file. By default, where it came from. It must not exist."`
}

// RestoreOutput is the file that came back.
type RestoreOutput struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

// Restore brings a file back from the vault.
var Restore = &call.Tool[RestoreInput, RestoreOutput]{
	Name:  "mcp_restore_quarantined_file",
	Title: "Bring a file back from the vault",
	Description: "Verifies a vault entry and writes the file back with its owner, mode, times and attributes. It never overwrites, " +
		"and the entry stays in the vault. Outside the workspace it waits for a person's approval. " +
		"To examine an entry, pass its ref to another tool instead.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Additive, Gated: true},
	Untrusted: true,
	Run:       restore,
}

func restore(ctx context.Context, c *call.Call, in RestoreInput) (RestoreOutput, error) {
	all, err := openVaults(c.Env)
	if err != nil {
		return RestoreOutput{}, err
	}
	defer all.Close()
	entry, err := all.find(ctx, c, in.QuarantinePath)
	if errors.Is(err, fs.ErrPermission) {
		return RestoreOutput{}, requestUnseenRestore(ctx, c, in, err)
	}
	if err != nil {
		return RestoreOutput{}, err
	}
	to, err := locateDestination(c, entry, in.Destination)
	if err != nil {
		return RestoreOutput{}, err
	}
	defer to.close()

	// Bringing an outside file into the workspace would be a way to read it.
	fromInside := workspace.Under(c.Workspace.Dir(), entry.Path()) || workspace.Under(c.Workspace.Dir(), entry.Original())
	privileges := (c.Caller.Operator || c.Approving()) && to.path == entry.Original()
	if err := c.Authorize(ctx, call.Plan{Rule: containmentRule(c, to.inside && fromInside), Privileged: true,
		Arguments: RestoreInput{entry.Path(), to.path},
		Identity:  jobs.Identity{"sha256": entry.SHA256, "path": to.path},
		Steps:     restoreSteps(entry, to.path),
		Ready:     func() error { return to.unseen },
	}); err != nil {
		return RestoreOutput{}, err
	}
	omitted, err := entry.Restore(ctx, to.Dir, to.Name, privileges)
	for _, what := range omitted {
		c.Warn("metadata_not_restored", "the file is back without %s", what)
	}
	return RestoreOutput{to.path, entry.SHA256}, err
}

// requestUnseenRestore asks for an entry that only root can read. It always returns an error.
func requestUnseenRestore(ctx context.Context, c *call.Call, in RestoreInput, unseen error) error {
	in.QuarantinePath = c.Abs(in.QuarantinePath)
	where := "where it came from"
	if in.Destination != "" {
		in.Destination = c.Abs(in.Destination)
		where = fmt.Sprintf("%q", in.Destination)
	}
	return c.Authorize(ctx, call.Plan{Rule: containmentRule(c, false), Arguments: in, Privileged: true,
		Steps: []string{fmt.Sprintf("restore the entry %q (which this server cannot read) to %s", in.QuarantinePath, where)},
		Ready: func() error { return unseen }})
}

// locateDestination believes a record about where its file goes only if it is sealed, or
// the place is inside the workspace.
func locateDestination(c *call.Call, e *vault.Entry, given string) (place, error) {
	if given == "" && !filepath.IsAbs(e.Original()) {
		return place{}, hint.Errorf("give one with original_destination", "the entry %s has no place of its own to go back to", e.ID)
	}
	to, err := locate(c, cmp.Or(given, e.Original()))
	if err != nil {
		return place{}, err
	}
	home, _ := os.UserHomeDir()
	nearby := workspace.Under(c.Workspace.Dir(), to.path) && !workspace.Unfit(c.Workspace.Dir(), home) && c.Workspace.CheckWrite(to.path) == nil
	if given == "" && !e.Sealed && !nearby && !to.inside {
		err = hint.Errorf("if that place is right, give it as original_destination (--original-destination)",
			"the record of %s was edited, or written under another state directory, and names %q, which is %w", e.ID, to.path, workspace.ErrOutside)
	} else if to.unseen == nil {
		err = vault.Vacant(to.Dir, to.Name)
	}
	if err != nil {
		to.close()
		return place{}, err
	}
	return to, nil
}

func restoreSteps(e *vault.Entry, to string) []string {
	steps := []string{fmt.Sprintf("create %q (%d bytes, SHA-256 %s, owner %d:%d, mode %04o) from the vault entry %q",
		to, e.Size, e.SHA256, e.UID, e.GID, e.Mode, e.Path())}
	switch {
	case !e.Sealed:
		return append(steps, "CAUTION: the entry's record is not one that Glovebox wrote here, so the content may be anybody's")
	case to != e.Original():
		return append(steps, fmt.Sprintf("note that the file came from %q", e.Original()))
	}
	return steps
}
