package scan

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"

	"glovebox/engines/triage/internal/ioc"
	"glovebox/engines/triage/report"
)

// xorDecoder finds text under any one-byte key in one search: the XOR of two
// neighbouring bytes is the same whatever the key.
type xorDecoder struct {
	deltas []byte
	text   []byte
}

// xorAnchors are what a hidden indicator is found by.
var xorAnchors = []string{"://", ":\x00/\x00/\x00", ".com", ".net", ".org", ".onion", ".info", ".xyz", ".top", ".biz", ".example"}

func (t *textScanner) findXOR() {
	b, x := t.view.bytes, &t.xor
	if len(b) < minRun {
		return
	}
	x.deltas = slices.Grow(x.deltas[:0], len(b))[:len(b)-1]
	subtle.XORBytes(x.deltas, b, b[1:])

	// The anchors that start alike share a search, and a text is decoded for one of them only.
	done := map[int]bool{}
	for n, anchor := range xorAnchors {
		first := anchor[0] ^ anchor[1]
		if slices.IndexFunc(xorAnchors, func(a string) bool { return a[0]^a[1] == first }) < n {
			continue
		}
		for at := 0; ; at++ {
			i := bytes.IndexByte(x.deltas[at:], first)
			if at += i; i < 0 || at+2 >= len(x.deltas) {
				break
			}
			if key, stride := anchorAt(b[at:], xorAnchors[n:]); key != 0 {
				at = min(t.decodeAround(at, key, stride, done), len(x.deltas)-1)
			}
		}
	}
	t.findXORAddresses(done)
}

// anchorAt returns the key under which b starts with an anchor, or 0.
func anchorAt(b []byte, anchors []string) (key byte, stride int) {
	for _, anchor := range anchors {
		key, n := b[0]^anchor[0], 1
		for n < len(anchor) && n < len(b) && b[n]^key == anchor[n] {
			n++
		}
		if n == len(anchor) && anchor[1] == 0 {
			return key, 2
		} else if n == len(anchor) {
			return key, 1
		}
	}
	return 0, 0
}

// findXORAddresses looks for digits and dots: their deltas are below 0x20, and have
// bit 4 set on each side of a dot.
func (t *textScanner) findXORAddresses(done map[int]bool) {
	b, deltas := t.view.bytes, t.xor.deltas
	for at := 0; at+8 <= len(deltas); at += 2 {
		w := binary.LittleEndian.Uint64(deltas[at:])
		if w&(0xe0*ones)|uint64(unlikeAddress[w<<3&highs*gather>>56]) != 0 { // one branch, rarely taken
			continue
		}
		edge := at + bits.TrailingZeros64(w&(0x10*ones))/8
		for _, key := range [2]byte{b[edge] ^ '.', b[edge+1] ^ '.'} {
			if key != 0 && dottedDigits(b[at:at+9], key) {
				at = t.decodeAround(at, key, 1, done)
				break
			}
		}
	}
}

// unlikeAddress is 0 for each way in which dots can start and end among nine characters of
// an address, and 1 for every other.
var unlikeAddress = func() (t [256]uint8) {
	for i := range t {
		t[i] = 1
	}
	for dots := range 1 << 9 {
		digits := ^dots & 0x1ff
		if dots&(dots>>1) == 0 && digits&(digits>>1)&(digits>>2)&(digits>>3) == 0 && bits.OnesCount(uint(dots)) <= 3 {
			t[byte(dots^dots>>1)] = 0
		}
	}
	return t
}()

func dottedDigits(b []byte, key byte) bool {
	for i, c := range b {
		if c ^= key; c-'0' > 9 && (c != '.' || i > 0 && b[i-1] == b[i]) {
			return false
		}
	}
	return true
}

// decodeAround searches the text that lies around at under key, and returns its end.
func (t *textScanner) decodeAround(at int, key byte, stride int, done map[int]bool) int {
	b, x := t.view.bytes, &t.xor
	// A zero is padding, unless text goes on after it: then it is the key's own character.
	isText := func(i, direction int) bool {
		if i < 0 || i+stride > len(b) || !printable(b[i]^key) || stride == 2 && b[i+1] != key {
			return false
		}
		next := i + direction*stride
		return b[i] != 0 || next >= 0 && next < len(b) && b[next] != 0 && printable(b[next]^key) ||
			stride == 2 || next >= 0 && next < len(b) && b[next] == key
	}
	start, end := at, at
	for start > at-ioc.MaxLength && isText(start-stride, -1) {
		start -= stride
	}
	for isText(end, 1) {
		end += stride
	}
	if end-start < 2*minRun-1 {
		return at
	}
	if done[end<<8|int(key)] {
		return end
	}
	done[end<<8|int(key)] = true
	x.text = x.text[:0]
	for i := start; i < end; i += stride {
		x.text = append(x.text, b[i]^key)
	}
	// Tables and plain text decode to dotted names by chance. So a name with no scheme
	// must be a whole string, and under a key that maps letters to letters, have its
	// terminator encoded too.
	ended := func(i int) bool { return i >= 0 && i < len(b) && b[i] == key }
	hasURL := bytes.Contains(x.text, []byte("://"))
	accept := func(m ioc.Match) bool {
		whole := m.Start == 0 && (m.End == len(x.text) || x.text[m.End] == ':') && m.End >= 2*minRun-1
		padded := (start == 0 || b[start-1] == 0 || ended(start-1)) && (end == len(b) || b[end] == 0 || ended(end))
		return hasURL && !m.Bare || whole && padded && (key >= 0x20 || ended(end))
	}
	l := &layer{encoding: report.XOR, key: key, wide: stride == 2, offset: t.view.base + int64(start), stride: stride, accept: accept}
	t.search(x.text, l)
	return end
}
