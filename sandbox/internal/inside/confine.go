package inside

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"glovebox/sandbox/internal/wire"
)

// allowedCalls leaves out tracing, mounting, namespaces, keyrings, BPF, io_uring, and the
// ways to hold or execute memory that no mount's options cover (memfd, System V IPC).
const allowedCalls = `
accept accept4 access alarm arch_prctl bind brk capget chdir chmod chown clock_getres clock_gettime
clock_nanosleep close close_range connect copy_file_range creat dup dup2 dup3 epoll_create
epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit
exit_group faccessat faccessat2 fadvise64 fallocate fchdir fchmod fchmodat fchmodat2 fchown fchownat
fcntl fdatasync fgetxattr flistxattr flock fork fstat fstatat fstatfs fsync ftruncate futex futex_waitv
futimesat get_mempolicy get_robust_list getcpu getcwd getdents getdents64 getegid geteuid getgid
getgroups getitimer getpeername getpgid getpgrp getpid getppid getpriority getrandom getresgid
getresuid getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday getuid getxattr
inotify_add_watch inotify_init inotify_init1 inotify_rm_watch ioctl kill lchown lgetxattr link linkat
listen listxattr llistxattr lseek lstat madvise membarrier mincore mkdir mkdirat mknod mknodat mlock
mmap mprotect mremap msync munlock munmap nanosleep newfstatat open openat openat2 pause pidfd_open
pidfd_send_signal pipe pipe2 pkey_alloc pkey_free pkey_mprotect poll ppoll prctl pread64 preadv preadv2
prlimit64 pselect6 pwrite64 pwritev pwritev2 read readahead readlink readlinkat readv recvfrom
recvmmsg recvmsg rename renameat renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigpending
rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo
sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam
sched_getscheduler sched_yield select sendfile sendmmsg sendmsg sendto set_robust_list
set_tid_address setgid setitimer setpgid setpriority setresgid setresuid setrlimit setsid setsockopt setuid
shutdown sigaltstack signalfd signalfd4 socketpair splice stat statfs statx symlink symlinkat
sync_file_range sysinfo tee tgkill time timer_create timer_delete timer_getoverrun timer_gettime
timer_settime timerfd_create timerfd_gettime timerfd_settime times tkill truncate umask uname unlink
unlinkat utime utimensat utimes vfork wait4 waitid write writev`

// confine restricts the calling thread, and so the job that it starts.
func confine(setup wire.Setup) error {
	if err := checkContainer(); err != nil {
		return err
	}
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), // keeps the job from our memory and streams
		lowerLimit(unix.RLIMIT_CORE, 0),
		lowerLimit(unix.RLIMIT_NOFILE, 4096),
		restrictWrites(setup.Mounts),
		filterCalls(),
	)
	if err != nil {
		return fmt.Errorf("confine the job: %w", err)
	}
	return nil
}

// checkContainer does not take an engine's word for what matters most.
func checkContainer() error {
	if os.Geteuid() == 0 {
		return errors.New("the container was started as root")
	}
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			return fmt.Errorf("the container was given the network interface %s", i.Name)
		}
	}
	return err
}

func lowerLimit(resource int, most uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return err
	}
	most = min(most, limit.Max)
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most})
}

// restrictWrites keeps writing to the scratch space. The mounts already do that for all
// but the inputs, so a kernel with no Landlock loses little.
func restrictWrites(mounts []wire.Mount) error {
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil || abi < 2 { // the first version forbids moving a file between folders
		return nil
	}
	access := uint64(landlock.AccessFSWriteFile | landlock.AccessFSRemoveDir | landlock.AccessFSRemoveFile |
		landlock.AccessFSMakeDir | landlock.AccessFSMakeReg | landlock.AccessFSMakeSock | landlock.AccessFSMakeFifo |
		landlock.AccessFSMakeSym | landlock.AccessFSRefer)
	if abi >= 3 {
		access |= landlock.AccessFSTruncate
	}
	rules, err := landlock.LandlockCreateRuleset(&landlock.RulesetAttr{HandledAccessFS: access}, 0)
	if err != nil {
		return err
	}
	defer unix.Close(rules)
	for _, m := range append([]wire.Mount{{Target: "/dev"}}, mounts...) {
		if m.Source != "" || m.Target == wire.InputDir {
			continue
		}
		dir, err := unix.Open(m.Target, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(dir)
		if err := landlock.LandlockAddPathBeneathRule(rules, &landlock.PathBeneathAttr{AllowedAccess: access, ParentFd: dir}, 0); err != nil {
			return err
		}
	}
	return landlock.LandlockRestrictSelf(rules, 0)
}

func filterCalls() error {
	policy, err := callPolicy()
	if err != nil {
		return err
	}
	program, err := policy.Assemble()
	if err != nil {
		return err
	}
	// "No such call" makes a C library try the older one, where "not permitted" would not.
	for i, instruction := range program {
		if ret, ok := instruction.(bpf.RetConstant); ok && ret.Val&unix.SECCOMP_RET_ACTION_FULL == unix.SECCOMP_RET_ERRNO {
			program[i] = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
		}
	}
	raw, err := bpf.Assemble(program)
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, r := range raw {
		filter[i] = unix.SockFilter{Code: r.Op, Jt: r.Jt, Jf: r.Jf, K: r.K}
	}
	prog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&prog))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}

func callPolicy() (*seccomp.Policy, error) {
	known, err := arch.GetInfo(runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	allow := seccomp.SyscallGroup{Action: seccomp.ActionAllow}
	for name := range strings.FieldsSeq(allowedCalls) {
		if _, ok := known.SyscallNames[name]; ok {
			allow.Names = append(allow.Names, name)
		}
	}
	when := func(name string, op seccomp.Operation, firstArgument uint64) {
		allow.NamesWithCondtions = append(allow.NamesWithCondtions, seccomp.NameWithConditions{
			Name: name, Conditions: []seccomp.Condition{{Argument: 0, Operation: op, Value: firstArgument}},
		})
	}
	when("clone", seccomp.BitsNotSet, unix.CLONE_NEWUSER|unix.CLONE_NEWNS|unix.CLONE_NEWNET|unix.CLONE_NEWPID|
		unix.CLONE_NEWIPC|unix.CLONE_NEWUTS|unix.CLONE_NEWCGROUP)
	// Other families, such as vsock, are not held by a network namespace.
	for _, family := range []uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
		when("socket", seccomp.Equal, family)
	}
	return &seccomp.Policy{DefaultAction: seccomp.ActionErrno, Syscalls: []seccomp.SyscallGroup{allow}}, nil
}
