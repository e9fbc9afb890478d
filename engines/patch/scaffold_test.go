package patch_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"glovebox/engines/patch"
)

func TestScaffoldsAreValidAndFitTheWeakness(t *testing.T) {
	fsys := fstest.MapFS{"db/db.go": {Data: []byte("package store\n")}, "web/package.json": {Data: []byte(`{"devDependencies": {"jest": "29"}}`)}}
	for name, want := range map[string]string{"tests/test_a.py": "unittest", "db/sql-quote_test.go": "package store", "a.test.js": `require("node:test")`,
		"a.test.ts": "import test", "web/a.test.js": "expect(", "tests/a.rs": "#[test]"} {
		text, err := patch.Scaffold(fsys, name, "SQL injection")
		if err != nil || !patch.IsTestFile(name) || !strings.Contains(text, want) || !strings.Contains(text, "OR '1'") {
			t.Errorf("%s: %v\n%s", name, err, text)
		}
		if g := ask(t, reviewer(nil), "syntax", name, nil, text); !g.Passed {
			t.Errorf("%s: %+v", name, g)
		}
	}
}
