package server

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics have no label that a caller chooses, and none that names one.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(working *atomic.Int64) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "glovebox_calls_running", Help: "Calls at work now."}, func() float64 { return float64(working.Load()) })
	return &metrics{registry,
		with.NewCounterVec(prometheus.CounterOpts{Name: "glovebox_http_requests_total", Help: "Requests, by route and status code."}, []string{"route", "code"}),
		with.NewCounterVec(prometheus.CounterOpts{Name: "glovebox_calls_total", Help: "Calls, by tool and outcome."}, []string{"tool", "outcome"}),
		with.NewHistogramVec(prometheus.HistogramOpts{Name: "glovebox_call_seconds", Help: "The time to a call's reply.",
			Buckets: prometheus.ExponentialBuckets(0.004, 4, 8)}, []string{"tool"}),
	}
}

func (m *metrics) called(tool, outcome string, took time.Duration) {
	m.calls.WithLabelValues(tool, outcome).Inc()
	m.seconds.WithLabelValues(tool).Observe(took.Seconds())
}

// observed counts and logs each request. The query is left out, since it can hold a session's id.
func (t *team) observed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began, reply := time.Now(), &response{ResponseWriter: w}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(reply, r)
		status, level := cmp.Or(reply.status, http.StatusOK), slog.LevelInfo
		if status == http.StatusOK && (r.URL.Path == "/healthz" || r.URL.Path == "/metrics") {
			level = slog.LevelDebug
		}
		t.metrics.requests.WithLabelValues(cmp.Or(r.Pattern, "other"), strconv.Itoa(status)).Inc()
		slog.Log(r.Context(), level, "request", "method", r.Method, "path", fmt.Sprintf("%.100s", r.URL.EscapedPath()), "status", status,
			"caller", reply.caller, "remote", r.RemoteAddr, "ms", time.Since(began).Milliseconds())
	})
}

// response notes what is answered, and to whom.
type response struct {
	http.ResponseWriter
	status int
	caller string
}

func noteCaller(w http.ResponseWriter, c *caller) {
	if r, ok := w.(*response); ok {
		r.caller = c.request.Caller.Name
	}
}

func (r *response) WriteHeader(status int) {
	if r.status != 0 {
		return
	}
	if r.Header().Get("Access-Control-Allow-Origin") == "*" { // the SSE transport's own idea
		r.Header().Del("Access-Control-Allow-Origin")
	}
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Write gives up on a caller who has stopped reading.
func (r *response) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	control := http.NewResponseController(r.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // every connection of ours has deadlines
	defer control.SetWriteDeadline(time.Time{})               //nolint:errcheck // likewise
	return r.ResponseWriter.Write(p)
}

func (r *response) Flush() {
	r.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(r.ResponseWriter).Flush() // the next write fails too
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
