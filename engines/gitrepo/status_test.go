package gitrepo

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Each change is made on top of the last, and git itself says what is right.
func TestDirtyAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	for _, script := range []string{
		"git init -q",
		"mkdir -p a/b a.b empty; echo 1 >a/b/c; echo 2 >a.b/d; echo 3 >a-; ln -s a- link; echo '*.log' >.gitignore",
		"git add .", "git commit -qm 1", "touch a-", "echo 4 >a-", "git add a-", "git checkout -q HEAD a-",
		"echo x >a/x.log", "echo x >empty/new", "echo /empty/ >>.git/info/exclude",
		"rm a/b/c", "git rm -q a/b/c", "git commit -qm 2; git gc -q",
		"ln -sf a.b link", "git checkout -q link", "ln -s a- another", "git add -N another", "git commit -qam 3",
		"git config core.autocrlf true; rm a-; git checkout -q a-; touch a-",
		"git init -q inner; git -C inner commit -q --allow-empty -m 1; git add inner 2>/dev/null; git commit -qm 4",
	} {
		cmd := exec.Command("sh", "-ec", `git() { command git -c user.name=t -c user.email=t@example.com "$@"; }; `+script+"; git --no-optional-locks status --porcelain")
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
		status, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		r, err := Open(dir, os.OpenRoot)
		if err != nil {
			t.Fatal(err)
		}
		top, _ := os.OpenRoot(dir)
		if dirty, err := r.Dirty(t.Context(), top); err != nil || dirty != (strings.TrimSpace(string(status)) != "") {
			t.Errorf("after %s: got %t, %v; git says %q", script, dirty, err, status)
		}
		r.Close()
		top.Close()
	}
}
