//go:build full

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// TestTwoHundredKills ends a real quarantine at random moments of its run.
func TestTwoHundredKills(t *testing.T) {
	s := newSite(t)
	source := rand.NewChaCha8([32]byte{})
	content, random := make([]byte, 4<<20), rand.New(source)
	_, _ = source.Read(content)
	s.run("quarantine", s.write("warm-up", content))
	began := time.Now()
	s.run("quarantine", s.write("timed", content))
	whole := time.Since(began)

	var inPlace, inVault int
	for kills := 0; kills < 200; {
		path, vault := s.write("round/sample", content), filepath.Join(s.workspace, "round/vault")
		cmd := s.command("quarantine", path, "--quarantine-dir", vault)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_ = cmd.Process.Kill()
		if cmd.Wait() != nil {
			kills++
		}
		if present(path) {
			inPlace++
		} else {
			entries, _ := filepath.Glob(vault + "/*.vault")
			if len(entries) != 1 {
				t.Fatalf("the file is gone, and the vault holds %q", entries)
			}
			s.run("vault", "restore", entries[0])
			inVault++
		}
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("the file is damaged: %v", err)
		}
		if err := os.RemoveAll(filepath.Dir(path)); err != nil {
			t.Fatal(err)
		}
	}
	s.run("log", "verify")
	t.Logf("in place %d times, in the vault %d times", inPlace, inVault)
}
