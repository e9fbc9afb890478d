package sandbox

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"time"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/wire"
)

// grace is how long past a job's time limit its container may take to report.
const grace = 20 * time.Second

// lostError is a container that stopped answering.
type lostError struct {
	cause   error
	stderr  string
	started bool // the job may have run
}

func (e *lostError) Error() string {
	if e.stderr != "" {
		return "the sandbox ended before the job did: " + e.stderr
	}
	return fmt.Sprintf("the sandbox ended before the job did: %v", e.cause)
}

// exchange gives a ready container its job, and reads the result.
func exchange(ctx context.Context, c *box.Container, job wire.Job, spec Spec) (Result, error) {
	defer context.AfterFunc(ctx, c.Hangup)()
	sent := make(chan error, 1)
	go func() {
		stdin := &faultWriter{w: c.Stdin}
		err := send(stdin, job, spec)
		if stdin.broken {
			err = nil // the container's side of the story is the one to tell
		} else if err != nil {
			c.Hangup()
		}
		sent <- err
	}()
	result, err := receive(c, spec)
	if err != nil {
		c.Hangup() // a container that reports a result has read all that was sent
	}
	if sendErr := <-sent; sendErr != nil {
		return Result{}, sendErr
	}
	return result, err
}

// faultWriter tells a failure to write from a failure to read what was to be written.
type faultWriter struct {
	w      io.Writer
	broken bool
}

func (f *faultWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	f.broken = f.broken || err != nil
	return n, err
}

func send(stdin io.Writer, job wire.Job, spec Spec) error {
	w := bufio.NewWriterSize(stdin, 128<<10)
	if err := wire.NewWriter(w).Value(wire.KindJob, job); err != nil {
		return err
	}
	files := tar.NewWriter(w)
	for _, in := range spec.Inputs {
		if err := add(files, InputDir, File{Path: in.Name, Mode: 0o400, Size: in.Size, Data: io.NewSectionReader(in.Data, 0, in.Size)}); err != nil {
			return err
		}
	}
	if tree := spec.Tree; tree != nil && tree.Fill != nil {
		if err := tree.Fill(func(f File) error { return add(files, tree.Path, f) }); err != nil {
			return err
		}
	}
	if err := files.Close(); err != nil {
		return err
	}
	return w.Flush()
}

func add(files *tar.Writer, dir string, f File) error {
	h := &tar.Header{Name: f.Path, Mode: int64(f.Mode.Perm()), Format: tar.FormatGNU}
	if !path.IsAbs(f.Path) {
		h.Name = path.Join(dir, f.Path)
	}
	h.Name = h.Name[1:]
	switch f.Mode.Type() {
	case fs.ModeDir:
		h.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		h.Typeflag, h.Linkname = tar.TypeSymlink, f.Link
	default:
		h.Size = f.Size
	}
	if err := files.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	if _, err := io.CopyN(files, f.Data, f.Size); err != nil {
		return box.Errorf("try again when nothing is changing it", "copy %q into the sandbox: %w", f.Path, err)
	}
	return nil
}

// receive holds the container to the limits again, since a job may have taken it over.
func receive(c *box.Container, spec Spec) (r Result, err error) {
	lost := func(err error, started bool) error {
		if _, ok := errors.AsType[*wire.Failure](err); ok {
			return err
		}
		return &lostError{cause: err, stderr: c.Stderr.String(), started: started}
	}
	stdout := bufio.NewReaderSize(c.Stdout, 64<<10)
	if err := wire.Expect(stdout, wire.KindStarted, nil); err != nil {
		return r, lost(err, false)
	}
	overdue := time.AfterFunc(spec.Limits.Time+grace, c.Hangup)
	defer overdue.Stop()
	room := map[wire.Kind]int64{wire.KindStdout: spec.Limits.Output, wire.KindStderr: spec.Limits.Output, wire.KindFile: spec.Limits.Collected}
	for {
		kind, payload, err := wire.Read(stdout)
		if err != nil && !overdue.Stop() {
			r.ExitCode, r.TimedOut = 137, true
			return r, nil
		} else if err != nil {
			return r, lost(err, true)
		}
		if kind == wire.KindExit {
			var exit wire.Exit
			err := json.Unmarshal(payload, &exit)
			r.ExitCode, r.TimedOut, r.OutOfMemory, r.Truncated = exit.Code, exit.TimedOut, exit.OutOfMemory, exit.Truncated
			return r, err
		}
		if room[kind] -= int64(len(payload)); room[kind] < 0 {
			return r, errors.New("the sandbox sent more than its limits allow")
		}
		if err := r.take(kind, payload, spec); err != nil {
			return r, err
		}
	}
}

func (r *Result) take(kind wire.Kind, payload []byte, spec Spec) error {
	switch kind {
	case wire.KindStdout:
		r.Stdout = append(r.Stdout, payload...)
	case wire.KindStderr:
		r.Stderr = append(r.Stderr, payload...)
	case wire.KindFile:
		name, data, _ := bytes.Cut(payload, []byte{0})
		if !filepath.IsLocal(string(name)) || spec.Receive == nil {
			return fmt.Errorf("the sandbox sent a file that was not asked for: %.100q", name)
		}
		return spec.Receive(string(name), data)
	}
	return nil
}
