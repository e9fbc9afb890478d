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
	tree *report.Tree
	done bool

	content func(*report.Child, io.Reader) error
	room    int64 // for more content
}

func newCollector(job wire.Job, content func(*report.Child, io.Reader) error) *collector {
	return &collector{tree: &report.Tree{File: report.File{Path: job.Name, Size: job.Size, Format: "unknown"}}, content: content, room: 4 * (job.Size + job.MaxExpanded)}
}

func (c *collector) collect(replies io.Reader) error {
	for total := 0; !c.done; {
		var m wire.Message
		size, err := wire.Read(replies, &m)
		if total += size; err == nil && total > maxReplies {
			err = fmt.Errorf("its report grew past %d MiB", maxReplies>>20)
		}
		if err == nil {
			err = c.take(&m, replies)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var errProtocol = errors.New("it sent a malformed message")

func (c *collector) take(m *wire.Message, replies io.Reader) error {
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
	if m.Content == nil {
		return nil
	}
	if c.room -= *m.Content; *m.Content < 0 || c.room < 0 {
		return errProtocol
	}
	content := io.LimitReader(replies, *m.Content)
	var child *report.Child // none for a member that was asked for
	if m.Number > 0 {
		child = &c.tree.Children[m.Number-1]
	}
	if err := c.content(child, content); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, content)
	return err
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
