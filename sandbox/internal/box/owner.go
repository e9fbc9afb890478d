package box

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// OwnerLabel is the label of a container that holds its [Owner].
const OwnerLabel = "glovebox.owner"

// Owner names this process as no other is named: boot, PID namespace, PID and start time.
func Owner() string { return world() + "_" + process(fmt.Sprint(os.Getpid())) }

// NewName returns a name for a container.
func NewName() string { return "glovebox-" + strings.ToLower(rand.Text()[:16]) }

// Dead reports whether an owner has certainly ended. Of one in another PID namespace or
// another boot there is no telling.
func Dead(owner string) bool {
	where, who, _ := strings.Cut(owner, "_")
	pid, _, _ := strings.Cut(who, ".")
	if where != world() {
		return false
	}
	if now := process(pid); now != "" {
		return now != who
	}
	return gone(pid)
}

// Abandoned reports whether no server will use a container again. A live server starts
// its containers at once and they end with it, so one that has long stood still is nobody's.
func Abandoned(owner string, running bool, created time.Time) bool {
	return Dead(owner) || !running && time.Since(created) > 5*time.Minute
}

var world = sync.OnceValue(func() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return strings.TrimSpace(string(boot)) + "." + strings.Trim(namespace, "pid:[]")
})

// process returns pid with its start time, or "" if it cannot be seen.
func process(pid string) string {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	const state, startTime = 0, 19 // fields after the name
	fields := strings.Fields(string(stat[strings.LastIndex(string(stat), ")")+1:]))
	switch {
	case len(fields) <= startTime:
		return ""
	case fields[state] == "Z":
		return pid + ".ended"
	}
	return pid + "." + fields[startTime]
}

// gone asks the kernel, since /proc may hide other users' processes.
func gone(pid string) bool {
	n, err := strconv.Atoi(pid)
	if err != nil || n <= 0 {
		return false
	}
	_, err = syscall.Getpgid(n)
	return errors.Is(err, syscall.ESRCH)
}
