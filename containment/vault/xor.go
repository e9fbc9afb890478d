package vault

import (
	"encoding/binary"
	"io"
)

// xor makes bytes inert, or brings them back.
func xor(p []byte) {
	for ; len(p) >= 8; p = p[8:] {
		binary.NativeEndian.PutUint64(p, binary.NativeEndian.Uint64(p)^0x5a5a5a5a5a5a5a5a)
	}
	for i := range p {
		p[i] ^= 0x5a
	}
}

// xorWriter scrambles the buffer that it is given, so it must be that buffer's last reader.
type xorWriter struct{ w io.Writer }

func (x xorWriter) Write(p []byte) (int, error) {
	xor(p)
	return x.w.Write(p)
}

type xorReaderAt struct{ r io.ReaderAt }

func (x xorReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	n, err := x.r.ReadAt(p, offset)
	xor(p[:n])
	return n, err
}
