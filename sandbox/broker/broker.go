// Package broker gives a job with no network a few requests to one server.
//
// The job speaks plain HTTP on a Unix socket. The broker takes nothing from a request but
// its method, path, content type and body, adds the credentials itself, and passes the
// reply on without parsing it. Start at [Start].
package broker

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// Errors that callers branch on.
var (
	ErrRefused  = errors.New("the broker refused a request")
	ErrRedirect = errors.New("the server redirected the request")
	ErrTooLarge = errors.New("the server's reply is too large")
)

// Server is the one place that requests go.
type Server struct {
	URL *url.URL // a route's path is added to its own
	// Key, if set, is sent as "Authorization: Scheme Key", and masked in every reply.
	Scheme, Key string
	Roots       *x509.CertPool // nil for the system's
}

// Route is a request that may be made once.
type Route struct {
	Method string
	// Path is matched exactly, except that a segment "{id}" stands for a decimal number.
	Path     string
	MaxBody  int64
	MaxReply int64
}

// Outcome is what became of a job's requests.
type Outcome struct {
	// Err is the first failure that was not the server's own reply.
	Err error
	// Connected is set once a request has had a connection, and so may have arrived.
	Connected bool
}

// Broker serves one job.
type Broker struct {
	server    Server
	transport *http.Transport
	listener  *http.Server
	dir       string
	cancel    context.CancelFunc

	mu      sync.Mutex
	unused  []Route
	outcome Outcome
}

const socketName = "broker.sock"

// Start listens in a new private folder under parent. Requests end when ctx does.
func Start(ctx context.Context, parent string, server Server, routes []Route) (*Broker, error) {
	const connecting, mostConnections = 20 * time.Second, 4
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	socket, err := listen(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the broker's socket: %w", err), os.RemoveAll(dir))
	}
	b := &Broker{server: server, dir: dir, unused: append([]Route(nil), routes...)}
	ctx, b.cancel = context.WithCancel(ctx)
	b.transport = &http.Transport{ // with no proxy: that would be another server
		DialContext:            (&net.Dialer{Timeout: connecting}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: server.Roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    connecting,
		MaxResponseHeaderBytes: 64 << 10,
		DisableKeepAlives:      true, // a request on a reused connection may be sent twice
	}
	b.listener = &http.Server{
		Handler: http.HandlerFunc(b.serve), BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: connecting, MaxHeaderBytes: 16 << 10, ErrorLog: log.New(io.Discard, "", 0),
	}
	go b.listener.Serve(netutil.LimitListener(socket, mostConnections)) //nolint:errcheck // it ends with Close
	return b, nil
}

// listen goes through a descriptor of dir, whose own path may be too long for a socket.
func listen(dir string) (net.Listener, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	path := fmt.Sprintf("/proc/self/fd/%d/%s", f.Fd(), socketName)
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	socket.SetUnlinkOnClose(false) // the descriptor's number will be another file's by then
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}

// Socket is the path to give a job as its socket.
func (b *Broker) Socket() string { return filepath.Join(b.dir, socketName) }

// Close ends every request and removes the socket.
func (b *Broker) Close() error {
	b.cancel()
	return errors.Join(b.listener.Close(), os.RemoveAll(b.dir))
}

// Outcome reports on the requests so far. Unlike what the job says, it can be trusted.
func (b *Broker) Outcome() Outcome {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.outcome
}
