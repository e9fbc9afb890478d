package shop

import (
	"container/list"
	"fmt"
	"os/exec"
	"strings"
	"sync"
)

type label string

func (l label) text() string { return string(l) }

type names []string

type link struct {
	value, other string
	next         *link
}

func (e link) changeCopy(s string) { e.other = s }

func same[T any](v T) T { return v }

type holder[T any] struct{ v T }

func (h *holder[T]) get() T { return h.v }

func types(untrusted string) {
	x := untrusted
	exec.Command(label(x).text()) // want 78
	exec.Command(names{"a", x}[0])
	exec.Command(same[string](x))            // want 78
	exec.Command((&holder[string]{x}).get()) // want 78
	e := link{value: x}
	copied := e
	copied.value = "ls"
	exec.Command(e.value) // want 78
	e.changeCopy(x)
	exec.Command(e.other)
	pointer := &e
	pointer.value = "ls"
	exec.Command(e.value)
	field := &e.other
	*field = x
	exec.Command(e.other) // want 78
	exec.Command(struct{ a, b string }{x, "ls"}.b)
	exec.Command([]link{{value: x}, {value: "ls"}}[1].value)
	exec.Command([...]string{0: "a", 1: x}[1]) // want 78
	var array [2]string
	array[0] = x
	exec.Command(array[1])
	var anything any = x
	switch v := anything.(type) {
	case string:
		exec.Command(v) // want 78
	}
	s, ok := anything.(string)
	exec.Command(s) // want 78
	exec.Command(fmt.Sprint(ok))
	y := "ls"
	p := &y
	pp := &p
	**pp = x
	exec.Command(y) // want 78
}

func collections(untrusted string) {
	x := untrusted
	m := map[string]string{"a": x}
	delete(m, "a")
	exec.Command(fmt.Sprint(m))
	var shared sync.Map
	shared.Store("a", x)
	v, _ := shared.Load("a")
	exec.Command(v.(string)) // want 78
	l := list.New()
	l.PushBack(x)
	exec.Command(l.Front().Value.(string)) // want 78
	to := make([]string, 2)
	copy(to, []string{x})
	exec.Command(to[0]) // want 78
	all := []string{"a", x, "b"}
	all = append(all[:1], all[2:]...)
	exec.Command(strings.Join(all, " "))
	for i := range []string{x} {
		exec.Command(fmt.Sprint(i))
	}
	ch := make(chan string, 2)
	ch <- x
	select {
	case got := <-ch:
		exec.Command(got) // want 78
	default:
	}
	for got := range ch {
		exec.Command(got) // want 78
	}
}

func panicking(untrusted string) {
	y := "ls"
	defer func() {
		exec.Command(y) // want 78
	}()
	y = untrusted
	panic(untrusted)
}

func jumping(untrusted string) {
	y := "ls"
	goto end
	y = untrusted
end:
	exec.Command(y)
}
