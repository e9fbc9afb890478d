package pdf

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"strings"

	"glovebox/engines/triage/internal/sample"
)

const (
	maxNesting = 64
	maxValues  = 4_000_000
)

type kind byte

const (
	null kind = iota // also a keyword, which has its text
	number
	name
	str
	reference
	array
	dictionary
)

// value is a PDF object. A nil one is null.
type value struct {
	kind   kind
	number int // also of the object that a reference names
	text   string
	items  []*value // in a dictionary, keys and values by turns
	stream []byte   // as it stands in the file
}

// parser reads values. It never fails: what is malformed reads as null.
type parser struct {
	b    []byte
	at   int
	room *int // for more values, in the whole file
}

func isSpace(c byte) bool {
	return c == ' ' || c == '\n' || c == '\r' || c == '\t' || c == '\f' || c == 0
}

func isDelimiter(c byte) bool { return isSpace(c) || strings.IndexByte("()<>[]{}/%", c) >= 0 }

func (p *parser) skipSpace() {
	for comment := false; p.at < len(p.b); p.at++ {
		c := p.b[p.at]
		if comment = c == '%' || comment && c != '\n' && c != '\r'; !comment && !isSpace(c) {
			return
		}
	}
}

// take passes over text, if that comes next.
func (p *parser) take(text string) bool {
	if p.skipSpace(); !bytes.HasPrefix(p.b[p.at:], []byte(text)) {
		return false
	}
	p.at += len(text)
	return true
}

func (p *parser) word() string {
	start := p.at
	for p.at < len(p.b) && !isDelimiter(p.b[p.at]) {
		p.at++
	}
	return string(p.b[start:p.at])
}

func (p *parser) value(depth int) *value {
	if *p.room--; depth > maxNesting {
		*p.room = -1
	}
	switch {
	case *p.room < 0:
		return nil
	case p.take("<<"):
		return &value{kind: dictionary, items: p.items(">>", depth)}
	case p.take("["):
		return &value{kind: array, items: p.items("]", depth)}
	case p.take("/"):
		return &value{kind: name, text: unescapeName(p.word())}
	case p.take("("):
		return &value{kind: str, text: p.literal()}
	case p.take("<"):
		digits, _, _ := bytes.Cut(p.b[p.at:], []byte(">"))
		p.at = min(p.at+len(digits)+1, len(p.b))
		return &value{kind: str, text: string(unhex(digits))}
	}
	word := p.word()
	if word == "" {
		p.at = min(p.at+1, len(p.b))
	}
	if n, err := strconv.Atoi(word); err == nil {
		return &value{kind: number, number: n}
	}
	return &value{text: word}
}

// items reads up to end, or up to where the object ends if that is missing.
func (p *parser) items(end string, depth int) (items []*value) {
	for !p.take(end) && p.at < len(p.b) && !p.take("endobj") {
		v, n := p.value(depth+1), len(items)
		switch {
		case v == nil:
			return items
		case v.kind == null && v.text == "R" && n >= 2 && items[n-2].kind == number:
			items[n-2].kind, items = reference, items[:n-1]
		default:
			items = append(items, v)
		}
	}
	return items
}

func (p *parser) literal() string {
	var out []byte
	for depth := 1; p.at < len(p.b); {
		c := p.b[p.at]
		p.at++
		switch c {
		case '\\':
			out = p.escape(out)
			continue
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return string(out)
			}
		}
		out = append(out, c)
	}
	return string(out)
}

func (p *parser) escape(out []byte) []byte {
	start, octal := p.at, byte(0)
	for ; p.at < min(start+3, len(p.b)) && p.b[p.at]-'0' < 8; p.at++ {
		octal = octal<<3 | (p.b[p.at] - '0')
	}
	if p.at > start || p.at == len(p.b) {
		return append(out, octal)
	}
	c := p.b[p.at]
	if p.at++; c == '\r' && p.at < len(p.b) && p.b[p.at] == '\n' {
		p.at++
	}
	if c == '\r' || c == '\n' {
		return out
	}
	if i := strings.IndexByte("nrtbf", c); i >= 0 {
		c = "\n\r\t\b\f"[i]
	}
	return append(out, c)
}

func unescapeName(s string) string {
	if !strings.Contains(s, "#") {
		return s
	}
	pieces := strings.Split(s, "#")
	for i, piece := range pieces[1:] {
		if c, err := hex.DecodeString(piece[:min(len(piece), 2)]); err == nil {
			pieces[i+1] = string(c) + piece[2*len(c):]
		}
	}
	return strings.Join(pieces, "")
}

func unhex(b []byte) []byte {
	digits := bytes.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return r
		}
		return -1
	}, b)
	out, _ := hex.AppendDecode(nil, append(digits, '0')) // an odd last digit counts as followed by 0
	return out
}

// decodeText turns a string or a script into UTF-8.
func decodeText(b []byte) []byte { return sample.Decode(sample.Narrow(b), "") }
