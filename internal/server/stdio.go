package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"golang.org/x/sys/unix"

	"glovebox/internal/call"
)

// maxLine is well above call.MaxArguments, so that a call just past that limit gets
// the tool error that a model can act on.
const maxLine = 2 * call.MaxArguments

// TakeStdout returns the real standard output and points descriptor 1 at standard error.
// From then on no library and no child process can corrupt the protocol.
func TakeStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 3)
	if err == nil {
		err = unix.Dup3(2, 1, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("reserve standard output for the protocol: %w", err)
	}
	return os.NewFile(uintptr(fd), "protocol"), nil
}

// ServeStdio serves one client until in ends or ctx is cancelled. Either cancels the
// calls still at work.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	const workers, queue = 100, 1000 // the library's highest; the sandbox bounds real work
	stdio := mcpserver.NewStdioServer(s.mcp)
	stdio.SetErrorLogger(slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn))
	mcpserver.WithWorkerPoolSize(workers)(stdio)
	mcpserver.WithQueueSize(queue)(stdio)

	shared := &lockedWriter{w: out}
	lines := &cappedLines{in: bufio.NewReader(in), refuse: func(start []byte) error { return s.refuseLine(ctx, shared, start) }}
	if err := stdio.Listen(ctx, lines, shared); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// refuseLine answers a message that is too long, of which start is the beginning.
func (s *Server) refuseLine(ctx context.Context, out io.Writer, start []byte) error {
	why := s.env.Refuse(ctx, s.request, "(unread)", nil,
		fmt.Errorf("the message is longer than %d bytes; keep a call's arguments under %d", maxLine, call.MaxArguments))
	return json.NewEncoder(out).Encode(mcp.NewJSONRPCError(requestID(start), mcp.INVALID_REQUEST, why.Error(), nil))
}

// requestID finds the id of a cut-off request, if it comes before the cut.
func requestID(start []byte) mcp.RequestId {
	var id mcp.RequestId
	dec := json.NewDecoder(bytes.NewReader(start))
	if _, err := dec.Token(); err != nil {
		return id
	}
	for dec.More() {
		var value json.RawMessage
		key, err := dec.Token()
		if err != nil || dec.Decode(&value) != nil || key == "id" && json.Unmarshal(value, &id) == nil {
			break
		}
	}
	return id
}

// cappedLines passes on whole lines up to maxLine, and hands longer ones to refuse
// without keeping them. The library would buffer a line of any length.
type cappedLines struct {
	in      *bufio.Reader
	refuse  func(start []byte) error
	pending []byte
}

func (c *cappedLines) Read(p []byte) (int, error) {
	for len(c.pending) == 0 {
		line, err := c.readLine()
		switch {
		case len(line) > maxLine:
			err = errors.Join(err, c.refuse(line))
		case len(bytes.TrimSpace(line)) > 0:
			c.pending, err = bytes.TrimPrefix(line, []byte("\ufeff")), nil
		}
		if errors.Is(err, io.EOF) {
			return 0, io.EOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

// readLine consumes one line and returns it, or a little over maxLine of it.
func (c *cappedLines) readLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		if piece, err = c.in.ReadSlice('\n'); len(line) <= maxLine {
			line = append(line, piece...)
		}
	}
	return line, err
}

// lockedWriter keeps our refusals from interleaving with the library's replies. Both
// write a message in one call.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
