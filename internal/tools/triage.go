package tools

import (
	"context"

	"glovebox/engines/triage"
	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
)

// TriageInput is what an agent asks of triage.
type TriageInput struct {
	FilePath string `json:"file_path" help:"A file or a folder in the workspace or an evidence root, or a sha256: ref from an earlier result."`
	Deep     bool   `json:"deep,omitempty" help:"Also compute ssdeep and run the diagnostic tools that suit the format. Slower."`
	Password string `json:"password,omitempty" help:"For an encrypted archive. \"infected\" is tried without being given."`
}

// TriageResult is one file's report.
type TriageResult struct {
	*report.Tree
}

// Triage is the first look at a suspicious file.
var Triage = &call.Tool[TriageInput, TriageResult]{
	Name:  "mcp_triage_binary",
	Title: "Triage a file",
	Description: "Examine a suspicious file without running it: format, hashes, signatures, capabilities, network indicators " +
		"with their offsets, sections and entropy, and the files inside it, each with a ref that other tools accept. " +
		"Use it first on any unknown file. A folder gives a ranked list. nothing_found does not mean that a file is safe.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly, Idempotent: true},
	Untrusted: true,
	Run:       runTriage,
}

func runTriage(ctx context.Context, c *call.Call, in TriageInput) (TriageResult, error) {
	s, err := c.OpenSample(ctx, in.FilePath)
	if err != nil {
		return TriageResult{}, err
	}
	defer s.Close()
	threshold := c.Settings("shannon_entropy_threshold").ShannonEntropyThreshold
	engine := triage.New(triage.Options{Password: in.Password, Deep: in.Deep, Threshold: &threshold, ScratchDir: c.Config.StateDir})
	defer engine.Close()
	tree, err := engine.File(ctx, s.File, s.Shown)
	if err != nil {
		return TriageResult{}, err
	}
	for _, gap := range tree.NotSeen {
		c.Incomplete(gap.Code, "%s: %s", tree.Path, gap.Message)
	}
	if s.Path != "" && tree.Ref != "" {
		err = c.Refs.Record(ctx, refs.File(tree.Ref, s.Path))
	}
	return TriageResult{Tree: tree}, err
}
