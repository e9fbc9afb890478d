package vault

import (
	"archive/zip"
	"compress/flate"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// ExportPassword is the one that analysts expect on a sample. It keeps scanners and
// double-clicks off the content; it is no secret.
const ExportPassword = "infected"

// Export writes the entries, each as ID.bin beside ID.json, to a new ZIP file in dir.
func Export(ctx context.Context, dir *os.Root, name string, entries []*Entry) error {
	d, err := Open(dir, nil).newDraft(dir)
	if err != nil {
		return err
	}
	defer d.discard()
	z := zip.NewWriter(d)
	for _, e := range entries {
		err := addEncrypted(z, e, ".bin", func(w io.Writer) error { return e.copyTo(ctx, w) })
		if err == nil {
			err = addEncrypted(z, e, recordSuffix, func(w io.Writer) error { return json.NewEncoder(w).Encode(e.Record) })
		}
		if err != nil {
			return fmt.Errorf("export %s: %w", e.ID, err)
		}
	}
	return Open(dir, nil).steps(step{"write", z.Close}, step{"sync", d.Sync}, step{"create " + name, func() error { return d.publish(name) }})
}

func addEncrypted(z *zip.Writer, e *Entry, suffix string, write func(io.Writer) error) error {
	const encrypted = 0x1
	header := &zip.FileHeader{Name: e.ID + suffix, Method: zip.Deflate, Flags: encrypted, Modified: e.At}
	header.SetMode(0o600)
	z.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		// A streamed member's password check is the high byte of its MS-DOS time.
		return flate.NewWriter(newZipCrypto(w, byte(e.At.Hour()<<3|e.At.Minute()>>3)), flate.BestSpeed)
	})
	w, err := z.CreateHeader(header)
	if err != nil {
		return err
	}
	return write(w)
}

// zipCrypto is ZIP's traditional cipher, which every unpacker reads.
type zipCrypto struct {
	w       io.Writer
	keys    [3]uint32
	pending []byte // the cipher's header, held back until the member's own is written
}

func newZipCrypto(w io.Writer, check byte) *zipCrypto {
	z := &zipCrypto{w: w, keys: [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, c := range []byte(ExportPassword) {
		z.update(c)
	}
	z.pending = append([]byte(rand.Text()[:11]), check)
	return z
}

func (z *zipCrypto) Write(p []byte) (int, error) {
	buf := append(z.pending, p...)
	for i, c := range buf {
		t := z.keys[2] | 2
		buf[i] ^= byte(t * (t ^ 1) >> 8)
		z.update(c)
	}
	z.pending = buf[:0]
	_, err := z.w.Write(buf)
	return len(p), err
}

func (z *zipCrypto) update(c byte) {
	crc := func(sum uint32, b byte) uint32 { return crc32.IEEETable[byte(sum)^b] ^ sum>>8 }
	z.keys[0] = crc(z.keys[0], c)
	z.keys[1] = (z.keys[1]+z.keys[0]&0xff)*134775813 + 1
	z.keys[2] = crc(z.keys[2], byte(z.keys[1]>>24))
}
