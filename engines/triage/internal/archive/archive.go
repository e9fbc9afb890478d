// Package archive lists the members of containers and gives their bytes. It knows no
// file system: a member's name is only ever text.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"glovebox/engines/triage/internal/sample"
)

// Errors that callers tell apart.
var (
	ErrPassword    = errors.New("no password opened it")
	ErrUnsupported = errors.New("its compression or encryption is not supported")
	// ErrStop is what a member's consumer wraps to say that another try would not help.
	ErrStop = errors.New("stopped")
)

// Source is a container to open.
type Source struct {
	sample.Data
	Name      string
	Passwords []string // tried in order
}

// Member is a regular file in a container. It is valid until the next one is yielded.
type Member struct {
	Name string
	Size int64 // as declared, or -1

	// Read calls consume with the bytes, and again for each further password while that
	// fails. It returns the password that worked, if one was needed. It is nil if the
	// bytes lie in the container as they are, at Offset.
	Read   func(consume func(io.Reader) error) (password string, err error)
	Offset int64
}

// Decoded is a member whose bytes are worked out when they are asked for. With an error,
// decode returns those before the damage.
func Decoded(name string, decode func() ([]byte, error)) Member {
	return Member{Name: name, Size: -1, Read: func(consume func(io.Reader) error) (string, error) {
		content, err := decode()
		return "", cmp.Or(consume(bytes.NewReader(content)), err)
	}}
}

// Held is a member whose bytes are at hand.
func Held(name string, content []byte) Member {
	m := Decoded(name, func() ([]byte, error) { return content, nil })
	m.Size = int64(len(content))
	return m
}

// List is a [Walk] of members that are already known.
func List(members []Member) Walk {
	return func(_ Source, yield func(Member) bool) error {
		slices.Values(members)(yield)
		return nil
	}
}

// Walk yields each member in a fixed order, until yield returns false.
type Walk func(s Source, yield func(Member) bool) error

// Tar is a [Walk].
func Tar(s Source, yield func(Member) bool) error {
	const mostHeaders = 1 << 20
	position := s.Reader()
	r := tar.NewReader(position)
	for range mostHeaders {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		m := Member{Name: h.Name, Size: h.Size}
		m.Offset, _ = position.Seek(0, io.SeekCurrent) // cannot fail
		if sparse := h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"]+h.PAXRecords["GNU.sparse.map"] != ""; sparse {
			m.Read = func(consume func(io.Reader) error) (string, error) { return "", consume(r) }
		}
		// Links, folders and devices have no bytes.
		if (h.Size > 0 || h.Typeflag == tar.TypeReg) && h.Typeflag != tar.TypeDir && !yield(m) {
			return nil
		}
	}
	return fmt.Errorf("it has more than %d headers", mostHeaders)
}

// Ar is a [Walk] of static libraries and Debian packages.
func Ar(s Source, yield func(Member) bool) error {
	const header = 60
	var longNames sample.Data
	for at := int64(len("!<arch>\n")); at < s.Size(); {
		h := s.LE(at, header)
		size, err := strconv.ParseInt(strings.TrimSpace(h.Text(48, 10)), 10, 64)
		if err != nil || size < 0 {
			return fmt.Errorf("the header at %#x is malformed", at)
		}
		m := Member{Name: strings.TrimSpace(h.Text(0, 16)), Size: size, Offset: at + header}
		at += header + sample.Align(size, 2)
		if n, err := strconv.ParseInt(strings.TrimLeft(strings.TrimPrefix(m.Name, "#1"), "/"), 10, 32); err == nil && m.Name[0] == '/' {
			m.Name, _, _ = strings.Cut(longNames.String(n), "\n")
		} else if err == nil && m.Name[0] == '#' && n >= 0 && n <= size { // BSD puts a long name before the bytes
			m.Name, m.Offset, m.Size = sample.Text(s.At(m.Offset, n)), m.Offset+n, size-n
		}
		if m.Name == "//" {
			longNames = s.Slice(m.Offset, m.Size)
		} else if m.Name = strings.TrimSuffix(m.Name, "/"); m.Name != "" && !yield(m) {
			break
		}
	}
	return nil
}

// Gzip is a [Walk] with one member.
func Gzip(s Source, yield func(Member) bool) error {
	r, err := gzip.NewReader(buffered(s.Data))
	if err != nil {
		return err
	}
	return stream(s, r.Name, r, yield)
}

// Bzip2 is a [Walk] with one member.
func Bzip2(s Source, yield func(Member) bool) error {
	return stream(s, "", bzip2.NewReader(buffered(s.Data)), yield)
}

// XZ is a [Walk] with one member.
func XZ(s Source, yield func(Member) bool) error {
	r, err := xz.NewReader(buffered(s.Data))
	if err != nil {
		return err
	}
	return stream(s, "", r, yield)
}

// Zstd is a [Walk] with one member.
func Zstd(s Source, yield func(Member) bool) error {
	r, err := zstd.NewReader(buffered(s.Data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(256<<20))
	if err != nil {
		return err
	}
	defer r.Close()
	return stream(s, "", r, yield)
}

// stream names its member after the container, unless the stream has a name for it.
func stream(s Source, name string, r io.Reader, yield func(Member) bool) error {
	if name == "" {
		extension := path.Ext(s.Name)
		if name = strings.TrimSuffix(path.Base(s.Name), extension); extension == ".tgz" || extension == ".txz" {
			name += ".tar"
		}
	}
	yield(Member{Name: name, Size: -1, Read: func(consume func(io.Reader) error) (string, error) { return "", consume(r) }})
	return nil
}

func buffered(d sample.Data) *bufio.Reader {
	return bufio.NewReaderSize(d.Reader(), int(min(d.Size(), 64<<10)))
}
