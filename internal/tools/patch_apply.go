package tools

import (
	"bytes"
	"context"
	"database/sql"
	"errors"

	"glovebox/containment/vault"
	"glovebox/engines/patch"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// ApplyInput is a patch, with what it takes to write it.
type ApplyInput struct {
	PatchInput
	CommitterToken string `json:"committer_token,omitempty" help:"From mcp_orchestrate_dag, with the action issue_committer_token."`
	TestPath       string `json:"test_path,omitempty" help:"Tests that must pass with the patch, in the sandbox. If they do not, the file stays as it was."`
	ExpectedSHA256 string `json:"expected_sha256,omitempty" help:"The preview's original_sha256. The patch is refused if the file has changed since."`
	Undo           bool   `json:"undo,omitempty" help:"Take back this file's last patch, instead of making one."`
}

// Applied is what became of a patch.
type Applied struct {
	Applied    bool `json:"applied"`
	RolledBack bool `json:"rolled_back" help:"The tests did not pass, or the patch was undone: the file has its old content."`
	Reviewed
	Ref  string   `json:"ref,omitempty" help:"The content that was replaced, in the vault."`
	Test *TestRun `json:"test,omitempty"`
}

// ApplyPatch writes a patch that passes the gates.
var ApplyPatch = &call.Tool[ApplyInput, Applied]{
	Name:  "mcp_apply_safe_patch",
	Title: "Apply a patch that passes the gates",
	Description: "Applies a change to one file, atomically, if it passes the gates of mcp_preview_surgical_patch and, with test_path, its " +
		"tests. It needs the committer token. The old content goes to the vault, and undo brings it back.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.Destructive},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in ApplyInput) (Applied, error) {
		s, err := openSubject(c, in.TargetFile)
		if err != nil {
			return Applied{}, err
		}
		defer s.Close()
		if err := s.requireSum(in.ExpectedSHA256); err != nil {
			return Applied{}, err
		}
		if in.Undo {
			return s.undo(ctx, in)
		}
		return s.apply(ctx, in)
	},
}

// apply tests the patch on the sandbox's copy before it writes. So there is no moment at which
// the file holds content that has not passed.
func (s *subject) apply(ctx context.Context, in ApplyInput) (out Applied, err error) {
	var p *patch.Proposal
	if out.Reviewed, p, err = s.review(ctx, in.PatchInput, &in.CommitterToken); err != nil || !out.Accepted {
		return out, err
	}
	if in.TestPath != "" {
		run, err := runTests(ctx, s.call, TestInput{TestPath: in.TestPath}, map[string][]byte{s.Path: p.Content})
		if out.Test, out.RolledBack = &run, !run.Passed; err != nil || out.RolledBack {
			return out, err
		}
		// The lease may have run out, or the branch changed, while the tests ran.
		committer := &out.Gates[len(out.Gates)-1]
		if *committer, err = s.committerGate(ctx, &in.CommitterToken); err != nil || !committer.Passed {
			s.call.Negative()
			out.Accepted = false
			return out, err
		}
	}
	if sumOf(p.Content) == out.SHA256 {
		return out, nil
	}
	old, err := keepOld(ctx, s.call, s.Target)
	if err == nil { // first, so that a crash cannot leave a change that nothing undoes
		_, err = s.call.DB.ExecContext(ctx, "INSERT INTO patches (path, sha256, entry) VALUES (?, ?, ?)", s.Path, sumOf(p.Content), old.QuarantinePath)
	}
	if err == nil {
		err = s.Write(bytes.NewReader(p.Content))
	}
	out.Applied, out.Ref = err == nil, old.Ref
	return out, err
}

// keepOld copies the file that is about to be replaced, if there is one, into the vault.
func keepOld(ctx context.Context, c *call.Call, t *workspace.Target) (Stored, error) {
	if t.Old == nil {
		return Stored{}, nil
	}
	return intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Collect(ctx, t.Old.File, origin(c, t.Path)) })
}

// takeAway moves a file into the vault.
func takeAway(ctx context.Context, c *call.Call, t *workspace.Target) (Stored, error) {
	return intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Quarantine(ctx, t.Old, origin(c, t.Path), false) })
}

// undo goes by the file's content, so it can be repeated, and never loses a later edit.
func (s *subject) undo(ctx context.Context, in ApplyInput) (Applied, error) {
	if len(in.Hunks) > 0 || in.UnifiedDiff != "" || in.PatchedContent != nil {
		return Applied{}, hint.Wrap(errors.New("undo takes no patch"), "give only the file and the token")
	}
	var id int64
	var entry string
	err := s.call.DB.QueryRowContext(ctx, "SELECT id, entry FROM patches WHERE path = ? AND sha256 = ? ORDER BY id DESC LIMIT 1", s.Path, sumOf(s.original)).Scan(&id, &entry)
	if errors.Is(err, sql.ErrNoRows) {
		err = hint.Errorf("`glovebox vault list` shows the versions that were kept", "%q is not as a patch left it: it was never patched, or has changed since", in.TargetFile)
	}
	if err != nil {
		return Applied{}, err
	}
	committer, err := s.committerGate(ctx, &in.CommitterToken)
	out := Applied{Reviewed: Reviewed{Accepted: committer.Passed, Gates: []patch.Gate{committer}, Path: in.TargetFile, SHA256: sumOf(s.original)}}
	if err != nil || !out.Accepted {
		s.call.Negative()
		return out, err
	}
	patched, err := s.restore(ctx, entry)
	if err == nil {
		_, err = s.call.DB.ExecContext(ctx, "DELETE FROM patches WHERE id = ?", id)
	}
	out.RolledBack, out.Ref = true, patched.Ref
	return out, err
}

// restore puts a vault entry's bytes in the file's place, or with no entry, takes the file away.
func (s *subject) restore(ctx context.Context, entry string) (Stored, error) {
	if entry == "" {
		return takeAway(ctx, s.call, s.Target)
	}
	all, err := openVaults(s.call.Env)
	if err != nil {
		return Stored{}, err
	}
	defer all.Close()
	old, err := all.find(ctx, s.call, entry)
	if err == nil {
		err = old.Verify(ctx)
	}
	if err != nil {
		return Stored{}, err
	}
	content, err := old.Open()
	if err != nil {
		return Stored{}, err
	}
	defer content.Close()
	patched, err := keepOld(ctx, s.call, s.Target)
	if err != nil {
		return Stored{}, err
	}
	return patched, s.Write(content)
}
