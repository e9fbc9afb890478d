package detonate

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/detonate/analysis"
	"glovebox/internal/testenv/capetest"
	"glovebox/sandbox"
)

type task = capetest.Task

var cape, cuckoo = capetest.Options{}, capetest.Options{Cuckoo: true}

func statuses(s ...string) task { return task{Statuses: s} }

func summary(r analysis.Result) string {
	s := fmt.Sprint(r.TaskIDs, " ", r.State)
	if r.Score != nil {
		s += fmt.Sprint(" ", *r.Score)
	}
	for _, t := range r.Tasks {
		s += strings.Join(append([]string{""}, t.Errors...), "; ")
	}
	return s
}

func TestCourseOfAnAnalysis(t *testing.T) {
	const quiet = `{"malscore": 0, "behavior": {"processtree": [{"pid": 1}]}}`
	for name, c := range map[string]struct {
		kind    capetest.Options
		has     []task
		next    []task
		on      string
		answer  http.HandlerFunc
		uploads int
		want    string
	}{
		"a miss, then every status":   {next: []task{statuses("pending", "running", "completed", "reported")}, uploads: 1, want: "[1] reported 8.5"},
		"cuckoo":                      {kind: cuckoo, next: []task{statuses("running", "completed", "reported")}, uploads: 1, want: "[1] reported 8.5"},
		"cuckoo has it":               {kind: cuckoo, has: []task{{}}, want: "[1] reported 8.5"},
		"the newest report is reused": {has: []task{{}, {}, statuses("running"), statuses("failed_analysis")}, want: "[2] reported 8.5"},
		"one under way is joined":     {has: []task{statuses("running", "reported")}, want: "[1] reported 8.5"},
		"a failure is not reused":     {has: []task{statuses("failed_processing"), {TLP: "red"}}, uploads: 1, want: "[3] reported 8.5"},
		"two members":                 {next: []task{{SHA256: "a", Report: new(quiet)}, {SHA256: "b"}}, uploads: 1, want: "[1 2] reported 8.5"},
		"a quiet run":                 {has: []task{{Report: new(quiet)}}, want: "[1] reported 0"},
		"a quiet and a failed member": {has: []task{{SHA256: "a", Report: new(quiet)}, {SHA256: "b", Statuses: []string{"banned"}}}, want: "[1 2] reported"},
		"recovered":                   {has: []task{{Statuses: []string{"running", "recovered"}, RecoveredAs: 2}}, want: "[2] reported 8.5"},
		"failed":                      {next: []task{{Statuses: []string{"failed_analysis"}, Errors: []string{"no guest"}}}, uploads: 1, want: "[1] failed; no guest"},
		"TLP red":                     {next: []task{{TLP: "Red"}}, uploads: 1, want: "[1] failed; it has a TLP of RED, so the API gives out no report"},
		"an empty report":             {has: []task{{Report: new("")}}, want: "[1] failed; its report is empty"},
		"a large report":              {has: []task{{Stream: capetest.Large(4 << 20)}}, want: "[1] reported 8.5"},
		"the report is refused at first": {has: []task{{}}, on: "report", want: "[1] reported 8.5",
			answer: capetest.Answer(200, `{"error":true,"error_value":"Task is still being analyzed"}`)},
		"the report is gone": {has: []task{{}}, on: "report", want: "[1] failed; Reports directory does not exist",
			answer: capetest.Answer(200, `{"error":true,"error_value":"Reports directory does not exist"}`)},
		"cuckoo's report is gone": {kind: cuckoo, has: []task{{}}, on: "report", want: "[1] failed; HTTP 404 Not Found: Report not found",
			answer: capetest.Answer(404, `{"message":"Report not found"}`)},
		"a poll fails once": {on: "view", answer: capetest.Answer(502, "<html>"), uploads: 1, want: "[1] reported 8.5"},
		"view is off": {on: "view", uploads: 1, want: "[1] reported 8.5",
			answer: capetest.Answer(200, `{"error":true,"error_value":"Task View API is Disabled"}`)},
		"a throttled upload": {on: "create", answer: capetest.Answer(429, `{"detail":"Request was throttled."}`), uploads: 1, want: "[1] reported 8.5"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.kind)
			if c.has != nil {
				r.Add(content, c.has...)
			}
			if name == "recovered" {
				r.Add([]byte("the task that follows"))
			}
			if r.Next(c.next...); c.answer != nil {
				r.Once(c.on, c.answer)
			}
			got, err := r.detonate()
			if err != nil || summary(got) != c.want || len(r.Uploads()) != c.uploads {
				t.Errorf("got %q, %v, after %q; want %q", summary(got), err, r.Requests(), c.want)
			}
		})
	}
}

func TestRefusalsNameTheirCauseAndRemedy(t *testing.T) {
	const noTask = `{"error":true,"error_value":"Error adding task to database","errors":[{"a.elf":%s}]}`
	for _, c := range []struct {
		on     string
		answer http.HandlerFunc
		want   []string
	}{
		{"create", capetest.Answer(200, fmt.Sprintf(noTask, `"Duplicated file"`)), []string{"a.elf: Duplicated file", "no task was made"}},
		{"create", capetest.Answer(200, fmt.Sprintf(noTask, `{"error":"Linux binaries analysis isn't enabled"}`)), []string{"a.elf: Linux binaries"}},
		{"create", capetest.Answer(200, `{"error":true,"error_value":"File Create API is Disabled"}`), []string{"Disabled", "api.conf"}},
		{"create", capetest.Answer(413, "<html>"), []string{"413", "limit on uploads"}},
		{"create", capetest.Answer(500, "<html>"), []string{"may have arrived", "500"}},
		{"create", capetest.Answer(200, `{"error":[],"data":{"task_ids":[]}}`), []string{"may have arrived", "names no task"}},
		{"search", capetest.Answer(200, "\n<!DOCTYPE html>"), []string{"web page", "CAPE_API_URL"}},
		{"search", capetest.Answer(404, "<html>"), []string{"404", "kind"}},
		{"search", capetest.Answer(403, `{"detail":"bad key `+capetest.Key+`"}`), []string{"bad key ****", "CAPE_API_KEY"}},
		{"search", capetest.Answer(301, "", "Location", "/elsewhere/"), []string{"/elsewhere/", "no redirect is followed"}},
		{"search", capetest.Answer(429, "", "Retry-After", "3600"), []string{"429", "1h0m0s"}},
		{"report", capetest.Answer(200, "<html>"), []string{"web page", "download reports"}},
		{"view", capetest.Answer(200, `{"error":true,"error_value":"Task not found in database"}`), []string{"not found", "task's id"}},
	} {
		r := newRig(t, cape)
		r.Once(c.on, c.answer)
		_, err := r.detonate()
		wantError(t, err, c.want...)
		if n := strings.Count(fmt.Sprint(r.Requests()), "POST"); n > 1 {
			t.Errorf("%q: %d uploads", c.want, n)
		}
	}
	for _, kind := range []capetest.Options{cape, cuckoo} {
		_, err := newRig(t, kind, func(o *Options) { o.Key = "wrong" }).detonate()
		wantError(t, err, "401", "CAPE_API_KEY")
	}
	r := newRig(t, cape, func(o *Options) { o.MaxReport = 1 << 20 })
	r.Next(task{Stream: capetest.Large(2 << 20)})
	_, err := r.detonate()
	wantError(t, err, "too large", "max_report_mb")
}

func TestUploadStatesItsRoute(t *testing.T) {
	for kind, fields := range map[capetest.Options]url.Values{
		cape:   {"route": {"none"}, "options": {"password=a=b"}, "timeout": {"90"}},
		cuckoo: {"options": {"route=none,password=a=b"}, "timeout": {"90"}},
	} {
		r := newRig(t, kind, func(o *Options) { o.RunTime = 90 * time.Second })
		if _, err := r.Upload(t.Context(), r.sample("a=b"), true); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]capetest.Upload{{Name: "voice_.exe", Content: content, Fields: fields}}, r.Uploads()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSendsOnlyWhatWasChecked(t *testing.T) {
	r, data := newRig(t, cape), []byte("before")
	file := sandbox.Input{Name: "a", Data: bytes.NewReader(data), Size: int64(len(data))}
	_, err := r.Prepare(file, "x,route=internet")
	wantError(t, err, "comma", "triage")

	s, _ := r.Prepare(file, "")
	copy(data, "after!")
	_, err = r.Upload(t.Context(), s, true)
	if wantError(t, err, "changed after it was hashed"); len(r.Requests()) > 0 {
		t.Errorf("the server got %q", r.Requests())
	}
}

func TestALostReplyIsNotASecondUpload(t *testing.T) {
	r := newRig(t, cape)
	r.Once("create", r.LoseReply)
	if made, err := r.Upload(t.Context(), r.sample(""), true); err != nil || !made.Recovered || made.Tasks[0].ID != "1" {
		t.Errorf("got %+v, %v", made, err)
	}
	r.Once("create", r.LoseReply)
	_, err := r.Upload(t.Context(), r.sample(""), false) // task 1 must not pass for this one's
	if wantError(t, err, "may have arrived"); len(r.Uploads()) != 2 {
		t.Errorf("the server got %q", r.Requests())
	}
}

func TestASearchThatIsOffIsToldApart(t *testing.T) {
	r := newRig(t, cape)
	r.Once("search", capetest.Answer(200, `{"error":true,"error_value":"Task Search API is Disabled"}`))
	if _, err := r.Lookup(t.Context(), r.sample("")); !errors.Is(err, ErrNoLookup) {
		t.Errorf("got %v", err)
	}
}

func TestWaitsAsLongAsItIsTold(t *testing.T) {
	var said []string
	r := newRig(t, cape, func(o *Options) { o.Progress = func(m string) { said = append(said, m) } })
	r.Add(content, statuses("running"))
	r.Once("view", capetest.Answer(429, "", "Retry-After", "1"))
	began := time.Now()
	got, err := r.Follow(t.Context(), []analysis.Task{{ID: "1"}}, 0)
	if err != nil || summary(got) != "[1] running" || time.Since(began) < time.Second || len(said) != 1 || len(r.Requests()) != 2 {
		t.Errorf("got %q, %v, %q after %q", summary(got), err, said, r.Requests())
	}
	if got, err := r.Follow(t.Context(), got.Tasks, 20*time.Millisecond); err != nil || summary(got) != "[1] running" {
		t.Errorf("when the wait is over: %q, %v", summary(got), err)
	}
}

func TestVerifiesTLS(t *testing.T) {
	secure := capetest.Options{TLS: true}
	r := newRig(t, secure, func(o *Options) { o.CAFile = "" })
	_, err := r.Upload(t.Context(), r.sample(""), true)
	if wantError(t, err, "certificate", "ca_file"); strings.Contains(err.Error(), "may have arrived") || len(r.Requests()) > 0 {
		t.Errorf("got %v after %q", err, r.Requests())
	}
	for name, save := range map[string]func([]byte) []byte{
		"PEM":          func(b []byte) []byte { return b },
		"BOM and CRLF": func(b []byte) []byte { return []byte("\ufeff" + strings.ReplaceAll(string(b), "\n", "\r\n")) },
		"DER":          func(b []byte) []byte { block, _ := pem.Decode(b); return block.Bytes },
	} {
		_, err := newRig(t, secure, func(o *Options) {
			ca, _ := os.ReadFile(o.CAFile)
			_ = os.WriteFile(o.CAFile, save(ca), 0o600)
		}).detonate()
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestReadsWhatPeopleType(t *testing.T) {
	for typed, want := range map[string]string{
		"https://CAPE.invalid/": "https://cape.invalid", " http://cape.invalid:8000/apiv2": "http://cape.invalid:8000",
		"https://cape.invalid/lab/apiv2/tasks/": "https://cape.invalid/lab",
		"cape.invalid:8000":                     "", "https://me:secret@cape.invalid": "", "ftp://cape.invalid": "",
	} {
		if u, err := parseURL(typed); err == nil && u.String() != want || err != nil && (want != "" || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%q: got %v, %v", typed, u, err)
		}
	}
	for typed, want := range map[string]string{"42": "42", " 10, #9 010": "9 10", "1/../2": "", "0": "", "-1": "", ",": ""} {
		tasks, err := ParseTasks(typed)
		var ids []string
		for _, t := range tasks {
			ids = append(ids, t.ID)
		}
		if strings.Join(ids, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", typed, ids, err)
		}
	}
}
