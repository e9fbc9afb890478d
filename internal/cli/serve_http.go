package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/server"
	"glovebox/internal/tokens"
	"glovebox/internal/tools"
)

// configured is the value of a bare --http.
const configured = "default"

// httpFlags are laid over the [http] table.
type httpFlags struct {
	address, cert, key, rate string
	behindProxy              bool
	hosts                    []string
}

func (h *httpFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&h.address, "http", "", "serve HTTP on `ADDR`, by default 127.0.0.1:8765")
	f.Lookup("http").NoOptDefVal = configured
	f.StringVar(&h.cert, "tls-cert", "", "the certificate's PEM `FILE`")
	f.StringVar(&h.key, "tls-key", "", "its key's PEM `FILE`")
	f.BoolVar(&h.behindProxy, "behind-proxy", false, "allow plain HTTP on any address, since a proxy in front provides TLS")
	f.StringSliceVar(&h.hosts, "allowed-hosts", nil, "further `NAMES` by which callers reach the server")
	f.StringVar(&h.rate, "rate-limit", "", "each caller's requests a second, `N` or off (default 15)")
}

func (h *httpFlags) layOver(cfg *config.Config) (err error) {
	c := &cfg.HTTP
	if h.address != configured {
		c.Listen = h.address
	}
	c.TLSCert, c.TLSKey = cmp.Or(h.cert, cfg.Path(c.TLSCert)), cmp.Or(h.key, cfg.Path(c.TLSKey))
	c.BehindProxy, c.AllowedHosts = c.BehindProxy || h.behindProxy, append(c.AllowedHosts, h.hosts...)
	switch strings.ToLower(h.rate) {
	case "":
	case "off":
		c.RateLimit = 0
	default:
		if c.RateLimit, err = strconv.ParseFloat(h.rate, 64); err != nil || !(c.RateLimit > 0) {
			return hint.Errorf("give requests a second, or off", "%.40q is no rate limit", h.rate)
		}
	}
	return nil
}

func (a *app) serveHTTP(ctx context.Context, env *call.Env, base call.Request, flags *httpFlags) error {
	if err := flags.layOver(env.Config); err != nil {
		return err
	}
	l, err := server.Listen(env.Config.HTTP)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := a.ensureToken(ctx, env); err != nil {
		return err
	}
	slog.Info("serving MCP over HTTP", "url", l.URL+"/mcp", "workspace", env.Workspace.Dir(), "state", env.Config.StateDir)
	return server.ServeHTTP(ctx, l, env, base)
}

// ensureToken makes a responder's token on a server's first start, if none is given.
func (a *app) ensureToken(ctx context.Context, env *call.Env) error {
	const guessable = 16
	if given := env.Config.HTTP.Token; given != "" {
		if len(given) < guessable {
			slog.Warn("GLOVEBOX_TOKEN is short enough to be guessed; use 16 random characters or more")
		}
		return nil
	}
	if known, err := (tokens.Table{DB: env.DB}).List(ctx); err != nil || len(known) > 0 {
		return err
	}
	_, first, err := call.Do(ctx, env, a.operator(), tools.CreateToken, tools.TokenInput{Name: "first", Role: policy.Responder})
	if err != nil {
		return err
	}
	if os.Getenv("JOURNAL_STREAM") == "" {
		slog.Warn("made a responder's token, which is shown only now", "name", first.Name, "token", first.Token)
		return nil
	}
	// The journal has many readers, and a long memory.
	file := filepath.Join(env.Config.StateDir, "first-token")
	slog.Warn("made a responder's token; read it from its file, and remove that", "name", first.Name, "file", file)
	return os.WriteFile(file, []byte(first.Token+"\n"), 0o600)
}
