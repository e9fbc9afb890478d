package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "modernc.org/sqlite"

	"glovebox/internal/testenv"
)

// outcome is the part of a reply that these tests look at.
type outcome struct {
	Status, Ref    string
	Plan           []string
	ApprovalID     string `json:"approval_id"`
	ApproveCommand string `json:"approve_command"`
	ApprovedBy     string `json:"approved_by"`
	JobState       string `json:"job_state"`
	QuarantinePath string `json:"quarantine_path"`
	Terminated     []int
}

func (s *session) ask(tool, format string, args ...any) (o outcome) {
	s.tb.Helper()
	if s.call(tool, fmt.Sprintf(format, args...), &o); o.Status != "pending_approval" || len(o.Plan) == 0 {
		s.tb.Fatalf("%s: got %+v, want a pending approval", tool, o)
	}
	return o
}

func (s *session) outcomeOf(id string) (o outcome) {
	s.tb.Helper()
	s.call("mcp_manage_job", fmt.Sprintf(`{"action": "status", "id": %q}`, id), &o)
	return o
}

// fails requires that cmd fails and says why.
func fails(t *testing.T, cmd *exec.Cmd, why string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), why) {
		t.Errorf("%q: got %v: %s\nwant %q", cmd.Args[1:], err, out, why)
	}
}

// sleeper starts a process of the test's own, and returns whether it is still alive.
func sleeper(t *testing.T, program string) (pid int, alive func() bool) {
	t.Helper()
	cmd := exec.Command(program, "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd.Process.Pid, func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", cmd.Process.Pid))
		return !strings.Contains(string(stat), ") Z ")
	}
}

func (s *site) outside(name, content string) string {
	s.tb.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		s.tb.Fatal(err)
	}
	return path
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestAnApprovalRunsOnceAndInOrder(t *testing.T) {
	s := newSite(t)
	agent, file := s.serve(), s.outside("dropper", "x")
	pid, alive := sleeper(t, "sleep")
	kill := agent.ask("mcp_terminate_process", `{"pid": "%d", "case": "IR-7"}`, pid)
	move := agent.ask("mcp_quarantine_artifact", `{"file_path": "../dropper"}`)
	if again := agent.ask("mcp_quarantine_artifact", `{"file_path": %q}`, file); again.ApprovalID != move.ApprovalID {
		t.Error("the same request waits twice")
	}

	fails(t, s.command("approvals", "approve", kill.ApprovalID, move.ApprovalID), "was not approved")
	if !alive() || !present(file) || agent.outcomeOf(kill.ApprovalID).Status != "pending_approval" {
		t.Fatal("something changed without a yes")
	}
	approve := exec.Command("sh", "-c", kill.ApproveCommand+" "+move.ApprovalID)
	approve.Dir, approve.Env, approve.Stdin = "/", s.env, strings.NewReader("y\nYes\n")
	if out, err := approve.CombinedOutput(); err != nil || !strings.Contains(string(out), kill.Plan[1]) || alive() || present(file) {
		t.Fatalf("got %v: %s", err, out)
	}
	if o := agent.outcomeOf(kill.ApprovalID); o.Status != "complete" || o.Terminated[0] != pid || !strings.HasPrefix(o.ApprovedBy, "cli:") {
		t.Errorf("the agent learns %+v", o)
	}
	fails(t, s.command("approvals", "approve", "--yes", move.ApprovalID), "its state is done")
	if log := string(s.run("log", "tail", "--case", "IR-7")); !strings.Contains(log, "started") || !strings.Contains(log, "approved by cli:") {
		t.Errorf("the log has\n%s", log)
	}
	s.run("log", "verify")
}

func TestAnApprovalEndsOtherwise(t *testing.T) {
	s := newSite(t)
	agent := s.serve()
	ask := func(name string) (path, id string) {
		path = s.outside(name, "x")
		return path, agent.ask("mcp_quarantine_artifact", `{"file_path": %q}`, path).ApprovalID
	}
	changed, changedID := ask("changed")
	s.outside("changed", "y")
	fails(t, s.command("approvals", "approve", "--yes", changedID), "its sha256 differs")
	if text, isError := agent.try("mcp_manage_job", fmt.Sprintf(`{"id": %q}`, changedID)); !isError || !present(changed) {
		t.Errorf("got %s", text)
	}

	_, rejected := ask("rejected")
	s.run("approvals", "reject", rejected)
	_, withdrawn := ask("withdrawn")
	agent.call("mcp_manage_job", fmt.Sprintf(`{"action": "cancel", "id": %q}`, withdrawn), new(outcome))
	agent = s.serve("--config", s.outside("short.toml", "containment.approval_ttl = '1s'"))
	_, expired := ask("expired")
	time.Sleep(time.Second)
	for state, id := range map[string]string{"rejected": rejected, "cancelled": withdrawn, "expired": expired} {
		fails(t, s.command("approvals", "approve", "--yes", id), "its state is "+state)
		if o := agent.outcomeOf(id); o.JobState != state || o.Status != "incomplete" {
			t.Errorf("%s: got %+v", state, o)
		}
	}
}

func TestAllowAndDeny(t *testing.T) {
	s := newSite(t)
	pid, alive := sleeper(t, "sleep")
	args := fmt.Sprintf(`{"pid": %d}`, pid)
	if text, isError := s.serve("--containment", "deny").try("mcp_terminate_process", args); !isError || !alive() {
		t.Errorf("deny gave %s", text)
	}
	agent := s.serve("--containment", "allow")
	agent.call("mcp_terminate_process", fmt.Sprintf(`{"pid": %d, "action": "freeze"}`, pid), new(outcome))
	state, err := agent.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "mcp://state/containment"})
	if err != nil || !strings.Contains(state.Contents[0].Text, fmt.Sprintf(`"frozen":[{"pid":%d,"name":"sleep"`, pid)) {
		t.Errorf("got %+v, %v", state.Contents[0], err)
	}
	if agent.call("mcp_terminate_process", args, new(outcome)); alive() {
		t.Error("allow did not kill")
	}
	if text, isError := agent.try("mcp_terminate_process", fmt.Sprintf(`{"pid": %d, "action": "resume"}`, agent.server.Process.Pid)); !isError {
		t.Errorf("the server signalled itself: %s", text)
	}
}

// unprivileged is a server that runs as nobody on a host of the test's own, and root there.
type unprivileged struct {
	*site
	*session
	host        *testenv.Host
	serverState string
}

func newUnprivileged(t *testing.T) *unprivileged {
	t.Helper()
	const nobody = 65534
	u := &unprivileged{site: newSite(t), host: testenv.NewHost(t)}
	u.serverState = filepath.Join(u.dir, "server-state")
	if err := errors.Join(os.Chmod(filepath.Dir(u.dir), 0o755), os.Mkdir(u.serverState, 0o700), os.Chown(u.serverState, nobody, nobody)); err != nil {
		t.Fatal(err)
	}
	cmd := u.command("serve", "--state-dir", u.serverState)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	var cs *mcp.ClientSession
	var err error
	u.host.Do(func() {
		cs, err = mcp.NewClient(&mcp.Implementation{Name: "test-client"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cs.Close() })
	u.session = &session{ClientSession: cs, tb: t, server: cmd}
	return u
}

func (u *unprivileged) approve(ids ...string) (string, error) {
	return u.host.Run(u.command(append([]string{"--state-dir", u.serverState, "approvals", "approve", "--yes"}, ids...)...))
}

func TestRootApprovesForAServerThatIsNotRoot(t *testing.T) {
	u := newUnprivileged(t)
	program, err := os.ReadFile(testenv.Program(t, "sleep", "coreutils"))
	hidden := filepath.Join(u.dir, "root-only")
	if err := errors.Join(err, os.Mkdir(hidden, 0o700)); err != nil {
		t.Fatal(err)
	}
	miner := u.outside("root-only/miner", string(program))
	pid, alive := sleeper(t, miner)
	if text, _ := u.try("mcp_manage_firewall", `{"action": "list"}`); !strings.Contains(text, "CAP_NET_ADMIN") {
		t.Errorf("list without privileges gave %s", text)
	}

	block := u.ask("mcp_manage_firewall", `{"action": "apply", "target": "198.51.100.42"}`)
	move := u.ask("mcp_quarantine_artifact", `{"file_path": %q}`, miner)
	kill := u.ask("mcp_terminate_process", `{"pid": %d}`, pid)
	out, err := u.approve(block.ApprovalID, move.ApprovalID, kill.ApprovalID)
	if err != nil || alive() || present(miner) || !strings.Contains(u.host.Shell("iptables -S"), "198.51.100.42") || !strings.HasPrefix(kill.ApproveCommand, "sudo ") {
		t.Fatalf("got %v: %s", err, out)
	}

	// Root's entry and firewall intent are root's alone, and the agent has a copy to examine.
	entry := u.outcomeOf(move.ApprovalID)
	if !strings.HasPrefix(entry.QuarantinePath, u.dir+"/state/vault/") || !present(u.dir+"/state/firewall/firewall.json") {
		t.Errorf("got %+v", entry)
	}
	u.call("mcp_triage_binary", fmt.Sprintf(`{"file_path": %q}`, entry.Ref), new(outcome))
	if roots := u.host.Shell("find " + u.serverState + " -user root"); roots != "" {
		t.Errorf("root wrote in the server's state:\n%s", roots)
	}
	back := u.ask("mcp_restore_quarantined_file", `{"quarantine_path": %q}`, entry.QuarantinePath)
	if out, err := u.approve(back.ApprovalID); err != nil || !present(miner) {
		t.Errorf("got %v: %s", err, out)
	}
	u.run("log", "verify")
	u.run("log", "verify", "--state-dir", u.serverState)
}

func TestRootTrustsNothingInTheServersDatabase(t *testing.T) {
	u := newUnprivileged(t)
	pid, alive := sleeper(t, "sleep")
	other, otherAlive := sleeper(t, "sleep")
	db, err := sql.Open("sqlite", filepath.Join(u.serverState, "glovebox.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	u.run("log", "tail") // root's own state now exists
	for _, forgery := range []struct{ tool, arguments, identity, want string }{
		{"mcp_triage_binary", fmt.Sprintf(`{"file_path": %q}`, u.outside("secret", "x")), `{}`, "no action that can be approved"},
		{"mcp_manage_firewall", `{"action": "list"}`, `{}`, "nothing that can be approved"},
		{"mcp_terminate_process", fmt.Sprintf(`{"pid": %d}`, other), `{"start time": "tick 1"}`, "start time differs"},
		{"mcp_quarantine_artifact", fmt.Sprintf(`{"file_path": %q}`, u.dir+"/state/glovebox.db"), `{}`, "protected path"},
		{"mcp_collect_evidence", fmt.Sprintf(`{"file_path": %q}`, u.dir+"/state/glovebox.db"), `{}`, "protected path"},
	} {
		id := u.ask("mcp_terminate_process", `{"pid": %d}`, pid).ApprovalID
		if _, err := db.Exec("UPDATE jobs SET tool = ?, arguments = ?, identity = ?, caller = char(27) || '[2J' WHERE id = ?",
			forgery.tool, forgery.arguments, forgery.identity, id); err != nil {
			t.Fatal(err)
		}
		if out, err := u.approve(id); err == nil || !strings.Contains(out, forgery.want) || strings.Contains(out, "\x1b") {
			t.Errorf("%s: got %v: %s", forgery.tool, err, out)
		}
	}
	if !alive() || !otherAlive() {
		t.Error("a process was killed")
	}
}
