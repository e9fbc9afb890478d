package sast

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestTwins scans each folder of testdata as a project. A line must have a finding of each CWE
// that a "want" comment on it names, and no other.
func TestTwins(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			fsys := os.DirFS("testdata/" + folder.Name())
			r, err := new(Scanner).Scan(t.Context(), fsys, Options{SourceParameters: []string{"untrusted"}})
			if err != nil {
				t.Fatal(err)
			}
			if len(r.Skipped)+len(r.SyntaxErrors) > 0 {
				t.Errorf("not all was read: %v %v", r.Skipped, r.SyntaxErrors)
			}
			want, got := marked(t, fsys), map[string]bool{}
			for _, f := range r.Findings {
				key := fmt.Sprintf("%s:%d CWE-%d", f.Path, f.Line, f.CWE)
				if _, ok := want[key]; !ok {
					t.Errorf("false: %s: %s  (%s)", key, f.Code, f.Message)
				}
				got[key] = true
			}
			for key, code := range want {
				if !got[key] {
					t.Errorf("missed: %s: %s", key, code)
				}
			}
			t.Logf("%d findings", len(want))
		})
	}
}

// TestFocusLosesNothingThatPassesThroughIt holds a focused scan against a whole one.
func TestFocusLosesNothingThatPassesThroughIt(t *testing.T) {
	fsys, scanner := os.DirFS("testdata"), new(Scanner)
	through := func(focus []string, file string) (places []string) {
		r, err := scanner.Scan(t.Context(), fsys, Options{Focus: focus})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range r.Findings {
			if slices.ContainsFunc(f.Trace, func(s Step) bool { return s.Path == file }) {
				places = append(places, fmt.Sprint(f.Path, ":", f.Line))
			}
		}
		return places
	}
	for _, file := range []string{"python/shop/text.py", "javascript/lib/text.js", "javascript/lib/jobs.ts", "go/store/store.go", "java/shop/util/Text.java", "java/shop/util/Filter.java"} {
		if want, got := through(nil, file), through([]string{file}, file); len(want) == 0 || !slices.Equal(want, got) {
			t.Errorf("through %s: got %v, want %v", file, got, want)
		}
	}
}

// marked returns the marked lines, by their place and CWE.
func marked(t *testing.T, fsys fs.FS) map[string]string {
	marks, mark := map[string]string{}, regexp.MustCompile(`(?:#|//|/\*) want ([\d ]+)`)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := fs.ReadFile(fsys, name)
		for i, line := range strings.Split(string(source), "\n") {
			if m := mark.FindStringSubmatch(line); m != nil {
				for cwe := range strings.FieldsSeq(m[1]) {
					marks[fmt.Sprintf("%s:%d CWE-%s", name, i+1, cwe)] = strings.TrimSpace(line)
				}
			}
		}
		return err
	})
	if err != nil || len(marks) == 0 {
		t.Fatalf("no marks were read: %v", err)
	}
	return marks
}
