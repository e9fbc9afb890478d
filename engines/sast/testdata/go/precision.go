package shop

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"example.com/shop/store"
)

var allowed = map[string]bool{"ls": true}

func choose(s string, keep bool) string {
	if keep {
		return s
	}
	return "ls"
}

func folding(r *http.Request) {
	x, n := r.FormValue("x"), 12
	y := x
	if 5*9-n > 30 {
		y = "ls"
	}
	exec.Command(y)
	if n/8 == 1 {
		y = x
	}
	exec.Command(y) // want 78
	switch "xyz"[1] {
	case 'x', 'z':
		y = x
	case 'y':
		y = "ls"
	}
	exec.Command(y)
	switch {
	case n > 5:
		fallthrough
	case n < 0:
		y = x
	}
	exec.Command(y) // want 78
	exec.Command(choose(x, false))
	exec.Command(choose(x, true)) // want 78
}

func containers(r *http.Request) {
	x := r.FormValue("x")
	m := map[string]string{"a": "ls", "b": x}
	alias := m
	exec.Command(m["a"])
	alias["a"] = x
	exec.Command(m["a"]) // want 78
	var items []string
	items = append(items, "a", x, "c")
	items = items[1:]
	exec.Command(items[0]) // want 78
	exec.Command(items[1])
	for _, item := range items {
		exec.Command(item) // want 78
	}
	var b strings.Builder
	b.WriteString("ls ")
	exec.Command("sh", "-c", b.String())
	b.WriteString(x)
	exec.Command("sh", "-c", b.String())              // want 78
	exec.Command("sh", "-c", fmt.Sprintf("ls %s", x)) // want 78
	exec.Command(html.EscapeString(x))                // want 78
	decoded, _ := base64.StdEncoding.DecodeString(x)
	exec.Command(string(decoded)) // want 78
	n, _ := strconv.Atoi(x)
	exec.Command(fmt.Sprint(n))
	exec.Command(x) // want 78
}

func guards(r *http.Request) {
	a, b, c, d, e := r.FormValue("a"), r.FormValue("b"), r.FormValue("c"), r.FormValue("d"), r.FormValue("e")
	if !allowed[a] || !slices.Contains([]string{"ls"}, b) {
		return
	}
	exec.Command(a + b)
	exec.Command(c) // want 78
	if err := store.Validate(c); err != nil {
		return
	}
	exec.Command(c)
	if _, ok := allowed[d]; ok {
		exec.Command(d)
	}
	if _, err := strconv.Atoi(e); err == nil {
		exec.Command(e)
	}
}
