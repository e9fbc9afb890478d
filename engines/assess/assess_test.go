package assess_test

import (
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/internal/testenv"
)

func summaries(findings []report.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.Summary+": "+f.Path)
	}
	return all
}

func TestAnImageHasNoProcesses(t *testing.T) {
	r := newImage(t).assess(assess.Options{})
	for i, c := range assess.Checks() {
		if want := map[bool]report.State{true: report.NotApplicable, false: report.Clean}[c.Live]; r.Checks[i].State != want {
			t.Errorf("got %+v, want %s", r.Checks[i], want)
		}
	}
	if len(r.Checks) != 45 {
		t.Errorf("there are %d checks", len(r.Checks))
	}
}

func TestLinksStayInsideTheRoot(t *testing.T) {
	outside, im := newImage(t), newImage(t)
	outside.shell(`put etc/crontab '@daily root /tmp/outside'`)
	im.shell(`put .` + outside.dir + `/etc/crontab '@daily root /tmp/inside'; mkdir etc/cron.d; cd etc/cron.d
		ln -s ` + outside.dir + `/etc/crontab absolute; ln -s ../../../../../../../..` + outside.dir + `/etc/crontab relative; mkfifo pipe`)
	r := im.assess(assess.Options{Checks: []string{"16"}})
	if len(r.Findings) != 1 || r.Findings[0].Evidence != "@daily root /tmp/inside" {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestWhatIsNotSeenIsNotClean(t *testing.T) {
	for script, check := range map[string]string{
		`mkdir etc/cron.d; ln -s loop etc/cron.d/loop`:              "cron",
		`head -c 5M /dev/zero | tr '\0' '\n' > etc/crontab`:         "cron",
		`rm -r var/lib/dpkg`:                                        "package_integrity",
		`put var/lib/rpm/rpmdb.sqlite damaged`:                      "package_integrity",
		`put var/log/journal/m/system.journal 'needs a journalctl'`: "logins",
		`mkdir -p $(printf 'd/%.0s' $(seq 120))`:                    "setuid_files",
	} {
		im := newImage(t)
		im.shell(script)
		if c := im.assess(assess.Options{Checks: []string{check}}).Checks[0]; c.State != report.Partial || c.Reason == "" {
			t.Errorf("after %s: %+v", script, c)
		}
	}
}

func TestAFolderThatIsNoRootIsRefused(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if _, err := assess.Run(t.Context(), assess.Options{Root: root}); err == nil || !strings.Contains(err.Error(), "not the root of a Linux system") {
		t.Errorf("got %v", err)
	}
}

func TestRPMAndAPKDatabases(t *testing.T) {
	sum := sha1.Sum([]byte("as shipped\n"))
	for name, install := range map[string]string{
		"apk": `put usr/bin/tool 'as shipped'; put usr/lib/apk/db/installed P:tool F:usr/bin R:tool Z:Q1` + base64.StdEncoding.EncodeToString(sum[:]),
		"rpm": `put build/t.spec 'Name: tool' 'Version: 1' 'Release: 1' 'Summary: s' 'License: MIT' 'BuildArch: noarch' %description %install \
				'mkdir -p %{buildroot}/usr/bin; echo as shipped > %{buildroot}/usr/bin/tool' %files /usr/bin/tool
			export HOME=$PWD/build; rpmbuild --quiet -bb build/t.spec; put usr/bin/tool 'as shipped'
			rpm --dbpath $PWD/var/lib/rpm --justdb --nodeps -i build/rpmbuild/RPMS/noarch/*.rpm; rm -r build`,
	} {
		t.Run(name, func(t *testing.T) {
			if name == "rpm" {
				testenv.Program(t, "rpmbuild", "rpm")
			}
			im, o := newImage(t), assess.Options{Checks: []string{"package_integrity"}}
			im.shell("rm -r var/lib/dpkg usr/bin/ls; " + install + "; chmod +x usr/bin/tool")
			if r := im.assess(o); r.Checks[0].State != report.Clean {
				t.Errorf("as shipped: %+v, %+v", r.Checks, r.Findings)
			}
			im.shell("put usr/bin/tool changed")
			if diff := cmp.Diff([]string{"A system file differs from its package: /usr/bin/tool"}, summaries(im.assess(o).Findings)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBaseline(t *testing.T) {
	im := newImage(t)
	im.shell(`put etc/crontab '@daily root /tmp/known'; put etc/ld.so.preload /opt/l.so; put home/ann/.ssh/authorized_keys ` + oldKey)
	doc, err := json.Marshal(im.assess(assess.Options{}).Baseline(nil))
	var baseline report.Baseline
	if err != nil || json.Unmarshal(doc, &baseline) != nil {
		t.Fatal(err)
	}
	if text := string(doc); strings.Contains(text, "made-up") || strings.Contains(text, "AAAAC3") {
		t.Errorf("the baseline holds a password hash or a key: %s", text)
	}

	im.shell(`sed -i '1i # moved down' etc/crontab; rm etc/ld.so.preload; put etc/passwd eve:x:1001:1001::/home/eve:/bin/sh`)
	r := im.assess(assess.Options{Baseline: &baseline})
	fresh := slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return !f.New })
	if diff := cmp.Diff([][]string{{"An account is new: /etc/passwd"}, {"A library is preloaded into every program: /etc/ld.so.preload"}},
		[][]string{summaries(fresh), summaries(r.Resolved)}); diff != "" || len(r.Findings) != 2 {
		t.Errorf("new and resolved: %s\nall: %q", diff, summaries(r.Findings))
	}
	if diff := cmp.Diff([]report.Change{
		{Change: "added", Kind: "account", Key: "eve", After: "uid 1001, home /home/eve, shell /bin/sh"},
		{Change: "removed", Kind: "preload", Key: "/opt/l.so"},
	}, r.Drift); diff != "" {
		t.Error(diff)
	}

	im.shell(`rm etc/crontab; ln -s crontab etc/crontab`)
	if r := im.assess(assess.Options{Baseline: &baseline, Checks: []string{"cron"}}); len(r.Resolved)+len(r.Drift) > 0 {
		t.Errorf("what could not be read is said to be gone: %+v, %+v", r.Resolved, r.Drift)
	}
}
