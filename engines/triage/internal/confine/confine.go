// Package confine takes from the running process all but what a parser needs: memory,
// threads, and the descriptors that it holds or is sent. It needs no privileges and no
// namespaces, and cannot be undone.
package confine

import (
	"fmt"
	"os"
	"strconv"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// MaxMemory bounds the process's heap and stacks, in bytes.
const MaxMemory = 1 << 30

// Process confines every thread. It keeps the descriptors up to lastFD, lets no file
// grow past maxFile, and reports whether the kernel has Landlock.
func Process(lastFD int, maxFile uint64) (landlocked bool, err error) {
	closeInherited(lastFD)
	const descriptors = 32
	limits := map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_NOFILE: descriptors, unix.RLIMIT_FSIZE: maxFile}
	if !raceDetector { // its shadow memory counts as data
		limits[unix.RLIMIT_DATA] = MaxMemory
	}
	for resource, most := range limits {
		if err := lower(resource, most); err != nil {
			return false, fmt.Errorf("set resource limit %d: %w", resource, err)
		}
	}
	if abi, err := landlocksys.LandlockGetABIVersion(); err == nil && abi >= 1 {
		// Signals are left to seccomp, because the runtime signals its own threads.
		if err := landlock.V5.BestEffort().Restrict(); err != nil {
			return false, fmt.Errorf("apply Landlock: %w", err)
		}
		landlocked = true
	}
	if err := seccomp.LoadFilter(filter()); err != nil {
		return false, fmt.Errorf("apply seccomp: %w", err)
	}
	return landlocked, nil
}

// closeInherited closes what the parent's own parent left open. The runtime's descriptors
// differ from those in having close-on-exec set.
func closeInherited(lastFD int) {
	entries, _ := os.ReadDir("/proc/self/fd") // without /proc the worker could not have been started
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > lastFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

func lower(resource int, most uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return err
	}
	most = min(most, limit.Max)
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: most, Max: most})
}

// filter allows only calls that amd64 and arm64 both have.
func filter() seccomp.Filter {
	when := func(name string, argument uint32, op seccomp.Operation, value uint64) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{Name: name, Conditions: []seccomp.Condition{{Argument: argument, Operation: op, Value: value}}}
	}
	allowed := seccomp.SyscallGroup{
		Action: seccomp.ActionAllow,
		Names: []string{
			"read", "pread64", "write", "pwrite64", "ftruncate", "recvmsg", "close",
			"brk", "munmap", "madvise", "futex", "sched_yield", "nanosleep", "clock_nanosleep", "clock_gettime", "restart_syscall",
			"epoll_create1", "epoll_ctl", "epoll_pwait", "eventfd2", "getrandom", "getpid", "gettid", "sched_getaffinity",
			"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "set_robust_list", "rseq", "exit", "exit_group",
		},
		NamesWithCondtions: []seccomp.NameWithConditions{
			when("mmap", 2, seccomp.BitsNotSet, unix.PROT_EXEC),
			when("mprotect", 2, seccomp.BitsNotSet, unix.PROT_EXEC),
			when("clone", 0, seccomp.BitsSet, unix.CLONE_THREAD),
			when("tgkill", 0, seccomp.Equal, uint64(os.Getpid())),
		},
	}
	// A filter cannot see the flags of clone3. Told that it is missing, libc uses clone.
	missing := seccomp.SyscallGroup{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: []string{"clone3"}}
	return seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync,
		Policy: seccomp.Policy{DefaultAction: seccomp.ActionErrno, Syscalls: []seccomp.SyscallGroup{missing, allowed}}}
}
