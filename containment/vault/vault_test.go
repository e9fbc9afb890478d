package vault

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sys/unix"

	"glovebox/containment/internal/inode"
	"glovebox/internal/testenv"
)

var content = bytes.Repeat([]byte("a harmless imitation\x00\x5a\n"), 5000)

// scene is a file in a folder, and a vault beside it.
type scene struct {
	*Vault
	base, path string
	home       *os.Root
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newScene(t *testing.T) *scene {
	t.Helper()
	base := t.TempDir()
	ok(t, os.Mkdir(base+"/home", 0o755), os.Mkdir(base+"/vault", 0o700), os.WriteFile(base+"/home/sample", content, 0o750))
	return openScene(base)
}

func openScene(base string) *scene {
	return &scene{Open(must(os.OpenRoot(base+"/vault")), Key("key")), base, base + "/home/sample", must(os.OpenRoot(base + "/home"))}
}

func (s *scene) quarantine(t *testing.T, clearImmutable bool) (*Entry, error) {
	subject, err := Hold(s.home, "sample")
	if err != nil {
		return nil, err
	}
	defer subject.Close()
	return s.Quarantine(t.Context(), subject, Origin{Path: s.path, By: "test"}, clearImmutable)
}

// safe is the promise: the original or a verified entry exists, and no entry is unsound.
func (s *scene) safe(t *testing.T) (original bool) {
	t.Helper()
	entries, _, err := s.List()
	ok(t, err)
	for _, e := range entries {
		ok(t, e.Verify(t.Context()))
	}
	got, err := os.ReadFile(s.path)
	if err == nil && !bytes.Equal(got, content) || err != nil && len(entries) == 0 {
		t.Fatalf("the file is lost or changed: %d bytes, %v, %d entries", len(got), err, len(entries))
	}
	return err == nil
}

func (s *scene) describe() Record {
	subject := must(Hold(s.home, "sample"))
	defer subject.Close()
	return must(describe(subject.File, Origin{}))
}

func TestRoundTripKeepsEverything(t *testing.T) {
	testenv.Root(t)
	s := newScene(t)
	ok(t, os.Chown(s.path, 1234, 5678), unix.Chmod(s.path, 0o4751), unix.Setxattr(s.path, "user.origin", []byte("x\x00y"), 0),
		os.Chtimes(s.path, time.Unix(1e9, 5), time.Unix(1.1e9, 7)))
	before := s.describe()
	e := must(s.quarantine(t, false))

	stored := must(os.ReadFile(e.Path()))
	for i := range stored {
		stored[i] ^= 0x5a
	}
	if s.safe(t) || !bytes.Equal(stored, content) {
		t.Fatal("the original is still there, or the entry is not its bytes XORed with 0x5A")
	}
	omitted, err := must(s.Entry(filepath.Base(e.Path()))).Restore(t.Context(), s.home, "sample", true)
	ok(t, err)
	if diff := cmp.Diff(before, s.describe(), cmpopts.IgnoreFields(Record{}, "At", "Changed", "Born")); diff != "" || omitted != nil {
		t.Errorf("omitted %q\n%s", omitted, diff)
	}
	if _, err := e.Restore(t.Context(), s.home, "sample", true); err == nil || !s.safe(t) || e.Verify(t.Context()) != nil {
		t.Errorf("a second restore gave %v", err)
	}
}

func TestAnEditedRecordHandsOutNoPrivilege(t *testing.T) {
	testenv.Root(t)
	s := newScene(t)
	id := must(s.quarantine(t, false)).ID
	record := filepath.Join(s.base, "vault", id+".json")
	const capSetuid = `"xattrs": [{"name": "security.capability", "value": "AQAAAoAAAAAAAAAAAAAAAAAAAAA="}], "inode_flags": 16, "mode": "6755"`
	ok(t, os.WriteFile(record, bytes.Replace(must(os.ReadFile(record)), []byte(`"mode": "0750"`), []byte(capSetuid), 1), 0o600))

	e := must(s.Entry(id))
	omitted := must(e.Restore(t.Context(), s.home, "sample", true))
	if got := s.describe(); e.Sealed || got.Mode != 0o755 || got.Xattrs != nil || got.Locks != 0 || len(omitted) != 3 {
		t.Errorf("got %+v, omitted %q", got, omitted)
	}
}

func TestDamagedBytesAreNeverRestored(t *testing.T) {
	s := newScene(t)
	e := must(s.quarantine(t, false))
	ok(t, os.Truncate(e.Path(), 10))
	if _, err := e.Restore(t.Context(), s.home, "sample", true); err == nil || len(must(os.ReadDir(s.base+"/home"))) != 0 {
		t.Errorf("got %v, and %v", err, must(os.ReadDir(s.base+"/home")))
	}
}

func TestOtherLinksKeepTheirContentAndAreNamed(t *testing.T) {
	s := newScene(t)
	link := s.base + "/elsewhere/twin"
	ok(t, os.Mkdir(filepath.Dir(link), 0o755), os.Link(s.path, link))
	subject := must(Hold(s.home, "sample"))
	defer subject.Close()
	must(s.Quarantine(t.Context(), subject, Origin{Path: s.path}, false))
	count, paths := subject.OtherLinks(t.Context(), s.base+"/home", s.base)
	if count != 1 || !cmp.Equal(paths, []string{link}) || !bytes.Equal(must(os.ReadFile(link)), content) {
		t.Errorf("got %d, %q", count, paths)
	}
}

func TestImmutableOnlyOnRequest(t *testing.T) {
	testenv.Root(t)
	s := newScene(t)
	lock := func(path string, locks uint32) error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		return inode.SetLocks(f, locks)
	}
	if err := errors.Join(lock(s.path, inode.Immutable), lock(s.base+"/home", inode.AppendOnly)); err != nil {
		testenv.Unavailable(t, "needs inode flags: %v", err)
	}
	defer func() { _, _ = lock(s.path, 0), lock(s.base+"/home", 0) }()

	if _, err := s.quarantine(t, false); err == nil || !strings.Contains(err.Error(), "immutable") || !s.safe(t) {
		t.Fatalf("got %v", err)
	}
	e := must(s.quarantine(t, true))
	must(e.Restore(t.Context(), s.home, "sample", true))
	if got, parent := s.describe().Locks, inode.Locks(must(os.Open(s.base+"/home"))); got != inode.Immutable || parent != inode.AppendOnly {
		t.Errorf("the flags are %#x and %#x", got, parent)
	}
}

func TestOnlyARegularFileIsTaken(t *testing.T) {
	s := newScene(t)
	ok(t, s.home.Symlink("sample", "link"), unix.Mkfifo(s.base+"/home/fifo", 0o600), s.home.Mkdir("dir", 0o700))
	for _, name := range []string{"link", "fifo", "dir", "missing"} {
		if _, err := Hold(s.home, name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestAFileThatChangesMeanwhileStays(t *testing.T) {
	for name, change := range map[string]func(s *scene) error{
		"swapped": func(s *scene) error {
			return errors.Join(os.WriteFile(s.path+".new", []byte("newer"), 0o600), os.Rename(s.path+".new", s.path))
		},
		"rewritten": func(s *scene) error { return os.WriteFile(s.path, []byte("newer"), 0o600) },
	} {
		for _, at := range []string{"sync bytes", "move aside"} {
			s := newScene(t)
			s.step = func(step string) error {
				if step == at {
					return change(s)
				}
				return nil
			}
			_, err := s.quarantine(t, false)
			if got, _ := os.ReadFile(s.path); err == nil || string(got) != "newer" {
				t.Errorf("%s at %s: got %v, and the file holds %.20q", name, at, err, got)
			}
		}
	}
}

// failAt makes the nth step fail, and reports whether there were that many.
func (s *scene) failAt(n int, fail func() error) (reached *bool) {
	reached = new(bool)
	s.step = func(string) error {
		if n--; n != 0 {
			return nil
		}
		*reached = true
		return fail()
	}
	return reached
}

func TestAFaultAtEveryStep(t *testing.T) {
	full := func() error { return unix.ENOSPC }
	for n := 1; ; n++ {
		s := newScene(t)
		reached := s.failAt(n, full)
		_, err := s.quarantine(t, false)
		if original := s.safe(t); original != *reached || (err != nil) != *reached || len(must(os.ReadDir(s.base+"/home"))) > 1 {
			t.Fatalf("step %d: got %v; the original remains: %v", n, err, original)
		}
		if !*reached {
			if n < 12 {
				t.Errorf("only %d steps", n)
			}
			break
		}
	}
	for n := 1; n <= 5; n++ {
		s := newScene(t)
		e := must(s.quarantine(t, false))
		s.failAt(n, full)
		if _, err := e.Restore(t.Context(), s.home, "sample", true); err == nil || s.safe(t) || len(must(os.ReadDir(s.base+"/home"))) > 0 {
			t.Errorf("restore step %d: got %v, or left something behind", n, err)
		}
	}
}

func TestAKillAtEveryStep(t *testing.T) {
	if order := os.Getenv("VAULT_TEST_KILL"); order != "" {
		var n int
		var base string
		must(fmt.Sscanf(order, "%d %q", &n, &base))
		s := openScene(base)
		s.failAt(n, func() error { _ = unix.Kill(os.Getpid(), unix.SIGKILL); select {} })
		must(must(s.quarantine(t, false)).Restore(t.Context(), s.home, "sample", true))
		return
	}
	for n := 1; ; n++ {
		s := newScene(t)
		cmd := exec.Command(os.Args[0], "-test.run=^TestAKillAtEveryStep$")
		cmd.Env = append(os.Environ(), fmt.Sprintf("VAULT_TEST_KILL=%d %q", n, s.base))
		out, err := cmd.CombinedOutput()
		s.safe(t)
		if err == nil && n > 16 {
			return
		}
		if err == nil || cmd.ProcessState.ExitCode() != -1 {
			t.Fatalf("step %d: %v\n%s", n, err, out)
		}
	}
}

func TestAcrossFileSystemsAndOnAFullDisk(t *testing.T) {
	for size, fits := range map[string]bool{"1m": true, "64k": false} {
		host, base := testenv.NewHost(t), newScene(t).base
		host.Shell("mount -t tmpfs -o mode=700,size=" + size + " none " + base + "/vault")
		var s *scene
		host.Do(func() { s = openScene(base) })
		var err error
		host.Do(func() { _, err = s.quarantine(t, false) })
		if original := s.safe(t); original == fits || errors.Is(err, unix.ENOSPC) == fits {
			t.Errorf("%s: got %v; the original remains: %v", size, err, original)
		}
	}
}

func TestAFolderOfOtherFilesIsNoVault(t *testing.T) {
	s := newScene(t)
	if err := Open(s.home, nil).Claim(); err == nil || must(os.Stat(s.base+"/home")).Mode() != fs.ModeDir|0o755 {
		t.Errorf("got %v", err)
	}
}

func TestExportOpensWithUnzip(t *testing.T) {
	unzip := testenv.Program(t, "unzip", "unzip")
	s := newScene(t)
	e := must(s.quarantine(t, false))
	ok(t, Export(t.Context(), s.home, "out.zip", []*Entry{e}))
	got, err := exec.Command(unzip, "-P", "infected", "-p", s.base+"/home/out.zip", e.ID+".bin").Output()
	if err != nil || !bytes.Equal(got, content) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if exec.Command(unzip, "-P", "wrong", "-t", s.base+"/home/out.zip").Run() == nil {
		t.Error("a wrong password opens it")
	}
	if Export(t.Context(), s.home, "out.zip", nil) == nil {
		t.Error("an export overwrote a file")
	}
}
