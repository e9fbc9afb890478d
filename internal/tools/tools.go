// Package tools defines every ability once: its name, typed input and output, hints and
// handler. A CLI command and its MCP tool call the same value.
//
// Tools that are not in [All] are the operator's alone, reached by named commands.
package tools

import (
	"fmt"
	"slices"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
)

// All lists the tools that agents can be offered.
func All() []call.Any {
	return []call.Any{
		AdaptiveGuide(),
		Triage,
		RunDiagnostic,
		Detonate,
		ExecuteTest,
		ScanCode,
		AuditDependencies,
		SearchCode,
		AssessHost,
		HuntLogs,
		Collect,
		Quarantine,
		Restore,
		TerminateProcess,
		DisablePersistence,
		GenerateRule,
		ManageFirewall,
		CreateReproduction,
		PreviewPatch,
		ApplyPatch,
		Orchestrate,
		ManageCase,
		ManageJob,

		ReadFile, WriteFile, ListDirectory, SearchFiles, FileStat, MoveFile, CopyFile, DeleteFile,
		GitStatus, GitDiff, GitLog,
		RunCommand, FixVerify, FixShadow,
		GetEnv, DiscoverTools(), AuditTail,
	}
}

// Offered lists the tools that p lets an agent see.
func Offered(p policy.Policy) []call.Any {
	return slices.DeleteFunc(All(), func(t call.Any) bool { return p.Check(t.Describe().Traits) != nil })
}

// Find returns the tool in [All] that has this name.
func Find(name string) (call.Any, error) {
	var names []string
	for _, t := range All() {
		if t.Describe().Name == name {
			return t, nil
		}
		names = append(names, t.Describe().Name)
	}
	return nil, hint.Wrap(fmt.Errorf("unknown tool %.80q", name),
		fmt.Sprintf("did you mean %s? `glovebox tools` lists them", hint.Nearest(name, names)))
}

// RefSources opens the kinds of ref that take more than a path.
func RefSources(env *call.Env) map[string]refs.Source {
	return map[string]refs.Source{
		kindChild: childSource(env),
		kindKept:  keptMembers(env).open,
		kindVault: openVaultRef,
	}
}
