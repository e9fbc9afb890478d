// Package pull reads chosen parts of a JSON document of any size in constant memory.
//
// It differs from encoding/json where reports need it to: a string that is passed over is
// never held, a value of an unexpected kind is passed over, and Python's NaN is no error.
// The first error is kept, and ends every loop.
package pull

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
)

// MaxText is the most that is kept of one string, in bytes of JSON.
const MaxText = 2048

// Reader stands before one value at a time. The body of a loop over [Reader.Object] or
// [Reader.Array] may read that value or leave it, but does not break.
type Reader struct {
	in     *bufio.Reader
	offset int64
	err    error
	text   []byte
}

// NewReader returns a Reader before the first value in r.
func NewReader(r io.Reader) *Reader {
	in := bufio.NewReaderSize(r, 256<<10)
	reader := &Reader{in: in}
	if mark, _ := in.Peek(3); string(mark) == "\xef\xbb\xbf" {
		reader.advance(len(mark))
	}
	return reader
}

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Offset returns how many bytes have been read. After [Reader.Kind] it is the value's start.
func (r *Reader) Offset() int64 { return r.offset }

// Kind returns the first byte of the next value, or 0 after an error.
func (r *Reader) Kind() byte {
	for data := r.window(); len(data) > 0; data = r.window() {
		if c := data[0]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
		r.advance(len(data) - len(bytes.TrimLeft(data, " \n\r\t")))
	}
	return 0
}

// Object yields each key of an object. It passes over any other value.
func (r *Reader) Object() iter.Seq[string] {
	return func(yield func(string) bool) {
		r.members('{', '}', func() {
			key := r.Text()
			r.expect(':')
			r.visit(func() { yield(key) })
		})
	}
}

// Array yields before each item of an array. It passes over any other value.
func (r *Reader) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		i := 0
		r.members('[', ']', func() {
			r.visit(func() { yield(i) })
			i++
		})
	}
}

// Each is [Reader.Array] for a place where one value may stand for a list of one.
func (r *Reader) Each() iter.Seq[int] {
	if r.Kind() == '[' {
		return r.Array()
	}
	return func(yield func(int) bool) { r.visit(func() { yield(0) }) }
}

// Text reads a string, cut at [MaxText], or the spelling of a number or a boolean. For
// any other value it returns "".
func (r *Reader) Text() string {
	switch r.Kind() {
	case '"':
		r.text = r.text[:0]
		if cut := r.quoted(MaxText); cut {
			return unescape(r.text) + "…"
		}
		return unescape(r.text)
	case '{', '[':
		r.skip()
		return ""
	}
	if word := r.word(); word != "null" {
		return word
	}
	return ""
}

// Number reads a finite number, quoted or not.
func (r *Reader) Number() (v float64, ok bool) {
	v, err := strconv.ParseFloat(r.Text(), 64)
	if err != nil || r.err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, false
	}
	return v, true
}

func (r *Reader) members(opening, closing byte, member func()) {
	if r.Kind() != opening {
		r.skip()
		return
	}
	r.advance(1)
	for first := true; r.Kind() != closing && r.err == nil; first = false {
		if !first {
			r.expect(',')
		}
		member()
	}
	r.expect(closing)
}

// visit lets read have the next value, and passes over it if read does not.
func (r *Reader) visit(read func()) {
	if r.Kind(); r.err != nil {
		return
	}
	start := r.offset
	if read(); r.offset == start {
		r.skip()
	}
}

// skip checks no more of a value than it takes to find its end.
func (r *Reader) skip() {
	switch r.Kind() {
	case '"':
		r.quoted(0)
	case '{', '[':
		r.skipNested()
	default:
		r.word()
	}
}

func (r *Reader) skipNested() {
	depth, inString, escaped := 0, false, false
	for data := r.window(); len(data) > 0; data = r.window() {
		for i, c := range data {
			switch {
			case escaped:
				escaped = false
			case c == '"':
				inString = !inString
			case inString:
				escaped = c == '\\'
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				if depth--; depth == 0 {
					r.advance(i + 1)
					return
				}
			}
		}
		r.advance(len(data))
	}
}

// quoted reads a string, and adds up to keep bytes of it to r.text.
func (r *Reader) quoted(keep int) (cut bool) {
	r.advance(1)
	escaped := false
	for data := r.window(); len(data) > 0; data = r.window() {
		end := 0
		for ; end < len(data) && (escaped || data[end] != '"'); end++ {
			escaped = !escaped && data[end] == '\\'
		}
		kept := min(end, keep)
		r.text, keep, cut = append(r.text, data[:kept]...), keep-kept, cut || kept < end
		if end < len(data) {
			r.advance(end + 1)
			break
		}
		r.advance(end)
	}
	return cut
}

func (r *Reader) word() string {
	const longest = 400 // a float64 in full
	var word []byte
	for data := r.window(); len(data) > 0 && len(word) < longest && !strings.ContainsRune(",:]}\"[{ \n\r\t", rune(data[0])); data = r.window() {
		word = append(word, data[0])
		r.advance(1)
	}
	if len(word) == 0 {
		r.fail("a value")
	}
	return string(word)
}

// unescape also copes with a string that was cut inside an escape.
func unescape(raw []byte) string {
	for end := len(raw); bytes.IndexByte(raw, '\\') >= 0 && end >= max(len(raw)-len(`\u0000`), 0); end-- {
		var s string
		if json.Unmarshal(fmt.Appendf(nil, `"%s"`, raw[:end]), &s) == nil {
			return s
		}
	}
	return strings.ToValidUTF8(string(raw), "\uFFFD")
}

func (r *Reader) expect(c byte) {
	if r.Kind() != c || r.err != nil {
		r.fail(strconv.QuoteRune(rune(c)))
		return
	}
	r.advance(1)
}

func (r *Reader) fail(expected string) {
	if r.err == nil {
		r.err = fmt.Errorf("expected %s at byte %d", expected, r.offset)
	}
}

// window returns the bytes at hand, and none only after an error.
func (r *Reader) window() []byte {
	if r.err != nil {
		return nil
	}
	if _, r.err = r.in.Peek(1); errors.Is(r.err, io.EOF) {
		r.err = io.ErrUnexpectedEOF
	}
	data, _ := r.in.Peek(r.in.Buffered())
	return data
}

func (r *Reader) advance(n int) {
	_, _ = r.in.Discard(n) // they are in the buffer
	r.offset += int64(n)
}
