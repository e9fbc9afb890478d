package sample

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"glovebox/engines/internal/text"
)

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

// IsBase64 reports whether c is a digit of standard base64.
func IsBase64(c byte) bool { return c|0x20-'a' < 26 || c-'/' < 11 || c == '+' }

// Base64 decodes as mail clients do: it skips what is no digit, needs no padding, and
// goes on after padding.
func Base64(text []byte) []byte {
	out, err := base64.StdEncoding.AppendDecode(nil, text)
	if err == nil {
		return out
	}
	out = out[:0]
	var digits []byte
	for piece := range bytes.SplitSeq(text, []byte("=")) {
		digits = digits[:0]
		for _, c := range piece {
			if IsBase64(c) {
				digits = append(digits, c)
			}
		}
		if len(digits)%4 == 1 {
			digits = digits[:len(digits)-1]
		}
		out, _ = base64.RawStdEncoding.AppendDecode(out, digits) // only whole digits are left
	}
	return out
}
