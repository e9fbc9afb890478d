package analyse

import (
	"bytes"
	"cmp"
	"slices"

	"glovebox/engines/triage/internal/elf"
	"glovebox/engines/triage/internal/pe"
	"glovebox/engines/triage/internal/sample"
)

// starts are how an embedded file can begin. They are searched for; any other format is
// recognised only at the start of a resource or an overlay.
var starts = []string{"MZ", "\x7fELF", "\xcf\xfa\xed\xfe\x07\x00\x00\x01", "\xcf\xfa\xed\xfe\x0c\x00\x00\x01",
	"PK\x03\x04", "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07"}

// carver finds the files that are embedded in a program's overlay and resources, or
// anywhere in a file that has no structure to read.
type carver struct {
	*run
	data  sample.Data
	facts *sample.Facts
	parts []sample.Part // those still ahead, in order
	next  int64         // what lies before this belongs to a file already found
	found []sample.Part
}

// watch has the pass show c the file's bytes.
func (c *carver) watch(f format) {
	facts := c.facts
	if !f.program && f.members == nil && (f.parse == nil || f.name == "unknown") {
		c.parts, c.next = []sample.Part{{Span: sample.Span{Size: c.data.Size()}, Kind: "embedded", Name: "embedded"}}, 1
	}
	for _, part := range facts.Parts {
		if part.Kind == "slice" {
			c.found = append(c.found, part)
		} else {
			c.parts = append(c.parts, part)
		}
	}
	slices.SortStableFunc(c.parts, func(a, b sample.Part) int { return cmp.Compare(a.Offset, b.Offset) })
	facts.Taps = append(facts.Taps, sample.Tap{Chunk: c.search, Done: func() {}})
}

func (c *carver) search(off int64, chunk []byte) {
	end := off + int64(len(chunk))
	for len(c.parts) > 0 && c.parts[0].Offset < end {
		part := c.parts[0]
		from := max(part.Offset, off, c.next)
		if from == part.Offset {
			c.try(part, from)
		}
		rest := sample.Span{Offset: from, Size: part.End() - from}
		for _, at := range c.candidates(from, rest.Clip(off, chunk)) {
			c.try(part, at)
		}
		if c.next = max(c.next, min(part.End(), end)); part.End() > end {
			return
		}
		c.parts = c.parts[1:]
	}
}

// candidates lists where in b, which lies at off, an embedded file may start.
func (c *carver) candidates(off int64, b []byte) (offsets []int64) {
	const longestStub = 64 << 10
	for _, start := range starts {
		for at := 0; ; at++ {
			i := bytes.Index(b[at:], []byte(start))
			if at += i; i < 0 {
				break
			}
			// Any 64 KB of compressed data has an "MZ". Judging it here saves reading the file again.
			if start != "MZ" || sample.Bytes(b).LE(int64(at)+0x3c, 4).U32(0) < longestStub {
				offsets = append(offsets, off+int64(at))
			}
		}
		for at := max(len(b)-len(start)+1, 0); at < len(b); at++ { // it may go on in the next chunk
			if b[at] == start[0] {
				offsets = append(offsets, off+int64(at))
			}
		}
	}
	slices.Sort(offsets)
	return offsets
}

func (c *carver) try(part sample.Part, at int64) {
	if at < c.next || len(c.found) > MaxChildren {
		return
	}
	d := c.data.Slice(at, part.End()-at)
	if d.Is(0, "MZ") && !pe.Is(d) {
		return
	}
	f, size := c.detect(d), d.Size()
	switch whole := at == part.Offset; {
	case f.name == "elf" && elf.Extent(d) == 0, !f.program && f.members == nil && !f.closed:
		return
	case f.closed && !slices.Contains([]string{"rar", "cab", "ace"}, f.name): // a licence in RTF is no payload
		return
	case f.name == "pe" && !whole:
		size = pe.Extent(d)
	case f.name == "elf" && !whole:
		size = elf.Extent(d)
	}
	if size == 0 {
		return
	}
	if f.program {
		c.facts.Trait("embedded-program", at)
	}
	c.found = append(c.found, sample.Part{Span: sample.Span{Offset: at, Size: size}, Kind: part.Kind, Name: part.Name + "@" + sample.Hex(at)})
	c.next = at + size
}
