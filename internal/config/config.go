// Package config gathers the settings of one run.
//
// Operator settings come from flags, the environment and the operator's own file, in
// that order. The workspace is what is being investigated, so its file is read apart,
// by [LoadProject], and can set nothing else.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/internal/hint"
)

// Config is the operator's settings, after precedence.
type Config struct {
	Operator

	File      string   // the operator's file that was read, or ""
	StateDir  string   // absolute
	CacheDir  string   // absolute; holds only what can be rebuilt
	Protected []string // Glovebox's own files and folders, out of an agent's reach
	Warnings  []string // about the operator's file
}

// Operator is the operator's file. Its keys are promises: see docs/configuration.md.
type Operator struct {
	EvidenceRoots              []string `json:"evidence_roots,omitempty"`
	AllowWeakerProjectSettings bool     `json:"allow_weaker_project_settings,omitempty"`

	Sandbox     Sandbox     `json:"sandbox,omitzero"`
	Containment Containment `json:"containment,omitzero"`
	Assess      Assess      `json:"assess,omitzero"`
	Alerts      Alerts      `json:"alerts,omitzero"`
	HTTP        HTTP        `json:"http,omitzero"`
	Watch       Watch       `json:"watch,omitzero"`
	Triage      Triage      `json:"triage,omitzero"`
	Detonate    Detonate    `json:"detonate,omitzero"`
}

// Flags are the command line's part. Empty fields were not given.
type Flags struct {
	File        string
	StateDir    string
	Sandbox     string
	Containment string
}

// Getenv reads the environment, as [os.Getenv] does.
type Getenv func(string) string

// Load reads the operator's file and lays the environment and the flags over it.
func Load(flags Flags, getenv Getenv) (*Config, error) {
	c := &Config{Operator: defaults()}
	candidates := operatorFiles(getenv)
	if err := c.readFile(flags.File, candidates); err != nil {
		return nil, err
	}
	if err := c.setDirs(flags, getenv); err != nil {
		return nil, err
	}
	c.Protected = []string{c.StateDir, c.CacheDir, systemStateDir}
	if c.File != "" {
		c.Protected = append(c.Protected, c.File)
	}
	for _, file := range candidates {
		c.Protected = append(c.Protected, filepath.Dir(file))
	}
	c.Detonate.override(getenv)
	c.HTTP.override(getenv)
	return c, errors.Join(
		c.Sandbox.override(flags, getenv),
		c.Containment.override(flags),
	)
}

func defaults() Operator {
	return Operator{
		AllowWeakerProjectSettings: true,

		Sandbox:     defaultSandbox(),
		Containment: defaultContainment(),
		HTTP:        defaultHTTP(),
		Watch:       defaultWatch(),
		Detonate:    defaultDetonate(),
	}
}

// Secrets lists the configured values that must appear in no record.
func (c *Config) Secrets() []string {
	return slices.DeleteFunc([]string{
		c.Alerts.Webhook,
		c.Alerts.WebhookToken,
		c.HTTP.Token,
		c.Detonate.APIKey,
	}, func(s string) bool { return s == "" })
}

func (c *Config) readFile(named string, candidates []string) error {
	if named != "" {
		candidates = []string{named}
	}
	for _, name := range candidates {
		f, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) && named == "" {
			continue
		}
		if err != nil {
			return hint.Errorf("name a readable file with --config", "read the configuration: %w", err)
		}
		defer f.Close()
		if c.File, err = filepath.Abs(name); err != nil {
			return err
		}
		if c.Warnings, err = decodeFile(f, c.File, "", &c.Operator); err != nil {
			return hint.Wrap(err, "correct the file; docs/configuration.md lists every key")
		}
		for i, root := range c.EvidenceRoots {
			c.EvidenceRoots[i] = c.Path(root)
		}
		return nil
	}
	return nil
}

// Path makes a path from the operator's file absolute. A relative one starts at the
// file's folder, so that it means the same wherever Glovebox is started.
func (c *Config) Path(p string) string {
	if rest, ok := strings.CutPrefix(p, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if p == "" || filepath.IsAbs(p) {
		return p
	}
	return filepath.Join(filepath.Dir(c.File), p)
}

// choose returns the first of values that is set, which must be one of allowed.
func choose(what string, allowed []string, values ...string) (string, error) {
	v := strings.ToLower(strings.TrimSpace(cmp.Or(values...)))
	if !slices.Contains(allowed, v) {
		return "", hint.Wrap(fmt.Errorf("unknown %s %q", what, v), "use one of "+strings.Join(allowed, ", "))
	}
	return v, nil
}
