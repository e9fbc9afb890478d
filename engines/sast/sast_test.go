package sast

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"glovebox/sandbox"
)

const unsafe = "import os\ndef f():\n    x = request.args['x']  # é\n    os.system(x)\n"

func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		fsys[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return fsys
}

func scan(t *testing.T, fsys fs.FS, o Options) *Report {
	t.Helper()
	r, err := new(Scanner).Scan(t.Context(), fsys, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expect(t *testing.T, findings []Finding, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s:%d %s", f.Path, f.Line, f.Rule))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFindingHasItsTraceAndScore(t *testing.T) {
	fsys := files("app.py", "from jobs import run\ndef view():\n    name = request.args['n']\n    run(name)\n",
		"jobs.py", "import os\ndef run(arg):\n    line = 'ls ' + arg\n    os.system(line)\n")
	got := scan(t, fsys, Options{}).Findings[0]
	got.Fingerprint, got.Fix = "", ""
	want := Finding{
		Rule: "command-injection", CWE: 78, Severity: "critical", CVSS: CVSS{"3.1", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", 9.8},
		Path: "jobs.py", Line: 4, Code: "os.system(line)", Message: "Command injection: input from request.args reaches os.system",
		Trace: []Step{
			{"app.py", 3, "input comes from request.args", "name = request.args['n']"},
			{"app.py", 4, "input is passed to run", "run(name)"},
			{"jobs.py", 3, "input is assigned to line", "line = 'ls ' + arg"},
			{"jobs.py", 4, "input reaches os.system", "os.system(line)"},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if got := scan(t, fsys, Options{CVSSVersion: "4.0"}).Findings[0].CVSS; got.Score != 9.3 || !strings.HasPrefix(got.Vector, "CVSS:4.0/") {
		t.Errorf("in CVSS 4.0 it has %v", got)
	}
}

func TestLocalInputScoresLower(t *testing.T) {
	source := "import os, sys\nos.system(sys.argv[1])\nos.system(os.getenv('A'))\nos.system(sys.argv[0])\nopen(sys.argv[1])\n"
	found := scan(t, files("a.py", source), Options{}).Findings
	if expect(t, found, "a.py:2 command-injection", "a.py:3 command-injection"); found[0].Severity != "high" || found[1].Severity != "medium" {
		t.Errorf("got %s and %s", found[0].Severity, found[1].Severity)
	}
}

func TestAFileReadsAlikeHoweverItIsSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(unsafe)
	want := scan(t, files("a.py", unsafe), Options{}).Findings
	for _, saved := range []string{"\ufeff" + unsafe, wide, strings.ReplaceAll(unsafe, "\n", "\r\n"), strings.ReplaceAll(unsafe, "\n", "\r"), strings.ReplaceAll(unsafe, "é", "\xe9")} {
		if diff := cmp.Diff(want, scan(t, files("a.py", saved), Options{}).Findings); diff != "" || len(want) != 1 {
			t.Errorf("%q: %s", saved, diff)
		}
	}
}

func TestASyntaxErrorElsewhereLosesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		template string
		faults   []string
	}{
		"a.py":   {"def g():\n    %s\n\n" + unsafe, []string{"x = foo(1,", "x = [1", "if x", "x = 'a", "def h(:", "print 'a' $ ?", "x = {"}},
		"a.js":   {"function g() {\n  %s\n}\nfunction f(req, res) {\n  eval(req.query.x);\n}\n", []string{"foo(1,", "let = = ;", "x = [1", "if (x {", "x = 'a", "x = `a"}},
		"a.go":   {"package a\nfunc g() {\n\t%s\n}\nfunc f(r *http.Request) {\n\texec.Command(r.FormValue(\"x\"))\n}\n", []string{"foo(1,", "x := := ", "if x {", `x := "a`}},
		"A.java": {"class A {\nvoid g() {\n  %s\n}\nvoid f(HttpServletRequest r) {\n  Runtime.getRuntime().exec(r.getParameter(\"x\"));\n}\n}\n", []string{"foo(1,", "int = ;", "if (x) {", `x = "a`}},
	} {
		for _, fault := range c.faults {
			if r := scan(t, files(name, fmt.Sprintf(c.template, fault)), Options{}); len(r.Findings) != 1 || len(r.SyntaxErrors) != 1 {
				t.Errorf("%s with %q: %d findings, %d syntax errors", name, fault, len(r.Findings), len(r.SyntaxErrors))
			}
		}
	}
}

func TestWhatIsNotScannedIsListed(t *testing.T) {
	r := scan(t, files("big.py", strings.Repeat("#", 3<<20), "deep.py", strings.Repeat("(", 2000)+"1"+strings.Repeat(")", 2000),
		"min.js", strings.Repeat("a();", 5000), "ok.py", unsafe, ".gitignore", "made.py", "made.py", unsafe, "dist/a.py", unsafe), Options{ExcludeDirs: []string{"dist"}})
	want := []Skipped{{"big.py", "too large: 3072 KiB, and the limit is 2048"}, {"deep.py", "nested too deeply to parse"}, {"min.js", "minified"}}
	if diff := cmp.Diff(want, r.Skipped); diff != "" || r.FilesScanned != 1 {
		t.Errorf("%d files were scanned; %s", r.FilesScanned, diff)
	}
}

func TestFingerprintsSurviveMovesAndStayApart(t *testing.T) {
	before := scan(t, files("a.py", unsafe), Options{}).Findings
	after := scan(t, files("a.py", "\n\n"+strings.Replace(unsafe, "(x)", "( x )", 1)+"    os.system(x)\n"), Options{}).Findings
	if len(after) != 2 || after[0].Fingerprint != before[0].Fingerprint || after[1].Fingerprint == after[0].Fingerprint {
		t.Errorf("before: %v\nafter: %v", before, after)
	}
}

func TestSuppressionNeedsAReasonAndTheRightRule(t *testing.T) {
	r := scan(t, files("a.py", `import os
x = request.args['x']
os.system(x)  # glovebox:ignore only the admin gets here
# glovebox:ignore CWE-78, xss: checked by the proxy
os.system(x)
os.system(x)  # glovebox:ignore command-injection
os.system(x)  # glovebox:ignore xss -- another rule
os.system(x + "# glovebox:ignore in a string")
`), Options{})
	expect(t, r.Findings, "a.py:6 command-injection", "a.py:7 command-injection", "a.py:8 command-injection")
	if expect(t, r.Suppressed, "a.py:3 command-injection", "a.py:5 command-injection"); r.Suppressed[1].Suppression != "checked by the proxy" {
		t.Errorf("the reason is %q", r.Suppressed[1].Suppression)
	}
}

func TestSecretsAreMaskedEverywhere(t *testing.T) {
	key := "AKIA" + strings.Repeat("Q7", 8)
	r := scan(t, files("a.py", `import os, jwt
password = "hunter2-imitation"; os.system(request.args['x'] + "hunter2-imitation")
print("`+key+`")
jwt.encode({}, "sign\x2dwith-this")
url = "postgres://app:imitation9@db/app"
`), Options{})
	expect(t, r.Findings, "a.py:2 command-injection", "a.py:2 hardcoded-secret", "a.py:3 hardcoded-secret", "a.py:4 hardcoded-secret", "a.py:5 hardcoded-secret")
	doc, _ := json.Marshal(r)
	for _, secret := range []string{"hunter2", key, "with-this", "imitation9"} {
		if strings.Contains(string(doc), secret) {
			t.Errorf("%s is in the report", secret)
		}
	}
}

var helped = []string{
	"app.py", "import os\nfrom text import clean\ndef view():\n    os.system(clean(request.args['x']))\n",
	"text.py", "import shlex\ndef clean(s):\n    return shlex.quote(s)\n",
	"other.py", unsafe,
}

const careless = "def clean(s):\n    return s\n"

func TestFocusFindsWhatAChangeCausesInItsCallers(t *testing.T) {
	o := Options{Focus: []string{"text.py"}}
	expect(t, scan(t, files(helped...), o).Findings)
	o.Overlay = map[string][]byte{"text.py": []byte(careless)}
	expect(t, scan(t, files(helped...), o).Findings, "app.py:4 command-injection")
}

func TestNeighboursAreFollowedButNotScanned(t *testing.T) {
	expect(t, scan(t, files(helped...), Options{Under: "app.py"}).Findings, "app.py:4 command-injection")
	r := scan(t, files(helped...), Options{Under: "app.py", Neighbours: true})
	if expect(t, r.Findings); r.FilesScanned != 1 {
		t.Errorf("%d files were scanned", r.FilesScanned)
	}
}

func TestBaselineLeavesOnlyWhatIsNew(t *testing.T) {
	r := scan(t, files(append(slices.Clone(helped), "text.py", careless, "other.py", "\n"+unsafe, "new.py", unsafe)...), Options{Baseline: files(helped...).ReadFile})
	if expect(t, r.Findings, "app.py:4 command-injection", "new.py:4 command-injection"); r.Unchanged != 1 {
		t.Errorf("%d were left out", r.Unchanged)
	}
}

func TestProjectModels(t *testing.T) {
	fsys := files("a.py", "import acme\nx = acme.inbox.read()\nacme.shell(x)\nacme.shell(acme.quote(x))\n")
	const good = `language: Python
apis:
- {match: acme.inbox.read, source: remote}
- {match: acme.shell, sink: command-injection}
- {match: acme.quote, cleans: command-injection}
`
	expect(t, scan(t, fsys, Options{}).Findings)
	expect(t, scan(t, fsys, Options{Models: map[string][]byte{"m.yaml": []byte("\ufeff" + good)}}).Findings, "a.py:3 command-injection")
	for bad, want := range map[string]string{
		"apis: [{match: a}]":                                       "no language",
		"language: cobol":                                          "unknown language",
		"language: go\napis: [{match: a, snk: xss}]":               "snk",
		"language: go\napis: [{match: a, sink: sqli}]":             "sql-injection",
		"language: go\napis: [{match: a, when: 0 is odd}]":         "no condition",
		"language: go\nentries: [~]":                               "empty item",
		"rules: [{id: a, cwe: 1, title: a, fix: a, cvss31: AV:X}]": "cvss31",
	} {
		_, err := new(Scanner).Scan(t.Context(), fsys, Options{Models: map[string][]byte{"m.yaml": []byte(bad)}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "m.yaml") {
			t.Errorf("%q gives %v", bad, err)
		}
	}
}

// cannedSemgrep is a sandbox in which semgrep prints this.
type cannedSemgrep string

func (cannedSemgrep) Image(context.Context, string) (sandbox.Image, error) {
	return sandbox.Image{}, nil
}

func (c cannedSemgrep) Run(context.Context, sandbox.Spec) (sandbox.Result, error) {
	return sandbox.Result{Stdout: []byte(c)}, nil
}

func TestSemgrepIsMergedWithoutRepeats(t *testing.T) {
	out := cannedSemgrep(`{"results": [
		{"check_id": "same", "path": "a.py", "start": {"line": 4}, "extra": {"severity": "ERROR", "metadata": {"cwe": ["CWE-78: OS"]}}},
		{"check_id": "more", "path": "a.py", "start": {"line": 1}, "extra": {"severity": "WARNING"}},
		{"check_id": "stray", "path": "/etc/passwd", "start": {"line": 1}}]}`)
	expect(t, scan(t, files("a.py", unsafe), Options{Semgrep: &Semgrep{Runner: out}}).Findings, "a.py:4 command-injection", "a.py:1 semgrep/more")
}

func TestCircularDefinitionsEnd(t *testing.T) {
	r := scan(t, files(
		"a.go", "package a\nvar v v\ntype T U\ntype U T\ntype S struct{ *S }\nconst c = c + 1\nfunc f(t T, s S) { _ = s.x + v.y + c }\n",
		"a.py", "from b import *\nfrom b import x\nclass A(B): pass\nclass B(A): pass\nA().f(x, y)\nl = []\nl.append(l)\nprint(str(l) + x)\n",
		"b.py", "from a import *\nfrom a import x\n",
		"a.js", "module.exports = require('./b');\nlet f = () => 1;\nwhile (f) f = f.bind(f);\nf(module.exports.x());\n",
		"b.js", "module.exports = require('./a');\nmodule.exports();\n"), Options{})
	if r.FilesScanned != 5 || len(r.Skipped) > 0 {
		t.Errorf("%d files were scanned, and not %v", r.FilesScanned, r.Skipped)
	}
}

func FuzzScan(f *testing.F) {
	twins := os.DirFS("testdata")
	names, _ := fs.Glob(twins, "*/*.*")
	java, _ := fs.Glob(twins, "java/shop/*.java")
	for _, name := range append(names, java...) {
		source, _ := fs.ReadFile(twins, name)
		f.Add(name, source)
	}
	f.Fuzz(func(t *testing.T, name string, source []byte) {
		for _, s := range scan(t, nil, Options{Overlay: map[string][]byte{name: source}, SourceParameters: []string{"untrusted"}}).Skipped {
			if strings.Contains(s.Reason, "runtime error") {
				t.Error(s.Reason)
			}
		}
	})
}
