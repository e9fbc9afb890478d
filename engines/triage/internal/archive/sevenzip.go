package archive

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/bodgit/sevenzip"
)

// sevenZip is an archive and the passwords that are left to try. The format has no check
// of a password but that the bytes decode.
type sevenZip struct {
	Source
	reader *sevenzip.Reader
	left   []string // reader has the first; "" is for an archive that needs none
}

// SevenZip is a [Walk].
func SevenZip(s Source, yield func(Member) bool) error {
	z := &sevenZip{Source: s, left: slices.Concat([]string{""}, s.Passwords)}
	if err := z.open(); err != nil {
		return err
	}
	locked := map[int]bool{} // by stream, so that a solid one is not tried again for each member
	for i, f := range z.reader.File {
		read := func(consume func(io.Reader) error) (password string, err error) {
			if locked[f.Stream] {
				return "", ErrPassword
			}
			password, err = z.read(i, consume)
			locked[f.Stream] = errors.Is(err, ErrPassword)
			return password, err
		}
		if f.FileInfo().IsDir() && f.UncompressedSize == 0 {
			continue
		}
		if !yield(Member{Name: f.Name, Size: int64(min(f.UncompressedSize, 1<<62)), Read: read}) {
			break
		}
	}
	return nil
}

// open finds the first password under which the list of members can be read.
func (z *sevenZip) open() (err error) {
	encrypted := false
	for ; len(z.left) > 0; z.left = z.left[1:] {
		if z.reader, err = sevenzip.NewReaderWithPassword(z.Data, z.Size(), z.left[0]); err == nil {
			return nil
		}
		encrypted = encrypted || isEncrypted(err)
	}
	if encrypted {
		return ErrPassword
	}
	return err
}

func (z *sevenZip) read(index int, consume func(io.Reader) error) (string, error) {
	first := *z
	var failure error
	for z.reader != nil && index < len(z.reader.File) {
		err := readFile(z.reader.File[index], consume)
		if err == nil || errors.Is(err, ErrStop) {
			return z.left[0], err
		}
		// A stored member decodes under any password, but to other bytes under each.
		_, summed := errors.AsType[wrongSum](err)
		if isEncrypted(err) || summed && failure != nil && !errors.Is(failure, err) {
			failure = ErrPassword
		}
		failure = cmp.Or(failure, err)
		if z.left = z.left[1:]; len(z.left) == 0 || z.open() != nil {
			break
		}
	}
	*z = first
	return "", failure
}

func readFile(f *sevenzip.File, consume func(io.Reader) error) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if f.CRC32 == 0 { // it is optional
		return consume(r)
	}
	return checked(r, f.CRC32, consume)
}

func isEncrypted(err error) bool {
	failure, ok := errors.AsType[*sevenzip.ReadError](err)
	return ok && failure.Encrypted
}
