package server

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"glovebox/internal/config"
	"glovebox/internal/hint"
)

// Listener is an open port, with the names by which it may be reached.
type Listener struct {
	net.Listener
	// URL is where callers reach it.
	URL string

	tls      *tls.Config // nil for plain HTTP
	loopback bool
	hosts    []string
	origins  []string
}

// Listen opens the port. An address with no host is on 127.0.0.1, and any but loopback needs
// TLS or the word that a proxy provides it.
func Listen(c config.HTTP) (l *Listener, err error) {
	address := c.Listen
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, hint.Errorf("write HOST:PORT, or a port alone for 127.0.0.1", "the address to listen on: %w", err)
	}
	host = cmp.Or(host, "127.0.0.1")
	l = &Listener{loopback: isLoopback(host), hosts: slices.Clone(c.AllowedHosts), origins: c.AllowedOrigins}
	if err := l.secure(c); err != nil {
		return nil, err
	}
	if !l.loopback && l.tls == nil && !c.BehindProxy {
		return nil, hint.Errorf("give --tls-cert and --tls-key; or, if a proxy in front provides TLS, --behind-proxy", "%s is not loopback, and tokens would cross the network in the clear", host)
	}
	if l.Listener, err = net.Listen("tcp", net.JoinHostPort(host, port)); err != nil {
		return nil, hint.Wrap(err, "choose another address with --http")
	}
	scheme := "http://"
	if l.tls != nil {
		scheme = "https://"
	}
	l.URL = strings.TrimSuffix(cmp.Or(c.PublicURL, scheme+l.Addr().String()), "/")
	if public, err := url.Parse(l.URL); err == nil {
		l.hosts = append(l.hosts, public.Hostname())
	}
	if self, err := os.Hostname(); err == nil && !l.loopback {
		l.hosts = append(l.hosts, self, host)
	}
	return l, nil
}

func (l *Listener) secure(c config.HTTP) error {
	if c.TLSCert == "" && c.TLSKey == "" {
		return nil
	}
	if c.TLSCert == "" || c.TLSKey == "" {
		return hint.Wrap(errors.New("TLS needs a certificate and its key"), "give both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return hint.Errorf("name a PEM certificate and its key, which this user can read", "load the certificate: %w", err)
	}
	l.tls = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return nil
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}

func hostOf(authority string) string { return (&url.URL{Host: authority}).Hostname() }

// knowsHost stops DNS rebinding, which takes a name: an address always passes.
func (l *Listener) knowsHost(authority string) bool {
	host := strings.TrimSuffix(hostOf(authority), ".")
	if _, err := netip.ParseAddr(host); err == nil || isLoopback(host) || l.tls != nil && l.tls.Certificates[0].Leaf.VerifyHostname(host) == nil {
		return true
	}
	return slices.ContainsFunc(l.hosts, func(known string) bool { return strings.EqualFold(hostOf(known), host) })
}

// listsOrigin reports whether the operator lets pages of this origin call from a browser.
func (l *Listener) listsOrigin(origin string) bool {
	return slices.ContainsFunc(l.origins, func(listed string) bool { return strings.EqualFold(strings.TrimSuffix(listed, "/"), origin) })
}

func (l *Listener) acceptsOrigin(origin, authority string) bool {
	u, err := url.Parse(origin)
	return l.listsOrigin(origin) || err == nil && u.Host != "" && (strings.EqualFold(u.Host, authority) || l.loopback && isLoopback(u.Hostname()))
}
