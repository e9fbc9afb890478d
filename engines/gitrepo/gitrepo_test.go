package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestHeadIsReadLoosePackedAndFromALinkedTree(t *testing.T) {
	dir := t.TempDir()
	top := filepath.Join(dir, "main")
	run := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com "$@"; }; `+script)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	check := func(from, branch, want string) {
		t.Helper()
		r, err := Open(from, os.OpenRoot)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		got, err := r.AtHead("src/a.py")
		if string(got) != want || (want == "") != errors.Is(err, fs.ErrNotExist) {
			t.Errorf("from %s: got %q, %v; want %q", from, got, err, want)
		}
		if _, err := r.AtHead("other/b.py"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a file that HEAD lacks gives %v", err)
		}
		if got, err := r.Branch(); got != branch || err != nil {
			t.Errorf("the branch is %q, %v; want %q", got, err, branch)
		}
	}
	run("git init -qb fix/a main; mkdir main/src; printf one >main/src/a.py")
	check(top, "fix/a", "")
	run("cd main; git add .; git commit -qm 1; printf two >src/a.py")
	check(filepath.Join(top, "src"), "fix/a", "one")
	run("cd main; git commit -qam 2; git gc -q; git worktree add -q --detach ../linked HEAD~")
	check(top, "fix/a", "two")
	check(filepath.Join(dir, "linked"), "", "one")

	confined := func(name string) (*os.Root, error) {
		if name != filepath.Join(top, "src") {
			return nil, fs.ErrPermission
		}
		return os.OpenRoot(name)
	}
	if _, err := Open(filepath.Join(top, "src"), confined); !errors.Is(err, ErrNone) {
		t.Errorf("a repository above what may be opened gives %v", err)
	}
}
