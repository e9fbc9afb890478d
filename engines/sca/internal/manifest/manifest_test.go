package manifest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"glovebox/engines/internal/sources"
)

func listing(t *testing.T, tree fstest.MapFS, under string) string {
	t.Helper()
	r, err := Read(t.Context(), tree, sources.Options{Under: under, ExcludeDirs: []string{"node_modules"}})
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	for _, d := range r.Dependencies {
		switch {
		case d.Version == "":
			d.Version = strings.TrimSpace("unknown " + d.Constraint)
		case d.Doubt != "":
			d.Version += " doubtful"
		}
		fmt.Fprintf(&b, "%s:%d %s %s\n", d.Path, d.Line, d.Name, d.Version)
	}
	for _, s := range r.Skipped {
		fmt.Fprintf(&b, "skipped %s: %s\n", s.Path, s.Reason)
	}
	return b.String()
}

func archives(tb testing.TB) map[string]*txtar.Archive {
	names, _ := filepath.Glob("testdata/*.txtar")
	all := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			tb.Fatal(err)
		}
		all[filepath.Base(name)] = archive
	}
	return all
}

// Each archive starts with what its files must give, however they were saved.
func TestReadsEveryKindAsItIsSaved(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	for name, archive := range archives(t) {
		for way, save := range map[string]func(string) string{
			"plain":        func(s string) string { return s },
			"BOM and CRLF": func(s string) string { return "\ufeff" + crlf(s) },
			"no last EOL":  func(s string) string { return strings.TrimSuffix(s, "\n") },
			"PowerShell": func(s string) string {
				s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
				return s
			},
		} {
			tree := fstest.MapFS{}
			for _, f := range archive.Files {
				tree[f.Name] = &fstest.MapFile{Data: []byte(save(string(f.Data)))}
			}
			if diff := cmp.Diff(string(archive.Comment), listing(t, tree, "")); diff != "" {
				t.Errorf("%s, %s:\n%s", name, way, diff)
			}
		}
	}
}

func TestReadsAGoProgram(t *testing.T) {
	self, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	tree := fstest.MapFS{"bin/server-1.2": {Data: self}, "LICENSE": {Data: []byte("text")}, "other": {Data: []byte("\x7fELF" + buildHeader)}}
	// One from before Go 1.18, with its list across the end of the first window.
	tree["old.exe"] = &fstest.MapFile{Data: []byte("MZ" + strings.Repeat("\x00", 4<<20-40) + modulesStart +
		"app\nmod\tapp\t(devel)\t\ndep\ta.test/a\tv1.0.0\n=>\ta.test/fork\tv1.1.0\th1:a\n" + modulesEnd)}
	got := listing(t, tree, "")
	for _, want := range []string{"bin/server-1.2:0 stdlib " + goRelease(runtime.Version()) + "\n", "old.exe:0 stdlib unknown\nold.exe:0 a.test/fork 1.1.0\n"} {
		if !strings.Contains(got, want) || strings.Contains(got, "skipped") {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
	if got := listing(t, tree, "other"); !strings.Contains(got, "neither a manifest") {
		t.Errorf("a named file of no kind gives %q", got)
	}
}

func TestRefusesWhatIsNestedTooDeeply(t *testing.T) {
	for name, text := range map[string]string{
		"package.json": strings.Repeat("[", 1e6), "Cargo.lock": "a = " + strings.Repeat("[", 1e6),
		"pnpm-lock.yaml": strings.Repeat("[", 1e6), "pom.xml": strings.Repeat("<a>", 1e6),
	} {
		if got := listing(t, fstest.MapFS{name: {Data: []byte(text)}}, ""); !strings.HasPrefix(got, "skipped "+name) {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, archive := range archives(f) {
		for _, file := range archive.Files {
			f.Add(filepath.Base(file.Name), file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		if _, known := formatOf(name); known && !strings.Contains(name, "/") {
			if r, _ := Read(t.Context(), fstest.MapFS{name: {Data: data}}, sources.Options{}); len(r.Files)+len(r.Skipped) == 0 {
				t.Errorf("%q was neither read nor skipped", name)
			}
		}
	})
}
