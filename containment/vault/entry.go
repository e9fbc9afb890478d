package vault

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

// Entry is one stored file.
type Entry struct {
	ID string
	Record
	// Sealed is set if the record is as this vault's key holder wrote it. Otherwise
	// everything in it is somebody's claim.
	Sealed bool

	vault *Vault
}

// Entry reads the entry that has this id, or whose file has this name.
func (v *Vault) Entry(name string) (*Entry, error) {
	const largestRecord = 4 << 20
	e := &Entry{ID: entryID(name), vault: v}
	f, err := v.openRegular(e.ID + recordSuffix)
	if err != nil {
		if _, dataErr := v.dir.Lstat(e.ID + dataSuffix); dataErr == nil && errors.Is(err, fs.ErrNotExist) {
			return nil, advice.Errorf("XOR its bytes with 0x5A to recover them",
				"%q has no record: its storing was cut short, which leaves the original in place, or the record was removed", e.Path())
		}
		return nil, advice.Errorf("`glovebox vault list` shows the entries", "read the vault entry %q: %w", name, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, largestRecord))
	if err == nil {
		e.Record, e.Sealed, err = parseRecord(text, v.key)
	}
	if err != nil {
		return nil, advice.Errorf("XOR the .vault file's bytes with 0x5A to recover them", "the record of %q is unusable: %w", e.Path(), err)
	}
	return e, nil
}

// Path is the file that holds the entry's bytes.
func (e *Entry) Path() string { return filepath.Join(e.vault.dir.Name(), e.ID+dataSuffix) }

// Content reads an entry's original bytes.
type Content struct {
	*io.SectionReader
	io.Closer
}

// Open returns the original bytes, unchecked.
func (e *Entry) Open() (*Content, error) {
	f, err := e.vault.openRegular(e.ID + dataSuffix)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		f.Close()
		return nil, err
	}
	return &Content{io.NewSectionReader(xorReaderAt{f}, 0, info.Size()), f}, nil
}

// Verify checks the stored bytes against the record's hash.
func (e *Entry) Verify(ctx context.Context) error { return e.copyTo(ctx, io.Discard) }

func (e *Entry) copyTo(ctx context.Context, w io.Writer) error {
	content, err := e.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return check(ctx, w, content, e.SHA256)
}

func (v *Vault) openRegular(name string) (*os.File, error) {
	f, _, err := openRegular(v.dir, name)
	return f, err
}

// openRegular opens the regular file that name is itself, never what it links to.
func openRegular(dir *os.Root, name string) (*os.File, fs.FileInfo, error) {
	named, err := dir.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	if target, err := dir.Readlink(name); err == nil {
		return nil, nil, advice.Errorf("name the file that it points to", "%q is a symlink to %q", name, target)
	}
	if !named.Mode().IsRegular() {
		return nil, nil, advice.Errorf("name one regular file", "%q is not a regular file", name)
	}
	const flags = os.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
	f, err := dir.OpenFile(name, flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) { // only the owner may spare the access time
		f, err = dir.OpenFile(name, flags, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	opened, err := f.Stat()
	if err != nil || !os.SameFile(named, opened) {
		f.Close()
		return nil, nil, errors.Join(err, changedError(name))
	}
	return f, opened, nil
}

func changedError(name string) error {
	return advice.Errorf("something is writing it: freeze or stop that process, then try again",
		"%q changed while it was being read, and was left in place", name)
}

// check copies r to w, and fails unless what passed has the SHA-256 want.
func check(ctx context.Context, w io.Writer, r io.Reader, want string) error {
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), contextReader{ctx, r}); err != nil {
		return err
	}
	if got := hex.EncodeToString(sum.Sum(nil)); got != want {
		return fmt.Errorf("the stored bytes have the SHA-256 %s, not the recorded %s", got, want)
	}
	return nil
}

func copyHashed(ctx context.Context, w io.Writer, r io.Reader) (Hashes, int64, error) {
	m, s1, s256 := md5.New(), sha1.New(), sha256.New()
	// w comes last, because it may change the buffer.
	n, err := io.CopyBuffer(io.MultiWriter(m, s1, s256, w), contextReader{ctx, r}, make([]byte, 256<<10))
	return Hashes{hex.EncodeToString(m.Sum(nil)), hex.EncodeToString(s1.Sum(nil)), hex.EncodeToString(s256.Sum(nil))}, n, err
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
