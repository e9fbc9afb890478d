package broker_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"glovebox/sandbox/broker"
)

const key = "a-key-that-no-job-sees"

var routes = []broker.Route{{Method: "GET", Path: "/tasks/{id}/", MaxReply: 1 << 20}, {Method: "POST", Path: "/new/", MaxBody: 4, MaxReply: 100}}

// start returns a broker for a server of its own, and how many requests that has had.
func start(t *testing.T, handler http.HandlerFunc) (*broker.Broker, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { calls.Add(1); handler(w, r) }))
	t.Cleanup(web.Close)
	address, _ := url.Parse(web.URL + "/base")
	parent := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	b, err := broker.Start(t.Context(), parent, broker.Server{URL: address, Scheme: "Token", Key: key}, routes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := b.Close()
		if left, _ := os.ReadDir(parent); err != nil || len(left) > 0 {
			t.Errorf("Close: %v, and left %v", err, left)
		}
	})
	return b, calls
}

// send writes a request as it is given, so that no client tidies it.
func send(t *testing.T, b *broker.Broker, line, rest string) (status int, body string, err error) {
	t.Helper()
	dir, err := os.Open(filepath.Dir(b.Socket()))
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	conn, err := net.Dial("unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(b.Socket())))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: other.invalid\r\n%s", line, rest)
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0, "", err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(content), err
}

func TestForwardsARouteOnceWithItsOwnHeaders(t *testing.T) {
	b, calls := start(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(w, r.RequestURI, string(body), r.Header.Get("Authorization") == "Token "+key, r.Header["Cookie"], strings.HasPrefix(r.Host, "127."))
	})
	const rest = "Authorization: Token mine\r\nCookie: a=b\r\nContent-Length: 4\r\n\r\ndata"
	if _, body, err := send(t, b, "POST /new/", rest); err != nil || body != "/base/new/ data true [] true\n" || b.Outcome() != (broker.Outcome{Connected: true}) {
		t.Errorf("got %q, %v, %+v", body, err, b.Outcome())
	}
	if status, _, _ := send(t, b, "POST /new/", rest); status != http.StatusForbidden || calls.Load() != 1 {
		t.Errorf("a second upload got %d", status)
	}
}

func TestRefusesWhatIsNotOnItsList(t *testing.T) {
	b, calls := start(t, http.NotFound)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer other.Close()
	requests := map[string]string{
		"POST /new/": "Content-Length: 5\r\n\r\nlarge", "GET /tasks/1/": "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
	}
	for _, line := range []string{"GET /new/", "DELETE /tasks/1/", "GET /tasks/1", "GET /tasks//", "GET /tasks/1/?all", "GET /tasks/../",
		"GET /tasks/%31/", "GET /tasks/1/delete/", "GET " + other.URL + "/tasks/1/", "CONNECT " + other.Listener.Addr().String()} {
		requests[line] = "\r\n"
	}
	for line, rest := range requests {
		if status, _, _ := send(t, b, line, rest); status != http.StatusForbidden {
			t.Errorf("%s: got %d", line, status)
		}
	}
	if o := b.Outcome(); calls.Load() != 0 || o.Connected || !errors.Is(o.Err, broker.ErrRefused) {
		t.Errorf("%d requests got through: %+v", calls.Load(), o)
	}
}

func TestFollowsNoRedirect(t *testing.T) {
	b, calls := start(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login?"+key, http.StatusFound) })
	status, _, _ := send(t, b, "GET /tasks/1/", "\r\n")
	if err := b.Outcome().Err; status != http.StatusBadGateway || calls.Load() != 1 || !errors.Is(err, broker.ErrRedirect) || strings.Contains(err.Error(), key) {
		t.Errorf("got %d, %v", status, err)
	}
}

func TestBreaksOffALargeReply(t *testing.T) {
	b, _ := start(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 1<<20+1)) })
	if _, _, err := send(t, b, "GET /tasks/1/", "\r\n"); err == nil || !errors.Is(b.Outcome().Err, broker.ErrTooLarge) {
		t.Errorf("got %v, %+v", err, b.Outcome())
	}
}

func TestMasksAKeyThatTheServerRepeats(t *testing.T) {
	page := strings.Repeat("<td>"+key, 30000) // so that some lie across two reads
	b, _ := start(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	if _, body, err := send(t, b, "GET /tasks/1/", "\r\n"); err != nil || body != strings.ReplaceAll(page, key, strings.Repeat("*", len(key))) {
		t.Errorf("got %v, and the key %d times in %d bytes", err, strings.Count(body, key), len(body))
	}
}
