package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"glovebox/internal/call"
	"glovebox/internal/config"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// team serves many callers over HTTP. Each token gets an MCP server of its own, so that no
// session, request id or cancellation of one can meet another's.
type team struct {
	*Listener
	env      *call.Env
	base     call.Request
	settings config.HTTP
	metrics  *metrics

	alive    context.Context // ends when the time to finish has run out
	streams  context.Context // ends when no call has anything left to send
	stopping atomic.Bool
	working  atomic.Int64 // calls

	mu      sync.Mutex
	callers map[string]*caller // by their token's hash
}

// ServeHTTP serves until ctx ends, and then until the running calls and jobs have finished or
// their time to do so is over. Calls are made under base's case and patience.
func ServeHTTP(ctx context.Context, l *Listener, env *call.Env, base call.Request) error {
	alive, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	streams, endStreams := context.WithCancel(alive)
	defer endStreams()
	t := &team{Listener: l, env: env, base: base, settings: env.Config.HTTP, alive: alive, streams: streams, callers: map[string]*caller{}}
	t.metrics = newMetrics(&t.working)
	server := &http.Server{Handler: t.routes(), TLSConfig: l.tls, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: time.Duration(t.settings.ReadTimeout), ReadTimeout: time.Duration(t.settings.ReadTimeout), IdleTimeout: time.Duration(t.settings.IdleTimeout),
		BaseContext: func(net.Listener) context.Context { return alive }, ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)}
	failed := make(chan error, 1)
	go func() {
		if l.tls != nil {
			failed <- server.ServeTLS(l, "", "")
		} else {
			failed <- server.Serve(l)
		}
	}()
	for sweep := time.Tick(2 * time.Second); ctx.Err() == nil; {
		select {
		case err := <-failed:
			return err
		case <-sweep:
			t.dismissRevoked(ctx)
		case <-ctx.Done():
		}
	}
	t.finish(server, endStreams)
	abandon()
	t.awaitCalls(context.WithoutCancel(ctx)) // which are cancelled now, and have their entries to write
	return nil
}

// finish takes no new call, and lets the running ones end and their replies leave.
func (t *team) finish(server *http.Server, endStreams func()) {
	t.stopping.Store(true)
	slog.Info("stopping once the running calls have finished", "calls", t.working.Load(), "at_most", t.settings.ShutdownTimeout.String())
	grace, cancel := context.WithTimeout(t.alive, time.Duration(t.settings.ShutdownTimeout))
	defer cancel()
	go func() {
		t.awaitCalls(grace)
		time.Sleep(100 * time.Millisecond) // a reply of the SSE transport leaves after its call has ended
		endStreams()
	}()
	if err := errors.Join(server.Shutdown(grace), t.env.AwaitJobs(grace)); err != nil {
		slog.Warn("the calls that are still running are being cancelled; raise shutdown_timeout in [http] to give them longer")
	}
}

func (t *team) awaitCalls(ctx context.Context) {
	for t.working.Load() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

func (t *team) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", t.authenticated(func(w http.ResponseWriter, r *http.Request, c *caller) { t.serveMCP(w, r, c, c.streamable) }))
	mux.Handle("GET /sse", t.authenticated(func(w http.ResponseWriter, r *http.Request, c *caller) { t.serveMCP(w, r, c, c.sse.SSEHandler()) }))
	mux.Handle("POST /messages", t.authenticated(func(w http.ResponseWriter, r *http.Request, c *caller) { t.serveMCP(w, r, c, c.sse.MessageHandler()) }))
	mux.Handle("POST /evidence", t.authenticated(t.serveUpload))
	metrics := promhttp.HandlerFor(t.metrics.registry, promhttp.HandlerOpts{})
	mux.Handle("GET /metrics", t.authenticated(func(w http.ResponseWriter, r *http.Request, _ *caller) { metrics.ServeHTTP(w, r) }))
	mux.HandleFunc("GET /healthz", t.serveHealth)
	mux.HandleFunc("GET "+metadataPath, t.serveMetadata)
	mux.HandleFunc("GET "+metadataPath+"/mcp", t.serveMetadata)
	return t.observed(t.guarded(mux))
}

func (t *team) serveHealth(w http.ResponseWriter, r *http.Request) {
	if err := t.env.DB.QueryRowContext(r.Context(), "SELECT count(*) FROM tokens").Scan(new(int)); err != nil {
		slog.Error("the database does not answer", "error", err)
		refuse(w, http.StatusServiceUnavailable, nil, "the database does not answer; see the server's log")
		return
	}
	writeJSON(w, http.StatusOK, struct {
		Status string `json:"status"`
	}{"ok"})
}

// serveMetadata is RFC 9728's document. It names no authorization server: the operator issues tokens.
func (t *team) serveMetadata(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusOK, struct {
		Resource string   `json:"resource"`
		Name     string   `json:"resource_name"`
		Methods  []string `json:"bearer_methods_supported"`
	}{t.originOf(r) + r.URL.Path[len(metadataPath):], "Glovebox", []string{"header"}})
}

// originOf returns the server's URL as the caller knows it. Its host has been checked.
func (t *team) originOf(r *http.Request) string {
	switch {
	case t.settings.PublicURL != "":
		return t.URL
	case r.TLS != nil || t.settings.BehindProxy:
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
