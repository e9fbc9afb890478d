// Package sast finds weaknesses in source code by following data from where it enters a
// program to where it does harm. It needs no build and runs nothing. Start at [Scanner.Scan].
//
// Inside, package lower turns syntax trees into the one form of package ir, package flow
// analyses that, and package model holds what is known of libraries.
package sast

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/sources"
	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/flow"
	"glovebox/engines/sast/internal/model"
)

// Scanner remembers the files that it has lowered, by content, so that a later scan parses
// only what changed. The zero value is ready, and safe for concurrent use.
type Scanner struct {
	mu    sync.Mutex
	units map[unitKey]*unit
	size  int // of their sources
}

// Options steer a scan. Paths have slashes and start at the top of the file system.
type Options struct {
	// Under is the folder or file to scan; "" is everything.
	Under string
	// Neighbours lets the scan follow calls out of Under, into the files that it imports.
	Neighbours bool
	// Baseline, if set, returns a file as it was, or [fs.ErrNotExist]. Only the findings that the
	// changes since then have brought are reported.
	Baseline func(path string) ([]byte, error)
	// Overlay replaces or adds files, even ignored or excluded ones. A nil content removes one.
	Overlay map[string][]byte
	// Focus, if set, keeps the scan to these files, those that use them and what those call.
	// Two scans with one Focus can be compared by fingerprint.
	Focus []string
	// ExcludeDirs are left out, as is what .gitignore names.
	ExcludeDirs []string
	// Hidden, if set, names files and folders that the caller may not see.
	Hidden func(path string) bool

	// SourceParameters are names of parameters that carry outside input.
	SourceParameters []string
	// Models are the project's own model files: their content by name.
	Models map[string][]byte
	// CVSSVersion is "3.1", the default, or "4.0".
	CVSSVersion string

	// Semgrep, if set, is run on the same files, and its findings are merged in.
	Semgrep *Semgrep
	// OnProgress, if set, is told how many files have been read. Calls may be concurrent.
	OnProgress func(done, total int)
}

// Scan analyses the project in fsys, which may be nil if the overlay is all there is.
func (s *Scanner) Scan(ctx context.Context, fsys fs.FS, o Options) (*Report, error) {
	models, err := loadModels(o.Models)
	if err != nil {
		return nil, err
	}
	p, err := s.load(ctx, fsys, o)
	if err != nil {
		return nil, err
	}
	if o.Baseline != nil {
		return s.delta(ctx, p, models, o)
	}
	return p.analyse(ctx, models, o)
}

func (p *project) analyse(ctx context.Context, models *model.Set, o Options) (*Report, error) {
	all := slices.Concat(p.units, p.neighbours)
	in := &flow.Project{Models: models, SourceParameters: o.SourceParameters, Roots: map[string]bool{}, Properties: map[string]map[string]string{}}
	for _, u := range all {
		if u.code != nil {
			in.Files = append(in.Files, u.code)
		} else if u.language == "" {
			in.Properties[u.path] = u.properties
		}
	}
	r := newReporter(models, all, o.CVSSVersion)
	matters := func(string) bool { return true }
	if o.Focus != nil {
		near := related(all, o.Focus)
		matters = func(path string) bool { return near[path] }
	}
	r.Skipped = slices.DeleteFunc(slices.Clone(p.skipped), func(s Skipped) bool { return !matters(s.Path) })
	for _, u := range p.units {
		if u.language != "" && matters(u.path) {
			in.Roots[u.path] = true
			r.addFile(u)
		}
	}
	result, err := flow.Analyse(ctx, in)
	if err != nil {
		return nil, err
	}
	r.addFlows(result)
	if o.Semgrep != nil && len(r.scanned) > 0 {
		if err := o.Semgrep.run(ctx, r); err != nil {
			return nil, err
		}
	}
	return r.finish(), nil
}

func loadModels(files map[string][]byte) (*model.Set, error) {
	texts := map[string]string{}
	for name, content := range files {
		texts[name] = sources.Decode(content)
	}
	models, err := model.Load(texts)
	if err != nil {
		return nil, advice.Errorf("correct the file; docs/scanning.md describes the format", "read the models: %w", err)
	}
	return models, nil
}

// Scannable reports whether a file of this name is in a language that is scanned.
func Scannable(name string) bool { return syntax.Detect(name) != "" }

// SnippetName returns a file name under which a snippet is scanned as this language. An empty
// language is guessed.
func SnippetName(ctx context.Context, language, code string) (string, error) {
	known := syntax.Named(language)
	if strings.TrimSpace(language) == "" {
		known = syntax.Guess(ctx, code)
	}
	if known == "" {
		return "", advice.Errorf("use python, javascript, typescript, tsx, go, java, c, cpp or rust", "unknown language %.40q", language)
	}
	return "snippet" + known.Extension(), nil
}

// Rule is a weakness that the scanner looks for.
type Rule struct {
	ID, Title, Fix string
	CWE            int
	OWASP          string // its category in the Top 10 of 2021, or ""
	Top25          int    // its rank in the CWE Top 25 of 2024, or 0
	CVSS31, CVSS40 CVSS   // for input from the network
}

// Rules lists the built-in rules.
func Rules() ([]Rule, error) {
	models, err := model.Load(nil)
	if err != nil {
		return nil, err
	}
	return rulesOf(models), nil
}

func rulesOf(models *model.Set) []Rule {
	var rules []Rule
	for _, r := range models.Rules {
		rules = append(rules, Rule{r.ID, r.Title, r.Fix, r.CWE, r.OWASP, r.Top25, score(r, "3.1", 0), score(r, "4.0", 0)})
	}
	return rules
}

func score(r *model.Rule, version string, origin model.Marks) CVSS {
	c := CVSS{Version: cmp.Or(version, "3.1")}
	c.Vector, c.Score = r.Score(c.Version, origin)
	return c
}

func wanted(name string) bool { return Scannable(name) || path.Ext(name) == ".properties" }
