// Package api is the client that runs inside the container. It carries out one [Request]
// through the broker's socket and prints one [Reply]. It knows neither the server's address
// nor its key, and it never waits or tries again: the engine outside decides that.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/detonate/internal/reduce"
	"glovebox/sandbox"
	"glovebox/sandbox/broker"
)

// Command is the argument that makes the executable this client.
const Command = "__detonate-client"

// The names of the client's inputs.
const (
	RequestFile = "request.json"
	SampleFile  = "sample"
)

// The kinds of server.
const (
	CAPE   = "cape"
	Cuckoo = "cuckoo"
)

// Op is one step of a detonation.
type Op string

// The steps.
const (
	Search Op = "search"
	Upload Op = "upload"
	View   Op = "view"
	Report Op = "report"
)

// Request is one step, with what that step needs.
type Request struct {
	Kind   string
	Op     Op
	SHA256 string
	Task   string

	Name, Password, Route string
	Seconds               int // of the guest's run; 0 leaves it to the server
	Size                  int64
	MaxReport             int64
}

// Reply is a step's outcome.
type Reply struct {
	Fault  *Fault
	Tasks  []analysis.Task
	Notes  []string // what the server says of an upload that it took only in part
	Report reduce.Report
}

// Fault is a step's failure.
type Fault struct {
	Message    string
	Status     int // of HTTP: 200 for a refusal in CAPE's manner, and 0 for no reply at all
	Unreadable bool
	RetryAfter time.Duration
}

func (f *Fault) Error() string { return f.Message }

// Routes lists the requests that the step may make, and no others.
func (r Request) Routes() []broker.Route {
	const small, form = 8 << 20, 16 << 10
	var routes []broker.Route
	for _, path := range r.paths() {
		route := broker.Route{Method: http.MethodGet, Path: path, MaxReply: small}
		switch r.Op {
		case Upload:
			route.Method, route.MaxBody = http.MethodPost, r.Size+form
		case Report:
			route.MaxReply = r.MaxReport
		}
		routes = append(routes, route)
	}
	return routes
}

// paths are the step's own, in the order of their use.
func (r Request) paths() []string {
	if r.Kind == Cuckoo {
		return map[Op][]string{
			Search: {"/files/view/sha256/" + r.SHA256, "/tasks/sample/{id}"},
			Upload: {"/tasks/create/file"},
			View:   {"/tasks/view/" + r.Task},
			Report: {"/tasks/report/" + r.Task},
		}[r.Op]
	}
	return map[Op][]string{
		Search: {"/apiv2/tasks/search/sha256/" + r.SHA256 + "/"},
		Upload: {"/apiv2/tasks/create/file/"},
		View:   {"/apiv2/tasks/view/" + r.Task + "/", "/apiv2/tasks/status/" + r.Task + "/"},
		Report: {"/apiv2/tasks/get/report/" + r.Task + "/"},
	}[r.Op]
}

// Main is the client's whole life, and returns its exit code.
func Main() int {
	var request Request
	doc, err := os.ReadFile(sandbox.InputDir + "/" + RequestFile)
	if err == nil {
		err = json.Unmarshal(doc, &request)
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(Do(request, sandbox.SocketPath, sandbox.InputDir+"/"+SampleFile))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Do carries out a request through the broker at socket.
func Do(request Request, socket, sample string) Reply {
	c := &client{Request: request, sample: sample, transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	steps := map[Op]func() error{Search: c.capeSearch, Upload: c.capeUpload, View: c.capeView, Report: c.report}
	if request.Kind == Cuckoo {
		steps = map[Op]func() error{Search: c.cuckooSearch, Upload: c.cuckooUpload, View: c.cuckooView, Report: c.report}
	}
	if err := steps[request.Op](); err != nil {
		fault, ok := errors.AsType[*Fault](err)
		if !ok {
			fault = &Fault{Message: err.Error()}
		}
		return Reply{Fault: fault}
	}
	return c.reply
}

type client struct {
	Request
	sample    string
	transport *http.Transport
	reply     Reply
}
