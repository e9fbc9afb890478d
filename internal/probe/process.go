package probe

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v3/process"
)

// process is a server on stdio.
type process struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	answers chan *answer // closed when its output ends
	failure error        // why it did not start, or why its output ended
	strays  []string
	stderr  lastBytes
	closing sync.Once
}

func start(ctx context.Context, command string) *process {
	p := &process{cmd: exec.CommandContext(ctx, "/bin/sh", "-c", command), answers: make(chan *answer)}
	p.cmd.SysProcAttr, p.cmd.Stderr, p.cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, &p.stderr, time.Second
	stdin, inErr := p.cmd.StdinPipe()
	stdout, outErr := p.cmd.StdoutPipe()
	if p.stdin, p.failure = stdin, cmp.Or(inErr, outErr); p.failure == nil {
		p.failure = p.cmd.Start()
	}
	if p.failure != nil {
		close(p.answers)
	} else {
		go p.read(stdout)
	}
	return p
}

func (p *process) read(stdout io.Reader) {
	defer close(p.answers)
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, maxMessage); lines.Scan(); {
		if a := new(answer); json.Unmarshal(lines.Bytes(), a) == nil && a.JSONRPC == "2.0" {
			p.answers <- a
		} else if len(p.strays) == 0 {
			p.strays = []string{lines.Text()}
		}
	}
	p.failure = lines.Err()
}

func (p *process) exchange(ctx context.Context, m outgoing) (*answer, error) {
	if p.cmd.Process == nil {
		return nil, p.failure
	}
	if m.id == "" {
		_, err := p.stdin.Write(append(m.body, '\n'))
		return nil, err
	}
	go p.stdin.Write(append(m.body, '\n')) //nolint:errcheck // a server that does not read gives no answer
	for {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case a, open := <-p.answers:
			if !open {
				p.close()
				return nil, cmp.Or(p.failure, fmt.Errorf("the server ended (%v); its last words: %q", p.cmd.ProcessState, strings.TrimSpace(string(p.stderr))))
			}
			if a.answers(m.id) {
				return a, nil
			}
		}
	}
}

// close gives the server a moment to end by itself, and to print what it prints then.
func (p *process) close() {
	p.closing.Do(func() {
		if p.cmd.Process == nil {
			return
		}
		p.stdin.Close()
		drained := make(chan struct{})
		go func() {
			defer close(drained)
			for open := true; open; {
				_, open = <-p.answers
			}
		}()
		select {
		case <-drained:
			time.Sleep(20 * time.Millisecond) // for its exit code
		case <-time.After(time.Second):
		}
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // the group is ours until it is waited for
		_ = p.cmd.Wait()
		<-drained
	})
}

func (p *process) stray() []string { return p.strays }

func (p *process) residentMB() float64 {
	all, _ := ps.Processes() // what cannot be read is left out
	var bytes uint64
	for _, candidate := range all {
		if group, err := syscall.Getpgid(int(candidate.Pid)); err == nil && group == p.cmd.Process.Pid {
			if memory, err := candidate.MemoryInfo(); err == nil {
				bytes += memory.RSS
			}
		}
	}
	return float64(bytes/1e5) / 10
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (l *lastBytes) Write(p []byte) (int, error) {
	const kept = 400
	all := slices.Concat(*l, p)
	*l = all[max(len(all)-kept, 0):]
	return len(p), nil
}
