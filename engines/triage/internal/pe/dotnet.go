package pe

import (
	"math/bits"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// The metadata tables that are read (ECMA-335, partition II, 22).
const (
	tableModule    = 0x00
	tableTypeRef   = 0x01
	tableTypeDef   = 0x02
	tableMemberRef = 0x0a
	tableModuleRef = 0x1a
	tableImplMap   = 0x1c
)

// column is a number of bytes, a heap, or the tables that an index can point into.
type column struct {
	bytes  int64
	heap   int64 // its bit in the header's heap sizes
	tables string
}

// layout lists the columns of each table up to ImplMap, all of which lie before it.
// In a coded index, \x3f stands for a tag that is not used.
func layout() [tableImplMap + 1][]column {
	u16, u32 := column{bytes: 2}, column{bytes: 4}
	text, guid, blob := column{heap: 1}, column{heap: 2}, column{heap: 4}
	into := func(tables string) column { return column{tables: tables} }
	typeDef, field, method, param, event, property := into("\x02"), into("\x04"), into("\x06"), into("\x08"), into("\x14"), into("\x17")
	typeDefOrRef, methodDefOrRef := into("\x02\x01\x1b"), into("\x06\x0a")
	hasAttribute := into("\x06\x04\x01\x02\x08\x09\x0a\x00\x0e\x17\x14\x11\x1a\x1b\x20\x23\x26\x27\x28\x2a\x2c\x2b")
	return [...][]column{
		tableModule:    {u16, text, guid, guid, guid},
		tableTypeRef:   {into("\x00\x1a\x23\x01"), text, text},
		tableTypeDef:   {u32, text, text, typeDefOrRef, field, method},
		0x03:           {field},
		0x04:           {u16, text, blob},
		0x05:           {method},
		0x06:           {u32, u16, u16, text, blob, param},
		0x07:           {param},
		0x08:           {u16, u16, text},
		0x09:           {typeDef, typeDefOrRef},
		tableMemberRef: {into("\x02\x01\x1a\x06\x1b"), text, blob},
		0x0b:           {u16, into("\x04\x08\x17"), blob},
		0x0c:           {hasAttribute, into("\x3f\x3f\x06\x0a\x3f"), blob},
		0x0d:           {into("\x04\x08"), blob},
		0x0e:           {u16, into("\x02\x06\x20"), blob},
		0x0f:           {u16, u32, typeDef},
		0x10:           {u32, field},
		0x11:           {blob},
		0x12:           {typeDef, event},
		0x13:           {event},
		0x14:           {u16, text, typeDefOrRef},
		0x15:           {typeDef, property},
		0x16:           {property},
		0x17:           {u16, text, blob},
		0x18:           {u16, method, into("\x14\x17")},
		0x19:           {typeDef, methodDefOrRef, methodDefOrRef},
		tableModuleRef: {text},
		0x1b:           {blob},
		tableImplMap:   {u16, into("\x04\x06"), text, into("\x1a")},
	}
}

type metadata struct {
	*file
	out     *report.DotNet
	strings sample.Span
	rows    [64]int64
	tables  [tableImplMap + 1]struct {
		at      int64
		columns []int64 // where each starts in a row, and last the row's size
	}
}

func (f *file) dotNet() {
	const mostStreams, longestName = 16, 32
	header, ok := f.locate(dirCLR, ".NET header")
	if !ok {
		return
	}
	root := f.offset(f.data.LE(header, 12).U32(8))
	if !f.data.Is(root, "BSJB") {
		f.Damage("the .NET header at %#x leads to no metadata", header)
		return
	}
	m := &metadata{file: f, out: &report.DotNet{Runtime: f.data.String(root + 16)}}
	f.Identity.DotNet, f.Identity.Compiler = m.out, ".NET"
	f.Trait("dotnet", header)

	at := root + 16 + f.data.LE(root+12, 4).U32(0)
	count, streams := f.data.LE(at, 4).U16(2), map[string]sample.Span{}
	for at += 4; count > 0 && len(streams) < mostStreams; count-- {
		r := f.data.LE(at, 8+longestName)
		name := r.Text(8, longestName)
		if _, seen := streams[name]; !seen {
			streams[name] = sample.Span{Offset: root + r.U32(0), Size: r.U32(4)}
		}
		at += 8 + sample.Align(int64(len(name))+1, 4)
	}
	m.strings = streams["#Strings"]
	f.Quiet = append(f.Quiet, m.strings)
	m.userStrings(streams["#US"])
	tables, ok := streams["#~"]
	if !ok {
		tables = streams["#-"]
	}
	if !m.measure(tables.Offset) {
		f.Damage("the .NET tables at %#x are missing or cut short", tables.Offset)
		return
	}
	m.readTables()
}

// measure works out where each table lies, and reports whether the file holds them all.
func (m *metadata) measure(stream int64) bool {
	const extraData = 0x40
	head := m.data.LE(stream, 24+4*64)
	at := int64(24)
	for table := range m.rows {
		if head.Uint(8, 8)>>table&1 != 0 {
			m.rows[table], at = head.U32(at), at+4
		}
	}
	if at += stream; head.U8(6)&extraData != 0 {
		at += 4
	}
	for table, columns := range layout() {
		starts := []int64{0}
		for _, c := range columns {
			starts = append(starts, starts[len(starts)-1]+m.width(c, head.U8(6)))
		}
		m.tables[table].at, m.tables[table].columns = at, starts
		at += m.rows[table] * starts[len(columns)]
	}
	return stream != 0 && at <= m.data.Size()
}

func (m *metadata) width(c column, largeHeaps int64) int64 {
	wide := c.heap&largeHeaps != 0
	for _, table := range []byte(c.tables) {
		wide = wide || m.rows[table] >= 1<<(16-bits.Len(uint(len(c.tables)-1)))
	}
	if wide {
		return 4
	}
	return max(c.bytes, 2)
}

// cell reads a value. Rows count from 1.
func (m *metadata) cell(table int, row int64, column int) int64 {
	t := m.tables[table]
	if row < 1 || row > m.rows[table] {
		return 0
	}
	size := t.columns[column+1] - t.columns[column]
	return m.data.LE(t.at+(row-1)*t.columns[len(t.columns)-1]+t.columns[column], size).Int(0, size)
}

func (m *metadata) text(table int, row int64, column int) (string, int64) {
	at := m.strings.Offset + m.cell(table, row, column)
	return m.data.String(at), at
}

// typeName serves TypeRef and TypeDef, which have name and namespace in the same columns.
func (m *metadata) typeName(table int, row int64) string {
	name, _ := m.text(table, row, 1)
	namespace, _ := m.text(table, row, 2)
	return strings.TrimPrefix(namespace+"."+name, ".")
}

func (m *metadata) readTables() {
	m.out.Module, _ = m.text(tableModule, 1, 1)
	for row := range m.rows[tableImplMap] {
		var entry report.Import
		entry.Name, entry.Offset = m.text(tableImplMap, row+1, 2)
		if entry.Library, _ = m.text(tableModuleRef, m.cell(tableImplMap, row+1, 3), 0); !m.Room(entry.Library, entry.Name) {
			return
		}
		m.out.PInvoke, m.APIs = append(m.out.PInvoke, entry), append(m.APIs, entry)
	}
	for row := range m.rows[tableMemberRef] {
		const tagBits, typeRefTag = 3, 1
		if parent := m.cell(tableMemberRef, row+1, 0); parent&(1<<tagBits-1) == typeRefTag {
			name, at := m.text(tableMemberRef, row+1, 1)
			if name = m.typeName(tableTypeRef, parent>>tagBits) + "::" + name; !m.Room(name) {
				return
			}
			m.APIs = append(m.APIs, report.Import{Name: name, Offset: at})
		}
	}
	for row := range m.rows[tableTypeDef] {
		name := m.typeName(tableTypeDef, row+1)
		if !m.Room(name) {
			return
		}
		m.out.Types = append(m.out.Types, name)
	}
}

// userStrings walks a heap of lengths, each followed by UTF-16 and a flag byte.
func (m *metadata) userStrings(heap sample.Span) {
	for at, end := heap.Offset+1, min(heap.End(), m.data.Size()); at < end; {
		r := m.data.BE(at, 4)
		size, prefix := r.U8(0), int64(1)
		if size >= 0xc0 {
			size, prefix = r.U32(0)&(1<<29-1), 4
		} else if size >= 0x80 {
			size, prefix = r.U16(0)&(1<<14-1), 2
		}
		if size > 1 {
			value, _ := sample.Wide(m.data.At(at+prefix, min(size-1, 2*sample.MaxName)))
			if !m.Room(value) {
				return
			}
			m.out.UserStrings = append(m.out.UserStrings, report.Text{Value: value, Offset: at + prefix})
		}
		at += prefix + size
	}
}
