package tools

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"glovebox/engines/sca"
	"glovebox/internal/call"
	"glovebox/internal/policy"
)

// AuditInput names what to audit.
type AuditInput struct {
	Path string `json:"path,omitempty" help:"A folder, a manifest, a lock file or a Go program. By default, the workspace."`
}

// AuditDependencies matches a project's dependencies against OSV's advisories.
var AuditDependencies = &call.Tool[AuditInput, sca.Report]{
	Name:  "mcp_audit_dependencies",
	Title: "Find known vulnerabilities in dependencies",
	Description: "Matches the Python, npm, Go, Rust and Java dependencies in a folder against the OSV advisories on this machine, with " +
		"no network. Each finding has its file and line, and the lowest version that fixes it. An incomplete result is not a clean one.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in AuditInput) (sca.Report, error) {
		return auditDependencies(ctx, c, OperatorAuditInput{AuditInput: in})
	},
}

// OperatorAuditInput adds what is not an agent's to choose.
type OperatorAuditInput struct {
	AuditInput
	DB     string `json:"db,omitempty"`
	FailOn string `json:"fail_on,omitempty" enum:"info,low,medium,high,critical"`
}

// OperatorAudit is [AuditDependencies] for the command line.
var OperatorAudit = &call.Tool[OperatorAuditInput, sca.Report]{
	Name: AuditDependencies.Name, Traits: AuditDependencies.Traits, Untrusted: true, Run: auditDependencies,
}

func auditDependencies(ctx context.Context, c *call.Call, in OperatorAuditInput) (sca.Report, error) {
	store, err := advisoryStore(c, in.DB)
	if err != nil {
		return sca.Report{}, err
	}
	tree, err := openCodeTree(c, in.Path)
	if err != nil {
		return sca.Report{}, err
	}
	defer tree.Close()
	r, err := sca.Audit(ctx, tree.FS(), store, sca.Options{Under: tree.under, ExcludeDirs: c.Settings("exclude_dirs").ExcludeDirs, Hidden: tree.hidden})
	if err != nil {
		return r, err
	}
	showPaths(&r, tree.shown)
	noteDatabases(c, r.Databases)
	noteUnaudited(c, r)
	if in.FailOn != "" && slices.ContainsFunc(r.Findings, func(f sca.Finding) bool { return f.Reaches(in.FailOn) }) {
		c.Negative()
	}
	return r, nil
}

// advisoryStore returns Glovebox's own store, or the folder that the operator named.
func advisoryStore(c *call.Call, dir string) (sca.Store, error) {
	store := sca.Store{Dir: filepath.Join(c.Config.StateDir, "osv"), CacheDir: filepath.Join(c.Config.CacheDir, "osv")}
	if dir == "" {
		return store, nil
	}
	root, err := c.OpenDir(dir)
	if err != nil {
		return store, err
	}
	store.Dir = c.Abs(dir)
	return store, root.Close()
}

func showPaths(r *sca.Report, shown func(string) string) {
	for i := range r.Findings {
		r.Findings[i].Path = shown(r.Findings[i].Path)
	}
	for i := range r.Packages {
		r.Packages[i].Path = shown(r.Packages[i].Path)
	}
	for i := range r.Skipped {
		r.Skipped[i].Path = shown(r.Skipped[i].Path)
	}
	for i := range r.Files {
		r.Files[i] = shown(r.Files[i])
	}
}

func noteDatabases(c *call.Call, databases []sca.Database) {
	const day, oldAfter = 24 * time.Hour, 30
	for _, db := range databases {
		if days := int(time.Since(db.Date) / day); days > oldAfter {
			c.Warn("database_old", "the advisories for %s date from %s, %d days ago, so later ones are missed; run `glovebox db update %[1]s`",
				db.Ecosystem, db.Date.Format(time.DateOnly), days)
		}
		if db.Unreadable > 0 {
			c.Incomplete("database_partial", "%d of the records for %s could not be read; run `glovebox db update %[2]s`", db.Unreadable, db.Ecosystem)
		}
	}
}

func noteUnaudited(c *call.Call, r sca.Report) {
	for _, m := range r.Missing {
		c.Incomplete("no_database", "%s packages were not audited: %s; run `glovebox db update %[1]s`, or with no network `glovebox db import FILE`", m.Ecosystem, m.Reason)
	}
	if len(r.Skipped) > 0 {
		c.Incomplete("files_skipped", "files that were not read in full: %d, such as %s: %s", len(r.Skipped), r.Skipped[0].Path, r.Skipped[0].Reason)
	} else if len(r.Files) == 0 {
		c.Incomplete("no_manifests", "no manifest, lock file or Go program was found; check the path, or name a file that .gitignore or exclude_dirs leaves out")
	}
	if open := slices.DeleteFunc(slices.Clone(r.Packages), func(p sca.Package) bool { return p.Version != "" }); len(open) > 0 {
		c.Incomplete("version_unknown", "packages with their version unknown, and so not audited: %d, such as %s in %s; pin them, or add a lock file", len(open), open[0].Name, open[0].Path)
	}
}
