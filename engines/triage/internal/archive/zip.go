package archive

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/encoding/charmap"

	"glovebox/engines/triage/internal/sample"
)

const (
	localMagic = "PK\x03\x04"

	flagEncrypted  = 1 << 0
	flagDescriptor = 1 << 3 // sizes and checksum follow the bytes
	flagStrong     = 1 << 6

	methodBzip2 = 12
	methodAES   = 99
)

// IsZip reports whether d starts as a ZIP file does.
func IsZip(d sample.Data) bool {
	return d.Is(0, localMagic) && d.Is(5, "\x00") || d.Is(0, "PK\x05\x06") || d.Is(0, "PK\x07\x08"+localMagic)
}

// entry is a member as its header describes it.
type entry struct {
	zip.FileHeader
	raw       sample.Data
	unchecked bool // its size and checksum are not known
}

// Zip is a [Walk]. Without a central directory it gives the members that it can find.
func Zip(s Source, yield func(Member) bool) error {
	r, err := zip.NewReader(s, s.Size())
	if err != nil {
		salvage(s, yield)
		return fmt.Errorf("its directory is missing or malformed (%w)", err)
	}
	for _, f := range r.File {
		if strings.HasSuffix(f.Name, "/") && f.UncompressedSize64 == 0 {
			continue
		}
		e := entry{FileHeader: f.FileHeader}
		if at, err := f.DataOffset(); err == nil { // else reading it fails, and says so
			e.raw = s.Slice(at, int64(f.CompressedSize64))
		}
		if !yield(e.member(s.Passwords)) {
			break
		}
	}
	return nil
}

// salvage goes from one local header to the next.
func salvage(s Source, yield func(Member) bool) {
	const header = 30
	for at := int64(0); s.Is(at, localMagic); {
		r := s.LE(at, header)
		e := entry{unchecked: r.U16(6)&flagDescriptor != 0, FileHeader: zip.FileHeader{
			Name: string(s.At(at+header, r.U16(26))), Extra: s.At(at+header+r.U16(26), r.U16(28)), Flags: uint16(r.U16(6)),
			Method: uint16(r.U16(8)), CRC32: uint32(r.U32(14)), UncompressedSize64: r.Uint(22, 4)}}
		e.ModifiedTime = uint16(r.U16(10)) // ZipCrypto checks a password against this raw field
		start := at + header + r.U16(26) + r.U16(28)
		if at = start + r.U32(18); e.unchecked {
			at = nextHeader(s.Data, start)
		}
		if e.raw = s.Slice(start, at-start); !strings.HasSuffix(e.Name, "/") && !yield(e.member(s.Passwords)) {
			return
		}
	}
}

func nextHeader(d sample.Data, at int64) int64 {
	const step = 8 << 10
	for ; at < d.Size(); at += step {
		if i := bytes.Index(d.At(at, step+int64(len(localMagic))), []byte(localMagic)); i >= 0 {
			return at + int64(i)
		}
	}
	return d.Size()
}

func (e entry) member(passwords []string) Member {
	m := Member{Name: e.Name, Size: int64(min(e.UncompressedSize64, 1<<62))}
	if e.unchecked {
		m.Size = -1
	}
	if !utf8.ValidString(m.Name) {
		m.Name, _ = charmap.CodePage437.NewDecoder().String(m.Name) // every byte has a character
	}
	m.Read = func(consume func(io.Reader) error) (string, error) {
		if e.Flags&flagEncrypted == 0 {
			return "", e.expand(buffered(e.raw), consume)
		}
		if e.Flags&flagStrong != 0 {
			return "", ErrUnsupported
		}
		for _, password := range passwords {
			if err := e.unlock(password, consume); err == nil || errors.Is(err, ErrStop) || errors.Is(err, ErrUnsupported) {
				return password, err
			}
		}
		// Android ignores the flag, so apps set it falsely to stop other tools.
		if e.Method != methodAES && !e.unchecked && e.expand(buffered(e.raw), consume) == nil {
			return "", nil
		}
		return "", ErrPassword
	}
	return m
}

func (e entry) expand(r io.Reader, consume func(io.Reader) error) error {
	switch {
	case e.Method == zip.Deflate:
		r = flate.NewReader(r)
	case e.Method == methodBzip2:
		r = bzip2.NewReader(r)
	case e.Method != zip.Store && e.UncompressedSize64 != uint64(e.raw.Size()): // Android takes any other method as stored
		return ErrUnsupported
	}
	if e.unchecked {
		return consume(r)
	}
	return checked(r, e.CRC32, consume)
}

// checked has consume read r, and then compares the checksum.
func checked(r io.Reader, want uint32, consume func(io.Reader) error) error {
	sum := crc32.NewIEEE()
	if err := consume(io.TeeReader(r, sum)); err != nil {
		return err
	}
	if sum.Sum32() != want {
		return wrongSum(sum.Sum32())
	}
	return nil
}

// wrongSum is the checksum that a member's bytes had instead of the right one.
type wrongSum uint32

func (wrongSum) Error() string { return "its checksum is wrong" }
