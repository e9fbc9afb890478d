// Package pe reads Windows executables. It is our own because debug/pe drops imports by
// ordinal, gives no offsets, and gives nothing at all for a damaged file.
package pe

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// The data directories that are read.
const (
	dirExport   = 0
	dirImport   = 1
	dirResource = 2
	dirSecurity = 4
	dirDebug    = 6
	dirTLS      = 9
	dirDelay    = 13
	dirCLR      = 14
)

const (
	coffSize    = 24 // with the signature
	sectionSize = 40
	symbolSize  = 18
)

type file struct {
	*sample.Facts
	data sample.Data

	start    int64 // of the PE signature
	coff     sample.Record
	optional sample.Record
	word     int64 // 4 or 8
	base     uint64
	regions  []region
}

// region is a section as the loader maps it.
type region struct {
	rva, virtual int64
	raw          sample.Span
	code         bool
}

// Is reports whether d starts as a PE file does.
func Is(d sample.Data) bool { return d.Is(0, "MZ") && d.Is(d.LE(0x3c, 4).U32(0), "PE\x00\x00") }

// Read adds what d holds to facts.
func Read(d sample.Data, facts *sample.Facts) {
	f := open(d, facts)
	if f == nil {
		return
	}
	f.header()
	f.sections()
	f.imports()
	f.exports()
	f.tail()
	f.rich()
	f.debug()
	f.tls()
	f.resources()
	f.dotNet()
	f.signatures()
}

// Extent returns the length of the PE file that d starts with.
func Extent(d sample.Data) int64 {
	f := open(d, new(sample.Facts))
	if f == nil {
		return 0
	}
	f.sections()
	return min(max(f.imageEnd(), f.symbols().End(), f.directory(dirSecurity).End()), d.Size())
}

func open(d sample.Data, facts *sample.Facts) *file {
	f := &file{Facts: facts, data: d, start: d.LE(0x3c, 4).U32(0)}
	f.coff, f.optional = d.LE(f.start, coffSize), d.LE(f.start+coffSize, 240)
	f.Arch = cmp.Or(machine(f.coff.U16(4)), sample.Hex(f.coff.U16(4)))
	switch f.optional.U16(0) {
	case 0x10b:
		f.word, f.base = 4, f.optional.Uint(28, 4)
	case 0x20b:
		f.word, f.base = 8, f.optional.Uint(24, 8)
	default:
		f.Damage("the optional header at %#x is missing or of no known kind", f.start+coffSize)
		return nil
	}
	return f
}

func machine(id int64) string {
	return map[int64]string{0x14c: "x86", 0x8664: "x86_64", 0x1c0: "arm", 0x1c2: "arm", 0x1c4: "arm", 0xaa64: "arm64",
		0xa641: "arm64ec", 0x200: "ia64", 0x166: "mips", 0x1f0: "ppc", 0x5064: "riscv64", 0x6264: "loong64", 0xebc: "ebc"}[id]
}

func (f *file) header() {
	const isDLL, native = 0x2000, 1
	subsystem := f.optional.U16(68)
	h := &report.Header{Kind: "executable", Class: "PE32", Bits: int(f.word * 8), ByteOrder: "little",
		Entry: sample.Hex(f.base + uint64(f.optional.U32(16))), ImageBase: sample.Hex(f.base)}
	h.Subsystem = map[int64]string{native: "native", 2: "gui", 3: "console", 9: "windows-ce", 10: "efi", 11: "efi", 12: "efi", 16: "boot"}[subsystem]
	if f.word == 8 {
		h.Class = "PE32+"
	}
	if subsystem == native {
		h.Kind = "driver"
	} else if f.coff.U16(22)&isDLL != 0 {
		h.Kind = "library"
	}
	if stamp := f.coff.U32(8); stamp != 0 {
		h.Timestamp = time.Unix(stamp, 0).UTC().Format(time.RFC3339)
	}
	f.Header = h
}

func (f *file) sections() {
	table, count := f.start+coffSize+f.coff.U16(20), f.coff.U16(6)
	if count > sample.MaxSections {
		f.Capped("sections", sample.MaxSections)
	}
	for i := range min(count, sample.MaxSections) {
		r := f.data.LE(table+i*sectionSize, sectionSize)
		if r.Len() < sectionSize {
			f.Damage("the section table at %#x is cut short", table)
			break
		}
		f.section(r)
	}
	if entry := f.optional.U32(16); entry != 0 {
		if r := f.regionOf(entry); r == nil || !r.code {
			f.Trait("entry-outside-code", f.start+coffSize+16)
		}
	}
}

func (f *file) section(r sample.Record) {
	const execute, read, write, sector = 1 << 29, 1 << 30, 1 << 31, 0x200
	flags := r.U32(36)
	s := report.Section{Name: r.Text(0, 8), Offset: r.U32(20), Size: r.U32(16), VirtualSize: r.U32(8),
		Address: sample.Hex(f.base + uint64(r.U32(12)))}
	if s.Offset == 0 {
		s.Size = 0 // the loader reads nothing for it
	}
	if index, ok := strings.CutPrefix(s.Name, "/"); ok && f.coff.U32(12) != 0 {
		if n, err := strconv.ParseInt(index, 10, 32); err == nil {
			s.LongName = f.data.String(f.coff.U32(12) + f.coff.U32(16)*symbolSize + n)
		}
	}
	f.Sections = append(f.Sections, f.Section(f.data, s, flags&read != 0, flags&write != 0, flags&execute != 0))

	raw := sample.Span{Offset: s.Offset, Size: s.Size}
	if f.optional.U32(36) >= sector { // the loader rounds down, and packers count on it
		raw = sample.Span{Offset: s.Offset / sector * sector, Size: s.Size + s.Offset%sector}
	}
	f.regions = append(f.regions, region{r.U32(12), max(s.VirtualSize, s.Size), raw, flags&execute != 0})
	if strings.Contains(s.LongName, "debug_") || s.Name == ".symtab" {
		f.Quiet = append(f.Quiet, raw)
	} else {
		f.Mappings = append(f.Mappings, sample.Mapping{Span: raw, Address: f.base + uint64(r.U32(12)), Code: flags&execute != 0})
	}
}

// directoryAt is the file offset of a data directory's entry.
func (f *file) directoryAt(index int64) int64 { return f.start + coffSize + 80 + 4*f.word + 8*index }

// directory returns an RVA and a size, or for dirSecurity a file offset and a size.
func (f *file) directory(index int64) sample.Span {
	if index >= f.optional.U32(76+4*f.word) {
		return sample.Span{}
	}
	r := f.data.LE(f.directoryAt(index), 8)
	return sample.Span{Offset: r.U32(0), Size: r.U32(4)}
}

// locate returns the file offset of a directory, if the file has it.
func (f *file) locate(index int64, name string) (int64, bool) {
	rva := f.directory(index).Offset
	if rva == 0 {
		return 0, false
	}
	off := f.offset(rva)
	if off < 0 {
		f.Damage("the %s at RVA %#x lies outside the file", name, rva)
	}
	return off, off >= 0
}

func (f *file) regionOf(rva int64) *region {
	for i := range f.regions {
		if r := &f.regions[i]; r.rva <= rva && rva < r.rva+r.virtual {
			return r
		}
	}
	return nil
}

// offset returns where an RVA lies in the file, or -1.
func (f *file) offset(rva int64) int64 {
	off := int64(-1)
	if r := f.regionOf(rva); r != nil && rva-r.rva < r.raw.Size {
		off = r.raw.Offset + rva - r.rva
	} else if r == nil && rva > 0 && rva < f.optional.U32(60) {
		off = rva
	}
	if off >= f.data.Size() {
		return -1
	}
	return off
}

func (f *file) imageEnd() int64 {
	end := f.optional.U32(60)
	for _, s := range f.Sections {
		if s.Size > 0 {
			end = max(end, s.Offset+s.Size)
		}
	}
	return end
}

// symbols returns the COFF symbols with their string table.
func (f *file) symbols() sample.Span {
	s := sample.Span{Offset: f.coff.U32(12), Size: f.coff.U32(16) * symbolSize}
	if s.Size += f.data.LE(s.End(), 4).U32(0); s.Offset == 0 || !f.data.Has(s.Offset, s.Size) {
		return sample.Span{}
	}
	return s
}

// tail sorts what follows the last section into symbols, overlay and signatures.
func (f *file) tail() {
	from, to := f.imageEnd(), f.data.Size()
	if s := f.symbols(); s.Size > 0 {
		f.Identity.Symbols = &report.Range{Offset: s.Offset, Size: s.Size}
		f.Quiet = append(f.Quiet, s)
		if s.Offset <= from {
			from = max(from, s.End())
		}
	}
	if s := f.directory(dirSecurity); s.Offset >= from && s.Size > 0 && f.data.Has(s.Offset, s.Size) {
		f.Identity.Certificates = &report.Range{Offset: s.Offset, Size: s.Size}
		if s.End() == to {
			to = s.Offset
		} else if s.Offset-from < 8 {
			from = s.End()
		}
	}
	const padding = 8
	if to-from >= padding {
		f.Overlay(from, to)
	}
}
