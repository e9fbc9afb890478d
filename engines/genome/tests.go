package genome

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/project"
)

// TestRunner is a way to run some of a project's tests.
type TestRunner struct {
	Name      string `json:"name"`
	Root      string `json:"root" help:"The folder whose tests it runs."`
	Command   string `json:"command" help:"For a shell at the project's top."`
	Sandboxed bool   `json:"sandboxed" help:"mcp_execute_sandbox_test can run it, with root as test_path."`

	languages []string
}

// TestsOf returns the runner that covers a file, or for "" the project's first. For a test
// file, Command runs only that, and only is true.
func (g Genome) TestsOf(file string) (runner TestRunner, only, ok bool) {
	language, depth := LanguageOf(file), -1
	for _, r := range g.TestRunners {
		above := slices.Contains(project.Upward(path.Dir(file)), r.Root)
		if d := len(project.Upward(r.Root)); above && d > depth && (language == "" || slices.Contains(r.languages, language)) {
			runner, depth, ok = r, d, true
		}
	}
	if !ok && language == "" && len(g.TestRunners) > 0 {
		return g.TestRunners[0], false, true
	}
	if only = ok && language != "" && language != "Rust" && project.TestLanguage(file) != ""; only {
		runner.Command = inFolder(runner.Root, commandOf(project.Runner(runner.Name), strings.TrimPrefix(file, runner.Root+"/")))
	}
	return runner, only, ok
}

func (s *survey) testRunners() (runners []TestRunner) {
	const most = 6
	type place struct {
		language project.Language
		root     string
	}
	done := map[place]bool{}
	for _, file := range slices.Concat(s.files, s.standIns()) {
		language := project.TestLanguage(file)
		if language == "" || len(runners) == most {
			continue
		}
		at := place{language, project.RootOf(path.Dir(file), language, func(name string) bool { return s.seen[name] })}
		if language == project.Rust && done[place{language, "."}] && strings.Contains(s.text("Cargo.toml"), "[workspace") || done[at] {
			continue
		}
		done[at] = true
		runners = append(runners, s.runnerOf(language, at.root, file))
	}
	for _, name := range s.manifests {
		if r, ok := s.buildTool(name); ok && !slices.ContainsFunc(runners, func(other TestRunner) bool { return other.Name == r.Name }) {
			runners = append(runners, r)
		}
	}
	slices.SortStableFunc(runners, func(a, b TestRunner) int { return len(project.Upward(a.Root)) - len(project.Upward(b.Root)) })
	return runners
}

// standIns are test files for the projects that say how they are tested, since their own
// may lie deeper than the survey went.
func (s *survey) standIns() (files []string) {
	for _, name := range s.manifests {
		dir, names := path.Dir(name), s.dependencies(name)
		switch base := path.Base(name); {
		case base == "go.mod":
			files = append(files, path.Join(dir, "any_test.go"))
		case slices.ContainsFunc([]string{"npm:jest", "npm:vitest", "npm:mocha"}, func(r string) bool { return slices.Contains(names, r) }),
			base == "package.json" && strings.Contains(s.text(name), "node --test"):
			files = append(files, path.Join(dir, "any.test.js"))
		case slices.Contains(names, "python:pytest"), strings.Contains(s.text(name), "[tool.pytest"), s.seen[path.Join(dir, "pytest.ini")]:
			files = append(files, path.Join(dir, "test_any.py"))
		}
	}
	return files
}

func (s *survey) runnerOf(language project.Language, root, file string) TestRunner {
	runner := project.RunnerOf(s.fsys, project.Suite{Language: language, Root: root, Files: []string{file}})
	asksForPytest := func(name string) bool {
		return path.Dir(name) == root && slices.Contains(s.dependencies(name), "python:pytest")
	}
	if runner == project.Unittest && slices.ContainsFunc(s.manifests, asksForPytest) {
		runner = project.Pytest
	}
	command := commandOf(runner, "")
	switch dir := path.Dir(file); {
	case runner == project.Unittest && s.seen[path.Join(root, "manage.py")]:
		command = "python3 manage.py test"
	case runner == project.Unittest && dir != root && !s.seen[path.Join(dir, "__init__.py")]: // discovery enters only packages
		command += " -s " + quote(strings.TrimPrefix(dir, root+"/"))
	case runner == project.Cargo && strings.Contains(s.text(path.Join(root, "Cargo.toml")), "[workspace"):
		command += " --workspace"
	}
	return TestRunner{Name: string(runner), Root: root, Command: inFolder(root, command), Sandboxed: runner != project.Vitest && runner != project.Mocha,
		languages: map[project.Language][]string{
			project.Python: {"Python"}, project.Go: {"Go"}, project.Rust: {"Rust"}, project.JavaScript: {"JavaScript", "TypeScript"}}[language]}
}

// commandOf runs one file's tests, or for "" all.
func commandOf(runner project.Runner, file string) string {
	switch {
	case runner == project.GoTest && file != "":
		return "go test " + quote(strings.TrimSuffix("./"+path.Dir(file), "/."))
	case runner == project.GoTest:
		return "go test ./..."
	case runner == project.Unittest && file == "":
		return "python3 -m unittest discover"
	}
	command := cmp.Or(map[project.Runner]string{
		project.Pytest: "python3 -m pytest", project.Unittest: "python3 -m unittest",
		project.Jest: "npx jest", project.Vitest: "npx vitest run", project.Mocha: "npx mocha",
	}[runner], string(runner))
	if file == "" {
		return command
	}
	return command + " " + quote(file)
}

// buildTool knows the runners of Java, C and C++.
func (s *survey) buildTool(manifest string) (r TestRunner, ok bool) {
	r = TestRunner{Root: path.Dir(manifest), languages: []string{"Java"}}
	wrapped := func(wrapper, program string) string {
		if s.seen[path.Join(r.Root, wrapper)] {
			return "./" + wrapper + " test"
		}
		return program + " test"
	}
	switch base := path.Base(manifest); {
	case base == "pom.xml":
		r.Name, r.Command = "maven", wrapped("mvnw", "mvn")
	case strings.HasPrefix(base, "build.gradle"):
		r.Name, r.Command = "gradle", wrapped("gradlew", "gradle")
	case base == "CMakeLists.txt" && (strings.Contains(s.text(manifest), "enable_testing") || strings.Contains(s.text(manifest), "CTest")):
		r.Name, r.Command, r.languages = "ctest", "cmake -B build && cmake --build build && ctest --test-dir build", []string{"C", "C++"}
	case base == "Makefile" && strings.Contains("\n"+s.text(manifest), "\ntest:"):
		r.Name, r.Command, r.languages = "make", "make test", []string{"C", "C++"}
	}
	r.Command = inFolder(r.Root, r.Command)
	return r, r.Name != ""
}

func inFolder(dir, command string) string {
	if dir == "." {
		return command
	}
	return "cd " + quote(dir) + " && " + command
}

// quote keeps a path that the project chose from being a command or an option.
func quote(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./") == "" {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
