package report

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The other runners are run for real by the engine's tests, and jest by the trial of the images.
func TestJest(t *testing.T) {
	got := Jest(Output{Tree: "/w", Root: "web", File: []byte(`{"testResults": [
		{"name": "/w/web/a.test.js", "status": "failed", "assertionResults": [
			{"fullName": "ok", "status": "passed"}, {"fullName": "later", "status": "pending"},
			{"fullName": "bad", "status": "failed", "failureMessages": [
				"Error: \u001b[2mwrong\u001b[22m\n    at f (/w/web/node_modules/x/i.js:9:1)\n    at Object.toBe (/w/web/a.test.js:4:16)"]}]},
		{"name": "/w/web/d.test.js", "status": "failed", "assertionResults": [],
			"message": "  ● Test suite failed to run\n\n    Cannot find module 'x' from 'd.test.js'\n\n      at Object.require (d.test.js:2:1)\n"},
		{"name": "/w/web/e.test.js", "status": "failed", "assertionResults": [],
			"message": "  ● Test suite failed to run\n\n    Advice.\n\n    Details:\n\n    SyntaxError: /w/web/e.js: Unexpected token (7:4)\n"}]}`)})
	missing := "Cannot find module 'x' from 'd.test.js'"
	want := Report{Passed: 1, Skipped: 1, Failures: []Failure{
		{Test: "bad", Path: "web/a.test.js", Line: 4, Message: "Error: wrong"},
		{Test: "web/d.test.js", Path: "web/d.test.js", Line: 2, Message: missing, Missing: missing, Unloaded: true},
		{Test: "web/e.test.js", Path: "web/e.js", Line: 7, Message: "SyntaxError: /w/web/e.js: Unexpected token (7:4)", Unloaded: true},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzReaders holds that no output of a test can crash the server that reads it.
func FuzzReaders(f *testing.F) {
	f.Add("not ok 1 - a\n  ---\n  error: 'x'\n  code: 1\n  ...\n")
	f.Add("test a ... FAILED\n---- a stdout ----\npanicked at a.rs:1:1:\nx")
	f.Add(`{"Action":"run","Package":"p","Test":"A/b"}`)
	f.Add("======================================================================\nFAIL: a (b)\n" +
		"----------------------------------------------------------------------\nRan 1 test in 0s\n\nFAILED (skipped=9)")
	f.Fuzz(func(t *testing.T, text string) {
		o := Output{Stdout: text, Stderr: text, File: []byte(text), Tree: "/w", Root: "."}
		for _, r := range []Report{Pytest(o), Unittest(o), GoTest(o, "m"), Jest(o), NodeTest(o, []string{"./a.js"}), Cargo(o, ".")} {
			if r.Passed < 0 {
				t.Errorf("got %+v", r)
			}
		}
	})
}
