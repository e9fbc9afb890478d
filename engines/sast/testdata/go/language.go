package shop

import (
	"encoding/json"
	"fmt"
	"net/http"
	run "os/exec"

	"example.com/shop/store"
)

var lastSeen, fixedName string

type texter interface{ Text(string) string }

type keeper struct{}

func (keeper) Text(s string) string { return s }

type dropper struct{}

func (dropper) Text(string) string { return "ls" }

// unrelated has the name of the method, and yet is no texter.
type unrelated struct{}

func (unrelated) Text(s string) { run.Command(s) }

type job struct{ command, name string }

func (j *job) set(command string) { j.command = command }

type timedJob struct {
	job
	seconds int
}

type server struct {
	store  *store.Store
	texter texter
}

func (s *server) imports(w http.ResponseWriter, r *http.Request) {
	x := r.FormValue("x")
	run.Command(store.Echo(x)) // want 78
	run.Command(store.Fixed(x))
	s.store.Find(x)
	s.store.FindBound(x)
	run.Command(s.texter.Text(x)) // want 78
	var t texter = dropper{}
	run.Command(t.Text(x))
}

func structs(w http.ResponseWriter, r *http.Request) {
	x := r.URL.Query().Get("x")
	j := &job{name: "a"}
	j.set(x)
	run.Command(j.command) // want 78
	run.Command(j.name)
	t := timedJob{job: job{x, "a"}}
	run.Command(t.command) // want 78
	run.Command(t.name)
	var decoded timedJob
	json.NewDecoder(r.Body).Decode(&decoded)
	run.Command(decoded.name) // want 78
	run.Command(fmt.Sprint(decoded.seconds))
}

func both(a string) (kept, constant string) {
	kept, constant = a, "ls"
	return
}

func second(all ...string) string { return all[1] }

func into(p *string, s string) { *p = s }

func apply(f func(string) string, s string) string { return f(s) }

func functions(w http.ResponseWriter, r *http.Request) {
	x := r.Header.Get("X")
	a, b := both(x)
	run.Command(a) // want 78
	run.Command(b)
	run.Command(second("a", x)) // want 78
	run.Command(second(x, "ls"))
	var c, d string
	into(&c, x)
	into(&d, "ls")
	run.Command(c) // want 78
	run.Command(d)
	run.Command(apply(func(s string) string { return s + "!" }, x)) // want 78
	run.Command(apply(func(string) string { return b }, x))
	ch := make(chan string)
	go func() { ch <- x }()
	run.Command(<-ch) // want 78
	defer func() {
		run.Command(x) // want 78
	}()
}

func remember(w http.ResponseWriter, r *http.Request) { lastSeen, fixedName = r.Referer(), "ls" }

func recall() {
	run.Command(lastSeen) // want 78
	run.Command(fixedName)
}

func repeat(s string, n int) string {
	if n == 0 {
		return s
	}
	return repeat(s+"x", n-1)
}

func forget(s string, n int) string {
	if n == 0 {
		return "ls"
	}
	return forget(s, n-1)
}

func fail(s string) error { return fmt.Errorf("bad %s", s) }

func recursion(r *http.Request, n int) {
	x := r.PathValue("x")
	run.Command(repeat(x, n)) // want 78
	run.Command(forget(x, n))
	run.Command(fail(x).Error()) // want 78
	run.Command(fail("a").Error())
}
