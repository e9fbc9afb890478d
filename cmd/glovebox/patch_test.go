package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"glovebox/internal/testenv"
	"glovebox/internal/tools"
)

const (
	vulnerableApp = `import sqlite3

from flask import Flask, request

app = Flask(__name__)
db = sqlite3.connect(":memory:")
db.executescript("create table users (name); insert into users values ('ann'), ('bob')")


@app.route("/user")
def user():
    name = request.args["name"]
    rows = db.execute("select name from users where name = '" + name + "'")
    return {"count": len(rows.fetchall())}
`
	vulnerableLine = `    rows = db.execute("select name from users where name = '" + name + "'")`
	safeLine       = `    rows = db.execute("select name from users where name = ?", (name,))`
	reproduction   = `import unittest

from app import app


class Injection(unittest.TestCase):
    def test_a_quote_is_only_text(self):
        reply = app.test_client().get("/user", query_string={"name": "' OR '1'='1"})
        self.assertEqual(reply.json["count"], 0)
`
)

func arguments(tb testing.TB, in any) string {
	tb.Helper()
	doc, err := json.Marshal(in)
	if err != nil {
		tb.Fatal(err)
	}
	return string(doc)
}

func failedGates(r tools.Reviewed) (names string) {
	for _, g := range r.Gates {
		if !g.Passed {
			names = strings.TrimSpace(names + " " + g.Name)
		}
	}
	return names
}

func TestAnAgentFixesAWeaknessFromGuideToRescan(t *testing.T) {
	t.Parallel()
	testenv.Namespaces(t)
	if _, err := os.Stat("/usr/lib/python3/dist-packages/flask"); err != nil {
		testenv.Unavailable(t, "needs Flask: apt-get install python3-flask")
	}
	s := newSite(t, "PATH=/usr/bin:/bin")
	app := s.write("app.py", []byte(vulnerableApp))
	agent := s.serve()
	weaknesses := func() (cwes []int) {
		var scan struct{ Findings []struct{ CWE int } }
		agent.call("mcp_scan_vulnerabilities", `{"target_path": "."}`, &scan)
		for _, f := range scan.Findings {
			cwes = append(cwes, f.CWE)
		}
		return cwes
	}
	if guide, _ := agent.try("mcp_adaptive_guide", `{"task_intent": "bugfix_patch", "active_file": "app.py"}`); !strings.Contains(guide, "mcp_preview_surgical_patch") {
		t.Errorf("the guide does not lead to the gates: %s", guide)
	}
	if found := weaknesses(); len(found) != 1 || found[0] != 89 {
		t.Fatalf("the scan found %v", found)
	}

	reproduce := func(path, code string) (r tools.Reproduction) {
		agent.call("mcp_create_reproduction_test", arguments(t, tools.ReproductionInput{SavePath: path, TestCode: code}), &r)
		return r
	}
	if r := reproduce("tests/test_typo.py", strings.Replace(reproduction, "import app", "import ap", 1)); r.Reproduced {
		t.Errorf("a test that does not load counts: %+v", r.Test)
	}
	if r := reproduce("tests/test_injection.py", reproduction); !r.Reproduced {
		t.Fatalf("not reproduced: %+v", r.Test)
	}

	var team tools.TeamOutput
	agent.call("mcp_orchestrate_dag", `{"action": "issue_committer_token", "from_agent": "Lead Orchestrator"}`, &team)
	apply := func(token, line string) (out tools.Applied) {
		change := tools.PatchInput{TargetFile: "app.py", UnifiedDiff: "```diff\n@@ -1,1 +1,1 @@\n-" + vulnerableLine + "\n+" + line + "\n```"}
		agent.call("mcp_apply_safe_patch", arguments(t, tools.ApplyInput{PatchInput: change, CommitterToken: token, TestPath: "tests/test_injection.py"}), &out)
		if now, _ := os.ReadFile(app); out.Applied == (string(now) == vulnerableApp) {
			t.Fatalf("applied is %v, and the file holds\n%s", out.Applied, now)
		}
		return out
	}
	if out := apply(team.CommitterToken, `    import os; rows = os.system("grep " + name); os.remove("log")`); failedGates(out.Reviewed) != "no_regression no_deletion" {
		t.Errorf("the bad patch: %+v", out.Gates)
	}
	if out := apply("gbc_guess", safeLine); failedGates(out.Reviewed) != "committer" {
		t.Errorf("with a wrong token: %+v", out.Gates)
	}
	if out := apply(team.CommitterToken, `    rows = db.execute("select name from users")`); !out.Accepted || !out.RolledBack {
		t.Errorf("a patch that fails its test: %+v", out)
	}
	if out := apply(team.CommitterToken, safeLine); !out.Applied || !out.Test.Passed {
		t.Fatalf("the good patch: %+v", out)
	}
	var run tools.TestRun
	if agent.call("mcp_execute_sandbox_test", `{"test_path": "tests/test_injection.py"}`, &run); !run.Passed || len(weaknesses()) > 0 {
		t.Errorf("afterwards: %+v, %v", run, weaknesses())
	}

	s.run("log", "verify")
	for _, name := range []string{"glovebox.db", "glovebox.db-wal"} {
		if stored, _ := os.ReadFile(s.dir + "/state/" + name); strings.Contains(string(stored), team.CommitterToken) {
			t.Errorf("%s holds the token", name)
		}
	}
}
