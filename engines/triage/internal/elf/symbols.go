package elf

import (
	"debug/elf"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// symbolTable is where symbols, their names and their versions lie.
type symbolTable struct {
	at, count int64
	names     int64
	versions  int64            // -1 if there are none
	libraries map[int64]string // by version index
}

// readSymbols goes by the dynamic segment, as the loader does, so that a file with its
// section table removed or falsified still shows what it imports.
func (f *file) readSymbols() {
	if f.dynamic.Size > 0 {
		f.readDynamic()
		return
	}
	for _, s := range f.sections {
		if s.kind == elf.SHT_SYMTAB && s.link < int64(len(f.sections)) {
			f.symbols(symbolTable{at: s.Offset, count: s.Size / f.symbolSize(), names: f.sections[s.link].Offset, versions: -1})
			return
		}
	}
}

func (f *file) symbolSize() int64 { return 8 + 2*f.word }

type tags map[elf.DynTag]uint64

func (f *file) readDynamic() {
	const mostEntries = 4096
	w, values := f.word, tags{}
	var needed []int64
	for i := range min(f.dynamic.Size/(2*w), mostEntries) {
		r := f.record(f.dynamic.Offset+2*w*i, 2*w)
		tag := elf.DynTag(r.Int(0, w))
		if tag == elf.DT_NULL {
			break
		}
		if values[tag] = r.Uint(w, w); tag == elf.DT_NEEDED {
			needed = append(needed, r.Int(w, w))
		}
	}
	t := symbolTable{at: f.locate(values, elf.DT_SYMTAB), names: f.locate(values, elf.DT_STRTAB), versions: f.locate(values, elf.DT_VERSYM)}
	if t.at < 0 || t.names < 0 {
		f.Damage("the dynamic segment at %#x leads to no symbols", f.dynamic.Offset)
		return
	}
	for _, name := range needed {
		f.Libraries, f.Identity.Hardening.Static = append(f.Libraries, f.data.String(t.names+name)), false
	}
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		if name, ok := values[tag]; ok {
			f.Identity.RunPath = append(f.Identity.RunPath, strings.Split(f.data.String(t.names+int64(name)), ":")...)
		}
	}
	f.linkFlags(values)
	t.count, t.libraries = f.countSymbols(values), f.versionLibraries(f.locate(values, elf.DT_VERNEED), t.names)
	f.symbols(t)
}

func (f *file) locate(values tags, tag elf.DynTag) int64 {
	if address, ok := values[tag]; ok {
		return f.offset(address)
	}
	return -1
}

func (f *file) linkFlags(values tags) {
	_, now := values[elf.DT_BIND_NOW]
	now = now || values[elf.DT_FLAGS]&uint64(elf.DF_BIND_NOW) != 0 || values[elf.DT_FLAGS_1]&uint64(elf.DF_1_NOW) != 0
	if h := f.Identity.Hardening; now && h.RELRO == "partial" {
		h.RELRO = "full"
	}
	_, named := values[elf.DT_SONAME]
	if values[elf.DT_FLAGS_1]&uint64(elf.DF_1_PIE) != 0 || f.Identity.Interpreter != "" && !named {
		f.Header.Kind = "executable"
	}
	if f.Header.Kind == "library" {
		f.Trait("shared-library", f.dynamic.Offset)
	}
}

// countSymbols takes the highest count that any table implies, since none states it.
func (f *file) countSymbols(values tags) (count int64) {
	for _, s := range f.sections {
		if s.kind == elf.SHT_DYNSYM {
			count = s.Size / f.symbolSize()
		}
	}
	if at := f.locate(values, elf.DT_HASH); at >= 0 && elf.Machine(f.head.U16(18)) != elf.EM_S390 {
		return max(count, f.record(at, 8).U32(4))
	}
	if at := f.locate(values, elf.DT_GNU_HASH); at >= 0 {
		count = max(count, f.gnuHashCount(at))
	}
	// The GNU table leaves out undefined symbols, but each called one is relocated.
	size := 2 * f.word
	if elf.DynTag(values[elf.DT_PLTREL]) == elf.DT_RELA {
		size += f.word
	}
	relocations := f.record(f.locate(values, elf.DT_JMPREL), int64(min(values[elf.DT_PLTRELSZ], sample.MaxRead)))
	for at := f.word; at < relocations.Len(); at += size {
		count = max(count, int64(relocations.Uint(at, f.word)>>(6*f.word-16))+1)
	}
	return count
}

func (f *file) gnuHashCount(at int64) int64 {
	head := f.record(at, 16)
	first, bucketsAt := head.U32(4), at+16+head.U32(8)*f.word
	buckets, last := f.record(bucketsAt, 4*head.U32(0)), int64(0)
	for i := range buckets.Len() / 4 {
		last = max(last, buckets.U32(4*i))
	}
	if last < first {
		return first
	}
	for chains := bucketsAt + buckets.Len(); last < sample.MaxEntries; last++ {
		if r := f.record(chains+4*(last-first), 4); r.Len() < 4 || r.U32(0)&1 != 0 {
			break
		}
	}
	return last + 1
}

// versionLibraries says which library each symbol version is needed from.
func (f *file) versionLibraries(at, names int64) map[int64]string {
	const most = 256
	libraries := map[int64]string{}
	for i := 0; at >= 0 && i < most; i++ {
		need := f.record(at, 16)
		library, aux := f.data.String(names+need.U32(4)), at+need.U32(8)
		for range min(need.U16(2), most) {
			r := f.record(aux, 16)
			libraries[r.U16(6)], aux = library, aux+r.U32(12)
		}
		if at += need.U32(12); need.U32(12) == 0 {
			break
		}
	}
	return libraries
}

func (f *file) symbols(t symbolTable) {
	size, info := f.symbolSize(), int64(12)
	if f.word == 8 {
		info = 4
	}
	for i := int64(1); i < t.count; i++ {
		r := f.record(t.at+i*size, size)
		if r.Len() < size {
			f.Damage("the symbol table at %#x is cut short", t.at)
			return
		}
		if r.U32(0) == 0 || elf.ST_BIND(uint8(r.U8(info))) == elf.STB_LOCAL {
			continue
		}
		at := t.names + r.U32(0)
		name, library := f.data.String(at), ""
		if t.versions >= 0 {
			library = t.libraries[f.record(t.versions+2*i, 2).U16(0)&0x7fff]
		}
		switch {
		case !f.Room(name, library):
			return
		case name == "":
			f.Damage("a name in the symbol table at %#x cannot be read", t.at)
		case r.U16(info+2) == int64(elf.SHN_UNDEF):
			f.Imports = append(f.Imports, report.Import{Library: library, Name: name, Offset: at})
		default:
			f.Exports = append(f.Exports, report.Export{Name: name, Offset: at})
		}
		if h := f.Identity.Hardening; strings.HasPrefix(name, "__stack_chk_") {
			h.Canary = true
		} else if strings.HasPrefix(name, "__") && strings.HasSuffix(name, "_chk") {
			h.Fortify = true
		}
	}
}
