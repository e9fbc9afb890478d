package sample

import (
	"fmt"
	"slices"

	"glovebox/engines/triage/report"
)

// The limits on one file's lists.
const (
	MaxSections = 4096
	MaxEntries  = 300_000  // symbols, types and strings together
	maxText     = 24 << 20 // their bytes
	maxGaps     = 20       // of one code
)

// The codes of what was not seen.
const (
	Damaged   = "damaged"
	Limit     = "limit"
	NotOpened = "not_opened"
	Encrypted = "encrypted"
	Packed    = "packed"
	TimedOut  = "timed_out"
	Crashed   = "worker_failed"
	Unread    = "unreadable"
)

// Span is a run of bytes.
type Span struct{ Offset, Size int64 }

// End is the offset after the last byte.
func (s Span) End() int64 { return s.Offset + s.Size }

// Holds reports whether off lies in s.
func (s Span) Holds(off int64) bool { return s.Offset <= off && off < s.End() }

// Clip returns the part of chunk, which starts at off, that lies in s.
func (s Span) Clip(off int64, chunk []byte) []byte {
	from := max(s.Offset, off)
	return Bytes(chunk).At(from-off, s.End()-from)
}

// Part is a span that is, or may hold, a file of its own.
type Part struct {
	Span
	Kind, Name string
}

// Mapping is a span and the address that it is loaded at.
type Mapping struct {
	Span
	Address uint64
	Code    bool
}

// Tap sees every byte of the file once, in order, so that nothing is read again.
type Tap struct {
	Chunk func(off int64, chunk []byte)
	Done  func() // called only after the last byte
}

// Facts is a report in the making, and what a format's reader tells the later stages.
type Facts struct {
	report.File

	APIs     []report.Import // what the code calls besides its imports
	Quiet    []Span          // symbols and version blocks, whose dotted names are no addresses
	Cuts     Cuts            // where strings with no terminator start and end
	Mappings []Mapping
	Parts    []Part
	Taps     []Tap

	Passwords []string // that its text offers for the files inside it

	entries, text int
	links         map[report.Link]bool
}

// Gap records something that was not seen.
func (f *Facts) Gap(code, format string, args ...any) {
	gap, same := report.Gap{Code: code, Message: fmt.Sprintf(format, args...)}, 0
	for _, g := range f.NotSeen {
		if g.Code == code {
			same++
		}
	}
	if same == maxGaps {
		gap.Message = fmt.Sprintf("more of the same kind (%s) are not listed", code)
	}
	if same <= maxGaps && !slices.Contains(f.NotSeen, gap) {
		f.NotSeen = append(f.NotSeen, gap)
	}
}

// Damage records a structure that could not be read.
func (f *Facts) Damage(format string, args ...any) {
	f.Gap(Damaged, "%s; the rest was read. If the file was cut short, fetch it again", fmt.Sprintf(format, args...))
}

// Capped records a list that was cut off.
func (f *Facts) Capped(what string, limit int) {
	f.Gap(Limit, "only the first %d %s are listed; a diagnostic tool can show the rest", limit, what)
}

// Room accounts for one more entry in a list, and reports whether it fits. Tables can
// point into each other, so without it a small file could list itself for ever.
func (f *Facts) Room(texts ...string) bool {
	if f.entries > MaxEntries || f.text > maxText {
		return false
	}
	f.entries++
	for _, s := range texts {
		f.text += len(s)
	}
	if f.entries > MaxEntries || f.text > maxText {
		f.Capped("symbols and names", f.entries-1)
		return false
	}
	return true
}

// Trait records a fact about the structure, once.
func (f *Facts) Trait(name string, off int64) {
	if !slices.ContainsFunc(f.Traits, func(t report.Trait) bool { return t.Name == name }) {
		f.Traits = append(f.Traits, report.Trait{Name: name, Offset: off})
	}
}

// Section completes s with its permissions, and notes if it is cut short.
func (f *Facts) Section(d Data, s report.Section, read, write, execute bool) report.Section {
	perms := []byte("---")
	for i, on := range []bool{read, write, execute} {
		if on {
			perms[i] = "rwx"[i]
		}
	}
	s.Perms, s.WX = string(perms), write && execute
	if s.WX {
		f.Trait("writable-code", s.Offset)
	}
	if s.Size > 0 && !d.Has(s.Offset, s.Size) {
		f.Damage("the file ends at %#x, before the end of its sections", d.Size())
	}
	return s
}

// Overlay records the bytes that follow a program.
func (f *Facts) Overlay(from, to int64) {
	if from > 0 && to > from {
		f.Identity.Overlay = &report.Range{Offset: from, Size: to - from}
		f.Parts = append(f.Parts, Part{Span{from, to - from}, "overlay", "overlay"})
		f.Trait("overlay", from)
	}
}

// Cuts is a set of offsets.
type Cuts []uint64

// Add puts off in the set, unless it lies so far out that the set would grow large.
func (c *Cuts) Add(off int64) {
	const farthest = 256 << 20
	if off < 0 || off >= farthest {
		return
	}
	if missing := int(off/64) + 1 - len(*c); missing > 0 {
		*c = append(*c, make([]uint64, missing)...)
	}
	(*c)[off/64] |= 1 << (off % 64)
}

// Has reports whether off is in the set.
func (c Cuts) Has(off int64) bool { return off/64 < int64(len(c)) && c[off/64]>>(off%64)&1 != 0 }
