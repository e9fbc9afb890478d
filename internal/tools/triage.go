package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"glovebox/engines/triage"
	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// TriageInput is what an agent asks of triage.
type TriageInput struct {
	FilePath string `json:"file_path" help:"A file or a folder in the workspace or an evidence root, or a sha256: ref from an earlier result."`
	Deep     bool   `json:"deep,omitempty" help:"Also compute ssdeep, and run the diagnostic tools that suit the format. Slower."`
	Password string `json:"password,omitempty" help:"For an encrypted archive. \"infected\" is tried without being given."`
}

// OperatorTriageInput adds what only a person at the command line can ask.
type OperatorTriageInput struct {
	TriageInput
	MorePaths []string `json:"more_paths,omitempty"`
	Yara      []string `json:"yara,omitempty"`
	Rules     []string `json:"rules,omitempty"`
}

// TriageResult is one file's report, or else a batch's.
type TriageResult struct {
	*report.Tree
	*TriageBatch
}

// TriageItem is what triage emits for each file as it is finished.
type TriageItem struct {
	Status      call.Status    `json:"status"`
	Warnings    []call.Warning `json:"warnings"`
	DuplicateOf string         `json:"duplicate_of,omitempty"`
	report.Tree
}

// Triage is the first look at a suspicious file.
var Triage = &call.Tool[TriageInput, TriageResult]{
	Name:  "mcp_triage_binary",
	Title: "Triage a file",
	Description: "Examine a suspicious file without running it: format, hashes, signatures, capabilities, network indicators " +
		"with their offsets, sections and entropy, and the files inside it, each with a ref that other tools accept. " +
		"A mail or a document also gives its senders, links and macros. " +
		"Use it first on any unknown file. A folder gives a ranked list. nothing_found does not mean that a file is safe.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly, Idempotent: true},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in TriageInput) (TriageResult, error) {
		return runTriage(ctx, c, OperatorTriageInput{TriageInput: in})
	},
}

// OperatorTriage is [Triage] for the command line.
var OperatorTriage = &call.Tool[OperatorTriageInput, TriageResult]{Name: Triage.Name, Traits: Triage.Traits, Untrusted: true, Run: runTriage}

// triager is one call of triage.
type triager struct {
	*call.Call
	engine *triage.Engine
	closer *closerLook
}

func runTriage(ctx context.Context, c *call.Call, in OperatorTriageInput) (TriageResult, error) {
	t, err := newTriager(c, in)
	if err != nil {
		return TriageResult{}, err
	}
	defer t.engine.Close()
	defer t.closer.close()
	if len(in.MorePaths) == 0 {
		if s, err := c.OpenSample(ctx, in.FilePath); err == nil {
			defer s.Close()
			return t.single(ctx, s)
		} else if !errors.Is(err, workspace.ErrIsDir) {
			return TriageResult{}, err
		}
	}
	batch, err := t.batch(ctx, slices.Concat([]string{in.FilePath}, in.MorePaths))
	return TriageResult{TriageBatch: batch}, err
}

func newTriager(c *call.Call, in OperatorTriageInput) (*triager, error) {
	settings := c.Config.Triage
	for _, path := range settings.Rules {
		in.Rules = append(in.Rules, c.Config.Path(path))
	}
	rules, err := triage.ReadRules(in.Rules...)
	if err != nil {
		return nil, err
	}
	closer, err := newCloserLook(c, in)
	if err != nil {
		return nil, err
	}
	return &triager{Call: c, closer: closer, engine: triage.New(triage.Options{
		Password: in.Password, Deep: in.Deep, Rules: rules,
		Threshold: new(c.Settings("shannon_entropy_threshold").ShannonEntropyThreshold),
		Timeout:   time.Duration(settings.Timeout), MaxExpanded: int64(settings.MaxExpandedMB) << 20,
		ScratchDir: c.Config.StateDir, Keep: closer.keep, KeepAll: closer.wanted(),
	})}, nil
}

func (t *triager) single(ctx context.Context, s *call.Sample) (TriageResult, error) {
	t.Progress(call.Progress{Message: "reading " + s.Shown})
	tree, err := t.examine(ctx, s)
	if err == nil {
		err = t.closer.runYARA(ctx, []*report.Tree{tree}, func(int) (*call.Sample, func(), error) { return s, func() {}, nil })
	}
	if err != nil {
		return TriageResult{}, err
	}
	item := newTriageItem(tree)
	for _, w := range item.Warnings {
		t.Incomplete(w.Code, "%s", w.Message)
	}
	t.Emit(item)
	return TriageResult{Tree: tree}, t.Refs.Record(ctx, sightings(tree, s.Path)...)
}

func (t *triager) examine(ctx context.Context, s *call.Sample) (*report.Tree, error) {
	tree, err := t.engine.File(ctx, s.File, s.Shown)
	if err != nil {
		return nil, err
	}
	t.closer.diagnose(ctx, tree, s)
	return tree, ctx.Err()
}

// newTriageItem makes a warning of each thing that was not seen, at any depth.
func newTriageItem(tree *report.Tree) *TriageItem {
	const mostWarnings = 40
	item, more := &TriageItem{Status: call.Complete, Tree: *tree}, 0
	for i, f := range tree.All() {
		where := tree.Path
		if i > 0 {
			where = fmt.Sprintf("%.100s in %s", f.Path, tree.Path)
		}
		for _, gap := range f.NotSeen {
			if item.Status = call.Incomplete; len(item.Warnings) < mostWarnings {
				item.Warnings = append(item.Warnings, call.Warning{Code: gap.Code, Message: where + ": " + gap.Message})
			} else {
				more++
			}
		}
	}
	if more > 0 {
		item.Warnings = append(item.Warnings, call.Warning{Code: "limit", Message: fmt.Sprintf("%s: %d more things were not seen; each child's not_seen lists them", tree.Path, more)})
	}
	return item
}
