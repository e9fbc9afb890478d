package approvals

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"glovebox/internal/hint"
	"glovebox/internal/jobs"
)

// Relay is another user's desk, reached through a child process that runs as that user.
// So root never opens, follows or parses a file that the user can write.
//
// An order is one line of JSON, followed by a deposit's bytes. An answer is one line.
type Relay struct {
	child   *exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Scanner
}

type answer struct {
	Jobs  []jobs.Job `json:"jobs,omitempty"`
	Error string     `json:"error,omitempty"`
	Hint  string     `json:"hint,omitempty"`
}

// StartRelay starts child, which is to call [Serve].
func StartRelay(child *exec.Cmd) (*Relay, error) {
	const longestAnswer = 16 << 20
	orders, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	answers := bufio.NewScanner(out)
	answers.Buffer(nil, longestAnswer)
	return &Relay{child, orders, answers}, child.Start()
}

// Close ends the child.
func (r *Relay) Close() error {
	r.orders.Close()
	return r.child.Wait()
}

func (*Relay) foreign() bool { return true }

func (r *Relay) do(_ context.Context, o order, content io.Reader) ([]jobs.Job, error) {
	err := json.NewEncoder(r.orders).Encode(o)
	if err == nil && content != nil {
		_, err = io.CopyN(r.orders, content, o.Size)
	}
	var a answer
	if !r.answers.Scan() || json.Unmarshal(r.answers.Bytes(), &a) != nil {
		return nil, errors.Join(errors.New("the server's state directory did not answer"), err, r.answers.Err())
	}
	if a.Error != "" {
		return nil, hint.Wrap(errors.New(a.Error), a.Hint)
	}
	return a.Jobs, err
}

// Serve answers a [Relay] until in ends.
func Serve(ctx context.Context, desk *Local, in io.Reader, out io.Writer) error {
	orders := bufio.NewReader(in)
	for {
		line, err := orders.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var o order
		if err = errors.Join(err, json.Unmarshal(line, &o)); err != nil {
			return fmt.Errorf("read an order: %w", err)
		}
		content := io.LimitReader(orders, o.Size)
		var a answer
		if a.Jobs, err = desk.do(ctx, o, content); err != nil {
			a.Error, a.Hint = err.Error(), hint.From(err)
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		if err := json.NewEncoder(out).Encode(a); err != nil {
			return err
		}
	}
}

// ServeFailure answers a [Relay] with why the desk could not be opened.
func ServeFailure(err error, out io.Writer) error {
	return json.NewEncoder(out).Encode(answer{Error: err.Error(), Hint: hint.From(err)})
}
