//go:build full

package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"glovebox/internal/testenv"
)

// medianApart times f, with a pause before each call in which the pool refills and the engine clears up.
func medianApart(rounds int, f func()) time.Duration {
	var times []time.Duration
	for range rounds {
		time.Sleep(time.Second)
		began := time.Now()
		f()
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[rounds/2]
}

// BenchmarkDiagnostic times `readelf -h` through MCP beside `docker run` of the same program.
func BenchmarkDiagnostic(b *testing.B) {
	const rounds = 15
	engine := testenv.SharedEngine(b, "docker")
	s := sandboxSite(b, engine.Environ()...)
	s.run("run", "readelf", "sample") // makes the host image
	docker := func(args ...string) string {
		cmd := exec.Command(testenv.Program(b, "docker", "docker.io"), args...)
		cmd.Env = s.env
		out, err := cmd.Output()
		if err != nil {
			b.Fatalf("docker %q: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	image := docker("images", "--quiet", "localhost/glovebox-host")

	for _, backend := range testenv.Backends {
		b.Run(backend, func(b *testing.B) {
			peer := medianApart(rounds, func() {
				docker("run", "--rm", "--network", "none", "-v", "/usr:/usr:ro", "-v", "/etc/alternatives:/etc/alternatives:ro",
					"-v", s.workspace+"/sample:/sample:ro", image, "/usr/bin/readelf", "-h", "/sample")
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(peer.Seconds()*1000, "docker-run-ms")
			site := sandboxSite(b, testenv.Backend(b, backend)...)
			for name, config := range map[string]string{"warm": "", "cold": "[sandbox]\nwarm = 0\n"} {
				client := site.serve("--config", site.write(name+".toml", []byte(config)))
				readelf := func() {
					var d diagnostic
					if client.call("mcp_run_diagnostic_tool", readelfHeader, &d); !strings.Contains(d.Stdout, "ELF Header") {
						b.Fatalf("got %+v", d)
					}
				}
				readelf()
				took := medianApart(rounds, readelf)
				client.Close()
				b.ReportMetric(took.Seconds()*1000, name+"-ms")
				b.ReportMetric(float64(peer)/float64(took), name+"-times-faster")
			}
		})
	}
}

// BenchmarkGoTestRun times `glovebox test` on a small package: with no build cache, and after an edit.
func BenchmarkGoTestRun(b *testing.B) {
	s := newSite(b, testenv.Backend(b, "docker")...)
	s.write("go.mod", []byte("module example.test/sum\ngo 1.21\n"))
	s.write("sum_test.go", []byte("package sum\nimport \"testing\"\nfunc TestSum(t *testing.T) { if Sum(1, 2) != 3 { t.Fail() } }\n"))
	edit := "package sum\nfunc Sum(a, b int) int { return a + b }\n"
	run := func() {
		edit += "\nvar _ = 0"
		s.write("sum.go", []byte(edit))
		s.run("test", ".")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianApart(1, run).Seconds(), "first-s")
	b.ReportMetric(medianApart(3, run).Seconds(), "later-s")
}
