package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"unicode/utf8"
)

// punctuation is the cost of the brackets, colon and comma around a value.
const punctuation = 10

// part is a valid JSON value that is being handed out piece by piece.
type part struct {
	key   []byte // quoted, for an object's field
	raw   []byte
	left  int     // the cost of what has not been taken; 0 when all has
	parts []*part // of an opened object or array: those with something left
	text  []byte  // of an opened string: what is left, still escaped

	opened, begun bool
}

func newPart(raw []byte) *part { return &part{raw: raw, left: cost(raw)} }

// take returns the next piece that costs at most budget, or nil if none does.
func (p *part) take(budget int) []byte {
	if !p.begun && p.left <= budget {
		p.left = 0
		return p.raw
	}
	p.open()
	var piece []byte
	switch p.raw[0] {
	case '{':
		piece = p.takeObject(budget - punctuation)
	case '[':
		piece = p.takeItems(budget - punctuation)
	case '"':
		piece = p.takeText(budget - punctuation)
	}
	if piece != nil {
		p.begun = true
		p.left = max(p.left-cost(piece), 1)
		if len(p.parts) == 0 && len(p.text) == 0 {
			p.left = 0
		}
	}
	return piece
}

// open splits p one level down. The JSON is valid, so decoding cannot fail.
func (p *part) open() {
	if p.opened {
		return
	}
	p.opened = true
	if p.raw[0] == '"' {
		p.text = p.raw[1 : len(p.raw)-1]
		return
	}
	dec := json.NewDecoder(bytes.NewReader(p.raw))
	_, _ = dec.Token()
	for dec.More() {
		var key []byte
		if p.raw[0] == '{' {
			start := dec.InputOffset()
			_, _ = dec.Token()
			key = bytes.TrimLeft(p.raw[start:dec.InputOffset()], ", \t\n")
		}
		var value json.RawMessage
		_ = dec.Decode(&value)
		child := newPart(value)
		child.key = key
		p.parts = append(p.parts, child)
	}
}

func (p *part) takeObject(budget int) []byte {
	order := slices.Clone(p.parts)
	taken := p.takeFields(budget)
	var members [][]byte
	for _, field := range order {
		if piece, ok := taken[field]; ok {
			members = append(members, member(field.key, piece))
		}
	}
	if members == nil {
		return nil
	}
	return enclose('{', members)
}

// takeFields shares budget evenly. Short fields go first, and what they leave over goes
// to the long ones.
func (p *part) takeFields(budget int) map[*part][]byte {
	taken := map[*part][]byte{}
	bySize := slices.SortedStableFunc(slices.Values(p.parts), func(a, b *part) int { return cmp.Compare(a.left, b.left) })
	for i, field := range bySize {
		const worthwhile = 1024
		overhead := cost(field.key) + punctuation
		share := min(budget, max(budget/(len(bySize)-i), worthwhile))
		if piece := field.take(share - overhead); piece != nil {
			taken[field] = piece
			budget -= overhead + cost(piece)
		}
	}
	p.parts = slices.DeleteFunc(p.parts, func(field *part) bool { return field.left == 0 })
	return taken
}

// takeItems keeps items whole, except one too large for any page. The later pieces of
// such an object are marked "continued".
func (p *part) takeItems(budget int) []byte {
	const continued = `{"continued":true,`
	var items [][]byte
	for len(p.parts) > 0 {
		item := p.parts[0]
		if !item.begun && item.left > budget-punctuation && (items != nil || item.left < pageBudget*2/3) {
			break
		}
		marked := item.begun && item.raw[0] == '{'
		if marked {
			budget -= cost([]byte(continued))
		}
		piece := item.take(budget - punctuation)
		if piece == nil {
			break
		}
		budget -= cost(piece) + 2
		if marked {
			piece = append([]byte(continued), piece[1:]...)
		}
		if items = append(items, piece); item.left > 0 {
			break
		}
		p.parts = p.parts[1:]
	}
	if items == nil {
		return nil
	}
	return enclose('[', items)
}

// takeText cuts after a line where it can, and never within a character or an escape.
func (p *part) takeText(budget int) []byte {
	const shortest = 256 // a name or a hash waits for room instead of being cut
	if !p.begun && budget < shortest {
		return nil
	}
	end, afterLine := 0, 0
	for end < len(p.text) {
		unit := p.text[end : end+unitLength(p.text[end:])]
		if budget -= cost(unit); budget < 0 {
			break
		}
		if end += len(unit); string(unit) == `\n` {
			afterLine = end
		}
	}
	if end < len(p.text) && afterLine > end/2 {
		end = afterLine
	}
	if end == 0 {
		return nil
	}
	piece := slices.Concat([]byte(`"`), p.text[:end], []byte(`"`))
	p.text = p.text[end:]
	return piece
}

// unitLength is the length of the first character of escaped text.
func unitLength(text []byte) int {
	const escape, pair = len(`\u0000`), len(`\ud800\udc00`)
	switch {
	case text[0] != '\\':
		_, n := utf8.DecodeRune(text)
		return n
	case text[1] != 'u':
		return 2
	case text[2]|0x20 == 'd' && text[3] >= '8' && len(text) >= pair && bytes.HasPrefix(text[escape:], []byte(`\u`)):
		return pair
	}
	return escape
}

// empty is the value that stands for p on a page that has none of it.
func (p *part) empty() []byte {
	switch p.raw[0] {
	case '[':
		return []byte("[]")
	case '"':
		return []byte(`""`)
	}
	return nil
}
