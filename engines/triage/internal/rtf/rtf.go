// Package rtf reads the groups of a rich text document that matter to triage.
package rtf

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"glovebox/engines/triage/internal/sample"
)

// Document is what was found.
type Document struct {
	Objects   [][]byte // each in the OLE 1.0 format
	Fields    []string
	Templates []string
	Updates   bool  // an object is loaded as the document opens
	End       int64 // of the outermost group
}

// token is a brace, a control word, or text.
type token struct {
	word   string // a brace counts as a word
	number int
	text   []byte
	binary bool // the text follows \bin
}

// tokens yields each token and the offset after it.
func tokens(b []byte) func(func(token, int) bool) {
	return func(yield func(token, int) bool) {
		for at := 0; at < len(b); {
			t, n := next(b[at:])
			if at += n; !yield(t, at) {
				return
			}
		}
	}
}

func next(b []byte) (t token, n int) {
	switch b[0] {
	case '{', '}':
		return token{word: string(b[:1])}, 1
	case '\r', '\n':
		return t, 1
	case '\\':
		return control(b)
	}
	if n = bytes.IndexAny(b, "{}\\\r\n"); n < 0 {
		n = len(b)
	}
	return token{text: b[:n]}, n
}

func control(b []byte) (t token, n int) {
	for n = 1; n < len(b) && b[n]|0x20-'a' < 26; {
		n++
	}
	if n == 1 {
		return symbol(b)
	}
	t.word = string(b[1:n])
	digits := n
	for n < len(b) && (b[n]-'0' < 10 || n == digits && b[n] == '-') {
		n++
	}
	if t.number = 1; n > digits {
		t.number, _ = strconv.Atoi(string(b[digits:n])) // a malformed number counts as 0
	}
	if n < len(b) && b[n] == ' ' {
		n++
	}
	if t.word == "bin" {
		size := min(max(t.number, 0), len(b)-n)
		return token{text: b[n : n+size], binary: true}, n + size
	}
	return t, n
}

func symbol(b []byte) (token, int) {
	switch {
	case len(b) < 2:
		return token{}, 1
	case b[1] == '\'' && len(b) >= 4:
		c, _ := strconv.ParseUint(string(b[2:4]), 16, 8) // a malformed escape counts as 0
		return token{text: []byte{byte(c)}}, 4
	case b[1] == '\\' || b[1] == '{' || b[1] == '}':
		return token{text: b[1:2]}, 2
	}
	return token{word: string(b[1:2])}, 2
}

// group is a destination whose text is being gathered.
type group struct {
	word    string
	depth   int
	content []byte
	half    bool // the last byte of an object lacks its second digit
}

// Parse reads a document. Groups that Word ignores, which are put in to confuse other readers, are ignored.
func Parse(b []byte) (d Document) {
	var open *group
	depth, ignored, starred, standIn := 0, 0, false, false // ignored is the depth of the group being skipped
	d.End = int64(len(b))
	for t, end := range tokens(b) {
		switch {
		case t.word == "{":
			depth++
		case t.word == "}":
			if open != nil && open.depth == depth {
				d.add(open)
				open = nil
			}
			if ignored == depth {
				ignored = 0
			}
			if depth--; depth == 0 {
				d.End = min(d.End, int64(end))
			}
		case t.word == "objupdate":
			d.Updates = true
		case t.word == "objdata" || t.word == "fldinst" || t.word == "template":
			d.add(open)
			open, ignored = &group{word: t.word, depth: depth}, 0
		case open == nil || ignored > 0:
		case starred && t.word != "" && depth > open.depth:
			ignored = depth
		case standIn && !t.binary && len(t.text) > 0:
			open.write(token{text: t.text[1:]})
		default:
			open.write(t)
		}
		starred, standIn = t.word == "*", t.word == "u" && open != nil && open.word != "objdata"
	}
	d.add(open)
	return d
}

func (g *group) write(t token) {
	if g.word != "objdata" || t.binary {
		if g.content = append(g.content, t.text...); t.word == "u" {
			g.content = utf8.AppendRune(g.content, rune(uint16(t.number)))
		}
		return
	}
	for _, c := range t.text {
		digit := c - '0'
		if c|0x20-'a' < 6 {
			digit = c | 0x20 - 'a' + 10
		} else if digit > 9 {
			continue
		}
		if g.half = !g.half; g.half {
			g.content = append(g.content, digit<<4)
		} else {
			g.content[len(g.content)-1] |= digit
		}
	}
}

func (d *Document) add(g *group) {
	switch {
	case g == nil || len(g.content) == 0:
	case g.word == "objdata":
		d.Objects = append(d.Objects, g.content)
	case g.word == "fldinst":
		d.Fields = append(d.Fields, string(sample.Decode(g.content, "")))
	default:
		d.Templates = append(d.Templates, string(sample.Decode(g.content, "")))
	}
}

// HTML returns, in UTF-8, the page that Outlook wrapped in a document (MS-OXRTFEX), or nil if it holds none.
func HTML(b []byte) []byte {
	if !bytes.Contains(b[:min(len(b), 256)], []byte(`\fromhtml`)) {
		return nil
	}
	var page []byte
	started, rtfOnly, charset := false, false, ""
	for t := range tokens(b) {
		switch t.word {
		case "ansicpg":
			charset = sample.CodePage(int64(t.number))
		case "htmltag":
			started = true
		case "htmlrtf":
			rtfOnly = t.number != 0
		case "par":
			t.text = []byte("\n")
		}
		if started && !rtfOnly {
			page = append(page, t.text...)
		}
	}
	return sample.Decode(page, charset)
}
