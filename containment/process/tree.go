package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

// ErrProtected marks a process that is never signalled.
var ErrProtected = errors.New("is protected")

// Tree is a process and all that descend from it.
//
// Parent links alone lose a child whose parent exits. So a tree also takes in the orphans
// in a session or process group that a member leads, and while it is being stopped its
// members carry a mark that every new child inherits.
type Tree struct {
	root      *Process
	members   []*member // parents before children
	byPID     map[int]*member
	protected []string
	lineage   []int
	mark      uint64
	spared    []int // descendants that appeared later and may not be signalled
}

type member struct {
	*Process
	unmarked *unix.Rlimit // its limit before it was marked
	frozen   bool         // stopped by us, and not yet continued
}

// markedLimit holds the mark. Linux has ignored this limit since 2.4.25, but still hands
// it down through fork, exec and setsid.
const markedLimit = unix.RLIMIT_LOCKS

// NewTree finds root's descendants, and signals nothing. It fails with [ErrProtected] if
// the tree holds PID 1, a kernel thread, this process or an ancestor of it, or a process
// whose name or executable matches a pattern in protected.
func NewTree(root *Process, protected []string) (*Tree, error) {
	t := &Tree{root: root, byPID: map[int]*member{}, protected: protected, lineage: Lineage(), mark: 1<<40 + rand.Uint64N(1<<40)}
	if err := t.refusal(root.status); err != nil {
		return nil, err
	}
	t.add(root)
	all, err := snapshot()
	for _, s := range t.newcomers(all) {
		if err == nil {
			err = t.refusal(s)
		}
		if p, holdErr := hold(s); holdErr == nil {
			t.add(p)
		}
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close releases every handle but the root's, which is the caller's.
func (t *Tree) Close() {
	for _, m := range t.members[1:] {
		m.Close()
	}
}

func (t *Tree) add(p *Process) *member {
	m := &member{Process: p}
	t.members, t.byPID[p.pid] = append(t.members, m), m
	return m
}

func (t *Tree) refusal(s status) error {
	var why string
	switch {
	case s.pid == 1:
		why = "it is PID 1"
	case s.kernelThread():
		why = "it is a kernel thread"
	case s.pid == os.Getpid():
		why = "it is Glovebox itself"
	case slices.Contains(t.lineage, s.pid):
		why = "Glovebox runs under it"
	case t.listed(s):
		why = "it is in the operator's protected_processes"
	default:
		return nil
	}
	what := fmt.Sprintf("process %d (%q)", s.pid, s.name)
	if s.pid != t.root.pid {
		what += fmt.Sprintf(", in the tree of %d,", t.root.pid)
	}
	return advice.Errorf("nothing was signalled; name the suspect process itself, further down the tree", "%s %w: %s", what, ErrProtected, why)
}

func (t *Tree) listed(s status) bool {
	if len(t.protected) == 0 {
		return false
	}
	exe, _ := os.Readlink(procPath(s.pid, "exe")) // another user's is judged by its name
	exe = strings.TrimSuffix(exe, " (deleted)")
	return slices.ContainsFunc([]string{s.name, exe, filepath.Base(exe), fmt.Sprint(s.pid)}, func(name string) bool {
		return slices.ContainsFunc(t.protected, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, name)
			return matched || pattern == name
		})
	})
}

// newcomers returns the processes in all that belong to the tree and are not yet members,
// parents first.
func (t *Tree) newcomers(all []status) []status {
	inside := map[int]status{}
	dependants := map[int][]status{}
	var queue, found []status
	for _, s := range all {
		if m := t.byPID[s.pid]; m != nil && m.started == s.started {
			inside[s.pid], queue = s, append(queue, s)
			continue
		}
		for _, leader := range []int{s.parent, s.session, s.group} {
			dependants[leader] = append(dependants[leader], s)
		}
	}
	admit := func(s status) {
		if _, in := inside[s.pid]; !in {
			inside[s.pid], queue, found = s, append(queue, s), append(found, s)
		}
	}
	for _, s := range all {
		if s.started >= t.root.started && t.marked(s.pid) {
			admit(s)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, s := range dependants[queue[0].pid] {
			if descends(s, queue[0], all) {
				admit(s)
			}
		}
	}
	return found
}

// descends reports whether s, whose parent, session or group is leader, came from it.
// A session can only be inherited. A group is also joined, by the rest of a pipeline, so
// there only an orphan counts: one whose parent is outside its session.
func descends(s, leader status, all []status) bool {
	if s.started < leader.started {
		return false
	}
	if s.parent == leader.pid || s.session == leader.pid {
		return true
	}
	i := slices.IndexFunc(all, func(parent status) bool { return parent.pid == s.parent })
	return s.parent == 1 || i >= 0 && all[i].session != s.session
}

func (t *Tree) marked(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, markedLimit, nil, &limit) == nil && limit.Cur == t.mark
}

// setMark is best effort: without it a member's children are still found by their parent.
func (t *Tree) setMark(m *member) {
	var limit unix.Rlimit
	if m.unmarked != nil || m.exited() || unix.Prlimit(m.pid, markedLimit, nil, &limit) != nil {
		return
	}
	if unix.Prlimit(m.pid, markedLimit, &unix.Rlimit{Cur: t.mark, Max: limit.Max}, nil) == nil {
		if limit.Cur == t.mark { // inherited
			limit.Cur = limit.Max
		}
		m.unmarked = &limit
	}
}

func (t *Tree) clearMarks() {
	for _, m := range t.live() {
		if m.unmarked != nil {
			_ = unix.Prlimit(m.pid, markedLimit, m.unmarked, nil) // a mark left behind does nothing
			m.unmarked = nil
		}
	}
}

func (t *Tree) live() []*member {
	return slices.DeleteFunc(slices.Clone(t.members), func(m *member) bool { return m.exited() })
}

func pids(members []*member) []int {
	var all []int
	for _, m := range members {
		all = append(all, m.pid)
	}
	return all
}
