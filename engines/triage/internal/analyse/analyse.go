// Package analyse turns a sample into reports: it tells the format, has the format's
// reader and the one pass gather facts, and does the same for each file inside.
package analyse

import (
	"io"
	"time"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/scan"
	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/report"
)

const (
	inMemory = 16 << 20 // a file up to this size is read whole

	curvePoints      = 2048
	childCurvePoints = 64
)

// Scratch is a nameless file for members that are too large for memory.
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	Truncate(size int64) error
}

// Sink takes a message, and the content that it announces.
type Sink interface {
	Send(m *wire.Message, content io.Reader) error
}

// Analyser does one job after another.
type Analyser struct {
	scratch Scratch
	scanner scan.Scanner
	buffer  []byte
}

// New returns an analyser.
func New(scratch Scratch) *Analyser { return &Analyser{scratch: scratch} }

// run is one job in progress.
type run struct {
	*Analyser
	wire.Job
	sink     Sink
	deadline time.Time
	err      error // the sink's first
}

// Do sends all that is found in file to sink. The error is the sink's.
func (a *Analyser) Do(job wire.Job, file io.ReaderAt, sink Sink) error {
	r := &run{Analyser: a, Job: job, sink: sink, deadline: time.Now().Add(job.Time)}
	r.file(a.load(file, job.Size), job.Name, wire.Message{}, 0)
	r.send(wire.Message{Done: true}, nil)
	return r.err
}

func (a *Analyser) load(file io.ReaderAt, size int64) sample.Data {
	if size <= inMemory {
		if a.buffer == nil {
			a.buffer = make([]byte, inMemory) // pages cost memory only once they are used
		}
		if n, _ := file.ReadAt(a.buffer[:size], 0); int64(n) == size {
			return sample.Bytes(a.buffer[:size])
		}
	}
	return sample.File(file, size)
}

func (r *run) send(m wire.Message, content io.Reader) {
	if r.err == nil {
		r.err = r.sink.Send(&m, content)
	}
}

// file reports on d, in a message that place has the number and the parent for.
func (r *run) file(d sample.Data, name string, place wire.Message, depth int) {
	facts := &sample.Facts{File: report.File{Path: name, Size: d.Size()}}
	place.File = &facts.File
	format := detect(d, facts)
	if format.read != nil && !r.Plain {
		guard(facts, func() { format.read(d, facts) })
	}
	if d.Size() > inMemory { // the pass is long enough to be cut short
		r.send(place, nil)
	}
	options := scan.Options{Threshold: r.Threshold, CurvePoints: curvePoints, Deadline: r.deadline}
	if depth > 0 {
		options.CurvePoints = childCurvePoints
	}
	guard(facts, func() { r.scanner.Scan(d, facts, options) })
	facts.SuspiciousImports = suspiciousImports(facts)
	r.send(place, nil)
}

// guard keeps what was read before a panic.
func guard(facts *sample.Facts, read func()) {
	defer func() {
		if p := recover(); p != nil {
			facts.Gap(sample.Crashed, "a reader failed on this file (%.200v), so part of it was not seen; try a diagnostic tool, and report the fault", p)
		}
	}()
	read()
}
