//go:build full

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"glovebox/engines/sast"
	"glovebox/internal/testenv"
)

// copyPython copies Python files of Debian's standard library, up to a number of lines.
func copyPython(b *testing.B, to string, mostLines int) {
	lines := 0
	library := os.DirFS("/usr/lib/python3.11")
	err := fs.WalkDir(library, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(name) != ".py" || lines >= mostLines {
			return err
		}
		source, err := fs.ReadFile(library, name)
		lines += bytes.Count(source, []byte("\n"))
		return errors.Join(err, os.MkdirAll(filepath.Join(to, filepath.Dir(name)), 0o755), os.WriteFile(filepath.Join(to, name), source, 0o644))
	})
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkScan times Python's standard library beside bandit, and then ten copies of it.
func BenchmarkScan(b *testing.B) {
	bandit, s := testenv.Program(b, "bandit", "bandit"), newSite(b)
	for i := range 10 {
		copyPython(b, filepath.Join(s.workspace, fmt.Sprint("copy", i)), math.MaxInt)
	}
	timed := func(cmd *exec.Cmd) (seconds, megabytes float64) {
		began := time.Now()
		if out, err := cmd.Output(); len(out) == 0 {
			b.Fatalf("%v: %v", cmd.Args, err)
		}
		return time.Since(began).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	one := filepath.Join(s.workspace, "copy0")
	peer, _ := timed(exec.Command(bandit, "-q", "-r", "-f", "json", one))
	small, _ := timed(s.command("--workspace", one, "scan"))
	large, memory := timed(s.command("scan"))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small, "s")
	b.ReportMetric(peer/small, "times-faster")
	b.ReportMetric(large/small, "times-for-tenfold")
	b.ReportMetric(memory, "tenfold-MB")
}

// BenchmarkScanAgain times a focused scan of 100,000 lines after one file has changed.
func BenchmarkScanAgain(b *testing.B) {
	dir := b.TempDir()
	copyPython(b, dir, 100_000)
	var scanner sast.Scanner
	const changed = "base64.py"
	source, _ := os.ReadFile(filepath.Join(dir, changed))
	again := func() {
		source = append(source, "\n# edited"...)
		if _, err := scanner.Scan(b.Context(), os.DirFS(dir), sast.Options{Focus: []string{changed}, Overlay: map[string][]byte{changed: source}}); err != nil {
			b.Fatal(err)
		}
	}
	again()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianApart(5, again).Seconds()*1000, "ms")
}
