package office

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/cfb"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// urlMoniker is the class ID that precedes the address of a linked object.
const urlMoniker = "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b"

// compound is a compound file that is being read.
type compound struct {
	facts   *sample.Facts
	members []archive.Member
	known   bool // a stream showed it to be a document or an object
	room    int  // for expanded macros
}

// ReadOLE reads a compound file. Its members are its macros and embedded files.
func ReadOLE(root *cfb.Entry, facts *sample.Facts) []archive.Member {
	if root == nil {
		return nil
	}
	c := &compound{facts: facts, room: sample.MaxDocument}
	if c.storage(root, ""); !c.known {
		facts.Gap(sample.NotOpened, "this compound file is no Office document (it may be an installer), so only the programs in it were looked for; extract what it holds in a sandbox, and triage that")
	}
	return c.members
}

func (c *compound) storage(s *cfb.Entry, where string) {
	if strings.EqualFold(s.Name, "VBA") {
		c.known = true
		c.project(s)
		return
	}
	for _, e := range s.Entries {
		name := path.Join(where, e.Name)
		if e.Entries != nil {
			c.storage(e, name)
		} else if c.stream(s, e, name) {
			c.known = true
		}
		if looksExecutable(e.Bytes) && !slices.Contains([]string{"ole10native", "package", "contents"}, strings.ToLower(e.Name)) {
			c.members = append(c.members, archive.Held(name, e.Bytes))
		}
	}
}

// stream reports whether e is one that Office writes.
func (c *compound) stream(storage, e *cfb.Entry, name string) bool {
	switch d := sample.Bytes(e.Bytes); strings.ToLower(e.Name) {
	case "worddocument":
		c.word(storage, d)
	case "workbook", "book":
		c.workbook(d)
	case "powerpoint document":
		c.presentation(d)
	case "encryptedpackage", "encryptedsummary":
		c.facts.Locked()
	case "current user":
		if d.Is(12, "\xdf\xc4\xd1\xf3") {
			c.facts.Locked()
		}
	case "ole10native":
		c.members = append(c.members, packaged(d.At(4, d.Size()), name))
	case "package", "contents", "package_stream":
		c.members = append(c.members, archive.Held(name, e.Bytes))
	case "equation native":
		c.facts.Action(report.ActionEquation, "", false)
	case "ole":
		address := monikerAddress(d)
		external(c.facts, report.LinkObject, address)
		return address != ""
	default:
		return false
	}
	return true
}

func monikerAddress(d sample.Data) string {
	_, moniker, _ := bytes.Cut(d.At(0, d.Size()), []byte(urlMoniker))
	address, _ := sample.Wide(sample.Bytes(moniker).At(4, 2*sample.MaxName))
	return address
}

func looksExecutable(b []byte) bool {
	return bytes.Contains(b, []byte("PE\x00\x00\x4c\x01")) || bytes.Contains(b, []byte("PE\x00\x00\x64\x86")) || bytes.HasPrefix(b, []byte("MSCF"))
}

// word reads the WordDocument stream (MS-DOC).
func (c *compound) word(storage *cfb.Entry, d sample.Data) {
	const encrypted, secondTable, associations = 0x100, 0x200, 0x19a
	const fieldBegin, fieldSeparator, fieldEnd = 0x13, 0x14, 0x15
	flags := d.LE(10, 2).U16(0)
	if flags&encrypted != 0 {
		c.facts.Locked()
		return
	}
	table := sample.Bytes(storage.Stream(fmt.Sprintf("%dTable", flags&secondTable/secondTable)))
	// The template is the second of the associated strings.
	strs := table.Slice(d.LE(associations, 4).U32(0), d.LE(associations+4, 4).U32(0))
	second := 8 + 2*strs.LE(6, 2).U16(0)
	external(c.facts, report.LinkTemplate, string(sample.UTF16(strs.At(second+2, 2*strs.LE(second, 2).U16(0)))))

	// Leaving out the zeros reads the pieces in UTF-16 and the 8-bit ones alike.
	f, text := &fields{facts: c.facts}, d.At(0, d.Size())
	for i, b := range text {
		switch {
		case b == fieldBegin:
			f.begin()
		case b == fieldSeparator:
			f.separate()
		case b == fieldEnd:
			f.end()
		case b >= ' ':
			f.write(text[i : i+1])
		}
	}
}

// workbook reads Excel's records (MS-XLS).
func (c *compound) workbook(d sample.Data) {
	const filePass, boundSheet, supBook, hyperlink = 0x2f, 0x85, 0x1ae, 0x1b8
	for at := int64(0); at < d.Size(); at += 4 + d.LE(at+2, 2).U16(0) {
		switch body := d.Slice(at+4, d.LE(at+2, 2).U16(0)); d.LE(at, 2).U16(0) {
		case filePass:
			c.facts.Locked()
			return
		case boundSheet:
			if body.Is(5, "\x01") {
				macroSheet(c.facts, excelString(body, 7, body.LE(6, 1).U8(0)))
			}
		case supBook:
			target := excelString(body, 4, body.LE(2, 2).U16(0))
			if program, topic, ok := strings.Cut(target, "\x03"); ok && body.Is(0, "\x00\x00") && !strings.HasPrefix(target, "\x01") {
				c.facts.Action(report.ActionDDE, program+" "+topic, true)
			} else if start := strings.Index(target, "http"); start >= 0 {
				external(c.facts, report.LinkData, target[start:])
			}
		case hyperlink:
			external(c.facts, report.LinkPlain, monikerAddress(body))
		}
	}
}

// excelString reads n characters after the byte at off, which says whether they are wide.
func excelString(d sample.Data, off, n int64) string {
	if d.LE(off, 1).U8(0)&1 != 0 {
		return string(sample.UTF16(d.At(off+1, 2*n)))
	}
	return string(sample.Decode(d.At(off+1, n), ""))
}

// presentation finds PowerPoint's embedded storages, one of which holds its macros (MS-PPT).
func (c *compound) presentation(d sample.Data) {
	const storage, compressed = 0x1011, 0x10
	for at := int64(0); at < d.Size(); at += 8 + d.LE(at+4, 4).U32(0) {
		h := d.LE(at, 8)
		if h.U16(2) != storage {
			continue
		}
		name, body := fmt.Sprintf("object@%#x", at), d.Slice(at+8, h.U32(4))
		if h.U16(0) != compressed {
			c.members = append(c.members, archive.Held(name, body.At(0, body.Size())))
			continue
		}
		c.members = append(c.members, archive.Member{Name: name, Size: -1, Read: func(consume func(io.Reader) error) (string, error) {
			r, err := zlib.NewReader(body.Slice(4, body.Size()).Reader())
			if err != nil {
				return "", err
			}
			return "", consume(io.LimitReader(r, body.LE(0, 4).U32(0))) // PowerPoint leaves the stream unfinished
		}})
	}
}
