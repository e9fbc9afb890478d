package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, file string, flags Flags, env map[string]string) (*Config, error) {
	t.Helper()
	flags.File, flags.StateDir = filepath.Join(t.TempDir(), "config.toml"), t.TempDir()
	if err := os.WriteFile(flags.File, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(flags, func(name string) string { return env[name] })
}

func TestPrecedence(t *testing.T) {
	const file = "[sandbox]\nbackend = 'docker'"
	env := map[string]string{"GLOVEBOX_SANDBOX": "containerd"}
	for _, tt := range []struct {
		file, flag string
		env        map[string]string
		want       string
	}{{"", "", nil, "auto"}, {file, "", nil, "docker"}, {file, "", env, "containerd"}, {file, "Builtin", env, "builtin"}} {
		c, err := load(t, tt.file, Flags{Sandbox: tt.flag}, tt.env)
		if err != nil || c.Sandbox.Backend != tt.want {
			t.Errorf("%+v: got %+v, %v", tt, c, err)
		}
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "evidence_roots = ['/mnt/é']\n[containment]\nmode = 'deny'\n"
	marked, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	unmarked, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	for _, file := range []string{
		clean, "\ufeff" + clean, marked, unmarked,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "é", "\xe9"),
		"Evidence-Roots = '/mnt/é'\n[Containment]\nMODE = 'Deny'",
	} {
		c, err := load(t, file, Flags{}, nil)
		if err != nil || c.Containment.Mode != "deny" || !slices.Equal(c.EvidenceRoots, []string{"/mnt/é"}) || c.Warnings != nil {
			t.Errorf("%q: got %+v, %v", file, c, err)
		}
	}
}

func TestAFaultyOperatorFileIsAnError(t *testing.T) {
	for file, want := range map[string]string{
		"\nmode = ":                           "line 2",
		"[containment]\nmode = 'sure'":        "containment.mode must be one of approve, allow, deny",
		"[containment]\napproval_ttl = 'x'":   "containment.approval_ttl: \"x\" is not a duration",
		"a = " + strings.Repeat("[", 100_000): "nested more than",
		strings.Repeat("#", maxFileSize+1):    "larger than the limit",
	} {
		if _, err := load(t, file, Flags{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}

func project(t *testing.T, allowWeaker bool, name, content string) Project {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	c := Config{Operator: Operator{AllowWeakerProjectSettings: allowWeaker}}
	return c.LoadProject(func(name string) (*os.File, error) { return os.Open(filepath.Join(dir, name)) })
}

func TestEveryProjectFileSetsProjectKeysOnly(t *testing.T) {
	for name, content := range map[string]string{
		".glovebox.toml":    "[glovebox]\ndiff_cap_limit = 10\ncvss_version = 4.0\nevidence_roots = ['/']",
		".cookiecyber.toml": "evidence_roots = ['/']\n[cookiecyber]\ndiff_cap_limit = '10'\ncvss_version = '4.0'",
		"cookiecyber.json":  `{"diff_cap_limit": 10, "cvss_version": "4.0", "evidence_roots": ["/"],} // saved by hand`,
	} {
		p := project(t, true, name, content)
		if p.DiffCapLimit != 10 || p.CVSSVersion != "4.0" || p.NewFileCapLimit != 250 || len(p.Weaker) != 0 ||
			len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], `unknown key "evidence_roots"`) {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}

func TestAMistypedKeyNamesTheNearest(t *testing.T) {
	p := project(t, true, ".glovebox.toml", "[glovebox.guardrails]\nenable_zero_deletoin = false")
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], `"guardrails.enable_zero_deletion"`) {
		t.Errorf("got %q", p.Warnings)
	}
}

func TestWeakerSettingsAreNamedAndCanBeForbidden(t *testing.T) {
	const content = "[glovebox]\nshannon_entropy_threshold = 8\nrestricted_branches = []\nguardrails.enable_zero_deletion = false"
	want := []string{"guardrails.enable_zero_deletion", "restricted_branches", "shannon_entropy_threshold"}
	for _, allowed := range []bool{true, false} {
		p := project(t, allowed, ".glovebox.toml", content)
		if diff := cmp.Diff(want, slices.Sorted(maps.Keys(p.Weaker))); diff != "" {
			t.Error(diff)
		}
		if inForce := p.ShannonEntropyThreshold == 8 || !p.Guardrails.EnableZeroDeletion || len(p.RestrictedBranches) == 0; inForce != allowed {
			t.Errorf("allowed %v: got %+v", allowed, p)
		}
	}
}

func TestABrokenProjectFileGivesTheDefaults(t *testing.T) {
	p := project(t, true, ".glovebox.toml", "[glovebox]\ndiff_cap_limit = 9\nshannon_entropy_threshold = 99")
	if p.DiffCapLimit != 50 || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "at most 8") {
		t.Errorf("got %+v", p)
	}
}

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90": 90 * time.Second, "1H 30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "-1s": -1, "inf": -1, "": -1} {
		var d Duration
		if err := d.Set(text); (err != nil) != (want < 0) || err == nil && time.Duration(d) != want {
			t.Errorf("%q: got %v, %v", text, d, err)
		}
	}
}
