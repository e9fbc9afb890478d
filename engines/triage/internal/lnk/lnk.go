// Package lnk reads Windows shortcuts (MS-SHLLINK).
package lnk

import (
	"bytes"
	"cmp"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// Magic is how a shortcut starts.
const Magic = "L\x00\x00\x00\x01\x14\x02\x00"

const (
	headerSize     = 0x4c
	shownArguments = 260 // all that the Properties dialog shows

	hasIDList, hasLinkInfo, isUnicode = 1 << 0, 1 << 1, 1 << 7
	firstString                       = 1 << 2
	showMinimized                     = 7

	environmentBlock, trackerBlock, iconBlock = 0xa0000001, 0xa0000003, 0xa0000007
)

// Read reads a shortcut. Its command line, if it has arguments, is its member.
func Read(b []byte, facts *sample.Facts) []archive.Member {
	d := sample.Bytes(b)
	flags, at := d.LE(0x14, 4).U32(0), int64(headerSize)
	s := &report.Shortcut{Minimized: d.LE(0x3c, 4).U32(0) == showMinimized}
	var listed, located, relative, arguments string
	if flags&hasIDList != 0 {
		size := d.LE(at, 2).U16(0)
		listed, at = idList(d.Slice(at+2, size)), at+2+size
	}
	if flags&hasLinkInfo != 0 {
		size := d.LE(at, 4).U32(0)
		located, at = linkInfo(d.Slice(at, size)), at+size
	}
	for i, text := range []*string{&s.Description, &relative, &s.Directory, &arguments, &s.Icon} {
		if flags&(firstString<<i) != 0 {
			*text, at = countedString(d, at, flags&isUnicode != 0, i < 3)
		}
	}
	if at > d.Size() {
		facts.Damage("the shortcut ends at %#x, before the end of its fields", d.Size())
	}
	expanded, end := extraBlocks(d, at, s)
	facts.Overlay(end, d.Size())
	s.Target = sample.Clip(cmp.Or(expanded, located, listed, relative), sample.MaxName)
	s.Icon, s.Arguments = sample.Clip(s.Icon, sample.MaxName), sample.Clip(strings.TrimSpace(arguments), sample.MaxExcerpt)
	if facts.Shortcut = s; s.Arguments == "" {
		return nil
	}
	if shown := sample.Clip(arguments, shownArguments); len(shown)-len(strings.Join(strings.Fields(shown), "")) > shownArguments/2 {
		facts.Trait("padded-arguments", 0)
	}
	return []archive.Member{archive.Held("command-line.cmd", []byte(s.Target+" "+strings.TrimSpace(arguments)+"\n"))}
}

// countedString returns the text at off, and where it ends. Windows reads no more than
// 260 characters of a path or a description, whatever the count says.
func countedString(d sample.Data, off int64, wide, short bool) (string, int64) {
	const maxPath = 260
	n := d.LE(off, 2).U16(0)
	if short {
		n = min(n, maxPath)
	}
	if !wide {
		return string(sample.Decode(d.At(off+2, n), "")), off + 2 + n
	}
	return string(sample.UTF16(d.At(off+2, 2*n))), off + 2 + 2*n
}

// idList joins the names of the drive, the folders and the file among the shell items.
func idList(list sample.Data) string {
	var names []string
	for at := int64(0); list.LE(at, 2).U16(0) > 2; at += list.LE(at, 2).U16(0) {
		item := list.Slice(at, list.LE(at, 2).U16(0))
		switch typ := item.LE(2, 1).U8(0); typ & 0x70 {
		case 0x20:
			if item.Is(4, ":") {
				names = append(names, strings.TrimSuffix(item.String(3), `\`))
			}
		case 0x30:
			names = append(names, fileName(item, typ&4 != 0))
		case 0x40:
			names = []string{item.String(5)}
		case 0x60:
			names = []string{wideAt(item, 8)}
		}
	}
	return strings.Join(names, `\`)
}

// fileName prefers the long name, whose place is given in an extension of the item.
func fileName(item sample.Data, wide bool) string {
	const shortName = 14
	if i := int64(bytes.Index(item.At(0, item.Size()), []byte("\x04\x00\xef\xbe"))) - 4; i > 0 {
		if off := item.LE(i+16, 2).U16(0); off > 0 && wideAt(item, i+off) != "" {
			return wideAt(item, i+off)
		}
	}
	if wide {
		return wideAt(item, shortName)
	}
	return item.String(shortName)
}

func linkInfo(info sample.Data) string {
	const local, network, withUnicode = 1, 2, 0x24
	h := info.LE(0, withUnicode)
	switch flags, suffix := h.U32(8), info.String(h.U32(24)); {
	case flags&local != 0 && h.U32(4) >= withUnicode:
		return wideAt(info, h.U32(28)) + wideAt(info, h.U32(32))
	case flags&local != 0:
		return info.String(h.U32(16)) + suffix
	case flags&network != 0:
		return strings.TrimSuffix(info.String(h.U32(20)+info.LE(h.U32(20)+8, 4).U32(0))+`\`+suffix, `\`)
	}
	return ""
}

// extraBlocks completes s. It returns the target that is written with variables, and where the shortcut ends.
func extraBlocks(d sample.Data, at int64, s *report.Shortcut) (target string, end int64) {
	const wideText = 8 + 260
	for size := d.LE(at, 4).U32(0); size >= 8 && d.Has(at, size); size = d.LE(at, 4).U32(0) {
		switch block := d.Slice(at, size); block.LE(4, 4).U32(0) {
		case environmentBlock:
			target = cmp.Or(wideAt(block, wideText), block.String(8))
		case iconBlock:
			s.Icon = cmp.Or(wideAt(block, wideText), block.String(8), s.Icon)
		case trackerBlock:
			s.Machine = sample.Text(block.At(16, 16))
		}
		at += size
	}
	if d.Is(at, "\x00\x00\x00\x00") {
		at += 4
	}
	return target, at
}

func wideAt(d sample.Data, off int64) string {
	text, _ := sample.Wide(d.At(off, 2*sample.MaxName))
	return text
}
