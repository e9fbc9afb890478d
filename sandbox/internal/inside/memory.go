package inside

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"glovebox/sandbox/internal/wire"
)

// memory finds out whether the job met its memory limit. Under an engine a cgroup holds
// the limit. With none, the job is measured and ended here.
type memory struct {
	limit    int64 // 0 under an engine
	score    *os.File
	overshot atomic.Bool
}

// newMemory comes first, since our own files in /proc close to us with confinement.
func newMemory(setup wire.Setup) *memory {
	m := new(memory)
	if setup.Root != nil {
		m.limit = setup.Memory
	}
	m.score, _ = os.OpenFile("/proc/self/oom_score_adj", os.O_RDWR, 0) // a nil file only fails
	return m
}

// offerChildren makes the processes started until restore the kernel's first choice when
// memory runs out, so that we live to say what happened.
func (m *memory) offerChildren() (restore func()) {
	was := make([]byte, 16)
	n, _ := m.score.ReadAt(was, 0)
	_, _ = m.score.WriteAt([]byte("1000"), 0)
	return func() { _, _ = m.score.WriteAt(was[:n], 0) }
}

func (m *memory) watch() {
	if m.limit == 0 {
		return
	}
	for range time.Tick(25 * time.Millisecond) {
		if inUse() > m.limit {
			m.overshot.Store(true)
			killAll()
		}
	}
}

func (m *memory) exceeded() bool {
	const v1, v2 = "/sys/fs/cgroup/memory/memory.oom_control", "/sys/fs/cgroup/memory.events"
	return m.overshot.Load() || sum(v1, "oom_kill") > 0 || sum(v2, "oom_kill") > 0
}

// inUse adds up the memory that the job's processes cannot give back.
func inUse() (bytes int64) {
	files, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is well formed
	for _, file := range files {
		if file != "/proc/1/status" {
			bytes += sum(file, "RssAnon:", "RssShmem:", "VmSwap:") << 10
		}
	}
	return bytes
}

// sum adds the numbers that follow these keys at the start of a line. A file that is not
// there holds none.
func sum(file string, keys ...string) (total int64) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		for _, key := range keys {
			if rest, ok := strings.CutPrefix(line, key); ok {
				n, _ := strconv.ParseInt(strings.Trim(rest, " \tkB\n"), 10, 64)
				total += n
			}
		}
	}
	return total
}
