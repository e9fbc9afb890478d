package report

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

var (
	goLogPlace   = pattern(`(?m)^ +([^\s:]+\.go):(\d+): `)
	goStackPlace = pattern(`(?m)^\t(/.+\.go):(\d+)`)
	goBuildPlace = pattern(`(?m)^(?:vet: )?([^\s:]+\.go):(\d+):\d+: .*`)
	goFraming    = pattern(`^\s*(?:=== [A-Z]+ |--- [A-Z]+: )`)
)

// goTest is a test or, with no name, what a package printed outside any.
type goTest struct {
	pkg, name string
	action    string // the last of run, pass, fail and skip
	output    strings.Builder
	message   strings.Builder

	hasChildren, childFailed bool
}

// GoTest reads the events of `go test -json`. Module is the path of the module at the root.
func GoTest(o Output, module string) (r Report) {
	tests, build := goEvents(o.Stdout)
	var text strings.Builder
	text.WriteString(build)
	for _, m := range goBuildPlace().FindAllStringSubmatch(build+o.Stderr, -1) {
		f := Failure{Test: "build", Message: clip(m[0]), Unloaded: true, Missing: Missing(m[0])}
		o.locate(&f, o.Root, [][]string{m})
		r.Failures = append(r.Failures, f)
	}
	for _, t := range tests {
		// A test that never ended was running when its process died.
		failed := t.action == "fail" || t.action == "run"
		if failed || t.name == "" {
			text.WriteString(t.output.String())
		}
		switch {
		case failed && !t.childFailed && (t.name != "" || !strings.Contains(t.output.String(), " failed]")):
			r.Failures = append(r.Failures, o.goFailure(t, module))
		case t.name == "" || t.hasChildren:
		case t.action == "pass":
			r.Passed++
		case t.action == "skip":
			r.Skipped++
		}
	}
	r.Text = new(text.String())
	return r
}

// goEvents returns the tests, each package after its own, and what the build printed.
func goEvents(stream string) (tests []*goTest, build string) {
	byName := map[[2]string]*goTest{}
	var other strings.Builder
	for line := range strings.Lines(stream) {
		var e struct{ Action, Package, Test, Output string }
		if json.Unmarshal([]byte(line), &e) != nil {
			e.Output = line
		}
		if e.Package == "" {
			other.WriteString(e.Output)
			continue
		}
		t := byName[[2]string{e.Package, e.Test}]
		if t == nil {
			t = &goTest{pkg: e.Package, name: e.Test}
			byName[[2]string{e.Package, e.Test}], tests = t, append(tests, t)
		}
		if slices.Contains([]string{"run", "pass", "fail", "skip"}, e.Action) {
			t.action = e.Action
		}
		if !strings.HasPrefix(e.Output, "=== ") {
			t.output.WriteString(e.Output)
		}
		if !goFraming().MatchString(e.Output) {
			t.message.WriteString(e.Output)
		}
	}
	for _, t := range tests {
		for name := t.name; name != ""; {
			name = name[:max(strings.LastIndex(name, "/"), 0)]
			if parent := byName[[2]string{t.pkg, name}]; parent != nil {
				parent.hasChildren = true
				parent.childFailed = parent.childFailed || t.action == "fail" || t.action == "run"
			}
		}
	}
	slices.SortStableFunc(tests, func(a, b *goTest) int {
		return cmp.Or(strings.Compare(a.pkg, b.pkg), min(len(b.name), 1)-min(len(a.name), 1))
	})
	return tests, other.String()
}

func (o Output) goFailure(t *goTest, module string) Failure {
	text := t.message.String()
	summary, _, _ := strings.Cut(text, "\ngoroutine ")
	f := Failure{Test: cmp.Or(t.name, t.pkg), Message: cmp.Or(clip(summary), "it failed, or did not finish, without a message")}
	dir := path.Join(o.Root, strings.TrimPrefix(t.pkg, module))
	if outside, ok := strings.CutPrefix(t.pkg, "_"+o.Tree); ok { // a package in no module
		dir = outside
	}
	o.locate(&f, dir, goLogPlace().FindAllStringSubmatch(text, -1))
	frames := goStackPlace().FindAllStringSubmatch(text, -1)
	slices.Reverse(frames)
	o.locate(&f, dir, frames)
	return f
}
