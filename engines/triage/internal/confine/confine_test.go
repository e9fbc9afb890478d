package confine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"

	"glovebox/internal/testenv"
)

const probeName = "confinement-probe"

func TestMain(m *testing.M) {
	if os.Args[0] == probeName {
		for _, failure := range probe(os.Args[1]) {
			fmt.Println(failure)
		}
		fmt.Println("done")
		unix.Exit(0)
	}
	os.Exit(testenv.Main(m))
}

// probe confines itself, and returns what it could still do. It has descriptor 3 to
// keep and 4 to lose.
func probe(canary string) (failures []string) {
	self, parent := os.Getpid(), os.Getppid()
	status, err := os.Open("/proc/self/status")
	if err != nil {
		return []string{err.Error()}
	}
	if _, err := Process(3, 1024); err != nil {
		return []string{err.Error()}
	}
	second := func(_ any, err error) error { return err }
	forbidden := map[string]func() error{
		"read a file":     func() error { return second(unix.Open(canary, unix.O_RDONLY, 0)) },
		"create a file":   func() error { return second(unix.Open(canary+".new", unix.O_CREAT, 0o600)) },
		"remove a file":   func() error { return unix.Unlink(canary) },
		"change a mode":   func() error { return unix.Chmod(canary, 0o777) },
		"look at a file":  func() error { return unix.Stat(canary, new(unix.Stat_t)) },
		"make a socket":   func() error { return second(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)) },
		"run a program":   func() error { return unix.Exec("/bin/true", []string{"true"}, nil) },
		"signal another":  func() error { return unix.Kill(parent, 0) },
		"signal a thread": func() error { return unix.Tgkill(parent, parent, 0) },
		"raise a limit":   func() error { return unix.Setrlimit(unix.RLIMIT_CORE, new(unix.Rlimit)) },
		"map code":        func() error { return second(unix.Mmap(-1, 0, 4096, unix.PROT_EXEC, unix.MAP_ANON|unix.MAP_PRIVATE)) },
		"use a stray one": func() error { return second(unix.Pwrite(4, []byte("x"), 0)) },
		"fill the disk":   func() error { return second(unix.Pwrite(3, []byte("x"), 2048)) },
		"fork": func() error {
			pid, _, errno := unix.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
			if errno != 0 {
				return errno
			}
			if pid == 0 {
				unix.Exit(0)
			}
			return nil
		},
	}
	if !raceDetector {
		forbidden["take all memory"] = func() error {
			return second(unix.Mmap(-1, 0, MaxMemory, unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE))
		}
	}
	var mu sync.Mutex
	var threads sync.WaitGroup
	for what, try := range forbidden {
		threads.Go(func() {
			runtime.LockOSThread() // so the tries are spread over old threads and new
			mu.Lock()
			defer mu.Unlock()
			if try() == nil {
				failures = append(failures, "could "+what)
			}
		})
	}
	threads.Wait()
	if err := errors.Join(second(unix.Pwrite(3, []byte("x"), 0)), unix.Tgkill(self, self, 0)); err != nil {
		failures = append(failures, "lost too much: "+err.Error())
	}
	text := make([]byte, 8192)
	if n, _ := status.Read(text); !strings.Contains(string(text[:n]), "NoNewPrivs:\t1") {
		failures = append(failures, "could gain privileges")
	}
	return failures
}

func TestConfinementFromInside(t *testing.T) {
	for _, user := range []string{"this user", "nobody"} {
		t.Run(user, func(t *testing.T) {
			dir, err := testenv.SharedDir()
			if err != nil {
				t.Fatal(err)
			}
			canary := filepath.Join(dir, "canary")
			f, err := os.Create(canary)
			if err = errors.Join(err, os.Chmod(dir, 0o777), os.Chmod(canary, 0o666)); err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{probeName, canary}, ExtraFiles: []*os.File{f, f}}
			if user == "nobody" {
				testenv.Root(t)
				cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			}
			if out, err := cmd.CombinedOutput(); string(out) != "done\n" {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestTheFilterNamesOnlyCallsThatArm64Has(t *testing.T) {
	for _, group := range filter().Policy.Syscalls {
		names := group.Names
		for _, conditional := range group.NamesWithCondtions {
			names = append(names, conditional.Name)
		}
		for _, name := range names {
			if _, ok := arch.AARCH64.SyscallNames[name]; !ok {
				t.Errorf("arm64 has no %s", name)
			}
		}
	}
}
