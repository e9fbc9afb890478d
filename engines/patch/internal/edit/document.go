// Package edit applies hunks, unified diffs and whole contents to a file, as agents write them.
//
// Edits work on text whose every line ends in LF. A [Document] turns a file into that, and
// the result back into the file's own encoding and line ends.
package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Document is a file as it was read.
type Document struct {
	// Text has LF after every line, the last too.
	Text string
	// Unterminated is set if the file's last line has no end.
	Unterminated bool

	charset encoding.Encoding
	mark    []byte
	ends    []string // of each line
	usual   string   // the commonest end
}

// Decode reads a file in UTF-8, UTF-16 or, failing those, Latin-1.
func Decode(data []byte) (*Document, error) {
	d := &Document{charset: encoding.Nop}
	switch wide := len(data) >= 4 && len(data)%2 == 0; {
	case bytes.HasPrefix(data, []byte("\xff\xfe")), wide && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		d.charset = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")), wide && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		d.charset = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		d.charset = charmap.ISO8859_1
	}
	text, err := d.charset.NewDecoder().String(string(data))
	if back, _ := d.charset.NewEncoder().String(text); err != nil || back != string(data) || strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text")
	}
	if rest, marked := strings.CutPrefix(text, "\ufeff"); marked {
		text, d.mark = rest, []byte("\ufeff")
	}
	d.split(text)
	return d, nil
}

func (d *Document) split(text string) {
	switch crlf, lf := strings.Count(text, "\r\n"), strings.Count(text, "\n"); {
	case 2*crlf > lf:
		d.usual = "\r\n"
	case lf == 0 && strings.Contains(text, "\r"):
		d.usual, text = "\r", strings.ReplaceAll(text, "\r", "\n")
	default:
		d.usual = "\n"
	}
	for line := range strings.Lines(text) {
		switch {
		case strings.HasSuffix(line, "\r\n"):
			d.ends = append(d.ends, "\r\n")
		case strings.HasSuffix(line, "\n") && d.usual != "\r":
			d.ends = append(d.ends, "\n")
		default:
			d.ends = append(d.ends, d.usual)
		}
	}
	d.Text, d.Unterminated = Normalise(text), text != "" && !strings.HasSuffix(text, "\n")
}

// Normalise ends every line of text in LF.
func Normalise(text string) string {
	if text = strings.ReplaceAll(text, "\r\n", "\n"); text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

// Change is a run of lines that takes the place of another. Lines count from 0.
type Change struct{ Old, Removed, New, Added int }

// Changes compares two texts line by line.
func Changes(before, after string) (changes []Change) {
	offset, line, shift := 0, 0, 0
	for _, e := range udiff.Lines(before, after) {
		line, offset = line+strings.Count(before[offset:e.Start], "\n"), e.Start
		c := Change{Old: line, Removed: strings.Count(before[e.Start:e.End], "\n"), New: line + shift, Added: strings.Count(e.New, "\n")}
		changes, shift = append(changes, c), shift+c.Added-c.Removed
	}
	return changes
}

// Encode returns the bytes of text as a new version of d. A line that stays keeps its end, and
// a new one gets the usual.
func (d *Document) Encode(text string, unterminated bool) ([]byte, error) {
	var ends []string
	next := 0
	for _, c := range Changes(d.Text, text) {
		ends = append(append(ends, d.ends[next:c.Old]...), slices.Repeat([]string{d.usual}, c.Added)...)
		next = c.Old + c.Removed
	}
	if ends = append(ends, d.ends[next:]...); unterminated && len(ends) > 0 {
		ends[len(ends)-1] = ""
	}
	out := append([]byte{}, d.mark...)
	for i, line := range lines(text) {
		out = append(append(out, line...), ends[i]...)
	}
	encoded, err := d.charset.NewEncoder().Bytes(out)
	if err != nil {
		return nil, fmt.Errorf("the file is in %v, which lacks a character of the new text", d.charset)
	}
	return append([]byte{}, encoded...), nil
}

// lines splits normalised text, and drops the line ends.
func lines(text string) []string {
	all := strings.Split(text, "\n")
	return all[:len(all)-1]
}
