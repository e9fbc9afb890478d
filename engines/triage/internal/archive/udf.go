package archive

import (
	"errors"
	"fmt"
	"path"

	"glovebox/engines/triage/internal/sample"
)

// The tags of ECMA-167 descriptors.
const (
	tagPartition, tagVolume, tagFileSet = 5, 6, 256
	tagName, tagFile, tagExtendedFile   = 257, 261, 266
)

var errUDF = fmt.Errorf("%w in its UDF tree", ErrUnsupported)

// udf walks a UDF tree that has one plain partition and each file in one piece, which is
// how image-making programs write it.
func (img *image) udf() error {
	const anchor = 256 * sector
	var partition, fileSet int64
	for i := range int64(mostDescriptors) {
		switch r := img.LE((img.LE(anchor+20, 4).U32(0)+i)*sector, sector); r.U16(0) {
		case tagPartition:
			partition = r.U32(188) * sector
		case tagVolume:
			fileSet = r.U32(252) * sector
		}
	}
	set := img.LE(partition+fileSet, sector)
	if set.U16(0) != tagFileSet {
		return errUDF
	}
	return img.udfEntry(partition, set.U32(404), "")
}

func (img *image) udfEntry(partition, block int64, name string) error {
	const folderType, parent, deleted = 4, 8, 4
	span, err := img.udfContent(partition, partition+block*sector)
	if err != nil {
		return err
	}
	if img.LE(partition+block*sector+27, 1).U8(0) != folderType {
		return img.file(span, name)
	}
	ok, failure := img.enter(span, name)
	for at := span.Offset; ok && at < span.End(); {
		r := img.LE(at, 38)
		if r.U16(0) != tagName {
			return errUDF
		}
		text := img.At(at+38+r.U16(36), r.U8(19))
		if at += sample.Align(38+r.U16(36)+r.U8(19), 4); r.U8(18)&(parent|deleted) != 0 || len(text) == 0 {
			continue
		}
		entry := sample.Decode(text[1:], "latin1")
		if text[0] == 16 {
			entry = bigEndianText(text[1:])
		}
		if err := img.udfEntry(partition, r.U32(24), path.Join(name, string(entry))); errors.Is(err, errEnough) {
			return err
		} else if failure == nil {
			failure = err
		}
	}
	return failure
}

// udfContent returns where the bytes of the file entry at off lie.
func (img *image) udfContent(partition, off int64) (span sample.Span, err error) {
	const short, long, inline = 0, 1, 3
	r, lengths := img.LE(off, sector), int64(168)
	if r.U16(0) == tagExtendedFile {
		lengths = 208
	} else if r.U16(0) != tagFile {
		return span, errUDF
	}
	first, layout := lengths+8+r.U32(lengths), r.U16(34)&7
	if layout == inline {
		return sample.Span{Offset: off + first, Size: r.U32(lengths + 4)}, nil
	}
	if layout != short && layout != long {
		return span, errUDF
	}
	span.Offset = partition + r.U32(first+4)*sector
	for at := first; at < min(first+r.U32(lengths+4), sector); at += 8 << layout {
		if partition+r.U32(at+4)*sector != span.End() {
			return span, errUDF
		}
		span.Size += r.U32(at) & (1<<30 - 1)
	}
	span.Size = min(span.Size, r.Int(56, 8))
	return span, nil
}
