//go:build full

package main

import (
	"os/exec"
	"testing"

	"glovebox/engines/genome"
	"glovebox/internal/testenv"
)

// BenchmarkGenome reads the resource over MCP in a clone of this repository, beside `git status`.
func BenchmarkGenome(b *testing.B) {
	const rounds = 15
	s := newSite(b)
	git := func(args ...string) {
		if out, err := exec.Command(testenv.Program(b, "git", "git"), args...).CombinedOutput(); err != nil {
			b.Fatalf("git %q: %v: %s", args, err, out)
		}
	}
	git("clone", "--quiet", "../..", s.workspace)
	peer := medianApart(rounds, func() { git("-C", s.workspace, "status", "--porcelain") })
	client := s.serve()
	var doc []byte
	took := medianApart(rounds, func() { doc = client.genome() })
	var g genome.Genome
	if decode(b, doc, &g); g.Languages[0] != "Go" || g.Git.State != genome.Clean {
		b.Fatalf("got %s", doc)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds()*1000, "ms")
	b.ReportMetric(peer.Seconds()*1000, "git-status-ms")
}
