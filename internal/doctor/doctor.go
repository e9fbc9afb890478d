// Package doctor finds out what works on this machine, and how to mend what does not.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"glovebox/internal/call"
	"glovebox/internal/hint"
)

// State is how a check came out.
type State string

// The states.
const (
	OK      State = "ok"
	Warning State = "warning" // works, but less well, or an optional part is missing
	Failed  State = "failed"  // a main job cannot be done
)

// Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Report is all that was looked at.
type Report struct {
	Healthy bool    `json:"healthy"`
	Checks  []Check `json:"checks"`
}

// Examine runs every check.
func Examine(ctx context.Context, env *call.Env) Report {
	checks := slices.Concat(
		configuration(env),
		state(ctx, env),
		triageWorker(ctx),
		sandboxAndTools(ctx, env),
	)
	return Report{Healthy: !slices.ContainsFunc(checks, func(c Check) bool { return c.State == Failed }), Checks: checks}
}

// Failure is the check that err stands for.
func Failure(name string, err error) Check {
	return Check{Name: name, State: Failed, Detail: err.Error(), Remedy: hint.From(err)}
}

func configuration(env *call.Env) []Check {
	project := env.Project()
	checks := []Check{
		{Name: "configuration", State: OK, Detail: cmp.Or(env.Config.File, "no operator's file; using the defaults")},
		{Name: "workspace", State: OK, Detail: env.Workspace.Dir()},
	}
	for _, message := range slices.Concat(env.Config.Warnings, project.Warnings) {
		checks = append(checks, Check{Name: "configuration", State: Warning, Detail: message})
	}
	for _, root := range env.Config.EvidenceRoots {
		if _, err := os.Stat(root); err != nil {
			checks = append(checks, Check{"evidence root", Warning, err.Error(), "create or mount it, or take it out of evidence_roots"})
		}
	}
	return checks
}

func state(ctx context.Context, env *call.Env) []Check {
	dir := env.Config.StateDir
	var verdict string
	if err := env.DB.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict != "ok" {
		return []Check{{"state", Failed, fmt.Sprintf("the database in %s is damaged: %s", dir, cmp.Or(verdict, fmt.Sprint(err))),
			"restore it from a backup, or move it aside; the vault does not need it"}}
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 {
		return []Check{{"state", Warning, dir + " is open to other users", "chmod 700 " + dir}}
	}
	return []Check{{Name: "state", State: OK, Detail: dir}}
}
