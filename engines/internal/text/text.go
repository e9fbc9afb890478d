// Package text reads text however it was saved.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark, and turns UTF-16, marked or not, into UTF-8. Other
// bytes pass as they are.
func NewReader(r io.Reader) *bufio.Reader {
	const size = 64 << 10
	in := bufio.NewReaderSize(r, size)
	head, _ := in.Peek(4) // a shorter text is judged by what there is
	order := unicode.LittleEndian
	switch {
	case bytes.HasPrefix(head, []byte("\xef\xbb\xbf")):
		_, _ = in.Discard(3)
		return in
	case bytes.HasPrefix(head, []byte("\xff\xfe")), len(head) == 4 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
	case bytes.HasPrefix(head, []byte("\xfe\xff")), len(head) == 4 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		order = unicode.BigEndian
	default:
		return in
	}
	return bufio.NewReaderSize(transform.NewReader(in, unicode.UTF16(order, unicode.UseBOM).NewDecoder()), size)
}

// MaxLine is the most of one line that [Lines] hands over at a time.
const MaxLine = 1 << 20

// Lines calls each with every line and its number from 1, without its line end, until each
// returns false. A longer line than [MaxLine] comes in pieces that share a number.
func Lines(in *bufio.Reader, each func(number int, line string) bool) error {
	var long []byte
	for number := 1; ; {
		piece, err := in.ReadSlice('\n')
		partial := errors.Is(err, bufio.ErrBufferFull)
		if partial || long != nil {
			if long = append(long, piece...); partial && len(long) < MaxLine {
				continue
			}
			piece, long = long, nil
		}
		if len(piece) > 0 && !each(number, string(bytes.TrimRight(piece, "\r\n"))) {
			return nil
		}
		switch {
		case partial:
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		default:
			number++
		}
	}
}
