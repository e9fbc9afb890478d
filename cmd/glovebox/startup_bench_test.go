//go:build full

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"glovebox/internal/testenv"
)

// BenchmarkStartUp times spawn to the initialize reply, turn about with the reference file
// server under node, and reads the idle server's resident memory.
func BenchmarkStartUp(b *testing.B) {
	const peer, rounds = "@modelcontextprotocol/server-filesystem", 21
	s := newSite(b)
	node := testenv.Program(b, "node", "nodejs")
	if out, err := exec.Command(testenv.Program(b, "npm", "npm"), "install", "--ignore-scripts", "--prefix", s.dir, peer).CombinedOutput(); err != nil {
		testenv.Unavailable(b, "needs %s from npm: %v\n%s", peer, err, out)
	}
	var ours, theirs, memory, private []float64
	for range rounds {
		ms, mb, own := handshake(b, s.command("serve"))
		ours, memory, private = append(ours, ms), append(memory, mb), append(private, own)
		ms, _, _ = handshake(b, exec.Command(node, filepath.Join(s.dir, "node_modules", peer, "dist/index.js"), s.workspace))
		theirs = append(theirs, ms)
	}
	middle := func(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(middle(ours), "ms-to-initialize")
	b.ReportMetric(middle(theirs), "ms-for-node")
	b.ReportMetric(middle(theirs)/middle(ours), "times-as-fast")
	b.ReportMetric(middle(memory), "MB-idle")
	b.ReportMetric(middle(private), "MB-idle-private")
}

func handshake(b *testing.B, cmd *exec.Cmd) (ms, idleMB, privateMB float64) {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		b.Fatal(err)
	}
	ms = time.Since(began).Seconds() * 1000

	time.Sleep(200 * time.Millisecond)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	return ms, statusMB(status, "VmRSS"), statusMB(status, "RssAnon")
}

// statusMB reads a size from a process's status file.
func statusMB(status []byte, field string) float64 {
	kB, _ := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	return kB * 1024 / 1e6
}
