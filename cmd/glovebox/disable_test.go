package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/assess/report"
)

// snapshot lists a tree's names, modes, link targets and bytes.
func snapshot(t *testing.T, dir string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", `find . ! -type d -printf '%p %m %l\n' | sort; find . -type f | sort | xargs cat -A`)
	cmd.Dir = dir
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestDisableChangesOneEntryAndCanBeUndone(t *testing.T) {
	t.Parallel()
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIG9sZA=="
	for kind, c := range map[report.Switch]struct{ file, before, after string }{
		report.CronLine:      {"etc/crontab", "# jobs\r\n@daily root backup\r\n@reboot root /tmp/x\r\n@weekly root trim", "# jobs\r\n@daily root backup\r\n@weekly root trim"},
		report.AuthorizedKey: {"root/.ssh/authorized_keys", key + " ann\n" + `command="/tmp/x" ` + key + " x\n", key + " ann\n"},
		report.PreloadEntry:  {"etc/ld.so.preload", "/lib/agent.so /tmp/x.so\n", "/lib/agent.so\n"},
		report.Unit:          {"etc/systemd/system/x.service", "[Service]\nExecStart=/tmp/x\n", ""}, // masked, so it reads as /dev/null
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.write("image/etc/passwd", []byte("root:x:0:0::/root:/bin/sh\n"))
			file, root := s.write("image/"+c.file, []byte(c.before)), filepath.Join(s.workspace, "image")
			wants := filepath.Dir(s.write("image/etc/systemd/system/multi-user.target.wants/other.service", nil))
			if err := os.Symlink("/etc/systemd/system/x.service", wants+"/x.service"); err != nil || os.Chmod(file, 0o640) != nil {
				t.Fatal(err)
			}
			original, agent := snapshot(t, root), s.serve()

			var a assessment
			agent.call("mcp_assess_host", `{"root": "image"}`, &a)
			fingerprint := ""
			for _, f := range a.Findings {
				if f.Disable == kind && strings.Contains(f.Evidence, "/tmp/x") {
					fingerprint = f.Fingerprint
				}
			}
			var pending struct {
				Status     string
				ApprovalID string `json:"approval_id"`
			}
			if agent.call("mcp_disable_persistence", `{"fingerprint": "`+fingerprint+`"}`, &pending); pending.Status != "pending_approval" || snapshot(t, root) != original {
				t.Fatalf("it did not wait for a person: %+v", pending)
			}
			s.run("approvals", "approve", "--yes", pending.ApprovalID)
			if got, _ := os.ReadFile(file); string(got) != c.after {
				t.Errorf("the file holds %q, want %q", got, c.after)
			}
			if list := s.run("vault", "list"); !strings.Contains(string(list), file) {
				t.Errorf("the original is not in the vault: %s", list)
			}
			decode(t, s.run("assess", "--root", "image", "--format", "json"), &a)
			if len(a.Resolved) != 1 || a.Resolved[0].Fingerprint != fingerprint {
				t.Errorf("what went away: %+v", a.Resolved)
			}

			s.run("disable", fingerprint, "--undo")
			if diff := cmp.Diff(original, snapshot(t, root)); diff != "" {
				t.Errorf("after the undo: %s", diff)
			}
			if err := s.command("disable", fingerprint, "--undo").Run(); err == nil {
				t.Error("a second undo passed")
			}
		})
	}
}
