// Package dex reads Android's Dalvik executables. Their imports are the methods that
// they call in classes defined elsewhere, and their exports are their classes.
package dex

import (
	"encoding/binary"
	"hash/adler32"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const headerSize = 0x70

// The tables, by where the header has their count and offset.
const (
	stringIDs = 0x38
	typeIDs   = 0x40
	protoIDs  = 0x48
	fieldIDs  = 0x50
	methodIDs = 0x58
	classDefs = 0x60
	dataArea  = 0x68
)

type file struct {
	*sample.Facts
	data sample.Data
	head sample.Record
}

// Is reports whether d starts as a DEX file does.
func Is(d sample.Data) bool { return d.Is(0, "dex\n0") && d.Is(7, "\x00") }

// Read adds what d holds to facts.
func Read(d sample.Data, facts *sample.Facts) {
	const containerHeader, mostInContainer = 0x78, 256
	facts.Arch = "dalvik"
	facts.Header = &report.Header{Kind: "bytecode", Class: "DEX " + sample.Text(d.At(4, 3)), ByteOrder: "little"}
	// From version 041 on, one file holds several, whose offsets all count from its start.
	for i, at := 0, int64(0); i < mostInContainer; i++ {
		f := &file{Facts: facts, data: d, head: d.LE(at, headerSize)}
		if f.head.Len() < headerSize {
			f.Damage("the DEX header at %#x is cut short", at)
			return
		}
		f.sections()
		f.cutStrings()
		f.symbols()
		whole := sample.Span{Offset: at, Size: f.head.U32(0x20)}
		f.checksum(whole)
		if at = whole.End(); f.head.U32(0x24) < containerHeader || whole.Size < headerSize || !Is(d.Slice(at, 8)) {
			f.Overlay(at, d.Size())
			return
		}
	}
	facts.Capped("DEX files of the container", mostInContainer)
}

func (f *file) sections() {
	for _, t := range []struct {
		name        string
		field, size int64
	}{{"string_ids", stringIDs, 4}, {"type_ids", typeIDs, 4}, {"proto_ids", protoIDs, 12}, {"field_ids", fieldIDs, 8},
		{"method_ids", methodIDs, 8}, {"class_defs", classDefs, 32}, {"data", dataArea, 1}} {
		size := f.head.U32(t.field) * t.size
		s := report.Section{Name: t.name, Offset: f.head.U32(t.field + 4), Size: size, VirtualSize: size}
		f.Sections = append(f.Sections, f.Section(f.data, s, true, false, false))
	}
}

// table returns as much of a table as the file holds, and how many entries that is.
func (f *file) table(field, size int64) (sample.Record, int64) {
	r := f.data.LE(f.head.U32(field+4), f.head.U32(field)*size)
	return r, r.Len() / size
}

// stringAt returns where a string's text starts, after its length, or -1.
func (f *file) stringAt(index int64) int64 {
	if index >= f.head.U32(stringIDs) {
		return -1
	}
	at := f.data.LE(f.head.U32(stringIDs+4)+4*index, 4).U32(0)
	if _, n := binary.Uvarint(f.data.At(at, 5)); n > 0 && at != 0 {
		return at + int64(n)
	}
	return -1
}

func (f *file) typeAt(index int64) int64 {
	if index >= f.head.U32(typeIDs) {
		return -1
	}
	return f.stringAt(f.data.LE(f.head.U32(typeIDs+4)+4*index, 4).U32(0))
}

// cutStrings keeps a string's length, which is often printable, off its front.
func (f *file) cutStrings() {
	_, count := f.table(stringIDs, 4)
	for i := range count {
		f.Cuts.Add(f.stringAt(i))
	}
}

func (f *file) symbols() {
	defined := map[int64]bool{}
	classes, count := f.table(classDefs, 32)
	for i := range count {
		at := f.typeAt(classes.U32(32 * i))
		name := f.data.String(at)
		if defined[classes.U32(32*i)] = true; !f.Room(name) {
			return
		}
		if name == "" {
			f.Damage("the name of a class cannot be read")
			continue
		}
		f.Exports = append(f.Exports, report.Export{Name: name, Offset: at})
	}
	methods, count := f.table(methodIDs, 8)
	for i := range count {
		class, at := methods.U16(8*i), f.stringAt(methods.U32(8*i+4))
		if defined[class] {
			continue
		}
		method := report.Import{Library: f.data.String(f.typeAt(class)), Name: f.data.String(at), Offset: at}
		if !f.Room(method.Library, method.Name) {
			return
		}
		if method.Library == "" || method.Name == "" {
			f.Damage("the name of a method cannot be read")
			continue
		}
		f.Imports = append(f.Imports, method)
	}
}

func (f *file) checksum(whole sample.Span) {
	const covered = 12
	sum, span := adler32.New(), sample.Span{Offset: whole.Offset + covered, Size: whole.Size - covered}
	f.Taps = append(f.Taps, sample.Tap{
		Chunk: func(off int64, chunk []byte) { sum.Write(span.Clip(off, chunk)) },
		Done: func() {
			if int64(sum.Sum32()) != f.head.U32(8) {
				f.Trait("wrong-checksum", whole.Offset+8)
			}
		},
	})
}
