package project

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestSuites(t *testing.T) {
	type files = map[string]string
	for _, c := range []struct {
		files files
		want  []string
	}{
		{files{"README.md": ""}, nil},
		{files{"tests/test_a.py": "import unittest\nclass TestA(unittest.TestCase):\n    def test_a(self): pass"}, []string{"unittest in ."}},
		{files{"a_test.py": "\ufeffdef test_a(): pass"}, []string{"pytest in ."}},
		{files{"test_a.py": "class TestA:\r\n    pass"}, []string{"pytest in ."}},
		{files{"api/setup.cfg": "[tool:pytest]", "api/t/test_a.py": ""}, []string{"pytest in api"}},
		{files{"package.json": `{"scripts": {"test": "jest --ci"}}`, "p/package.json": "{}", "p/a.spec.ts": ""}, []string{"jest in p"}},
		{files{"package.json": `{"jest": {}}`, "a.test.mjs": `import test from "node:test"`}, []string{"node --test in ."}},
		{files{"package.json": `{"devDependencies": {"mocha": "1"}}`, "test/a.js": "describe('a')"}, []string{"mocha in ."}},
		{files{"Cargo.toml": "[workspace]", "m/Cargo.toml": "", "m/tests/a.rs": ""}, []string{"cargo test in ."}},
		{files{"scripts/test_a.py": "", "scripts/test_b.py": "", "svc/go.mod": "", "svc/a_test.go": ""}, []string{"go test in svc", "unittest in ."}},
		{files{"node_modules/a/a.test.js": "", "env/pyvenv.cfg": "", "env/test_a.py": "", "testdata/a_test.go": "", ".tox/test_a.py": ""}, nil},
	} {
		fsys := fstest.MapFS{}
		for name, text := range c.files {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		var got []string
		for _, s := range Suites(fsys, ".") {
			got = append(got, fmt.Sprint(s.Runner, " in ", s.Root))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%q:\n%s", c.files, diff)
		}
	}
}
