//go:build full

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"glovebox/engines/assess/report"
	"glovebox/internal/testenv"
)

var serverPackages = []string{"openssh-server", "cron", "sudo", "systemd", "systemd-sysv"}

// journald will not start without control groups to read.
const startServices = `mkdir -p /run/sshd /run/systemd/journal /sys/fs/cgroup; mount -t cgroup2 -o ro none /sys/fs/cgroup
	start /lib/systemd/systemd-journald; /usr/sbin/sshd; /usr/sbin/cron; sleep 2`

func requireBelow(tb testing.TB, limit report.Severity, a assessment) {
	tb.Helper()
	for _, f := range a.Findings {
		if tb.Logf("%s: %s: %s %s", f.Severity, f.Summary, f.Path, f.Evidence); f.Severity.Rank() >= limit.Rank() {
			tb.Fail()
		}
	}
	for _, c := range a.Checks {
		if !c.State.Whole() && c.State != report.NotApplicable {
			tb.Errorf("%+v", c)
		}
	}
}

func TestFreshDebianIsQuiet(t *testing.T) {
	for _, suite := range []string{"bookworm", "trixie"} {
		t.Run(suite, func(t *testing.T) {
			root := testenv.Debian(t, suite, serverPackages...)
			var a assessment
			decode(t, newSite(t).run("assess", "--root", root, "--format", "json"), &a)
			requireBelow(t, report.Medium, a)

			m := testenv.Boot(t, root)
			m.Shell("systemd-machine-id-setup", startServices)
			requireBelow(t, report.Medium, assessOn(t, m, ""))

			// This host has no auth.log, so the logins can only come from the journal.
			m.Shell(`for i in $(seq 12); do echo 'Failed password for root from 192.0.2.7 port 1 ssh2'; done > /tmp/log`,
				`echo 'Accepted password for root from 192.0.2.7 port 1 ssh2' >> /tmp/log; systemd-cat -t sshd cat /tmp/log; sleep 2`)
			if a := assessOn(t, m, "--checks logins"); len(a.Findings) != 1 || a.Findings[0].Attack != "T1110" {
				t.Errorf("from the journal: %+v, %+v", a.Checks, a.Findings)
			}
		})
	}
}

// wellUsed boots a server with a web site, a database, compilers, a virtualenv and users.
func wellUsed(tb testing.TB) *testenv.Machine {
	tb.Helper()
	m := testenv.Boot(tb, testenv.Debian(tb, "bookworm", slices.Concat(serverPackages,
		[]string{"nginx", "postgresql", "build-essential", "python3-venv", "git", "rsyslog", "golang-go", "libboost1.74-dev"})...))
	m.Shell("systemd-machine-id-setup", startServices, "start rsyslogd -n; nginx; pg_ctlcluster --skip-systemctl-redirect 15 main start",
		`for user in ann bob cat; do useradd -m -s /bin/bash -G sudo $user; su $user -c 'cd
			ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519; cp .ssh/id_ed25519.pub .ssh/authorized_keys
			ssh -o StrictHostKeyChecking=no 127.0.0.1 true
			python3 -m venv .venv; git init -q app; echo "int main(){}" | gcc -xc -o app/run -; cp app/run /tmp/try-$USER
			echo "@daily $HOME/app/run >/tmp/run.log" | crontab -; printf "ls\nsudo apt update\nmake\n" > .bash_history'; done`,
		`printf '[Service]\nExecStart=/usr/local/bin/app\n' > /etc/systemd/system/app.service; cp /home/ann/app/run /usr/local/bin/app`,
		"for i in $(seq 200); do start sleep 3600; done")
	return m
}

func TestWellUsedDebianHasNothingHigh(t *testing.T) {
	requireBelow(t, report.High, assessOn(t, wellUsed(t), ""))
}

func BenchmarkAssess(b *testing.B) {
	m := wellUsed(b)
	count := func(script string) float64 {
		n, _ := strconv.ParseFloat(strings.TrimSpace(m.Shell(script+" | wc -l")), 64)
		return n
	}
	c := costOf(b, m.Command("glovebox", "assess"))
	b.ReportMetric(count("find / -xdev -type f"), "files")
	b.ReportMetric(count("ls -d /proc/[0-9]*"), "processes")
	b.ReportMetric(c.wall, "s")
	b.ReportMetric(c.cpu, "cpu-s")
	b.ReportMetric(c.memory, "MB")
}

// BenchmarkHunt matches an audit log of program starts. GLOVEBOX_BENCH_SIGMA names the rules.
func BenchmarkHunt(b *testing.B) {
	rules := cmp.Or(os.Getenv("GLOVEBOX_BENCH_SIGMA"), "builtin")
	for _, events := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(events), func(b *testing.B) {
			s := newSite(b)
			var out struct {
				Rules int `json:"rules_loaded"`
			}
			decode(b, s.run("hunt", "--format", "json", "--sigma", rules, auditLog(b, 1)), &out)
			c := costOf(b, s.command("hunt", "--sigma", rules, auditLog(b, events)))
			b.ReportMetric(float64(out.Rules), "rules")
			b.ReportMetric(float64(events)/c.wall, "events/s")
			b.ReportMetric(float64(events)/c.cpu, "events/cpu-s")
			b.ReportMetric(c.memory, "MB")
		})
	}
}

func auditLog(b *testing.B, events int) string {
	f, err := os.Create(filepath.Join(b.TempDir(), "audit.log"))
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	commands := [][]string{{"make", "-j4", "all"}, {"git", "fetch", "origin"}, {"python3", "manage.py", "check"}, {"sed", "-n", "1p"}, {"gcc", "-O2", "-c"}}
	for i := range events {
		stamp, c := fmt.Sprintf("msg=audit(%d.000:%d):", 1767225600+i/100, i), commands[i%len(commands)]
		fmt.Fprintf(w, "type=SYSCALL %s arch=c000003e syscall=59 success=yes exit=0 ppid=1 pid=%d auid=1000 uid=1000 tty=pts0 comm=%q exe=\"/usr/bin/%s\" key=\"exec\"\n", stamp, i, c[0], c[0])
		fmt.Fprintf(w, "type=EXECVE %s argc=4 a0=%q a1=%q a2=%q a3=\"part%d\"\ntype=CWD %[1]s cwd=\"/home/ann/app\"\n", stamp, c[0], c[1], c[2], i)
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return f.Name()
}
