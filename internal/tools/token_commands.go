package tools

import (
	"context"

	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/tokens"
)

// TokenInput names an HTTP caller.
type TokenInput struct {
	Name string      `json:"name"`
	Role policy.Role `json:"role,omitempty" enum:"reader,analyst,responder"`
}

// NewToken is a caller, with the secret that is shown this once.
type NewToken struct {
	TokenInput
	Token string `json:"token"`
}

// Tokens lists the callers.
type Tokens struct {
	Tokens []tokens.Token `json:"tokens"`
}

// CreateToken makes a bearer token. No agent can call it.
var CreateToken = &call.Tool[TokenInput, NewToken]{
	Name: "token_create", Traits: policy.Traits{Effect: policy.Additive},
	Run: func(ctx context.Context, c *call.Call, in TokenInput) (NewToken, error) {
		secret, err := tokens.Table{DB: c.DB}.Create(ctx, in.Name, in.Role)
		c.ShowOnce(secret)
		return NewToken{in, secret}, err
	},
}

// RevokeToken ends one.
var RevokeToken = &call.Tool[TokenInput, TokenInput]{
	Name: "token_revoke", Traits: policy.Traits{Effect: policy.Destructive},
	Run: func(ctx context.Context, c *call.Call, in TokenInput) (TokenInput, error) {
		return in, tokens.Table{DB: c.DB}.Revoke(ctx, in.Name)
	},
}

// ListTokens lists them, without their secrets.
var ListTokens = &call.Tool[struct{}, Tokens]{
	Name: "token_list", Traits: policy.Traits{Effect: policy.ReadOnly},
	Run: func(ctx context.Context, c *call.Call, _ struct{}) (Tokens, error) {
		all, err := tokens.Table{DB: c.DB}.List(ctx)
		return Tokens{all}, err
	},
}
