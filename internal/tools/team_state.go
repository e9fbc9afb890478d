package tools

import (
	"context"
	"slices"

	"glovebox/engines/dag"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/escape"
	"glovebox/internal/policy"
	"glovebox/internal/schema"
)

var agentContext = Resource{
	URI:         "mcp://state/agent-context",
	Name:        "Agent context",
	Description: "The team's state in this workspace: the newest pipelines with their open tasks, context, findings and unread mail, and who holds the committer token.",
	MIMEType:    "application/json",
	Sets:        []string{policy.Respond, policy.Code},
	Read:        readAgentContext,
}

type teamState struct {
	Untrusted string          `json:"untrusted"`
	Committer dag.Committer   `json:"committer"`
	Names     []string        `json:"pipeline_ids"`
	Pipelines []pipelineState `json:"pipelines"`
}

type pipelineState struct {
	ID     string         `json:"pipeline_id"`
	Counts dag.Counts     `json:"counts"`
	Open   []dag.Task     `json:"open_tasks"`
	Notes  []dag.Note     `json:"context_and_findings"`
	Unread map[string]int `json:"unprocessed_messages"`
}

func readAgentContext(ctx context.Context, env *call.Env) (_ string, err error) {
	const newest = 5
	w, state := team(env, env.Workspace.Dir()), teamState{Untrusted: call.UntrustedNotice}
	if state.Committer, _, err = w.Committer(ctx, ""); err == nil {
		state.Names, err = w.Pipelines(ctx)
	}
	for i := 0; i < min(len(state.Names), newest) && err == nil; i++ {
		state.Pipelines = append(state.Pipelines, pipelineState{ID: state.Names[i], Unread: map[string]int{}})
		err = state.Pipelines[i].read(ctx, dag.Pipeline{Workspace: w, Name: state.Names[i]})
	}
	if err != nil {
		return "", err
	}
	return resourceJSON(&state)
}

func (s *pipelineState) read(ctx context.Context, p dag.Pipeline) error {
	const most = 50
	summary, err := p.Summary(ctx)
	if err != nil {
		return err
	}
	notes, err := p.Notes(ctx, "")
	if err != nil {
		return err
	}
	open := slices.DeleteFunc(summary.Tasks, func(t dag.Task) bool { return t.State == dag.Completed })
	s.Counts, s.Open, s.Notes = summary.Counts, open[:min(len(open), most)], notes[max(len(notes)-most, 0):]
	unread, err := p.Unprocessed(ctx)
	for _, m := range unread {
		s.Unread[m.To]++
	}
	return err
}

func resourceJSON[T any](v *T) (string, error) {
	doc, err := schema.Encode(v)
	return string(escape.JSON(doc)), err
}

var activeGuardrails = Resource{
	URI:         "mcp://rules/active-guardrails",
	Name:        "Active guardrails",
	Description: "The patch gates' settings as they are now, the branch, and the paths that no tool writes.",
	MIMEType:    "application/json",
	Sets:        []string{policy.Code},
	Read:        readGuardrails,
}

type guardrails struct {
	DiffCap            int           `json:"diff_cap_limit"`
	NewFileCap         int           `json:"new_file_cap_limit"`
	Minimalism         bool          `json:"enable_ponytail_linter"`
	NoDeletion         bool          `json:"enable_zero_deletion"`
	SingleCommitter    bool          `json:"enforce_single_committer"`
	RestrictedBranches []string      `json:"restricted_branches"`
	Branch             string        `json:"branch"`
	BranchRestricted   bool          `json:"branch_restricted"`
	Committer          dag.Committer `json:"committer"`
	Protected          []string      `json:"protected_paths"`
	File               string        `json:"settings_file"`
	Warnings           []string      `json:"warnings"`
}

func readGuardrails(ctx context.Context, env *call.Env) (_ string, err error) {
	p, branch := env.Project(), branchAt(env.Workspace.Dir())
	g := guardrails{DiffCap: p.DiffCapLimit, NewFileCap: p.NewFileCapLimit, Minimalism: p.Guardrails.EnablePonytailLinter, NoDeletion: p.Guardrails.EnableZeroDeletion,
		SingleCommitter: p.Guardrails.EnforceSingleCommitter, RestrictedBranches: p.RestrictedBranches, Branch: branch, BranchRestricted: p.Restricts(branch),
		Protected: slices.Concat([]string{".git", ".quarantine"}, config.ProjectFiles(), p.SAST.Models, env.Config.Protected), File: p.File, Warnings: p.Warnings}
	for _, key := range gateSettings {
		if note, weaker := p.Weaker[key]; weaker {
			g.Warnings = append(g.Warnings, note)
		}
	}
	if g.Committer, _, err = team(env, env.Workspace.Dir()).Committer(ctx, ""); err != nil {
		return "", err
	}
	return resourceJSON(&g)
}
