package tools

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/containment/persistence"
	"glovebox/containment/vault"
	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/internal/assessments"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/secrets"
	"glovebox/internal/store"
	"glovebox/internal/workspace"
)

// DisableInput names a finding.
type DisableInput struct {
	Fingerprint    string `json:"fingerprint" help:"That of an assessment's finding which has a persistence field."`
	Undo           bool   `json:"undo,omitempty" help:"Switch it on again."`
	Root           string `json:"root,omitempty" help:"The image that holds it, or / for the live host. By default, where the finding was seen."`
	ClearImmutable bool   `json:"clear_immutable,omitempty" help:"Lift an immutable or append-only flag on the file."`
}

// Disabled is what changed.
type Disabled struct {
	Fingerprint    string   `json:"fingerprint"`
	Undone         bool     `json:"undone"`
	Path           string   `json:"path"`
	Changed        []string `json:"changed"`
	Ref            string   `json:"ref" help:"The file as it was before it was switched off."`
	QuarantinePath string   `json:"quarantine_path"`
}

// DisablePersistence switches off what would restart an intruder's program.
var DisablePersistence = &call.Tool[DisableInput, Disabled]{
	Name:  "mcp_disable_persistence",
	Title: "Switch off a cron line, unit, key or preload entry",
	Description: "Removes the one cron line, authorized key or preload entry that a finding names, or masks its systemd unit, and leaves the " +
		"neighbours as they are. The original goes to the vault first, and undo puts it back. Do this before killing a process that would " +
		"be restarted. It waits for a person's approval.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Destructive, Gated: true},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in DisableInput) (_ Disabled, err error) {
		in.Fingerprint = strings.ToLower(strings.TrimSpace(in.Fingerprint))
		if in.Root, err = findingsRoot(ctx, c, in); err != nil {
			return Disabled{}, err
		}
		root, err := workspace.OpenAnyDir(in.Root)
		if err == nil {
			defer root.Close()
			if in.Undo {
				return enable(ctx, c, in, root)
			}
			return disable(ctx, c, in, root)
		}
		return Disabled{}, requestUnseen(ctx, c, in, err)
	},
}

// findingsRoot returns the real path of the root that the finding is in.
func findingsRoot(ctx context.Context, c *call.Call, in DisableInput) (string, error) {
	roots, err := assessments.History{DB: c.DB}.Roots(ctx, in.Fingerprint)
	if err != nil {
		return "", err
	}
	for _, r := range published(c) {
		if slices.ContainsFunc(slices.Concat(r.Findings, r.Resolved), func(f report.Finding) bool { return f.Fingerprint == in.Fingerprint }) {
			roots = append(roots, r.Root)
		}
	}
	off, err := store.Rows(ctx, c.DB, func(rows *sql.Rows, root *string) error { return rows.Scan(root) }, "SELECT root FROM disabled WHERE fingerprint = ?", in.Fingerprint)
	for _, root := range off {
		roots = append(roots, rootKey(c, root))
	}
	roots = slices.Compact(slices.Sorted(slices.Values(roots)))
	switch key := rootKey(c, in.Root); {
	case err != nil:
		return "", err
	case in.Root != "" && (c.Caller.Operator || c.Approving() || slices.Contains(roots, key)):
		return cmp.Or(key, "/"), nil
	case in.Root != "" || len(roots) == 0:
		return "", hint.Errorf("assess first, and use a finding's fingerprint", "no assessment here had a finding with the fingerprint %.40q", in.Fingerprint)
	case len(roots) > 1:
		return "", hint.Errorf("say which with root; / is the live host", "the finding was seen in several places: %q", roots)
	}
	return cmp.Or(roots[0], "/"), nil
}

// requestUnseen leaves it to the approver to find what this process may not read. It always
// returns an error.
func requestUnseen(ctx context.Context, c *call.Call, in DisableInput, why error) error {
	if !errors.Is(why, fs.ErrPermission) {
		return why
	}
	verb := "switch off"
	if in.Undo {
		verb = "switch on again"
	}
	return c.Authorize(ctx, call.Plan{Rule: containmentRule(c, false), Arguments: in, Privileged: true,
		Steps: []string{fmt.Sprintf("%s the entry of the finding %s under %q (which this server cannot read)", verb, in.Fingerprint, in.Root)},
		Ready: func() error { return hint.Wrap(why, "run it as root") }})
}

func disable(ctx context.Context, c *call.Call, in DisableInput, root *os.Root) (Disabled, error) {
	f, err := assess.Locate(ctx, root, in.Fingerprint)
	var plan *persistence.Plan
	if err == nil {
		kinds := map[report.Switch]persistence.Kind{report.Unit: persistence.Unit, report.PreloadEntry: persistence.Word}
		plan, err = persistence.Prepare(root, cmp.Or(kinds[f.Disable], persistence.Line), f.Path, f.Exact)
	}
	if err != nil {
		return Disabled{}, requestUnseen(ctx, c, in, err)
	}
	defer plan.Close()
	out := Disabled{Fingerprint: in.Fingerprint, Path: filepath.Join(in.Root, f.Path)}
	out.Changed = changeSteps(plan.Change, in.Root, f.Evidence)
	if err := authorizeSwitch(ctx, c, in, out, func() error { return plan.Original.Movable(in.ClearImmutable) }); err != nil {
		return Disabled{}, err
	}

	original, err := intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) {
		return v.Collect(ctx, plan.Original.File, origin(c, out.Path))
	})
	if err != nil {
		return Disabled{}, err
	}
	out.Ref, out.QuarantinePath = original.Ref, original.QuarantinePath
	change, err := json.Marshal(plan.Change)
	if err == nil { // first, so that a crash cannot leave a change that nothing undoes
		_, err = c.DB.ExecContext(ctx, "INSERT OR REPLACE INTO disabled (fingerprint, root, change, entry) VALUES (?, ?, ?, ?)", in.Fingerprint, in.Root, change, out.QuarantinePath)
	}
	if err == nil {
		err = plan.Apply(in.ClearImmutable)
	}
	remind(c, in, plan.Kind)
	return out, err
}

func enable(ctx context.Context, c *call.Call, in DisableInput, root *os.Root) (Disabled, error) {
	out := Disabled{Fingerprint: in.Fingerprint, Undone: true}
	var doc []byte
	var change persistence.Change
	err := c.DB.QueryRowContext(ctx, "SELECT change, entry FROM disabled WHERE fingerprint = ? AND root = ?", in.Fingerprint, in.Root).Scan(&doc, &out.QuarantinePath)
	if errors.Is(err, sql.ErrNoRows) {
		if os.Geteuid() != 0 && !c.Caller.Operator && !c.Approving() { // root may have done it, and keeps the record
			return Disabled{}, requestUnseen(ctx, c, in, fs.ErrPermission)
		}
		err = hint.Errorf("`glovebox vault list` shows the originals that were kept", "%s is not switched off here", in.Fingerprint)
	}
	if err = cmp.Or(err, json.Unmarshal(doc, &change)); err != nil {
		return Disabled{}, err
	}
	all, err := openVaults(c.Env)
	if err != nil {
		return Disabled{}, err
	}
	defer all.Close()
	entry, err := all.find(ctx, c, out.QuarantinePath)
	if err != nil {
		return Disabled{}, err
	}
	out.Path, out.Ref = filepath.Join(in.Root, change.Path), stored(entry).Ref
	for _, step := range changeSteps(change, in.Root, "") {
		out.Changed = append(out.Changed, "undo: "+step)
	}
	if err := authorizeSwitch(ctx, c, in, out, nil); err != nil {
		return Disabled{}, err
	}
	if err := change.Undo(root, func(dir *os.Root, name string) error {
		_, err := entry.Restore(ctx, dir, name, c.Caller.Operator || c.Approving())
		return err
	}); err != nil {
		return Disabled{}, err
	}
	remind(c, in, change.Kind)
	_, err = c.DB.ExecContext(ctx, "DELETE FROM disabled WHERE fingerprint = ? AND root = ?", in.Fingerprint, in.Root)
	return out, err
}

// authorizeSwitch needs no hash to bind an approval: the fingerprint is of the entry's text.
func authorizeSwitch(ctx context.Context, c *call.Call, in DisableInput, out Disabled, ready func() error) error {
	if err := c.Workspace.CheckWrite(out.Path); err != nil {
		return err
	}
	steps := out.Changed
	if !in.Undo {
		steps = append([]string{fmt.Sprintf("store a verified copy of %q in the vault", out.Path)}, steps...)
	}
	return c.Authorize(ctx, call.Plan{Rule: containmentRule(c, false), Arguments: in, Identity: jobs.Identity{"path": out.Path}, Steps: steps, Ready: ready, Privileged: true})
}

func changeSteps(change persistence.Change, root, evidence string) (steps []string) {
	path := filepath.Join(root, change.Path)
	if change.Kind == persistence.Unit {
		steps = append(steps, strings.TrimSuffix(fmt.Sprintf("mask %q with a link to /dev/null: %s", path, secrets.Text(evidence)), ": "))
	}
	for _, l := range change.Links {
		steps = append(steps, fmt.Sprintf("remove the link %q, which enables it", filepath.Join(root, l.Path)))
	}
	for _, e := range change.Edits {
		step := fmt.Sprintf("remove line %d of %q: %.400q", e.Line, path, secrets.Text(strings.TrimSpace(string(e.Before))))
		if len(e.After) > 0 {
			step += fmt.Sprintf(", and keep %.400q there", strings.TrimSpace(string(e.After)))
		}
		steps = append(steps, step)
	}
	return steps
}

func remind(c *call.Call, in DisableInput, kind persistence.Kind) {
	if kind == persistence.Unit && in.Root == "/" {
		c.Warn("reload_needed", "systemd goes by what it has loaded until someone runs `systemctl daemon-reload`; Glovebox runs none of the host's programs")
	}
}
