//go:build full

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"glovebox/internal/testenv/capetest"
)

// BenchmarkDetonate reads reports of three sizes through the builtin sandbox, whose processes
// are the command's children and so are all measured.
func BenchmarkDetonate(b *testing.B) {
	s, cape := detonationSite(b, "")
	s.run("detonate", "a.exe") // copies the executable for the sandbox
	for i, megabytes := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			cape.Add(nil, capetest.Task{Stream: capetest.Large(megabytes * 1e6)})
			var out bytes.Buffer
			cmd := s.command("detonate", "--strict", "--task-id", fmt.Sprint(i+2))
			cmd.Stdout = &out
			began := time.Now()
			memory := peakMemory(b, cmd)
			if !bytes.Contains(out.Bytes(), []byte("score 8.5")) {
				b.Fatalf("got %s", &out)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(time.Since(began).Seconds(), "s")
			b.ReportMetric(memory, "MB-peak")
		})
	}
}

// peakMemory runs cmd, and returns the most MB that it and its descendants held at once. Their
// shared pages count once, which a sum of resident sizes would count three times.
func peakMemory(b *testing.B, cmd *exec.Cmd) (peak float64) {
	b.Helper()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	ended, share := make(chan error), regexp.MustCompile(`\nPss:\s+(\d+)`)
	go func() { ended <- cmd.Wait() }()
	for tick := time.Tick(20 * time.Millisecond); ; {
		select {
		case err := <-ended:
			if err != nil {
				b.Fatal(err)
			}
			return peak
		case <-tick:
		}
		family, now := map[string]float64{}, 0.0
		notePeaks(strconv.Itoa(cmd.Process.Pid), family)
		for pid := range family {
			rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup")
			if m := share.FindSubmatch(rollup); m != nil {
				kb, _ := strconv.ParseFloat(string(m[1]), 64)
				now += kb * 1024 / 1e6
			}
		}
		peak = max(peak, now)
	}
}
