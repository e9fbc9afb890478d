package main

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/gitrepo"
	"glovebox/internal/tools"
)

func TestGitToolsRunNothingThatTheRepositoryConfigures(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, name := range []string{"edited", "staged", "gone", "same"} {
		s.write(name, []byte("one\n"))
	}
	s.write(".gitignore", []byte("*.log\n"))
	s.git("init", "-q", "-b", "fix")
	s.git("add", ".")
	s.git("commit", "-qm", "First")
	s.git("commit", "-qm", "Second\n\nWhy.", "--allow-empty")
	for _, name := range []string{"edited", "staged", "new/added", "new/untracked", "ignored.log"} {
		s.write(name, []byte("two\n"))
	}
	s.git("add", "staged", "new/added")
	s.git("rm", "-q", "gone")
	trap := "touch " + s.dir + "/ran"
	for _, key := range []string{"core.fsmonitor", "core.pager", "diff.external", "diff.x.textconv", "filter.x.clean", "gpg.program"} {
		s.git("config", key, trap)
	}
	s.write(".git/info/attributes", []byte("* diff=x filter=x\n"))

	agent := s.serve("--toolsets", "workspace")
	var status tools.GitState
	var diff tools.GitChanges
	var log tools.GitHistory
	agent.call("git_status", "{}", &status)
	agent.call("git_diff", "{}", &diff)
	agent.call("git_log", "{}", &log)
	if d := cmp.Diff(tools.GitState{Branch: "fix", Changes: []gitrepo.Change{{Path: "edited", Unstaged: "modified"}, {Path: "gone", Staged: "deleted"},
		{Path: "new/added", Staged: "added"}, {Path: "new/untracked", Unstaged: "untracked"}, {Path: "staged", Staged: "modified"}}}, status); d != "" {
		t.Error(d)
	}
	if strings.Count(diff.Diff, "+two\n") != 3 || !strings.Contains(diff.Diff, "--- a/gone\n+++ /dev/null\n") || len(log.Commits) != 2 || log.Commits[0].Subject != "Second" {
		t.Errorf("got %+v and\n%s", log, diff.Diff)
	}
	if text, failed := agent.try("git_diff", `{"args": "--output=x"}`); !failed {
		t.Errorf("an option was taken: %s", text)
	}
	if _, err := os.Stat(s.dir + "/ran"); err == nil {
		t.Error("a program of the repository's ran")
	}
}
