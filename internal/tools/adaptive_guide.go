package tools

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/engines/genome"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/guide"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/schema"
	"glovebox/internal/workspace"
)

// GuideInput is what the caller means to do.
type GuideInput struct {
	TaskIntent string `json:"task_intent,omitempty" help:"security_audit, bugfix_patch, test_verification, binary_triage, containment_incident, dependency_audit, code_exploration, code_simplification or architecture_audit; or the task in your own words."`
	ActiveFile string `json:"active_file,omitempty" help:"The file, folder or ref that the task is about."`
}

// Guidance is what [AdaptiveGuide] returns.
type Guidance struct {
	Intent guide.Intent `json:"task_intent" help:"As it was understood."`
	guide.Advice
	Genome genome.Genome `json:"genome"`
}

// AdaptiveGuide says which tools suit a task. It is a function because it looks through
// [All], which lists it.
func AdaptiveGuide() *call.Tool[GuideInput, Guidance] {
	return &call.Tool[GuideInput, Guidance]{
		Name:  "mcp_adaptive_guide",
		Title: "Choose the tools for a task",
		Description: "Start here. Sums up the workspace (languages, frameworks, tests, git state, risks) and gives the two to four tools " +
			"that suit a task, in order and with their arguments, the command that runs the tests, the guardrails in force and what is prohibited.",
		Traits:    policy.Traits{Sets: []string{policy.Respond, policy.Code}, Effect: policy.ReadOnly},
		Untrusted: true,
		Run:       advise,
	}
}

func advise(ctx context.Context, c *call.Call, in GuideInput) (out Guidance, err error) {
	const patience = 250 * time.Millisecond // a command has no second call to learn the dirty state in
	s := guide.Situation{Offered: func(name string) bool { return offers(c.Env, name) }}
	if s.File, s.IsFile, err = activeFile(c, in.ActiveFile); err != nil {
		return out, err
	}
	var named bool
	if s.Intent, named = guide.Nearest(in.TaskIntent); !named {
		s.Words = strings.TrimSpace(in.TaskIntent)
	}
	if s.Intent == "" {
		s.Intent = guide.CodeExploration
		if !s.Offered(SearchCode.Name) || refs.Is(s.File) {
			s.Intent = guide.BinaryTriage
		}
		c.Warn("intent_unknown", "no intent was recognised, so this is for %s; name one of %s", s.Intent, strings.Join(guide.Intents(), ", "))
	}
	s.Project = c.Settings(gateSettings...)
	if s.Genome, err = readGenome(ctx, c.Env, s.Project, patience); err != nil {
		return out, err
	}
	out = Guidance{Intent: s.Intent, Advice: guide.Advise(s), Genome: s.Genome}
	if len(out.Lacking) > 0 {
		c.Warn("tools_not_offered", "this server does not offer %d of the tools that suit %s; the operator decides that with --toolsets, --read-only and --no-network",
			len(out.Lacking), s.Intent)
	}
	return out, nil
}

func offers(env *call.Env, name string) bool {
	return slices.ContainsFunc(Offered(env.Policy), func(t call.Any) bool { return t.Describe().Name == name })
}

// activeFile returns a path as the tools take it. It may name a file that is yet to be written.
func activeFile(c *call.Call, name string) (path string, isFile bool, err error) {
	if name == "" || refs.Is(name) {
		return name, name != "", nil
	}
	f, err := c.OpenFile(name)
	switch {
	case err == nil:
		f.Close()
	case errors.Is(err, fs.ErrNotExist):
		c.Warn("no_such_file", "%.200q does not exist; check active_file, unless you are about to write it", name)
	case !errors.Is(err, workspace.ErrIsDir):
		return "", false, err
	}
	path, isFile = c.Abs(name), !errors.Is(err, workspace.ErrIsDir)
	if rel, err := filepath.Rel(c.Workspace.Dir(), path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	return path, isFile, nil
}

func readGenome(ctx context.Context, env *call.Env, p config.Project, patience time.Duration) (genome.Genome, error) {
	root, err := env.Workspace.OpenDir(".")
	if err != nil {
		return genome.Genome{}, err
	}
	defer root.Close()
	dir := env.Workspace.Dir()
	return env.Genome.Read(ctx, root, dir, genome.Options{ExcludeDirs: p.ExcludeDirs, Restricts: p.Restricts, Patience: patience,
		Open:   workspace.OpenAnyDir, // only a branch's name and one bit come from above the workspace
		Hidden: func(name string) bool { return env.Workspace.IsProtected(filepath.Join(dir, name)) }}), nil
}

var projectGenome = Resource{
	URI:         "mcp://context/project-genome",
	Name:        "Project genome",
	Description: "The workspace's languages, frameworks, test commands, git branch and state, tools at hand and risks. Its names come from the repository, and are untrusted.",
	MIMEType:    "application/json",
	Sets:        []string{policy.Respond, policy.Code},
	Read: func(ctx context.Context, env *call.Env) (string, error) {
		g, err := readGenome(ctx, env, env.Project(), 2*time.Millisecond)
		if err != nil {
			return "", err
		}
		doc, err := schema.Encode(&g)
		return string(doc), err
	},
}
