// Package packages says which files the dpkg, rpm and apk databases own, and whether they
// are still as shipped. Root can edit those databases too.
package packages

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"sync"
)

// Host is the part of a host that the databases are read through.
type Host interface {
	Open(name string) (*os.File, error)
	Names(dir string) ([]string, error)
	Canonical(name string) string
	Copy(name string, use func(path string) error) error
}

// DB is every owned file, by its canonical path. It is safe for concurrent use.
type DB struct {
	host    Host
	files   map[string]File
	checked sync.Map // path → bool: whether it is as shipped
}

// File is what a database records of one file.
type File struct {
	Package string
	Config  bool   // the administrator is meant to edit it
	digest  string // raw; its length tells the algorithm. Empty if none is recorded
}

// Load reads whichever databases the host has. What could be read comes beside an error.
func Load(h Host) (*DB, error) {
	db := &DB{host: h, files: map[string]File{}}
	var errs []error
	for _, load := range []func() error{db.loadDpkg, db.loadRPM, db.loadAPK} {
		if err := load(); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return db, errors.Join(errs...)
}

// Empty reports whether nothing is known to be owned, so that "unowned" means nothing.
func (db *DB) Empty() bool { return len(db.files) == 0 }

// Lookup returns the record of a canonical path.
func (db *DB) Lookup(path string) (File, bool) {
	f, ok := db.files[path]
	return f, ok
}

// Unchanged reports whether the file at an owned path has the recorded digest, or has none
// recorded.
func (db *DB) Unchanged(path string) (bool, error) {
	if known, ok := db.checked.Load(path); ok {
		return known == true, nil
	}
	want := db.files[path].digest
	newHash := map[int]func() hash.Hash{md5.Size: md5.New, sha1.Size: sha1.New, sha256.Size: sha256.New, sha512.Size: sha512.New}[len(want)]
	if newHash == nil {
		return true, nil
	}
	f, err := db.host.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	sum := newHash()
	if _, err := io.Copy(sum, f); err != nil {
		return false, err
	}
	same := string(sum.Sum(nil)) == want
	db.checked.Store(path, same)
	return same, nil
}

func (db *DB) add(path string, f File) {
	path = db.host.Canonical(path)
	if _, known := db.files[path]; !known || f.digest != "" {
		db.files[path] = f
	}
}

func fromHex(text string) string {
	raw, _ := hex.DecodeString(text)
	return string(raw)
}
