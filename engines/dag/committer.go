package dag

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"time"

	"glovebox/engines/internal/advice"
)

// Lead is the one agent that may hold the committer token.
const Lead = "Lead Orchestrator"

// Committer says who may write to the workspace. It is a lock against colliding writers, and
// no authorisation: any caller can claim to be the [Lead].
type Committer struct {
	Held    bool      `json:"held"`
	Holder  string    `json:"holder,omitempty"`
	Expires time.Time `json:"expires_at,omitzero"`
}

// Committer returns the present lease, and whether token is its secret.
func (w Workspace) Committer(ctx context.Context, token string) (c Committer, valid bool, err error) {
	err = w.transact(ctx, func(t *tx) error {
		c, valid, err = t.committer(w.Dir, token)
		return err
	})
	return c, valid, err
}

func (t *tx) committer(dir, token string) (c Committer, valid bool, err error) {
	var expires int64
	err = t.row("SELECT holder, expires_at, token_hash = ? FROM committers WHERE workspace = ? AND expires_at > ?",
		hashOf(token), dir, t.now.UnixMilli()).Scan(&c.Holder, &expires, &valid)
	if errors.Is(err, sql.ErrNoRows) {
		return c, false, nil
	}
	c.Held, c.Expires = err == nil, moment(expires)
	return c, valid, err
}

// Issue leases the workspace to the [Lead], who calls from caller, and returns the secret,
// which is stored only as a hash. While a lease lasts, only its own token renews it.
func (w Workspace) Issue(ctx context.Context, agent, caller, present string, lease time.Duration) (token string, c Committer, err error) {
	if name := mailbox(agent); name != mailbox(Lead) && name != "orchestrator" && name != "lead" {
		return "", c, advice.Errorf("send the patch to the "+Lead+" with send_message; preview needs no token", "only the %s is given the committer token, not %.80q", Lead, agent)
	}
	err = w.transact(ctx, func(t *tx) error {
		held, valid, err := t.committer(w.Dir, present)
		if err != nil {
			return err
		}
		if token = present; held.Held && !valid {
			return heldError(held)
		} else if !valid {
			token = "gbc_" + rand.Text()
		}
		c = Committer{true, Lead + " (" + caller + ")", moment(t.leaseEnd(lease))}
		return t.exec("INSERT OR REPLACE INTO committers (workspace, token_hash, holder, expires_at) VALUES (?, ?, ?, ?)", w.Dir, hashOf(token), c.Holder, c.Expires.UnixMilli())
	})
	if err != nil {
		return "", Committer{}, err
	}
	return token, c, nil
}

// Release ends the lease that token holds.
func (w Workspace) Release(ctx context.Context, token string) error {
	return w.transact(ctx, func(t *tx) error {
		switch held, valid, err := t.committer(w.Dir, token); {
		case err != nil:
			return err
		case held.Held && !valid:
			return heldError(held)
		}
		return t.exec("DELETE FROM committers WHERE workspace = ?", w.Dir)
	})
}

func heldError(c Committer) error {
	return advice.Errorf("wait until then; its holder renews or releases it by passing committer_token",
		"the committer token is held by %s until %s", c.Holder, c.Expires.Format(time.RFC3339))
}

func hashOf(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
