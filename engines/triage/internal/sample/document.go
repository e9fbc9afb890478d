package sample

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"glovebox/engines/internal/text"
	"glovebox/engines/triage/report"
)

// The limits on one document.
const (
	MaxDocument = 128 << 20 // its bytes, and those that its reader expands
	MaxExcerpt  = 16 << 10  // of a body or a macro in a report
	maxLinks    = 5000
	maxActions  = 200
)

// Link records a link, once.
func (f *Facts) Link(l report.Link) {
	switch {
	case f.links[l]:
	case len(f.Links) == maxLinks:
		f.Capped("links", maxLinks)
	case f.Room(l.Target, l.Text, l.Wrapped):
		if f.links == nil {
			f.links = map[report.Link]bool{}
		}
		f.links[l], f.Links = true, append(f.Links, l)
	}
}

// Action records an action, once.
func (f *Facts) Action(kind, detail string, automatic bool) {
	switch a := (report.Action{Kind: kind, Detail: Clip(strings.TrimSpace(detail), MaxName), Automatic: automatic}); {
	case slices.Contains(f.Actions, a):
	case len(f.Actions) == maxActions:
		f.Capped("actions", maxActions)
	default:
		f.Actions = append(f.Actions, a)
	}
}

// Locked records that a document is encrypted.
func (f *Facts) Locked() {
	f.Gap(Encrypted, "the document is encrypted, so what it holds could not be seen; decrypt it in a sandbox, and triage that")
}

// Clip returns the whole characters in the first n bytes of s.
func Clip(s string, n int) string { return strings.ToValidUTF8(s[:min(len(s), n)], "") }

// Decode turns text into UTF-8. If the charset is missing, unknown or wrongly said to be
// ASCII, the text is taken for UTF-8, or failing that for Windows-1252.
func Decode(b []byte, charset string) []byte {
	encoding, err := htmlindex.Get(charset)
	if name, _ := htmlindex.Name(encoding); err != nil || name == "replacement" || strings.Contains(strings.ToLower(charset), "ascii") {
		if utf8.Valid(b) {
			return b
		}
		encoding = charmap.Windows1252
	}
	decoded, _ := encoding.NewDecoder().Bytes(b) // what is invalid is replaced
	return decoded
}

// UTF16 turns UTF-16LE of any length into UTF-8.
func UTF16(b []byte) []byte {
	decoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(b) // what is invalid is replaced
	return decoded
}

// Narrow drops a byte order mark, and turns UTF-16 into UTF-8. Other text stays as it is.
func Narrow(b []byte) []byte {
	if head := b[:min(len(b), 2)]; !bytes.Contains(head, []byte{0}) && string(head) != "\xff\xfe" && string(head) != "\xfe\xff" {
		return bytes.TrimPrefix(b, []byte("\ufeff"))
	}
	narrow, _ := io.ReadAll(text.NewReader(bytes.NewReader(b))) // reading memory cannot fail
	return narrow
}

// CodePage names a Windows code page for [Decode].
func CodePage(number int64) string {
	names := map[int64]string{932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 20866: "koi8-r", 50220: "iso-2022-jp", 51932: "euc-jp", 65001: "utf-8"}
	if number/100 == 285 || number == 28605 {
		return fmt.Sprintf("iso-8859-%d", number-28590)
	}
	return cmp.Or(names[number], fmt.Sprintf("windows-%d", number))
}
