package diagnose_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"glovebox/engines/diagnose"
	"glovebox/internal/hint"
	"glovebox/internal/testenv"
	"glovebox/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(testenv.Main(m))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func builtin(t *testing.T, noHost bool) sandbox.Runner {
	testenv.Namespaces(t)
	box := must(sandbox.Open(t.Context(), sandbox.Options{Backend: sandbox.Builtin, Dir: t.TempDir(), NoHost: noHost}))
	t.Cleanup(func() { box.Close() })
	return box
}

func sample(name, content string) sandbox.Input {
	return sandbox.Input{Name: name, Data: strings.NewReader(content), Size: int64(len(content))}
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDecompilersReturnTheirTrees(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "procyon", "procyon-decompiler")
	dir := t.TempDir()
	assemble := exec.Command(testenv.Program(t, "smali", "libsmali-java"), "assemble", "-o", dir+"/out",
		write(t, dir, "A.smali", ".class public Lapp/A;\n.super Ljava/lang/Object;\n"), write(t, dir, "B.smali", ".class public Lapp/B;\n.super Lapp/A;\n"))
	if out, err := assemble.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	// public class Empty, with no members.
	class := "\xca\xfe\xba\xbe\x00\x00\x00\x34\x00\x05\x07\x00\x02\x01\x00\x05Empty\x07\x00\x04\x01\x00\x10java/lang/Object" +
		"\x00\x21\x00\x01\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00"
	for tool, c := range map[string]struct{ content, want string }{
		"baksmali": {string(must(os.ReadFile(dir + "/out"))), "\n==> app/B.smali <==\n.class public Lapp/B;\n.super Lapp/A;"},
		"procyon":  {class, "public class Empty"},
	} {
		r, err := must(diagnose.Parse(tool, nil)).Run(t.Context(), builtin(t, false), sample("no suffix", c.content), sandbox.Limits{})
		if err != nil || r.ExitCode != 0 || !strings.Contains(string(r.Stdout), c.want) {
			t.Errorf("%s: %v\n%s%s", tool, err, r.Stdout, r.Stderr)
		}
	}
}

func TestOutputLosesNoByte(t *testing.T) {
	testenv.Program(t, "strings", "binutils")
	r := must(must(diagnose.Parse("strings", []string{"-e S"})).Run(t.Context(), builtin(t, false), sample("../..", "caf\xe9 noir"), sandbox.Limits{}))
	if got := string(r.Stdout); got != `caf\xe9 noir`+"\n" {
		t.Errorf("got %q, %q", got, r.Stderr)
	}
}

func TestMissingDecompilerNamesAnother(t *testing.T) {
	for tool, other := range map[string]string{"jadx": "baksmali", "cfr": "procyon"} {
		_, err := diagnose.Locate(t.Context(), builtin(t, true), tool)
		if next := hint.From(err); !errors.Is(err, sandbox.ErrNoProgram) || !strings.Contains(next, "image build java --"+tool) || !strings.Contains(next, other) {
			t.Errorf("%s: %v; %s", tool, err, next)
		}
	}
}

func TestScan(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "yara", "yara")
	dir, box := t.TempDir(), builtin(t, false)
	first := write(t, dir, "a rule.yar", "\ufeffrule same : x y {\r\nstrings: $a = \"hello\"\r\ncondition: $a }\r\n")
	second := write(t, dir, "b.YARA", must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("rule same { condition: filesize == 3 }")))
	files := []sandbox.Input{sample("x", "hello, hello"), sample("x", ""), sample("x", "abc")}
	got := must(must(diagnose.ReadRules(dir)).Scan(t.Context(), box, files, sandbox.Limits{}))
	want := []diagnose.ScannedFile{
		{Matches: []diagnose.Match{{Rule: "same", Source: first, Tags: []string{"x", "y"}, Hits: []diagnose.Hit{{Identifier: "$a", Length: 5}, {Identifier: "$a", Offset: 7, Length: 5}}}}},
		{},
		{Matches: []diagnose.Match{{Rule: "same", Source: second}}},
	}
	if diff := cmp.Diff(want, got.Files, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}

	slow := must(diagnose.ReadRules(write(t, dir, "slow", "rule slow { condition: for all i in (0..99999999999) : (i >= 0) }")))
	if got := must(slow.Scan(t.Context(), box, files[:1], sandbox.Limits{Time: 300 * time.Millisecond})); !strings.Contains(got.Files[0].Problem, "stopped") {
		t.Errorf("a scan that was cut short: %+v", got)
	}
	broken := write(t, dir, "broken", "rule {")
	if _, err := must(diagnose.ReadRules(broken)).Scan(t.Context(), box, files, sandbox.Limits{}); err == nil || !strings.Contains(err.Error(), broken+"(1)") {
		t.Errorf("rules that do not compile: %v", err)
	}
}
