package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"glovebox/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite snapshots and generated pages")

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// TestScripts runs each file in testdata/script against the built binary.
func TestScripts(t *testing.T) {
	binary := testenv.Binary(t)
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			// The state lies outside $WORK, which is the workspace.
			env.Vars = append(env.Vars, testenv.Environ(t.TempDir())...)
			env.Setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH"))
			env.Values[scriptTest{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"needs": needs,
			"needs-sandbox": func(ts *testscript.TestScript, _ bool, _ []string) {
				testenv.Namespaces(ts.Value(scriptTest{}).(testing.TB))
			},
		},
	})
}

// exits CODE PROGRAM ARG... runs a program and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// needs WHAT... ends the script as unavailable without root, a program or a file.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	for _, what := range args {
		_, err := exec.LookPath(what)
		if strings.HasPrefix(what, "/") {
			_, err = os.Stat(what)
		}
		if what == "root" && os.Geteuid() == 0 || what != "root" && err == nil {
			continue
		}
		testenv.Unavailable(ts.Value(scriptTest{}).(testing.TB), "needs %s", what)
	}
}

// scriptTest is the key of the script's own test among its values.
type scriptTest struct{}
