// Package guide chooses the tools for what an agent means to do. Start at [Advise].
//
// It knows tools by name only, and names none that the server does not offer.
package guide

import (
	"slices"

	"glovebox/engines/genome"
	"glovebox/internal/config"
)

// Situation is what advice is given for.
type Situation struct {
	Intent  Intent
	Words   string // the intent as it was put, if that was free text
	File    string // the active file, folder or ref; may be ""
	IsFile  bool   // File is no folder
	Genome  genome.Genome
	Project config.Project
	Offered func(tool string) bool
}

// Advice is how to go about it.
type Advice struct {
	Tools       []Step      `json:"recommended_tools" help:"Two to four, in the order to call them."`
	TestCommand string      `json:"test_command" help:"Empty if no tests were found."`
	Guardrails  []Guardrail `json:"guardrails"`
	Prohibited  []string    `json:"prohibited"`

	// Lacking are the tools that suit the intent best and are not offered.
	Lacking []string `json:"-"`
}

// Step is one call.
type Step struct {
	Tool      string    `json:"tool"`
	Why       string    `json:"why"`
	Arguments Arguments `json:"arguments"`
	Needs     []string  `json:"needs,omitempty" help:"The parameters that only the caller can supply."`
}

// Arguments are the parameters that the guide can fill in, of whichever tool.
type Arguments struct {
	Action     string   `json:"action,omitempty"`
	Query      string   `json:"query,omitempty"`
	ToolName   string   `json:"tool_name,omitempty"`
	Path       string   `json:"path,omitempty"`
	FilePath   string   `json:"file_path,omitempty"`
	TargetFile string   `json:"target_file,omitempty"`
	TargetPath string   `json:"target_path,omitempty"`
	TestPath   string   `json:"test_path,omitempty"`
	Args       []string `json:"args,omitempty"`
	Mode       string   `json:"mode,omitempty"`
	Since      string   `json:"since,omitempty"`
	TopK       int      `json:"top_k,omitempty"`
	DeltaOnly  bool     `json:"delta_only,omitempty"`
}

// Advise returns the first four steps of the intent's plan that the server offers. If there
// are not two, it adds what else is of use for a first look.
func Advise(s Situation) (a Advice) {
	const least, most = 2, 4
	add := func(steps []Step, enough int) {
		for _, step := range steps {
			taken := slices.ContainsFunc(a.Tools, func(other Step) bool { return other.Tool == step.Tool })
			if step.Tool != "" && s.Offered(step.Tool) && !taken && len(a.Tools) < enough {
				a.Tools = append(a.Tools, step)
			}
		}
	}
	plan := s.plan()
	add(plan, most)
	add([]Step{s.search("skeleton"), s.audit(), s.triage(), s.diagnose()}, least)
	for _, step := range plan[:min(len(plan), most)] {
		if step.Tool != "" && !s.Offered(step.Tool) {
			a.Lacking = append(a.Lacking, step.Tool)
		}
	}
	runner, _, _ := s.Genome.TestsOf(s.File)
	a.TestCommand, a.Guardrails, a.Prohibited = runner.Command, s.guardrails(), s.prohibited()
	return a
}
