// Package triage says what a file is and what it holds, without running it.
//
// Files are parsed in confined copies of the running program, so a program that uses
// this package calls [RunWorker] first. Start at [Engine.File].
package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"glovebox/engines/triage/internal/assess"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/internal/worker"
	"glovebox/engines/triage/report"
)

// MaxSize is the size of the largest file that is taken, in bytes.
const MaxSize = 16 << 30

// RunWorker does not return if this process was started as a worker. Call it at the top
// of main, or of TestMain.
func RunWorker() {
	if len(os.Args) == 1 && os.Args[0] == wire.WorkerName {
		os.Exit(worker.Main())
	}
}

// Options hold for every file that an engine takes. The zero value is ready for use.
type Options struct {
	Password  string   // tried on encrypted archives, before the customary ones
	Deep      bool     // also compute ssdeep
	Threshold *float64 // of high entropy; nil for 7.2

	// Timeout bounds the work on one file. The default is two minutes, and a second more
	// for every 10 MB.
	Timeout time.Duration
	// MaxExpanded bounds the bytes unpacked from one file, at all depths. The default is 1 GiB.
	MaxExpanded int64
	// ScratchDir holds large members, in files with no name. The default is [os.TempDir].
	ScratchDir string

	// Rules are capability rules to use besides the built-in ones.
	Rules *Rules
	// Keep, if set, is given each member that only Password or a mail's password opened, since
	// [Engine.Open] could not get it again without. The content is not yet checked against the ref.
	Keep func(child *report.Child, content io.Reader) error
	// KeepAll gives Keep every other child too.
	KeepAll bool
}

// Engine triages files. It is safe for concurrent use, and keeps a worker for each call
// that was in progress at once.
type Engine struct {
	options Options

	mu     sync.Mutex
	idle   []*process
	closed bool
}

// New returns an engine, which starts no worker until it needs one.
func New(o Options) *Engine { return &Engine{options: o} }

// Close ends the idle workers, and the others as they finish.
func (e *Engine) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range e.idle {
		p.stop()
	}
	e.idle, e.closed = nil, true
}

// File triages the regular file f, under the given name. Whatever f holds, there is a
// report: what could not be read is in its NotSeen. An error means that f was refused,
// no worker could be started, or ctx ended.
func (e *Engine) File(ctx context.Context, f *os.File, name string) (*report.Tree, error) {
	job, err := e.job(f, name)
	if err != nil {
		return nil, err
	}
	var crash *crashError
	var c *collector
	// A crash with nothing to show may be the last file's doing, so a fresh worker tries
	// again. After that, hashes and indicators are still to be had without the readers.
	for attempt := range 3 {
		c, job.Plain = newCollector(job, e.keep), attempt == 2
		err = e.run(ctx, job, f, attempt > 0, c)
		failed, ok := errors.AsType[*crashError](err)
		if !ok {
			break
		}
		if crash, err = failed, nil; failed.timedOut || c.tree.Hashes.SHA256 != "" {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if crash != nil && (job.Plain || !c.done) {
		c.tree.NotSeen = append(c.tree.NotSeen, crash.gap())
	}
	assess.Tree(c.tree)
	return c.tree, nil
}

// Open returns the bytes of a child, given the file that is its parent. The reader is
// valid while parent is open.
func (e *Engine) Open(ctx context.Context, parent *os.File, origin report.Origin, size int64) (io.ReadCloser, error) {
	if origin.Offset > 0 || size == 0 {
		return io.NopCloser(io.NewSectionReader(parent, origin.Offset, size)), nil
	}
	job, err := e.job(parent, "the archive")
	if err != nil {
		return nil, err
	}
	job.Member, job.MaxExpanded = max(origin.Index, 1), max(job.MaxExpanded, 2*size)
	r, w := io.Pipe()
	go func() {
		c := newCollector(job, func(_ *report.Child, content io.Reader) error {
			_, err := io.Copy(w, content)
			return cmp.Or(err, w.Close())
		})
		err := e.run(ctx, job, parent, false, c)
		if err == nil && len(c.tree.NotSeen) > 0 {
			err = errors.New(c.tree.NotSeen[0].Message)
		}
		w.CloseWithError(cmp.Or(err, errors.New("the archive has no such member"))) // unless it was closed above
	}()
	return r, nil
}

func (e *Engine) keep(f *report.Child, content io.Reader) error {
	if e.options.Keep == nil || f == nil || f.Ref == "" {
		return nil
	}
	if err := e.options.Keep(f, content); err != nil {
		f.NotSeen = append(f.NotSeen, report.Gap{Code: sample.NotOpened, Message: fmt.Sprintf("it could not be kept, so its ref will not open (%v); make room and triage it again", err)})
	}
	return nil
}

// Reassess sets the assessments in t anew, after findings were added to it.
func Reassess(t *report.Tree) { assess.Tree(t) }

// Check starts a worker, and reports whether the kernel gave it Landlock too.
func Check(ctx context.Context) (landlock bool, err error) {
	p, err := start(ctx, os.TempDir())
	if err != nil {
		return false, err
	}
	p.stop()
	return p.landlock, nil
}

func (e *Engine) job(f *os.File, name string) (wire.Job, error) {
	const perSecond = 10 << 20
	info, err := f.Stat()
	switch {
	case err != nil:
		return wire.Job{}, err
	case !info.Mode().IsRegular():
		return wire.Job{}, &hinted{fmt.Errorf("%q is not a regular file", name), "save its content to a regular file first"}
	case info.Size() > MaxSize:
		return wire.Job{}, &hinted{fmt.Errorf("%q has %d bytes; the limit is %d GiB", name, info.Size(), MaxSize>>30),
			"if it is a disk image, mount it read-only and triage the folder; otherwise split it"}
	}
	o := e.options
	return wire.Job{
		Name: name, Size: info.Size(), Password: o.Password, Deep: o.Deep, KeepAll: o.KeepAll, Rules: cmp.Or(o.Rules, new(Rules)).rules,
		Threshold:   *cmp.Or(o.Threshold, new(assess.DefaultThreshold)),
		MaxExpanded: cmp.Or(o.MaxExpanded, 1<<30),
		Time:        cmp.Or(o.Timeout, 2*time.Minute+time.Duration(info.Size()/perSecond)*time.Second),
	}, nil
}

// run has a worker do one job. A worker that has met a malformed file gets no other,
// lest that file has corrupted it.
func (e *Engine) run(ctx context.Context, job wire.Job, f *os.File, fresh bool, c *collector) error {
	p, err := e.take(ctx, fresh)
	if err != nil {
		return err
	}
	err = p.do(ctx, job, f, c.collect)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err != nil || e.closed || slices.ContainsFunc(c.tree.All(), malformed) {
		p.stop()
		return err
	}
	e.idle = append(e.idle, p)
	return nil
}

func malformed(f *report.File) bool {
	return slices.ContainsFunc(f.NotSeen, func(g report.Gap) bool { return g.Code == sample.Damaged || g.Code == sample.Crashed })
}

func (e *Engine) take(ctx context.Context, fresh bool) (*process, error) {
	e.mu.Lock()
	if n := len(e.idle); n > 0 && !fresh {
		p := e.idle[n-1]
		e.idle = e.idle[:n-1]
		e.mu.Unlock()
		return p, nil
	}
	e.mu.Unlock()
	return start(ctx, cmp.Or(e.options.ScratchDir, os.TempDir()))
}

type hinted struct {
	error
	next string
}

func (h *hinted) Hint() string  { return h.next }
func (h *hinted) Unwrap() error { return h.error }
