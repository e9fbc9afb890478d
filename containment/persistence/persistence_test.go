package persistence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"glovebox/internal/testenv"
)

func TestUndoGivesTheOriginalBytes(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"bad", "good", "good bad", "", "# bad", "bad\r"})).Draw(t, "lines")
		original := strings.Join(lines, "\n")
		edits, rest := without([]byte(original), Line, "bad")
		if strings.Contains("\n"+string(rest)+"\n", "\nbad\n") {
			t.Fatalf("%q still holds the line", rest)
		}
		if got := string(with(rest, edits)); got != original {
			t.Fatalf("got %q, want %q", got, original)
		}
	})
}

func prepare(t *testing.T, content string) (p *Plan, root *os.Root, file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "crontab")
	write(t, file, content)
	root, err := os.OpenRoot(filepath.Dir(file))
	if err == nil {
		p, err = Prepare(root, Line, "/crontab", "bad")
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close(); root.Close() })
	return p, root, file
}

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAFileThatChangedMeanwhileIsLeftAlone(t *testing.T) {
	p, _, file := prepare(t, "bad\n")
	write(t, file, "bad\nadded since\n")
	err := p.Apply(false)
	got, _ := os.ReadFile(file)
	if left, _ := os.ReadDir(filepath.Dir(file)); err == nil || string(got) != "bad\nadded since\n" || len(left) != 1 {
		t.Errorf("got %v, %q and the files %v", err, got, left)
	}
}

func TestUndoKeepsLaterEdits(t *testing.T) {
	p, root, file := prepare(t, "a\nbad\nb\n")
	if err := p.Apply(false); err != nil {
		t.Fatal(err)
	}
	write(t, file, "a\nb\nadded since\n")
	err := p.Undo(root, nil)
	if got, _ := os.ReadFile(file); err != nil || string(got) != "a\nbad\nb\nadded since\n" {
		t.Errorf("got %v, %q", err, got)
	}
}
