// Package elf reads ELF files of either class and byte order. It takes only constants
// from debug/elf, which gives no offsets, and nothing at all for a damaged file.
package elf

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

type file struct {
	*sample.Facts
	data sample.Data

	big      bool
	word     int64 // 4 or 8
	head     sample.Record
	sections []section
	dynamic  sample.Span
	end      int64 // of all that the headers account for
}

type section struct {
	sample.Span
	kind elf.SectionType
	link int64
}

// Is reports whether d starts as an ELF file does.
func Is(d sample.Data) bool { return d.Is(0, elf.ELFMAG) }

// Read adds what d holds to facts.
func Read(d sample.Data, facts *sample.Facts) {
	f := open(d, facts)
	if f == nil {
		return
	}
	f.readSegments()
	f.readSections()
	f.readSymbols()
	if f.kind() != elf.ET_CORE {
		f.Overlay(f.end, d.Size())
	}
	if f.kind() != elf.ET_EXEC && f.kind() != elf.ET_DYN {
		f.Identity.Hardening = nil
	}
}

// Extent returns the length of the ELF file that d starts with, or 0 if it is none.
func Extent(d sample.Data) int64 {
	f := open(d, new(sample.Facts))
	if f == nil || f.head.U32(20) != 1 || f.kind() < elf.ET_REL || f.kind() > elf.ET_DYN {
		return 0
	}
	f.readSegments()
	f.readSections()
	if len(f.Segments)+len(f.Sections) == 0 {
		return 0
	}
	return min(f.end, d.Size())
}

func open(d sample.Data, facts *sample.Facts) *file {
	ident := d.LE(0, 20)
	f := &file{Facts: facts, data: d, word: 4, big: ident.U8(elf.EI_DATA) == int64(elf.ELFDATA2MSB)}
	// Linux ignores the class and the byte order, so a program can run with false ones.
	if ident.U16(16) >= 1 && ident.U16(16) <= 4 {
		f.big = false
	}
	class := elf.Class(ident.U8(elf.EI_CLASS))
	if f.record(0, 64).U16(54) == 56 || class == elf.ELFCLASS64 && f.record(0, 52).U16(42) != 32 {
		f.word = 8
	}
	if f.head = f.record(0, 40+3*f.word); f.head.Len() < 40+3*f.word {
		f.Damage("the ELF header is cut short")
		return nil
	}
	if int64(class)*4 != f.word || f.big != (ident.U8(elf.EI_DATA) == int64(elf.ELFDATA2MSB)) {
		f.Trait("false-header", elf.EI_CLASS)
	}
	f.end, f.Arch = f.head.Len(), f.arch()
	kinds := map[elf.Type]string{elf.ET_REL: "object", elf.ET_EXEC: "executable", elf.ET_DYN: "library", elf.ET_CORE: "core"}
	f.Header = &report.Header{Kind: cmp.Or(kinds[f.kind()], "unknown"), Class: "ELF32", Bits: int(f.word * 8), ByteOrder: "little",
		Entry: sample.Hex(f.head.Uint(24, f.word))}
	if f.word == 8 {
		f.Header.Class = "ELF64"
	}
	if f.big {
		f.Header.ByteOrder = "big"
	}
	f.Identity.Hardening = &report.Hardening{PIE: f.kind() == elf.ET_DYN, RELRO: "none", Stripped: true, Static: true}
	return f
}

func (f *file) kind() elf.Type { return elf.Type(f.head.U16(16)) }

func (f *file) record(off, n int64) sample.Record {
	return sample.Record{Bytes: f.data.At(off, n), Big: f.big}
}

func (f *file) arch() string {
	switch machine := elf.Machine(f.head.U16(18)); {
	case machine == elf.EM_386:
		return "x86"
	case machine == elf.EM_AARCH64:
		return "arm64"
	case f.word == 8 && (machine == elf.EM_MIPS || machine == elf.EM_RISCV):
		return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_")) + "64"
	default:
		return strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))
	}
}

// table returns the entries of a header table that the file holds.
func (f *file) table(name string, at, count, stride, size int64) (entries []sample.Record) {
	if at == 0 || count == 0 {
		return nil
	}
	if count > sample.MaxSections {
		f.Capped(name, sample.MaxSections)
	}
	for i := range min(count, sample.MaxSections) {
		r := f.record(at+i*stride, size)
		if r.Len() < size || stride < size {
			f.Damage("the table of %s at %#x is cut short or malformed", name, at)
			return entries
		}
		entries = append(entries, r)
	}
	f.end = max(f.end, at+min(count, 1<<32)*stride)
	return entries
}

func (f *file) readSegments() {
	w := f.word
	for _, r := range f.table("segments", f.head.Int(24+w, w), f.head.U16(32+3*w), f.head.U16(30+3*w), 8+6*w) {
		kind, flags := elf.ProgType(r.U32(0)), elf.ProgFlag(r.U32(24))
		if w == 8 {
			flags = elf.ProgFlag(r.U32(4))
		}
		span, address := sample.Span{Offset: r.Int(w, w), Size: r.Int(4*w, w)}, r.Uint(2*w, w)
		s := report.Section{Name: strings.TrimPrefix(kind.String(), "PT_"), Offset: span.Offset, Size: span.Size,
			Address: sample.Hex(address), VirtualSize: r.Int(5*w, w)}
		execute := flags&elf.PF_X != 0
		s = f.Section(f.data, s, flags&elf.PF_R != 0, flags&elf.PF_W != 0, execute && kind == elf.PT_LOAD)
		if execute {
			s.Perms = s.Perms[:2] + "x"
		}
		f.Segments, f.end = append(f.Segments, s), max(f.end, span.End())
		switch hardening := f.Identity.Hardening; kind {
		case elf.PT_LOAD:
			f.Mappings = append(f.Mappings, sample.Mapping{Span: span, Address: address, Code: execute})
		case elf.PT_INTERP:
			f.Identity.Interpreter, hardening.Static = f.data.String(span.Offset), false
		case elf.PT_DYNAMIC:
			f.dynamic = span
		case elf.PT_GNU_RELRO:
			hardening.RELRO = "partial"
		case elf.PT_GNU_STACK:
			if hardening.NX = !execute; execute {
				f.Trait("executable-stack", f.head.Int(24+w, w))
			}
		}
	}
}

func (f *file) readSections() {
	w := f.word
	at, count, names := f.head.Int(24+2*w, w), f.head.U16(36+3*w), f.head.U16(38+3*w)
	if first := f.record(at, 16+6*w); at != 0 { // it holds the numbers that are too large for the header
		count = cmp.Or(count, first.Int(8+3*w, w))
		if names == int64(elf.SHN_XINDEX) {
			names = first.U32(8 + 4*w)
		}
	}
	stride := f.head.U16(34 + 3*w)
	entries := f.table("sections", at, count, stride, 16+6*w)
	if len(entries) == 0 && f.kind() != elf.ET_CORE {
		f.Trait("no-section-table", 24+2*w)
	}
	nameTable := f.record(at+names*stride, 16+6*w)
	text := f.data.Slice(nameTable.Int(8+2*w, w), nameTable.Int(8+3*w, w))
	for _, r := range entries {
		s := section{sample.Span{Offset: r.Int(8+2*w, w), Size: r.Int(8+3*w, w)}, elf.SectionType(r.U32(4)), r.U32(8 + 4*w)}
		out := report.Section{Name: text.String(r.U32(0)), Offset: s.Offset, VirtualSize: s.Size, Address: sample.Hex(r.Uint(8+w, w))}
		if s.kind == elf.SHT_NOBITS {
			s.Size = 0
		}
		if f.sections = append(f.sections, s); s.kind == elf.SHT_NULL {
			continue
		}
		flags := elf.SectionFlag(r.U32(8))
		if f.big && w == 8 {
			flags = elf.SectionFlag(r.U32(12))
		}
		if out.Size = s.Size; s.Size > 0 {
			f.end = max(f.end, s.End())
		}
		f.Sections = append(f.Sections, f.Section(f.data, out, flags&elf.SHF_ALLOC != 0, flags&elf.SHF_WRITE != 0, flags&elf.SHF_EXECINSTR != 0))
		f.special(out.Name, s)
	}
}

// special reads the sections that say something by their name or kind.
func (f *file) special(name string, s section) {
	symbolic := []string{".gopclntab", ".data.rel.ro.gopclntab", ".go.buildinfo", ".comment", ".rustc", ".gnu_debuglink", ".BTF"}
	if s.kind == elf.SHT_STRTAB || strings.Contains(name, "debug_") || slices.Contains(symbolic, name) {
		f.Quiet = append(f.Quiet, s.Span)
	}
	switch {
	case s.kind == elf.SHT_SYMTAB:
		f.Identity.Hardening.Stripped = false
	case name == ".note.gnu.build-id":
		f.Identity.BuildID = hex.EncodeToString(f.data.At(s.Offset+16, min(s.Size-16, 64)))
	case name == ".modinfo":
		f.Header.Kind = "kernel module"
		f.Trait("kernel-module", s.Offset)
	case name == ".comment":
		// Start-up files come from GCC whatever compiled the rest, so any other name wins.
		for comment := range strings.SplitSeq(string(f.data.At(s.Offset, min(s.Size, 1024))), "\x00") {
			if f.Identity.Compiler == "" && strings.HasPrefix(comment, "GCC") || strings.Contains(comment, " version ") {
				f.Identity.Compiler = sample.Text([]byte(comment))
			}
		}
	}
}

// offset returns where an address lies in the file, or -1.
func (f *file) offset(address uint64) int64 {
	for _, m := range f.Mappings {
		if address >= m.Address && address-m.Address < uint64(m.Size) {
			return m.Offset + int64(address-m.Address)
		}
	}
	return -1
}
