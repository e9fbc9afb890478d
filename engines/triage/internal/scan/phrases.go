package scan

import (
	"bytes"
	"encoding/binary"
)

// MinPhrase is the length of the shortest phrase that can be found.
const MinPhrase = minRun

// Phrases is a set of ASCII texts to find in any letter case. A filter on the first four
// bytes rejects nearly every position with one multiplication, and takes no time to build,
// which counts because every worker builds it.
type Phrases struct {
	filter  [1 << 16]bool
	byStart map[uint32][]string
}

// NewPhrases returns the set of phrases, each at least [MinPhrase] long.
func NewPhrases(phrases []string) *Phrases {
	p := &Phrases{byStart: map[uint32][]string{}}
	for _, phrase := range phrases {
		start := foldedStart([]byte(phrase))
		p.filter[slot(start)], p.byStart[start] = true, append(p.byStart[start], phrase)
	}
	return p
}

func foldedStart(b []byte) uint32 { return binary.LittleEndian.Uint32(b) | 0x20*0x01010101 }

func slot(start uint32) uint16 { return uint16(start * 0x9e3779b1 >> 16) }

func (p *Phrases) find(text []byte, found func(phrase string, start int)) {
	if p == nil {
		return
	}
	for rest := text; len(rest) >= MinPhrase; rest = rest[1:] {
		start := foldedStart(rest)
		if !p.filter[slot(start)] {
			continue
		}
		for _, phrase := range p.byStart[start] {
			if n := len(phrase); len(rest) >= n && rest[n-1]|0x20 == phrase[n-1]|0x20 && bytes.EqualFold(rest[:n], []byte(phrase)) {
				found(phrase, len(text)-len(rest))
			}
		}
	}
}
