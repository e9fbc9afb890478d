//go:build full

package patch_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/patch"
	"glovebox/internal/testenv"
)

// TestReplayHistory applies each small edit in this repository's history as git printed it, and
// reviews it in the project as that commit left it.
func TestReplayHistory(t *testing.T) {
	clone := t.TempDir()
	git := func(args ...string) []byte {
		out, err := exec.Command(testenv.Program(t, "git", "git"), append([]string{"-C", clone}, args...)...).Output()
		if err != nil {
			testenv.Unavailable(t, "needs the repository's history: git %q: %v", args, err)
		}
		return out
	}
	top, _ := filepath.Abs("../..")
	git("clone", "-q", top, ".")
	r, edits, rejected := reviewer(nil), 0, map[string]int{}
	r.Project = os.DirFS(clone)
	for commit := range strings.FieldsSeq(string(git("rev-list", "--min-parents=1", "HEAD"))) {
		git("checkout", "-q", commit)
		for line := range strings.Lines(string(git("diff", "--numstat", "--no-renames", "--diff-filter=M", "HEAD~", "HEAD"))) {
			var added, removed int
			var file string
			if _, err := fmt.Sscan(line, &added, &removed, &file); err != nil || added+removed > 50 || added+removed == 0 {
				continue
			}
			p, err := patch.Propose(file, git("show", "HEAD~:"+file), diff(string(git("diff", "HEAD~", "HEAD", "--", file))))
			if err != nil || !bytes.Equal(p.Content, git("show", "HEAD:"+file)) {
				t.Fatalf("%.8s %s was not applied as git would: %v", commit, file, err)
			}
			gates, err := r.Review(t.Context(), p)
			if edits++; err != nil {
				t.Fatal(err)
			}
			for _, g := range gates {
				if !g.Passed {
					rejected[g.Name]++
					t.Logf("%.8s %s: %s: %s", commit, file, g.Name, g.Reason)
				}
			}
		}
	}
	if t.Logf("%d edits; rejected: %v", edits, rejected); rejected["syntax"] > 0 {
		t.Fail()
	}
}

// TestValidCodePassesSyntax offers whole files of mature code as new ones.
func TestValidCodePassesSyntax(t *testing.T) {
	for pkg, most := range map[string]float64{"libpython3.11-stdlib": 0, "npm": 0.01, "node-typescript": 0.01, "librust-tokio-dev": 0.01, "linux-libc-dev": 0.02, "libabsl-dev": 0.2} {
		files, rejected := 0, 0
		_ = filepath.WalkDir(testenv.Unpacked(t, pkg), func(path string, d fs.DirEntry, _ error) error {
			if files == 1000 || syntax.Detect(path) == "" || !d.Type().IsRegular() || strings.Contains(path, "/tests/") {
				return nil
			}
			text, _ := os.ReadFile(path)
			if p, err := patch.Propose(path, nil, content(string(text))); err == nil {
				files++
				if g, err := patch.Syntax(t.Context(), p); err == nil && !g.Passed {
					rejected++
					t.Logf("%s: %s", path, g.Reason)
				}
			}
			return nil
		})
		if t.Logf("%s: %d of %d files are rejected", pkg, rejected, files); float64(rejected) > most*float64(files) || files == 0 {
			t.Fail()
		}
	}
}

// BenchmarkPreview patches a module that much of Python's standard library imports.
func BenchmarkPreview(b *testing.B) {
	dir, r, lines := b.TempDir(), reviewer(nil), 0
	names, _ := filepath.Glob(testenv.Unpacked(b, "libpython3.11-stdlib") + "/usr/lib/python3.11/*.py")
	more, _ := filepath.Glob(testenv.Unpacked(b, "libpython3.11-minimal") + "/usr/lib/python3.11/*.py")
	for _, name := range append(more, names...) {
		text, _ := os.ReadFile(name) // a dangling link gives an empty module
		if lines += bytes.Count(text, []byte("\n")); os.WriteFile(filepath.Join(dir, filepath.Base(name)), text, 0o644) != nil {
			b.Fatal(name)
		}
	}
	r.Project = os.DirFS(dir)
	original, _ := os.ReadFile(dir + "/shutil.py")
	for _, run := range []string{"cold-s", "warm-s"} {
		began := time.Now()
		p, err := patch.Propose("shutil.py", original, content(string(original)+"def listing():\n    os.system('ls ' + input('"+run+"'))\n"))
		if err == nil {
			_, err = r.Review(b.Context(), p)
		}
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(time.Since(began).Seconds(), run)
	}
	b.ReportMetric(float64(lines), "lines")
}
