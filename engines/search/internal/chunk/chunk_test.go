package chunk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

func samples(tb testing.TB) *txtar.Archive {
	archive, err := txtar.ParseFile("testdata/languages.txtar")
	if err != nil {
		tb.Fatal(err)
	}
	return archive
}

// The archive starts with the chunks that its files must give.
func TestEachLanguage(t *testing.T) {
	archive := samples(t)
	for _, lineEnd := range []string{"\n", "\r\n"} {
		var got strings.Builder
		for _, f := range archive.Files {
			for _, c := range Split(t.Context(), f.Name, strings.ReplaceAll(string(f.Data), "\n", lineEnd)) {
				fmt.Fprintf(&got, "%s:%d-%d %s %s %q %q\n", f.Name, c.Start, c.End, c.Kind, c.Symbol, c.Signature, strings.Join(strings.Fields(c.Doc), " "))
			}
		}
		if diff := cmp.Diff(string(archive.Comment), got.String()); diff != "" {
			t.Errorf("with %q:\n%s", lineEnd, diff)
		}
	}
}

func TestLongTextComesInWindows(t *testing.T) {
	var got []int
	for _, c := range Split(t.Context(), "log.txt", strings.Repeat("line\n", 90)) {
		got = append(got, c.Start, c.End)
	}
	if want := []int{1, 40, 41, 80, 81, 90}; !cmp.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzSplit(f *testing.F) {
	for _, file := range samples(f).Files {
		f.Add(file.Name, string(file.Data))
	}
	f.Fuzz(func(t *testing.T, name, source string) {
		total := 0
		for _, c := range Split(t.Context(), name, source) {
			if total += len(c.Body); c.Start < 1 || c.End < c.Start || c.End > strings.Count(source, "\n")+1 || total > len(source) {
				t.Errorf("got %+v", c)
			}
		}
	})
}
