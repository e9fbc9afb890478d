package scan

import (
	"bytes"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const (
	minBase64 = 14  // digits; enough for an IPv4 address
	longBlob  = 256 // digits; from here on, what decodes to binary is searched too
	notBase64 = 0xff
)

// sextets has the value of each digit, in the standard and the URL alphabets.
var sextets = func() (t [256]byte) {
	for i := range t {
		t[i] = notBase64
	}
	for i, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		t[c] = byte(i)
	}
	t['-'], t['_'] = t['+'], t['/']
	return t
}()

type base64Decoder struct {
	digits  []byte
	places  []int32 // of each digit in the text
	decoded []byte
	runs    runFinder
}

func (t *textScanner) findBase64(text []byte, outer layer) {
	for start := 0; start+minBase64 <= len(text); {
		// Looking back from the far end skips most of a text without reading it.
		i := start + minBase64
		for i > start && sextets[text[i-1]] != notBase64 {
			i--
		}
		if i > start {
			start = i
			continue
		}
		end := blobEnd(text, start)
		// Certificates and keys start so. They hide nothing: that is how they are written.
		if !bytes.HasPrefix(text[start:], []byte("MII")) {
			t.decodeBlob(text, start, end, outer)
		}
		start = end + 1
	}
}

// blobEnd goes on over the line breaks that mail and PEM put in.
func blobEnd(text []byte, start int) int {
	const shortestLine = 60
	for line, end := start, start; ; line = end {
		for end < len(text) && sextets[text[end]] != notBase64 {
			end++
		}
		next := end
		for next < len(text) && next < end+2 && (text[next] == '\r' || text[next] == '\n') {
			next++
		}
		if cutOff := line == 0; next == end || !cutOff && (end-line < shortestLine || (end-line)%4 != 0) || end-line < minBase64 {
			return end
		}
		end = next
	}
}

// decodeBlob tries each alignment, since other text may stick to a blob's front.
func (t *textScanner) decodeBlob(text []byte, start, end int, outer layer) {
	d, long := &t.base64, end-start >= longBlob
	cutOff := long && outer.span(start, end).Offset < t.view.base+margin/2 && t.view.base > 0
	gathered, line := false, minBase64
	for start+line < end && sextets[text[start+line]] != notBase64 {
		line++
	}
	for skip := range 4 {
		middle := start + skip + (line-skip-8)/8*4
		if !cutOff && (!long || skip > 0) && !decodesToText(text[middle:middle+8]) {
			continue
		}
		if !gathered {
			d.gather(text, start, end)
			gathered = true
		}
		d.decode(d.digits[skip:])
		t.searchDecoded(d.places[skip:], outer)
	}
}

func decodesToText(digits []byte) bool {
	var v uint64
	for _, c := range digits {
		v = v<<6 | uint64(sextets[c]&0x3f)
	}
	for range len(digits) * 6 / 8 {
		if c := byte(v); c != 0 && !printable(c) {
			return false
		}
		v >>= 8
	}
	return true
}

func (d *base64Decoder) gather(text []byte, start, end int) {
	d.digits, d.places = d.digits[:0], d.places[:0]
	for i := start; i < end; i++ {
		if v := sextets[text[i]]; v != notBase64 {
			d.digits, d.places = append(d.digits, v), append(d.places, int32(i))
		}
	}
}

func (d *base64Decoder) decode(digits []byte) {
	d.decoded = d.decoded[:0]
	for ; len(digits) >= 4; digits = digits[4:] {
		d.decoded = append(d.decoded, digits[0]<<2|digits[1]>>4, digits[1]<<4|digits[2]>>2, digits[2]<<6|digits[3])
	}
	for i := 1; i < len(digits); i++ {
		d.decoded = append(d.decoded, digits[i-1]<<(2*i)|digits[i]>>(6-2*i))
	}
}

func (t *textScanner) searchDecoded(places []int32, outer layer) {
	d := &t.base64
	groups := func(s sample.Span) sample.Span {
		first, last := s.Offset/3*4, min((s.End()+2)/3*4, int64(len(places)))-1
		return outer.span(int(places[first]), int(places[last])+1)
	}
	d.runs.load(d.decoded)
	d.runs.ascii(func(start, end int) {
		t.search(d.decoded[start:end], &layer{encoding: report.Base64, offset: int64(start), stride: 1, within: groups})
	})
	d.runs.wide(d.decoded, false, func(start int, text []byte) {
		t.search(text, &layer{encoding: report.Base64, wide: true, offset: int64(start), stride: 2, within: groups})
	})
}
