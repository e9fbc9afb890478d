package genome

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// tree writes files, given as names and contents in turn, to a new folder.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		write(t, filepath.Join(dir, file[0]), file[1])
	}
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir string) Genome {
	t.Helper()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	return new(Reader).Read(t.Context(), root, dir, Options{ExcludeDirs: []string{"node_modules"}, Open: os.OpenRoot,
		Restricts: func(branch string) bool { return branch == "main" }, Patience: time.Minute})
}

func TestKnowsEachKindOfProject(t *testing.T) {
	for want, files := range map[string][]string{
		"[] []": {"notes.txt", "", "node_modules/a/a.js", "", "env/pyvenv.cfg", "", "env/a.py", ""},
		"[Python] [FastAPI] python3 -m pytest": {"pyproject.toml",
			"description = \"Flask is not used\"\ndependencies = [\"FastAPI[all]>=1\", 'django-environ', \"pytest\"] # \"flask\""},
		"[Python] [Django] python3 manage.py test":                                 {"manage.py", "  from django.core import management", "shop/tests.py", ""},
		"[Python] [Flask] python3 -m unittest discover -s tests":                   {"requirements.txt", "\xff\xfeF\x00l\x00a\x00s\x00k\x00", "tests/test_a.py", ""},
		"[TypeScript] [Next.js React] npx vitest run":                              {"a.tsx", "", "package.json", `{"dependencies": {"next": "", "react": ""}, "devDependencies": {"vitest": ""}}`},
		"[JavaScript] [Express] node --test":                                       {"test/a.js", "require('node:test')", "package.json", "\ufeff" + `{"name": "react", "dependencies": {"express": ""}}`},
		"[Go JavaScript] [] go test ./...; cd 'my web' && npx jest":                {"go.mod", "", "a.go", "", "my web/package.json", `{"devDependencies": {"jest": ""}}`},
		"[Rust] [] cargo test --workspace":                                         {"Cargo.toml", "[workspace]", "a/Cargo.toml", ""},
		"[Java] [Spring Boot] ./mvnw test":                                         {"pom.xml", "<groupId>org.springframework.boot</groupId>", "mvnw", "", "a/pom.xml", ""},
		"[Java] [] gradle test":                                                    {"build.gradle.kts", ""},
		"[C] [] make test":                                                         {"a.c", "", "a.h", "", "Makefile", "all:\ntest: all\n"},
		"[C++] [] cmake -B build && cmake --build build && ctest --test-dir build": {"src/a.cc", "", "src/a.h", "", "CMakeLists.txt", "enable_testing()"},
	} {
		g := read(t, tree(t, files...))
		var commands []string
		for _, r := range g.TestRunners {
			commands = append(commands, r.Command)
		}
		if got := strings.TrimSpace(fmt.Sprintln(g.Languages, g.Frameworks, strings.Join(commands, "; "))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCommandFollowsTheFile(t *testing.T) {
	g := read(t, tree(t, "go.mod", "", "api/pytest.ini", "", "api/tests/test_a.py", ""))
	for file, want := range map[string]string{
		"": "go test ./...", "a_test.go": "go test .", "x/y/a_test.go": "go test ./x/y", "a.rs": "",
		"api/app.py":         "cd api && python3 -m pytest",
		"api/test_$(id)'.py": `cd api && python3 -m pytest 'test_$(id)'\''.py'`,
		"api/-x/test_a.py":   "cd api && python3 -m pytest ./-x/test_a.py",
	} {
		if r, _, _ := g.TestsOf(file); r.Command != want {
			t.Errorf("%q: got %q, want %q", file, r.Command, want)
		}
	}
}

func TestLooksAtABoundedPart(t *testing.T) {
	files := []string{"go.mod", "", "src/a.rs", ""}
	for i := range 500 {
		files = append(files, fmt.Sprintf("d%d/a.txt", i), "")
	}
	dir := tree(t, files...)
	if g := read(t, dir); !g.Sampled || fmt.Sprint(g.Languages) != "[Go Rust]" {
		t.Errorf("got %+v", g)
	}
	if s := newSurvey(os.DirFS(dir), Options{}); len(s.files) > mostFolders+1 {
		t.Errorf("%d files were seen", len(s.files))
	}
}

func TestRiskGivesItsReasons(t *testing.T) {
	got := read(t, tree(t, "package.json", `{"dependencies": {"express": ""}}`, ".env", "", "in/a.EXE", "")).Risk
	for _, want := range []string{"no repository", "no tests", "Express", "package.json has no lock file", ".env may hold", "in/a.EXE is a program"} {
		if got.Level != "high" || !strings.Contains(fmt.Sprint(got.Reasons), want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	if got := read(t, t.TempDir()).Risk; got.Level != "low" {
		t.Errorf("an empty folder has %+v", got)
	}
}

func TestReadsARepositoryAndRunsNothingOfIt(t *testing.T) {
	dir := tree(t, "sub/a.go", "1", ".gitattributes", "* filter=trap")
	setUp := exec.Command("sh", "-ec", `git init -qb main; git add .; git -c user.name=t -c user.email=t@example.com commit -qm 1
		for key in core.fsmonitor filter.trap.clean; do git config $key "touch $PWD/.git/ran; cat"; done; touch sub/a.go`)
	setUp.Dir, setUp.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if out, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, step := range []struct {
		file string
		want State
	}{{".git/unused", Clean}, {"sub/a.go", Dirty}, {".git/index", Unknown}} {
		write(t, filepath.Join(dir, step.file), "2")
		if got := read(t, dir+"/sub").Git; !got.Repository || got.Branch != "main" || !got.Restricted || got.State != step.want {
			t.Errorf("after writing %s: got %+v", step.file, got)
		}
	}
	if _, err := os.Stat(dir + "/.git/ran"); err == nil {
		t.Error("a program of the repository ran")
	}
}

func TestASlowComparisonIsUnknownUntilItIsOver(t *testing.T) {
	var w dirtyWatch
	finish := make(chan State)
	slow := func(context.Context) State { return <-finish }
	over := w.start(slow)
	if state, _ := w.latest(t.Context(), w.start(slow), 0); state != Unknown {
		t.Errorf("at first it is %s", state)
	}
	finish <- Dirty
	<-over
	if state, at := w.latest(t.Context(), w.start(slow), 0); state != Dirty || at.IsZero() {
		t.Errorf("then it is %s at %v", state, at)
	}
	close(finish)
}
