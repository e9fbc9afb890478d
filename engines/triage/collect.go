package triage

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/report"
)

// maxReplies bounds the bytes of all the messages about one sample.
const maxReplies = 192 << 20

// collector builds a tree from a worker's messages. A sample may have taken the worker
// over, so it bounds them, and works out paths, refs and depths for itself.
type collector struct {
	engine *Engine
	tree   *report.Tree
	done   bool
}

func newCollector(e *Engine, name string, size int64) *collector {
	return &collector{engine: e, tree: &report.Tree{File: report.File{Path: name, Size: size, Format: "unknown"}}}
}

func (c *collector) collect(replies io.Reader) error {
	for total := 0; !c.done; {
		var m wire.Message
		size, err := wire.Read(replies, &m)
		if total += size; err == nil && total > maxReplies {
			err = fmt.Errorf("its report grew past %d MiB", maxReplies>>20)
		}
		if err == nil {
			err = c.take(&m)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errProtocol = errors.New("it sent a malformed message")

func (c *collector) take(m *wire.Message) error {
	if m.File != nil {
		if err := c.place(m); err != nil {
			return err
		}
	}
	f := c.file(m.Number)
	if f == nil {
		return errProtocol
	}
	f.NotSeen, c.done = append(f.NotSeen, m.Gaps...), m.Done
	return nil
}

func (c *collector) place(m *wire.Message) error {
	f, t := *m.File, c.tree
	f.Ref = ""
	if sum, err := hex.DecodeString(f.Hashes.SHA256); err == nil && len(sum) == 32 {
		f.Ref = "sha256:" + hex.EncodeToString(sum)
	}
	switch parent := c.file(m.Parent); {
	case m.Number == 0:
		f.Path, f.Size = t.Path, t.Size
		t.File = f
	case parent == nil || m.Origin == nil || m.Parent >= m.Number || m.Number < len(t.Children) || m.Number > len(t.Children)+1:
		return errProtocol
	default:
		child := report.Child{File: f, Parent: parent.Ref, Depth: 1, Origin: *m.Origin}
		if m.Parent > 0 {
			child.Depth += t.Children[m.Parent-1].Depth
		}
		t.Children = append(t.Children[:m.Number-1], child)
	}
	return nil
}

func (c *collector) file(number int) *report.File {
	if number == 0 {
		return &c.tree.File
	}
	if number < 0 || number > len(c.tree.Children) {
		return nil
	}
	return &c.tree.Children[number-1].File
}
