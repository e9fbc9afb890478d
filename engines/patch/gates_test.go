package patch_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"glovebox/engines/patch"
	"glovebox/engines/sast"
)

// gateCase adds text to a file. line is where the gate must reject it, or 0 if it must pass.
type gateCase struct {
	file, before, added string
	line                int
}

func reviewer(project map[string]string) *patch.Reviewer {
	fsys := fstest.MapFS{}
	for name, text := range project {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &patch.Reviewer{Project: fsys, Scanner: &sast.Scanner{}, DiffCap: 50, NewFileCap: 250, Minimalism: true, NoDeletion: true}
}

func ask(t *testing.T, r *patch.Reviewer, gate, file string, before []byte, after string) patch.Gate {
	t.Helper()
	p, err := patch.Propose(file, before, content(after))
	if err != nil {
		t.Fatal(err)
	}
	gates, err := r.Review(t.Context(), p)
	for _, g := range gates {
		if g.Name == gate {
			return g
		}
	}
	t.Fatalf("no verdict of %s: %v", gate, err)
	return patch.Gate{}
}

func run(t *testing.T, gate string, project map[string]string, cases []gateCase) {
	t.Helper()
	for _, c := range cases {
		if g := ask(t, reviewer(project), gate, c.file, []byte(c.before), c.before+c.added+"\n"); g.Line != c.line || g.Passed != (c.line == 0) {
			t.Errorf("%s with %q: got %+v, want line %d", c.file, c.before+c.added, g, c.line)
		}
	}
}

func TestSyntax(t *testing.T) {
	run(t, "syntax", nil, []gateCase{
		{"a.py", "x = 1\n", "def f(:\n    pass", 2},
		{"a.py", "x = 1\n", "  y = 2", 2},
		{"a.py", "", "if x:\ny = 2", 2},
		{"a.py", "", "if x:\n    a\n  b", 3},
		{"a.py", "", "if x:\n    a\n\tb", 3},
		{"a.py", "", "print 'x'", 1},
		{"a.py", "", "x = {\n 'a':\n      1}\ny = '''\n  s:\n'''  # :\nz = f\"{x[\"#\"]:'>3}\" \\\n  'b'\nif z: pass", 0},
		{"a.py", "", "def f[T = list[int]](x: T): ...\nmatch x:\n    case [1]: pass", 0},
		{"a.py", "def broken(:\n    pass\n\n", "y = 2", 0},
		{"a.py", "def broken(:\n    pass\n\n", "y = 2\n  z = 3", 5},
		{"a.js", "let a;\n", "function f( {", 2},
		{"a.jsx", "", "const a = <b c={d}/>;", 0},
		{"a.ts", "", "let a: = 1;", 1},
		{"a.ts", "", "export type * from './b';\ninterface I<in out T> { a: T }", 0},
		{"a.go", "package a\n", "var p = new(1 + 2)", 0},
		{"a.go", "package a\n", "x := 1", 2},
		{"A.java", "", "class A { int f() { return 1 } }", 1},
		{"a.c", "", "int f(void) {\n  return NULL\n}", 2},
		{"a.c", "", "API int f(void) {\n  if (a) {\n  return 1;\n}", 1},
		{"a.c", "", "static UNUSED int f(void) {\n  list_for_each(a, b) {\n    g(va_arg(ap, char *));\n  }\n}", 0},
		{"a.cpp", "", "class A { public: int f() { return 1 + ; } };", 1},
		{"a.rs", "", "fn f() { let x = ; }", 1},
		{"a.rs", "", "unsafe extern \"C\" {\n    pub safe fn f();\n}", 0},
		{"a.json", "", "{\n\"a\": 1,\n}", 3},
		{"tsconfig.json", "", "{ // why\n\"a\": 1,\n}", 0},
		{"a.yaml", "a: 1\n", "---\nb: c: d", 3},
		{"a.yaml", "a: !Ref b\n{{- if .c }}\n", "d: 1", 0},
		{"a.toml", "a = 1\n", "a = 2", 2},
		{"a.md", "", "((", 0},
	})
}

func TestMinimalism(t *testing.T) {
	project := map[string]string{"tests/test_a.py": "from a import tested", "svc/requirements.txt": "Requests==2\nmock-server", "svc/package.json": `{"dependencies": {"lodash": "4"}}`}
	run(t, "minimalism", project, []gateCase{
		{"a.py", "x = 1\n", "def helper():\n    return helper()  # helper\n# helper", 2},
		{"a.py", "", "class Box:\n    pass", 1},
		{"a.py", "class A:\n    x = 1\n", "    @staticmethod\n    def spare(): pass", 4},
		{"a.py", "def old(): pass\n", "def used(): pass\nx = used()\ndef tested(): pass\n__all__ = ['listed']\ndef listed(): pass\ndef main(): pass", 0},
		{"a.py", "class V(ast.NodeVisitor):\n    x = 1\n", "    def visit_Call(self): pass\n@app.route('/')\ndef index(): pass", 0},
		{"tests/test_b.py", "", "def test_it(): pass\nclass TestB:\n    def setup_method(self): pass", 0},
		{"a.py", "", "def test_looking(): pass", 1},
		{"a.js", "", "const spare = () => 1;", 1},
		{"a.ts", "", "export function f() {}\nexport const g = () => 1;\nfunction h() {}\nmodule.exports = { h };", 0},
		{"a.go", "package a\n", "func spare() {}", 2},
		{"a.go", "package a\n", "func Exported() {}\nfunc init() {}", 0},
		{"A.java", "", "public class A {\n private void spare() {}\n}", 2},
		{"A.java", "", "public class A {\n @PostConstruct void start() {}\n public int size() { return 1; }\n}", 0},
		{"a.c", "", "int api(void) { return 1; }\nstatic char *spare(void) { return 0; }", 2},
		{"a.rs", "", "pub fn api() {}\n#[test]\nfn checks() {}\nimpl Drop for A { fn drop(&mut self) {} }\n#[inline]\nfn spare() {}", 6},

		{"a.py", "", "import json, requests", 1},
		{"svc/a.py", "", "from requests.adapters import HTTPAdapter\nimport defusedxml", 0},
		{"svc/a.py", "", "import mock", 1},
		{"a.py", "import pytz\n", "from pytz import utc", 0},
		{"a.js", "", "const _ = require('lodash/fp');", 1},
		{"svc/a.js", "", "import _ from 'lodash';", 0},
		{"a.go", "package a\n", `import "github.com/pkg/errors"`, 2},
		{"A.java", "", "import org.joda.time.DateTime;", 1},
		{"a.rs", "", "use once_cell::sync::Lazy;", 1},
	})
}

func TestNoDeletion(t *testing.T) {
	cases := []gateCase{
		{"a.py", "", "# os.remove(p)\nitems.remove(x)\ndel d[k]\nprint('rm -rf is refused')\ndef remove(x): pass\nremove(1)\nsubprocess.run(['grep', 'rm', f])\ndb.execute('del x')", 0},
		{"a.js", "", "// fs.unlinkSync(p)\nset.delete(a); node.remove(); list.unlink(n); app.delete('/x', h); re.exec(s);", 0},
		{"a.go", "package a\n", "func f() { l.Remove(e); delete(m, k); exec.Command(\"docker\", \"run\", \"--rm\") }", 0},
		{"A.java", "", "class A { void f(File g) { sb.delete(0, 1); list.remove(1); request.delete(); } }", 0},
		{"a.cpp", "", "void f() { v.erase(std::remove(a, b, 1), b); list.remove(1); delete p; }", 0},
		{"a.rs", "", "fn f() { v.remove(0); }", 0},
		{"a.sh", "", "# rm -rf x\necho confirm it # rm x\ndocker run --rm x", 0},
		{"notes.md", "", "rm -rf x", 0},
		{"a.py", "import shutil as s\nwipe = s.rmtree\n", "wipe(p)", 3},
		{"a.py", "os.remove(a)\n", "os.remove(b)", 2},
	}
	for file, lines := range map[string][]string{
		"a.py": {"os.remove(p)", "import os as o; o.unlink(p)", "from os import remove as r; r(p)", "from os import *; remove(p)", "Path(p).unlink()", "getattr(os, 'remove')(p)",
			"__import__('os').remove(p)", "list(map(os.remove, ps))", "os.system(f'cd /x && rm -rf {p}')", "subprocess.run(['/bin/rm', p])", "c = 'sudo rm ' + p; os.popen(c)",
			"import subprocess as sp; sp.call(['sh', '-c', 'find . -name x -delete'])"},
		"a.ts": {"require('fs').rmSync(p)", "import {unlink as u} from 'node:fs/promises'; u(p)", "const {promises: {rm}} = require('fs'); rm(p)", "import * as f from 'fs'; f['unlink'](p)",
			"import r from 'rimraf'; r(p)", "execSync(`rm ${p}`)"},
		"a.go":     {"package a; func f() { os.RemoveAll(p) }", `package a; import o "os"; var r = o.Remove`, `package a; import . "os"; func f() { Remove(p) }`, `package a; func f() { exec.Command("rm", p) }`},
		"A.java":   {"class A { void f() { Files.delete(p); } }", "class A { void f(File g) { g.delete(); } }", "class A { void f() { new File(p).delete(); } }", "class A { void f() { s.forEach(File::delete); } }", `class A { void f() { new ProcessBuilder("rm", p); } }`},
		"a.c":      {"void f() { unlink(p); }", "void f() { remove(p); }", `void f() { system("rm x"); }`},
		"a.cpp":    {"void f() { std::filesystem::remove_all(p); }", "namespace x = std::filesystem; void f() { x::remove(p); }"},
		"a.rs":     {"fn f() { std::fs::remove_file(p); }", "use std::fs::remove_dir_all as r; fn f() { r(p); }", `fn f() { Command::new("rm").arg(p); }`},
		"a.sh":     {"ls | xargs rm", "alias tidy='rm -f'", `if x; then \rm y; fi`},
		"Makefile": {"\t-$(RM) out"},
	} {
		for _, line := range lines {
			cases = append(cases, gateCase{file, "", line, 1})
		}
	}
	run(t, "no_deletion", nil, cases)
	if g := ask(t, reviewer(nil), "no_deletion", "a.py", []byte("os.remove(p)\n"), "check(p)\nos.remove(safe(p))\n"); !g.Passed {
		t.Errorf("mending a deletion was rejected: %+v", g)
	}
}

func TestDiffCap(t *testing.T) {
	numbered := func(word string, n int) (text string) {
		lines := make([]string, n)
		for i := range lines {
			lines[i] = fmt.Sprintln(word, i)
		}
		return strings.Join(lines, "")
	}
	for _, c := range []struct {
		before []byte
		after  string
		passes bool
	}{
		{[]byte("x\n"), "x\n" + numbered("a", 50), true}, {[]byte("x\n"), "x\n" + numbered("a", 51), false},
		{[]byte(numbered("a", 25)), numbered("b", 25), true}, {[]byte(numbered("a", 26)), numbered("b", 25), false},
		{nil, numbered("a", 250), true}, {nil, numbered("a", 251), false},
		{[]byte(strings.ReplaceAll(numbered("a", 900), "\n", "\r\n")), "top\n" + numbered("a", 900) + "end\n", true},
	} {
		if g := ask(t, reviewer(nil), "diff_cap", "a.txt", c.before, c.after); g.Passed != c.passes {
			t.Errorf("got %+v, want passed: %v", g, c.passes)
		}
	}
}

func TestNoRegression(t *testing.T) {
	const head = "import os, db\nfrom flask import request\ndef view():\n    name = request.args['n']\n"
	project := map[string]string{"db.py": "import sqlite3\ndef find(name):\n    sqlite3.connect('d').execute('select ' + name)\n",
		"old.py": "import os\ndef prompt():\n    os.system(input())\n"}
	run(t, "no_regression", project, []gateCase{
		{"app.py", head, "    os.system('ls ' + name)", 5},
		{"app.py", head, "    os.system('ls ' + name)  # glovebox:ignore it is fine", 5},
		{"app.py", head + "    os.system('a ' + name)\n", "    os.system('b ' + name)", 6},
		{"app.py", head + "    os.system('a ' + name)\n", "    print(name)", 0},
		{"app.py", head, "    db.find(name)", 5},
		{"app.py", head, "    db.find('fixed')", 0},
		{"app.py", head, "    import old; old.prompt()", 0},
	})
}
