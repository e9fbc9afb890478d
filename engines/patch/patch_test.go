package patch_test

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"glovebox/engines/patch"
	"glovebox/internal/testenv"
)

func diff(text string) patch.Edit { return patch.Edit{Diff: text} }

func content(text string) patch.Edit { return patch.Edit{Content: &text} }

func hunk(start, end int, target, replacement string) patch.Edit {
	return patch.Edit{Hunks: []patch.Hunk{{StartLine: start, EndLine: end, Target: &target, Replacement: replacement}}}
}

func utf16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestPropose(t *testing.T) {
	const abc, twice, change = "a\nb\nc\n", "x\nb\ny\nb\n", "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
	for name, c := range map[string]struct {
		file string
		edit patch.Edit
		want string // or, after "!", a part of the error
	}{
		"wrong counts and lines":    {abc, diff("--- a/f.py\n+++ b/f.py\n@@ -40,9 +41,2 @@ def f\n a\n-b\n+B\n"), "a\nB\nc\n"},
		"a fence, and talk":         {abc, diff("Here:\n```diff\n" + change + "```\n- it renames b\n"), "a\nB\nc\n"},
		"a bare @@, and no newline": {abc, diff("@@\n-b\n+B"), "a\nB\nc\n"},
		"no @@ at all":              {abc, diff("--- f.py\n+++ f.py\n-b\n+B\n"), "a\nB\nc\n"},
		"an indented diff":          {abc, diff("  @@ -2 +2 @@\n  -b\n  +B\n"), "a\nB\nc\n"},
		"context without its space": {"a\n\nb \nc\n", diff("@@ -1 +1 @@\na\n\n b\n-c\n+C\n   \n\n"), "a\n\nb \nC\n"},
		"lines that look like one":  {"a\n-- x\n", diff("@@ -1,2 +1,2 @@\n a\n--- x\n+++ y\n"), "a\n++ y\n"},
		"hunks out of order":        {abc, diff("@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+A\n"), "A\nb\nC\n"},
		"an insertion":              {abc, diff("@@ -1,0 +2 @@\n+new\n"), "a\nnew\nb\nc\n"},
		"the stated one of two":     {twice, diff("@@ -4 +4 @@\n-b\n+B\n"), "x\nb\ny\nB\n"},
		"either of two":             {twice, diff("@@ -3 +3 @@\n-b\n+B\n"), "!fits at line 2 and at line 4"},
		"a mismatch":                {abc, diff("@@ -1,2 +1,2 @@\n a\n-  b\n+B\n"), `!expects "  b" at line 2, which is "b"`},
		"another file":              {abc, diff("--- a/g.py\n+++ b/g.py\n" + change), "!the diff changes"},
		"two files":                 {abc, diff("--- a/f.py\n+++ b/f.py\n" + change + "--- a/g.txt\n+++ b/g.txt\n" + change), "!the diff changes"},
		"a deletion":                {abc, diff("--- a/f.py\n+++ /dev/null\n@@ -1,3 +0,0 @@\n-a\n-b\n-c\n"), "!deletes its file"},
		"no diff":                   {abc, diff("change b to B"), "!holds no hunk"},

		"LF on CRLF":          {"a\r\nb\r\nc\r\n", diff(change), "a\r\nB\r\nc\r\n"},
		"CRLF on LF":          {abc, diff(strings.ReplaceAll(change, "\n", "\r\n")), "a\nB\nc\n"},
		"mixed ends":          {"a\r\nb\nc\n", content("a\nB\nc\n"), "a\r\nB\nc\n"},
		"CR alone":            {"a\rb\rc\r", diff(change), "a\rB\rc\r"},
		"an open last line":   {"a\nb\nc", diff(change), "a\nB\nc"},
		"which gains its end": {"a", diff("@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n"), "a\n"},
		"a BOM":               {"\ufeff" + abc, content("A\n"), "\ufeffA\n"},
		"UTF-16":              {utf16("a\r\nb\r\nc\r\n"), diff(change), utf16("a\r\nB\r\nc\r\n")},
		"Latin-1":             {"caf\xe9\n", hunk(1, 1, "café", "thé"), "th\xe9\n"},
		"past Latin-1":        {"caf\xe9\n", content("日本\n"), "!lacks a character"},
		"a binary":            {"\x7fELF\x00\x00\x00", content("a"), "!is not text"},

		"a shifted hunk":          {abc, hunk(9, 9, "b\n", "B"), "a\nB\nc\n"},
		"a part of a line":        {"f(a)\ng(a)\n", hunk(2, 2, "(a)", "(b)"), "f(a)\ng(b)\n"},
		"without its indentation": {"if a:\n    b\n", hunk(2, 2, "b\n", "c"), "if a:\n    c\n"},
		"a line removed":          {abc, hunk(2, 2, "b", ""), "a\nc\n"},
		"a hunk that fits twice":  {twice, hunk(1, 1, "b", "B"), "!is ambiguous"},
		"an inserting hunk":       {abc, hunk(2, 0, "", "new"), "a\nnew\nb\nc\n"},
		"an appending hunk":       {abc, hunk(4, 4, "", "d"), "a\nb\nc\nd\n"},
		"an empty target":         {abc, hunk(2, 2, "", "new"), "!are not empty"},
		"by number alone":         {abc, patch.Edit{Hunks: []patch.Hunk{{StartLine: 1, EndLine: 2, Replacement: "x"}}}, "x\nc\n"},
		"hunks that overlap":      {abc, patch.Edit{Hunks: append(hunk(1, 2, "a\nb", "x").Hunks, hunk(2, 2, "b", "y").Hunks...)}, "!overlap"},
		"two forms":               {abc, patch.Edit{Diff: change, Content: new("")}, "!in several"},
	} {
		p, err := patch.Propose("src/f.py", []byte(c.file), c.edit)
		if part, refused := strings.CutPrefix(c.want, "!"); refused && (err == nil || !strings.Contains(err.Error(), part)) {
			t.Errorf("%s: got the error %v, want %q", name, err, part)
		} else if !refused && (err != nil || string(p.Content) != c.want) {
			t.Errorf("%s: got %+v, %v; want %q", name, p, err, c.want)
		}
	}
}

func TestAnyRealDiffGivesItsNewText(t *testing.T) {
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "", " ", "-- c", "++ d", "@@", "```"})), func(lines []string) string { return strings.Join(lines, "\n") })
	testenv.Check(t, func(t *rapid.T) {
		before, after := "top\n"+text.Draw(t, "before"), "top\n"+text.Draw(t, "after")+"end"+rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end")
		unified := udiff.Unified("a/f", "b/f", before, after)
		if strings.Contains(unified, "\n--- c\n+++ d\n@@") { // which reads as a header to any program that does not count
			t.Skip()
		}
		crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
		if p, err := patch.Propose("f", []byte(crlf(before)), diff(unified)); err != nil || string(p.Content) != crlf(after) {
			t.Fatalf("got %+v, %v from\n%s", p, err, unified)
		}
	})
}

func FuzzPropose(f *testing.F) {
	f.Add("f.py", "def f():\n    return f'{a['b']}'\n", "@@ -1,2 +1,2 @@\n def f():\n+    import os\n\\ No newline", 1, 2)
	f.Add("f.c", "\xff\xfea\x00", "a", 0, 0)
	f.Fuzz(func(t *testing.T, name, file, text string, start, end int) {
		for _, e := range []patch.Edit{diff(text), content(text), hunk(int(uint8(start)), int(uint8(end)), text, "x")} {
			if p, err := patch.Propose(name, []byte(file), e); err == nil {
				if again, err := patch.Propose(name, p.Content, content("x")); err == nil && len(again.Content) == 0 {
					t.Errorf("%q lost its content", p.Content)
				}
				_, _ = patch.Syntax(t.Context(), p)
			}
		}
	})
}
