package config

import (
	"strings"
	"time"
)

// HTTP is the [http] table. Its paths are as written: pass them through [Config.Path].
type HTTP struct {
	Listen      string `json:"listen,omitempty"`
	TLSCert     string `json:"tls_cert,omitempty"`
	TLSKey      string `json:"tls_key,omitempty"`
	BehindProxy bool   `json:"behind_proxy,omitempty"`
	// PublicURL is where callers reach the server, if that is not where it listens.
	PublicURL      string   `json:"public_url,omitempty"`
	AllowedHosts   []string `json:"allowed_hosts,omitempty"`
	AllowedOrigins []string `json:"allowed_origins,omitempty"`

	// RateLimit is each caller's requests a second. 0 is no limit.
	RateLimit       float64  `json:"rate_limit,omitempty" min:"0"`
	MaxUploadMB     int64    `json:"max_upload_mb,omitempty" min:"1" max:"1048576"`
	ReadTimeout     Duration `json:"read_timeout,omitempty"`
	IdleTimeout     Duration `json:"idle_timeout,omitempty"`
	ShutdownTimeout Duration `json:"shutdown_timeout,omitempty"`

	// Token comes from the environment only.
	Token string `json:"-"`
}

func defaultHTTP() HTTP {
	return HTTP{Listen: "127.0.0.1:8765", RateLimit: 15, MaxUploadMB: 1024,
		ReadTimeout: Duration(30 * time.Second), IdleTimeout: Duration(2 * time.Minute), ShutdownTimeout: Duration(time.Minute)}
}

func (h *HTTP) override(getenv Getenv) { h.Token = strings.TrimSpace(getenv("GLOVEBOX_TOKEN")) }
