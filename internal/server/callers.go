package server

import (
	"context"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	mcpserver "github.com/mark3labs/mcp-go/server"
	"golang.org/x/time/rate"

	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/tokens"
)

// caller is one token's own server.
type caller struct {
	*Server
	streamable *mcpserver.StreamableHTTPServer
	sse        *mcpserver.SSEServer

	limiter  *rate.Limiter
	refusals rate.Sometimes // of those past the limit, few are audited, or they would be the flood
	open     atomic.Int64   // streams
	streams  context.Context
	dismiss  context.CancelFunc
}

func (t *team) newCaller(token tokens.Token) (*caller, error) {
	base := t.base
	base.Caller = call.Caller{Name: "http:" + token.Name, Owner: "http:" + token.Name}
	s, err := New(t.env.For(base.Caller.Owner, token.Role), base)
	if err != nil {
		return nil, err
	}
	s.track = t.track
	c := &caller{Server: s, limiter: rate.NewLimiter(rate.Inf, 0), refusals: rate.Sometimes{Interval: time.Second}}
	if perSecond := t.settings.RateLimit; perSecond > 0 {
		c.limiter = rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(min(2*perSecond, math.MaxInt32))))
	}
	c.streams, c.dismiss = context.WithCancel(t.streams)
	// Host is checked before these, for every route alike.
	c.streamable = mcpserver.NewStreamableHTTPServer(s.mcp, mcpserver.WithStateful(true), mcpserver.WithSessionIdleTTL(time.Hour),
		mcpserver.WithDisableLocalhostProtection(true), mcpserver.WithStreamableHTTPLogger(slog.Default()))
	c.sse = mcpserver.NewSSEServer(s.mcp, mcpserver.WithMessageEndpoint("/messages"), mcpserver.WithUseFullURLForMessageEndpoint(false),
		mcpserver.WithSSEDisableLocalhostProtection(true), mcpserver.WithKeepAliveInterval(30*time.Second))
	return c, nil
}

// track counts a call, and ties it to the server's life, which the SSE transport does not.
func (t *team) track(ctx context.Context, tool string) (context.Context, func(outcome string)) {
	t.working.Add(1)
	began := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	untie := context.AfterFunc(t.alive, cancel)
	return ctx, func(outcome string) {
		untie()
		cancel()
		t.metrics.called(tool, outcome, time.Since(began))
		t.working.Add(-1)
	}
}

// identify asks the database at every request, so that a revocation holds at once.
func (t *team) identify(ctx context.Context, hash string) (tokens.Token, bool, error) {
	if given := t.settings.Token; given != "" && subtle.ConstantTimeCompare([]byte(hash), []byte(audit.Sum([]byte(given)))) == 1 {
		return tokens.Token{Name: tokens.EnvName, Role: policy.Responder}, true, nil
	}
	return tokens.Table{DB: t.env.DB}.Find(ctx, hash)
}

// callerOf returns nil for a secret that is not in force.
func (t *team) callerOf(ctx context.Context, secret string) (*caller, error) {
	hash := audit.Sum([]byte(secret))
	token, known, err := t.identify(ctx, hash)
	if !known {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.callers[hash] == nil {
		c, err := t.newCaller(token)
		if err != nil {
			return nil, err
		}
		t.callers[hash] = c
	}
	return t.callers[hash], nil
}

// dismissRevoked closes the streams that a revoked token still has open.
func (t *team) dismissRevoked(ctx context.Context) {
	t.mu.Lock()
	callers := maps.Clone(t.callers)
	t.mu.Unlock()
	for hash, c := range callers {
		if _, known, err := t.identify(ctx, hash); !known && err == nil {
			c.dismiss()
			_ = c.streamable.Shutdown(ctx) // it has no listener of its own that could fail
			t.mu.Lock()
			delete(t.callers, hash)
			t.mu.Unlock()
		}
	}
}

// authenticated lets through the requests of a caller who is within their rate.
func (t *team) authenticated(serve func(http.ResponseWriter, *http.Request, *caller)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		challenge := fmt.Sprintf(`Bearer realm="glovebox", resource_metadata="%s%s/mcp"`, t.originOf(r), metadataPath)
		if !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", challenge)
			refuse(w, http.StatusUnauthorized, nil, "send a token in the header Authorization: Bearer; the operator makes one with `glovebox token create`")
			return
		}
		switch c, err := t.callerOf(r.Context(), strings.TrimSpace(secret)); {
		case err != nil:
			slog.Error("a token could not be checked", "error", err)
			refuse(w, http.StatusServiceUnavailable, nil, "the token could not be checked; see the server's log")
		case c == nil:
			w.Header().Set("WWW-Authenticate", challenge+`, error="invalid_token"`)
			refuse(w, http.StatusUnauthorized, nil, "the token is unknown or revoked; ask the operator for a new one")
		case !c.limiter.Allow():
			noteCaller(w, c)
			why := fmt.Errorf("past the rate limit of %v requests a second; wait a moment, then send it again", t.settings.RateLimit)
			c.refusals.Do(func() { _ = c.env.Refuse(r.Context(), c.request, "(unread)", nil, why) })
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, nil, why.Error())
		default:
			noteCaller(w, c)
			serve(w, r, c)
		}
	})
}
