package search_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"glovebox/engines/search"
)

const auth = `class Session:
    def verify_password(self, given):
        """Compare a hash in constant time."""
        return compare(self.hash, given)
`

type project struct {
	search.Tree
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project {
	dir := t.TempDir()
	p := project{search.Tree{FS: os.DirFS(dir), ID: dir, CacheDir: t.TempDir()}, t, dir}
	p.write("app/auth.py", auth)
	p.write("app/views.py", "def login(s):\n    s.verify_password(1)\n    s.verify_password(2)\n")
	p.write("app2/tests/test_auth.py", "def verify_password(): pass\n")
	p.write("README.md", "# App\nCall verify_password first.\n")
	return p
}

func (p project) write(name, text string) {
	p.t.Helper()
	path := filepath.Join(p.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		p.t.Fatal(err)
	}
}

func (p project) report(q search.Query) search.Report {
	r, err := p.Search(p.t.Context(), q)
	if err != nil {
		p.t.Errorf("%+v: %v", q, err)
	}
	return r
}

// want requires these results, as path:symbol in order.
func (p project) want(q search.Query, want string) {
	p.t.Helper()
	var got []string
	for _, r := range p.report(q).Results {
		got = append(got, r.Path+":"+r.Symbol)
	}
	if strings.Join(got, " ") != want {
		p.t.Errorf("%+v: got %q, want %q", q, got, want)
	}
}

const definition = "app/auth.py:Session.verify_password"

func TestDefinitionsComeFirst(t *testing.T) {
	p := newProject(t)
	for _, text := range []string{"verify_password", "verifyPassword", "verify password", "def verify_password", "Session.verify_password()",
		"auth.verify_password", "comparing hashes in constant time"} {
		p.want(search.Query{Text: text, Most: 1}, definition)
	}
	p.want(search.Query{Text: "verify_password", Under: "app"}, definition+" app/views.py:login")
	p.want(search.Query{Text: "verify_password", Under: "README.md"}, "README.md:")
}

func TestAnyQueryIsPlainText(t *testing.T) {
	p := newProject(t)
	for _, text := range []string{`"login`, "login*", "NEAR(login", "body:login", "login AND NOT", "^login -", "login'; DROP TABLE chunks; --", "{login}\x00\xff"} {
		p.want(search.Query{Text: text, Most: 1}, "app/views.py:login")
	}
	for _, text := range []string{"*", `""`, "_", "OR"} {
		p.want(search.Query{Text: text}, "")
	}
	if _, err := p.Search(t.Context(), search.Query{Text: " "}); err == nil {
		t.Error("an empty query is answered")
	}
}

func TestModes(t *testing.T) {
	p := newProject(t)
	p.write("app/auth.py", "\ufeff"+strings.ReplaceAll(auth, "\n", "\r\n"))
	for q, want := range map[search.Query]string{
		{Text: "Session"}:                        strings.TrimSpace(auth),
		{Text: "Session", Mode: search.Skeleton}: "class Session:\n    def verify_password(self, given):",
		{Text: "Session", Mode: search.Compact}:  "class Session:",
		{Text: "first", Mode: search.Compact}:    "Call verify_password first.",
	} {
		if got := p.report(q).Results[0].Text; got != want {
			t.Errorf("%+v: got %q", q, got)
		}
	}
}

func TestTheNextQuerySeesEachChange(t *testing.T) {
	p, q := newProject(t), search.Query{Text: "alpha"}
	p.write("a.go", "package a\nfunc alpha() {}\n")
	p.want(q, "a.go:alpha")
	before, _ := os.Stat(p.dir + "/a.go")
	p.write("a.go", "package a\nfunc omega() {}\n")
	if err := os.Chtimes(p.dir+"/a.go", time.Time{}, before.ModTime()); err != nil {
		t.Fatal(err)
	}
	p.want(q, "")
	q.Text = "omega"
	if err := os.Rename(p.dir+"/a.go", p.dir+"/b.go"); err != nil {
		t.Fatal(err)
	}
	p.want(q, "b.go:omega")
	p.write(".gitignore", "b.go")
	p.want(q, "")
}

func TestOnlyWhatChangedIsReadAgain(t *testing.T) {
	files, read := fstest.MapFS{"a.py": {Data: []byte(auth)}, "b.py": {Data: []byte("x = 1")}}, 0
	p := project{t: t, Tree: search.Tree{FS: files, CacheDir: t.TempDir(), Progress: func(int, int) { read++ }}}
	for _, want := range []int{2, 3, 4} {
		if p.report(search.Query{Text: "x"}); read != want {
			t.Errorf("%d files were read, want %d", read, want)
		}
		files["b.py"].Data = append(files["b.py"].Data, '1')
	}
}

func TestADamagedIndexIsMadeAgain(t *testing.T) {
	p, q := newProject(t), search.Query{Text: "verify_password", Most: 1}
	p.want(q, definition)
	indexes, _ := filepath.Glob(p.CacheDir + "/*.db")
	whole, _ := os.ReadFile(indexes[0])
	const page = 4096
	for _, damaged := range [][]byte{[]byte("junk"), whole[:len(whole)/2], append(whole[:page:page], bytes.Repeat([]byte{0xff}, len(whole)-page)...)} {
		if err := os.WriteFile(indexes[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		p.want(q, definition)
	}
}

func TestSearchesAtOnce(t *testing.T) {
	p := newProject(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { p.want(search.Query{Text: "login", Most: 1}, "app/views.py:login") })
	}
	all.Wait()
}

func TestSaysWhatItDidNotSearch(t *testing.T) {
	p := newProject(t)
	p.write("big.log", strings.Repeat("needle\n", 400_000))
	p.write("program", strings.Repeat("needle\x00", 400_000))
	p.write(".env", "needle=1")
	p.Secret = func(name string, _ io.ReaderAt) bool { return name == ".env" }
	for range 2 {
		if r := p.report(search.Query{Text: "needle"}); len(r.Results) > 0 || fmt.Sprint(r.Skipped) != "[{big.log too large: 2734 KiB, and the limit is 2048}]" {
			t.Errorf("got %+v", r)
		}
	}
}
