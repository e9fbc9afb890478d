package capetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

func (s *Server) capeRoutes() {
	s.handle("POST /apiv2/tasks/create/file/{$}", func(r *http.Request) http.HandlerFunc {
		ids := s.receive(r)
		if ids == nil {
			return capeRefusal("No file was submitted")
		}
		return ok(`{"error":[],"data":{"task_ids":%s,"message":"submitted"},"errors":[],"url":["http://example.tld/submit/status/"]}`, ids)
	})
	s.handle("GET /apiv2/tasks/search/sha256/{hash}/{$}", func(r *http.Request) http.HandlerFunc {
		if found := s.search(r.PathValue("hash")); found != nil {
			return ok(`{"error":[],"data":%s}`, found)
		}
		return ok(`{"data":[],"error":false}`)
	})
	s.handle("GET /apiv2/tasks/status/{id}/{$}", func(r *http.Request) http.HandlerFunc {
		if t := s.task(r); t != nil {
			return ok(`{"error":false,"data":%s}`, t.poll().Status)
		}
		return capeRefusal("Task does not exist")
	})
	s.handle("GET /apiv2/tasks/view/{id}/{$}", func(r *http.Request) http.HandlerFunc {
		if t := s.followed(r); t != nil {
			return ok(`{"error":false,"data":%s}`, t.poll())
		}
		return capeRefusal("Task not found in database")
	})
	s.handle("GET /apiv2/tasks/get/report/{id}/{$}", func(r *http.Request) http.HandlerFunc {
		switch t := s.followed(r); {
		case t == nil:
			return capeRefusal("Task does not exist")
		case strings.HasPrefix(t.status(), "failed"):
			return capeRefusal("Task failed")
		case t.status() != "reported":
			return capeRefusal("Task is still being analyzed")
		case strings.EqualFold(t.TLP, "red"):
			return capeRefusal("Task has a TLP of RED")
		default:
			return t.report(Report)
		}
	})
}

func capeRefusal(why string) http.HandlerFunc { return ok(`{"error":true,"error_value":%s}`, why) }

// cuckooRoutes use the id of a sample's first task as the sample's.
func (s *Server) cuckooRoutes() {
	s.handle("POST /tasks/create/file", func(r *http.Request) http.HandlerFunc {
		if ids := s.receive(r); ids != nil {
			return ok(`{"task_id":%s}`, ids[0])
		}
		return Answer(http.StatusBadRequest, "<title>400 Bad Request</title>")
	})
	s.handle("GET /files/view/sha256/{hash}", func(r *http.Request) http.HandlerFunc {
		if found := s.search(r.PathValue("hash")); found != nil {
			return ok(`{"sample":{"id":%s}}`, found[0].ID)
		}
		return Answer(http.StatusNotFound, `{"message":"File not found"}`)
	})
	s.handle("GET /tasks/sample/{id}", func(r *http.Request) http.HandlerFunc {
		if t := s.task(r); t != nil {
			return ok(`{"tasks":%s}`, s.search(t.upload.sha256()))
		}
		return ok(`{"tasks":[]}`)
	})
	s.handle("GET /tasks/view/{id}", func(r *http.Request) http.HandlerFunc {
		if t := s.task(r); t != nil {
			return ok(`{"task":%s}`, t.poll())
		}
		return Answer(http.StatusNotFound, `{"message":"Task not found"}`)
	})
	s.handle("GET /tasks/report/{id}", func(r *http.Request) http.HandlerFunc {
		if t := s.task(r); t != nil && t.status() == "reported" {
			return t.report(CuckooReport)
		}
		return Answer(http.StatusNotFound, `{"message":"Report not found"}`)
	})
}

// handle chooses a reply under the lock, and sends it outside.
func (s *Server) handle(pattern string, choose func(*http.Request) http.HandlerFunc) {
	s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		reply := choose(r)
		s.mu.Unlock()
		reply(w, r)
	})
}

// ok answers with the values, as JSON, in their places in a template.
func ok(template string, values ...any) http.HandlerFunc {
	var docs []any
	for _, value := range values {
		doc, _ := json.Marshal(value) // it is plain data
		docs = append(docs, doc)
	}
	return Answer(http.StatusOK, fmt.Sprintf(template, docs...), "Content-Type", "application/json")
}

// receive returns no ids for a request without a file, which is how Django sees a chunked one.
func (s *Server) receive(r *http.Request) []int {
	file, header, err := r.FormFile("file")
	if err != nil || r.ContentLength < 0 {
		return nil
	}
	defer file.Close()
	u := Upload{Name: header.Filename, Fields: r.MultipartForm.Value}
	if u.Content, err = io.ReadAll(file); err != nil {
		return nil
	}
	ids := s.create(u, s.next)
	s.uploads, s.next = append(s.uploads, u), nil
	return ids
}

func (s *Server) create(u Upload, tasks []Task) (ids []int) {
	if len(tasks) == 0 {
		tasks = []Task{{}}
	}
	for _, t := range tasks {
		t.id, t.upload = len(s.tasks)+1, u
		s.tasks, ids = append(s.tasks, &t), append(ids, t.id)
	}
	return ids
}

func (s *Server) search(hash string) (found []taskView) {
	for _, t := range s.tasks {
		if t.upload.sha256() == hash || t.SHA256 == hash {
			found = append(found, t.view())
		}
	}
	return found
}

func (s *Server) task(r *http.Request) *Task {
	if id, _ := strconv.Atoi(r.PathValue("id")); id >= 1 && id <= len(s.tasks) {
		return s.tasks[id-1]
	}
	return nil
}

func (s *Server) followed(r *http.Request) *Task {
	t := s.task(r)
	if t != nil && t.status() == "recovered" && t.RecoveredAs > 0 {
		return s.tasks[t.RecoveredAs-1]
	}
	return t
}

type taskView struct {
	ID      int      `json:"id"`
	Target  string   `json:"target"`
	Status  string   `json:"status"`
	Route   string   `json:"route"`
	Machine *string  `json:"machine"`
	TLP     *string  `json:"tlp"`
	AddedOn string   `json:"added_on"`
	Errors  []string `json:"errors"`
	Sample  struct {
		SHA256 string `json:"sha256"`
	} `json:"sample"`
}

func (t *Task) status() string { return cmp.Or(slices.Concat(t.Statuses, []string{"reported"})...) }

func (t *Task) view() taskView {
	v := taskView{ID: t.id, Target: t.upload.Name, Status: t.status(), Route: t.upload.Fields.Get("route"), AddedOn: "2026-01-02 03:04:05", Errors: t.Errors}
	v.Sample.SHA256 = cmp.Or(t.SHA256, t.upload.sha256())
	if t.TLP != "" {
		v.TLP = &t.TLP
	}
	return v
}

func (t *Task) poll() taskView {
	v := t.view()
	if len(t.Statuses) > 1 {
		t.Statuses = t.Statuses[1:]
	}
	return v
}

func (t *Task) report(usual string) http.HandlerFunc {
	switch {
	case t.Stream != nil:
		return func(w http.ResponseWriter, _ *http.Request) { t.Stream(w) }
	case t.Report != nil:
		usual = *t.Report
	}
	return Answer(http.StatusOK, usual, "Content-Type", "application/json; charset=UTF-8")
}
