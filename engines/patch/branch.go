package patch

import (
	"os"
	"path"
	"strings"

	"glovebox/engines/internal/project"
)

// Branch returns the branch that is checked out around dir, or "" if there is none.
func Branch(dir string) string {
	read := func(name string) string { return strings.TrimSpace(project.Head(os.DirFS("/"), name[1:])) }
	for ; dir != "/"; dir = path.Dir(dir) {
		git := dir + "/.git"
		if elsewhere, ok := strings.CutPrefix(read(git), "gitdir: "); ok && path.IsAbs(elsewhere) {
			git = elsewhere
		} else if ok {
			git = path.Join(dir, elsewhere)
		}
		if head := read(git + "/HEAD"); head != "" {
			_, branch, _ := strings.Cut(head, "ref: refs/heads/")
			return branch
		}
	}
	return ""
}
