package sample

import (
	"bytes"
	"encoding/base64"
)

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
