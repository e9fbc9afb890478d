package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glovebox/internal/call"
	"glovebox/internal/testenv"
	"glovebox/internal/testenv/capetest"
	"glovebox/internal/tools"
)

const submit = "mcp_submit_dynamic_sandbox"

type detonation struct {
	call.Meta
	tools.Detonation
}

// detonationSite has a file called a.exe, a CAPE server, and these keys in [detonate].
func detonationSite(tb testing.TB, keys string) (*site, *capetest.Server) {
	tb.Helper()
	testenv.Namespaces(tb)
	cape := capetest.Start(tb, capetest.Options{})
	s := newSite(tb, cape.Environ()...)
	s.write("a.exe", []byte("harmless"))
	s.write("../home/.config/glovebox/config.toml", []byte("[detonate]\npoll_interval = '10ms'\n"+keys))
	return s, cape
}

func TestDetonationWaitsForApprovalAndPollingDoesNot(t *testing.T) {
	s, cape := detonationSite(t, "")
	cape.Next(capetest.Task{Statuses: []string{"running", "reported"}})
	agent := s.serve()
	asked := agent.ask(submit, `{"file_path": "a.exe", "password": "open-sesame"}`)
	if len(cape.Uploads()) > 0 || !strings.Contains(asked.Plan[0], cape.URL) {
		t.Fatalf("before approval: %q, after %q", asked.Plan, cape.Requests())
	}
	approve := s.command("approvals", "approve", "--yes", asked.ApprovalID)
	approve.Dir = t.TempDir()
	if out, err := approve.CombinedOutput(); err != nil || len(cape.Uploads()) != 1 || cape.Uploads()[0].Fields.Get("options") != "password=open-sesame" {
		t.Fatalf("%v: %s", err, out)
	}
	var d detonation
	if agent.call("mcp_manage_job", fmt.Sprintf(`{"action": "status", "id": %q}`, asked.ApprovalID), &d); d.State != "pending" || d.Score != nil || d.TaskIDs[0] != "1" {
		t.Fatalf("the agent learns %+v", d)
	}
	agent.Close()

	agent = s.serve()
	if agent.call(submit, `{"task_id": 1}`, &d); d.State != "running" || d.Score != nil {
		t.Errorf("the first poll gives %+v", d)
	}
	d = detonation{}
	if agent.call(submit, `{"task_id": "1"}`, &d); d.Status != call.Complete || *d.Score != capetest.Score || d.Sandbox.Network != "none" || d.Untrusted == "" {
		t.Errorf("the second poll gives %+v", d)
	}
	for _, ioc := range d.IOCs {
		agent.call("mcp_generate_containment_rule", fmt.Sprintf(`{"target": %q}`, ioc.Value), new(tools.RuleOutput))
	}
	if agent.call(submit, `{"file_path": "a.exe"}`, &d); !d.Reused || len(cape.Uploads()) != 1 {
		t.Errorf("the same bytes again give %+v", d)
	}
	agent.ask(submit, `{"file_path": "a.exe", "force": true}`)

	_ = filepath.WalkDir(filepath.Join(s.dir, "state"), func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(capetest.Key)) {
			t.Errorf("the key is in %s", path)
		}
		return nil
	})
	if log := s.run("log", "tail", "--format", "json"); bytes.Contains(log, []byte("open-sesame")) {
		t.Errorf("the password is in the log: %s", log)
	}
}

func TestDetonationApprovalIsBoundToTheBytesAndTheServer(t *testing.T) {
	s, cape := detonationSite(t, "")
	agent, other := s.serve(), capetest.Start(t, capetest.Options{})
	elsewhere := s.command("approvals", "approve", "--yes", agent.ask(submit, `{"file_path": "a.exe"}`).ApprovalID)
	elsewhere.Env = append(elsewhere.Env, other.Environ()...)
	fails(t, elsewhere, "its server differs")

	id := agent.ask(submit, `{"file_path": "a.exe"}`).ApprovalID
	s.write("a.exe", []byte("swapped"))
	fails(t, s.command("approvals", "approve", "--yes", id), "its sha256 differs")

	id = agent.ask(submit, `{"file_path": "a.exe"}`).ApprovalID
	cape.Add([]byte("swapped"))
	if out := s.run("approvals", "approve", "--yes", id); agent.outcomeOf(id).Status != "complete" || len(cape.Uploads())+len(other.Uploads()) > 0 {
		t.Errorf("once the server has it: %s, after %q", out, cape.Requests())
	}
}

func TestDetonationUnderTheOperatorsRule(t *testing.T) {
	s, cape := detonationSite(t, "uploads = 'deny'")
	fails(t, s.command("call", submit, `{"file_path": "a.exe"}`), "denies")
	if len(cape.Uploads()) > 0 {
		t.Error("a denied sample arrived")
	}

	s, cape = detonationSite(t, "uploads = 'allow'\nroute = 'inetsim'")
	s.write(".env", []byte("A=1"))
	fails(t, s.command("call", submit, `{"file_path": ".env"}`), "credentials")
	fails(t, s.command("call", submit, fmt.Sprintf(`{"file_path": %q}`, s.outside("b.exe", "x"))), "outside")
	var stored outcome
	var d detonation
	decode(t, s.run("quarantine", "a.exe", "--format", "json"), &stored)
	decode(t, s.run("call", submit, fmt.Sprintf(`{"file_path": %q, "async_mode": false}`, stored.Ref)), &d)
	if got := cape.Uploads(); d.State != "reported" || len(got) != 1 || string(got[0].Content) != "harmless" || got[0].Name != "a.exe" || got[0].Fields.Get("route") != "inetsim" {
		t.Errorf("a vault entry gives %+v, and arrives as %+v", d, got)
	}
}

func TestDetonationAtTheKeyboard(t *testing.T) {
	s, cape := detonationSite(t, "")
	cape.Next(capetest.Task{Statuses: []string{"running", "reported"}, Report: new(strings.Replace(capetest.Report, "cmd.exe", `cmd\u001b[2J`, 1))})
	out := string(s.run("detonate", "a.exe"))
	if !strings.HasPrefix(out, "REPORTED  score 8.5  "+capetest.Family) || strings.ContainsAny(out, "\x1b") || strings.Contains(out, capetest.Domain) {
		t.Errorf("got\n%s", out)
	}
	cape.Next(capetest.Task{Report: new(`{"malscore": 0}`)})
	fails(t, s.command("detonate", "--force", "--strict", "a.exe"), "FAILED  no score")
	cape.Once("view", capetest.Answer(401, ""))
	fails(t, s.command("detonate", "--force", "--strict", "a.exe"), "ask again with task_id 3")
	fails(t, s.command("detonate", "--task-id", "9"), "Task not found")
	fails(t, s.command("detonate"), "one of file_path and task_id")
	fails(t, newSite(t).command("detonate", "a.exe"), "CAPE_API_URL")
}
