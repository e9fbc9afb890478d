// Package genome sums up a project in a few milliseconds: its languages, frameworks, tests,
// repository and risks. It looks at the top of the tree only, and runs no program.
//
// Start at [Reader.Read].
package genome

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"glovebox/engines/gitrepo"
)

// Genome is what a project is made of. Paths have slashes, and start at its top.
type Genome struct {
	Languages   []string     `json:"languages" help:"The most used first."`
	Frameworks  []string     `json:"frameworks"`
	TestRunners []TestRunner `json:"test_runners"`
	Git         Git          `json:"git"`
	Tools       []string     `json:"tools" help:"Programs on this machine's PATH. mcp://state/tool-index says what can run in the sandbox."`
	Risk        Risk         `json:"risk"`
	Manifests   []string     `json:"manifests"`
	Sampled     bool         `json:"sampled" help:"The project is larger than the part that was looked at."`
}

// Options are a project's own settings, and the caller's.
type Options struct {
	ExcludeDirs []string
	Restricts   func(branch string) bool
	Open        gitrepo.Opener         // for the repository, which may lie above the project
	Hidden      func(path string) bool // what the caller may not see; may be nil
	// Patience is how long to wait for git's dirty state.
	Patience time.Duration
}

// Reader reads one project, and remembers between readings what is slow to learn of it.
// The zero value is ready, and safe for concurrent use.
type Reader struct{ watch dirtyWatch }

// Read describes the project in root, whose real path is dir. What cannot be read is left out.
func (r *Reader) Read(ctx context.Context, root *os.Root, dir string, o Options) Genome {
	s := newSurvey(root.FS(), o)
	g := Genome{
		Languages: s.languages(), Frameworks: s.frameworks(), TestRunners: s.testRunners(),
		Git: readGit(dir, o), Tools: toolsAtHand(), Manifests: s.manifests, Sampled: s.sampled,
	}
	if g.Git.Repository {
		compared := r.watch.start(func(ctx context.Context) State { return compare(ctx, dir, o.Open) })
		g.Git.State, g.Git.CheckedAt = r.watch.latest(ctx, compared, o.Patience)
	}
	g.Risk = s.risk(g)
	return g
}

func toolsAtHand() []string {
	programs := []string{"git", "docker", "containerd", "python3", "pytest", "node", "go", "cargo", "java", "mvn", "gradle", "gcc",
		"strings", "readelf", "objdump", "yara", "r2", "jadx", "semgrep"}
	return slices.DeleteFunc(programs, func(name string) bool {
		_, err := exec.LookPath(name)
		return err != nil
	})
}
