package tools

import (
	"context"
	"database/sql"
	"time"

	"glovebox/containment/firewall"
	"glovebox/containment/process"
	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/store"
)

var containmentState = Resource{
	URI:         "mcp://state/containment",
	Name:        "Containment state",
	Description: "What is contained now: firewall rules and their drift, frozen processes, vault entries, and requests that wait for approval.",
	MIMEType:    "application/json",
	Sets:        []string{policy.Respond},
	Role:        policy.Responder,
	Read:        readContainment,
}

type containment struct {
	Untrusted string          `json:"untrusted"`
	Unseen    []string        `json:"unseen"`
	Firewall  firewall.Report `json:"firewall"`
	Frozen    []frozenTree    `json:"frozen"`
	Approvals []waiting       `json:"approvals"`
	Entries   int             `json:"vault_entry_count"`
	Vault     []Stored        `json:"vault"` // the newest
	Damaged   []vault.Damage  `json:"vault_damaged"`
}

type frozenTree struct {
	PID      int       `json:"pid"`
	Name     string    `json:"name"`
	By       string    `json:"by"`
	At       time.Time `json:"frozen_at"`
	identity string
}

type waiting struct {
	ID      string    `json:"approval_id"`
	Tool    string    `json:"tool"`
	Expires time.Time `json:"expires_at"`
}

func readContainment(ctx context.Context, env *call.Env) (string, error) {
	state := containment{Untrusted: call.UntrustedNotice}
	unseen := func(what string, err error) {
		if err != nil {
			state.Unseen = append(state.Unseen, what+": "+err.Error())
		}
	}
	var err error
	state.Firewall, err = hostFirewall(env).List()
	unseen("firewall rules", err)
	state.Frozen, err = stillFrozen(ctx, env)
	unseen("frozen processes", err)
	unseen("vault entries", state.readVault(ctx, env))
	jobs, err := env.Jobs.Waiting(ctx)
	unseen("approvals", err)
	for _, job := range jobs {
		if env.Sees(job.Owner) {
			state.Approvals = append(state.Approvals, waiting{job.ID, job.Tool, job.Expires})
		}
	}
	return resourceJSON(&state)
}

func (s *containment) readVault(ctx context.Context, env *call.Env) error {
	const newest = 50
	all, err := openVaults(env)
	if err != nil {
		return err
	}
	defer all.Close()
	entries, damaged, err := all.list(ctx)
	s.Entries, s.Damaged = len(entries), damaged[:min(len(damaged), newest)]
	for _, e := range entries[max(len(entries)-newest, 0):] {
		s.Vault = append(s.Vault, stored(e))
	}
	return err
}

// stillFrozen believes the kernel, not the table: anyone may have resumed or killed a tree.
func stillFrozen(ctx context.Context, env *call.Env) (frozen []frozenTree, err error) {
	noted, err := store.Rows(ctx, env.DB, func(rows *sql.Rows, f *frozenTree) error {
		var at int64
		err := rows.Scan(&f.PID, &f.identity, &f.By, &at)
		f.At = time.Unix(at, 0).UTC()
		return err
	}, "SELECT pid, identity, caller, frozen_at FROM frozen ORDER BY frozen_at")
	for _, f := range noted {
		p, err := process.Open(f.PID)
		if err != nil {
			continue
		}
		if p.Identity() == f.identity && p.Stopped() {
			f.Name = p.Summary(ctx).Name
			frozen = append(frozen, f)
		}
		p.Close()
	}
	return frozen, err
}
