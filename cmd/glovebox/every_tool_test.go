package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"glovebox/internal/testenv"
	"glovebox/internal/tools"
)

// git runs git in the workspace, as a user with no configuration.
func (s *site) git(args ...string) string {
	s.tb.Helper()
	cmd := exec.Command(testenv.Program(s.tb, "git", "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.org"}, args...)...)
	cmd.Dir, cmd.Env = s.workspace, s.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.tb.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// A call's arguments may name a field of an earlier reply as $field. want is a part of its reply.
var everyCall = []struct{ tool, arguments, want string }{
	{"mcp_adaptive_guide", `{"task_intent": "binary_triage"}`, "mcp_triage_binary"},
	{"mcp_triage_binary", `{"file_path": "a.exe"}`, `"sha256"`},
	{"mcp_run_diagnostic_tool", `{"tool_name": "strings", "target_file": "a.exe"}`, "harmless"},
	{"mcp_submit_dynamic_sandbox", `{"file_path": "a.exe", "async_mode": false}`, `"score":8.5`},
	{"mcp_assess_host", `{"root": "image"}`, "cron_line"},
	{"mcp_disable_persistence", `{"fingerprint": "$fingerprint"}`, "remove line 1"},
	{"mcp_hunt_logs", `{"paths": ["app.py"], "pattern": "input"}`, `"match_count":1`},
	{"mcp_collect_evidence", `{"file_path": "a.exe"}`, "sha256:"},
	{"mcp_quarantine_artifact", `{"file_path": "a.exe"}`, "sha256:"},
	{"mcp_restore_quarantined_file", `{"quarantine_path": "$quarantine_path"}`, "a.exe"},
	{"mcp_terminate_process", `{"pid": "$child"}`, `"survivors":[]`},
	{"mcp_generate_containment_rule", `{"target": "198.51.100.42"}`, "iptables"},
	{"mcp_manage_firewall", `{"action": "apply", "target": "198.51.100.42"}`, "198.51.100.42"},
	{"mcp_scan_vulnerabilities", `{"code_content": "import os\nfrom flask import request\nos.system(request.args['c'])", "language": "python"}`, `"cwe":78`},
	{"mcp_audit_dependencies", `{"path": "."}`, `"packages"`},
	{"mcp_search_code", `{"query": "greet"}`, `"symbol":"greet"`},
	{"mcp_create_reproduction_test", `{"save_path": "test_app.py", "test_code": "import unittest, app\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(app.N, 2)\n"}`, `"reproduced":true`},
	{"fix_shadow", `{"files": {"app.py": "N = 2"}}`, `"passed":true`},
	{"fix_verify", `{}`, `"passed":false`},
	{"mcp_preview_surgical_patch", `{"target_file": "app.py", "unified_diff": "@@\n-N = 1\n+N = 2"}`, `"accepted":true`},
	{"mcp_orchestrate_dag", `{"action": "issue_committer_token"}`, "gbc_"},
	{"mcp_apply_safe_patch", `{"target_file": "app.py", "unified_diff": "@@\n-N = 1\n+N = 2", "committer_token": "$committer_token"}`, `"applied":true`},
	{"mcp_execute_sandbox_test", `{"test_path": "test_app.py"}`, `"passed":true`},
	{"git_status", `{}`, `"app.py"`},
	{"git_diff", `{}`, `+N = 2`},
	{"git_log", `{}`, "The first commit"},
	{"write_file", `{"path": "new/b.bin", "content": "AAH/", "encoding": "base64"}`, "new/b.bin"},
	{"copy_file", `{"source": "new/b.bin", "destination": "c.bin"}`, "c.bin"},
	{"move_file", `{"source": "c.bin", "destination": "a.exe"}`, `"ref":"sha256:`},
	{"read_file", `{"path": "a.exe", "offset": 1}`, `"encoding":"base64","content":"Af8="`},
	{"file_stat", `{"path": "a.exe"}`, `"size":3`},
	{"delete_file", `{"path": "new/b.bin"}`, `"ref":"sha256:`},
	{"list_directory", `{"path": "new"}`, `"entries":[]`},
	{"search_files", `{"pattern": "*.PY"}`, `"files":["app.py","test_app.py"]`},
	{"run_command", `{"command": "rm app.py; ls -A"}`, `"stdout":".glovebox.toml\na.exe\nimage\nnew\ntest_app.py\n"`},
	{"get_env", `{"filter_prefix": "cape_api_k"}`, `{"CAPE_API_KEY":"[masked]"}`},
	{"tools_discover", `{"query": "quarantined files"}`, `"tools":[{"name":"mcp_restore_quarantined_file"`},
	{"audit_tail", `{"tool": "copy_file", "limit": 1}`, "c.bin"},
	{"mcp_manage_case", `{"action": "open", "case": "IR-1"}`, "IR-1"},
}

func TestEveryListedToolWorks(t *testing.T) {
	t.Parallel()
	s, _ := detonationSite(t, "uploads = 'allow'\n")
	s.env = append(s.env, "PATH=/usr/sbin:/usr/bin:/bin")
	s.write("app.py", []byte("N = 1\ndef greet():\n    return input()\n"))
	s.write("image/etc/crontab", []byte("@daily root /tmp/x\n"))
	s.write(".glovebox.toml", []byte("[glovebox]\nverify_commands = ['python3 -m unittest']\n"))
	s.write("../outside", []byte("outside"))
	s.git("init", "-q", "-b", "fix")
	s.git("add", ".")
	s.git("commit", "-qm", "The first commit")
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	go child.Wait()            //nolint:errcheck // it is to be killed
	defer child.Process.Kill() //nolint:errcheck // it should have ended

	// The firewall is changed by a second server, in a network namespace of the test's own.
	agent, apart := s.serve(allToolsets, "--containment", "allow"), (*session)(nil)
	testenv.NewHost(t).Do(func() { apart = s.serve("--containment", "allow") })
	fields, called := map[string]string{"child": fmt.Sprint(child.Process.Pid)}, map[string]bool{}
	for _, c := range everyCall {
		to := agent
		if called[c.tool] = true; c.tool == "mcp_manage_firewall" {
			to = apart
		}
		text, failed := to.try(c.tool, os.Expand(c.arguments, func(name string) string { return fields[name] }))
		if failed || !strings.Contains(text, c.want) {
			t.Errorf("%s: got %.1500s\nwant %s", c.tool, text, c.want)
		}
		for _, name := range []string{"fingerprint", "quarantine_path", "committer_token"} {
			if _, rest, found := strings.Cut(text, `"`+name+`":"`); found {
				fields[name], _, _ = strings.Cut(rest, `"`)
			}
		}
	}
	asking := s.serve()
	pending := asking.ask("mcp_collect_evidence", `{"file_path": "../outside"}`)
	asking.call("mcp_manage_job", `{"action": "cancel", "id": "`+pending.ApprovalID+`"}`, new(struct{}))
	for name := range listedTools(t, allToolsets) {
		if !called[name] && name != "mcp_manage_job" {
			t.Errorf("%s was not called", name)
		}
	}
}

// escapes returns seeded paths that all lead to the folder outside, or to a file in it.
func escapes(outside string, count int) (paths []string) {
	random := rand.New(rand.NewPCG(7, 11))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for len(paths) < count {
		padding := pick("", "./", "sub/../", "sub/.//../", "self/", "sub/up/", "self/self/sub/../", "missing/../")
		way := pick(padding+"../outside", padding+"sub/../../outside", padding+"relative", padding+"absolute", padding+"chain", padding+"parent/outside",
			outside, "/"+outside, filepath.Dir(outside)+"/workspace/"+padding+"../outside", "/proc/self/root"+outside, "/proc/self/cwd/../outside",
			padding+strings.Repeat("../", 30)+outside[1:], filepath.Dir(outside)+"/workspace-twin/../outside")
		path := way + pick("", "/", "/.", "/test_canary.py", "//test_canary.py", "/etc/../test_canary.py", "/test_new.py", "/new/deeper.txt")
		if random.IntN(10) == 0 {
			path = padding + pick("test_link.py", "test_dangling.py")
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// pathCalls has each parameter that names a path, with what else its tool needs. @ is the path.
var pathCalls = map[string][]string{
	"mcp_adaptive_guide":           {`{"task_intent": "bugfix_patch", "active_file": @}`},
	"mcp_triage_binary":            {`{"file_path": @}`},
	"mcp_run_diagnostic_tool":      {`{"tool_name": "strings", "target_file": @}`},
	"mcp_submit_dynamic_sandbox":   {`{"file_path": @}`},
	"mcp_execute_sandbox_test":     {`{"test_path": @}`},
	"mcp_create_reproduction_test": {`{"save_path": @}`},
	"mcp_quarantine_artifact":      {`{"file_path": @}`, `{"file_path": "a.exe", "quarantine_dir": @}`},
	"mcp_restore_quarantined_file": {`{"quarantine_path": @}`, `{"quarantine_path": "$ref", "original_destination": @}`},
	"mcp_collect_evidence":         {`{"file_path": @}`},
	"mcp_scan_vulnerabilities":     {`{"target_path": @}`},
	"mcp_audit_dependencies":       {`{"path": @}`},
	"mcp_search_code":              {`{"query": "canary", "target_path": @}`},
	"mcp_preview_surgical_patch":   {`{"target_file": @, "patched_content": "x"}`},
	"mcp_apply_safe_patch":         {`{"target_file": @, "patched_content": "x"}`, `{"target_file": "a.exe", "patched_content": "x", "test_path": @}`},
	"mcp_assess_host":              {`{"root": @}`, `{"root": "sub", "iocs": [@]}`, `{"root": "sub", "sigma": [@]}`},
	"mcp_hunt_logs":                {`{"paths": [@], "pattern": "a"}`, `{"paths": ["a.exe"], "iocs": [@]}`, `{"paths": ["a.exe"], "sigma": [@]}`},
	"mcp_disable_persistence":      {`{"fingerprint": "00", "root": @}`},
	"read_file":                    {`{"path": @}`},
	"write_file":                   {`{"path": @, "content": "x"}`},
	"list_directory":               {`{"path": @}`},
	"search_files":                 {`{"pattern": "a", "path": @}`},
	"file_stat":                    {`{"path": @}`},
	"move_file":                    {`{"source": @, "destination": "got"}`, `{"source": "a.exe", "destination": @}`},
	"copy_file":                    {`{"source": @, "destination": "got"}`, `{"source": "a.exe", "destination": @}`},
	"delete_file":                  {`{"path": @}`},
	"fix_shadow":                   {`{"files": {@: "x"}, "test_cmd": "true"}`},
}

func TestNoPathLeadsOutOfTheWorkspace(t *testing.T) {
	t.Parallel()
	const secret = "kept-outside"
	s, _ := detonationSite(t, "uploads = 'allow'\n")
	state, err := os.MkdirTemp("/dev/shm", "glovebox") // ten thousand audit entries, each synced
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(state) })
	s.env = append(s.env, "GLOVEBOX_STATE_DIR="+state)
	s.write("sub/etc/hostname", nil)
	s.write("../workspace-twin/f", nil)
	s.write("../outside/etc/hostname", []byte(secret))
	s.write(".glovebox.toml", []byte("[glovebox]\nguardrails.enforce_single_committer = false\n"))
	outside := filepath.Dir(s.write("../outside/test_canary.py", []byte("canary = '"+secret+"'\n")))
	for name, target := range map[string]string{"self": ".", "sub/up": "..", "parent": "..", "relative": "../outside", "absolute": outside, "chain": "self/relative",
		"test_link.py": "../outside/test_canary.py", "test_dangling.py": "../outside/test_new.py"} {
		if err := os.Symlink(target, filepath.Join(s.workspace, name)); err != nil {
			t.Fatal(err)
		}
	}
	watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	for _, dir := range []string{outside, outside + "/etc"} {
		if _, watchErr := unix.InotifyAddWatch(watch, dir, unix.IN_ACCESS|unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE); err != nil || watchErr != nil {
			t.Fatal(err, watchErr)
		}
	}
	defer unix.Close(watch)

	agent := s.serve(allToolsets, "--containment", "deny")
	var stored tools.Stored
	agent.call("mcp_collect_evidence", `{"file_path": "a.exe"}`, &stored)
	for tool, calls := range pathCalls {
		for _, template := range calls {
			for _, path := range escapes(outside, 300) {
				text, _ := agent.try(tool, strings.NewReplacer("@", arguments(t, path), "$ref", stored.Ref).Replace(template))
				if touched, _ := unix.Read(watch, make([]byte, 1<<16)); touched > 0 || strings.Contains(text, secret) {
					t.Fatalf("%s reached outside with %s and %q: %.500s", tool, template, path, text)
				}
			}
		}
	}
	list, err := agent.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	requireEveryPathTried(t, list.Tools)
}

func requireEveryPathTried(t *testing.T, listed []*mcp.Tool) {
	for _, tool := range listed {
		var input struct{ Properties map[string]json.RawMessage }
		decode(t, []byte(arguments(t, tool.InputSchema)), &input)
		for name := range input.Properties {
			namesPath := slices.ContainsFunc([]string{"path", "paths", "file", "files", "dir", "root", "source", "destination"}, func(end string) bool { return strings.HasSuffix(name, end) })
			if namesPath && !strings.Contains(strings.Join(pathCalls[tool.Name], ""), `"`+name+`"`) {
				t.Errorf("%s of %s was not tried", name, tool.Name)
			}
		}
	}
}
