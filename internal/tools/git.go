package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/engines/gitrepo"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// repository is the workspace's own, with its working tree.
type repository struct {
	*gitrepo.Repo
	tree *os.Root
	call *call.Call
}

// gitTool defines a tool that takes nothing from its caller, and reads the repository as data.
func gitTool[Out any](name, title, description string, read func(context.Context, repository) (Out, error)) *call.Tool[struct{}, Out] {
	return &call.Tool[struct{}, Out]{Name: name, Title: title, Description: description, Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
		Run: func(ctx context.Context, c *call.Call, _ struct{}) (none Out, _ error) {
			repo, err := gitrepo.Open(c.Workspace.Dir(), c.Workspace.OpenDir)
			if err != nil {
				return none, hint.Wrap(err, "the workspace must be the top of a repository, with .git inside it")
			}
			defer repo.Close()
			tree, err := c.Workspace.OpenDir(repo.Top)
			if err != nil {
				return none, err
			}
			defer tree.Close()
			return read(ctx, repository{repo, tree, c})
		}}
}

// changes leaves out what the caller may not read. The index is the repository's to write, so
// a name in it may lead through a link.
func (r repository) changes(ctx context.Context) ([]gitrepo.Change, error) {
	all, err := r.Status(ctx, r.tree)
	return slices.DeleteFunc(all, func(c gitrepo.Change) bool {
		path := filepath.Join(r.Top, c.Path)
		_, _, err := r.call.Workspace.Describe(path)
		return r.call.Workspace.CheckBrowse(path) != nil || errors.Is(err, workspace.ErrProtected)
	}), err
}

// GitState is the branch and what differs from its last commit.
type GitState struct {
	Branch  string           `json:"branch" help:"Empty if HEAD is detached."`
	Clean   bool             `json:"clean"`
	Changes []gitrepo.Change `json:"changes"`
}

// GitStatus lists the changes.
var GitStatus = gitTool("git_status", "Show the branch and the changed files",
	"Gives the git branch, and the files that are changed, staged or untracked. It runs nothing that the repository configures.",
	func(ctx context.Context, r repository) (out GitState, err error) {
		if out.Branch, err = r.Branch(); err == nil {
			out.Changes, err = r.changes(ctx)
		}
		out.Clean = len(out.Changes) == 0
		return out, err
	})

// GitChanges is a unified diff.
type GitChanges struct {
	Diff string `json:"diff"`
}

// GitDiff shows the changes since the last commit.
var GitDiff = gitTool("git_diff", "Show the changes since the last commit",
	"Gives a unified diff from git's HEAD to the tracked working files, staged or not. It runs no filter or diff driver.",
	func(ctx context.Context, r repository) (GitChanges, error) {
		const longest = 4 << 20
		var diff strings.Builder
		changes, err := r.changes(ctx)
		for _, c := range slices.DeleteFunc(changes, func(c gitrepo.Change) bool { return c.Unstaged == gitrepo.Untracked && c.Staged == "" }) {
			if diff.Len() > longest || ctx.Err() != nil {
				r.call.Incomplete("diff_too_long", "the diff ends before %q, at %d MiB; git_status lists every file", c.Path, longest>>20)
				break
			}
			text, err := r.Diff(r.tree, c.Path)
			if diff.WriteString(text); err != nil {
				r.call.Incomplete("unread", "%q was not compared: %v", c.Path, err)
			}
		}
		return GitChanges{diff.String()}, err
	})

// GitHistory is the latest commits.
type GitHistory struct {
	Commits []gitrepo.Commit `json:"commits"`
}

// GitLog lists the latest commits.
var GitLog = gitTool("git_log", "List the latest commits", "Gives the hash, author, time and subject of git's latest 50 commits, the newest first.",
	func(_ context.Context, r repository) (GitHistory, error) {
		commits, err := r.Log(50)
		return GitHistory{commits}, err
	})
