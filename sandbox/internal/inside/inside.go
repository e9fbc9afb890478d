// Package inside is the first process of every container. It takes one job, confines it
// further than an engine does, runs it and reports how it ended.
//
// Capabilities, seccomp and Landlock belong to a thread and pass to its children. So one
// locked thread confines itself and starts the job, and nothing is executed twice.
package inside

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"glovebox/sandbox/internal/wire"
)

// Main serves one job on the standard streams. It returns, with an exit code, only if it cannot.
func Main() int {
	// It signals every process that it can see, which only a namespace makes harmless.
	if os.Getpid() != 1 {
		fmt.Fprintf(os.Stderr, "glovebox: %s is only for the first process of a sandbox\n", wire.Command)
		return 2
	}
	runtime.LockOSThread()
	runtime.GOMAXPROCS(2)
	signal.Notify(make(chan os.Signal, 1)) // the job may not end us; unlike Ignore, this is not inherited
	spareThreads()

	out := wire.NewWriter(os.Stdout)
	if err := serve(bufio.NewReaderSize(os.Stdin, 256<<10), out); err != nil {
		_ = out.Value(wire.KindFailed, wire.Failure{ // with nobody listening there is no more to do
			Message:   err.Error(),
			NoProgram: errors.Is(err, exec.ErrNotFound),
			NoSpace:   errors.Is(err, syscall.ENOSPC),
			Denied:    errors.Is(err, fs.ErrPermission),
		})
		return 1
	}
	select {} // until the input ends: the server chooses when the cost of removal is paid
}

func serve(in io.Reader, out *wire.Writer) error {
	var setup wire.Setup
	if err := wire.Expect(in, wire.KindSetup, &setup); err != nil {
		return err
	}
	memory := newMemory(setup)
	if setup.Root != nil {
		if err := build(setup); err != nil {
			return err
		}
	}
	if err := confine(setup); err != nil {
		return err
	}
	if err := out.Bytes(wire.KindReady, nil); err != nil {
		return err
	}

	var job wire.Job
	if err := wire.Expect(in, wire.KindJob, &job); err != nil {
		return err
	}
	unpacked := make(chan error)
	go func() { // on another thread, which may still write the inputs
		unpacked <- unpack(in, setup.Mounts)
		_, _ = io.Copy(io.Discard, in)
		os.Exit(1) // the server has gone; the kernel ends the job with us
	}()
	if err := errors.Join(<-unpacked, checkIdentities(job.Expect)); err != nil {
		return err
	}
	exit, err := run(job, memory, out)
	if err != nil {
		return err
	}
	if job.Collect != "" && !collect(job.Collect, job.Collected, out) {
		exit.Truncated = true
	}
	return out.Value(wire.KindExit, exit)
}

// spareThreads starts the threads that the runtime may want later. It would die if it
// asked for one while the job holds every process that the limit allows.
func spareThreads() {
	const spare = 8
	var started sync.WaitGroup
	started.Add(spare)
	for range spare {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		}()
	}
	started.Wait()
}

func checkIdentities(expected []wire.Identity) error {
	for _, want := range expected {
		var got syscall.Stat_t
		if err := syscall.Stat(want.Path, &got); err != nil || got.Dev != want.Dev || got.Ino != want.Ino {
			return fmt.Errorf("%s was replaced while the sandbox started", want.Path)
		}
	}
	return nil
}
