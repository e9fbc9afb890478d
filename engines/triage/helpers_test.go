package triage

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
	"glovebox/internal/testenv"
)

func TestMain(m *testing.M) {
	RunWorker()
	shared = New(Options{})
	testenv.AtExit(shared.Close)
	os.Exit(testenv.Main(m))
}

// shared spares each test the start of a worker.
var shared *Engine

// Harmless files from Debian's packages.
const (
	distlib  = "/usr/lib/python3/dist-packages/distlib/"
	mipsLibc = "/usr/mips-linux-gnu/lib/libc.so.6"
	monoCore = "/usr/lib/mono/4.5/mscorlib.dll"
)

func installed(t *testing.T, path, pkg string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		testenv.Unavailable(t, "needs %s: apt-get install %s", path, pkg)
	}
	return b
}

func write(t *testing.T, dir, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func opened(t *testing.T, content []byte) *os.File {
	t.Helper()
	f, err := os.Open(write(t, t.TempDir(), "sample", content))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

// examine triages content, and checks every offset that is reported for it.
func examine(t *testing.T, content []byte) *report.Tree { return examineWith(t, shared, content) }

func examineWith(t *testing.T, e *Engine, content []byte) *report.Tree {
	t.Helper()
	tree, err := e.File(t.Context(), opened(t, content), "sample")
	if err == nil {
		err = fixture.CheckOffsets(content, &tree.File)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func engine(t *testing.T, o Options) *Engine {
	e := New(o)
	t.Cleanup(e.Close)
	return e
}

// tool runs a program from a Debian package in dir, and returns its output.
func tool(t *testing.T, dir, pkg string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, argv[0], pkg), argv[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", argv, err, out, &stderr)
	}
	return string(out)
}

func assembleDEX(t *testing.T) []byte {
	dir := t.TempDir()
	write(t, dir, "Main.smali", []byte(fixture.Smali))
	tool(t, dir, "libsmali-java", "smali", "a", "Main.smali", "-o", "classes.dex")
	return read(t, filepath.Join(dir, "classes.dex"))
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func each[T any](items []T, text func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, text(item))
	}
	return strings.Join(texts, " ")
}

func gaps(tree *report.Tree) (codes string) {
	var all []report.Gap
	for _, f := range tree.All() {
		all = append(all, f.NotSeen...)
	}
	return strings.Join(slices.Compact(strings.Fields(each(all, func(g report.Gap) string { return g.Code }))), " ")
}

func values(f *report.File) string {
	return each(f.IOCs, func(i report.Indicator) string { return i.Value })
}

func contents(tree *report.Tree) string {
	return each(tree.Children, func(c report.Child) string { return strings.Repeat(">", c.Depth) + c.Path + ":" + c.Format })
}

func wantAssessment(t *testing.T, f *report.File, level report.Level, phrases ...string) {
	t.Helper()
	reasons := strings.Join(f.Assessment.Reasons, "\n")
	if f.Assessment.Level != level || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(reasons, p) }) {
		t.Errorf("want %s for %q, got %+v", level, phrases, f.Assessment)
	}
}
