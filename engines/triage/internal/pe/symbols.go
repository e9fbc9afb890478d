package pe

import (
	"crypto/md5"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const maxLibraries = 4096

func (f *file) imports() {
	if table, ok := f.locate(dirImport, "import table"); ok {
		f.Imports = f.descriptors(table, 20, func(r sample.Record) (name, thunks int64) {
			if f.offset(r.U32(0)) < 0 {
				return r.U32(12), r.U32(16)
			}
			return r.U32(12), r.U32(0)
		})
		f.Hashes.Imphash = imphash(f.Imports)
	}
	if table, ok := f.locate(dirDelay, "delay-load table"); ok {
		f.DelayedImports = f.descriptors(table, 32, func(r sample.Record) (name, thunks int64) { return r.U32(4), r.U32(16) })
	}
}

// descriptors walks a table of libraries. One that cannot be read does not end it.
func (f *file) descriptors(table, size int64, fields func(sample.Record) (name, thunks int64)) (imports []report.Import) {
	const patience = 8
	bad := 0
	for i := range int64(maxLibraries) {
		r := f.data.LE(table+i*size, size)
		name, thunks := fields(r)
		if r.Len() < size {
			f.Damage("the import table at %#x is cut short", table)
		}
		if r.Len() < size || name == 0 && thunks == 0 || bad == patience {
			return imports
		}
		library := f.data.String(f.place(name))
		if library == "" || f.place(thunks) < 0 {
			f.Damage("the import descriptor at %#x cannot be read", table+i*size)
			bad++
			continue
		}
		f.Libraries = append(f.Libraries, library)
		imports = f.thunks(imports, library, f.place(thunks))
	}
	f.Capped("libraries", maxLibraries)
	return imports
}

// place is offset for fields in which old linkers wrote addresses instead of RVAs.
func (f *file) place(rva int64) int64 {
	if off := f.offset(rva); off >= 0 || f.word == 8 {
		return off
	}
	return f.offset(rva - int64(f.base))
}

func (f *file) thunks(imports []report.Import, library string, at int64) []report.Import {
	for ; ; at += f.word {
		r := f.data.LE(at, f.word)
		thunk := r.Uint(0, f.word)
		if thunk == 0 && r.Len() == f.word {
			return imports
		}
		entry := report.Import{Library: library, Offset: at}
		if thunk>>(8*f.word-1) != 0 {
			entry.Ordinal = new(int(thunk & 0xffff))
			entry.Name = ordinalName(library, *entry.Ordinal)
		} else if hint := f.place(int64(thunk)); hint >= 0 {
			entry.Name, entry.Offset = f.data.String(hint+2), hint+2
		} else {
			f.Damage("the import from %.60q at %#x cannot be read", library, at)
			return imports
		}
		if !f.Room(library, entry.Name) {
			return imports
		}
		if entry.Name != "" {
			imports = append(imports, entry)
		}
	}
}

// ordinalTable has the names that imphash gives to ordinals: library, ordinal, name.
//
//go:embed ordinals.txt
var ordinalTable string

var ordinals = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for line := range strings.Lines(ordinalTable) {
		i := strings.LastIndexByte(line, ' ')
		names[line[:i]] = strings.TrimSpace(line[i:])
	}
	return names
})

func ordinalName(library string, ordinal int) string {
	if library = strings.ToLower(library); library == "wsock32.dll" {
		library = "ws2_32.dll"
	}
	if name, ok := ordinals()[library+" "+strconv.Itoa(ordinal)]; ok {
		return name
	}
	return "ord" + strconv.Itoa(ordinal)
}

func imphash(imports []report.Import) string {
	if len(imports) == 0 {
		return ""
	}
	items := make([]string, len(imports))
	for i, entry := range imports {
		library := strings.ToLower(entry.Library)
		if dot := strings.LastIndexByte(library, '.'); dot >= 0 && slices.Contains([]string{".dll", ".ocx", ".sys"}, library[dot:]) {
			library = library[:dot]
		}
		items[i] = library + "." + strings.ToLower(entry.Name)
	}
	return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(items, ","))))
}

func (f *file) exports() {
	at, ok := f.locate(dirExport, "export table")
	if !ok {
		return
	}
	const mostOrdinals = 1 << 16
	dir := f.data.LE(at, 40)
	count, named := min(dir.U32(20), mostOrdinals), min(dir.U32(24), sample.MaxEntries)
	table := f.offset(dir.U32(28))
	addresses := f.data.LE(table, 4*count)
	names, indexes := f.data.LE(f.offset(dir.U32(32)), 4*named), f.data.LE(f.offset(dir.U32(36)), 2*named)
	if dir.Len() < 40 || addresses.Len() < 4*dir.U32(20) || names.Len() < 4*named || indexes.Len() < 2*named {
		f.Damage("the export table at %#x is cut short", at)
	}
	listed := make([]bool, mostOrdinals)
	add := func(name string, off, index int64) bool {
		rva := addresses.U32(4 * index)
		e := report.Export{Name: name, Offset: off, Ordinal: int(dir.U32(16) + index)}
		if f.directory(dirExport).Holds(rva) {
			e.ForwardsTo = f.data.String(f.offset(rva))
		}
		listed[index] = true
		if rva != 0 {
			f.Exports = append(f.Exports, e)
		}
		return f.Room(name, e.ForwardsTo)
	}
	for i := range min(names.Len()/4, indexes.Len()/2) {
		off := f.offset(names.U32(4 * i))
		if off < 0 {
			f.Damage("a name in the export table at %#x lies outside the file", at)
		} else if !add(f.data.String(off), off, indexes.U16(2*i)) {
			return
		}
	}
	for index := range addresses.Len() / 4 {
		if !listed[index] && !add("", table+4*index, index) {
			return
		}
	}
}
