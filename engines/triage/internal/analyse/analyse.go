// Package analyse turns a sample into reports: it tells the format, has the format's
// reader and the one pass gather facts, and does the same for each file inside.
package analyse

import (
	"hash"
	"io"
	"slices"
	"time"

	"github.com/glaslos/ssdeep"

	"glovebox/engines/triage/internal/assess"
	"glovebox/engines/triage/internal/rules"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/scan"
	"glovebox/engines/triage/internal/toolchain"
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

// Analyser does one job after another, all with the rules of the first.
type Analyser struct {
	scratch Scratch
	formats []format
	scanner scan.Scanner
	buffer  []byte

	rules   []rules.Rule
	phrases *scan.Phrases
}

// New returns an analyser.
func New(scratch Scratch) *Analyser {
	ssdeep.Force = true // as the ssdeep program does, hash short files too
	return &Analyser{scratch: scratch, formats: formats()}
}

// run is one job in progress.
type run struct {
	*Analyser
	wire.Job
	sink     Sink
	deadline time.Time
	err      error // the sink's first

	children    int
	expanded    int64 // bytes unpacked
	revisited   int64 // bytes of children that lie in their parents as they are
	scratchUsed int64
	stopped     bool // a limit on the whole job was met, and reported
}

// node is a file and its place in the tree.
type node struct {
	sample.Data
	name   string
	number int
	parent *node
	origin *report.Origin
	depth  int

	passwords []string // from the text of a mail
}

// Do sends all that is found in file to sink. The error is the sink's.
func (a *Analyser) Do(job wire.Job, file io.ReaderAt, sink Sink) error {
	r := &run{Analyser: a, Job: job, sink: sink, deadline: time.Now().Add(job.Time)}
	top := &node{Data: a.load(file, job.Size), name: job.Name}
	if job.Member > 0 {
		r.extract(top)
	} else {
		if a.rules == nil {
			a.rules = slices.Concat(rules.Builtin(), job.Rules)
			a.phrases = scan.NewPhrases(slices.Concat(rules.Phrases(a.rules), toolchain.Phrases()))
		}
		r.file(top)
	}
	r.send(wire.Message{Done: true}, nil)
	return r.err
}

func (a *Analyser) load(file io.ReaderAt, size int64) sample.Data {
	if size <= inMemory {
		if int64(len(a.buffer)) < size {
			a.buffer = make([]byte, min(4*size, inMemory))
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

// file reports on n, and then on each file inside it.
func (r *run) file(n *node) {
	facts := &sample.Facts{File: report.File{Path: n.name, Size: n.Size()}}
	message := wire.Message{Number: n.number, File: &facts.File, Origin: n.origin}
	if n.parent != nil {
		message.Parent = n.parent.number
	}
	format := r.detect(n.Data)
	format.describe(n.Data, facts)
	if r.Plain {
		format.read, format.parse, format.program = nil, nil, false
	}
	members := format.open(n.Data, facts)
	n.passwords = facts.Passwords
	if format.program {
		guard(facts, func() { toolchain.Prepare(n.Data, facts) })
	}
	if n.Size() > inMemory { // the pass is long enough to be cut short
		r.send(message, nil)
	}
	embedded := &carver{run: r, data: n.Data, facts: facts}
	if !r.Plain {
		embedded.watch(format)
	}
	guard(facts, func() { r.pass(n, format, facts) })

	if n.origin != nil && (r.KeepAll || n.origin.NeedsPassword()) && facts.Hashes.SHA256 != "" {
		message.Content = new(n.Size())
		r.send(message, n.Reader())
	} else {
		r.send(message, nil)
	}
	if !r.Plain {
		r.contents(n, members, embedded.found)
	}
}

func (r *run) pass(n *node, format format, facts *sample.Facts) {
	options := scan.Options{Threshold: r.Threshold, CurvePoints: curvePoints, Phrases: r.phrases, Deadline: r.deadline}
	if n.depth > 0 {
		options.CurvePoints = childCurvePoints
	}
	if format.members != nil { // its members are searched, each as the kind of file that it is
		options.Phrases = nil
	}
	// A mail's raw bytes would give indicators that are cut at line ends, or that only seem hidden.
	options.NoText = facts.Mail != nil || facts.Format == "mbox"
	if r.Deep {
		var sum hash.Hash = ssdeep.New()
		facts.Taps = append(facts.Taps, sample.Tap{
			Chunk: func(_ int64, chunk []byte) { sum.Write(chunk) },
			Done:  func() { facts.Hashes.SSDeep = string(sum.Sum(nil)) },
		})
	}
	found := r.scanner.Scan(n.Data, facts, options)
	if format.program {
		toolchain.Identify(n.Data, facts, found, min(r.Threshold, assess.DefaultThreshold))
	} else {
		dropVocabularies(facts)
		addParsed(facts)
	}
	facts.SuspiciousImports = suspiciousImports(facts)
	kind := facts.Format
	if kind == "html" || kind == "svg" {
		dropCoordinates(n.Data, facts)
		kind = "script" // for the scripts in it
	}
	facts.Capabilities = rules.Match(r.rules, kind, r.observe(facts, found))
}

// observe gathers what rules can ask for.
func (r *run) observe(facts *sample.Facts, found map[string]report.Evidence) rules.Observed {
	seen := rules.Observed{}
	for _, entry := range slices.Concat(facts.Imports, facts.DelayedImports, facts.APIs) {
		if facts.Format == "dex" || facts.Format == "class" {
			entry.Name = entry.Library + "->" + entry.Name
		}
		seen.API(entry.Name, entry.Offset)
	}
	if facts.Format == "elf" {
		for _, entry := range facts.Exports {
			seen.API("export:"+entry.Name, entry.Offset)
		}
	}
	for phrase, evidence := range found {
		seen.Phrase(phrase, evidence)
	}
	for _, t := range facts.Traits {
		seen.Trait(t.Name, t.Offset)
	}
	for _, i := range facts.IOCs {
		if i.Hidden() {
			seen.Trait("hidden-indicator", i.Offset)
		}
		if i.Type == report.URL {
			seen.Trait("url", i.Offset)
		} else if assess.IsPublicAddress(i) {
			seen.Trait("public-address", i.Offset)
		}
	}
	if app := facts.Identity.Android; app != nil {
		phrases := rules.Phrases(r.rules)
		for _, permission := range slices.Concat(app.Permissions, app.Guards) {
			seen.Text(phrases, permission.Value, permission.Offset)
		}
	}
	return seen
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
