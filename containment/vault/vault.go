// Package vault keeps files inert and recoverable.
//
// An entry is two files: ID.vault, the original's bytes XORed with 0x5A, and ID.json, its
// [Record]. Nothing else is needed to get the file back. The record is written last, so
// an entry exists only once its bytes are synced and verified, and a file leaves its place
// only once its entry exists. Nothing here ever removes an entry.
package vault

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/containment/internal/advice"
)

// Marker is the file that shows a folder to be a vault.
const Marker = ".glovebox-vault"

const (
	dataSuffix   = ".vault"
	recordSuffix = ".json"
)

// Vault is one folder of entries.
type Vault struct {
	dir *os.Root
	key Key

	// step is called between system calls, so that tests can fail or die at each.
	step func(name string) error
}

// Open returns the vault in dir, which stays the caller's to close. Its records are
// sealed with key.
func Open(dir *os.Root, key Key) *Vault {
	return &Vault{dir: dir, key: key, step: func(string) error { return nil }}
}

// Claim makes the folder a vault, unless it is one. It refuses a folder that holds other
// files, and one in which another user could remove or replace an entry.
func (v *Vault) Claim() error {
	info, err := v.dir.Stat(".")
	if err != nil {
		return err
	}
	_, unmarked := v.dir.Lstat(Marker)
	if unmarked != nil {
		names, err := fs.ReadDir(v.dir.FS(), ".")
		if err != nil {
			return err
		}
		if slices.ContainsFunc(names, func(e fs.DirEntry) bool { return !isOurs(e.Name()) }) {
			return advice.Errorf("name a new or empty folder", "%q holds other files, so it cannot be a vault", v.dir.Name())
		}
	}
	if int(stat(info).Uid) != os.Geteuid() {
		return advice.Errorf("name a folder of this user's own, or leave quarantine_dir out",
			"%q belongs to another user, who could remove what is put there", v.dir.Name())
	}
	if err := v.dir.Chmod(".", 0o700); err != nil || unmarked == nil {
		return err
	}
	// The .gitignore keeps entries out of commits, and from `git clean` without -x.
	return errors.Join(
		v.dir.WriteFile(".gitignore", []byte("*\n"), 0o600),
		v.dir.WriteFile(Marker, []byte("Each .vault file here is a file's bytes XORed with 0x5A. The .json beside it describes it.\n"), 0o600))
}

func isOurs(name string) bool {
	return name == ".gitignore" || name == Marker || name == keyFile || strings.HasPrefix(name, draftPrefix) ||
		strings.HasSuffix(name, dataSuffix)
}

// Collect stores a copy of an open regular file, which it leaves as it is.
func (v *Vault) Collect(ctx context.Context, f *os.File, about Origin) (*Entry, error) {
	record, err := describe(f, about)
	if err != nil {
		return nil, err
	}
	return v.store(ctx, io.NewSectionReader(f, 0, 1<<62), record)
}

// Deposit stores bytes that come from no file of this machine.
func (v *Vault) Deposit(ctx context.Context, r io.Reader, about Origin) (*Entry, error) {
	record := newRecord(about)
	record.Mode, record.UID, record.GID = 0o600, os.Geteuid(), os.Getegid()
	return v.store(ctx, r, record)
}

func (v *Vault) store(ctx context.Context, src io.Reader, record Record) (*Entry, error) {
	e, err := v.write(ctx, src, record)
	if err != nil {
		return nil, advice.Errorf("the original was not touched; check that the vault's disk has room, or name another with quarantine_dir",
			"store %q in the vault: %w", record.Original(), err)
	}
	return e, nil
}

func (v *Vault) write(ctx context.Context, src io.Reader, record Record) (*Entry, error) {
	if err := v.Claim(); err != nil {
		return nil, err
	}
	data, err := v.newDraft(v.dir)
	if err != nil {
		return nil, err
	}
	defer data.discard()
	if record.Hashes, record.Size, err = v.fill(ctx, data, src); err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%s-%.12s-%s", record.At.Format("20060102T150405Z"), record.SHA256, strings.ToLower(rand.Text()[:4]))
	e := &Entry{ID: id, Record: record, Sealed: true, vault: v}
	text, err := record.seal(v.key)
	if err != nil {
		return nil, err
	}
	note, err := v.newDraft(v.dir)
	if err != nil {
		return nil, err
	}
	defer note.discard()
	return e, v.steps(
		step{"write record", func() error { _, err := note.Write(text); return err }},
		step{"sync record", note.Sync},
		step{"publish bytes", func() error { return data.publish(id + dataSuffix) }},
		step{"publish record", func() error { return note.publish(id + recordSuffix) }},
	)
}

// fill writes src to the draft, and reads it back from the disk to check it.
func (v *Vault) fill(ctx context.Context, data *draft, src io.Reader) (sums Hashes, size int64, err error) {
	err = v.steps(
		step{"write bytes", func() (err error) { sums, size, err = copyHashed(ctx, xorWriter{data}, src); return err }},
		step{"sync bytes", data.Sync},
		step{"verify bytes", func() error {
			data.uncache()
			return check(ctx, io.Discard, io.NewSectionReader(xorReaderAt{data}, 0, size+1), sums.SHA256)
		}},
	)
	return sums, size, err
}

type step struct {
	name string
	do   func() error
}

func (v *Vault) steps(all ...step) error {
	for _, s := range all {
		err := v.step(s.name)
		if err == nil {
			err = s.do()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// Damage is an entry that cannot be read.
type Damage struct {
	Path    string `json:"quarantine_path"`
	Problem string `json:"problem"`
}

// List returns the entries, oldest first, and those that are damaged.
func (v *Vault) List() (entries []*Entry, damaged []Damage, err error) {
	files, err := fs.ReadDir(v.dir.FS(), ".")
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for _, f := range files {
		id := entryID(f.Name())
		if id == f.Name() || seen[id] {
			continue
		}
		seen[id] = true
		if e, err := v.Entry(id); err != nil {
			damaged = append(damaged, Damage{filepath.Join(v.dir.Name(), id+dataSuffix), err.Error()})
		} else {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return a.At.Compare(b.At) })
	return entries, damaged, nil
}

func entryID(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, dataSuffix), recordSuffix)
}

func now() time.Time { return time.Now().UTC() }
