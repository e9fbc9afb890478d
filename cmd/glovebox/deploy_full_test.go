//go:build full

package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"glovebox/internal/testenv"
)

// sh runs a script in the repository's top folder. Its arguments are $1 and on.
func sh(t *testing.T, env []string, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("bash", append([]string{"-o", "pipefail", "-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v: %s", script, err, out)
	}
	return string(out)
}

func requireAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in\n%s", part, text)
		}
	}
}

// buildTools gives an engine the image that readelf runs in.
func buildTools(t *testing.T, engine *testenv.Engine, base string) {
	newSite(t, engine.Environ()...).run("image", "build", "binutils", "--quiet", "--network", "host", "--base", base)
}

// bootSystemd starts root under its own systemd, with no network, and returns a shell on it.
func bootSystemd(t *testing.T, root string, flags ...string) (shell func(script string) string) {
	nspawn := exec.Command(testenv.Program(t, "systemd-nspawn", "systemd-container"),
		append([]string{"--boot", "--quiet", "--register=no", "--keep-unit", "--private-network", "--console=passive", "--capability=CAP_NET_ADMIN", "-D", root}, flags...)...)
	nspawn.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := nspawn.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = nspawn.Process.Signal(syscall.SIGTERM), nspawn.Wait() })
	var enter []string
	testenv.Eventually(t, "systemd has started", func() bool {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", nspawn.Process.Pid))
		pid := strings.TrimSpace(string(children))
		if name, _ := os.ReadFile("/proc/" + pid + "/comm"); string(name) != "systemd\n" { // before that, it is still on this machine
			return false
		}
		enter = []string{"--target", pid, "--all", "--root", "--wd", "env", "-i", "PATH=/usr/sbin:/usr/bin", "HOME=/root"}
		state, _ := exec.Command("nsenter", append(enter, "systemctl", "is-system-running")...).Output()
		return strings.HasPrefix(string(state), "running") || strings.HasPrefix(string(state), "degraded")
	})
	return func(script string) string {
		t.Helper()
		return sh(t, nil, `nsenter "$@"`, append(enter, "sh", "-ec", script)...)
	}
}

// TestThePackage installs it on a fresh Debian that runs its units for real, beside an engine.
func TestThePackage(t *testing.T) {
	engine, state := testenv.OwnEngine(t, "docker"), t.TempDir()
	buildTools(t, engine, debianBase(t))
	root := testenv.Debian(t, "bookworm", "systemd", "systemd-sysv", "dbus", "iptables", "rsyslog", "curl", "man-db")
	sh(t, nil, `make dist && cp dist/* "$1/root" && cd "$1/root" && sha256sum -c SHA256SUMS && tar -tf *.tar.gz | grep bin/glovebox`, root)
	// The engine is outside, and must see the state at the path that the service does.
	sh(t, nil, `chmod 666 "$1" && chmod 755 "$2/.."`, engine.Socket, state)
	shell := bootSystemd(t, root, "--bind="+engine.Socket+":/run/docker.sock", "--bind="+state)
	requireAll(t, shell(fmt.Sprintf(`rm -f /usr/sbin/policy-rc.d; dpkg -i /root/*.deb
		systemd-analyze verify /lib/systemd/system/glovebox* 2>&1 | { ! grep .; }
		man glovebox | grep -c 'glovebox assess'; systemctl is-enabled glovebox glovebox-assess.timer glovebox-firewall
		for i in $(seq 100); do [ -s /var/lib/glovebox-server/first-token ] || sleep 0.1; done
		curl -sS -H "Authorization: Bearer $(cat /var/lib/glovebox-server/first-token)" --data-binary @/bin/ls 127.0.0.1:8765/evidence
		chown glovebox %s; mkdir /etc/systemd/system/glovebox.service.d
		{ echo [Service]; echo ExecStart=; echo ReadWritePaths=%[1]s; echo PrivateTmp=no
		  grep ^ExecStart /lib/systemd/system/glovebox.service | sed 's#/var/lib/glovebox-server#%[1]s#'; } > /etc/systemd/system/glovebox.service.d/test.conf
		systemctl daemon-reload; systemctl restart glovebox; systemctl start glovebox-assess; cp /bin/ls /var/lib/glovebox-cases`, state)), `"ref":"sha256:`)

	callTool := func(tool, arguments string) string {
		return shell(fmt.Sprintf(`GLOVEBOX_TOKEN=$(cat %s/first-token) glovebox verify --timeout 1m --url http://127.0.0.1:8765/mcp --call %s --arguments '%s' >&2
			glovebox --state-dir %[1]s log tail --tool %[2]s --format json`, state, tool, arguments))
	}
	requireAll(t, callTool("mcp_triage_binary", `{"file_path": "ls"}`), `"outcome":"complete"`)
	requireAll(t, callTool("mcp_run_diagnostic_tool", `{"tool_name": "readelf", "target_file": "ls"}`), `"outcome":"complete"`)
	requireAll(t, callTool("mcp_assess_host", `{"run": "latest"}`), `"outcome":"complete"`)
	requireAll(t, shell(`glovebox assess show --fail-on medium; grep -c '"type":"assessment"' /var/log/syslog; ps=$(systemctl show -P MainPID glovebox); stat -c %U /proc/$ps`), "0 partial", "glovebox\n")

	requireAll(t, shell(`glovebox contain --target 198.51.100.42 --apply; iptables -F; iptables -X; systemctl restart glovebox-firewall; echo restored; iptables -S`), "-s 198.51.100.42/32")
	requireAll(t, shell(`echo kept > /root/sample; glovebox quarantine /root/sample; dpkg --purge glovebox; ls /var/lib/glovebox/vault /var/lib/glovebox-server/vault`), "glovebox-server/vault:", ".vault")
}

// TestTheImage builds it on local bases, and has it run a sibling and read a mounted host.
func TestTheImage(t *testing.T) {
	engine, base, s := testenv.OwnEngine(t, "docker"), debianBase(t), newSite(t)
	buildTools(t, engine, base)
	modules := httptest.NewServer(http.FileServer(http.Dir(strings.TrimSpace(sh(t, nil, "go mod download; go env GOMODCACHE")) + "/cache/download")))
	defer modules.Close()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || free.Close() != nil {
		t.Fatal(err)
	}
	s.write("../host/etc/crontab", []byte("@daily root /tmp/x\n"))
	state, env := filepath.Join(s.dir, "state"), append(engine.Environ(), "DOCKER_BUILDKIT=0")
	sh(t, env, `cp -r "$(go env GOROOT)" "$2/usr/local/go"; ln -s ../go/bin/go "$2/usr/local/bin"
		tar -C "$2" -c . | docker import - local/build; docker import "$1" local/run
		docker build --network host --build-arg BUILD_IMAGE=local/build --build-arg RUN_IMAGE=local/run --build-arg GOPROXY="$3" -t glovebox .`,
		base, testenv.Debian(t, "bookworm", "gcc", "libc6-dev", "make", "ca-certificates"), modules.URL)
	t.Cleanup(func() { sh(t, env, "docker rm -f server") })
	sh(t, env, `install -d -o 10001 -m 700 "$1"; cp /bin/ls "$2"
		docker run -d --name server --network host --read-only --tmpfs /tmp --cap-drop ALL --security-opt no-new-privileges -e GLOVEBOX_TOKEN=a-token-for-this-test \
			--group-add "$(stat -c %g "$3")" -v "$3:/var/run/docker.sock" -v "$1:$1" -e GLOVEBOX_STATE_DIR="$1" -v "$2:/cases" glovebox serve --http "$4" --workspace /cases`,
		state, s.workspace, engine.Socket, free.Addr().String())
	testenv.Eventually(t, "it serves", func() bool { return strings.Contains(sh(t, env, "docker logs server"), "serving MCP") })

	agent := (&webServer{site: s, url: "http://" + free.Addr().String()}).connect("a-token-for-this-test", "")
	triage, _ := agent.try("mcp_triage_binary", `{"file_path": "ls"}`)
	readelf, _ := agent.try("mcp_run_diagnostic_tool", `{"tool_name": "readelf", "target_file": "ls"}`)
	requireAll(t, triage+readelf, `"format":"elf"`, "ELF Header", `"backend":"docker"`)
	requireAll(t, sh(t, env, `docker run --rm --network none --user 0:0 -w / --cap-drop ALL --cap-add DAC_READ_SEARCH -v "$1:/host:ro" glovebox assess --root /host --state-dir /var/lib/glovebox`,
		s.dir+"/host"), "A cron line starts")
}

func TestInstallFromAGitURL(t *testing.T) {
	s := newSite(t)
	sh(t, nil, `git clone -q "file://$PWD" "$1/clone"; make -C "$1/clone" install PREFIX="$1/usr"; rm -rf "$1/clone"`, s.dir)
	requireAll(t, sh(t, s.env, `cd "$1/workspace"; ../usr/bin/glovebox triage /bin/ls; ../usr/bin/glovebox run readelf /bin/ls -- -h`, s.dir), "ELF64 executable", "ELF Header")
}
