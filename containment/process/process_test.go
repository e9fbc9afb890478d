package process

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/internal/testenv"
)

// subject is a tree of the test's own. Every member inherits one pipe, so that its end
// shows, independently of the code under test, that all of them are gone.
type subject struct {
	*Tree
	cmd  *exec.Cmd
	pipe *os.File
}

// start runs cmd and waits for its first line.
func start(t *testing.T, cmd *exec.Cmd, protected ...string) *subject {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, cmd.SysProcAttr = w, &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(cmd.Start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = unix.Kill(-cmd.Process.Pid, unix.SIGKILL) // its PID is ours until Wait
		_ = cmd.Wait()
		r.Close()
	})
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	root, err := Open(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := NewTree(root, protected)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close(); root.Close() })
	return &subject{tree, cmd, r}
}

func shell(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

func nothing() error { return nil }

func (s *subject) requireGone(t *testing.T) (said string) {
	t.Helper()
	_ = s.pipe.SetReadDeadline(time.Now().Add(5 * time.Second))
	rest, err := io.ReadAll(s.pipe)
	if err != nil {
		t.Fatalf("something of the tree lives on: %v", err)
	}
	return string(rest)
}

func (s *subject) stopped() (n int) {
	for _, m := range s.members {
		if m.Stopped() {
			n++
		}
	}
	return n
}

func TestKill(t *testing.T) {
	for name, script := range map[string]string{
		"a plain tree":            `(sleep 60 & sleep 60) & sleep 60 & echo; wait`,
		"ignores TERM":            `trap '' TERM; sleep 60 & echo; wait`,
		"catches TERM and stays":  `trap : TERM; echo; for i in $(seq 600); do sleep 0.1; done`,
		"keeps forking":           `trap '' TERM; f() { for i in $(seq 150); do sleep 60 & done; }; f & f & echo; f; wait`,
		"has an orphan":           `(sleep 60 &); echo; exec sleep 60`,
		"spawns a daemon on TERM": `trap 'setsid sleep 20 & exit' TERM; echo; sleep 60 & wait`,
		"hops from PID to PID":    `hop() { [ $1 -gt 0 ] && hop $(($1 - 1)) & [ $1 -gt 0 ] || sleep 20; exit; }; trap 'hop 400' TERM; echo; sleep 60 & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			bystander := start(t, shell("echo; exec sleep 60"))
			s := start(t, shell(script))
			o, err := s.Kill(t.Context(), 200*time.Millisecond, nothing)
			if err != nil || len(o.Missed) > 0 || !slices.Contains(o.Affected, s.cmd.Process.Pid) {
				t.Errorf("got %+v, %v", o, err)
			}
			s.requireGone(t)
			if bystander.root.exited() || bystander.stopped() > 0 {
				t.Error("a bystander was hit")
			}
		})
	}
}

func TestTermComesFirstUnlessThereIsNoGrace(t *testing.T) {
	for grace, want := range map[time.Duration]string{time.Minute: "bye\n", 0: ""} {
		s := start(t, shell(`trap 'echo bye; exit' TERM; sleep 60 & echo; wait`))
		if _, err := s.Kill(t.Context(), grace, nothing); err != nil {
			t.Fatal(err)
		}
		if got := s.requireGone(t); got != want {
			t.Errorf("grace %v: the tree said %q", grace, got)
		}
	}
}

func TestFreezeAndResume(t *testing.T) {
	s := start(t, shell(`sleep 60 & sleep 60 & echo; wait`))
	if o, err := s.Freeze(t.Context(), nothing); err != nil || len(o.Affected) != 3 || s.stopped() != 3 {
		t.Fatalf("got %+v, %v, %d stopped", o, err, s.stopped())
	}
	if o := s.Resume(); len(o.Affected) != 3 || s.stopped() != 0 || s.marked(s.root.pid) {
		t.Errorf("got %+v, %d stopped", o, s.stopped())
	}
}

func TestAFailureLeavesNothingFrozen(t *testing.T) {
	s := start(t, shell(`sleep 60 & echo; wait`))
	_, err := s.Kill(t.Context(), 0, func() error {
		if s.stopped() != 2 {
			t.Error("recorded before the tree was still")
		}
		return unix.ENOSPC
	})
	if !errors.Is(err, unix.ENOSPC) || s.stopped() != 0 || len(s.live()) != 2 {
		t.Errorf("got %v, %d stopped, %d live", err, s.stopped(), len(s.live()))
	}
}

func TestAReusedPIDIsNeverHeld(t *testing.T) {
	s := start(t, shell("echo; exec sleep 60"))
	earlier := s.root.status
	earlier.started--
	if _, err := hold(earlier); !errors.Is(err, unix.ESRCH) {
		t.Errorf("got %v", err)
	}
}

// These are judged on made-up statuses, so that a broken guard could signal nothing.
func TestRefusals(t *testing.T) {
	s := start(t, shell("echo; exec sleep 60"), "sshd", "/opt/edr/*")
	for want, st := range map[string]status{
		"PID 1": {pid: 1}, "kernel thread": {pid: 1 << 23, flags: 0x00200000}, "Glovebox itself": {pid: os.Getpid()},
		"runs under it": {pid: os.Getppid()}, "protected_processes": {pid: 1 << 23, name: "sshd"},
	} {
		if err := s.refusal(st); !errors.Is(err, ErrProtected) || !strings.Contains(err.Error(), want) && st.pid != 1 {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestAProtectedDescendantRefusesTheTree(t *testing.T) {
	s := start(t, shell(`sh -c 'printf keeper > /proc/$$/comm; echo; sleep 60; :' & wait`))
	if _, err := NewTree(s.root, []string{"keep*"}); !errors.Is(err, ErrProtected) {
		t.Errorf("got %v", err)
	}
}

func TestDescribeSavesADeletedExecutable(t *testing.T) {
	program, err := os.ReadFile(testenv.Program(t, "bash", "bash"))
	path := filepath.Join(t.TempDir(), "a) b")
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, listenErr, os.WriteFile(path, program, 0o700)); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	s := start(t, exec.Command(path, "-c", "exec 3<>/dev/tcp/127.0.0.1/"+port+"; echo; read <&3"))
	file, _ := os.Stat(path)
	if users, _, err := Using(t.Context(), file); err != nil || len(users) != 1 || users[0].PID != s.root.pid {
		t.Errorf("the file is used by %+v, %v", users, err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}

	var saved []byte
	infos, err := s.Describe(t.Context(), func(_ Info, exe *os.File) (err error) {
		saved, err = io.ReadAll(io.NewSectionReader(exe, 0, 1<<40))
		return err
	})
	if err != nil || !slices.Equal(saved, program) {
		t.Fatalf("saved %d bytes, %v", len(saved), err)
	}
	if got := infos[0]; got.Name != "a) b" || got.Executable != path || !got.Deleted || got.Parent != os.Getpid() || got.User == "" ||
		len(got.SHA256) != 64 || len(got.Connections) != 1 || got.Connections[0].Remote != listener.Addr().String() {
		t.Errorf("got %+v", got)
	}
}
