package archive

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"glovebox/engines/triage/internal/sample"
)

const (
	sector          = 2048
	firstDescriptor = 16 * sector
	mostDescriptors = 64
)

// IsISO reports whether d is an ISO 9660 or a UDF image.
func IsISO(d sample.Data) bool {
	return d.Is(firstDescriptor+1, "CD001") || d.Is(firstDescriptor+1, "BEA01")
}

// image is a disc image that is being walked.
type image struct {
	sample.Data
	yield func(Member) bool

	files   map[sample.Span]bool // those of the trees before this one
	found   []sample.Span
	folders map[int64]bool
	room    int64 // for the bytes of folders, which can overlap
}

var errEnough = errors.New("no more members are wanted")

// ISO is a [Walk]. An image has up to three trees of names, which need not agree. The one
// that Windows shows goes first, and the others add only the files that it lacks.
func ISO(s Source, yield func(Member) bool) error {
	img := &image{Data: s.Data, yield: yield, files: map[sample.Span]bool{}, folders: map[int64]bool{}, room: 2 * s.Size()}
	var udf, joliet, primary []func() error
	for at := int64(firstDescriptor); at < firstDescriptor+mostDescriptors*sector; at += sector {
		root := s.LE(at+156, 34)
		switch {
		case s.Is(at+1, "NSR0"):
			udf = []func() error{img.udf}
		case s.Is(at, "\x02CD001"):
			joliet = append(joliet, func() error { return img.folder(root, "", s.Is(at+88, "%/")) })
		case s.Is(at, "\x01CD001"):
			primary = append(primary, func() error { return img.folder(root, "", false) })
		}
	}
	trees := slices.Concat(udf, joliet, primary)
	if len(trees) == 0 {
		return errors.New("it has no volume descriptor")
	}
	var failure error
	for _, walk := range trees {
		if err := walk(); errors.Is(err, errEnough) {
			break
		} else if failure == nil {
			failure = err
		}
		for _, span := range img.found {
			img.files[span] = true
		}
	}
	return failure
}

// enter reports whether a folder is still to be read.
func (img *image) enter(span sample.Span, name string) (bool, error) {
	if img.folders[span.Offset] {
		return false, nil
	}
	img.folders[span.Offset] = true
	if img.room -= max(span.Size, sector/4); img.room < 0 || len(name) > sample.MaxName || !img.Has(span.Offset, span.Size) {
		return false, fmt.Errorf("the folder %.100q is malformed or cut short", name)
	}
	return true, nil
}

func (img *image) file(span sample.Span, name string) error {
	if span.Size == 0 || img.files[span] {
		return nil
	}
	img.found = append(img.found, span)
	if size := img.Slice(span.Offset, span.Size).Size(); size > 0 && !img.yield(Member{Name: name, Offset: span.Offset, Size: size}) {
		return errEnough
	}
	if !img.Has(span.Offset, span.Size) {
		return fmt.Errorf("the image ends before %.100q does", name)
	}
	return nil
}

// folder walks the folder that an ISO 9660 record describes. It goes on after damage.
func (img *image) folder(record sample.Record, name string, joliet bool) error {
	const isFolder = 2
	span := extent(record)
	ok, failure := img.enter(span, name)
	for at := span.Offset; ok && at < span.End(); {
		r := img.LE(at, img.LE(at, 1).U8(0))
		if r.Len() == 0 {
			at = sample.Align(at+1, sector)
			continue
		}
		at += r.Len()
		var err error
		if r.U8(32) == 1 && r.U8(33) <= 1 { // the folder itself, or its parent
			continue
		} else if entry := path.Join(name, recordName(r, joliet)); r.U8(25)&isFolder != 0 {
			err = img.folder(r, entry, joliet)
		} else {
			err = img.file(extent(r), entry)
		}
		if errors.Is(err, errEnough) {
			return err
		} else if failure == nil {
			failure = err
		}
	}
	return failure
}

func extent(r sample.Record) sample.Span {
	return sample.Span{Offset: (r.U32(2) + r.U8(1)) * sector, Size: r.U32(10)}
}

func recordName(r sample.Record, joliet bool) string {
	d := sample.Bytes(r.Bytes)
	name := d.At(33, r.U8(32))
	if joliet {
		name = bigEndianText(name)
	}
	var long []byte // Rock Ridge's
	for at := sample.Align(33+r.U8(32), 2); r.U8(at+2) >= 4; at += r.U8(at + 2) {
		if d.Is(at, "NM") {
			long = append(long, d.At(at+5, r.U8(at+2)-5)...)
		}
	}
	if long != nil {
		return string(long)
	}
	return strings.TrimSuffix(string(bytes.TrimSuffix(name, []byte(";1"))), ".")
}

func bigEndianText(b []byte) []byte {
	text, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(b) // what is invalid is replaced
	return text
}
