//go:build full

package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/module"

	"glovebox/engines/sca"
	"glovebox/internal/testenv"
)

// BenchmarkAudit runs beside osv-scanner, on the exports for PyPI, Go and crates.io in the folder
// that GLOVEBOX_OSV_DIR names. The projects are made of packages that those exports name.
func BenchmarkAudit(b *testing.B) {
	exports := os.Getenv("GLOVEBOX_OSV_DIR")
	scanner, err := exec.LookPath("osv-scanner")
	if exports == "" || err != nil {
		testenv.Unavailable(b, "needs osv-scanner, and GLOVEBOX_OSV_DIR with <Ecosystem>/all.zip")
	}
	for _, each := range []int{50, 5000} {
		b.Run(fmt.Sprint("up-to-", each, "-of-each"), func(b *testing.B) {
			peerCache := b.TempDir()
			s := newSite(b, "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY="+peerCache)
			if err := os.Symlink(exports, filepath.Join(peerCache, "osv-scanner")); err != nil {
				b.Fatal(err)
			}
			writeVulnerableProject(s, exports, each)
			began := time.Now()
			s.run("db", "import", exports)
			indexing := time.Since(began)

			var ours, theirs []byte
			ourTime := medianApart(7, func() { ours = s.run("audit", "--format", "json") })
			theirTime := medianApart(3, func() {
				peer := exec.Command(scanner, "scan", "source", "--offline", "--no-resolve", "--no-call-analysis=all", "--format", "json", ".")
				peer.Dir, peer.Env = s.workspace, s.env
				theirs, _ = peer.Output() // it exits 1 for findings
			})
			client := s.serve()
			served := medianApart(7, func() { client.call("mcp_audit_dependencies", `{}`, new(outcome)) })
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(indexing.Seconds(), "import-s")
			b.ReportMetric(ourTime.Seconds()*1000, "ms")
			b.ReportMetric(served.Seconds()*1000, "mcp-ms")
			b.ReportMetric(theirTime.Seconds()*1000, "osv-scanner-ms")
			b.ReportMetric(float64(theirTime)/float64(ourTime), "times-faster")
			compareFindings(b, ours, theirs)
		})
	}
}

// compareFindings requires each of the peer's findings among ours, by its id or as an alias.
func compareFindings(b *testing.B, ours, theirs []byte) {
	var report sca.Report
	var peer struct {
		Results []struct {
			Packages []struct {
				Package struct{ Name, Ecosystem string }
				Groups  []struct{ IDs []string }
			}
		}
	}
	decode(b, ours, &report)
	decode(b, theirs, &peer)
	key := func(ecosystem, name, id string) string {
		return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(ecosystem + " " + name + " " + id))
	}
	have, count := map[string]bool{}, 0
	for _, f := range report.Findings {
		for _, id := range append(f.Aliases, f.ID) {
			have[key(f.Ecosystem, f.Package, id)] = true
		}
	}
	for _, result := range peer.Results {
		for _, p := range result.Packages {
			for _, group := range p.Groups {
				count++
				if i := slices.IndexFunc(group.IDs, func(id string) bool { return !have[key(p.Package.Ecosystem, p.Package.Name, id)] }); i >= 0 {
					b.Errorf("only osv-scanner finds %s in %s", group.IDs[i], p.Package.Name)
				}
			}
		}
	}
	b.ReportMetric(float64(len(report.Packages)), "packages")
	b.ReportMetric(float64(len(report.Findings)), "findings")
	b.ReportMetric(float64(count), "osv-scanner-findings")
}

func writeVulnerableProject(s *site, exports string, each int) {
	for _, file := range []struct{ ecosystem, name, head, entry string }{
		{"PyPI", "requirements.txt", "", "%s==%s\n"},
		{"Go", "go.mod", "module example.test/app\n\ngo 1.24.0\n", "require %s v%s\n"},
		{"crates.io", "Cargo.lock", "version = 3\n", "\n[[package]]\nname = %q\nversion = %q\nsource = \"registry+https://example.test/index\"\n"},
	} {
		versions, text := namedVersions(s.tb, exports, file.ecosystem), file.head
		names := slices.Sorted(maps.Keys(versions))
		for i := 0; i < len(names); i += len(names)/each + 1 {
			all := versions[names[i]]
			text += fmt.Sprintf(file.entry, names[i], all[(len(all)-1)/2])
		}
		s.write(file.name, []byte(text))
	}
}

// namedVersions returns, by package, the versions that advisories list or start at.
func namedVersions(tb testing.TB, exports, ecosystem string) map[string][]string {
	export, err := zip.OpenReader(filepath.Join(exports, ecosystem, "all.zip"))
	if err != nil {
		tb.Fatal(err)
	}
	defer export.Close()
	versions := map[string][]string{}
	for _, entry := range export.File {
		var record struct {
			Affected []struct {
				Package  struct{ Name string }
				Versions []string
				Ranges   []struct{ Events []struct{ Introduced string } }
			}
		}
		if content, err := entry.Open(); err != nil || json.NewDecoder(content).Decode(&record) != nil {
			tb.Fatalf("%s is damaged", entry.Name)
		}
		for _, a := range record.Affected {
			name := a.Package.Name
			if ecosystem == "PyPI" {
				name = strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
			} else if len(a.Ranges) > 0 {
				if a.Versions = []string{a.Ranges[0].Events[0].Introduced}; a.Versions[0] == "0" {
					a.Versions[0] = "0.1.0"
				}
			}
			for _, version := range a.Versions {
				if ecosystem != "Go" || module.Check(name, "v"+version) == nil {
					versions[name] = append(versions[name], version)
				}
			}
		}
	}
	return versions
}
