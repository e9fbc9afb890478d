package sources

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestWalk(t *testing.T) {
	fsys := fstest.MapFS{
		".gitignore":     {Data: []byte("\xef\xbb\xbf# made\r\n*_gen.py\r\n/top.py\r\nout/\r\ndocs/**\r\n!docs/conf.py\r\n")},
		"a/.gitignore":   {Data: []byte("!keep_gen.py\nb/**/deep.go\n")},
		"big.py":         {Data: make([]byte, MaxSize+1)},
		"inside.py":      {Mode: fs.ModeSymlink, Data: []byte("a/top.py")},
		"outside.py":     {Mode: fs.ModeSymlink, Data: []byte("../x.py")},
		"pipe.py":        {Mode: fs.ModeNamedPipe},
		"a/b/c/deep.go":  {},
		"a/b/deep.go":    {},
		"a/keep_gen.py":  {},
		"a/out/x.js":     {},
		"a/top.py":       {},
		"a/vendor/v.go":  {},
		"a/x_gen.py":     {},
		"docs/conf.py":   {},
		"docs/other.py":  {},
		"notes.txt":      {},
		"secret/hide.py": {},
		"top.py":         {},
	}
	for under, want := range map[string][]string{
		"":         {"a/keep_gen.py", "a/top.py", "docs/conf.py", "big.py: too large", "outside.py: a symlink", "pipe.py: not a"},
		"a":        {"a/keep_gen.py", "a/top.py"},
		"a/vendor": {"a/vendor/v.go"},
		"top.py":   {"top.py"},
	} {
		files, skipped, err := Walk(t.Context(), fsys, Options{Under: under, ExcludeDirs: []string{"vendor/"}, Hidden: func(p string) bool { return p == "secret" }})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range files {
			got = append(got, f.Path)
		}
		for _, s := range skipped {
			got = append(got, s.Path+": "+strings.TrimSuffix(strings.Join(strings.Fields(s.Reason)[:2], " "), ":"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("under %q: %s", under, diff)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, saved := range []string{"aé\n", "\xef\xbb\xbfaé\n", "a\xe9\n", "\xff\xfea\x00\xe9\x00\n\x00", "\x00a\x00\xe9\x00\n", "aé\r"} {
		if got := Decode([]byte(saved)); got != "aé\n" {
			t.Errorf("%q reads as %q", saved, got)
		}
	}
}
