// Package wire is what Glovebox and the first process of a container say to each other
// over that process's standard input and output.
//
//	in:  Setup                  Job, a tar stream of files
//	out:        Ready (or Failed)                           Started, Stdout…, Stderr…, File…, Exit (or Failed)
//
// A container that has said Ready can wait for as long as it likes, which is what a warm
// one does. The end of its input ends it at any point, so none outlives its server.
// Both sides are one executable, so the format has no version.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// Command is the first argument of a process that is a container's first.
const Command = "sandbox-init"

// Places inside every container.
const (
	InputDir = "/input"
	TempDir  = "/tmp"
	SelfDir  = "/.glovebox"
)

// Nobody is the user and group that jobs run as.
const Nobody = 65534

// MaxFrame bounds one frame, and so one collected file.
const MaxFrame = 64 << 20

// Kind says what a frame holds.
type Kind byte

// The kinds of frame.
const (
	KindSetup Kind = iota + 1
	KindReady
	KindJob
	KindStarted
	KindStdout
	KindStderr
	KindFile // a name, a NUL and the content
	KindExit
	KindFailed
)

// Setup is the shape of a container.
type Setup struct {
	Mounts    []Mount // parents first
	Memory    int64
	Processes int
	CPUs      int

	// Root is set when no engine has built the container, and the process has to.
	Root *Root `json:",omitempty"`
}

// Root is the part of a container that an engine would take from the image.
type Root struct {
	Links map[string]string
	User  int
}

// Mount is a read-only view of Source or, with no Source, scratch space of Size bytes.
type Mount struct {
	Target string
	Source string
	Size   int64
	Exec   bool
}

// Job is what to run.
type Job struct {
	Argv, Env []string
	Dir       string
	Expect    []Identity
	Collect   string

	Time              time.Duration
	Output, Collected int64
}

// Identity is the file that a path must lead to.
type Identity struct {
	Path     string
	Dev, Ino uint64
}

// Exit is how a job ended.
type Exit struct {
	Code                             int
	TimedOut, OutOfMemory, Truncated bool
}

// Failure is why a container could not be made or a job not be started.
type Failure struct {
	Message   string
	NoProgram bool
	NoSpace   bool
	Denied    bool
}

func (f *Failure) Error() string { return f.Message }

// Writer writes frames. It is safe for concurrent use.
type Writer struct {
	mu sync.Mutex
	w  io.Writer
}

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Bytes writes one frame.
func (w *Writer) Bytes(kind Kind, payload []byte) error {
	frame := binary.BigEndian.AppendUint32(append(make([]byte, 0, 5+len(payload)), byte(kind)), uint32(len(payload)))
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.w.Write(append(frame, payload...))
	return err
}

// Value writes one frame that holds v.
func (w *Writer) Value(kind Kind, v any) error {
	payload, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return w.Bytes(kind, payload)
}

// Read reads one frame. A Failed frame is returned as a [*Failure].
func Read(r io.Reader) (Kind, []byte, error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	kind, size := Kind(head[0]), binary.BigEndian.Uint32(head[1:])
	if size > MaxFrame {
		return 0, nil, fmt.Errorf("a frame of %d bytes is past the limit", size)
	}
	payload := make([]byte, size)
	if _, err := io.ReadFull(r, payload); err != nil {
		return 0, nil, err
	}
	if kind == KindFailed {
		failure := new(Failure)
		if err := json.Unmarshal(payload, failure); err != nil {
			return 0, nil, err
		}
		return 0, nil, failure
	}
	return kind, payload, nil
}

// Expect reads a frame that must be of this kind, and stores its value in v unless v is nil.
func Expect(r io.Reader, want Kind, v any) error {
	kind, payload, err := Read(r)
	switch {
	case err != nil:
		return err
	case kind != want:
		return fmt.Errorf("got a frame of kind %d, not %d", kind, want)
	case v == nil:
		return nil
	}
	return json.Unmarshal(payload, v)
}
