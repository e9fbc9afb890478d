// Package detonate has a CAPEv2 or Cuckoo 2 server run a sample, and reads its report.
//
// Each request is made by this executable, in a container with no network, through a
// broker that allows only that request. So the container never sees the key, and this
// process never parses a report. Start at [New]; then [Client.Lookup], [Client.Upload]
// and [Client.Follow]. A program that uses the package calls [RunClient] first.
package detonate

import (
	"cmp"
	"crypto/x509"
	"io"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"glovebox/engines/detonate/internal/api"
	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/text"
	"glovebox/sandbox"
	"glovebox/sandbox/broker"
)

// The kinds of server.
const (
	CAPE   = api.CAPE
	Cuckoo = api.Cuckoo
)

// RunClient does not return if this process was started as the client in a container.
func RunClient() {
	if len(os.Args) == 2 && os.Args[1] == api.Command {
		os.Exit(api.Main())
	}
}

// Options describe the server, and how to treat it. Only URL and Dir are required.
type Options struct {
	Kind   string // [CAPE] if empty
	URL    string
	Key    string
	CAFile string // certificates to trust instead of the system's

	Route   string        // the guest's network; "none" if empty
	RunTime time.Duration // of the sample in the guest; 0 leaves it to the server

	Poll      time.Duration // the first pause between polls; 15 seconds if 0
	MaxUpload int64         // 100 MiB if 0
	MaxReport int64         // 4 GiB if 0

	// Dir is a private folder for the broker's sockets. An engine must see it at the same path.
	Dir string
	// Progress, if set, is told what is being waited for.
	Progress func(message string)
}

// Client talks to one server, on behalf of one caller at a time.
type Client struct {
	options Options
	server  broker.Server
	runner  sandbox.Runner
	place   sandbox.Place
}

// New checks the options. It sends nothing.
func New(runner sandbox.Runner, o Options) (*Client, error) {
	o.Kind, o.Route = cmp.Or(o.Kind, CAPE), cmp.Or(o.Route, "none")
	o.Poll, o.MaxUpload, o.MaxReport = cmp.Or(o.Poll, 15*time.Second), cmp.Or(o.MaxUpload, 100<<20), cmp.Or(o.MaxReport, 4<<30)
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	c := &Client{options: o, runner: runner, server: broker.Server{Scheme: "Token", Key: o.Key}}
	if o.Kind == Cuckoo {
		c.server.Scheme = "Bearer"
	}
	if strings.ContainsFunc(o.Key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, advice.Errorf("give the key alone, as the server shows it", "the API key holds a space or a character that no key has")
	}
	if !fitsOption(o.Route) {
		return nil, advice.Errorf("set route in [detonate] to one of the server's routes, such as none", "%.60q cannot name a route", o.Route)
	}
	var err error
	if c.server.URL, err = parseURL(o.URL); err != nil {
		return nil, err
	}
	c.server.Roots, err = readRoots(o.CAFile)
	return c, err
}

// URL returns the server's address in one spelling, however it was written.
func (c *Client) URL() string { return c.server.URL.String() }

// Route returns the network that an upload asks for.
func (c *Client) Route() string { return c.options.Route }

// InClear reports whether requests leave this machine unencrypted.
func (c *Client) InClear() bool {
	host := c.server.URL.Hostname()
	addr, _ := netip.ParseAddr(host)
	return c.server.URL.Scheme == "http" && host != "localhost" && !addr.IsLoopback()
}

// Place returns where the last request was made from.
func (c *Client) Place() sandbox.Place { return c.place }

// parseURL never quotes the address in an error, since it may hold a password.
func parseURL(address string) (*url.URL, error) {
	const next = "write CAPE_API_URL, or url in [detonate], like https://cape.example.org"
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, advice.Errorf(next, "the detonation server's address is no http or https URL")
	case u.User != nil || u.RawQuery != "":
		return nil, advice.Errorf(next+", and put the key in CAPE_API_KEY or api_key", "the detonation server's address holds a user name or a query")
	}
	prefix, _, _ := strings.Cut(u.Path+"/", "/apiv2/") // people paste the API's own address too
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: strings.TrimRight(prefix, "/")}, nil
}

func readRoots(file string) (*x509.CertPool, error) {
	const next, largest = "set ca_file in [detonate] to a certificate in PEM or DER", 4 << 20
	if file == "" {
		return nil, nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, advice.Errorf(next, "read the detonation server's CA: %w", err)
	}
	defer f.Close()
	content, err := io.ReadAll(text.NewReader(io.LimitReader(f, largest)))
	roots := x509.NewCertPool()
	if der, notDER := x509.ParseCertificate(content); notDER == nil {
		roots.AddCert(der)
	} else if err != nil || !roots.AppendCertsFromPEM(content) {
		return nil, advice.Errorf(next, "%s holds no certificate", file)
	}
	return roots, nil
}

// fitsOption reports whether a value stays one value in the servers' "k=v,k=v", which has no escapes.
func fitsOption(value string) bool {
	return len(value) <= 256 && !strings.ContainsFunc(value, func(r rune) bool { return r == ',' || unicode.IsControl(r) })
}
