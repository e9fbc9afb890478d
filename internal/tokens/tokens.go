// Package tokens keeps the bearer tokens of HTTP callers. Only their hashes are stored.
package tokens

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"glovebox/internal/audit"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/store"
)

// EnvName is the name of the token in GLOVEBOX_TOKEN, which no stored one can have.
const EnvName = "env"

// Token is one caller.
type Token struct {
	Name    string      `json:"name"`
	Role    policy.Role `json:"role"`
	Created time.Time   `json:"created_at"`
	Revoked time.Time   `json:"revoked_at,omitzero"`
}

// Table is the tokens in one database.
type Table struct{ DB *sql.DB }

// Create stores a new token, and returns its secret.
func (t Table) Create(ctx context.Context, name string, role policy.Role) (secret string, err error) {
	const longest, letters = 40, "abcdefghijklmnopqrstuvwxyz0123456789.-_@"
	if name == "" || name == EnvName || len(name) > longest || strings.Trim(strings.ToLower(name), letters) != "" {
		return "", hint.Errorf("use up to 40 letters, digits and . - _ @, other than "+EnvName, "%.80q cannot name a token", name)
	}
	secret = "gbt_" + rand.Text()
	err = t.DB.QueryRowContext(ctx, "INSERT INTO tokens (name, role, hash, created_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1",
		name, role, audit.Sum([]byte(secret)), time.Now().Unix()).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		err = hint.Errorf("choose another name, or revoke that one first", "a token named %q exists already", name)
	}
	return secret, err
}

// Revoke ends a token, also for servers that are running.
func (t Table) Revoke(ctx context.Context, name string) error {
	err := t.DB.QueryRowContext(ctx, "UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL RETURNING 1", time.Now().Unix(), name).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return hint.Errorf("`glovebox token list` shows them", "no token named %.80q is in force", name)
	}
	return err
}

// List returns every token, the revoked ones too.
func (t Table) List(ctx context.Context) ([]Token, error) { return t.where(ctx, "true") }

// Find returns the token in force whose secret has this SHA-256, if there is one.
func (t Table) Find(ctx context.Context, hash string) (Token, bool, error) {
	found, err := t.where(ctx, "hash = ? AND revoked_at IS NULL", hash)
	if len(found) == 0 {
		return Token{}, false, err
	}
	return found[0], true, err
}

func (t Table) where(ctx context.Context, condition string, args ...any) ([]Token, error) {
	return store.Rows(ctx, t.DB, func(rows *sql.Rows, token *Token) error {
		var created int64
		var revoked sql.NullInt64
		err := rows.Scan(&token.Name, &token.Role, &created, &revoked)
		if token.Created = time.Unix(created, 0).UTC(); revoked.Valid {
			token.Revoked = time.Unix(revoked.Int64, 0).UTC()
		}
		return err
	}, "SELECT name, role, created_at, revoked_at FROM tokens WHERE "+condition+" ORDER BY rowid", args...)
}
