package guide

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"glovebox/internal/refs"
)

// plan lists an intent's steps in order. Those past the fourth stand in for any that is not
// offered, and an empty one does not apply.
func (s Situation) plan() []Step {
	switch s.Intent {
	case SecurityAudit:
		return []Step{s.scan(), s.audit(), s.search("full"), s.reproduce()}
	case BugfixPatch:
		return []Step{s.reproduce(), s.preview(), s.apply(), s.test(), s.search("full"), s.scanChanges()}
	case TestVerification:
		return []Step{s.test(), s.reproduce(), s.scanChanges()}
	case BinaryTriage:
		return []Step{s.triage(), s.diagnose(), s.detonate(), s.quarantine()}
	case ContainmentIncident:
		return s.containment()
	case DependencyAudit:
		return []Step{s.audit(), s.uses(), s.preview(), s.test()}
	case CodeSimplification:
		return []Step{s.search("skeleton"), s.preview(), s.apply(), s.test()}
	case ArchitectureAudit:
		return []Step{s.search("skeleton"), s.scan(), s.audit(), {Tool: "mcp_orchestrate_dag", Why: "Split what has to change into tasks.",
			Arguments: Arguments{Action: "init_pipeline"}}}
	}
	return []Step{s.search("skeleton"), s.scan(), s.audit()}
}

// containment keeps the evidence before it changes anything.
func (s Situation) containment() []Step {
	assess := Step{Tool: "mcp_assess_host", Why: "Find what runs and what persists, before anything is changed."}
	freeze := Step{Tool: "mcp_terminate_process", Why: "Freeze a process that the assessment names: that stops it and keeps its memory.",
		Arguments: Arguments{Action: "freeze"}, Needs: []string{"pid"}}
	block := Step{Tool: "mcp_manage_firewall", Why: "Block an address that was found.", Arguments: Arguments{Action: "apply"}, Needs: []string{"target"}}
	hunt := Step{Tool: "mcp_hunt_logs", Why: "See in the logs how it began.", Arguments: Arguments{Since: "7d"}}
	rule := Step{Tool: "mcp_generate_containment_rule", Why: "Write a block for a person to apply.", Needs: []string{"target"}}
	if s.IsFile {
		return []Step{s.triage(), assess, freeze, s.quarantine(), hunt, rule}
	}
	return []Step{assess, hunt, freeze, block, rule}
}

// code is the active path, unless that is a ref, which only the tools for samples take.
func (s Situation) code() string {
	if refs.Is(s.File) {
		return ""
	}
	return s.File
}

// withFile gives a step the active file, or else says which parameter needs one.
func (s Situation) withFile(step Step, parameter string) Step {
	switch {
	case !s.IsFile, s.code() == "" && strings.HasSuffix(step.Tool, "_patch"):
		step.Needs = append([]string{parameter}, step.Needs...)
	case parameter == "file_path":
		step.Arguments.FilePath = s.File
	default:
		step.Arguments.TargetFile = s.File
	}
	return step
}

func (s Situation) scan() Step {
	return Step{Tool: "mcp_scan_vulnerabilities", Why: "Trace outside input to dangerous calls.", Arguments: Arguments{TargetPath: cmp.Or(s.code(), ".")}}
}

func (s Situation) scanChanges() Step {
	step := s.scan()
	step.Why, step.Arguments.DeltaOnly = "Check that the change adds no weakness.", s.Genome.Git.Repository
	return step
}

func (s Situation) audit() Step {
	step := Step{Tool: "mcp_audit_dependencies", Why: "Find dependencies with known vulnerabilities, and the versions that fix them.", Arguments: Arguments{Path: "."}}
	for _, manifest := range s.Genome.Manifests { // the shallowest first, so the nearest stays
		if dir := path.Dir(manifest); strings.HasPrefix(s.code()+"/", dir+"/") && path.Base(manifest) != "Makefile" {
			step.Arguments.Path = dir
		}
	}
	return step
}

func (s Situation) search(mode string) Step {
	stem := ""
	if s.code() != "" && s.IsFile {
		stem = strings.TrimSuffix(path.Base(s.File), path.Ext(s.File))
	}
	usual := "main app config handler"
	if s.Intent == SecurityAudit {
		usual = "authenticate password token permission execute query"
	}
	step := Step{Tool: "mcp_search_code", Why: "Read the definitions that matter, instead of whole files.",
		Arguments: Arguments{Query: fmt.Sprintf("%.400s", cmp.Or(s.Words, stem, usual)), Mode: mode, TopK: 10}}
	if !s.IsFile {
		step.Arguments.TargetPath = s.code()
	}
	return step
}

func (s Situation) uses() Step {
	return Step{Tool: "mcp_search_code", Why: "See where a vulnerable package is used, by its name.", Arguments: Arguments{Mode: "compact", TopK: 20}, Needs: []string{"query"}}
}

// testPath returns "" where the sandbox cannot run the tests.
func (s Situation) testPath() string {
	switch runner, only, found := s.Genome.TestsOf(s.code()); {
	case found && !runner.Sandboxed:
		return ""
	case only:
		return s.File
	default:
		return cmp.Or(runner.Root, ".")
	}
}

func (s Situation) test() Step {
	if s.testPath() == "" {
		return Step{}
	}
	return Step{Tool: "mcp_execute_sandbox_test", Why: "Run the tests on a throwaway copy, with no network.", Arguments: Arguments{TestPath: s.testPath()}}
}

func (s Situation) reproduce() Step {
	return Step{Tool: "mcp_create_reproduction_test", Why: "Show the fault with a test that fails, before anything is changed.",
		Needs: []string{"save_path", "test_code"}}
}

func (s Situation) preview() Step {
	return s.withFile(Step{Tool: "mcp_preview_surgical_patch", Why: "See whether the smallest change passes every gate.", Needs: []string{"unified_diff"}}, "target_file")
}

func (s Situation) apply() Step {
	step := Step{Tool: "mcp_apply_safe_patch", Why: "Apply it; if the tests fail, the file stays as it was.", Needs: []string{"unified_diff"}}
	if _, _, found := s.Genome.TestsOf(s.code()); found {
		step.Arguments.TestPath = s.testPath()
	}
	if s.Project.Guardrails.EnforceSingleCommitter {
		step.Why += " Get committer_token from mcp_orchestrate_dag."
		step.Needs = append(step.Needs, "committer_token")
	}
	return s.withFile(step, "target_file")
}

func (s Situation) triage() Step {
	return Step{Tool: "mcp_triage_binary", Why: "Learn what it is and what it can do, without running it.", Arguments: Arguments{FilePath: cmp.Or(s.File, ".")}}
}

func (s Situation) diagnose() Step {
	arguments := Arguments{ToolName: "strings", Args: []string{"-n", "8"}}
	switch strings.ToLower(path.Ext(s.File)) {
	case ".apk", ".dex", ".jar", ".class":
		arguments = Arguments{ToolName: "jadx"}
	case ".elf", ".so", ".ko", ".o":
		arguments = Arguments{ToolName: "readelf", Args: []string{"-h", "-d"}}
	}
	return s.withFile(Step{Tool: "mcp_run_diagnostic_tool", Why: "Look closer at what triage points to.", Arguments: arguments}, "target_file")
}

func (s Situation) detonate() Step {
	return s.withFile(Step{Tool: "mcp_submit_dynamic_sandbox", Why: "If reading it does not settle it, have the operator's server run it."}, "file_path")
}

func (s Situation) quarantine() Step {
	return s.withFile(Step{Tool: "mcp_quarantine_artifact", Why: "If it proves malicious, move it into the vault. That can be undone."}, "file_path")
}
