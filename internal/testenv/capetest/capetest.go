// Package capetest is a CAPEv2 or Cuckoo 2 server for tests, on loopback. It runs nothing:
// it answers in the shapes that the two servers' source gives, oddities included.
//
// Start at [Start]. Unless told otherwise, each upload makes one task that is reported at
// once, with [Report].
package capetest

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Key is the API key that every server requires.
const Key = "0123456789abcdef0123456789abcdef01234567"

// Options choose the kind of server. The zero value is CAPE over plain HTTP.
type Options struct {
	Cuckoo bool
	TLS    bool
}

// Server is safe for concurrent use.
type Server struct {
	URL    string
	CAFile string // under TLS

	options Options
	routes  *http.ServeMux

	mu         sync.Mutex
	tasks      []*Task // a task's id is its place, from 1
	next       []Task
	uploads    []Upload
	requests   []string
	intercepts []intercept
}

// Task is how one analysis goes.
type Task struct {
	// Statuses are given one to each poll, and the last stays. None means "reported".
	Statuses []string
	// Report is the report's JSON, and Stream writes a large one. With neither it is the default.
	Report *string
	Stream func(io.Writer)
	// SHA256 is the upload's unless set, as it is for an archive's member.
	SHA256 string
	TLP    string
	Errors []string
	// RecoveredAs is the task that a "recovered" one was queued again as.
	RecoveredAs int

	id     int
	upload Upload
}

// Upload is a sample as it arrived.
type Upload struct {
	Name    string
	Content []byte
	Fields  url.Values
}

func (u Upload) sha256() string { return fmt.Sprintf("%x", sha256.Sum256(u.Content)) }

type intercept struct {
	part    string
	handler http.HandlerFunc
}

// Start returns a server that stops with the test.
func Start(tb testing.TB, o Options) *Server {
	tb.Helper()
	s := &Server{options: o, routes: http.NewServeMux()}
	if o.Cuckoo {
		s.cuckooRoutes()
	} else {
		s.capeRoutes()
	}
	web := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	web.Config.ErrorLog = log.New(io.Discard, "", 0)
	tb.Cleanup(web.Close)
	if o.TLS {
		web.StartTLS()
		s.CAFile = filepath.Join(tb.TempDir(), "ca.pem")
		if err := os.WriteFile(s.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o644); err != nil {
			tb.Fatal(err)
		}
	} else {
		web.Start()
	}
	s.URL = web.URL
	return s
}

// Environ returns the variables that point Glovebox at a CAPE server.
func (s *Server) Environ() []string { return []string{"CAPE_API_URL=" + s.URL, "CAPE_API_KEY=" + Key} }

// Next says which tasks the next upload makes.
func (s *Server) Next(tasks ...Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = tasks
}

// Add makes tasks for a sample, as if somebody else had uploaded it.
func (s *Server) Add(content []byte, tasks ...Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.create(Upload{Name: "earlier.exe", Content: content}, tasks)
}

// Uploads lists the samples that have arrived.
func (s *Server) Uploads() []Upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.uploads)
}

// Requests lists each request so far, as "METHOD path".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Once has handler answer the next request whose path holds part.
func (s *Server) Once(part string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercepts = append(s.intercepts, intercept{part, handler})
}

// Answer is a handler with a fixed reply. Headers are names and values in turn.
func Answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// LoseReply is a handler that does what was asked, and then drops the connection.
func (s *Server) LoseReply(_ http.ResponseWriter, r *http.Request) {
	s.routes.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	handler, given := s.handlerFor(r), r.Header.Get("Authorization")
	switch {
	case s.options.Cuckoo && given != "Bearer "+Key:
		handler = Answer(http.StatusUnauthorized, `{"message":"Authentication in the form of an 'Authorization: Bearer <TOKEN>' header is required"}`)
	case !s.options.Cuckoo && !strings.EqualFold(given, "Token "+Key):
		handler = Answer(http.StatusUnauthorized, `{"detail":"Invalid token."}`, "WWW-Authenticate", "Token")
	}
	handler(w, r)
}

func (s *Server) handlerFor(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.RequestURI)
	for i, once := range s.intercepts {
		if strings.Contains(r.URL.Path, once.part) {
			s.intercepts = slices.Delete(s.intercepts, i, i+1)
			return once.handler
		}
	}
	if !s.options.Cuckoo && !strings.HasSuffix(r.URL.Path, "/") {
		return Answer(http.StatusMovedPermanently, "", "Location", r.URL.Path+"/")
	}
	return s.routes.ServeHTTP
}
