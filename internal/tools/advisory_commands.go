package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"glovebox/engines/sca"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// Advisories is the state of the advisory store.
type Advisories struct {
	Changed   []string       `json:"changed"` // the ecosystems whose data this call replaced
	Databases []sca.Database `json:"databases"`
	Missing   []sca.Missing  `json:"missing_databases"`
}

// AdvisoriesInput is what the db commands take.
type AdvisoriesInput struct {
	DB         string   `json:"db,omitempty"`
	URL        string   `json:"url,omitempty"`
	Ecosystems []string `json:"ecosystems,omitempty"`
	Paths      []string `json:"paths,omitempty"`
}

// The db commands.
var (
	AdvisoriesStatus = advisoryCommand("db_status", policy.Traits{Effect: policy.ReadOnly}, nil)
	UpdateAdvisories = advisoryCommand("db_update", policy.Traits{Effect: policy.Destructive, Network: true}, updateAdvisories)
	ImportAdvisories = advisoryCommand("db_import", policy.Traits{Effect: policy.Destructive}, importAdvisories)
)

type advisoryChange func(context.Context, *call.Call, sca.Store, AdvisoriesInput) (changed []string, err error)

// advisoryCommand returns a tool that makes a change, if it has one, and then describes the store.
func advisoryCommand(name string, traits policy.Traits, change advisoryChange) *call.Tool[AdvisoriesInput, Advisories] {
	return &call.Tool[AdvisoriesInput, Advisories]{Name: name, Traits: traits,
		Run: func(ctx context.Context, c *call.Call, in AdvisoriesInput) (out Advisories, err error) {
			store, err := advisoryStore(c, in.DB)
			if err == nil && change != nil {
				out.Changed, err = change(ctx, c, store, in)
			}
			if err != nil {
				return out, err
			}
			out.Databases, out.Missing = store.Status(ctx)
			noteDatabases(c, out.Databases)
			return out, ctx.Err()
		}}
}

// updateAdvisories goes on after a failure, so that one export cannot keep the others old.
func updateAdvisories(ctx context.Context, c *call.Call, store sca.Store, in AdvisoriesInput) (changed []string, err error) {
	names, err := sca.Ecosystems(in.Ecosystems...)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, name := range names {
		replaced, err := store.Update(ctx, cmp.Or(in.URL, sca.ExportsURL), name, func(done, total int64) {
			c.Progress(call.Progress{Done: done >> 20, Total: total >> 20, Message: "MiB of advisories for " + name})
		})
		if err != nil {
			failures = append(failures, err)
			c.Incomplete("update_failed", "%v; %s", err, hint.From(err))
			c.Negative()
		} else if replaced {
			changed = append(changed, name)
		}
	}
	if len(failures) == len(names) {
		return nil, failures[0]
	}
	return changed, nil
}

func importAdvisories(ctx context.Context, c *call.Call, store sca.Store, in AdvisoriesInput) (changed []string, err error) {
	var exports []sca.Export
	for _, path := range in.Paths {
		found, err := sca.FindExports(path)
		if err != nil {
			return nil, err
		}
		exports = append(exports, found...)
	}
	before, _ := store.Status(ctx)
	for _, e := range exports {
		c.Progress(call.Progress{Message: "indexing the advisories for " + e.Ecosystem})
		if err := store.Import(ctx, e); err != nil {
			return nil, err
		}
		changed = append(changed, e.Ecosystem)
	}
	after, _ := store.Status(ctx)
	for _, old := range before {
		if slices.ContainsFunc(after, func(db sca.Database) bool { return db.Ecosystem == old.Ecosystem && db.Date.Before(old.Date) }) {
			c.Warn("older_import", "the export for %s is older than the one of %s that it replaced; import a newer one", old.Ecosystem, old.Date.Format(time.DateOnly))
		}
	}
	return changed, nil
}
