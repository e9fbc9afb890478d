// Package wire is what the engine and its worker say to each other, over a Unix socket:
// frames of JSON, each after its length. A job's frame carries the sample's descriptor.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"glovebox/engines/triage/internal/rules"
	"glovebox/engines/triage/report"
)

// WorkerName is the argv[0] that makes the program a worker.
const WorkerName = "glovebox-triage-worker"

// The descriptors that a worker starts with.
const (
	SocketFD  = 3
	ScratchFD = 4
)

// MaxFrame bounds one frame.
const MaxFrame = 96 << 20

// Job is one file to work on.
type Job struct {
	Name        string
	Size        int64
	Password    string
	Deep        bool
	KeepAll     bool // send the bytes of every child
	Threshold   float64
	MaxExpanded int64
	Time        time.Duration
	Rules       []rules.Rule // the operator's

	Plain  bool // read no structure: that crashed the last worker
	Member int  // if not 0, send the bytes of this member and do nothing else
}

// Message is one of the worker's replies. Files are numbered as they are first sent; the
// sample is 0, and sending a number again replaces that file.
type Message struct {
	Ready *Ready `json:",omitempty"`

	Number int            `json:",omitempty"`
	File   *report.File   `json:",omitempty"`
	Parent int            `json:",omitempty"`
	Origin *report.Origin `json:",omitempty"`
	Gaps   []report.Gap   `json:",omitempty"` // to add to that file
	// Content is the number of raw bytes after this frame: that file's, or a member's.
	Content *int64 `json:",omitempty"`

	Done bool `json:",omitempty"`
}

// Ready is a worker's first message.
type Ready struct {
	Landlock bool
	Error    string // why it could not confine itself
}

// Frame returns v ready to send.
func Frame(v any) ([]byte, error) {
	body, err := json.Marshal(v)
	return append(binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(body)), uint32(len(body))), body...), err
}

// Read decodes the next frame into v, and returns its size.
func Read(r io.Reader, v any) (int, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, err
	}
	size := binary.LittleEndian.Uint32(head[:])
	if size > MaxFrame {
		return 0, fmt.Errorf("a message has %d bytes; the limit is %d", size, MaxFrame)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return 0, err
	}
	return len(body), json.Unmarshal(body, v)
}
