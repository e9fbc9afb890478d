package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// status is the part of /proc/PID/stat that a tree is built from. gopsutil would read the
// file once for each field, and give the start time only after rounding it.
type status struct {
	pid, parent, group, session int
	name                        string
	state                       byte
	flags, started, ignored     uint64
}

func readStatus(pid int) (status, error) { return parseStatus(procPath(pid, "stat")) }

func parseStatus(path string) (status, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return status{}, err
	}
	// The name is the process's to choose, and may hold brackets and spaces.
	start, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := strings.Fields(string(text[end+1:]))
	if start < 1 || end < start || len(fields) < 31 {
		return status{}, fmt.Errorf("%s: %w", path, unix.ESRCH)
	}
	field := func(number int) uint64 { // numbered as in proc(5)
		v, _ := strconv.ParseUint(fields[number-3], 10, 64)
		return v
	}
	pid, _ := strconv.Atoi(string(text[:start-1]))
	return status{
		pid: pid, name: string(text[start+1 : end]), state: fields[0][0],
		parent: int(field(4)), group: int(field(5)), session: int(field(6)),
		flags: field(9), started: field(22), ignored: field(33),
	}, nil
}

func (s status) stopped() bool { return s.state == 'T' || s.state == 't' }

func (s status) kernelThread() bool {
	const pfKthread = 0x00200000
	return s.flags&pfKthread != 0
}

func (s status) ignores(sig unix.Signal) bool { return s.ignored&(1<<(sig-1)) != 0 }

// snapshot reads every process once.
func snapshot() ([]status, error) {
	pids, err := numbersIn("/proc")
	var all []status
	for _, pid := range pids {
		if s, err := readStatus(pid); err == nil { // otherwise it has just gone
			all = append(all, s)
		}
	}
	return all, err
}

func numbersIn(dir string) ([]int, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	var numbers []int
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers, err
}

// lastPID is the PID that the kernel gave out most recently, or 0.
func lastPID() int {
	text, _ := os.ReadFile("/proc/loadavg")
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(text[bytes.LastIndexByte(text, ' ')+1:])))
	return pid
}

// still reports whether no thread of pid can run.
func still(pid int) bool {
	threads, _ := numbersIn(procPath(pid, "task"))
	for _, tid := range threads {
		s, err := parseStatus(procPath(pid, "task/"+strconv.Itoa(tid)+"/stat"))
		if err == nil && !s.stopped() && s.state != 'Z' && s.state != 'X' {
			return false
		}
	}
	return true
}

// Lineage lists this process and its ancestors.
func Lineage() []int {
	var pids []int
	for s, err := readStatus(os.Getpid()); err == nil; s, err = readStatus(s.parent) {
		pids = append(pids, s.pid)
	}
	return pids
}
