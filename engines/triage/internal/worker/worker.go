// Package worker is the confined process in which samples are parsed.
package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"glovebox/engines/triage/internal/analyse"
	"glovebox/engines/triage/internal/confine"
	"glovebox/engines/triage/internal/wire"
)

// maxScratch bounds the scratch file, whatever a job allows.
const maxScratch = 64 << 30

// Main confines the process, serves jobs until the socket closes, and returns the exit code.
func Main() int {
	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 2)) // one thread parses and one hashes
	debug.SetGCPercent(50)                            // the heap is mostly buffers, which cost nothing to mark
	if err := serve(descriptor(wire.SocketFD)); err != nil && !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func serve(socket descriptor) error {
	landlocked, err := confine.Process(wire.ScratchFD, maxScratch)
	if err != nil {
		return errors.Join(err, socket.Send(&wire.Message{Ready: &wire.Ready{Error: err.Error()}}, nil))
	}
	if err := socket.Send(&wire.Message{Ready: &wire.Ready{Landlock: landlocked}}, nil); err != nil {
		return err
	}
	analyser := analyse.New(descriptor(wire.ScratchFD))
	for {
		job, file, err := socket.receive()
		if err != nil {
			return err
		}
		if err := errors.Join(analyser.Do(job, file, socket), unix.Close(int(file))); err != nil {
			return err
		}
	}
}

// descriptor is a file without [os.File], which makes calls that the filter refuses.
type descriptor int

func (d descriptor) receive() (job wire.Job, file descriptor, err error) {
	first, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	n, size, _, _, err := unix.Recvmsg(int(d), first, control, 0)
	if errors.Is(err, unix.EINTR) {
		return d.receive()
	}
	if err != nil || n == 0 {
		return job, 0, errors.Join(err, io.EOF)
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return job, 0, errors.New("a job came with no file")
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return job, 0, err
	}
	_, err = wire.Read(io.MultiReader(bytes.NewReader(first), d), &job)
	return job, descriptor(fds[0]), err
}

// Send implements [analyse.Sink].
func (d descriptor) Send(m *wire.Message, content io.Reader) error {
	frame, err := wire.Frame(m)
	if err == nil {
		_, err = d.Write(frame)
	}
	if err == nil && content != nil {
		_, err = io.CopyN(d, content, *m.Content)
	}
	return err
}

func (d descriptor) Read(p []byte) (int, error) {
	return whole(p, func(done int) (int, error) { return unix.Read(int(d), p[done:]) })
}

func (d descriptor) Write(p []byte) (int, error) {
	return whole(p, func(done int) (int, error) { return unix.Write(int(d), p[done:]) })
}

func (d descriptor) ReadAt(p []byte, off int64) (int, error) {
	return whole(p, func(done int) (int, error) { return unix.Pread(int(d), p[done:], off+int64(done)) })
}

func (d descriptor) WriteAt(p []byte, off int64) (int, error) {
	return whole(p, func(done int) (int, error) { return unix.Pwrite(int(d), p[done:], off+int64(done)) })
}

func (d descriptor) Truncate(size int64) error { return unix.Ftruncate(int(d), size) }

// whole repeats a system call until it has dealt with all of p.
func whole(p []byte, call func(done int) (int, error)) (done int, err error) {
	for done < len(p) {
		switch n, err := call(done); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return done, nil
}
