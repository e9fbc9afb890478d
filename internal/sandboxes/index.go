package sandboxes

import (
	"context"
	"os/exec"

	"glovebox/engines/diagnose"
	"glovebox/engines/testrun"
	"glovebox/internal/hint"
	"glovebox/sandbox"
)

// Index says what can run, and where.
type Index struct {
	Backend string `json:"backend"`
	// Problem is why the back end cannot be used, if it cannot.
	Problem string `json:"problem,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	Tools   []Tool `json:"tools"`
}

// Tool is one program.
type Tool struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Where     string `json:"where,omitempty"`
	Add       string `json:"add,omitempty"` // how to get it, if it is missing
	// Companion marks a program that no Glovebox tool calls.
	Companion bool `json:"companion,omitempty"`
}

// Index looks for every tool. Toolchains are those that would test the workspace at this real path.
func (s *Set) Index(ctx context.Context, workspace string) Index {
	index := Index{Backend: s.Configured()}
	box, err := s.Default(ctx)
	if err == nil {
		index.Backend, _ = box.Backend()
	} else {
		index.Problem, index.Remedy = err.Error(), hint.From(err)
	}
	for _, name := range diagnose.Tools() {
		index.Tools = append(index.Tools, index.entry(name, func() (string, error) { return diagnose.Locate(ctx, box, name) }))
	}
	for _, name := range testrun.Programs() {
		index.Tools = append(index.Tools, index.entry(name, func() (string, error) { return s.Tests(box).Locate(ctx, name, workspace) }))
	}
	index.Tools = append(index.Tools, s.docker(ctx),
		companion("semgrep", "pipx install semgrep", "semgrep"),
		companion("ghidra", "unpack its makers' release archive and put its folder on PATH", "ghidraRun", "ghidra", "analyzeHeadless"))
	return index
}

func (index Index) entry(name string, locate func() (image string, err error)) Tool {
	if index.Problem != "" {
		return Tool{Name: name, Add: index.Remedy}
	}
	image, err := locate()
	if err != nil {
		return Tool{Name: name, Add: hint.From(err)}
	}
	return Tool{Name: name, Available: true, Where: index.Backend + ", image " + image}
}

func (s *Set) docker(ctx context.Context) Tool {
	tool := Tool{Name: sandbox.Docker, Companion: s.Configured() != sandbox.Docker}
	o := s.options
	o.Backend = sandbox.Auto
	if o.Choose() != sandbox.Docker {
		tool.Add = "sudo apt-get install docker.io"
		return tool
	}
	box, err := s.AtLeast(ctx, sandbox.Docker)
	if err != nil {
		tool.Add = hint.From(err)
		return tool
	}
	_, tool.Where = box.Backend()
	tool.Available = true
	return tool
}

func companion(name, add string, programs ...string) Tool {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return Tool{Name: name, Available: true, Where: path + ", by hand; Glovebox does not run it", Companion: true}
		}
	}
	return Tool{Name: name, Add: add, Companion: true}
}
