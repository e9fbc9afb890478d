// Package sca matches a project's dependencies against OSV's advisories, offline.
//
// Start at [Audit]. A [Store] holds the advisories; only [Store.Update] uses the network.
package sca

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"glovebox/engines/internal/sources"
	"glovebox/engines/sca/internal/ecosystem"
	"glovebox/engines/sca/internal/manifest"
	"glovebox/engines/sca/internal/osv"
)

// Unknown is the severity of a finding whose advisories state none.
const Unknown = "unknown"

// Options say what to audit. Paths have slashes, and start at the top of the file system.
type Options struct {
	Under       string // a folder or a file; "" is everything
	ExcludeDirs []string
	Hidden      func(path string) bool // what the caller may not see; may be nil
}

// Report is what an audit found, the most important first.
type Report struct {
	Findings  []Finding  `json:"findings"`
	Databases []Database `json:"databases" help:"One for each ecosystem that the project uses and there is data for."`
	Missing   []Missing  `json:"missing_databases"`
	Skipped   []Skipped  `json:"skipped"`
	Files     []string   `json:"files" help:"The manifests and programs that were read."`
	Packages  []Package  `json:"packages"`
}

// Finding is one vulnerability of one package in one file.
type Finding struct {
	Ecosystem string   `json:"ecosystem"`
	Package   string   `json:"package"`
	Version   string   `json:"version"`
	ID        string   `json:"id"`
	Aliases   []string `json:"aliases"`
	Fixed     string   `json:"fixed" help:"The lowest later version without this vulnerability; empty if there is none."`
	Severity  string   `json:"severity" enum:"unknown,info,low,medium,high,critical"`
	Score     float64  `json:"score,omitempty" help:"By the CVSS vector."`
	Vector    string   `json:"vector,omitempty"`
	Path      string   `json:"path"`
	Line      int      `json:"line" help:"0 in a program."`
	Summary   string   `json:"summary"`
	Kind      string   `json:"kind,omitempty" help:"unmaintained, unsound or notice, for an advisory that only informs."`
	Doubt     string   `json:"doubt,omitempty" help:"Why this finding may be false."`
}

// Reaches reports whether a gate at this severity must fail.
func (f Finding) Reaches(severity string) bool {
	return f.rank() >= osv.Rank(severity) || f.Severity == Unknown && f.Doubt == "" // it may be anything
}

// rank sorts an unknown severity with the high ones, and a doubtful finding with the low.
func (f Finding) rank() int {
	rank := osv.Rank(f.Severity)
	if f.Severity == Unknown {
		rank = osv.Rank("high")
	}
	if f.Doubt != "" {
		return min(rank, osv.Rank("low"))
	}
	return rank
}

// Package is a dependency.
type Package struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
	Version   string `json:"version" help:"Empty if it is not pinned."`
	Path      string `json:"path"`
	Line      int    `json:"line"`

	Note       string `json:"note,omitempty" help:"\"version unknown\" if it is not pinned, and so was not matched."`
	Constraint string `json:"constraint,omitempty" help:"What the file says instead of a version."`
	Advisories int    `json:"advisories,omitempty" help:"How many vulnerabilities some version of an unpinned package has."`
}

// Skipped is a file, or a part of one, that was not read.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Audit reads the manifests in a tree, and matches them against the store's advisories.
func Audit(ctx context.Context, fsys fs.FS, store Store, o Options) (Report, error) {
	read, err := manifest.Read(ctx, fsys, sources.Options{Under: o.Under, ExcludeDirs: o.ExcludeDirs, Hidden: o.Hidden})
	if err != nil {
		return Report{}, err
	}
	r := Report{Files: read.Files}
	for _, s := range read.Skipped {
		r.Skipped = append(r.Skipped, Skipped(s))
	}
	for _, name := range ecosystem.All() {
		ours := slices.DeleteFunc(slices.Clone(read.Dependencies), func(d manifest.Dependency) bool { return d.Ecosystem != name })
		if len(ours) > 0 {
			r.match(ctx, store, name, ours)
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(b.rank()-a.rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Package, b.Package), cmp.Compare(a.ID, b.ID))
	})
	return r, ctx.Err()
}

func (r *Report) match(ctx context.Context, store Store, name string, dependencies []manifest.Dependency) {
	keys := make([]string, len(dependencies))
	for i, d := range dependencies {
		keys[i] = ecosystem.Key(name, d.Name)
	}
	db, advisories, err := store.lookup(ctx, name, keys)
	if err != nil {
		r.Missing = append(r.Missing, Missing{name, err.Error()})
	} else {
		r.Databases = append(r.Databases, db)
	}
	order := ecosystem.OrderOf(name)
	for i, d := range dependencies {
		p := Package{Ecosystem: name, Name: d.Name, Version: d.Version, Path: d.Path, Line: d.Line}
		if d.Version == "" {
			p.Note, p.Constraint, p.Advisories = "version unknown", d.Constraint, len(osv.Groups(advisories[keys[i]]))
		} else {
			for _, v := range osv.Match(order, advisories[keys[i]], d.Version) {
				r.Findings = append(r.Findings, Finding{
					Ecosystem: name, Package: d.Name, Version: d.Version, Path: d.Path, Line: d.Line,
					ID: v.ID, Aliases: v.Aliases, Fixed: v.Fixed, Summary: v.Summary, Kind: v.Kind, Doubt: cmp.Or(d.Doubt, v.Doubt),
					Severity: cmp.Or(v.Severity.Level, Unknown), Score: v.Severity.Score, Vector: v.Severity.Vector,
				})
			}
		}
		r.Packages = append(r.Packages, p)
	}
}
