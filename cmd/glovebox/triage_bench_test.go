//go:build full

package main

import (
	"bufio"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"glovebox/internal/testenv"
)

// cost is what a command took, its workers included.
type cost struct {
	wall, cpu float64 // seconds
	memory    float64 // MB: the sum of each process's peak, so pages of the program count in each
}

func costOf(b *testing.B, cmd *exec.Cmd) cost {
	b.Helper()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	peaks, tick := map[string]float64{}, time.Tick(20*time.Millisecond)
	for {
		select {
		case <-tick:
			notePeaks(strconv.Itoa(cmd.Process.Pid), peaks)
		case err := <-ended:
			if err != nil {
				b.Fatal(err)
			}
			c := cost{wall: time.Since(began).Seconds(), cpu: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()}
			for _, peak := range peaks {
				c.memory += peak
			}
			return c
		}
	}
}

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+)`)

// notePeaks ignores a process that has just ended.
func notePeaks(pid string, peaks map[string]float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if m := peakLine.FindSubmatch(status); m != nil {
		kb, _ := strconv.ParseFloat(string(m[1]), 64)
		peaks[pid] = kb * 1024 / 1e6
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			notePeaks(child, peaks)
		}
	}
}

// hashing times the three hashes alone, on one core. It also brings the files into the page cache.
func hashing(b *testing.B, paths ...string) (seconds, megabytes float64) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		began := time.Now()
		_, _, _ = md5.Sum(data), sha1.Sum(data), sha256.Sum256(data)
		seconds, megabytes = seconds+time.Since(began).Seconds(), megabytes+float64(len(data))/1e6
	}
	return seconds, megabytes
}

func BenchmarkTriageFolder(b *testing.B) {
	dirs, _ := filepath.Glob(testenv.Unpacked(b, "libwine") + "/usr/lib/*/wine/*64-windows")
	paths, _ := filepath.Glob(dirs[0] + "/*")
	hashes, megabytes := hashing(b, paths...)
	ours := costOf(b, newSite(b).command("triage", dirs[0]))
	pefile := costOf(b, exec.Command("/usr/bin/python3", append([]string{"../../engines/triage/testdata/pefile_oracle.py", "--work"}, paths...)...))
	b.ReportMetric(megabytes/ours.wall, "MB/s")
	b.ReportMetric(megabytes/pefile.wall, "pefile-MB/s")
	b.ReportMetric(pefile.wall/ours.wall, "x-pefile")
	b.ReportMetric(pefile.cpu/ours.cpu, "x-pefile-per-core")
	b.ReportMetric(100*hashes/ours.cpu, "%-of-hash-speed")
	b.ReportMetric(ours.memory, "peak-MB")
}

func BenchmarkTriageLargeFile(b *testing.B) {
	kinds := map[string]func(w io.Writer, size int64) error{
		"random": func(w io.Writer, size int64) error {
			_, err := io.CopyN(w, rand.NewChaCha8([32]byte{}), size)
			return err
		},
		"indicators": func(w io.Writer, size int64) (err error) {
			for i := 0; size > 0 && err == nil; i++ {
				var n int
				n, err = fmt.Fprintf(w, "http://h%d.example.com/%[1]d 198.%d.%d.7 u%[1]d@example.org\n", i, i>>8&255, i&255)
				size -= int64(n)
			}
			return err
		},
	}
	for kind, fill := range kinds {
		b.Run(kind, func(b *testing.B) {
			s := newSite(b)
			triage := func(size int64) cost {
				f, err := os.Create(filepath.Join(s.workspace, "large"))
				if err != nil {
					b.Fatal(err)
				}
				defer f.Close()
				if w := bufio.NewWriter(f); fill(w, size) != nil || w.Flush() != nil {
					b.Fatal("cannot write the file")
				}
				return costOf(b, s.command("triage", "large"))
			}
			small, large := triage(100e6), triage(1e9)
			b.ReportMetric(large.wall, "s/GB")
			b.ReportMetric(large.cpu/small.cpu, "x-100MB")
			b.ReportMetric(large.memory, "peak-MB")
		})
	}
}
