package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Project is what a workspace's own file may set.
type Project struct {
	DiffCapLimit            int        `json:"diff_cap_limit,omitempty" min:"1"`
	NewFileCapLimit         int        `json:"new_file_cap_limit,omitempty" min:"1"`
	RestrictedBranches      []string   `json:"restricted_branches,omitempty"`
	ExcludeDirs             []string   `json:"exclude_dirs,omitempty"`
	ShannonEntropyThreshold float64    `json:"shannon_entropy_threshold,omitempty" min:"0" max:"8"`
	CVSSVersion             string     `json:"cvss_version,omitempty" enum:"3.1,4.0"`
	LogLevel                string     `json:"log_level,omitempty" enum:"DEBUG,INFO,WARNING,WARN,ERROR,CRITICAL"`
	Guardrails              Guardrails `json:"guardrails,omitzero"`
	SAST                    SAST       `json:"sast,omitzero"`
	VerifyCommands          []string   `json:"verify_commands,omitempty"`

	File     string   `json:"-"` // the file that was read, or ""
	Warnings []string `json:"-"` // about that file
	// Weaker says, by key, how a setting is weaker than its default. A result that
	// the key affects must repeat it.
	Weaker map[string]string `json:"-"`
}

// Guardrails switch patch gates.
type Guardrails struct {
	EnablePonytailLinter   bool `json:"enable_ponytail_linter,omitempty"`
	EnableZeroDeletion     bool `json:"enable_zero_deletion,omitempty"`
	EnforceSingleCommitter bool `json:"enforce_single_committer,omitempty"`
}

// SAST extends the source scanner.
type SAST struct {
	SourceParameters []string `json:"source_parameters,omitempty"`
	Models           []string `json:"models,omitempty"`
}

// projectFiles are tried in order; the first that exists is read.
var projectFiles = []struct{ name, table string }{
	{".glovebox.toml", "glovebox"},
	{".cookiecyber.toml", "cookiecyber"},
	{"cookiecyber.json", "cookiecyber"},
}

// ProjectFiles lists the names that a workspace's own file may have.
func ProjectFiles() []string {
	var names []string
	for _, f := range projectFiles {
		names = append(names, f.name)
	}
	return names
}

// DefaultProject returns the settings of a workspace that has no file.
func DefaultProject() Project {
	return Project{
		DiffCapLimit:            50,
		NewFileCapLimit:         250,
		RestrictedBranches:      []string{"main", "master", "prod", "production", "release"},
		ExcludeDirs:             []string{"vendor", "node_modules", ".git", "dist", "build", "__pycache__"},
		ShannonEntropyThreshold: 7.2,
		CVSSVersion:             "3.1",
		LogLevel:                "INFO",
		Guardrails:              Guardrails{true, true, true},
	}
}

// Restricts reports whether no patch may be applied on a branch. An entry may be a pattern,
// and covers the branches below it: release holds for release/1.2.
func (p Project) Restricts(branch string) bool {
	branch = strings.ToLower(branch)
	return branch != "" && slices.ContainsFunc(p.RestrictedBranches, func(entry string) bool {
		matched, _ := path.Match(strings.ToLower(entry), branch)
		return matched || strings.HasPrefix(branch, strings.ToLower(entry)+"/")
	})
}

// LoadProject reads the workspace's file through open. It cannot fail, because a
// planted file must not stop an investigation: a bad one gives the defaults and a warning.
func (c *Config) LoadProject(open func(name string) (*os.File, error)) Project {
	for _, file := range projectFiles {
		p := DefaultProject()
		f, err := open(file.name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			p.Warnings, err = decodeFile(f, file.name, file.table, &p)
			f.Close()
		}
		if err != nil {
			p = DefaultProject()
			p.Warnings = []string{fmt.Sprintf("%v; the defaults are in use until the file is corrected", err)}
		}
		p.File = file.name
		p.noteWeaker(c.AllowWeakerProjectSettings)
		return p
	}
	return DefaultProject()
}

// noteWeaker names each setting that is weaker than its default, or puts the default
// back when the operator forbids such settings.
func (p *Project) noteWeaker(allowed bool) {
	d := DefaultProject()
	g := &p.Guardrails
	p.Weaker = map[string]string{}
	for _, s := range []setting{
		compare("diff_cap_limit", &p.DiffCapLimit, d.DiffCapLimit, p.DiffCapLimit > d.DiffCapLimit),
		compare("new_file_cap_limit", &p.NewFileCapLimit, d.NewFileCapLimit, p.NewFileCapLimit > d.NewFileCapLimit),
		compare("restricted_branches", &p.RestrictedBranches, d.RestrictedBranches, !subset(d.RestrictedBranches, p.RestrictedBranches)),
		compare("exclude_dirs", &p.ExcludeDirs, d.ExcludeDirs, !subset(p.ExcludeDirs, d.ExcludeDirs)),
		compare("shannon_entropy_threshold", &p.ShannonEntropyThreshold, d.ShannonEntropyThreshold, p.ShannonEntropyThreshold > d.ShannonEntropyThreshold),
		compare("guardrails.enable_ponytail_linter", &g.EnablePonytailLinter, true, !g.EnablePonytailLinter),
		compare("guardrails.enable_zero_deletion", &g.EnableZeroDeletion, true, !g.EnableZeroDeletion),
		compare("guardrails.enforce_single_committer", &g.EnforceSingleCommitter, true, !g.EnforceSingleCommitter),
	} {
		if !s.weaker {
			continue
		}
		note := fmt.Sprintf("%s sets %s to %.200s, which is weaker than the default %s", p.File, s.key, s.value, s.standard)
		if allowed {
			p.Weaker[s.key] = note + "; set allow_weaker_project_settings = false in the operator's file to forbid this"
		} else {
			p.Weaker[s.key] = note + "; the operator forbids this, so the default is in use"
			s.reset()
		}
	}
}

type setting struct {
	key, value, standard string
	weaker               bool
	reset                func()
}

func compare[T any](key string, field *T, standard T, weaker bool) setting {
	return setting{key, fmt.Sprint(*field), fmt.Sprint(standard), weaker, func() { *field = standard }}
}

func subset(part, whole []string) bool {
	return !slices.ContainsFunc(part, func(s string) bool { return !slices.Contains(whole, strings.Trim(s, "/")) })
}
