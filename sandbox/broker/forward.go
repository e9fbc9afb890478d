package broker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
)

func (b *Broker) serve(w http.ResponseWriter, r *http.Request) {
	route, err := b.admit(r)
	if err != nil {
		b.fail(err)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	reply, err := b.forward(r)
	if err != nil || reply.StatusCode/100 != 2 {
		_, _ = io.Copy(io.Discard, r.Body) // a job that is still sending would miss an early refusal
	}
	if err != nil {
		b.fail(err)
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	for _, name := range []string{"Content-Type", "Retry-After"} {
		if value := reply.Header.Get(name); value != "" {
			w.Header().Set(name, string(b.mask([]byte(value))))
		}
	}
	w.WriteHeader(reply.StatusCode)
	if err := b.relay(w, reply.Body, route.MaxReply); err != nil {
		if r.Context().Err() == nil { // a job may hang up when it has seen enough
			b.fail(err)
		}
		panic(http.ErrAbortHandler) // so that the job cannot take a part for the whole
	}
}

// admit uses up the route that r matches.
func (b *Broker) admit(r *http.Request) (Route, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The target as it was sent leaves no room for a host, a query, an escape or "..".
	i := slices.IndexFunc(b.unused, func(route Route) bool { return route.Method == r.Method && route.matches(r.RequestURI) })
	if i < 0 {
		return Route{}, fmt.Errorf("%w: %.10q %.100q is not on its list", ErrRefused, r.Method, r.RequestURI)
	}
	route := b.unused[i]
	if r.ContentLength < 0 || r.ContentLength > route.MaxBody {
		return Route{}, fmt.Errorf("%w: its body needs a stated length of at most %d bytes", ErrRefused, route.MaxBody)
	}
	b.unused = slices.Delete(b.unused, i, i+1)
	return route, nil
}

func (r Route) matches(target string) bool {
	return slices.EqualFunc(strings.Split(r.Path, "/"), strings.Split(target, "/"), func(want, got string) bool {
		if want == "{id}" {
			return got != "" && len(got) < 19 && strings.Trim(got, "0123456789") == ""
		}
		return want == got
	})
}

func (b *Broker) forward(r *http.Request) (*http.Response, error) {
	ctx := httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.outcome.Connected = true
	}})
	out, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimSuffix(b.server.URL.String(), "/")+r.RequestURI, nil)
	if err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("User-Agent", "glovebox")
	if r.ContentLength > 0 {
		out.Body, out.ContentLength = io.NopCloser(r.Body), r.ContentLength
		out.Header.Set("Content-Type", r.Header.Get("Content-Type"))
	}
	if b.server.Key != "" {
		out.Header.Set("Authorization", b.server.Scheme+" "+b.server.Key)
	}
	reply, err := b.transport.RoundTrip(out)
	if err == nil && reply.StatusCode/100 == 3 {
		reply.Body.Close()
		return nil, fmt.Errorf("%w to %.200q", ErrRedirect, b.mask([]byte(reply.Header.Get("Location"))))
	}
	return reply, err
}

// relay copies a reply, holding back each read's end in case the key lies across two.
func (b *Broker) relay(w io.Writer, body io.Reader, most int64) error {
	buf := make([]byte, 256<<10+len(b.server.Key))
	var total int64
	for held := 0; ; {
		n, err := body.Read(buf[held:])
		if total += int64(n); total > most {
			return fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, most>>20)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("the reply broke off: %w", err)
		}
		data := b.mask(buf[:held+n])
		ready := len(data)
		if err == nil {
			ready = max(ready-len(b.server.Key), 0)
		}
		if _, lost := w.Write(data[:ready]); lost != nil || err != nil {
			return lost
		}
		held = copy(buf, data[ready:])
	}
}

// mask overwrites the key in data, since a server's debug page repeats the request's headers.
func (b *Broker) mask(data []byte) []byte {
	const shortest = 8 // a shorter key would match a report's own text
	key := []byte(b.server.Key)
	for rest := data; len(key) >= shortest; {
		i := bytes.Index(rest, key)
		if i < 0 {
			break
		}
		rest = rest[i+copy(rest[i:], bytes.Repeat([]byte("*"), len(key))):]
	}
	return data
}

func (b *Broker) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outcome.Err == nil {
		b.outcome.Err = err
	}
}
