package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/engines/dag"
	"glovebox/engines/gitrepo"
	"glovebox/engines/patch"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// PatchInput is a change to one file, in one of three forms.
type PatchInput struct {
	TargetFile     string       `json:"target_file" help:"A file in the workspace. It need not exist yet."`
	Hunks          []patch.Hunk `json:"hunks,omitempty" help:"Pieces to replace. Give this, unified_diff or patched_content."`
	UnifiedDiff    string       `json:"unified_diff,omitempty" help:"A diff of this one file. Wrong counts, shifted lines and a code fence do no harm."`
	PatchedContent *string      `json:"patched_content,omitempty" help:"The whole new content."`
}

// Reviewed is the gates' answer.
type Reviewed struct {
	Accepted bool         `json:"accepted"`
	Gates    []patch.Gate `json:"gates"`
	Path     string       `json:"path"`
	Added    int          `json:"lines_added"`
	Removed  int          `json:"lines_removed"`
	SHA256   string       `json:"original_sha256,omitempty" help:"Of the file as it was read. Pass it to apply as expected_sha256."`
	Diff     string       `json:"diff" help:"The change as it would really be made."`
}

// PreviewPatch puts a patch through the gates.
var PreviewPatch = &call.Tool[PatchInput, Reviewed]{
	Name:  "mcp_preview_surgical_patch",
	Title: "Put a patch through the gates without applying it",
	Description: "Checks a change to one file: syntax, minimalism, diff_cap, no_regression (a scan before and after), no_deletion and " +
		"committer. A rejection gives the line and what to do. It writes nothing and needs no token.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly, Idempotent: true},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in PatchInput) (Reviewed, error) {
		s, err := openSubject(c, in.TargetFile)
		if err != nil {
			return Reviewed{}, err
		}
		defer s.Close()
		out, _, err := s.review(ctx, in, nil)
		return out, err
	},
}

// subject is a file that may be patched, in its project.
type subject struct {
	*workspace.Target
	call      *call.Call
	dir, name string // the project's real path, and the file's path in it
	original  []byte // nil for a new file
	settings  config.Project
}

var gateSettings = []string{"diff_cap_limit", "new_file_cap_limit", "restricted_branches", "exclude_dirs",
	"guardrails.enable_ponytail_linter", "guardrails.enable_zero_deletion", "guardrails.enforce_single_committer"}

func openSubject(c *call.Call, path string) (*subject, error) {
	target, err := openTarget(c, path)
	if err != nil {
		return nil, err
	}
	s := &subject{Target: target, call: c, dir: projectOf(c, target.Path), settings: c.Settings(gateSettings...)}
	if s.name, err = filepath.Rel(s.dir, target.Path); err == nil {
		s.original, err = target.Read(patch.MaxSize)
	}
	if err != nil {
		target.Close()
		return nil, err
	}
	return s, nil
}

func openTarget(c *call.Call, path string) (*workspace.Target, error) {
	if c.Caller.Operator {
		return c.Workspace.TargetAnywhere(path)
	}
	return c.Workspace.Target(path)
}

func sumOf(content []byte) string {
	if content == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// review asks all six gates. token is nil in a preview.
func (s *subject) review(ctx context.Context, in PatchInput, token *string) (Reviewed, *patch.Proposal, error) {
	p, err := patch.Propose(s.name, s.original, patch.Edit{Hunks: in.Hunks, Diff: in.UnifiedDiff, Content: in.PatchedContent})
	if err != nil {
		return Reviewed{}, nil, err
	}
	out := Reviewed{Path: in.TargetFile, Added: p.Added, Removed: p.Removed, SHA256: sumOf(s.original), Diff: p.Diff}
	if out.Gates, err = s.codeGates(ctx, p); err != nil {
		return Reviewed{}, nil, err
	}
	committer, err := s.committerGate(ctx, token)
	out.Gates = append(out.Gates, committer)
	if out.Accepted = !slices.ContainsFunc(out.Gates, func(g patch.Gate) bool { return !g.Passed }); !out.Accepted {
		s.call.Negative()
	}
	for _, g := range out.Gates {
		if g.Unchecked {
			s.call.Incomplete("gate_unchecked", "%s: %s; read the change yourself", g.Name, g.Reason)
		}
	}
	if sumOf(p.Content) == out.SHA256 {
		s.call.Warn("no_change", "the patch leaves the file as it is")
	}
	return out, p, err
}

func (s *subject) codeGates(ctx context.Context, p *patch.Proposal) ([]patch.Gate, error) {
	root, err := s.call.OpenDir(s.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	scan, err := scanOptions(s.call)
	if err != nil {
		return nil, err
	}
	scan.Hidden = (&codeTree{real: s.dir, c: s.call}).hidden
	r := patch.Reviewer{Project: root.FS(), Scanner: &scanner, Scan: scan, DiffCap: s.settings.DiffCapLimit, NewFileCap: s.settings.NewFileCapLimit,
		Minimalism: s.settings.Guardrails.EnablePonytailLinter, NoDeletion: s.settings.Guardrails.EnableZeroDeletion}
	return r.Review(ctx, p)
}

// committerGate lets the operator write without a token, but not past someone else's.
func (s *subject) committerGate(ctx context.Context, token *string) (patch.Gate, error) {
	verdict := func(passed bool, format string, args ...any) (patch.Gate, error) {
		return patch.Gate{Name: "committer", Passed: passed, Reason: fmt.Sprintf(format, args...)}, nil
	}
	switch branch := branchAt(s.Path); {
	case s.settings.Restricts(branch):
		return verdict(false, "the branch %q is restricted; have a person switch to another, with git switch -c", branch)
	case branch == reftableBranch && len(s.settings.RestrictedBranches) > 0:
		return verdict(false, "the branch cannot be read from a reftable; have a person run git refs migrate --ref-format=files")
	}
	if !s.settings.Guardrails.EnforceSingleCommitter {
		return verdict(true, "the branch is not restricted, and the project's settings ask for no token")
	}
	if token == nil {
		return verdict(true, "the branch is not restricted; a preview needs no token")
	}
	switch lease, valid, err := team(s.call.Env, s.dir).Committer(ctx, strings.TrimSpace(*token)); {
	case err != nil:
		return patch.Gate{}, err
	case valid:
		return verdict(true, "the token is valid, and the branch is not restricted")
	case lease.Held:
		return verdict(false, "the committer token is held by %s until %s; pass that token, or send the patch to its holder", lease.Holder, lease.Expires.Format(time.RFC3339))
	case s.call.Caller.Operator:
		return verdict(true, "nobody holds the committer token, and the branch is not restricted")
	}
	return verdict(false, "the committer token is missing, wrong or expired; the %s gets one from mcp_orchestrate_dag, with the action issue_committer_token", dag.Lead)
}

// reftableBranch is what HEAD says in a repository that keeps the truth elsewhere.
const reftableBranch = ".invalid"

// branchAt returns the branch that is checked out around a real path, or "". It may look above
// the workspace, since only that name comes back.
func branchAt(path string) string {
	for info, err := os.Stat(path); err != nil || !info.IsDir(); info, err = os.Stat(path) {
		path = filepath.Dir(path)
	}
	repo, err := gitrepo.Open(path, workspace.OpenAnyDir)
	if err != nil {
		return ""
	}
	defer repo.Close()
	branch, _ := repo.Branch() // with no HEAD, git too sees no repository
	return branch
}

// requireSum refuses a file that is not the one that was previewed.
func (s *subject) requireSum(expected string) error {
	if expected != "" && !strings.EqualFold(strings.TrimPrefix(expected, "sha256:"), sumOf(s.original)) {
		return hint.Errorf("read it again, and preview the patch anew; nothing was written", "%q changed since it was read", s.name)
	}
	return nil
}
