package guide

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/genome"
	"glovebox/internal/config"
)

func TestNearest(t *testing.T) {
	for text, want := range map[string]Intent{
		"Security-Audit": SecurityAudit, "is this code vulnerable to SQL injection?": SecurityAudit,
		"fix the login crash": BugfixPatch, "run the tests": TestVerification, "what is this suspicious exe": BinaryTriage,
		"our server was compromised": ContainmentIncident, "any vulnerable dependencies?": DependencyAudit,
		"where is the container started": CodeExploration, "refactor the parser": CodeSimplification,
		"review the architecture": ArchitectureAudit, "hello": "", "": "",
	} {
		if got, exact := Nearest(text); got != want || exact != (text == "Security-Audit") {
			t.Errorf("%q: got %q, %t", text, got, exact)
		}
	}
}

func TestAFixWithAndWithoutThePatchTools(t *testing.T) {
	s := Situation{Intent: BugfixPatch, File: "app/auth.py", IsFile: true, Project: config.DefaultProject(),
		Genome: genome.Genome{Git: genome.Git{Branch: "main", Restricted: true}}, Offered: func(string) bool { return true }}
	a := Advise(s)
	want := Step{Tool: "mcp_apply_safe_patch", Why: a.Tools[2].Why, Arguments: Arguments{TargetFile: s.File}, Needs: []string{"unified_diff", "committer_token"}}
	if diff := cmp.Diff(want, a.Tools[2]); diff != "" || len(a.Tools) != 4 || a.Lacking != nil || !strings.Contains(a.Prohibited[len(a.Prohibited)-1], "branch main") {
		t.Errorf("%s in %+v", diff, a)
	}

	s.Offered = func(tool string) bool { return tool == "mcp_search_code" || tool == "mcp_audit_dependencies" }
	s.Project.Guardrails.EnforceSingleCommitter = false
	a = Advise(s)
	if len(a.Tools) != 2 || a.Tools[0].Arguments.Query != "auth" || len(a.Lacking) != 4 ||
		slices.ContainsFunc(a.Guardrails, func(g Guardrail) bool { return g.Name == "committer" }) {
		t.Errorf("got %+v", a)
	}
}
