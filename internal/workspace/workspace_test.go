package workspace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"glovebox/internal/testenv"
)

// fixture has a workspace, an evidence root and a secret outside both.
func fixture(t *testing.T) (w *Workspace, base string) {
	t.Helper()
	base = realPath(t.TempDir())
	at := func(name string) string { return filepath.Join(base, name) }
	var errs []error
	for name, content := range map[string]string{
		"ws/a": "inside", "ws/dir/a": "inside", "ws/.git/config": "inside", "evidence/a": "inside", "ws/ro/a": "inside",
		"ws/state/a": "secret", "outside/a": "secret", "ws-2/a": "secret", "a": "secret",
	} {
		errs = append(errs, os.MkdirAll(filepath.Dir(at(name)), 0o755), os.WriteFile(at(name), []byte(content), 0o644))
	}
	for name, target := range map[string]string{
		"ws/up": "..", "ws/abs": at("outside"), "ws/near": "dir", "ws/own": "state", "ws/git": ".git", "ws/loop": "loop", "evidence/up": "..",
	} {
		errs = append(errs, os.Symlink(target, at(name)))
	}
	w, err := Open(at("ws"), Options{Evidence: []string{at("evidence"), at("ws/ro"), at("unmounted")}, Protected: []string{at("ws/state")}})
	if err := errors.Join(append(errs, err, unix.Mkfifo(at("ws/fifo"), 0o644))...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w, base
}

func read(w *Workspace, path string) (string, error) {
	f, err := w.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(f)
	return string(content), err
}

func TestOpenFile(t *testing.T) {
	w, base := fixture(t)
	for path, want := range map[string]string{
		"a": "inside", "dir/../a": "inside", "near/a": "inside", base + "/ws/a": "inside", base + "/evidence/a": "inside", "../evidence/a": "inside",
		"../a": "outside the workspace", "up/a": "outside the workspace", "abs/a": "outside the workspace",
		base + "/ws-2/a": "outside the workspace", base + "/evidence/up/a": "outside the workspace",
		"state/a": "protected", "own/a": "protected",
		"fifo": "FIFO", "dir": "folder", "gone": "no such file", "": "empty", "a\x00": "NUL", strings.Repeat("a/", 3000): "limit",
	} {
		got, err := read(w, path)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%.40q: got %q, want %q", path, got, want)
		}
	}
	if _, err := w.OpenDir("fifo"); err == nil {
		t.Error("a FIFO opened as a folder")
	}
}

func TestWritable(t *testing.T) {
	w, base := fixture(t)
	for path, want := range map[string]error{
		"new": nil, "near/new": nil, base + "/ws/a": nil,
		"../new": ErrOutside, "up/new": ErrOutside, base + "/evidence/a": ErrOutside,
		".git/config": ErrProtected, "git/config": ErrProtected, "dir/.git": ErrProtected, ".glovebox.toml": ErrProtected,
		"state": ErrProtected, "own/new": ErrProtected, "ro/a": ErrProtected,
	} {
		e, err := w.Writable(path)
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", path, err, want)
		}
		if err == nil {
			e.Close()
		}
	}
}

func TestNoPathLeadsOut(t *testing.T) {
	w, base := fixture(t)
	step := rapid.SampledFrom([]string{"..", ".", "", "dir", "up", "abs", "near", "own", "loop", "ws", "ws-2", "outside", "evidence", "state"})
	testenv.Check(t, func(t *rapid.T) {
		for range 20 {
			start := rapid.SampledFrom([]string{"", "/", base + "/", base + "/ws/", "/proc/self/root" + base + "/"}).Draw(t, "start")
			path := start + strings.Join(append(rapid.SliceOfN(step, 0, 4).Draw(t, "steps"), "a"), "/")
			if got, _ := read(w, path); got == "secret" {
				t.Fatalf("read %q", path)
			}
			if e, err := w.Writable(path); err == nil {
				if e.Close(); !Under(base+"/ws", e.Path) || Under(base+"/ws/state", e.Path) {
					t.Fatalf("%q would write %s", path, e.Path)
				}
			}
		}
	})
}

func TestASwapBetweenCheckAndUseLeadsNowhere(t *testing.T) {
	w, base := fixture(t)
	var done atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		for !done.Load() {
			_ = unix.Renameat2(unix.AT_FDCWD, base+"/ws/dir", unix.AT_FDCWD, base+"/ws/abs", unix.RENAME_EXCHANGE)
		}
	})
	defer wg.Wait()
	defer done.Store(true)
	for allowed, refused := 0, 0; allowed < 500 || refused < 500; {
		switch got, err := read(w, "dir/a"); {
		case got == "secret":
			t.Fatal("read a file outside the workspace")
		case err != nil:
			refused++
		default:
			allowed++
		}
	}
}

func TestUnfit(t *testing.T) {
	for dir, want := range map[string]bool{
		"/": true, "/data/me": true, "/data": true, "/home/other": true, "/etc/ssh": true, "/usr/bin": true, "/tmp": true,
		"/data/me/case": false, "/tmp/case": false, "/srv/cases": false, "/usr/src/app": false,
	} {
		if got := Unfit(dir, "/data/me"); got != want {
			t.Errorf("%s: got %v", dir, got)
		}
	}
}
