// Package sample is what the format readers share: bytes that are safe to read at any
// offset, and the facts that a reader gathers.
package sample

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// MaxRead bounds one read of a file that is not in memory.
	MaxRead = 32 << 20
	// MaxName bounds a name, in bytes.
	MaxName = 4096

	blockSize = 16 << 10
	blocks    = 256
)

// Data is a file's bytes, in memory or not. Reading outside it gives fewer bytes, never
// an error, so that a reader checks lengths only where they matter to it.
type Data struct {
	mem        []byte
	file       *cachedFile // nil when the bytes are in mem
	base, size int64
}

// Bytes returns b as Data.
func Bytes(b []byte) Data { return Data{mem: b, size: int64(len(b))} }

// File returns the first size bytes of r as Data.
func File(r io.ReaderAt, size int64) Data { return Data{file: &cachedFile{r: r}, size: size} }

// Size is the number of bytes.
func (d Data) Size() int64 { return d.size }

// Memory returns all the bytes, if they are in memory.
func (d Data) Memory() ([]byte, bool) { return d.mem, d.file == nil }

// Has reports whether all n bytes at off exist.
func (d Data) Has(off, n int64) bool { return off >= 0 && n >= 0 && off <= d.size && n <= d.size-off }

// Slice returns as much as exists of the n bytes at off.
func (d Data) Slice(off, n int64) Data {
	if off < 0 || n <= 0 || off >= d.size {
		return Data{}
	}
	n = min(n, d.size-off)
	if d.file == nil {
		return Bytes(d.mem[off : off+n : off+n])
	}
	return Data{file: d.file, base: d.base + off, size: n}
}

// At is [Data.Slice] as bytes, which stay valid and must not be changed.
func (d Data) At(off, n int64) []byte {
	part := d.Slice(off, n)
	if part.file == nil {
		return part.mem
	}
	return part.file.at(part.base, min(part.size, MaxRead))
}

// ReadAt implements [io.ReaderAt].
func (d Data) ReadAt(p []byte, off int64) (n int, err error) {
	part := d.Slice(off, int64(len(p)))
	if part.file == nil {
		n = copy(p, part.mem)
	} else {
		n, err = part.file.r.ReadAt(p[:part.size], part.base)
	}
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Reader reads d from its start.
func (d Data) Reader() *io.SectionReader { return io.NewSectionReader(d, 0, d.size) }

// Is reports whether the bytes at off are magic.
func (d Data) Is(off int64, magic string) bool { return string(d.At(off, int64(len(magic)))) == magic }

// String returns the text at off, up to a NUL or [MaxName].
func (d Data) String(off int64) string {
	const usual = 128
	b := d.At(off, usual)
	if bytes.IndexByte(b, 0) < 0 {
		b = d.At(off, MaxName)
	}
	return Text(b)
}

// LE returns the n bytes at off as a little-endian record.
func (d Data) LE(off, n int64) Record { return Record{Bytes: d.At(off, n)} }

// BE returns the n bytes at off as a big-endian record.
func (d Data) BE(off, n int64) Record { return Record{Bytes: d.At(off, n), Big: true} }

type cachedFile struct {
	r      io.ReaderAt
	blocks [blocks]struct {
		start int64
		bytes []byte
	}
}

func (f *cachedFile) at(off, n int64) []byte {
	start := off / blockSize * blockSize
	if off+n > start+blockSize {
		return f.read(off, n)
	}
	block := &f.blocks[off/blockSize%blocks]
	if block.bytes == nil || block.start != start {
		block.start, block.bytes = start, f.read(start, blockSize)
	}
	return Bytes(block.bytes).At(off-start, n)
}

// read leaves a failure to the pass over the whole file, which meets and reports it.
func (f *cachedFile) read(off, n int64) []byte {
	b := make([]byte, n)
	got, err := f.r.ReadAt(b, off)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	return b[:got]
}

// Record is a structure's bytes. A field that lies outside them reads as zero.
type Record struct {
	Bytes []byte
	Big   bool
}

// Len is the number of bytes.
func (r Record) Len() int64 { return int64(len(r.Bytes)) }

// Uint reads a field of 1, 2, 4 or 8 bytes.
func (r Record) Uint(off, size int64) uint64 {
	if off < 0 || off > r.Len()-size {
		return 0
	}
	var b [8]byte
	if r.Big {
		copy(b[8-size:], r.Bytes[off:off+size])
		return binary.BigEndian.Uint64(b[:])
	}
	copy(b[:], r.Bytes[off:off+size])
	return binary.LittleEndian.Uint64(b[:])
}

// Int is [Record.Uint] for an offset or a size. One that no file could hold is lowered,
// so that sums of a few cannot overflow.
func (r Record) Int(off, size int64) int64 { return int64(min(r.Uint(off, size), 1<<52)) }

// U8 reads one byte.
func (r Record) U8(off int64) int64 { return r.Int(off, 1) }

// U16 reads two bytes.
func (r Record) U16(off int64) int64 { return r.Int(off, 2) }

// U32 reads four bytes.
func (r Record) U32(off int64) int64 { return r.Int(off, 4) }

// Text reads a field of n bytes that is padded with NULs.
func (r Record) Text(off, n int64) string { return Text(Bytes(r.Bytes).At(off, n)) }

// Text returns b up to its first NUL. A byte that is not UTF-8 becomes \xNN, since JSON
// would lose it.
func Text(b []byte) string {
	b, _, _ = bytes.Cut(b[:min(len(b), MaxName)], []byte{0})
	if utf8.Valid(b) {
		return string(b)
	}
	var s strings.Builder
	for len(b) > 0 {
		r, n := utf8.DecodeRune(b)
		if r == utf8.RuneError && n == 1 {
			fmt.Fprintf(&s, `\x%02x`, b[0])
		} else {
			s.Write(b[:n])
		}
		b = b[n:]
	}
	return s.String()
}

// Wide is [Text] for UTF-16LE. It also returns how many bytes the text took.
func Wide(b []byte) (string, int64) {
	var units []uint16
	for ; len(b) >= 2 && b[0]|b[1] != 0 && len(units) < MaxName; b = b[2:] {
		units = append(units, binary.LittleEndian.Uint16(b))
	}
	return string(utf16.Decode(units)), 2 * int64(len(units))
}

// Hex writes an address or an offset.
func Hex[T int64 | uint64](v T) string { return fmt.Sprintf("%#x", v) }

// Align rounds n up to a multiple of to.
func Align(n, to int64) int64 { return (n + to - 1) / to * to }
