package project

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Runner is a program that runs tests, named by the command that a person would type.
type Runner string

// The runners.
const (
	Pytest   Runner = "pytest"
	Unittest Runner = "unittest"
	GoTest   Runner = "go test"
	Jest     Runner = "jest"
	NodeTest Runner = "node --test"
	Vitest   Runner = "vitest"
	Mocha    Runner = "mocha"
	Cargo    Runner = "cargo test"
)

var (
	// pytestStyle is what unittest would pass over in silence.
	pytestStyle = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:(?:import|from) pytest\b|(?:async )?def test|class Test\w*(?:\((?:object)?\))?:)`)
	})
	jestStyle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*(?:describe|it|test)[.(]`) })
)

// RunnerOf goes by a suite's manifests, and by how its files are written.
func RunnerOf(fsys fs.FS, s Suite) Runner {
	switch s.Language {
	case Python:
		return pythonRunner(fsys, s)
	case JavaScript:
		return javaScriptRunner(fsys, s)
	case Go:
		return GoTest
	}
	return Cargo
}

func pythonRunner(fsys fs.FS, s Suite) Runner {
	configured := func(name string) bool {
		text := Head(fsys, path.Join(s.Root, name))
		return strings.Contains(text, "[tool.pytest") || strings.Contains(text, "[tool:pytest]") || strings.Contains(text, "[pytest]")
	}
	needsPytest := func(file string) bool {
		return hasAny(fsys, path.Dir(file), "conftest.py") || pytestStyle().MatchString(Head(fsys, file))
	}
	if hasAny(fsys, s.Root, "pytest.ini", "conftest.py") || slices.ContainsFunc(manifests[Python], configured) || slices.ContainsFunc(s.Files, needsPytest) {
		return Pytest
	}
	return Unittest
}

func javaScriptRunner(fsys fs.FS, s Suite) Runner {
	anyFile := func(has func(string) bool) bool {
		return slices.ContainsFunc(s.Files, func(file string) bool { return has(Head(fsys, file)) })
	}
	if anyFile(func(text string) bool { return strings.Contains(text, "node:test") }) {
		return NodeTest
	}
	// A package of a monorepo may leave its runner to the top.
	for _, dir := range Upward(s.Root) {
		manifest := Head(fsys, path.Join(dir, "package.json"))
		if configs, _ := fs.Glob(fsys, path.Join(dir, "jest.config.*")); len(configs) > 0 {
			return Jest
		}
		for _, runner := range []Runner{Jest, Vitest, Mocha, NodeTest} {
			if strings.Contains(manifest, `"`+string(runner)+`"`) || strings.Contains(manifest, `"`+string(runner)+" ") {
				return runner
			}
		}
	}
	if anyFile(jestStyle().MatchString) {
		return Jest
	}
	return NodeTest
}
