package sca_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/sca"
)

// record is an invented advisory about the PyPI package Some_Thing. Extra are further fields.
func record(id, events, extra string) string {
	return fmt.Sprintf(`{"id": %q, "modified": "0001-01-01T00:00:00Z", "published": "2024-03-01T00:00:00Z", %s "affected": [{
		"package": {"ecosystem": "PyPI", "name": "Some_Thing"}, "versions": ["0.0.7"],
		"ranges": [{"type": "GIT", "events": [{"introduced": "0"}, {"fixed": "abc123"}]}, {"type": "ECOSYSTEM", "events": [%s]}]}]}`, id, extra, events)
}

func export(t *testing.T, records ...string) []byte {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for i, r := range records {
		entry, _ := w.Create(fmt.Sprint(i, ".json"))
		fmt.Fprint(entry, r)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func write(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func storeOf(t *testing.T, records ...string) sca.Store {
	s := sca.Store{Dir: t.TempDir(), CacheDir: t.TempDir()}
	write(t, s.Dir+"/PyPI/all.zip", export(t, records...))
	return s
}

func audit(t *testing.T, s sca.Store, constraint string) sca.Report {
	t.Helper()
	r, err := sca.Audit(t.Context(), fstest.MapFS{"requirements.txt": {Data: []byte("\nsome.thing" + constraint)}}, s, sca.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// found lists each finding as id>fixed.
func found(t *testing.T, s sca.Store, version string) string {
	t.Helper()
	var all []string
	for _, f := range audit(t, s, "=="+version).Findings {
		all = append(all, f.ID+">"+f.Fixed)
	}
	return strings.Join(all, " ")
}

const below2 = `{"introduced": "0"}, {"fixed": "2.0"}`

func TestRangeRules(t *testing.T) {
	for events, versions := range map[string]map[string]string{
		below2: {"0.dev1": "A>2.0", "2.0rc1": "A>2.0", "2": "", "10": ""},
		`{"fixed": "3.1"}, {"introduced": "3"}, {"fixed": "1.10"}, {"introduced": "1.2"}`: {
			"1.1": "", "1.2.0": "A>1.10", "1.9": "A>1.10", "2": "", "3.0.5": "A>3.1", "0.0.7.0": "A>1.10"},
		`{"introduced": "1"}, {"last_affected": "1.5"}`:            {"1.5.0": "A>", "1.5+cpu": "A>", "1.5.1": ""},
		`{"introduced": "1"}, {"last_affected": "1"}`:              {"1": "A>", "1.1": ""},
		`{"introduced": "1"}, {"limit": "2"}`:                      {"1.9": "A>", "2": ""},
		`{"introduced": "1"}, {"limit": "2"}, {"limit": "*"}`:      {"0.9": "", "7": "A>"},
		`{"introduced": "1"}, {"fixed": "2"}, {"introduced": "2"}`: {"1.5": "A>", "2": "A>"},
	} {
		s := storeOf(t, record("A", events, ""), record("GONE", below2, `"withdrawn": "2024-01-01T00:00:00Z",`))
		for version, want := range versions {
			if got := found(t, s, version); got != want {
				t.Errorf("%s in %s: got %q, want %q", version, events, got, want)
			}
		}
	}
}

func TestAliasesMergeAndRelatedDoesNot(t *testing.T) {
	const vector = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
	s := storeOf(t,
		record("C", below2, `"aliases": ["CVE-2"], "severity": [{"type": "CVSS_V3", "score": "`+vector+`"}],`),
		record("B", `{"introduced": "0"}, {"fixed": "2.1"}`, `"aliases": ["CVE-1", "CVE-2"], "details": "First line\nsecond",`),
		record("A", below2, `"aliases": ["CVE-1"], "database_specific": {"severity": "LOW"},`),
		record("D", below2, `"related": ["CVE-1"], "database_specific": {"severity": "MODERATE"},`),
		record("E", below2, ""), `not JSON`)
	r := audit(t, s, "==1.0")
	want := sca.Finding{Ecosystem: "PyPI", Package: "some.thing", Version: "1.0", ID: "A", Aliases: []string{"B", "C", "CVE-1", "CVE-2"},
		Fixed: "2.1", Severity: "critical", Score: 9.8, Vector: vector, Path: "requirements.txt", Line: 2, Summary: "First line"}
	if diff := cmp.Diff(want, r.Findings[0]); diff != "" || len(r.Findings) != 3 {
		t.Fatalf("%s in %+v", diff, r.Findings)
	}
	if unknown, medium := r.Findings[1], r.Findings[2]; !unknown.Reaches("critical") || medium.Reaches("high") || !medium.Reaches("medium") {
		t.Errorf("gates misjudge %+v", r.Findings[1:])
	}
	if db := r.Databases[0]; db.Date != time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC) || db.Advisories != 5 || db.Unreadable != 1 {
		t.Errorf("the data is %+v", db)
	}
	if r := audit(t, s, ">=1"); len(r.Findings) > 0 || r.Packages[0].Note != "version unknown" || r.Packages[0].Advisories != 3 {
		t.Errorf("a range gives %+v", r)
	}
}

func TestAnUndatedRecordCountsFromItsYear(t *testing.T) {
	s := storeOf(t, record("GO-2025-0001", below2, ""), record("GO-9999-0001", below2, ""))
	if have, _ := s.Status(t.Context()); have[0].Date != time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC) {
		t.Errorf("got %+v", have)
	}
}

func TestTheIndexFollowsTheExport(t *testing.T) {
	s := storeOf(t, record("A", below2, ""))
	found(t, s, "1")
	indexes, _ := filepath.Glob(s.CacheDir + "/*.db")
	whole, _ := os.ReadFile(indexes[0])
	for name, damaged := range map[string][]byte{
		"emptied": nil, "cut": whole[:len(whole)/2], "altered": bytes.Replace(whole, []byte(`"2.0"`), []byte(`"0.5"`), 1),
	} {
		if write(t, indexes[0], damaged); found(t, s, "1") != "A>2.0" {
			t.Errorf("an index that was %s is believed", name)
		}
	}
	write(t, s.Dir+"/PyPI/all.zip", export(t, record("NEW", below2, "")))
	if got := found(t, s, "1"); got != "NEW>2.0" {
		t.Errorf("a new export gives %q", got)
	}
	for _, useless := range [][]byte{[]byte("<html>"), export(t)} {
		if write(t, s.Dir+"/PyPI/all.zip", useless); len(audit(t, s, "==1").Missing) != 1 {
			t.Errorf("%q passes for data", useless)
		}
	}
}
