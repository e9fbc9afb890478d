// Package class reads the constant pool of a Java class, which names all that it calls.
package class

import (
	"fmt"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// The tags of the constants that are read.
const (
	tagText            = 1
	tagLong            = 5
	tagDouble          = 6
	tagMethod          = 10
	tagInterfaceMethod = 11
)

// sizes has the length after the tag of each constant but text.
var sizes = [256]int64{3: 4, 4: 4, tagLong: 8, tagDouble: 8, 7: 2, 8: 2, 9: 4, tagMethod: 4, tagInterfaceMethod: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}

// Is reports whether d starts as a class file does.
func Is(d sample.Data) bool { return d.Is(0, "\xca\xfe\xba\xbe") && d.BE(6, 2).U16(0) >= 45 }

type pool struct {
	data    sample.Data
	entries []int64 // where each tag lies, or -1
}

// Read adds what d holds to facts. Classes are named as in a DEX file, so that one rule serves both.
func Read(d sample.Data, facts *sample.Facts) {
	head := d.BE(0, 10)
	facts.Arch = "jvm"
	facts.Header = &report.Header{Kind: "bytecode", Class: fmt.Sprintf("Java class %d", head.U16(6)), ByteOrder: "big"}
	p, at := pool{d, []int64{-1}}, int64(10)
	for int64(len(p.entries)) < head.U16(8) {
		r := d.BE(at, 3)
		size := sizes[r.U8(0)]
		if r.U8(0) == tagText {
			size = 2 + r.U16(1)
			facts.Cuts.Add(at + 3)
			facts.Cuts.Add(at + 1 + size)
		}
		if size == 0 || !d.Has(at+1, size) {
			facts.Damage("the constant at %#x cannot be read", at)
			return
		}
		if p.entries, at = append(p.entries, at), at+1+size; r.U8(0) == tagLong || r.U8(0) == tagDouble {
			p.entries = append(p.entries, -1)
		}
	}
	own, _ := p.name(d.BE(at, 4).U16(2))
	for _, entry := range p.entries {
		if r := d.BE(entry, 5); r.U8(0) == tagMethod || r.U8(0) == tagInterfaceMethod {
			class, _ := p.name(r.U16(1))
			if name, off := p.name(r.U16(3)); class != own && name != "" && facts.Room(class, name) {
				facts.Imports = append(facts.Imports, report.Import{Library: "L" + class + ";", Name: name, Offset: off})
			}
		}
	}
}

func (p pool) at(index int64) int64 {
	if index >= int64(len(p.entries)) {
		return -1
	}
	return p.entries[index]
}

// name follows a class, or a name and type, to its text.
func (p pool) name(index int64) (string, int64) {
	text := p.at(p.data.BE(p.at(index), 3).U16(1))
	return sample.Text(p.data.At(text+3, p.data.BE(text, 3).U16(1))), text + 3
}
