package testrun_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/testrun"
	"glovebox/internal/testenv"
	"glovebox/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(testenv.Main(m))
}

type files map[string]string

// cacheDir is shared, so that Go's standard library is compiled once.
var cacheDir = sync.OnceValues(testenv.SharedDir)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newEngine puts Debian's programs first, since its pytest is for its own Python.
func newEngine(t *testing.T) *testrun.Engine {
	t.Helper()
	testenv.Namespaces(t)
	box := must(sandbox.Open(t.Context(), sandbox.Options{Backend: sandbox.Builtin, Dir: t.TempDir()}))
	t.Cleanup(func() { box.Close() })
	goBin := filepath.Dir(testenv.Program(t, "go", "golang"))
	return &testrun.Engine{Runner: box, CacheDir: must(cacheDir()), Environ: append(os.Environ(), "PATH="+goBin+":/usr/bin:"+os.Getenv("PATH"))}
}

func write(t *testing.T, tree files) string {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	for name, text := range tree {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func try(t *testing.T, e *testrun.Engine, dir, path string, limits sandbox.Limits) (testrun.Result, error) {
	root := must(os.OpenRoot(dir))
	defer root.Close()
	hidden := func(real string) bool { return filepath.Base(real) == "state" }
	return e.Run(t.Context(), testrun.Request{Workspace: root, Dir: dir, Path: path, Limits: limits, Hidden: hidden})
}

// trial is a run and what it must come to: the outcome with the counts of passed, failed
// and skipped tests, and then each failure's place and a part of its message.
type trial struct {
	path   string
	want   []string
	limits sandbox.Limits
}

func check(t *testing.T, e *testrun.Engine, dir string, trials ...trial) {
	t.Helper()
	for _, tr := range trials {
		r, err := try(t, e, dir, tr.path, tr.limits)
		if err != nil {
			t.Fatalf("%s: %v", tr.path, err)
		}
		got := []string{fmt.Sprintf("%s %s %d/%d/%d", r.Runner, r.Outcome, r.Counts.Passed, r.Counts.Failed, r.Counts.Skipped)}
		for i, f := range r.Failures {
			if i+1 < len(tr.want) {
				if _, part, _ := strings.Cut(tr.want[i+1], " "); strings.Contains(f.Message, part) {
					f.Message = part
				}
			}
			got = append(got, fmt.Sprintf("%s:%d %s", f.Path, f.Line, f.Message))
		}
		if diff := cmp.Diff(tr.want, got); diff != "" {
			t.Errorf("%s:\n%s\n%s\n%s%s", tr.path, diff, r.Notes, r.Job.Stdout, r.Job.Stderr)
		}
	}
}

func want(path string, lines ...string) trial { return trial{path: path, want: lines} }

func needPytest(t *testing.T) {
	if exec.Command("/usr/bin/python3", "-c", "import pytest").Run() != nil {
		testenv.Unavailable(t, "needs pytest: apt-get install python3-pytest")
	}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	needPytest(t)
	check(t, newEngine(t), write(t, files{
		"app/pyproject.toml": "[tool.pytest.ini_options]\n",
		"app/src/calc.py":    "def add(a, b):\n    return a + b\n",
		"app/tests/test_calc.py": "\ufeffimport pytest, calc\r\ndef test_ok(): assert calc.add(1, 1) == 2\r\ndef test_bad():\r\n    assert calc.add(1, 1) == 3\r\n" +
			"@pytest.mark.skip\r\ndef test_later(): pass\r\n",
		"app/other/test_dep.py":    "import not_installed\n",
		"app/other/test_syntax.py": "x = 1\ndef (:\n",
		"app/other/test_empty.py":  "x = 1\n",
		"app/other/test_exit.py":   "import os\ndef test_exit(): os._exit(0)\n",
	}),
		want("app/tests", "pytest failed 1/1/1", "app/tests/test_calc.py:4 assert 2 == 3"),
		want("app/tests/test_calc.py::test_ok", "pytest passed 1/0/0"),
		want("app/tests::later", "pytest no_tests 0/0/1"),
		want("app/other/test_dep.py", "pytest missing_dependency 0/0/0", "app/other/test_dep.py:1 No module named 'not_installed'"),
		want("app/other/test_syntax.py", "pytest build_failed 0/0/0", "app/other/test_syntax.py:2 SyntaxError"),
		want("app/other/test_empty.py", "pytest no_tests 0/0/0"),
		want("app/other/test_exit.py", "pytest no_tests 0/0/0"))
}

const unittestHead = "import os, time, unittest\nclass T(unittest.TestCase):\n"

func TestUnittest(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3", "python3")
	check(t, newEngine(t), write(t, files{
		"tests/test_a.py": unittestHead + "    def test_ok(self): pass\n    def test_bad(self):\n        self.assertEqual(1, 2)\n" +
			"    @unittest.skip('no')\n    def test_later(self): pass\n",
		"dep.py":    "import not_installed\n",
		"syntax.py": "x = 1\ndef (:\n",
		"empty.py":  "",
		"slow.py":   unittestHead + "    def test_slow(self): time.sleep(600)\n",
		"greedy.py": unittestHead + "    def test_greedy(self): b = b'x' * (1 << 30); time.sleep(5)\n",
		"crash.py":  unittestHead + "    def test_crash(self): os.abort()\n",
	}),
		want(".", "unittest failed 1/1/1", "tests/test_a.py:5 AssertionError: 1 != 2"),
		want("tests/test_a.py::test_ok", "unittest passed 1/0/0"),
		want("dep.py", "unittest missing_dependency 0/0/0", "dep.py:1 No module named 'not_installed'"),
		want("syntax.py", "unittest build_failed 0/0/0", "syntax.py:2 SyntaxError"),
		want("empty.py", "unittest no_tests 0/0/0"),
		want("crash.py", "unittest aborted 0/0/0"),
		trial{"slow.py", []string{"unittest timed_out 0/0/0"}, sandbox.Limits{Time: time.Second}},
		trial{"greedy.py", []string{"unittest out_of_memory 0/0/0"}, sandbox.Limits{Memory: 128 << 20}})
}

func TestGo(t *testing.T) {
	t.Parallel()
	head := "package p\nimport \"testing\"\n"
	e := newEngine(t)
	long := sandbox.Limits{Time: 10 * time.Minute}
	check(t, e, write(t, files{
		"go.mod":           "module example.test/m\ngo 1.21\n",
		"a/a_test.go":      head + "func TestA(t *testing.T) {\nt.Run(\"ok\", func(*testing.T) {})\nt.Run(\"bad\", func(t *testing.T) { t.Error(\"wrong sum\") })\n}\nfunc TestS(t *testing.T) { t.Skip() }\n",
		"a/b_test.go":      head + "func TestB(*testing.T) {}\n",
		"panic/p_test.go":  head + "func TestP(*testing.T) {\npanic(\"boom\")\n}\n",
		"broken/b_test.go": head + "func TestB(*testing.T) { nothing() }\n",
		"dep/d_test.go":    "package p\nimport _ \"example.test/absent\"\n",
		"none/n.go":        "package p\n",
		// Whatever a run does to its cache, the next one compiles and passes.
		"poison/p_test.go": `package p
import ("os"; "path/filepath"; "testing")
func TestPoison(t *testing.T) {
	all, _ := filepath.Glob(os.Getenv("GOCACHE") + "/*/*")
	seeded := 0
	for _, name := range all {
		if _, err := os.Readlink(name); err == nil {
			if seeded++; os.WriteFile(name, nil, 0o644) == nil { t.Fatal("wrote to the seed") }
		}
		os.Remove(name)
		os.WriteFile(name, []byte("poison"), 0o644)
	}
	if seeded < 50 { t.Fatal("the cache was not seeded") }
}`,
	}),
		trial{"poison", []string{"go test passed 1/0/0"}, long},
		want("a", "go test failed 2/1/1", "a/a_test.go:5 wrong sum"),
		want("a/b_test.go", "go test passed 1/0/0"),
		want("panic", "go test failed 0/1/0", "panic/p_test.go:4 boom"),
		want("broken", "go test build_failed 0/0/0", "broken/b_test.go:3 undefined: nothing"),
		want("dep", "go test missing_dependency 0/0/0", "dep/d_test.go:2 example.test/absent"),
		want("none/n.go", "go test no_tests 0/0/0"))
	check(t, e, write(t, files{"x/x_test.go": head + "func TestX(t *testing.T) { t.Fatal(\"no module\") }\n"}),
		want(".", "go test failed 0/1/0", "x/x_test.go:3 no module"))
}

func TestNode(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node", "nodejs")
	head := "const {test, describe} = require('node:test'), assert = require('assert');\n"
	check(t, newEngine(t), write(t, files{
		"web/package.json":              `{"scripts": {"test": "node --test"}}`,
		"web/node_modules/two/index.js": "module.exports = 2",
		"web/test/a.test.js": head + "describe('sums', () => {\ntest('ok', () => assert.equal(require('two'), 2));\ntest('bad', () => {\nassert.equal(1, 2, 'wrong sum');\n});\n});\n" +
			"test('later', {skip: true}, () => {});\n",
		"web/dep.js":    head + "require('not-installed');\n",
		"web/syntax.js": head + "function (\n",
		"web/empty.js":  head,
		"web/write.js":  head + "test('read-only', () => assert.throws(() => require('fs').writeFileSync('node_modules/two/index.js', ''), /EROFS/));\n",
	}),
		want(".", "node --test failed 1/1/1", "web/test/a.test.js:5 wrong sum"),
		want("web/dep.js", "node --test missing_dependency 0/0/0", "web/dep.js:2 Cannot find module 'not-installed'"),
		want("web/syntax.js", "node --test build_failed 0/0/0", "web/syntax.js:2 SyntaxError"),
		want("web/empty.js", "node --test no_tests 0/0/0"),
		want("web/write.js", "node --test passed 1/0/0"))
}

func TestCargo(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "cargo", "cargo")
	manifest := "[package]\nname = \"c\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n"
	check(t, newEngine(t), write(t, files{
		"a/Cargo.toml":      manifest,
		"a/src/lib.rs":      "#[test] fn ok() {}\n#[test] fn bad() {\npanic!(\"wrong sum\");\n}\n#[test] #[ignore] fn later() {}\n",
		"dep/Cargo.toml":    manifest + "[dependencies]\nnot-installed = \"1\"\n",
		"dep/src/lib.rs":    "",
		"broken/Cargo.toml": manifest,
		"broken/src/lib.rs": "\nfn f() { nothing() }\n",
	}),
		want("a", "cargo test failed 1/1/1", "a/src/lib.rs:3 wrong sum"),
		want("dep", "cargo test missing_dependency 0/0/0"),
		want("broken", "cargo test build_failed 0/0/0", "broken/src/lib.rs:2 cannot find function"))
}

func TestVirtualenv(t *testing.T) {
	t.Parallel()
	version := strings.TrimSpace(string(must(exec.Command(testenv.Program(t, "/usr/bin/python3", "python3"), "-c", "import sys; print('%d.%d' % sys.version_info[:2])").Output())))
	for interpreter, notes := range map[string]int{"/usr/bin/python3": 0, "/opt/elsewhere/python3": 1} {
		dir := write(t, files{
			".venv/pyvenv.cfg": "home = /usr/bin\n",
			".venv/bin/python": "-> " + interpreter,
			".venv/lib/python" + version + "/site-packages/installed.py": "",
			"test_a.py": unittestHead + "    def test_a(self): import installed\n",
		})
		if r, err := try(t, newEngine(t), dir, ".", sandbox.Limits{}); err != nil || r.Outcome != testrun.Passed || len(r.Notes) != notes {
			t.Errorf("%s: %v, %v, %q, %s", interpreter, err, r.Outcome, r.Notes, r.Job.Stderr)
		}
	}
}

func TestWorkspaceChoosesNoMountAndCannotChange(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3", "python3")
	outside := must(testenv.SharedDir())
	for _, name := range []string{"canary", "pyvenv.cfg"} {
		if err := os.WriteFile(filepath.Join(outside, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	dir := write(t, files{
		".venv": "-> " + outside, "node_modules": "-> " + outside, "link": "-> " + outside + "/canary",
		"env/pyvenv.cfg": "home = " + outside + "\n", ".git/config": "", "state/key": "", "keep": "kept",
		"bin/python3": "#!/bin/sh\ntouch " + outside + "/ran\n",
		"test_a.py": unittestHead + "    def test_a(self):\n" +
			"        for name in ['.venv/canary', 'node_modules/canary', 'link', '" + outside + "', '.git', 'state']: self.assertFalse(os.path.exists(name), name)\n" +
			"        open('keep', 'w').close(); open('new', 'w').close()\n",
	})
	if err := os.Chmod(dir+"/bin/python3", 0o755); err != nil {
		t.Fatal(err)
	}
	e := newEngine(t)
	e.Environ = append(e.Environ, "PATH="+dir+"/bin:bin:/usr/bin")
	check(t, e, dir, want(".", "unittest passed 1/0/0"))
	_, newErr := os.Stat(dir + "/new")
	_, ranErr := os.Stat(outside + "/ran")
	if kept := string(must(os.ReadFile(dir + "/keep"))); kept != "kept" || newErr == nil || ranErr == nil {
		t.Errorf("keep holds %q; new: %v; the workspace's python3: %v", kept, newErr, ranErr)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	e := newEngine(t)
	dir := write(t, files{"test_elf.py": "\x7fELF\x02\x01\x01\x00", "sample": "\x7fELF\x00", "run.sh": "true", "wide.py": "\xff\xfex\x00",
		"v/package.json": `{"devDependencies": {"vitest": "1"}}`, "v/a.test.js": "", "x_test.go": strings.Repeat(" ", 2<<20), "c.rs": ""})
	for path, message := range map[string]string{
		"test_elf.py": "never run as a test", "sample": "never run as a test", "run.sh": "no test that", "wide.py": "UTF-16",
		"v": "use vitest", "absent": "no such file", "../x": "invalid argument", "x_test.go": "larger than the 1 MiB",
	} {
		if _, err := try(t, e, dir, path, sandbox.Limits{Scratch: 1 << 20}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want %q", path, err, message)
		}
	}
	e.Environ = []string{"PATH=" + t.TempDir()}
	if _, err := try(t, e, dir, "c.rs", sandbox.Limits{}); err == nil || !strings.Contains(err.Error(), "not on PATH") {
		t.Errorf("with no toolchain: %v", err)
	}
}
