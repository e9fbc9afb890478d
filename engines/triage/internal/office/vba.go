package office

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/cfb"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// autoRun are the procedures that Office calls unasked, and autoEvents the events that a
// control raises as soon as it is shown.
var (
	autoRun = []string{"autoopen", "autoexec", "autonew", "autoclose", "autoexit", "auto_open", "auto_close", "document_open", "documentopen",
		"document_close", "document_new", "document_beforeclose", "workbook_open", "workbook_activate", "workbook_close", "workbook_beforeclose",
		"workbook_deactivate", "worksheet_activate", "worksheet_calculate", "onslideshowpagechange"}
	autoEvents = []string{"_painted", "_painting", "_layout", "_gotfocus", "_contentcontrolonenter"}
)

// project reads the modules of a VBA storage (MS-OVBA).
func (c *compound) project(vba *cfb.Entry) {
	const codePage, version, streamName, wideStreamName, sourceOffset = 0x03, 0x09, 0x1a, 0x32, 0x31
	dir, whole := c.expand(vba.Stream("dir"))
	d, charset, stream, modules := sample.Bytes(dir), "", "", 0
	for at := int64(0); at < d.Size(); {
		id, size := d.LE(at, 2).U16(0), d.LE(at+2, 4).U32(0)
		switch body := d.LE(at+6, size); id {
		case codePage:
			charset = sample.CodePage(body.U16(0))
		case version:
			size = 6 // it always claims 4
		case streamName:
			stream = string(sample.Decode(body.Bytes, charset))
		case wideStreamName:
			if name := string(sample.UTF16(body.Bytes)); vba.Get(name) != nil {
				stream = name
			}
		case sourceOffset:
			content := vba.Stream(stream)
			source, ok := c.expand(content[min(body.U32(0), int64(len(content))):])
			c.module(sample.Clip(stream, 255), sample.Decode(source, charset))
			whole, modules = whole && ok, modules+1
		}
		at += 6 + size
	}
	if !whole || modules == 0 {
		c.facts.Damage("it has macros whose source cannot be read, or is too large")
	}
}

func (c *compound) module(name string, source []byte) {
	macro := report.Macro{Module: name}
	var code []byte
	for line := range bytes.Lines(source) {
		if bytes.HasPrefix(line, []byte("Attribute ")) {
			continue
		}
		code = append(code, line...)
		if procedure := autoProcedure(string(line)); procedure != "" && len(macro.AutoRun) < len(autoRun) {
			macro.AutoRun = append(macro.AutoRun, sample.Clip(procedure, 255))
		}
	}
	macro.Source = sample.Clip(string(bytes.TrimSpace(code)), sample.MaxExcerpt)
	if macro.Source != "" && c.facts.Room(macro.Source) { // every sheet has a module, mostly empty
		c.facts.Macros = append(c.facts.Macros, macro)
		c.members = append(c.members, archive.Held(name+".vba", source))
	}
}

func autoProcedure(line string) string {
	line, _, _ = strings.Cut(line, "'")
	words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == '(' || r == ':' })
	for i := 1; i < len(words); i++ {
		keyword, name := strings.ToLower(words[i-1]), strings.ToLower(words[i])
		if (keyword == "sub" || keyword == "function" || keyword == "_") &&
			(slices.Contains(autoRun, name) || slices.ContainsFunc(autoEvents, func(event string) bool { return strings.HasSuffix(name, event) })) {
			return words[i]
		}
	}
	return ""
}

// expand undoes the compression of MS-OVBA 2.4.1, and reports whether it came to the end.
func (c *compound) expand(b []byte) (out []byte, whole bool) {
	const compressed = 0x8000
	if len(b) == 0 || b[0] != 1 {
		return nil, false
	}
	c.room -= len(b) // modules can share a stream
	for b, whole = b[1:], true; len(b) > 2 && whole && c.room > 0; {
		header := sample.Record{Bytes: b}.U16(0)
		end := min(int(header&0xfff)+3, len(b))
		chunk := b[2:end]
		if header&compressed != 0 {
			chunk, whole = expandChunk(chunk)
		}
		out, b, c.room = append(out, chunk...), b[end:], c.room-len(chunk)
	}
	return out, whole && c.room > 0
}

func expandChunk(b []byte) (out []byte, ok bool) {
	const chunkSize = 4096
	for len(b) > 0 {
		flags := b[0]
		b = b[1:]
		for bit := 0; bit < 8 && len(b) > 0; bit++ {
			if flags>>bit&1 == 0 {
				out, b = append(out, b[0]), b[1:]
				continue
			}
			if len(b) < 2 || len(out) == 0 || len(out) > chunkSize {
				return out, false
			}
			token, lengthBits := int(b[0])|int(b[1])<<8, 16-max(bits.Len(uint(len(out)-1)), 4)
			back := token>>lengthBits + 1
			if back > len(out) {
				return out, false
			}
			for range token&(1<<lengthBits-1) + 3 {
				out = append(out, out[len(out)-back])
			}
			b = b[2:]
		}
	}
	return out, true
}
