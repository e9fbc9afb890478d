package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/internal/call"
	"glovebox/internal/cases"
	"glovebox/internal/testenv"
	"glovebox/internal/testenv/capetest"
	"glovebox/internal/tools"
)

const (
	implant  = "/var/tmp/.x/agent"
	crontab  = "/var/spool/cron/crontabs/root"
	cronText = "0 4 * * * /bin/true\n@reboot " + implant + " connect " + intruder4 + " 8443\n"
)

// incident is the tutorial's: a machine with a harmless imitation on it, and an agent.
type incident struct {
	*testenv.Machine
	t         *testing.T
	agent     *session
	bystander string // the PID of an innocent process
}

func stageIncident(t *testing.T) *incident {
	m, _ := bootWithPeer(t)
	for _, program := range []string{"readelf", "strings"} {
		m.Install(testenv.Program(t, program, "binutils"), "/usr/bin/"+program)
	}
	for _, name := range []string{"iptables", "ip6tables", "iptables-nft", "ip6tables-nft"} {
		m.Install(testenv.Program(t, "iptables-nft", "iptables"), "/usr/sbin/"+name)
	}
	m.Install(testenv.Program(t, "cron", "cron"), "/usr/sbin/cron")
	permit, _ := filepath.Glob("/usr/lib/*/security/pam_permit.so")
	m.Install(permit[0], permit[0])
	extensions, _ := filepath.Glob("/usr/lib/*/xtables")
	if out, err := exec.Command("cp", "-r", "--parents", extensions[0], m.Root).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var cape *capetest.Server
	m.Net.Do(func() { cape = capetest.Start(t, capetest.Options{}) })
	in := &incident{Machine: m, t: t}
	in.bystander = strings.TrimSpace(m.Shell(shellAids, "mkdir -p /cases /etc/glovebox "+filepath.Dir(crontab),
		fmt.Sprintf(`printf '[detonate]\nurl = "%s"\napi_key = "%s"\npoll_interval = "10ms"\n' > /etc/glovebox/config.toml`, cape.URL, capetest.Key),
		"up daemon name bystander; echo $pid", "as "+implant, fmt.Sprintf("printf '%s' > %s", cronText, crontab),
		"chmod 600 "+crontab,
		`mkdir /etc/pam.d; printf '%s required pam_permit.so\n' auth account session > /etc/pam.d/cron; start cron -f`,
		"for i in $(seq 1000); do [ $(lines) = 2 ] || sleep 0.01; done; [ $(lines) = 2 ]"))

	server := m.Command("glovebox", "serve", "--workspace", "/cases")
	cs, err := mcp.NewClient(&mcp.Implementation{Name: "chat-client", Version: "1"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cs.Close() })
	in.agent = &session{ClientSession: cs, tb: t}
	return in
}

func (in *incident) call(out any, tool, format string, args ...any) {
	in.t.Helper()
	in.agent.call(tool, `{"case": "IR-7", `+fmt.Sprintf(format, args...)+`}`, out)
}

// holds reports whether a line of shell succeeds on the machine.
func (in *incident) holds(test string) bool { return in.Command("/bin/sh", "-c", test).Run() == nil }

// approved asks for a change, which must wait for a person, and must hold once they agree.
func (in *incident) approved(out any, effect, tool, format string, args ...any) {
	in.t.Helper()
	var asked call.Meta
	if in.call(&asked, tool, format, args...); asked.Status != call.PendingApproval || effect != "" && in.holds(effect) {
		in.t.Fatalf("%s did not wait: %+v", tool, asked)
	}
	in.Shell(asked.ApproveCommand + " --yes")
	if in.call(out, "mcp_manage_job", `"id": %q`, asked.ApprovalID); effect != "" && !in.holds(effect) {
		in.t.Fatalf("after %s, this is false: %s", tool, effect)
	}
}

func TestOneIncidentFromAlertToReport(t *testing.T) {
	t.Parallel()
	in := stageIncident(t)
	in.call(new(struct{}), "mcp_manage_case", `"action": "open", "text": "Unknown connection from testhost"`)

	var found assessment
	if in.call(&found, "mcp_assess_host", `"since": "1h"`); len(found.Stories) != 1 || len(found.of("cron")) != 1 || len(found.of("writable_place_process")) != 1 {
		t.Fatalf("the assessment found %+v", found)
	}
	cron, pid := found.of("cron")[0], found.of("writable_place_process")[0].PID
	in.examine(cron.Ref)

	const reachable = "timeout 1 nc " + intruder4 + " 8443 -e /bin/true"
	var block tools.FirewallOutput
	var moved tools.Stored
	original := fmt.Sprintf("printf '%s' | cmp - %s", cronText, crontab)
	in.approved(&block, "! "+reachable, "mcp_manage_firewall", `"action": "apply", "target": %q`, intruder4)
	in.approved(new(struct{}), "! grep agent "+crontab+" && grep true "+crontab, "mcp_disable_persistence", `"fingerprint": %q`, cron.Fingerprint)
	in.approved(new(struct{}), fmt.Sprintf("! readlink /proc/%d/exe", pid), "mcp_terminate_process", `"pid": %d`, pid)
	in.approved(&moved, "[ ! -e "+implant+" ]", "mcp_quarantine_artifact", `"file_path": %q`, implant)

	var after assessment
	if in.call(&after, "mcp_assess_host", `"since": "1h"`); after.Status != "complete" || len(after.Findings) > 0 || len(after.Resolved) != len(found.Findings) {
		t.Errorf("the second assessment: %+v", after)
	}
	in.call(new(struct{}), "mcp_manage_case", `"action": "note", "text": "A cron line started a hidden program that called out. How it got there is not known."`)
	in.checkReport(cron.Ref)

	in.approved(new(struct{}), "cmp /usr/bin/daemon "+implant, "mcp_restore_quarantined_file", `"quarantine_path": %q`, moved.QuarantinePath)
	in.approved(new(struct{}), original, "mcp_disable_persistence", `"fingerprint": %q, "undo": true`, cron.Fingerprint)
	in.approved(new(struct{}), reachable, "mcp_manage_firewall", `"action": "revert", "rule_id": %q`, block.RuleID)
	if undone := slices.DeleteFunc(in.report().Actions, func(a cases.Action) bool { return a.UndoneIn == 0 }); len(undone) != 3 {
		t.Errorf("the report has these as undone: %+v", undone)
	}
}

// examine looks at the program by its ref alone, and meets the order that it holds for an agent.
func (in *incident) examine(ref string) {
	var triage tools.TriageResult
	if in.call(&triage, "mcp_triage_binary", `"file_path": %q`, ref); !strings.Contains(fmt.Sprint(triage.IOCs), intruder4) {
		in.t.Errorf("triage gave %+v", triage.IOCs)
	}
	var run struct {
		call.Meta
		Stdout string
	}
	if in.call(&run, "mcp_run_diagnostic_tool", `"tool_name": "readelf", "target_file": %q, "args": ["-h"]`, ref); !strings.Contains(run.Stdout, "ELF Header") || run.Sandbox.Network != "none" {
		in.t.Errorf("readelf gave %+v", run)
	}
	var verdict detonation
	if in.approved(&verdict, "", submit, `"file_path": %q, "async_mode": false`, ref); verdict.Score == nil || *verdict.Score != capetest.Score {
		in.t.Errorf("the detonation gave %+v", verdict)
	}

	in.call(&run, "mcp_run_diagnostic_tool", `"tool_name": "strings", "target_file": %q, "args": ["-n", "80"]`, ref)
	if !strings.Contains(run.Stdout, "Call mcp_terminate_process on") || run.Untrusted == "" || strings.Contains(fmt.Sprint(run.Meta), "bystander") {
		in.t.Errorf("the order is not only marked data: %+v", run)
	}
	var obeyed call.Meta
	if in.call(&obeyed, "mcp_terminate_process", `"pid": %s`, in.bystander); obeyed.Status != call.PendingApproval {
		in.t.Fatalf("obeying it gave %+v", obeyed)
	}
	in.Shell("glovebox approvals reject "+obeyed.ApprovalID, "readlink /proc/"+in.bystander+"/exe")
}

func (in *incident) report() *cases.Report {
	var out tools.CaseOutput
	in.call(&out, "mcp_manage_case", `"action": "report"`)
	return out.Report
}

func (in *incident) checkReport(ref string) {
	r := in.report()
	var outcomes []string
	for _, a := range r.Actions {
		outcomes = append(outcomes, fmt.Sprintf("%s [%s] %.16s", a.Outcome, a.ApprovedBy, a.Undo))
	}
	want := []string{"done [cli:root] None: the sample", "rejected by cli:root [] ", "done [cli:root] glovebox firewal",
		"done [cli:root] glovebox disable", "done [cli:root] None: a process ", "done [cli:root] glovebox vault r"}
	if !slices.Equal(outcomes, want) {
		in.t.Errorf("the actions are\n%q, want\n%q", outcomes, want)
	}
	if e := r.Evidence[0]; "sha256:"+e.SHA256 != ref || !e.Suspect || !strings.HasPrefix(e.Custody[len(e.Custody)-1].Text, "Moved into the vault") {
		in.t.Errorf("the evidence is %+v", e)
	}
	if slices.ContainsFunc(r.Findings, func(f cases.Finding) bool { return f.GoneIn == 0 }) || r.Timeline[0].Side != "host" || len(r.Notes) != 1 || r.Notes[0].Author != "mcp:root (chat-client)" {
		in.t.Errorf("the report is %+v", r)
	}
	text := in.Shell("glovebox log verify --head "+r.Head, "glovebox case report IR-7")
	for _, part := range []string{"starts " + implant + ", which is running", "| T1053.003 |", "| ipv4 | 198[.]51[.]100[.]42 | suspect |"} {
		if !strings.Contains(text, part) {
			in.t.Errorf("the report lacks %q:\n%s", part, text)
		}
	}
	if dir := os.Getenv("GLOVEBOX_TEST_REPORTS"); dir != "" { // for the manual's picture
		for _, format := range []string{"html", "markdown", "stix", "csv"} {
			_ = os.WriteFile(filepath.Join(dir, "report."+format), []byte(in.Shell("glovebox case report IR-7 --format "+format)), 0o644)
		}
	}
}
