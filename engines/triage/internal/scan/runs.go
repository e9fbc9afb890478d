package scan

import (
	"encoding/binary"
	"math/bits"
)

// minRun is the fewest characters that make a string.
const minRun = 5

// runFinder finds printable strings by bit masks, a word for every 64 bytes, so that
// code and data, which are most of a program, cost no branch per byte.
type runFinder struct {
	printable, zero []uint64 // one word longer than the bytes need
	narrow          []byte
}

const (
	ones   = 0x0101010101010101
	highs  = 0x80 * ones
	gather = 0x0002040810204081 // as a factor, moves the high bit of each byte into the top byte
)

func printable(c byte) bool { return c-' ' <= '~'-' ' || c-'\t' <= '\r'-'\t' }

func (r *runFinder) load(b []byte) {
	r.printable, r.zero = r.printable[:0], r.zero[:0]
	for ; len(b) >= 64; b = b[64:] {
		p, z := classify((*[64]byte)(b))
		r.printable, r.zero = append(r.printable, p), append(r.zero, z)
	}
	var last [64]byte
	p, z := classify((*[64]byte)(append(last[:0], b...)[:64]))
	r.printable, r.zero = append(r.printable, p, 0), append(r.zero, z&(1<<len(b)-1), 0)
}

// classify returns which of 64 bytes are printable and which are zero.
func classify(b *[64]byte) (printable, zero uint64) {
	for i := 56; i >= 0; i -= 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		low := w &^ highs
		visible := (low + (0x80-' ')*ones) &^ (low + ones)
		space := (low + (0x80-'\t')*ones) &^ (low + (0x7f-'\r')*ones)
		printable = printable<<8 | (visible|space)&^w&highs*gather>>56
		zero = zero<<8 | ^((low+0x7f*ones)|w)&highs*gather>>56
	}
	return printable, zero
}

// shifted returns the 64 bits that start n bits into the pair of words.
func shifted(low, high uint64, n uint) uint64 { return low>>n | high<<(64-n) }

// ascii visits each run of the loaded bytes.
func (r *runFinder) ascii(visit func(start, end int)) {
	end := 0
	for i := range len(r.printable) - 1 {
		p, next := r.printable[i], r.printable[i+1]
		starts := p & shifted(p, next, 1) & shifted(p, next, 2) & shifted(p, next, 3) & shifted(p, next, minRun-1)
		for starts = from(starts, end-64*i); starts != 0; starts = from(starts, end-64*i) {
			start := 64*i + bits.TrailingZeros64(starts)
			word, stops := i, from(^p, start%64)
			for stops == 0 {
				word++
				stops = ^r.printable[word]
			}
			end = 64*word + bits.TrailingZeros64(stops)
			visit(start, end)
		}
	}
}

// from clears the bits of mask below n.
func from(mask uint64, n int) uint64 { return mask >> uint(max(n, 0)) << uint(max(n, 0)) }

// wide visits each UTF-16 run in b, which was loaded, as one byte a character. start is
// the first character's low byte.
func (r *runFinder) wide(b []byte, bigEndian bool, visit func(start int, text []byte)) {
	end, high := 0, 1
	if bigEndian {
		high = -1
	}
	for i := range len(r.printable) - 1 {
		w, next := r.printable[i]&shifted(r.zero[i], r.zero[i+1], 1), r.printable[i+1]&(r.zero[i+1]>>1)
		starts := w & shifted(w, next, 2) & shifted(w, next, 4) & shifted(w, next, 6)
		for starts = from(starts, end-64*i); starts != 0; starts = from(starts, end-64*i) {
			start := 64*i + bits.TrailingZeros64(starts)
			// The last character of an ASCII string, with its NUL, looks like a wide one.
			if start >= 2 && printable(b[start-1]) && printable(b[start-2]) || start+high < 0 || b[start+high] != 0 {
				start += 2
			}
			r.narrow = r.narrow[:0]
			for end = start; max(end, end+high) < len(b) && printable(b[end]) && b[end+high] == 0; end += 2 {
				r.narrow = append(r.narrow, b[end])
			}
			if len(r.narrow) >= minRun {
				visit(start, r.narrow)
			}
		}
	}
}
