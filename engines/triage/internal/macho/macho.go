// Package macho reads Mach-O files, thin and fat. It is our own because the libraries
// give no offsets for names, and nothing at all for a damaged file.
package macho

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// The load commands that are read.
const (
	cmdSegment    = 0x1
	cmdSymtab     = 0x2
	cmdDylib      = 0xc
	cmdDylinker   = 0xe
	cmdSegment64  = 0x19
	cmdUUID       = 0x1b
	cmdSignature  = 0x1d
	cmdLazyDylib  = 0x20
	cmdEncrypt    = 0x21
	cmdEncrypt64  = 0x2c
	cmdWeakDylib  = 0x80000018
	cmdRunPath    = 0x8000001c
	cmdReexport   = 0x8000001f
	cmdUpwardLink = 0x80000023
	cmdMain       = 0x80000028
)

const objectFile = 1

// file is one slice. Offsets that it reports count from the start of the whole file.
type file struct {
	*sample.Facts
	data  sample.Data
	start int64
	slice string // its architecture, in a fat file

	big       bool
	word      int64
	kind      int64
	libraries []string
	end       int64
	signed    bool
}

// Is reports whether d starts as a Mach-O file does.
func Is(d sample.Data) bool { return isThin(d) || isFat(d) }

func isThin(d sample.Data) bool {
	return d.BE(0, 4).U32(0)|1 == 0xfeedfacf || d.LE(0, 4).U32(0)|1 == 0xfeedfacf
}

// isFat tells a fat file from a Java class, which has its version where this has a count.
func isFat(d sample.Data) bool {
	const firstJavaVersion = 45
	r := d.BE(0, 8)
	return r.U32(0)|1 == 0xcafebabf && r.U32(4) > 0 && r.U32(4) < firstJavaVersion
}

// Read adds what d holds to facts. For a fat file that is what all its slices hold.
func Read(d sample.Data, facts *sample.Facts) {
	if isThin(d) {
		f := &file{Facts: facts, data: d}
		if f.read(); f.kind != objectFile {
			f.Overlay(f.end, d.Size())
		}
		return
	}
	word, size := int64(4), int64(20)
	if d.BE(0, 4).U32(0)&1 != 0 {
		word, size = 8, 32
	}
	var archs []string
	var end int64
	for i := range d.BE(4, 4).U32(0) {
		r := d.BE(8+i*size, size)
		name, span := arch(r.U32(0), r.U32(4)), sample.Span{Offset: r.Int(8, word), Size: r.Int(8+word, word)}
		if span.Offset == 0 || !d.Has(span.Offset, span.Size) {
			facts.Damage("slice %d lies outside the file", i+1)
		}
		if span.Offset == 0 || !d.Has(span.Offset, 1) {
			continue
		}
		archs, end = append(archs, name), max(end, span.End())
		facts.Parts = append(facts.Parts, sample.Part{Span: span, Kind: "slice", Name: name})
		if part := d.Slice(span.Offset, span.Size); isThin(part) {
			(&file{Facts: facts, data: part, start: span.Offset, slice: name}).read()
		}
	}
	facts.Overlay(end, d.Size())
	if facts.Arch = strings.Join(archs, ","); facts.Header != nil {
		facts.Header = &report.Header{Kind: facts.Header.Kind, Class: "fat", ByteOrder: facts.Header.ByteOrder}
	}
}

func arch(cpu, subtype int64) string {
	const is64, arm64e = 1 << 24, 2
	if cpu == 12|is64 && subtype&0xffffff == arm64e {
		return "arm64e"
	}
	names := map[int64]string{7: "x86", 7 | is64: "x86_64", 12: "arm", 12 | is64: "arm64", 12 | 2*is64: "arm64_32", 18: "ppc", 18 | is64: "ppc64"}
	return cmp.Or(names[cpu], sample.Hex(cpu))
}

func (f *file) record(off, n int64) sample.Record {
	return sample.Record{Bytes: f.data.At(off, n), Big: f.big}
}

func (f *file) read() {
	const mostCommands = 4096
	f.big = f.data.Is(0, "\xfe")
	head := f.record(0, 28)
	f.word, f.kind, f.Arch = 4+4*(head.U32(0)&1), head.U32(12), arch(head.U32(4), head.U32(8))
	kinds := map[int64]string{objectFile: "object", 2: "executable", 4: "core", 6: "library", 7: "loader", 8: "bundle", 10: "symbols", 11: "kernel module"}
	f.Header = &report.Header{Kind: cmp.Or(kinds[f.kind], "unknown"), Class: "Mach-O", Bits: int(8 * f.word), ByteOrder: "little"}
	if f.big {
		f.Header.ByteOrder = "big"
	}
	if head.Len() < 28 {
		f.Damage("the Mach-O header at %#x is cut short", f.start)
	}
	if head.U32(16) > mostCommands {
		f.Capped("load commands", mostCommands)
	}
	var symtab sample.Record
	at := 24 + f.word
	for range min(head.U32(16), mostCommands) {
		size := f.record(at, 8).U32(4)
		if size < 8 || !f.data.Has(at, size) {
			f.Damage("the load command at %#x cannot be read", f.start+at)
			break
		}
		r := f.record(at, size)
		if f.command(r); r.U32(0) == cmdSymtab {
			symtab = r
		}
		at += size
	}
	f.symbols(symtab)
}

func (f *file) command(r sample.Record) {
	text := func() string { return r.Text(r.U32(8), r.Len()) }
	switch r.U32(0) {
	case cmdSegment, cmdSegment64:
		f.segment(r)
	case cmdDylib, cmdWeakDylib, cmdReexport, cmdLazyDylib, cmdUpwardLink:
		if f.libraries = append(f.libraries, text()); f.slice == "" || !slices.Contains(f.Libraries, text()) {
			f.Libraries = append(f.Libraries, text())
		}
	case cmdDylinker:
		f.Identity.Interpreter = text()
	case cmdRunPath:
		f.Identity.RunPath = append(f.Identity.RunPath, text())
	case cmdUUID:
		f.Identity.BuildID = hex.EncodeToString(sample.Bytes(r.Bytes).At(8, 16))
	case cmdSignature:
		f.signature(sample.Span{Offset: r.U32(8), Size: r.U32(12)})
	case cmdMain:
		f.Header.Entry = sample.Hex(r.Uint(8, 8))
	case cmdEncrypt, cmdEncrypt64:
		if r.U32(16) != 0 {
			f.Gap(sample.Encrypted, "the code at %#x is encrypted, so its capabilities could not be seen; triage a decrypted copy", f.start+r.U32(8))
		}
	}
}

// segment judges by the initial protection: old programs allow rwx as the most everywhere.
func (f *file) segment(r sample.Record) {
	w := int64(4)
	if r.U32(0) == cmdSegment64 {
		w = 8
	}
	protection := r.U32(28 + 4*w)
	read, write, execute := protection&1 != 0, protection&2 != 0, protection&4 != 0
	place := func(s report.Section, write, execute bool) report.Section {
		s = f.Section(f.data, s, read, write, execute)
		s.Offset, s.Arch = s.Offset+f.start, f.slice
		return s
	}
	// An object's one segment is a container that the linker takes apart.
	linked := f.kind != objectFile
	s := report.Section{Name: r.Text(8, 16), Address: sample.Hex(r.Uint(24, w)), VirtualSize: r.Int(24+w, w), Offset: r.Int(24+2*w, w), Size: r.Int(24+3*w, w)}
	f.Segments, f.end = append(f.Segments, place(s, write, execute && linked)), max(f.end, s.Offset+s.Size)
	if f.slice == "" && read {
		f.Mappings = append(f.Mappings, sample.Mapping{Span: sample.Span{Offset: s.Offset, Size: s.Size}, Address: r.Uint(24, w), Code: execute})
	}
	size := 56 + 3*w
	for i := range r.U32(32 + 4*w) {
		at := 40 + 4*w + i*size
		if at+size > r.Len() {
			f.Damage("the sections of segment %q are cut short", s.Name)
			return
		}
		if len(f.Sections) == sample.MaxSections {
			f.Capped("sections", sample.MaxSections)
			return
		}
		section := report.Section{Name: r.Text(at, 16), Address: sample.Hex(r.Uint(at+32, w)), VirtualSize: r.Int(at+32+w, w), Offset: r.U32(at + 32 + 2*w)}
		const hasCode = 0x80000400
		flags := r.U32(at + 48 + 2*w)
		if zeroFill := []int64{0x1, 0xc, 0x12}; !slices.Contains(zeroFill, flags&0xff) && section.Offset != 0 {
			section.Size = section.VirtualSize
		}
		code := flags&hasCode != 0
		section = place(section, write && (linked || !code), execute && (linked || code))
		if f.Sections = append(f.Sections, section); strings.Contains(section.Name, "debug_") || section.Name == "__gopclntab" || section.Name == "__go_buildinfo" {
			f.Quiet = append(f.Quiet, sample.Span{Offset: section.Offset, Size: section.Size})
		}
	}
}

// symbols lists names as source code has them, without the first underscore.
func (f *file) symbols(symtab sample.Record) {
	const debugging, external, kindMask = 0xe0, 0x01, 0x0e
	table, names, size := symtab.U32(8), symtab.U32(16), 8+f.word
	f.Quiet = append(f.Quiet, sample.Span{Offset: f.start + names, Size: symtab.U32(20)})
	for i := range symtab.U32(12) {
		r := f.record(table+i*size, size)
		if r.Len() < size {
			f.Damage("the symbol table at %#x is cut short", f.start+table)
			return
		}
		if r.U8(4)&debugging != 0 || r.U8(4)&external == 0 {
			continue
		}
		at := names + r.U32(0)
		if f.data.Is(at, "_") {
			at++
		}
		name, library := f.data.String(at), ""
		if n := r.U16(6) >> 8; n >= 1 && n <= int64(len(f.libraries)) {
			library = f.libraries[n-1]
		}
		switch {
		case !f.Room(name, library):
			return
		case name == "":
		case r.U8(4)&kindMask == 0:
			f.Imports = append(f.Imports, report.Import{Library: library, Name: name, Offset: f.start + at})
		default:
			f.Exports = append(f.Exports, report.Export{Name: name, Offset: f.start + at})
		}
	}
}
